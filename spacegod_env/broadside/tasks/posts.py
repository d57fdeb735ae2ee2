"""A battle's two standing roles. Whichever the caller does not hold, the driver fills."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, cast

import numpy as np
from jax import Array

from spacegod_env.broadside import bridge, ledger, staging, tunables
from spacegod_env.broadside.air import cockpits, sortie
from spacegod_env.broadside.air.groups import AirGroups
from spacegod_env.broadside.battle import engage
from spacegod_env.broadside.doctrine.captains import ScriptedCaptain, reference_captain
from spacegod_env.broadside.fleets import Fleets
from spacegod_env.broadside.state import Battle, Orders
from spacegod_env.core.cast import Model
from spacegod_env.core.controllers import Controller
from spacegod_env.core.frames import Stage
from spacegod_env.core.params import Params, Tunable
from spacegod_env.core.posts import Post, stations_of
from spacegod_env.core.roles import Seat
from spacegod_env.core.task import Station
from spacegod_env.dogfight.doctrine import ReferencePilot, ScriptedPilot
from spacegod_env.dogfight.fight import Controls


@dataclass(frozen=True)
class Captains:
    fleets: Fleets

    @cached_property
    def seat(self) -> Seat:
        return bridge.seat(self.fleets)

    @property
    def teams(self) -> tuple[int, ...]:
        return self.fleets.sides.teams

    def doctrine(self, skill: float) -> Controller:
        return ScriptedCaptain(np.float32(skill), self.seat)

    def reference(self) -> Controller:
        return reference_captain(self.seat)

    def on_duty(self, world: Battle) -> Array:
        return world.in_action

    def observe(self, world: Battle, params: Params) -> dict[str, object]:
        return bridge.observe(world, self.fleets, params)

    def play(self, world: Battle, orders: Sequence[Array], params: Params) -> Battle:
        return engage(world, self.seat.action.read_all(Orders, orders), self.fleets, params)


@dataclass(frozen=True)
class Pilots:
    fleets: Fleets

    @property
    def groups(self) -> AirGroups:
        assert self.fleets.air is not None
        return self.fleets.air

    @cached_property
    def seat(self) -> Seat:
        return cockpits.seat(self.groups)

    @property
    def teams(self) -> tuple[int, ...]:
        return self.groups.sides.teams

    def doctrine(self, skill: float) -> Controller:
        return ScriptedPilot(np.float32(skill), self.seat)

    def reference(self) -> Controller:
        return ReferencePilot(self.seat)

    def on_duty(self, world: Battle) -> Array:
        return world.aloft.fight.health.alive

    def observe(self, world: Battle, params: Params) -> dict[str, object]:
        return cockpits.observe(world, world.aloft, self.groups, params)

    def play(self, world: Battle, orders: Sequence[Array], params: Params) -> Battle:
        controls = self.seat.action.read_all(Controls, orders)
        return replace(world, air=sortie.fly(world, world.aloft, controls, self.groups, params))


@dataclass(frozen=True)
class BattleTask:
    """What every task that is a battle shares, whichever its seats are."""

    fleets: Fleets

    @property
    def game(self) -> str:
        return self._roles[0]

    @property
    def posts(self) -> dict[str, Post]:
        return {} if self.fleets.air is None else {"pilots": Pilots(self.fleets)}

    @cached_property
    def tunables(self) -> dict[str, Tunable]:
        return tunables.declared(self.fleets)

    def defaults(self) -> dict[str, np.ndarray]:
        return tunables.defaults(self.fleets)

    def check(self, params: Mapping[str, np.ndarray]) -> None:
        tunables.check(self.fleets, params)

    def models(self) -> list[Model]:
        return staging.models(self.fleets, self._roles)

    def stage(self, world: Battle, params: Params) -> Stage:
        return staging.stage(world, self.fleets, self._roles, params)

    @property
    def _roles(self) -> list[str]:
        return [station.seat.role.name for station in stations_of(cast(Station, self))]

    def logged(self) -> Self:
        return replace(self, fleets=replace(self.fleets, logged=True))

    def account(self, world: Battle, params: Params) -> dict[str, Array]:
        return ledger.account(world, self.fleets, params)
