from dataclasses import replace
from functools import cache
from itertools import pairwise, product

import jax
import numpy as np
import pytest

import spacegod_env
from rigs import KEY, SEAT, Skirter, episodes, field, gunfight, stunt, vector
from spacegod_env.core.pytrees import pytree
from spacegod_env.dogfight.doctrine.habits import Habits, habits_at
from spacegod_env.dogfight.doctrine.pilots import ScriptedPilot, decide
from spacegod_env.dogfight.doctrine.view import View
from spacegod_training.evaluation import evaluate

HARMLESS = {"gun_damage": 0}
# Attack runs are flown against a ship 68 m across that takes four seconds to turn round.
LUMBERING = HARMLESS | {"red.radius": 34, "red.turn_rate": np.pi / 4, "red.top_speed": 300, "arena_radius": 50_000}
TARGETS = {"coming": stunt(1, throttle=0.5), "cruising": stunt(throttle=0.5), "still": stunt()}


def score(first, second, **options):
    return evaluate("duel", first, second, episodes=1920, options={"weapons": "guns"} | options)


def fights(pilot, opponent, envs=128, steps=300, **options):
    """What the pilot saw, did and had in mind: (steps, envs, ...). Step t's sight informs step t + 1."""
    step, settings, memory = episodes(gunfight(envs, opponent=opponent, **options), pilot, steps)
    return step.observation[:, :, 0], settings[:, :, 0], jax.tree.map(lambda leaf: leaf[..., 0, :], memory.mind)


def separation(seen):
    """The least distance during each decision, and not only at its ends."""
    offset, velocity = (
        vector(seen, "target.direction") * field(seen, "target.distance")[..., None],
        vector(seen, "target.velocity"),
    )
    when = np.clip(-(offset * velocity).sum(-1) / ((velocity**2).sum(-1) + 1e-9), -0.05, 0.05)
    return np.linalg.norm(offset + velocity * when[..., None], axis=-1)


def rises(flags):
    """(step, env) at which a flag goes up."""
    step, env = np.nonzero(flags[1:] & ~flags[:-1])
    return step + 1, env


@cache
def attack_runs():
    """180 fights of 45 s: three skills, three kinds of target, 20 starts."""
    return [
        fights(f"scripted:{skill}", target, 20, 450, params=LUMBERING)
        for skill in (0, 0.5, 1)
        for target in TARGETS.values()
    ]


def passes():
    """The closest distance of each whole pass, and the seconds until the next break."""
    for seen, _, mind in attack_runs():
        distance, (step, env) = separation(seen), rises(mind.breaking)
        for fight in range(20):
            breaks = step[env == fight]
            for start, end in pairwise(breaks):
                yield distance[start:end, fight].min(), (end - start) / 10


def test_attack_runs_never_touch_and_mostly_pass_at_150_to_280_metres():
    closest, cycle = np.transpose(list(passes()))
    nearest = min(separation(seen).min() for seen, _, _ in attack_runs())
    usual = np.mean((closest >= 150) & (closest <= 280))
    print(f"{len(closest)} passes, nearest {nearest:.0f} m, {usual:.0%} at 150-280 m, cycle {np.median(cycle):.1f} s")

    assert len(closest) >= 700
    assert nearest > 34 + 12
    assert usual > 0.5
    assert 6 <= np.median(cycle) <= 8


def test_a_run_breaks_before_contact_and_outside_300_metres():
    for seen, _, mind in attack_runs():
        step, env = rises(mind.breaking)
        sight = seen[step - 1, env]
        distance = field(sight, "target.distance")
        closing = -(vector(sight, "target.velocity") * vector(sight, "target.direction")).sum(-1)

        assert distance.min() >= 299
        assert (distance / closing).min() >= 0.7  # 0.8 s, less the decision that it took to notice


def test_a_fast_pass_breaks_by_time_drawn_afresh_between_08_and_14_seconds():
    seen, _, mind = fights("scripted:0", stunt(1, throttle=1), params=HARMLESS | {"start_scatter": 0})
    first = mind.breaking.argmax(axis=0), np.arange(128)
    sight = seen[first[0] - 1, first[1]]
    seconds = field(sight, "target.distance") / np.linalg.norm(vector(sight, "target.velocity"), axis=-1)

    assert 0.7 <= seconds.min() < 1 < 1.3 < seconds.max() <= 1.41
    assert (mind.break_seconds[first] != mind.break_seconds[0]).all()


def test_the_guard_breaks_a_second_short_of_a_collision_whatever_the_plan():
    pilot = ScriptedPilot(np.float32(0), SEAT)
    fresh = pilot.start(KEY)
    late = replace(fresh, mind=replace(fresh.mind, break_seconds=np.float32(0.8)))

    def breaks(aside):
        sight = {"target.direction.x": 1, "target.distance": 0.95, "target.radius": 0.6, "target.velocity.x": -2.5}
        sight |= {"target.velocity.y": aside / 400, "gun.round_speed": 1, "flight.top_speed": 1}
        observation = np.float32([sight.get(name, 0) for name in SEAT.observation.names])
        return jax.jit(pilot.act)(late, observation, None)[1].mind.breaking

    assert breaks(aside=20)
    assert not breaks(aside=100)


def test_it_opens_700_metres_before_the_next_run():
    for seen, _, mind in attack_runs()[1::3] + attack_runs()[2::3]:
        step, env = rises(~mind.breaking)

        assert field(seen[step - 1, env], "target.distance").min() >= 700


def test_it_closes_150_metres_a_second_faster_than_the_target_runs():
    far_behind = LUMBERING | {"start_near": 1590, "start_far": 1590, "blue.gun_range": 2000}
    for throttle in 0.0, 0.5:
        seen, _, mind = fights("scripted:0", stunt(-1, throttle=throttle), params=far_behind)
        sight = seen[mind.breaking.argmax(axis=0) - 1, np.arange(128)]

        assert np.median(-field(sight, "target.velocity.x")) == pytest.approx(150, abs=10)


def test_the_break_is_to_the_side_that_it_is_already_sliding_toward():
    seen, _, mind = fights("scripted:0", TARGETS["cruising"], params=LUMBERING)
    step, env = rises(mind.breaking)
    sliding, toward = -vector(seen[step - 1, env], "target.velocity"), vector(seen[step - 1, env], "target.direction")
    across = sliding - toward * (sliding * toward).sum(-1, keepdims=True)
    side = np.stack([mind.side.x, mind.side.y, mind.side.z], axis=-1)[step, env]
    clearly = np.linalg.norm(across, axis=-1) > 80

    assert clearly.sum() > 10
    assert ((across * side).sum(-1) > 0)[clearly].mean() > 0.95


@pytest.mark.parametrize(("skill", "degrees"), [(0, 0.7), (0.5, 0.5), (1, 0.3)])
def test_the_aim_wanders_from_07_degrees_for_a_rookie_to_03_for_an_ace(skill, degrees):
    far_apart = HARMLESS | {"arena_radius": 50_000, "start_near": 19_000, "start_far": 19_000, "start_scatter": 0}

    seen, _, _ = fights(f"scripted:{skill}", stunt(), params=far_apart)

    assert np.degrees(field(seen[50:], "target.lead.y").std()) == pytest.approx(degrees, rel=0.1)


def test_a_rookie_points_at_where_the_target_is_and_an_ace_at_where_it_will_be():
    def off(skill, name):
        seen, settings, _ = fights(f"scripted:{skill}", stunt(throttle=1, pitch=0.1), params=HARMLESS)
        firing = seen[:-1][settings[1:, :, -1] > 0]
        return np.median(np.hypot(field(firing, f"{name}.y"), field(firing, f"{name}.z")))

    assert off(0, "target.direction") < off(0, "target.lead") / 2
    assert off(1, "target.lead") < off(1, "target.direction") / 2


def test_jinks_begin_at_skill_03_only_inside_1200_metres_and_come_sooner_with_skill():
    counts = []
    for skill in 0.29, 0.3, 0.65, 1:
        seen, _, mind = fights(f"scripted:{skill}", stunt(1), params=HARMLESS)
        step, env = rises(mind.jink > 0)
        counts.append(len(step))

        assert (field(seen[step - 1, env], "target.distance") < 1200).all()
        assert (-(vector(seen, "target.nose") * vector(seen, "target.direction")).sum(-1)[step - 1, env] > 0.98).all()
        assert ((mind.jink[step, env] >= 0.5) & (mind.jink[step, env] <= 1)).all()
    assert 0 == counts[0] < counts[1] < counts[2] < counts[3]


def head_on_share(skill, **options):
    """How much of the approach from 1,600 to 1,200 m is flown nose to nose."""
    params = HARMLESS | {"start_near": 2000, "start_scatter": 0}
    jouster = replace(stunt(1), seat=gunfight(**options).seat)
    task = gunfight(128, opponent=jouster, params=params, **options)
    seen = episodes(task, f"scripted:{skill}", 30)[0].observation
    approach = np.abs(field(seen, "target.distance") - 1400) < 200
    return np.mean(field(seen, "target.direction.x")[approach] > np.cos(np.radians(10)))


def test_from_skill_05_a_pilot_with_fixed_guns_refuses_the_joust():
    assert head_on_share(0.49) > 0.95
    assert head_on_share(0.5) < 0.05


def test_a_pilot_with_gimballed_guns_takes_the_joust():
    assert head_on_share(1, mount="gimballed") > 0.95


def test_from_skill_06_a_losing_pilot_leaves_recharges_and_comes_back():
    def fight(skill):
        # The rival's gun locks for good after a burst that strips the shield.
        params = {"blue.gun_damage": 0, "blue.radius": 200, "red.gun_heat": 0.25, "red.gun_cooling": 0}
        return fights(f"scripted:{skill}", stunt(1, fire=1), params=params | {"start_far": 900, "start_scatter": 0})

    seen, _, mind = fight(0.6)
    left = (mind.retreat > 0).any(axis=0)
    back, distance = rises(mind.retreat <= 0), field(seen, "target.distance")

    assert not (fight(0.59)[2].retreat > 0).any()
    assert left.mean() > 0.9
    assert np.median(distance.max(axis=0)[left]) > 1600
    assert np.median(field(seen[back[0] - 1, back[1]], "health.shield")) >= 0.6
    assert np.median(distance[-60:].min(axis=0)) < 700


def test_the_script_keeps_inside_the_arena():
    for skill, rival in product((0, 1), (stunt(-1, throttle=0.8), Skirter(30.0, SEAT), "reference")):
        seen, _, _ = fights(f"scripted:{skill}", rival, steps=900, params={"hull": 1e5, "arena_grace": 1e6})

        assert field(seen, "arena.margin").min() > 0


@pytest.mark.compiler("some")
def test_the_smallest_arena_does_not_beat_the_ace():
    assert score("scripted:1", "idle", params={"arena_radius": 1000, "start_far": 1600}).losses == 0


def test_skill_changes_no_figure_of_the_ship():
    rookie, ace = (gunfight(opponent=f"scripted:{skill}").params for skill in (0, 1))

    assert [name for name in rookie if not np.array_equal(rookie[name], ace[name])] == ["opponent_skill"]


@pytest.mark.compiler("some")
def test_the_score_against_the_rookie_rises_with_skill_to_over_08():
    scores = [score(f"scripted:{skill}", "scripted:0").score for skill in (0, 0.2, 0.4, 0.6, 1)]

    assert scores == sorted(scores)
    assert scores[-1] >= 0.8


@pytest.mark.compiler("some")
@pytest.mark.parametrize("tenths", range(1, 11))
def test_every_tenth_of_skill_beats_the_one_below(tenths):
    assert score(f"scripted:{tenths / 10}", f"scripted:{(tenths - 1) / 10}").score_ci95[0] > 0.5


@pytest.mark.compiler("some")
def test_the_rookie_kills_an_idle_target():
    assert score("scripted:0", "idle").wins >= 0.9 * 1920


@pytest.mark.compiler("some")
@pytest.mark.parametrize("skill", [0, 0.5, 1])
def test_a_mirror_match_on_unswapped_starts_is_even(skill):
    task = gunfight(1024, opponent=f"scripted:{skill}")
    mirror = (episodes(task, f"scripted:{skill}", 900)[0].outcome[-1].mean() + 1) / 2
    print(f"scripted:{skill} scores {mirror:.3f} as blue")

    assert mirror == pytest.approx(0.5, abs=0.05)


def test_the_reference_pilot_reacts_after_a_quarter_of_a_second():
    pilot = spacegod_env.controller("reference", "duel", seed=0, weapons="guns")
    sight = np.array(gunfight().reset(KEY)[1].observation[0, 0])
    throttle, memory = [], None
    for _ in range(5):
        action, memory = pilot.predict(sight, memory)
        throttle.append(action[SEAT.action.names.index("helm.drift")])

    assert throttle == [0, 0, -0.5, -1, -1]


@pytest.mark.compiler("some")
def test_against_the_reference_pilot_a_rookie_dies_in_seconds_and_an_ace_is_a_real_fight():
    rookie, ace = score("reference", "scripted:0"), score("reference", "scripted:1")

    assert rookie.score > 0.9
    assert rookie.mean_seconds < 12
    assert ace.score < 0.5
    assert ace.mean_seconds > 2 * rookie.mean_seconds


@pytree
class Creature:
    """The scripted pilot with habits of the test's choosing."""

    habits: Habits

    def start(self, key):
        return ScriptedPilot(np.float32(0), SEAT).start(key)

    def act(self, memory, observation, mask):
        return decide(memory, SEAT.observation.read_all(View, observation), self.habits, SEAT)


@pytest.mark.compiler("some")
def test_dodging_alone_does_not_make_an_ace():
    ace = habits_at(np.float32(1))
    dodger = replace(ace, flanks=np.False_, retreats=np.False_, stands=np.False_)
    whole, dodging = (score(Creature(habits), "reference").score for habits in (ace, dodger))
    print(f"against the reference pilot the ace scores {whole:.2f}, and {dodging:.2f} with jinks alone")

    assert dodging < whole - 0.2
