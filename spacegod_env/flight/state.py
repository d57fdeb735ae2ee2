"""A hull's motion, its figures, and the controls that fly it."""

from collections.abc import Mapping

import numpy as np
from jax import Array

from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.fields import button, lever
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.vectors import Quat, Vec3

# Close together near the centre, where a gunner needs them.
STICK = (-1.0, -0.55, -0.25, -0.1, -0.03, 0.0, 0.03, 0.1, 0.25, 0.55, 1.0)
QUARTERS = (-1.0, -0.5, 0.0, 0.5, 1.0)

HARDEST_PUSH = 2000.0  # m/s²; far beyond it, distances outgrow float32 within an episode


@pytree
class Body:
    position: Vec3  # (slots, envs) m, world frame
    velocity: Vec3  # (slots, envs) m/s, world frame
    attitude: Quat  # (slots, envs)
    spin: Vec3  # (slots, envs) rad/s of roll, pitch and yaw, own frame
    boost: Array  # (slots, envs) share of a full charge
    spent: Array | None = None  # (slots, envs) m/s drawn from the tanks; None where propellant is not counted


@pytree
class Hull:
    mass: Array = tunable("mass", "kg", 1e2, 1e12)
    main_thrust: Array = tunable("main drive", "N", 0, 1e13)
    retro_thrust: Array = tunable("retro thrusters", "N", 0, 1e13)
    side_thrust: Array = tunable("thrusters across the nose", "N", 0, 1e13)
    torque: Array = tunable("attitude thrusters, about each axis", "N m", 0, 1e18)
    roll_inertia: Array = tunable("moment of inertia in roll", "kg m²", 1, 1e18)
    pitch_inertia: Array = tunable("moment of inertia in pitch", "kg m²", 1, 1e18)
    yaw_inertia: Array = tunable("moment of inertia in yaw", "kg m²", 1, 1e18)
    top_speed: Array = tunable("speed that assist holds at full throttle", "m/s", 1, 1000)
    turn_rate: Array = tunable("best rate of the nose", "rad/s", 0.01, 8)
    roll_rate: Array = tunable("roll at full stick", "rad/s", 0.01, 12)
    boost_factor: Array = tunable("boost's multiple of main drive and speed", "", 1, 4)
    boost_seconds: Array = tunable("how long a full charge burns", "s", 0.1, 600)
    boost_refill: Array = tunable("how long an empty charge takes to fill", "s", 0.1, 600)


def check_thrust(params: Mapping[str, np.ndarray]) -> None:
    for thrust in "main_thrust", "retro_thrust", "side_thrust":
        if (most := (params[thrust] / params["mass"]).max()) > HARDEST_PUSH:
            raise SpaceGodError(f"param {thrust!r} over 'mass' must be at most {HARDEST_PUSH:g} m/s², not {most:g}")


@pytree
class Helm:
    pitch: Array = lever("rate of the nose upward", STICK)
    yaw: Array = lever("rate of the nose to the right", STICK)
    roll: Array = lever("rate of roll, right wing down", QUARTERS)
    throttle: Array = lever("speed ahead; thrust ahead while drifting", (-1.0, 0.0, 0.2, 0.4, 0.6, 0.8, 1.0))
    strafe_right: Array = lever("speed to the right; thrust while drifting", QUARTERS)
    strafe_down: Array = lever("speed downward; thrust while drifting", QUARTERS)
    boost: Array = button("light the afterburner")
    drift: Array = button("switch flight assist off")
