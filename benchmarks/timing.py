"""How every rate is timed, ours and the peers' alike."""

import json
import statistics
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any

SECONDS = 3.0
SCAN = 64  # steps in one compiled call


def rate(work: Callable[[], float]) -> float:
    """The median units a second of a call that returns how many it did, after a warm-up."""
    work()
    rates: list[float] = []
    began = time.perf_counter()
    while len(rates) < 5 or time.perf_counter() - began < SECONDS:
        start = time.perf_counter()
        done = work()
        rates.append(done / (time.perf_counter() - start))
    return statistics.median(rates)


def scan_rate(step: Callable[[Any, Any], tuple[Any, Any, Any, Any]], state: Any, observation: Any) -> float:
    """Living agents' steps a second under `scan`. `step(state, key)` gives state, observation, reward, living.

    The observation is carried out of the loop and the reward is summed, so that XLA can skip neither.
    """
    import jax
    import jax.numpy as jnp

    def one(carry: Any, key: Any) -> tuple[Any, Any]:
        state, observation, checksum = carry
        # Any environment's observation may be read, so all of them must be written at every step.
        row = jax.random.key_data(key)[0] % len(jax.tree.leaves(observation)[0])
        checksum += sum(leaf[row].sum() for leaf in jax.tree.leaves(observation))
        state, observation, reward, living = step(state, key)
        return (state, observation, checksum + sum(leaf.sum() for leaf in jax.tree.leaves(reward))), living

    @jax.jit
    def run(carry: Any, key: Any) -> tuple[Any, Any, Any]:
        keys = jax.random.split(key, SCAN + 1)
        carry, living = jax.lax.scan(one, carry, keys[1:])
        return carry, keys[0], living.sum()

    key, carry = jax.random.key(1), (state, observation, jnp.float32(0))
    carry = jax.tree.map(lambda leaf, like: leaf.astype(like.dtype), carry, jax.eval_shape(one, carry, key)[0])

    def work() -> float:
        nonlocal carry, key
        carry, key, living = jax.block_until_ready(run(carry, key))
        return float(living)

    return rate(work)


def serve(cases: Mapping[str, Callable[..., float]]) -> None:
    """Run the case that the command line names, with JSON keywords, and print its figure last."""
    print(cases[sys.argv[1]](**json.loads(sys.argv[2])))
