"""From a task's name and options to a batch that is ready to run."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import jax
import numpy as np
import psutil

from spacegod_env.api.controllers import find_controller, name_for
from spacegod_env.api.hosted import hosts_in
from spacegod_env.api.registry import TASKS, find_task
from spacegod_env.core.controllers import Crew, Dialled
from spacegod_env.core.driver import BatchedTask, Billing
from spacegod_env.core.errors import SpaceGodError, look_up, plain
from spacegod_env.core.params import SIDES
from spacegod_env.core.posts import Post, posts_of
from spacegod_env.core.rewards import reward_for
from spacegod_env.core.scenarios import Scenario
from spacegod_env.core.task import Task

DEFAULT_CONTROLLER = "scripted:0"
ALWAYS_FITS = 16_384  # seats in a batch that are not worth an estimate
WORKING_COPIES = 4  # a step holds the state before and after, its stages, and the caller's copy


def make(task: str, num_envs: int = 1, **options: Any) -> BatchedTask:
    """A task in pure JAX. The caller holds every seat that `opponent=` and `allies=` do not fill."""
    batch = make_every_seat(task, num_envs, **options)
    for host in hosts_in(batch):
        raise SpaceGodError(
            f"{host.name} runs on the host, so it works only through the Python adapters; "
            "under JAX, a controller is a pytree of arrays with start and act"
        )
    return batch


def make_every_seat(task: str, num_envs: int = 1, **options: Any) -> BatchedTask:
    """The same for a Python adapter, which may also seat objects on the host."""
    return build(scenario_for(task, options), num_envs)


def make_one_seat(task: str, num_envs: int = 1, **options: Any) -> BatchedTask:
    """The same, where the caller holds only the first seat and a rookie fills any other."""
    return build(scenario_for(task, options), num_envs, filled=("opponent", "allies"))


def scenario_for(task: str, options: Mapping[str, Any]) -> Scenario:
    found = find_task(task)
    return found.scenario.given(options, found.id)


def build(scenario: Scenario, num_envs: int, filled: Collection[str] = ()) -> BatchedTask:
    """A rookie takes the seats of each option in `filled` that the scenario leaves unset."""
    if not isinstance(num_envs, Integral) or num_envs < 1:
        raise SpaceGodError(f"num_envs must be a whole number, at least 1, not {num_envs!r}")
    rules = scenario.rules()
    crews = _crews(scenario, rules, filled)
    crewed = {seat for crew in crews.values() for seat in crew.seats}
    skills = {
        f"{option}_skill": np.full((len(crew.seats), 1), crew.controller.skill, np.float32)
        for option, crew in crews.items()
        if isinstance(crew.controller, Dialled)
    }
    staff = {option: _staff(option, getattr(scenario, option), post) for option, post in posts_of(rules).items()}
    skills |= {
        f"{option}_skill": np.float32([[getattr(crew.controller, "skill", 0)] for crew in each for _ in crew.seats])
        for option, each in staff.items()
    }
    one = BatchedTask(
        rules=rules,
        seats=tuple(seat for seat in range(len(rules.teams)) if seat not in crewed),
        num_envs=1,
        max_steps=scenario.max_steps or rules.max_steps,
        discrete=scenario.actions == "discrete",
        billing=_billing(scenario, crews),
        crews=crews,
        staff=staff,
        reward=reward_for(rules, scenario.reward),
        params=dict(rules.defaults() | skills),
    )
    if num_envs * len(rules.teams) > ALWAYS_FITS:
        refuse_past_memory(int(num_envs), _bytes_needed(one))
    params = jax.tree.map(lambda value: np.broadcast_to(value, (*value.shape[:-1], num_envs)), one.params)
    return replace(one, num_envs=int(num_envs), params=one.revised(params, scenario.params))


def _billing(scenario: Scenario, crews: Collection[str]) -> Billing:
    task = next(task for task in TASKS.values() if task.scenario is type(scenario))
    options = scenario.model_dump(mode="json", exclude=set(Scenario.model_fields), fallback=repr)
    choices = {option: getattr(scenario, option) for option in crews}
    names = {option: name_for(DEFAULT_CONTROLLER if choice is None else choice) for option, choice in choices.items()}
    return Billing(task.id, task.short, options, names)


def _crews(scenario: Scenario, rules: Task, filled: Collection[str]) -> dict[str, Crew]:
    crews, discrete = {}, scenario.actions == "discrete"
    for option, on_first_side in ("opponent", False), ("allies", True):
        if (choice := getattr(scenario, option)) is not None or option in filled:
            controller = find_controller(DEFAULT_CONTROLLER if choice is None else choice, rules, discrete)
            sides = list(enumerate(rules.teams))[1:]
            if seats := tuple(seat for seat, team in sides if (team == rules.teams[0]) == on_first_side):
                crews[option] = Crew(controller, rules.seat, seats)
    return crews


def _staff(option: str, choice: object, post: Post) -> tuple[Crew, ...]:
    """From one controller for both sides, or a table of one for each."""
    if not isinstance(choice, Mapping):
        return (Crew(find_controller(choice, post), post.seat, tuple(range(len(post.teams)))),)
    if sorted(map(plain, choice)) != sorted(SIDES):
        raise SpaceGodError(f"{option} takes one controller, or a table with one for each of {' and '.join(SIDES)}")
    return tuple(
        Crew(
            find_controller(look_up("side", side, choice), post),
            post.seat,
            tuple(np.flatnonzero(np.equal(post.teams, team)).tolist()),
        )
        for team, side in enumerate(SIDES)
    )


def _bytes_needed(task: BatchedTask) -> int:
    """An estimate from shapes alone, before anything is compiled."""
    shapes = jax.eval_shape(lambda: task.reset(jax.random.key(0)))
    return WORKING_COPIES * sum(int(leaf.size * leaf.dtype.itemsize) for leaf in jax.tree.leaves(shapes))


def refuse_past_memory(num_envs: int, each: int) -> None:
    """`each` is the bytes that one environment needs."""
    available = (jax.local_devices()[0].memory_stats() or {}).get("bytes_limit", psutil.virtual_memory().total)
    if each * num_envs > available:
        raise SpaceGodError(
            f"{num_envs:,} environments need about {each * num_envs / 1e9:,.1f} GB and the device has "
            f"{available / 1e9:,.1f} GB; at most {available // each:,} fit"
        )
