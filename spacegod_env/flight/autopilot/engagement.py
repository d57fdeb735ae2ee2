"""Engaging a verb, handing the hull back, and forecasting the flight."""

from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from spacegod_env.core.fields import absent, button, reading
from spacegod_env.core.params import Params
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.vectors import Vec3
from spacegod_env.flight import capitals
from spacegod_env.flight.autopilot import verbs
from spacegod_env.flight.autopilot.hands import hands_off
from spacegod_env.flight.gravity import FADE_TO
from spacegod_env.flight.instruments import PILOT
from spacegod_env.flight.panel import Panel, Scene, gap_to, read_panel
from spacegod_env.flight.rig import Craft, Orders, Rig, operate

OFF, GOTO, STOP, ORBIT = range(4)
A_BURN = 0.1  # of a lever's travel
FORECAST_SECONDS = 30.0
APPROACH = 3000.0  # m from a mark within which a hauler may use its docking mode


@pytree
class Verbs:
    goto: Array = button("fly to the mark; again to cancel")
    stop: Array = button("come to rest; again to cancel")
    orbit: Array = button("hold a ring round the world; again to cancel")
    cancel: Array = button("take the hull back")


@pytree
class Engagement:
    verb: Array  # (slots, envs) int32
    held: Array  # (slots, envs) int32 the verb whose button is down; only a fresh press counts
    braking: Array  # (slots, envs) GOTO has flipped
    radius: Array  # (slots, envs) m of ORBIT's ring
    refused: Array  # (slots, envs) the last verb asked for was beyond the hull, or asked for in mid-burn


@pytree
class AutopilotStatus:
    goto: Array = reading("1 while GOTO flies", low=0)
    stop: Array = reading("1 while STOP flies", low=0)
    orbit: Array = reading("1 while ORBIT flies", low=0)
    refused: Array = reading("1 if the last verb was refused", low=0)


def disengaged(shape: tuple[int, ...]) -> Engagement:
    off, no = jnp.zeros(shape, jnp.int32), jnp.zeros(shape, bool)
    return Engagement(off, off, no, jnp.zeros(shape, jnp.float32), no)


def status(engagement: Engagement) -> AutopilotStatus:
    verb = engagement.verb
    return AutopilotStatus(verb == GOTO, verb == STOP, verb == ORBIT, engagement.refused)


def command(engagement: Engagement, buttons: Verbs, pilot: Orders, panel: Panel) -> tuple[Engagement, Orders]:
    """The orders that fly the hull: the engaged verb's, or else the pilot's own."""
    engagement = _switched(engagement, buttons, pilot, panel)
    going, braking, arrived = verbs.goto(panel, engagement.braking)
    stopping, at_rest = verbs.stop(panel)
    verb = engagement.verb
    verb = jnp.where(((verb == GOTO) & arrived) | ((verb == STOP) & at_rest), OFF, verb)
    orders = select(verb == ORBIT, verbs.orbit(panel, engagement.radius), select(verb == STOP, stopping, going))
    # Or a capital would be handed back at rest with its engines still rung up.
    orders = replace(orders, telegraph=capitals.TelegraphOrder(capitals.STOP - panel.telegraph.step))
    return replace(engagement, verb=verb, braking=braking & (verb == GOTO)), select(verb == OFF, pilot, orders)


def _switched(engagement: Engagement, buttons: Verbs, pilot: Orders, panel: Panel) -> Engagement:
    held = jnp.select([buttons.stop > 0, buttons.goto > 0, buttons.orbit > 0], [STOP, GOTO, ORBIT], OFF)
    pressed = (held != OFF) & (held != engagement.held)
    verb = jnp.where(pressed, jnp.where(held == engagement.verb, OFF, held), engagement.verb)
    # The stick is not among the things that take the hull back: a pilot may look around.
    levers = jnp.abs(jnp.stack([pilot.helm.throttle, pilot.helm.strafe_right, pilot.helm.strafe_down]))
    taken_back = (buttons.cancel > 0) | (levers.max(axis=0) > A_BURN) | (pilot.rcs.engage > 0)
    impossible = _impossible(verb, panel)
    return Engagement(
        verb=jnp.where(taken_back | impossible, OFF, verb),
        held=held,
        braking=engagement.braking & ~pressed,
        radius=jnp.where(pressed, jnp.clip(panel.sky.distance, *verbs.stable_band(panel)), engagement.radius),
        refused=impossible | jnp.where(pressed, taken_back & (verb != OFF), engagement.refused),
    )


def _impossible(verb: Array, panel: Panel) -> Array:
    """No lock for GOTO, no stable band for ORBIT, or a drive too weak for the pull here."""
    lowest, highest = verbs.stable_band(panel)
    too_weak = (panel.drive.thrust <= panel.sky.pull) | (panel.drive.spin_up == 0)
    no_band = (lowest >= highest) | (panel.sky.distance >= FADE_TO * panel.sky.radius)
    return ((verb != OFF) & too_weak) | ((verb == GOTO) & (panel.mark.locked == 0)) | ((verb == ORBIT) & no_band)


def drifted(scene: Scene) -> Scene:
    """The scene one decision later."""
    mark = scene.mark
    if mark is None:
        return scene
    return replace(scene, mark=replace(mark, position=mark.position + mark.velocity * PILOT.period))


def pilot_or_autopilot(
    craft: Craft, engagement: Engagement | None, buttons: Verbs, orders: Orders, rig: Rig, params: Params, scene: Scene
) -> tuple[Craft, Engagement | None, Orders]:
    """One decision's flight through a scene. Also returns the orders that flew it."""
    if engagement is not None:
        engagement, orders = command(engagement, buttons, orders, read_panel(craft, rig, params, scene))
    near = False if scene.mark is None else gap_to(craft.body, params["arm"], scene.mark) < APPROACH
    return (
        operate(craft, orders, rig, params, None if scene.well is None else scene.well.pull, near),
        engagement,
        orders,
    )


def forecast(
    craft: Craft,
    engagement: Engagement | None,
    rig: Rig,
    params: Params,
    scene: Scene,
    seconds: float = FORECAST_SECONDS,
) -> Vec3:
    """Where the hull will be after each decision, (decisions, slots, envs), if the pilot leaves it adrift.

    It is the flight itself, flown ahead. Like the verbs, it routes round nothing.
    """

    def decide(now: Any, _: None) -> tuple[Any, Vec3]:
        craft, engagement, scene = now
        buttons, adrift = absent(Verbs, craft.body.boost), hands_off(read_panel(craft, rig, params, scene))
        craft, engagement, _orders = pilot_or_autopilot(craft, engagement, buttons, adrift, rig, params, scene)
        return (craft, engagement, drifted(scene)), craft.body.position

    return jax.lax.scan(decide, (craft, engagement, scene), length=round(seconds / PILOT.period))[1]
