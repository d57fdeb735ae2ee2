"""The ways aboard in a battle: pods and the Breacher through the plating, shuttles and grapples by the airlock."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from spacegod_env.broadside import boarding, fates, ordnance
from spacegod_env.broadside.fleets import SECONDS, Fleets
from spacegod_env.broadside.shields import of_patch, patch_at
from spacegod_env.broadside.state import Battle, disabled, hull_share
from spacegod_env.core.fields import reading
from spacegod_env.core.params import Params, figures, tunable
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.sides import NOBODY, from_slot, to_slot
from spacegod_env.core.stages import only_if
from spacegod_env.core.vectors import Vec3
from spacegod_env.flight.collisions import Shape, capsule, clearance

GRAPPLES, MATCHED = 600.0, 80.0  # m between the hulls and m/s between their drifts, at most, to latch on
AIRLOCK = 10.0  # marines a second


@pytree
class Barracks:
    marine_quality: Array = tunable("what one of its marines is worth, before drill", "", 0.01, 10)
    drill: Array = tunable("0 for recruits, 1 after half a year's drill", "", 0, 1)


@pytree
class Boarders:
    marines: Array = reading("marines aboard this ship", scale=100, low=0, high=20)
    intruders: Array = reading("hostile boarders aboard it", scale=100, low=0, high=20)
    party: Array = reading("this side's boarders aboard the mark", scale=100, low=0, high=20)
    drills: Array = reading("share of a field that its best loaded way aboard can get through", low=0)
    gap: Array = reading("from this hull to the mark's", "m", scale=2000, low=-1, high=5)


def training(params: Params) -> Array:
    return boarding.training(params["marine_quality"], params["drill"])


def intruders(battle: Battle) -> Array:
    assert battle.decks is not None
    return battle.decks.boarders_aboard.astype(jnp.float32)


def stood_down(battle: Battle) -> Array:
    """A ship that has been boarded keeps its marines until the alarm is over."""
    assert battle.decks is not None
    return battle.decks.alarm == 0


def gap_to_the_mark(battle: Battle, params: Params) -> Array:
    hulls = capsule(battle.body, figures(Shape, params), params["mass"])
    return clearance(hulls, from_slot(hulls, battle.mark))[0]


def status(battle: Battle, fleets: Fleets, params: Params) -> Boarders:
    marked = battle.mark != NOBODY
    party, gap = from_slot(intruders(battle), battle.mark), gap_to_the_mark(battle, params)
    drills = jnp.where(ordnance.ready(battle.launchers), fleets.launchers["drills"], 0.0).max(axis=0)
    return Boarders(battle.marines, intruders(battle), party * marked, drills, gap * marked)


def may_go(battle: Battle, ordered: Array, fleets: Fleets, params: Params) -> Array:
    """(launchers, slots, envs), of those `ordered` that are laid on the mark. A shuttle needs an open airlock."""
    launchers, unwon = fleets.launchers, jnp.maximum(battle.crew + battle.marines, 1.0) > intruders(battle)
    wanted = disabled(battle, fleets, params) & unwon
    ready = (battle.launchers.reloading <= 0) & (battle.launchers.rounds > 0) & (battle.launchers.salvos.count == 0)
    able = ready & ordered & stood_down(battle) & (~launchers["docks"] | from_slot(wanted, battle.mark))
    left, going = battle.marines, []
    for row, party in zip(able, launchers["party"] * launchers["salvo"], strict=True):
        going.append(row & (left >= party))
        left -= going[-1] * party
    return jnp.stack(going)


def embark(battle: Battle, fleets: Fleets) -> Battle:
    """Takes out of the barracks those who have just been fired. A shuttle whose mark is gone brings its team back."""
    launchers, salvos, figure = battle.launchers, battle.launchers.salvos, fleets.launchers
    back = salvos.count * (figure["docks"] & ~from_slot(battle.in_action, salvos.mark) & battle.in_action)
    reloading = jnp.where(back > 0, figure["reload"], launchers.reloading)
    return replace(
        battle,
        marines=battle.marines + sum((back - launchers.fired * salvos.count) * figure["party"]),
        launchers=replace(launchers, rounds=launchers.rounds + back, reloading=reloading),
    )


def board(
    battle: Battle, arrived: Array, point: Vec3, fields: Array, ordered: Array, fleets: Fleets, params: Params
) -> Battle:
    """`arrived` rounds of each salvo have struck at `point`, on hulls whose patches stood at `fields`."""
    launchers, victim, slots = fleets.launchers, battle.launchers.salvos.mark, fleets.sides.slots
    field = of_patch(fields, patch_at(point), victim)
    landed = arrived * launchers["party"] * (launchers["docks"] | (field <= launchers["drills"]))
    open_, drift = from_slot((disabled(battle, fleets, params), battle.body.velocity), battle.mark)
    alongside = (gap_to_the_mark(battle, params) < GRAPPLES) & ((drift - battle.body.velocity).length() < MATCHED)
    latched = ordered & battle.in_action & (battle.mark != NOBODY) & open_ & alongside
    crossing = jnp.where(latched & stood_down(battle), jnp.minimum(battle.marines, AIRLOCK * SECONDS), 0.0)

    def aboard(each: Array | float, by_the_airlock: Array | float) -> Array:
        return to_slot(landed * each, victim, slots) + to_slot(crossing * by_the_airlock, battle.mark, slots)

    count = aboard(1.0, 1.0) * battle.in_action
    party = count, aboard(training(params), training(params)) / (count + 1e-9), aboard(point.x, 0.0) / (count + 1e-9)
    back = (arrived > 0) & launchers["docks"]  # a shuttle flies home for another team
    battle = replace(
        battle,
        body=replace(battle.body, velocity=select(latched, drift, battle.body.velocity)),
        marines=battle.marines - crossing,
        launchers=replace(
            battle.launchers,
            rounds=battle.launchers.rounds + back,
            reloading=jnp.where(back, launchers["reload"], battle.launchers.reloading),
        ),
    )
    return _fight_inside(battle, party, aboard(jnp.asarray(~launchers["docks"]), 0.0) > 0, params)


def _fight_inside(battle: Battle, party: tuple[Array, Array, Array], breaches: Array, params: Params) -> Battle:
    assert battle.decks is not None
    astir = (battle.decks.alarm > 0) & battle.in_action

    def fight(before: tuple[boarding.Interior, Array, Array]) -> tuple[boarding.Interior, Array, Array]:
        decks, crew, marines = before
        # Between boardings only the totals are kept, so the first party finds the living at their posts.
        shelled = boarding.kill_crew(decks, decks.crew_aboard - jnp.round(crew))
        decks = select(astir, shelled, boarding.manned(crew, marines, decks.dice, training(params)))
        decks = boarding.step(boarding.land(decks, party[0] > 0, *party, breaches), SECONDS)
        fought = astir | (party[0] > 0)
        inside = crew - jnp.round(crew) + decks.crew_aboard, decks.marines_aboard.astype(jnp.float32)
        return select(fought, (decks, *inside), before)

    decks, crew, marines = only_if((astir | (party[0] > 0)).any(), fight, (battle.decks, battle.crew, battle.marines))
    return replace(battle, decks=decks, crew=jnp.maximum(crew, 0.0), marines=marines)


def prize(battle: Battle, fleets: Fleets, params: Params) -> Array:
    """The fate that each hull would meet if it were taken."""
    pirates = params["raider"] >= 0.5
    ruling = boarding.fate(
        by_pirates=fleets.sides.either(pirates[-1], pirates[0]),
        of_pirates=pirates,
        warship=~fleets.each(lambda design: design.merchant),
        hull=hull_share(battle, params),
        hands=intruders(battle),
        complement=params["crew"],
    )
    return jnp.select(
        [ruling == boarding.KEPT, ruling == boarding.STRIPPED], [fates.BOARDED, fates.STRIPPED], fates.SCUTTLED
    )
