"""The charts of a tournament."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from spacegod_agents.source import NICKNAMES
from spacegod_env.api.controllers import skill_from
from spacegod_env.core.errors import SpaceGodError, plain
from spacegod_training.flying import FORMS, LABELS
from spacegod_training.pictures import COLOURS, tidy
from spacegod_training.tournament import Standing, Tournament

LONGEST_NAME = 32  # characters on an axis


def ratings(result: Tournament) -> Figure:
    ranked = result.ranked()
    figure = Figure(figsize=(9, 0.9 + 0.3 * len(ranked)), layout="constrained")
    axes = figure.subplots()
    axes.errorbar([each.rating for each in ranked], range(len(ranked)), xerr=_reach(ranked), fmt="o", color=COLOURS[0])
    axes.set(xlabel="Elo", ylim=(len(ranked) - 0.5, -0.5))
    _name(axes.yaxis, ranked)
    tidy(axes)
    return figure


def dials(result: Tournament) -> Figure | None:
    """A line for each dial that took part at three skills or more."""
    rungs = defaultdict[str, dict[float, Standing]](dict)
    for standing in result.standings:
        dial, _, skill = NICKNAMES.get(plain(standing.name), standing.name).rpartition(":")
        with suppress(SpaceGodError):
            rungs[dial][skill_from(skill)] = standing
    lines = {dial: dict(sorted(own.items())) for dial, own in rungs.items() if len(own) >= 3}
    if not lines:
        return None
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    for dial, own in lines.items():
        skills, rated = list(own), [standing.rating for standing in own.values()]
        drawn = axes.errorbar(skills, rated, yerr=_reach(list(own.values())), fmt="o", label=_short(f"{dial}:S"))
        axes.plot(skills, np.polyval(np.polyfit(skills, rated, 1), skills), color=drawn[0].get_color(), lw=1, alpha=0.5)
    axes.set(xlabel="skill, with the best straight line", ylabel="Elo")
    for label in axes.legend(loc="upper left", frameon=False).get_texts():
        label.set_parse_math(False)
    tidy(axes)
    return figure


def scores(result: Tournament) -> Figure:
    size, ranked = len(result.standings), result.ranked()
    table = np.full((size, size), np.nan)
    for pairing in result.pairings:
        table[pairing.first, pairing.second], table[pairing.second, pairing.first] = pairing.score, 1 - pairing.score
    order = np.argsort([-standing.rating for standing in result.standings], kind="stable")
    table = table[np.ix_(order, order)]
    figure = Figure(figsize=(2.5 + 0.5 * size, 1.8 + 0.45 * size), layout="constrained")
    axes = figure.subplots()
    axes.pcolormesh(range(size), range(size), table, cmap="RdBu", vmin=-0.4, vmax=1.4)
    axes.invert_yaxis()
    for row, column in np.argwhere(~np.isnan(table)):
        axes.text(column, row, f"{table[row, column]:.2f}", ha="center", va="center", fontsize=8)
    _name(axes.yaxis, ranked)
    _name(axes.xaxis, ranked, rotation=45, ha="right")
    return figure


def flying(result: Tournament) -> Figure | None:
    ranked = result.ranked()
    if ranked[0].flying is None:
        return None
    figure = Figure(figsize=(11, 1.6 + 0.5 * len(ranked)), layout="constrained")
    for axes, (name, label) in zip(figure.subplots(2, len(LABELS) // 2, sharey=True).flat, LABELS.items(), strict=True):
        values = [getattr(standing.flying, name) or 0 for standing in ranked]
        axes.barh(range(len(ranked)), values, color=COLOURS[0])
        axes.set(title=label, xlim=(0, 1.05 * max(*values, 0.01)), ylim=(len(ranked) - 0.5, -0.5))
        if FORMS[name].endswith("%"):
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        _name(axes.yaxis, ranked)
        tidy(axes)
    return figure


def _reach(standings: Sequence[Standing]) -> np.ndarray:
    reach: np.ndarray = np.abs([np.subtract(each.rating_ci95, each.rating) for each in standings]).T
    return reach


def _name(axis: Axis, standings: Sequence[Standing], **style: Any) -> None:
    axis.set_ticks(range(len(standings)), [_short(each.name) for each in standings], parse_math=False, **style)


def _short(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else f"…{name[1 - LONGEST_NAME :]}"
