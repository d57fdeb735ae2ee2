"""Furball: wings against wings."""

from collections.abc import Mapping

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.core.dice import Dice
from spacegod_env.core.params import Params, Tunable
from spacegod_env.core.sides import column
from spacegod_env.dogfight.craft import MOST_A_SIDE
from spacegod_env.dogfight.fight import Fight, begin
from spacegod_env.dogfight.starts import furthest_start
from spacegod_env.dogfight.tasks.dogfight import SETTING, WEIGHTS, Dogfight

START = {"start_near": 2500.0, "start_far": 4500.0, "start_scatter": 0.5}
ELBOW_ROOM = 1000.0  # m between the furthest start and the edge, at least
SHIPS = Tunable("how many of a side's slots hold a ship, from its first", "", 0.5, MOST_A_SIDE)


class Furball(Dogfight[Fight]):
    max_steps = 1200
    weights = WEIGHTS | {"own_hits": 2.0, "side_damage": 0.25}

    @property
    def tunables(self) -> dict[str, Tunable]:
        return super().tunables | {"ships": SHIPS}

    @property
    def setting(self) -> dict[str, float]:
        """The arena grows with the sides."""
        furthest = furthest_start(self.lineup.wings, {name: np.array(x) for name, x in (SETTING | START).items()})
        return START | {"arena_radius": float(np.ceil((furthest + ELBOW_ROOM) / 500) * 500)}

    @property
    def _slots(self) -> np.ndarray:
        """(slots, 1): how many each one's side has."""
        return column([self.teams.count(team) for team in self.teams]).astype(np.float32)

    def defaults(self) -> dict[str, np.ndarray]:
        return super().defaults() | {"ships": self._slots}

    def check(self, params: Mapping[str, np.ndarray]) -> None:
        super().check(params)
        self.lineup.sides.check_filled(params["ships"])

    def begin(self, params: Params, dice: Dice) -> Fight:
        return begin(self.lineup, self.lineup.sides.filled(params["ships"]), params, dice)

    def potentials(self, world: Fight, params: Params) -> dict[str, Array]:
        assert world.scored is not None
        assert world.fielded is not None
        potentials = super().potentials(world, params)
        # A seat that dies is charged for all that its side has left, so leaving early dodges no losses.
        ours, _ = self.lineup.sides.sums(potentials["damage_taken"] / world.fielded)
        return potentials | {"own_hits": world.scored, "side_damage": jnp.where(world.health.alive, ours, 0.0)}
