"""A flight family of your own: a glider, which turns and grips only as well as it has speed on."""

from dataclasses import replace
from pathlib import Path

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.flight.families import Assist, Handling, newtonian, register_family
from spacegod_env.flight.state import Body, Helm, Hull
from spacegod_training.evaluation import evaluate_solo


@pytree
class Gliding(Handling):
    lift: Array = tunable("push across the nose at top speed", "m/s²", 0, 2000)


@register_family("glider", Gliding, strafe=0.0, reverse=0.0, lift=600.0)
def glider(body: Body, hull: Hull, handling: Gliding, helm: Helm, drive: Array) -> Assist:
    way = jnp.clip(body.velocity.length() / hull.top_speed, 0.2, 1.0)
    assist = newtonian(body, hull, handling, helm, drive)
    return replace(assist, across=handling.lift * way**2, turn_rate=hull.turn_rate * way)


if __name__ == "__main__":
    result = evaluate_solo("race", "scripted:1", 200, options={"ship": Path(__file__).with_name("glider.toml")})
    print(f"the glider finishes {result.success_rate:.0%} of its races, in {result.measure_mean:.1f} s")
