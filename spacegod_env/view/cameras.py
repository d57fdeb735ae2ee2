"""Where the picture is taken from."""

from collections.abc import Callable
from dataclasses import dataclass
from math import exp, radians, tan

import numpy as np
from scipy.spatial.transform import Rotation

from spacegod_env.core.cast import Cast, Model
from spacegod_env.view.choices import CAMERAS
from spacegod_env.view.hulls import muzzles
from spacegod_env.view.meshes import QUAD, painted, unit
from spacegod_env.view.moments import Moment

FIELD = radians(58)  # from the top of the picture to the bottom

# From the hull, in its lengths, along the camera's own forward, right and down.
MOUNTS = {"chase": (-2.1, 0.0, -0.55), "cockpit": (0.0, 0.0, 0.0), "target": (-2.8, 0.7, -0.55), "wreck": (-9, 0, -1.5)}
# A capital is slender, and looks small from as far astern as a craft does.
CAPITAL_MOUNTS = MOUNTS | {"chase": (-1.2, 0.0, -0.3), "target": (-1.35, 0.0, -0.36), "wreck": (-2.0, 0.0, -0.2)}
OVER_THE_GUN = 0.3  # beams from a gun's muzzle to its gunner's eye
EASE = {"chase": 9.0, "aim": 22.0, "target": 5.0, "mount": 4.0, "capital": 2.5, "abeam": 0.6, "glide": 10.0}  # 1/s
BALLS, CLEARANCE = ("station", "world"), 0.4  # landmarks that it stays out of, and by how many hull lengths
CUT = 0.5  # s; after a longer jump in time it cuts, and does not swing

HAIR = 1e-3  # m across a ribbon that is to be as thin as can be seen
ROUND_A_DISC = np.array([(0, 2), (3**0.5, -1), (-(3**0.5), -1)])  # a triangle's corners, in the disc's radii


@dataclass(frozen=True)
class Eye:
    """Everything is drawn relative to it, so a place far from the origin is as steady as any other."""

    position: np.ndarray  # (3,) m
    velocity: np.ndarray  # (3,) m/s
    axes: np.ndarray  # (3, 3) its forward, right and down
    size: tuple[int, int]  # pixels

    @property
    def focus(self) -> float:
        """Pixels for each unit of tangent."""
        return self.size[1] / 2 / tan(FIELD / 2)

    def loses(self, point: np.ndarray, centre: np.ndarray, radius: float) -> bool:
        """Whether a ball stands between it and a point."""
        sight, ball = point - self.position, centre - self.position
        along = np.clip(ball @ unit(sight), 0.0, np.linalg.norm(sight))
        return bool(np.linalg.norm(ball - along * unit(sight)) < radius)

    def discs(self, centres: np.ndarray, radii: np.ndarray, colours: np.ndarray, least: float = 2.5) -> np.ndarray:
        """Vertices of `glows` that face it, at least `least` pixels in radius."""
        offsets = centres - self.position
        radii = np.maximum(radii, np.linalg.norm(offsets, axis=-1) * least / self.focus)
        points = offsets[:, None] + radii[:, None, None] * (ROUND_A_DISC @ self.axes[1:])
        return np.hstack([painted(points, colours[:, None]), np.tile(0.5 + ROUND_A_DISC / 2, (len(points), 1))])

    def ribbons(self, ends: np.ndarray, widths: np.ndarray, colours: np.ndarray) -> np.ndarray:
        """Vertices of strips that face it, at least 1.5 pixels wide unless they come to a point.

        Each array is (strips, 2 ends, ...).
        """
        offsets = ends - self.position
        least = np.linalg.norm(offsets, axis=-1) * 1.5 / self.focus
        half = np.where(widths > 0, np.maximum(widths, least), 0.0)[..., None] / 2
        aside = unit(np.cross(offsets[:, 0], offsets[:, 1]))[:, None] * half
        corners = np.concatenate([offsets + aside, (offsets - aside)[:, ::-1]], axis=1)
        return painted(corners[:, QUAD], colours[:, np.array([0, 1, 1, 0])[QUAD]])


def turned(axes: np.ndarray, right: float, down: float) -> np.ndarray:
    """Axes swung about their own, by radians."""
    swung: np.ndarray = Rotation.from_rotvec([0.0, -down, right]).as_matrix().T @ axes
    return swung


def eased(axes: np.ndarray, wanted: np.ndarray, share: float) -> np.ndarray:
    part = Rotation.from_rotvec(Rotation.from_matrix(wanted.T @ axes).as_rotvec() * share)
    swung: np.ndarray = axes @ part.as_matrix().T
    return swung


def facing(axes: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """Axes that look along a direction, rolled as little as can be from these."""
    forward = unit(direction)
    right = unit(np.cross(axes[2] + 1e-4 * axes[0], forward))
    return np.array([forward, right, np.cross(forward, right)])


def gunners_perch(model: Model, gun: int) -> np.ndarray:
    """A gunner's eye in the hull's own frame: out from the muzzle, and a little above the line of fire."""
    return np.asarray(
        muzzles(model)[gun] + OVER_THE_GUN * model.beam * unit(np.subtract(model.guns[gun].axis, [0, 0, 0.5]))
    )


def usual_camera(cast: Cast, seat: int) -> str:
    """A capital fights abeam, so from astern of it the foe would be out of sight."""
    return "target" if cast.company_of(seat).game in ("captain", "admiral") else "chase"


class Camera:
    """It follows one seat. The free one circles it, until it is moved away."""

    def __init__(self, mode: str = "chase", seat: int = 0) -> None:
        self.mode, self.seat, self.chosen = mode, seat, mode
        self.axes, self.mount, self.reach = np.eye(3), np.zeros(3), 4.0  # the last two in hull lengths
        self.adrift: np.ndarray | None = None  # where it is, once it has left the ship
        self.gun: int | None = None  # which of the ship's it looks from, whatever its mode
        self._seconds, self._eye = -np.inf, np.zeros(3)
        self._left: np.ndarray | None = None  # where it was, if it is to glide from there
        self._short = np.zeros(3)  # m by which that glide has yet to arrive

    def follow(self, seat: int) -> None:
        self.seat, self.adrift, self.gun, self._seconds, self._left = seat, None, None, -np.inf, None

    def glide(self) -> None:
        """To the seat that it has just been given, and do not cut."""
        self._left = self._eye + self._short

    def rejoin(self, seat: int) -> None:
        """Follow a seat in the mode that was last chosen, whatever drag or move has freed it since."""
        self.mode = self.chosen
        self.follow(seat)

    def next_mode(self) -> None:
        self.chosen = CAMERAS[(CAMERAS.index(self.mode) + 1) % len(CAMERAS)]
        gun = self.gun
        self.rejoin(self.seat)
        self.gun = gun

    def look(self, right: float, down: float) -> None:
        self.mode, self.axes = "free", turned(self.axes, right, down)

    def zoom(self, notches: float) -> None:
        self.mode, self.reach = "free", float(np.clip(self.reach * 0.8**notches, 1.0, 1000.0))

    def swim(self, metres: np.ndarray) -> None:
        """Along its own axes."""
        self.mode, self.adrift = "free", (self._eye if self.adrift is None else self.adrift) + metres @ self.axes

    def inside(self, moment: Moment) -> bool:
        return self.mode == "cockpit" and self.gun is None and moment.now.ships.hull[moment.ship_of(self.seat)] > 0

    def eye(self, moment: Moment, size: tuple[int, int], aim: np.ndarray | None = None) -> Eye:
        """`aim` is the axes that a person looks along, which the chase camera takes up."""
        ships, seat, passed = moment.now.ships, moment.ship_of(self.seat), moment.now.seconds - self._seconds
        self._seconds = float(moment.now.seconds)
        if cut := not -1e-3 <= passed <= CUT:
            self.axes = self.axes if self.mode == "free" and np.isfinite(passed) else moment.axes[seat]

        def share(name: str) -> float:
            return 1.0 if cut else 1 - exp(-EASE[name] * max(passed, 0.0))

        self._swing(moment, seat, aim, share)
        if self.adrift is not None:
            return Eye(self.adrift, np.zeros(3), self.axes, size)
        length = moment.cast.model_of(seat).length
        self._eye = ships.position[seat] + self.mount * length @ self.axes
        for ball in (landmark for kind, landmark in moment.now.landmarks.items() if kind in BALLS):
            away, least = self._eye - ball.position[seat], ball.radius[seat] + CLEARANCE * length
            if np.linalg.norm(away) < least and self.mount.any():
                self._eye = ball.position[seat] + unit(away) * least
        self._short = self._short * (1 - share("glide")) if self._left is None else self._left - self._eye
        self._left = None
        return Eye(self._eye + self._short, ships.velocity[seat], self.axes, size)

    def _swing(self, moment: Moment, ship: int, aim: np.ndarray | None, share: Callable[[str], float]) -> None:
        """Its axes and its mount. `share` says how much of the way each kind of easing goes in this picture."""
        ships, hull, model, capital = (
            moment.now.ships,
            moment.axes[ship],
            moment.cast.model_of(ship),
            moment.cast.capitals[ship],
        )
        mounts, girth = (CAPITAL_MOUNTS, 0.85 + model.beam / model.length) if capital else (MOUNTS, 1.0)
        if self.gun is not None and aim is not None:
            self.axes, self.mount = aim, aim @ (gunners_perch(model, self.gun) @ hull) / model.length
        elif self.mode == "free":
            astern = np.multiply(mounts["chase"], girth * max(self.reach, 2.5) / 4)
            self.mount = astern if capital else np.array([-self.reach, 0.0, 0.0])
        elif ships.hull[ship] <= 0:
            self.mount = self.mount + (mounts["wreck"] - self.mount) * share("mount")
            if capital:
                self.axes = eased(self.axes, facing(self.axes, hull[1]), share("abeam"))
        else:
            self.mount = np.array(mounts[self.mode]) * girth
            if self.mode == "cockpit":
                self.axes = hull
            elif self.mode == "target" and ships.target[ship] >= 0:
                line = unit(ships.position[ships.target[ship]] - ships.position[ship])
                # A capital is steered from this view, so its deck stays below where that does not spin the picture.
                upright = hull if capital and abs(line @ hull[2]) < 0.8 else self.axes
                self.axes = eased(self.axes, facing(upright, line), share("capital" if capital else "target"))
            else:
                self.axes = eased(self.axes, *((hull, share("chase")) if aim is None else (aim, share("aim"))))
