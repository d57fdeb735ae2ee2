"""The task registry. A task registered here appears in every interface."""

import re
from dataclasses import dataclass

import gymnasium
import pettingzoo

from spacegod_env.broadside.boarding.task import BoardingScenario
from spacegod_env.broadside.tasks.scenarios import (
    AdmiralScenario,
    BroadsideScenario,
    FleetBattleScenario,
    StrikeScenario,
)
from spacegod_env.core.errors import plain, unknown
from spacegod_env.core.scenarios import Scenario
from spacegod_env.dogfight.tasks.scenarios import DuelScenario, FurballScenario, HuntedScenario
from spacegod_env.flight.tasks.scenarios import DockScenario, OrbitScenario, RaceScenario


@dataclass(frozen=True)
class Registration:
    id: str
    scenario: type[Scenario]

    @property
    def short(self) -> str:
        """`fleet-battle` for `SpaceGod/FleetBattle-v0`."""
        _, name, _ = gymnasium.envs.registration.parse_env_id(self.id)
        return re.sub(r"(?<=[a-z])(?=[A-Z])", "-", name).lower()


TASKS: dict[str, Registration] = {}


def register(task_id: str, scenario: type[Scenario]) -> None:
    TASKS[task_id] = Registration(task_id, scenario)
    kwargs = {"task": task_id}
    gymnasium.register(
        task_id,
        entry_point="spacegod_env.api.single:SingleEnv",
        vector_entry_point="spacegod_env.api.vector:BatchEnv",
        kwargs=kwargs,
    )
    pettingzoo.register("parallel", task_id, "spacegod_env.api.multi_agent:parallel_env", kwargs=kwargs)
    pettingzoo.register("aec", task_id, "spacegod_env.api.multi_agent:aec_env", kwargs=kwargs)


def task_ids() -> list[str]:
    return list(TASKS)


def find_task(name: str) -> Registration:
    """A task by its id or its short name."""
    for task in TASKS.values():
        if plain(name) in (plain(task.id), plain(task.short)):
            return task
    raise unknown("task", name, [name for task in TASKS.values() for name in (task.short, task.id)])


register("SpaceGod/Duel-v0", DuelScenario)
register("SpaceGod/Furball-v0", FurballScenario)
register("SpaceGod/Hunted-v0", HuntedScenario)
register("SpaceGod/Race-v0", RaceScenario)
register("SpaceGod/Dock-v0", DockScenario)
register("SpaceGod/Orbit-v0", OrbitScenario)
register("SpaceGod/Broadside-v0", BroadsideScenario)
register("SpaceGod/FleetBattle-v0", FleetBattleScenario)
register("SpaceGod/Strike-v0", StrikeScenario)
register("SpaceGod/Admiral-v0", AdmiralScenario)
register("SpaceGod/Boarding-v0", BoardingScenario)
