"""Any Python object in a seat. The compiled step calls back to it, once for each seat."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.core.controllers import Controller
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.pytrees import pytree, static
from spacegod_env.core.roles import Seat

# From an observation, a memory or None, the seat's key and its mask.
Predict = Callable[[np.ndarray, Any, np.ndarray, np.ndarray], tuple[Any, Any]]

KEPT = 1024  # calls whose memories wait to be taken up; past it the oldest, whose episodes all ended, is dropped

_raised: list[Exception] = []


@dataclass(frozen=True, eq=False)
class Host:
    """Keeps the object's memories, which cannot enter JAX. A seat holds the ticket of the call that last served it."""

    predict: Predict
    name: str
    seat: Seat
    discrete: bool
    memories: dict[int, dict[tuple[int, ...], Any]] = field(default_factory=dict)
    tickets: Iterator[int] = field(default_factory=count)

    def serve(self, tickets: Any, observations: Any, keys: Any, masks: Any) -> tuple[np.ndarray, np.ndarray]:
        tickets, observations, keys, masks = map(np.array, (tickets, observations, keys, masks))
        earlier, later = self.memories.pop(int(tickets.max()), {}), dict.fromkeys(np.ndindex(tickets.shape))
        actions = np.zeros((*tickets.shape, len(self.seat.action)), np.float32)
        try:
            for seat in later:
                memory = earlier[seat] if tickets[seat] else None
                actions[seat], later[seat] = self.ask(observations[seat], memory, keys[seat], masks[seat])
        except Exception as error:
            _raised.append(error)  # for `raise_faults`, since XLA would wrap it in pages of its own
        ticket = next(self.tickets) % 2**30 + 1
        self.memories[ticket] = later
        if len(self.memories) > KEPT:
            self.memories.pop(min(self.memories), None)
        return actions, np.full(tickets.shape, ticket, np.int32)

    def ask(self, observation: np.ndarray, memory: Any, key: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, Any]:
        (action, memory), size = self.predict(observation, memory, key, mask), len(self.seat.action)
        try:
            answer = np.asarray(action, np.float32).reshape(size)
        except (TypeError, ValueError):
            raise SpaceGodError(f"{self.name} must answer with {size} numbers, not {action!r:.60}") from None
        if not np.isfinite(answer).all():
            raise SpaceGodError(f"{self.name} answered with a NaN or an infinity")
        if self.discrete and not ((answer == answer.round()) & (answer >= 0) & (answer < self.seat.choices)).all():
            raise SpaceGodError(f"{self.name} must answer with an index for each action, below {self.seat.choices}")
        return answer, memory


@pytree
class Hosted:
    host: Host = static()

    def start(self, key: Array) -> tuple[Array, Array]:
        return jnp.int32(0), jax.random.key_data(key)

    def act(self, memory: tuple[Array, Array], observation: Array, mask: Array) -> tuple[Array, tuple[Array, Array]]:
        ticket, key = memory
        answers = jax.ShapeDtypeStruct((len(self.host.seat.action),), jnp.float32), jax.ShapeDtypeStruct((), jnp.int32)
        action, ticket = jax.pure_callback(
            self.host.serve, answers, ticket, observation, key, mask, vmap_method="broadcast_all"
        )
        return self.host.seat.from_discrete(action) if self.host.discrete else action, (ticket, key)


def hosted(choice: Any, seat: Seat, discrete: bool) -> Controller:
    """An object with `start` and `act`, one with `predict`, or a function from an observation to an action."""

    def as_a_controller(observation: np.ndarray, memory: Any, key: np.ndarray, mask: np.ndarray) -> tuple[Any, Any]:
        action, memory = choice.act(choice.start(key) if memory is None else memory[0], observation, mask)
        return action, (memory,)

    name = getattr(choice, "__name__", type(choice).__name__)
    if isinstance(choice, Controller):
        return Hosted(Host(as_a_controller, name, seat, discrete=False))
    if hasattr(choice, "predict"):
        return Hosted(
            Host(lambda observation, memory, *_: _pair(choice.predict(observation, memory)), name, seat, discrete)
        )
    if callable(choice):
        return Hosted(Host(lambda observation, *_: (choice(observation), None), name, seat, discrete))
    raise SpaceGodError(
        "a controller is a name, a path, a function, an object with predict or with start and act, "
        f"or a list of these, not {choice!r:.60}"
    )


def _pair(answer: Any) -> tuple[Any, Any]:
    if not (isinstance(answer, tuple) and len(answer) == 2):
        raise SpaceGodError(f"predict must return an action and a memory, not {answer!r:.60}")
    return answer


def hosts_in(tree: object) -> list[Host]:
    nodes = jax.tree.leaves(tree, is_leaf=lambda node: isinstance(node, Hosted))
    return [node.host for node in nodes if isinstance(node, Hosted)]


def raise_faults() -> None:
    """Call once a step's results are in: it raises what a hosted object raised in it."""
    if _raised:
        first = _raised[0]
        _raised.clear()
        raise first
