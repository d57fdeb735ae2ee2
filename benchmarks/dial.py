"""Measure a learned dial, print the figures of docs/learned-pilot.md, and draw its rating against skill."""

import argparse
from pathlib import Path

import numpy as np

from spacegod_env.dogfight.craft import CRAFT, craft
from spacegod_env.dogfight.doctrine.habits import STYLES
from spacegod_training import charts
from spacegod_training.evaluation import evaluate
from spacegod_training.flying import LABELS
from spacegod_training.pictures import rendered
from spacegod_training.tournament import tournament

SKILLS = np.linspace(0, 1, 11).round(1)
UNSEEN = (0.5, 0.5), (0.5, 2), (2, 0.5), (2, 2), (1.4, 0.55)  # multiples of the fighter's speed and turn rate
DUELS = 2000


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def ladder(dial: str, picture: Path | None) -> None:
    result = tournament("duel", [f"{dial}:{skill:g}" for skill in SKILLS], DUELS)
    row("", "Elo", "95% interval", "score", *LABELS.values())
    for standing in result.standings:
        row(standing.name, *standing.shown(), *standing.flying.shown())
    ratings = [standing.rating for standing in result.standings[: len(SKILLS)]]
    off = np.abs(ratings - np.polyval(np.polyfit(SKILLS, ratings, 1), SKILLS)).max()
    draws = [pairing.draws / DUELS for pairing in result.pairings]
    print(f"least step {np.diff(ratings).min():.0f}, span {np.ptp(ratings):.0f}, furthest from a line {off:.0f}")
    print(f"draws {np.mean(draws):.1%}, and {max(draws):.1%} in the worst pairing")
    if picture:
        picture.write_bytes(rendered(charts.dials(result), "png"))


def hulls(dial: str, picture: Path | None) -> None:
    figures, names = craft("fighter").figures, [f"{dial}:{skill:g}" for skill in SKILLS]
    row("speed, turn", *(f"{skill:g}" for skill in SKILLS), "least step")
    for speed, turn in UNSEEN:
        params = {"top_speed": speed * figures["top_speed"], "turn_rate": turn * figures["turn_rate"]}
        result = tournament("duel", names, DUELS, options={"params": params}, yardsticks=False)
        ratings = np.array([standing.rating for standing in result.standings])
        row(f"{speed:g}, {turn:g}", *(f"{each:,.0f}" for each in ratings - ratings[0]), f"{np.diff(ratings).min():.0f}")


def against(first: str, second: str, task: str = "duel", **options: object) -> None:
    result = evaluate(task, first, second, DUELS, options=options)
    where = ", ".join([task, *map(str, options.values())])
    row(first, second, where, f"{result.score:.3f}", f"{result.wins / DUELS:.1%}", f"{result.mean_seconds:.0f} s")


def rivals(dial: str, picture: Path | None) -> None:
    row("pilot", "against", "in", "score", "kills", "a fight")
    for rival in f"{dial}:0", *(f"scripted:1:{style}" for style in STYLES), "idle", "fleeing", "reference":
        against(f"{dial}:1", rival)
    for rival in "scripted:0", "idle", "reference":
        against(f"{dial}:0", rival)


def seats(dial: str, picture: Path | None) -> None:
    row("pilot", "against", "in", "score", "kills", "a fight")
    for options in (
        *({"ship": ship} for ship in CRAFT if ship != "fighter"),
        {"weapons": "guns"},
        {"mount": "gimballed"},
    ):
        against(f"{dial}:1", "scripted:1", **options)
    against(f"{dial}:1", "scripted:1", "furball")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (ladder, hulls, rivals, seats)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dial", default="learned", help="or a run folder")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--picture", type=Path, help="a PNG file to draw, such as docs/dial.png")
    arguments = parser.parse_args()
    for name in arguments.only:
        parts[name](arguments.dial, arguments.picture)
        print()
