"""Controllers fill seats. A crew is one controller at work in many seats at once."""

from collections.abc import Callable, Mapping
from itertools import accumulate
from typing import Any, Protocol, Self, runtime_checkable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.core.dice import Dice
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.pytrees import pytree, select, static
from spacegod_env.core.roles import Seat

Memory = Any  # a controller's own pytree


@runtime_checkable
class Controller(Protocol):
    """A pytree that flies one seat from that seat's observation alone. The driver batches it."""

    def start(self, key: Array) -> Memory: ...

    def act(self, memory: Memory, observation: Array, mask: Array) -> tuple[Array, Memory]:
        """From (features,) to (actions,) in [-1, 1], whichever `actions=` the caller chose. Pure.

        `mask` is `Seat.mask` of the observation.
        """


@runtime_checkable
class Dialled(Controller, Protocol):
    """A controller on the skill dial. Params can set its skill for each environment."""

    @property
    def skill(self) -> Array | float: ...

    def at_skill(self, skill: Array) -> Self: ...


@runtime_checkable
class Styled(Controller, Protocol):
    """A scripted controller that has styles, as in scripted:1:ranged."""

    def in_style(self, name: str) -> Self: ...


@pytree
class Idle:
    """Leaves every control at neutral."""

    seat: Seat = static()

    def start(self, key: Array) -> None:
        return None

    def act(self, memory: None, observation: Array, mask: Array) -> tuple[Array, None]:
        return jnp.zeros(len(self.seat.action), jnp.float32), None


@pytree
class Random:
    """Sets every control afresh, uniformly, at each decision. Under a mask, it picks among the allowed levels."""

    seat: Seat = static()

    def start(self, key: Array) -> Dice:
        return Dice.from_key(key)

    def act(self, memory: Dice, observation: Array, mask: Array) -> tuple[Array, Dice]:
        names = self.seat.action.names
        if self.seat.masking is None:
            return jnp.stack([memory.uniform(name, -1.0, 1.0) for name in names]), memory.next()
        draws = (memory.uniforms(name, (size,)) for name, size in zip(names, self.seat.choices, strict=True))
        levels = [jnp.where(mask[span], draw, -1.0).argmax() for span, draw in zip(self.seat.spans, draws, strict=True)]
        return self.seat.from_discrete(jnp.stack(levels)), memory.next()


@pytree
class OneOf:
    """One of several controllers, drawn afresh for each episode."""

    controllers: tuple[Controller, ...]
    chances: Array | np.ndarray  # (controllers,)

    def start(self, key: Array) -> tuple[Array, list[Memory]]:
        dice = Dice.from_key(key)
        draw, passed = dice.uniform("controller"), accumulate(self.chances[:-1])
        drawn = sum((draw >= share for share in passed), jnp.int32(0))
        return drawn, [controller.start(dice.next().key()) for _, controller in self._kinds(drawn)]

    def act(self, memory: Memory, observation: Array, mask: Array) -> tuple[Array, tuple[Array, list[Memory]]]:
        (drawn, memories), action, kept = memory, jnp.zeros((), jnp.float32), list[Memory]()
        for (chosen, controller), own in zip(self._kinds(drawn), memories, strict=True):
            settings, own = controller.act(own, observation, mask)
            action, kept = jnp.where(chosen, settings, action), [*kept, own]
        return action, (drawn, kept)

    def _kinds(self, drawn: Array) -> list[tuple[Array, Controller]]:
        """Controllers that differ only in single numbers, such as a skill, run as one. Each, and if it was drawn."""
        kinds: dict[object, tuple[Array, Controller]] = {}
        for place, controller in enumerate(self.controllers):
            leaves, structure = jax.tree.flatten(controller)
            kind, chosen = structure if all(jnp.ndim(leaf) == 0 for leaf in leaves) else place, drawn == place
            if kind in kinds:
                chosen, controller = chosen | kinds[kind][0], select(chosen, controller, kinds[kind][1])
            kinds[kind] = chosen, controller
        return list(kinds.values())


def each_seat(function: Callable[..., Any]) -> Callable[..., Any]:
    """Scalar code, mapped over the last two axes: (seats, envs)."""
    return jax.vmap(jax.vmap(function, -1, -1), -1, -1)


def in_seats(values: Array, seats: tuple[int, ...]) -> Array:
    """From (..., all seats, envs) to (..., `seats`, envs), with a slice where one will do."""
    in_a_row = seats == tuple(range(seats[0], seats[-1] + 1))
    return values[..., slice(seats[0], seats[-1] + 1) if in_a_row else list(seats), :]


def seated(given: Mapping[tuple[int, ...], Array]) -> Array:
    """Several holders' (..., their seats, envs), as one (..., all seats, envs)."""
    runs = {}
    for seats, values in given.items():
        for rows in np.split(np.arange(len(seats)), np.flatnonzero(np.diff(seats) != 1) + 1):
            runs[seats[rows[0]]] = values[..., rows[0] : rows[-1] + 1, :]
    return jnp.concatenate([runs[first] for first in sorted(runs)], axis=-2)


@pytree
class Crew:
    """One controller in several seats of every environment."""

    controller: Controller
    seat: Seat = static()
    seats: tuple[int, ...] = static()

    def start(self, dice: Dice) -> Memory:
        """Fresh memory (..., seats, envs) from each environment's dice."""
        return each_seat(self.controller.start)(dice.deal(f"seats {self.seats}", len(self.seats)).key())

    def act(self, memory: Memory, observation: Array, skill: Array | None = None) -> tuple[Array, Memory]:
        """From (features, seats, envs) to (actions, seats, envs); `skill` is (envs,) or (seats, envs)."""
        actions = len(self.seat.action)

        def one(memory: Memory, observation: Array, skill: Array | None) -> tuple[Array, Memory]:
            controller = self.controller
            if skill is not None and isinstance(controller, Dialled):
                controller = controller.at_skill(skill)
            action, memory = controller.act(memory, observation, self.seat.mask(observation))
            if jnp.shape(action) != (actions,):
                raise SpaceGodError(
                    f"{type(controller).__name__}.act must return an action of shape ({actions},), "
                    f"not {jnp.shape(action)}"
                )
            return jnp.asarray(action, jnp.float32), memory

        if skill is not None:
            skill = jnp.broadcast_to(skill, observation.shape[1:])
        decided: tuple[Array, Memory] = each_seat(one)(memory, observation, skill)
        return decided
