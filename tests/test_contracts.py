"""Each library's own checks, for every task. Any warning fails a test."""

import copy
import pickle
from functools import partial
from types import SimpleNamespace

import gymnasium
import numpy as np
import pettingzoo
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import vector
from pettingzoo.test import api_test, max_cycles_test, parallel_api_test, parallel_seed_test, seed_test, state_test
from stable_baselines3 import PPO
from stable_baselines3.common import env_checker
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

import spacegod_env
import toy

every_task = pytest.mark.parametrize("task", spacegod_env.task_ids())
both_actions = pytest.mark.parametrize("actions", ["continuous", "discrete"])


def test_the_tests_cover_the_duel_and_a_task_with_teams():
    assert {"SpaceGod/Duel-v0", toy.ID} <= set(spacegod_env.task_ids())


@every_task
@both_actions
@pytest.mark.filterwarnings("ignore:there is no display")  # the check tries render_mode="human"
def test_gymnasium_and_sb3_accept_the_environment(task, actions):
    env = gymnasium.make(task, actions=actions)

    check_env(env.unwrapped)
    env_checker.check_env(env)


@every_task
@pytest.mark.parametrize(
    "actions",
    [
        "continuous",
        # PettingZoo frowns on every MultiDiscrete.
        pytest.param("discrete", marks=pytest.mark.filterwarnings("ignore:Action space for each agent probably")),
    ],
)
def test_pettingzoo_accepts_the_environment(task, actions):
    parallel = partial(spacegod_env.parallel_env, task, actions=actions)
    aec = partial(spacegod_env.aec_env, task, actions=actions)

    parallel_api_test(parallel(), num_cycles=1000)
    api_test(aec(), num_cycles=1000)
    parallel_seed_test(parallel)
    seed_test(aec)
    state_test(aec(), parallel())


def test_pettingzoo_makes_the_duel_by_id_and_limits_its_cycles():
    make = partial(pettingzoo.make, id="SpaceGod/Duel-v0")

    max_cycles_test(SimpleNamespace(env=partial(make, "aec"), parallel_env=partial(make, "parallel")))


@every_task
@both_actions
def test_sb3_learns_on_the_native_vec_env(task, actions):
    env = VecNormalize(VecMonitor(spacegod_env.sb3_vec_env(task, 4, actions=actions, max_steps=6)))

    model = PPO("MlpPolicy", env, n_steps=16, batch_size=32, n_epochs=1, seed=0).learn(64)

    assert max(episode["l"] for episode in model.ep_info_buffer) == 6


def test_sb3_seeds_are_used_once_and_attributes_follow_indices():
    env = spacegod_env.sb3_vec_env("duel", 4)
    env.seed(7)
    first, second = env.reset(), env.reset()
    env.seed(8)

    assert np.array_equal(env.reset()[:3], first[1:])
    assert not np.array_equal(first, second)
    assert env.get_attr("render_mode", [0, 2]) == [None, None]
    assert not env.has_attr("nothing")
    assert env.env_is_wrapped(gymnasium.Wrapper, 1) == [False]


@every_task
def test_gymnasiums_vector_wrappers_work(task):
    env = gymnasium.make_vec(task, 4, max_steps=6, reward_terms=True, actions="continuous")
    env = vector.DictInfoToList(vector.NormalizeReward(vector.NormalizeObservation(vector.ClipAction(env))))
    env.reset(seed=0)

    infos = [env.step(env.action_space.sample())[4] for _ in range(6)]

    assert all("result" in info["reward_terms"] for info in infos[0])
    assert any("outcome" in info for info in infos[-1])


@every_task
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_carries_on_the_same_episode(task, clone):
    env = gymnasium.make(task)
    env.reset(seed=0)
    action = env.action_space.sample()
    env.step(action)

    twin = clone(env)

    assert np.array_equal(twin.step(action)[0], env.step(action)[0])


@every_task
def test_torch_gets_every_seat_as_tensors_that_it_may_change(task):
    env = spacegod_env.torch_env(task, 4)
    actions = torch.zeros((4, len(env.teams), *env.single_action_space.shape), requires_grad=True)
    env.reset(seed=0).observation.zero_()
    step = env.step(actions)
    env.reset(seed=0)

    assert torch.equal(env.step(actions).observation, step.observation)
    assert step.observation.shape == (4, len(env.teams), *env.single_observation_space.shape)
    assert step.global_state.shape == (4, *env.state_space.shape)
    assert step.terminated.dtype == torch.bool
    assert torch.allclose(sum(step.reward_terms.values()), step.reward)
