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

TaskId = Annotated[str, AfterValidator(lambda name: find_task(name).id)]
Factor = Annotated[float, Field(ge=0.01, le=100)]


class RoomPlan(Options):
    task: TaskId | None = Field(None, description="if not the recipe's")
    scenario: dict[str, Any] = Field(default_factory=dict, description="options on top of the recipe's")
    envs: int | None = Field(None, ge=1, description="environments in each copy, if not the recipe's")
    copies: int = Field(1, ge=1, le=64, description="in a league, each meets a rival of its own")
    varied: float = Field(1.0, ge=0, le=1, description="share of its environments to which `vary` applies")


class LeagueRules(Options):
    scripted: float = Field(0.25, ge=0, le=1, description="share of episodes against the scenario's `opponent`")
    self_play: float = Field(0.5, ge=0, le=1, description="share of the rest against itself, and not the pool")
    seasons: int = Field(6, ge=1, le=100, description="each but the first opens with an exploiter")
    exploiting: float = Field(0.15, ge=0, le=0.9, description="share of a season for which the exploiter trains")
    snapshots: int = Field(3, ge=1, le=100, description="past versions that join the pool in a season")
    guests: tuple[str, ...] = Field((), max_length=100, description="pilots in the pool from the start")


class Dial(Options):
    aces: float = Field(0.5, ge=0, le=1, description="share of episodes at skill 1; the rest are spread evenly")
    habit: float = Field(1.0, ge=0, description="lasting weight of imitating `scripted:S`, times (1 - S) cubed")
    crowding: float = Field(0.02, ge=0, description="charge for a decision touching a ship, falling to 0 at 200 m")
    twitching: float = Field(0.002, ge=0, description="charge for the square of the stick's move in a decision")
    calibration: int = Field(960, ge=0, le=10**6, description="duels a pairing in fitting the remap; 0 for none")


class Recipe(Options):
    task: TaskId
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
    entropy_weight: float = Field(0.0, ge=0, description="weight of the entropy bonus at the start")
    entropy_kept: float = Field(1.0, ge=0, le=1, description="share of that weight that is left at the end")
    max_gradient: float = Field(0.5, gt=0, description="norm to which gradients are clipped")
    exploration: float = Field(0.3, gt=0, le=10, description="first deviation of each continuous action")
    teacher: Annotated[str | None, AfterValidator(lambda name: None if plain(name) == "none" else name)] = Field(
        None, description='a controller, a replay or a folder of replays to imitate at first, or "none"'
    )
    imitation_weight: float = Field(1.0, ge=0, description="weight of the imitation loss at the start")
    imitation_steps: int = Field(2_000_000, ge=1, description="steps over which it fades to 0")
    start: str | None = Field(None, description="a pilot whose weights the actor starts from")
    vary: dict[str, tuple[Factor, Factor]] = Field(
        default_factory=dict, description="params to randomise, each with its least and greatest multiple"
    )
    grow: dict[str, tuple[float, float]] = Field(
        default_factory=dict,
        description="params to move evenly over four fifths of the run, each with its first and last value",
    )
    rooms: tuple[RoomPlan, ...] = Field((), max_length=32, description="several scenarios to train in at once")
    league: LeagueRules | None = Field(None, description="train against itself, its past and its exploiters")
    dial: Dial | None = Field(None, description="train a pilot or a captain with a skill dial")
    runs: str | None = Field(None, description="a pilot's dial, to train only its runs on capitals")

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.rollout % self.minibatches:
            raise SpaceGodError(f"minibatches ({self.minibatches}) must divide rollout ({self.rollout})")
        for name in (name for name, (least, most) in self.vary.items() if least > most):
            raise SpaceGodError(f"vary.{name} must give its least multiple first")
        if self.runs is not None and (self.dial, self.teacher, self.league, self.start) != (None,) * 4:
            raise SpaceGodError("runs are coached by the script; leave out dial, teacher, league and start")
        if self.dial is not None and self.teacher is not None:
            raise SpaceGodError("a dial's teacher is the scripted pilot of the same skill; leave out teacher")
        return self

    @property
    def plans(self) -> tuple[RoomPlan, ...]:
        return self.rooms or (RoomPlan.parse({}, "room"),)

    @property
    def steps_per_update(self) -> int:
        return sum((plan.envs or self.envs) * plan.copies for plan in self.plans) * self.rollout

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


def differences(before: Mapping[Any, Any], after: Mapping[Any, Any], prefix: str = "") -> list[str]:
    found = []
    for key in {**before, **after}:
        was, now = before.get(key), after.get(key)
        if isinstance(was, Mapping) and isinstance(now, Mapping):
            found += differences(was, now, f"{prefix}{key}.")
        elif isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
            found += differences(dict(enumerate(was)), dict(enumerate(now)), f"{prefix}{key}.")
        elif was != now:
            found.append(f"{prefix}{key} was {was!r} and is now {now!r}")
    return found
