"""The scripted pilot with every system: missiles, flares, pips, styles, routines and wings."""

from functools import cache, partial
from itertools import combinations_with_replacement

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import spacegod_env
from rigs import ARMED, KEY, SEAT, Skirter, episodes, field, gunfight, orders, stunt, vector
from spacegod_env.api.controllers import find_controller
from spacegod_env.core.controllers import Crew
from spacegod_env.core.pytrees import pytree, static
from spacegod_env.core.roles import Seat
from spacegod_env.dogfight.craft import CRAFT
from spacegod_env.dogfight.doctrine.habits import STYLES
from spacegod_env.dogfight.doctrine.routines import fitted
from spacegod_training.evaluation import evaluate, interval

duel, furball = partial(spacegod_env.make, "duel"), partial(spacegod_env.make, "furball")
armed_stunt, read = partial(stunt, seat=ARMED), partial(field, seat=ARMED)
HARMLESS = {"gun_damage": 0, "missile_damage": 0}
score = partial(evaluate, "duel", episodes=1920)


def fights(pilot, opponent, steps=300, **params):
    """What the pilot saw, and what it did next: (steps, envs, ...)."""
    step, settings, _ = episodes(duel(128, opponent=opponent, params=params), pilot, steps)
    playing = ~step.done[:-1]
    return step.observation[:-1, :, 0][playing], settings[1:, :, 0][playing]


def pressed(settings, name):
    return settings[..., ARMED.action.names.index(name)] > 0


@pytree
class Overruled:
    """A controller, with the controls in `forced` held where they are not zero."""

    pilot: object
    forced: np.ndarray

    def start(self, key):
        return self.pilot.start(key)

    def act(self, memory, observation, mask):
        action, memory = self.pilot.act(memory, observation, mask)
        return jnp.where(self.forced == 0, action, self.forced), memory


def overruled(name, task=None, **forced):
    task = task or duel()
    return Overruled(find_controller(name, task.rules), orders(task.seat, **forced))


@pytest.mark.compiler("some")
@pytest.mark.parametrize("tenths", range(1, 11))
def test_every_tenth_of_skill_beats_the_one_below(tenths):
    assert score(f"scripted:{tenths / 10}", f"scripted:{(tenths - 1) / 10}").score_ci95[0] > 0.5


@pytest.mark.compiler("some")
def test_against_the_reference_pilot_a_rookie_dies_in_seconds_and_an_ace_is_a_longer_fight():
    rookie, ace = score("reference", "scripted:0"), score("reference", "scripted:1")

    assert rookie.score > 0.7 > 0.5 > ace.score
    assert rookie.mean_seconds < 8 < ace.mean_seconds


@pytest.mark.compiler("some")
@pytest.mark.parametrize("skill", [0.5, 1])
@pytest.mark.parametrize("denied", ["flare_count", "pip_share", "missile_count"])
def test_a_pilot_denied_a_system_scores_below_one_that_has_it(denied, skill):
    task = duel(2048, opponent=f"scripted:{skill}", params={f"blue.{denied}": 0})
    scores = (_outcomes(task, Crew(task.rules.doctrine(skill), task.seat, task.seats))[0][0] + 1) / 2
    print(f"scripted:{skill} with {denied} 0 scores {scores.mean():.3f}, {interval(scores, 1)}")

    assert interval(scores, 1)[1] < 0.5


@jax.jit
def _outcomes(task, crew, skills=None):
    """Each slot's outcome, how often it touched another hull before the end, and whether it left the arena."""

    def decide(carry, _):
        state, observation, memory, touched, strayed = carry
        settings, memory = crew.act(memory, observation.T, skills)
        playing = ~state.standing.over & state.standing.alive
        after, step = task.advance(state, settings.T)
        touched |= playing & (after.world.touches > state.world.touches)
        strayed |= playing & (after.world.body.position.length() > state.params["arena_radius"])
        return (after, step.observation, memory, touched, strayed), None

    state, step = task.reset(KEY)
    never = jnp.zeros_like(state.standing.alive)
    start = state, step.observation, crew.start(state.dice), never, never
    (state, _, _, touched, strayed), _ = jax.lax.scan(decide, start, length=task.max_steps)
    return state.standing.outcome, touched, strayed


def tricks(task):
    """Each trick's variants. All but fleeing fire guns, ordnance and flares as fast as they can."""
    launch = {f"{kind}_fire": 1 for kind in task.rules.lineup.racks}

    def variants(chase, *manners):
        blazing = {"fire": 1, "flare_throw": 1} | launch
        return [stunt(chase, task.seat, leads, **manner, **blazing) for manner in manners for leads in (False, True)]

    guns_first, flat_out = {"power_weapons": 1}, {"throttle": 1}
    return {
        "ramming": variants(1, flat_out, flat_out | guns_first, flat_out | {"boost": 1, "power_engines": 1}),
        "circling": variants(0, {"pitch": 1, "throttle": 0.6})[:1],
        "circle-strafing": variants(1, guns_first | {"throttle": 0.3, "strafe_right": 1}),
        "fleeing": [Skirter(300.0, task.seat)],
        "every missile at once": variants(1, guns_first | {"throttle": 0.4}),
    }


@pytest.mark.compiler("some")
@pytest.mark.parametrize("ship", CRAFT)
def test_no_trick_beats_the_ace_even_with_a_perfect_aim(ship):
    for name, variants in tricks(duel(ship=ship)).items():
        best = max((score(each, "scripted:1", options={"ship": ship}) for each in variants), key=lambda r: r.score)
        print(f"{ship}: {name} scores {best.score:.2f}")

        assert best.score_ci95[1] < 0.5, name


@pytest.mark.compiler("some")
def test_the_ace_itself_does_worse_for_firing_every_missile_at_once():
    result = score(overruled("scripted:1", missile_fire=1), "scripted:1")
    print(f"it scores {result.score:.2f}")

    assert result.score_ci95[1] < 0.5


@pytest.mark.compiler("some")
@pytest.mark.parametrize(("blue", "red"), list(combinations_with_replacement(CRAFT, 2)))
def test_attack_runs_never_touch_in_any_pairing_of_classes_skills_styles_and_mounts(blue, red):
    random, pairing = np.random.default_rng(0), partial(duel, 512, blue=blue, red=red, mount="gimballed")
    params = {name: 0 for name in pairing().params if name.endswith("damage")}
    task = pairing(params=params | {f"{side}.gimbal": random.choice([0, 0.2], 512) for side in ("blue", "red")})
    for pilot in "scripted:0", "scripted:0:any":
        skills = np.float32(random.integers(0, 11, (2, 512)) / 10)
        _, touched, _ = _outcomes(task, Crew(find_controller(pilot, task.rules), task.seat, task.seats), skills)

        assert not touched.any(), skills[:, touched[0]]


@pytest.mark.compiler("some")
@pytest.mark.parametrize("skill", [0, 0.5, 1])
def test_in_a_furball_scripted_pilots_keep_clear_of_each_other_and_the_edge(skill):
    task = furball(
        256, blue="2 fighter, interceptor, heavy_fighter, bomber", red="2 fighter, interceptor, heavy_fighter, bomber"
    )
    outcome, touched, strayed = _outcomes(task, Crew(task.rules.doctrine(skill), task.seat, task.seats))
    print(f"{touched.sum()} of {touched.size} touched, {strayed.sum()} strayed, {np.mean(outcome[0] == 0):.0%} drawn")

    assert not touched.any()
    assert strayed.mean() < 0.01
    assert outcome[0].mean() == pytest.approx(0, abs=0.2)


def test_from_skill_04_missiles_are_held_for_a_low_shield():
    def shields_at_launch(skill):
        seen, settings = fights(f"scripted:{skill}", armed_stunt(), hull=1000, gun_damage=3)
        return read(seen[pressed(settings, "missile.fire")], "target.shield")

    assert np.quantile(shields_at_launch(0.39), 0.9) > 0.6
    assert 0 <= shields_at_launch(0.4).max() < 0.3


def test_an_ace_baits_a_flare_with_one_missile_and_fires_the_rest_once_it_has_died():
    def launches(skill, target):
        """Missiles a fight: before any flare, into one, and just after one."""
        step, settings, _ = episodes(duel(128, opponent=target, params=HARMLESS), f"scripted:{skill}", 300)
        fired, decoy = pressed(settings[1:, :, 0], "missile.fire"), read(step.observation[:-1, :, 0], "lock.decoy") > 0
        before_any_flare = ~np.maximum.accumulate(decoy)
        dead_flare = ~decoy & np.any([np.roll(decoy, back, 0) for back in range(1, 51)], axis=0) & ~before_any_flare
        return [(fired & when).sum(axis=0).mean() for when in (before_any_flare, decoy, dead_flare)]

    bait, wasted, in_the_gap = launches(1, overruled("scripted:0.8", fire=-1, missile_fire=-1))
    rookie, ace = (launches(skill, armed_stunt(1, flare_throw=1))[1] for skill in (0, 1))

    assert bait == pytest.approx(1, abs=0.05)
    assert wasted == 0
    assert in_the_gap > 1.5
    assert rookie > 1
    assert ace == 0


def test_a_rookie_wastes_flares_on_a_mere_lock_and_an_ace_waits_for_a_missile():
    def throws(skill):
        seen, settings = fights(f"scripted:{skill}", armed_stunt(1), **HARMLESS, **{"red.lock_cone": 1})
        assert (read(seen, "lock.on_us") == 1).any()
        return pressed(settings, "flare.throw").any()

    assert throws(0)
    assert not throws(0.8)


def test_from_skill_02_pips_go_to_the_weapons_on_a_run_and_the_shields_after_it():
    rookie, veteran = (fights(f"scripted:{skill}", armed_stunt(1, fire=1), hull=1e5) for skill in (0.19, 0.2))
    firing = veteran[0][pressed(veteran[1], "gun.fire")]
    mending = veteran[0][read(veteran[0], "power.shields") == 4]

    assert (read(rookie[0], "power.weapons") == 2).all()
    assert np.median(read(firing, "power.weapons")) == 4
    assert len(mending) > 500
    assert np.median(read(mending, "health.shield")) < 0.9
    assert np.median(read(mending, "target.direction.x")) < 0.5 < np.median(read(firing, "target.direction.x"))


@cache
def manner(style):
    seen, settings = fights(f"scripted:1:{style}", armed_stunt(throttle=0.3, pitch=0.2, flare_throw=1), **HARMLESS)
    firing, distance = pressed(settings, "gun.fire"), read(seen, "target.distance")
    return {
        "aim": np.median(np.linalg.norm(vector(seen[firing], "target.lead", ARMED)[:, 1:], axis=-1)),
        "pass": np.quantile(distance, 0.02),
        "range": np.median(distance[firing]),
        "launches into flares": (pressed(settings, "missile.fire") & (read(seen, "lock.decoy") > 0)).sum(),
    }


@pytest.mark.compiler("some")
@pytest.mark.parametrize(
    ("style", "measure", "extreme"),
    [
        ("precise", "aim", min),
        ("close", "pass", min),
        ("ranged", "range", max),
        ("missile-heavy", "launches into flares", max),
    ],
)
def test_each_style_stands_out_in_its_own_way_and_is_still_an_ace(style, measure, extreme):
    print({name: manner(name)[measure] for name in STYLES})

    assert extreme(STYLES, key=lambda name: manner(name)[measure]) == style
    assert score(f"scripted:1:{style}", "scripted:0.6").score > 0.7


def test_any_draws_each_of_the_four_styles():
    task = duel(1024, opponent="scripted:1:any")

    assert np.allclose(np.bincount(task.reset(KEY)[0].memory["opponent"].style[0]) / 1024, [0, *[0.25] * 4], atol=0.05)


@pytree
class Weaver:
    """Faces its hunter and weaves from side to side, every `period` seconds."""

    period: float
    seat: Seat = static()

    def start(self, key):
        return jnp.float32(0)

    def act(self, seconds, observation, mask):
        facing, _ = jax.tree.map(jnp.asarray, stunt(1, self.seat)).act(None, observation, mask)
        weave = 0.6 * jnp.sin(2 * jnp.pi * seconds / self.period)
        return facing.at[self.seat.action.names.index("helm.strafe_right")].set(weave), seconds + 0.1


def against_a_weaver(skill, period):
    """Hits a second in the first four seconds and in the last twenty, and the pilot's memory."""
    pinned = {
        "blue.top_speed": 1,
        "start_near": 900,
        "start_far": 900,
        "start_scatter": 0,
        "start_slow": 0,
        "start_fast": 0,
    }
    params = pinned | {"gun_heat": 0, "gun_damage": 1, "hull": 1000, "shield": 0}
    step, _, memory = episodes(gunfight(128, opponent=Weaver(period, SEAT), params=params), f"scripted:{skill}", 400)
    hits = 1000 * (1 - field(step.observation[:, :, 0], "target.hull").mean(axis=1))
    return (hits[39] - hits[9]) / 3, (hits[-1] - hits[-201]) / 20, memory


@pytest.mark.parametrize("period", [1.2, 2.0])
def test_an_ace_learns_a_routine_during_the_fight_and_a_rookie_keeps_falling_for_it(period):
    (early, late, memory), (first, last, _) = against_a_weaver(1, period), against_a_weaver(0, period)
    keep, follow = (np.median(part[-1]) for part in fitted(jax.tree.map(np.asarray, memory.mind.routine)))
    # A sine of this period obeys: next = 2 cos(2π dt / period) last - the one before.
    believed = 0.2 * np.pi / np.arccos((keep + follow) / (2 * np.sqrt(follow)))
    print(f"hits a second: ace {early:.2f} then {late:.2f}, rookie {first:.2f} then {last:.2f}; period {believed:.2f}")

    assert late > 1.5 * early
    assert late > 2 * last
    assert last == pytest.approx(first, abs=0.15)
    assert believed == pytest.approx(period, rel=0.2)


WING = furball(blue="5 fighter", red="1 fighter").seat
OPEN_SKY = HARMLESS | {"arena_radius": 20_000}


def wing(lead, allies, steps, opponent=None, **params):
    """What each of the lead's four scripted wingmen saw, (steps, features, wingmen, envs), and their last memory."""
    options = {"allies": allies, "opponent": opponent or stunt(seat=WING), "params": OPEN_SKY | params}
    sight, memory = _follow(furball(32, blue="5 fighter", red="1 fighter", **options), orders(WING, **lead), steps)
    return np.moveaxis(np.array(sight), 1, -1), memory


@partial(jax.jit, static_argnums=2)
def _follow(task, action, steps):
    def decide(state, _):
        state, _ = task.advance(state, jnp.broadcast_to(action, task.action_shape))
        return state, (state.sight["allies"], state.memory["allies"].wingman)

    return jax.lax.scan(decide, task.reset(KEY)[0], length=steps)[1]


def test_told_to_form_up_wingmen_hold_a_loose_vee_that_breathes_and_at_will_they_attack():
    cruise = {"throttle": 0.6, "yaw": 0.03}
    formed, wingmen = wing(cruise | {"wing_form_up": 1}, "scripted:0.5", 400)
    loose, _ = wing(cruise, "scripted:0.5", 400, start_near=2500, start_far=2500)
    off = np.linalg.norm(vector(formed[100:], "wing.station", WING), axis=-1)
    print(f"{np.median(off):.0f} m from station, breathing by {off.std(axis=0).mean():.0f} m")

    assert 10 < np.median(off) < 80
    assert off.std(axis=0).mean() > 5
    assert np.corrcoef(off.mean(axis=0).ravel(), wingmen.discipline[0].ravel())[0, 1] < -0.5
    assert np.median(field(loose, "target.distance", WING).min(axis=0)) < 400


def test_each_wingman_obeys_after_its_own_lag():
    _, wingmen = wing({"wing_cover": 1}, "scripted:0.5", 400)
    took = (wingmen.obeying != wingmen.obeying[0]).argmax(axis=0) / 10

    assert np.ptp(took) > 0.5
    assert np.allclose(took, wingmen.lag[0], atol=0.11)


def test_from_skill_05_wingmen_split_to_take_a_target_from_two_sides():
    def spread(skill):
        """The angle between a wingman and its nearest friend, as the target sees them from a kilometre."""
        seen, _ = wing({"wing_attack": 1}, f"scripted:{skill}", 400, start_scatter=0)
        arriving = (field(seen, "target.distance", WING) < 1000).argmax(axis=0)
        seen = np.take_along_axis(seen, arriving[None, ..., None], 0)
        target, friend = (
            vector(seen, f"{name}.direction", WING) * field(seen, f"{name}.distance", WING)[..., None]
            for name in ("target", "friend_1")
        )
        other = (target - friend) / np.linalg.norm(target - friend, axis=-1, keepdims=True)
        return np.degrees(np.median(np.arccos((other * vector(seen, "target.direction", WING)).sum(-1).clip(-1, 1))))

    print(f"{spread(0.49):.0f} degrees apart, and {spread(0.5):.0f} in a pincer")

    assert spread(0.5) > 30
    assert spread(0.49) < 10


@pytest.mark.compiler("some")
def test_a_scripted_lead_calls_for_cover_and_for_all_guns_from_skill_04():
    def calls(skill):
        task = furball(128, opponent="scripted:0")
        settings = episodes(task, f"scripted:{skill}", 1200)[1]
        return [(settings[..., task.seat.action.names.index(f"wing.{name}")] > 0).any() for name in ("attack", "cover")]

    assert calls(0.39) == [False, False]
    assert calls(0.4) == [True, True]
