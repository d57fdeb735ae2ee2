"""Hunted: one pilot against pirate packs, whose aces follow the pilot's rating from episode to episode."""

from collections.abc import Sequence
from dataclasses import field, replace
from functools import cached_property

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from spacegod_env.core.dice import Dice
from spacegod_env.core.params import Params, Tunable, figures, tunables_of
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.roles import Seat
from spacegod_env.core.stages import fenced, only_if
from spacegod_env.core.vectors import lerp
from spacegod_env.dogfight import cockpit
from spacegod_env.dogfight.fight import Controls, Fight, begin, exchange
from spacegod_env.dogfight.lineup import Lineup
from spacegod_env.dogfight.packs import Pack, Region, draw_pack
from spacegod_env.dogfight.rating import Career, Ladder, Reputation, rating_of, settle, time_passes, unknown_pilot
from spacegod_env.dogfight.tasks.dogfight import WEIGHTS, Dogfight

SETTING = {
    "arena_radius": 4000.0,
    "start_near": 1500.0,
    "start_far": 3500.0,
    "start_scatter": 1.0,
    "lawlessness": 0.2,
    "patrolled": 0.25,
    "nemesis_chance": 0.05,
    "rating": 0.0,
    "kill_worth": 0.1,
    "death_cost": 0.5,
}


@pytree
class Hunt(Fight):
    pack: Pack = field(kw_only=True)
    career: Career = field(kw_only=True)


class Hunted(Dogfight[Hunt]):
    max_steps = 1200
    setting = SETTING
    weights = WEIGHTS | {"rating": 1.0}
    measure = "rating (ranks)"

    @cached_property
    def seat(self) -> Seat:
        return cockpit.seat(self.lineup, self.contacts, reputation=Reputation)

    @property
    def tunables(self) -> dict[str, Tunable]:
        return super().tunables | tunables_of(Region, Ladder)

    def begin(self, params: Params, dice: Dice) -> Hunt:
        return self._ambush(unknown_pilot(len(self.lineup.red), len(dice.count)), params, dice)

    def resume(self, last: Hunt, afresh: ArrayLike, params: Params, dice: Dice) -> Hunt:
        career = select(afresh, unknown_pilot(len(self.lineup.red), len(dice.count)), time_passes(last.career))
        return self._ambush(career, params, dice)

    def _ambush(self, career: Career, params: Params, dice: Dice) -> Hunt:
        rating = rating_of(career, figures(Ladder, params))
        pack = fenced(draw_pack)(rating, figures(Region, params), len(self.lineup.red), dice)
        fight = begin(self.lineup, pack.size >= self.lineup.sides.own, params, dice)
        return Hunt(**vars(fight), pack=pack, career=career)

    def skills(self, world: Hunt, least: Array) -> Array:
        """(pirates, envs). The opponent's own skill raises the whole pack, from as drawn at 0 to aces at 1."""
        return lerp(least, 1.0, world.pack.skill)

    def play(self, world: Hunt, orders: Sequence[Array], params: Params) -> Hunt:
        after, shot = exchange(world, self.seat.action.read_all(Controls, orders), self.lineup, params)
        fell = world.health.alive & ~after.health.alive
        # Only fire earns a kill: a pirate that burns at the edge or in a collision earns nothing.
        killed, armed = (
            (fell & (shot >= world.health.shield + world.health.hull - 1e-3))[1:],
            _armed(self.lineup, params)[1:],
        )

        def record(career: Career) -> Career:
            return settle(career, world.pack, killed, armed, fell[0], figures(Ladder, params))

        return replace(after, career=only_if(fell.any(), record, world.career))

    def observe(self, world: Hunt, params: Params) -> dict[str, object]:
        known = rating_of(world.career, figures(Ladder, params)), params["lawlessness"]
        reputation = Reputation(*(jnp.broadcast_to(value, world.touches.shape) for value in known))
        return super().observe(world, params) | {"reputation": reputation}

    def potentials(self, world: Hunt, params: Params) -> dict[str, Array]:
        return super().potentials(world, params) | {"rating": self.lineup.sides.either(world.career.earned, 0.0)}

    def measured(self, world: Hunt, params: Params) -> Array:
        return jnp.broadcast_to(rating_of(world.career, figures(Ladder, params)), world.touches.shape)


def _armed(lineup: Lineup, params: Params) -> Array:
    """Whether each ship began with a weapon that could do harm."""
    harm = params["gun_damage"] + sum(params[f"{kind}_damage"] * params[f"{kind}_count"] for kind in lineup.racks)
    return harm + (params["turrets"] * params["turret_gun_damage"] if lineup.turrets else 0.0) > 0
