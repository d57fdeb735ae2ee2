"""A user's policy comes in, from Stable-Baselines3 or as any Python object, and a pilot goes out as ONNX."""

import json
import pickle
import runpy
import zipfile
from pathlib import Path

import gymnasium
import jax
import numpy as np
import onnxruntime
import pytest
import torch
from stable_baselines3 import A2C, PPO, SAC, TD3
from stable_baselines3.common.vec_env import VecNormalize

import spacegod_env
from rigs import SEAT, episodes, gunfight, orders
from spacegod_agents import LearnedPilot, from_sb3, load_pilot, save_pilot
from spacegod_agents.export.bundle import export
from spacegod_env import SpaceGodError
from spacegod_env.api.controllers import find_controller
from spacegod_training.evaluation import evaluate

GUNS = {"weapons": "guns"}


@pytest.fixture(scope="module")
def sights():
    return episodes(gunfight(4), "random", 50)[0].observation.reshape(-1, len(SEAT.observation))


def model_of(algorithm=PPO, normalised=False, actions="continuous", **policy):
    """Briefly run, and then shaken so that its actions are far from zero."""
    env = spacegod_env.sb3_vec_env("duel", 4, actions=actions, **GUNS)
    short = {"n_steps": 16} if algorithm in (PPO, A2C) else {"buffer_size": 1000}
    model = algorithm("MlpPolicy", VecNormalize(env) if normalised else env, policy_kwargs=policy, seed=0, **short)
    for weights in model.learn(64).policy.parameters():
        weights.data += 0.05 * torch.randn_like(weights)
    return model


def settings_of(choice, sights):
    controller = find_controller(choice, gunfight().rules)
    assert isinstance(controller, LearnedPilot)
    return np.array(jax.vmap(lambda sight: controller.act(None, sight, None)[0])(sights))


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        (PPO, {}),
        (PPO, {"actions": "discrete"}),
        *((PPO, {"activation_fn": getattr(torch.nn, name), "net_arch": [8] * 6}) for name in ("ELU", "SiLU", "GELU")),
        (A2C, {"activation_fn": torch.nn.LeakyReLU, "net_arch": {"pi": [], "vf": [8]}}),
        (SAC, {}),
        (TD3, {}),
    ],
)
def test_an_sb3_zip_and_a_live_model_give_the_models_own_actions(tmp_path, sights, algorithm, options):
    model = model_of(algorithm, **options)
    model.save(tmp_path / "model.zip")
    actions = model.predict(sights, deterministic=True)[0]
    expected = SEAT.from_discrete(actions) if "actions" in options else actions

    assert np.std(expected) > 0.03
    for choice in str(tmp_path / "model.zip"), model, from_sb3(algorithm.load(tmp_path / "model.zip", model.env)):
        assert np.abs(settings_of(choice, sights) - expected).max() < 1e-4


@pytest.mark.parametrize("algorithm", [PPO, SAC])
def test_a_normalised_model_needs_its_figures_and_keeps_them_in_a_pilot_file_and_in_onnx(tmp_path, sights, algorithm):
    model = model_of(algorithm, normalised=True)
    model.save(tmp_path / "model.zip")
    expected = model.predict(model.env.normalize_obs(sights), deterministic=True)[0]
    loaded = algorithm.load(tmp_path / "model.zip")
    save_pilot(tmp_path / "pilot", spacegod_env.controller(from_sb3(loaded, model.env), "duel", **GUNS).controller)
    session = onnxruntime.InferenceSession(export(tmp_path / "pilot", tmp_path, options=GUNS)[0])

    for choice in model, load_pilot(tmp_path / "pilot", SEAT):
        assert np.abs(settings_of(choice, sights) - expected).max() < 1e-4
    assert np.abs([session.run(None, {"observation": sight})[0] for sight in sights] - expected).max() < 1e-4
    for choice in tmp_path / "model.zip", loaded:
        with pytest.raises(SpaceGodError, match="learned under a VecNormalize"):
            settings_of(choice, sights)


def test_a_model_that_jax_cannot_run_is_refused_as_a_zip_and_runs_on_the_host_when_live(tmp_path, sights):
    model = model_of(activation_fn=torch.nn.Softsign)
    model.save(tmp_path / "model.zip")

    action, _ = spacegod_env.controller(model, "duel", **GUNS).predict(sights[0])

    assert np.allclose(action, model.predict(sights[0], deterministic=True)[0])
    with pytest.raises(SpaceGodError, match=r"Softsign.*from_sb3"):
        settings_of(tmp_path / "model.zip", sights)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def rezipped(path, **members):
    with zipfile.ZipFile(path) as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in contents.items():
            archive.writestr(name, members.get(name.replace(".", "_"), data))


def test_opening_a_zip_runs_none_of_its_code(tmp_path, sights):
    from stable_baselines3.common.save_util import data_to_json

    model, path, trap = model_of(), tmp_path / "model.zip", Trap(tmp_path / "sprung")
    model.save(path)
    with zipfile.ZipFile(path) as archive:
        data = json.loads(archive.read("data")) | json.loads(data_to_json({"extra": trap}))
    rezipped(path, data=json.dumps(data))
    settings_of(path, sights)
    torch.save({"weight": trap}, tmp_path / "trap")
    rezipped(path, policy_pth=(tmp_path / "trap").read_bytes())

    with pytest.raises(SpaceGodError, match="not plain tensors"):
        settings_of(path, sights)
    assert not trap.path.exists()
    pickle.loads(pickle.dumps(trap))
    assert trap.path.exists()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-200]), "cut short"),
        (lambda path: rezipped(path, data=b"{"), "cannot use .* as an SB3 model"),
        (lambda path: rezipped(path, policy_pth=b""), "cannot use .* as an SB3 model"),
        (lambda path: None, "takes 45 observations and gives 9 actions, and this seat has 62 and 15"),
    ],
)
def test_a_damaged_zip_or_one_that_does_not_fit_is_refused_with_the_reason(tmp_path, damage, message):
    model_of().save(tmp_path / "model.zip")
    damage(tmp_path / "model.zip")

    with pytest.raises(SpaceGodError, match=message):
        spacegod_env.make("duel", opponent=tmp_path / "model.zip")


class Counter:
    """Remembers how many decisions it has made in its episode."""

    def __init__(self):
        self.seen, self.controller = [], print  # a part of its own, whatever it is called

    def predict(self, observation, memory):
        self.seen.append(memory)
        return orders(throttle=1), (memory or 0) + 1


class ControllerCounter(Counter):
    def start(self, key):
        return None

    def act(self, memory, observation, mask):
        return self.predict(observation, memory)


@pytest.mark.parametrize("kind", [Counter, ControllerCounter])
def test_a_python_object_has_a_memory_for_each_environment_which_ends_with_its_episode(kind):
    counter = kind()
    envs = gymnasium.make_vec("SpaceGod/Duel-v0", 2, opponent=counter, autoreset_mode="disabled", **GUNS)
    envs.reset(seed=0)
    for decision in range(4):
        envs.step(envs.action_space.sample())
        if decision == 1:
            envs.reset(options={"reset_mask": np.array([False, True])})

    assert counter.seen == [None, None, 1, 1, 2, None, 3, 1]


def test_through_predict_a_python_objects_memory_is_the_callers_to_keep_and_to_use_again(sights):
    pilot = spacegod_env.controller(Counter(), "duel", **GUNS)

    assert [pilot.predict(sights[0], memory)[1] for memory in (None, 5, 5)] == [1, 6, 6]


@pytest.mark.parametrize("actions", ["continuous", "discrete"])
def test_a_function_answers_in_the_tasks_own_actions_and_flies_as_its_twin_in_jax_does(actions):
    action = SEAT.to_discrete(orders()) if actions == "discrete" else orders()
    options = GUNS | {"actions": actions, "max_steps": 150}

    hosted, twin = (evaluate("duel", first, "scripted:0", 8, options=options) for first in (lambda _: action, "idle"))

    assert (hosted.losses, hosted.mean_seconds) == (twin.losses, twin.mean_seconds)
    assert 0 < hosted.mean_seconds < 15


def test_a_python_objects_mistakes_are_raised_as_they_are_and_pure_jax_refuses_it():
    answers = iter([[0, 0], orders(yaw=np.nan)])
    env = gymnasium.make("SpaceGod/Duel-v0", opponent=lambda observation: next(answers), **GUNS)
    env.reset()

    for error, message in (SpaceGodError, "answer with 9 numbers"), (SpaceGodError, "NaN"), (StopIteration, None):
        with pytest.raises(error, match=message):
            env.unwrapped.step(orders())
    with pytest.raises(SpaceGodError, match="only through the Python adapters"):
        gunfight(opponent=Counter())


@pytest.mark.parametrize(("task", "skill"), [("duel", 0.6), ("furball", 1.0)])
def test_onnx_runtime_reproduces_the_test_vectors_with_its_own_memory(tmp_path, task, skill):
    model, *documents = export(f"learned:{skill}", tmp_path, task)
    manifest, vectors = (json.loads(path.read_bytes()) for path in documents)
    session, memory = onnxruntime.InferenceSession(model), None

    for decision in vectors["decisions"]:
        inputs = {name: np.float32(value) for name, value in decision["inputs"].items()}
        begins = decision["inputs"]["memory"] == manifest["first_memory"]
        action, memory = session.run(None, inputs if begins else inputs | {"memory": memory})

        assert np.abs(action - decision["outputs"]["action"]).max() < 1e-4
    assert np.std([decision["outputs"]["action"][0] for decision in vectors["decisions"]]) > 0.1
    assert (manifest["decisions_per_second"], manifest["skill"]) == (10, [np.float32(skill)])
    with pytest.raises(SpaceGodError, match="exists"):
        export("ace", tmp_path)


def test_the_test_vectors_lead_from_raw_ship_states_to_the_observation_by_the_manifests_conventions(tmp_path):
    from scipy.spatial.transform import Rotation

    manifest, vectors = (json.loads(path.read_bytes()) for path in export("learned:0.6", tmp_path)[1:])

    for decision in vectors["decisions"]:
        fields = zip(manifest["observation"], decision["inputs"]["observation"], strict=True)
        seen, state = {field["name"]: value * field["scale"] for field, value in fields}, decision["state"]
        own, target = np.transpose([state[f"body.position.{axis}"] for axis in "xyz"])
        offset = Rotation.from_quat([state[f"body.attitude.{part}"][0] for part in "xyzw"]).inv().apply(target - own)

        assert np.allclose(
            [seen[f"target.direction.{axis}"] * seen["target.distance"] for axis in "xyz"], offset, atol=0.1
        )


def test_the_onnx_example_flies_as_well_as_the_pilot_that_it_came_from(tmp_path):
    export("learned:0.6", tmp_path)
    pilot = runpy.run_path(Path(__file__).parents[1] / "examples" / "onnx_pilot.py")["OnnxPilot"](tmp_path)

    assert 0.38 < evaluate("duel", pilot, "learned:0.6", 200, options={"max_steps": 400}).score < 0.62
