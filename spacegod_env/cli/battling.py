"""`spacegod battle`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacegod_env.api.registry import TASKS
from spacegod_env.cli.console import Json, Seed, TaskOptions, report, settings, showing_progress, table
from spacegod_env.cli.evaluating import record_each, result_line
from spacegod_env.core.errors import plain
from spacegod_env.core.params import SIDES
from spacegod_training.battles import TASK, Battles, fight, scenario_file

HEADINGS = {"ships": "Ships", "craft": "Craft", "people": "Crews", "damage": "Points landed by"}


def battle(
    scenario: Annotated[
        str, Argument(help="One that `spacegod list` names, a TOML file, or a battle task's name.")
    ] = "line-battle",
    blue: Annotated[str, Option(help="The controller of blue's seats.")] = "scripted:1",
    red: Annotated[str, Option(help="The controller of red's.")] = "scripted:0.5",
    battles: Annotated[int, Option(help="How many to fight.")] = 1,
    seed: Seed = 0,
    set_: TaskOptions = None,
    record: Annotated[Path | None, Option(help="Also write a replay of one such battle, in this folder.")] = None,
    as_json: Json = False,
) -> None:
    """Fight a fleet battle, once or many times, and report the result, the losses and the damage by weapon."""
    task = next((task.id for task in TASKS.values() if plain(task.short) == plain(scenario)), None)
    options = {"scenario": None if task else scenario_file(scenario)} | settings(set_)
    if record is not None:
        record.expanduser().mkdir(parents=True, exist_ok=True)
    with showing_progress("fighting", battles) as show:
        fought = fight(blue, red, battles, seed, options, show, task or TASK)
    report(as_json, asdict(fought), [result_line(fought, f"blue ({blue})", f"red ({red})"), *_accounts(fought)])
    record_each(task or TASK, [{"allies": blue, "opponent": red}], options, seed, record)


def _accounts(fought: Battles) -> list[str]:
    rows, decimals = [], 0 if fought.episodes == 1 else 1
    for heading, title in HEADINGS.items():
        blue, red = (fought.sides[side].get(heading, {}) for side in SIDES)
        entries = [
            (f"  {name.replace('_', ' ')}", [f"{each[name]:,.{decimals}f}" for each in (blue, red)])
            for name in blue
            if blue[name] or red[name]
        ]
        rows += [(title, ["", ""]), *entries] if entries else []
    return ["", *table(list(SIDES), rows), *["", "Each figure is the mean of a battle."] * (fought.episodes > 1)]
