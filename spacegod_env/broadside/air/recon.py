"""Recon craft hold off a capital, jam every hull near them, and paint their mark for the bombers."""

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside.air.groups import AirGroups
from spacegod_env.broadside.air.state import ABOARD, Air, Hulls
from spacegod_env.core.sides import NOBODY, Sides, from_slot, nearest_across, to_slot
from spacegod_env.core.vectors import Vec3

STAND_OFF, JAMMING = 6000.0, 8000.0  # m
JAMMED = 0.7  # multiple of a hull's accuracy, however many jam it
GUIDED = 2.5  # multiple of a torpedo's steering on a painted mark
DECOYED = {"plain": 0.5, "painted": 0.2}  # chance that a capital's decoys draw off a craft's torpedo
STOWED_SENSORS = 1.5
EDGING, TRANSIT = 80.0, 250.0  # m/s round its mark, and toward it


def at_work(air: Air, groups: AirGroups) -> Array:
    return air.fight.health.alive & groups.are("recon")


def jammed(air: Air, hulls: Hulls, ships: Sides, groups: AirGroups) -> Array:
    def within_reach(ship: Vec3, craft: tuple[Vec3, Array]) -> Array:
        offset = craft[0] - ship
        return jnp.where(craft[1] & (offset.dot(offset) < JAMMING**2), 1.0, jnp.inf)

    craft = air.fight.body.position, at_work(air, groups)
    return nearest_across(within_reach, hulls.position, ships, craft, groups.sides) != NOBODY


def painted(air: Air, hulls: Hulls, groups: AirGroups) -> Array:
    near = (from_slot(hulls.position, air.quarry) - air.fight.body.position).length() < JAMMING
    return (
        to_slot(
            (at_work(air, groups) & (air.quarry != NOBODY) & near).astype(jnp.int32), air.quarry, len(hulls.in_action)
        )
        > 0
    )


def sensor_reach(air: Air, ships: Sides, groups: AirGroups) -> Array:
    """Each ship's, as a multiple."""
    stowed = groups.are("recon") & (air.berth == ABOARD)
    return jnp.where(to_slot(stowed.astype(jnp.int32), air.home, ships.slots) > 0, STOWED_SENSORS, 1.0)


def post(position: Vec3, mark: Hulls) -> tuple[Vec3, Vec3]:
    """Its station, and that station's velocity."""
    offset = position - mark.position
    out, far = offset.unit(), jnp.clip(offset.length() / STAND_OFF - 1.2, 0.0, 1.0)
    edging = out.cross(Vec3.full((), y=0.3, z=1.0)).unit() * EDGING
    return mark.position + out * STAND_OFF, mark.velocity + edging - out * (TRANSIT * far)
