"""Rigged hulls, flown by hand or by the autopilot. Arrays are (slots, envs), as in a task."""

from dataclasses import dataclass
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from spacegod_env.core.fields import Layout
from spacegod_env.core.vectors import Quat, Vec3
from spacegod_env.flight.autopilot.engagement import Verbs, disengaged, drifted, pilot_or_autopilot
from spacegod_env.flight.drag import DRAG_PRESETS
from spacegod_env.flight.formation import Formation
from spacegod_env.flight.panel import Scene, read_panel
from spacegod_env.flight.rcs import RCS
from spacegod_env.flight.rig import Orders, Rig, operate, take_in_hand
from spacegod_env.flight.roster import ship_class
from spacegod_env.flight.state import Body

CONTROLS = Layout.of(**Orders.__annotations__, autopilot=Verbs)
EMPTY = Scene()


def vec(x=0.0, y=0.0, z=0.0):
    return Vec3.full((1, 1), x, y, z)


@dataclass
class Ship:
    """One hull. `fly` holds the named controls, returns each decision's craft, and carries on from there."""

    rig: Rig
    params: dict
    craft: object
    scene: Scene
    engagement: object = None

    def fly(self, seconds, disturbed=False, **settings):
        names = [name.replace("helm.", "").replace(".", "_") for name in CONTROLS.names]
        assert set(settings) <= set(names)
        values = np.float32([settings.get(name, 0) for name in names])[:, None, None]
        now = self.craft, self.engagement, self.scene
        now, history = _flown(now, values, self.params, disturbed, self.rig, round(seconds * 10))
        self.craft, self.engagement, self.scene = now
        self.track, self.verbs, self.orders, self.panels = jax.tree.map(lambda leaf: np.asarray(leaf)[:, 0, 0], history)
        return self.track

    @property
    def body(self):
        return jax.tree.map(lambda leaf: float(leaf[0, 0]), self.craft.body)


@partial(jax.jit, static_argnums=(3, 4, 5))
def _flown(now, values, params, disturbed, rig, decisions):
    def decide(now, _):
        craft, engagement, scene = now
        orders, panel = CONTROLS.read_all(Orders, values), read_panel(craft, rig, params, scene)
        if disturbed:
            craft = operate(craft, orders, rig, params, disturbed=True)
        else:
            buttons = CONTROLS.read("autopilot", Verbs, values)
            craft, engagement, orders = pilot_or_autopilot(craft, engagement, buttons, orders, rig, params, scene)
        return (craft, engagement, drifted(scene)), (craft, engagement, orders, panel)

    return jax.lax.scan(decide, now, length=decisions)


def ship(name, speed=0.0, position=(0, 0, 0), velocity=None, scene=EMPTY, autopilot=False, figures=None, **rig):
    """Its nose is along x."""
    found = ship_class(name)
    values = found.figures | RCS | DRAG_PRESETS["stock"] | (figures or {})
    params = {figure: jnp.full((1, 1), value, jnp.float32) for figure, value in values.items()}
    rig, one = Rig(Formation((found.family,)), **rig), jnp.ones((1, 1))
    body = Body(vec(*position), vec(*(velocity or (speed,))), Quat(one, 0 * one, 0 * one, 0 * one), vec(), one)
    return Ship(rig, params, take_in_hand(body, rig, params), scene, disengaged((1, 1)) if autopilot else None)


def slip(body):
    """Degrees between the track and the nose."""
    own = body.attitude.axes().to_own(body.velocity)
    return np.degrees(np.arctan2(np.hypot(own.y, own.z), own.x))
