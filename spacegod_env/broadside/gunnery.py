"""Guns: beams land at once and slugs on arrival, at will or together in a volley.

A gun watches its fall of shot before it fires again, so each has one place for a shot in flight and none is dropped.
"""

from functools import reduce

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside.armour import Blows
from spacegod_env.broadside.fleets import MOST_HULLS, SECONDS, Mounts
from spacegod_env.broadside.gunner import Gunner, laid_by_hand, manned
from spacegod_env.broadside.sights import MARK, Sights, chosen, lay
from spacegod_env.core.dice import Dice
from spacegod_env.core.fields import button, lever
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.roles import INSTANT
from spacegod_env.core.sides import NOBODY, from_slot
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Vec3, lerp

HOLD, AT_WILL, VOLLEY = ORDERS = (-1.0, 0.0, 1.0)
LAYING = 2.0  # s for which a volley builds, at least
SURER, HARDER = 0.7, 1.15  # a volley's misses and its damage, as multiples of those of fire at will
MOST_SLOTS = 2 * MOST_HULLS
STOCK_SENSORS = 40_000.0  # m; better ones lessen the falloff with range


@pytree
class Armament:
    gun_damage: Array = tunable("multiple of its guns' damage", "", 0, 100)
    gun_rate: Array = tunable("multiple of their rate of fire", "", 0.01, 100)
    gun_range: Array = tunable("multiple of their reach", "", 0.01, 4)
    gun_accuracy: Array = tunable("multiple of their chance to hit", "", 0, 100)
    sensors: Array = tunable("reach of its sensors", "m", 1000, 1e7)


@pytree
class Battery:
    heavy: Array = lever("the heavy guns that bear on the mark: hold, fire at will, or volley", ORDERS)
    light: Array = lever("the same for the light guns that bear on it", ORDERS)
    others: Array = lever("the guns that bear only on another foe: hold, or fire at will", ORDERS[:2])
    launchers: Array = lever("hold, fire at will, or wait to loose them all at the mark", ORDERS)
    spread: Array = button("spread the fire over the hull, and not on its weakest patch")
    sweep: Array = button("tune the phasers wide")


@pytree
class FireControl:
    """How well a ship's gunners are served, (slots, envs)."""

    surety: Array  # multiple of their chance to hit
    blur: Array  # multiple of their lag and their falloff
    retarget: Array  # s to take up a new target
    pace: Array  # multiple of their reloading
    silent: Array


@pytree
class Guns:
    """Each gun's are (guns, slots, envs)."""

    reloading: Array  # s
    target: Array  # int32 slot that it was last laid on
    flight: Array  # s until its shot arrives; none is in flight at 0
    blow: Array  # points that the last shot carried; 0 for a miss
    fired: Array  # in this second
    laid: Array  # (slots, envs) s for which a volley has been building
    volley_due: Array  # (slots, envs) s until it is fired
    volley_weight: Array  # (slots, envs) its points; 0 while none builds


def loaded(guns: Mounts, shape: tuple[int, ...]) -> Guns:
    zero, each = jnp.zeros(shape, jnp.float32), jnp.zeros((len(guns), *shape), jnp.float32)
    return Guns(each, jnp.full(each.shape, NOBODY, jnp.int32), each, each, each > 0, zero, zero, zero)


def holds(order: Array) -> Array:
    return order < (HOLD + AT_WILL) / 2


def masses(order: Array) -> Array:
    return order > (AT_WILL + VOLLEY) / 2


def tuned(guns: Mounts, sweeping: Array, armament: Armament) -> tuple[Array, Array, Array]:
    """Each gun's damage, reach and reload. A sweep's pulses are counted a second's worth at a time."""
    damage, reach, reload = guns["damage"], guns["range"], guns["reload"]
    if (phasers := guns["sweep_range"] > 0).any():
        wide, pulses = sweeping & phasers, guns["sweep_damage"] * SECONDS / guns["sweep_reload"]
        narrow = damage, reach, reload
        damage, reach, reload = map(jnp.where, [wide] * 3, (pulses, guns["sweep_range"], SECONDS), narrow)  # type: ignore[assignment]
    return damage * armament.gun_damage, reach * armament.gun_range, jnp.asarray(reload)


def open_fire(
    state: Guns,
    guns: Mounts,
    able: Array,
    orders: Battery,
    sights: Sights,
    control: FireControl,
    armament: Armament,
    dice: Dice,
    gunner: Gunner | None = None,
) -> Guns:
    """`able` marks the guns that stand, on a ship in action."""
    damage, reach, reload = tuned(guns, orders.sweep > 0, armament)
    choice = fenced(lay)(guns, able, reach, sights)
    if gunner is not None:
        choice = jnp.where(manned(gunner, guns), laid_by_hand(gunner, guns, able, reach, sights), choice)
    target, reloading, order = _traverse(state, guns, choice, orders, sights, control)
    if gunner is not None:
        order = jnp.where(manned(gunner, guns), jnp.where(gunner.fire > 0, AT_WILL, HOLD), order)
    massed = (choice == MARK) & masses(order)
    together, laid, due, weight = _build_the_volley(state.laid, massed, reloading, damage, control)
    volley = massed & together

    def trigger() -> Array:
        ready = (choice >= 0) & (reloading < INSTANT) & (state.flight <= 0) & ~control.silent
        return ready & ~holds(order) & (~volley | (due < INSTANT))

    fired = fenced(trigger)()

    def shoot() -> Guns:
        distance = chosen(jnp.minimum(sights.distance, 1e9), choice)
        far = distance / reach
        chance = hit_chance(guns, far, chosen(sights.size, choice), chosen(sights.slip, choice), control, armament)
        hit = dice.uniforms("hit", (len(guns), 1, 1)) < jnp.where(volley, 1 - (1 - chance) * SURER, chance)
        blow = jnp.where(hit, damage * lerp(1.0, jnp.asarray(guns["bleed"]), far) * jnp.where(volley, HARDER, 1.0), 0.0)
        rest = jnp.where(fired, reload, reloading) - SECONDS * control.pace * armament.gun_rate
        released = (due < INSTANT) & ~control.silent
        return Guns(
            reloading=jnp.maximum(rest, 0.0),
            target=target,
            flight=jnp.where(fired, distance * (1 / guns["speed"]) + 1e-6, state.flight),
            blow=jnp.where(fired, blow, state.blow),
            fired=fired,
            laid=jnp.where(released, 0.0, laid),
            volley_due=jnp.maximum(due - SECONDS, 0.0),
            volley_weight=jnp.where(released, 0.0, weight),
        )

    return fenced(shoot)()


@fenced
def _traverse(
    state: Guns, guns: Mounts, choice: Array, orders: Battery, sights: Sights, control: FireControl
) -> tuple[Array, Array, Array]:
    """Each gun's target, the seconds until it can fire on it, and its order."""
    target = jnp.where((choice >= 0) & (state.flight <= 0), chosen(sights.slot, choice), state.target)
    reloading = jnp.where(target == state.target, state.reloading, jnp.maximum(state.reloading, control.retarget))
    return (
        target,
        reloading,
        jnp.where(choice == MARK, jnp.where(guns["heavy"], orders.heavy, orders.light), orders.others),
    )


@fenced
def _build_the_volley(
    laid: Array, massed: Array, reloading: Array, damage: Array, control: FireControl
) -> tuple[Array, Array, Array, Array]:
    """Whether there is one, how long it has built, when it is due, and its weight. A gun alone fires at will."""
    together = reduce(jnp.add, massed.astype(jnp.int32)) > 1
    waiting = reduce(jnp.maximum, jnp.where(massed, reloading, 0.0)) / control.pace
    weight = jnp.where(together, sum(jnp.where(massed, damage, 0.0)) * HARDER, 0.0)
    return together, jnp.where(together, laid + SECONDS, 0.0), jnp.maximum(waiting, LAYING - laid), weight


def hit_chance(guns: Mounts, far: Array, size: Array, slip: Array, control: FireControl, armament: Armament) -> Array:
    """`far` is the distance as a share of the gun's reach."""
    falloff = guns["falloff"] * far * (control.blur * jnp.minimum(STOCK_SENSORS / armament.sensors, 2.0))
    trailing = 1 + (guns["tracking"] * slip * control.blur) ** 2
    if not guns["falloff"][guns.fitted].all():
        size = jnp.where(guns["falloff"] > 0, size, 1.0)  # a lance does not spread, so far is as sure as near
    return jnp.minimum(
        guns["accuracy"] * (control.surety * armament.gun_accuracy) * size * (1 - falloff) / trailing, 1.0
    )


def arrive(state: Guns, position: Vec3) -> tuple[Array, Blows, Array]:
    """The shots' flight times a second later, the blows that land within it, and each gun's part in those.

    What one ship lands on one hull in a second strikes at one point, which is costly to find. So it is found for two
    hulls, and a shot at a third waits for the next second.
    """
    due = (state.flight > 0) & (state.flight <= SECONDS) & (state.blow > 0)

    def first_and_last() -> Array:
        last, first = (reduce(jnp.maximum, jnp.where(due, way * state.target, -MOST_SLOTS)) for way in (1, -1))
        return jnp.stack([jnp.maximum(last, NOBODY), jnp.where(-first < last, -first, NOBODY)][: len(position.x) - 1])

    victim = fenced(first_and_last)()
    joins = [due & (state.target == each) for each in victim]
    landing = reduce(jnp.logical_or, joins)
    damage, shots = (jnp.stack([sum(jnp.where(join, each, 0.0)) for join in joins]) for each in (state.blow, 1.0))
    flight = jnp.where(due & ~landing, state.flight, jnp.maximum(state.flight - SECONDS, 0.0))
    blows = Blows(victim, damage, from_slot(position, victim) - position, shots)
    return flight, blows, jnp.where(landing, state.blow, 0.0)
