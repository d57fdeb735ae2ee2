"""The squadrons of both sides, as the slots of one dogfight."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spacegod_env.broadside.designs import Design
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.params import SIDES
from spacegod_env.core.sides import NOBODY, Sides, column
from spacegod_env.dogfight.lineup import Lineup

MIX = ("interceptor", "fighter", "bomber", "heavy_fighter")  # a carrier's squadrons, in the order that it has them
SQUADRON, RECON_PAIR = 6, 2
CONTACTS = 2  # of its nearest foes, and of its nearest friends, that a pilot sees
MOST_CRAFT = 512  # a side


@dataclass(frozen=True)
class Squadron:
    craft: str
    size: int
    home: int  # its carrier's slot, or NOBODY for one that is already in the air
    turn: int = 0  # in its carrier's order of launching


PLACEHOLDER = Squadron("interceptor", 1, NOBODY, turn=-1)  # a dogfight has two sides; this one never flies


@dataclass(frozen=True)
class AirGroups:
    blue: tuple[Squadron, ...]
    red: tuple[Squadron, ...]

    @cached_property
    def lineup(self) -> Lineup:
        blue, red = (tuple(each.craft for each in side for _ in range(each.size)) for side in (self.blue, self.red))
        sizes = tuple(each.size for each in self.blue + self.red)
        return Lineup(blue, red, gimballed=False, all_systems=True, wing_size=sizes, room=(), neighbours=CONTACTS)

    @property
    def sides(self) -> Sides:
        return self.lineup.sides

    def each(self, figure: Callable[[Squadron], object]) -> np.ndarray:
        """(craft, 1)."""
        table = column([figure(each) for each in self.blue + self.red for _ in range(each.size)])
        return table if table.dtype == bool else table.astype(np.int32)

    def are(self, craft: str) -> np.ndarray:
        return self.each(lambda squadron: squadron.craft == craft)


def embarked(blue: Sequence[Design], red: Sequence[Design]) -> AirGroups | None:
    """Each side's squadrons are in order of class, so that each flight model runs once for it."""
    sides = []
    for name, first, side in zip(SIDES, (0, len(blue)), (blue, red), strict=True):
        carriers = [(slot, design) for slot, design in enumerate(side, first) if design.squadrons]
        squadrons = [Squadron("recon", RECON_PAIR, slot) for slot, _ in carriers]
        for turn, craft in enumerate(MIX, 1):
            squadrons += [
                Squadron(craft, SQUADRON, slot, turn) for slot, design in carriers if design.squadrons >= turn
            ]
        if (craft_carried := sum(each.size for each in squadrons)) > MOST_CRAFT:
            raise SpaceGodError(f"a side has at most {MOST_CRAFT} craft, and {name}'s carriers hold {craft_carried}")
        sides.append(tuple(squadrons))
    return AirGroups(*(side or (PLACEHOLDER,) for side in sides)) if any(sides) else None
