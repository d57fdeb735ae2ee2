"""A task of two a side whose seats die one by one. It holds the adapters to being written for any task."""

from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
from jax import Array

import spacegod_env
from spacegod_env.core.controllers import Idle
from spacegod_env.core.fields import Layout, lever, reading
from spacegod_env.core.params import Tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.roles import Role, Seat
from spacegod_env.core.scenarios import Scenario
from spacegod_env.core.task import Standing

ID = "Test/Candles-v0"


@pytree
class Candle:
    wax: Array = reading("wax left", low=0)


@pytree
class Wick:
    flame: Array = lever("how fast to burn", (-1.0, 0.0, 1.0))


@dataclass(frozen=True)
class Candles:
    seat = Seat(Role("candle", 1, 1), Layout.of(own=Candle, longest=Candle), Layout.of(wick=Wick))
    teams = (0, 0, 1, 1)
    max_steps = 100
    overview = Layout.of(own=Candle)

    @property
    def weights(self):
        return {"result": 1.0, "light": 0.5}

    @property
    def tunables(self):
        return {"burn": Tunable("wax burnt in a step", "", 0, 1)}

    def defaults(self):
        return {"burn": np.full((4, 1), 0.02, np.float32)}

    def check(self, params):
        pass

    def doctrine(self, skill):
        return Idle(self.seat)

    def begin(self, params, dice):
        return dice.deal("seats", 4).uniform("wax", 0.2, 1.0)

    def play(self, world, orders, params):
        return jnp.maximum(world - params["burn"] * (2 + orders[0]), 0.0)

    def observe(self, world, params):
        return {"own": Candle(world), "longest": Candle(jnp.broadcast_to(world.max(axis=0), world.shape))}

    survey = observe

    def standing(self, world):
        lit = (world > 0).reshape(2, 2, -1).any(axis=1).astype(jnp.float32)
        return Standing(world > 0, lit.min(axis=0) == 0, jnp.repeat(lit - lit[::-1], 2, axis=0))

    def reward_terms(self, before, after, params):
        return {"result": self.standing(after).outcome, "light": jnp.ones_like(after)}


class CandlesScenario(Scenario):
    """The side whose candles last longer wins."""

    def rules(self):
        return Candles()


spacegod_env.register(ID, CandlesScenario)
