"""What every HUD is made of."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spacegod_env.view import palette
from spacegod_env.view.cameras import Eye
from spacegod_env.view.canvas import Canvas
from spacegod_env.view.meshes import unit
from spacegod_env.view.moments import Moment
from spacegod_env.view.palette import CAUTION, DIM, GOOD, INK, PANEL, SHIELD

MARGIN = 24.0
DISTANT = 1e6  # m at which a direction is marked
POINTER_RING = 0.36  # of the picture's height, from its centre
DIAMOND = np.array([(0, -1), (1, 0), (0, 1), (-1, 0), (0, -1)])
CROSS = np.array([[(1, 0), (1, 0)], [(-1, 0), (-1, 0)], [(0, 1), (0, 1)], [(0, -1), (0, -1)]])
CORNERS = np.array([(x, y) for x in (-1, 1) for y in (-1, 1)])[:, None]
CANOPY = np.array([(-0.7, 1.05), (-0.62, 0.62), (-0.3, 0.8), (0.3, 0.8), (0.62, 0.62), (0.7, 1.05)])  # half-heights
STRUTS = np.array([[(side * 0.62, 0.62), (side * 0.95, -0.55), (side * 0.7, -1.05)] for side in (-1, 1)])


def metres(distance: float) -> str:
    return f"{distance:,.0f} m" if abs(distance) < 1000 else f"{distance / 1000:,.1f} km"


@dataclass
class Hud:
    canvas: Canvas
    moment: Moment
    eye: Eye
    seat: int
    inside: bool
    gauges: float = 0  # drawn so far, from the bottom up
    warnings: int = 0

    @property
    def ship(self) -> int:
        return self.moment.ship_of(self.seat)

    @property
    def position(self) -> np.ndarray:
        position: np.ndarray = self.moment.now.ships.position[self.ship]
        return position

    def read(self, name: str) -> float:
        return self.moment.reading(self.seat, name)

    def place(self, point: np.ndarray) -> np.ndarray | None:
        """Where a point of the world is on the canvas, if it is."""
        ahead, *across = self.eye.axes @ (point - self.eye.position)
        offset = np.array(across) * self.eye.focus / self.canvas.scale / max(ahead, 1e-9)
        return self.canvas.centre + offset if (np.abs(offset) < self.canvas.centre).all() else None

    def apparent(self, size: float, point: np.ndarray) -> float:
        """Units of the canvas that `size` metres take up there."""
        return float(size * self.eye.focus / self.canvas.scale / (np.linalg.norm(point - self.eye.position) + 1.0))

    def pointer(self, point: np.ndarray, colour: Sequence[float], size: float = 9.0, label: str = "") -> None:
        """A chevron on the way to turn for a point."""
        way = unit(self.eye.axes[1:] @ (point - self.eye.position) + 1e-6)
        at, aside = self.canvas.centre + way * POINTER_RING * self.canvas.height, way[::-1] * [1, -1]
        self.canvas.path(at + size * np.array([aside - way, 0.6 * way, -aside - way]), colour, size / 4)
        if label:
            x, y = at - way * [48, 30]
            self.canvas.text(label, x, y + 5, 13, colour, "centre")

    def brackets(self, at: np.ndarray, half: float, colour: Sequence[float], wide: float = 1.0) -> None:
        for arm in (1, 0), (0, 1):
            self.canvas.lines(
                at + CORNERS * ([half * wide, half] - np.array([(0, 0), arm]) * min(half / 2, 10)), colour, 2
            )

    def mark(self, point: np.ndarray, radius: float, colour: Sequence[float], label: str) -> np.ndarray | None:
        """Brackets round something to fly at, or a pointer to it. Returns its place."""
        if (at := self.place(point)) is None:
            self.pointer(point, colour, 13, label)
        elif (half := max(self.apparent(radius, point), 16.0)) < 150:
            self.brackets(at, half, colour)
            self.canvas.text(label, at[0], at[1] + half + 30, 13, colour, "centre")
        return at

    def boresight(self, distance: float = DISTANT) -> None:
        """`distance` is where it is true, since the eye may not be at the gun."""
        if (at := self.place(self.position + self.moment.axes[self.seat, 0] * distance)) is not None:
            self.canvas.lines(at + CROSS * [[5], [14]], INK, 2)

    def velocity_marker(self, velocity: np.ndarray) -> None:
        """A ring with wings on the way that it moves, and a crossed one on the way that it has come."""
        if np.linalg.norm(velocity) < 0.5:
            return
        if (at := self.place(self.position + unit(velocity) * DISTANT)) is not None:
            self.canvas.circle(at, 6, GOOD, alpha=0.6)
            self.canvas.lines(at + CROSS[[0, 1, 3]] * [[6], [13]], GOOD, alpha=0.6)
        elif (at := self.place(self.position - unit(velocity) * DISTANT)) is not None:
            self.canvas.circle(at, 7, GOOD, alpha=0.7)
            self.canvas.lines(at + CORNERS * [[0], [5]], GOOD, alpha=0.7)

    def others(self) -> None:
        """An icon for each other ship that is too far to make out."""
        ships, liveries = self.moment.now.ships, palette.of_sides(self.moment.cast.sides)
        for seat in np.flatnonzero(ships.hull > 0).tolist():
            point, friend = ships.position[seat], self.moment.cast.sides[seat] == self.moment.cast.sides[self.seat]
            if seat in (self.ship, ships.target[self.seat]):
                continue
            if (at := self.place(point)) is None:
                if not friend:
                    self.pointer(point, liveries[seat], 6)
            elif self.apparent(self.moment.cast.model_of(seat).length, point) < 22:
                icon = np.array([(-7, -8), (0, -14), (7, -8)]) if friend else DIAMOND * 9
                self.canvas.path(at + icon, liveries[seat])

    def gauge(self, name: str, share: float | None, colour: Sequence[float], note: str = "") -> None:
        y, self.gauges = self.canvas.height - MARGIN - 22 * self.gauges, self.gauges + 1
        self.canvas.text(name, MARGIN, y, 13, DIM)
        if share is None:
            self.canvas.text(note, MARGIN + 80, y, 13, colour)
            return
        self.bar(MARGIN + 80, y - 10, 130, share, colour)
        if note:
            self.canvas.text(note, MARGIN + 218, y, 13)

    def bar(self, x: float, y: float, width: float, share: float, colour: Sequence[float], height: float = 10) -> None:
        self.canvas.panel(x, y, width, height, DIM, 0.25)
        self.canvas.panel(x, y, width * float(np.clip(share, 0, 1)), height, colour)

    def flight_gauges(self) -> None:
        speed = float(np.linalg.norm(self.moment.now.ships.velocity[self.seat]))
        self.gauge("BOOST", self.read("flight.boost"), CAUTION)
        self.gauge("SPEED", speed / max(self.read("flight.top_speed"), 1.0), INK, f"{speed:,.0f} m/s")

    def warn(self, words: str, colour: Sequence[float]) -> None:
        self.canvas.text(words, self.canvas.centre[0], 128 + 28 * self.warnings, 22, colour, "centre")
        self.warnings += 1

    def title(self, words: str) -> None:
        """Who is followed, the clock, and how things stand."""
        member, (minutes, seconds) = (
            self.moment.cast.members[self.seat],
            divmod(self.moment.past[-1].seconds + 0.01 if self.moment.now.over else self.moment.now.seconds + 0.01, 60),
        )
        name = self.moment.cast.model_of(self.ship).name.replace("_", " ")
        self.canvas.text(
            f"{member.pilot[-40:]}  ·  {name}", MARGIN, MARGIN + 12, 15, palette.of_sides([member.side])[0]
        )
        self.canvas.text(f"{minutes:.0f}:{int(seconds):02}", self.canvas.centre[0], MARGIN + 12, 15, DIM, "centre")
        self.canvas.text(words, self.canvas.centre[0], MARGIN + 38, 18, INK, "centre")

    def card(self, target: int, shield: float) -> None:
        """Who the target is, and what it has left."""
        cast, right = self.moment.cast, self.canvas.width - MARGIN
        name = f"{cast.members[target].pilot[-40:]}  ·  {cast.model_of(target).name.replace('_', ' ')}"
        self.canvas.text(name, right, MARGIN + 12, 15, palette.of_sides(cast.sides)[target], "right")
        self.bar(right - 160, MARGIN + 22, 160, shield, SHIELD, 7)
        self.bar(right - 160, MARGIN + 33, 160, self.moment.now.ships.hull[target], INK, 7)

    def canopy(self) -> None:
        if self.inside:
            for frame in CANOPY, *STRUTS:
                points = self.canvas.centre + frame * self.canvas.height / 2 * [1.25, 1]
                self.canvas.path(points, PANEL, 14)
                self.canvas.path(points, DIM, 2, 0.6)

    def radar(self, points: np.ndarray, colours: np.ndarray, reach: float) -> None:
        """The hull's own plane, seen from behind and above. A stalk rises or falls to each contact."""
        radii = np.array([96.0, 52.0])
        centre = np.array([self.canvas.width, self.canvas.height - 20]) - MARGIN - radii
        for share in 0.5, 1.0:
            self.canvas.circle(centre, radii * share, DIM, 1, 0.6)
        self.canvas.lines(centre + np.array([[(0, 0), (side, -0.78)] for side in (-0.62, 0.62)]) * radii, DIM, 1, 0.6)
        own = (points - self.position) @ self.moment.axes[self.ship].T / reach
        # The root spreads out what is near, and what is out of reach stays on the rim.
        own = unit(own) * np.sqrt(np.minimum(np.linalg.norm(own, axis=-1, keepdims=True), 1.0))
        feet = centre + own[:, [1, 0]] * [1, -1] * radii
        heads = feet + own[:, 2:] * [0, 46]
        self.canvas.lines(np.stack([feet, heads], axis=1), colours, 1, 0.8)
        self.canvas.lines(heads[:, None] + [(-3, 0), (3, 0)], colours, 6)
