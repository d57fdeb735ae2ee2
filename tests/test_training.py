import signal

import jax
import numpy as np
import pytest
from jax.flatten_util import ravel_pytree
from safetensors import safe_open

import toy
from rigs import python
from spacegod_env import SpaceGodError
from spacegod_training.drills import Sight
from spacegod_training.evaluation import evaluate, interval
from spacegod_training.ppo import Lesson, Schedule, advantages, loss
from spacegod_training.recipe import Recipe
from spacegod_training.runs import Run, latest_folder, unused_folder
from spacegod_training.school import Trainer
from spacegod_training.training import claim, train

SMALL = {"task": toy.ID, "steps": 30_000, "envs": 64, "rollout": 16, "minibatches": 4, "hidden": [8]}


def trained(folder, resume=False, progress=lambda point: None, **changes):
    trainer = Trainer(Recipe.parse(SMALL | changes, "recipe"))
    claim(trainer, Run(folder), resume)
    return train(trainer, Run(folder), progress=progress)[1]


@pytest.mark.parametrize("actions", ["continuous", "discrete"])
def test_ppo_learns_to_burn_a_candle_slowly(tmp_path, actions):
    trained(tmp_path, scenario={"actions": actions}, learning_rate=0.01, steps=200_000)

    assert evaluate(toy.ID, tmp_path, "idle").score > 0.85


@pytest.mark.parametrize(
    ("changes", "seats", "centralised"),
    [({}, 2, True), ({"briefing": 0}, 2, False), ({"scenario": {"allies": "idle"}}, 1, False)],
)
def test_the_learner_flies_its_whole_side_and_only_then_has_a_centralised_critic(changes, seats, centralised):
    trainer = Trainer(Recipe.parse(SMALL | changes, "recipe"))
    policy = trainer.begin().learner.policy
    calm, stormy = (policy.value(np.ones((seats, 2), np.float32), np.full(4, x, np.float32)) for x in (0, 1))

    assert len(trainer.rooms[0].drill.task.seats) == seats
    assert np.ptp(calm) == 0
    assert (calm != stormy).all() == centralised


def test_a_dead_seat_teaches_nothing():
    recipe = Recipe.parse(SMALL, "recipe")
    policy, playing = Trainer(recipe).begin().learner.policy, np.array([[True, False], [True, True]])

    def gradient(of_the_dead):
        noise = np.where(playing, np.float32([[1, 2], [3, -4]]), np.float32(of_the_dead))
        sight = Sight(np.stack([noise] * 2, -1), np.ones((2, 4)), None, None)
        lesson = Lesson(playing, sight, noise[..., None], -noise, noise, noise)
        return ravel_pytree(jax.grad(loss, has_aux=True)(policy, lesson, Schedule.at(0, recipe, False), recipe)[0])[0]

    assert gradient(0).any()
    assert np.array_equal(gradient(0), gradient(7))


def test_the_teacher_is_imitated_at_first_and_then_forgotten(tmp_path):
    def distance(steps):
        last = trained(
            tmp_path / str(steps),
            teacher="idle",
            imitation_weight=100,
            steps=200_000,
            imitation_steps=steps,
            learning_rate=0.01,
        )
        return last["imitation_loss"]

    assert distance(10**9) < 0.01 < 0.3 < distance(5_000)


def test_a_time_limit_is_bootstrapped_and_a_death_is_not():
    flags = np.array([[True, False, False]])
    endings = np.zeros((1, 3), np.float32), flags, np.roll(flags, 1)

    found = advantages(*endings, np.float32([[2] * 3, [10] * 3]), Recipe.parse(SMALL | {"discount": 0.5}, "recipe"))

    assert np.allclose(found, [[0 - 2, 1 - 2, 5 - 2]])


@pytest.mark.parametrize("more", [{"teacher": "random"}, {"league": {"seasons": 3}, "vary": {"burn": [0.5, 2]}}])
def test_an_interrupted_run_resumes_to_the_very_same_pilot(tmp_path, more):
    def interrupt(point):
        if point["steps"] > 10_000:
            signal.raise_signal(signal.SIGINT)

    whole = trained(tmp_path / "whole", **more)
    with pytest.raises(KeyboardInterrupt):
        trained(tmp_path / "parts", progress=interrupt, **more)
    seen = []
    parts = trained(tmp_path / "parts", resume=True, progress=seen.append, **more)

    assert seen[0]["steps"] > 11_000
    assert parts == whole
    for name in "pilot.safetensors", "checkpoint.safetensors":
        assert checksum(tmp_path / "parts" / name) == checksum(tmp_path / "whole" / name)


def checksum(path):
    with safe_open(path, "numpy") as file:
        return file.metadata()["sha256"]


def test_a_run_is_never_overwritten_shared_or_resumed_with_changes(tmp_path):
    trained(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}

    with pytest.raises(SpaceGodError, match="is in use"):
        trained(tmp_path)
    with pytest.raises(SpaceGodError, match=r"recipe\.seed was 0 and is now 1"):
        trained(tmp_path, resume=True, seed=1)
    with pytest.raises(SpaceGodError, match="no run to resume"):
        trained(tmp_path / "missing", resume=True)
    with Run(tmp_path).held(), pytest.raises(SpaceGodError, match="another process"):
        trained(tmp_path, resume=True)
    assert {path: path.read_bytes() for path in tmp_path.glob("*.*")} == before


def test_a_resume_leaves_the_pilot_alone_when_the_checkpoint_is_gone_or_another_runs(tmp_path):
    for seed in 0, 1:
        trained(tmp_path / str(seed), seed=seed)
    pilot = Run(tmp_path / "0").pilot.read_bytes()
    (tmp_path / "0" / "checkpoint.safetensors").rename(tmp_path / "1" / "checkpoint.safetensors")

    with pytest.raises(SpaceGodError, match="is missing"):
        trained(tmp_path / "0", resume=True)
    with pytest.raises(SpaceGodError, match="belongs to another run"):
        trained(tmp_path / "1", resume=True, seed=1)
    assert Run(tmp_path / "0").pilot.read_bytes() == pilot


def test_a_resume_refuses_an_opponent_file_that_has_changed(tmp_path):
    rival = tmp_path / "rival.safetensors"
    for seed in 0, 1:
        trained(tmp_path / str(seed), seed=seed)
    rival.write_bytes(Run(tmp_path / "0").pilot.read_bytes())
    trained(tmp_path / "run", scenario={"opponent": str(rival)})
    rival.write_bytes(Run(tmp_path / "1").pilot.read_bytes())

    with pytest.raises(SpaceGodError, match=r"controllers\.opponent was"):
        trained(tmp_path / "run", resume=True, scenario={"opponent": str(rival)})


def test_default_folders_are_numbered(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(11):
        unused_folder("duel").mkdir(parents=True)
    (tmp_path / "runs" / "duel").rmdir()

    assert (latest_folder("duel").name, unused_folder("duel").name) == ("duel-11", "duel-12")


def test_training_uses_every_device():
    assert Trainer(Recipe.parse(SMALL, "recipe")).mesh.size == 2


def test_swapping_sides_cancels_the_better_side():
    result = evaluate(toy.ID, "idle", "idle", 1000, options={"params": {"red.burn": 0.2}})

    assert (result.wins, result.losses, result.draws, result.score) == (500, 500, 0, 0.5)


@pytest.mark.parametrize("episodes", [1, 7, 5001])
def test_every_episode_asked_for_is_counted_once(episodes):
    result = evaluate(toy.ID, "idle", "random", episodes, options={"params": {"red.burn": 0.2}})

    assert (result.wins, result.losses, result.draws) == ((episodes + 1) // 2, episodes // 2, 0)
    assert result.score_ci95[0] <= result.score <= result.score_ci95[1]


def test_an_evaluation_depends_on_its_seed_and_not_on_the_cores():
    def wins(seed):
        return evaluate(toy.ID, "idle", "random", 5001, seed).wins

    on_one_core = python("""
import jax, toy
jax.config.update("jax_num_cpu_devices", 1)
from spacegod_training.evaluation import evaluate
print(evaluate(toy.ID, "idle", "random", 5001, 0).wins)
""")

    assert int(on_one_core) == wins(0) != wins(1)


@pytest.mark.parametrize("chance", [0.5, 0.9, 0.99])
def test_the_interval_covers_the_true_score_even_when_a_start_decides_both_games(chance):
    samples = np.random.default_rng(0).random((2000, 100)) < chance

    low, high = np.transpose([interval(np.repeat(sample, 2).astype(float), games=2) for sample in samples])

    assert np.mean((low <= chance) & (chance <= high)) > 0.93
    assert np.mean(high - low) < 0.2
