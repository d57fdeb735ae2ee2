"""JaxMARL's SMAX, with random actions for every unit of both sides. Runs in the peers' environment."""

from typing import Any

import jax
import jaxmarl
from jaxmarl.environments.smax import map_name_to_scenario

from timing import scan_rate, serve


def _batch(name: str, envs: int) -> tuple[Any, Any, Any]:
    env = jaxmarl.make("SMAX", scenario=map_name_to_scenario(name))
    choices = min(env.action_space(agent).n for agent in env.agents)

    def own(observation: Any) -> Any:
        return {agent: observation[agent] for agent in env.agents}

    def step(state: Any, key: Any) -> tuple[Any, Any, Any, Any]:
        act_key, step_key = jax.random.split(key)
        actions = dict(zip(env.agents, jax.random.randint(act_key, (len(env.agents), envs), 0, choices), strict=True))
        observation, after, reward, _, _ = jax.vmap(env.step)(jax.random.split(step_key, envs), state, actions)
        # Dead units count too, which favours the peer.
        return after, own(observation), reward, len(env.agents) * envs

    observation, state = jax.jit(jax.vmap(env.reset))(jax.random.split(jax.random.key(0), envs))
    return step, state, own(observation)


def agent_steps(name: str, envs: int) -> float:
    return scan_rate(*_batch(name, envs))


def first_step(name: str, envs: int) -> float:
    step, state, _ = _batch(name, envs)
    jax.block_until_ready(jax.jit(step)(state, jax.random.key(1)))
    return 0


if __name__ == "__main__":
    serve({"agent_steps": agent_steps, "first_step": first_step})
