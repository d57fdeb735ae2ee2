"""Broadside and FleetBattle: a battle in which each ship's captain is a seat."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.broadside import bridge, fates, scoring, tunables
from spacegod_env.broadside.battle import begin, engage
from spacegod_env.broadside.doctrine.captains import ScriptedCaptain, reference_captain
from spacegod_env.broadside.fleets import Fleets
from spacegod_env.broadside.state import Battle, Orders
from spacegod_env.core.controllers import Controller
from spacegod_env.core.dice import Dice
from spacegod_env.core.fields import Layout
from spacegod_env.core.params import Params, Tunable
from spacegod_env.core.roles import Seat
from spacegod_env.core.task import Standing

ALONE = {"result": 1.0, "damage_dealt": 1.0, "damage_taken": 0.5, "position": 0.25}
IN_A_FLEET = ALONE | {"damage_taken": 0.25, "own_hits": 0.5, "side_damage": 0.25}


@dataclass(frozen=True)
class Engagement:
    fleets: Fleets

    game: ClassVar[str] = "broadside"
    overview: ClassVar[Layout] = bridge.OVERVIEW

    @property
    def max_steps(self) -> int:
        return 600 if self.fleets.single else 900

    @property
    def teams(self) -> tuple[int, ...]:
        return self.fleets.sides.teams

    @property
    def weights(self) -> Mapping[str, float]:
        return ALONE if self.fleets.single else IN_A_FLEET

    @cached_property
    def seat(self) -> Seat:
        return bridge.seat(self.fleets)

    @cached_property
    def tunables(self) -> dict[str, Tunable]:
        return tunables.declared(self.fleets)

    def defaults(self) -> dict[str, np.ndarray]:
        return tunables.defaults(self.fleets)

    def check(self, params: Mapping[str, np.ndarray]) -> None:
        tunables.check(self.fleets, params)

    def doctrine(self, skill: float) -> Controller:
        return ScriptedCaptain(np.float32(skill), self.seat)

    def reference(self) -> Controller:
        return reference_captain(self.seat)

    def logged(self) -> Self:
        return replace(self, fleets=replace(self.fleets, logged=True))

    def logbook(self, world: Battle) -> Mapping[str, Array]:
        if world.ledger is None:
            return {}
        ends = {
            f"fate.{name}": (world.fate == fate).astype(jnp.float32) for fate, name in enumerate(fates.FATES) if fate
        }
        return (
            ends | {f"damage.{name}": points for name, points in world.ledger.items()} | {"in_pods": world.pods.people}
        )

    def begin(self, params: Params, dice: Dice) -> Battle:
        return begin(self.fleets, tunables.present(self.fleets, params), params, dice)

    def play(self, world: Battle, orders: Sequence[Array], params: Params) -> Battle:
        return engage(world, self.seat.action.read_all(Orders, orders), self.fleets, params)

    def observe(self, world: Battle, params: Params) -> dict[str, object]:
        return bridge.observe(world, self.fleets, params)

    def survey(self, world: Battle, params: Params) -> dict[str, object]:
        return bridge.survey(world, self.fleets, params)

    def standing(self, world: Battle) -> Standing:
        return scoring.standing(world, self.fleets)

    def reward_terms(self, before: Battle, after: Battle, params: Params) -> dict[str, Array]:
        """Every term but the result is a difference of potentials, so no loop of play can farm it."""
        was, now = (scoring.potentials(each, self.fleets, params) for each in (before, after))
        return {"result": scoring.result(after, self.fleets)} | {name: now[name] - was[name] for name in now}
