"""Spreading a batch of environments over every core, or every GPU."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from math import gcd
from typing import Any, TypeVar

import jax
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from spacegod_env.core.errors import SpaceGodError

T = TypeVar("T")

AXIS = "envs"
FEWEST = 32  # environments on a device; with fewer it spends its time waiting for the others


def use_every_core() -> None:
    """One JAX device for each core beats XLA's own threads. Once JAX has run, its devices stand."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    if jax.config.values["jax_num_cpu_devices"] < 0:
        with suppress(RuntimeError):
            jax.config.update("jax_num_cpu_devices", cores or 1)


def mesh_for(envs: int) -> Mesh:
    """As many devices as can share `envs` evenly."""
    use_every_core()
    return Mesh(jax.local_devices()[: _sharing(envs, jax.local_device_count(), envs)], (AXIS,))


def shared_mesh(rooms: Sequence[int]) -> Mesh:
    """The same for rooms of so many environments, with as many devices from each machine."""
    machines = jax.process_count()
    if gcd(*rooms) % machines:
        raise SpaceGodError(f"the environments of each room must divide evenly among {machines} machines")
    owned = [jax.local_devices(machine) for machine in range(machines)]
    each = _sharing(gcd(*rooms) // machines, min(map(len, owned)), min(rooms) // machines)
    return Mesh([device for devices in owned for device in devices[:each]], (AXIS,))


def _sharing(divided: int, devices: int, envs: int) -> int:
    return max(count for count in range(1, max(min(devices, envs // FEWEST), 1) + 1) if divided % count == 0)


def by_environment(tree: Any) -> Any:
    """Partition specs that split each leaf's last axis."""
    return jax.tree.map(lambda leaf: PartitionSpec(*[None] * (leaf.ndim - 1), AXIS), tree)


def place(tree: T, mesh: Mesh, specs: Any) -> T:
    placed: T = jax.device_put(tree, jax.tree.map(lambda spec: NamedSharding(mesh, spec), specs))
    return placed


def on_each_device(function: Callable[..., T], mesh: Mesh, inputs: Any, outputs: Any) -> Callable[..., T]:
    return jax.jit(jax.shard_map(function, mesh=mesh, in_specs=inputs, out_specs=outputs, check_vma=False))
