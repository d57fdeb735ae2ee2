"""Duel: one pilot against one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.core.controllers import Controller
from spacegod_env.core.dice import Dice
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.fields import Layout
from spacegod_env.core.params import Params, Tunable, check_order, default_params, figures, tunables_of
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.roles import Seat
from spacegod_env.core.stages import fenced
from spacegod_env.core.task import Standing
from spacegod_env.core.vectors import Quat, Vec3
from spacegod_env.dogfight import gimbal, guns
from spacegod_env.dogfight.arena import Arena, Bounds, bounds, burn, outside
from spacegod_env.dogfight.contacts import Contact, Trace, contact, seen_from
from spacegod_env.dogfight.craft import craft_figures
from spacegod_env.dogfight.damage import Armour, Condition, Health, condition, strength, suffer, unharmed
from spacegod_env.dogfight.doctrine import ReferencePilot, ScriptedPilot
from spacegod_env.dogfight.gimbal import Gimbal, GimbalStatus
from spacegod_env.dogfight.guns import Breech, Gun, GunHeat, GunStatus, Rounds, Trigger
from spacegod_env.dogfight.starts import Start, face_off
from spacegod_env.flight.families import Family
from spacegod_env.flight.instruments import PILOT, Instruments, Track, instruments, track
from spacegod_env.flight.motion import fly
from spacegod_env.flight.state import Body, Helm, Hull, check_thrust

T = TypeVar("T")

SETTING = {
    "arena_radius": 3000.0,
    "arena_grace": 5.0,
    "start_near": 800.0,
    "start_far": 2000.0,
    "start_scatter": 1.0,
    "start_slow": 0.4,
    "start_fast": 0.7,
}
WEIGHTS = {"result": 1.0, "damage_dealt": 1.0, "damage_taken": 0.25, "position": 1.0}


@pytree
class Fight:
    body: Body
    health: Health
    breech: Breech
    rounds: Rounds
    barrel: Vec3 | None  # (slots, envs) own frame; None for fixed guns


def rival(tree: T) -> T:
    """Each slot gets the other's values. A select vectorises, where reversing the axis does not."""
    first = np.array([[True], [False]])
    swapped: T = jax.tree.map(lambda values: jnp.where(first, values[1], values[0]), tree)
    return swapped


@dataclass(frozen=True)
class Duel:
    ship: str
    family: Family
    mount: str
    ring: int  # places for each gun's rounds in flight

    teams = (0, 1)
    max_steps = 900
    weights = WEIGHTS
    overview = Layout.of(ship=Track, gun=GunHeat, health=Condition)

    @property
    def gimballed(self) -> bool:
        return self.mount == "gimballed"

    @cached_property
    def seat(self) -> Seat:
        systems = {"flight": Instruments, "health": Condition, "gun": GunStatus, "arena": Bounds, "target": Contact}
        mounted = {"gimbal": GimbalStatus} if self.gimballed else {}
        return Seat(PILOT, Layout.of(**systems, **mounted), Layout.of(helm=Helm, gun=Trigger))

    @property
    def tunables(self) -> dict[str, Tunable]:
        return tunables_of(Hull, self.family.handling, Armour, Gun, Gimbal, Arena, Start)

    def defaults(self) -> dict[str, np.ndarray]:
        ships = craft_figures(self.ship, self.mount)
        return default_params([{name: ships[name] for name in ships if name in self.tunables}] * 2, SETTING)

    def check(self, params: Mapping[str, np.ndarray]) -> None:
        check_thrust(params)
        check_order(params, "start_near", "start_far")
        check_order(params, "start_slow", "start_fast")
        if (params["start_far"] > 2 * params["arena_radius"]).any():
            raise SpaceGodError("param 'start_far' must be at most twice 'arena_radius', to start inside it")
        needed = guns.ring_size(params["gun_range"], params["round_speed"], params["gun_reload"], PILOT.period)
        if needed > self.ring:
            raise SpaceGodError(
                f"these guns keep {needed} rounds in flight and the task has room for {self.ring}; "
                f"make it with rounds_in_flight={needed}"
            )

    def doctrine(self, skill: float) -> Controller:
        return ScriptedPilot(np.float32(skill), self.seat)

    def reference(self) -> Controller:
        return ReferencePilot(self.seat)

    def begin(self, params: Params, dice: Dice) -> Fight:
        body = face_off(figures(Start, params), figures(Hull, params), dice)
        breech, rounds = guns.loaded(body.boost.shape, self.ring)
        barrel = Vec3.full(body.boost.shape, x=1.0) if self.gimballed else None
        return Fight(body, unharmed(figures(Armour, params)), breech, rounds, barrel)

    def play(self, world: Fight, orders: Sequence[Array], params: Params) -> Fight:
        """Both ships fire, fly and take their hits at once, so slot order never decides a duel."""
        gun, armour, arena = figures(Gun, params), figures(Armour, params), figures(Arena, params)
        helm = self.seat.action.read("helm", Helm, orders)
        trigger = self.seat.action.read("gun", Trigger, orders)
        before, seconds = world.body, PILOT.period

        pulled = (trigger.fire > 0) & ~outside(before.position, arena)
        breech, filled = guns.pull_trigger(world.breech, world.rounds, pulled, gun, seconds)
        rounds = guns.launch(world.rounds, filled, before, _line_of_fire(world), gun)
        wrecks_coast = replace(helm, drift=jnp.where(world.health.alive, helm.drift, 1.0))
        body = fly(before, wrecks_coast, self.family, params, PILOT.ticks)
        rounds, hits = guns.strike(rounds, *rival((before.position, body.position, armour.radius)), seconds)
        burnt = burn(body.position, arena, armour, seconds)
        health = suffer(world.health, armour, rival(hits * gun.gun_damage), burnt, seconds)
        return Fight(body, health, breech, rounds, _trained(world.barrel, body, params))

    def observe(self, world: Fight, params: Params) -> dict[str, object]:
        body, gun, armour = world.body, figures(Gun, params), figures(Armour, params)
        axes = fenced(Quat.axes)(body.attitude)
        health = condition(world.health, armour)
        spin = axes.to_world(body.spin)
        trace = Trace(body.position, body.velocity, axes.forward, spin, armour.radius, health.hull, health.shield)
        return {
            "flight": instruments(body, axes, self.family, params),
            "health": health,
            "gun": guns.gun_status(world.breech, gun),
            "arena": bounds(body.position, axes, figures(Arena, params)),
            "target": contact(seen_from(body, axes, rival(trace)), gun.round_speed),
            "gimbal": None if world.barrel is None else GimbalStatus(params["gimbal"], world.barrel),
        }

    def survey(self, world: Fight, params: Params) -> dict[str, object]:
        return {
            "ship": track(world.body),
            "gun": GunHeat(world.breech.heat),
            "health": condition(world.health, figures(Armour, params)),
        }

    def standing(self, world: Fight) -> Standing:
        """Only the last ship alive wins. There is no win on points, so hiding gains nothing."""
        alive = world.health.alive
        return Standing(alive, ~(alive[0] & alive[1]), alive.astype(jnp.float32) - rival(alive))

    def reward_terms(self, before: Fight, after: Fight, params: Params) -> dict[str, Array]:
        """Every term but the result is a difference of potentials, so no loop of play can farm it."""
        armour = figures(Armour, params)
        regained = strength(after.health, armour) - strength(before.health, armour)
        return {
            "result": self.standing(after).outcome,
            "damage_dealt": -rival(regained),
            "damage_taken": regained,
            "position": _position(after, params) - _position(before, params),
        }


def _line_of_fire(world: Fight) -> Vec3:
    axes = world.body.attitude.axes()
    return axes.forward if world.barrel is None else axes.to_world(world.barrel)


def _lead_point(body: Body, params: Params) -> Vec3:
    """Each ship's lead point on the other, from itself, in the world frame."""
    offset, velocity = rival(body.position) - body.position, rival(body.velocity) - body.velocity
    return guns.lead(offset, velocity, params["round_speed"])


def _trained(barrel: Vec3 | None, body: Body, params: Params) -> Vec3 | None:
    if barrel is None:
        return None
    lead_point = body.attitude.axes().to_own(_lead_point(body, params))
    return gimbal.train(barrel, lead_point, figures(Gimbal, params), PILOT.period)


def _position(world: Fight, params: Params) -> Array:
    """From 0 to 1: how nearly the nose is on the rival, and how near the rival is."""
    offset = rival(world.body.position) - world.body.position
    distance = offset.length()
    off_the_nose = jnp.sqrt(jnp.maximum(0.5 - 0.5 * world.body.attitude.axes().forward.dot(offset) / distance, 0.0))
    position = (1.0 - off_the_nose) / (1.0 + (distance / params["gun_range"]) ** 2)
    # A loss always ends at 0 and a win at 1, so the manner of either pays nothing.
    return jnp.where(world.health.alive, jnp.where(rival(world.health.alive), position, 1.0), 0.0)
