"""Two sides in one array of slots, and every way in which a ship looks at the others.

Nothing here builds a (slots, slots) array: a search takes one row of other ships at a time, so memory
grows with the ships and not with the pairs.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.params import SIDES
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Vec3

T = TypeVar("T")
C = TypeVar("C")

NOBODY = -1  # in place of a slot's number
UNROLLED = 5  # rows that one pass over memory takes in
NEVER = np.float32(np.inf).view(np.int32)


def column(values: Any) -> np.ndarray:
    """One value for each slot, as (slots, 1)."""
    return np.array(values)[:, None]


def from_slot(tree: T, slot: Array) -> T:
    """Each element of `slot` (..., slots, envs) gets that slot's values. NOBODY gets the first slot's."""
    place = _places(slot)
    picked: T = jax.tree.map(
        lambda leaf: leaf.ravel().at[place].get(mode="promise_in_bounds", wrap_negative_indices=False), tree
    )
    return picked


def to_slot(amounts: Array, slot: Array, slots: int) -> Array:
    """(slots, envs): the sum of the `amounts` (..., envs) that go to each slot. What goes to NOBODY must be 0."""
    envs = slot.shape[-1]
    sums = jnp.zeros(slots * envs, amounts.dtype).at[_places(slot).ravel()]
    return sums.add(amounts.ravel(), mode="promise_in_bounds", wrap_negative_indices=False).reshape(slots, envs)


def _places(slot: Array) -> Array:
    return jnp.maximum(slot, 0) * slot.shape[-1] + jax.lax.broadcasted_iota(jnp.int32, slot.shape, slot.ndim - 1)


@dataclass(frozen=True)
class Sides:
    """The blue slots come first."""

    blue: int
    red: int

    @property
    def slots(self) -> int:
        return self.blue + self.red

    @cached_property
    def teams(self) -> tuple[int, ...]:
        return (0,) * self.blue + (1,) * self.red

    @property
    def own(self) -> np.ndarray:
        """(slots, 1): each slot's number."""
        return column(np.arange(self.slots, dtype=np.int32))

    @property
    def foes(self) -> "Others":
        return Others(self, range(self.blue, self.slots), range(self.blue))

    @property
    def friends(self) -> "Others":
        return Others(self, range(self.blue), range(self.blue, self.slots))

    @property
    def everyone(self) -> "Others":
        return self.foes if self.slots == 2 else Others(self, range(self.slots), range(self.slots))

    def either(self, blue: ArrayLike, red: ArrayLike) -> Array:
        return jnp.where(self.own < self.blue, blue, red)

    @property
    def rows(self) -> tuple[slice, slice]:
        return slice(0, self.blue), slice(self.blue, self.slots)

    def totals(self, values: Array) -> Array:
        """(sides, envs)."""
        return jnp.stack([values[rows].sum(axis=0) for rows in self.rows])

    def filled(self, ships: Array) -> Array:
        """The slots that hold a ship, when each side has so many."""
        return ships >= 0.5 - self.either(0, self.blue) + self.own

    def check_filled(self, ships: np.ndarray) -> None:
        for side, (rows, slots) in enumerate(zip(self.rows, (self.blue, self.red), strict=True)):
            if (ships[rows].round() > slots).any():
                raise SpaceGodError(
                    f"param '{SIDES[side]}.ships' must be at most the {slots} that {SIDES[side]}= lists"
                )

    def sums(self, values: Array) -> tuple[Array, Array]:
        """For each slot, the sum over its own side and the sum over the other."""
        blue, red = values[: self.blue].sum(axis=0), values[self.blue :].sum(axis=0)
        return self.either(blue, red), self.either(red, blue)


@dataclass(frozen=True)
class Others:
    """The slots that a blue ship looks at, and those that a red one does. No ship looks at itself."""

    sides: Sides
    of_blue: range
    of_red: range

    @property
    def rows(self) -> int:
        return max(len(self.of_blue), len(self.of_red))

    def pick(self, tree: T, slot: Array | None) -> T:
        """`from_slot`, for slots among these. Where there is only one to choose, `slot` is not needed."""
        return self._row(tree, 0) if slot is None or self.rows == 1 else from_slot(tree, slot)

    def nearest(self, measure: Callable[[T], Array], tree: T, count: int = 1) -> list[Array]:
        """The slots with the least measures, least first. A measure is at least 0; infinity rules a ship out."""

        def rank(least: list[Array], slot: Array, real: Array, other: T) -> list[Array]:
            key = jnp.where(real, _key(measure(other), slot, self.sides), NEVER)
            ranked = []
            for kept in least:
                ranked.append(jnp.minimum(kept, key))
                key = jnp.maximum(kept, key)
            return ranked

        keys = self._fold(rank, [jnp.int32(NEVER)] * count, tree)
        return [_slot_in(key, self.sides) for key in keys]

    def closest(self, position: Vec3, present: Array, count: int) -> list[Array]:
        """The nearest ships that are `present`."""

        def how_far(other: tuple[Vec3, Array]) -> Array:
            offset = other[0] - position
            return jnp.where(other[1], offset.dot(offset), jnp.inf)

        return fenced(self.nearest)(how_far, (position, present), count)

    def only(self, slots: Sequence[Array]) -> "Shortlist":
        return Shortlist(self.sides, self.of_blue, self.of_red, slots)

    def total(self, amount: Callable[[T], Array], tree: T, join: Callable[[Array, Array], Array] = jnp.add) -> Array:
        def add(so_far: Array, slot: Array, real: Array, other: T) -> Array:
            return join(so_far, jnp.where(real, amount(other), 0.0))

        return self._fold(add, jnp.zeros((), jnp.float32), tree)

    def _fold(self, step: Callable[[C, Array, Array, T], C], start: C, tree: T) -> C:
        def one_row(row: Any, carry: C) -> C:
            slot = self.sides.either(self.of_blue.start, self.of_red.start) + row
            real = (slot < self.sides.either(self.of_blue.stop, self.of_red.stop)) & (slot != self.sides.own)
            return step(carry, slot, real, self._row(tree, row))

        if self.rows == 1:
            return one_row(0, start)
        start = jax.tree.map(lambda x, like: jnp.broadcast_to(x, like.shape), start, jax.eval_shape(one_row, 0, start))
        folded: C = jax.lax.fori_loop(0, self.rows, one_row, start, unroll=UNROLLED)
        return folded

    def _row(self, tree: T, row: Any) -> T:
        """Each slot gets the values of the `row`th of its others. A select vectorises, where a gather does not."""

        def of(leaf: Array) -> Array:
            blue, red = (
                jax.lax.dynamic_index_in_dim(leaf, run.start + row, -2, allow_negative_indices=False)
                for run in (self.of_blue, self.of_red)
            )
            return self.sides.either(blue, red)

        values: T = jax.tree.map(of, tree)
        return values


@dataclass(frozen=True)
class Shortlist(Others):
    """A few of the others for each ship, to search in the place of them all."""

    slots: Sequence[Array]  # (slots, envs) each; NOBODY leaves a place empty

    def _fold(self, step: Callable[[C, Array, Array, T], C], start: C, tree: T) -> C:
        for slot in self.slots:
            start = step(start, slot, slot != NOBODY, fenced(from_slot)(tree, slot))
        return start


def nearest_across(measure: Callable[[C, T], Array], own: C, ours: Sides, others: T, theirs: Sides) -> Array:
    """`Others.nearest`, for a rare search among foes in another array of slots, as ships are to craft."""

    def among(rows: slice, foes: slice) -> Array:
        seekers, sought = (
            jax.tree.map(lambda leaf: leaf[rows], own),
            jax.tree.map(lambda leaf: leaf[foes, None], others),
        )
        return _key(measure(seekers, sought), jnp.asarray(theirs.own[foes, None]), theirs).min(axis=0)

    return _slot_in(jnp.concatenate(list(map(among, ours.rows, theirs.rows[::-1]))), theirs)


def _low_bits(sides: Sides) -> int:
    return int(2 ** (sides.slots - 1).bit_length() - 1)


def _key(measure: Array, slot: Array, sides: Sides) -> Array:
    # Positive floats sort like their bits, so the slot rides in the lowest and no sort is needed.
    return measure.view(jnp.int32) & ~_low_bits(sides) | slot


def _slot_in(key: Array, sides: Sides) -> Array:
    return jnp.where(key < NEVER, key & _low_bits(sides), NOBODY)
