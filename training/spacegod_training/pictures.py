"""The learning curve, and a fight from beginning to end."""

from io import BytesIO
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from spacegod_env.core.files import write_atomically
from spacegod_training.fights import Fight
from spacegod_training.runs import History

COLOURS = ("#1f6fd0", "#d1342b")  # of the sides
CURVES = {"score": "score (a draw is a half)", "return": "return", "length": "episode length (decisions)"}


def draw_curve(history: History, path: Path) -> None:
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    steps = np.divide(history["steps"], 1e6)
    for axes, (name, title) in zip(figure.subplots(1, len(CURVES)), CURVES.items(), strict=True):
        known = ~np.isnan(history[name])
        axes.plot(steps[known], np.array(history[name])[known], color=COLOURS[0])
        axes.set(title=title, xlabel="million steps", ylim=(-0.02, 1.02) if name == "score" else None)
        tidy(axes)
    _save(figure, path)


def draw_fight(fight: Fight, names: tuple[str, str], path: Path) -> None:
    figure = Figure(figsize=(11, 6.5), layout="constrained")
    panels = figure.subplot_mosaic([["tracks", "health"], ["tracks", "distance"]], width_ratios=(2, 1))
    flat = _flattened(fight.position)
    strength = 50 * (fight.hull + fight.shield)
    for side, (name, colour) in enumerate(zip(names, COLOURS, strict=True)):
        _draw_track(panels["tracks"], flat[:, side], fight, side, name)
        hit = np.flatnonzero(np.diff(strength[:, side]) < 0) + 1
        shots = np.stack([flat[hit - 1, 1 - side], flat[hit, side]], axis=1)
        panels["tracks"].add_collection(LineCollection(list(shots), colors=COLOURS[1 - side], lw=0.6, alpha=0.4))
        panels["health"].plot(fight.seconds, 100 * fight.hull[:, side], color=colour)
        panels["health"].plot(fight.seconds, 100 * fight.shield[:, side], color=colour, linestyle=":")
    panels["tracks"].set(title="tracks, marked each second; thin lines are hits", xlabel="m", ylabel="m")
    panels["tracks"].set_aspect("equal", adjustable="datalim")
    for label in panels["tracks"].legend(frameon=False).get_texts():
        label.set_parse_math(False)
    panels["health"].set(title="hull and shield (dotted), %", ylim=(-2, 102))
    panels["distance"].plot(fight.seconds, np.linalg.norm(np.diff(fight.position, axis=1)[:, 0], axis=-1), color="0.3")
    panels["distance"].set(title="distance, m", xlabel="seconds", ylim=(0, None))
    verdict = {1: f"{names[0]} wins", -1: f"{names[1]} wins", 0: "a draw"}[fight.outcome]
    figure.suptitle(f"{verdict} after {fight.seconds[-1]:.1f} s", parse_math=False)
    for axes in panels.values():
        tidy(axes)
    _save(figure, path)


def _flattened(position: np.ndarray) -> np.ndarray:
    """Space has no up, so look from the side that shows the most."""
    centred = position - position.mean(axis=(0, 1))
    flat: np.ndarray = centred @ np.linalg.svd(centred.reshape(-1, 3), full_matrices=False).Vh[:2].T
    return flat


def _draw_track(axes: Axes, track: np.ndarray, fight: Fight, side: int, name: str) -> None:
    every_second = round(1 / fight.seconds[1])
    axes.plot(*track.T, color=COLOURS[side], label=name, marker=".", markevery=every_second)
    axes.annotate("start", track[0], color=COLOURS[side], xytext=(5, 5), textcoords="offset points")
    axes.plot(*track[-1], color=COLOURS[side], marker="o" if fight.hull[-1, side] > 0 else "X", markersize=11)


def tidy(axes: Axes) -> None:
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)


def rendered(figure: Figure, form: str) -> bytes:
    picture = BytesIO()
    figure.savefig(picture, format=form, dpi=100)
    return picture.getvalue()


def _save(figure: Figure, path: Path) -> None:
    write_atomically(path, rendered(figure, "png"))
