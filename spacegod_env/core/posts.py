"""Posts: the roles that a task's caller does not hold, such as the pilots who fly from a captain's carrier."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Protocol, runtime_checkable

import jax
import jax.numpy as jnp
from jax import Array

from spacegod_env.core.controllers import Crew, Memory, in_seats, seated
from spacegod_env.core.params import Params, Tunable
from spacegod_env.core.pytrees import select
from spacegod_env.core.roles import Role
from spacegod_env.core.stages import fenced, only_if
from spacegod_env.core.task import Station, World

Staff = dict[str, tuple[Crew, ...]]  # by option; one crew for both sides, or one for each
Turn = tuple[World, dict[str, Memory]]


class Post(Station, Protocol):
    """One role's part of the rules. Its `play` moves that part on by the role's own period."""

    def on_duty(self, world: World) -> Array:
        """(seats, envs)."""


@runtime_checkable
class Staffed(Protocol):
    @property
    def posts(self) -> Mapping[str, Post]:
        """By the option that names their controllers: "pilots", "captains"."""


def posts_of(rules: object) -> Mapping[str, Post]:
    return rules.posts if isinstance(rules, Staffed) else {}


def skills(rules: object) -> dict[str, Tunable]:
    return {
        f"{option}_skill": Tunable(f"skill of dialled `{option}=`", "", 0.0, 1.0, post.teams)
        for option, post in posts_of(rules).items()
    }


@fenced
def observation(station: Station, world: World, params: Params) -> Array:
    return jnp.stack(station.seat.observation.write(station.observe(world, params)))


@fenced
def merge_orders(given: Mapping[tuple[int, ...], Array], alive: Array) -> list[Array]:
    """One (seats, envs) array for each field. NaN, and anything from a dead seat, is neutral."""
    return [jnp.where(alive & ~jnp.isnan(order), jnp.clip(order, -1.0, 1.0), 0.0) for order in seated(given)]


def stations_of(rules: Station) -> list[Station]:
    """The task's own, and then its posts."""
    return [rules, *posts_of(rules).values()]


def quickest(rules: Station) -> Role:
    """The role whose decisions are the task's beats."""
    return min((station.seat.role for station in stations_of(rules)), key=lambda role: role.ticks)


def beats_in(station: Station, rules: Station) -> int:
    return station.seat.role.ticks // quickest(rules).ticks


def overruled(given: Mapping[tuple[int, ...], Array], hands: Array) -> dict[tuple[int, ...], Array]:
    """Someone sits in on seats that all have a crew, and NaN in `hands` leaves a control to that crew."""
    return {tuple(range(hands.shape[-2])): jnp.where(jnp.isnan(hands), seated(given), hands)}


def decide(rules: Station, option: str, staff: Staff, params: Params, turn: Turn, hands: Array | None = None) -> Turn:
    """One decision of a post."""
    (world, memory), post = turn, posts_of(rules)[option]
    seen, skill = observation(post, world, params), params[f"{option}_skill"]
    acts = [
        crew.act(own, in_seats(seen, crew.seats), in_seats(skill, crew.seats))
        for crew, own in zip(staff[option], memory[option], strict=True)
    ]
    given = {crew.seats: action for crew, (action, _) in zip(staff[option], acts, strict=True)}
    orders = merge_orders(given if hands is None else overruled(given, hands), post.on_duty(world))
    return post.play(world, orders, params), memory | {option: [own for _, own in acts]}


def when_due(decisions: Array, every: int, change: Callable[[Turn], Turn], turn: Turn) -> Turn:
    """`change`, in the environments whose count of `decisions` is a multiple of `every`."""
    if every == 1:
        return change(turn)
    due = decisions % every == 0
    return only_if(due.any(), lambda turn: select(due, change(turn), turn), turn)


def play_with_staff(
    rules: Station, orders: Sequence[Array], staff: Staff, turn: Turn, steps: Array, params: Params
) -> Turn:
    """One decision of the caller's role. Slower roles decide first, when they are due; faster ones then catch up."""
    ticks, period = {option: post.seat.role.ticks for option, post in posts_of(rules).items()}, rules.seat.role.ticks

    def catch_up(options: list[str], period: int, turn: Turn) -> Turn:
        if not options:
            return turn
        own = ticks[options[0]]

        def one(_: int, turn: Turn) -> Turn:
            return catch_up(options[1:], own, decide(rules, options[0], staff, params, turn))

        caught: Turn = jax.lax.fori_loop(0, period // own, one, turn)
        return caught

    slowest_first = sorted(ticks, key=lambda option: -ticks[option])
    for option in (option for option in slowest_first if ticks[option] > period):
        turn = when_due(steps, ticks[option] // period, partial(decide, rules, option, staff, params), turn)
    turn = rules.play(turn[0], orders, params), turn[1]
    return catch_up([option for option in slowest_first if ticks[option] < period], period, turn)
