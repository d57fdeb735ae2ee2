"""A captain's observation, read back into SI units. Everything is in the ship's own frame."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside.air.state import AirStatus
from spacegod_env.broadside.bridge import Bearing, Build, Hail, Readiness, Soundness, Way
from spacegod_env.broadside.parties import Boarders
from spacegod_env.broadside.plot import Bounds, FleetStatus, Quarry, Sighting, Threat
from spacegod_env.broadside.shields import Patches
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.roles import Seat


@pytree
class View:
    way: Way
    build: Build
    ship: Soundness
    field: Patches
    guns: Readiness
    bearing: Bearing
    threat: Threat
    bounds: Bounds
    mark: Sighting
    quarry: Quarry
    fleet: FleetStatus
    foe_1: Sighting
    foe_2: Sighting
    friend_1: Sighting
    friend_2: Sighting
    hail: Hail
    boarders: Boarders
    air: AirStatus


def view_from(seat: Seat, observation: Array) -> View:
    """A ship on its own reads as the flagship of a fleet of one, whose nearest foe is its mark."""
    view = seat.observation.read_all(View, observation)
    if "fleet" in dict(seat.observation.systems):
        return view
    one, odds = jnp.ones_like(view.ship.hull), view.ship.hull / (view.ship.hull + view.mark.hull + 1e-6)
    return replace(
        view, foe_1=view.mark, fleet=replace(view.fleet, flagship=one, assigned=one, odds=odds, left=view.ship.hull)
    )
