"""A league: the learner meets itself, its past, and exploiters that were trained to beat it.

Training runs in seasons. Each but the first opens with an exploiter: a copy of the learner that trains against it,
frozen, and then joins the pool. The learner goes on from where it was benched.
"""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Self

import jax
import numpy as np
from jax import Array

from spacegod_agents.network import Network
from spacegod_env.core.controllers import Controller, Dialled, Memory
from spacegod_env.core.pytrees import pytree
from spacegod_training.ppo import Learner
from spacegod_training.recipe import LeagueRules

RECALL = 0.7  # share of its record against a member that is kept each time that they meet


@pytree
class Standings:
    """Kept on the host, and checkpointed."""

    pool: Network  # every leaf has a row for each place
    members: np.ndarray  # () places filled
    played: np.ndarray  # (places,) recent episodes of the learner against each
    scored: np.ndarray  # (places,) and its points from them
    benched: Learner  # the learner, while an exploiter trains


@pytree
class Matched:
    """Opponents whose skill is set by params: every one on a dial flies at it."""

    opponents: Controller
    skill: Array | float

    def at_skill(self, skill: Array) -> Self:
        def dialled(node: object) -> bool:
            return isinstance(node, Dialled)

        turned = jax.tree.map(
            lambda node: node.at_skill(skill) if dialled(node) else node, self.opponents, is_leaf=dialled
        )
        return replace(self, opponents=turned, skill=skill)

    def start(self, key: Array) -> Memory:
        return self.opponents.start(key)

    def act(self, memory: Memory, observation: Array, mask: Array) -> tuple[Array, Memory]:
        return self.opponents.act(memory, observation, mask)


@dataclass(frozen=True)
class League:
    rules: LeagueRules
    updates: int  # in the whole run

    def found(self, learner: Learner, guests: list[Network]) -> Standings:
        places = len(guests) + self.rules.seasons * (self.rules.snapshots + 1)
        pool = jax.tree.map(lambda leaf: np.zeros((places, *leaf.shape), np.float32), learner.policy.actor)
        nothing = np.zeros(places, np.float32)
        return reduce(_admit, guests, Standings(pool, np.array(0, np.int32), nothing, nothing, learner))

    def exploiting(self, update: int) -> bool:
        season, into = divmod(update * self.rules.seasons, self.updates)
        return 0 < season < self.rules.seasons and into < self.rules.exploiting * self.updates

    def move_on(self, standings: Standings, learner: Learner, was: int, now: int) -> tuple[Standings, Learner]:
        """The changes that fall between two updates, and who learns next."""
        if self.exploiting(was):
            return (
                (standings, learner)
                if self.exploiting(now)
                else (_admit(standings, learner.policy.actor), standings.benched)
            )
        snapshots = self.rules.seasons * self.rules.snapshots
        if was * snapshots // self.updates < now * snapshots // self.updates:
            standings = _admit(standings, learner.policy.actor)
        return replace(standings, benched=learner), learner

    def draw(self, standings: Standings, update: int, dice: np.random.Generator) -> int | None:
        """A place in the pool, most often one that the learner does worst against; None for the learner itself."""
        members = int(standings.members)
        if self.exploiting(update) or not members or dice.random() < self.rules.self_play:
            return None
        # An unknown member counts as an even match.
        hardness = (1 - (standings.scored + 5) / (standings.played + 10))[:members].astype(float) ** 2
        return int(dice.choice(members, p=hardness / hardness.sum()))


def rival(standings: Standings, place: int | None) -> Network:
    member: Network = jax.tree.map(lambda leaf: leaf[place], standings.pool)
    return standings.benched.policy.actor if place is None else member


def record(standings: Standings, place: int, played: float, scored: float) -> Standings:
    def noted(tally: np.ndarray, latest: float) -> np.ndarray:
        return _with_row(tally, place, RECALL * tally[place] + latest)

    return replace(standings, played=noted(standings.played, played), scored=noted(standings.scored, scored))


def _admit(standings: Standings, actor: Network) -> Standings:
    place = int(standings.members)
    pool = jax.tree.map(lambda rows, row: _with_row(rows, place, row), standings.pool, actor)
    return replace(standings, pool=pool, members=np.array(place + 1, np.int32))


def _with_row(rows: np.ndarray, place: int, row: Any) -> np.ndarray:
    rows = np.array(rows)
    rows[place] = row
    return rows
