"""How good a controller is: against another, with sides swapped on paired starts, or alone at a trial."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from math import ceil
from typing import Any

import numpy as np

from spacegod_env.api.controllers import find_controller, fingerprint
from spacegod_env.api.making import build, scenario_for
from spacegod_env.api.registry import find_task
from spacegod_env.core.dice import seeded_key
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.task import Measured
from spacegod_training.cores import use_every_core
from spacegod_training.matches import lanes_for, play

MOST_EPISODES = 100_000_000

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
    mean_seconds: float  # of simulated time in an episode


@dataclass(frozen=True)
class Evaluation(Report):
    """Wins, losses and the score are those of the first controller."""

    wins: int
    losses: int
    draws: int
    score: float  # a draw is a half
    score_ci95: tuple[float, float]


@dataclass(frozen=True)
class SoloEvaluation(Report):
    successes: int
    failures: int
    timeouts: int
    success_rate: float
    success_ci95: tuple[float, float]
    measure: str
    measure_mean: float | None  # over the successes, if there were any


def evaluate(
    task: str,
    first: object,
    second: object,
    episodes: int = 1000,
    seed: int = 0,
    options: Mapping[str, Any] | None = None,
    progress: Progress = lambda played: None,
) -> Evaluation:
    """Play `episodes` episodes from half as many starts. `options` are the task's."""
    report, outcomes, _, _ = _played(task, (first, second), episodes, seed, options or {}, progress)
    scores = (outcomes + 1) / 2
    return Evaluation(
        **vars(report),
        wins=int((outcomes > 0).sum()),
        losses=int((outcomes < 0).sum()),
        draws=int((outcomes == 0).sum()),
        score=float(scores.mean()),
        score_ci95=interval(scores, games=2),
    )


def evaluate_solo(
    task: str,
    controller: object,
    episodes: int = 1000,
    seed: int = 0,
    options: Mapping[str, Any] | None = None,
    progress: Progress = lambda played: None,
) -> SoloEvaluation:
    """The same for a task with one side."""
    report, outcomes, measure, measured = _played(task, (controller,), episodes, seed, options or {}, progress)
    succeeded = outcomes > 0
    return SoloEvaluation(
        **vars(report),
        successes=int(succeeded.sum()),
        failures=int((outcomes < 0).sum()),
        timeouts=int((outcomes == 0).sum()),
        success_rate=float(succeeded.mean()),
        success_ci95=interval(succeeded, games=1),
        measure=measure,
        measure_mean=float(measured[succeeded].mean()) if succeeded.any() else None,
    )


def interval(scores: np.ndarray, games: int) -> tuple[float, float]:
    """A 95% interval for the mean of scores that come `games` to a start.

    The games of a start are not independent, so the start is the sample. Two imagined starts won and
    two lost (after Agresti and Coull) keep a clean sweep from claiming certainty.
    """
    start = np.arange(len(scores)) // games
    sample = np.concatenate([np.bincount(start, scores) / np.bincount(start), [0, 0, 1, 1]])
    centre, reach = sample.mean(), 1.96 * sample.std() / np.sqrt(len(sample))
    return float(max(centre - reach, 0.0)), float(min(centre + reach, 1.0))


def _played(
    task: str, choices: Sequence[object], episodes: int, seed: int, options: Mapping[str, Any], progress: Progress
) -> tuple[Report, np.ndarray, str, np.ndarray]:
    """The report, each episode's outcome, and the measure's name and values."""
    if not 1 <= episodes <= MOST_EPISODES:
        raise SpaceGodError(f"episodes must be from 1 to {MOST_EPISODES:,}, not {episodes}")
    scenario = scenario_for(task, options)
    # A task such as Hunted brings its own opponents, and they are part of the trial.
    own_opponents = type(scenario).model_fields["opponent"].default is not None
    if (scenario.opponent is not None and not own_opponents) or scenario.allies is not None:
        raise SpaceGodError("the controllers of an evaluation fill every seat; leave out opponent and allies")
    use_every_core()
    batch = build(scenario, lanes_for(ceil(episodes / len(choices))))
    sides = len(set(batch.teams))
    if sides != len(choices):
        raise SpaceGodError(f"{task} takes {'two controllers, one for each side' if sides > 1 else 'one controller'}")
    if sides == 1 < len(batch.teams):
        raise SpaceGodError("evaluate one ship at a time")
    controllers = [find_controller(choice, batch.rules) for choice in choices]
    steps, outcomes, measured = play(batch, controllers, seeded_key(seed, "evaluation"), episodes, progress).astype(
        float
    )
    report = Report(
        task=find_task(task).id,
        episodes=episodes,
        seed=seed,
        controllers=[
            {"name": _name(choice), "hash": fingerprint(controller)}
            for choice, controller in zip(choices, controllers, strict=True)
        ],
        options=scenario.model_dump(exclude={"allies"} if own_opponents else {"opponent", "allies"})
        | {"max_steps": batch.max_steps},
        versions={name: version(name) for name in ("spacegod-env", "jax")},
        mean_seconds=float(steps.mean() * batch.seat.role.period),
    )
    return report, outcomes, batch.rules.measure if isinstance(batch.rules, Measured) else "", measured


def _name(choice: object) -> str:
    return os.fspath(choice) if isinstance(choice, str | os.PathLike) else type(choice).__name__
