"""Recipes: everything that decides a training run, as TOML."""

from collections.abc import Mapping
from importlib.resources import files
from math import ceil
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from spacegod_env.api.registry import TASKS, find_task
from spacegod_env.core.errors import SpaceGodError, plain, unknown
from spacegod_env.core.files import read_toml
from spacegod_env.core.scenarios import Options


class Recipe(Options):
    task: Annotated[str, AfterValidator(lambda name: find_task(name).id)]
    scenario: dict[str, Any] = Field(default_factory=dict, description="the task's options")
    seed: int = 0
    steps: int = Field(12_000_000, ge=1, le=10**13, description="steps to learn from; in each, every seat decides")
    envs: int = Field(960, ge=1, description="environments at once, over all devices")
    rollout: int = Field(32, ge=1, le=4096, description="decisions in each environment between updates")
    epochs: int = Field(1, ge=1, le=100, description="passes over each rollout")
    minibatches: int = Field(16, ge=1, description="gradient steps in each pass; must divide `rollout`")
    hidden: tuple[Annotated[int, Field(ge=1, le=2048)], ...] = Field(
        (64, 64), max_length=8, description="widths of the hidden layers"
    )
    briefing: int = Field(
        32, ge=0, le=2048, description="features of the global state for the critic of several seats; 0 for none"
    )
    learning_rate: float = Field(2e-3, gt=0, le=1, description="Adam's at the start; it falls linearly to 0")
    discount: float = Field(0.99, ge=0, le=1, description="for each decision")
    gae_lambda: float = Field(0.95, ge=0, le=1, description="of generalised advantage estimation")
    clip: float = Field(0.2, gt=0, le=1, description="how far an update may move an action's probability")
    value_weight: float = Field(0.5, ge=0, description="weight of the critic's loss")
    entropy_weight: float = Field(0.0, ge=0, description="weight of the entropy bonus")
    max_gradient: float = Field(0.5, gt=0, description="norm to which gradients are clipped")
    exploration: float = Field(0.3, gt=0, le=10, description="first deviation of each continuous action")
    teacher: str | None = Field(None, description='a controller to imitate at first, or "none"')
    imitation_weight: float = Field(1.0, ge=0, description="weight of the imitation loss at the start")
    imitation_steps: int = Field(2_000_000, ge=1, description="steps over which it fades to 0")

    @model_validator(mode="after")
    def _whole_minibatches(self) -> Self:
        if self.rollout % self.minibatches:
            raise SpaceGodError(f"minibatches ({self.minibatches}) must divide rollout ({self.rollout})")
        return self

    @property
    def steps_per_update(self) -> int:
        return self.envs * self.rollout

    @property
    def updates(self) -> int:
        return ceil(self.steps / self.steps_per_update)


def built_in() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(str(files(__package__)), "recipes").glob("*.toml"))}


def recipe_name(name: str) -> str:
    """What a recipe's runs are called: its task's short name, or its file's."""
    tasks = {plain(known): task.short for task in TASKS.values() for known in (task.id, task.short)}
    return tasks.get(plain(name), Path(name).stem)


def recipe_table(name: str) -> dict[str, Any]:
    """A built-in recipe, by its name or its task's, or a TOML file."""
    if Path(name).suffix or Path(name).is_file():
        return read_toml(name, "recipe")
    if recipe_name(name) not in built_in():
        raise unknown("recipe", name, [*built_in(), "a TOML file"])
    return read_toml(built_in()[recipe_name(name)], "recipe")


def differences(before: Mapping[str, Any], after: Mapping[str, Any], prefix: str = "") -> list[str]:
    found = []
    for key in {**before, **after}:
        was, now = before.get(key), after.get(key)
        if isinstance(was, Mapping) and isinstance(now, Mapping):
            found += differences(was, now, f"{prefix}{key}.")
        elif was != now:
            found.append(f"{prefix}{key} was {was!r} and is now {now!r}")
    return found
