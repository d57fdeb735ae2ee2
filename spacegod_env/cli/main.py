"""The commands. Reports go to standard output; progress and errors go to standard error."""

import json
import shlex
import sys
from dataclasses import asdict
from math import isnan
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from typer import Argument, Option

from spacegod_env.api.controllers import controller_names
from spacegod_env.api.registry import TASKS
from spacegod_env.cli.console import progress_bar, remember_compilations, settings
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.files import merged
from spacegod_training import evaluation
from spacegod_training.evaluation import Evaluation, SoloEvaluation
from spacegod_training.recipe import Recipe, built_in, recipe_name, recipe_table
from spacegod_training.runs import CHECKPOINT_SECONDS, Run, latest_folder, unused_folder

app = typer.Typer(help="Train and evaluate space pilots.", add_completion=False, pretty_exceptions_enable=False)

Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Seed = Annotated[int, Option(help="Decides every random number.")]
Out = Annotated[Path | None, Option(help="The run's folder. By default, a new one under runs/.")]

ROOKIE = "scripted:0"
DEMO_EPISODES = 2000


@app.command("list")
def list_(as_json: Json = False) -> None:
    """List the tasks, controllers and recipes."""
    tasks = [{"id": task.id, "name": task.short, "about": task.scenario.__doc__} for task in TASKS.values()]
    controllers, recipes = controller_names(), list(built_in())
    lines = [
        "Tasks",
        *(f"  {task['name']:<14}{task['id']:<24}{task['about']}" for task in tasks),
        "Controllers",
        *(f"  {name}" for name in controllers),
        "Recipes",
        *(f"  {name}" for name in recipes),
    ]
    _report(as_json, {"tasks": tasks, "controllers": controllers, "recipes": recipes}, lines)


@app.command()
def train(
    recipe: Annotated[str | None, Argument(help="A built-in recipe or a TOML file. By default, duel.")] = None,
    out: Out = None,
    resume: Annotated[bool, Option("--resume", help="Continue the run in --out, or the recipe's latest.")] = False,
    seed: Annotated[int | None, Option(help="Decides every random number.")] = None,
    steps: Annotated[int | None, Option(help="Decisions to learn from.")] = None,
    opponent: Annotated[str | None, Option(help="The controller to train against.")] = None,
    set_: Annotated[list[str] | None, Option("--set", help="A recipe's KEY=VALUE: scenario.mount=gimballed.")] = None,
    checkpoint_seconds: Annotated[float, Option(min=0, help="Time between checkpoints.")] = CHECKPOINT_SECONDS,
    as_json: Json = False,
) -> None:
    """Train a pilot with PPO."""
    name = recipe or "duel"
    folder = out or (latest_folder if resume else unused_folder)(recipe_name(name))
    table = Run(folder).record()["recipe"] if resume and recipe is None else recipe_table(name)
    flags = {"seed": seed, "steps": steps, "scenario": None if opponent is None else {"opponent": opponent}}
    changes = merged(settings(set_), {key: value for key, value in flags.items() if value is not None})
    summary = _train(Recipe.parse(merged(table, changes), f"recipe {name}"), folder, resume, checkpoint_seconds)
    _report(as_json, summary, _training_lines(summary))


@app.command()
def evaluate(
    task: Annotated[str, Argument(help="A task's id or short name.")],
    first: Annotated[str, Argument(help="The controller whose score is reported.")],
    second: Annotated[str | None, Argument(help="Its opponent, if the task has two sides.")] = None,
    episodes: Annotated[int, Option(help="With two sides, each start is played from both.")] = 1000,
    seed: Seed = 0,
    scenario: Annotated[Path | None, Option(help="A TOML file of the task's options.")] = None,
    set_: Annotated[list[str] | None, Option("--set", help="An option's KEY=VALUE: params.red.hull=50.")] = None,
    as_json: Json = False,
) -> None:
    """Play two controllers against each other, or one at a task for one side."""
    result = _evaluate(task, first, second, episodes, seed, {"scenario": scenario} | settings(set_))
    _report(as_json, asdict(result), [_evaluation_line(result)])


@app.command()
def demo(
    out: Out = None,
    seed: Seed = 0,
    steps: Annotated[int | None, Option(help="Decisions to learn from.")] = None,
    as_json: Json = False,
) -> None:
    """Train a pilot from nothing, evaluate it against the scripted rookie, and draw a fight."""
    from spacegod_training.fights import record_fight
    from spacegod_training.pictures import draw_fight

    changes = {"seed": seed} | ({} if steps is None else {"steps": steps})
    folder = out or unused_folder("demo")
    summary = _train(Recipe.parse(recipe_table("duel") | changes, "demo"), folder, resume=False)
    rookie, idle = (_evaluate("duel", folder, rival, DEMO_EPISODES, seed, {}) for rival in (ROOKIE, "idle"))
    picture = folder / "fight.png"
    draw_fight(record_fight(folder, ROOKIE, seed), ("your pilot", ROOKIE), picture)
    report = summary | {"against_rookie": asdict(rookie), "against_idle": asdict(idle), "fight": str(picture)}
    lines = [*_training_lines(summary), _evaluation_line(rookie), _evaluation_line(idle), f"A fight: {picture}"]
    _report(as_json, report, lines)


def _train(
    recipe: Recipe, folder: Path, resume: bool, checkpoint_seconds: float = CHECKPOINT_SECONDS
) -> dict[str, Any]:
    from spacegod_training.training import Trainer, train

    trainer, run = Trainer(recipe), Run(folder)
    trainer.claim(run, resume)
    with progress_bar() as bar:
        job = bar.add_task("training", total=recipe.updates * recipe.steps_per_update, note="compiling")

        def show(point: dict[str, float]) -> None:
            bar.update(job, completed=point["steps"])
            if not isnan(point["score"]):
                bar.update(job, note=f"score {point['score']:.2f}")

        try:
            last = train(trainer, run, checkpoint_seconds, show)
        except KeyboardInterrupt:
            bar.stop()
            _fail(f"stopped; continue with: spacegod train --resume --out {shlex.quote(str(folder))}", status=130)
        show(last)
    return {"run": str(folder), "pilot": str(run.pilot), "curve": str(run.curve), "steps": int(last["steps"])}


def _evaluate(
    task: str, first: str | Path, second: str | None, episodes: int, seed: int, options: dict[str, Any]
) -> Evaluation | SoloEvaluation:
    bar = progress_bar()
    job = bar.add_task("evaluating" if second is None else f"against {second}", total=episodes, note="")

    def show(played: int) -> None:
        # Started here, so that bad input prints its one line and nothing else.
        bar.start()
        bar.update(job, completed=played)

    try:
        if second is None:
            return evaluation.evaluate_solo(task, first, episodes, seed, options, show)
        return evaluation.evaluate(task, first, second, episodes, seed, options, show)
    finally:
        if bar.live.is_started:
            bar.stop()


def _training_lines(summary: dict[str, Any]) -> list[str]:
    return [f"Trained for {summary['steps']:,} steps: {summary['pilot']}", f"Learning curve: {summary['curve']}"]


def _evaluation_line(result: Evaluation | SoloEvaluation) -> str:
    if isinstance(result, SoloEvaluation):
        low, high = result.success_ci95
        mean = "" if result.measure_mean is None else f"; mean {result.measure} {result.measure_mean:.1f}"
        return (
            f"{result.controllers[0]['name']} succeeds {result.success_rate:.1%} of the time "
            f"(95% interval {low:.1%} to {high:.1%}): {result.failures:,} failures, {result.timeouts:,} timeouts{mean}"
        )
    first, second = (controller["name"] for controller in result.controllers)
    low, high = result.score_ci95
    return (
        f"{first} scores {result.score:.3f} against {second} (95% interval {low:.3f} to {high:.3f}): "
        f"{result.wins:,} wins, {result.losses:,} losses, {result.draws:,} draws, {result.mean_seconds:.1f} s a fight"
    )


def _report(as_json: bool, report: object, lines: list[str]) -> None:
    typer.echo(json.dumps(report, indent=2) if as_json else "\n".join(lines))


def _fail(message: str, status: int = 2) -> NoReturn:
    typer.echo(f"spacegod: {' '.join(message.splitlines())}", err=True)
    sys.exit(status)


def main() -> None:
    remember_compilations()
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="spacegod", standalone_mode=False))
    except (SpaceGodError, OSError) as error:
        _fail(str(error))
    except (KeyboardInterrupt, typer.Abort):
        _fail("stopped", status=130)
    except typer.TyperException as error:
        _fail(f"{error.format_message().rstrip('.')}; see spacegod --help")
