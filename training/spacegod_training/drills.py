"""A drill is a task as the learner meets it: what it is shown, what its actions do, and who coaches it."""

from typing import Protocol

import jax.numpy as jnp
from jax import Array

from spacegod_agents.network import Network
from spacegod_agents.pilot import LearnedPilot
from spacegod_agents.pilot_file import Pilot
from spacegod_env.core.controllers import Crew, Memory
from spacegod_env.core.driver import BatchedTask, State, Step
from spacegod_env.core.pytrees import pytree, static
from spacegod_env.core.roles import Seat


@pytree
class Sight:
    """Every leaf has environments last."""

    observation: Array  # (features, seats, envs)
    global_state: Array | None  # (features, envs); None unless the critic is centralised
    taught: Array | None  # (actions, seats, envs) what the teacher would do
    habit: Array | None  # (seats, envs) a weight of imitation that never fades


class Drill(Protocol):
    """A pytree. Its memory has environments last, and begins again with each episode."""

    @property
    def task(self) -> BatchedTask: ...

    @property
    def seat(self) -> Seat:
        """The fields of the policy's own observation and action."""

    @property
    def discrete(self) -> bool: ...

    @property
    def briefed(self) -> bool:
        """Whether the critic sees the global state."""

    def start(self, state: State) -> Memory: ...

    def look(self, memory: Memory, state: State, step: Step) -> tuple[Sight, Memory]: ...

    def act(self, memory: Memory, state: State, action: Array) -> tuple[Array, Array, Memory]:
        """The task's actions for the policy's, (envs, seats, ...), and what the learner is charged for them."""

    def pilot(self, actor: Network) -> Pilot: ...


@pytree
class PlainDrill:
    """The policy sees the seat's observation, and works its controls."""

    task: BatchedTask
    teacher: Crew | None
    briefed: bool = static()

    @property
    def seat(self) -> Seat:
        return self.task.seat

    @property
    def discrete(self) -> bool:
        return self.task.discrete

    def start(self, state: State) -> Memory:
        return None if self.teacher is None else self.teacher.start(state.dice)

    def look(self, memory: Memory, state: State, step: Step) -> tuple[Sight, Memory]:
        observation, taught = step.observation.T, None
        if self.teacher is not None:
            settings, memory = self.teacher.act(memory, observation)
            taught = self.task.as_actions(settings.T).T
        return Sight(observation, step.global_state.T if self.briefed else None, taught, None), memory

    def act(self, memory: Memory, state: State, action: Array) -> tuple[Array, Array, Memory]:
        return action, jnp.float32(0), memory

    def pilot(self, actor: Network) -> Pilot:
        return LearnedPilot(actor, self.seat, self.discrete)
