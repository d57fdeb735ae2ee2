"""How good a controller is: against another, with sides swapped on paired starts, or alone at a trial."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from spacegod_env.core.dice import seeded_key
from spacegod_env.core.task import Measured
from spacegod_training.venue import Match, Progress, Report, Venue, name_of


@dataclass(frozen=True)
class Result:
    """Wins, losses and the score are those of the first controller."""

    wins: int
    losses: int
    draws: int
    score: float  # a draw is a half
    score_ci95: tuple[float, float]
    mean_seconds: float  # of simulated time in an episode


@dataclass(frozen=True)
class Evaluation(Result, Report):
    pass


@dataclass(frozen=True)
class SoloEvaluation(Report):
    successes: int
    failures: int
    timeouts: int
    success_rate: float
    success_ci95: tuple[float, float]
    mean_seconds: float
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
    report, match = _played(Venue.open(task, 2, episodes, options or {}), (first, second), seed, progress)
    return Evaluation(**vars(report), **vars(result_of(match)))


def evaluate_solo(
    task: str,
    controller: object,
    episodes: int = 1000,
    seed: int = 0,
    options: Mapping[str, Any] | None = None,
    progress: Progress = lambda played: None,
) -> SoloEvaluation:
    """The same for a task with one side."""
    venue = Venue.open(task, 1, episodes, options or {})
    (report, match), rules = _played(venue, (controller,), seed, progress), venue.batch.rules
    succeeded = match.outcomes > 0
    return SoloEvaluation(
        **vars(report),
        successes=int(succeeded.sum()),
        failures=int((match.outcomes < 0).sum()),
        timeouts=int((match.outcomes == 0).sum()),
        success_rate=float(succeeded.mean()),
        success_ci95=interval(succeeded, games=1),
        mean_seconds=float(match.seconds.mean()),
        measure=rules.measure if isinstance(rules, Measured) else "",
        measure_mean=float(match.measured[succeeded].mean(dtype=float)) if succeeded.any() else None,
    )


def result_of(match: Match, games: int = 2) -> Result:
    wins, losses, draws = (int((match.outcomes == outcome).sum()) for outcome in (1, -1, 0))
    score = float(match.scores.mean())
    return Result(wins, losses, draws, score, interval(match.scores, games), float(match.seconds.mean()))


def interval(scores: np.ndarray, games: int) -> tuple[float, float]:
    """A 95% interval for the mean of scores that come `games` to a start.

    The games of a start are not independent, so the start is the sample. Two imagined starts won and
    two lost (after Agresti and Coull) keep a clean sweep from claiming certainty.
    """
    start = np.arange(len(scores)) // games
    sample = np.concatenate([np.bincount(start, scores) / np.bincount(start), [0, 0, 1, 1]])
    centre, reach = sample.mean(), 1.96 * sample.std() / np.sqrt(len(sample))
    return float(max(centre - reach, 0.0)), float(min(centre + reach, 1.0))


def _played(venue: Venue, choices: Sequence[object], seed: int, progress: Progress) -> tuple[Report, Match]:
    controllers = [venue.seat(choice) for choice in choices]
    report = venue.report(seed, list(map(name_of, choices)), controllers)
    return report, venue.play(controllers, seeded_key(seed, "evaluation"), progress)
