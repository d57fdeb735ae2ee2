"""The shipped pilot. benchmarks/dial.py measures the same rules on more duels."""

import json
import subprocess
import sys
import zipfile
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import jax
import numpy as np
import pytest

import spacegod_env
from rigs import ARMED, KEY, episodes, field, orders, python, stunt, vector
from spacegod_agents.dial.hands import carry_out
from spacegod_agents.dial.mind import INTENTS, fresh_mind
from spacegod_agents.dial.senses import sense, view_from
from spacegod_agents.pilot_file import how_trained
from spacegod_agents.source import SHIPPED
from spacegod_env.api.controllers import find_controller, fingerprint
from spacegod_env.core.vectors import Quat, Vec3
from spacegod_env.dogfight.doctrine.habits import STYLES
from spacegod_training.evaluation import evaluate
from spacegod_training.recipe import Recipe, recipe_table
from spacegod_training.tournament import tournament

ROOT = Path(__file__).parents[1]
STORED = ROOT / "tests" / "shipped_actions.json"
DUELS = 960


def score(first, second, **options):
    return evaluate("duel", first, second, DUELS, options=options)


def test_the_shipped_pilot_is_small_and_is_what_the_league_recipe_makes():
    made, recipe = how_trained(SHIPPED), Recipe.parse(recipe_table("league"), "league")

    assert SHIPPED.stat().st_size < 2_000_000
    assert Recipe.parse(made["recipe"], "shipped") == recipe
    assert made["steps"] >= recipe.steps


def test_the_pilot_loads_from_the_wheel_and_reproduces_stored_actions(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path)

    where, actions = python(
        f"""
import json, pathlib, spacegod_agents, spacegod_env
stored, actions = json.loads(pathlib.Path({str(STORED)!r}).read_text()), {{}}
for name in stored["actions"]:
    pilot, memory = spacegod_env.controller(name, "duel", seed=0), None
    for observation in stored["observations"]:
        action, memory = pilot.predict(observation, memory)
        actions.setdefault(name, []).append(action.tolist())
print(spacegod_agents.__file__, json.dumps(actions), sep="\\n")
""",
        cwd=tmp_path,
    ).splitlines()

    assert Path(where).is_relative_to(tmp_path)
    for name, stored in json.loads(STORED.read_text())["actions"].items():
        assert np.allclose(json.loads(actions)[name], stored, atol=1e-3)


def test_rookie_and_ace_are_the_ends_of_the_dial_in_any_letter_case():
    rules = spacegod_env.make("duel").rules
    rookie, ace, bottom, top = (find_controller(name, rules) for name in ("Rookie", " ACE", "learned:0", "Learned: 1"))

    assert fingerprint(rookie) == fingerprint(bottom) != fingerprint(top) == fingerprint(ace)


@pytest.mark.compiler("some")
@pytest.mark.parametrize(("lower", "upper"), list(pairwise(np.linspace(0, 1, 11).round(1))))
def test_every_tenth_of_skill_beats_the_one_below_with_few_draws(lower, upper):
    result = score(f"learned:{upper}", f"learned:{lower}")

    assert result.score_ci95[0] > 0.5
    assert result.draws < 0.2 * DUELS


@pytest.mark.compiler("some")
@pytest.mark.parametrize("speed", [0.5, 2])
@pytest.mark.parametrize("turn", [0.5, 2])
def test_skill_still_tells_in_a_hull_of_half_or_twice_the_speed_and_turn_rate(speed, turn):
    params = {"top_speed": 420 * speed, "turn_rate": 2.9 * turn}

    for lower, upper in pairwise([0, 0.5, 1]):
        assert score(f"learned:{upper}", f"learned:{lower}", params=params).score > 0.6


@pytest.mark.compiler("some")
@pytest.mark.parametrize("style", STYLES)
def test_the_ace_beats_the_scripted_ace_in_every_style(style):
    assert score("ace", f"scripted:1:{style}").score >= 0.8


@pytest.mark.compiler("some")
@pytest.mark.parametrize(("rival", "least"), [("rookie", 0.95), ("idle", 0.98), ("fleeing", 0.98)])
def test_the_ace_kills_a_rookie_and_a_target_that_sits_or_runs(rival, least):
    assert score("ace", rival).wins >= least * DUELS


@pytest.mark.compiler("some")
def test_the_fleeing_pilot_outruns_a_rookie_and_keeps_inside_the_arena():
    step, settings, _ = episodes(spacegod_env.make("duel", 128, opponent="idle"), "fleeing", 900)
    seen = step.observation[100:, :, 0]

    assert np.median(np.linalg.norm(vector(seen, "flight.velocity", ARMED), axis=-1)) > 500
    assert (field(seen, "health.hull", ARMED) > 0.99).mean() > 0.98
    assert (settings[..., ARMED.action.names.index("gun.fire")] < 0).all()
    assert score("fleeing", "scripted:0").draws > 0.5 * DUELS


@pytest.mark.compiler("some")
def test_the_rookie_is_a_believable_beginner():
    result = tournament("duel", ["rookie"], DUELS)
    learned, scripted = result.standings

    assert abs(learned.rating) < 100
    assert learned.flying.head_on_passes > 1
    assert learned.flying.closest_pass > 150
    assert learned.flying.collisions < 0.01
    assert learned.flying.twitches < 1.5 * scripted.flying.twitches
    assert score("rookie", "idle").wins > 0.95 * DUELS


@pytest.mark.compiler("some")
def test_against_the_reference_pilot_the_rookie_goes_down_in_seconds_and_the_ace_does_not():
    rookie, ace = score("reference", "rookie"), score("reference", "ace")

    assert rookie.score > 0.7 > 0.3 > ace.score
    assert rookie.mean_seconds < 10


@pytest.mark.parametrize(("skill", "late"), [(0, 3), (0.67, 1), (1, 0)])
def test_a_decision_reaches_the_controls_later_the_lower_the_skill(skill, late):
    view = view_from(ARMED, spacegod_env.make("duel").reset(KEY)[1].observation[0, 0])
    flat_out = np.float32([name == "intent.throttle" for name in INTENTS.names])
    hands = jax.jit(lambda mind, skill: carry_out(mind, view, flat_out, skill, np.full(2, 0.5), ARMED))
    mind, throttles = fresh_mind(ARMED), []
    for _ in range(5):
        action, mind = hands(mind, np.float32(skill))
        throttles.append(action[ARMED.action.names.index("helm.throttle")])

    assert np.allclose(throttles, np.arange(5) >= late, atol=0.02)


def test_what_the_network_sees_does_not_depend_on_the_ships_bank():
    task = spacegod_env.make("duel", 64)
    state, _ = task.reset(KEY)
    banked = state.world.body.attitude @ Quat.turning(Vec3.full((), x=0.8)).unit()
    states = state, replace(state, world=replace(state.world, body=replace(state.world.body, attitude=banked)))
    seen = [task.restart(each, np.zeros(64, bool))[1].observation[:, 0] for each in states]

    senses = [jax.vmap(lambda sight: sense(fresh_mind(ARMED), view_from(ARMED, sight), 1.0))(each) for each in seen]

    assert np.abs(seen[0] - seen[1]).max() > 0.5
    assert np.abs(senses[0] - senses[1]).max() < 0.05


def test_each_seat_of_a_wing_flies_at_its_own_skill_and_obeys_its_lead():
    skills = np.tile([[0, 1], [1, 0]], (32, 1))
    wing = {"blue": "3 fighter", "red": "1 fighter", "allies": "learned:0.5"}
    seat, harmless = spacegod_env.make("furball", **wing).seat, {"gun_damage": 0, "missile_damage": 0}
    params = harmless | {"allies_skill": skills, "arena_radius": 20_000}
    task = spacegod_env.make("furball", 64, opponent=stunt(1, seat, throttle=0.3), params=params, **wing)

    @jax.jit
    def wingmen(action):
        def decide(state, _):
            state, _ = task.advance(state, np.ones(task.action_shape) * action[None, None])
            return state, state.sight["allies"].T

        return jax.lax.scan(decide, task.reset(KEY)[0], length=400)[1][150:]

    formed, loose = (wingmen(orders(seat, throttle=0.5, yaw=0.03, **order)) for order in ({"wing_form_up": 1}, {}))
    sliding = np.linalg.norm(vector(loose, "flight.velocity", seat)[..., 1:], axis=-1).mean(axis=0)

    assert np.median(np.linalg.norm(vector(formed, "wing.station", seat), axis=-1)) < 100
    assert np.median(np.linalg.norm(vector(loose, "wing.station", seat), axis=-1)) > 500
    assert sliding[skills == 1].mean() > 2 * sliding[skills == 0].mean()


@pytest.mark.compiler("some")
def test_learned_pirates_fly_at_their_drawn_skills_which_the_opponents_own_raises():
    params = {"opponent_skill": np.arange(256) % 2, "lawlessness": 0.5}
    task = spacegod_env.make("hunted", 256, opponent="rookie", params=params)

    won = episodes(task, "scripted:1", 1200)[0].outcome[-1, :, 0] > 0

    assert won[::2].mean() > won[1::2].mean() + 0.3


if __name__ == "__main__":
    seen = episodes(spacegod_env.make("duel", opponent="scripted:1"), "ace", 40)[0].observation[::5, 0, 0]
    stored = {"observations": seen.astype(float).round(3).tolist(), "actions": {}}
    for name in "rookie", "learned:0.5", "ace":
        pilot, memory = spacegod_env.controller(name, "duel", seed=0), None
        for observation in stored["observations"]:
            action, memory = pilot.predict(observation, memory)
            stored["actions"].setdefault(name, []).append(action.astype(float).round(4).tolist())
    STORED.write_text(json.dumps(stored) + "\n")
