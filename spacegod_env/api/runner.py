"""A batch that keeps its own state, under every Python adapter."""

import os
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from gymnasium.vector import AutoresetMode
from jax import Array
from jax._src.xla_bridge import backends_are_initialized
from jax.typing import ArrayLike

from spacegod_env.api.filming import Recorder
from spacegod_env.api.hosted import raise_faults
from spacegod_env.api.outlets import Outlets
from spacegod_env.api.packing import Packed, pack
from spacegod_env.core.dice import Dice, seed_words
from spacegod_env.core.driver import BatchedTask, State, Step
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.kernels import compiled
from spacegod_env.core.pytrees import select
from spacegod_env.core.task import Continuing

EVERYTHING = tuple(member.name for member in fields(Step))
ESSENTIALS = ("observation", "reward", "terminated", "truncated", "done", "outcome")

Seeds = int | Sequence[int | None] | None

_forked_from_running_jax = False


def _note_fork() -> None:
    global _forked_from_running_jax
    _forked_from_running_jax = backends_are_initialized()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


class Runner:
    """One packed state in and one packed report out. Nothing touches JAX before the first reset."""

    def __init__(
        self,
        task: BatchedTask,
        mode: AutoresetMode,
        wanted: tuple[str, ...],
        outlets: Outlets | None = None,
        convert: Callable[[Array], Any] = np.array,  # a copy: learners write into what they are given
    ) -> None:
        self.task, self._mode, self._convert = task, mode, convert
        self._wanted = (*wanted, "action_mask") if task.masked else wanted
        self._masks: Any = None
        self._packed_task: Packed[BatchedTask] | None = None
        self.state: Packed[State] | None = None
        self.screen, self.recorder = (outlets or Outlets()).opened(task)
        self._filmed_to_the_end = False

    def set_params(self, changes: Mapping[str, Any], envs: list[int] | None = None) -> None:
        rows = slice(None) if envs is None else envs
        params: Any = {name: np.array(value) for name, value in self.task.params.items()}
        revised = self.task.revised({name: value[..., rows] for name, value in params.items()}, changes)
        for name, value in revised.items():
            params[name][..., rows] = value
        self.task = replace(self.task, params=params)
        self._packed_task = None

    def reset(self, seeds: Seeds = None, which: np.ndarray | None = None) -> Any:
        """Start the environments in `which`, or all. Environment i of seed s is environment 0 of seed s + i."""
        task = self._constants()
        dice, seeded = self._dice(seeds)
        carries_over = isinstance(self.task.rules, Continuing) and self.state is not None and not seeded.all()
        if which is None and not carries_over:
            self.state, report = _begin(task, dice, wanted=self._wanted)
        else:
            which = np.ones_like(seeded) if which is None else which
            self.state, report = _restart(task, self._running(), dice, which, seeded, wanted=self._wanted)
        if self.recorder is not None and (which is None or which[self.recorder.env]):
            self.recorder.begin(self.state)
            self._filmed_to_the_end = False
        self._show()
        step = report.unpack(self._convert)
        self._masks = step.action_mask
        return step

    def step(self, actions: np.ndarray | Array) -> Any:
        """A `Step` that holds the wanted fields. `actions` is (envs, seats, actions), already checked."""
        keep = self.recorder is not None and self._mode is AutoresetMode.SAME_STEP
        (self.state, report), played = _step(
            self._constants(), self._running(), actions, mode=self._mode, wanted=self._wanted, keep=keep
        )
        step = report.unpack(self._convert)
        self._masks = step.action_mask
        raise_faults()
        if self.recorder is not None:
            self._film(self.recorder, played or self.state, actions, bool(step.done[self.recorder.env]))
        self._show()
        return step

    def masks(self) -> np.ndarray:
        """(envs, seats, every action's levels in a row): what the next step allows."""
        self._running()
        if not self.task.masked:
            return np.ones((*self.task.action_shape[:2], sum(self.task.seat.choices)), bool)
        return np.array(self._masks)

    def pictures(self) -> list[np.ndarray] | None:
        """One for each environment, if the mode is rgb_array."""
        return None if self.screen is None else self.screen.pictures(self._running())

    def close(self) -> None:
        for outlet in self.screen, self.recorder:
            if outlet is not None:
                outlet.close()

    def _show(self) -> None:
        if self.screen is not None and self.screen.mode == "human":
            self.screen.render(self._running())

    def _film(self, recorder: Recorder, played: Packed[State], actions: ArrayLike, done: bool) -> None:
        recorder.add(played, actions)
        if {AutoresetMode.SAME_STEP: done, AutoresetMode.NEXT_STEP: self._filmed_to_the_end}.get(self._mode):
            recorder.begin(self._running())
        self._filmed_to_the_end = done

    def _running(self) -> Packed[State]:
        if self.state is None:
            raise SpaceGodError("call reset() to start every environment first")
        return self.state

    def _constants(self) -> Packed[BatchedTask]:
        if _forked_from_running_jax:
            raise SpaceGodError(
                "JAX hangs in a process forked after it has run; use gymnasium.make_vec's own batch, "
                'or pass vector_kwargs={"context": "spawn"}'
            )
        if self._packed_task is None:
            # One environment is quicker on the CPU, and leaves a GPU's memory to the learner.
            device = jax.local_devices(backend="cpu" if self.task.num_envs == 1 else None)[0]
            self._packed_task = pack(jax.device_put(self.task, device))
        return self._packed_task

    def _dice(self, seeds: Seeds) -> tuple[Dice, np.ndarray]:
        """Each environment's dice, and whether it was given a seed."""
        envs = self.task.num_envs
        if isinstance(seeds, int | np.integer):
            seeds = range(int(seeds), int(seeds) + envs)
        seeds = [None] * envs if seeds is None else seeds
        if np.shape(np.asarray(seeds, object)) != (envs,):
            raise SpaceGodError(f"seed must be a whole number, or one for each of the {envs} environments")
        if self.state is None:
            words = np.frombuffer(secrets.token_bytes(8 * envs), np.uint32).reshape(2, envs).copy()
        else:
            words = np.array(_next_dice(self.state))
        for env, seed in enumerate(seeds):
            if seed is not None:
                words[:, env] = seed_words(seed, "environment")
        return Dice(*words), np.array([seed is not None for seed in seeds])


def _opened(task: Packed[BatchedTask], state: Packed[State]) -> tuple[BatchedTask, State]:
    batch = task.unpack()
    return batch, replace(state.unpack(), next_params=batch.params)


def _closed(result: tuple[State, Step], wanted: tuple[str, ...]) -> tuple[Packed[State], Packed[Step]]:
    state, step = result
    unwanted: dict[str, Any] = {name: None for name in EVERYTHING if name not in wanted}
    return pack(replace(state, next_params={})), pack(replace(step, **unwanted))


@jax.jit
def _next_dice(state: Packed[State]) -> Array:
    return jnp.stack(jax.tree.leaves(state.unpack().dice))


@compiled
def _begin(task: Packed[BatchedTask], dice: Dice, *, wanted: tuple[str, ...]) -> tuple[Packed[State], Packed[Step]]:
    return _closed(task.unpack().begin(dice), wanted)


@compiled
def _restart(
    task: Packed[BatchedTask],
    packed: Packed[State],
    dice: Dice,
    which: ArrayLike,
    seeded: ArrayLike,
    *,
    wanted: tuple[str, ...],
) -> tuple[Packed[State], Packed[Step]]:
    batch, state = _opened(task, packed)
    return _closed(batch.restart(replace(state, dice=select(which, dice, state.dice)), which, seeded), wanted)


@compiled
def _step(
    task: Packed[BatchedTask],
    packed: Packed[State],
    actions: ArrayLike,
    *,
    mode: AutoresetMode,
    wanted: tuple[str, ...],
    keep: bool,
) -> tuple[tuple[Packed[State], Packed[Step]], Packed[State] | None]:
    """With `keep`, also the state before any reset."""
    batch, state = _opened(task, packed)
    was_done = state.standing.over
    state, step = batch.advance(state, actions)
    played = pack(replace(state, next_params={})) if keep else None
    if mode is AutoresetMode.SAME_STEP:
        state, step = batch.renew(state, step)
    if mode is AutoresetMode.NEXT_STEP:
        # A finished episode pays nothing and raises no flag, which is just what a reset step must show.
        state, fresh = batch.restart(state, was_done)
        step = replace(
            step, observation=fresh.observation, action_mask=fresh.action_mask, done=fresh.done, outcome=fresh.outcome
        )
    return _closed((state, step), wanted), played
