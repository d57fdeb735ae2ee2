"""Print the tables of docs/captains.md and docs/warships.md: what each habit is worth, and class against class."""

import argparse
from collections.abc import Iterator
from itertools import combinations

from spacegod_env.broadside.designs import stock_design
from spacegod_env.broadside.doctrine.habits import HABITS
from spacegod_env.cli.console import remember_compilations
from spacegod_training.battles import fight

FLEET = "1 command, 2 cruiser, 1 frigate, 4 destroyer"
ARENAS = {"broadside": {}, "fleet-battle": {"blue": FLEET, "red": FLEET}}
WARSHIPS = ("corvette", "frigate", "destroyer", "cruiser", "command", "battleship", "gate_breaker", "carrier")
BUDGET = 1020  # millions of credits a side, which every class can spend to within 6%
ACE = "scripted:1"


def ablations(battles: int) -> Iterator[str]:
    def row(name: str, blue: str, params: dict[str, float] | None = None) -> str:
        cells = []
        for task, options in ARENAS.items():
            if params and not options:
                cells.append("")
                continue
            fought = fight(blue, ACE, battles, options=options | {"params": params or {}}, task=task)
            cells.append("{:.2f} ({:.2f} to {:.2f})".format(fought.score, *fought.score_ci95))
        return f"| {name} | {' | '.join(cells)} |"

    yield "| Without | Broadside | FleetBattle |\n|---|--:|--:|"
    yield row("nothing", ACE)
    for habit in HABITS:
        yield row(habit, f"{ACE}:no-{habit}")
    yield row("its command ship's suite", ACE, {"blue.suites": 0})
    yield row("every habit (`scripted:0`)", "scripted:0")


def classes(battles: int) -> Iterator[str]:
    """A carrier's price includes its craft, flown by the same script as the ships."""
    sides = {name: f"{round(BUDGET / stock_design(name).price)} {name}" for name in WARSHIPS}
    scores = {}
    for first, second in combinations(WARSHIPS, 2):
        options = {"blue": sides[first], "red": sides[second], "boarding": False}
        options |= {"pilots": ACE} if second == "carrier" else {}
        scores[first, second] = fight(ACE, ACE, battles, options=options).score
        scores[second, first] = 1 - scores[first, second]
    yield f"| | {' | '.join(WARSHIPS)} |\n|---|{'--:|' * len(WARSHIPS)}"
    for first in WARSHIPS:
        cells = ("" if first == second else f"{scores[first, second]:.2f}" for second in WARSHIPS)
        yield f"| {sides[first]} | {' | '.join(cells)} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["ablations", "classes"])
    parser.add_argument("--battles", type=int, default=480, help="for each figure")
    arguments = parser.parse_args()
    remember_compilations()
    for line in globals()[arguments.table](arguments.battles):
        print(line, flush=True)
