"""Two fleets, as the tables that the rules read. A mechanic that neither has costs nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from spacegod_env.broadside.air.groups import AirGroups
from spacegod_env.broadside.designs import KEEL, Design, Socket
from spacegod_env.broadside.parts import NOTHING
from spacegod_env.core.roles import Role
from spacegod_env.core.sides import Sides, column
from spacegod_env.core.vectors import Vec3
from spacegod_env.flight.formation import Formation

CAPTAIN = Role("captain", version=1, ticks=30)
SECONDS = 1.0  # in a captain's decision
MOST_HULLS = 256  # a side
GROUPS = ("gun", "launcher", "defence", "emitter", "engine", "radiator", "bridge", "reactor")
VACANT = Socket("", "", "small", KEEL, KEEL, 0.0, NOTHING)


@dataclass(frozen=True)
class Mounts:
    """One group of hardpoints, in rows, some of them vacant on a smaller ship. Tables are (rows, slots, 1)."""

    sockets: tuple[tuple[Socket, ...], ...]  # by slot, then by row
    rows: slice  # among all of a hull's hardpoints

    def __len__(self) -> int:
        return len(self.sockets[0])

    def __getitem__(self, figure: str) -> np.ndarray:
        """A figure of the parts."""
        return self.of(lambda socket: getattr(socket.part, figure))

    def of(self, figure: Callable[[Socket], object]) -> np.ndarray:
        table = np.array([[figure(socket) for socket in ship] for ship in self.sockets]).T[..., None]
        return table if table.dtype == bool else table.astype(np.float32)

    def vectors(self, name: str) -> Vec3:
        return Vec3(*(self.of(lambda socket, axis=axis: getattr(socket, name)[axis]) for axis in range(3)))  # type: ignore[arg-type,misc]

    @cached_property
    def fitted(self) -> np.ndarray:
        return self.of(lambda socket: socket.part != NOTHING)

    @cached_property
    def count(self) -> np.ndarray:
        """(slots, 1)."""
        return np.asarray(self.fitted.sum(axis=0), np.float32)

    @cached_property
    def cone(self) -> np.ndarray:
        """Cosines, a little widened so that a cone of 180 degrees leaves nothing out."""
        return np.asarray(np.cos(np.radians(self.of(lambda socket: socket.cone))) - 1e-5)


@dataclass(frozen=True)
class Fleets:
    blue: tuple[Design, ...]
    red: tuple[Design, ...]
    air: AirGroups | None = None
    boarding: bool = False
    single: bool = False  # one ship against one, with no line to keep and no mark to choose
    signals: bool = True  # the flagship's captain orders the formation; otherwise an admiral does
    gunners: bool = False  # one gun of each ship can be taken under local control
    logged: bool = False  # each ship keeps a ledger of what its weapons did

    @property
    def designs(self) -> tuple[Design, ...]:
        return self.blue + self.red

    @cached_property
    def sides(self) -> Sides:
        return Sides(len(self.blue), len(self.red))

    @cached_property
    def formation(self) -> Formation:
        return Formation(tuple(design.hull.family for design in self.designs))

    def each(self, figure: Callable[[Design], object]) -> np.ndarray:
        """(slots, 1)."""
        table = column([figure(design) for design in self.designs])
        return table if table.dtype == bool else table.astype(np.float32)

    @cached_property
    def groups(self) -> dict[str, Mounts]:
        held = {group: [_sockets(design, group) for design in self.designs] for group in GROUPS}
        counts = {group: max(*map(len, ships), group != "radiator") for group, ships in held.items()}
        return {
            group: Mounts(
                tuple((*ship, *[VACANT] * (counts[group] - len(ship))) for ship in held[group]),
                slice(end - counts[group], end),
            )
            for group, end in zip(GROUPS, accumulate(counts.values()), strict=True)
        }

    @cached_property
    def hardpoints(self) -> Mounts:
        """Every group's."""
        by_slot = zip(*(mounts.sockets for mounts in self.groups.values()), strict=True)
        return Mounts(tuple(sum(groups, ()) for groups in by_slot), slice(None))

    @property
    def guns(self) -> Mounts:
        return self.groups["gun"]

    @property
    def launchers(self) -> Mounts:
        return self.groups["launcher"]

    @property
    def hot(self) -> bool:
        """Some hull is too large to shed its heat through its skin."""
        return len(self.groups["radiator"]) > 0

    @property
    def commanded(self) -> bool:
        return any(design.figures["suites"] for design in self.designs)

    @property
    def convoy(self) -> bool:
        return any(design.merchant for design in self.designs)


def _sockets(design: Design, group: str) -> list[Socket]:
    return design.hardpoints.get(group, [])
