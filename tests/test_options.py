"""Each option changes what it says it does, and a bad one is refused in one line."""

from typing import NamedTuple

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import spacegod_env
import toy
from rigs import ARMED, KEY, SEAT, episodes, field, gunfight, hold, orders, staged
from spacegod_env import SpaceGodError
from spacegod_training.evaluation import evaluate

NOSE_TO_NOSE = [(-50, 0, 0), (50, 0, 0)]


def first_rewards(reward):
    return hold(*staged(NOSE_TO_NOSE, reward=reward), 31, {"fire": 1})[1].reward[:, 0, 0]


def test_a_sparse_reward_pays_the_result_alone():
    assert list(first_rewards("sparse")) == [0] * 30 + [1]


def test_a_weight_scales_its_own_term_and_leaves_the_others():
    assert first_rewards("shaped")[0] == pytest.approx(14 / 145, abs=1e-3)
    assert first_rewards({"damage_dealt": 3})[0] == pytest.approx(3 * 14 / 145, abs=1e-3)
    assert first_rewards({"damage_dealt": 0})[-1] == pytest.approx(1, abs=0.01)


def test_a_reward_function_sees_the_states_before_and_after():
    assert first_rewards(lambda before, after: after.breech.heat - before.breech.heat)[0] == pytest.approx(0.1)


def test_discrete_actions_fly_as_their_levels_do():
    settings = np.stack([orders(pitch=0.25, throttle=0.6, boost=-1, drift=-1, fire=1)] * 2)[None]
    (smooth, state), (stepped, _) = staged(NOSE_TO_NOSE), staged(NOSE_TO_NOSE, actions="discrete")

    chosen = stepped.advance(state, SEAT.to_discrete(settings))[1]

    assert np.array_equal(chosen.observation, smooth.advance(state, settings)[1].observation)
    assert chosen.action_mask.shape == (1, 2, sum(SEAT.choices))
    assert stepped.sample_actions(KEY).dtype == jnp.int32


@pytest.mark.parametrize(
    ("options", "agents"),
    [
        ({}, ["blue_0", "blue_1", "red_0", "red_1"]),
        ({"opponent": "idle"}, ["blue_0", "blue_1"]),
        ({"allies": "idle"}, ["blue_0", "red_0", "red_1"]),
        ({"opponent": "idle", "allies": "idle"}, ["blue_0"]),
    ],
)
def test_opponent_and_allies_take_their_seats_from_the_caller(options, agents):
    env = spacegod_env.parallel_env(toy.ID, **options)
    seen, _ = env.reset(seed=0)

    assert env.possible_agents == agents
    assert seen[agents[-1]][0] == env.state()[["blue_0", "blue_1", "red_0", "red_1"].index(agents[-1])]


class Steady(NamedTuple):
    """A user's own controller."""

    setting: float

    def start(self, key):
        return None

    def act(self, memory, observation, mask):
        return jnp.full(mask.shape, self.setting), memory


def test_each_crew_works_its_own_seats():
    task = spacegod_env.make(toy.ID, opponent=Steady(1.0), allies=Steady(-1.0))
    state, before = task.reset(KEY)

    _, after = task.advance(state, np.zeros(task.action_shape))

    assert np.allclose(before.global_state - after.global_state, [0.04, 0.02, 0.06, 0.06])


def test_a_gymnasium_episode_ends_when_its_seat_dies_though_its_side_fights_on():
    env = gymnasium.make(toy.ID, params={"red.burn": 0, "blue.burn": 0.01}, allies=Steady(-1.0))
    _, info = env.reset(seed=1)
    while not info:
        observation, _, terminated, _, info = env.step(np.ones(1, np.float32))

    assert (observation[0], terminated, info["outcome"]) == (0, True, -1)


def test_a_list_of_opponents_draws_one_for_each_episode():
    task = spacegod_env.make(toy.ID, 1000, opponent=[Steady(1.0), Steady(-1.0)])
    state, before = task.reset(KEY)

    burnt = (before.global_state - task.advance(state, np.zeros(task.action_shape))[1].global_state)[:, 2]

    assert np.isclose(burnt, 0.06).mean() == pytest.approx(0.5, abs=0.06)
    assert (np.isclose(burnt, 0.06) | np.isclose(burnt, 0.02)).all()


def test_params_differ_by_environment_and_side_and_wait_for_the_next_reset():
    task = gunfight(4, max_steps=2)
    state, _ = task.reset(KEY)
    state = task.with_params(state, {"red.top_speed": 100, "top_speed": np.array([200, 300, 400, 500])})

    state, during = task.step(state, task.sample_actions(KEY))
    state, after = task.step(state, task.sample_actions(KEY))

    assert np.allclose(field(during.observation, "flight.top_speed"), 420)
    assert np.allclose(field(after.observation, "flight.top_speed").T, [[200, 300, 400, 500], [100] * 4])


def test_set_params_works_in_every_python_interface():
    single, vector = gymnasium.make("SpaceGod/Duel-v0").unwrapped, gymnasium.make_vec("SpaceGod/Duel-v0", 4)
    parallel, aec = spacegod_env.parallel_env("duel"), spacegod_env.aec_env("duel")
    sb3, tensors = spacegod_env.sb3_vec_env("duel", 4), spacegod_env.torch_env("duel", 4)
    for env in single, vector, parallel, aec, sb3, tensors:
        env.set_params({"top_speed": 300})
    aec.reset()

    seen = single.reset()[0], vector.reset()[0], parallel.reset()[0]["red_0"], aec.last()[0], sb3.reset()

    assert all(
        np.allclose(field(each, "flight.top_speed"), 300) for each in (*seen, tensors.reset().observation.numpy())
    )


def test_sb3_sets_params_in_some_rows_only():
    env = spacegod_env.sb3_vec_env("duel", 4)

    env.env_method("set_params", {"top_speed": 300}, indices=[1, 3])

    assert np.allclose(field(env.reset(), "flight.top_speed"), [420, 300, 420, 300])


def test_the_opponents_skill_is_a_param_for_each_environment():
    task = gunfight(128, opponent="scripted:0", params={"opponent_skill": np.arange(128) % 2})

    outcome = episodes(task, "scripted:0.5", 900)[0].outcome[-1, :, 0]

    assert outcome[::2].mean() > 0.8
    assert outcome[1::2].mean() < -0.8


def test_a_skill_or_a_ships_figure_can_differ_from_seat_to_seat():
    params = {"opponent_skill": [[0, 0.5, 1], [1, 0.25, 0]], "hull": [[10, 20, 30, 40]]}
    task = spacegod_env.make("furball", 2, blue="1 fighter", red="3 fighter", opponent="scripted:0", params=params)

    assert task.params["opponent_skill"].T.tolist() == params["opponent_skill"]
    assert task.params["hull"].T.tolist() == 2 * params["hull"]


@pytest.mark.parametrize("actions", ["continuous", "discrete"])
def test_a_controller_flies_a_gymnasium_environment_from_numpy(actions):
    env = gymnasium.make("SpaceGod/Duel-v0", actions=actions)
    ace = spacegod_env.controller("scripted:1", "SpaceGod/Duel-v0", seed=0, actions=actions)
    (observation, info), memory = env.reset(seed=0), None
    while not info:
        action, memory = ace.predict(observation, memory)
        observation, _, _, _, info = env.step(action)

        assert env.action_space.contains(action)
    assert info == {"outcome": 1, "is_success": True}


def test_gimballed_guns_win_a_duel_against_fixed_ones():
    options = {"mount": "gimballed", "params": {"red.gimbal": 0}}
    task = spacegod_env.make("duel", 128, opponent="scripted:0", **options)

    assert episodes(task, "scripted:0", 900)[0].outcome[-1].mean() > 0.3


@pytest.mark.compiler("some")
def test_unarmed_ships_end_by_the_time_limit():
    result = evaluate(
        "duel", "scripted:0", "scripted:1", 1920, options={"params": {"gun_damage": 0, "missile_count": 0}}
    )

    assert (result.draws, result.mean_seconds) == (1920, pytest.approx(90))


def test_a_scenario_file_gives_the_options_however_it_was_typed(tmp_path):
    path = tmp_path / "scenario.toml"
    path.write_bytes(
        '\ufeffMount = "Gimballed"\r\n\r\nmax-steps = 50\r\n[Params]\r\nRed.Hull = 7\r\nshield = 1'.encode()
    )

    task = spacegod_env.make("Duel", scenario=path, max_steps=60, params={"shield": 2})

    assert (task.rules.lineup.gimballed, task.max_steps) == (True, 60)
    assert (list(task.params["hull"][:, 0]), list(task.params["shield"][:, 0])) == ([100, 7], [2, 2])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"ship = ", "line 1|end of document"),
        (b"ship = 'barge'", r"scenario .*bad.toml: unknown ship 'barge'; allowed: interceptor"),
        (b"ship = 'fighter'\nShip = 'fighter'", "'ship' is given twice"),
        (b"\xff\xfes\x00", "UTF-8"),
        (b"#" * 1_000_001, "over the limit of 1,000,000 bytes"),
    ],
    ids=["syntax", "name", "twice", "encoding", "size"],
)
def test_a_bad_scenario_file_names_its_fault(tmp_path, content, message):
    (tmp_path / "bad.toml").write_bytes(content)

    with pytest.raises(SpaceGodError, match=message):
        spacegod_env.make("duel", scenario=tmp_path / "bad.toml")


class Opaque:
    start = act = print


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "dual"}, r"unknown task 'dual' \(did you mean 'duel'\?\); allowed: duel, SpaceGod/Duel-v0"),
        ({"oponent": "idle"}, "unknown option 'oponent' .*allowed: opponent, allies"),
        ({"opponent": "scripted"}, "unknown controller 'scripted'.*allowed: scripted:S"),
        ({"opponent": "scripted:2"}, "skill must be a number from 0 to 1"),
        ({"opponent": "scripted:nan"}, "skill must be a number from 0 to 1"),
        ({"allies": 3}, "a controller is a name"),
        ({"opponent": Opaque()}, "a controller is a pytree of arrays"),
        ({"actions": "binary"}, "allowed: continuous, discrete"),
        ({"weapons": "lasers"}, "allowed: all, guns"),
        (
            {"opponent": "scripted:1:sneaky"},
            "unknown style 'sneaky'; allowed: plain, precise, close, ranged, missile-heavy",
        ),
        ({"task": "race", "allies": "scripted:1:close"}, "has no styles; write scripted:1"),
        ({"red": "cruiser"}, "unknown ship 'cruiser'; allowed: interceptor, fighter, heavy_fighter, bomber"),
        ({"params": {"missile_count": 6}}, "missile_rack=6"),
        ({"weapons": "guns", "missile_rack": 2}, "has no racks"),
        ({"params": {"torpedo_count": 1}}, "unknown param 'torpedo_count'"),
        ({"task": "furball", "red": ""}, "at least one craft"),
        ({"task": "furball", "red": "0 fighter"}, "at least one craft"),
        ({"task": "furball", "red": "60 fighter, 5 bomber"}, "at most 64 craft"),
        ({"task": "furball", "red": "9" * 5000 + " fighter"}, "at most 64 craft"),
        ({"task": "furball", "red": 3}, "'3' needs a class"),
        ({"task": "furball", "red": "3 figter"}, "did you mean 'fighter'"),
        ({"task": "furball", "red": "-2 fighter"}, "unknown ship '-2 fighter'"),
        ({"task": "furball", "params": {"red.ships": 6}}, "'red.ships' must be at most the 5 that red= lists"),
        ({"task": "furball", "params": {"arena_radius": 2000}}, "to start inside the arena"),
        ({"max_steps": 0}, "'max_steps' is 0: input should be greater than or equal to 1"),
        ({"reward": "dense"}, "allowed: shaped, sparse"),
        ({"reward": {"kills": 1}}, "unknown reward term 'kills'; allowed: result"),
        ({"reward": {"result": "high"}}, "must be a number within"),
        ({"params": {"hul": 1}}, "did you mean 'hull'"),
        ({"params": {"green.hull": 1}}, "allowed: blue, red"),
        ({"params": {"hull": -1}}, "'hull' must be from 1 to 1e\\+06 points, not -1"),
        ({"params": {"hull": 10**400}}, "must be a number"),
        ({"params": {"hull": "lots"}}, "must be a number"),
        ({"params": {"hull": [1, 2]}}, "one for each environment"),
        ({"params": {"red.arena_radius": 900}}, "not one that each side has"),
        ({"params": {"start_near": 2500}}, "at most 'start_far'"),
        ({"params": {"mass": 100}}, "at most 2000 m/s²"),
        ({"params": {"opponent_skill": 1}}, "unknown param 'opponent_skill'"),
        ({"opponent": "scripted:0", "params": {"red.opponent_skill": 1}}, "not one that each side has"),
        ({"params": {"hull": [[1, 2, 3]]}}, r"one for each seat of each, \(1, 2\), not \(1, 3\)"),
    ],
)
def test_a_bad_option_is_refused_in_one_line(options, message):
    with pytest.raises(SpaceGodError, match=message) as refusal:
        spacegod_env.make(**{"task": "duel"} | options)

    assert "\n" not in str(refusal.value)


def test_a_bad_action_is_refused_in_every_interface():
    task = spacegod_env.make("duel")
    single, discrete = (
        gymnasium.make("SpaceGod/Duel-v0", actions=kind).unwrapped for kind in ("continuous", "discrete")
    )
    parallel = spacegod_env.parallel_env("duel")
    parallel.reset()
    aec = spacegod_env.aec_env("duel")
    aec.reset()
    idle = spacegod_env.controller("idle", "duel", reward_terms=True)
    mistakes = {
        "blue_0: actions must have shape": lambda: aec.step(np.zeros(3)),
        "and no info": lambda: idle.predict((np.zeros(len(ARMED.observation)), {})),
        "must be finite": lambda: idle.predict(np.full(len(ARMED.observation), np.nan)),
        "memory must be None": lambda: idle.predict(
            np.zeros(len(ARMED.observation)), idle.predict(np.zeros(len(ARMED.observation)))
        ),
        "takes a JAX key": lambda: task.reset(0),
        "seed must be a whole number": lambda: parallel.reset(seed=1.5),
        r"shape \(envs, seats, actions\), here \(1, 2, 15\), not \(1, 9\)": lambda: task.step(
            task.reset(KEY)[0], np.zeros((1, 9))
        ),
        r"shape \(15,\), not \(3,\); the last axis is helm.pitch": lambda: single.step(np.zeros(3)),
        "must be an array of numbers": lambda: single.step("left"),
        r"call reset\(\)": lambda: single.step(np.zeros(15)),
        "helm.roll must be a whole number from 0 to 4, not 5": lambda: discrete.step(np.full(15, 5)),
        r"shape \(4, 15\), not \(9,\)": lambda: gymnasium.make_vec("SpaceGod/Duel-v0", 4).step(np.zeros(9)),
        r"shape \(2, 15\), not \(9,\)": lambda: spacegod_env.sb3_vec_env("duel", 2).step(np.zeros(9)),
        r"shape \(2, 2, 15\), not \(2, 9\)": lambda: spacegod_env.torch_env("duel", 2).step(np.zeros((2, 9))),
        "no action for red_0": lambda: parallel.step({"blue_0": np.zeros(15)}),
        "unknown agent 'blue'": lambda: parallel.step({"blue": np.zeros(9)}),
        "one observation of shape": lambda: idle.predict(np.zeros(3)),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(SpaceGodError, match=message):
            mistake()


def test_a_reward_function_of_the_wrong_shape_is_refused():
    task = spacegod_env.make("duel", 3, reward=lambda before, after: after.health.hull.T)

    with pytest.raises(SpaceGodError, match=r"\(seats, envs\), here \(2, 3\), not \(3, 2\)"):
        jax.eval_shape(lambda: task.step(task.reset(KEY)[0], task.sample_actions(KEY)))
