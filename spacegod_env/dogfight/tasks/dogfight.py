"""What Duel, Furball and Hunted share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Generic, Self

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.core.cast import Model
from spacegod_env.core.controllers import Controller
from spacegod_env.core.fields import Layout
from spacegod_env.core.frames import Stage
from spacegod_env.core.params import Params, Tunable, default_params, figures, tunables_of
from spacegod_env.core.roles import Seat
from spacegod_env.core.sides import NOBODY
from spacegod_env.core.task import Standing
from spacegod_env.dogfight import cockpit, logbook, staging
from spacegod_env.dogfight.arena import Arena
from spacegod_env.dogfight.damage import Armour, strength
from spacegod_env.dogfight.doctrine import FleeingPilot, ReferencePilot, ScriptedPilot
from spacegod_env.dogfight.fight import Controls, F, Fight, exchange
from spacegod_env.dogfight.lineup import Lineup
from spacegod_env.dogfight.starts import Start, check_start
from spacegod_env.dogfight.wings import Vee
from spacegod_env.flight.models import model_of
from spacegod_env.flight.roster import ship_class

SETTING = {"arena_grace": 5.0, "start_slow": 0.4, "start_fast": 0.7, "wing_spacing": 120.0}
WEIGHTS = {"result": 1.0, "damage_dealt": 1.0, "damage_taken": 0.25, "position": 1.0}
FIGHTING_RANGE = 1600.0  # m at which being on a foe is worth half as much


@dataclass(frozen=True)
class Dogfight(Generic[F]):
    """A task adds its `setting` and its `begin`."""

    lineup: Lineup
    contacts: int = 0

    game: ClassVar[str] = "dogfight"

    @property
    def teams(self) -> tuple[int, ...]:
        return self.lineup.sides.teams

    @property
    def weights(self) -> Mapping[str, float]:
        return WEIGHTS

    @cached_property
    def seat(self) -> Seat:
        return cockpit.seat(self.lineup, self.contacts)

    @cached_property
    def overview(self) -> Layout:
        return cockpit.overview(self.lineup)

    @property
    def tunables(self) -> dict[str, Tunable]:
        return self.lineup.tunables | tunables_of(Arena, Start, *[Vee] * bool(self.lineup.wings))

    @property
    def setting(self) -> dict[str, float]:
        """The defaults of the params that both sides share."""
        raise NotImplementedError

    def defaults(self) -> dict[str, np.ndarray]:
        ships = [{name: ship[name] for name in self.lineup.tunables} for ship in self.lineup.figures]
        setting = SETTING | self.setting
        return default_params(ships, {name: setting[name] for name in self.tunables if name in setting})

    def check(self, params: Mapping[str, np.ndarray]) -> None:
        self.lineup.check(params)
        check_start(self.lineup.wings, params)

    def doctrine(self, skill: float) -> Controller:
        return ScriptedPilot(np.float32(skill), self.seat)

    def reference(self) -> Controller:
        return ReferencePilot(self.seat)

    def fleeing(self) -> Controller:
        return FleeingPilot(self.seat)

    def logged(self) -> Self:
        return replace(self, lineup=replace(self.lineup, logged=True))

    def logbook(self, world: Fight) -> Mapping[str, Array]:
        return {} if world.log is None else logbook.entries(world.log, world.touches)

    def play(self, world: F, orders: Sequence[Array], params: Params) -> F:
        return exchange(world, self.seat.action.read_all(Controls, orders), self.lineup, params)[0]

    def observe(self, world: F, params: Params) -> dict[str, object]:
        return cockpit.observe(world, self.lineup, self.contacts, params)

    def survey(self, world: Fight, params: Params) -> dict[str, object]:
        return cockpit.survey(world, params)

    def models(self) -> list[Model]:
        return [model_of(ship_class(name)) for name in self.lineup.blue + self.lineup.red]

    def stage(self, world: Fight, params: Params) -> Stage:
        return staging.stage(world, self.lineup.sides, params)

    def standing(self, world: Fight) -> Standing:
        """Only the last side alive wins. There is no win on points, so hiding gains nothing."""
        alive = world.health.alive
        ours, theirs = (jnp.minimum(count, 1.0) for count in self.lineup.sides.sums(alive.astype(jnp.float32)))
        return Standing(alive, ours[0] * theirs[0] == 0, ours - theirs)

    def reward_terms(self, before: F, after: F, params: Params) -> dict[str, Array]:
        """Every term but the result is a difference of potentials, so no loop of play can farm it."""
        standing = self.standing(after)
        was, now = self.potentials(before, params), self.potentials(after, params)
        # A seat that dies can be paid nothing later, so it is paid as if its side had lost.
        result = jnp.where(standing.over | standing.alive, standing.outcome, -1.0)
        return {"result": result} | {name: now[name] - was[name] for name in now}

    def potentials(self, world: F, params: Params) -> dict[str, Array]:
        own = strength(world.health, figures(Armour, params))
        _, theirs = self.lineup.sides.sums(own if world.fielded is None else own / world.fielded)
        return {"damage_dealt": -theirs, "damage_taken": own, "position": self._position(world)}

    def _position(self, world: Fight) -> Array:
        """From 0 to 1: how nearly the nose is on the target, and how near the target is."""
        offset = self.lineup.sides.foes.pick(world.body.position, world.target) - world.body.position
        distance = offset.length()
        ahead = world.body.attitude.axes().forward.dot(offset) / distance
        position = (1.0 - jnp.sqrt(jnp.maximum(0.5 - 0.5 * ahead, 0.0))) / (1.0 + (distance / FIGHTING_RANGE) ** 2)
        if world.target is not None:
            position *= world.target != NOBODY
        # A death always ends at 0 and a win at 1, so the manner of either pays nothing.
        return jnp.where(world.health.alive, jnp.where(self.standing(world).over, 1.0, position), 0.0)
