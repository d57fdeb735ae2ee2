"""Each family's figures, measured by flying it."""

from dataclasses import replace
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spacegod_env
from helm import CONTROLS, ship, slip, vec
from rigs import KEY, xyz
from spacegod_env.flight.ballistic import Ballistics, fire_round, fly_round
from spacegod_env.flight.capitals import ASTERN, FLANK, FULL, HALF, SLOW, STOP
from spacegod_env.flight.collisions import pinned_sphere
from spacegod_env.flight.motion import fly
from spacegod_env.flight.panel import Scene
from spacegod_env.flight.roster import HULLS, ROUNDS, ship_class
from spacegod_env.flight.state import Helm

COME_ABOUTS = {"frigate": 5, "destroyer": 6, "cruiser": 10, "command": 12, "battleship": 14, "carrier": 18}
COME_ABOUTS |= {"corvette": 5, "gate_breaker": 16}


def figure(name, key):
    return ship_class(name).figures[key]


def turn_at(name, share, **changes):
    """The turn at full stick, at a share of top speed, with thrusters that spin it up at once."""
    hull = ship_class(name)
    params = {key: np.float32(value) for key, value in (hull.figures | changes).items()}
    body = ship(name, share * params["top_speed"]).body
    spinning = replace(body, spin=replace(body.spin, z=0.0))
    for _ in range(100):
        spinning = replace(body, spin=_tick(spinning, hull.family, params).spin)
    return float(spinning.spin.z)


@partial(jax.jit, static_argnums=1)
def _tick(body, family, params):
    return fly(body, Helm(0.0, 1.0, *[0.0] * 6), family, params, 1)


def side_push(name):
    """m/s² with which assist kills a fast slide."""
    hull = ship(name, velocity=(0, 1000, 0))
    return (1000 - hull.fly(0.1).body.velocity.y[0]) / 0.1


@pytest.mark.parametrize(
    ("name", "share"),
    [
        ("interceptor", 0.6),
        ("recon", 0.6),
        ("bomber", 0.25),
        ("shuttle", 0.25),
        ("heavy_fighter", 0.45),
        ("freighter", 0.25),
    ],
)
def test_each_class_strafes_at_its_share_of_top_speed(name, share):
    assert ship(name).fly(20, strafe_down=1).body.velocity.z[-1] == pytest.approx(
        share * figure(name, "top_speed"), rel=1e-3
    )


def test_the_interceptor_makes_480_and_holds_180_degrees_a_second_to_three_quarters_of_it():
    assert ship("interceptor").fly(20, throttle=1).body.velocity.x[-1] == pytest.approx(480)
    assert np.degrees([turn_at("interceptor", share) for share in (0.75, 2.4)]) == pytest.approx([180, 135], rel=1e-3)
    assert side_push("interceptor") == pytest.approx(1.25 * 0.75 * 480 * np.pi, rel=1e-3)
    assert slip(ship("interceptor", 360).fly(20, throttle=0.75, yaw=1).body).max() < 3


def test_the_bomber_has_one_turn_rate_a_wide_carve_and_a_heavy_throttle():
    assert [turn_at("bomber", share) for share in (0, 1, 1.6)] == pytest.approx([1.5] * 3)
    assert side_push("bomber") == pytest.approx(0.6 * 300 * 1.5, rel=1e-3)
    assert slip(ship("bomber", 300).fly(20, throttle=1, yaw=1).body).max() > 10
    assert ship("bomber").fly(0.1, throttle=1).body.velocity.x[0] == pytest.approx(0.6 * 3.3, rel=1e-3)
    assert ship("bomber", 300).fly(0.1).body.velocity.x[0] == pytest.approx(300 - 0.6 * 0.75 * 3.3, rel=1e-5)
    assert ship("bomber").fly(0.1, throttle=1, drift=1).body.velocity.x[0] == pytest.approx(3.3, rel=1e-3)


def test_the_heavy_fighter_turns_flat_at_70_percent_of_a_light_one_and_spins_up_crisply():
    rates = [turn_at("heavy_fighter", share) for share in (0, 1, 2)]

    assert rates == pytest.approx([0.7 * turn_at("fighter", 0)] * 3)
    assert _tick(ship("heavy_fighter").body, *_as_flown("heavy_fighter")).spin.z / rates[0] > 0.7
    assert _tick(ship("fighter").body, *_as_flown("fighter")).spin.z / 2.9 < 0.45


def _as_flown(name):
    return ship_class(name).family, {key: np.float32(value) for key, value in ship_class(name).figures.items()}


@pytest.mark.parametrize(("lever", "axis", "speed"), [("throttle", "x", 400), ("strafe_right", "y", 180)])
def test_the_heavy_fighter_settles_in_half_a_second_ahead_or_sideways(lever, axis, speed):
    velocity = getattr(ship("heavy_fighter").fly(20, **{lever: 1}).body.velocity, axis)

    assert 0.4 <= (np.argmax(velocity > 0.95 * speed) + 1) / 10 <= 0.6
    assert velocity.max() <= speed * 1.0001


def test_the_heavy_fighters_ease_needs_a_main_drive():
    assert not ship("heavy_fighter", figures={"main_thrust": 0}).fly(20, throttle=1).body.velocity.x.any()


def test_the_heavy_fighters_boost_bleeds_off_over_two_seconds():
    velocity = ship("heavy_fighter", 800).fly(20, throttle=1).body.velocity.x

    assert (np.argmax(velocity < 420) + 1) / 10 == pytest.approx(2, abs=0.15)


def test_a_laden_hauler_is_slower_to_start_to_stop_and_to_turn():
    def measured(cargo):
        hull = partial(ship, "freighter", figures={"cargo": cargo})
        gained, lost = hull().fly(0.1, throttle=1).body.velocity.x[0], 100 - hull(100).fly(0.1).body.velocity.x[0]
        return np.array([gained, lost, hull().fly(0.1, yaw=1).body.spin.z[0], hull().fly(20, yaw=1).body.spin.z[-1]])

    assert measured(3 * figure("freighter", "mass")) / measured(0) == pytest.approx([0.25, 0.25, 0.25, 0.5], rel=1e-2)


@pytest.mark.parametrize("cargo", [0, 2e7])
def test_a_hauler_comes_to_rest_on_its_stop_point(cargo):
    hull = ship("freighter", 30, figures={"cargo": cargo})

    rest = hull.fly(20).body

    assert rest.velocity.x[-1] == pytest.approx(0, abs=1e-3)
    assert rest.position.x[-1] == pytest.approx(hull.panels.stop.point.x[0], rel=0.01)


def test_docking_mode_slows_a_hauler_only_inside_an_approach():
    def flown(metres):
        hull = partial(ship, "freighter", scene=Scene(pinned_sphere(vec(-metres), vec(), jnp.float32(100))))
        ahead = hull().fly(20, throttle=1, docking_fine=1).body.velocity.x[-1]
        return ahead, hull().fly(20, yaw=1, docking_fine=1).body.spin.z[-1]

    assert flown(3300) == pytest.approx((4, 0.4 * 0.5), rel=1e-3)
    assert flown(3500) == pytest.approx((180, 0.5), rel=1e-3)


def test_the_courier_is_fastest_boosts_longest_and_spools_first_but_turns_wide():
    others = [name for name in HULLS if name != "courier"]

    assert ship("courier").fly(20, throttle=1).body.velocity.x[-1] > max(figure(name, "top_speed") for name in others)
    assert 1 / (1 - ship("courier").fly(0.1, boost=1).body.boost[0]) / 10 > max(
        figure(name, "boost_seconds") for name in others
    )
    assert figure("courier", "cruise_spool") < min(figure(name, "cruise_spool") for name in others)
    assert turn_at("courier", 0.6) < turn_at("courier", 0.4)
    assert side_push("courier") < side_push("fighter") / 2


def test_a_haulers_boost_is_the_shortest():
    assert (ship("freighter").fly(20, boost=1).body.boost > 0).sum() / 10 == pytest.approx(5, abs=0.15)
    assert min(figure(name, "boost_seconds") for name in HULLS) == 5


def at_half(name, **figures):
    return ship(name, figure(name, "half") * figure(name, "top_speed"), figures=figures)


def come_about(hull, stick="yaw"):
    """Seconds to swing through 180° and stop: full stick for as long as that takes, then none."""
    family, params = hull.rig.formation.families[0], {key: value[0, 0] for key, value in hull.params.items()}
    return float(_come_about(hull.body, params, family, stick))


@partial(jax.jit, static_argnums=(2, 3))
def _come_about(body, params, family, stick):
    def swing(release):
        def tick(body, number):
            helm = replace(Helm(*[0.0] * 8), throttle=params["half"], **{stick: jnp.clip(release - number, 0, 1)})
            body = fly(body, helm, family, params, 1)
            return body, body.spin.length()

        rate = jax.lax.scan(tick, jax.tree.map(jnp.float32, body), jnp.arange(900))[1]
        return rate.sum() / 30, (rate > 1e-4).sum() / 30

    angle, seconds = jax.vmap(swing)(jnp.arange(0.0, 600))
    return jnp.interp(jnp.pi, angle, seconds)


@pytest.mark.parametrize(("name", "seconds"), COME_ABOUTS.items())
def test_a_capital_comes_about_in_its_time(name, seconds):
    measured = come_about(at_half(name))
    print(f"{name}: {measured:.2f} s")

    assert measured == pytest.approx(seconds, rel=0.03)


def test_a_come_about_over_the_top_takes_as_long_and_nothing_levels_the_hull():
    rolled = at_half("cruiser")
    rolled.fly(0.1 * 20, roll=1)
    settled = rolled.fly(20).body.attitude.axes().right.z

    assert come_about(at_half("cruiser"), "pitch") == pytest.approx(10, rel=0.03)
    assert settled[-1] == pytest.approx(settled[50])
    assert settled[-1] > 0.5
    assert at_half("cruiser").fly(20, roll=1).body.spin.x[-1] == pytest.approx(turn_at("cruiser", 0.5), rel=1e-3)


def test_thrusters_too_weak_for_the_come_about_get_a_quarter_more_than_the_least():
    weak = partial(at_half, "cruiser", torque=1.0)

    assert come_about(weak()) == pytest.approx(10, rel=0.03)
    assert weak().fly(0.1, yaw=1).body.spin.z[0] == pytest.approx(0.1 * 1.25 * 4 * np.pi / 100, rel=1e-3)


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [("destroyer", 300, 300), ("cruiser", 370, 410), ("battleship", 370, 410), ("carrier", 370, 410)],
)
def test_the_line_classes_turning_circles_at_half(name, least, most):
    body = at_half(name).fly(60, yaw=1).body
    across = np.ptp(body.position.y[100:])
    print(f"{name}: {across:.0f} m")

    assert 0.95 * least <= across <= 1.05 * most
    assert slip(body).max() < 1


@pytest.mark.parametrize(
    ("name", "half", "full", "flank"), [("cruiser", 0.5, 0.7, 0.6), ("destroyer", 0.35, 0.85, 0.7)]
)
def test_steerage_peaks_at_half(name, half, full, flank):
    ways = [0, half / 2, half, 1, figure(name, "boost_factor"), 3]

    rates = np.array([turn_at(name, way) for way in ways])

    assert rates / rates.max() == pytest.approx([0.25, 0.625, 1, full, flank, flank], rel=1e-3)


def test_the_keel_holds_three_quarters_of_top_speed_times_the_peak_turn():
    assert side_push("cruiser") == pytest.approx(0.75 * 140 * turn_at("cruiser", 0.5), rel=0.01)
    assert slip(ship("cruiser", 140).fly(20, yaw=1).body).max() < 1
    assert slip(ship("destroyer", 240).fly(20, yaw=1).body).max() > 1


@pytest.mark.parametrize(("rings", "share"), [(-1, -0.4), (0, 0), (1, 0.25), (2, 0.5), (3, 1)])
def test_the_telegraph_latches_on_each_steps_speed(rings, share):
    hull = ship("cruiser")
    for _ in range(abs(rings)):
        hull.fly(0.1, telegraph_ring=np.sign(rings))

    assert hull.fly(60, throttle=-1).body.velocity.x[-1] == pytest.approx(share * 140, abs=0.1)


def test_flank_is_the_boost_and_rings_itself_down_to_full_when_that_is_spent():
    hull = ship("cruiser", 140)
    hull.fly(0.1, telegraph_ring=1)

    track = hull.fly(60)

    assert track.body.velocity.x.max() == pytest.approx(1.4 * 140, rel=0.01)
    assert (track.telegraph == FLANK).sum() / 10 == pytest.approx(28, abs=0.2)
    assert (track.telegraph[-1], track.body.velocity.x[-1]) == (FULL, pytest.approx(140, rel=0.01))


def test_the_boost_button_is_a_flank_that_lasts_while_it_is_held():
    hull = at_half("cruiser")

    assert hull.fly(20, boost=1).body.velocity.x[-1] > 150
    assert hull.fly(60).body.velocity.x[-1] == pytest.approx(70, abs=0.1)


def test_a_hull_under_way_starts_at_the_nearest_step_and_keeps_it_while_drifting():
    steps = [ship("cruiser", speed).fly(0.1, drift=1).telegraph[0] for speed in (-40, 10, 40, 90, 120, 200)]

    assert steps == [ASTERN, STOP, SLOW, HALF, FULL, FULL]


@pytest.mark.parametrize(("name", "seconds"), [("carrier", 6), ("destroyer", 2.5)])
def test_a_capital_eases_to_its_speed_at_its_own_spool(name, seconds):
    top = figure(name, "top_speed")

    missing = top - ship(name, top - 5).fly(20).body.velocity.x

    assert missing[round(seconds * 10) - 1] == pytest.approx(5 / np.e, rel=0.01)


def shot_at(jink):
    """A round fired from a moving hull at a crossing target 10 km off. Returns its track and its misses."""
    ballistics = Ballistics(**{name: np.float32(value) for name, value in ROUNDS["breacher"].items()})
    target = ship("frigate", position=(10_000, 0, 0), velocity=(0, 130, 0)).craft.body

    def tick(bodies, _):
        shot, target = bodies
        shot = fly_round(shot, target, ballistics, 0.002)
        velocity = target.velocity + vec(z=jink) * 0.002
        target = replace(target, position=target.position + velocity * 0.002, velocity=velocity)
        return (shot, target), (shot, (shot.position - target.position).length())

    shot = fire_round(ship("frigate", velocity=(0, 110, 0)).craft.body, vec(1), ballistics)
    return jax.lax.scan(tick, (shot, target), length=2500)[1]


def test_a_round_keeps_its_speed_and_its_nose_on_its_track_and_corrects_at_most_20():
    shot, _ = shot_at(jink=60)

    assert np.allclose(shot.velocity.length(), np.hypot(2500, 110), rtol=1e-3)
    assert slip(shot).max() < 0.1
    assert np.linalg.norm(np.diff(xyz(shot.velocity)[::50], axis=0), axis=-1).max() / 0.1 == pytest.approx(20, rel=0.02)


def test_a_round_hits_a_hull_that_holds_its_course_and_misses_one_that_jinks():
    assert shot_at(jink=0)[1].min() < 5
    assert shot_at(jink=60)[1].min() > 200


def test_mixed_families_fly_in_one_batch_as_each_does_alone():
    names = ["bomber", "cruiser", "interceptor", "freighter", "heavy_fighter", "fighter", "fighter"]
    task = spacegod_env.make("race", ship=names)
    settings = {"throttle": 0.8, "yaw": 0.7, "strafe_down": 0.3, "telegraph_ring": 1}
    action = [settings.get(name.replace("helm.", "").replace(".", "_"), 0) for name in task.seat.action.names]
    state, _ = task.reset(KEY)
    for _ in range(20):
        state, _ = task.advance(state, np.tile(np.float32(action), (1, len(names), 1)))

    alone = [xyz(ship(name).fly(2, **settings).body.position)[-1] for name in names]

    assert np.allclose(xyz(state.world.craft.body.position)[:, 0], alone, atol=0.01)


def test_a_scenario_pays_only_for_the_families_and_systems_that_it_holds():
    def cost(**options):
        task = spacegod_env.make("race", 8, **options)
        state = jax.eval_shape(task.reset, KEY)[0]
        return len(str(jax.make_jaxpr(task.advance)(state, np.zeros(task.action_shape)))), set(task.params)

    plain, mixed, rigged = cost(), cost(ship=["fighter", "cruiser"]), cost(rcs=True, cruise=True)

    assert plain[0] < min(mixed[0], rigged[0])
    assert {"keel", "cargo", "rcs_push", "cruise_factor", "propellant"} & plain[1] == set()
    assert "keel" in mixed[1] - rigged[1]


EVERYTHING = {"rcs": True, "cruise": True, "tanks": True}


@pytest.mark.parametrize("law", ["assist", "newtonian", "drag"])
@given(st.sampled_from(list(HULLS)), st.lists(st.floats(-1, 1, width=32), min_size=15, max_size=15), st.floats(0, 3000))
def test_any_input_leaves_any_hull_finite_with_a_unit_attitude(law, name, stick, speed):
    controls = [name.replace("helm.", "").replace(".", "_") for name in CONTROLS.names[:15]]

    track = ship(name, speed, law=law, **EVERYTHING).fly(20, **dict(zip(controls, stick, strict=True)))

    assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(track))
    assert np.allclose(np.linalg.norm(jax.tree.leaves(track.body.attitude), axis=0), 1, atol=1e-5)


@pytest.mark.parametrize("name", ["fighter", "heavy_fighter", "bomber", "courier", "freighter", "destroyer"])
def test_halving_the_step_halves_the_error(name):
    family, params = _as_flown(name)
    body, helm = jax.tree.map(np.float32, ship(name, 100).body), Helm(*np.float32([0.3, 0.5, 0.2, 0.8, 0.1, 0, 0, 0]))

    ends = [xyz(fly(body, helm, family, params, 90 * split, dt=1 / 30 / split).position) for split in (1, 2, 4, 8)]
    errors = np.linalg.norm(np.diff(ends, axis=0), axis=-1)

    assert errors[1:] / errors[:-1] == pytest.approx([0.5, 0.5], abs=0.15)
