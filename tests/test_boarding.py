"""The fight through a hull, the Boarding task, and the action masks that it is the first to use."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import spacegod_env
from rigs import KEY, field
from spacegod_env import SpaceGodError
from spacegod_env.api.controllers import find_controller
from spacegod_env.broadside import boarding
from spacegod_env.broadside.boarding import AUTO, KEPT, SCUTTLED, STAND, STANDARD, STRIPPED
from spacegod_env.broadside.boarding.compartments import (
    BARRACKS,
    BATTERIES,
    BOW,
    BRIDGE,
    ENGINEERING,
    HOLDS,
    MIDSHIPS,
    NAMES,
    QUARTERS,
    struck,
)
from spacegod_env.broadside.boarding.post import CHOICES, SEAT
from spacegod_env.broadside.designs import stock_design
from spacegod_env.core.controllers import Crew
from spacegod_env.core.dice import Dice
from spacegod_env.core.frames import named

ID, ENVS, SECONDS = "SpaceGod/Boarding-v0", 128, 300
PLACES = {BOW: 0.9, HOLDS: 0.7, QUARTERS: 0.4, BATTERIES: 0.2, MIDSHIPS: 0.0, BARRACKS: -0.4, ENGINEERING: -0.9}
ANYWHERE = np.linspace(-1, 1, ENVS)


def each(value, dtype=np.float32):
    """One slot of every environment, so that all the fights share a compiled program."""
    return np.broadcast_to(value, (1, ENVS)).astype(dtype)


@jax.jit
def _manned(crew, marines, training):
    return boarding.manned(crew, marines, Dice.from_key(KEY).deal("envs", ENVS).deal("slots", 1), training)


def hull(crew=0, marines=0, training=1):
    return _manned(each(crew), each(marines), each(training))


def board(interior, count, place, breaches=False, training=1, where=True):
    party = each(where, bool), each(count), each(training), each(place), each(breaches, bool)
    return jax.jit(boarding.land)(interior, *party)


@jax.jit
def _fought(interior, tactics, attack, defence):
    def second(now, _):
        return boarding.step(now, 1.0, tactics, attack, defence), now

    return jax.lax.scan(second, interior, length=SECONDS + 1)[1]


class Fight:
    """Every second of a fight. An attribute of `Interior` reads as (seconds, ..., envs)."""

    def __init__(self, interior, attack=AUTO, defence=AUTO, **tactics):
        orders = each(attack, np.int32), each(defence, np.int32)
        figures = jax.tree.map(np.float32, replace(STANDARD, **tactics))
        self.history = jax.device_get(_fought(interior, figures, *orders))

    def __getattr__(self, name):
        return getattr(self.history, name)[..., 0, :]

    def at(self, second):
        return jax.tree.map(lambda leaf: leaf[second], self.history)

    def lost(self, name, by=SECONDS):
        aboard = getattr(self, name).sum(axis=1)
        return (aboard[0] - aboard[by]).mean()


def stock(name):
    return hull(stock_design(name).figures["crew"], stock_design(name).figures["marines"])


def same(one, other):
    return all(np.array_equal(leaf, named(other)[name]) for name, leaf in named(one).items())


def test_everyone_has_a_post_and_the_marines_are_in_barracks():
    crew = np.arange(ENVS) * 31
    interior = hull(crew, 30)

    assert np.array_equal(np.sum(interior.crew, axis=0)[0], crew)
    assert (np.array(interior.marines)[BARRACKS] == 30).all()
    assert np.sum(interior.marines) == 30 * ENVS
    assert interior.crew.dtype == interior.marines.dtype == interior.boarders.dtype == np.int32


def test_a_party_lands_in_any_compartment_but_the_bridge():
    rooms = np.array(struck(np.linspace(1.5, -1.5, 301)))

    assert list(dict.fromkeys(rooms.tolist())) == [room for room in range(len(NAMES)) if room != BRIDGE]
    assert np.array_equal(struck(np.array(list(PLACES.values()))), list(PLACES))


def test_reinforcements_land_only_where_told_and_blend_their_training():
    first, some = board(hull(), 30, PLACES[BOW], training=1.0), np.arange(ENVS) % 2 == 0
    after = jax.device_get(board(first, 10, PLACES[MIDSHIPS], training=1.4, where=some))

    assert np.array_equal(after.boarders[MIDSHIPS, 0], 10 * some)
    assert (after.boarders[BOW] == 30).all()
    assert np.allclose(after.boarder_training[0], np.where(some, 1.1, 1.0))


def test_a_breach_kills_crew_only_until_the_bulkheads_seal_and_an_airlock_kills_none():
    breached, docked = (
        Fight(board(hull(2000, 40), 12, PLACES[BARRACKS], breaches), STAND, STAND, lethality=0, vacuum_toll=0.1)
        for breaches in (True, False)
    )
    crew, sealed = breached.crew.mean(axis=-1), round(STANDARD.sealing_time)

    assert crew[sealed, BARRACKS] == pytest.approx(crew[0, BARRACKS] * np.exp(-0.1 * sealed), rel=0.03)
    assert crew[sealed - 1, BARRACKS] > crew[sealed, BARRACKS] == crew[-1, BARRACKS]
    assert breached.lost("crew") == pytest.approx(crew[0, BARRACKS] - crew[-1, BARRACKS])
    assert breached.lost("marines") == breached.lost("boarders") == docked.lost("crew") == 0


@pytest.mark.parametrize(("room", "walls"), [(QUARTERS, 1.0), (ENGINEERING, STANDARD.fortification)])
def test_casualties_go_by_numbers_training_and_the_defenders_edge(room, walls):
    fight = Fight(board(hull(40_000), 2000, PLACES[room], training=1.3), lethality=0.001)
    crew = fight.crew[0, room, 0] * STANDARD.crew_training

    assert fight.lost("crew", by=40) == pytest.approx(0.04 * 2000 * 1.3, rel=0.06)
    assert fight.lost("boarders", by=40) == pytest.approx(0.04 * crew * STANDARD.defender_edge * walls, rel=0.08)
    assert fight.crew[10, room].std() > 1


def test_marines_arm_and_then_muster_toward_the_breach_a_compartment_at_a_time():
    fight = Fight(board(hull(0, 30), 12, PLACES[HOLDS]), STAND)
    where = fight.marines[:, :, 0].argmax(axis=1)
    first = round(STANDARD.arming_time + STANDARD.march_time)

    assert list(dict.fromkeys(where[:60].tolist()))[:5] == [BARRACKS, MIDSHIPS, BATTERIES, QUARTERS, HOLDS]
    assert list(where[first - 1 : first + 1]) == [BARRACKS, MIDSHIPS]


def test_marines_caught_before_they_have_armed_fight_worse():
    caught, ready = (Fight(board(hull(0, 400), 400, PLACES[BARRACKS]), arming_time=time) for time in (10, 0))

    assert caught.lost("boarders", by=1) / ready.lost("boarders", by=1) == pytest.approx(0.5, abs=0.03)


def test_the_bridge_is_reached_through_midships_and_it_takes_engineering_too():
    fight = Fight(board(hull(), 12, PLACES[BOW]))
    where, taken = fight.boarders[:, :, 0].argmax(axis=1), fight.taken[:, 0].argmax()
    route = where[np.flatnonzero(np.diff(where, prepend=-1))].tolist()

    assert route == [BOW, HOLDS, QUARTERS, BATTERIES, MIDSHIPS, BRIDGE, MIDSHIPS, BARRACKS, ENGINEERING]
    assert taken == (where == ENGINEERING).argmax() == 8 * STANDARD.march_time
    assert same(fight.at(taken), fight.at(-1))


def test_groups_that_make_for_the_same_hatch_meet():
    start = board(hull(0, 30), 30, PLACES[MIDSHIPS])
    fight = Fight(start, ENGINEERING, BOW, arming_time=0, lethality=0)

    assert (fight.boarders[-1, BARRACKS] == 30).all()
    assert (fight.marines[-1, BARRACKS] == 30).all()


def test_a_compartment_left_empty_can_be_retaken():
    start = board(hull(0, 30), 12, PLACES[MIDSHIPS])
    left = Fight(start, BOW, STAND).at(40)

    assert left.seized[MIDSHIPS].all()
    assert not Fight(left, BOW, BRIDGE).seized[-1, MIDSHIPS].any()


def test_a_breacher_team_usually_takes_a_destroyer_in_one_to_three_minutes():
    for garrison, least in (hull(280, 30), 0.9), (stock("destroyer"), 0.65):
        fight = Fight(board(garrison, 70, ANYWHERE, breaches=True))
        seconds = fight.taken.argmax(axis=0)[fight.taken[-1]]

        assert fight.taken[-1].mean() > least
        assert ((seconds >= 60) & (seconds <= 180)).mean() > 0.75


def test_a_pod_is_repelled_and_the_hull_stands_down():
    fight = Fight(board(hull(280, 30), 12, ANYWHERE, breaches=True))

    assert not fight.taken.any()
    assert not any(left[-1].any() for left in (fight.boarders, fight.seized, fight.alarm))
    assert np.array_equal(fight.marines[-1, BARRACKS], fight.marines[-1].sum(axis=0))
    assert same(fight.at(-2), fight.at(-1))


def test_a_second_party_finds_the_marines_armed_unless_they_have_stood_down():
    first = Fight(board(hull(0, 400), 1, PLACES[BARRACKS]))
    soon, late = (Fight(board(first.at(second), 400, PLACES[BARRACKS])) for second in (30, 90))

    assert not first.boarders[2].any()
    assert late.lost("boarders", by=1) / soon.lost("boarders", by=1) == pytest.approx(0.5, abs=0.1)


def test_a_battleship_needs_several_hundred():
    few, many = (Fight(board(stock("battleship"), count, ANYWHERE, breaches=True)) for count in (210, 560))

    assert few.taken[-1].mean() < 0.05 < 0.9 < many.taken[-1].mean()
    assert min(many.crew.min(), many.marines.min(), few.boarders.min()) == 0


def test_a_hull_fights_the_same_whatever_happens_in_its_neighbours():
    some = np.arange(ENVS) % 2 == 0
    every, half = (Fight(board(hull(280, 30), 70, ANYWHERE, True, where=where)) for where in (True, some))

    assert same(*(jax.tree.map(lambda leaf: leaf[..., some], fight.history) for fight in (every, half)))
    assert same(*(jax.tree.map(lambda leaf: leaf[..., ~some], half.at(second)) for second in (0, -1)))


def test_orders_send_each_side_where_they_say():
    fight = Fight(board(hull(0, 30), 12, PLACES[QUARTERS]), BOW, BRIDGE)
    held = Fight(board(hull(0, 30), 12, PLACES[QUARTERS]), STAND, STAND)

    assert (fight.boarders[-1, BOW] == 12).all()
    assert (fight.marines[-1, BRIDGE] == 30).all()
    assert (held.boarders[:, QUARTERS] == 12).all()
    assert (held.marines[:, BARRACKS] == 30).all()


def test_boarders_who_dig_in_beat_a_charge_that_would_beat_them_in_the_open():
    dug_in, waiting = (Fight(board(hull(0, 50), 40, PLACES[BOW]), order) for order in (STAND, BOW))

    assert (dug_in.marines[-1].sum(axis=0) == 0).mean() > 0.95
    assert (waiting.boarders[-1].sum(axis=0) == 0).mean() > 0.95


def test_marines_are_sent_from_the_barracks_and_no_more_than_are_there():
    wanted = np.arange(ENVS)
    after, sent = jax.jit(boarding.send_marines)(hull(280, 30), each(wanted))

    assert np.array_equal(sent[0], np.minimum(wanted, 30))
    assert np.array_equal(np.sum(after.marines, axis=0), 30 - np.array(sent))


def test_crew_killed_from_outside_are_exact_and_spread_and_a_fraction_is_a_chance():
    kill, before, count = jax.jit(boarding.kill_crew), hull(280, 30), np.arange(ENVS) * 3
    after, one, sometimes = (np.array(kill(before, each(dead)).crew)[:, 0] for dead in (count, 1, 0.25))

    assert np.array_equal(after.sum(axis=0), np.maximum(280 - count, 0))
    assert after.min() == 0
    assert (one < np.array(before.crew)[:, 0]).any(axis=1).sum() >= 7
    assert (280 - sometimes.sum(axis=0)).mean() == pytest.approx(0.25, abs=0.1)


def test_drill_adds_30_per_cent_in_half_a_year_and_recruits_dilute_it():
    drill = boarding.drilled(0.0, np.array([0, 90, 180, 900]))

    assert np.allclose(boarding.training(2.0, drill), [2.0, 2.3, 2.6, 2.6])
    assert boarding.diluted(0.8, veterans=30, recruits=10) == pytest.approx(0.6)


def test_what_becomes_of_a_prize():
    cases = {  # by pirates, of pirates, a warship, its hull, and hands for a complement of 280
        (True, False, True, 0.8, 40): KEPT,
        (True, False, True, 0.8, 10): SCUTTLED,
        (True, False, True, 0.1, 40): SCUTTLED,
        (True, False, False, 0.8, 40): STRIPPED,
        (False, False, True, 0.8, 10): KEPT,
        (False, False, False, 0.8, 10): KEPT,
        (False, False, True, 0.1, 40): SCUTTLED,
        (False, True, True, 0.8, 40): SCUTTLED,
    }
    columns = zip(("by_pirates", "of_pirates", "warship", "hull", "hands"), zip(*cases, strict=True), strict=True)

    fates = jax.jit(boarding.fate)(**{name: np.array(column) for name, column in columns}, complement=280)

    assert fates.tolist() == list(cases.values())


def test_a_kept_prize_is_held_by_those_who_took_it():
    end = Fight(board(hull(280, 30), np.where(np.arange(ENVS) % 2, 140, 12), ANYWHERE, training=1.2)).at(-1)
    prize, taken = jax.device_get(jax.jit(boarding.man_prize)(end, True)), end.taken

    assert taken.mean() == 0.5
    assert np.array_equal(prize.marines[BARRACKS], np.where(taken, end.boarders.sum(axis=0), end.marines[BARRACKS]))
    assert np.allclose(prize.marine_training, np.where(taken, 1.2, 1.0))
    assert np.array_equal(prize.crew.sum(axis=0), end.crew.sum(axis=0))
    assert not prize.taken.any()
    assert not prize.boarders.any()


TASK = spacegod_env.make(ID, 2 * ENVS)
RANDOM = -1.0  # in place of a skill
read = partial(field, seat=SEAT)


@jax.jit
def _played(task, skills, insisted):
    """Each seat is scripted or random, or else gives the order `insisted` at every decision."""
    script, chance = (Crew(find_controller(name, task.rules), SEAT, (0, 1)) for name in ("scripted:1", "random"))

    def decide(carry, _):
        state, seen, memories = carry
        plan, whim = script.act(memories[0], seen.observation.T, skills), chance.act(memories[1], seen.observation.T)
        choices = task.as_actions(jnp.where(skills == RANDOM, whim[0], plan[0]).T)
        choices = jnp.where(insisted >= 0, insisted, choices)
        state, step = task.advance(state, choices)
        return (state, step, (plan[1], whim[1])), (seen, choices, step)

    state, step = task.reset(KEY)
    end, history = jax.lax.scan(decide, (state, step, (script.start(state.dice), chance.start(state.dice))), length=150)
    return state.world, end[0].world, *history


class Match:
    def __init__(self, blue, red, **options):
        task = spacegod_env.make(ID, TASK.num_envs, **options)
        # The hull and the way only set params, so one compiled program serves them all.
        task = replace(task, rules=replace(TASK.rules, attacker=task.rules.attacker))
        skills = np.float32([[0 if isinstance(side, str) else side] for side in (blue, red)])
        insisted = np.int32([[CHOICES.index(side) if isinstance(side, str) else -1] for side in (blue, red)])
        self.start, self.end, self.seen, self.choices, self.steps = jax.device_get(_played(task, skills, insisted))
        self.taken, self.returns = self.end.interior.taken.mean(), self.steps.reward.sum(axis=0)


match = cache(Match)


@pytest.mark.parametrize("skill", [0, 1])
def test_the_default_scenario_is_near_even(skill):
    assert 0.38 < match(skill, skill).taken < 0.62


@pytest.mark.parametrize(("other", "least"), [(0, 0.75), (0.5, 0.5), (RANDOM, 0.85)])
def test_orders_matter_on_both_sides(other, least):
    assert (match(1, other).taken + 1 - match(other, 1).taken) / 2 > least
    assert match(1, other).taken > match(1, 1).taken > match(other, 1).taken


def test_red_can_board_and_blue_hold():
    swapped, usual = Match(0, 1, boarders="red"), match(1, 0)

    assert swapped.taken == pytest.approx(usual.taken, abs=0.1)
    assert np.allclose(swapped.returns.mean(axis=0), usual.returns.mean(axis=0)[::-1], atol=0.25)
    assert (read(swapped.seen.observation, "duty.boarding") == [0, 1]).all()


def test_auto_is_the_resolver_alone():
    told, silent = (Match(order, order, way="breacher") for order in ("auto", "carry on"))
    start = silent.start.interior
    alone = Fight(jax.tree.map(lambda leaf: leaf[..., :ENVS], start)).at(-1)
    ended = jax.tree.map(lambda leaf: leaf[..., :ENVS], told.end.interior)

    assert same(told.end, silent.end)
    assert all(np.array_equal(getattr(alone, name), getattr(ended, name)) for name in ("crew", "boarders", "taken"))


def test_hiding_loses_at_the_relief_and_earns_less_than_fighting_and_losing():
    hiding, fighting = Match("bow", "stand", params={"entry_aft": 0.9}), match(1, 1)
    lost = fighting.steps.outcome[-1, :, 0] < 0

    assert (hiding.steps.outcome[-1] == [-1, 1]).all()
    assert (hiding.end.seconds == 300).all()
    assert hiding.returns[:, 0].max() < fighting.returns[lost, 0].mean()
    assert np.allclose(fighting.returns[~lost, 0], 1.5, atol=1e-4)
    assert -1.25 - 1e-4 <= fighting.returns.min() < fighting.returns.max() <= 1.5 + 1e-4


@pytest.mark.parametrize(("way", "party", "vents"), [("shuttles", 24, 0), ("pods", 12, 1), ("breacher", 70, 1)])
def test_each_way_aboard_lands_its_own_parties(way, party, vents):
    played = Match("stand", "stand", way=way, params={"parties": 3, "landing_time": 20, "crew": 0, "marines": 0})
    aboard = read(played.seen.observation[:, :, 0], "forces.boarders")
    at_large = ~played.steps.done[10]

    assert np.allclose(aboard[[0, 4, 5, 9, 10]][:, at_large].T, party * np.array([1, 1, 2, 2, 3]))
    assert (played.start.interior.venting.any(axis=0) == vents).all()


def test_the_hull_option_sets_the_garrison_and_an_assault_to_match():
    start = Match(0, 0, hull="battleship", way="latch").start

    assert (start.interior.crew.sum(axis=0) == 2400).all()
    assert (start.interior.marines.sum(axis=0) == 200).all()
    assert (start.interior.boarders.sum(axis=0) > 300).all()
    assert not start.inbound.any()
    with pytest.raises(SpaceGodError, match="unknown hull 'fighter'"):
        spacegod_env.make(ID, hull="fighter")
    with pytest.raises(SpaceGodError, match="'entry_aft' must be at most 'entry_fore'"):
        spacegod_env.make(ID, params={"entry_fore": -1})


def test_drill_is_a_param_of_each_side():
    start = Match(0, 0, params={"drill_spread": 0, "quality": 1, "blue.drill": 1, "red.drill": 0.5}).start

    assert np.allclose(start.training, 1.3)
    assert np.allclose(start.interior.marine_training, 1.15)


def test_masks_forbid_what_cannot_be_done_and_random_keeps_to_the_rest():
    played = Match(RANDOM, RANDOM, way="breacher")
    first, venting = played.seen.action_mask[0], played.start.interior.venting[:, 0].T > 0
    unmanned = Match(0, 0, hull="corvette").seen.action_mask[:, :, 1]

    assert np.array_equal(first[:, 1, 3:], ~venting)
    assert (first[:, 0] == [choice != "stand" for choice in CHOICES]).all()
    assert (unmanned == [choice == "carry on" for choice in CHOICES]).all()
    assert np.take_along_axis(played.seen.action_mask, played.choices, axis=-1).all()
    assert set(played.choices.ravel()) == set(range(len(CHOICES)))


def test_a_masked_order_does_nothing_until_it_is_allowed():
    played = Match("carry on", "quarters", way="breacher", params={"entry_aft": 0.4, "entry_fore": 0.4})
    allowed = played.seen.action_mask[:8, 0, 1, CHOICES.index("quarters")]

    assert allowed.tolist() == [False] * 4 + [True] * 4
    assert np.array_equal(read(played.steps.observation[:8, 0, 1], "quarters.goal"), allowed)
    assert np.array_equal(read(played.steps.observation[:8, 0, 1], "duty.auto"), ~allowed)


def test_the_python_adapters_report_the_mask_and_a_task_with_none_reports_nothing():
    env, masks = gymnasium.make(ID, params={"entry_aft": 0.9}), []
    observation, info = env.reset(seed=0)
    for _ in range(8):
        (mask,) = info["action_mask"]
        assert mask.dtype == np.int8
        assert np.array_equal(mask, env.unwrapped.action_masks())
        assert mask[CHOICES.index("stand")] == read(observation, "bow.seized")
        masks.append(mask)
        observation, *_, info = env.step(np.array([CHOICES.index("bow")]))
    _, infos = spacegod_env.parallel_env(ID, hull="destroyer").reset(seed=0)

    assert not np.array_equal(masks[0], masks[-1])
    assert [info["action_mask"][0][CHOICES.index("stand")] for info in infos.values()] == [0, 1]
    assert gymnasium.make(ID, actions="continuous").reset(seed=0)[1] == {}


def test_a_batch_reports_the_new_episodes_mask_after_a_reset():
    options = {"max_steps": 8, "params": {"entry_aft": 0.9, "crew": 0}}
    vector, sb3 = gymnasium.make_vec(ID, 4, **options), spacegod_env.sb3_vec_env(ID, 4, **options)
    stay, stand = np.full((4, 1), CHOICES.index("bow")), CHOICES.index("stand")
    vector.reset(seed=0)
    sb3.seed(0)
    sb3.reset()
    seen = [vector.step(stay)[4]["action_mask"][:, stand] for _ in range(9)]
    rows = [(sb3.step(stay), np.stack(sb3.env_method("action_masks"))[:, stand])[1] for _ in range(8)]

    assert np.array_equal([seen[-2], seen[-1], rows[-2], rows[-1]], [[1] * 4, [0] * 4] * 2)


def test_a_controller_on_the_host_is_given_its_mask():
    class Listener:
        def start(self, key):
            return None

        def act(self, memory, observation, mask):
            heard.append(mask.tolist())
            return np.zeros(1), None

    heard, env = [], gymnasium.make(ID, hull="corvette", opponent=[Listener()])
    observation, info = env.reset(seed=0)
    env.step(np.zeros(1, int))
    spacegod_env.controller(Listener(), ID).predict(observation)

    assert heard == [[choice == "carry on" for choice in CHOICES], info["action_mask"][0].astype(bool).tolist()]


def test_the_page_lists_every_field_and_param_as_the_code_has_them():
    page = (Path(__file__).parents[1] / "docs" / "boarding.md").read_text("utf-8")

    for entry in (*SEAT.observation.fields, *SEAT.action.fields):
        system, _, name = entry.name.partition(".")
        assert f"| `{'bow' if system in NAMES else system}.{name}` | {entry.meaning} |" in page
    for name, value in TASK.rules.defaults().items():
        assert f"| `{name}` | {' and '.join(dict.fromkeys(f'{each:,.7g}' for each in value.flat))} |" in page
