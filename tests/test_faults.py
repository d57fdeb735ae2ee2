"""Faults that users of other suites have reported, as tests of every task."""

from functools import cache

import gymnasium
import jax
import numpy as np
import pytest
import torch
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import RecordEpisodeStatistics

import spacegod_env
import toy  # noqa: F401 (it registers its task)
from rigs import KEY, episodes, python, stretches
from spacegod_env import SpaceGodError
from spacegod_env.api import spaces

pytestmark = pytest.mark.parametrize("task", spacegod_env.task_ids())

LIMIT = 6


def twin(task, seed, steps=LIMIT):
    """Two episodes of one environment that is reset by hand, under neutral actions."""
    env = gymnasium.make(task, max_steps=steps)
    runs = []
    for first in seed, None:
        run = [(env.reset(seed=first)[0], 0.0, False, False)]
        while not any(run[-1][2:]):
            run.append(env.step(np.zeros(env.action_space.shape, np.float32))[:4])
        runs.append(run)
    return runs


def crews(task, name="scripted:0"):
    """Options that fill every seat but the first."""
    return {"allies": name} | ({"opponent": name} if len(set(spacegod_env.make(task).teams)) > 1 else {})


@cache
def cut_short(task):
    """Scripted episodes under a time limit that about half of them reach."""
    unhurried, done = spacegod_env.make(task, 128), np.zeros((0, 128), bool)
    for steps, _, _ in stretches(unhurried, "scripted:0"):
        done = np.concatenate([done, steps.done])
        if done[-1].mean() > 0.5 or len(done) >= unhurried.max_steps:
            break  # the longer half cannot move the median
    limit = int(np.median((~done).sum(axis=0)))
    return limit, episodes(spacegod_env.make(task, 128, max_steps=limit), "scripted:0", limit + 5)[0]


def close(a, b):
    return np.allclose(a, b, atol=1e-4)


def test_autoreset_keeps_the_last_observation_in_jax(task):
    batch = spacegod_env.make(task, 4, max_steps=2)
    state, _ = batch.reset(KEY)
    state, _ = batch.step(state, batch.sample_actions(KEY))

    (fresh, reset), (_, plain) = (call(state, batch.sample_actions(KEY)) for call in (batch.step, batch.advance))

    assert reset.done.all()
    assert close(reset.final_observation, plain.observation)
    assert not close(reset.observation, plain.observation)
    assert not fresh.steps.any()


@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_vector_row_is_its_twin_in_every_autoreset_mode(task, mode):
    terms = mode is AutoresetMode.NEXT_STEP  # so that it shares a program with the test of the vector wrappers
    env = RecordEpisodeStatistics(gymnasium.make_vec(task, 4, autoreset_mode=mode, max_steps=LIMIT, reward_terms=terms))
    neutral = np.zeros(env.action_space.shape, np.float32)
    observation, _ = env.reset(seed=10)
    for run in twin(task, seed=12):
        assert close(observation[2], run[0][0])
        for seen, reward, *flags in run[1:]:
            observation, rewards, terminated, truncated, info = env.step(neutral)
            last = info["final_obs"][2] if any(flags) and mode is AutoresetMode.SAME_STEP else observation[2]
            assert close(last, seen)
            assert close(rewards[2], reward)
            assert [terminated[2], truncated[2]] == flags
            done = terminated | truncated
            if mode is AutoresetMode.DISABLED and done.any():
                observation, _ = env.reset(options={"reset_mask": done})
        assert info["episode"]["l"][2] == len(run) - 1
        assert close(info["episode"]["r"][2], sum(moment[1] for moment in run))
        if mode is AutoresetMode.NEXT_STEP:
            observation, rewards, terminated, truncated, _ = env.step(neutral)
            assert [rewards[2], terminated[2], truncated[2]] == [0, False, False]


def test_a_partial_reset_leaves_the_other_rows_alone(task):
    env = gymnasium.make_vec(task, 4, autoreset_mode="disabled", max_steps=LIMIT)
    before, _ = env.reset(seed=0)

    after, _ = env.reset(options={"reset_mask": np.array([False, True, False, False])})

    assert [close(*rows) for rows in zip(before, after, strict=True)] == [True, False, True, True]


def test_autoreset_keeps_the_last_observation_in_sb3_and_torch(task):
    first, second = twin(task, seed=0)
    sb3 = spacegod_env.sb3_vec_env(task, 4, max_steps=LIMIT)
    tensors = spacegod_env.torch_env(task, 4, max_steps=LIMIT, **crews(task))
    neutral = np.zeros((4, *sb3.action_space.shape), np.float32)
    sb3.seed(0)
    sb3.reset()
    tensors.reset(seed=0)
    for _ in first[1:]:
        observation, _, _, infos = sb3.step(neutral)
        step = tensors.step(torch.from_numpy(neutral)[:, None])

    assert close([infos[0]["terminal_observation"], step.final_observation[0, 0].numpy()], first[-1][0])
    assert close([observation[0], step.observation[0, 0].numpy()], second[0][0])
    assert infos[0]["TimeLimit.truncated"] is first[-1][3]


def test_each_seat_ends_once_with_the_right_flag_and_earns_nothing_after(task):
    limit, steps = cut_short(task)

    ended = steps.terminated | steps.truncated
    assert (ended.sum(axis=0) == 1).all()
    assert not (steps.terminated & steps.truncated).any()
    assert steps.terminated.any()
    assert steps.truncated.sum() == steps.truncated[limit - 1].sum() > 0
    assert steps.alive[steps.truncated].all()
    assert not steps.reward[(ended.cumsum(axis=0) - ended) > 0].any()
    assert np.array_equal(steps.outcome[-1], steps.outcome[steps.done.argmax(axis=0), np.arange(128)])


def test_a_dead_agent_appears_once_more_and_then_never(task):
    env = spacegod_env.parallel_env(task)
    env.reset(seed=0)
    env.action_space(env.agents[0]).seed(0)
    ends = []
    while env.agents:
        before = list(env.agents)
        results = env.step({agent: env.action_space(before[0]).sample() for agent in before})
        ends += [agent for agent in before if results[2][agent] or results[3][agent]]

        assert all(list(result) == before for result in results)
        assert env.agents == [agent for agent in before if agent not in ends]
    assert sorted(ends) == sorted(env.possible_agents)


@jax.jit
def flail(batch, state, boldness):
    def one(state, key):
        state, step = batch.step(state, batch.sample_actions(key) * boldness + 0.3 * boldness)
        return state, (step.observation, step.final_observation, step.global_state, step.reward)

    return jax.lax.scan(one, state, jax.random.split(KEY, 300))[1]


@pytest.mark.parametrize("boldness", [1, 1e30])
def test_observations_stay_in_their_space_under_random_and_extreme_actions(task, boldness):
    batch = spacegod_env.make(task, 128)

    *seen, state, reward = jax.device_get(flail(batch, batch.reset(KEY)[0], np.float32(boldness)))

    for values, space in (np.array(seen), spaces.observation_space(batch)), (state, spaces.state_space(batch)):
        assert values.dtype == space.dtype
        assert ((values >= space.low) & (values <= space.high)).all()
    assert np.isfinite(reward).all()


def test_a_nan_action_raises_in_python_and_is_neutral_under_jit(task):
    env, batch = gymnasium.make(task, actions="continuous").unwrapped, spacegod_env.make(task, 4, max_steps=2)
    env.reset(seed=0)
    state, _ = batch.reset(KEY)

    with pytest.raises(SpaceGodError, match="must be from -1 to 1, not nan"):
        env.step(np.full(env.action_space.shape, np.nan))
    nan, zero = (batch.step(state, np.full(batch.action_shape, value, np.float32))[1] for value in (np.nan, 0))
    assert np.array_equal(nan.observation, zero.observation)


def test_making_an_environment_starts_no_backend_and_changes_no_setting(task):
    python(f"""
import sys, jax, gymnasium
settings = dict(jax.config.values)
import spacegod_env, toy
from jax._src.xla_bridge import backends_are_initialized
env = gymnasium.make({task!r})
assert not backends_are_initialized()
assert not {{"torch", "matplotlib", "optax"}} & set(sys.modules)
assert settings == jax.config.values
""")


def test_one_environment_stays_on_the_first_cpu_whatever_the_default_device(task):
    first, other = jax.devices("cpu")
    with jax.default_device(other):
        env = gymnasium.make(task).unwrapped
        env.reset(seed=0)
        env.step(env.action_space.sample())

    assert {device for leaf in jax.tree.leaves(env._runner.state) for device in leaf.devices()} == {first}


def test_a_forked_worker_works_or_fails_at_once_with_the_remedy(task):
    printed = python(f"""
import gymnasium, jax, spacegod_env, toy
def run(context):
    env = gymnasium.make_vec({task!r}, 1, "async", vector_kwargs={{"context": context}})
    try:
        print(len(env.reset(seed=0)[0]))
    except spacegod_env.SpaceGodError as error:
        print(error)
    env.close()
run("fork")
jax.numpy.ones(3).block_until_ready()
run("fork")
""").splitlines()

    assert printed[0] == "1"
    assert '"context": "spawn"' in printed[1]


def test_step_compiles_once_across_resets_seeds_skills_and_tunables(task):
    traces = []

    @jax.jit
    def step(batch, state):
        traces.append(batch)
        return batch.step(state, batch.sample_actions(KEY))[0]

    for seed, skill, weight in (0, 0, 1), (1, 0.7, 2.5):
        batch = spacegod_env.make(task, 4, max_steps=2, reward={"result": weight}, **crews(task, f"scripted:{skill}"))
        state, _ = batch.reset(jax.random.key(seed))
        for name, value in batch.params.items():
            state = step(batch, batch.with_params(state, {name: value.T * 0.99}))

    assert len(traces) == 1


def test_a_python_environment_compiles_nothing_for_a_new_seed_skill_or_tunable(task, caplog):
    def run(skill):
        env = gymnasium.make(task, **crews(task, f"scripted:{skill}")).unwrapped
        for seed in 0, None, 2**70:
            env.reset(seed=seed)
            env.step(env.action_space.sample())
            env.set_params({name: value.ravel()[0] * 0.99 for name, value in env._runner.task.params.items()})

    run(0)
    with jax.log_compiles():
        run(0.7)
        assert not caplog.records
        jax.jit(lambda: 1)()
        assert caplog.records


def test_jit_scan_and_vmap_all_work(task):
    batch = spacegod_env.make(task, 4, max_steps=2)

    def run(key):
        def one(state, key):
            state, step = batch.step(state, batch.sample_actions(key))
            return state, step.observation

        return jax.lax.scan(one, batch.reset(key)[0], jax.random.split(key, 3))[1]

    keys = jax.random.split(KEY)

    assert close(jax.jit(jax.vmap(run))(keys)[1], jax.jit(run)(keys[1]))


def test_reward_terms_add_up_to_the_reward(task):
    _, steps = cut_short(task)

    assert close(sum(steps.reward_terms.values()), steps.reward)
    assert all(term.any() for term in steps.reward_terms.values())


def test_a_batch_too_large_for_memory_is_refused_with_an_estimate(task):
    with pytest.raises(SpaceGodError, match=r"need about [\d,.]+ GB .* at most [\d,]+ fit"):
        spacegod_env.make(task, 10**11)
    with pytest.raises(SpaceGodError, match="at least 1"):
        spacegod_env.make(task, 0)
