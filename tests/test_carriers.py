"""Carriers and their craft: launch and recovery, recon, runs on capitals, weak points, and Strike."""

from dataclasses import replace
from functools import partial

import jax
import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import spacegod_env
from rigs import EAST, KEY, vector, xyz
from spacegod_env.broadside import fates, firing
from spacegod_env.broadside.air import recon, sortie
from spacegod_env.broadside.air.groups import embarked
from spacegod_env.broadside.air.state import ABOARD, FLYING, LOST
from spacegod_env.broadside.air.weak_points import WEAK_POINTS
from spacegod_env.broadside.designs import stock_design
from spacegod_env.broadside.state import Orders
from spacegod_env.core.controllers import Crew
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.dogfight.doctrine.runs import APPROACH, BREAK, DIVE
from spacegod_env.dogfight.runs import ON_THE_QUARRY
from yard import HALF, HULK, PATCH, SCRIPTED, WALL, Scene, Yard, act, come_about, design, each, start

CARRIERS = Yard("platform, 2 carrier", "battleship, cruiser, carrier", envs=8, pilots="scripted:1")
ENVS = CARRIERS.envs
RECALL = {"hangar_recall": 1}
FAR_OFF = 45_000, 0, 0
VENT, BELLS, EMITTER = (np.array(point.place) for point in WEAK_POINTS)
BELOW_ASTERN, ASTERN, ABOVE = (np.array(line) / np.linalg.norm(line) for line in ((-1, 0, 1), (-1, 0, 0), (0, 0, -1)))
sky = partial(Scene, CARRIERS)


def craft_of(carrier, kind=None):
    groups = CARRIERS.fleets.air
    own = groups.each(lambda squadron: squadron.home == carrier and kind in (None, squadron.craft))
    return np.flatnonzero(own)


def keep_below(scene, but=()):
    """Every other craft stays in its hangar."""
    scene.world.air.wait[np.setdiff1d(np.arange(len(scene.world.air.wait)), but)] = 1e6


def fly_at(scene, craft, at, velocity=(0, 0, 0)):
    """Takes craft out of the hangar and puts them in the air, 60 m apart and facing east."""
    air = scene.world.air
    air.berth[craft], air.fight.health.hull[craft] = FLYING, scene.params["craft_hull"][craft]
    for parts, values in (
        (air.fight.body.position, at),
        (air.fight.body.velocity, velocity),
        (air.fight.body.attitude, EAST),
    ):
        for part, value in zip(vars(parts).values(), values, strict=True):
            part[craft] = value
    air.fight.body.position.y[craft] += 60 * np.arange(len(craft))[:, None]


def counted(scene, side=0):
    """What would become of a side's craft if the fight ended now, (envs,) each."""
    account = CARRIERS.account(scene.world, scene.params)
    return {name.removeprefix("craft."): np.asarray(sides[side]) for name, sides in account.items() if "craft." in name}


def test_a_carrier_has_three_squadrons_and_a_recon_pair_and_a_fourth_squadron_is_heavy():
    def aboard(carrier):
        return [(squadron.craft, squadron.size) for squadron in embarked([carrier], []).blue]

    stock, larger = aboard(stock_design("carrier")), aboard(design("carrier", squadrons=4))

    assert [craft for craft, _ in larger] == ["recon", "interceptor", "fighter", "bomber", "heavy_fighter"]
    assert stock == larger[:4]
    assert stock[0] == ("recon", 2)
    assert [socket.part.name for socket in stock_design("carrier").hardpoints["launcher"]].count("shuttle") == 2
    assert embarked([stock_design("battleship")], [stock_design("cruiser")]) is None


def test_a_carrier_comes_about_in_18_seconds_at_the_battles_step():
    assert come_about(sky(), "carrier", "yaw", about=18) == pytest.approx(18, rel=0.05)


def test_a_carrier_launches_squadron_by_squadron_as_the_battle_begins_unless_it_holds_them():
    scene = sky()
    carrier, _ = scene.blue("carrier", velocity=(30, 0, 0)), scene.red("cruiser", FAR_OFF)

    air = scene.run(15, {carrier: {"hangar_recall": each(-1, 1), "helm_telegraph": HALF}}).air

    launched = {
        kind: (air.berth[:, craft_of(carrier, kind), 0] == FLYING).argmax(axis=0)
        for kind in ("interceptor", "fighter", "bomber")
    }
    assert [len(set(seconds)) for seconds in launched.values()] == [1, 1, 1]
    assert launched["interceptor"][0] < launched["fighter"][0] < launched["bomber"][0]
    assert (air.fight.health.hull[-1, :, 0] == scene.params["craft_hull"][:, 0])[craft_of(carrier)].all()
    assert air.fight.health.alive[-1].sum(axis=0).tolist() == [len(craft_of(carrier)), 0] * 4


def test_recalled_craft_land_and_go_out_again_mended_and_rearmed():
    scene = sky()
    carrier, _ = scene.blue("carrier"), scene.red("cruiser", FAR_OFF)
    own, bombers, under_way = craft_of(carrier), craft_of(carrier, "bomber"), {"helm_telegraph": HALF}
    scene.run(15, {carrier: under_way})
    scene.world.air.fight.racks["torpedo"].left[bombers[1:]] = 0
    scene.world.air.fight.health.hull[own] /= 2

    landed = scene.run(90, {carrier: RECALL | under_way}).air
    again = scene.run(50, {carrier: under_way}).air

    assert (landed.berth[-1, own] == ABOARD).all()
    assert not landed.fight.health.alive[-1].any()
    assert (again.berth[-1, own] == FLYING).all()
    assert (again.fight.racks["torpedo"].left[-1, bombers] == 2).all()
    assert (again.fight.health.hull[-1, own] > 0.9 * scene.params["craft_hull"][own]).all()


def test_bombers_go_home_by_themselves_once_the_squadrons_last_torpedo_is_gone():
    scene = sky()
    carrier, _ = scene.blue("carrier"), scene.red("cruiser", FAR_OFF)
    bombers = craft_of(carrier, "bomber")
    fly_at(scene, bombers, (5000, 0, -2000))
    scene.world.air.fight.racks["torpedo"].left[bombers] = 0
    scene.world.air.fight.racks["torpedo"].left[bombers[-1]] = each(0, 1)

    assert (scene.run(1).air.returning[0, bombers] == each(True, False)).all()


def test_craft_in_the_hangar_are_lost_with_their_carrier_and_safe_if_it_gets_away():
    scene = sky()
    carrier, _ = scene.blue("carrier", (each(0, -1e5), 0, 0)), scene.red("cruiser", FAR_OFF)
    scene.world.hull[carrier] *= each(0, 1)

    worlds = scene.run(12)

    everyone, ends = len(craft_of(carrier)), counted(scene)
    assert list(worlds.fate[-1, carrier, :2]) == [fates.SHOT_APART, fates.ESCAPED]
    assert not worlds.air.fight.health.alive.any()
    assert (list(ends["shot down"][:2]), list(ends["recovered"][:2])) == ([everyone, 0], [0, everyone])


def strand(fort, room):
    """A carrier is lost with its fighters out, and its sister has `room` in her hangars."""
    scene = sky()
    lost, sister = scene.blue("carrier"), scene.blue("carrier", (0, 6000, 0))
    station = scene.blue("platform", (0, -6000, 0)) if fort else None
    scene.red("cruiser", FAR_OFF)
    wing = craft_of(lost, "fighter")
    keep_below(scene)
    fly_at(scene, wing, (3000, 0, -2000))
    for place, craft in enumerate(craft_of(sister)):
        scene.world.air.berth[craft] = np.where(place < room, LOST, ABOARD)
    scene.world.hull[lost] = 0
    return scene, wing, sister, station


def test_a_lost_carriers_wing_takes_the_room_on_another_and_the_rest_go_to_a_station():
    scene, wing, sister, station = strand(fort=True, room=each(0, 2, 20))

    homes = scene.run(2).air.home[-1, wing]

    assert list((homes == sister).sum(axis=0)[:3]) == [0, 2, len(wing)]
    assert np.isin(homes, (sister, station)).all()


def test_room_on_a_carrier_is_taken_before_a_station_that_already_shelters_other_craft():
    scene, wing, sister, station = strand(fort=True, room=2)
    scene.world.air.home[wing[2:]] = station

    assert (scene.run(2).air.home[-1, wing[:2]] == sister).all()


def test_with_no_room_and_no_station_a_wing_puts_in_at_a_port_or_else_its_pilots_eject():
    scene, wing, _, _ = strand(fort=False, room=2)
    scene.params["port"][:] = each(0, 1)

    scene.run(2)

    ends, left_over = counted(scene), len(wing) - 2
    assert (list(ends["ejected"][:2]), list(ends["put in"][:2])) == ([left_over, 0], [0, left_over])


def test_a_recon_pair_holds_off_its_mark_at_six_kilometres_and_edges_round_it_jamming_and_painting():
    scene = sky(defence_fire=1)
    carrier, theirs = scene.blue("carrier", (-5000, 0, 0)), scene.red("battleship", (6000, 0, 0))
    pair = craft_of(carrier, "recon")
    keep_below(scene, but=pair)

    worlds = scene.run(70)

    offset = (xyz(worlds.air.fight.body.position)[:, pair] - xyz(worlds.body.position)[:, [theirs]])[-20:]
    assert np.abs(np.linalg.norm(offset, axis=-1) - 6000).max() < 400
    assert (np.linalg.norm(offset[-1] - offset[0], axis=-1) > 500).all()
    assert (worlds.air.jammed[-20:, theirs] & worlds.air.painted[-20:, theirs]).all()
    assert not worlds.air.jammed[:, carrier].any()
    assert not worlds.air.flak[-20:].any()


def test_jamming_costs_every_hull_within_eight_kilometres_30_percent_of_its_accuracy_however_many_jam():
    scene = sky(defence_fire=1)
    carrier, theirs = scene.blue("carrier", (-20_000, 0, 0)), scene.red("battleship", (0, 0, 0))
    pair = craft_of(carrier, "recon")
    keep_below(scene)
    fly_at(scene, pair, (-each(8100, 7900, 7900, 7900), 0, 0))
    scene.world.air.fight.health.hull[pair] *= [each(1, 1, 1, 0), each(1, 1, 0, 0)]

    screen = scene.run(2).air.screens.fire[:, theirs]

    assert scene.world.air.jammed[theirs, 1]
    assert (screen[1] / screen[0])[:4] == pytest.approx([1, 0.7, 0.7, 1])
    control = firing.fire_control(scene.world, Orders.neutral(scene.world.hull), scene.params)
    assert control.surety[theirs, 1:4] == pytest.approx([0.7, 0.7, 1])


def test_a_recon_pair_in_the_hangar_stretches_its_carriers_sensors_by_half():
    scene = sky()
    carrier, theirs = scene.blue("carrier"), scene.red("cruiser", FAR_OFF)
    scene.run(1, {carrier: {"hangar_recall": each(1, -1)}})

    reach = np.asarray(recon.sensor_reach(scene.world.air, scene.fleets.sides, scene.fleets.air))

    assert (list(reach[carrier, :2]), list(reach[theirs, :2])) == ([1.5, 1], [1, 1])


def test_a_bomber_goes_first_for_a_painted_capital_and_then_for_one_whose_shield_is_down():
    scene = sky()
    carrier, near = scene.blue("carrier", (-20_000, 0, 0)), scene.red("battleship", (9000, 0, 0))
    far = scene.red("cruiser", (0, 15_000, 0))
    bombers = craft_of(carrier, "bomber")
    keep_below(scene)
    fly_at(scene, bombers, (0, 0, 0))
    scene.world.fields.charge[:, far] *= each(1, 0, 1, 0)
    scene.world.air.painted[far], scene.world.air.painted[near] = each(0, 0, 1, 0), each(0, 0, 0, 1)

    assert (scene.run(1).air.quarry[0, bombers] == each(near, far, far, near)).all()


def test_interceptors_and_fighters_go_for_craft_before_hulls_and_bombers_never_do():
    scene = sky()
    ours, theirs = scene.blue("carrier", (-20_000, 0, 0)), scene.red("carrier", (12_000, 0, 0))
    kinds = "interceptor", "fighter", "bomber"
    keep_below(scene)
    for tier, kind in enumerate(kinds):
        fly_at(scene, craft_of(ours, kind), (0, 0, 300 * tier))
    fly_at(scene, craft_of(theirs, "fighter"), (each(5000, 60_000), 0, 0))

    quarry = scene.run(2).air.quarry[-1]

    assert [list(quarry[craft_of(ours, kind)[0], :2] == theirs) for kind in kinds] == [
        [False, True],
        [False, True],
        [True, True],
    ]


class Range:
    """A battleship lying still, and one bomber that has it for its quarry and is too far off to launch for itself."""

    def __init__(self, **params):
        self.scene = scene = sky(craft_torpedo_push=0)
        carrier, self.ship = scene.blue("carrier", (-50_000, 0, 0)), scene.red("battleship", (0, 0, 0), EAST, **params)
        self.bomber = craft_of(carrier, "bomber")[0]
        keep_below(scene)
        fly_at(scene, [self.bomber], (-40_000, 0, 0))
        scene.run(1)

    def torpedo(self, place, whence, where=True):
        """Puts one in flight, a little way from a place on the hull drawn as a sphere, and lets it run."""
        figures, missiles = self.scene.params, self.scene.world.air.fight.racks["torpedo"].missiles
        half = np.array([figures[name][self.ship, 0] / 2 for name in ("length", "beam", "beam")])
        place, whence = np.resize(place, (ENVS, 3)), np.resize(whence, (ENVS, 3))
        for parts, values in (missiles.position, place * half + 50 * whence), (missiles.velocity, -900 * whence):
            for part, value in zip(vars(parts).values(), values.T, strict=True):
                part[0, self.bomber] = value
        missiles.life[0, self.bomber], missiles.mark[0, self.bomber] = 2.0 * where, np.where(where, ON_THE_QUARRY, -1)
        before = self.scene.world.hull[self.ship].copy()
        return before - self.scene.run(2).hull[-1, self.ship]

    def left_of(self, name):
        return self.scene.world.hardpoints[self.scene.rows(self.ship, name), self.ship].min(axis=0)


def test_two_torpedoes_in_the_open_vent_kill_a_battleship_but_not_one_nor_from_the_shut_side_nor_with_no_bonus():
    cases = {
        "two": (2, BELOW_ASTERN, 1, 0),
        "one": (1, BELOW_ASTERN, 1, 0),
        "from ahead": (2, (0.8, 0, 0.6), 1, 0),
        "from abeam": (2, (0, 0.9, 0.436), 1, 0),
        "no bonus": (2, BELOW_ASTERN, 0, 0),
        "shield up": (2, BELOW_ASTERN, 1, 1),
    }
    count, whence, bonus, shielded = (np.array(column) for column in zip(*cases.values(), strict=True))
    target = Range(weak_points=each(*bonus), repair_rate=CARRIERS.task.params["repair_rate"][-1, 0])
    target.scene.world.fields.charge[PATCH["keel"], target.ship] *= each(*shielded)

    hurt = target.torpedo(VENT, whence)
    target.scene.run(
        int(target.scene.params["craft_torpedo_reload"][target.bomber, 0])
    )  # as long as a lone bomber takes
    target.torpedo(VENT, whence, each(*count) > 1)

    assert dict(zip(cases, target.scene.world.fate[target.ship], strict=False)) == dict.fromkeys(
        cases, fates.IN_ACTION
    ) | {"two": fates.BLOWN_UP}
    assert hurt[:5].all()


@pytest.mark.parametrize(
    ("place", "whence", "shut", "system"),
    [
        (VENT, BELOW_ASTERN, (0.8, 0, 0.6), "reactor"),
        (BELLS, ASTERN, (-0.3, 0, -0.954), "engine"),
        (EMITTER, ABOVE, (0.95, 0, -0.312), "dorsal_emitter"),
    ],
)
def test_a_weak_point_is_open_from_one_side_only_and_a_hit_there_does_several_times_the_damage(
    place, whence, shut, system
):
    target = Range(**HULK, bare_hull=1, weak_points=each(1, 1, 0), angling=0)

    hurt = target.torpedo(place, [whence, shut, whence])

    assert hurt[0] > 2 * hurt[2]
    assert 0 < hurt[1] <= hurt[2]
    assert target.left_of(system)[0] < target.left_of(system)[1]


def test_a_shield_soaks_a_bombers_torpedo_and_where_it_is_down_the_torpedo_does_three_times_its_damage():
    target = Range(**WALL, armour=0)
    damage = target.scene.params["craft_torpedo_damage"][target.bomber, 0]
    target.scene.world.fields.charge[PATCH["starboard"], target.ship] *= each(1, 0, 1)
    target.scene.world.fields.charge[PATCH["port"], target.ship] *= each(1, 1, 0)

    hurt = target.torpedo((0, 1, 0), (0, 1, 0))

    assert hurt[:3] == pytest.approx([0, 3 * damage, 0], rel=0.01)
    assert 1e6 - target.scene.world.fields.charge[PATCH["starboard"], target.ship, 0] == damage


def test_a_torpedo_runs_on_after_its_bomber_is_shot_down():
    target = Range(**HULK)
    target.scene.world.air.fight.health.hull[target.bomber] *= each(1, 0)

    hurt = target.torpedo(np.array([0, 4, 0]), (0, 1, 0))

    assert hurt[1] == hurt[0] > 0


def test_a_torpedo_steers_two_and_a_half_times_as_hard_on_a_painted_mark():
    scene = sky()
    carrier, _ = scene.blue("carrier", (-30_000, 0, 0)), scene.red("battleship", (0, 0, 0))
    bomber = craft_of(carrier, "bomber")[0]
    keep_below(scene)
    fly_at(scene, [bomber], (-15_000, 0, 0))
    fly_at(scene, craft_of(carrier, "recon"), (each(-20_000, -6000), 0, 0))
    scene.run(1)
    missiles = scene.world.air.fight.racks["torpedo"].missiles
    missiles.position.y[0, bomber], missiles.position.x[0, bomber], missiles.position.z[0, bomber] = -3500, -1500, 0
    missiles.velocity.y[0, bomber], missiles.life[0, bomber], missiles.mark[0, bomber] = 900, 4, ON_THE_QUARRY

    velocity = xyz(scene.run(1).air.fight.racks["torpedo"].missiles.velocity)[0, 0, bomber]

    plain, painted = np.arccos(velocity[:2, 1] / 900)
    assert painted / plain == pytest.approx(2.5, rel=0.02)


def test_decoys_draw_off_one_torpedo_in_five_from_a_painted_mark_and_more_from_another():
    scene = sky()
    scene.blue("carrier")
    air, everyone = scene.world.air, np.ones_like(scene.world.air.returning)
    air.fight.racks["torpedo"].missiles.mark[0] = ON_THE_QUARRY
    hulls = sortie.hulls_now(scene.world, air, scene.params)

    @jax.jit
    def drawn_off(air, painted):
        return (
            sortie.draw_off(air, everyone, everyone & painted, hulls).fight.racks["torpedo"].missiles.mark[0] == -1
        ).mean()

    dice = air.dice.deal("launches", 4)
    launches = [replace(air, dice=jax.tree.map(lambda leaf, n=n: leaf[n], dice)) for n in range(4)]
    painted, plain = (np.mean([drawn_off(launch, lit) for launch in launches]) for lit in (True, False))
    assert painted == pytest.approx(0.2, abs=0.03)
    assert plain > 0.3


def test_point_defence_shoots_down_craft_within_its_reach_and_no_others():
    scene = sky(defence_fire=100)
    carrier, theirs = scene.blue("carrier", (-30_000, 0, 0)), scene.red("battleship", (0, 0, 0))
    fighters = craft_of(carrier, "fighter")
    keep_below(scene)
    fly_at(scene, fighters, (0, 0, each(-2000, -9000, -2000)))
    scene.shoot_away(theirs, "defence", each(0, 0, 1))

    alive = scene.run(4).air.fight.health.alive[-1, fighters]

    assert list(alive.sum(axis=0)[:3]) == [0, len(fighters), len(fighters)]


def test_a_fighters_runs_approach_dive_pass_close_and_break_and_come_round_again_without_striking_the_hull():
    scene = sky()
    carrier, theirs = scene.blue("carrier", (-30_000, 0, 0)), scene.red("battleship", (0, 0, 0), **WALL)
    fighter = craft_of(carrier, "fighter")[0]
    keep_below(scene)
    around = np.linspace(0, 2 * np.pi, ENVS, endpoint=False)
    fly_at(scene, [fighter], (-3000, 4000 * np.cos(around), 4000 * np.sin(around)))
    runs, ranges = [], []

    for _ in range(120):
        ranges.append(np.linalg.norm(xyz(scene.run(1).air.fight.body.position)[0, fighter], axis=-1))
        runs.append(
            [
                np.asarray(part[fighter])
                for part in (scene.staff["pilots"][0].run.phase, scene.staff["pilots"][0].run.side)
            ]
        )

    phase, side = np.moveaxis(runs, 1, 0)
    for env in range(ENVS):
        changes = phase[np.diff(phase[:, env], prepend=-1) != 0, env]
        assert list(changes[changes.tolist().index(DIVE) :][:2]) == [DIVE, BREAK]
        assert len(set(side[phase[:, env] == DIVE, env])) == 2
    assert (phase == APPROACH).any()
    assert (np.min(ranges, axis=0) < 1500).all()
    assert scene.world.air.fight.health.alive[fighter].all()
    assert ((1e6 - scene.world.fields.charge[:, theirs]).argmax(axis=0) == PATCH["dorsal"]).all()


def test_scripted_bombers_line_up_on_the_vent_and_bring_an_undefended_battleship_down():
    scene = sky()
    carrier, theirs = scene.blue("carrier", (-9000, 0, 0)), scene.red("battleship", (0, 0, 0), shield=0)
    keep_below(scene, but=[*craft_of(carrier, "bomber"), *craft_of(carrier, "recon")])

    worlds = scene.run(130)

    assert (worlds.fate[-1, theirs] == fates.BLOWN_UP).mean() >= 0.75


@settings(max_examples=2, phases=[Phase.generate])
@given(st.integers(0, 2**32 - 1))
def test_in_any_carrier_battle_every_craft_is_accounted_for_once_and_none_comes_back_from_the_dead(seed):
    luck, scene = np.random.default_rng(seed), sky(rules={}, gun_damage=4)
    for slot, ship in enumerate(scene.fleets.designs):
        put, x = (scene.red, 5000) if scene.fleets.sides.teams[slot] else (scene.blue, -5000)
        put(ship.name, luck.uniform(-4000, 4000, (3, ENVS)) + np.array([[x], [0], [0]]))
    scene.world.hull[:] *= luck.uniform(0.1, 1, scene.world.hull.shape)
    air, lost = scene.fleets.air, scene.world.air.berth == LOST

    for _ in range(6):
        whim = {"hangar_recall": luck.uniform(-3, 1, ENVS), "guns_heavy": 0, "guns_light": 0}
        worlds = scene.run(12, {ship: SCRIPTED if luck.random() < 0.5 else whim for ship in scene.placed})

        assert [set(sum(counted(scene, side).values())) for side in (0, 1)] == [{air.sides.blue}, {air.sides.red}]
        assert (worlds.air.berth[worlds.air.fight.health.alive] == FLYING).all()
        assert (worlds.air.berth[:, lost] == LOST).all()
        assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(worlds))
        lost = worlds.air.berth[-1] == LOST
    assert lost.any()


def test_a_strike_needs_a_bomber():
    with pytest.raises(SpaceGodError, match="at least one bomber"):
        spacegod_env.make("strike", blue="3 fighter")


def test_in_a_strike_the_script_sinks_an_unshielded_target_and_idling_fleeing_and_crashing_earn_less():
    ways = "script", "idle", "flee", "crash"
    task = spacegod_env.make(
        "strike",
        4 * len(ways),
        blue="3 bomber",
        red="interceptor",
        target="cruiser",
        opponent="idle",
        max_steps=900,
        params={"red.shield": 0, "defence_fire": 0.2},
    )
    way, control = np.resize(ways, task.num_envs), task.seat.action.names.index
    crew, (state, step) = Crew(task.rules.doctrine(1.0), task.seat, task.seats), task.reset(KEY)
    memory, total = start(crew, state.dice), np.zeros(task.num_envs)
    toward = np.select([way == "flee", way == "crash"], [-4, 4])

    while not step.done.all():
        seen = np.asarray(step.observation)
        script, memory = act(crew, memory, seen.T)
        orders, (_, right, down) = 0 * np.array(script), vector(seen, "target.direction", task.seat).T
        orders[control("helm.pitch")], orders[control("helm.yaw")] = -down * toward, right * toward
        orders[control("helm.throttle")] = toward != 0
        state, step = task.advance(state, np.where(way == "script", script, orders).T)
        total += np.asarray(step.reward).mean(axis=1)

    earned, won = {name: total[way == name].mean() for name in ways}, np.asarray(step.outcome)[:, 0] == 1
    assert won[way == "script"].mean() >= 0.5
    assert not won[way != "script"].any()
    assert earned.pop("script") > max(earned.values()) + 0.3
    assert not np.asarray(step.alive)[way == "crash"].all()
