"""Posts: the roles that a task's caller does not hold, such as the pilots who fly from a captain's carrier."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol, runtime_checkable

import jax
import jax.numpy as jnp
from jax import Array

from spacegod_env.core.controllers import Crew, Memory, in_seats, seated
from spacegod_env.core.params import Params, Tunable
from spacegod_env.core.pytrees import select
from spacegod_env.core.roles import Seat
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


def play_with_staff(
    rules: Station, orders: Sequence[Array], staff: Staff, turn: Turn, steps: Array, params: Params
) -> Turn:
    """One decision of the caller's role. Slower roles decide first, when they are due; faster ones then catch up."""
    posts = posts_of(rules)

    def ticks(seat: Seat) -> int:
        return seat.role.ticks

    def decide(option: str, turn: Turn) -> Turn:
        (world, memory), post = turn, posts[option]
        seen, skill = observation(post, world, params), params[f"{option}_skill"]
        acts = [
            crew.act(own, in_seats(seen, crew.seats), in_seats(skill, crew.seats))
            for crew, own in zip(staff[option], memory[option], strict=True)
        ]
        given = {crew.seats: action for crew, (action, _) in zip(staff[option], acts, strict=True)}
        played = post.play(world, merge_orders(given, post.on_duty(world)), params)
        return played, memory | {option: [own for _, own in acts]}

    def when_due(option: str, due: Array) -> Callable[[Turn], Turn]:
        return lambda turn: select(due, decide(option, turn), turn)

    def catch_up(options: list[str], period: int, turn: Turn) -> Turn:
        if not options:
            return turn
        own = ticks(posts[options[0]].seat)
        caught: Turn = jax.lax.fori_loop(
            0, period // own, lambda _, turn: catch_up(options[1:], own, decide(options[0], turn)), turn
        )
        return caught

    slowest_first, period = sorted(posts, key=lambda option: -ticks(posts[option].seat)), ticks(rules.seat)
    for option in (option for option in slowest_first if ticks(posts[option].seat) > period):
        due = steps % (ticks(posts[option].seat) // period) == 0
        turn = only_if(due.any(), when_due(option, due), turn)
    turn = rules.play(turn[0], orders, params), turn[1]
    return catch_up([option for option in slowest_first if ticks(posts[option].seat) < period], period, turn)
