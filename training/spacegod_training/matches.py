"""Playing many episodes between controllers, on every core."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.sharding import Mesh, PartitionSpec

from spacegod_env.api.hosted import raise_faults
from spacegod_env.core.controllers import Controller, Crew, Memory, in_seats, seated
from spacegod_env.core.dice import Dice
from spacegod_env.core.driver import BatchedTask, State
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.stages import only_if
from spacegod_env.core.task import Accounted, Fought, Measured
from spacegod_training.cores import AXIS, by_environment, mesh_for, on_each_device, place

LANES = 960  # starts played at once, at most
TURNS = 8  # starts for each lane, at least: all wait for the slowest, and over several, long fights even out
ROUND_LANES = 120  # most core counts divide it
STRETCH = 100  # decisions between looks at the results
OF_A_SIDE: dict[str, Callable[[Array, int], Array]] = {"closest": jnp.min, "collided": jnp.max}  # others add up

Endings = tuple[Any, Any, Any, list[dict[str, Any]]]  # of arrays


@pytree
class Lanes:
    """A lane plays each start once for each controller, in neighbouring environments.

    It is treated as one game with all their seats, so each controller runs once for the lane.
    """

    state: State  # (..., games * lanes)
    observation: Array  # (features, games * seats, lanes)
    memory: list[Memory]  # each crew's
    dice: Dice  # (lanes,)


def lanes_for(starts: int) -> int:
    return min(starts, LANES, max(starts // (TURNS * ROUND_LANES), 1) * ROUND_LANES)


def play(
    batch: BatchedTask, controllers: Sequence[Controller], key: Array, episodes: int, progress: Callable[[int], object]
) -> Endings:
    """Each episode's length, the first controller's outcome and measure, and each controller's logbook.

    Every environment has a quota, so short episodes are not favoured.
    """
    progress(0)
    crews, mesh, envs = _crews(batch, controllers), mesh_for(batch.num_envs), len(controllers) * batch.num_envs
    lanes = _begin(batch, crews, key)
    specs, structure = jax.tree.flatten(by_environment(lanes))
    stretch = _sharded_stretch(mesh, structure, tuple(specs))
    lanes, coming = stretch(batch, crews, place(lanes, mesh, by_environment(lanes)))
    rows, layout = jax.tree.flatten(coming)
    results, played, recorded = np.zeros((len(rows), episodes), np.float32), np.zeros(envs, int), 0
    while recorded < episodes:
        endings = np.stack(jax.device_get(jax.tree.leaves(coming)), axis=1)
        raise_faults()
        # The devices play on while these are counted.
        lanes, coming = stretch(batch, crews, lanes)
        for ending in endings:
            env = np.flatnonzero(ending[0])
            env = env[played[env] * envs + env < episodes]
            results[:, played[env] * envs + env] = ending[:, env]
            played[env] += 1
            recorded += len(env)
        progress(recorded)
    jax.block_until_ready(coming)
    raise_faults()
    ended: Endings = jax.tree.unflatten(layout, results)
    return ended


def _crews(batch: BatchedTask, controllers: Sequence[Controller]) -> list[Crew]:
    """In a lane's second game, the two controllers have changed sides."""
    holders = np.concatenate([(np.array(batch.teams) + game) % 2 for game in range(len(controllers))])
    return [
        Crew(controller, batch.seat, tuple(np.flatnonzero(holders == index).tolist()))
        for index, controller in enumerate(controllers)
    ]


def _by_lane(observation: Array, games: int) -> Array:
    envs, seats, features = observation.shape
    return observation.reshape(envs // games, games * seats, features).T


@jax.jit
def _begin(batch: BatchedTask, crews: list[Crew], key: Array) -> Lanes:
    (state, step), games = batch.reset(key), len(crews)
    dice = Dice.from_key(key).deal("controllers", batch.num_envs)
    return Lanes(
        state=jax.tree.map(lambda leaf: jnp.repeat(leaf, games, axis=-1), state),
        observation=_by_lane(jnp.repeat(step.observation, games, axis=0), games),
        memory=[crew.start(dice) for crew in crews],
        dice=dice.next(),
    )


def _stretch(batch: BatchedTask, crews: list[Crew], lanes: Lanes) -> tuple[Lanes, Endings]:
    """What `play` returns, for each decision: (STRETCH, envs), with a length of 0 where nothing ended."""
    seats, games = len(batch.teams), len(crews)

    def decide(lanes: Lanes, _: None) -> tuple[Lanes, Endings]:
        acts = [
            crew.act(memory, in_seats(lanes.observation, crew.seats))
            for crew, memory in zip(crews, lanes.memory, strict=True)
        ]
        settings = seated({crew.seats: action for crew, (action, _) in zip(crews, acts, strict=True)})
        played, step = batch.advance(lanes.state, batch.as_actions(settings.T.reshape(-1, seats, len(settings))))
        state, fresh = batch.restart(played, step.done, afresh=True)
        ended = jnp.repeat(step.done.reshape(-1, games).T, seats, axis=0)

        def forget(memories: list[Memory]) -> list[Memory]:
            return [
                select(in_seats(ended, crew.seats), crew.start(lanes.dice), memory)
                for crew, memory in zip(crews, memories, strict=True)
            ]

        memory = only_if(step.done.any(), forget, [memory for _, memory in acts])
        swapped = jnp.arange(len(step.done)) % games == 1
        outcome = jnp.where(swapped, step.outcome[:, batch.teams.index(games - 1)], step.outcome[:, 0])
        measure = (
            batch.rules.measured(played.world, played.params)[0] if isinstance(batch.rules, Measured) else 0 * outcome
        )
        ending = jnp.where(step.done, played.steps, 0.0), outcome, measure, _logbooks(batch, played, swapped)
        return Lanes(state, _by_lane(fresh.observation, games), memory, lanes.dice.next()), ending

    return jax.lax.scan(decide, lanes, length=STRETCH)


def _logbooks(batch: BatchedTask, state: State, swapped: Array) -> list[dict[str, Array]]:
    """Each controller's, over all of its seats; or, with one controller in a battle, each side's."""
    if isinstance(batch.rules, Accounted) and batch.crews:
        account = batch.rules.account(state.world, state.params)
        return [{name: entry[side] for name, entry in account.items()} for side in (0, 1)]
    logbook = batch.rules.logbook(state.world) if isinstance(batch.rules, Fought) else {}
    if not logbook:
        return [{}, {}]
    blue, red = (
        {name: OF_A_SIDE.get(name, jnp.sum)(entry[np.equal(batch.teams, side)], 0) for name, entry in logbook.items()}
        for side in (0, 1)
    )
    return [select(swapped, red, blue), select(swapped, blue, red)]


@cache
def _sharded_stretch(mesh: Mesh, structure: Any, specs: tuple[PartitionSpec, ...]) -> Callable[..., Any]:
    split = jax.tree.unflatten(structure, specs)
    return on_each_device(_stretch, mesh, (PartitionSpec(), PartitionSpec(), split), (split, PartitionSpec(None, AXIS)))
