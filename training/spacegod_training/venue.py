"""A task, set up for controllers to fill every seat."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from math import ceil
from typing import Any

import numpy as np
from jax import Array

from spacegod_env.api.controllers import find_controller, fingerprint
from spacegod_env.api.making import build, scenario_for
from spacegod_env.api.registry import find_task
from spacegod_env.core.controllers import Controller
from spacegod_env.core.driver import BatchedTask
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.task import Fought
from spacegod_training.cores import use_every_core
from spacegod_training.matches import lanes_for, play

MOST_EPISODES = 10_000_000

Progress = Callable[[int], object]  # is told how many episodes have been played


@dataclass(frozen=True)
class Report:
    """What it takes to repeat a result."""

    task: str
    episodes: int
    seed: int
    controllers: list[dict[str, str]]  # each one's name and hash
    options: dict[str, Any]
    versions: dict[str, str]


@dataclass(frozen=True)
class Match:
    """Each array has one number for each episode."""

    seconds: np.ndarray  # of simulated time
    outcomes: np.ndarray  # the first controller's
    measured: np.ndarray
    logbooks: list[dict[str, np.ndarray]]  # each controller's; empty unless the venue is `logged`

    @property
    def scores(self) -> np.ndarray:
        return np.asarray((self.outcomes + 1) / 2)


@dataclass(frozen=True)
class Venue:
    task: str
    episodes: int  # of a match
    options: dict[str, Any]
    batch: BatchedTask

    @staticmethod
    def open(task: str, sides: int, episodes: int, options: Mapping[str, Any]) -> "Venue":
        if not 1 <= episodes <= MOST_EPISODES:
            raise SpaceGodError(f"episodes must be from 1 to {MOST_EPISODES:,}, not {episodes}")
        scenario = scenario_for(task, options)
        # A task such as Hunted brings its own opponents, and they are part of the trial.
        own_opponents = type(scenario).model_fields["opponent"].default is not None
        if (scenario.opponent is not None and not own_opponents) or scenario.allies is not None:
            raise SpaceGodError("the controllers of an evaluation fill every seat; leave out opponent and allies")
        use_every_core()
        batch = build(scenario, lanes_for(ceil(episodes / sides)))
        if len(set(batch.teams)) != sides:
            raise SpaceGodError(
                f"{task} takes {'one controller' if sides > 1 else 'two controllers, one for each side'}"
            )
        if sides == 1 < len(batch.teams):
            raise SpaceGodError("evaluate one ship at a time")
        given = scenario.model_dump(exclude={"allies"} if own_opponents else {"opponent", "allies"})
        return Venue(find_task(task).id, episodes, given | {"max_steps": batch.max_steps}, batch)

    def logged(self) -> "Venue":
        rules = self.batch.rules
        return replace(self, batch=replace(self.batch, rules=rules.logged())) if isinstance(rules, Fought) else self

    def seat(self, choice: object) -> Controller:
        return find_controller(choice, self.batch.rules, self.batch.discrete)

    def play(self, controllers: Sequence[Controller], key: Array, progress: Progress = lambda played: None) -> Match:
        steps, outcomes, measured, logbooks = play(self.batch, controllers, key, self.episodes, progress)
        return Match(steps.astype(float) * self.batch.seat.role.period, outcomes.astype(float), measured, logbooks)

    def report(self, seed: int, names: Sequence[str], controllers: Sequence[Controller]) -> Report:
        known = [{"name": name, "hash": fingerprint(each)} for name, each in zip(names, controllers, strict=True)]
        versions = {name: version(name) for name in ("spacegod-env", "jax")}
        return Report(self.task, self.episodes, seed, known, self.options, versions)


def has_two_sides(task: str, options: Mapping[str, Any]) -> bool:
    return len(set(build(scenario_for(task, options), 1).teams)) > 1


def name_of(choice: object) -> str:
    if isinstance(choice, str | os.PathLike):
        return os.fspath(choice)
    return getattr(choice, "__name__", type(choice).__name__)
