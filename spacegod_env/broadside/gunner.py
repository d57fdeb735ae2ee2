"""A gun under local control: it fires only on its gunner's word, and only at a hull that the gunner is aiming at."""

from dataclasses import replace

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.broadside.fleets import Mounts
from spacegod_env.broadside.sights import Sights, lay
from spacegod_env.core.fields import button, lever
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.roles import menu, picked
from spacegod_env.core.vectors import Vec3, within_cone

MOST_GUNS = 16
ON_TARGET = 0.06  # rad within which the director takes over the last of the laying


@pytree
class Gunner:
    mount: Array = lever("which gun is under local control: none, or the first and so on", menu(1 + MOST_GUNS))
    aim: Vec3 = lever("where its gunner is aiming, own frame", (-1.0, -0.5, 0.0, 0.5, 1.0))
    fire: Array = button("fire it")


def manned(gunner: Gunner, guns: Mounts) -> Array:
    """(guns, slots, envs)."""
    return picked(gunner.mount, 1 + MOST_GUNS) == 1 + np.arange(len(guns), dtype=np.int32)[:, None, None]


def laid_by_hand(gunner: Gunner, guns: Mounts, able: Array, reach: Array, sights: Sights) -> Array:
    """The hull in the sights that each gun would take from its gunner's aim, or -1."""
    aimed_at = within_cone(sights.direction, gunner.aim.unit(), ON_TARGET)
    return lay(guns, able, reach, replace(sights, distance=jnp.where(aimed_at, sights.distance, jnp.inf)))
