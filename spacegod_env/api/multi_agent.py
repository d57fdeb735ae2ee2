"""Every seat of one environment, for PettingZoo."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Space
from gymnasium.vector import AutoresetMode
from pettingzoo import ParallelEnv
from pettingzoo.utils.conversions import parallel_to_aec_wrapper
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from spacegod_env.api import spaces
from spacegod_env.api.infos import mask_info, seat_info, wanted
from spacegod_env.api.making import make_every_seat
from spacegod_env.api.outlets import Outlets, metadata_of
from spacegod_env.api.runner import Runner
from spacegod_env.core.errors import SpaceGodError, unknown
from spacegod_env.core.params import callsigns

Observations = dict[str, np.ndarray]
Infos = dict[str, dict[str, Any]]


class SeatsEnv(ParallelEnv[str, np.ndarray, Any]):
    """Agents are named by side and number: blue_0, red_0."""

    def __init__(self, task: str, reward_terms: bool = False, **options: Any) -> None:
        outlets = Outlets.taken_from(options)
        if (limit := options.pop("max_cycles", None)) is not None:
            options["max_steps"] = limit
        batch = make_every_seat(task, 1, **options)
        self._runner = Runner(batch, AutoresetMode.DISABLED, wanted(reward_terms, "global_state", "alive"), outlets)
        self._global_state: np.ndarray | None = None
        self.possible_agents = [callsigns(batch.rules.teams)[seat] for seat in batch.seats]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.agents = []
        self.seat, self.overview, self.render_mode = batch.seat, batch.rules.overview, outlets.render_mode
        self.metadata = metadata_of(batch) | {"name": batch.billing.task, "is_parallelizable": True}
        self.observation_spaces = {agent: spaces.observation_space(batch) for agent in self.possible_agents}
        self.action_spaces = {agent: spaces.action_space(batch) for agent in self.possible_agents}
        self.state_space = spaces.state_space(batch)
        self._neutral = np.zeros(batch.action_shape, np.float32)

    def observation_space(self, agent: str) -> Space[np.ndarray]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[np.ndarray]:
        return self.action_spaces[agent]

    def set_params(self, params: Mapping[str, Any]) -> None:
        """Change tunables from the next reset."""
        self._runner.set_params(params)

    def state(self) -> np.ndarray:
        if self._global_state is None:
            raise SpaceGodError("call reset() before state()")
        return self._global_state.copy()

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observations, Infos]:
        step = self._runner.reset(seed)
        seen = {agent: step.observation[0, seat] for agent, seat in self._seats.items() if step.alive[0, seat]}
        self.agents, self._global_state = list(seen), step.global_state[0]
        return seen, {agent: mask_info(step, self.seat, self._seats[agent]) for agent in seen}

    def step(
        self, actions: dict[str, np.ndarray]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        step = self._runner.step(self._gathered(actions))
        seats = [(agent, self._seats[agent]) for agent in self.agents]
        terminated = {agent: bool(step.terminated[0, seat]) for agent, seat in seats}
        truncated = {agent: bool(step.truncated[0, seat]) for agent, seat in seats}
        self.agents = [agent for agent in self.agents if not (terminated[agent] or truncated[agent])]
        self._global_state = step.global_state[0]
        return (
            {agent: step.observation[0, seat] for agent, seat in seats},
            {agent: float(step.reward[0, seat]) for agent, seat in seats},
            terminated,
            truncated,
            {agent: seat_info(step, 0, seat) | mask_info(step, self.seat, seat) for agent, seat in seats},
        )

    def render(self) -> Any:
        pictures = self._runner.pictures()
        return pictures and pictures[0]

    def close(self) -> None:
        self._runner.close()

    def checked(self, agent: str, action: Any) -> np.ndarray:
        try:
            return spaces.checked_actions(self._runner.task, action, ())
        except SpaceGodError as error:
            raise SpaceGodError(f"{agent}: {error}") from None

    def _gathered(self, actions: dict[str, np.ndarray]) -> np.ndarray:
        if not isinstance(actions, Mapping):
            raise SpaceGodError(f"actions must be a dict with the keys {', '.join(self.agents)}")
        for agent in actions:
            if agent not in self._seats:
                raise unknown("agent", agent, self._seats)
        gathered = self._neutral.copy()
        for agent in self.agents:
            if agent not in actions:
                raise SpaceGodError(f"no action for {agent}; give one for each of {', '.join(self.agents)}")
            gathered[0, self._seats[agent]] = self.checked(agent, actions[agent])
        return gathered


class TurnsEnv(parallel_to_aec_wrapper[str, np.ndarray, Any]):
    """The agents give their actions in turn, and the ships then move at once."""

    env: SeatsEnv

    def __init__(self, env: SeatsEnv) -> None:
        super().__init__(env)
        self.seat = env.seat

    def step(self, action: Any) -> None:
        # Checked now, or the last agent of the round would be blamed for it.
        if not (self.terminations[self.agent_selection] or self.truncations[self.agent_selection]):
            self.env.checked(self.agent_selection, action)
        super().step(action)

    def set_params(self, params: Mapping[str, Any]) -> None:
        self.env.set_params(params)


def parallel_env(task: str, **options: Any) -> SeatsEnv:
    return SeatsEnv(task, **options)


def aec_env(task: str, **options: Any) -> OrderEnforcingWrapper[str, np.ndarray, Any]:
    return OrderEnforcingWrapper(TurnsEnv(SeatsEnv(task, **options)))
