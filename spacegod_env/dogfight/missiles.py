"""Missiles and torpedoes: launched on a complete lock, they run their mark down unless a flare draws them off."""

from dataclasses import replace

import jax
import jax.numpy as jnp
from jax import Array

from spacegod_env.core.fields import button, reading
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.roles import INSTANT
from spacegod_env.core.sides import NOBODY, Others
from spacegod_env.core.stages import fenced, only_if
from spacegod_env.core.vectors import Axes, Vec3
from spacegod_env.dogfight.guns import lead
from spacegod_env.dogfight.hits import Path, passes_within
from spacegod_env.dogfight.runs import ON_THE_QUARRY, Quarry
from spacegod_env.flight.ballistic import bend_track, time_to_go
from spacegod_env.flight.state import Body

MOST_CARRIED = 16
NO_THREAT = 60.0  # s to impact


@pytree
class Ordnance:
    """One kind's figures. As params, each has the kind's name in front."""

    count: Array = tunable("how many are carried", "", 0, MOST_CARRIED)
    damage: Array = tunable("damage of one", "points", 0, 1e6)
    range: Array = tunable("how far one flies before it burns out", "m", 10, 20_000)
    reload: Array = tunable("time between launches", "s", 0.1, 600)
    speed: Array = tunable("its speed, on top of the ship's own", "m/s", 100, 5000)
    push: Array = tunable("its hardest sideways push", "m/s²", 0, 5000)
    fuse: Array = tunable("it goes off this far outside the mark's hit radius", "m", 0, 200)
    decoyed: Array = tunable("chance that a flare draws it off", "", 0, 1)


@pytree
class Missiles:
    """Each has its own place, so there is always room for a launch."""

    position: Vec3  # (places, slots, envs) m, world frame
    velocity: Vec3  # (places, slots, envs) m/s, world frame
    life: Array  # (places, slots, envs) s left; none on the rail or once spent
    mark: Array  # (places, slots, envs) int32 slot that it homes on, or NOBODY


@pytree
class Threat:
    """What is nearest to striking each ship."""

    position: Vec3  # (slots, envs) m, world frame
    seconds: Array  # (slots, envs) to impact


@pytree
class Rack:
    left: Array  # (slots, envs) int32
    reloading: Array  # (slots, envs) s until the next launch
    missiles: Missiles
    threat: Threat  # from the other side's racks of this kind


@pytree
class Launch:
    fire: Array = button("launch one at the locked target")


@pytree
class RackStatus:
    left: Array = reading("how many are left", scale=4, low=0, high=4)
    reloading: Array = reading("time until the next launch", "s", scale=10, low=0, high=4)
    reach: Array = reading("how far one flies", "m", scale=4000, low=0, high=5)


@pytree
class Incoming:
    present: Array = reading("1 while a missile or torpedo homes on this ship", low=0)
    direction: Vec3 = reading("direction to the one that will strike first")
    seconds: Array = reading("time until it does", "s", scale=2, low=0, high=5)


def racked(ordnance: Ordnance, places: int) -> Rack:
    shape = ordnance.count.shape
    nowhere = Vec3.full((places, *shape))
    missiles = Missiles(nowhere, nowhere, nowhere.x, jnp.full(nowhere.x.shape, NOBODY, jnp.int32))
    left = jnp.minimum(jnp.round(ordnance.count), places).astype(jnp.int32)
    return Rack(left, jnp.zeros(shape, jnp.float32), missiles, _no_threat(shape))


def launch(
    rack: Rack,
    ordered: Array,
    shooter: Body,
    mark: Array,
    ordnance: Ordnance,
    foes: Others,
    reloaded: Array,
    quarry: Quarry | None = None,
) -> Rack:
    """Launch toward the mark's lead point where `ordered`, and then reload for `reloaded` seconds."""
    fired = ordered & (rack.left > 0) & (rack.reloading < INSTANT)
    left = rack.left - fired

    def off_the_rail(missiles: Missiles) -> Missiles:
        position, velocity = foes.pick((shooter.position, shooter.velocity), mark)
        if quarry is not None:
            position, velocity = select(
                mark == ON_THE_QUARRY, (quarry.path.position, quarry.path.velocity), (position, velocity)
            )
        aim = fenced(lead)(position - shooter.position, velocity - shooter.velocity, ordnance.speed)
        velocity = shooter.velocity + fenced(Vec3.unit)(aim) * ordnance.speed
        fresh = Missiles(shooter.position, velocity, ordnance.range / ordnance.speed, mark)
        return select(fired & (jax.lax.broadcasted_iota(jnp.int32, missiles.life.shape, 0) == left), fresh, missiles)

    reloading = jnp.maximum(jnp.where(fired, ordnance.reload, rack.reloading) - reloaded, 0.0)
    return Rack(left, reloading, only_if(fired.any(), off_the_rail, rack.missiles), rack.threat)


def run_down(
    rack: Rack,
    paths: Path,
    flaws: Array,
    ordnance: Ordnance,
    foes: Others,
    seconds: float,
    quarry: Quarry | None = None,
) -> tuple[Rack, Array]:
    """Fly the missiles, against the `flaws` of each ship's flare. Also returns the slot that each struck, or NOBODY."""

    def fly(before: tuple[Missiles, Threat, Array]) -> tuple[Missiles, Threat, Array]:
        missiles = before[0]
        path, flaw = fenced(foes.pick)((paths, flaws), missiles.mark)
        if quarry is not None:
            beyond = quarry.path, jnp.ones_like(flaw)
            path, flaw = fenced(select)(missiles.mark == ON_THE_QUARRY, beyond, (path, flaw))
        velocity, to_go = _steered(missiles, path, ordnance, seconds)
        hit, homing = _fate(replace(missiles, velocity=velocity), path, flaw, to_go, ordnance, seconds)
        life = jnp.where(hit, 0.0, jnp.maximum(missiles.life - seconds, 0.0))
        mark = jnp.where(homing, missiles.mark, NOBODY)
        flown = Missiles(missiles.position + velocity * seconds, velocity, life, mark)
        return flown, _threat(flown, to_go - seconds, foes), jnp.where(hit, missiles.mark, NOBODY)

    # The last missile to stop homing leaves no threat behind it, so a quiet sky needs no work at all.
    quiet = rack.missiles, rack.threat, jnp.full_like(rack.missiles.mark, NOBODY)
    missiles, threat, victim = only_if((rack.missiles.life > 0).any(), fly, quiet)
    return replace(rack, missiles=missiles, threat=threat), victim


@fenced
def _steered(missiles: Missiles, mark: Path, ordnance: Ordnance, seconds: float) -> tuple[Vec3, Array]:
    offset, drift = mark.position - missiles.position, mark.velocity - missiles.velocity
    push = jnp.where(missiles.mark == NOBODY, 0.0, ordnance.push)
    return bend_track(missiles.velocity, offset, drift, push, seconds), time_to_go(offset, drift)


@fenced
def _fate(
    missiles: Missiles, mark: Path, flaw: Array, to_go: Array, ordnance: Ordnance, seconds: float
) -> tuple[Array, Array]:
    """Whether each strikes now, and whether it homes on. One that is drawn off or passes its mark is harmless."""
    armed = (missiles.mark != NOBODY) & mark.alive & (flaw >= ordnance.decoyed)
    hit = armed & passes_within(
        missiles.position, missiles.velocity, jnp.minimum(missiles.life, seconds), mark, ordnance.fuse
    )
    hit &= missiles.mark != ON_THE_QUARRY  # a capital's own plating decides when one strikes it
    return hit, armed & ~hit & (to_go > 0) & (missiles.life > seconds + INSTANT)


def _threat(missiles: Missiles, to_go: Array, foes: Others) -> Threat:
    def on_us(foe: tuple[Array, Array]) -> Array:
        return jnp.where(foe[0] == foes.sides.own, jnp.maximum(foe[1], 0.0), jnp.inf)

    # For each place on a rack, the foe whose missile from it is nearest; then the nearest of those.
    (shooter,) = fenced(foes.nearest)(on_us, (missiles.mark, to_go))
    threat = _no_threat(to_go.shape[1:])
    for place, slot in enumerate(shooter):
        each = foes.pick(jax.tree.map(lambda leaf, at=place: leaf[at], Threat(missiles.position, to_go)), slot)
        threat = select((slot != NOBODY) & (each.seconds < threat.seconds), each, threat)
    return threat


def _no_threat(shape: tuple[int, ...]) -> Threat:
    return Threat(Vec3.full(shape), jnp.full(shape, NO_THREAT, jnp.float32))


def rack_status(rack: Rack, ordnance: Ordnance) -> RackStatus:
    return RackStatus(rack.left, rack.reloading, ordnance.range)


def first_threat(racks: list[Rack], shape: tuple[int, ...]) -> Threat:
    threat = _no_threat(shape)
    for rack in racks:
        threat = select(rack.threat.seconds < threat.seconds, rack.threat, threat)
    return threat


def incoming(racks: list[Rack], position: Vec3, axes: Axes) -> Incoming:
    threat = first_threat(racks, position.x.shape)
    present, offset = threat.seconds < NO_THREAT, threat.position - position
    scale = fenced(jnp.where)(present, 1 / offset.length(), 0.0)
    return Incoming(present, axes.to_own(offset) * scale, threat.seconds * present)
