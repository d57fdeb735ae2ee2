"""The catalogue of parts.toml: what goes on a hull's hardpoints, and the facilities that go inside it."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources import files

from spacegod_env.flight.roster import ROUNDS

SIZES = ("small", "medium", "large")
HEAVY = 6.0  # s of reloading from which a gun belongs to the main battery


@dataclass(frozen=True)
class Part:
    name: str
    mount: str  # the type of socket that takes it
    size: str = "small"
    group: str = "gun"  # or launcher, defence, emitter, engine, radiator
    price: float = 0.0  # millions of credits, in materials
    mass: float = 0.0  # kg
    only: tuple[str, ...] = ()  # the classes that may carry it, if not all
    yard: int = 1  # the least size of yard that builds it
    cone: float = 180.0  # degrees; under 180, it is fixed along the keel and needs a socket that bears on the bow
    appeal: float = 1.0  # to hostile gunners, beside others of its group
    output: float = 1.0  # of an emitter or an engine, beside a stock one

    damage: float = 0.0  # points of one shot
    range: float = 0.0  # m
    reload: float = 1.0  # s
    accuracy: float = 1.0  # against a great hull, at rest and close by
    speed: float = 1e9  # m/s; a beam is there at once
    bleed: float = 1.0  # share of its damage that is left at full range
    falloff: float = 0.3  # share of its accuracy that is lost at full range
    tracking: float = 1.0  # how much a crossing target throws it off
    draw: float = 0.0  # share of the shields' regrowth that it takes while it charges
    sweep_damage: float = 0.0  # these three are a phaser's, when it is tuned wide
    sweep_range: float = 0.0
    sweep_reload: float = 1.0

    salvo: int = 1  # rounds that a launcher fires at once
    rounds: int = 0  # in its magazine
    push: float = 0.0  # m/s², a round's hardest sideways push
    toughness: float = 1.0  # points of defensive fire that bring one down, on average
    party: int = 0  # marines in one
    docks: bool = False  # it needs a disabled hull, whose airlock it uses
    drills: float = 0.0  # share of a shield patch that it can get its party through

    @property
    def firepower(self) -> float:
        """Points a second, at its best."""
        return self.damage * self.salvo * self.accuracy / self.reload

    @property
    def sweeping(self) -> float:
        """Points a second, tuned wide."""
        return self.sweep_damage * self.accuracy / self.sweep_reload

    @property
    def heavy(self) -> bool:
        return self.reload >= HEAVY

    @property
    def spinal(self) -> bool:
        return self.mount == "spinal"


@dataclass(frozen=True)
class Facility:
    sections: int  # of the hull's internal space
    price: float  # millions of credits, in materials
    adds: Mapping[str, float] = field(default_factory=dict)  # to the design's figures
    scales: Mapping[str, float] = field(default_factory=dict)  # shares of the bare frame's figures that it adds
    berths: int = 0  # for marines, for each unit of the hull's scale
    needs: str = ""  # another facility
    fires: str = ""  # a weapon


_TABLES = tomllib.loads(files(__package__).joinpath("parts.toml").read_text("utf-8"))
_TABLES["weapon"]["breacher"] |= {"speed": ROUNDS["breacher"]["launch_speed"], "push": ROUNDS["breacher"]["correction"]}

PARTS = {
    name: Part(name, **row | {"only": tuple(row.get("only", ()))})
    for name, row in (_TABLES["weapon"] | _TABLES["system"]).items()
}
FACILITIES = {name: Facility(**row) for name, row in _TABLES["facility"].items()}
NOTHING = Part("empty", mount="", group="")
