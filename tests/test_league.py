"""League training: rooms, the pool, exploiters, and several machines."""

import json
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import replace

import jax
import numpy as np
import pytest

import toy
from spacegod_agents import DialPilot, load_pilot
from spacegod_env import SpaceGodError
from spacegod_env.api.controllers import find_controller, fingerprint
from spacegod_training import league
from spacegod_training.dial_drill import SKILL
from spacegod_training.evaluation import evaluate
from spacegod_training.recipe import Recipe, recipe_table
from spacegod_training.runs import Run
from spacegod_training.school import Trainer
from spacegod_training.training import claim, train

SMALL = {"task": toy.ID, "steps": 40 * 2048, "envs": 64, "rollout": 16, "minibatches": 4, "hidden": [8]}
SEASONS = SMALL | {"rooms": [{"copies": 2}], "league": {"seasons": 2, "snapshots": 2, "exploiting": 0.25}}


def trainer_for(table):
    return Trainer(Recipe.parse(table, "recipe"))


@pytest.fixture(scope="module")
def seasons():
    """The trainer, and the school before each of its 40 updates and after the last."""
    trainer = trainer_for(SEASONS)
    schools = [trainer.begin()]
    while schools[-1].updates < trainer.recipe.updates:
        schools.append(trainer.bout(schools[-1])[0])
    return trainer, schools


def test_an_exploiter_starts_from_the_learner_which_waits_and_then_goes_on_from_where_it_was(seasons):
    trainer, schools = seasons
    learning, champion = (
        [fingerprint(of(school)) for school in schools]
        for of in (lambda s: s.learner.policy.actor, lambda s: trainer.pilot(s).network)
    )

    assert [update for update in range(40) if trainer.league.exploiting(update)] == [20, 21, 22, 23, 24]
    assert len({learning[20], learning[25], *champion[20:26]}) == 1
    assert len(set(learning[20:25])) == 5


def test_past_versions_and_exploiters_join_the_pool_and_their_results_are_kept(seasons):
    _, schools = seasons
    standings = schools[-1].standings
    members = [fingerprint(league.rival(standings, place)) for place in range(standings.members)]
    past = [fingerprint(schools[update].learner.policy.actor) for update in (10, 20, 30, 40)]

    assert [member in past for member in members] == [True, True, False, True, True]
    assert (standings.played[:2] > 0).all()
    assert (standings.scored <= standings.played).all()


def test_half_of_its_rivals_are_itself_and_the_rest_are_mostly_those_that_beat_it(seasons):
    trainer, schools = seasons
    standings = replace(schools[25].standings, played=np.full(6, 1000.0), scored=np.array([900, 500, 100, 0, 0, 0.0]))
    dice = np.random.default_rng(0)
    drawn = [trainer.league.draw(standings, 30, dice) for _ in range(4000)]

    assert drawn.count(None) == pytest.approx(2000, abs=100)
    assert set(drawn) == {None, 0, 1, 2}
    assert drawn.count(2) > 2 * drawn.count(1) > 20 * drawn.count(0)
    assert {trainer.league.draw(standings, 22, dice) for _ in range(50)} == {None}


def test_a_league_learns_and_its_pilot_can_be_a_guest_in_the_next(tmp_path):
    trainer = trainer_for(SEASONS | {"steps": 400_000, "learning_rate": 0.01})
    claim(trainer, Run(tmp_path), resume=False)
    train(trainer, Run(tmp_path))

    assert evaluate(toy.ID, tmp_path, "idle").score > 0.85
    standings = trainer_for(SEASONS | {"league": {"guests": [str(tmp_path)]}}).begin().standings
    assert standings.members == 1
    assert fingerprint(league.rival(standings, 0)) == fingerprint(load_pilot(tmp_path, toy.Candles.seat).network)


def test_rooms_of_different_fields_need_a_dial():
    with pytest.raises(SpaceGodError, match="same fields"):
        trainer_for({"task": "duel", "rooms": [{}, {"task": "furball"}]})


def test_the_shipped_recipe_deals_every_class_skill_and_a_range_of_hulls_but_never_one_style():
    trainer, dice = trainer_for(recipe_table("league")), np.random.default_rng(0)
    actor = find_controller("ace", trainer.rooms[0].drill.task.rules).network
    dealt = [room.deal(actor, False, 0.0, dice).task for room in trainer.rooms]
    speed, skill = (np.concatenate([task.params[name].ravel() for task in dealt[:3]]) for name in ("top_speed", SKILL))
    exploiters = trainer.rooms[0].deal(actor, True, 0.0, dice).task

    assert {name for task in dealt for name in task.rules.lineup.blue} == {
        "interceptor",
        "fighter",
        "heavy_fighter",
        "bomber",
    }
    assert 0.4 * 420 < speed.min() < 0.5 * 420 < 2 * 420 < speed.max() < 2.3 * 420
    assert np.histogram(skill, 10, (0, 1))[0].min() > 10
    assert not {"scripted:1:missile-heavy", "scripted:1:any"} & set(trainer.recipe.scenario["opponent"])
    assert [np.unique(exploiters.params[name]).tolist() for name in ("top_speed", SKILL)] == [[420], [1]]


@pytest.mark.compiler("some")
def test_a_dial_trains_from_the_aces_weights_and_is_calibrated_and_its_file_takes_a_skill(tmp_path):
    table = recipe_table("league")
    trainer = trainer_for(
        table
        | {"start": "ace", "steps": 1, "envs": 64, "learning_rate": 1e-5, "rooms": [], "dial": {"calibration": 240}}
    )
    claim(trainer, Run(tmp_path), resume=False)
    train(trainer, Run(tmp_path))
    rules = trainer.rooms[0].drill.task.rules
    pilot, ace = load_pilot(tmp_path, rules.seat), find_controller("ace", rules)
    moved = max(
        abs(new - old).max() for new, old in zip(*map(jax.tree.leaves, (pilot.network, ace.network)), strict=True)
    )

    assert isinstance(pilot, DialPilot)
    assert 0 < moved < 1e-3
    assert np.allclose(pilot.remap, ace.remap, atol=0.04)
    assert find_controller(f"{tmp_path}:0.25", rules).skill == 0.25


def together(stack, folder, *more):
    """Two machines on loopback, each with a working folder of its own."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        meeting = ["--coordinator", f"127.0.0.1:{probe.getsockname()[1]}", "--machines", "2"]
    (recipe := folder / "candles.toml").write_text(
        f'task = "{toy.ID}"\nsteps = 200_000\nminibatches = 2\nenvs = 128\nhidden = [8]\n[league]'
    )
    program = f"import runpy, spacegod_env.cli.main as cli; runpy.run_path({toy.__file__!r}); cli.main()"
    command = [sys.executable, "-c", program, "train", recipe, "--out", "run", "--json", *meeting, *more]
    processes = []
    for machine in "01":
        (folder / machine).mkdir(exist_ok=True)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        processes.append(
            stack.enter_context(subprocess.Popen([*command, "--machine", machine], cwd=folder / machine, **pipes))
        )
        stack.callback(processes[-1].kill)
    return processes


def weights_from(processes):
    printed = [process.communicate(timeout=600) for process in processes]
    assert [process.returncode for process in processes] == [0, 0], printed
    return [json.loads(out)["weights"] for out, _ in printed]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    with ExitStack() as stack:
        return weights_from(together(stack, tmp_path_factory.mktemp("unbroken")))


def test_two_machines_train_one_policy(unbroken):
    assert unbroken[0] == unbroken[1]


@pytest.mark.parametrize("killed", [0, 1])
def test_killing_a_machine_ends_the_run_with_a_message_and_it_resumes_to_the_same_weights(tmp_path, unbroken, killed):
    with ExitStack() as stack:
        processes = together(stack, tmp_path, "--checkpoint-seconds", "0")
        while processes[0].poll() is None and not (tmp_path / "0/run/curve.png").exists():
            time.sleep(0.05)
        processes[killed].kill()
        err = processes[1 - killed].communicate(timeout=300)[1]

        assert processes[1 - killed].returncode == 2, err
        assert "another machine has stopped; start them all again with --resume" in err
        assert weights_from(together(stack, tmp_path, "--resume")) == unbroken
        assert not (tmp_path / "1/run").exists()
