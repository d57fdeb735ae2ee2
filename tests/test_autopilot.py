from dataclasses import replace
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from helm import ship, vec
from rigs import xyz
from spacegod_env.flight.autopilot.engagement import GOTO, OFF, ORBIT, STOP, forecast
from spacegod_env.flight.collisions import pinned_sphere
from spacegod_env.flight.gravity import Well
from spacegod_env.flight.panel import Scene
from spacegod_env.flight.roster import ship_class

CUTTER = Path(__file__).parents[1] / "examples" / "cutter.toml"
WORLD = Well(jnp.float32(1000), jnp.float32(10))


def bound_for(name="fighter", distance=8000, drift=(0, 0, 0), radius=300.0, **rig):
    """Engage GOTO on a mark that lies off to one side."""
    mark = pinned_sphere(vec(0.6 * distance, 0.8 * distance), vec(*drift), jnp.float32(radius))
    hull = ship(name, 30, scene=Scene(mark=mark), autopilot=True, law="newtonian", **{"rcs": True} | rig)
    hull.fly(0.1, autopilot_goto=1)
    return hull


def arrival(hull):
    hull.fly(300)
    assert hull.verbs.verb[-1] == OFF
    return np.argmax(hull.verbs.verb == OFF)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("fighter", {}),
        ("fighter", {"rcs": False}),
        ("fighter", {"drift": (20, -30, 10)}),
        ("fighter", {"radius": 0.0, "distance": 200}),
        ("fighter", {"distance": 100_000}),
        (CUTTER, {}),
        (CUTTER, {"rcs": False}),
        ("freighter", {"figures": {"cargo": 2e7}}),
        ("carrier", {}),
    ],
)
def test_goto_comes_to_rest_500_metres_from_hull_to_surface(name, options):
    hull = bound_for(name, **options)
    mark, end = hull.scene.mark, arrival(hull) - 1
    body = jax.tree.map(lambda leaf: leaf[end], hull.track.body)
    there = xyz(mark.position + mark.velocity * (0.1 * (end + 1))).ravel()

    gap = np.linalg.norm(there - xyz(body.position)) - mark.radius - ship_class(name).figures["arm"]
    print(f"at rest {gap:.1f} m off after {end / 10:.0f} s")

    assert gap == pytest.approx(500, abs=1.5)
    assert np.linalg.norm(xyz(body.velocity) - xyz(mark.velocity)) < 0.5
    assert hull.panels.mark.gap[:end].min() > min(480, hull.panels.mark.gap[0] - 20)


def test_goto_burns_flips_early_brakes_at_85_percent_and_settles_on_rcs_from_15():
    hull = bound_for(CUTTER)
    end = arrival(hull)
    throttle, facing = hull.orders.helm.throttle[:end], hull.panels.mark.direction.x[:end]
    flip, settle = np.argmax(hull.verbs.braking), np.argmax(hull.orders.rcs.engage > 0)
    brake = flip + np.argmax((throttle[flip:] > 0.5) & (facing[flip:] < 0))

    assert throttle[flip - 20 : flip].min() > 0.99
    assert facing[flip] > 0.99
    assert facing[brake] < -0.99
    assert np.median(throttle[brake:settle]) == pytest.approx(0.85, abs=0.02)
    assert hull.panels.mark.velocity.length()[flip:settle].min() >= 15
    assert hull.panels.mark.velocity.length()[settle] < 25
    assert not throttle[settle:].any()


def test_a_weaker_drive_gets_a_slower_leg_and_no_help():
    def peak(thrust):
        hull = bound_for(figures={"main_thrust": thrust})
        end = arrival(hull)
        burning = hull.orders.rcs.engage[1:end] <= 0
        push = np.linalg.norm(np.diff(xyz(hull.track.body.velocity)[:end], axis=0), axis=-1)[burning] / 0.1
        assert push.max() <= np.hypot(max(thrust / 12e3, 41.25), 22) + 0.1
        return float(hull.track.body.velocity.length().max())

    assert peak(165e3) == pytest.approx(peak(660e3) / 2, rel=0.1)


def stopped(velocity, **rig):
    hull = ship("fighter", velocity=velocity, autopilot=True, law="newtonian", **rig)
    hull.fly(30, autopilot_stop=1)
    end = np.argmax(hull.verbs.verb == OFF)
    assert hull.verbs.verb[-1] == OFF
    return hull.panels.flight.velocity.length()[end], np.abs(xyz(hull.track.body.spin)).max() > 0


def test_stop_flips_and_brakes_to_2_and_lets_a_crumb_under_75_be():
    assert stopped((300, 100, 0)) == (pytest.approx(1.5, abs=0.5), True)
    assert stopped((-7, 0, 0))[0] <= 2
    assert stopped((0, 7, 0)) == (7, False)
    assert stopped((0, 8, 0))[1]


def test_stop_uses_rcs_alone_below_100_when_it_is_charged():
    assert stopped((0, 99, 0), rcs=True) == (pytest.approx(0, abs=0.1), False)
    assert stopped((0, 150, 0), rcs=True) == (pytest.approx(0, abs=0.1), True)
    assert stopped((0, 99, 0), rcs=True, figures={"rcs_store": 0})[1]


def test_a_capital_that_has_been_stopped_stays_stopped_under_assist():
    hull = ship("cruiser", 140, autopilot=True)

    assert hull.fly(300, autopilot_stop=1).body.velocity.length()[-1] < 0.1
    assert hull.verbs.verb[-1] == OFF


def test_a_verb_asked_for_in_mid_burn_is_refused():
    hull = ship("fighter", 100, autopilot=True)
    hull.fly(0.1, autopilot_stop=1, throttle=1)

    assert (hull.verbs.verb[0], hull.verbs.refused[0]) == (OFF, True)


def test_stop_allows_for_gravity():
    heavy = Scene(well=replace(WORLD, world_radius=jnp.float32(50_000), surface_gravity=jnp.float32(30)))

    assert stopped((0, 50, -200), position=(0, 0, 53_000), scene=heavy)[0] <= 2


def orbiting(name="fighter", well=WORLD, position=(0, 0, 2000), **rig):
    hull = ship(name, 10, position, scene=Scene(well=well), autopilot=True, law="newtonian", **rig)
    hull.fly(0.1, autopilot_orbit=1)
    return hull


@pytest.mark.parametrize(("name", "rig"), [("fighter", {}), ("fighter", {"rcs": True}), (CUTTER, {}), ("miner", {})])
def test_orbit_holds_its_ring_at_orbital_speed_for_ten_orbits_and_never_completes(name, rig):
    hull, speed = orbiting(name, tanks=True, **rig), np.sqrt(WORLD.mu / 2000)
    hull.fly(300)

    body = hull.fly(1800).body
    turns = np.sum(body.velocity.length() / body.position.length()) * 0.1 / (2 * np.pi)
    print(f"{turns:.1f} orbits within {np.abs(body.position.length() - 2000).max():.1f} m")

    assert turns > 10
    assert np.allclose(body.position.length(), 2000, rtol=0.005)
    assert np.allclose(body.velocity.length(), speed, rtol=0.005)
    assert np.ptp(body.spent) < 0.1 * speed
    assert (hull.verbs.verb == ORBIT).all()


def test_orbit_moves_into_the_stable_band():
    hull = orbiting(position=(0, 0, 3500))

    assert hull.fly(300).body.position.length()[-1] == pytest.approx(2850, rel=0.005)


def test_what_the_hull_cannot_do_is_refused():
    pebble = replace(WORLD, world_radius=jnp.float32(100), surface_gravity=jnp.float32(1))
    no_band, no_well = orbiting("freighter", pebble, (0, 0, 390)), orbiting(position=(0, 0, 9000))
    too_weak = orbiting("carrier", replace(WORLD, world_radius=jnp.float32(10_000)), (0, 0, 12_000))
    no_lock = ship("fighter", autopilot=True)
    no_lock.fly(0.1, autopilot_goto=1)

    for hull in no_band, no_well, too_weak, no_lock:
        assert (hull.verbs.verb[0], hull.verbs.refused[0]) == (OFF, True)
    assert not orbiting().verbs.refused[0]


@pytest.mark.parametrize("control", ["autopilot_cancel", "throttle", "strafe_right", "rcs_engage", "autopilot_goto"])
def test_cancel_a_burn_a_thruster_rcs_or_the_verb_again_hands_the_hull_back_at_once(control):
    hull = bound_for()
    hull.fly(0.1)

    hull.fly(0.1, **{control: 1})

    assert (hull.verbs.verb[0], hull.orders.helm.yaw[0]) == (OFF, 0)


def test_losing_the_lock_hands_the_hull_back_and_the_stick_does_not():
    hull = bound_for()
    hull.fly(0.1, pitch=1)
    assert (hull.verbs.verb[0], hull.orders.helm.pitch[0]) == (GOTO, 0)

    hull.scene = Scene()
    hull.fly(0.1)

    assert hull.verbs.verb[0] == OFF


@pytest.mark.parametrize("verb", [GOTO, STOP])
def test_the_forecast_is_the_next_30_seconds_of_the_flight(verb):
    hull = bound_for(drift=(10, 0, 0))
    hull.fly(0.1, autopilot_stop=verb == STOP)

    ahead = forecast(hull.craft, hull.engagement, hull.rig, hull.params, hull.scene)

    assert np.allclose(xyz(ahead)[:, 0, 0], xyz(hull.fly(30).body.position), atol=0.5)
