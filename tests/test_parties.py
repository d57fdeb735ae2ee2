"""The ways aboard in a battle: pods, the Breacher, shuttles and grapples."""

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from rigs import EAST, xyz
from spacegod_env.broadside import fates
from spacegod_env.broadside.parts import PARTS
from yard import ENVS, FIRE, FLANK, FULL, HALF, HULK, PATCH, SCRIPTED, STOP, WALL, Scene, each, seconds_of, turned

AWAY = {"boarders_away": 1}
BEAM_ON = turned("z", 90)
DERELICT = HULK | {"crew": 0, "marines": 0}


def raid(weapon, target="cruiser", at=(6000, 0, 0), facing=BEAM_ON, mark=HULK, ship="raider", **params):
    scene = Scene()
    ours, theirs = scene.blue(ship, **params), scene.red(target, at, facing, **mark)
    scene.keep_only(ours, *weapon.split())
    return scene, ours, theirs


def aboard(worlds, slot):
    """(seconds, envs) hostile boarders."""
    return worlds.decks.boarders[:, :, slot].sum(axis=1)


def in_flight(scene, worlds, slot):
    return (worlds.launchers.salvos.count * scene.fleets.launchers["party"])[:, :, slot].sum(axis=1)


def test_pods_of_twelve_bounce_off_a_shield_and_board_through_bare_plating():
    scene, ours, theirs = raid("boarding_pods", mark=DERELICT | {"shield": each(0, 6000)})
    scene.world.marines[ours] = 100

    worlds = scene.run(10, {ours: AWAY})

    sent = 12 * PARTS["boarding_pods"].salvo
    assert list(worlds.marines[-1, ours, :2]) == [100 - sent] * 2
    assert list(aboard(worlds, theirs).max(axis=0)[:2]) == [sent, 0]
    assert list(worlds.decks.venting[:, :, theirs].any(axis=(0, 1))[:2]) == [True, False]


def test_marines_go_only_when_ordered_and_only_as_a_whole_team():
    scene, ours, _ = raid("breacher", marines=each(70, 70, 69))

    worlds = scene.run(2, {ours: {"boarders_away": each(1, -1, 1), "guns_launchers": each(-1, 0, 0)}})

    assert list(worlds.marines[-1, ours, :3]) == [0, 70, 69]
    assert list(in_flight(scene, worlds, ours)[0, :3]) == [70, 0, 0]


def test_pods_that_cannot_reach_the_mark_keep_no_marines_back_from_the_breacher():
    at = PARTS["boarding_pods"].range + 1000, 0, 0
    scene, ours, _ = raid("breacher boarding_pods", at=at, marines=70)

    assert (in_flight(scene, scene.run(1, {ours: AWAY}), ours) == 70).all()


def test_a_breacher_is_turned_by_a_shield_above_a_quarter_and_otherwise_lets_70_marines_in():
    scene, ours, theirs = raid("breacher", mark=DERELICT | {"shield": 6000})
    scene.world.fields.charge[PATCH["starboard"], theirs] = each(240, 260)

    worlds = scene.run(5, {ours: AWAY})

    assert list(aboard(worlds, theirs).max(axis=0)[:2]) == [70, 0]
    assert not in_flight(scene, worlds, ours)[-1].any()
    assert (worlds.marines[-1, ours] == scene.params["marines"][ours] - 70).all()


def test_a_breacher_leaves_at_two_and_a_half_kilometres_a_second_and_bends_its_track_only_slightly():
    scene, ours, theirs = raid("breacher", "destroyer", (14_000, 0, 0), velocity=(200, 0, 0))

    worlds = scene.run(4, {ours: AWAY, theirs: {"helm_telegraph": FLANK}})

    velocity = xyz(worlds.launchers.salvos.velocity)[:, scene.row(ours, "breacher", "launcher"), ours, 0]
    assert np.linalg.norm(velocity, axis=-1) == pytest.approx([2700] * 4, abs=10)
    assert np.linalg.norm(np.diff(velocity, axis=0), axis=-1).max() == pytest.approx(20, abs=0.1)


def test_a_jinking_hull_makes_a_breacher_miss_and_the_team_is_lost_while_a_steady_one_is_boarded():
    scene, ours, theirs = raid("breacher", "destroyer", (12_000, 0, 0), mark=DERELICT)
    scene.world.body.velocity.y[theirs] = scene.params["top_speed"][theirs]
    scene.run(1, {ours: AWAY, theirs: {"helm_telegraph": FULL}})

    worlds = scene.run(12, {theirs: {"helm_telegraph": FULL, "helm_pitch": each(0, 1, -1, 0)}})

    assert list(aboard(worlds, theirs).max(axis=0)[:4]) == [70, 0, 0, 70]
    assert not in_flight(scene, worlds, ours)[-1].any()
    assert (worlds.marines[-1, ours] == scene.params["marines"][ours] - 70).all()


def test_a_bay_fires_again_only_as_fast_as_its_two_habitats_ready_a_team():
    scene, ours, _ = raid("breacher", mark=WALL, marines=140)

    worlds = scene.run(130, {ours: AWAY})

    assert seconds_of(worlds.launchers.fired[:, :, ours, 0].any(axis=1)) == [0, 60]


def test_a_breachers_team_takes_a_merchant_which_a_navy_keeps_and_pirates_strip_and_cast_adrift():
    scene, ours, theirs = raid("breacher", "freighter")
    scene.params["raider"][: scene.fleets.sides.blue] = each(0, 1)

    worlds = scene.run(200, {ours: AWAY})

    assert list(worlds.fate[-1, theirs]) == [fates.BOARDED, fates.STRIPPED] * 4
    assert list(worlds.pods.count[-1, theirs, :2] > 0) == [False, True]
    assert (scene.outcome.outcome[ours] == 1).all()


def test_a_small_party_is_repelled_and_the_ship_fights_on():
    scene, ours, theirs = raid("boarding_pods", marines=24)

    worlds = scene.run(120, {ours: AWAY})

    assert aboard(worlds, theirs).any(axis=0).all()
    assert not aboard(worlds, theirs)[-1].any()
    assert worlds.in_action[-1, theirs].all()
    assert (worlds.crew[-1, theirs] < scene.params["crew"][theirs] - 1).all()


def crippled(scene, slot):
    """By environment: sound, no engines, no bridge, and hardly any hull."""
    scene.shoot_away(slot, "engine", each(0, 1, 0, 0))
    scene.shoot_away(slot, "bridge", each(0, 0, 1, 0))
    scene.world.hull[slot] *= each(1, 1, 1, 0.05)


def test_each_shuttle_takes_24_to_a_disabled_hull_through_its_shield_and_makes_no_breach():
    scene, ours, theirs = raid("shuttle", at=(3000, 0, 0), mark=DERELICT | WALL, ship="gate_breaker")
    crippled(scene, theirs)

    worlds = scene.run(14, {ours: AWAY})

    assert list(aboard(worlds, theirs).max(axis=0)[:4]) == [0, 48, 48, 48]
    assert list(340 - worlds.marines[-1, ours, :4]) == [0, 48, 48, 48]
    assert not worlds.decks.venting.any()


def test_shuttles_go_to_a_fort_once_its_guns_are_silenced():
    scene, ours, theirs = raid("shuttle", "platform", ship="gate_breaker")
    scene.shoot_away(theirs, "gun", each(0, 1))

    assert list(in_flight(scene, scene.run(1, {ours: AWAY}), ours)[0, :2]) == [0, 48]


def test_a_shuttle_comes_back_for_another_team_while_the_defenders_outnumber_the_boarders():
    mark = HULK | {"crew": each(40_000, 20), "marines": 0}
    scene, ours, theirs = raid("shuttle", at=(3000, 0, 0), mark=mark, ship="gate_breaker")
    scene.shoot_away(theirs, "engine")
    scene.run(14, {ours: AWAY})
    scene.world.launchers.reloading[:] = 0

    assert list(in_flight(scene, scene.run(1, {ours: AWAY}), ours)[0, :2]) == [48, 0]


def test_a_shuttle_whose_mark_is_lost_brings_its_team_home():
    scene, ours, theirs = raid("shuttle", ship="gate_breaker")
    scene.shoot_away(theirs, "engine")
    assert in_flight(scene, scene.run(3, {ours: AWAY}), ours)[-1].all()
    scene.world.hull[theirs] = 0

    worlds = scene.run(3)

    assert (worlds.marines[-1, ours] == 340).all()
    assert (worlds.launchers.rounds[-1, :, ours].sum(axis=0) == 2).all()


def test_a_ship_latches_only_to_a_disabled_hull_and_sends_its_marines_through_the_airlock():
    scene, ours, theirs = raid("", at=(0, 400, 0), facing=EAST, mark=DERELICT | WALL, ship="destroyer")
    crippled(scene, theirs)

    worlds = scene.run(6, {ours: {"boarders_away": np.arange(ENVS) < 4}})

    assert list(aboard(worlds, theirs)[-1]) == [0, 50, 50, 50, 0, 0, 0, 0]
    assert (worlds.marines[:, ours] + aboard(worlds, theirs) == 50).all()
    assert not worlds.decks.venting.any()


def test_to_latch_a_ship_must_lie_alongside_and_match_the_drift():
    at, drift = (0, each(400, 2000, 400), 0), (each(40, 40, 200), 0, 0)
    scene = Scene()
    ours, theirs = scene.blue("destroyer"), scene.red("cruiser", at, EAST, drift, **DERELICT)
    scene.shoot_away(theirs, "engine")

    worlds = scene.run(2, {ours: AWAY})

    assert list(aboard(worlds, theirs)[-1, :3] > 0) == [True, False, False]
    assert worlds.body.velocity.x[-1, ours, 0] == pytest.approx(40)


def test_a_scripted_captain_that_has_won_holds_its_fire_comes_alongside_and_takes_the_prize():
    scene = Scene()
    around = np.linspace(0, 2 * np.pi, ENVS, endpoint=False)
    ours = scene.blue("cruiser")
    theirs = scene.red("destroyer", (4000 * np.cos(around), 2400 * np.sin(around), 3200 * np.sin(around)), crew=100)
    scene.world.hull[theirs] *= 0.4
    scene.world.marines[theirs] = 0
    scene.shoot_away(theirs, "engine")

    worlds = scene.run(240, {ours: SCRIPTED})

    assert (worlds.fate[-1, theirs] == fates.BOARDED).all()


def test_marines_that_leave_a_ship_just_after_it_was_boarded_are_not_also_still_aboard():
    scene = Scene()
    ours, theirs = scene.blue("raider", marines=400, **HULK), scene.red("raider", (3000, 0, 0), marines=24, **HULK)
    scene.keep_only(ours, "breacher")
    repelled = scene.run(40, {theirs: AWAY})
    assert aboard(repelled, ours).any(axis=0).all()
    assert not aboard(repelled, ours)[-1].any()
    scene.world.launchers.rounds[:, ours], scene.params["shield"][theirs] = 1, 1
    scene.world.fields.charge[:, theirs] = 1

    worlds = scene.run(200, {ours: AWAY})

    assert (repelled.marines[-1, ours] - worlds.marines[-1, ours] == 70).all()


@settings(max_examples=4, phases=[Phase.generate])
@given(st.integers(0, 2**32 - 1))
def test_marines_are_never_made_whoever_boards_whom(seed):
    luck, scene = np.random.default_rng(seed), Scene()
    ships = [
        put(name, luck.uniform(-2500, 2500, (3, ENVS)), marines=luck.integers(0, 300, ENVS), **HULK)
        for put in (scene.blue, scene.red)
        for name in ("raider", "gate_breaker")
    ]
    for ship in ships:
        scene.shoot_away(ship, "engine", luck.random(ENVS) < 0.5)
    counts = [scene.world.marines.sum(axis=0)]

    for _ in range(8):
        orders = {"boarders_away": luck.uniform(-1, 1, ENVS), "helm_telegraph": luck.choice([STOP, HALF], ENVS)}
        worlds = scene.run(12, dict.fromkeys(ships, orders | FIRE))
        counts += list(sum(worlds.marines[:, n] + aboard(worlds, n) + in_flight(scene, worlds, n) for n in ships))
        assert (worlds.marines >= 0).all()

    assert (np.diff(counts, axis=0) <= 0).all()
    assert (counts[-1] < counts[0]).any()
