"""A captain's helm: the capital flight model under its telegraph, with such engines as are left."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside.fleets import SECONDS, Fleets
from spacegod_env.core.fields import lever
from spacegod_env.core.params import Params, figures
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.vectors import lerp
from spacegod_env.dogfight.power import DRIVEN
from spacegod_env.flight.capitals import Steerage, under_telegraph
from spacegod_env.flight.motion import fly
from spacegod_env.flight.state import Body, Helm

TICKS = 2  # a hull that takes seconds to answer needs no finer step
WHEEL = (-1.0, -0.5, -0.2, 0.0, 0.2, 0.5, 1.0)
TELEGRAPH = (-1.0, -0.65, -0.3, 0.0, 0.5, 1.0)  # the setting of each step; neutral is Half, the fighting speed
LIMPING = 0.3  # share of its top speed that a hull would keep as the last of its drive went


@pytree
class Conn:
    pitch: Array = lever("rate of the bow upward", WHEEL)
    yaw: Array = lever("rate of the bow to starboard", WHEEL)
    roll: Array = lever("rate of roll, starboard side down", WHEEL)
    telegraph: Array = lever("Full Astern, Stop, Slow, Half, Full or Flank", TELEGRAPH)


def rung(setting: Array) -> Array:
    """The step of the telegraph that is nearest."""
    return jnp.asarray(sum(setting > (TELEGRAPH[step] + TELEGRAPH[step + 1]) / 2 for step in range(5)), jnp.int32)


def driven(params: Params, drive: Array) -> Params:
    """The hull's figures, with this share of a stock drive."""
    pushes = {name: params[name] * drive for name in DRIVEN}
    return params | pushes | {"top_speed": params["top_speed"] * lerp(LIMPING, 1.0, jnp.minimum(drive, 1.0))}


def helm_for(conn: Conn, steered: Array, params: Params) -> Helm:
    """A hull that is not `steered` coasts."""
    zero = jnp.zeros_like(conn.pitch)
    helm = Helm(conn.pitch, conn.yaw, conn.roll, zero, zero, zero, zero, drift=jnp.where(steered, -1.0, 1.0))
    helm = under_telegraph(helm, rung(conn.telegraph), figures(Steerage, params))
    return replace(helm, throttle=jnp.where(steered, helm.throttle, 0.0))


def sail(body: Body, helm: Helm, drive: Array, fleets: Fleets, params: Params) -> Body:
    """One that coasts keeps its spin, too."""
    adrift = driven(params, drive) | {"torque": jnp.where(helm.drift > 0, 0.0, params["torque"])}
    return fly(body, helm, fleets.formation, adrift, TICKS, dt=SECONDS / TICKS)
