"""Strike: bombers and their escort against a capital and the craft that guard it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.broadside import fates
from spacegod_env.broadside.air import sortie
from spacegod_env.broadside.air.state import craft_params
from spacegod_env.broadside.battle import begin
from spacegod_env.broadside.state import Battle, hull_share
from spacegod_env.broadside.tasks.posts import BattleTask, Captains, Pilots
from spacegod_env.core.dice import Dice
from spacegod_env.core.fields import Layout
from spacegod_env.core.params import Params, figures
from spacegod_env.core.posts import Post
from spacegod_env.core.sides import NOBODY, from_slot
from spacegod_env.core.task import Standing
from spacegod_env.dogfight import cockpit
from spacegod_env.dogfight.damage import Armour, strength

TARGET = 1  # its slot; the first is that of the carrier which sent the strike, and is not on the field
SETTING = {"start_near": 9000.0, "start_far": 12_000.0, "start_scatter": 1.0}
WEIGHTS = {"result": 1.0, "target": 1.0, "damage_dealt": 0.5, "damage_taken": 0.25, "own_hits": 1.0, "position": 0.5}
ON_GUARD = 2500.0  # m ahead of the capital's plating at which its craft begin
RELIEF = 149.95  # s after which help reaches the target, so that waiting is no way to avoid a loss
PENDING = 100.0  # points; more than this, landed and not yet felt, may still be a torpedo
NEAR = 4000.0  # m at which being on a target is worth half as much


@dataclass(frozen=True)
class Strike(Pilots, BattleTask):
    max_steps: ClassVar[int] = 1800
    weights: ClassVar[Mapping[str, float]] = WEIGHTS

    @property
    def posts(self) -> dict[str, Post]:
        return {"captains": Captains(self.fleets)}

    @property
    def overview(self) -> Layout:
        return cockpit.overview(self.groups.lineup)

    def defaults(self) -> dict[str, np.ndarray]:
        kept = {name: value for name, value in super().defaults().items() if name != "ships"}
        return kept | {name: np.full(1, value, np.float32) for name, value in SETTING.items()}

    def begin(self, params: Params, dice: Dice) -> Battle:
        present = jnp.broadcast_to(self.fleets.sides.own >= TARGET, params["hull"].shape)
        battle = begin(self.fleets, present, params, dice)
        air = battle.aloft
        position, ahead = (
            air.fight.body.position,
            self.groups.sides.either(0.0, params["length"].max(axis=0) / 2 + ON_GUARD),
        )
        body = replace(air.fight.body, position=replace(position, x=position.x - ahead))
        air = replace(air, fight=replace(air.fight, body=body))
        return replace(battle, air=sortie.muster(battle, air, ~present, self.fleets, self.groups, params))

    def survey(self, world: Battle, params: Params) -> dict[str, object]:
        return cockpit.survey(world.aloft.fight, craft_params(params))

    def standing(self, world: Battle) -> Standing:
        """The strike succeeds if its target is lost, and fails once it has no torpedo or no time left."""
        air, blue = world.aloft, self.groups.sides.rows[0]
        alive, rack = air.fight.health.alive, air.fight.racks["torpedo"]
        armed = ((alive & (rack.left > 0)) | ((rack.missiles.life > 0) & (rack.missiles.mark != NOBODY)).any(axis=0))[
            blue
        ]
        spent = ~armed.any(axis=0) & (air.raid.pounding.struck[:, TARGET].sum(axis=0) < PENDING)
        sunk = world.fate[TARGET] > fates.ESCAPED
        over = ~world.in_action[TARGET] | spent | (air.clock > RELIEF)
        won = jnp.where(sunk, 1.0, -1.0) * over.astype(jnp.float32)
        return Standing(alive, over, self.groups.sides.either(won, -won))

    def reward_terms(self, before: Battle, after: Battle, params: Params) -> dict[str, Array]:
        standing = self.standing(after)
        was, now = self._potentials(before, params), self._potentials(after, params)
        result = jnp.where(standing.over | standing.alive, standing.outcome, -1.0)
        return {"result": result} | {name: now[name] - was[name] for name in now}

    def _potentials(self, world: Battle, params: Params) -> dict[str, Array]:
        air, sides = world.aloft, self.groups.sides
        fight, own = air.fight, strength(air.fight.health, figures(Armour, craft_params(params)))
        assert fight.fielded is not None
        assert fight.scored is not None
        assert fight.target is not None
        left = jnp.where(world.fate[TARGET] > fates.ESCAPED, 0.0, hull_share(world, params)[TARGET])
        to_capital, to_craft = (
            (from_slot(positions, slot) - fight.body.position).length()
            for positions, slot in ((world.body.position, air.quarry), (fight.body.position, fight.target))
        )
        near = 1 / (1 + (jnp.where(air.quarry != NOBODY, to_capital, to_craft) / NEAR) ** 2)
        return {
            # A defender that dies is charged for all that the target has left, so dying early dodges nothing.
            "target": sides.either(-left, left * fight.health.alive),
            "damage_dealt": -sides.sums(own / fight.fielded)[1],
            "damage_taken": own,
            "own_hits": fight.scored + jnp.minimum(air.scored, 1.0),
            "position": jnp.where(fight.health.alive, jnp.where(self.standing(world).over, 1.0, near), 0.0),
        }
