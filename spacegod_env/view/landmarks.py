"""The things that stand in a scene, by kind. Each is built at unit radius, facing along x."""

from collections.abc import Callable
from functools import partial

import numpy as np
from panda3d import core as p3d

from spacegod_env.view import palette
from spacegod_env.view.cameras import HAIR, Eye
from spacegod_env.view.meshes import Mesh, clouds, globe, painted, skin
from spacegod_env.view.sky import SUN

EDGE_SHOWS, FIELD_SHOWS = 900.0, 10_000.0  # m from which the edge of an arena can be seen, and that of a battle


def hoop(parent: p3d.NodePath, tube: float, colour: palette.Colour, stripes: int = 0) -> p3d.NodePath:
    """It shines by its own light. The tube lies outside the radius, so the opening is true."""
    around, through = np.meshgrid(np.linspace(0, 2 * np.pi, 97), np.linspace(0, 2 * np.pi, 7), indexing="ij")
    reach = 1 + tube * (1 + np.cos(through))
    points = skin(np.stack([tube * np.sin(through), reach * np.cos(around), reach * np.sin(around)], axis=-1))
    shade = skin(0.75 - 0.25 * np.cos(through)) * np.where(np.arange(96) * stripes // 96 % 2, 0.55, 1.0)[:, None, None]
    return Mesh(parent).fill(painted(points, shade[..., None] * colour)).path


def _sunlit(normals: np.ndarray) -> np.ndarray:
    return np.expand_dims(np.interp(normals @ SUN, [-1, 0, 1], [0.22, 0.35, 1.2]), -1)


def station(parent: p3d.NodePath) -> p3d.NodePath:
    """Plated, with lit bands. All of it is within the sphere that a hull must not strike."""
    whole, plates = parent.attach_new_node("station"), skin(globe(28))
    shade = np.random.default_rng(4).uniform(0.45, 0.7, (*plates.shape[:2], 1, 1))
    shade[13:15] *= 0.5
    Mesh(whole).fill(painted(plates * 0.98, shade * [1.1, 1.15, 1.25] * _sunlit(plates.mean(axis=2, keepdims=True))))
    for height in -0.62, -0.22, 0.22, 0.62:
        band = hoop(whole, 0.008, palette.GOOD if abs(height) < 0.5 else palette.CAUTION, stripes=48)
        band.set_pos_hpr_scale((0, 0, height * 0.98), (0, 0, 90), p3d.Vec3(0.975 * (1 - height**2) ** 0.5))
    return whole


def world(parent: p3d.NodePath) -> p3d.NodePath:
    points = globe(40)
    height = clouds(points, 1.8, 5)
    levels, grounds = (
        [-2, -0.1, 0.05, 0.7, 1.6],
        [(5, 25, 75), (20, 85, 140), (70, 120, 65), (140, 120, 85), (235,) * 3],
    )
    colours = np.stack([np.interp(height, levels, channel) for channel in np.transpose(grounds)], axis=-1) / 255
    return Mesh(parent).fill(painted(skin(points), skin(colours * _sunlit(points)))).path


SOLIDS: dict[str, Callable[[p3d.NodePath], p3d.NodePath]] = {
    "ring": partial(hoop, tube=0.06, colour=palette.GOOD, stripes=16),
    "later_ring": partial(hoop, tube=0.04, colour=palette.DIM, stripes=16),
    "station": station,
    "world": world,
}

_GRID = globe(36)
_WIRES = np.concatenate(
    [np.stack(ends, axis=2).reshape(-1, 2, 3) for ends in ((_GRID[:-1], _GRID[1:]), (_GRID[:, :-1], _GRID[:, 1:]))]
)


def arena(eye: Eye, centre: np.ndarray, axes: np.ndarray, shows: float = EDGE_SHOWS) -> np.ndarray:
    """The part of the edge that is near."""
    radius = np.linalg.norm(axes[0])
    if radius - np.linalg.norm(eye.position - centre) > shows:
        return np.empty((0, 7))
    ends = _WIRES * radius + centre
    light = 1 - np.linalg.norm(ends - eye.position, axis=-1) / (shows + 0.1 * radius)
    near = light.max(axis=1) > 0
    return eye.ribbons(ends[near], np.array(HAIR), light[near, :, None] * np.array(palette.DANGER))


def orbit(eye: Eye, centre: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """A dashed circle."""
    angles = np.linspace(0, 2 * np.pi, 360, endpoint=False).reshape(-1, 2, 1)
    ends = centre + np.cos(angles) * axes[1] + np.sin(angles) * axes[2]
    return eye.ribbons(ends, np.array(0.3), np.broadcast_to(np.multiply(palette.GOOD, 0.7), ends.shape))


# Each gives ribbons, from its centre and its axes times its radius.
WIRES: dict[str, Callable[[Eye, np.ndarray, np.ndarray], np.ndarray]] = {
    "arena": arena,
    "field": partial(arena, shows=FIELD_SHOWS),
    "orbit": orbit,
    "weak_point": orbit,
}
