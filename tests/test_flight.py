from dataclasses import replace
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helm import slip
from rigs import orders, xyz
from spacegod_env.core.vectors import Quat, Vec3
from spacegod_env.flight import roster
from spacegod_env.flight.families import FAMILIES, Handling, family_named, newtonian, register_family
from spacegod_env.flight.motion import fly
from spacegod_env.flight.state import Body, Helm

FIGHTER = roster.ship_class("fighter")
NEWTONIAN = family_named("newtonian")
TOP, TURN, CORNER, BOOSTED = 420, 2.9, 0.6 * 420, 2.3 * 420


def moving(x=0.0, y=0.0, z=0.0):
    """A hull at the origin with its nose along x."""
    return Body(Vec3.full(()), Vec3.full((), x, y, z), Quat(*jnp.eye(4)[0]), Vec3.full(()), jnp.float32(1))


@partial(jax.jit, static_argnums=(3, 4))
def _flight(body, helm, params, family, ticks, gravity):
    return jax.lax.scan(
        lambda body, _: (fly(body, helm, family, params, 1, pull=gravity and (lambda _: gravity)),) * 2,
        body,
        length=ticks,
    )[1]


def flight(body, seconds, family=FIGHTER.family, figures=None, gravity=None, **controls):
    """The hull after each tick."""
    params = {name: np.float32(value) for name, value in (FIGHTER.figures | (figures or {})).items()}
    return _flight(body, Helm(*orders(**controls)[:8]), params, family, round(seconds * 30), gravity)


def last(track):
    return jax.tree.map(lambda values: values[-1], track)


def test_a_drifting_hull_keeps_its_momentum_however_it_tumbles():
    track = flight(moving(100, -20, 5), 10, drift=1, pitch=1, yaw=-0.4, roll=0.7)

    assert (xyz(track.velocity) == (100, -20, 5)).all()
    assert np.allclose(xyz(last(track).position), (1000, -200, 50), rtol=1e-4)


@pytest.mark.parametrize(
    ("controls", "gained"),
    [
        ({"throttle": 1}, (55, 0, 0)),
        ({"throttle": 0.5, "boost": 1}, (0.5 * 55 * 2.3, 0, 0)),
        ({"throttle": -1}, (-0.75 * 55, 0, 0)),
        ({"strafe_right": 1}, (0, 22, 0)),
        ({"strafe_down": -1}, (0, 0, -22)),
    ],
)
def test_a_burn_changes_velocity_by_its_impulse_over_the_mass(controls, gained):
    light, heavy = (last(flight(moving(), 1, figures={"mass": mass}, drift=1, **controls)) for mass in (12e3, 24e3))

    assert np.allclose(xyz(light.velocity), gained, atol=1e-3)
    assert np.allclose(xyz(heavy.velocity), np.divide(gained, 2), atol=1e-3)


def test_nothing_caps_the_speed_of_a_drifting_hull():
    assert last(flight(moving(), 60, drift=1, throttle=1)).velocity.x == pytest.approx(55 * 60, rel=1e-3)


def test_each_axis_spins_up_by_its_own_inertia_alone():
    inertia = {"torque": 1e5, "roll_inertia": 1e5, "pitch_inertia": 2e5, "yaw_inertia": 4e5}

    spin = last(flight(moving(), 1, figures=inertia, roll=1, pitch=0.7, yaw=0.7)).spin

    assert np.allclose(xyz(spin), (1, 0.5, 0.25), rtol=1e-4)


def test_the_stick_lifts_the_nose_swings_it_right_and_drops_the_right_wing():
    def axes(**controls):
        return last(flight(moving(), 0.2, **controls)).attitude.axes()

    assert axes(pitch=1).forward.z < -0.3
    assert axes(yaw=1).forward.y > 0.3
    assert axes(roll=1).right.z > 0.3


@pytest.mark.parametrize("family", [NEWTONIAN, FIGHTER.family])
def test_assist_settles_on_the_commanded_velocity_without_overshoot(family):
    velocity = xyz(flight(moving(0, -50, 0), 20, family, throttle=0.5, strafe_right=0.4).velocity)
    wanted = np.array([0.5 * TOP, 0.4 * 0.5 * TOP, 0])

    assert np.allclose(velocity[-1], wanted, atol=1e-2)
    assert (velocity <= wanted + 1e-2).all()


def test_assist_has_only_the_hulls_thrust_along_the_nose():
    assert last(flight(moving(), 1, throttle=1)).velocity.x == pytest.approx(55, rel=1e-3)
    assert last(flight(moving(TOP), 1)).velocity.x == pytest.approx(TOP - 0.75 * 55, rel=1e-3)


def test_assist_holds_against_gravity_as_far_as_the_thrusters_can():
    held, sinking = (last(flight(moving(), 10, NEWTONIAN, gravity=Vec3.full((), z=pull))) for pull in (10.0, 30.0))

    assert np.allclose(xyz(held.position), 0, atol=1e-3)
    assert sinking.velocity.z == pytest.approx((30 - 22) * 10, rel=1e-3)


@pytest.mark.parametrize(("name", "share"), [("newtonian", 0.35), ("light_fighter", 0.5)])
def test_each_family_strafes_at_its_own_share_of_top_speed(name, share):
    family = family_named(name)

    sliding = last(flight(moving(), 20, family, dict(family.defaults), strafe_right=1, strafe_down=1))

    assert sliding.velocity.length() == pytest.approx(share * TOP, rel=1e-3)


@given(st.tuples(*[st.floats(-1, 1, width=32)] * 6))
def test_with_assist_off_every_family_is_the_newtonian_hull(stick):
    controls = dict(zip(["pitch", "yaw", "roll", "throttle", "strafe_right", "strafe_down"], stick, strict=True))

    ends = [last(flight(moving(500), 1, family, drift=1, **controls)) for family in (NEWTONIAN, FIGHTER.family)]

    assert np.allclose(*map(jax.tree.leaves, ends), atol=1e-3)


@given(st.tuples(*[st.floats(-1, 1, width=32)] * 8), st.floats(0, 2000, width=32))
def test_any_flying_leaves_a_finite_hull_with_a_unit_attitude(stick, speed):
    controls = dict(zip(Helm.__annotations__, stick, strict=True))

    end = last(flight(moving(speed), 10, **controls))

    assert np.isfinite(jax.tree.leaves(end)).all()
    assert np.linalg.norm(jax.tree.leaves(end.attitude)) == pytest.approx(1, abs=1e-5)


def test_boost_drains_in_15_seconds_stays_spent_while_held_and_refills_in_30():
    burning = flight(moving(TOP), 20, throttle=1, boost=1)
    resting = flight(last(burning), 31, throttle=1)

    assert burning.velocity.x.max() == pytest.approx(BOOSTED, rel=1e-3)
    assert np.argmax(burning.boost == 0) / 30 == pytest.approx(15, abs=0.1)
    assert burning.boost[-1] == 0
    assert burning.velocity.x[-1] < BOOSTED - 150
    assert np.argmax(resting.boost == 1) / 30 == pytest.approx(30, abs=0.1)


@pytest.mark.parametrize("stick", [{"pitch": 1}, {"yaw": -1}, {"pitch": 1, "yaw": 1}, {"pitch": 1, "roll": 1}])
def test_a_light_fighter_slips_at_most_3_degrees_at_corner_speed(stick):
    track = flight(moving(CORNER), 10, throttle=0.6, **stick)

    assert slip(track).max() <= 3
    assert track.velocity.length().min() > 0.98 * CORNER
    assert np.hypot(track.spin.y, track.spin.z)[-1] == pytest.approx(TURN, rel=1e-3)


def break_through_90_degrees(family):
    turning = flight(moving(TOP), 1, family, throttle=1, yaw=1)
    broken = jax.tree.map(lambda values: values[np.argmax(turning.attitude.axes().forward.x < 0.1)], turning)
    return slip(broken), slip(last(flight(broken, 1, family, throttle=1)))


def test_a_newtonian_hull_still_slides_about_80_degrees_a_second_after_a_break():
    assert break_through_90_degrees(NEWTONIAN)[1] == pytest.approx(80, abs=5)


def test_a_light_fighter_at_top_speed_slides_only_briefly():
    during, after = break_through_90_degrees(FIGHTER.family)

    assert during > 3
    assert after < 0.1


@pytest.mark.parametrize(
    ("speed", "share"), [(0, 1), (CORNER, 1), ((CORNER + BOOSTED) / 2, 0.8), (BOOSTED, 0.6), (2 * BOOSTED, 0.6)]
)
def test_the_turn_is_full_up_to_corner_speed_and_tapers_to_full_boost(speed, share):
    first_tick = flight(moving(speed), 1, figures={"torque": 1e12}, yaw=1).spin.z[0]

    assert first_tick == pytest.approx(share * TURN, rel=1e-3)


def test_a_class_overrides_its_familys_handling_for_itself_alone(monkeypatch):
    monkeypatch.setitem(roster.HULLS, "racer", roster.HULLS["fighter"] | {"grip": 2.0})

    assert roster.ship_class("racer").figures["grip"] == 2
    assert roster.ship_class("fighter").figures["grip"] == 1


def test_a_family_flies_as_the_newtonian_hull_until_it_has_a_model(monkeypatch):
    monkeypatch.setitem(roster.HULLS, "barge", roster.HULLS["fighter"] | {"family": "slow"})
    monkeypatch.setitem(FAMILIES, "slow", NEWTONIAN)
    del FAMILIES["slow"]
    assert roster.ship_class("barge").family is NEWTONIAN

    @register_family("slow", Handling, strafe=0.1, reverse=0.1)
    def slow(body, hull, handling, helm, drive):
        return replace(newtonian(body, hull, handling, helm, drive), turn_rate=hull.turn_rate / 10)

    assert last(flight(moving(), 1, roster.ship_class("barge").family, yaw=1)).spin.z == pytest.approx(TURN / 10)
    assert roster.ship_class("fighter").family is FIGHTER.family
