"""Fleets: marks, formations, command, doctrine, the ways out of a battle, and the battle tasks as a whole."""

import time
from dataclasses import replace
from functools import partial

import jax
import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import spacegod_env
from rigs import EAST, KEY, WEST, vector, xyz
from spacegod_env.broadside import command, fates, flag, formations
from spacegod_env.broadside.designs import DIVISIONS, FRAMES, stock_design
from spacegod_env.broadside.parts import PARTS
from spacegod_env.core.controllers import Crew
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.vectors import Vec3
from yard import (
    AT_WILL,
    ENVS,
    FIRE,
    FLANK,
    FULL,
    HALF,
    HOLD,
    HULK,
    PATCH,
    SCRIPTED,
    VOLLEY,
    WALL,
    WARSHIPS,
    Scene,
    act,
    apart,
    bearing,
    each,
    landed,
    seconds_of,
    start,
    turned,
)

FAR_OFF = 45_000, 0, 0
STOCK = {}  # the rules as they ship, in place of the proving ground's
fleet_battle = partial(spacegod_env.make, "fleet-battle")


def signal(formation):
    return {f"fleet_{formation}": 1}


def test_a_captain_takes_the_nearest_foe_or_the_next_and_a_new_mark_when_its_own_is_lost():
    scene = Scene()
    ours = scene.blue("cruiser")
    far, middle, near = (
        scene.red(name, bearing(0, km * 1000)) for name, km in (("cruiser", 20), ("destroyer", 15), ("destroyer", 9))
    )
    scene.world.mark[ours] = far

    marks = scene.run(1, {ours: {"mark_nearest": each(0, 1, 0), "mark_next": each(0, 0, 1)}}).mark[0, ours, :3]
    scene.world.hull[far] = 0

    assert list(marks) == [far, near, middle]
    assert list(scene.run(1).mark[0, ours, :3]) == [near, near, middle]


@pytest.mark.parametrize(
    ("ship", "plain", "first"),
    [
        ("cruiser", "battleship", "lancer"),
        ("cruiser", "cruiser", "command"),
        ("gate_breaker", "cruiser", "platform"),
        ("frigate", "destroyer", "cruiser"),
        ("battleship", "destroyer", "cruiser"),
    ],
)
def test_doctrine_assigns_a_more_telling_foe_before_a_nearer_one(ship, plain, first):
    scene = Scene()
    ours = scene.blue(ship)
    scene.red(plain, bearing(20, 15_000))
    telling = scene.red(first, bearing(-20, 18_000))

    assert (scene.watch().mark[ours] == telling).all()


def test_doctrine_assigns_a_hull_that_runs_hot_before_its_nearer_sister():
    scene = Scene()
    ours = scene.blue("cruiser")
    near, hot = scene.red("command", bearing(20, 15_000)), scene.red("command", bearing(-20, 18_000))
    scene.world.heat[hot] = each(0, 0.9)

    assert list(scene.watch().mark[ours, :2]) == [near, hot]


def test_a_picket_and_a_tender_are_gone_for_before_a_warship():
    assert min(FRAMES[name]["appeal"] for name in ("picket", "tender")) > FRAMES["cruiser"]["appeal"]


def test_gunners_go_for_a_lance_before_the_other_guns():
    scene = Scene()
    ours, theirs = scene.blue("cruiser", gun_damage=0.02, gun_rate=100), scene.red("lancer", armour=0, **HULK)

    harm = 1 - scene.run(40, {ours: FIRE}).hardpoints[-1, scene.rows(theirs, "gun"), theirs].mean(axis=-1)

    lance = scene.row(theirs, "tachyon_lance")
    assert harm[lance] > 2 * np.delete(harm, lance).max()


def squadron(facing=EAST):
    scene = Scene()
    names = "cruiser", "destroyer", "destroyer", "raider"
    ships = [scene.blue(name, (-20_000, 2500 * n, 700 * n), facing) for n, name in enumerate(names)]
    scene.red("platform", FAR_OFF)
    return scene, ships


def from_the_flagship(world, flagship, place):
    """(envs, 3) in its own frame."""
    own = jax.tree.map(lambda leaf: leaf[flagship], world.body)
    return xyz(own.attitude.axes().to_own(Vec3(*np.moveaxis(place, -1, 0)) - own.position))


@pytest.mark.parametrize(
    ("formation", "shape"),
    [
        ("ahead", lambda x, y, z: (np.diff(x) < -0.9).all() and np.allclose([y, z], 0, atol=0.01)),
        ("abreast", lambda x, y, z: y.min() < -0.9 and y.max() > 0.9 and np.allclose([x, z], 0, atol=0.01)),
        ("echelon", lambda x, y, z: (np.diff(x) < -0.5).all() and np.allclose([x + y, z], 0, atol=0.01)),
        ("screen", lambda x, y, z: (x > 0.9).all() and np.ptp(y) > 1 and np.ptp(z) > 1),
    ],
)
def test_a_formation_is_laid_out_in_the_flagships_frame(formation, shape):
    scene, (flagship, *others) = squadron()
    tumbled = np.random.default_rng(0).normal(size=(4, ENVS))
    for part, value in zip(
        vars(scene.world.body.attitude).values(), tumbled / np.linalg.norm(tumbled, axis=0), strict=True
    ):
        part[flagship] = value

    scene.run(1, {flagship: signal(formation)})

    offsets = [np.stack([scene.seen(ship, f"fleet.station.{axis}") for axis in "xyz"], axis=-1) for ship in others]
    stations = xyz(scene.world.body.position)[others] + offsets  # the others face east, so their frame is the world's
    own = np.array([from_the_flagship(scene.world, flagship, place) for place in stations]) / scene.params["spacing"][0]
    assert all(shape(*own[:, env].T) for env in range(ENVS))


def test_no_two_stations_of_the_largest_fleet_are_within_a_hulls_length():
    for stations in formations.stations():
        gaps = np.linalg.norm(stations[:, None] - stations, axis=-1) + 9 * np.eye(256)
        assert gaps.min() > 0.8  # spacings


def test_only_the_flagship_signals_and_its_order_stands_until_the_next():
    scene, (flagship, escort, *_) = squadron()

    ignored = scene.run(1, {escort: signal("ahead")})
    scene.run(1, {flagship: signal("echelon")})
    standing, released = scene.run(3), scene.run(1, {flagship: signal("at_will")})

    formation = [worlds.line.formation[-1, escort, 0] for worlds in (ignored, standing, released)]
    assert formation == [formations.AT_WILL, formations.ECHELON, formations.AT_WILL]
    assert (standing.line.formation[:, scene.fleets.sides.blue :] == formations.AT_WILL).all()


def test_scripted_captains_hold_station_on_their_flagship():
    scene, (flagship, *others) = squadron(turned("z", each(0, 40, 90, -60)))
    order = signal("ahead") | {"fleet_abreast": 2 * (np.arange(ENVS) >= 4), "fleet_ahead": 0.5, "helm_telegraph": HALF}

    worlds = scene.run(150, {flagship: order} | dict.fromkeys(others, SCRIPTED))

    off = [np.linalg.norm([scene.seen(ship, f"fleet.station.{axis}") for axis in "xyz"], axis=0) for ship in others]
    assert (scene.seen(others[0], "fleet.formed") == 1).all()
    assert np.max(off) < 0.25 * scene.params["spacing"][0]
    assert (worlds.hull[-1] == worlds.hull[0]).all()


def test_a_command_ship_leads_only_warships_join_the_line_and_it_closes_up_on_its_losses():
    scene = Scene()
    names = "cruiser", "destroyer", "command", "platform", "freighter"
    ships = [scene.blue(name, (0, 4000 * n, 0)) for n, name in enumerate(names)]
    scene.red("cruiser", FAR_OFF)
    scene.watch().hull[ships[2]] *= each(1, 0)

    line = scene.run(1).line

    assert list(line.flagship[0, ships[1], :2]) == [ships[2], ships[0]]
    assert line.rank[0, ships, :2].T.tolist() == [[1, 2, 0, 0, 0], [0, 1, 0, 0, 0]]


def test_a_command_ship_reaches_20_kilometres_and_half_again_for_each_further_suite():
    scene = Scene()
    leader = scene.blue("command", suites=each(1, 1, 2, 2))
    ours = scene.blue("cruiser", (0, 0, each(19_900, 20_100, 29_900, 30_100)))
    theirs = scene.red("cruiser")

    assert list(scene.seen(ours, "fleet.coordinated")[:4]) == [1, 0, 1, 0]
    assert scene.seen(leader, "fleet.coordinated").all()
    assert not scene.seen(theirs, "fleet.coordinated").any()


def test_coordinated_gunners_are_8_percent_surer_for_each_computer_with_40_percent_less_blur_for_each_array():
    staff = command.Staff(*np.array([[1, 0, 0, 0], [2, 0, 0, 0], [1, 0, 0, 0]], np.float32)[..., None])
    commander, disarray = np.array([[0, 0, -1, -1], [0, 0, 0, 30]])[..., None]

    service = command.service(command.Coordination(commander, disarray), jax.tree.map(jax.numpy.asarray, staff))

    surety, blur, retarget = (np.asarray(figure)[1:, 0] for figure in service)
    assert surety == pytest.approx([1.16, 1, 0.8])
    assert blur == pytest.approx([0.6, 1, 1])
    assert retarget[0] == retarget[1] / 2 < retarget[1] < retarget[2]


def test_coordinated_gunners_open_fire_sooner_hit_more_and_share_their_commanders_mark():
    scene = Scene()
    leader = scene.blue("command", (each(0, -30_000), 0, 4000))
    ours = scene.blue("cruiser", gun_accuracy=1, gun_rate=1)
    near, far = scene.red("destroyer", (0, 20_000, 0), **WALL), scene.red("destroyer", (0, 23_000, 4000), **WALL)
    scene.world.mark[leader] = far

    first = scene.run(3, {ours: FIRE}).guns.fired[:, :, ours].any(axis=1).argmax(axis=0)
    marks = scene.world.mark[ours]
    scene.params["gun_rate"][ours] = 100
    hits = (scene.run(100, {ours: FIRE}).guns.blow[:, scene.row(ours, "starboard_fore"), ours] > 0).mean(axis=0)

    assert list(marks[:2]) == [far, near]
    assert first[1] == 2 * first[0] > 0
    assert hits[::2].mean() > 1.1 * hits[1::2].mean()


def test_the_loss_of_a_command_ship_is_felt_for_90_seconds_unless_another_takes_over():
    scene = Scene()
    ours, leader = scene.blue("cruiser"), scene.blue("command", (0, 4000, 0))
    scene.blue("command", (0, each(40_000, 40_000, 9000, 40_000), 0))
    scene.red("cruiser")
    scene.watch().hull[leader] *= each(0, 1, 0, 1)
    scene.shoot_away(leader, "bridge", each(0, 1, 0, 0))
    scene.world.body.position.y[leader, 3] = -30_000  # it only strays out of reach

    shaken = scene.run(100).coordination.disarray[:, ours, :4] > 0

    assert list(shaken.sum(axis=0)[:2]) == pytest.approx([90, 90], abs=1)
    assert not shaken[:, 2:].any()


def fight(ship, foe="cruiser", at=(0, 0, 0), seconds=60, mark=WALL, orders=FIRE):
    """A scripted ship, from any attitude, against a foe that lies still."""
    scene = Scene()
    ours, theirs = scene.blue(ship, at, turned("z", 45 * np.arange(ENVS)), **WALL), scene.red(foe, **mark)
    return scene, ours, theirs, scene.run(seconds, {ours: SCRIPTED, theirs: orders})


def line_to(worlds, ours, theirs):
    """(seconds, envs, 3): the unit line from one ship to another, in its own frame."""
    own, other = (jax.tree.map(lambda leaf, slot=slot: leaf[:, slot], worlds.body) for slot in (ours, theirs))
    return xyz(own.attitude.axes().to_own((other.position - own.position).unit()))


def test_a_scripted_captain_closes_to_its_range_and_brings_a_slanted_broadside_to_bear():
    wanted = FRAMES["cruiser"]["fighting_range"]
    scene, ours, theirs, worlds = fight("cruiser", at=(10_000 - 1.5 * wanted, 0, 0), seconds=200)

    ahead = np.abs(line_to(worlds, ours, theirs)[-50:, :, 0])
    assert apart(worlds, ours, theirs)[-1] == pytest.approx([wanted] * ENVS, rel=0.25)
    assert 0.3 < np.median(ahead) < 0.85
    assert scene.seen(ours, "guns.heavy").mean() >= 2.5
    assert (worlds.guns.volley_weight[:, ours] > 0).any(axis=0).all()


def test_a_scripted_captain_rolls_a_holed_patch_away_from_the_fire():
    scene = Scene()
    ours = scene.blue("cruiser")
    theirs = scene.red("cruiser", bearing(50, FRAMES["cruiser"]["fighting_range"]), **WALL)
    scene.world.fields.charge[PATCH["starboard"], ours] *= each(1, 0)

    starboard = line_to(scene.run(20, {ours: SCRIPTED}), ours, theirs)[-1, :, 1]

    assert starboard[0] > 0.5
    assert starboard[1] < 0.3


def test_a_scripted_captain_braces_for_a_volley_that_it_sees_building_and_a_rookie_does_not():
    scene = Scene()
    ours, theirs = scene.blue("destroyer", **WALL), scene.red("cruiser", (8000, 0, 0), turned("z", 90))
    scene.skill = each(1, 0)
    scene.shoot_away(ours, "gun")

    worlds = scene.run(30, {ours: SCRIPTED, theirs: {"guns_heavy": VOLLEY}}, pinned=True)

    braced, hit = worlds.since_brace[:, ours] < 3, landed(worlds, theirs) > 0
    assert hit[:, 0].any()
    assert braced[hit[:, 0], 0].all()
    assert not braced[:, 1].any()


def test_a_scripted_captain_sweeps_for_two_rounds_closing_or_for_one_with_no_hull_in_reach():
    scene = Scene()
    ours, theirs = scene.blue("cruiser"), scene.red("cruiser", (each(19_000, 21_000), 0, 0))
    salvos = scene.world.launchers.salvos
    salvos.count[0, theirs], salvos.mark[0, theirs], salvos.to_go[0, theirs] = each(0, 0, 1, 1, 2, 2), ours, 3

    assert list(scene.would_order(ours, "guns_sweep")[:6] > 0) == [False, False, False, True, True, True]


def test_a_scripted_captain_runs_hot_only_to_escape_and_runs_only_when_beaten():
    scene = Scene()
    ours, _ = scene.blue("cruiser"), scene.red("battleship")
    scene.world.heat[ours], scene.world.hull[ours] = 0.9, scene.world.hull[ours] * each(1, 0.1)

    assert list(scene.would_order(ours, "crew_run_hot")[:2] > 0) == [False, True]
    assert list(scene.would_order(ours, "crew_withdraw")[:2] > 0) == [False, True]


def test_a_battleship_holds_the_rear_line_at_85_percent_of_its_shorter_spinal_reach_with_its_bow_on_the_mark():
    _, ours, theirs, worlds = fight("battleship", at=(each(-32_000, -23_000), 0, 0), seconds=200)

    assert apart(worlds, ours, theirs)[-1] == pytest.approx([0.85 * 44_000] * ENVS, abs=1200)
    assert (line_to(worlds, ours, theirs)[-60:, :, 0] > np.cos(np.radians(10))).all()
    assert landed(worlds, ours, "spinal_coilgun")[-60:].any(axis=0).all()


def test_a_battleship_backs_away_inside_12_kilometres_and_without_its_spinal_guns_it_closes_like_any_warship():
    scene = Scene()
    ours, theirs = scene.blue("battleship", (each(2000, -20_000), 0, 0), **WALL), scene.red("destroyer", **WALL)
    for gun in "dorsal_spine", "ventral_spine":
        scene.shoot_away(ours, gun, each(0, 1))

    distance = apart(scene.run(90, {ours: SCRIPTED}), ours, theirs)

    assert distance[-1, 0] > distance[0, 0] + 1500
    assert distance[-1, 1] < distance[0, 1] - 1500


def test_a_frigate_looses_everything_at_80_percent_of_its_shortest_reach_and_opens_to_32_kilometres():
    _, ours, theirs, worlds = fight("frigate", at=(-20_000, 0, 0), seconds=200)

    fired, distance = worlds.launchers.fired[:, :, ours].sum(axis=1), apart(worlds, ours, theirs)
    for env in range(ENVS):
        first, second, *_ = seconds_of(fired[:, env])
        assert fired[first, env] == fired[second, env] == 6
        assert distance[first - 1, env] == pytest.approx(0.8 * PARTS["antimatter_tube"].range, abs=800)
        assert distance[first:second, env].max() == pytest.approx(32_000, abs=2500)


def test_a_frigate_with_its_magazines_spent_leaves_the_battle():
    scene = Scene()
    ours, _ = scene.blue("frigate", (-10_000, 0, 0), ordnance_rounds=0), scene.red("cruiser")

    assert (scene.run(60, {ours: SCRIPTED}).fate[-1, ours] == fates.ESCAPED).all()


def test_a_platform_fights_where_it_stands():
    _, ours, _, worlds = fight("platform", seconds=20)

    assert not xyz(worlds.body.position)[:, ours].any()
    assert landed(worlds, ours).any(axis=0).all()


def test_a_ship_escapes_over_the_edge_or_by_withdrawing_well_clear_and_its_side_then_loses():
    scene = Scene()
    edge = scene.params["field_radius"][0]
    ours = scene.blue("cruiser", (each(-edge - 10, -30_000, -30_000, 0), 0, 0))
    theirs = scene.red("cruiser")

    worlds = scene.run(30, {ours: {"crew_withdraw": each(0, 1, 0, 1)}})

    assert list(worlds.fate[-1, ours, :4] == fates.ESCAPED) == [True, True, False, False]
    assert worlds.in_action[5, ours, 1]
    assert scene.outcome.outcome[np.array([ours, theirs]), :4].tolist() == [[-1, -1, 0, 0], [1, 1, 0, 0]]


@pytest.mark.parametrize("name", ["freighter", "platform"])
def test_neither_a_merchant_nor_a_fort_gets_away_by_withdrawing(name):
    scene = Scene()
    ours = scene.blue(name, (-35_000, 0, 0))
    scene.red("cruiser")

    assert scene.run(30, {ours: {"crew_withdraw": 1}}).in_action[-1, ours].all()


def test_ramming_hurts_both_hulls_and_the_lighter_one_more():
    scene = Scene()
    ours = scene.blue("destroyer", velocity=(200, 0, 0), **HULK)
    theirs = scene.red("cruiser", (1200, 0, 0), turned("z", 90), **HULK)

    worlds = scene.run(10, {ours: {"helm_telegraph": FULL}})

    lost = 1e6 - worlds.hull[-1, [ours, theirs], 0]
    assert lost.all()
    assert (worlds.body.position.x[:, ours] < worlds.body.position.x[:, theirs]).all()
    assert lost[0] / FRAMES["destroyer"]["hull"] > lost[1] / FRAMES["cruiser"]["hull"]


def hull_at_which_it_strikes(foe="battleship", **spirit):
    scene = Scene(rules=STOCK)
    ours, _ = scene.blue("cruiser", **spirit), scene.red(foe)
    whole = scene.world.hull[ours].copy()
    for share in np.arange(1, 0, -0.04):
        scene.world.hull[ours] = share * whole
        if scene.run(1).fate[0, ours].mean() > (fates.IN_ACTION + fates.SURRENDERED) / 2:
            return share
    return 0


def test_a_crew_strikes_sooner_against_the_odds_as_a_pirate_and_with_low_morale():
    navy, pirate = hull_at_which_it_strikes(), hull_at_which_it_strikes(temperament=0.3)

    assert 0 < navy < pirate < 1
    assert hull_at_which_it_strikes(morale=0.5) > navy
    assert hull_at_which_it_strikes("destroyer", temperament=0.3) < pirate


def test_a_ship_that_strikes_is_ransomed_taken_or_freed_on_its_captors_terms_and_fights_no_more():
    scene = Scene()
    ours, theirs = scene.blue("destroyer", temperament=0), scene.red("battleship")
    scene.params["terms"][scene.fleets.sides.blue :] = each(0, 1, 2)
    scene.world.hull[ours] *= 0.3

    worlds = scene.run(5, {ours: FIRE, theirs: FIRE})

    assert list(worlds.fate[-1, ours, :3]) == [fates.RANSOMED, fates.SURRENDERED, fates.FREED]
    assert not worlds.guns.fired.any()
    assert not worlds.pods.count.any()


def test_a_merchant_may_yield_to_a_pirate_within_hail_or_refuse():
    scene = Scene()
    ours = scene.blue("freighter")
    scene.red("raider", (each(5000, 5000, 5000, 20_000), 0, 0), raider=each(1, 1, 0, 1))

    hailed = scene.seen(ours, "hail.demanded")
    worlds = scene.run(1, {ours: {"hail_submit": each(1, -1, 1, 1)}})

    assert list(hailed[:4]) == [1, 1, 0, 0]
    assert list(worlds.fate[0, ours, :4]) == [fates.RANSOMED, *[fates.IN_ACTION] * 3]


def test_a_convoy_wins_by_getting_away_and_loses_with_its_merchant_whatever_its_escort_does():
    scene = Scene()
    escort = scene.blue("destroyer")
    merchant = scene.blue("freighter", (each(-5000, -1e5, -5000), 0, 0))
    raider = scene.red("raider")
    scene.world.hull[merchant] *= each(1, 1, 0)

    scene.run(1)

    assert scene.outcome.outcome[np.array([escort, raider]), :3].tolist() == [[0, 1, -1], [0, -1, 1]]
    assert list(scene.outcome.over[:3]) == [False, True, True]


def test_a_lost_destroyer_launches_17_pods_and_fewer_get_away_when_the_reactor_goes():
    scene = Scene()
    ours, _ = scene.blue("destroyer"), scene.red("cruiser")
    scene.world.hull[ours] *= each(0, 1)
    scene.shoot_away(ours, "reactor", each(0, 1))

    worlds = scene.run(3)

    assert (worlds.pods.count[:, ours] == 17).all()
    assert worlds.pods.people[-1, ours, ::2].min() >= worlds.pods.people[-1, ours, 1::2].max() > 0


@pytest.mark.parametrize(
    ("fate", "least", "most"), [(fates.SHOT_APART, 0.5, 0.8), (fates.BLOWN_UP, 0.2, 0.5), (fates.SCUTTLED, 0.95, 1)]
)
def test_the_share_of_a_carriers_people_that_its_200_pods_save_and_their_ten_days_of_air(fate, least, most):
    dice, figures = WARSHIPS.dice.deal("hulls", 64), stock_design("carrier").figures
    people = np.full(dice.count.shape, figures["crew"] + figures["marines"], np.float32)

    def a_second_later(pods, lost):
        return fates.abandon_ship(pods, np.bool_(lost), np.int32(fate), people, people, dice)

    pods = a_second_later(fates.no_pods(people.shape), lost=True)
    breathing, dead = (a_second_later(replace(pods, adrift=days * 86_400 + 0 * people), False) for days in (9.9, 10))

    saved = pods.people / people
    assert least - 0.001 <= saved.min() < least + 0.03
    assert most - 0.03 < saved.max() <= most
    assert (pods.count > 200).all()
    assert (breathing.people == pods.people).all()
    assert not dead.people.any()


def test_an_admirals_orders_go_to_one_division_of_its_own_side_and_stand_until_changed():
    scene = Scene()
    line, escort = scene.blue("cruiser"), scene.blue("destroyer", (0, 3000, 0))
    near, strike = scene.red("cruiser"), scene.red("frigate", (30_000, 0, 0))
    chosen = {
        "fleet.formation": 1 + formations.SCREEN,
        "escort.stance": 4,
        "line.quarry": 2 + DIVISIONS.index("strike"),
    }
    given, none = (np.zeros((2, ENVS, len(flag.SEAT.action)), int) for _ in range(2))
    given[0] = [chosen.get(name, 0) for name in flag.SEAT.action.names]

    for choices in given, none:
        orders = np.moveaxis(flag.SEAT.from_discrete(choices), -1, 0)
        scene.world = flag.command(scene.watch(), orders, scene.fleets)

    assert list(scene.watch().lookout.assigned[[line, escort], 0]) == [strike, near]
    assert list(scene.world.line.formation[[line, near], 0]) == [formations.SCREEN, formations.AT_WILL]
    assert [scene.would_order(ship, "crew_withdraw")[0] > 0 for ship in (line, escort, near)] == [False, True, False]


def test_a_mutual_kill_is_a_draw():
    scene = Scene()
    ours, theirs = scene.blue("destroyer", hull=1, shield=0), scene.red("destroyer", hull=1, shield=0)

    worlds = scene.run(3, dict.fromkeys((ours, theirs), FIRE))

    assert (worlds.fate[-1, [ours, theirs]] >= fates.SHOT_APART).all()
    assert scene.outcome.over.all()
    assert not scene.outcome.outcome.any()


def test_swapping_the_sides_swaps_the_result():
    def play(swapped):
        scene = Scene(rules=STOCK)
        strong, weak = (scene.blue, scene.red)[:: -1 if swapped else 1]
        ships = [strong(name, (0, 3000 * n, 0), EAST) for n, name in enumerate(("cruiser", "destroyer", "frigate"))]
        ships += [weak(name, (9000, 0, 2000 * n), WEST) for n, name in enumerate(("destroyer", "raider"))]
        if swapped:  # each ship takes its luck with it
            world = scene.world
            for leaf in (*vars(world.dice).values(), *vars(world.decks.dice).values(), world.nerve):
                leaf[:] = np.roll(leaf, scene.fleets.sides.blue, axis=0)
        worlds = scene.run(150, dict.fromkeys(ships, SCRIPTED))
        return worlds.hull[:, ships], worlds.fate[:, ships], np.asarray(scene.outcome.outcome)[[0, -1]]

    (hull, fate, outcome), (swapped_hull, swapped_fate, swapped_outcome) = play(False), play(True)

    assert (outcome[0] == 1).any()
    assert (swapped_outcome == -outcome).all()
    assert (swapped_fate == fate).all()
    assert np.allclose(swapped_hull, hull, atol=1)


@settings(max_examples=5, phases=[Phase.generate])
@given(st.integers(0, 2**32 - 1))
def test_in_any_melee_hulls_fields_mounts_and_magazines_stay_in_range(seed):
    luck, scene = np.random.default_rng(seed), Scene(rules=STOCK, gun_damage=3)
    for slot, ship in enumerate(scene.fleets.designs):
        put = scene.red if scene.fleets.sides.teams[slot] else scene.blue
        put(
            ship.name,
            luck.uniform(-6000, 6000, (3, ENVS)) * each(1, 1, 0.1, 0),
            turned("y", luck.uniform(0, 360, ENVS)),
        )
    controls = [name.replace(".", "_") for name in scene.seat.action.names]

    def whim():
        return {ship: {name: luck.uniform(-1.5, 1.5, ENVS) for name in controls} for ship in scene.placed}

    worlds = jax.tree.map(lambda *runs: np.concatenate(runs), *(scene.run(8, whim()) for _ in range(6)))

    seen = np.asarray(WARSHIPS.observe(scene.world, scene.params))
    assert all(np.isfinite(leaf).all() for leaf in (seen, *jax.tree.leaves(worlds)))
    assert (worlds.hull >= 0).all()
    assert (np.diff(worlds.hull, axis=0) <= 0).all()
    assert (worlds.hull[-1] < scene.params["hull"]).any()
    assert ((worlds.fields.charge >= 0) & (worlds.fields.charge <= scene.params["shield"] / 6 + 0.01)).all()
    assert ((worlds.hardpoints >= -1) & (worlds.hardpoints <= 1)).all()
    assert not (worlds.hardpoints > 0)[:, ~scene.fleets.hardpoints.fitted[..., 0]].any()
    assert min(worlds.launchers.rounds.min(), worlds.launchers.salvos.count.min(), worlds.crew.min()) >= 0
    assert (worlds.fate[1:] == worlds.fate[:-1])[~worlds.in_action[:-1]].all()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"blue": "257 destroyer"}, "at most 256 hulls"),
        ({"red": "200 corvette, 57 destroyer"}, "at most 256 hulls"),
        ({"red": "1000000000 destroyer"}, "at most 256 hulls"),
        ({"blue": "26 carrier"}, "at most 512 craft"),
        ({"red": "256 carrier"}, "at most 512 craft, and red's"),
        ({"blue": ""}, "at least one hull"),
        ({"params": {"blue.ships": 5}}, "at most the 4"),
        ({"params": {"start_far": 200_000}}, "field_radius"),
    ],
)
@pytest.mark.parametrize("name", ["fleet-battle", "admiral"])
def test_a_fleet_that_cannot_be_fielded_is_refused_at_once(name, options, reason):
    began = time.process_time()

    with pytest.raises(SpaceGodError, match=reason):
        spacegod_env.make(name, **{"blue": "4 destroyer"} | options)

    assert time.process_time() - began < 1


def test_256_hulls_and_500_craft_a_side_are_accepted():
    fleets = fleet_battle(blue="25 carrier, 231 destroyer").rules.fleets

    assert (fleets.sides.blue, fleets.air.sides.blue) == (256, 500)


def test_boarding_is_on_only_where_a_ship_is_fitted_for_it_unless_the_scenario_says():
    boarding = [
        fleet_battle(**options).rules.fleets.boarding for options in ({}, {"red": "gate_breaker"}, {"boarding": True})
    ]

    assert boarding == [False, True, True]


def test_one_against_256_finishes():
    task = fleet_battle(blue="cruiser", red="256 corvette", opponent="scripted:1")
    state, step = task.reset(KEY)

    while not step.done[0]:
        state, step = task.advance(state, np.zeros(task.action_shape, np.float32))

    assert (step.terminated[0, 0], step.outcome[0, 0]) == (True, -1)
    assert state.world.fate[0, 0] > fates.ESCAPED
    assert state.world.in_action[1:].sum() > 200


WAYS = "script", "idle", "flee", "ram", "die"


@pytest.mark.parametrize(
    ("name", "fleets"),
    [("broadside", {"ship": "destroyer"}), ("fleet-battle", dict.fromkeys(("blue", "red"), "2 destroyer"))],
)
def test_idling_fleeing_ramming_and_dying_earn_less_than_the_script(name, fleets):
    task = spacegod_env.make(name, 12 * len(WAYS), opponent="scripted:0.5", **fleets)
    way, control = np.resize(WAYS, task.num_envs), task.seat.action.names.index
    crew, (state, step) = Crew(task.rules.doctrine(1.0), task.seat, task.seats), task.reset(KEY)
    memory, total = start(crew, state.dice), np.zeros(task.num_envs)

    while not step.done.all():
        seen = np.asarray(step.observation)
        script, memory = act(crew, memory, seen.T)
        orders, toward = 0 * np.array(script), np.where(way == "flee", -3, 3) * (way != "idle")
        _, right, down = vector(seen, "mark.direction", task.seat).T
        orders[control("helm.pitch")], orders[control("helm.yaw")] = -down * toward, right * toward
        orders[control("helm.telegraph")] = np.where(np.isin(way, ("flee", "ram")), FLANK, HALF)
        orders[control("crew.withdraw")] = way == "flee"
        for group in "heavy", "light", "others", "launchers":
            orders[control(f"guns.{group}")] = np.where(np.isin(way, ("ram", "die")), HOLD, AT_WILL)
        state, step = task.advance(state, np.where(way == "script", script, orders).T)
        total += np.asarray(step.reward).mean(axis=1)

    earned, fate = {name: total[way == name].mean() for name in WAYS}, np.asarray(state.world.fate)[0]
    assert earned.pop("script") > max(earned.values()) + 0.3
    assert (fate[way == "flee"] == fates.ESCAPED).any()
    assert (fate[way == "die"] > fates.ESCAPED).any()
