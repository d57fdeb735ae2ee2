"""Command matters. benchmarks/fleets.py measures the same on more battles."""

import json
from dataclasses import replace
from pathlib import Path

import jax
import numpy as np
import pytest

import spacegod_env
from rigs import episodes
from spacegod_agents import DialCaptain, load_pilot, save_pilot
from spacegod_agents.dials import even_rungs
from spacegod_agents.pilot_file import how_trained
from spacegod_agents.source import SHIPPED
from spacegod_env import SpaceGodError
from spacegod_env.api.controllers import find_controller, fingerprint
from spacegod_env.cli.main import main
from spacegod_training.battles import fight, scenario_file, shipped_scenarios
from spacegod_training.recipe import Recipe, recipe_table
from spacegod_training.school import Trainer

ROOT = Path(__file__).parents[1]


def score(blue, red, battles=240):
    return fight(blue, red, battles, task="broadside").score


@pytest.mark.compiler("some")
def test_skill_tells_between_equal_ships():
    assert score("scripted:1", "scripted:0") >= 0.8
    assert score("scripted:1", "scripted:0.5") > 0.7 < score("scripted:0.5", "scripted:0")
    assert 0.4 < score("scripted:1", "scripted:1") < 0.6


@pytest.mark.compiler("some")
@pytest.mark.parametrize("habit", ["bearing", "angling", "bracing", "focus"])
def test_a_captain_without_a_habit_loses_to_one_with_it(habit):
    assert score(f"scripted:1:no-{habit}", "scripted:1") < 0.45


@pytest.mark.compiler("some")
def test_the_learned_captain_beats_the_script_and_its_dial_rises():
    scores = [score(f"learned:{skill}", "scripted:0.7") for skill in (0, 0.5, 1)]

    assert score("ace", "scripted:1") >= 0.65
    assert scores[0] + 0.1 < scores[1] < scores[2] - 0.1


@pytest.mark.compiler("some")
def test_a_skilled_admiral_beats_one_who_gives_no_orders():
    assert fight("scripted:1", "scripted:0", 64, task="admiral").score > 0.65


def test_a_learned_captain_with_no_habit_is_the_scripted_rookie():
    task = spacegod_env.make("broadside", 2)
    raw = replace(find_controller("rookie", task.rules), remap=even_rungs())
    (_, learned, _), (_, scripted, _) = (episodes(task, each, 50) for each in (raw, "scripted:0"))

    assert np.abs(scripted).max() == 1
    assert np.allclose(learned, scripted, atol=1e-3)


@pytest.mark.parametrize("recipe", ["captain", "strike"])
def test_what_is_shipped_is_what_its_recipe_makes(recipe):
    made, written = how_trained(SHIPPED.with_stem(recipe)), Recipe.parse(recipe_table(recipe), recipe)

    assert Recipe.parse(made["recipe"], "shipped") == written
    assert made["steps"] >= written.steps


def test_the_pilot_that_makes_runs_is_the_duellist_with_a_second_network(tmp_path):
    duellist, striker = (find_controller("ace", spacegod_env.make(task).rules) for task in ("duel", "strike"))
    save_pilot(tmp_path / "pilot", striker)

    assert duellist.runner is None
    assert fingerprint((duellist.network, duellist.remap)) == fingerprint((striker.network, striker.remap))
    assert fingerprint(load_pilot(tmp_path / "pilot", striker.seat).runner) == fingerprint(striker.runner)
    assert jax.tree.leaves(striker.runner)


def test_a_captain_and_a_pilot_cannot_take_each_others_seats():
    helm, cockpit = (spacegod_env.make(task).seat for task in ("broadside", "duel"))

    assert isinstance(load_pilot(SHIPPED.with_stem("captain"), helm), DialCaptain)
    for path, seat in (SHIPPED, helm), (SHIPPED.with_stem("captain"), cockpit):
        with pytest.raises(SpaceGodError, match="the seat needs a"):
            load_pilot(path, seat)
    with pytest.raises(SpaceGodError, match="use scripted:S"):
        spacegod_env.make("admiral", opponent="ace")


def test_the_curriculum_grows_the_fleets_from_2_to_10_with_one_compilation(caplog):
    table = recipe_table(str(ROOT / "examples" / "fleet_curriculum.toml"))
    table["scenario"]["max_steps"] = 2
    trainer = Trainer(Recipe.parse(table | {"steps": 48, "envs": 2, "rollout": 4, "minibatches": 1}, "curriculum"))
    school, sizes = trainer.begin(), []
    with jax.log_compiles():
        for _ in range(trainer.recipe.updates):
            school, _ = trainer.bout(school)
            sizes.append(np.asarray(school.classrooms[0].state.standing.alive)[:10, 0].sum())

    assert sizes == [2, 4, 5, 7, 9, 10]
    assert sum(message.startswith("Compiling jit(play)") for message in caplog.messages) == 1


@pytest.mark.parametrize("name", shipped_scenarios())
def test_a_shipped_scenario_is_accepted(name):
    assert set(spacegod_env.make("fleet-battle", scenario=scenario_file(name.upper())).teams) == {0, 1}


def test_the_battle_command_accounts_for_every_ship(monkeypatch, capsys):
    line = "spacegod battle benchmark-small --red scripted:0 --battles 3 --json"
    monkeypatch.setattr("sys.argv", line.split())
    with pytest.raises(SystemExit):
        main()
    report = json.loads(capsys.readouterr().out)
    blue, red = report["sides"].values()

    assert (report["wins"], report["episodes"]) == (3, 3)
    assert [sum(side["ships"].values()) for side in (blue, red)] == pytest.approx([3, 3])
    assert red["ships"]["in action"] == 0 < blue["ships"]["in action"]
    assert sum(blue["damage"].values()) > sum(red["damage"].values()) > 0
    assert blue["damage"]["heavy_laser"] > 0
