"""One duel, recorded so that it can be drawn."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import spacegod_env


@dataclass(frozen=True)
class Fight:
    seconds: np.ndarray  # (moments,)
    position: np.ndarray  # (moments, sides, 3) m
    hull: np.ndarray  # (moments, sides) share left
    shield: np.ndarray  # (moments, sides)
    outcome: int  # for the first side


def record_fight(first: object, second: object, seed: int, **options: Any) -> Fight:
    env = spacegod_env.parallel_env("duel", opponent=second, **options)
    pilot, (agent,) = spacegod_env.controller(first, "duel", seed, **options), env.possible_agents
    (observations, infos), memory = env.reset(seed), None
    states = [env.state()]
    while env.agents:
        action, memory = pilot.predict(observations[agent], memory)
        observations, _, _, _, infos = env.step({agent: action})
        states.append(env.state())
    fields = env.overview.fields
    values = np.reshape(states, (len(states), 2, len(fields))) * [field.scale for field in fields]
    named = dict(zip(env.overview.names, np.moveaxis(values, -1, 0), strict=True))
    return Fight(
        seconds=np.arange(len(states)) * env.seat.role.period,
        position=np.stack([named[f"ship.position.{axis}"] for axis in "xyz"], axis=-1),
        hull=named["health.hull"],
        shield=named["health.shield"],
        outcome=int(infos[agent]["outcome"]),
    )
