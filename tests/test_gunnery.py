"""A capital's guns, shields, plating and crew, on hand-built positions."""

import numpy as np
import pytest

from rigs import EAST, xyz
from spacegod_env.broadside import armour, damage_control, fates
from spacegod_env.broadside.designs import FRAMES, POLES, stock_design
from spacegod_env.broadside.gunner import MOST_GUNS
from spacegod_env.broadside.heat import SKIN
from spacegod_env.broadside.parts import PARTS
from yard import (
    AT_WILL,
    ENVS,
    FIRE,
    FULL,
    HOLD,
    HULK,
    PATCH,
    VOLLEY,
    WALL,
    Scene,
    bearing,
    come_about,
    each,
    landed,
    seconds_of,
    turned,
)

ABEAM, OVERHEAD = (0, 5000, 0), (0, 0, -5000)
BEAM_ON = turned("z", 90)  # to a ship that lies to the west
LAUNCH = {"guns_launchers": AT_WILL}
RAPID = {"gun_rate": 100}  # each gun fires as soon as its last shot has landed


def target_practice(shooter, weapons, at, target="cruiser", facing=EAST, mark=WALL, **params):
    """The scene, the shooter and its target. The shooter has only the named weapons, or all of them."""
    scene = Scene()
    ours, theirs = scene.blue(shooter, **params), scene.red(target, at, facing, **mark)
    if weapons:
        scene.keep_only(ours, *weapons.split())
    return scene, ours, theirs


def guns_that_fired(scene, worlds, slot, env):
    sockets = scene.fleets.guns.sockets[slot]
    return {sockets[row].name for row in np.flatnonzero(worlds.guns.fired[:, :, slot, env].any(axis=0))}


def hit_rate(scene, ours, seconds, orders=FIRE):
    """(envs,)."""
    worlds = scene.run(seconds, {ours: orders}, pinned=True)
    fired = worlds.guns.fired[:, :, ours]
    return (fired & (worlds.guns.blow[:, :, ours] > 0)).sum(axis=(0, 1)) / fired.sum(axis=(0, 1))


def halves(values):
    """The means over the even and the odd environments."""
    return values[::2].mean(), values[1::2].mean()


def test_a_battery_is_the_guns_whose_cones_hold_the_line_above_and_below_as_well_as_abeam():
    lines = np.array([*POLES.values(), (0, 0.7, -0.7), (0.6, -0.6, 0.5)])
    scene, ours, _ = target_practice("cruiser", "", 5000 * lines.T)

    worlds = scene.run(4, {ours: FIRE})

    fired = [guns_that_fired(scene, worlds, ours, env) for env in range(ENVS)]
    for line, guns in zip(lines / np.linalg.norm(lines, axis=1, keepdims=True), fired, strict=True):
        sockets = stock_design("cruiser").hardpoints["gun"]
        assert guns == {gun.name for gun in sockets if np.degrees(np.arccos(line @ gun.axis)) < gun.cone}
    assert (fired[PATCH["dorsal"]], fired[PATCH["keel"]]) == ({"dorsal"}, {"ventral"})
    assert {"starboard_fore", "starboard_aft"} <= fired[PATCH["starboard"]] - fired[PATCH["port"]]


def test_a_90_degree_roll_puts_the_starboard_battery_on_a_ship_overhead():
    scene, ours, _ = target_practice("cruiser", "starboard_fore starboard_aft port_fore port_aft", OVERHEAD)
    quarter_turn = np.pi / 2 / (5 * scene.params["roll_rate"][ours])

    scene.run(5, {ours: {"helm_roll": each(0, -1, 1) * quarter_turn}})
    scene.run(3)
    worlds = scene.run(4, {ours: FIRE})

    assert np.allclose(worlds.body.attitude.axes().right.z[-1, ours, :3], [0, -1, 1], atol=0.01)
    assert [guns_that_fired(scene, worlds, ours, env) for env in range(3)] == [
        set(),
        {"starboard_fore", "starboard_aft"},
        {"port_fore", "port_aft"},
    ]


@pytest.mark.parametrize(
    ("ship", "gun"),
    [
        ("battleship", "spinal_railgun"),
        ("battleship", "spinal_coilgun"),
        ("lancer", "tachyon_lance"),
        ("destroyer", "railgun"),
    ],
)
def test_a_gun_laid_along_the_keel_fires_within_ten_degrees_of_the_bow(ship, gun):
    x, aside, _ = bearing(each(9.7, -9.7, 10.3, -10.3), 10_000)
    level = np.arange(ENVS) < 4
    scene, ours, _ = target_practice(ship, gun, (x, aside * level, aside * ~level))

    worlds = scene.run(4, {ours: FIRE})

    assert list(worlds.guns.fired[:, :, ours].any(axis=(0, 1))) == [True, True, False, False] * 2


def test_each_mount_picks_its_own_target_and_a_held_battery_leaves_the_other_side_firing():
    scene = Scene()
    ours, mark, other = scene.blue("cruiser"), scene.red("cruiser", ABEAM), scene.red("destroyer", (0, -9000, 0))
    scene.keep_only(ours, "heavy_laser")

    worlds = scene.run(4, {ours: {"guns_heavy": each(AT_WILL, HOLD), "guns_others": each(AT_WILL, AT_WILL, HOLD)}})

    assert (worlds.mark[:, ours] == mark).all()
    assert [guns_that_fired(scene, worlds, ours, env) for env in range(3)] == [
        {"starboard_fore", "port_fore"},
        {"port_fore"},
        {"starboard_fore"},
    ]
    assert worlds.guns.target[-1, scene.row(ours, "port_fore"), ours, 0] == other


@pytest.mark.parametrize(
    ("ship", "gun", "damage", "reach", "reload"),
    [
        ("battleship", "spinal_railgun", 900, 50_000, 30),
        ("battleship", "spinal_coilgun", 520, 44_000, 15),
        ("lancer", "tachyon_lance", PARTS["tachyon_lance"].damage, 60_000, 60),
        ("cruiser", "phaser", 100, 20_000, 5),
    ],
)
def test_a_guns_damage_reach_and_reload(ship, gun, damage, reach, reload):
    scene, ours, _ = target_practice(ship, gun, (each(reach - 100, reach + 100), 0, 0))
    scene.params["field_radius"][:] = 100_000

    worlds = scene.run(reload + 7, {ours: FIRE})

    shots = landed(worlds, ours)
    assert shots[shots[:, 0] > 0, 0][:2] == pytest.approx([damage] * 2)
    assert np.diff(seconds_of(shots[:, 0]))[0] == reload
    assert not shots[:, 1].any()


def test_a_beam_lands_at_once_and_a_slug_on_arrival():
    delays = {}
    for ship, gun in ("lancer", "tachyon_lance"), ("battleship", "spinal_railgun"), ("battleship", "spinal_coilgun"):
        scene, ours, _ = target_practice(ship, gun, (each(21_500, 22_500, 43_500, 44_500), 0, 0))
        worlds = scene.run(8, {ours: FIRE})
        delays[gun] = (landed(worlds, ours).argmax(axis=0) - worlds.guns.fired[:, :, ours].any(axis=1).argmax(axis=0))[
            :4
        ]

    assert list(delays["tachyon_lance"]) == [0, 0, 0, 0]
    assert list(delays["spinal_railgun"]) == [0, 1, 1, 2]  # 22 km/s
    assert delays["spinal_coilgun"][0] > delays["spinal_railgun"][0]


def test_a_slug_lands_even_if_the_ship_that_fired_it_is_gone():
    scene, ours, theirs = target_practice("battleship", "spinal_railgun", (48_000, 0, 0), mark=HULK)
    assert scene.run(3, {ours: FIRE}).guns.fired[-1, :, ours].any()
    scene.world.hull[ours] = 0

    worlds = scene.run(3)

    assert not worlds.in_action[0, ours].any()
    assert (worlds.hull[-1, theirs] < worlds.hull[0, theirs]).all()


def test_fire_is_less_sure_at_long_range_on_a_crossing_target_and_on_a_small_one():
    def sureness(target="cruiser", metres=5000, crossing=0):
        scene = Scene()
        ours = scene.blue("cruiser", gun_accuracy=1, **RAPID)
        scene.red(target, (0, metres, 0), EAST, (crossing, 0, 0), **WALL)
        scene.keep_only(ours, "heavy_laser")
        return hit_rate(scene, ours, 100).mean()

    assert sureness(metres=23_000) < sureness() - 0.1
    assert sureness("frigate", crossing=380) < sureness("frigate") - 0.15
    assert sureness("frigate", metres=23_000) < sureness(metres=23_000) - 0.03


def test_a_tachyon_lance_is_as_sure_at_the_end_of_its_reach_as_close_in():
    scene, ours, _ = target_practice(
        "lancer", "tachyon_lance", (each(2000, 59_000), 0, 0), "destroyer", gun_accuracy=1, **RAPID
    )
    scene.params["field_radius"][:] = 100_000

    near, far = halves(hit_rate(scene, ours, 150))

    assert far == pytest.approx(near, abs=0.04)


def test_a_charging_lance_takes_half_of_the_shields_recovery():
    scene, ours, _ = target_practice("lancer", "tachyon_lance", (10_000, 0, 0), regrowth=60)
    scene.run(3, {ours: {"guns_heavy": each(HOLD, AT_WILL)}})
    scene.world.fields.charge[:, ours] = 0

    worlds = scene.run(10)

    assert worlds.fields.charge[-1, :, ours].sum(axis=0)[:2] == pytest.approx([600, 300])


def test_plasma_bleeds_evenly_from_480_to_a_fifth_at_nine_kilometres():
    metres = np.linspace(1800, 8999, ENVS - 1)
    scene, ours, _ = target_practice("battleship", "starboard_waist", (0, [*metres, 9100], 0))

    worlds = scene.run(8, {ours: FIRE})

    assert landed(worlds, ours).sum(axis=0) == pytest.approx([*np.interp(metres, [0, 9000], [480, 96]), 0], abs=0.1)


def test_a_phaser_tuned_wide_does_16_twice_a_second_out_to_six_kilometres():
    scene, ours, _ = target_practice("cruiser", "phaser", (0, 0, each(5900, 6100)))

    worlds = scene.run(8, {ours: FIRE | {"guns_sweep": 1}})

    assert landed(worlds, ours)[3:, 0] == pytest.approx([2 * 16] * 5)
    assert not landed(worlds, ours)[:, 1].any()


def test_a_sweeping_phaser_takes_missiles_before_hulls():
    scene = Scene()
    ours, theirs = scene.blue("cruiser", defence_fire=100, **WALL), scene.red("destroyer", (0, 0, 5000), **WALL)
    scene.keep_only(ours, "phaser")
    scene.shoot_away(ours, "defence")

    worlds = scene.run(8, {ours: FIRE | {"guns_sweep": each(-1, 1)}, theirs: LAUNCH})

    beset = worlds.launchers.salvos.count[:-1, :, theirs, 1].any(axis=1)
    assert list(landed(worlds, theirs).sum(axis=0)[:2] > 0) == [True, False]
    assert not worlds.guns.fired[1:, :, ours, 1][beset].any()
    assert worlds.guns.fired[-1, :, ours, 1].any()


def test_a_shot_drains_only_the_patch_that_it_strikes_in_three_dimensions():
    scene = Scene()
    lines = np.resize(list(POLES.values()), (ENVS, 3)).T
    ours, theirs = scene.blue("platform", 8000 * lines), scene.red("cruiser", (0, 0, 0), EAST, **WALL)

    worlds = scene.run(4, {ours: FIRE})

    drained = WALL["shield"] / 6 - worlds.fields.charge[-1, :, theirs, :6]
    assert np.allclose(drained, np.diag(landed(worlds, ours).sum(axis=0)[:6]), atol=0.5)
    assert drained.diagonal().all()


def test_a_holed_patch_leaves_the_others_whole_and_the_hull_suffers_only_through_it():
    scene, ours, theirs = target_practice("cruiser", "starboard_fore", ABEAM, mark={"hull": 1e6}, **RAPID)
    whole = scene.world.fields.charge[0, theirs, 0]

    worlds = scene.run(12, {ours: FIRE})
    charge, hull = worlds.fields.charge[:, :, theirs], worlds.hull[:, theirs]
    scene.world.body.attitude.w[theirs], scene.world.body.attitude.x[theirs] = 0, 1  # rolled over
    turned_away = scene.run(1, {ours: FIRE})

    assert (charge[-1, PATCH["port"]] == 0).all()
    assert (np.delete(charge, PATCH["port"], axis=1) == whole).all()
    assert ((hull < 1e6) == (charge[:, PATCH["port"]] == 0)).all()
    assert (turned_away.hull[-1, theirs] == hull[-1]).all()
    assert (turned_away.fields.charge[-1, PATCH["starboard"], theirs] < whole).all()


def test_each_patch_regrows_on_its_own_clock_and_not_at_all_without_its_emitter():
    mark = WALL | {"regrowth": 60}
    scene, ours, theirs = target_practice("cruiser", "starboard_fore", ABEAM, mark=mark, gun_damage=1e-3, **RAPID)
    scene.run(3, {ours: FIRE})
    scene.world.fields.charge[:, theirs] = 100
    scene.shoot_away(theirs, "bow_emitter")

    worlds = scene.run(10, {ours: FIRE, theirs: {"repair_shields": each(-1, 1)}})

    charge = {name: worlds.fields.charge[-1, row, theirs, :2] for name, row in PATCH.items()}
    assert charge["stern"] == pytest.approx([200, 200])
    assert charge["port"] == pytest.approx([100, 200], abs=5)  # under fire, only while the teams tend it
    assert not charge["bow"].any()


def test_gunners_go_for_the_weakest_patch_in_view_unless_told_to_spread_their_fire():
    scene, ours, theirs = target_practice("cruiser", "starboard_fore", (0, 5000, 3500), **RAPID)
    weak = np.where(np.arange(ENVS) < 4, PATCH["dorsal"], PATCH["port"]), theirs, np.arange(ENVS)
    scene.world.fields.charge[weak] = 5e5

    worlds = scene.run(60, {ours: FIRE | {"guns_spread": each(-1, 1)}})

    share = (5e5 - worlds.fields.charge[-1][weak]) / landed(worlds, ours).sum(axis=0)
    assert (share[::2] > 0.95).all()
    assert (share[1::2] < 0.85).all()


def test_a_slanted_hull_takes_less_and_no_less_with_angling_off():
    mark = HULK | {"angling": each(1, 1, 0, 0), "armour": 20}
    scene, ours, theirs = target_practice(
        "cruiser", "starboard_fore", ABEAM, facing=turned("z", each(0, 60)), mark=mark, **RAPID
    )

    worlds = scene.run(30, {ours: FIRE})

    square, slanted, *unangled = ((1e6 - worlds.hull[-1, theirs]) / (landed(worlds, ours) > 0).sum(axis=0))[:4]
    assert unangled == pytest.approx([PARTS["heavy_laser"].damage - 20] * 2, rel=1e-3)
    assert square == pytest.approx(unangled[0], rel=0.05)
    assert slanted < 0.8 * square


def test_a_slant_thickens_the_plate_up_to_a_cap_and_turns_a_share_aside():
    square = np.array([1, 0.7, 0.05, 0.01])
    bare, plated = (np.asarray(armour.through_the_plate(np.full(4, 1000.0), plate, square)) for plate in (0.0, 100.0))

    thickness = 10 * (1 - plated / bare)
    assert bare[0] == 1000
    assert (np.diff(bare) < 0).all()
    assert thickness[:2] == pytest.approx([1, 1 / 0.7], rel=1e-4)
    assert thickness[2] == pytest.approx(thickness[3], rel=1e-4)


def test_a_brace_halves_damage_for_three_seconds():
    scene, ours, theirs = target_practice("cruiser", "starboard_fore", ABEAM, mark=HULK | {"angling": 0}, **RAPID)
    before = scene.run(3, {ours: FIRE}).hull[-1:, theirs]

    ordered = scene.run(1, {ours: FIRE, theirs: {"crew_brace": each(-1, 1)}})
    lost = -np.diff(np.concatenate([before, ordered.hull[:, theirs], scene.run(5, {ours: FIRE}).hull[:, theirs]]).T)

    assert lost[1] / lost[0] == pytest.approx([0.5, 0.5, 0.5, 1, 1, 1], rel=1e-3)


def test_a_braced_ship_fires_nothing_and_cannot_brace_again_for_twelve_seconds():
    scene, ours, _ = target_practice("cruiser", "starboard_fore missile_rack", ABEAM, **RAPID)
    scene.run(3, {ours: FIRE})

    worlds = scene.run(20, {ours: FIRE | LAUNCH | {"crew_brace": 1}})

    assert seconds_of(~worlds.guns.fired[:, :, ours, 0].any(axis=1)) == [0, 1, 2, 12, 13, 14]
    assert seconds_of(worlds.launchers.fired[:, :, ours, 0].any(axis=1))[0] == 3


def test_a_volley_waits_for_every_gun_that_bears_and_for_none_that_does_not():
    scene, ours, _ = target_practice("cruiser", "", ABEAM)
    scene.world.guns.reloading[scene.row(ours, "starboard_aft"), ours] = 7
    scene.world.guns.reloading[scene.row(ours, "port_aft"), ours] = 11

    worlds = scene.run(10, {ours: {"guns_heavy": each(AT_WILL, VOLLEY)}})

    at_will, volley = worlds.guns.fired[:, :, ours, :2].sum(axis=1).T
    assert len(seconds_of(at_will)) == 2
    assert seconds_of(volley) == [7]
    assert volley.sum() == at_will.sum()


def test_a_volley_is_surer_and_harder():
    orders = {"guns_heavy": each(AT_WILL, VOLLEY)}
    scene, ours, _ = target_practice("gate_breaker", "plasma", (0, 2500, 0), gun_accuracy=0.5, **RAPID)

    at_will, volley = halves(hit_rate(scene, ours, 100, orders))
    blows = scene.run(20, {ours: orders}).guns.blow[:, :, ours].max(axis=(0, 1))

    assert volley > at_will + 0.1
    assert blows[1] > 1.05 * blows[0]


def test_the_target_sees_a_volley_build_in_time_to_brace_and_sees_no_fire_at_will():
    scene, ours, theirs = target_practice("cruiser", "", ABEAM)
    orders = {ours: {"guns_heavy": each(AT_WILL, VOLLEY)}}

    building = scene.run(2, orders)
    warning = scene.seen(theirs, "threat.building")

    assert not building.guns.fired.any()
    assert list(warning[:2] > 0) == [False, True]
    assert landed(scene.run(1, orders), ours).all()
    assert not scene.seen(theirs, "threat.building").any()


@pytest.mark.parametrize(
    ("ship", "launcher", "reach", "rounds"),
    [
        ("cruiser", "missile_rack", 40_000, 16),
        ("cruiser", "torpedo_tube", PARTS["torpedo_tube"].range, 6),
        ("battleship", "torpedo_tube", PARTS["torpedo_tube"].range, 2 * 6),
        ("frigate", "long_rack", 50_000, 4 * 24),
        ("frigate", "antimatter_tube", PARTS["antimatter_tube"].range, 2 * 8),
    ],
)
def test_a_launchers_reach_and_magazine(ship, launcher, reach, rounds):
    scene, ours, _ = target_practice(ship, launcher, (each(5000, reach - 100, reach + 100), 0, 0))

    worlds = scene.run(13 * int(PARTS[launcher].reload), {ours: LAUNCH})

    near, far, beyond = landed(worlds, ours).sum(axis=0)[:3] / PARTS[launcher].damage
    assert (near, beyond) == (rounds, 0)
    assert far > 0


def test_a_torpedo_takes_time_and_the_shield_soaks_its_900_like_any_hit():
    scene, ours, theirs = target_practice("cruiser", "torpedo_tube", (10_000, 0, 0), facing=BEAM_ON)

    worlds = scene.run(25, {ours: LAUNCH})

    assert seconds_of(landed(worlds, ours)[:, 0]) == [pytest.approx(10_000 / PARTS["torpedo_tube"].speed, abs=1.5)]
    assert WALL["shield"] - worlds.fields.charge[-1, :, theirs].sum(axis=0) == pytest.approx([900] * ENVS)
    assert (worlds.hull[:, theirs] == scene.params["hull"][theirs]).all()


def test_a_missile_runs_down_a_hull_that_turns():
    scene, ours, theirs = target_practice("cruiser", "missile_rack", (15_000, 0, 0), "destroyer")

    worlds = scene.run(20, {ours: LAUNCH, theirs: {"helm_telegraph": FULL, "helm_yaw": np.linspace(-1, 1, ENVS)}})

    assert landed(worlds, ours).any(axis=0).all()


def share_through_point_defence(shooter, weapons, escorted=False):
    scene = Scene(defence_fire=1, ordnance_rounds=10)
    ours, theirs = scene.blue(shooter), scene.red("cruiser", (12_000, 0, 0), **WALL)
    if escorted:
        scene.red("command", (14_000, 1500, 0), **WALL)
    scene.keep_only(ours, weapons)
    scene.world.mark[ours] = theirs
    stock = scene.world.launchers.rounds[:, ours].sum()
    worlds = scene.run(160, {ours: LAUNCH})
    fired = stock - (worlds.launchers.rounds + worlds.launchers.salvos.count)[-1, :, ours].sum()
    return landed(worlds, ours).sum() / PARTS[weapons].damage / fired


def test_point_defence_thins_a_salvo_a_larger_one_swamps_it_and_an_escort_thickens_it():
    small = share_through_point_defence("cruiser", "missile_rack")
    large = share_through_point_defence("frigate", "long_rack")

    assert small + 0.1 < large < 0.95
    assert share_through_point_defence("frigate", "long_rack", escorted=True) < large - 0.05


def test_hits_take_the_guns_before_the_shields_and_those_before_the_engines():
    scene = Scene()
    ours, theirs = scene.blue("platform", gun_damage=0.01, **RAPID), scene.red("battleship", ABEAM, EAST, **HULK)
    scene.world.body.position.x[theirs], scene.world.body.position.y[theirs] = each(0, 5000), each(5000, 0)

    harm = 1 - scene.run(100, {ours: FIRE}).hardpoints[-1, :, theirs]

    def worst(name, env):
        return harm[scene.rows(theirs, name), env::2].mean(axis=1).max()

    assert worst("gun", 0) > 2 * worst("emitter", 0)
    assert worst("emitter", 1) > worst("engine", 1) > 0
    assert worst("starboard_fore", 0) == worst("engine", 0) == 0  # on the far side, and astern


def test_fire_reaches_the_bridge_only_on_a_deeply_holed_hull():
    scene, ours, theirs = target_practice("cruiser", "starboard_fore", ABEAM, mark=HULK, **RAPID)
    scene.world.hull[theirs] = each(0.6e6, 0.1e6)

    bridge = scene.run(80, {ours: FIRE}).hardpoints[-1, scene.rows(theirs, "bridge")[0], theirs]

    assert (bridge[::2] == 1).all()
    assert (bridge[1::2] < 1).all()


def test_a_lost_reactor_takes_the_ship_with_it():
    scene, _, theirs = target_practice("cruiser", "", ABEAM)
    scene.shoot_away(theirs, "reactor", each(False, True))

    worlds = scene.run(1)

    assert list(worlds.fate[-1, theirs, :2]) == [fates.IN_ACTION, fates.BLOWN_UP]
    assert worlds.hull[-1, theirs, 1] == 0


def test_without_its_bridge_a_ship_takes_no_orders_and_without_its_engines_it_drifts():
    scene, ours, _ = target_practice("cruiser", "", ABEAM, velocity=(20, 0, 0))
    scene.shoot_away(ours, "bridge", each(False, True, False))
    scene.shoot_away(ours, "engine", each(False, False, True))

    worlds = scene.run(5, {ours: {"helm_telegraph": FULL, "helm_yaw": 1}})

    coasted = np.isclose(xyz(worlds.body.velocity)[-1, ours, :3], (20, 0, 0), atol=0.01).all(axis=-1)
    assert list(coasted) == [False, True, True]
    assert list(worlds.body.spin.z[-1, ours, :3] > 0) == [True, False, False]
    assert list(worlds.guns.fired[:, :, ours, :3].any(axis=(0, 1))) == [False, True, False]


def test_there_is_a_damage_control_team_for_each_250_of_the_crew_and_eight_at_most():
    crews = np.array([0, 250, 499, 500, 1400, 2000, 3800], np.float32)

    assert list(damage_control.teams(crews)) == [0, 1, 1, 2, 5, 8, 8]


def test_teams_mend_to_85_percent_and_bring_back_only_guns_and_emitters():
    scene, ours, _ = target_practice("cruiser", "", ABEAM, repair_rate=100)
    for name in "dorsal", "bow_emitter", "engine_1", "port_fore_radiator", "bridge":
        scene.shoot_away(ours, name)
    for name, share in ("ventral", 0.3), ("engine_2", 0.3), ("port_aft_radiator", 0.3), ("port_fore", 0.9):
        scene.world.hardpoints[scene.rows(ours, name), ours] = share

    mounts = scene.run(30).hardpoints[-1, :, ours, 0]

    def left(names):
        return np.array([mounts[scene.rows(ours, name)[0]] for name in names.split()])

    assert left("dorsal bow_emitter ventral engine_2 port_aft_radiator port_fore") == pytest.approx([0.85] * 5 + [0.9])
    assert (left("engine_1 port_fore_radiator bridge") <= 0).all()


def test_teams_work_their_focus_first_and_share_the_work_with_none():
    scene, ours, _ = target_practice("cruiser", "", ABEAM, repair_rate=1, crew=1000)
    rows = [scene.rows(ours, name)[0] for name in ("dorsal", "bow_emitter", "engine_1")]
    scene.world.hardpoints[rows, ours] = 0.1
    focus = {f"repair_{name}": each(*np.arange(4) == n) for n, name in enumerate(("weapons", "shields", "engines"))}

    mended = (scene.run(15, {ours: focus}).hardpoints[-1, rows, ours, :4] - 0.1) * FRAMES["cruiser"]["mount_points"]

    assert np.allclose(mended.T, [[60, 0, 0], [0, 60, 0], [0, 0, 60], [20, 20, 20]], atol=0.5)


def test_cruisers_and_up_carry_four_radiators_and_smaller_hulls_none():
    panels = {name: len(stock_design(name).hardpoints.get("radiator", [])) for name in FRAMES}

    assert {name: count for name, count in panels.items() if count} == dict.fromkeys(
        ("cruiser", "command", "battleship", "gate_breaker", "carrier"), 4
    )


def flat_out(seconds, panels_lost, run_hot=-1):
    """A cruiser with every gun at work under full burn, and the destroyer beside it."""
    scene = Scene()
    ours, escort = scene.blue("cruiser"), scene.blue("destroyer", (3000, 0, 0))
    for name, side in ("cruiser", 1), ("battleship", -1):
        scene.red(name, (0, 5000 * side, 0), **WALL)
    for lost, row in enumerate(scene.rows(ours, "radiator")):
        scene.world.hardpoints[row, ours] = np.where(lost < panels_lost, -1, 1)
    orders = FIRE | {"guns_others": AT_WILL, "helm_telegraph": FULL, "crew_run_hot": run_hot}
    return scene, ours, escort, scene.run(seconds, {ours: orders, escort: orders}, pinned=True)


def test_whole_radiators_shed_everything_half_tell_after_minutes_and_with_none_the_crew_throttles_unhurt():
    _, ours, escort, worlds = flat_out(400, each(0, 2, 4))

    whole, half, none = worlds.heat[:, ours, :3].T
    assert not whole.any()
    assert not worlds.heat[:, escort].any()
    assert (half > 0.6).argmax() > 120
    assert 0.9 < none.max() < 1
    assert (worlds.crew[:, ours] == worlds.crew[0, ours, 0]).all()


def test_running_hot_fills_the_sinks_then_kills_hands_and_mounts_but_never_the_reactor_or_bridge():
    scene, ours, _, worlds = flat_out(300, 4, run_hot=1)

    heat, crew, mounts = worlds.heat[:, ours, 0], worlds.crew[:, ours, 0], worlds.hardpoints[-1, :, ours, 0]
    assert (1 - SKIN) / np.diff(heat).max() == pytest.approx(90, rel=0.01)  # s, for a whole share that is not shed
    assert heat.max() > 1
    assert ((np.diff(crew) < 0) == (heat[1:] > 1)).all()
    assert all((mounts[scene.rows(ours, group)] < 0.5).all() for group in ("gun", "engine", "emitter"))
    assert all(mounts[scene.rows(ours, group)] == 1 for group in ("reactor", "bridge"))


def test_past_60_percent_heat_the_guns_and_the_drive_slow_to_15_percent_unless_it_runs_hot():
    scene, ours, _ = target_practice("cruiser", "", ABEAM)
    scene.world.heat[ours], scene.world.guns.reloading[:, ours] = each(0, 0.6, 0.8, 1), 10

    worlds = scene.run(1, {ours: {"helm_telegraph": FULL, "crew_run_hot": np.arange(ENVS) >= 4}})

    pace, speed = [1, 1, 0.575, 0.15] + [1] * 4, worlds.body.velocity.x[0, ours]
    assert 10 - worlds.guns.reloading[0, 0, ours] == pytest.approx(pace, abs=1e-4)
    assert speed / speed[0] == pytest.approx(pace, abs=0.01)
    assert (worlds.heat[0, ours, 1:4] < [0.6, 0.8, 1]).all()


def test_gunners_go_for_the_radiators_far_more_on_a_hot_hull_and_a_panel_is_frail():
    scene, ours, theirs = target_practice("cruiser", "starboard_fore", ABEAM, mark=HULK, gun_damage=0.02, **RAPID)
    scene.params["armour"][theirs], scene.world.heat[theirs] = 0, each(0, 1)

    steps = -np.diff(scene.run(40, {ours: FIRE}).hardpoints[:, :, theirs], axis=0)

    panels, guns = (steps[:, scene.rows(theirs, group)] for group in ("radiator", "gun"))
    cool, hot = halves((panels > 0).sum(axis=(0, 1)))
    assert hot > 3 * cool
    assert panels.max() > 2 * guns.max()


COME_ABOUTS = {"frigate": 5, "destroyer": 6, "cruiser": 10, "command": 12, "battleship": 14}


@pytest.mark.parametrize(("ship", "seconds"), COME_ABOUTS.items())
@pytest.mark.parametrize("wheel", ["yaw", "pitch"])
def test_a_capital_comes_about_in_its_time_at_the_battles_step(ship, seconds, wheel):
    assert come_about(Scene(), ship, wheel, about=seconds) == pytest.approx(seconds, rel=0.05)


@pytest.mark.parametrize(("ship", "seconds"), [("corvette", 5), ("gate_breaker", 16)])
def test_a_corvette_comes_about_in_about_5_seconds_and_a_gate_breaker_in_about_16(ship, seconds):
    assert round(come_about(Scene(), ship, "yaw", about=seconds)) == seconds


def test_a_gun_under_local_control_fires_only_on_its_gunners_word_at_a_hull_that_it_is_aimed_at():
    scene, ours, _ = target_practice("cruiser", "starboard_fore", ABEAM)
    mount = (1 + scene.row(ours, "starboard_fore")) / MOST_GUNS
    aim = {"gunner_aim_y": 1, "gunner_aim_x": each(0, 0, 0.3), "gunner_fire": each(1, -1, 1)}

    worlds = scene.run(4, {ours: {"gunner_mount": mount, "guns_heavy": each(HOLD, AT_WILL, AT_WILL)} | aim})

    assert list(landed(worlds, ours).any(axis=0)[:3]) == [True, False, False]
