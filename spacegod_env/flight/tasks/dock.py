"""Dock: reach a drifting station, and latch on without striking it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import sqrt

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.core.controllers import Controller
from spacegod_env.core.dice import Dice
from spacegod_env.core.fields import Layout, reading
from spacegod_env.core.frames import Landmark, sphere
from spacegod_env.core.params import Params, check_order, figures, tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.vectors import Axes, Vec3, lerp
from spacegod_env.flight.autopilot.verbs import BRAKING, goto
from spacegod_env.flight.collisions import Shape, bump, pinned_sphere
from spacegod_env.flight.instruments import PILOT
from spacegod_env.flight.panel import Mark, Panel, Scene, gap_to
from spacegod_env.flight.rig import Orders
from spacegod_env.flight.state import Body
from spacegod_env.flight.tasks.trial import Pace, Script, Trial, Trip, adrift

LOST = 4.0  # times the greatest starting gap


@pytree
class Port:
    station_radius: Array = tunable("radius of the station", "m", 1, 20_000)
    station_drift: Array = tunable("its greatest speed", "m/s", 0, 1000)
    latch_gap: Array = tunable("gap within which the latch holds", "m", 1, 1000)
    latch_speed: Array = tunable("relative speed under which it does", "m/s", 0.1, 100)
    start_near: Array = tunable("least gap at the start", "m", 50, 200_000)
    start_far: Array = tunable("greatest gap at the start", "m", 50, 200_000)
    start_speed: Array = tunable("the hull's greatest speed at the start", "m/s", 0, 1000)


@pytree
class Station:
    position: Vec3  # (slots, envs) m; the same for every slot
    velocity: Vec3


@pytree
class Latch:
    gap: Array = reading("gap within which it holds", "m", scale=20, low=0, high=50)
    speed: Array = reading("relative speed under which it does", "m/s", scale=3, low=0, high=40)


@dataclass(frozen=True)
class Dock(Trial):
    game = "dock"
    weights = {"result": 1.0, "progress": 2.0, "merit": 1.0}  # noqa: RUF012 (a ClassVar of Trial)
    setting = (Port,)
    sights = {"mark": Mark, "latch": Latch}  # noqa: RUF012

    def laid_out(self, pace: Pace) -> dict[str, float]:
        near = max(800.0, pace.length)
        speed = min(0.3 * pace.top_speed, 0.4 * sqrt(pace.thrust * near), 0.2 * near / pace.flip)
        return {
            "station_radius": max(150.0, pace.length / 2),
            "station_drift": speed / 4,
            "latch_gap": 20.0,
            "latch_speed": 3.0,
            "start_near": near,
            "start_far": 2 * near,
            "start_speed": speed,
        }

    def seconds_allowed(self, pace: Pace) -> float:
        far = self.laid_out(pace)["start_far"]
        return 6 * sqrt(far / pace.thrust) + 2 * far / pace.top_speed + 4 * pace.flip + 15

    def check(self, params: Mapping[str, np.ndarray]) -> None:
        super().check(params)
        check_order(params, "start_near", "start_far")

    def doctrine(self, skill: float) -> Controller:
        return Script(np.float32(skill), self.seat, _dock)

    def set_out(self, params: Params, dice: Dice) -> tuple[Body, Station]:
        port, shape = figures(Port, params), params["arm"].shape
        distance = port.station_radius + params["arm"] + dice.uniform("gap", port.start_near, port.start_far)
        drift = dice.scatter("drift").unit() * dice.uniform("drift", 0.0, port.station_drift)
        station = Station(Vec3.full(shape), Vec3.full(shape) + drift)
        return adrift(Vec3.full(shape, x=distance), port.start_speed, dice), station

    def scene(self, goal: Station, params: Params) -> Scene:
        return Scene(mark=pinned_sphere(goal.position, goal.velocity, params["station_radius"]))

    def judge(self, goal: Station, before: Body, after: Body, params: Params) -> tuple[Body, Station, Array, Array]:
        port, solid = figures(Port, params), pinned_sphere(goal.position, goal.velocity, params["station_radius"])
        after, _, impact = bump(before, after, figures(Shape, params), params.get("mass", 1.0), solid, PILOT.period)
        goal = replace(goal, position=goal.position + goal.velocity * PILOT.period)
        gap, speed = _approach(goal, after, params)
        latched = (gap <= port.latch_gap) & (speed <= port.latch_speed)
        return after, goal, latched, (impact.damage > 0) | (gap > LOST * port.start_far)

    def progress(self, goal: Station, body: Body, params: Params) -> Array:
        """Nearness on a log scale, so that the last metres count. Speed counts as the distance it adds."""
        gap, speed = _approach(goal, body, params)
        port = figures(Port, params)
        left = jnp.maximum(gap / port.latch_gap, 0.0) + 0.5 * speed / port.latch_speed
        return jnp.maximum(1 - jnp.log1p(left) / jnp.log1p(2 * LOST * port.start_far / port.latch_gap), 0.0)

    def landmarks(self, trip: Trip, params: Params) -> dict[str, Landmark]:
        return {"station": sphere(trip.goal.position, params["station_radius"])}

    def sighted(self, trip: Trip, panel: Panel, axes: Axes, params: Params) -> dict[str, object]:
        return {"latch": Latch(*(params[name] + 0 * trip.seconds for name in ("latch_gap", "latch_speed")))}

    def merit(self, trip: Trip, params: Params) -> Array:
        """A half for half a minute."""
        return 30 / (30 + trip.seconds)


def _approach(station: Station, body: Body, params: Params) -> tuple[Array, Array]:
    """The gap, and the relative speed."""
    solid = pinned_sphere(station.position, station.velocity, params["station_radius"])
    return gap_to(body, params["arm"], solid), (station.velocity - body.velocity).length()


def _dock(layout: Layout, observation: Array, skill: Array, braking: Array) -> tuple[Orders, Array]:
    """The autopilot's GOTO, to half the latch's reach. A rookie keeps more of its drive in reserve."""
    panel, latch = layout.read_all(Panel, observation), layout.read("latch", Latch, observation)
    orders, braking, _ = goto(panel, braking, latch.gap / 2, lerp(0.3, BRAKING, skill))
    return orders, braking
