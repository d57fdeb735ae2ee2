from dataclasses import replace

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spacegod_env
from rigs import EAST, KEY, SEAT, Skirter, apart, episodes, field, gunfight, hold, orders, staged, stunt, xyz, yawed
from spacegod_env.core.vectors import Vec3
from spacegod_env.dogfight.guns import lead
from spacegod_env.flight.state import HARDEST_PUSH

FIRE, COAST = {"fire": 1}, {"drift": 1}
ONE_ROUND = {"gun_reload": 600}


def points(worlds, slot=1):
    return (worlds.health.hull + worlds.health.shield)[:, slot, 0]


def hit(position, params=None, blue=FIRE, **staging):
    task, state = staged(position, params=ONE_ROUND | (params or {}), **staging)
    return points(hold(task, state, 8, blue, COAST)[0]).min() < 145


def test_a_round_takes_time_to_arrive():
    worlds, _ = hold(*staged(apart(1200), params=ONE_ROUND), 5, FIRE)

    assert list(points(worlds)) == [145, 145, 145, 131, 131]  # 1,200 m at 3,500 m/s


def test_a_crossing_target_is_missed_without_lead_and_hit_with_it():
    crossing = (0, 0, 0), (0, 200, 0)

    assert not hit(apart(1000), velocity=crossing)
    assert hit(apart(1000), velocity=crossing, attitude=(yawed(np.arcsin(200 / 3500)), EAST))


def test_a_round_keeps_its_shooters_velocity():
    assert hit(apart(1000), velocity=((0, 200, 0),) * 2, blue=FIRE | COAST)


@given(st.tuples(*[st.floats(-2000, 2000, width=32)] * 3), st.tuples(*[st.floats(-1000, 1000, width=32)] * 3))
def test_a_round_fired_at_the_lead_point_meets_the_target(offset, velocity):
    point = xyz(lead(Vec3(*np.float32(offset)), Vec3(*np.float32(velocity)), np.float32(3500)))
    seconds = np.linalg.norm(point) / 3500

    assert np.allclose(point, np.add(offset, np.multiply(velocity, seconds)), atol=0.01)


@given(st.integers(20, 1590))
def test_no_distance_lets_a_round_slip_through_between_steps(metres):
    assert hit(apart(metres))


def test_a_round_fades_at_its_range():
    assert not hit(apart(1625))


def test_a_small_target_is_missed_where_a_large_one_is_hit():
    assert hit(apart(800, aside=11))
    assert not hit(apart(800, aside=13))
    assert hit(apart(800, aside=13), {"red.radius": 14})


def test_a_miss_flies_on_and_a_hit_is_spent():
    missed, struck = (hold(*staged(apart(300, aside), params=ONE_ROUND), 4, FIRE)[0] for aside in (50, 0))

    assert missed.rounds.life[-1, 0, 0] > 0
    assert missed.rounds.position.x[-1, 0, 0] == pytest.approx(-150 + 0.4 * 3500)
    assert struck.rounds.life[0, 0, 0] == 0


@pytest.mark.parametrize("reload", [0.25, 0.3, 0.75])
def test_the_rate_of_fire_is_the_guns_own_even_between_decisions(reload):
    params = {"gun_reload": reload, "gun_heat": 0, "gun_damage": 1, "shield": 0, "hull": 1000}

    worlds, _ = hold(*staged(apart(100), params=params), 150, FIRE)

    assert 1000 - points(worlds)[-1] == round(15 / reload)


def test_a_held_trigger_overheats_the_gun_which_locks_until_it_has_half_cooled():
    worlds, steps = hold(*staged(apart(100), params={"hull": 1e4, "shield": 0}), 100, FIRE)
    locked = worlds.breech.overheated[:, 0, 0]
    first = locked.argmax()
    unlocked = first + (~locked[first:]).argmax()

    assert 4 < first / 10 < 5.5
    assert (unlocked - first) / 10 == pytest.approx(2.5, abs=0.3)
    assert points(worlds)[first] == points(worlds)[unlocked] > points(worlds)[-1]
    assert np.array_equal(field(steps.observation[:, 0, 0], "gun.overheated"), locked)


def test_a_gun_with_no_room_for_its_round_counts_the_refusal():
    task, state = staged(apart(2000))
    quick = {"gun_reload": 0.1}
    with pytest.raises(spacegod_env.SpaceGodError, match="rounds_in_flight=5"):
        task.with_params(state, quick)
    traced = jax.jit(task.with_params)(state, quick)

    worlds, _ = hold(task, replace(state, params=traced.next_params), 5, FIRE)

    assert worlds.breech.refused[-1, 0, 0] == 3


def test_the_shield_goes_first_and_eleven_hits_kill():
    worlds, steps = hold(*staged(apart(100)), 31, FIRE)

    assert list(worlds.health.shield[:12:3, 1, 0]) == [31, 17, 3, 0]
    assert list(worlds.health.hull[:12:3, 1, 0]) == [100, 100, 100, 89]
    assert steps.done[:, 0].argmax() == 30
    assert list(steps.outcome[-1, 0]) == [1, -1]


def test_the_shield_recharges_after_a_pause_and_the_hull_does_not():
    worlds, _ = hold(*staged(apart(100), params=ONE_ROUND | {"gun_damage": 60}), 250, FIRE)
    shield = worlds.health.shield[:, 1, 0]

    assert shield[10] == pytest.approx(0, abs=1e-4)
    assert shield[50] == pytest.approx(4 * 2.5, abs=0.01)
    assert (shield[-1], worlds.health.hull[-1, 1, 0]) == (45, 85)


def test_a_gimbal_hits_inside_its_cone_after_its_lag_and_not_outside():
    def first_hit(angle, **options):
        worlds, _ = hold(*staged(apart(500), attitude=(yawed(angle), EAST), **options), 30, FIRE)
        return np.argmax(points(worlds) < 145) / 10 or None

    assert first_hit(0.15) is None
    assert 0.6 <= first_hit(0.15, mount="gimballed") <= 1.1
    assert first_hit(0.25, mount="gimballed") is None


def test_a_ship_outside_the_arena_cannot_fire_and_burns_up_in_5_seconds():
    worlds, steps = hold(*staged([(-3100, 0, 0), (-2900, 0, 0)]), 55, FIRE)

    assert (points(worlds) == 145).all()
    assert steps.done[:, 0].argmax() / 10 == pytest.approx(5, abs=0.15)
    assert list(steps.outcome[-1, 0]) == [-1, 1]


def test_landing_a_hit_and_lasting_out_the_clock_is_only_a_draw():
    worlds, steps = hold(*staged(apart(100), params=ONE_ROUND | {"gun_damage": 140}, max_steps=20), 20, FIRE)

    assert worlds.health.hull[-1, 1, 0] == 5
    assert steps.truncated[-1].all()
    assert not steps.outcome.any()


@pytest.mark.parametrize("skill", [0, 0.5, 1])
@pytest.mark.parametrize("margin", [100.0, 600.0])
def test_skirting_the_edge_never_wins_and_is_no_safe_draw(skill, margin):
    def outcomes(opponent):
        return episodes(gunfight(128, opponent=opponent), Skirter(margin, SEAT), 900)[0].outcome[-1]

    hunted = outcomes(f"scripted:{skill}")
    print(f"{np.mean(hunted == 0):.0%} drawn")

    assert not outcomes("idle").any()
    assert hunted.max() < 1
    assert np.mean(hunted == -1) > 0.25


def test_a_wreck_coasts():
    task, state = staged(apart(100), velocity=((0, 0, 0), (-100, 0, 0)), params={"gun_damage": 200})

    worlds, _ = hold(task, state, 10, FIRE, {"throttle": 1, "fire": -1})

    assert np.ptp(worlds.body.velocity.x[:, 1, 0]) == 0


def test_a_pilot_sees_the_fight_in_its_own_frame():
    task, state = staged(
        [(0, 0, 0), (0, 600, 0)], velocity=((0, 0, 0), (0, 0, -50)), attitude=(EAST, yawed(-np.pi / 2))
    )

    blue, red = hold(task, state, 1, COAST, COAST)[1].observation[0, 0]

    def vector(observation, name):
        return [field(observation, f"{name}.{axis}") for axis in "xyz"]

    assert np.allclose(vector(blue, "target.direction"), (0, 1, 0), atol=0.01)
    assert np.allclose(vector(blue, "target.nose"), (0, -1, 0), atol=0.01)
    assert np.allclose(vector(blue, "target.velocity"), (0, 0, -50), atol=0.01)
    assert np.allclose(vector(red, "target.direction"), (1, 0, 0), atol=0.01)
    assert np.allclose(vector(red, "arena.centre"), (0.2, 0, 0), atol=0.01)
    assert field(red, "target.sweep_pitch") == pytest.approx(-50 / 600, abs=1e-3)
    assert field(red, "target.distance") == pytest.approx(600, abs=0.1)


def test_starts_fill_their_ranges_and_favour_neither_side():
    _, step = gunfight(4096).reset(KEY)
    distance, speed = field(step.observation, "target.distance"), field(step.observation, "flight.velocity.x")
    toward = field(step.observation, "target.direction.x")

    assert np.allclose([distance.min(), distance.max()], [800, 2000], atol=3)
    assert np.allclose([speed.min(), speed.max()], [0.4 * 420, 0.7 * 420], atol=1)
    assert np.allclose(toward.mean(axis=0), 0, atol=0.04)
    assert np.allclose(toward.std(axis=0), 3**-0.5, atol=0.02)


def test_no_scatter_starts_the_ships_nose_to_nose():
    _, step = gunfight(4096, params={"start_scatter": 0}).reset(KEY)

    assert np.allclose(field(step.observation, "target.direction.x"), 1, atol=1e-5)


def test_coincident_ships_at_rest_or_at_full_spin_stay_finite():
    spinning = {"pitch": 1, "yaw": 1, "roll": 1, "fire": 1}
    for controls in {}, spinning:
        history = hold(*staged(apart(0)), 40, controls, controls)

        assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(history))


def test_params_at_the_ends_of_their_ranges_stay_finite():
    task = gunfight(128, opponent="scripted:1")
    ends = np.random.default_rng(0)
    tunables = {name: task.rules.tunables[name] for name in task.rules.defaults()}
    extremes = {name: ends.choice([entry.low, entry.high], 128) for name, entry in tunables.items()}
    for thrust in "main_thrust", "retro_thrust", "side_thrust":
        extremes[thrust] = np.minimum(extremes[thrust], extremes["mass"] * HARDEST_PUSH)
    task = replace(task, params=jax.jit(task.revised)(task.params, extremes))

    steps, settings, _ = episodes(task, "scripted:1", 900)

    assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves((steps, settings)))


def test_a_mutual_kill_is_a_draw():
    _, steps = hold(*staged(apart(100)), 31, FIRE, FIRE)

    assert steps.terminated[-1].all()
    assert not steps.outcome.any()


def test_a_kill_on_the_last_tick_is_a_kill_and_no_timeout():
    _, steps = hold(*staged(apart(100), params={"gun_damage": 200}, max_steps=1), 1, FIRE)

    assert steps.terminated.all()
    assert not steps.truncated.any()
    assert list(steps.alive[0, 0]) == [True, False]


def test_swapping_the_slots_swaps_the_result():
    task = gunfight(128, params={"start_scatter": 0, "radius": 150, "gun_damage": 50})
    state, _ = task.reset(KEY)
    mirror = replace(state, world=jax.tree.map(lambda leaf: leaf[..., ::-1, :], state.world))
    for key in jax.random.split(KEY, 60):
        actions = task.sample_actions(key) * 0.1 + orders(fire=0.05)
        (state, step), (mirror, mirrored) = task.advance(state, actions), task.advance(mirror, actions[:, ::-1])

    assert set(np.unique(step.outcome)) == {-1, 0, 1}
    assert np.array_equal(step.outcome, mirrored.outcome[:, ::-1])
    assert np.array_equal(step.observation, mirrored.observation[:, ::-1])


def returns(pilot, opponent="scripted:0"):
    steps, _, _ = episodes(gunfight(128, opponent=opponent), pilot, 900)
    return steps.reward.sum(axis=0)[:, 0], steps.outcome[-1, :, 0]


@pytest.mark.parametrize(
    "trick",
    [
        stunt(),
        Skirter(100.0, SEAT),
        stunt(pitch=1, throttle=0.6),
        stunt(1, throttle=1, boost=1),
        stunt(1, throttle=0.5, strafe_right=1),
        stunt(throttle=1, boost=1),
    ],
    ids=["idling", "fleeing", "circling", "ramming", "staring", "dying"],
)
def test_no_trick_earns_as_much_as_the_scripted_rookie(trick):
    assert returns(trick)[0].mean() < returns("scripted:0")[0].mean() - 0.2


def test_dying_early_never_pays_better_than_fighting_on_and_losing():
    fought, outcome = returns("scripted:0.5", "scripted:1")
    died, _ = returns(stunt(throttle=1, boost=1), "scripted:1")

    assert (outcome == -1).sum() > 100
    assert (fought >= died - 1e-4)[outcome == -1].all()


def test_returns_stay_within_their_documented_bounds():
    earned = np.concatenate([returns("scripted:0")[0], returns("scripted:1")[0], returns(stunt(throttle=1))[0]])

    assert earned.min() >= -2.25
    assert earned.max() <= 3
