"""The options of the dogfight tasks."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.scenarios import Scenario, one_of
from spacegod_env.dogfight.craft import craft_named, muster
from spacegod_env.dogfight.lineup import Lineup
from spacegod_env.dogfight.missiles import MOST_CARRIED
from spacegod_env.dogfight.tasks.duel import Duel
from spacegod_env.dogfight.tasks.furball import Furball
from spacegod_env.dogfight.tasks.hunted import Hunted

Class = Annotated[str, BeforeValidator(craft_named)]
Side = Annotated[tuple[str, ...], BeforeValidator(muster)]


class DogfightScenario(Scenario):
    weapons: Annotated[str, one_of("weapons", ("all", "guns"))] = "all"
    mount: Annotated[str, one_of("mount", ("fixed", "gimballed"))] = "fixed"
    rounds_in_flight: int | None = Field(default=None, ge=1, le=400)
    missile_rack: int | None = Field(default=None, ge=0, le=MOST_CARRIED)
    torpedo_rack: int | None = Field(default=None, ge=0, le=MOST_CARRIED)

    def lineup(self, blue: tuple[str, ...], red: tuple[str, ...], wing_size: int | None) -> Lineup:
        room = self.model_dump(include={"rounds_in_flight", "missile_rack", "torpedo_rack"}, exclude_none=True)
        if self.weapons == "guns" and (self.missile_rack or self.torpedo_rack):
            raise SpaceGodError('weapons="guns" has no racks; leave out missile_rack and torpedo_rack')
        return Lineup(blue, red, self.mount == "gimballed", self.weapons == "all", wing_size, tuple(room.items()))


class DuelScenario(DogfightScenario):
    """One pilot against one."""

    ship: Class = "fighter"
    blue: Class | None = None
    red: Class | None = None

    def rules(self) -> Duel:
        return Duel(self.lineup((self.blue or self.ship,), (self.red or self.ship,), None))


class WingsScenario(DogfightScenario):
    wing_size: int = Field(default=6, ge=1, le=12)
    contacts: int = Field(default=2, ge=1, le=8)


class FurballScenario(WingsScenario):
    """Wings against wings, up to 64 a side."""

    blue: Side = ("fighter",) * 5
    red: Side = ("fighter",) * 5

    def rules(self) -> Furball:
        return Furball(self.lineup(self.blue, self.red, self.wing_size), self.contacts)


class HuntedScenario(WingsScenario):
    """Survive pirate packs whose aces follow your rating."""

    opponent: Any = "scripted:0:any"
    ship: Class = "fighter"
    pack: Side = ("fighter", "interceptor", "interceptor")

    def rules(self) -> Hunted:
        return Hunted(self.lineup((self.ship,), self.pack, self.wing_size), self.contacts)
