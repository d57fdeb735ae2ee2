"""The roster, locks, missiles, flares, pips, turrets and collisions, on hand-built positions."""

from dataclasses import replace
from functools import partial

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spacegod_env
from rigs import ARMED, EAST, KEY, WEST, apart, changed, drill, episodes, field, hold, placed, vector, xyz, yawed
from spacegod_env.dogfight.craft import CRAFT, craft
from spacegod_env.dogfight.power import Pips, PowerShift, shift
from spacegod_env.flight.state import HARDEST_PUSH

duel = partial(spacegod_env.make, "duel")
heavy_and_bomber = partial(duel, blue="heavy_fighter", red="bomber")
LAUNCH, FLARE, COAST = {"missile_fire": 1}, {"flare_throw": 1}, {"drift": 1}
ONE_MISSILE = {"missile_count": 1}
MANY = 1024


def points(worlds, slot=1):
    return (worlds.health.hull + worlds.health.shield)[:, slot]


def locked(staging):
    task, state = staging
    return task, changed(state, lock=np.ones_like(state.world.lock))


def test_each_class_carries_its_own_arms():
    carried = {name: craft(name).figures for name in CRAFT}
    arms = {
        name: [ship[key] for key in ("missile_count", "torpedo_count", "turrets")] for name, ship in carried.items()
    }

    assert arms == {"interceptor": [2, 0, 0], "fighter": [4, 0, 0], "heavy_fighter": [4, 0, 2], "bomber": [0, 2, 0]}
    assert max(carried, key=lambda name: carried[name]["top_speed"]) == "interceptor"
    assert min(carried, key=lambda name: carried[name]["hull"]) == "interceptor"
    assert min(carried, key=lambda name: carried[name]["top_speed"]) == "bomber"


def test_a_heavys_railgun_hits_for_80_at_five_kilometres():
    worlds, _ = hold(*placed(heavy_and_bomber(), apart(5000)), 7, {"fire": 1})

    assert list(points(worlds)[4:6, 0]) == [180, 100]  # 5,000 m at 9,000 m/s


def test_a_lock_takes_a_second_and_a_half_within_007_radians():
    def seconds_to_lock(off, metres=2000):
        worlds, _ = hold(*placed(duel(), apart(metres), attitude=(yawed(off), WEST)), 20)
        return (worlds.lock[:, 0, 0] == 1).any() and ((worlds.lock[:, 0, 0] == 1).argmax() + 1) / 10

    assert seconds_to_lock(0.068) == 1.5
    assert not seconds_to_lock(0.072)
    assert not seconds_to_lock(np.pi)
    assert not seconds_to_lock(0, metres=4100)


def test_a_complete_lock_keeps_in_a_wider_cone_and_fades_outside_it():
    kept, lost = (hold(*locked(placed(duel(), apart(2000), attitude=(yawed(off), WEST))), 15)[0] for off in (0.3, 0.4))

    assert (kept.lock[:, 0] == 1).all()
    assert np.allclose(lost.lock[:, 0, 0], np.linspace(14, 0, 15) / 15, atol=1e-5)


def test_a_pilot_sees_its_own_lock_and_the_one_on_it():
    _, steps = hold(*placed(duel(), apart(2000), attitude=(EAST, EAST)), 6)

    assert np.allclose(field(steps.observation[-1, 0], "lock.progress", ARMED), [0.4, 0])
    assert np.allclose(field(steps.observation[-1, 0], "lock.on_us", ARMED), [0, 0.4])


def test_missiles_wait_for_the_lock_and_leave_half_a_second_apart_until_the_rack_is_empty():
    worlds, _ = hold(*placed(duel(params={"hull": 1000}), apart(3000)), 70, LAUNCH)
    left = worlds.racks["missile"].left[:, 0, 0]

    assert list(np.flatnonzero(np.diff(left)) + 1) == [15, 20, 25, 30]
    assert left[-1] == 0
    assert worlds.health.hull[-1, 1, 0] == pytest.approx(1000 + 45 - 4 * 70)


def test_a_missile_takes_time_and_the_shield_soaks_it_like_any_hit():
    worlds, _ = hold(*locked(placed(duel(params=ONE_MISSILE), apart(2200))), 21, LAUNCH)

    assert list(points(worlds)[18:20, 0]) == [145, 75]  # 2,200 m at 1,100 m/s
    assert (worlds.health.shield[19, 1, 0], worlds.health.hull[19, 1, 0]) == (0, 75)


@pytest.mark.parametrize(("push", "hits"), [(500, True), (0, False)])
def test_a_missile_runs_down_a_target_that_changes_course(push, hits):
    staging = placed(duel(params=ONE_MISSILE | {"missile_push": push}), apart(2000))

    worlds, _ = hold(*locked(staging), 35, LAUNCH, {"strafe_right": 1, "pitch": 0.2, "throttle": 1})

    assert (points(worlds).min() < 145) == hits


def test_a_missile_burns_out_at_its_range():
    near, far = (
        hold(*locked(placed(duel(params=ONE_MISSILE), apart(metres))), 40, LAUNCH)[0] for metres in (3480, 3560)
    )

    assert (points(near).min(), points(far).min()) == (75, 145)


def test_nothing_launches_from_outside_the_arena():
    worlds, _ = hold(*locked(placed(duel(), [(-3100, 0, 0), (-2000, 0, 0)])), 5, LAUNCH)

    assert (worlds.racks["missile"].left == 4).all()


def test_the_target_is_warned_of_the_missile_that_will_strike_first_until_it_is_gone():
    _, steps = hold(*locked(placed(duel(params={"missile_count": 2}), apart(2200))), 30, LAUNCH)
    blue, red = steps.observation[:, 0, 0], steps.observation[:, 0, 1]

    assert not field(blue, "incoming.present", ARMED).any()
    assert np.allclose(field(red, "incoming.seconds", ARMED)[[0, 9, 18, 20]], [1.9, 1.0, 0.1, 0.4], atol=0.01)
    assert np.allclose(vector(red[9], "incoming.direction", ARMED), (1, 0, 0), atol=1e-3)
    assert not field(red[25:], "incoming.present", ARMED).any()


def test_a_torpedo_does_420_and_the_next_takes_40_seconds():
    task = heavy_and_bomber(params={"blue.hull": 2000, "blue.shield": 0})

    worlds, _ = hold(*locked(placed(task, apart(1800))), 430, None, {"torpedo_fire": 1})

    assert list(np.flatnonzero(np.diff(points(worlds, 0)[:, 0])) + 1) == [19, 419]  # 1,800 m at 900 m/s
    assert points(worlds, 0)[-1, 0] == 2000 - 2 * 420


def test_a_flare_draws_off_65_percent_of_missiles_and_26_percent_of_torpedoes():
    task = heavy_and_bomber(MANY * 4, params={"missile_count": 1, "hull": 1000})

    worlds, _ = hold(*locked(placed(task, apart(1800))), 25, LAUNCH | FLARE, {"torpedo_fire": 1} | FLARE)
    unharmed = (worlds.health.hull[-1] == 1000).mean(axis=-1)

    assert unharmed == pytest.approx([0.26, 0.65], abs=0.025)


def test_one_good_flare_undoes_a_whole_salvo_and_each_flare_is_drawn_afresh():
    task, state = locked(placed(heavy_and_bomber(MANY * 4, params={"hull": 1000, "shield": 0}), apart(1800)))

    def salvo(state):
        return (1000 - hold(task, state, 35, LAUNCH, FLARE)[0].health.hull[-1, 1]) / 70

    first, second = salvo(state), salvo(drill(task, state, 100, None, FLARE)[0])

    assert set(first) == {0, 4}
    assert np.corrcoef(first, second)[0, 1] == pytest.approx(0, abs=0.05)


@pytest.mark.parametrize(("waited", "hits"), [(39, False), (40, True)])
def test_a_flare_burns_for_four_seconds(waited, hits):
    task, state = placed(duel(params=ONE_MISSILE | {"missile_decoyed": 1}), apart(1000))
    state, _, _ = drill(task, state, waited, None, FLARE)

    worlds, _ = hold(task, state, 12, LAUNCH)

    assert (points(worlds).min() < 145) == hits


def test_a_craft_has_five_flares_ten_seconds_apart():
    worlds, steps = hold(*placed(duel(), apart(1000)), 520, FLARE)

    assert list(np.flatnonzero(np.diff(worlds.flares.left[:, 0, 0], prepend=5))) == [0, 100, 200, 300, 400]
    assert field(steps.observation[9, 0, 1], "lock.decoy", ARMED) == pytest.approx(3, abs=1e-3)


def pips_after(*presses):
    pips = Pips(*np.float32([2, 2, 2]))
    for press in presses:
        pips = jax.jit(shift)(pips, PowerShift(*np.float32(press)))
    return tuple(map(float, vars(pips).values()))


def test_a_pip_comes_from_the_lowest_lever_or_else_the_fuller_system_and_one_button_evens_them():
    weapons = 1, 0, 0, 0

    assert pips_after(weapons, weapons) == pips_after(*[weapons] * 5) == (4, 1, 1)
    assert pips_after(*[(1, -1, 0, 0)] * 2) == (4, 0, 2)
    assert pips_after(weapons, weapons, (0, 0, 0, 1)) == pips_after((0, 0, 0, 0)) == (2, 2, 2)


@given(st.lists(st.tuples(*[st.sampled_from([-1, -0.3, 0, 0.4, 1])] * 4), max_size=12))
def test_there_are_always_six_pips_and_never_more_than_four_on_one(presses):
    pips = pips_after(*presses)

    assert sum(pips) == 6
    assert set(pips) <= {0, 1, 2, 3, 4}


def with_pips(pips, position=((-50, 0, 0), (50, 0, 0)), **params):
    task, state = placed(duel(params=params), position)
    return task, changed(state, pips=Pips(*(np.full((2, 1), count, np.float32) for count in pips)))


@pytest.mark.parametrize(("pips", "multiple"), [(0, 0.5), (2, 1), (4, 1.5)])
def test_each_pip_is_a_quarter_of_its_system(pips, multiple):
    rest = (6 - pips) / 2
    tough = {"gun_heat": 0, "gun_damage": 1, "shield": 0, "hull": 1000}
    firing, _ = hold(*with_pips((pips, rest, rest), **tough), 120, {"fire": 1})
    cooling, _ = hold(*with_pips((pips, rest, rest), gun_heat=0.9, gun_reload=600), 20, {"fire": 1})
    mending, _ = hold(*with_pips((rest, pips, rest), gun_damage=45, gun_reload=600), 51, {"fire": 1})
    running, _ = hold(*with_pips((rest, rest, pips), apart(0, 500), arena_radius=50_000), 100, {"throttle": 1})

    assert 1000 - points(firing)[-1, 0] == 40 * multiple
    assert cooling.breech.heat[-1, 0, 0] == pytest.approx(0.9 - 0.4 * multiple, abs=1e-3)
    assert mending.health.shield[-1, 1, 0] == pytest.approx(10 * multiple, abs=1e-3)
    assert running.body.velocity.x[[9, -1], 0, 0] == pytest.approx([55 * multiple, 420 * multiple], rel=1e-3)


def test_each_turret_fires_by_itself_on_a_foe_in_range_in_its_half_of_the_sky():
    def shots(place, **params):
        task = heavy_and_bomber(params={"turret_spread": 0, "shield": 0} | params)
        return (130 - hold(*placed(task, [(0, 0, 0), place]), 25)[0].health.hull[-1, 1, 0]) / 5

    above, below, astern = (0, 0, -500), (0, 0, 500), (-500, 0, 0)

    assert [shots(place) for place in (above, below, astern, (-950, 0, 0))] == [5, 5, 10, 0]
    assert [shots(place, **{"blue.turrets": 1}) for place in (above, below)] == [5, 0]


def test_turrets_lead_a_crossing_foe_and_their_crews_miss_more_at_range():
    def harm(metres):
        staging = placed(heavy_and_bomber(MANY * 4), [(0, 0, 0), (0, 0, -metres)], [(0, 0, 0), (150, 0, 0)])
        return 180 - points(hold(*staging, 5, None, COAST)[0])[-1].mean()

    assert harm(200) == pytest.approx(5, abs=0.05)
    assert 2 < harm(850) < 3.5


def test_a_head_on_collision_stops_both_ships_and_costs_by_the_square_of_the_speed():
    def collide(speed, **params):
        staging = placed(duel(params=params), apart(speed / 2 + 18), [(speed / 2, 0, 0), (-speed / 2, 0, 0)])
        return hold(*staging, 6, COAST, COAST)[0]

    slow, fast = collide(200), collide(400)

    assert (fast.touches[-1] == 1).all()
    assert fast.body.velocity.x[-1, :, 0] == pytest.approx([-40, 40], abs=0.1)
    assert 145 - points(fast)[-1, 0] == pytest.approx(4 * (145 - points(slow)[-1, 0]), rel=1e-3)
    assert points(fast)[-1, 0] == points(fast, 0)[-1, 0] < 145
    assert (fast.health.hull == 100).all()  # the shield took it
    assert (points(collide(4)) == 145).all()


def test_the_lighter_craft_comes_off_worse_and_a_near_miss_costs_nothing():
    def lost(aside):
        task = heavy_and_bomber(params={"turrets": 0, "shield": 0})
        worlds, _ = hold(*placed(task, apart(300, aside), [(300, 0, 0), (-300, 0, 0)]), 8, COAST, COAST)
        return 1 - worlds.health.hull[-1, :, 0] / [140, 130]

    heavy, bomber = lost(0)

    assert heavy / bomber == pytest.approx(30 / 20, rel=1e-3)
    assert not lost(15.2).any()
    assert lost(14).all()


@given(st.floats(30, 400))
def test_no_speed_lets_two_craft_pass_through_each_other(metres):
    worlds, _ = hold(*placed(duel(), apart(metres), [(1400, 0, 0), (-1400, 0, 0)]), 2, COAST, COAST)

    assert not worlds.health.hull[-1].any()
    assert xyz(worlds.body.position)[-1, 0, 0, 0] < 0


def test_params_at_the_ends_of_their_ranges_stay_finite_with_every_system():
    task, ends = heavy_and_bomber(128, opponent="scripted:1", mount="gimballed"), np.random.default_rng(0)
    extremes = {name: ends.choice([entry.low, entry.high], 128) for name, entry in task.rules.tunables.items()}
    for thrust in "main_thrust", "retro_thrust", "side_thrust":
        extremes[thrust] = np.minimum(extremes[thrust], extremes["mass"] * HARDEST_PUSH)
    task = replace(task, params=jax.jit(task.revised)(task.params, extremes))

    assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(episodes(task, "scripted:1", 900, KEY)))
