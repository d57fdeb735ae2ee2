"""Orbit: reach a given ring round a small world, and hold it, on limited propellant."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import pi, sqrt

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.core.controllers import Controller
from spacegod_env.core.dice import Dice
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.fields import Layout, reading
from spacegod_env.core.frames import Landmark, sphere
from spacegod_env.core.params import Params, check_order, figures, tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.vectors import Axes, Vec3, lerp
from spacegod_env.flight.autopilot.verbs import orbit, orbital_velocity
from spacegod_env.flight.collisions import Shape, bump, pinned_sphere
from spacegod_env.flight.gravity import FADE_TO, Well
from spacegod_env.flight.instruments import PILOT
from spacegod_env.flight.panel import Panel, Scene, Sky
from spacegod_env.flight.propellant import tank_status
from spacegod_env.flight.rig import Orders
from spacegod_env.flight.state import Body
from spacegod_env.flight.tasks.trial import Pace, Script, Trial, Trip, adrift

BUDGET = 4.0  # the tanks hold this many times the speed of an orbit at two radii
LOST = FADE_TO + 1  # radii


@pytree
class Ring:
    ring_low: Array = tunable("lowest ring, and lowest start", "radii", 1.2, 2.85)
    ring_high: Array = tunable("highest ring, and highest start", "radii", 1.2, 2.85)
    tolerance: Array = tunable("error allowed, in world radii and as a share of orbital speed", "", 0.001, 0.5)
    hold_seconds: Array = tunable("how long the ring must be held without a break", "s", 0.1, 100_000)
    start_speed: Array = tunable("the hull's greatest speed at the start", "m/s", 0, 1000)


@pytree
class Holding:
    radius: Array  # (slots, envs) m; the same for every slot
    held: Array  # (slots, envs) s within the tolerance
    spent: Array  # (slots, envs) m/s when the seat last flew


@pytree
class RingSight:
    height: Array = reading("how far the ring is above the hull, in world radii", low=-5, high=5)
    near_height: Array = reading("the same, in tolerances", scale=3, low=-1, high=1)
    shortfall: Vec3 = reading("orbital velocity here less our own", "m/s", scale=50, low=-100, high=100)
    near_shortfall: Vec3 = reading("the same, in tolerances", scale=3)
    held: Array = reading("share of the hold that is done", low=0)


@dataclass(frozen=True)
class Orbit(Trial):
    game = "orbit"
    weights = {"result": 1.0, "progress": 3.0, "merit": 1.0}  # noqa: RUF012 (a ClassVar of Trial)
    measure = "delta_v_m_per_s"
    setting = (Well, Ring)
    sights = {"sky": Sky, "orbit": RingSight}  # noqa: RUF012

    def laid_out(self, pace: Pace) -> dict[str, float]:
        radius = max(1000.0, 2 * pace.length)
        # Weak enough for the hull to hold itself up, and to turn round before it has fallen far.
        gravity = min(0.25 * pace.thrust, 0.25 * radius / pace.flip**2)
        return {
            "world_radius": radius,
            "surface_gravity": gravity,
            "ring_low": 1.7,
            "ring_high": 2.6,
            "tolerance": 0.05,
            "hold_seconds": 10.0,
            "start_speed": 0.5 * sqrt(gravity * radius / 2),
        }

    def seconds_allowed(self, pace: Pace) -> float:
        """One orbit at two radii, and the hold."""
        well = self.laid_out(pace)
        return 2 * pi * sqrt(8 * well["world_radius"] / well["surface_gravity"]) + well["hold_seconds"]

    def defaults(self) -> dict[str, np.ndarray]:
        params = super().defaults()
        delta_v = BUDGET * np.sqrt(params["surface_gravity"] * params["world_radius"] / 2)
        propellant = (params["mass"] + params.get("cargo", 0)) * np.expm1(delta_v / params["exhaust_speed"])
        return params | {"propellant": propellant}

    def check(self, params: Mapping[str, np.ndarray]) -> None:
        super().check(params)
        check_order(params, "ring_low", "ring_high")
        if (params["world_radius"] * (params["ring_low"] - 1) <= params["arm"]).any():
            raise SpaceGodError("the lowest ring must clear the surface by more than 'arm'; raise 'world_radius'")

    def doctrine(self, skill: float) -> Controller:
        return Script(np.float32(skill), self.seat, _orbit)

    def set_out(self, params: Params, dice: Dice) -> tuple[Body, Holding]:
        ring, shape = figures(Ring, params), params["arm"].shape
        start, radius = (
            jnp.broadcast_to(params["world_radius"] * dice.uniform(name, ring.ring_low, ring.ring_high), shape)
            for name in ("start", "ring")
        )
        return adrift(Vec3.full(shape, x=start), ring.start_speed, dice), Holding(radius, 0 * start, 0 * start)

    def scene(self, goal: Holding, params: Params) -> Scene:
        return Scene(well=figures(Well, params))

    def judge(self, goal: Holding, before: Body, after: Body, params: Params) -> tuple[Body, Holding, Array, Array]:
        origin, ring = Vec3.full(goal.held.shape), figures(Ring, params)
        world = pinned_sphere(origin, origin, params["world_radius"])
        after, landed, _ = bump(before, after, figures(Shape, params), params["mass"], world, PILOT.period)
        on_ring = jnp.maximum(*_errors(goal, after, params)) <= 1
        done = goal.held >= ring.hold_seconds - 1e-3
        held = jnp.where(on_ring | done, goal.held + PILOT.period, 0.0)
        goal = replace(goal, held=held, spent=jnp.where(done, goal.spent, _spent(after)))
        lost = after.position.length() > LOST * params["world_radius"]
        return after, goal, held >= ring.hold_seconds - 1e-3, landed | lost

    def progress(self, goal: Holding, body: Body, params: Params) -> Array:
        height, speed = _errors(goal, body, params)
        nearness = jnp.maximum(1 - jnp.log1p(height + speed) / jnp.log(100.0), 0.0)
        return 0.75 * nearness + 0.25 * jnp.minimum(goal.held / params["hold_seconds"], 1.0)

    def merit(self, trip: Trip, params: Params) -> Array:
        """The share of the tanks that is left."""
        return tank_status(trip.goal.spent, params).share

    def measured(self, world: Trip, params: Params) -> Array:
        spent: Array = world.goal.spent
        return spent

    def landmarks(self, trip: Trip, params: Params) -> dict[str, Landmark]:
        """Any plane will do, so the ring is shown in the one that the hull now moves in."""
        body, origin = trip.craft.body, Vec3.full(trip.seconds.shape)
        ring = Landmark(origin, body.position.cross(body.velocity).unit(), trip.goal.radius)
        return {"world": sphere(origin, params["world_radius"]), "orbit": ring}

    def sighted(self, trip: Trip, panel: Panel, axes: Axes, params: Params) -> dict[str, object]:
        ring, circular = figures(Ring, params), orbital_velocity(panel)
        height = (trip.goal.radius - panel.sky.distance) / panel.sky.radius
        shortfall = circular - panel.flight.velocity
        fine = shortfall * (1 / (ring.tolerance * jnp.sqrt(figures(Well, params).mu / trip.goal.radius)))
        return {
            "orbit": RingSight(height, height / ring.tolerance, shortfall, fine, trip.goal.held / ring.hold_seconds)
        }


def _spent(body: Body) -> Array:
    assert body.spent is not None, "an orbit's rig always has tanks"
    return body.spent


def _errors(goal: Holding, body: Body, params: Params) -> tuple[Array, Array]:
    """Of height and of velocity, each in tolerances. Any plane and either way round will do."""
    distance, tolerance = body.position.length(), params["tolerance"]
    up, orbital = body.position * (1 / distance), jnp.sqrt(figures(Well, params).mu / distance)
    off = jnp.hypot(body.velocity.dot(up), body.velocity.across(up).length() - orbital)
    return jnp.abs(distance - goal.radius) / (tolerance * params["world_radius"]), off / (tolerance * orbital)


def _orbit(layout: Layout, observation: Array, skill: Array, memory: Array) -> tuple[Orders, Array]:
    """The autopilot's ORBIT. A rookie hurries the climb, and pays for it."""
    panel, ring = layout.read_all(Panel, observation), layout.read("orbit", RingSight, observation)
    return orbit(panel, panel.sky.distance + ring.height * panel.sky.radius, lerp(1.8, 0.6, skill)), memory
