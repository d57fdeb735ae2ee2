"""Admiral: one seat orders each fleet, and its captains fight the battle."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.broadside import flag, scoring, tunables
from spacegod_env.broadside.battle import begin
from spacegod_env.broadside.doctrine.admirals import ScriptedAdmiral
from spacegod_env.broadside.state import Battle
from spacegod_env.broadside.tasks.posts import BattleTask, Captains
from spacegod_env.core.controllers import Controller
from spacegod_env.core.dice import Dice
from spacegod_env.core.fields import Layout
from spacegod_env.core.params import Params
from spacegod_env.core.posts import Post
from spacegod_env.core.roles import Seat
from spacegod_env.core.task import Standing

WEIGHTS = {"result": 1.0, "damage_dealt": 1.0, "damage_taken": 0.5}
FLAGS = np.array([0, -1])  # a slot of each side


@dataclass(frozen=True)
class Admiral(BattleTask):
    seat: ClassVar[Seat] = flag.SEAT
    overview: ClassVar[Layout] = flag.OVERVIEW
    teams: ClassVar[tuple[int, ...]] = (0, 1)
    max_steps: ClassVar[int] = 90
    weights: ClassVar[Mapping[str, float]] = WEIGHTS

    @property
    def posts(self) -> dict[str, Post]:
        return super().posts | {"captains": Captains(self.fleets)}

    def doctrine(self, skill: float) -> Controller:
        return ScriptedAdmiral(np.float32(skill))

    def reference(self) -> Controller:
        return self.doctrine(0.5)

    def begin(self, params: Params, dice: Dice) -> Battle:
        return begin(self.fleets, tunables.present(self.fleets, params), params, dice)

    def play(self, world: Battle, orders: Sequence[Array], params: Params) -> Battle:
        return flag.command(world, orders, self.fleets)

    def observe(self, world: Battle, params: Params) -> dict[str, object]:
        return flag.observe(world, self.fleets, params)

    def survey(self, world: Battle, params: Params) -> dict[str, object]:
        return self.observe(world, params)

    def standing(self, world: Battle) -> Standing:
        """An admiral's seat lasts as long as the battle does."""
        ships = scoring.standing(world, self.fleets)
        return Standing(jnp.ones_like(ships.alive[FLAGS]), ships.over, ships.outcome[FLAGS])

    def reward_terms(self, before: Battle, after: Battle, params: Params) -> dict[str, Array]:
        was, now = (scoring.potentials(each, self.fleets, params)["damage_dealt"][FLAGS] for each in (before, after))
        dealt = now - was
        return {
            "result": self.standing(after).outcome,
            "damage_dealt": dealt,
            "damage_taken": -jnp.stack([dealt[1], dealt[0]]),
        }
