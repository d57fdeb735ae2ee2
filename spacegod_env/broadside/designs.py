"""Warship designs: a frame of designs.toml, with a part in each socket and its facilities inside."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

import numpy as np

from spacegod_env.broadside.parts import FACILITIES, NOTHING, PARTS, Part
from spacegod_env.flight.roster import ShipClass, built_class, ship_class

_TABLES = tomllib.loads(files(__package__).joinpath("designs.toml").read_text("utf-8"))
FRAMES = {name: _TABLES["every_design"] | row for name, row in _TABLES["design"].items()}

Direction = tuple[float, float, float]
KEEL: Direction = (1.0, 0.0, 0.0)
FIXED = 45.0  # degrees; a cone no wider than this lies along the keel
# Each emitter stands at one pole of the hull, and its field covers the plating that is nearer to it than to another.
POLES: dict[str, Direction] = {
    "bow": (1, 0, 0),
    "stern": (-1, 0, 0),
    "starboard": (0, 1, 0),
    "port": (0, -1, 0),
    "keel": (0, 0, 1),
    "dorsal": (0, 0, -1),
}
DIVISIONS = ("line", "escort", "strike", "train")
UNPOWERED = 0.25  # share of its rate at which a spinal mount charges with no plant at all
FRAME_FIGURES = ("hull", "shield", "regrowth", "armour", "crew", "marines", "cargo", "sensors", "temperament")
FITTED_FIGURES = ("suites", "arrays", "computers", "plants", "cells")


@dataclass(frozen=True)
class Socket:
    name: str
    type: str
    size: str
    place: Direction  # from the centre, with the hull drawn as a unit sphere
    axis: Direction  # of its fire cone
    cone: float  # half-angle, degrees
    part: Part

    @property
    def patch(self) -> int:
        """The shield patch that covers it, in the order of POLES."""
        return int(np.argmax(np.array(list(POLES.values())) @ self.place))

    def bears_on(self, direction: Sequence[float]) -> bool:
        return bool(np.dot(self.axis, direction) >= np.cos(np.radians(self.cone)) - 1e-6)


BURIED = [Socket(name, name, "large", KEEL, KEEL, 0.0, Part(name, name, group=name)) for name in ("bridge", "reactor")]


@dataclass(frozen=True)
class Design:
    """It is known by its name and by what was fitted to it; all else follows from those."""

    name: str
    frame: str
    sockets: tuple[Socket, ...] = field(hash=False)
    facilities: tuple[str, ...]
    squadrons: int
    price: float  # millions of credits

    @property
    def row(self) -> Mapping[str, Any]:
        """Its frame's."""
        return dict(FRAMES[self.frame])

    @cached_property
    def hull(self) -> ShipClass:
        return _hull_of(self.frame)

    @property
    def stance(self) -> str:
        return str(self.row.get("stance", "line"))

    @property
    def fort(self) -> bool:
        return not self.row["engines"]

    @property
    def merchant(self) -> bool:
        return self.stance == "merchant"

    @property
    def laden(self) -> bool:
        """A merchant whose safety is what its side fights for."""
        return bool(self.row.get("laden"))

    @cached_property
    def hardpoints(self) -> dict[str, list[Socket]]:
        """The sockets that hold a part, by its group, as the facilities inside feed them."""
        groups: dict[str, list[Socket]] = {}
        for socket in (*map(self._powered, self.sockets), *self._bays(), *BURIED):
            groups.setdefault(socket.part.group, []).append(socket)
        return groups

    @cached_property
    def figures(self) -> dict[str, float]:
        """Its hull's and its own, with all that is fitted."""
        bare = self.hull.figures | {name: self.row[name] for name in FRAME_FIGURES} | dict.fromkeys(FITTED_FIGURES, 0)
        fitted, stock = dict(bare), stock_design(self.frame)
        for facility in map(FACILITIES.__getitem__, self.facilities):
            for name, change in (
                {name: bare[name] * x for name, x in facility.scales.items()} | {**facility.adds}
            ).items():
                fitted[name] += change
        fitted["marines"] += round((self._berths - stock._berths) * self.row["scale"])
        fitted["mass"] += sum(
            new.part.mass - old.part.mass for new, old in zip(self.sockets, stock.sockets, strict=True)
        )
        return fitted

    @property
    def _berths(self) -> int:
        return sum(FACILITIES[name].berths for name in self.facilities)

    def _powered(self, socket: Socket) -> Socket:
        if socket.type != "spinal":
            return socket
        mounts = sum(each.type == "spinal" and each.part != NOTHING for each in self.sockets)
        rate = np.clip(self.figures["plants"] / max(mounts, 1), UNPOWERED, 1.0)
        return replace(socket, part=replace(socket.part, reload=socket.part.reload / float(rate)))

    def _bays(self) -> Iterator[Socket]:
        """A bay fires as fast as the habitats make its teams ready."""
        for number in range(self.row["shuttles"]):
            yield Socket(f"shuttle_{number + 1}", "bay", "large", POLES["keel"], KEEL, 180.0, PARTS["shuttle"])
        for name in self.facilities:
            if (bay := FACILITIES[name]).fires:
                part = replace(PARTS[bay.fires], reload=PARTS[bay.fires].reload / self.facilities.count(bay.needs))
                yield Socket(name, part.mount, part.size, POLES["keel"], KEEL, 180.0, part)


@cache
def stock_design(frame: str) -> Design:
    row = FRAMES[frame]
    return Design(frame, frame, tuple(_sockets(frame)), tuple(row["facilities"]), row["squadrons"], row["price"])


@cache
def _hull_of(frame: str) -> ShipClass:
    return built_class(frame, FRAMES[frame]["flies"]) if "flies" in FRAMES[frame] else ship_class(frame)


def _sockets(frame: str) -> Iterator[Socket]:
    row, shape = FRAMES[frame], _hull_of(frame).figures
    systems: list[list[Any]] = [
        [f"{name}_emitter", "shield", "large", place, 0, "shield"] for name, place in POLES.items()
    ]
    systems += [[f"engine_{n + 1}", "engine", "large", POLES["stern"], 0, "drive"] for n in range(row["engines"])]
    for end, along in (("fore", 0.3), ("aft", -0.5))[: row["radiators"] // 2]:
        systems.append([f"*_{end}_radiator", "radiator", "large", (along, 1, 0), 0, "radiator"])
    for name, kind, size, (x, y, z), cone, part in (*row["sockets"], *systems):
        for side, right in {"port": -y, "starboard": y}.items() if "*" in name else [("", y)]:
            place = _unit(x, right, z)
            axis = KEEL if cone <= FIXED else _unit(x * shape["beam"] / shape["length"], right, z)
            yield Socket(name.replace("*", side), kind, size, place, axis, float(cone), PARTS.get(part, NOTHING))


def _unit(x: float, y: float, z: float) -> Direction:
    length = (x * x + y * y + z * z) ** 0.5
    return x / length, y / length, z / length
