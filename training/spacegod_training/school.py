"""The trainer: a recipe's rooms, its learner and its league, on every device."""

from dataclasses import replace
from functools import partial
from itertools import product
from math import ceil
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import PartitionSpec

from spacegod_agents.network import Network
from spacegod_agents.pilot_file import Pilot
from spacegod_env.api.controllers import find_controller, fingerprint
from spacegod_env.api.making import refuse_past_memory
from spacegod_env.core.dice import seed_words, seeded_key
from spacegod_env.core.errors import SpaceGodError, unknown
from spacegod_env.core.pytrees import pytree
from spacegod_training import league, ppo
from spacegod_training.cores import AXIS, by_environment, on_each_device, place, shared_mesh, use_every_core
from spacegod_training.drills import Drill
from spacegod_training.league import League, Standings
from spacegod_training.policy import Policy
from spacegod_training.recipe import Recipe
from spacegod_training.rooms import Room

CURVE_POINTS = 200
LONGEST_BOUT = 16  # updates
WHOLE, BY_ROW = PartitionSpec(), PartitionSpec(None, AXIS)


@pytree
class School:
    """All that a checkpoint holds."""

    updates: np.ndarray  # () so far
    learner: ppo.Learner
    classrooms: list[ppo.Classroom]
    standings: Standings | None


class Trainer:
    """A recipe, checked and ready to run. It trains in bouts: a few updates, which make one point of the curve."""

    def __init__(self, recipe: Recipe) -> None:
        use_every_core()
        self.recipe, kinds = recipe, [Room.open(recipe, plan) for plan in recipe.plans]
        self.rooms = [room for room in kinds for _ in range(room.plan.copies)]
        self._refuse_misfits()
        self.league = recipe.league and League(recipe.league, recipe.updates)
        self.mesh = shared_mesh([room.drill.task.num_envs for room in kinds])
        self._first = Policy.untrained(seeded_key(recipe.seed, "training policy"), self.rooms[0].drill, recipe)
        if recipe.start is not None:
            self._first = replace(self._first, actor=self._weights_of(recipe.start))
        self._guests = [self._weights_of(name) for name in recipe.league.guests] if recipe.league else []
        self.record = {"recipe": recipe.model_dump(mode="json"), "rooms": [room.record for room in kinds]}
        self.record |= (
            {"weights": fingerprint((self._first.actor, self._guests))} if recipe.start or self._guests else {}
        )
        self._begin = jax.jit(ppo.begin)
        self._plays: dict[int, Any] = {}
        self._learn = on_each_device(partial(_meet, recipe), self.mesh, (WHOLE, BY_ROW, BY_ROW, WHOLE, WHOLE), WHOLE)

    @property
    def shapes(self) -> School:
        return self._school(self._begin.eval_shape)

    def begin(self, saved: School | None = None) -> School:
        school = saved or self._school(self._begin)
        return replace(school, classrooms=place(school.classrooms, self.mesh, by_environment(school.classrooms)))

    def steps(self, school: School) -> int:
        return int(school.updates) * self.recipe.steps_per_update

    def pilot(self, school: School) -> Pilot:
        """The learner's, even while an exploiter trains."""
        learner = school.learner if school.standings is None else school.standings.benched
        return self.rooms[0].drill.pilot(learner.policy.actor)

    def bout(self, school: School) -> tuple[School, dict[str, float]]:
        recipe, first = self.recipe, int(school.updates)
        last = min(first + min(ceil(recipe.updates / CURVE_POINTS), LONGEST_BOUT), recipe.updates)
        places, drills = self._deal(school.standings, first)
        rooms = [self._entered(room, drill) for room, drill in zip(school.classrooms, drills, strict=True)]
        learner, drills = place((school.learner, drills), self.mesh, WHOLE)
        sums, losses, exploiting = list[Any](), list[Any](), bool(self.league and self.league.exploiting(first))
        for update in range(first, last):
            learner, rooms, latest, loss = self._update(update, exploiting, learner, rooms, drills)
            sums, losses = [*sums, latest], [*losses, loss]
        learner, sums, losses = jax.device_get((learner, sums, losses))
        by_room = {name: np.array([[room[name] for room in each] for each in sums]).sum(0) for name in sums[0][0]}
        point, standings = _point(by_room, losses) | {"steps": last * recipe.steps_per_update}, school.standings
        if self.league and standings:
            point["exploiting"] = float(exploiting)
            # Only the first kind of room is sure to be an even match.
            for room, member in enumerate(places[: self.rooms[0].plan.copies]):
                if member is not None:
                    standings = league.record(standings, member, by_room["rated"][room], by_room["rated_score"][room])
            standings, learner = self.league.move_on(standings, learner, first, last)
        return School(np.array(last, np.int64), learner, rooms, standings), point

    def _update(
        self, update: int, exploiting: bool, learner: ppo.Learner, rooms: list[ppo.Classroom], drills: list[Drill]
    ) -> tuple[ppo.Learner, list[ppo.Classroom], Any, Any]:
        played = [
            self._play(index, room)(drills[index], learner.policy, room, self._words(f"update {update} room {index}"))
            for index, room in enumerate(rooms)
        ]
        rooms, lessons, sums = map(list, zip(*played, strict=True))
        schedule = ppo.Schedule.at(update, self.recipe, exploiting)
        # A device holds a thread while it waits for the others, and XLA deadlocks if their work is queued behind it.
        jax.block_until_ready(lessons)
        learner, losses, sums = self._learn(learner, lessons, sums, schedule, self._words(f"update {update}"))
        return learner, rooms, sums, losses

    def _play(self, index: int, classroom: ppo.Classroom) -> Any:
        """Copies of a room share one program."""
        room = self.rooms[index]
        if id(room) not in self._plays:
            split = by_environment(classroom)
            play = partial(ppo.play, self.recipe, room.rated)
            self._plays[id(room)] = on_each_device(
                play, self.mesh, (WHOLE, WHOLE, split, WHOLE), (split, BY_ROW, BY_ROW)
            )
        return self._plays[id(room)]

    def _deal(self, standings: Standings | None, update: int) -> tuple[list[int | None], list[Drill]]:
        """Each room's place in the pool, and its drill."""
        dice, done = np.random.default_rng(self._words(f"bout {update}")), update / self.recipe.updates
        if not (self.league and standings):
            return [], [room.deal(None, False, done, dice) for room in self.rooms]
        places, exploiting = (
            [self.league.draw(standings, update, dice) for _ in self.rooms],
            self.league.exploiting(update),
        )
        rivals = (league.rival(standings, place) for place in places)
        return places, [
            room.deal(rival, exploiting, done, dice) for room, rival in zip(self.rooms, rivals, strict=True)
        ]

    def _entered(self, room: ppo.Classroom, drill: Drill) -> ppo.Classroom:
        """The bout's params come into force at each environment's next reset."""
        params = place(drill.task.params, self.mesh, by_environment(drill.task.params))
        return replace(room, state=replace(room.state, next_params=params))

    def _school(self, begin: Any) -> School:
        learner = jax.device_get(ppo.enrol(self.recipe, self._first))
        standings = self.league.found(learner, self._guests) if self.league else None
        keys = (seeded_key(self.recipe.seed, f"training room {index}") for index in range(len(self.rooms)))
        classrooms = [begin(drill, key) for drill, key in zip(self._deal(standings, 0)[1], keys, strict=True)]
        return School(np.array(0, np.int64), learner, classrooms, standings)

    def _words(self, purpose: str) -> np.ndarray:
        """A raw JAX key, made on the host."""
        return seed_words(self.recipe.seed, f"training {purpose}")

    def _weights_of(self, name: str) -> Network:
        drill = self.rooms[0].drill
        found = find_controller(name, drill.task.rules)
        if not isinstance(found, Pilot) or _kind(found) != _kind(drill.pilot(found.network)):
            raise SpaceGodError(f"{name!r} is not a pilot of the kind that this recipe trains")
        layers = [len(bias) for bias in found.network.biases[:-1]], found.network.activation
        if layers != (list(self.recipe.hidden), "tanh"):
            raise SpaceGodError(f"{name!r} has hidden={layers[0]} of {layers[1]}; the recipe needs its own, of tanh")
        return found.network

    def _refuse_misfits(self) -> None:
        recipe, first = self.recipe, self.rooms[0].drill
        if any((room.drill.seat, room.drill.discrete) != (first.seat, first.discrete) for room in self.rooms):
            raise SpaceGodError("every room must have the same fields, unless the recipe trains a [dial]")
        tunables = {name: None for room in self.rooms for name in room.drill.task.rules.tunables}
        for name in recipe.vary.keys() - tunables:
            raise unknown("param to vary", name, tunables)
        for room, end in product(self.rooms, (0, 1)):
            room.drill.task.revised(room.drill.task.params, {name: ends[end] for name, ends in recipe.grow.items()})
        # A lesson is held a few times over, with the critic's activations for all of it.
        width = len(first.seat.observation) + max(recipe.hidden, default=0)
        tasks = [room.drill.task for room in self.rooms]
        floats = max(len(task.seats) * width + len(task.rules.teams) * len(task.rules.overview) for task in tasks)
        refuse_past_memory(sum(task.num_envs for task in tasks), each=12 * recipe.rollout * floats)


def _meet(recipe: Recipe, learner: ppo.Learner, lessons: list[ppo.Lesson], sums: Any, *more: Any) -> Any:
    """The one program in which the devices wait for each other: they learn, and add up their sums for the log."""
    return *ppo.learn(recipe, learner, lessons, *more), jax.lax.psum(jax.tree.map(jnp.sum, sums), AXIS)


def _kind(pilot: Pilot) -> object:
    return jax.tree.structure(pilot)


def _point(by_room: dict[str, np.ndarray], losses: list[dict[str, np.ndarray]]) -> dict[str, float]:
    """Figures of episodes are NaN where none ended."""
    means = {name: float(np.mean([each[name] for each in losses])) for name in losses[0]}
    if not np.isfinite([*means.values(), *(sums.sum() for sums in by_room.values())]).all():
        raise SpaceGodError("training diverged; start again with a lower learning_rate or smaller reward weights")
    episodes = float(by_room["episodes"].sum()) or np.nan
    return means | {name: float(by_room[name].sum()) / episodes for name in ppo.PER_EPISODE}
