"""Frames: where everything is at one moment of one episode, and what each pilot reads.

Unlike the simulation's arrays, these have no environment axis, and a vector's components come last. Places and
speeds are in the world frame, in SI units. Their seats are the task's own, and then those of each of its posts.
"""

from collections.abc import Mapping
from dataclasses import field
from typing import Any, TypeVar

import jax
import jax.numpy as jnp

from spacegod_env.core.pytrees import pytree
from spacegod_env.core.vectors import Quat, Vec3

T = TypeVar("T")
Values = Any  # a NumPy array; as a game fills it in, an array, Vec3 or Quat of a batch of one

FORTUNES = IN_ACTION, AWAY, STRUCK, TAKEN, WRECKED = range(5)


@pytree
class Ships:
    position: Values  # (seats, 3)
    velocity: Values  # (seats, 3)
    attitude: Values  # (seats, 4) w, x, y, z
    hull: Values  # (seats,) share left; 0 for a wreck, an empty slot, or any other that is not in action
    shield: Values  # (seats,) share left
    target: Values  # (seats,) the seat in its sights, or -1
    lead: Values  # (seats, 3) from the ship to where a round fired now would meet its target
    spin: Values | None = None  # (seats, 3) rad/s, own frame; given where frames may be far apart


@pytree
class Fortunes:
    """What has become of each ship, in a game that has more ends than one."""

    state: Values  # (seats,) among FORTUNES
    since: Values  # (seats,) s since it was wrecked
    pods: Values  # (seats,) escape pods that have left it
    aboard: Values  # (seats,) the ship that the seat is in: its own, a craft's carrier, or an admiral's flagship


@pytree
class Shots:
    position: Values  # (places, seats, 3)
    velocity: Values  # (places, seats, 3)
    flying: Values  # (places, seats)
    fresh: Values  # (places, seats) fired since the last frame, even if it has struck already
    first: Values | None = None  # () where only a run of the seats has this kind, the first of them
    to_go: Values | None = None  # (places, seats) s until it strikes, and below 0 once it has; where that is known


@pytree
class Gunfire:
    """The guns of a run of the seats, in the order of their models'. Such a shot's end is known as it is fired."""

    first: Values  # () the first of those seats
    age: Values  # () s since their guns last could fire
    target: Values  # (guns, seats) the seat that each fired at then, or -1
    hit: Values  # (guns, seats)
    wide: Values  # (guns, seats) it was a sweep
    reloading: Values  # (guns, seats) s; below 0 for a gun that is shot away
    defence: Values  # (seats,) m that its point defence reaches; 0 while that is silent


@pytree
class Landmark:
    """Each seat may have its own, such as the ring that it must pass next."""

    position: Values  # (seats, 3)
    facing: Values  # (seats, 3)
    radius: Values  # (seats,) 0 where there is none


@pytree
class Stage:
    """A game's part of a frame."""

    ships: Ships
    shots: dict[str, Shots] = field(default_factory=dict)  # by kind
    landmarks: dict[str, Landmark] = field(default_factory=dict)  # by kind
    forecast: Values | None = None  # (points, seats, 3) where each hull is bound if left alone
    fortunes: Fortunes | None = None
    gunfire: Gunfire | None = None


@pytree
class Frame(Stage):
    seconds: Values = field(kw_only=True)  # () since the episode began
    over: Values = field(kw_only=True)  # ()
    playing: Values = field(kw_only=True)  # (seats,)
    outcome: Values = field(kw_only=True)  # (seats,) 1 won, -1 lost, 0 drawn or undecided
    readings: Values = field(kw_only=True)  # (the task's own seats, fields) each one's observation, in SI units
    posts: dict[str, Values] = field(default_factory=dict)  # the same for each post, by its option


def sphere(centre: Vec3, radius: Values) -> Landmark:
    return Landmark(centre, Vec3.full(centre.x.shape, x=1.0), jnp.broadcast_to(radius, centre.x.shape))


def unbatched(tree: T) -> T:
    """From the simulation's layout, for a batch of one, to a frame's."""

    def convert(node: Any) -> Any:
        if isinstance(node, Vec3 | Quat):
            return jnp.stack([part[..., 0] for part in jax.tree.leaves(node)], axis=-1)
        return node[..., 0]

    converted: T = jax.tree.map(convert, tree, is_leaf=lambda node: isinstance(node, Vec3 | Quat))
    return converted


def named(tree: object) -> dict[str, Any]:
    """Each leaf by its path, as in ships.position."""
    leaves = jax.tree.leaves_with_path(tree)
    return {jax.tree_util.keystr(path, simple=True, separator="."): leaf for path, leaf in leaves}


def frame_from(arrays: Mapping[str, Any]) -> Frame:
    """The reverse of `named`."""
    parts: dict[str, Any] = {}
    for name, array in arrays.items():
        *path, last = name.split(".")
        table = parts
        for key in path:
            table = table.setdefault(key, {})
        table[last] = array
    return Frame(
        fortunes=Fortunes(**parts.pop("fortunes")) if "fortunes" in parts else None,
        gunfire=Gunfire(**parts.pop("gunfire")) if "gunfire" in parts else None,
        ships=Ships(**parts.pop("ships")),
        shots={kind: Shots(**each) for kind, each in parts.pop("shots", {}).items()},
        landmarks={kind: Landmark(**each) for kind, each in parts.pop("landmarks", {}).items()},
        **parts,
    )
