"""How a controller flies, from the logbooks of its fights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np


def figure(label: str, form: str) -> Any:
    return field(metadata={"label": label, "form": form})


@dataclass(frozen=True)
class Flying:
    accuracy: float | None = figure("accuracy", ".0%")  # None if it never fired
    on_the_tail: float = figure("time on the tail", ".0%")
    jinks: float = figure("jinks a minute", ".1f")
    head_on_passes: float = figure("head-on passes a fight", ".2f")
    retreats: float = figure("retreats a fight", ".2f")
    closest_pass: float = figure("closest pass, m", ",.0f")  # the median of each fight's, averaged over its pairings
    collisions: float = figure("fights with a collision", ".1%")
    twitches: float = figure("twitches a minute", ".1f")

    def shown(self) -> list[str]:
        return ["none" if value is None else format(value, FORMS[name]) for name, value in vars(self).items()]


LABELS, FORMS = ({each.name: each.metadata[part] for each in fields(Flying)} for part in ("label", "form"))


def totals(logbook: Mapping[str, np.ndarray]) -> dict[str, float]:
    """One match's entries, as a fight's."""
    return {name: float((np.median if name == "closest" else np.mean)(entry)) for name, entry in logbook.items()}


def how_it_flies(matches: Sequence[Mapping[str, float]]) -> Flying | None:
    if not matches[0]:
        return None
    fight = {name: float(np.mean([match[name] for match in matches])) for name in matches[0]}
    seconds = max(fight["seconds"], 1e-9)
    return Flying(
        accuracy=fight["hits"] / fight["rounds"] if fight["rounds"] else None,
        on_the_tail=fight["on_the_tail"] / seconds,
        jinks=60 * fight["jinks"] / seconds,
        head_on_passes=fight["head_on_passes"],
        retreats=fight["retreats"],
        closest_pass=fight["closest"],
        collisions=fight["collided"],
        twitches=60 * fight["twitches"] / seconds,
    )
