"""What a game must supply to become a task in every interface."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np
from jax import Array
from jax.typing import ArrayLike

from spacegod_env.core.controllers import Controller
from spacegod_env.core.dice import Dice
from spacegod_env.core.fields import Layout
from spacegod_env.core.frames import Stage
from spacegod_env.core.params import Params, Tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.roles import Seat

if TYPE_CHECKING:
    from spacegod_env.core.cast import Model

World = Any  # a task's own pytree, with environments on the last axis of every leaf


@pytree
class Standing:
    alive: Array  # (seats, envs)
    over: Array  # (envs,) the rules have ended the episode
    outcome: Array  # (seats, envs) 1 won, -1 lost, 0 drawn or undecided


class Station(Protocol):
    """Some seats of one role: what they see, what their orders do, and who can fill them."""

    @property
    def seat(self) -> Seat: ...

    @property
    def teams(self) -> tuple[int, ...]:
        """Each seat's side."""

    def doctrine(self, skill: float) -> Controller:
        """The scripted controller."""

    def reference(self) -> Controller:
        """The human-like controller."""

    def play(self, world: World, orders: Sequence[Array], params: Params) -> World:
        """One decision later. `orders` holds a (seats, envs) array in [-1, 1] for each action field."""

    def observe(self, world: World, params: Params) -> Mapping[str, object]:
        """The systems of `seat.observation`."""


class Task(Station, Protocol):
    """The rules of one task: a hashable value that holds sizes and choices, and no tunable.

    Every array has environments last. Episodes, rewards, controllers and the layout that users see
    belong to the driver.
    """

    @property
    def max_steps(self) -> int:
        """Decisions in an episode, unless the scenario says otherwise."""

    @property
    def overview(self) -> Layout:
        """The fields that the global state holds for each seat."""

    @property
    def weights(self) -> Mapping[str, float]:
        """The default weight of each reward term. "result" is the sparse one."""

    @property
    def tunables(self) -> Mapping[str, Tunable]: ...

    def defaults(self) -> dict[str, np.ndarray]:
        """Each tunable's value: (slots, 1) for a ship's figure, else (1,)."""

    def check(self, params: Mapping[str, np.ndarray]) -> None:
        """Refuse params that are each in range but do not fit together."""

    def begin(self, params: Params, dice: Dice) -> World: ...

    def survey(self, world: World, params: Params) -> Mapping[str, object]:
        """The systems of `overview`."""

    def standing(self, world: World) -> Standing: ...

    def reward_terms(self, before: World, after: World, params: Params) -> dict[str, Array]:
        """Each term of `weights`, unweighted: (seats, envs)."""


class Masking(Protocol):
    """What a task gives its `Seat` to forbid some choices: a module's function, or a frozen dataclass.

    It reads only the observation, so a mask gives nothing away, and every controller gets one wherever it runs.
    """

    def __call__(self, layout: Layout, observation: Array) -> Mapping[str, Sequence[ArrayLike]]:
        """For each action field that it restricts, whether each level is allowed, given (features, ...).

        At least one must be. A forbidden choice reaches `play` as neutral, which is the first level of a `menu`.
        """


@runtime_checkable
class Measured(Protocol):
    """What a task for one side adds: a win is a success, and one measure says how good it was."""

    @property
    def measure(self) -> str:
        """Its name, with its unit."""

    def measured(self, world: World, params: Params) -> Array:
        """(seats, envs), as it stood when each seat finished."""


@runtime_checkable
class Fought(Protocol):
    """What a dogfight adds: a target that runs, and a log of how each pilot flew."""

    def fleeing(self) -> Controller: ...

    def logged(self) -> Task:
        """The same rules with the log kept, which costs time."""

    def logbook(self, world: World) -> Mapping[str, Array]:
        """Each entry so far in this episode, (seats, envs); none unless the rules are `logged`."""


@runtime_checkable
class Accounted(Protocol):
    """What a battle adds: an account of each side's losses, and of what its weapons did."""

    def logged(self) -> Task:
        """The same rules with all of the account kept, which costs time."""

    def account(self, world: World, params: Params) -> Mapping[str, Array]:
        """Each entry so far in this episode, (sides, envs)."""


@runtime_checkable
class Shown(Protocol):
    """A task that can be drawn, recorded and played."""

    @property
    def game(self) -> str:
        """The name of its HUD."""

    def models(self) -> Sequence["Model"]:
        """Each seat's, and then those of each post's seats."""

    def stage(self, world: World, params: Params) -> Stage:
        """For a batch of one."""


@runtime_checkable
class Continuing(Protocol):
    """A task in which something, such as a rating, outlasts an episode. A seeded reset forgets it."""

    def resume(self, last: World, afresh: ArrayLike, params: Params, dice: Dice) -> World:
        """`begin`, after the episode that ended in `last`; where `afresh` (envs,), as if there had been none."""


@runtime_checkable
class Casting(Protocol):
    """A task that draws its opponents' skills."""

    def skills(self, world: World, least: Array) -> Array:
        """(the other side's seats, envs), given the opponent's own skill in each."""
