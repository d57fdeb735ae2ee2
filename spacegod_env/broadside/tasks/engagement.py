"""Broadside and FleetBattle: a battle in which each ship's captain is a seat."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from jax import Array

from spacegod_env.broadside import bridge, scoring, tunables
from spacegod_env.broadside.battle import begin
from spacegod_env.broadside.state import Battle
from spacegod_env.broadside.tasks.posts import BattleTask, Captains
from spacegod_env.core.dice import Dice
from spacegod_env.core.fields import Layout
from spacegod_env.core.params import Params
from spacegod_env.core.task import Standing

ALONE = {"result": 1.0, "damage_dealt": 1.0, "damage_taken": 0.5, "position": 0.25}
IN_A_FLEET = ALONE | {"damage_taken": 0.25, "own_hits": 0.5, "side_damage": 0.25}


@dataclass(frozen=True)
class Engagement(Captains, BattleTask):
    overview: ClassVar[Layout] = bridge.OVERVIEW

    @property
    def max_steps(self) -> int:
        return 600 if self.fleets.single else 900

    @property
    def weights(self) -> Mapping[str, float]:
        return ALONE if self.fleets.single else IN_A_FLEET

    def begin(self, params: Params, dice: Dice) -> Battle:
        return begin(self.fleets, tunables.present(self.fleets, params), params, dice)

    def survey(self, world: Battle, params: Params) -> dict[str, object]:
        return bridge.survey(world, self.fleets, params)

    def standing(self, world: Battle) -> Standing:
        return scoring.standing(world, self.fleets)

    def reward_terms(self, before: Battle, after: Battle, params: Params) -> dict[str, Array]:
        """Every term but the result is a difference of potentials, so no loop of play can farm it."""
        was, now = (scoring.potentials(each, self.fleets, params) for each in (before, after))
        return {"result": scoring.result(after, self.fleets)} | {name: now[name] - was[name] for name in now}
