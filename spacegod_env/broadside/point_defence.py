"""Point defence shares its fire among all that is closing, so a large salvo swamps it and an escort thickens it."""

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside.fleets import SECONDS, Fleets, Mounts
from spacegod_env.broadside.hardpoints import standing
from spacegod_env.core.dice import Dice
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.sides import NOBODY, from_slot, to_slot
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Vec3


@pytree
class Defences:
    defence_fire: Array = tunable("multiple of its point defence's fire", "", 0, 100)


@pytree
class Screen:
    """The defensive fire round each ship, (slots, envs)."""

    fire: Array  # points a second
    reach: Array  # m, the mean of its guns' by their fire


def own_screen(hardpoints: Array, sweeping: Array, surety: Array, fleets: Fleets) -> Screen:
    """`surety` is 0 on a ship that may not fire."""
    defences, guns = fleets.groups["defence"], fleets.guns
    rows = [(jnp.where(standing(hardpoints, fleets, "defence"), defences["firepower"], 0.0), defences["range"])]
    if guns["sweeping"].any():
        rows.append(
            (jnp.where(standing(hardpoints, fleets, "gun") & sweeping, guns["sweeping"], 0.0), guns["sweep_range"])
        )
    fire, depth = sum(sum(each) for each, _ in rows), sum(sum(each * reach) for each, reach in rows)
    return Screen(fire * surety, depth / jnp.maximum(fire, 1e-6))


def with_escorts(screen: Screen, position: Vec3, friends: Array) -> Screen:
    """The nearest friends lend their fire, less and less of it out to twice its reach."""
    theirs, where = fenced(from_slot)((screen, position), friends)
    near = jnp.maximum(1 - (where - position).length() / (2 * theirs.reach + 1.0), 0.0)
    lent = jnp.where(friends == NOBODY, 0.0, theirs.fire * near)
    fire = screen.fire + sum(lent)
    return Screen(fire, (screen.fire * screen.reach + sum(lent * theirs.reach)) / jnp.maximum(fire, 1e-6))


def survivors(count: Array, mark: Array, to_go: Array, launchers: Mounts, screens: Screen, dice: Dice) -> Array:
    """The rounds of each salvo that come through this second's fire."""

    def exposure() -> Array:
        within = from_slot(screens.reach, mark) * (1 / launchers["speed"])
        return jnp.clip(jnp.minimum(to_go, SECONDS) - jnp.maximum(to_go - within, 0.0), 0.0, SECONDS)

    exposed = fenced(exposure)()
    engaged = to_slot(jnp.where(exposed > 0, count, 0.0), mark, len(screens.fire))

    def left() -> Array:
        fire = fenced(from_slot)(screens.fire / jnp.maximum(engaged, 1.0), mark) * exposed
        chance = 1 - jnp.exp(-fire * (1 / launchers["toughness"]))
        rounds = range(int(launchers["salvo"].max()))
        return count - sum((count > n) & (dice.uniforms(f"round {n}", (len(count), 1, 1)) < chance) for n in rounds)

    return fenced(left)()
