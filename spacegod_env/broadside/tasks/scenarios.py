"""The options of the battle tasks."""

from itertools import groupby
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from spacegod_env.broadside.air.groups import SQUADRON, AirGroups, Squadron, embarked
from spacegod_env.broadside.designs import FRAMES, Design, stock_design
from spacegod_env.broadside.fleets import MOST_HULLS, Fleets
from spacegod_env.broadside.outfitting import designs_of
from spacegod_env.broadside.tasks.admiral import Admiral
from spacegod_env.broadside.tasks.engagement import Engagement
from spacegod_env.broadside.tasks.strike import Strike
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.musters import class_named, muster
from spacegod_env.core.scenarios import Scenario, one_of
from spacegod_env.core.sides import NOBODY
from spacegod_env.dogfight import craft

Side = str | list[str]
Craft = Annotated[tuple[str, ...], BeforeValidator(craft.muster)]
ORDINARY = "scripted:0.5"


class BattleScenario(Scenario):
    loadouts: dict[str, Any] = Field(default_factory=dict)

    def mustered(self, *sides: Side) -> list[tuple[Design, ...]]:
        designs = designs_of(self.loadouts)
        named = [muster(side, designs, MOST_HULLS, "hulls", "2 cruiser, 8 destroyer") for side in sides]
        for idle in designs.keys() - FRAMES.keys() - {name for names in named for name in names}:
            raise SpaceGodError(f"no side has a ship of the loadout {idle}")
        return [tuple(designs[name] for name in names) for names in named]


class TwoFleets(BattleScenario):
    pilots: Any = ORDINARY
    gunners: bool = False
    boarding: bool | None = None  # if not said, it is on where a ship has pods, shuttles or an assault bay

    def fleets(
        self, blue: tuple[Design, ...], red: tuple[Design, ...], single: bool = False, signals: bool = True
    ) -> Fleets:
        if self.pilots != ORDINARY and not any(design.squadrons for design in blue + red):
            raise SpaceGodError("neither side has a carrier with squadrons, so leave out pilots")
        fitted = any(socket.part.party for design in {*blue, *red} for socket in design.hardpoints.get("launcher", []))
        return Fleets(
            blue,
            red,
            embarked(blue, red),
            fitted if self.boarding is None else self.boarding,
            single,
            signals,
            self.gunners,
        )


class BroadsideScenario(TwoFleets):
    """One capital ship against one."""

    ship: str = "cruiser"
    blue: str | None = None
    red: str | None = None

    def rules(self) -> Engagement:
        designs = designs_of(self.loadouts)
        blue, red = self.mustered(
            *(class_named(self.ship if name is None else name, designs) for name in (self.blue, self.red))
        )
        return Engagement(self.fleets(blue, red, single=True))


class FleetBattleScenario(TwoFleets):
    """Fleets with carriers, up to 256 hulls a side."""

    blue: Side = "1 cruiser, 3 destroyer"
    red: Side = "1 cruiser, 3 destroyer"

    def rules(self) -> Engagement:
        blue, red = self.mustered(self.blue, self.red)
        return Engagement(self.fleets(blue, red))


class AdmiralScenario(TwoFleets):
    """Orders and formations for a whole fleet."""

    actions: Annotated[str, one_of("actions", ("continuous", "discrete"))] = "discrete"
    blue: Side = "2 cruiser, 3 destroyer, 1 frigate"
    red: Side = "2 cruiser, 3 destroyer, 1 frigate"
    captains: Any = ORDINARY

    def rules(self) -> Admiral:
        blue, red = self.mustered(self.blue, self.red)
        return Admiral(self.fleets(blue, red, signals=False))


class StrikeScenario(BattleScenario):
    """Bombers and escorts against a defended capital."""

    blue: Craft = ("bomber",) * 3 + ("fighter",) * 2
    red: Craft = ("interceptor",) * 2
    target: Side = "cruiser"  # the first; any others are its escort
    captains: Any = "scripted:0"

    def rules(self) -> Strike:
        if "bomber" not in self.blue:
            raise SpaceGodError('a strike needs at least one bomber, as in blue="3 bomber, 2 fighter"')
        (ships,), air = self.mustered(self.target), AirGroups(_in_the_air(self.blue), _in_the_air(self.red))
        return Strike(Fleets((stock_design("picket"),), ships, air, single=len(ships) == 1))


def _in_the_air(side: tuple[str, ...]) -> tuple[Squadron, ...]:
    runs = [(name, len(list(run))) for name, run in groupby(side)]
    return tuple(
        Squadron(name, min(SQUADRON, size - first), NOBODY) for name, size in runs for first in range(0, size, SQUADRON)
    )
