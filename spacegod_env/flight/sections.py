"""Hulls built from boxes. Mass, thrust and turn fall out of the shape, and out of what is left of it."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.scenarios import Options
from spacegod_env.flight.rcs import G

STRENGTH = 8 * G  # m/s² that the furthest section survives
TRIM = 0.25  # share of the flight computers' twist that may go to holding an off-centre burn straight
QUICKEST_TURN = 8.0  # rad/s

Metres = Annotated[float, Field(ge=0.01, le=20_000)]
Place = Annotated[float, Field(ge=-20_000, le=20_000)]
Newtons = Annotated[float, Field(ge=-1e13, le=1e13)]


class Section(Options):
    """A box, in the hull's own axes: x forward, y right, z down."""

    name: str
    at: tuple[Place, Place, Place]  # m, its centre
    size: tuple[Metres, Metres, Metres]
    density: float = Field(200.0, ge=0.1, le=25_000)  # kg/m³; a section weighs its box
    thrust: tuple[Newtons, Newtons, Newtons] = (0.0, 0.0, 0.0)  # N that its thruster can put on the hull
    torque: float = Field(0.0, ge=0, le=1e18)  # N m that its flight computer can twist


def figures_of(sections: Sequence[Section]) -> dict[str, float]:
    """The figures that the roster's fitted rows give, for any shape. Leave out the sections that are lost."""
    if not sections:
        raise SpaceGodError("a hull needs at least one section")
    at, size, thrust = (np.array([getattr(section, name) for section in sections]) for name in ("at", "size", "thrust"))
    masses = size.prod(axis=1) * [section.density for section in sections]
    at -= masses @ at / masses.sum()
    spread = masses @ (at**2 + size**2 / 12)
    inertia = spread.sum() - spread
    arm = (np.abs(at) + size / 2).max()
    extent = (at + size / 2).max(axis=0) - (at - size / 2).min(axis=0)
    twist = sum(section.torque for section in sections)
    torque = min(twist, STRENGTH / arm * inertia[1:].min())
    # The peak of a flip that speeds up for one quarter turn and brakes for the other.
    turn_rate = np.clip(np.sqrt(np.pi * torque / inertia[1:].max()), 0.01, QUICKEST_TURN)
    ahead, astern, *sideways = (
        balanced_thrust(at, thrust, axis, sign, TRIM * twist) for axis in range(3) for sign in (1, -1)
    )
    built = {
        "mass": masses.sum(),
        "main_thrust": ahead,
        "retro_thrust": astern,
        "side_thrust": min(sideways),
        "torque": torque,
        **dict(zip(("roll_inertia", "pitch_inertia", "yaw_inertia"), inertia, strict=True)),
        "turn_rate": turn_rate,
        "roll_rate": turn_rate,
        "length": extent[0],
        "beam": extent[1:].max(),
        "arm": arm,
    }
    return {name: float(value) for name, value in built.items()}


def balanced_thrust(at: np.ndarray, thrust: np.ndarray, axis: int, sign: int, trim: float) -> float:
    """The hardest push along an axis whose torque about the centre of mass is within `trim`, so it flies straight."""
    from scipy.optimize import linprog

    scale = np.abs(thrust).max()
    if not scale:
        return 0.0
    forces = thrust / scale
    across, torques = np.delete(forces, axis, axis=1).T, np.cross(at, forces).T
    best = linprog(
        -sign * forces[:, axis],
        np.vstack([torques, -torques]),
        np.full(6, trim / scale),
        across,
        np.zeros(2),
        bounds=(0, 1),
    )
    return float(abs(best.fun) * scale)
