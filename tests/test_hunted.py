"""Who comes for a pilot, and what a kill is worth."""

from dataclasses import replace
from functools import partial

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import spacegod_env
from rigs import KEY, changed, drill, field, placed
from spacegod_env.core.controllers import Crew
from spacegod_env.core.dice import Dice
from spacegod_env.core.pytrees import pytree
from spacegod_env.dogfight.packs import GANGS, Pack, Region, draw_pack
from spacegod_training.evaluation import evaluate_solo

hunted = partial(spacegod_env.make, "hunted")
SEAT = hunted().seat


def packs(rating, lawlessness, nemesis_chance=0.0):
    dice, like = Dice.from_key(KEY).deal("packs", 20_000), partial(np.full, 20_000, dtype=np.float32)
    return jax.device_get(draw_pack(like(rating), Region(like(lawlessness), like(0.25), like(nemesis_chance)), 3, dice))


@pytest.mark.parametrize(
    ("rating", "lawlessness", "chance"), [(0, 0, 1 / 10), (0, 1, 1 / 3), (8, 0, 3 / 4), (8, 1, 0.9)]
)
def test_the_chance_that_an_ace_leads_grows_with_rating_and_lawlessness(rating, lawlessness, chance):
    skill = packs(rating, lawlessness).skill

    assert (skill[0] >= 0.5).mean() == pytest.approx(chance, abs=0.012)
    assert not ((skill[0] > 0.4) & (skill[0] < 0.5)).any()
    assert np.allclose([skill[1:].min(), skill[1:].max()], [0, 0.4], atol=1e-3)


def test_the_higher_the_rating_the_nearer_the_ace_is_to_1_and_most_packs_have_one_from_rank_7():
    leaders = [packs(rating, 0).skill[0] for rating in (0, 4, 7, 8)]
    aces = [skill[skill >= 0.5] for skill in leaders]

    assert (np.diff([skill.mean() for skill in aces]) > 0).all()
    assert np.allclose([aces[0].min(), aces[-1].max()], [0.5, 1], atol=1e-3)
    assert len(aces[2]) > len(leaders[2]) / 2


@pytest.mark.parametrize(("rating", "skill"), [(0, 0.7), (4, 0.85), (8, 1)])
def test_the_nemesis_comes_alone_at_07_rising_to_1(rating, skill):
    pack = packs(rating, 1, nemesis_chance=0.05)
    hers = pack.gang == GANGS

    assert hers.mean() == pytest.approx(0.05, abs=0.006)
    assert np.allclose(pack.skill[0, hers], skill)
    assert (pack.size[hers] == 1).all()


def test_patrols_let_only_a_lone_pirate_reach_a_newcomer_and_packs_grow_from_there():
    guarded = packs(0.9, 0.2, nemesis_chance=1)

    assert (guarded.size == 1).all()
    assert (guarded.gang < GANGS).all()
    assert 1 < packs(1, 0.2).size.mean() < packs(1, 1).size.mean() < packs(8, 1).size.mean()
    assert set(packs(8, 1).size) == {1, 2, 3}


def ambush(skill, position=((0, 0, 0), (100, 0, 0), (0, 2000, 0), (0, -2000, 0)), **params):
    """One pirate of gang 0 sits ahead of a pilot whose single round kills."""
    task, state = placed(hunted(opponent=None, params={"gun_damage": 1000, "lawlessness": 0} | params), position)
    health = replace(state.world.health, hull=np.float32([[100], [100], [0], [0]]))
    pack = Pack(np.int32([1]), np.int32([0]), np.full((3, 1), skill, np.float32))
    return task, changed(state, health=health, pack=pack)


def earned(task, state, *controls, steps=1):
    return drill(task, state, steps, *(controls or [{"fire": 1}]))[0].world.career.earned[0]


@pytest.mark.parametrize(("rank", "worth"), [(0, 0), (2, 0), (3, 0.05), (4, 0.1), (5, 0.15), (8, 0.2)])
def test_a_kill_two_or_more_ranks_down_earns_nothing(rank, worth):
    assert earned(*ambush(rank / 8, rating=4.9)) == pytest.approx(worth)


def test_a_defenceless_pirate_earns_nothing_and_neither_does_one_that_burns():
    assert earned(*ambush(1, **{"red.gun_damage": 0, "red.missile_count": 0})) == 0
    assert earned(*ambush(1, **{"red.gun_damage": 0})) > 0
    outside = ambush(1, ((0, 0, 0), (0, 0, 4500), (0, 2000, 0), (0, -2000, 0)))
    assert drill(*outside, 55)[2].outcome[-1, 0, 0] == 1
    assert earned(*outside, {}, steps=55) == 0


def test_a_scratch_on_a_pirate_that_burns_earns_nothing_and_nor_does_a_kill_after_time():
    task, state = ambush(1, ((3950, 0, 0), (4050, 0, 0), (0, 2000, 0), (0, -2000, 0)), gun_damage=1, arena_grace=0.1)
    late = ambush(1)

    assert drill(task, state, 1, {"fire": 1})[2].outcome[0, 0, 0] == 1
    assert earned(task, state) == 0
    assert earned(*late) > 0
    assert earned(late[0], replace(late[1], standing=replace(late[1].standing, over=np.array([True])))) == 0


def test_each_repeat_of_the_same_pirate_is_worth_half_and_another_gang_is_worth_it_all():
    task, state = ambush(0)
    gains = []
    for gang in 0, 0, 0, 1:
        staged = changed(state, pack=replace(state.world.pack, gang=np.int32([gang])))
        career = drill(task, staged, 1, {"fire": 1})[0].world.career
        gains.append(career.earned[0] - state.world.career.earned[0])
        state = changed(state, career=career)

    assert np.allclose(gains, [0.1, 0.05, 0.025, 0.1])


def test_dying_costs_rating_and_it_stays_between_0_and_8():
    assert earned(*ambush(0, rating=3), {}, {"fire": 1}) == pytest.approx(-0.05)
    assert earned(*ambush(0), {}, {"fire": 1}) == 0
    assert earned(*ambush(1, rating=7.99)) == pytest.approx(0.01, abs=1e-5)


@pytree
class Telltale:
    """Remembers the skill that it was given."""

    skill: float

    def at_skill(self, skill):
        return Telltale(skill)

    def start(self, key):
        return jnp.float32(0)

    def act(self, memory, observation, mask):
        return jnp.zeros(mask.shape), self.skill


@pytest.mark.parametrize("least", [0.0, 0.5])
def test_each_pirate_flies_at_its_drawn_skill_raised_by_the_opponents_own(least):
    task = hunted(4, opponent=Telltale(least), params={"rating": 8})
    state, step = task.reset(KEY)

    given = task.advance(state, task.sample_actions(KEY))[0].memory["opponent"]

    assert np.allclose(given, least + (1 - least) * state.world.pack.skill)
    assert np.allclose(field(step.observation, "reputation.rating", SEAT), 8)


@partial(jax.jit, static_argnums=2)
def _careers(task, crew, steps):
    def decide(carry, _):
        state, observation, memory = carry
        settings, memory = crew.act(memory, observation.T)
        state, step = task.step(state, settings.T)
        memory = jax.tree.map(partial(jnp.where, step.done), crew.start(state.dice), memory)
        return (state, step.observation, memory), (state.world.career.earned, state.world.pack.skill[0])

    state, step = task.reset(KEY)
    return jax.lax.scan(decide, (state, step.observation, crew.start(state.dice)), length=steps)[1]


def careers(skill, minutes=15, **params):
    """Ratings and the packs' leaders' skills, (steps, envs)."""
    task = hunted(64, params=params)
    return jax.device_get(_careers(task, Crew(task.rules.doctrine(skill), task.seat, task.seats), minutes * 600))


@pytest.mark.compiler("some")
def test_the_rating_is_a_curriculum_that_sorts_pilots_by_skill():
    (rookie, _), (middling, _), (ace, leaders) = (careers(skill) for skill in (0, 0.5, 1))
    print(f"after 15 minutes: {rookie[-1].mean():.2f}, {middling[-1].mean():.2f}, {ace[-1].mean():.2f}")

    assert rookie[-1].mean() + 0.5 < middling[-1].mean() < ace[-1].mean() - 0.5
    assert leaders[-1000:].mean() > leaders[:1000].mean() + 0.15


@pytest.mark.compiler("some")
def test_a_veteran_climbs_only_on_aces():
    earned, leaders = careers(1, rating=6, death_cost=0)
    rose = np.diff(earned, axis=0) > 0

    assert (leaders < 0.5).mean() > 0.1
    assert rose.any()
    assert leaders[:-1][rose].min() >= 5 / 8


def test_the_rating_outlasts_a_reset_unless_it_is_seeded():
    easy = {"start_scatter": 0, "start_far": 1500, "blue.gun_damage": 1000, "red.radius": 200}
    env = gymnasium.make("SpaceGod/Hunted-v0", params=easy).unwrapped
    fire = np.float32([name == "gun.fire" for name in SEAT.action.names])
    first, _ = env.reset(seed=0)
    while not any(env.step(fire)[2:4]):
        pass

    assert field(env.reset()[0], "reputation.rating", SEAT) >= 0.1
    assert np.array_equal(env.reset(seed=0)[0], first)


@pytest.mark.compiler("some")
def test_an_evaluation_begins_every_episode_at_the_given_rating():
    result = evaluate_solo("hunted", "scripted:1", 2000, options={"params": {"rating": 2}})

    assert result.success_rate > 0.5
    assert 2 < result.measure_mean < 2.15
