"""A training run from start to finish: updates, logs and checkpoints."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from math import ceil
from typing import Any

import jax
import numpy as np
from jax import Array
from jax.sharding import PartitionSpec

from spacegod_agents.pilot_file import save_pilot
from spacegod_env.api.controllers import find_controller, fingerprint
from spacegod_env.api.making import build, refuse_past_memory, scenario_for
from spacegod_env.core.controllers import Crew
from spacegod_env.core.dice import seeded_key
from spacegod_env.core.errors import SpaceGodError, plain
from spacegod_training import ppo
from spacegod_training.cores import by_environment, mesh_for, on_each_device, place, use_every_core
from spacegod_training.logs import Log
from spacegod_training.recipe import Recipe
from spacegod_training.runs import CHECKPOINT_SECONDS, Run

CURVE_POINTS = 200


class Trainer:
    """A recipe, checked and ready to run on every core."""

    def __init__(self, recipe: Recipe) -> None:
        use_every_core()
        scenario = scenario_for(recipe.task, recipe.scenario)
        self.recipe, self.task = recipe, build(scenario, recipe.envs, filled=("opponent",))
        # A lesson is held a few times over, with the critic's activations for all of it.
        seats = len(self.task.seats) * (len(self.task.seat.observation) + max(recipe.hidden, default=0))
        floats = 3 * recipe.rollout * (seats + len(self.task.rules.teams) * len(self.task.rules.overview))
        refuse_past_memory(recipe.envs, each=4 * floats)
        self.teacher = None
        if recipe.teacher is not None and plain(recipe.teacher) != "none":
            self.teacher = Crew(find_controller(recipe.teacher, self.task.rules), self.task.seat, self.task.seats)
        crews = self.task.crews | ({"teacher": self.teacher} if self.teacher else {})
        # Files that the recipe names may change between one sitting and the next, so their content is recorded.
        self.record = {
            "recipe": recipe.model_dump(mode="json"),
            "options": scenario.model_dump(mode="json"),
            "params": fingerprint(self.task.params),
            "controllers": {option: fingerprint(crew.controller) for option, crew in crews.items()},
        }
        self._key = seeded_key(recipe.seed, "training")
        self._begin = jax.jit(partial(ppo.begin, recipe))
        self.shapes = self._begin.eval_shape(self.task, self.teacher, self._key)
        self.mesh, whole = mesh_for(recipe.envs), PartitionSpec()
        self._specs = whole, by_environment(self.shapes[1])
        self._update = on_each_device(
            partial(ppo.update, recipe), self.mesh, (whole, whole, whole, *self._specs), (*self._specs, whole)
        )

    def claim(self, run: Run, resume: bool) -> None:
        if resume:
            run.reopen(self.record)
        else:
            run.create(self.record)

    def begin(self, saved: tuple[ppo.Learner, ppo.Classroom] | None = None) -> tuple[ppo.Learner, ppo.Classroom]:
        return place(saved or self._begin(self.task, self.teacher, self._key), self.mesh, self._specs)

    def update(self, learner: ppo.Learner, room: ppo.Classroom) -> tuple[ppo.Learner, ppo.Classroom, dict[str, Array]]:
        return self._update(self.task, self.teacher, self._key, learner, room)


def train(
    trainer: Trainer,
    run: Run,
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
    progress: Callable[[dict[str, float]], object] = lambda point: None,
) -> dict[str, float]:
    """Finish a claimed run, and return the curve's last point. Ctrl-C saves a checkpoint on its way out."""
    with run.held(), _interrupts_deferred() as interrupted:
        saved, history = run.load(trainer.shapes) or (None, {})
        kept, saved_at = trainer.begin(saved), time.monotonic()
        with closing(Log(run, history)) as log:
            while int(kept[0].updates) < trainer.recipe.updates and not interrupted.is_set():
                kept, point = _next_point(trainer, *kept)
                log.add(point)
                progress(point)
                if time.monotonic() - saved_at >= checkpoint_seconds:
                    _keep(trainer, run, log, kept)
                    saved_at = time.monotonic()
            _keep(trainer, run, log, kept)
    if interrupted.is_set():
        raise KeyboardInterrupt
    return log.latest()


@contextmanager
def _interrupts_deferred() -> Iterator[threading.Event]:
    """Python drops a KeyboardInterrupt that lands in one of JAX's callbacks, so Ctrl-C raises a flag instead."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return

    def note(number: int, frame: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, before)  # a second press does not wait

    before = signal.signal(signal.SIGINT, note)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, before)


def _next_point(
    trainer: Trainer, learner: ppo.Learner, room: ppo.Classroom
) -> tuple[tuple[ppo.Learner, ppo.Classroom], dict[str, float]]:
    """The few updates that make one point of the curve."""
    recipe, figures = trainer.recipe, []
    for _ in range(min(ceil(recipe.updates / CURVE_POINTS), 16, recipe.updates - int(learner.updates))):
        learner, room, latest = trainer.update(learner, room)
        figures.append(latest)
    steps = int(learner.updates) * recipe.steps_per_update
    return (learner, room), _summary(jax.device_get(figures)) | {"steps": steps}


def _summary(figures: list[dict[str, Any]]) -> dict[str, float]:
    totals = {name: float(np.sum([each[name] for each in figures])) for name in figures[0]}
    if not np.isfinite(list(totals.values())).all():
        raise SpaceGodError("training diverged; start again with a lower learning_rate or smaller reward weights")
    episodes = totals.pop("episodes") or np.nan
    return {name: total / (episodes if name in ppo.PER_EPISODE else len(figures)) for name, total in totals.items()}


def _keep(trainer: Trainer, run: Run, log: Log, kept: tuple[ppo.Learner, ppo.Classroom]) -> None:
    learner = kept[0]
    run.save(kept, log.history)
    steps = int(learner.updates) * trainer.recipe.steps_per_update
    save_pilot(run.pilot, learner.policy.pilot(), trainer.record | {"task": trainer.recipe.task, "steps": steps})
    log.draw()
