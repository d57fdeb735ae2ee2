"""What is timed in the project's own environment. Each case runs in a process of its own."""

import resource
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle
from typing import Any

import gymnasium
import jax
import numpy as np

import spacegod_env
from spacegod_env.api.controllers import find_controller
from spacegod_env.api.sorties import crewed
from spacegod_env.core.controllers import Crew
from spacegod_env.core.pytrees import select
from timing import rate, scan_rate, serve

DUEL = "SpaceGod/Duel-v0"
ARMADA = "16 carrier, 4 command, 8 battleship, 40 cruiser, 28 frigate, 160 destroyer"


def jax_steps(envs: int, name: str = DUEL, **options: Any) -> float:
    """Agent-steps a second."""
    task = spacegod_env.make(name, envs, **options)

    def step(state: Any, key: Any) -> tuple[Any, Any, Any, Any]:
        state, step = task.step(state, task.sample_actions(key))
        return state, step.observation, step.reward, step.alive.sum()

    state, first = task.reset(jax.random.key(0))
    return scan_rate(step, state, first.observation)


def flown_steps(envs: int, name: str = DUEL, pilot: str = "scripted:1") -> float:
    """The same with a pilot in every seat, so that missiles fly and episodes are short."""
    task = spacegod_env.make(name, envs)
    crew = Crew(find_controller(pilot, task.rules), task.seat, task.seats)

    def step(carry: Any, key: Any) -> tuple[Any, Any, Any, Any]:
        state, observation, memory = carry
        settings, memory = crew.act(memory, observation.T)
        state, step = task.step(state, settings.T)
        memory = select(step.done, crew.start(state.dice), memory)
        return (state, step.observation, memory), step.observation, step.reward, step.alive.sum()

    state, first = task.reset(jax.random.key(0))
    return scan_rate(step, (state, first.observation, crew.start(state.dice)), first.observation)


def battle_steps(ships: int) -> float:
    """Steps a second of one battle, which starts again before many have died."""
    return jax_steps(1, "furball", blue=f"{ships} fighter", red=f"{ships} fighter", max_steps=64) / (2 * ships)


def fleet_steps(ships: int) -> float:
    """The same for capitals."""
    side = f"{ships // 5} cruiser, {ships - ships // 5} destroyer"
    return jax_steps(1, "fleet-battle", blue=side, red=side, max_steps=64) / (2 * ships)


def armada() -> float:
    """One battle of 256 hulls a side, fought to its end by scripts: its multiple of real time.

    It prints its peak bytes first, compiling included.
    """
    task = crewed("fleet-battle", "scripted:1", {"blue": ARMADA, "red": ARMADA}, ())
    (state, _), hands_off = task.reset(jax.random.key(0)), np.full(task.action_shape, np.nan, np.float32)
    jax.block_until_ready(task.advance(state, hands_off))
    start = time.perf_counter()
    while not state.standing.over[0]:
        state, _ = task.advance(state, hands_off)
    pace = int(state.steps[0]) * task.seat.role.period / (time.perf_counter() - start)
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)
    return pace


def _stepping(step: Callable[[Any], object], sample: Callable[[], Any], envs: int = 1) -> float:
    """Environment-steps a second, with actions drawn beforehand."""
    actions, calls = cycle([sample() for _ in range(101)]), 1000 if envs == 1 else 100

    def work() -> float:
        for _ in range(calls):
            step(next(actions))
        return calls * envs

    return rate(work)


def gymnasium_steps(name: str = DUEL, **options: Any) -> float:
    env = gymnasium.make(name, **options)
    env.reset(seed=0)
    return _stepping(lambda action: any(env.step(action)[2:4]) and env.reset(), env.action_space.sample)


def _parallel_steps(env: Any) -> float:
    env.reset(seed=0)

    def step(actions: dict[str, Any]) -> None:
        env.step(actions)
        if not env.agents:
            env.reset()

    return _stepping(step, lambda: {agent: env.action_space(agent).sample() for agent in env.possible_agents})


def mpe2_steps() -> float:
    from mpe2 import simple_tag_v4

    return _parallel_steps(simple_tag_v4.parallel_env())


def vector_steps(envs: int) -> float:
    env = gymnasium.make_vec(DUEL, envs)
    env.reset(seed=0)
    return _stepping(env.step, env.action_space.sample, envs)


def sb3_steps(envs: int, dummy: bool = False) -> float:
    from stable_baselines3.common.vec_env import DummyVecEnv

    env = DummyVecEnv([partial(gymnasium.make, DUEL)] * envs) if dummy else spacegod_env.sb3_vec_env(DUEL, envs)
    env.reset()
    return _stepping(env.step, lambda: np.stack([env.action_space.sample() for _ in range(envs)]), envs)


def torch_steps(envs: int) -> float:
    import torch

    env = spacegod_env.torch_env(DUEL, envs)
    env.reset(seed=0)
    return _stepping(env.step, lambda: 2 * torch.rand(envs, len(env.teams), *env.single_action_space.shape) - 1, envs)


def train_steps() -> float:
    from spacegod_training.recipe import Recipe, recipe_table
    from spacegod_training.school import Trainer

    trainer = Trainer(Recipe.parse(recipe_table("duel"), "duel"))
    school = trainer.begin()

    def work() -> float:
        nonlocal school
        before = trainer.steps(school)
        school, _ = trainer.bout(school)
        return trainer.steps(school) - before

    return rate(work)


def evaluate_episodes() -> float:
    from spacegod_training.evaluation import evaluate

    evaluate(DUEL, "scripted:1", "scripted:0", 1920)
    start = time.perf_counter()
    return evaluate(DUEL, "scripted:1", "scripted:0", 96_000).episodes / (time.perf_counter() - start)


def first_jax_step(envs: int) -> float:
    task, key = spacegod_env.make(DUEL, envs), jax.random.key(0)
    jax.block_until_ready(task.step(task.reset(key)[0], task.sample_actions(key)))
    return 0


def first_gymnasium_step() -> float:
    env = gymnasium.make(DUEL)
    env.reset(seed=0)
    env.step(env.action_space.sample())
    return 0


if __name__ == "__main__":
    serve(
        {
            "jax": jax_steps,
            "flown": flown_steps,
            "battle": battle_steps,
            "fleet": fleet_steps,
            "armada": armada,
            "gymnasium": gymnasium_steps,
            "pettingzoo": lambda: _parallel_steps(spacegod_env.parallel_env(DUEL)),
            "mpe2": mpe2_steps,
            "vector": vector_steps,
            "sb3": sb3_steps,
            "torch": torch_steps,
            "train": train_steps,
            "evaluate": evaluate_episodes,
            "first_jax": first_jax_step,
            "first_gymnasium": first_gymnasium_step,
        }
    )
