"""Boarding: one side's marines try to take a hull before it is relieved, and the other's to hold it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.broadside.boarding import drill, staging
from spacegod_env.broadside.boarding.compartments import INDEX, NAMES, VITAL, total
from spacegod_env.broadside.boarding.doctrine import ScriptedLeader
from spacegod_env.broadside.boarding.fight import step
from spacegod_env.broadside.boarding.interior import MOST_PEOPLE, Interior, land, manned, people
from spacegod_env.broadside.boarding.landings import WAYS, Assault, assault_by, landed, later_entry, until_next
from spacegod_env.broadside.boarding.orders import AUTO, STAND
from spacegod_env.broadside.boarding.post import CARRY_ON, MARINES, SEAT, Duty, Forces, Room, order_from
from spacegod_env.broadside.boarding.tactics import STANDARD, Tactics
from spacegod_env.broadside.designs import FRAMES, stock_design
from spacegod_env.core.cast import Model
from spacegod_env.core.controllers import Controller
from spacegod_env.core.dice import Dice
from spacegod_env.core.fields import Layout
from spacegod_env.core.frames import Stage
from spacegod_env.core.params import SIDES, Params, Tunable, check_order, default_params, figures, tunable, tunables_of
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.roles import INSTANT, Seat
from spacegod_env.core.scenarios import Scenario, one_of
from spacegod_env.core.task import Standing

WEIGHTS = {"result": 1.0, "foes_down": 0.25, "ground": 0.25}
PICKED = 1.15  # the quality of the boarders, who are picked troops
EXCHANGE = 1.0  # s that one step of the fight takes, as in a battle
REFERENCE = ScriptedLeader(np.float32(0.8), pace=3)


@pytree
class Company:
    """Each side's."""

    quality: Array = tunable("what one of a side's undrilled marines is worth", "", 0.05, 10)
    drill: Array = tunable("how well they are drilled, at the least: 0 for recruits, 1 after half a year", "", 0, 1)


@pytree
class Garrison:
    crew: Array = tunable("the hull's crew", "", 0, MOST_PEOPLE)
    marines: Array = tunable("the hull's marines", "", 0, MOST_PEOPLE)
    drill_spread: Array = tunable("most drill that a side may draw on top of its least, for an episode", "", 0, 1)
    drill_bonus: Array = tunable("what full drill adds to a marine's worth", "", 0, 1)


@pytree
class Raid:
    interior: Interior  # of one slot
    orders: Array  # (seats, envs) int32, standing
    training: Array  # (envs,) of the boarders as they come
    entry: Array  # (envs,) where along the hull the first party landed
    seconds: Array  # (envs,)
    inbound: Array  # (envs,) int32 boarders still to come
    relieved: Array  # (envs,) bool
    dice: Dice  # (envs,)

    @property
    def taken(self) -> Array:
        return self.interior.taken[0]

    @property
    def boarders_left(self) -> Array:
        return self.interior.boarders_aboard[0] + self.inbound

    @property
    def over(self) -> Array:
        return self.taken | self.relieved | (self.boarders_left == 0)


@dataclass(frozen=True)
class Boarding:
    hull: str
    way: str
    attacker: int  # the seat that boards

    seat: ClassVar[Seat] = SEAT
    overview: ClassVar[Layout] = SEAT.observation  # together, the two seats see everything
    teams: ClassVar[tuple[int, ...]] = (0, 1)
    max_steps: ClassVar[int] = 300
    weights: ClassVar[Mapping[str, float]] = WEIGHTS
    game: ClassVar[str] = "boarding"

    @property
    def boards(self) -> np.ndarray:
        """(seats, 1)"""
        return np.equal([[0], [1]], self.attacker)

    @property
    def tunables(self) -> dict[str, Tunable]:
        return tunables_of(Company, Garrison, Assault, Tactics)

    def defaults(self) -> dict[str, np.ndarray]:
        crew, marines = (stock_design(self.hull).figures[name] for name in ("crew", "marines"))
        garrison = {"crew": crew, "marines": marines, "drill_spread": 1.0, "drill_bonus": drill.DRILL_BONUS}
        setting = {**garrison, **assault_by(WAYS[self.way], crew, marines), **vars(STANDARD)}
        return default_params([{"quality": PICKED if boards else 1.0, "drill": 0.0} for boards in self.boards], setting)

    def check(self, params: Mapping[str, np.ndarray]) -> None:
        check_order(params, "entry_aft", "entry_fore")

    def doctrine(self, skill: float) -> Controller:
        return ScriptedLeader(np.float32(skill), pace=1)

    def reference(self) -> Controller:
        return REFERENCE

    def begin(self, params: Params, dice: Dice) -> Raid:
        assault, garrison, company = figures(Assault, params), figures(Garrison, params), figures(Company, params)
        drawn = company.drill + garrison.drill_spread * (1 - company.drill) * dice.deal("sides", 2).uniform("drill")
        boarders, marines = self._by_duty(drill.training(company.quality, drawn, garrison.drill_bonus))
        entry = dice.uniform("entry", assault.entry_aft, assault.entry_fore)
        raid = Raid(
            interior=manned(garrison.crew, garrison.marines, dice.deal("hull", 1), marines),
            orders=jnp.full(drawn.shape, AUTO, jnp.int32),
            training=boarders,
            entry=entry,
            seconds=jnp.zeros_like(entry),
            inbound=_boarders_in_all(assault),
            relieved=jnp.zeros(entry.shape, bool),
            dice=jax.tree.map(lambda word: word[0], dice.deal("landings", 1)),
        )
        return _land_those_due(raid, entry, params)

    def play(self, world: Raid, orders: Sequence[Array], params: Params) -> Raid:
        given = order_from(orders[0])

        def exchange(_: int, raid: Raid) -> Raid:
            seconds = raid.seconds + EXCHANGE
            interior = step(raid.interior, EXCHANGE, figures(Tactics, params), *self._by_duty(raid.orders))
            later = replace(
                raid, interior=interior, seconds=seconds, relieved=seconds > params["relief_time"] - INSTANT
            )
            later = _land_those_due(later, later_entry(figures(Assault, params), raid.entry, raid.dice), params)
            return select(raid.over, raid, later)

        ordered = replace(world, orders=jnp.where(given == CARRY_ON, world.orders, given))
        played: Raid = jax.lax.fori_loop(0, round(MARINES.period / EXCHANGE), exchange, ordered)
        return played

    def observe(self, world: Raid, params: Params) -> dict[str, object]:
        """Both leaders see the whole hull. Neither hears the other's orders."""
        inside, orders = world.interior, world.orders
        arming = jnp.where(inside.marines_aboard > 0, params["arming_time"] - inside.alarm, 0.0)
        systems: dict[str, object] = {
            "duty": Duty(
                jnp.asarray(self.boards), orders == AUTO, orders == STAND, params["relief_time"] - world.seconds
            ),
            "forces": Forces(
                boarders=inside.boarders_aboard,
                inbound=world.inbound,
                next_party=until_next(figures(Assault, params), world.seconds),
                marines=inside.marines_aboard,
                arming=arming,
                boarder_training=world.training,
                marine_training=inside.marine_training,
            ),
        }
        rooms = (
            inside.boarders,
            inside.marines,
            inside.crew,
            inside.seized,
            inside.venting,
            inside.cover,
            orders == INDEX,
        )
        systems |= {name: Room(*(reading[room] for reading in rooms)) for room, name in enumerate(NAMES)}
        for_each_seat: dict[str, object] = jax.tree.map(lambda value: jnp.broadcast_to(value, orders.shape), systems)
        return for_each_seat

    def survey(self, world: Raid, params: Params) -> dict[str, object]:
        return self.observe(world, params)

    def standing(self, world: Raid) -> Standing:
        """The leaders never die. Relief is a win for the hull, so boarders gain nothing by hiding."""
        outcome = jnp.where(world.over, jnp.where(world.taken == self.boards, 1.0, -1.0), 0.0).astype(jnp.float32)
        return Standing(jnp.ones(outcome.shape, bool), world.over, outcome)

    def reward_terms(self, before: Raid, after: Raid, params: Params) -> dict[str, Array]:
        """Every term but the result is a difference of potentials, so no loop of play can farm it."""
        was, now = _potentials(before, self.boards, params), _potentials(after, self.boards, params)
        return {"result": self.standing(after).outcome} | {name: now[name] - was[name] for name in now}

    def models(self) -> list[Model]:
        return staging.models(self.hull, self.attacker)

    def stage(self, world: Raid, params: Params) -> Stage:
        return staging.stage(self.hull, self.attacker, world.entry, world.seconds)

    def _by_duty(self, values: Array) -> tuple[Array, Array]:
        """From (seats, envs) to the boarders' and the defenders'."""
        return values[self.attacker], values[1 - self.attacker]


def _boarders_in_all(assault: Assault) -> Array:
    return people(assault.parties) * people(assault.party)


def _land_those_due(raid: Raid, place: Array, params: Params) -> Raid:
    assault = figures(Assault, params)
    inbound = _boarders_in_all(assault) - people(landed(assault, raid.seconds)) * people(assault.party)
    due, breaches = raid.inbound - inbound, assault.breaches > 0.5
    interior = land(raid.interior, due > 0, due, raid.training, place, breaches, figures(Tactics, params))
    return replace(raid, interior=interior, inbound=inbound, dice=raid.dice.next())


def _potentials(raid: Raid, boards: np.ndarray, params: Params) -> dict[str, Array]:
    """A win ends each at its best, so a winner gains nothing by killing more, and a loser keeps no ground."""
    inside, worth = raid.interior, params["crew_training"]
    garrison = people(params["marines"]) + worth * people(params["crew"])
    defenders = (inside.marines_aboard + worth * inside.crew_aboard)[0] / jnp.maximum(garrison, 1e-6)
    boarders = raid.boarders_left / _boarders_in_all(figures(Assault, params))
    left = jnp.where(boards, defenders * ~raid.taken, boarders * (raid.taken | ~raid.over))
    ground = jnp.where(raid.over, raid.taken, total(jnp.where(VITAL & inside.seized, 0.5, 0.0))[0])
    return {"foes_down": -left, "ground": jnp.where(boards, ground, -ground)}


class BoardingScenario(Scenario):
    """Take or hold a hull, compartment by compartment."""

    actions: Annotated[str, one_of("actions", ("continuous", "discrete"))] = "discrete"
    hull: Annotated[str, one_of("hull", FRAMES)] = "destroyer"
    way: Annotated[str, one_of("way", WAYS)] = "shuttles"
    boarders: Annotated[str, one_of("side", SIDES)] = "blue"

    def rules(self) -> Boarding:
        return Boarding(self.hull, self.way, SIDES.index(self.boarders))
