"""Controllers by name, the same in Python and on the command line."""

import os
from collections.abc import Callable
from hashlib import sha256
from importlib.metadata import entry_points
from typing import Protocol

import jax
import numpy as np

from spacegod_env.core.controllers import Controller, Idle, OneOf, Random, Styled
from spacegod_env.core.errors import SpaceGodError, plain, unknown
from spacegod_env.core.task import Task

BUILT_IN: dict[str, Callable[[Task], Controller]] = {
    "reference": lambda task: task.reference(),
    "idle": lambda task: Idle(task.seat),
    "random": lambda task: Random(task.seat),
}


class Source(Protocol):
    """What a package offers through the entry-point group `spacegod.controllers`."""

    @property
    def names(self) -> tuple[str, ...]:
        """What it answers to, for listings and errors."""

    def find(self, name: str, task: Task) -> Controller | None:
        """None for a name that is not its own."""


def sources() -> list[Source]:
    return [point.load() for point in entry_points(group="spacegod.controllers")]


def controller_names() -> list[str]:
    return [
        "scripted:S (S from 0 to 1)",
        "scripted:S:STYLE",
        *BUILT_IN,
        *(name for source in sources() for name in source.names),
    ]


def find_controller(choice: object, task: Task) -> Controller:
    choice = getattr(choice, "controller", choice)  # what `spacegod_env.controller` returned
    if isinstance(choice, list) and choice:
        return OneOf(tuple(find_controller(each, task) for each in choice))
    if not isinstance(choice, str | os.PathLike):
        return _checked(choice)
    name = os.fspath(choice)
    if isinstance(choice, str):
        kind, colon, skill = name.partition(":")
        if plain(kind) == "scripted" and colon:
            return _scripted(task, *skill.split(":", 1))
        if plain(name) in BUILT_IN:
            return BUILT_IN[plain(name)](task)
    for source in sources():
        if (found := source.find(name, task)) is not None:
            return found
    raise unknown("controller", name, controller_names())


def fingerprint(tree: object) -> str:
    """A hash of a pytree's kind and numbers."""
    digest = sha256(type(tree).__qualname__.encode())
    for leaf in jax.tree.leaves(tree):
        digest.update(np.asarray(leaf).tobytes())
    return digest.hexdigest()[:16]


def _scripted(task: Task, skill: str, style: str | None = None) -> Controller:
    controller = task.doctrine(_skill(skill))
    if style is None:
        return controller
    if not isinstance(controller, Styled):
        raise SpaceGodError(f"this task's script has no styles; write scripted:{skill}")
    return controller.in_style(style)


def _skill(text: str) -> float:
    try:
        if 0 <= (skill := float(text)) <= 1:
            return skill
    except ValueError:
        pass
    raise SpaceGodError(f"skill must be a number from 0 to 1, as in scripted:0.5, not {text!r}")


def _checked(choice: object) -> Controller:
    if not isinstance(choice, Controller):
        raise SpaceGodError(
            f"a controller is a name, a path, an object with start and act, or a list of these, not {choice!r}"
        )
    if not all(isinstance(leaf, jax.Array | np.ndarray | np.generic | int | float) for leaf in jax.tree.leaves(choice)):
        raise SpaceGodError(
            f"controller {type(choice).__name__} must be a pytree of arrays, such as a NamedTuple or an equinox.Module"
        )
    return choice
