"""`spacegod evaluate`."""

from dataclasses import asdict
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

from spacegod_env.api.making import DEFAULT_CONTROLLER
from spacegod_env.api.sorties import Sortie, crewed
from spacegod_env.cli.console import Json, ScenarioFile, Seed, TaskOptions, report, settings, showing_progress, table
from spacegod_env.core.errors import SpaceGodError
from spacegod_training.evaluation import Result, SoloEvaluation, evaluate_solo
from spacegod_training.flying import LABELS
from spacegod_training.tournament import Tournament, tournament
from spacegod_training.venue import has_two_sides


def evaluate(
    task: Annotated[str, Argument(help="A task's id or short name.")],
    controllers: Annotated[list[str], Argument(help="Any number for a task with two sides, or else one.")],
    episodes: Annotated[int, Option(help="In each pairing. Each start is played from both sides.")] = 1000,
    seed: Seed = 0,
    scenario: ScenarioFile = None,
    set_: TaskOptions = None,
    yardsticks: Annotated[bool, Option(help="Add scripted:0 as the anchor, and place your pilots on the dial.")] = True,
    page: Annotated[Path | None, Option("--report", help="Also write one HTML page, with plots.")] = None,
    record: Annotated[Path | None, Option(help="Also write a replay of each pairing, in this folder.")] = None,
    as_json: Json = False,
) -> None:
    """Rate controllers in a round robin, or try one at a task for one side."""
    options = {"scenario": scenario} | settings(set_)
    if record is not None:
        record.expanduser().mkdir(parents=True, exist_ok=True)
    if len(controllers) == 1 and not has_two_sides(task, options):
        if page is not None:
            raise SpaceGodError(f"--report is for a task with two sides, and {task} has one")
        with showing_progress("evaluating", episodes) as show:
            solo = evaluate_solo(task, controllers[0], episodes, seed, options, show)
        report(as_json, asdict(solo), [_solo_line(solo)])
        record_each(task, [{"allies": controllers[0]}], options, seed, record)
        return
    if page is not None:
        from spacegod_training.report import check_destination, write_report

        check_destination(page)
    with showing_progress("evaluating", 1) as show:
        result = tournament(task, controllers, episodes, seed, options, show, yardsticks)
    figures, lines = asdict(result), _tournament_lines(result)
    if len(controllers) == 2:
        figures |= {name: getattr(result.pairings[0], name) for name in Result.__annotations__}
        lines = [result_line(result.pairings[0], *controllers), "", *lines]
    report(as_json, figures, lines)
    if page is not None:
        write_report(result, page)
    rivals = controllers if len(controllers) > 1 else [*controllers, DEFAULT_CONTROLLER]
    record_each(task, [{"allies": a, "opponent": b} for a, b in combinations(rivals, 2)], options, seed, record)


def record_each(
    task: str, pairings: list[dict[str, str]], options: dict[str, Any], seed: int, folder: Path | None
) -> None:
    for crews in pairings if folder else ():
        sortie = Sortie(crewed(task, crews["allies"], options | crews, ()), seed, folder)
        sortie.fly_out()
        assert sortie.recorder is not None
        echo(f"{' against '.join(crews.values())}: {sortie.recorder.paths[0]}", err=True)


def result_line(result: Result, first: object, second: object) -> str:
    low, high = result.score_ci95
    return (
        f"{first} scores {result.score:.3f} against {second} (95% interval {low:.3f} to {high:.3f}): "
        f"{result.wins:,} wins, {result.losses:,} losses, {result.draws:,} draws, {result.mean_seconds:.1f} s a fight"
    )


def _solo_line(result: SoloEvaluation) -> str:
    low, high = result.success_ci95
    mean = "" if result.measure_mean is None else f"; mean {result.measure} {result.measure_mean:.1f}"
    return (
        f"{result.controllers[0]['name']} succeeds {result.success_rate:.1%} of the time "
        f"(95% interval {low:.1%} to {high:.1%}): {result.failures:,} failures, {result.timeouts:,} timeouts{mean}"
    )


def _tournament_lines(result: Tournament) -> list[str]:
    ranked = result.ranked()
    lines = table(["Elo", "95% interval", "score"], [(each.name, each.shown()) for each in ranked])
    if flown := [(each.name, each.flying.shown()) for each in ranked if each.flying]:
        lines += ["", *table([label.replace(" ", "\n").replace("\na\n", " a\n") for label in LABELS.values()], flown)]
    verdicts = [f"{each.name} {each.dial.verdict()}" for each in ranked if each.dial]
    return [*lines, "", *verdicts] if verdicts else lines
