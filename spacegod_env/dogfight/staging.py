"""A fight as a viewer is shown it."""

import jax
import jax.numpy as jnp

from spacegod_env.core.frames import Ships, Shots, Stage, sphere
from spacegod_env.core.params import Params, figures
from spacegod_env.core.sides import Sides
from spacegod_env.core.vectors import Vec3
from spacegod_env.dogfight.damage import Armour, condition
from spacegod_env.dogfight.fight import SECONDS, Fight
from spacegod_env.dogfight.guns import Rounds, lead
from spacegod_env.dogfight.missiles import Missiles
from spacegod_env.flight.state import Body

MUZZLE = 25.0  # m by which a ship's own push can put a guess at its last place out


def stage(fight: Fight, sides: Sides, params: Params) -> Stage:
    body, health, zero = fight.body, condition(fight.health, figures(Armour, params)), jnp.zeros_like(fight.body.boost)
    target = jnp.broadcast_to(1 - sides.own, zero.shape) if fight.target is None else fight.target
    position, velocity = sides.foes.pick((body.position, body.velocity), fight.target)
    ahead = lead(position - body.position, velocity - body.velocity, params["round_speed"])
    shots = {"round": _shots(fight.rounds, body)}
    shots |= {kind: _shots(rack.missiles, body) for kind, rack in fight.racks.items()}
    if fight.turrets is not None:
        shots["turret_round"] = _shots(fight.turrets.rounds, body)
    ships = Ships(body.position, body.velocity, body.attitude, health.hull, health.shield, target, ahead)
    return Stage(ships, shots, {"arena": sphere(Vec3.full(zero.shape), params["arena_radius"])})


def _shots(shots: Rounds | Missiles, shooter: Body) -> Shots:
    """A shot is fresh if, traced back a decision, it comes to where its shooter was."""
    drift = shots.velocity - shooter.velocity
    apart = shots.position - shooter.position - drift * SECONDS
    fresh = (apart.dot(apart) < MUZZLE**2) & (shots.velocity.dot(shots.velocity) > 0)
    if isinstance(shots, Missiles):
        fresh &= shots.life > 0  # a spent one may hang where it was
    every = Shots(shots.position, shots.velocity, shots.life > 0, fresh)
    in_a_row: Shots = jax.tree.map(lambda part: part.reshape(-1, *part.shape[-2:]), every)
    return in_a_row
