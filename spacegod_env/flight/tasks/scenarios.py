"""The options of the flight tasks."""

from os import PathLike, fspath
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator

from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.scenarios import Scenario, one_of
from spacegod_env.flight.drag import DRAG_PRESETS
from spacegod_env.flight.formation import Formation
from spacegod_env.flight.rcs import RCS
from spacegod_env.flight.rig import LAWS, Rig
from spacegod_env.flight.roster import ship_class
from spacegod_env.flight.tasks.dock import Dock
from spacegod_env.flight.tasks.orbit import Orbit
from spacegod_env.flight.tasks.race import Race
from spacegod_env.flight.tasks.trial import Trial

T = TypeVar("T", bound=Trial)

MOST_SEATS = 64
LONGEST_UNDER_DRAG = 100.0  # m


def _names(ships: Any) -> list[str]:
    names = [ships] if isinstance(ships, str | PathLike) else ships
    if not (isinstance(names, list | tuple) and all(isinstance(name, str | PathLike) for name in names)):
        raise SpaceGodError(f"ship must be a class, a TOML file or a list of them, not {ships!r}")
    if not 1 <= len(names) <= MOST_SEATS:
        raise SpaceGodError(f"ship must list from 1 to {MOST_SEATS} hulls, not {len(names)}")
    return [fspath(name) for name in names]


class FlightScenario(Scenario):
    ship: Annotated[list[str], BeforeValidator(_names)] = ["fighter"]  # noqa: RUF012 (pydantic copies it)
    law: Annotated[str, one_of("law", LAWS)] = "assist"
    drag: Annotated[str, one_of("drag", DRAG_PRESETS)] = "stock"
    rcs: bool = False
    cruise: bool = False

    def trial(self, kind: type[T], tanks: bool = False, autopilot: bool = False) -> T:
        if self.opponent is not None:
            raise SpaceGodError("this task has one side, so there is no seat for an opponent; allies= fills the others")
        classes = [ship_class(name) for name in self.ship]
        if self.law != "drag" and self.drag != "stock":
            raise SpaceGodError(f'drag={self.drag!r} needs law="drag"')
        if self.law == "drag" and (self.cruise or any(ship.figures["length"] > LONGEST_UNDER_DRAG for ship in classes)):
            raise SpaceGodError(
                f"the drag law flies hulls up to {LONGEST_UNDER_DRAG:g} m long, with no cruise drive; "
                "allowed here: assist, newtonian"
            )
        rig = Rig(Formation(tuple(ship.family for ship in classes)), self.law, self.rcs, self.cruise, tanks)
        return kind(rig, autopilot, [ship.figures | RCS | DRAG_PRESETS[self.drag] for ship in classes], classes)


class RaceScenario(FlightScenario):
    """Fly a course of rings."""

    def rules(self) -> Race:
        return self.trial(Race)


class DockScenario(FlightScenario):
    """Reach a drifting station and latch on."""

    rcs: bool = True
    autopilot: bool = False

    def rules(self) -> Dock:
        return self.trial(Dock, autopilot=self.autopilot)


class OrbitScenario(FlightScenario):
    """Enter and hold an orbit on limited propellant."""

    autopilot: bool = False

    def rules(self) -> Orbit:
        if self.law == "drag":
            raise SpaceGodError("nothing orbits against drag; allowed laws: assist, newtonian")
        return self.trial(Orbit, tanks=True, autopilot=self.autopilot)
