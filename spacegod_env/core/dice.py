"""Random numbers hashed from a counter, which cost far less inside a step than `jax.random`."""

from __future__ import annotations

from hashlib import sha256
from math import prod, sqrt
from zlib import crc32

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.pytrees import is_key, pytree
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Quat, Scalar, Vec3, lerp

GOLDEN = np.uint32(0x9E3779B9)  # 2^32 over the golden ratio: a stride that visits every count


def _mix(word: Array) -> Array:
    # The shifts and multipliers are those of Chris Wellons's "lowbias32" search.
    word = (word ^ (word >> 16)) * np.uint32(0x7FEB352D)
    word = (word ^ (word >> 15)) * np.uint32(0x846CA68B)
    return word ^ (word >> 16)


def _fraction(word: Array) -> Array:
    return (word >> 8).astype(jnp.float32) * 2.0**-24


def seed_words(seed: int, purpose: str) -> np.ndarray:
    """Two words for any whole seed. Purposes never share them, so a pilot is judged on unseen starts."""
    return np.frombuffer(sha256(f"{purpose} {seed}".encode()).digest()[:8], "<u4")


def seeded_key(seed: int, purpose: str) -> Array:
    return Dice(*seed_words(seed, purpose)).key()


@pytree
class Dice:
    """One 64-bit stream for each element.

    A draw is named: the same name gives the same number until `next`, and other names give
    independent ones, so a new rule never disturbs the draws of the old ones.
    """

    stream: Array  # uint32
    count: Array  # uint32

    @staticmethod
    def from_key(key: Array) -> Dice:
        if jnp.ndim(key) == 0 and not is_key(key):
            raise SpaceGodError("this takes a JAX key, such as jax.random.key(0), and not a seed")
        words = jax.random.key_data(key)
        return Dice(words[..., 0], words[..., -1])

    def key(self) -> Array:
        """The same streams as JAX keys."""
        key: Array = jax.random.wrap_key_data(jnp.stack([self.stream, self.count], axis=-1), impl="threefry2x32")
        return key

    def next(self) -> Dice:
        return Dice(self.stream, self.count + GOLDEN)

    def deal(self, name: str, size: int) -> Dice:
        """`size` independent streams from each, along a new first axis."""
        index = jax.lax.broadcasted_iota(jnp.uint32, (size, *self.count.shape), 0)
        count = _mix(self.bits(name) + index * GOLDEN)
        return Dice(_mix(self.bits(name + " stream") ^ index), count)

    def bits(self, name: str) -> Array:
        return _mix(_mix(self.count + np.uint32(crc32(name.encode()))) ^ self.stream)

    def uniform(self, name: str, low: Scalar = 0.0, high: Scalar = 1.0) -> Array:
        return lerp(low, high, _fraction(self.bits(name)))

    def uniforms(self, name: str, shape: tuple[int, ...]) -> Array:
        """A whole array of draws from a single stream or, with ones for their axes in `shape`, from each."""
        return _fraction(self._words(name, shape))

    def jitters(self, name: str, shape: tuple[int, ...]) -> Vec3:
        """The same for points of a unit cube about the origin, at a third of the cost of three draws."""
        words = self._words(name, shape)
        return Vec3(*(((words >> shift) & 1023).astype(jnp.int32) * (1 / 1023) - 0.5 for shift in (0, 10, 20)))

    def _words(self, name: str, shape: tuple[int, ...]) -> Array:
        return _mix(fenced(Dice.bits)(self, name) + jax.lax.iota(jnp.uint32, prod(shape)).reshape(shape) * GOLDEN)

    def bell(self, name: str) -> Array:
        """Mean 0 and variance 1, close to normal: the sum of four bytes, so within 3.5 deviations."""
        bits = self.bits(name)
        total = (bits & 255) + ((bits >> 8) & 255) + ((bits >> 16) & 255) + (bits >> 24)
        return (total.astype(jnp.float32) - 510.0) * sqrt(3 / 65535)

    def attitude(self, name: str, scatter: Scalar = 1.0) -> Quat:
        """From no rotation at a `scatter` of 0 to any rotation, evenly, at 1."""
        # Four normal numbers make a uniform rotation; the added weight on w pulls it toward none.
        w, x, y, z = fenced(lambda: [self.bell(f"{name} {part}") * scatter for part in "wxyz"])()
        return Quat(jnp.abs(w) + 2 * (1 - scatter) + 1e-6, x, y, z).unit()

    def scatter(self, name: str) -> Vec3:
        return Vec3(*(self.bell(f"{name} {axis}") for axis in "xyz"))
