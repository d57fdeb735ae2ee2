"""Bradley-Terry ratings on the Elo scale, from the scores of paired starts."""

from collections.abc import Mapping, Sequence
from math import log

import choix
import numpy as np
from scipy.optimize import isotonic_regression

ELO = 400 / log(10)  # points to a unit of log odds
SAMPLES = 400  # plausible worlds behind an interval
POINTS = np.linspace(0, 1, 5)  # what a start can score, over its two games
IMAGINED = np.array([0.25, 0, 0, 0, 0.25])  # half a game won and half lost, which keeps a clean sweep finite


def plausible_scores(scores: np.ndarray, dice: np.random.Generator) -> np.ndarray:
    """The mean of games that come two to a start, and then SAMPLES draws of it by the Bayesian bootstrap."""
    start = np.arange(len(scores)) // 2
    counts = np.bincount((4 * np.bincount(start, scores) / np.bincount(start)).round().astype(int), minlength=5)
    weights = np.vstack([counts + IMAGINED, dice.gamma(counts + IMAGINED, size=(SAMPLES, 5))])
    # No sample may claim more than ten times the certainty of the estimate.
    margin = 0.025 / len(scores)
    means: np.ndarray = (weights @ POINTS / weights.sum(axis=1)).clip(margin, 1 - margin)
    return means


def fit(players: int, scores: Mapping[tuple[int, int], float], anchor: int) -> np.ndarray:
    """Each player's rating, with the anchor's at 0, from the first one's score in pairings of equal length."""
    won = np.zeros((players, players))
    for (first, second), score in scores.items():
        won[first, second], won[second, first] = score, 1 - score
    strength = choix.ilsr_pairwise_dense(won, max_iter=10_000, tol=1e-6)
    return np.asarray(ELO * (strength - strength[anchor]))


def rate(players: int, games: Mapping[tuple[int, int], np.ndarray], anchor: int) -> np.ndarray:
    """(players, 3): each rating and its 95% interval, from each game's score for the first of a pairing."""
    dice = np.random.default_rng(0)
    worlds = np.transpose([plausible_scores(scores, dice) for scores in games.values()])
    return _with_interval(np.array([fit(players, dict(zip(games, world, strict=True)), anchor) for world in worlds]))


def even_match(skills: Sequence[float], games: Sequence[np.ndarray]) -> np.ndarray:
    """The skill against which a pilot would score a half, and its 95% interval, from its games against `skills`."""
    dice = np.random.default_rng(0)
    worlds = np.transpose([plausible_scores(scores, dice) for scores in games])
    return _with_interval(np.array([where_it_reaches(0.0, skills, np.log(1 / world - 1)) for world in worlds]))


def where_it_reaches(levels: np.ndarray | float, places: Sequence[float] | np.ndarray, noisy: np.ndarray) -> np.ndarray:
    """Invert a measured curve that ought to rise. A level that it never reaches gives the nearer end."""
    rising = isotonic_regression(noisy).x + 1e-9 * np.arange(len(noisy))
    return np.asarray(np.interp(levels, rising, places))


def _with_interval(worlds: np.ndarray) -> np.ndarray:
    return np.stack([worlds[0], *np.quantile(worlds[1:], [0.025, 0.975], axis=0)], axis=-1)
