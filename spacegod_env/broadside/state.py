"""A battle's state, and the orders that a captain gives."""

from typing import Self

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside import hardpoints
from spacegod_env.broadside.air.state import Air, HangarOrder
from spacegod_env.broadside.boarding import Interior
from spacegod_env.broadside.command import Coordination
from spacegod_env.broadside.fates import HAILING, IN_ACTION, Pods
from spacegod_env.broadside.fleets import Fleets
from spacegod_env.broadside.formations import Line, Signal
from spacegod_env.broadside.gunner import Gunner
from spacegod_env.broadside.gunnery import Battery, Guns
from spacegod_env.broadside.helm import Conn
from spacegod_env.broadside.marks import Lookout, MarkOrder
from spacegod_env.broadside.ordnance import Launchers
from spacegod_env.broadside.shields import Fields
from spacegod_env.core.dice import Dice
from spacegod_env.core.fields import Layout, button
from spacegod_env.core.params import Params
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.sides import NOBODY, from_slot, to_slot
from spacegod_env.flight.state import Body

STANCES = ("at_will", "close", "stand_off", "withdraw")
NEARLY_GONE = 0.15  # share of hull
CLOSING = 6.0  # s from a hull within which a salvo besets it


@pytree
class CrewOrders:
    brace: Array = button("brace for three seconds")
    run_hot: Array = button("keep the guns and the drive at full, whatever the heat")
    withdraw: Array = button("hold to leave the battle, once clear of every foe")


@pytree
class RepairFocus:
    weapons: Array = button("mend the weapons first; with no focus, the teams share their work")
    shields: Array = button("mend the emitters first, and keep the fields charging under fire")
    engines: Array = button("mend the engines first")


@pytree
class Answer:
    submit: Array = button("give up the cargo to a raider who demands it")


@pytree
class BoardingOrder:
    away: Array = button("send marines at the mark, by every way that the ship has")


@pytree
class Orders:
    helm: Conn
    guns: Battery
    crew: CrewOrders
    repair: RepairFocus
    mark: MarkOrder
    fleet: Signal
    hail: Answer
    boarders: BoardingOrder
    hangar: HangarOrder
    gunner: Gunner

    @classmethod
    def neutral(cls, like: Array) -> Self:
        return Layout(()).read_all(cls, [like])


@pytree
class Directive:
    """An admiral's orders to each ship, (slots, envs) int32."""

    stance: Array  # among STANCES
    division: Array  # of the enemy's, to attack first; -1 for any


@pytree
class Battle:
    """Unless they say otherwise, arrays are (slots, envs). A system that the fleets lack is None."""

    body: Body
    fate: Array  # int32
    hull: Array  # points
    hardpoints: Array  # (hardpoints, slots, envs)
    fields: Fields
    guns: Guns
    launchers: Launchers
    since_brace: Array  # s
    crew: Array
    marines: Array
    nerve: Array
    withdrawing: Array  # s
    pods: Pods
    mark: Array  # int32 slot, or NOBODY
    scored: Array  # hulls that its own hits have destroyed, in shares of one
    fielded: Array  # millions of credits that its side began with
    dice: Dice
    heat: Array | None = None
    coordination: Coordination | None = None
    lookout: Lookout | None = None
    line: Line | None = None
    directive: Directive | None = None
    decks: Interior | None = None
    air: Air | None = None
    ledger: dict[str, Array] | None = None  # points that each of its weapons has landed

    @property
    def in_action(self) -> Array:
        return self.fate == IN_ACTION

    @property
    def aloft(self) -> Air:
        """The craft of a battle that has some."""
        assert self.air is not None
        return self.air

    def conned(self, fleets: Fleets) -> Array:
        """In action, with its bridge standing."""
        return self.in_action & hardpoints.standing(self.hardpoints, fleets, "bridge")[0]

    def closing(self, fleets: Fleets) -> Array:
        """Rounds that are about to come within reach of each ship's point defence."""
        salvos = self.launchers.salvos
        return to_slot(jnp.where(salvos.to_go < CLOSING, salvos.count, 0.0), salvos.mark, fleets.sides.slots)


def hull_share(battle: Battle, params: Params) -> Array:
    return battle.hull / params["hull"]


def mean_radius(params: Params) -> Array:
    """Of a sphere that is as easy to hit as the hull."""
    return jnp.sqrt(params["length"] * params["beam"]) / 2


def strength(battle: Battle, fleets: Fleets, params: Params) -> Array:
    """What each warship is still worth to its side, in millions of credits."""
    price = fleets.each(lambda design: design.price * (not design.merchant))
    return jnp.where(battle.in_action, price * hull_share(battle, params), 0.0)


def demanded(battle: Battle, fleets: Fleets, params: Params) -> Array:
    """The merchants whose nearest foe is a raider within hail."""
    nearest = battle.mark if battle.lookout is None else battle.lookout.foes[0]
    position, raider = from_slot((battle.body.position, params["raider"]), nearest)
    hailed = (nearest != NOBODY) & (raider >= 0.5) & ((position - battle.body.position).length() < HAILING)
    return hailed & fleets.each(lambda design: design.merchant)


def disabled(battle: Battle, fleets: Fleets, params: Params) -> Array:
    """A ship with no engines, no bridge or hardly any hull; a fort whose guns are silenced."""
    silenced = hardpoints.working(battle.hardpoints, fleets, "gun") == 0
    adrift = hardpoints.working(battle.hardpoints, fleets, "engine") == 0
    helpless = jnp.where(fleets.each(lambda design: design.fort), silenced, adrift)
    return battle.in_action & (helpless | ~battle.conned(fleets) | (hull_share(battle, params) < NEARLY_GONE))
