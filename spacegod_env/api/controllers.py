"""Controllers by name, the same in Python and on the command line."""

import os
from collections.abc import Callable
from hashlib import sha256
from importlib.metadata import entry_points
from typing import Protocol, TypeGuard

import jax
import numpy as np

from spacegod_env.api.hosted import hosted
from spacegod_env.core.controllers import Controller, Idle, OneOf, Random, Styled
from spacegod_env.core.errors import SpaceGodError, plain, unknown
from spacegod_env.core.task import Fought, Station

BUILT_IN: dict[str, Callable[[Station], Controller]] = {
    "reference": lambda task: task.reference(),
    "idle": lambda task: Idle(task.seat),
    "random": lambda task: Random(task.seat),
    "fleeing": lambda task: _fleeing(task),
}


class Source(Protocol):
    """What a package offers through the entry-point group `spacegod.controllers`."""

    @property
    def names(self) -> tuple[str, ...]:
        """What it answers to, for listings and errors."""

    def find(self, choice: object, task: Station, discrete: bool) -> Controller | None:
        """None for a name, a path or an object that is not its own."""


class Holder:
    """Stands for its controller, wherever one is asked for."""

    controller: Controller


def sources() -> list[Source]:
    return [point.load() for point in entry_points(group="spacegod.controllers")]


def controller_names() -> list[str]:
    return [
        "scripted:S (S from 0 to 1)",
        "scripted:S:STYLE",
        *BUILT_IN,
        *(name for source in sources() for name in source.names),
    ]


def find_controller(choice: object, task: Station, discrete: bool = False) -> Controller:
    """`discrete` is the form in which an object on the host answers."""
    choice = choice.controller if isinstance(choice, Holder) else choice
    if isinstance(choice, list) and choice:
        return OneOf(
            tuple(find_controller(each, task, discrete) for each in choice),
            np.full(len(choice), 1 / len(choice), np.float32),
        )
    if _is_pure(choice):
        return choice
    if isinstance(choice, str):
        kind, colon, skill = choice.partition(":")
        if plain(kind) == "scripted" and colon:
            return _scripted(task, *skill.split(":", 1))
        if plain(choice) in BUILT_IN:
            return BUILT_IN[plain(choice)](task)
    for source in sources():
        if (found := source.find(choice, task, discrete)) is not None:
            return found
    if isinstance(choice, str | os.PathLike):
        raise unknown("controller", os.fspath(choice), controller_names())
    return hosted(choice, task.seat, discrete)


def name_for(choice: object) -> str | list[str] | None:
    """What would find the same controller again; None for an object."""
    if isinstance(choice, list):
        names = [name_for(each) for each in choice]
        return (
            [name for name in names if isinstance(name, str)] if all(isinstance(name, str) for name in names) else None
        )
    return os.fspath(choice) if isinstance(choice, str | os.PathLike) else None


def fingerprint(tree: object) -> str:
    """A hash of a pytree's kind and numbers."""
    digest = sha256(type(tree).__qualname__.encode())
    for leaf in jax.tree.leaves(tree):
        digest.update(np.asarray(leaf).tobytes())
    return digest.hexdigest()[:16]


def _fleeing(task: Station) -> Controller:
    if not isinstance(task, Fought):
        raise SpaceGodError("fleeing flies only in a dogfight")
    return task.fleeing()


def _scripted(task: Station, skill: str, style: str | None = None) -> Controller:
    controller = task.doctrine(skill_from(skill))
    if style is None:
        return controller
    if not isinstance(controller, Styled):
        raise SpaceGodError(f"this task's script has no styles; write scripted:{skill}")
    return controller.in_style(style)


def skill_from(text: str) -> float:
    try:
        if 0 <= (skill := float(text)) <= 1:
            return skill
    except ValueError:
        pass
    raise SpaceGodError(f"skill must be a number from 0 to 1, as in scripted:0.5, not {text!r}")


def _is_pure(choice: object) -> TypeGuard[Controller]:
    numbers = jax.Array | np.ndarray | np.generic | int | float
    return isinstance(choice, Controller) and all(isinstance(leaf, numbers) for leaf in jax.tree.leaves(choice))
