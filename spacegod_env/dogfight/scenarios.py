"""The options of the dogfight tasks."""

from typing import Annotated

from pydantic import Field

from spacegod_env.core.scenarios import Scenario, one_of
from spacegod_env.dogfight.craft import CRAFT, MOUNTS
from spacegod_env.dogfight.duel import Duel
from spacegod_env.flight.roster import ship_class


class DuelScenario(Scenario):
    """One pilot against one."""

    ship: Annotated[str, one_of("ship", CRAFT)] = "fighter"
    weapons: Annotated[str, one_of("weapons", ("guns",))] = "guns"
    mount: Annotated[str, one_of("mount", MOUNTS)] = "fixed"
    rounds_in_flight: int = Field(default=2, ge=1, le=400)

    def rules(self) -> Duel:
        return Duel(self.ship, ship_class(self.ship).family, self.mount, self.rounds_in_flight)
