"""A battle's params: which there are, their defaults, and how they must fit together."""

from collections.abc import Mapping
from dataclasses import replace
from math import ceil

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.broadside.air.state import PREFIX, craft_params
from spacegod_env.broadside.air.weak_points import Vitals
from spacegod_env.broadside.armour import Plating
from spacegod_env.broadside.command import Staff
from spacegod_env.broadside.damage_control import Workshop
from spacegod_env.broadside.designs import Design
from spacegod_env.broadside.fates import Field, Spirit
from spacegod_env.broadside.fleets import MOST_HULLS, Fleets
from spacegod_env.broadside.formations import Spacing
from spacegod_env.broadside.gunnery import Armament
from spacegod_env.broadside.ordnance import Magazines
from spacegod_env.broadside.parties import Barracks
from spacegod_env.broadside.point_defence import Defences
from spacegod_env.broadside.shields import Emitters
from spacegod_env.broadside.starts import Approach, check_start, furthest_start
from spacegod_env.core.params import Params, Tunable, default_params, tunable, tunables_of
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.sides import Sides
from spacegod_env.dogfight.wings import Vee
from spacegod_env.flight.capitals import Steerage
from spacegod_env.flight.collisions import Shape
from spacegod_env.flight.families import family_named
from spacegod_env.flight.state import Hull, check_thrust

EVERY_SHIP = {"regrowth_delay": 3.0, "angling": 1.0, "repair_rate": 4.0, "morale": 1.0, "terms": 1.0, "raider": 0.0}
EVERY_SHIP |= {"marine_quality": 1.0, "drill": 0.5, "weak_points": 1.0, "bare_hull": 3.0, "port": 0.0}
EVERY_SHIP |= dict.fromkeys(tunables_of(Armament, Magazines, Defences), 1.0)
ALONE = {"start_near": 20_000.0, "start_far": 30_000.0, "start_scatter": 1.0}
IN_FLEETS = {"start_near": 32_000.0, "start_far": 40_000.0, "start_scatter": 0.25}
FIELD, SEA_ROOM = 55_000.0, 15_000.0  # m: its usual radius, and the least between the furthest start and its edge
WING_SPACING = 120.0  # m
CLOSEST, BERTH = 1500.0, 1.25  # m between stations, and lengths of the longest hull

SHIPS = Tunable("how many of a side's slots hold a ship, from its first", "", 0.5, MOST_HULLS)


@pytree
class Complement:
    crew: Array = tunable("its crew", "", 0, 1e5)
    marines: Array = tunable("its marines", "", 0, 1e5)


@pytree
class Trade:
    raider: Array = tunable("from a half, it is a pirate, and demands the cargo of a merchant within hail", "", 0, 1)


@pytree
class Haven:
    port: Array = tunable("from a half, its side has a port at this world for stranded craft", "", 0, 1)


def of_each_ship(fleets: Fleets) -> dict[str, Tunable]:
    handling = (family.handling for family in dict.fromkeys(fleets.formation.families))
    tables = [Hull, Steerage, *handling, Shape, Plating, Emitters, Armament, Magazines, Defences, Workshop, Complement]
    tables += [Spirit, *[Staff] * fleets.commanded, *[Trade] * (fleets.convoy or fleets.boarding)]
    tables += [Barracks] * fleets.boarding + [Vitals, Haven] * (fleets.air is not None)
    return _by_side(tunables_of(*tables) | ({} if fleets.single else {"ships": SHIPS}), fleets.sides)


def declared(fleets: Fleets) -> dict[str, Tunable]:
    tunables = of_each_ship(fleets) | tunables_of(Field, Approach, Spacing)
    if fleets.air is None:
        return tunables
    craft = {PREFIX + name: entry for name, entry in fleets.air.lineup.tunables.items()}
    return tunables | _by_side(craft, fleets.air.sides) | tunables_of(Vee)


def _by_side(tunables: dict[str, Tunable], sides: Sides) -> dict[str, Tunable]:
    return {name: replace(entry, teams=sides.teams) for name, entry in tunables.items()}


def defaults(fleets: Fleets) -> dict[str, np.ndarray]:
    """The spacing grows with the longest hull, and the field with the fleets."""
    names, spare = of_each_ship(fleets), dict(family_named("capital").defaults) | fleets.formation.spare

    def figures(design: Design, side: tuple[Design, ...]) -> dict[str, float]:
        every = spare | EVERY_SHIP | design.figures | {"ships": len(side)}
        return {name: every[name] for name in names}

    spacing = max(CLOSEST, BERTH * max(design.figures["length"] for design in fleets.designs))
    setting = (ALONE if fleets.single else IN_FLEETS) | {"spacing": spacing}
    furthest = float(furthest_start(fleets, {name: np.array(value) for name, value in setting.items()}))
    ships = [figures(design, side) for side in (fleets.blue, fleets.red) for design in side]
    params = default_params(ships, setting | {"field_radius": max(FIELD, ceil((furthest + SEA_ROOM) / 5000) * 5000)})
    if fleets.air is None:
        return params
    lineup = fleets.air.lineup
    craft = [{PREFIX + name: each[name] for name in lineup.tunables} for each in lineup.figures]
    return params | default_params(craft, {"wing_spacing": WING_SPACING})


def check(fleets: Fleets, params: Mapping[str, np.ndarray]) -> None:
    check_thrust(params)
    check_start(fleets, params)
    if "ships" in params:
        fleets.sides.check_filled(params["ships"])
    if fleets.air is not None:
        fleets.air.lineup.check(craft_params(params))  # type: ignore[arg-type]


def present(fleets: Fleets, params: Params) -> Array:
    return jnp.ones(params["hull"].shape, bool) if fleets.single else fleets.sides.filled(params["ships"])
