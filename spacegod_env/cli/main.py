"""The commands. Reports go to standard output; progress and errors go to standard error."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from spacegod_env.api.controllers import controller_names
from spacegod_env.api.registry import TASKS
from spacegod_env.cli.battling import battle
from spacegod_env.cli.console import (
    Json,
    ScenarioFile,
    Seed,
    TaskOptions,
    fail,
    remember_compilations,
    report,
    settings,
)
from spacegod_env.cli.evaluating import evaluate
from spacegod_env.cli.playing import play, replay
from spacegod_env.cli.training import demo, train
from spacegod_env.core.errors import SpaceGodError
from spacegod_training.battles import shipped_scenarios
from spacegod_training.recipe import built_in

app = typer.Typer(
    help="Train, evaluate and fly against space pilots.", add_completion=False, pretty_exceptions_enable=False
)


def list_(as_json: Json = False) -> None:
    """List the tasks, controllers, recipes and battle scenarios."""
    tasks = [{"id": task.id, "name": task.short, "about": task.scenario.__doc__} for task in TASKS.values()]
    controllers, recipes, scenarios = controller_names(), list(built_in()), list(shipped_scenarios())
    lines = [
        "Tasks",
        *(f"  {task['name']:<14}{task['id']:<24}{task['about']}" for task in tasks),
        "Controllers",
        *(f"  {name}" for name in controllers),
        "Recipes",
        *(f"  {name}" for name in recipes),
        "Scenarios",
        *(f"  {name}" for name in scenarios),
    ]
    report(as_json, {"tasks": tasks, "controllers": controllers, "recipes": recipes, "scenarios": scenarios}, lines)


def export(
    controller: Annotated[str, Argument(help="learned:S, a pilot file, a run folder or an SB3 zip.")] = "ace",
    out: Annotated[Path, Option(help="The folder to write to.")] = Path("export"),
    task: Annotated[str, Option(help="The task whose observation and action the model takes.")] = "duel",
    seed: Seed = 0,
    scenario: ScenarioFile = None,
    set_: TaskOptions = None,
    as_json: Json = False,
) -> None:
    """Write a trained pilot as ONNX, with a manifest and test vectors, for a game engine."""
    from spacegod_agents.export import bundle

    files = list(map(str, bundle.export(controller, out, task, seed, {"scenario": scenario} | settings(set_))))
    report(as_json, {"files": files}, files)


for command in list_, demo, train, evaluate, battle, play, replay, export:
    app.command(command.__name__.rstrip("_"))(command)


def main() -> None:
    remember_compilations()
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="spacegod", standalone_mode=False))
    except (SpaceGodError, OSError) as error:
        fail(str(error))
    except (KeyboardInterrupt, typer.Abort):
        fail("stopped", status=130)
    except typer.TyperException as error:
        fail(f"{error.format_message().rstrip('.')}; see spacegod --help")
