"""The colours, as red, green and blue from 0 to 1. Blue against orange suits every kind of colour blindness."""

import numpy as np

Colour = tuple[float, float, float]

SIDES = np.array([(0.25, 0.6, 1.0), (1.0, 0.42, 0.18), (0.85, 0.8, 0.2), (0.75, 0.45, 1.0)])
PAINTS = {"hull": (0.74, 0.77, 0.82), "dark": (0.36, 0.38, 0.44), "glass": (0.1, 0.75, 0.8), "drive": (0.3, 0.3, 0.34)}

INK = 0.88, 0.94, 1.0
DIM = 0.55, 0.63, 0.74
PANEL = 0.02, 0.04, 0.08
GOOD = 0.4, 1.0, 0.65
CAUTION = 1.0, 0.85, 0.3
DANGER = 1.0, 0.3, 0.3
SHIELD = 0.35, 0.8, 1.0


def of_sides(sides: list[int]) -> np.ndarray:
    """(seats, 3)"""
    colours: np.ndarray = SIDES[np.mod(sides, len(SIDES))]
    return colours
