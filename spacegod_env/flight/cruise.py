"""The cruise drive: many times the thrust and speed, for a hull that is flown straight and left in peace."""

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.fields import button, reading
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.flight.state import Helm

FULL_THROTTLE = 0.95
HARD_TURN = 0.3  # of full stick


@pytree
class Cruise:
    cruise_factor: Array = tunable("cruise's multiple of main drive and speed", "", 1, 10)
    cruise_spool: Array = tunable("how long the cruise drive takes to spool", "s", 0.1, 600)


@pytree
class CruiseSwitch:
    engage: Array = button("hold to spool the cruise drive")


@pytree
class CruiseStatus:
    spool: Array = reading("1 while cruising", low=0)


def spool(
    spooled: Array, helm: Helm, switch: CruiseSwitch, disturbed: Array | bool, cruise: Cruise, seconds: float
) -> Array:
    """From 0 to 1. Once spooled it needs no button. `disturbed` is damage taken, or a battle joined."""
    straight_and_fast = (helm.throttle >= FULL_THROTTLE) & (helm.pitch**2 + helm.yaw**2 <= HARD_TURN**2)
    holds = straight_and_fast & ~jnp.asarray(disturbed) & ((switch.engage > 0) | cruising(spooled))
    return jnp.where(holds, jnp.minimum(spooled + seconds / cruise.cruise_spool + 1e-6, 1.0), 0.0)


def cruising(spooled: Array) -> Array:
    """A cruising hull may not fire."""
    return spooled >= 1
