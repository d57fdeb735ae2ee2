"""A round robin of any number of controllers: ratings, how each flies, and where a user's pilot is on the dial."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from spacegod_agents.source import NICKNAMES
from spacegod_env.api.controllers import BUILT_IN, fingerprint
from spacegod_env.core.controllers import Controller
from spacegod_env.core.dice import seeded_key
from spacegod_env.core.errors import SpaceGodError, plain
from spacegod_env.core.task import Fought
from spacegod_training import ratings
from spacegod_training.evaluation import Result, result_of
from spacegod_training.flying import Flying, how_it_flies, totals
from spacegod_training.venue import Match, Report, Venue, name_of

ANCHOR = "scripted:0"
YARDSTICKS = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)  # skills of the learned dial that a user's pilot meets
MOST_CONTROLLERS = 64


@dataclass(frozen=True)
class Pairing(Result):
    first: int  # places in `standings`; the result is the first one's
    second: int


@dataclass(frozen=True)
class OnTheDial:
    skill: float  # of `learned:S`, against which it would score a half
    skill_ci95: tuple[float, float]
    scores: dict[str, float]  # against each yardstick

    def verdict(self) -> str:
        (weakest, at_0), *_, (strongest, at_1) = self.scores.items()
        if self.skill_ci95[1] == 0:
            return f"is below the dial: it scores {at_0:.2f} against {weakest}"
        if self.skill_ci95[0] == 1:
            return f"is above the dial: it scores {at_1:.2f} against {strongest}"
        return "equals learned:{:.2f} (95% interval {:.2f} to {:.2f})".format(self.skill, *self.skill_ci95)


@dataclass(frozen=True)
class Standing:
    name: str
    rating: float  # Elo
    rating_ci95: tuple[float, float]
    score: float  # over its pairings
    flying: Flying | None  # None outside a dogfight
    dial: OnTheDial | None  # for a user's own pilot

    def shown(self) -> list[str]:
        rating, low, high = (f"{round(value):,}" for value in (self.rating, *self.rating_ci95))
        return [rating, f"{low} to {high}", f"{self.score:.3f}"]


@dataclass(frozen=True)
class Tournament(Report):
    """`episodes` is each pairing's."""

    anchor: str  # is rated 0
    standings: list[Standing]  # in the order given, and then the anchor if it was not among them
    pairings: list[Pairing]

    def ranked(self) -> list[Standing]:
        return sorted(self.standings, key=lambda standing: -standing.rating)


def tournament(
    task: str,
    controllers: Sequence[object] | Mapping[str, object],
    episodes: int = 1000,
    seed: int = 0,
    options: Mapping[str, Any] | None = None,
    progress: Callable[[float], object] = lambda share: None,
    yardsticks: bool = True,
) -> Tournament:
    """Every pairing plays the same starts, from both sides. A mapping gives the controllers names.

    Without `yardsticks`, only these controllers play: the last is the anchor, and none is placed on the dial.
    """
    if isinstance(controllers, str) or not 2 - yardsticks <= len(controllers) <= MOST_CONTROLLERS:
        raise SpaceGodError(f"a tournament takes a list of {2 - yardsticks} to {MOST_CONTROLLERS} controllers")
    choices = list(controllers.values() if isinstance(controllers, Mapping) else controllers)
    names = list(map(name_of, controllers))
    venue = Venue.open(task, 2, episodes, options or {}).logged()
    field, anchor = [venue.seat(choice) for choice in choices], len(choices) - 1
    report, own = venue.report(seed, names, field), []
    if yardsticks:
        names, field, anchor = _anchored(names, field, venue)
        own = [
            place
            for place, choice in enumerate(choices)
            if _is_a_users(choice) and isinstance(venue.batch.rules, Fought)
        ]
    pairs, key, played = list(combinations(range(len(field)), 2)), seeded_key(seed, "evaluation"), 0
    in_all = episodes * (len(pairs) + len(own) * len(YARDSTICKS))

    def meet(first: Controller, second: Controller) -> Match:
        nonlocal played
        match = venue.play([first, second], key, lambda more: progress((played + more) / in_all))
        played += episodes
        return match

    games, pairings, logs = {}, [], [list[dict[str, float]]() for _ in field]
    for pair in pairs:
        match = meet(field[pair[0]], field[pair[1]])
        games[pair] = match.scores.astype(np.float16)
        pairings.append(Pairing(**vars(result_of(match)), first=pair[0], second=pair[1]))
        for place, logbook in zip(pair, match.logbooks, strict=False):
            logs[place].append(totals(logbook))
    dials = {
        place: _on_the_dial([meet(field[place], venue.seat(f"learned:{s}")).scores for s in YARDSTICKS])
        for place in own
    }
    standings = [
        Standing(name, rating, (low, high), _score(place, pairings), how_it_flies(logs[place]), dials.get(place))
        for place, (name, (rating, low, high)) in enumerate(
            zip(names, ratings.rate(len(field), games, anchor).tolist(), strict=True)
        )
    ]
    return Tournament(**vars(report), anchor=names[anchor], standings=standings, pairings=pairings)


def _anchored(names: list[str], field: list[Controller], venue: Venue) -> tuple[list[str], list[Controller], int]:
    anchor, hashes = venue.seat(ANCHOR), list(map(fingerprint, field))
    if fingerprint(anchor) in hashes and len(field) > 1:
        return names, field, hashes.index(fingerprint(anchor))
    return [*names, ANCHOR], [*field, anchor], len(field)


def _is_a_users(choice: object) -> bool:
    return not isinstance(choice, str) or plain(choice.partition(":")[0]) not in {
        "scripted",
        "learned",
        *NICKNAMES,
        *BUILT_IN,
    }


def _on_the_dial(games: list[np.ndarray]) -> OnTheDial:
    skill, low, high = ratings.even_match(YARDSTICKS, games).tolist()
    scores = {f"learned:{each:g}": float(played.mean()) for each, played in zip(YARDSTICKS, games, strict=True)}
    return OnTheDial(skill, (low, high), scores)


def _score(place: int, pairings: list[Pairing]) -> float:
    own = [each for each in pairings if place in (each.first, each.second)]
    return float(np.mean([each.score if each.first == place else 1 - each.score for each in own]))
