"""What the flight tasks share. Each seat flies the same trial in its own hull, and they pass through each other."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil, pi, sqrt
from typing import Any, ClassVar, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.core.cast import Model
from spacegod_env.core.controllers import Controller
from spacegod_env.core.dice import Dice
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.fields import Layout, absent
from spacegod_env.core.frames import Landmark, Ships, Stage
from spacegod_env.core.params import Params, Tunable, default_params, tunables_of
from spacegod_env.core.pytrees import pytree, static
from spacegod_env.core.roles import Seat
from spacegod_env.core.sides import NOBODY
from spacegod_env.core.stages import fenced
from spacegod_env.core.task import Standing
from spacegod_env.core.vectors import Axes, Quat, Vec3
from spacegod_env.flight.autopilot.engagement import (
    AutopilotStatus,
    Engagement,
    Verbs,
    disengaged,
    forecast,
    pilot_or_autopilot,
    status,
)
from spacegod_env.flight.instruments import PILOT, Track, track
from spacegod_env.flight.models import model_of
from spacegod_env.flight.panel import Panel, Scene, read_panel, readings
from spacegod_env.flight.rig import Craft, Orders, Rig, take_in_hand
from spacegod_env.flight.roster import ShipClass
from spacegod_env.flight.state import Body, check_thrust

FORECAST_STRIDE = 10  # decisions between the points that a viewer is shown


@pytree
class Trip:
    craft: Craft
    autopilot: Engagement | None
    goal: Any  # the task's own state
    progress: Array  # (slots, envs) the reward's potential, from 0 to 1
    seconds: Array  # (slots, envs) flown until the seat finished
    outcome: Array  # (slots, envs) 1 succeeded, -1 failed, 0 still flying


@dataclass(frozen=True)
class Pace:
    """The least able figures among a trial's hulls. The trial is laid out to suit them."""

    top_speed: float
    thrust: float  # m/s²
    turn_rate: float
    spin_up: float  # rad/s²
    length: float
    beam: float

    @staticmethod
    def of(ships: Sequence[Mapping[str, float]], law: str) -> "Pace":
        def able(ship: Mapping[str, float]) -> tuple[float, ...]:
            if law == "drag":
                thrust = ship["drag_thrust"]
                return thrust / ship["linear_drag"], thrust, ship["drag_turn"] / ship["angular_drag"], ship["drag_turn"]
            heavier = 1 + ship.get("cargo", 0) / ship["mass"]
            spin_up = ship["torque"] / max(ship["pitch_inertia"], ship["yaw_inertia"]) / heavier
            turn_rate = min(ship["turn_rate"] / sqrt(heavier), sqrt(pi * spin_up))
            return ship["top_speed"], ship["main_thrust"] / ship["mass"] / heavier, turn_rate, spin_up

        top_speed, thrust, turn_rate, spin_up = map(min, zip(*map(able, ships), strict=True))
        if thrust < 0.1 or spin_up < 1e-3:
            raise SpaceGodError(
                f"this task needs a spin-up of 0.001 rad/s² or more, not {spin_up:.2g}, and at least 0.1 m/s² "
                f"of main drive balanced through its centre of mass, not {thrust:.2g}"
            )
        length, beam = (max(ship[size] for ship in ships) for size in ("length", "beam"))
        return Pace(top_speed, thrust, turn_rate, spin_up, length, beam)

    @property
    def flip(self) -> float:
        return pi / self.turn_rate + self.turn_rate / self.spin_up


@dataclass(frozen=True)
class Trial(ABC):
    rig: Rig
    autopilot: bool
    # Only the defaults come from these, so other figures compile nothing again.
    ships: Sequence[Mapping[str, float]] = field(compare=False)
    classes: Sequence[ShipClass] = field(compare=False)

    game: ClassVar[str]
    overview: ClassVar[Layout] = Layout.of(ship=Track)
    weights: ClassVar[Mapping[str, float]]
    measure: ClassVar[str] = "seconds"
    setting: ClassVar[tuple[type, ...]]  # the task's own tables of tunables
    sights: ClassVar[Mapping[str, type]]  # what it adds to the observation

    @abstractmethod
    def laid_out(self, pace: Pace) -> dict[str, float]:
        """The defaults of `setting`."""

    @abstractmethod
    def seconds_allowed(self, pace: Pace) -> float: ...

    @abstractmethod
    def set_out(self, params: Params, dice: Dice) -> tuple[Body, Any]:
        """The hulls and the goal as an episode begins."""

    @abstractmethod
    def judge(self, goal: Any, before: Body, after: Body, params: Params) -> tuple[Body, Any, Array, Array]:
        """After a decision's flight: the hulls, the goal, and who has succeeded and who has failed."""

    @abstractmethod
    def progress(self, goal: Any, body: Body, params: Params) -> Array: ...

    @abstractmethod
    def merit(self, trip: Trip, params: Params) -> Array:
        """From 0 to 1: how good a success this would be."""

    @abstractmethod
    def doctrine(self, skill: float) -> Controller: ...

    def scene(self, goal: Any, params: Params) -> Scene:
        return Scene()

    @abstractmethod
    def landmarks(self, trip: Trip, params: Params) -> dict[str, Landmark]: ...

    def sighted(self, trip: Trip, panel: Panel, axes: Axes, params: Params) -> dict[str, object]:
        """Those of `sights` that the panel does not hold."""
        return {}

    @property
    def teams(self) -> tuple[int, ...]:
        return (0,) * len(self.rig.formation.families)

    @property
    def max_steps(self) -> int:
        return min(ceil(self.seconds_allowed(Pace.of(self.ships, self.rig.law))) * 10, 1_000_000)

    @cached_property
    def seat(self) -> Seat:
        seen, worked = readings(self.rig) | dict(self.sights), self.rig.controls
        if self.autopilot:
            seen, worked = seen | {"autopilot": AutopilotStatus}, worked | {"autopilot": Verbs}
        return Seat(PILOT, Layout.of(**seen), Layout.of(**worked))

    @property
    def tunables(self) -> dict[str, Tunable]:
        return tunables_of(*self.rig.tables, *self.setting)

    def defaults(self) -> dict[str, np.ndarray]:
        spare = self.rig.formation.spare
        ships = [{name: {**spare, **ship}[name] for name in tunables_of(*self.rig.tables)} for ship in self.ships]
        return default_params(ships, self.laid_out(Pace.of(self.ships, self.rig.law)))

    def check(self, params: Mapping[str, np.ndarray]) -> None:
        if self.rig.law != "drag":
            check_thrust(params)

    def reference(self) -> Controller:
        raise SpaceGodError("the reference pilot only fights; this task's baseline is scripted:1")

    def begin(self, params: Params, dice: Dice) -> Trip:
        body, goal = self.set_out(params, dice)
        craft, zero = take_in_hand(body, self.rig, params), jnp.zeros_like(body.boost)
        autopilot = disengaged(zero.shape) if self.autopilot else None
        return Trip(craft, autopilot, goal, self.progress(goal, craft.body, params), zero, zero)

    def play(self, world: Trip, orders: Sequence[Array], params: Params) -> Trip:
        scene, before, flying = self.scene(world.goal, params), world.craft.body, world.outcome == 0
        buttons, given = self.seat.action.read("autopilot", Verbs, orders), self.seat.action.read_all(Orders, orders)
        craft, autopilot, _ = pilot_or_autopilot(world.craft, world.autopilot, buttons, given, self.rig, params, scene)
        body, goal, succeeded, failed = self.judge(world.goal, before, craft.body, params)
        outcome = jnp.where(flying, jnp.where(failed, -1.0, succeeded.astype(jnp.float32)), world.outcome)
        # A failure always ends at 0 and a success at 1, so the manner of either pays nothing.
        progress = jnp.where(outcome == 0, self.progress(goal, body, params), (outcome + 1) / 2)
        seconds = world.seconds + jnp.where(flying, PILOT.period, 0.0)
        return Trip(replace(craft, body=body), autopilot, goal, progress, seconds, outcome)

    def observe(self, world: Trip, params: Params) -> dict[str, object]:
        axes = fenced(Quat.axes)(world.craft.body.attitude)
        panel = read_panel(world.craft, self.rig, params, self.scene(world.goal, params), axes)
        autopilot = None if world.autopilot is None else status(world.autopilot)
        return {**vars(panel), **self.sighted(world, panel, axes, params), "autopilot": autopilot}

    def survey(self, world: Trip, params: Params) -> dict[str, object]:
        return {"ship": track(world.craft.body)}

    def standing(self, world: Trip) -> Standing:
        """A seat that has finished, either way, is out of play."""
        flying = world.outcome == 0
        return Standing(flying, jnp.asarray(sum(flying.astype(jnp.int32))) == 0, world.outcome)

    def reward_terms(self, before: Trip, after: Trip, params: Params) -> dict[str, Array]:
        return {
            "result": after.outcome,
            "progress": after.progress - before.progress,
            "merit": jnp.where(after.outcome > 0, self.merit(after, params), 0.0),
        }

    def forecast(self, world: Trip, params: Params) -> Vec3:
        """Each hull's position after each decision of the next 30 s, under its verb or adrift."""
        return forecast(world.craft, world.autopilot, self.rig, params, self.scene(world.goal, params))

    def models(self) -> list[Model]:
        return [model_of(ship) for ship in self.classes]

    def stage(self, world: Trip, params: Params) -> Stage:
        body, whole = world.craft.body, jnp.ones_like(world.seconds)
        nobody, scene = jnp.full(whole.shape, NOBODY), self.scene(world.goal, params)
        ships = Ships(body.position, body.velocity, body.attitude, whole, whole, nobody, Vec3.full(whole.shape))
        if scene.mark is None and scene.well is None:
            return Stage(ships, landmarks=self.landmarks(world, params))
        path = jax.tree.map(lambda part: part[FORECAST_STRIDE - 1 :: FORECAST_STRIDE], self.forecast(world, params))
        return Stage(ships, landmarks=self.landmarks(world, params), forecast=path)

    def measured(self, world: Trip, params: Params) -> Array:
        return world.seconds


def adrift(position: Vec3, most_speed: Array, dice: Dice) -> Body:
    """In any attitude and moving in any direction, the same for every slot."""
    zero = jnp.zeros_like(position.x)
    velocity = dice.scatter("track").unit() * dice.uniform("speed", 0.0, most_speed)
    velocity, attitude = jax.tree.map(lambda part: part + zero, (velocity, dice.attitude("attitude")))
    return Body(position, velocity, attitude, Vec3.full(zero.shape), zero + 1)


@pytree
class Script:
    """A flight task's scripted pilot: a pure function of the seat's observation, its skill and one flag."""

    skill: Array | np.floating
    seat: Seat = static()
    fly: Callable[[Layout, Array, Array, Array], tuple[Orders, Array]] = static()

    def at_skill(self, skill: Array) -> Self:
        return replace(self, skill=skill)

    def start(self, key: Array) -> Array:
        return jnp.zeros((), bool)

    def act(self, memory: Array, observation: Array, mask: Array) -> tuple[Array, Array]:
        orders, memory = self.fly(self.seat.observation, observation, jnp.asarray(self.skill), memory)
        settings = self.seat.action.write({**vars(orders), "autopilot": absent(Verbs, observation[0])})
        return jnp.stack(settings), memory
