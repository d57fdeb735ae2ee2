"""The options of the battle tasks."""

from typing import Any

from pydantic import Field

from spacegod_env.broadside.designs import Design
from spacegod_env.broadside.fleets import MOST_HULLS, Fleets
from spacegod_env.broadside.outfitting import designs_of
from spacegod_env.broadside.tasks.engagement import Engagement
from spacegod_env.core.musters import class_named, muster
from spacegod_env.core.scenarios import Scenario

Side = str | list[str]


class BattleScenario(Scenario):
    loadouts: dict[str, Any] = Field(default_factory=dict)

    def mustered(self, *sides: Side) -> list[tuple[Design, ...]]:
        designs = designs_of(self.loadouts)
        named = (muster(side, designs, MOST_HULLS, "hulls", "2 cruiser, 8 destroyer") for side in sides)
        return [tuple(designs[name] for name in names) for names in named]


class BroadsideScenario(BattleScenario):
    """One capital ship against one."""

    ship: str = "cruiser"
    blue: str | None = None
    red: str | None = None

    def rules(self) -> Engagement:
        designs = designs_of(self.loadouts)
        blue, red = (
            designs[class_named(self.ship if name is None else name, designs)] for name in (self.blue, self.red)
        )
        return Engagement(Fleets((blue,), (red,), single=True))


class FleetBattleScenario(BattleScenario):
    """Fleets with carriers, up to 256 hulls a side."""

    blue: Side = "1 cruiser, 3 destroyer"
    red: Side = "1 cruiser, 3 destroyer"

    def rules(self) -> Engagement:
        return Engagement(Fleets(*self.mustered(self.blue, self.red)))
