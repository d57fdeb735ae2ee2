"""One scenario fought many times, with each controller on its own side: who won, what was lost, and to what."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from spacegod_env.api.making import build, scenario_for
from spacegod_env.core.dice import seeded_key
from spacegod_env.core.errors import SpaceGodError, plain, unknown
from spacegod_env.core.params import SIDES
from spacegod_env.core.task import Accounted
from spacegod_training.cores import use_every_core
from spacegod_training.evaluation import Result, result_of
from spacegod_training.matches import lanes_for
from spacegod_training.venue import MOST_EPISODES, Progress, Report, Venue, name_of

TASK = "SpaceGod/FleetBattle-v0"
MOST_SHIPS = 8192  # in all the battles that are fought at once


@dataclass(frozen=True)
class Battles(Result, Report):
    """The result is blue's."""

    sides: dict[str, dict[str, dict[str, float]]]  # by side, heading and entry: the mean over the battles


def shipped_scenarios() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(str(files("spacegod_env.broadside")), "scenarios").glob("*.toml"))}


def scenario_file(name: str) -> Path:
    """A shipped scenario's, by its name, or a TOML file."""
    if Path(name).suffix or Path(name).is_file():
        return Path(name)
    for known, path in shipped_scenarios().items():
        if plain(known) == plain(name):
            return path
    raise unknown("scenario", name, [*shipped_scenarios(), "a TOML file"])


def fight(
    blue: object,
    red: object,
    battles: int = 1,
    seed: int = 0,
    options: Mapping[str, Any] | None = None,
    progress: Progress = lambda fought: None,
    task: str = TASK,
) -> Battles:
    if not 1 <= battles <= MOST_EPISODES:
        raise SpaceGodError(f"battles must be from 1 to {MOST_EPISODES:,}, not {battles}")
    scenario = scenario_for(task, options or {})
    if scenario.opponent is not None or scenario.allies is not None:
        raise SpaceGodError("the two controllers of a battle fill every seat; leave out opponent and allies")
    use_every_core()
    lanes = min(lanes_for(battles), max(MOST_SHIPS // len(scenario.rules().teams), 1))
    batch = build(scenario.model_copy(update={"opponent": red}), lanes)
    if not isinstance(batch.rules, Accounted):
        raise SpaceGodError(f"{task} is not a battle of capital ships")
    given = scenario.model_dump(exclude={"opponent", "allies"}) | {"max_steps": batch.max_steps}
    venue = Venue(batch.billing.task, battles, given, replace(batch, rules=batch.rules.logged()))
    first = venue.seat(blue)
    report = venue.report(seed, [name_of(blue), name_of(red)], [first, batch.crews["opponent"].controller])
    match, sides = venue.play([first], seeded_key(seed, "battle"), progress), dict[str, Any]()
    for side, account in zip(SIDES, match.logbooks, strict=True):
        for name, entries in account.items():
            heading, _, entry = name.partition(".")
            sides.setdefault(side, {}).setdefault(heading, {})[entry] = float(entries.mean(dtype=float))
    return Battles(**vars(report), **vars(result_of(match, games=1)), sides=sides)
