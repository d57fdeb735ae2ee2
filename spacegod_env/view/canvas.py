"""Lines, panels and text over the picture. It is 720 units high whatever its pixels, with y downward."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import matplotlib
import numpy as np
from numpy.typing import ArrayLike
from panda3d import core as p3d

from spacegod_env.view.meshes import QUAD, Mesh, painted, unit
from spacegod_env.view.palette import INK

HEIGHT = 720.0
NARROWEST = 960.0  # a narrower picture shrinks the drawing, so that it still fits
SMALLEST_TEXT = 9  # pixels
LONGEST_TEXT = 160  # characters
ALIGN = {"left": 0.0, "centre": 0.5, "right": 1.0}
CIRCLE = np.linspace(0, 2 * np.pi, 33)


@cache
def _font(pixels: int) -> p3d.DynamicTextFont:
    """A font for each size keeps small text sharp."""
    path = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
    font = p3d.DynamicTextFont(p3d.Filename.from_os_specific(str(path)))
    font.pixels_per_unit, font.scale_factor = pixels, 1
    font.minfilter = font.magfilter = p3d.SamplerState.FT_linear
    return font


class Canvas:
    def __init__(self, parent: p3d.NodePath, order: int) -> None:
        """One with a higher `order` is drawn over it, text and all."""
        self._root = parent.attach_new_node("canvas")
        self._root.set_bin("fixed", 2 * order + 1)
        self._mesh, self._labels = Mesh(self._root), list[tuple[p3d.NodePath, object]]()
        self._mesh.path.set_bin("fixed", 2 * order)
        self._mesh.path.set_transparency(True)
        self.begin((1280, 720))

    def begin(self, size: tuple[int, int]) -> None:
        self.scale = min(size[1] / HEIGHT, size[0] / NARROWEST)  # pixels for each unit
        self.width, self.height = size[0] / self.scale, size[1] / self.scale
        self.centre = np.array([self.width, self.height]) / 2
        self.written: list[str] = []
        self._panels: list[tuple[float, ...]] = []
        self._strokes: list[np.ndarray] = []

    def end(self) -> None:
        self._mesh.fill(*self._panel_vertices(), *self._stroke_vertices())
        while len(self._labels) > len(self.written):
            self._labels.pop()[0].remove_node()

    def panel(self, x: float, y: float, width: float, height: float, colour: Sequence[float], alpha: float = 1) -> None:
        self._panels.append((x, y, x + width, y + height, *colour, alpha))

    def lines(self, ends: ArrayLike, colour: ArrayLike, width: float = 1.5, alpha: float = 1.0) -> None:
        """`ends` is (..., 2, 2)."""
        ends = np.reshape(ends, (-1, 4))
        strokes = np.empty((len(ends), 9))
        strokes[:, :4], strokes[:, 4:7], strokes[:, 7:] = ends, colour, (alpha, width)
        self._strokes.append(strokes)

    def path(self, points: np.ndarray, colour: ArrayLike, width: float = 1.5, alpha: float = 1.0) -> None:
        self.lines(np.concatenate([points[:-1], points[1:]], axis=-1), colour, width, alpha)

    def circle(
        self,
        at: ArrayLike,
        radius: ArrayLike,
        colour: ArrayLike,
        width: float = 1.5,
        alpha: float = 1,
        share: float = 1,
    ) -> None:
        """Or a share of one, clockwise from the top."""
        angles = CIRCLE * share
        self.path(np.add(at, np.stack([np.sin(angles), -np.cos(angles)], axis=-1) * radius), colour, width, alpha)

    def text(
        self, words: str, x: float, y: float, size: float = 15, colour: Sequence[float] = INK, align: str = "left"
    ) -> None:
        """One line, on the baseline y. Control characters, which Panda3D would obey, become spaces."""
        words = words[:LONGEST_TEXT]
        words = words if words.isprintable() else "".join(each if each.isprintable() else " " for each in words)
        pixels, place = max(round(size * self.scale), SMALLEST_TEXT), len(self.written)
        if place == len(self._labels):
            self._labels.append((self._root.attach_new_node(p3d.TextNode("label")), None))
        (path, was), look = self._labels[place], (words, pixels, tuple(colour), align)
        label = path.node()
        if look != was:
            label.font, label.text_color = _font(pixels), (*colour, 1.0)
            label.set_wtext(words)
            path.set_scale(pixels, 1, -pixels)
            self._labels[place] = path, look
        # On whole pixels, or the letters would break up.
        shift = ALIGN[align] * label.get_width() * pixels
        path.set_pos(round(x * self.scale - shift), 0, round(y * self.scale))
        self.written.append(words)

    def _panel_vertices(self) -> list[np.ndarray]:
        panels = np.reshape(self._panels, (-1, 8))
        return [self._flat(panels[:, [[0, 1], [2, 1], [2, 3], [0, 3]]] * self.scale, panels[:, 4:8])]

    def _stroke_vertices(self) -> list[np.ndarray]:
        if not self._strokes:
            return []
        strokes = np.concatenate(self._strokes)
        start, end = strokes[:, :2] * self.scale, strokes[:, 2:4] * self.scale
        aside = unit(end - start)[:, ::-1] * [0.5, -0.5] * np.maximum(strokes[:, 8:] * self.scale, 1.0)
        return [self._flat(np.stack([start + aside, end + aside, end - aside, start - aside], axis=1), strokes[:, 4:8])]

    @staticmethod
    def _flat(corners: np.ndarray, colours: np.ndarray) -> np.ndarray:
        return painted(np.insert(corners[:, QUAD], 1, 0.0, axis=-1), colours[:, None, :3], colours[:, None, 3])
