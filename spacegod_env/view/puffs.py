"""The two things that linger: puffs and streaks, as rows of an array."""

from typing import Any

import numpy as np

from spacegod_env.view.meshes import unit

# A puff is a glow that drifts, swells and fades. One that rides a seat is placed from that ship.
FADING = [("born", "f4"), ("life", "f4"), ("colour", "3f4")]
PUFF = np.dtype([*FADING, ("at", "3f4"), ("drift", "3f4"), ("radii", "2f4"), ("rides", "i4")])
STREAK = np.dtype([*FADING, ("ends", "(2,3)f4"), ("width", "f4")])

FIRE, WHITE_HOT, SMOKE, FLARE = (1.0, 0.5, 0.15), (1.0, 0.95, 0.8), (0.42, 0.4, 0.38), (1.0, 0.9, 0.55)


def rows_of(kind: np.dtype[Any], count: int, /, **columns: Any) -> np.ndarray:
    rows = np.zeros(count, kind)
    for name, values in ({"rides": -1} | columns if kind is PUFF else columns).items():
        rows[name] = values
    return rows


def burst(dice: np.random.Generator, count: int, at: Any, drift: Any, speed: float, **looks: Any) -> np.ndarray:
    """Puffs that fly apart from a point."""
    scatter = unit(dice.normal(size=(count, 3))) * dice.uniform(0.3, 1, (count, 1)) * speed
    return rows_of(PUFF, count, at=at, drift=drift + scatter, **looks)
