"""Training on several machines, over JAX's own distributed runtime. With one, all of this does nothing."""

import json
from collections.abc import Callable
from hashlib import sha256
from typing import Any, TypeVar

import jax
import numpy as np
from jax.experimental.multihost_utils import broadcast_one_to_all, process_allgather
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from spacegod_env.core.errors import SpaceGodError
from spacegod_training.cores import use_every_core

T = TypeVar("T")

PATIENCE = 300  # s that a machine waits for the others to arrive


def join(coordinator: str, machines: int, index: int) -> None:
    """Machine 0 listens at `coordinator`, HOST:PORT, and on no other address. Call it before any other use of JAX."""
    host, _, port = coordinator.rpartition(":")
    if not (host and port.isdecimal() and 0 < int(port) < 2**16):
        raise SpaceGodError(f"--coordinator is the first machine's HOST:PORT, not {coordinator!r}")
    if not 0 <= index < machines:
        raise SpaceGodError(f"--machine must be from 0 to {machines - 1}, not {index}")
    use_every_core()
    jax.distributed.initialize(
        coordinator,
        machines,
        index,
        cluster_detection_method="deactivate",
        initialization_timeout=PATIENCE,
        coordinator_bind_address=coordinator,
    )


def several() -> bool:
    return bool(jax.process_count() > 1)


def is_first() -> bool:
    return not jax.process_index()


def agree_on(what: str, value: object) -> None:
    digest = np.frombuffer(sha256(json.dumps(value).encode()).digest(), np.uint8)
    if several() and (process_allgather(digest) != digest).any():
        raise SpaceGodError(f"the machines differ in their {what}; give each the same recipe, options and files")


def anywhere(*flags: bool) -> list[bool]:
    """Whether each is true on any machine."""
    return list(process_allgather(np.array(flags)).any(axis=0) if several() else flags)


def from_the_first(tree: T | None, shapes: Callable[[], T]) -> T | None:
    """The first machine's tree, on all of them."""
    if not several() or not anywhere(tree is not None)[0]:
        return tree
    blank: Any = tree or jax.tree.map(lambda like: np.zeros(like.shape, like.dtype), shapes())
    sent: T = jax.tree.map(lambda leaf, like: leaf.astype(like.dtype), broadcast_one_to_all(blank), blank)
    return sent


def gathered(tree: T, mesh: Mesh) -> T:
    """A tree that is split between the machines, whole on each."""
    whole: T = jax.jit(_itself, out_shardings=NamedSharding(mesh, PartitionSpec()))(tree) if several() else tree
    return whole


def _itself(tree: T) -> T:
    return tree


def part() -> None:
    """Each machine is on its own from here."""
    jax.distributed.shutdown()
