"""Sides, wings, orders and targets, on hand-built positions; and Furball's rewards."""

from dataclasses import replace
from functools import partial

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spacegod_env
from rigs import KEY, Skirter, changed, drill, episodes, field, hold, placed, stunt, vector, xyz
from spacegod_env.core.sides import NOBODY, Sides
from spacegod_env.dogfight.craft import muster
from spacegod_env.dogfight.wings import AT_WILL, ATTACK, COVER, FORM_UP, Wings

furball = partial(spacegod_env.make, "furball")
# Slots 0 to 3 are blue, and 4 to 6 red.
mixed = partial(furball, blue="2 fighter, interceptor, bomber", red="3 fighter")
SEAT = mixed().seat
BLUE = [(0, 0, 0), (0, 600, 0), (0, -600, 0), (0, 0, 900)]
RED = [(1000, 0, 0), (1000, 600, 0), (1000, -600, 0)]
ASSIGN, NEAREST, FIRE, COAST = {"sights_assigned": 1}, {"sights_nearest": 1}, {"fire": 1}, {"drift": 1}


def aiming(targets, position=(*BLUE, *RED), velocity=None, **params):
    task, state = placed(mixed(params=params), position, velocity)
    return task, changed(state, target=np.int32(targets)[:, None])


def without(staging, *slots):
    task, state = staging
    hull = np.array(state.world.health.hull)
    hull[list(slots)] = 0
    return task, changed(state, health=replace(state.world.health, hull=hull))


def targets(staging, *controls):
    return list(hold(*staging, 1, *controls)[0].target[-1, :, 0])


@pytest.mark.parametrize(
    "typed",
    [
        "2 fighter, 1 heavy_fighter",
        " 2 Fighters;Heavy Fighter, ",
        "2x fighter + heavy-fighter",
        ["fighter"] * 2 + ["1 HEAVY_FIGHTER"],
    ],
)
def test_a_side_is_read_however_it_is_typed(typed):
    assert muster(typed) == ("fighter", "fighter", "heavy_fighter")


@given(st.sampled_from([(1, 1), (1, 3), (7, 2), (64, 64)]), st.integers(0, 1000))
def test_the_nearest_foes_are_those_that_a_sort_finds(counts, seed):
    sides, random = Sides(*counts), np.random.default_rng(seed)
    value = random.permutation(sides.slots).astype(np.float32)[:, None]
    value[random.random(sides.slots) < 0.3] = np.inf

    found = np.array(_two_least(sides, value))[..., 0].T

    for slot, team in enumerate(sides.teams):
        foes = [foe for foe in np.argsort(value[:, 0]) if sides.teams[foe] != team and value[foe] < np.inf]
        assert list(found[slot]) == [*foes, NOBODY, NOBODY][:2]


@partial(jax.jit, static_argnums=0)
def _two_least(sides, value):
    return sides.foes.nearest(lambda other: other, value, 2)


def test_a_side_splits_evenly_into_wings_of_at_most_six():
    assert [[len(wing) for wing in side] for side in Wings(Sides(7, 18), 6).by_side] == [[4, 3], [6, 6, 6]]


@pytest.mark.parametrize(
    ("blue", "red"), [("1 bomber", "64 interceptor"), ("30 fighter, 34 heavy_fighter", "64 bomber")]
)
def test_the_largest_and_most_uneven_sides_start_apart_inside_the_arena_and_in_their_vees(blue, red):
    task = furball(4, blue=blue, red=red)
    state, step = task.reset(KEY)
    position = xyz(state.world.body.position)
    gaps = np.linalg.norm(position[:, None] - position, axis=-1) + 1e9 * np.eye(len(position))[..., None]

    assert gaps.min() > 100
    assert field(step.observation, "arena.margin", task.seat).min() >= 1000
    assert np.abs(vector(step.observation, "wing.station", task.seat)).max() < 0.01
    assert step.global_state.shape == (4, len(position) * len(task.rules.overview))


def test_a_round_passes_friends_and_wrecks_and_stops_at_the_first_foe_whoever_is_the_target():
    line = [(0, 0, 0), (100, 0, 0), *BLUE[2:], (330, 0, 0), (200, 0, 0), (300, 0, 0)]

    worlds, _ = hold(*without(aiming([4] * 4 + [0] * 3, line, gun_reload=600), 5), 4, FIRE)

    assert list(worlds.health.shield[-1, [1, 4, 6], 0]) == [45, 45, 31]


def test_friends_collide_and_wrecks_do_not():
    closing = [(0, 200, 0), (0, -200, 0), *[(0, 0, 0)] * 5]
    staging = aiming([4] * 4 + [0] * 3, velocity=closing)

    assert list(hold(*staging, 20, COAST, COAST)[0].touches[-1, :3, 0]) == [1, 1, 0]
    assert not hold(*without(staging, 1), 20, COAST, COAST)[0].touches.any()


def test_a_press_targets_the_foe_nearest_the_nose_and_again_the_next():
    far_but_ahead = (*BLUE, (2500, 0, 0), (400, 200, 0), (-300, 0, 0))
    worlds, _ = hold(*aiming([6] * 4 + [0] * 3, far_but_ahead), 4, NEAREST)

    assert list(worlds.target[:, 0, 0]) == [4, 5, 6, 4]
    assert (worlds.target[:, 1] == 6).all()


def test_a_new_target_starts_the_lock_again():
    task, state = aiming([4] * 4 + [0] * 3)
    state, worlds, _ = drill(task, state, 15)

    assert worlds.lock[-1, 0, 0] == 1
    assert hold(task, state, 1, NEAREST)[0].lock[0, 0, 0] == 0


def test_a_missile_keeps_its_own_mark_when_the_sights_move_on():
    task, state = aiming([4] * 4 + [0] * 3)
    state, _, steps = drill(task, state, 16, {"missile_fire": 1})

    worlds, _ = hold(task, state, 9, NEAREST)

    assert list(field(steps.observation[-1, 0, 4:], "incoming.present", SEAT)) == [1, 0, 0]
    assert list(worlds.health.hull[-1, 4:, 0]) == [75, 100, 100]


def test_at_will_each_is_assigned_its_nearest_foe_and_a_lost_target_is_replaced_unasked():
    assert targets(aiming([NOBODY] * 7))[:3] == [4, 5, 6]
    assert targets(without(aiming([5, 5, 5, 5, 0, 0, 0]), 5))[:3] == [4, 4, 6]


def test_an_interceptor_goes_first_for_a_foe_that_closes_on_its_bomber():
    def chosen(red_targets, speed):
        velocity = [(0, 0, 0)] * 5 + [(-speed, 0, 0), (0, 0, 0)]
        return targets(aiming([4, 5, 6, NOBODY, *red_targets], velocity=velocity), *[ASSIGN | COAST] * 4, *[COAST] * 3)

    assert chosen([0, 3, 0], 200)[:3] == [4, 5, 5]
    assert chosen([0, 3, 0], -200)[2] == 6
    assert chosen([0, 1, 0], 200)[2] == 6


def test_a_bomber_picks_no_craft_until_its_escort_is_dead():
    staging = aiming([NOBODY] * 7)
    _, steps = hold(*staging, 1, *[ASSIGN] * 4)
    of_the_target = [name.startswith("target.") for name in SEAT.observation.names]

    assert targets(staging, *[ASSIGN] * 4)[3] == NOBODY
    assert not steps.observation[0, 0, 3, of_the_target].any()
    assert targets(without(staging, 0, 1, 2))[3] == 4


def test_attack_my_target_assigns_the_leads_target_to_all_but_an_escorted_bomber():
    assert targets(aiming([5, 4, 6, NOBODY, 0, 0, 0]), {"wing_attack": 1}, *[ASSIGN] * 3)[:4] == [5, 5, 5, NOBODY]


def test_cover_me_assigns_the_foe_that_is_on_the_lead_or_else_the_one_nearest_it():
    assert targets(aiming([4, 5, 6, NOBODY, 1, 1, 0]), {"wing_cover": 1}, *[ASSIGN] * 2)[:3] == [4, 6, 6]
    assert targets(aiming([5, NOBODY, NOBODY, NOBODY, 1, 1, 1]), {"wing_cover": 1})[:3] == [5, 4, 4]


@pytest.mark.parametrize(("name", "order"), [("attack", ATTACK), ("cover", COVER), ("form_up", FORM_UP)])
def test_only_the_lead_gives_orders_and_they_stand_for_its_wing_until_it_gives_another(name, order):
    task, state = aiming([4] * 4 + [0] * 3)
    ignored, _ = hold(task, state, 1, None, {f"wing_{name}": 1})
    state, _, _ = drill(task, state, 1, {f"wing_{name}": 1})
    state, worlds, steps = drill(task, state, 3)

    assert (ignored.command.order == AT_WILL).all()
    assert list(worlds.command.order[-1, :, 0]) == [order] * 4 + [AT_WILL] * 3
    assert list(field(steps.observation[-1, 0], f"wing.{name}", SEAT)) == [1] * 4 + [0] * 3
    assert (hold(task, state, 1, {"wing_at_will": 1})[0].command.order == AT_WILL).all()


def test_when_the_lead_dies_the_next_leads_and_the_vee_closes_up():
    def stations(step):
        return vector(step.observation[-1, 0, :4], "wing.station", SEAT) + BLUE

    task, state = aiming([4] * 4 + [0] * 3)
    state, _, whole = drill(task, state, 1, {"wing_form_up": 1})
    worlds, bereft = hold(*without((task, state), 0), 1)

    assert np.allclose(stations(whole), [(0, 0, 0), (-120, 120, 0), (-120, -120, 0), (-240, 240, 0)], atol=0.01)
    assert np.allclose(stations(bereft)[1:], [(0, 600, 0), (-120, 720, 0), (-120, 480, 0)], atol=0.01)
    assert list(field(bereft.observation[-1, 0, :4], "wing.leads", SEAT)) == [0, 1, 0, 0]
    assert (worlds.command.order == AT_WILL).all()


def test_a_pilot_sees_the_nearest_living_foes_and_friends_and_a_mask_for_the_missing():
    _, steps = hold(*without(aiming([4] * 4 + [1] * 3), 0, 6), 1)
    blue, red = steps.observation[0, 0, 1], steps.observation[0, 0, 4]
    distances = [field(blue, f"{name}.distance", SEAT) for name in ("foe_1", "foe_2", "friend_1", "friend_2")]

    assert np.allclose(distances, [1000, np.hypot(1000, 600), np.hypot(600, 900), 1200])
    assert np.allclose(vector(blue, "friend_2.direction", SEAT), (0, -1, 0), atol=1e-6)
    assert np.allclose(
        [field(blue, f"odds.{name}", SEAT) for name in ("friends", "ours", "sharing", "hunters")], [0.75, 0.6, 2, 2]
    )
    assert field(blue, "foe_1.facing", SEAT) == pytest.approx(1)
    assert not red[[name.startswith("friend_2.") for name in SEAT.observation.names]].any()


def test_a_hit_pays_the_team_and_only_hull_pays_the_shooter_as_well():
    _, steps = hold(*aiming([4] * 4 + [0] * 3, gun_reload=600, gun_damage=65, shield_recharge=0), 4, FIRE)
    paid = {name: term.sum(axis=0)[0] for name, term in steps.reward_terms.items()}

    assert np.allclose(paid["damage_dealt"], [65 / 145 / 3] * 4 + [0] * 3)
    assert np.allclose(paid["own_hits"], [2 * 0.2] + [0] * 6)
    assert np.allclose(paid["damage_taken"], [0] * 4 + [-0.25 * 65 / 145, 0, 0])
    assert np.allclose(paid["side_damage"], [0] * 4 + [-0.25 * 65 / 145 / 3] * 3)


def test_a_seat_that_dies_is_paid_as_a_loser_and_still_learns_its_sides_outcome():
    one_round = {"gun_reload": 600, "gun_damage": 1000}
    task, state = aiming([4] * 4 + [0] * 3, **one_round)
    state, _, first = drill(task, state, 4, FIRE, None, None, None, FIRE)
    _, _, last = drill(task, state, 4, None, FIRE, FIRE)

    assert list(first.terminated.sum(axis=0)[0]) == [1, 0, 0, 0, 1, 0, 0]
    assert not first.done.any()
    assert first.reward_terms["result"].sum(axis=0)[0, 0] == -1
    assert first.reward_terms["side_damage"].sum(axis=0)[0, 0] == pytest.approx(-0.25)
    assert list(last.outcome[-1, 0]) == [1] * 4 + [-1] * 3
    assert list(last.reward_terms["result"].sum(axis=0)[0]) == [0, 1, 1, 1, 0, -1, -1]


def test_the_global_state_shows_nothing_of_a_wreck():
    state = hold(*without(aiming([4] * 4 + [0] * 3), 5), 1)[1].global_state.reshape(7, -1)

    assert list(state.any(axis=1)) == [True] * 5 + [False, True]


def test_a_param_leaves_slots_empty_and_their_agents_never_appear():
    env = spacegod_env.parallel_env("furball", params={"blue.ships": 2, "red.ships": 1}, max_steps=2)
    seen, _ = env.reset(seed=0)
    ended = [env.step(dict.fromkeys(env.agents, np.zeros(env.action_space("red_0").shape))) for _ in range(2)][-1][3]

    assert list(seen) == list(ended) == ["blue_0", "blue_1", "red_0"]
    assert field(seen["blue_0"], "odds.friends", env.seat) == 1
    assert field(seen["blue_0"], "foe_2.present", env.seat) == 0


@pytest.mark.parametrize(("wing_size", "order"), [(6, np.roll(range(10), 5)), (1, np.arange(10)[::-1])])
def test_swapping_the_sides_or_the_slots_swaps_the_result(wing_size, order):
    task = furball(
        128,
        wing_size=wing_size,
        params={"start_scatter": 0, "radius": 200, "gun_damage": 70, "lock_cone": 0.5, "lock_seconds": 0.2},
    )
    state, _ = task.reset(KEY)

    def other_side(slot):
        return np.where(slot == NOBODY, NOBODY, order[slot]).astype(np.int32)

    world = jax.tree.map(lambda leaf: leaf[..., order, :], state.world)
    command = replace(world.command, lead=other_side(world.command.lead))
    mirror = replace(state, world=replace(world, target=other_side(world.target), command=command))
    for key in jax.random.split(KEY, 150):
        actions = task.sample_actions(key) * 0.1 + 0.05 * np.isin(task.seat.action.names, ["gun.fire", "helm.throttle"])
        (state, step), (mirror, mirrored) = task.advance(state, actions), task.advance(mirror, actions[:, order])

    assert 0.2 < step.alive.mean() < 0.8
    assert (state.world.racks["missile"].left < 4).any()
    assert np.array_equal(step.alive, mirrored.alive[:, order])
    assert np.allclose(step.observation, mirrored.observation[:, order], atol=1e-4)


@pytest.mark.compiler("some")
@pytest.mark.parametrize("name", ["furball", "hunted"])
def test_no_trick_earns_as_much_as_the_scripted_rookie_and_returns_keep_their_bounds(name):
    task = spacegod_env.make(name, 128, opponent="scripted:0")
    trick = partial(stunt, seat=task.seat)
    tricks = (
        trick(),
        Skirter(300.0, task.seat),
        trick(pitch=1, throttle=0.6),
        trick(1, throttle=1, boost=1),
        trick(throttle=1, boost=1),
    )
    # Hunted's ordinary pirates average a skill of 0.2.
    pilots = "scripted:0", "scripted:0.2", *tricks
    rookie, peer, *cheats = (episodes(task, pilot, 1200)[0].reward.sum(axis=0) for pilot in pilots)

    assert max(cheat.mean() for cheat in cheats) < min(rookie.mean(), peer.mean() - 0.2)
    assert np.min([rookie, peer, *cheats]) >= -2.5 - 1e-4
    assert np.max([rookie, peer, *cheats]) <= 3 + 2 * len(task.rules.lineup.red)


@pytest.mark.compiler("some")
@pytest.mark.parametrize("skill", [0, 0.5, 1])
def test_one_seat_cannot_ride_on_its_sides_work(skill):
    task = furball(256, opponent=f"scripted:{skill}", allies=f"scripted:{skill}")
    pilots = f"scripted:{skill}", stunt(seat=task.seat), Skirter(300.0, task.seat)
    fighting, idling, fleeing = (episodes(task, pilot, 1200)[0].reward.sum(axis=0).mean() for pilot in pilots)
    print(f"{fighting=:.2f} {idling=:.2f} {fleeing=:.2f}")

    assert fighting > max(idling, fleeing) + 0.2
