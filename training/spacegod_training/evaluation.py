"""Two controllers against each other, with sides swapped on paired starts."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from math import ceil
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.sharding import Mesh, PartitionSpec

from spacegod_env.api.controllers import find_controller, fingerprint
from spacegod_env.api.making import build, scenario_for
from spacegod_env.api.registry import find_task
from spacegod_env.core.controllers import Crew, Memory, in_seats, seated
from spacegod_env.core.dice import Dice, seeded_key
from spacegod_env.core.driver import BatchedTask, State
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.stages import only_if
from spacegod_training.cores import AXIS, by_environment, mesh_for, on_each_device, place, use_every_core

LANES = 960  # starts played at once; most core counts divide it
STRETCH = 100  # decisions between looks at the results
MOST_EPISODES = 100_000_000


@dataclass(frozen=True)
class Evaluation:
    """Wins, losses and the score are those of the first controller."""

    task: str
    episodes: int
    wins: int
    losses: int
    draws: int
    score: float  # a draw is a half
    score_ci95: tuple[float, float]
    mean_seconds: float  # of simulated time in an episode
    seed: int
    controllers: list[dict[str, str]]  # each one's name and hash
    options: dict[str, Any]
    versions: dict[str, str]


@pytree
class Pairs:
    """Each lane plays one start twice, in two neighbouring environments.

    A lane is treated as one game with twice the seats, so each controller runs once for both.
    """

    state: State  # (..., 2 * lanes)
    observation: Array  # (features, 2 * seats, lanes)
    memory: list[Memory]  # each crew's
    dice: Dice  # (lanes,)


def evaluate(
    task: str,
    first: object,
    second: object,
    episodes: int = 1000,
    seed: int = 0,
    options: Mapping[str, Any] | None = None,
    progress: Callable[[int], object] = lambda played: None,
) -> Evaluation:
    """Play `episodes` episodes from half as many starts. `options` are the task's."""
    if not 1 <= episodes <= MOST_EPISODES:
        raise SpaceGodError(f"episodes must be from 1 to {MOST_EPISODES:,}, not {episodes}")
    scenario = scenario_for(task, options or {})
    if scenario.opponent is not None or scenario.allies is not None:
        raise SpaceGodError("the two controllers fill every seat of an evaluation; leave out opponent and allies")
    use_every_core()
    starts = ceil(episodes / 2)
    rounds = ceil(starts / LANES)
    batch = build(scenario, num_envs=min(ceil(starts / rounds / 120) * 120, LANES) if starts > 120 else starts)
    controllers = [find_controller(choice, batch.rules) for choice in (first, second)]
    key = seeded_key(seed, "evaluation")
    outcomes, steps = _play(batch, _crews(batch, controllers), key, episodes, progress)
    scores = (outcomes + 1) / 2
    return Evaluation(
        task=find_task(task).id,
        episodes=episodes,
        wins=int((outcomes > 0).sum()),
        losses=int((outcomes < 0).sum()),
        draws=int((outcomes == 0).sum()),
        score=float(scores.mean()),
        score_ci95=interval(scores),
        mean_seconds=float(steps.mean() * batch.seat.role.period),
        seed=seed,
        controllers=[
            {"name": _name(choice), "hash": fingerprint(controller)}
            for choice, controller in zip((first, second), controllers, strict=True)
        ],
        options=scenario.model_dump(exclude={"opponent", "allies"}),
        versions={name: version(name) for name in ("spacegod-env", "jax")},
    )


def interval(scores: np.ndarray) -> tuple[float, float]:
    """A 95% interval for the mean of scores that come in pairs.

    The two games of a start are not independent, so the start is the sample. Two imagined starts won and
    two lost (after Agresti and Coull) keep a clean sweep from claiming certainty.
    """
    start = np.arange(len(scores)) // 2
    sample = np.concatenate([np.bincount(start, scores) / np.bincount(start), [0, 0, 1, 1]])
    centre, reach = sample.mean(), 1.96 * sample.std() / np.sqrt(len(sample))
    return float(max(centre - reach, 0.0)), float(min(centre + reach, 1.0))


def _name(choice: object) -> str:
    return os.fspath(choice) if isinstance(choice, str | os.PathLike) else type(choice).__name__


def _crews(batch: BatchedTask, controllers: list[Any]) -> list[Crew]:
    """The first controller has the first side in a lane's first game, and the other side in its second."""
    first_side = np.equal(batch.teams, batch.teams[0])
    is_first = np.concatenate([first_side, ~first_side])
    return [
        Crew(controller, batch.seat, tuple(np.flatnonzero(held).tolist()))
        for controller, held in zip(controllers, (is_first, ~is_first), strict=True)
    ]


def _by_lane(observation: Array) -> Array:
    envs, seats, features = observation.shape
    return observation.reshape(envs // 2, 2 * seats, features).T


@jax.jit
def _begin(batch: BatchedTask, crews: list[Crew], key: Array) -> Pairs:
    state, step = batch.reset(key)
    dice = Dice.from_key(key).deal("controllers", batch.num_envs)
    return Pairs(
        state=jax.tree.map(lambda leaf: jnp.repeat(leaf, 2, axis=-1), state),
        observation=_by_lane(jnp.repeat(step.observation, 2, axis=0)),
        memory=[crew.start(dice) for crew in crews],
        dice=dice.next(),
    )


def _stretch(batch: BatchedTask, crews: list[Crew], pairs: Pairs) -> tuple[Pairs, Array]:
    """For each decision, the length of any episode that ended and its first seats' outcomes: (2, STRETCH, envs)."""
    seats, red = len(batch.teams), batch.teams.index(1)

    def decide(pairs: Pairs, _: None) -> tuple[Pairs, Array]:
        acts = [
            crew.act(memory, in_seats(pairs.observation, crew.seats))
            for crew, memory in zip(crews, pairs.memory, strict=True)
        ]
        settings = seated({crew.seats: action for crew, (action, _) in zip(crews, acts, strict=True)})
        actions = batch.as_actions(settings.T.reshape(-1, seats, len(settings)))
        state, step = batch.step(pairs.state, actions)
        ended = jnp.repeat(step.done.reshape(-1, 2).T, seats, axis=0)

        def forget(memories: list[Memory]) -> list[Memory]:
            return [
                select(in_seats(ended, crew.seats), crew.start(pairs.dice), memory)
                for crew, memory in zip(crews, memories, strict=True)
            ]

        memory = only_if(step.done.any(), forget, [memory for _, memory in acts])
        swapped = jnp.arange(len(step.done)) % 2 == 1
        outcome = jnp.where(swapped, step.outcome[:, red], step.outcome[:, 0])
        ending = jnp.stack([jnp.where(step.done, pairs.state.steps + 1, 0), outcome.astype(jnp.int32)])
        return Pairs(state, _by_lane(step.observation), memory, pairs.dice.next()), ending

    return jax.lax.scan(decide, pairs, length=STRETCH)


@cache
def _sharded_stretch(mesh: Mesh, structure: Any, specs: tuple[PartitionSpec, ...]) -> Callable[..., Any]:
    split = jax.tree.unflatten(structure, specs)
    return on_each_device(
        _stretch, mesh, (PartitionSpec(), PartitionSpec(), split), (split, PartitionSpec(None, None, AXIS))
    )


def _play(
    batch: BatchedTask, crews: list[Crew], key: Array, episodes: int, progress: Callable[[int], object]
) -> tuple[np.ndarray, np.ndarray]:
    """Each episode's outcome and length. Every environment has a quota, so short episodes are not favoured."""
    mesh, envs = mesh_for(batch.num_envs), 2 * batch.num_envs
    progress(0)
    pairs = _begin(batch, crews, key)
    specs, structure = jax.tree.flatten(by_environment(pairs))
    stretch = _sharded_stretch(mesh, structure, tuple(specs))
    pairs, coming = stretch(batch, crews, place(pairs, mesh, by_environment(pairs)))
    results, played, recorded = np.zeros((2, episodes), np.int32), np.zeros(envs, int), 0
    while recorded < episodes:
        progress(recorded)
        endings = np.asarray(coming)
        # The devices play on while these are counted.
        pairs, coming = stretch(batch, crews, pairs)
        for ending in endings:
            env = np.flatnonzero(ending[0])
            env = env[played[env] * envs + env < episodes]
            results[:, played[env] * envs + env] = ending[:, env]
            played[env] += 1
            recorded += len(env)
    progress(recorded)
    return results[1], results[0]
