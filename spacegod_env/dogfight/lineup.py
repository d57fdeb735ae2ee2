"""A lineup: the craft on each side and the systems in play. A system that it lacks costs nothing."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.params import Tunable, figures, tunables_of
from spacegod_env.core.sides import Sides
from spacegod_env.dogfight import power
from spacegod_env.dogfight.craft import ORDNANCE, craft
from spacegod_env.dogfight.damage import Armour
from spacegod_env.dogfight.flares import Dispenser
from spacegod_env.dogfight.gimbal import Gimbal
from spacegod_env.dogfight.guns import Gun, ring_size
from spacegod_env.dogfight.locks import Seeker
from spacegod_env.dogfight.missiles import Ordnance
from spacegod_env.dogfight.power import Reactor
from spacegod_env.dogfight.turrets import Mounts
from spacegod_env.dogfight.wings import Wings
from spacegod_env.flight.collisions import Shape
from spacegod_env.flight.formation import Formation
from spacegod_env.flight.instruments import PILOT
from spacegod_env.flight.state import Hull, check_thrust


@dataclass(frozen=True)
class Lineup:
    blue: tuple[str, ...]  # each slot's class
    red: tuple[str, ...]
    gimballed: bool
    all_systems: bool  # pips, locks, missiles, torpedoes and flares, besides guns
    wing_size: int | tuple[int, ...] | None  # None in a duel, which has no wings and no choice of target
    room: tuple[tuple[str, int], ...]  # sizes that the scenario's options set; others fit the craft's own figures
    # In a crowd, a craft's shots and its hull can meet only its target and so many of its nearest; 0 for any ship.
    neighbours: int = 0
    logged: bool = False  # each pilot keeps a logbook

    @cached_property
    def sides(self) -> Sides:
        return Sides(len(self.blue), len(self.red))

    @cached_property
    def wings(self) -> Wings | None:
        return Wings(self.sides, self.wing_size) if self.wing_size else None

    @cached_property
    def formation(self) -> Formation:
        return Formation(tuple(craft(name).family for name in self.blue + self.red))

    @property
    def duties(self) -> list[str]:
        return [craft(name).duty for name in self.blue + self.red]

    @cached_property
    def figures(self) -> list[dict[str, float]]:
        return [self.formation.spare | craft(name).figures for name in self.blue + self.red]

    @property
    def turrets(self) -> bool:
        return any(ship["turrets"] for ship in self.figures)

    @cached_property
    def racks(self) -> dict[str, int]:
        """Places for each kind of ordnance that is carried."""
        most = {kind: int(max(ship[f"{kind}_count"] for ship in self.figures)) for kind in ORDNANCE}
        places = {kind: dict(self.room).get(f"{kind}_rack", carried) for kind, carried in most.items()}
        return {kind: count for kind, count in places.items() if count and self.all_systems}

    @cached_property
    def rings(self) -> dict[str, int]:
        """Places for the rounds in flight of each gun, by its params' prefix."""
        own = {name: np.array([ship[name] for ship in self.figures]) for name in self.tunables}
        return {gun: dict(self.room).get("rounds_in_flight", needed) for gun, needed in self._rounds(own).items()}

    @cached_property
    def tunables(self) -> dict[str, Tunable]:
        """Each ship's."""
        handling = (family.handling for family in self.formation.families)
        tunables = tunables_of(Hull, *handling, Shape, Armour, Gun, *[Gimbal] * self.gimballed)
        if self.turrets:
            tunables |= tunables_of(Mounts) | tunables_of(Gun, prefix="turret_")
        if self.all_systems:
            tunables |= tunables_of(Reactor, Seeker, Dispenser)
        for kind in self.racks:
            tunables |= tunables_of(Ordnance, prefix=f"{kind}_")
        return tunables

    def check(self, params: Mapping[str, np.ndarray]) -> None:
        check_thrust(params)
        for gun, needed in self._rounds(params).items():
            if needed > self.rings[gun]:
                raise SpaceGodError(
                    f"these guns keep {needed} rounds in flight and the task has room for {self.rings[gun]}; "
                    f"make it with rounds_in_flight={max(self._rounds(params).values())}"
                )
        for kind, places in self.racks.items():
            if (needed := round(params[f"{kind}_count"].max())) > places:
                raise SpaceGodError(f"the task's {kind} racks hold {places}; make it with {kind}_rack={needed}")

    def _rounds(self, params: Mapping[str, np.ndarray]) -> dict[str, int]:
        haste = power.output(power.MOST, params) if self.all_systems else 1.0
        guns = {prefix: figures(Gun, params, prefix) for prefix in ["", *["turret_"] * self.turrets]}
        return {
            prefix: ring_size(gun.gun_range, gun.round_speed, gun.gun_reload / haste, PILOT.period)
            for prefix, gun in guns.items()
        }
