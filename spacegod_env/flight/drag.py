"""The drag law: an arcade flight of six figures, in which a hull that is left alone comes to rest."""

from dataclasses import replace

import jax
import jax.numpy as jnp
from jax import Array

from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.roles import TICK
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Vec3
from spacegod_env.flight.motion import Pull, turn
from spacegod_env.flight.state import Body, Helm


@pytree
class Drag:
    drag_thrust: Array = tunable("acceleration at full throttle", "m/s²", 0, 2000)
    drag_boost: Array = tunable("boost's multiple of it, for as long as it is held", "", 1, 4)
    drag_turn: Array = tunable("pitch and yaw at full stick", "rad/s²", 0.01, 20)
    drag_roll: Array = tunable("roll at full stick", "rad/s²", 0.01, 20)
    linear_drag: Array = tunable("decay of velocity", "1/s", 0.05, 20)
    angular_drag: Array = tunable("decay of spin", "1/s", 2, 50)


_STOCK = {"drag_thrust": 80, "drag_boost": 2.5, "drag_turn": 1.4, "drag_roll": 5.5}
_STOCK |= {"linear_drag": 0.6, "angular_drag": 3.5}
DRAG_PRESETS = {"stock": _STOCK, "nimble": _STOCK | {"drag_turn": 5.0, "drag_roll": 8.0}}


def fly_with_drag(
    body: Body,
    helm: Helm,
    drag: Drag,
    ticks: int,
    *,
    alive: Array | bool = True,
    pull: Pull | None = None,
    dt: float = TICK,
) -> Body:
    """Thrust, then drag, then the pose. The hull's own figures play no part, and a dead hull coasts."""

    def decay(rate: Array) -> tuple[Array, Array]:
        """What a tick leaves of a velocity, and adds to it for each unit of acceleration. Both are exact."""
        lost = jnp.where(alive, -jnp.expm1(-rate * dt), 0.0)
        return 1 - lost, lost / rate

    (keep, gain), (keep_spin, gain_spin) = fenced(lambda: (decay(drag.linear_drag), decay(drag.angular_drag)))()
    push = helm.throttle * drag.drag_thrust * jnp.where(helm.boost > 0, drag.drag_boost, 1.0)
    twist = Vec3(helm.roll * drag.drag_roll, helm.pitch * drag.drag_turn, helm.yaw * drag.drag_turn)

    def tick(_: int, body: Body) -> Body:
        pushed = body.attitude.axes().forward * push
        velocity = body.velocity * keep + (pushed if pull is None else pushed + pull(body.position)) * gain
        spin = body.spin * keep_spin + twist * gain_spin
        position, attitude = body.position + velocity * dt, turn(body.attitude, spin, dt)
        return replace(body, position=position, velocity=velocity, attitude=attitude, spin=spin)

    flown: Body = jax.lax.fori_loop(0, ticks, tick, body)
    return replace(flown, attitude=flown.attitude.unit())
