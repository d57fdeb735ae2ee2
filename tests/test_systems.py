"""The three laws, and the systems that a hull may carry."""

from dataclasses import replace
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helm import ship, vec
from rigs import xyz
from spacegod_env import SpaceGodError
from spacegod_env.core.params import figures
from spacegod_env.core.vectors import Vec3
from spacegod_env.dogfight.damage import Armour, suffer, unharmed
from spacegod_env.flight.collisions import Shape, Solid, between_axes, bump, capsule, collide, pinned_sphere
from spacegod_env.flight.cruise import cruising
from spacegod_env.flight.drag import DRAG_PRESETS, Drag, fly_with_drag
from spacegod_env.flight.gravity import Well
from spacegod_env.flight.motion import fly
from spacegod_env.flight.panel import Scene
from spacegod_env.flight.propellant import propellant_left
from spacegod_env.flight.rcs import G
from spacegod_env.flight.roster import ship_class
from spacegod_env.flight.state import Helm

CUTTER = Path(__file__).parents[1] / "examples" / "cutter.toml"
NEUTRAL = Helm(*[0.0] * 8)


def test_the_newtonian_law_has_no_assist_to_switch_on():
    assert ship("fighter", 100, law="newtonian").fly(20, yaw=1, drift=-1).body.velocity.x[-1] == 100


def test_under_drag_the_top_speed_is_133_and_333_boosted():
    assert ship("fighter", law="drag").fly(20, throttle=1).body.velocity.x[-1] == pytest.approx(80 / 0.6, rel=1e-3)
    assert ship("fighter", law="drag").fly(20, throttle=1, boost=1).body.velocity.x[-1] == pytest.approx(
        200 / 0.6, rel=1e-3
    )


@pytest.mark.parametrize(("preset", "turn", "roll"), [("stock", 1.4, 5.5), ("nimble", 5, 8)])
def test_under_drag_the_stick_is_a_push_on_the_spin_in_the_same_sense_as_ever(preset, turn, roll):
    spin = ship("fighter", law="drag", figures=DRAG_PRESETS[preset]).fly(20, pitch=1, yaw=-1, roll=1).body.spin

    assert xyz(spin)[-1] == pytest.approx(np.array([roll, turn, -turn]) / 3.5, rel=1e-3)


def coasted(rate, **keywords):
    body = jax.tree.map(np.float32, ship("fighter", 100).body)
    body, drag = replace(body, spin=Vec3.full((), y=2.0)), Drag(**DRAG_PRESETS["stock"])
    return fly_with_drag(body, keywords.pop("helm", NEUTRAL), drag, 2 * rate, dt=1 / rate, **keywords)


@pytest.mark.parametrize("rate", [30, 144])
def test_drag_is_a_true_exponential_at_any_rate_of_steps(rate):
    end = coasted(rate)

    assert (end.velocity.x, end.spin.y) == pytest.approx((100 * np.exp(-1.2), 2 * np.exp(-7)), rel=1e-4)


def test_under_drag_a_dead_hull_coasts_and_velocity_comes_before_the_pose():
    assert coasted(30, alive=False, helm=replace(NEUTRAL, throttle=1.0)).velocity.x == 100
    assert coasted(1).position.x == pytest.approx(100 * (np.exp(-0.6) + np.exp(-1.2)), rel=1e-4)


def cruiser(name="fighter"):
    hull = ship(name, ship_class(name).figures["top_speed"], cruise=True)
    hull.fly(20, throttle=1, cruise_engage=1)
    return hull


def test_cruise_spools_while_held_straight_at_full_throttle_and_then_needs_no_button():
    hull = cruiser()

    assert (np.argmax(cruising(hull.track.spooled)) + 1) / 10 == 3
    assert np.diff(hull.track.body.velocity.x).max() == pytest.approx(8 * 5.5, rel=1e-3)
    assert hull.fly(20, throttle=1, yaw=0.02).body.velocity.length()[-1] == pytest.approx(8 * 420, rel=0.01)
    assert hull.fly(20, throttle=1, drift=1).body.velocity.length()[-1] > 20 * 420
    assert not ship("fighter", cruise=True).fly(20, throttle=0.8, cruise_engage=1).spooled.any()


@pytest.mark.parametrize(
    "upset", [{"throttle": 0.8}, {"throttle": 1, "pitch": 0.5}, {"throttle": 1, "disturbed": True}]
)
def test_cruise_drops_out_on_less_throttle_a_hard_turn_damage_or_battle(upset):
    assert cruiser().fly(0.1, **upset).spooled[0] == 0


def test_a_capital_cruises_from_full_on_its_telegraph():
    assert cruising(cruiser("frigate").track.spooled[-1])


@pytest.mark.parametrize("name", ["fighter", "carrier"])
@pytest.mark.parametrize("stick", [{"rcs_down": 1}, {"rcs_forward": 1, "rcs_right": -1, "rcs_down": 1}])
def test_rcs_pushes_at_5_g_at_any_mass_in_any_direction_until_300_are_spent(name, stick):
    track = ship(name, rcs=True).fly(20, rcs_engage=1, **stick)

    assert track.body.velocity.length()[9] == pytest.approx(5 * G, rel=1e-3)
    assert track.body.velocity.length()[-1] == pytest.approx(300, rel=1e-3)
    assert track.magazine.store[-1] == 0
    assert not xyz(track.body.spin).any()


def test_the_magazine_refills_100_a_second_from_two_seconds_after_release():
    hull = ship("fighter", rcs=True)
    hull.fly(20, rcs_engage=1, rcs_forward=-1)

    store = hull.fly(20, throttle=1).magazine.store

    assert store[[19, 29, 49, 60]] == pytest.approx([0, 100, 300, 300], abs=0.01)


def test_a_hull_that_is_not_granted_rcs_has_none():
    assert (
        not ship("fighter", rcs=True, figures={"rcs_store": 0}).fly(20, rcs_engage=1, rcs_down=1).body.velocity.z.any()
    )


def test_every_burn_is_paid_for_by_the_rocket_equation_and_a_dry_hull_coasts():
    hull = ship("fighter", tanks=True, figures={"propellant": 12_000, "exhaust_speed": 1000})

    body = hull.fly(20, throttle=1, drift=1).body
    left = propellant_left(body.spent, {name: value[0, 0] for name, value in hull.params.items()})

    assert body.velocity.x[0] == pytest.approx(5.5 / 2, rel=1e-3)  # full tanks double its mass
    assert 12_000 - left[99] == pytest.approx(10 * 660_000 / 1000, rel=0.01)  # thrust over exhaust speed
    assert body.velocity.x[-1] == pytest.approx(1000 * np.log(2), rel=1e-4)
    assert np.ptp(hull.fly(20, throttle=-1, strafe_right=1).body.velocity.length()) == 0


def test_the_jets_draw_on_the_tanks_too():
    hull = ship("fighter", rcs=True, tanks=True, figures={"propellant": 1200, "exhaust_speed": 1000})

    assert hull.fly(20, rcs_engage=1, rcs_down=1).body.velocity.z[-1] == pytest.approx(1000 * np.log(1.1), rel=1e-3)


def test_assists_carving_costs_propellant_too_and_cargo_cuts_the_delta_v():
    spent = ship("fighter", 252, tanks=True).fly(20, throttle=0.6, yaw=0.5).body.spent[-1]
    empty, full = (ship("freighter", tanks=True, figures={"cargo": cargo}) for cargo in (0, 2.6e7))
    empty.fly(0.1), full.fly(0.1)

    assert spent == pytest.approx(20 * 252 * 0.5 * 2.9 / np.sqrt(1.15), rel=0.02)
    assert full.panels.tank.delta_v[0] / empty.panels.tank.delta_v[0] == pytest.approx(1 / 3, abs=0.04)


WORLD = Well(jnp.float32(1000), jnp.float32(10))


@pytest.mark.parametrize(("radii", "pull"), [(1, 10), (2, 2.5), (3, 10 / 9), (3.5, 5 / 3.5**2), (4, 0), (9, 0)])
def test_gravity_falls_with_the_square_and_fades_out_by_four_radii(radii, pull):
    body = ship("fighter", position=(0, 1000 * radii, 0), scene=Scene(well=WORLD)).fly(0.1, drift=1).body

    assert body.velocity.y[0] == pytest.approx(-0.1 * pull, rel=1e-3)


def test_a_hull_too_weak_to_hold_itself_up_sinks_and_rests_on_the_surface():
    hull = ship("miner", position=(0, 0, 1050))
    params, origin = hull.params, vec()

    def decide(before, _):
        after = fly(before, NEUTRAL, hull.rig.formation.families[0], params, 3, pull=WORLD.pull)
        after, _, impact = bump(
            before, after, figures(Shape, params), params["mass"], pinned_sphere(origin, origin, 1000.0), 0.1
        )
        return after, (after, impact)

    body, impact = jax.lax.scan(decide, hull.craft.body, length=300)[1]

    assert np.allclose(body.position.z[100:], 1035, atol=0.1)
    assert body.velocity.length()[100:].max() < 0.1
    assert (impact.damage > 0).sum() == 1  # the hard landing
    assert impact.side.z.ravel()[impact.damage.argmax()] == pytest.approx(-1)


def solid(name, position=(0, 0, 0), velocity=(0, 0, 0)):
    hull = ship(name, position=position, velocity=velocity)
    return capsule(hull.craft.body, figures(Shape, hull.params), hull.params["mass"])


def station(distance):
    return pinned_sphere(vec(distance + 500), vec(), 500.0)


def into_a_station(name, speed):
    return collide(solid(name, velocity=(speed, 0, 0)), station(ship_class(name).figures["length"] / 2 + 0.1), 0.1)


def test_a_station_costs_a_courier_over_half_its_hull_and_a_carrier_a_percent_or_two():
    _, courier, held = into_a_station("courier", 520)

    assert 0.5 < courier.damage < 1
    assert 0.01 < into_a_station("carrier", 70)[1].damage < 0.02
    assert not np.any([*xyz(held.velocity).ravel(), held.damage[0, 0]])


def test_damage_goes_as_the_square_of_the_closing_speed_and_a_bump_under_5_is_free():
    damage = [float(into_a_station("courier", speed)[1].damage[0, 0]) for speed in (4.9, 50, 100)]

    assert into_a_station("courier", 4.9)[0]
    assert damage[0] == 0
    assert damage[2] / damage[1] == pytest.approx(4, rel=1e-3)


def test_a_courier_that_rams_a_battleship_is_wrecked_and_the_battleship_scratched():
    _, courier, battleship = collide(
        solid("courier", velocity=(520, 0, 0)), solid("battleship", (1270, 0, 0), (-90, 0, 0)), 0.1
    )

    assert courier.damage > 1
    assert 0 < battleship.damage < 0.001
    assert xyz(battleship.side).ravel() == pytest.approx([-1, 0, 0], abs=1e-3)


def test_a_collision_goes_through_the_shield_first():
    armour = Armour(*jnp.float32([12, 100, 45, 0, 0]))

    after = suffer(unharmed(armour, None), armour, into_a_station("fighter", 420)[1].damage * armour.hull, 0.0, 0.1)

    assert (after.shield, after.hull) == (0, pytest.approx(92, abs=1))


triples = st.tuples(*[st.floats(-1, 1, width=32)] * 3).map(np.array)


@given(triples, triples, triples)
def test_the_line_between_two_axes_is_the_shortest(offset, first, second):
    along = np.linspace(-1, 1, 101)[:, None]
    lines = offset + (along * second)[:, None] - along * first

    found = between_axes(*(Vec3(*np.float32(vector)) for vector in (offset, first, second))).length()

    assert found == pytest.approx(np.linalg.norm(lines, axis=-1).min(), abs=0.03)


@given(triples, triples, st.floats(1, 100))
def test_a_contact_conserves_momentum_and_never_adds_energy(place, drift, ratio):
    first = Solid(vec(-30), vec(400, *drift[1:] * 20), vec(5, 3), 6.0, 1.0)
    second = Solid(vec(*place * 4), vec(*drift * 30), vec(0, 5, 3), 6.0, 1 / ratio)

    touched, one, other = jax.jit(collide, static_argnums=2)(first, second, 0.1)
    before, after = xyz(first.velocity - second.velocity), xyz(one.velocity - other.velocity)

    assert touched
    assert np.allclose(
        xyz(one.velocity + other.velocity * ratio), xyz(first.velocity + second.velocity * ratio), atol=0.02
    )
    assert np.linalg.norm(after) < np.linalg.norm(before)


def test_a_head_on_contact_mostly_crumples_and_a_scrape_has_friction():
    assert into_a_station("courier", 100)[1].velocity.x == pytest.approx(-20)
    wall = pinned_sphere(vec(z=10_012.5), vec(), 10_000.0)

    scraped = collide(solid("courier", velocity=(100, 0, 10)), wall, 0.1)[1]

    assert xyz(scraped.velocity).ravel() == pytest.approx([100 - 0.3 * 12, 0, -2], abs=0.05)


@pytest.mark.parametrize(("aside", "hits"), [(0, True), (11.5, True), (12.5, False)])
def test_a_fast_pass_is_swept_so_nothing_slips_between_steps(aside, hits):
    assert collide(solid("fighter", velocity=(20_000, 0, 0)), solid("fighter", (900, aside, 0)), 0.1)[0] == hits


def hull_file(tmp_path, text, base=""):
    (tmp_path / "hull.toml").write_text(text + "\n" + base)
    return tmp_path / "hull.toml"


def test_the_85_metre_cutter_has_a_55_metre_arm_and_flips_in_3_seconds_at_8_g():
    built, hull = ship_class(CUTTER).figures, ship(CUTTER)
    swing = np.concatenate([hull.fly(1.5, pitch=1).body.spin.y, hull.fly(1.5).body.spin.y])

    assert (built["length"], built["arm"]) == (85, pytest.approx(55.2, abs=0.05))
    assert built["mass"] == pytest.approx(200 * (720 + 2800 + 880) + 385 * 3200)
    assert np.diff(swing).max() / 0.1 * built["arm"] == pytest.approx(8 * G, rel=0.01)
    assert (swing.sum() * 0.1, swing[-1]) == pytest.approx((np.pi, 0), abs=0.08)


def test_a_hull_that_has_lost_its_nose_turns_sharper(tmp_path):
    noseless = hull_file(tmp_path, 'lost = ["Nose"]', CUTTER.read_text())

    assert ship(noseless).fly(0.1, yaw=1).body.spin.z[0] > 1.3 * ship(CUTTER).fly(0.1, yaw=1).body.spin.z[0]


def test_a_weak_flight_computer_sets_the_turn_in_place_of_the_metal(tmp_path):
    weak = hull_file(tmp_path, CUTTER.read_text().replace("torque = 2e9", "torque = 1e8"))

    assert ship(weak).fly(0.1, yaw=1).body.spin.z[0] == pytest.approx(
        1e7 / ship_class(weak).figures["yaw_inertia"], rel=1e-3
    )


def test_thrust_is_balanced_through_the_live_centre_of_mass(tmp_path):
    lame = ship_class(hull_file(tmp_path, 'lost = ["port drive"]', CUTTER.read_text().replace("2e9", "4e7"))).figures
    lopsided = ship_class(hull_file(tmp_path, CUTTER.read_text().replace("[32.5, 0, 0]", "[32.5, 0, 1]"))).figures
    # The starboard drive may only balance the centre one, now a little to port, and what the computer can trim.
    aside = 72_000 * 5 / lame["mass"]

    assert ship_class(CUTTER).figures["main_thrust"] == pytest.approx(50e6)
    assert lame["main_thrust"] == pytest.approx(10e6 + (10e6 * aside + 1e7) / (5 - aside), rel=1e-6)
    assert lopsided["main_thrust"] == pytest.approx(50e6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mass = 5000", 'give main_thrust, .* like = "fighter"'),
        ('like = "figther"', "did you mean 'fighter'"),
        ('like = "fighter"\nfamily = "bombre"', "unknown family 'bombre'"),
        ('like = "carrier"\narm = 1', "at least half the length"),
        ('like = "fighter"\nkeel = 1', "unknown figure 'keel'"),
        ('like = "fighter"\nmass = -1', "'mass' must be from"),
        ('like = "fighter"\nmass = [1e4, 2e4]', "'mass' must be one number"),
        ('like = "fighter"\n[section]\nname = "a"', r"as a \[\[section\]\] table"),
        ('like = "fighter"\n[[section]]\nname = "a"\nat = [0, 0, 0]\nsize = [1, 0, 1]', "section 1: option 'size.1'"),
        (
            'like = "fighter"\nlost = ["b"]\n[[section]]\nname = "a"\nat = [0, 0, 0]\nsize = [1, 1, 1]',
            "unknown section 'b'",
        ),
    ],
)
def test_a_bad_hull_file_names_its_fault(tmp_path, text, message):
    with pytest.raises(SpaceGodError, match=f"hull .*hull.toml: .*{message}"):
        ship_class(hull_file(tmp_path, text))
