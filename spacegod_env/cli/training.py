"""`spacegod train` and `spacegod demo`."""

import os
import re
import shlex
from dataclasses import asdict
from math import isnan
from pathlib import Path
from typing import Annotated, Any

from jax.errors import JaxRuntimeError
from typer import Argument, Option

from spacegod_env.api.controllers import fingerprint
from spacegod_env.cli.console import Json, Seed, complain, fail, progress_bar, report, settings, showing_progress
from spacegod_env.cli.evaluating import result_line
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.files import merged
from spacegod_training import machines
from spacegod_training.evaluation import evaluate
from spacegod_training.recipe import Recipe, recipe_name, recipe_table
from spacegod_training.runs import CHECKPOINT_SECONDS, Run, latest_folder, unused_folder

Out = Annotated[Path | None, Option(help="The run's folder. By default, a new one under runs/.")]
Steps = Annotated[int | None, Option(help="Decisions to learn from.")]

ROOKIE = "scripted:0"
DEMO_EPISODES = 2000


def train(
    recipe: Annotated[str | None, Argument(help="A built-in recipe or a TOML file. By default, duel.")] = None,
    out: Out = None,
    resume: Annotated[bool, Option("--resume", help="Continue the run in --out, or the recipe's latest.")] = False,
    seed: Annotated[int | None, Option(help="Decides every random number.")] = None,
    steps: Steps = None,
    opponent: Annotated[str | None, Option(help="The controller to train against.")] = None,
    set_: Annotated[list[str] | None, Option("--set", help="A recipe's KEY=VALUE: scenario.mount=gimballed.")] = None,
    checkpoint_seconds: Annotated[float, Option(min=0, help="Time between checkpoints.")] = CHECKPOINT_SECONDS,
    coordinator: Annotated[str | None, Option(help="On several machines: the first one's HOST:PORT.")] = None,
    count: Annotated[int, Option("--machines", min=1, help="How many train together.")] = 1,
    machine: Annotated[int, Option(help="Which of them this is, from 0. Machine 0 keeps the run.")] = 0,
    as_json: Json = False,
) -> None:
    """Train a pilot with PPO."""
    if (coordinator is None) != (count == 1) or (count == 1 and machine):
        raise SpaceGodError("on several machines, give each --coordinator, --machines and its own --machine")
    if coordinator is not None and recipe is None:
        raise SpaceGodError("on several machines, name the recipe on each")
    name = recipe or "duel"
    folder = out or (latest_folder if resume else unused_folder)(recipe_name(name))
    table = Run(folder).record()["recipe"] if resume and recipe is None else recipe_table(name)
    flags = {"seed": seed, "steps": steps, "scenario": None if opponent is None else {"opponent": opponent}}
    changes = merged(settings(set_), {key: value for key, value in flags.items() if value is not None})
    parsed = Recipe.parse(merged(table, changes), f"recipe {name}")
    if coordinator is None:
        summary = _train(parsed, folder, resume, checkpoint_seconds)
    else:
        machines.join(coordinator, count, machine)
        summary = _train_together(parsed, folder, resume, checkpoint_seconds)
    report(as_json, summary, _training_lines(summary))


def demo(out: Out = None, seed: Seed = 0, steps: Steps = None, as_json: Json = False) -> None:
    """Train a pilot from nothing, evaluate it against the scripted rookie, and draw a fight."""
    from spacegod_training.fights import record_fight
    from spacegod_training.pictures import draw_fight

    changes = {"seed": seed} | ({} if steps is None else {"steps": steps})
    folder = out or unused_folder("demo")
    summary = _train(Recipe.parse(recipe_table("duel") | changes, "demo"), folder, resume=False)
    lines = _training_lines(summary)
    for key, rival in ("against_rookie", ROOKIE), ("against_idle", "idle"):
        with showing_progress(f"against {rival}", DEMO_EPISODES) as show:
            result = evaluate("duel", folder, rival, DEMO_EPISODES, seed, progress=show)
        summary[key] = asdict(result)
        lines.append(result_line(result, folder, rival))
    picture = folder / "fight.png"
    draw_fight(record_fight(folder, ROOKIE, seed), ("your pilot", ROOKIE), picture)
    report(as_json, summary | {"fight": str(picture)}, [*lines, f"A fight: {picture}"])


def _train(
    recipe: Recipe, folder: Path, resume: bool, checkpoint_seconds: float = CHECKPOINT_SECONDS
) -> dict[str, Any]:
    from spacegod_training import training
    from spacegod_training.school import Trainer

    trainer, run, keeps_the_run = Trainer(recipe), Run(folder), machines.is_first()
    training.claim(trainer, run, resume)
    with progress_bar() as bar:
        job = bar.add_task("training", total=recipe.updates * recipe.steps_per_update, note="compiling")

        def show(point: dict[str, float]) -> None:
            bar.update(job, completed=point["steps"])
            if "calibrating" in point:
                bar.update(job, note="calibrating the dial")
            elif not isnan(point["score"]):
                bar.update(job, note=f"{'exploiter ' * bool(point.get('exploiting'))}score {point['score']:.2f}")

        try:
            pilot, last = training.train(trainer, run, checkpoint_seconds, show)
        except KeyboardInterrupt:
            bar.stop()
            again = (
                "the same commands and --resume"
                if machines.several()
                else f"spacegod train --resume --out {shlex.quote(str(folder))}"
            )
            fail(f"stopped; continue with: {again}", status=130)
        show(last)
    files = {"run": folder, "pilot": run.pilot, "curve": run.curve} if keeps_the_run else {}
    return {name: str(path) for name, path in files.items()} | {
        "steps": int(last["steps"]),
        "weights": fingerprint(pilot.network),
    }


def _train_together(recipe: Recipe, folder: Path, resume: bool, checkpoint_seconds: float) -> dict[str, Any]:
    output = os.dup(1)
    os.dup2(2, 1)  # JAX's network library greets on standard output
    try:
        return _train(recipe, folder, resume, checkpoint_seconds)
    except (SpaceGodError, OSError) as error:
        complain(str(error))
    except (JaxRuntimeError, ValueError) as error:
        if not re.search("gloo|nccl|distributed|coordination", str(error), re.IGNORECASE):
            raise
        complain(f"another machine has stopped; start them all again with --resume ({error!s:.120})")
    finally:
        os.dup2(output, 1)
    # An orderly exit would wait for the other machines, and end in an abort.
    os._exit(2)


def _training_lines(summary: dict[str, Any]) -> list[str]:
    if "pilot" not in summary:
        return [f"Trained for {summary['steps']:,} steps; machine 0 has the run"]
    return [f"Trained for {summary['steps']:,} steps: {summary['pilot']}", f"Learning curve: {summary['curve']}"]
