"""What shows motion: a sky that shows turning, and dust that shows speed."""

import numpy as np
from panda3d import core as p3d

from spacegod_env.view.cameras import HAIR, Eye
from spacegod_env.view.meshes import Mesh, clouds, globe, glows, painted, skin, unit

SUN = unit(np.array([-0.35, 0.55, -0.75]))  # the direction to it
MILKY_WAY = unit(np.array([0.25, 0.4, 0.9]))  # its pole
STARS, BRIGHT_STARS = 2400, 90
MOTES = np.random.default_rng(3).random((200, 3))
SHUTTER = 0.025  # s for which a mote streaks


def build_sky(parent: p3d.NodePath) -> p3d.NodePath:
    """Of unit radius, and drawn before all else."""
    sky, dice, points = parent.attach_new_node("sky"), np.random.default_rng(0), globe(24)
    band = np.exp(-(((points @ MILKY_WAY) / 0.35) ** 2))[..., None]
    blue, rose = (np.clip(0.55 + 0.4 * clouds(points, 1.2, seed), 0.0, None)[..., None] for seed in (1, 2))
    haze = np.array([0.01, 0.015, 0.035]) + (0.2 + band) * (blue * [0.015, 0.06, 0.12] + rose * [0.07, 0.02, 0.06])
    directions = dice.normal(size=(STARS, 3))
    directions = unit(directions - 0.55 * np.outer(directions @ MILKY_WAY, MILKY_WAY))
    tints = 1 - dice.uniform(0, 0.3, (STARS, 1)) * np.where(dice.random((STARS, 1)) < 0.5, [1, 0.5, 0], [0, 0.4, 1])
    lights = [_glow(where, 0.006, tint) for where, tint in zip(directions[:BRIGHT_STARS], tints, strict=False)]
    lights += [_glow(SUN, *layer) for layer in ((0.3, (0.25, 0.18, 0.1)), (0.07, (1, 0.9, 0.7)), (0.045, (1, 1, 1)))]
    layers = (
        Mesh(sky).fill(painted(skin(points), skin(haze))),
        Mesh(sky, p3d.GeomPoints).fill(painted(directions, tints * dice.uniform(0.25, 0.9, (STARS, 1)) ** 1.5 + 0.1)),
        glows(sky).fill(*lights),
    )
    for order, layer in enumerate(layers):
        layer.path.set_bin("background", order)
    sky.set_depth_test(False)
    sky.set_depth_write(False)
    return sky


def _glow(direction: np.ndarray, radius: float, colour: object) -> np.ndarray:
    across = unit(np.cross(direction, [0.3, 0.5, 0.8]))
    eye = Eye(np.zeros(3), np.zeros(3), np.array([direction, across, np.cross(direction, across)]), (1, 1))
    return eye.discs(direction[None], np.array([radius]), np.array([colour]), least=0.0)


def dust(eye: Eye, hull_length: float) -> np.ndarray:
    """Ribbons for motes that are fixed in space, in a box that wraps round the eye."""
    box = 16 * hull_length
    offsets = (MOTES * box - eye.position) % box - box / 2
    light = np.clip(1 - np.linalg.norm(offsets, axis=-1) / (box / 2), 0.0, 0.45)
    at, streak = eye.position + offsets[light > 0], eye.velocity * SHUTTER + eye.axes[1] * box * 0.0006
    colours = light[light > 0, None, None] * [[0.9, 1.0, 1.2], [0.2, 0.25, 0.3]]
    return eye.ribbons(np.stack([at, at + streak], axis=1), np.array([HAIR, 0.0]), colours)
