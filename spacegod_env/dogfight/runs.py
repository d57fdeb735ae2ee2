"""A run on a capital, from the cockpit: the point of it that is in the sights, and what the pilot sees of the hull."""

from jax import Array

from spacegod_env.core.fields import button, reading
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.vectors import Vec3
from spacegod_env.dogfight.hits import Path

ON_THE_QUARRY = -2  # in place of a slot, for a missile that homes on its craft's capital


@pytree
class Quarry:
    """For each craft, (slots, envs). It takes the place of the craft's target while `engaged`."""

    engaged: Array
    path: Path  # of the point that the craft has locked


@pytree
class WeakPointButton:
    next: Array = button("lock the capital's next weak point")


@pytree
class RunStatus:
    engaged: Array = reading("1 while the target is a weak point of a capital; otherwise these are 0", low=0)
    reactor: Array = reading("1 if that is the reactor's vent", low=0)
    engines: Array = reading("1 if it is the engine bells; with neither, it is the upper shield emitter", low=0)
    opening: Vec3 = reading("the direction in which it opens")
    abeam: Vec3 = reading("the capital's starboard, which is at right angles to that")
    open: Array = reading("cosine of the angle between that opening and its line to us; it is open from 0.55")
    gap: Array = reading("distance to the plating of the nearest hostile hull", "m", scale=2000, low=-1, high=10)
    away: Vec3 = reading("the direction straight out from that plating")
    flak: Array = reading("point defence that is falling on this craft", "points/s", scale=20, low=0, high=10)
    painted: Array = reading("1 while a recon craft paints the capital", low=0)
