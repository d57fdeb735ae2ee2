"""Race, Dock and Orbit."""

import runpy
from dataclasses import replace
from pathlib import Path

import gymnasium
import jax
import numpy as np
import pytest

import spacegod_env
from helm import vec
from rigs import KEY, episodes, xyz
from spacegod_env import SpaceGodError
from spacegod_env.flight.roster import HULLS
from spacegod_training.evaluation import evaluate_solo

EXAMPLES = Path(__file__).parents[1] / "examples"
TRIALS = ["race", "dock", "orbit"]


def success(task, controller="scripted:1", **options):
    return evaluate_solo(task, controller, episodes=64, options=options)


def one_step(name, position, velocity, goal=lambda goal: goal, **options):
    """Drift for one decision from a place chosen by hand."""
    task = spacegod_env.make(name, law="newtonian", **options)
    state, _ = task.reset(KEY)
    world = state.world
    craft = replace(world.craft, body=replace(world.craft.body, position=vec(*position), velocity=vec(*velocity)))
    return task.advance(
        replace(state, world=replace(world, craft=craft, goal=goal(world.goal))), np.zeros(task.action_shape)
    )


@pytest.mark.parametrize("task", TRIALS)
@pytest.mark.parametrize("ship", ["fighter", "freighter", "destroyer", str(EXAMPLES / "cutter.toml")])
def test_the_script_succeeds_in_light_heavy_and_home_made_hulls(task, ship):
    assert success(task, ship=ship).success_rate >= 0.9


@pytest.mark.parametrize(
    ("task", "law"), [(task, "newtonian") for task in TRIALS] + [("race", "drag"), ("dock", "drag")]
)
def test_the_script_succeeds_under_any_law(task, law):
    assert success(task, law=law).success_rate >= 0.9


@pytest.mark.parametrize("task", TRIALS)
def test_skill_improves_the_measure_and_chance_does_not_succeed(task):
    rookie, ace = success(task, "scripted:0"), success(task)

    assert rookie.success_rate >= 0.9
    assert ace.measure_mean < rookie.measure_mean
    assert success(task, "random").success_rate < 0.05
    assert success(task, "idle").measure_mean is None


@pytest.mark.parametrize("task", TRIALS)
def test_every_hull_in_the_roster_is_accepted(task):
    for ship in HULLS:
        assert spacegod_env.make(task, ship=ship).max_steps > 100


@pytest.mark.parametrize("task", TRIALS)
def test_no_way_of_not_finishing_pays_as_well_as_the_script_and_all_failures_pay_alike(task):
    batch = spacegod_env.make(task, 64)

    def earned(pilot):
        steps = episodes(batch, pilot, batch.max_steps)[0]
        return steps.reward.sum(axis=0)[:, 0], steps.outcome[-1, :, 0]

    (script, _), (idle, _), (chance, outcome) = earned("scripted:0"), earned("idle"), earned("random")
    began = np.asarray(batch.reset(KEY)[0].world.progress[0])

    assert (script > np.maximum(idle, chance)).mean() > 0.9
    assert np.allclose((chance + 1 + batch.rules.weights["progress"] * began)[outcome < 0], 0, atol=1e-3)


@pytest.mark.parametrize(("aside", "speed", "passed"), [(0, 100, 1), (62, 9000, 1), (64, 100, 0), (0, 10, 0)])
def test_a_ring_is_passed_by_crossing_its_disc_at_any_speed(aside, speed, passed):
    state, _ = one_step("race", (-5, aside, 0), (speed, 0, 0), lambda gate: replace(gate, centre=vec(), facing=vec(1)))

    assert state.world.goal.passed == passed


def test_the_course_bends_in_three_dimensions_by_about_60_degrees():
    gate = spacegod_env.make("race", 4096).reset(KEY)[0].world.goal

    assert np.degrees(np.arccos(gate.facing.dot(gate.onward))).mean() == pytest.approx(60, abs=3)
    assert xyz(gate.onward).std(axis=(0, 1)).min() > 0.4


def test_several_hulls_race_the_same_course_and_each_finishes_in_its_own_time():
    task = spacegod_env.make("race", ship=["heavy_fighter", "fighter", "bomber"])

    steps, _, _ = episodes(task, "scripted:1", task.max_steps)
    finish = steps.terminated[:, 0].argmax(axis=0)
    ends = steps.global_state[finish, 0].reshape(3, 3, -1)[range(3), range(3), :3] * 3000

    assert (steps.outcome[-1] == 1).all()
    assert len(set(finish)) == 3
    assert steps.done[:, 0].argmax() == finish.max()
    assert np.ptp(ends, axis=0).max() < 250


@pytest.mark.parametrize(
    ("gap", "closing", "outcome"), [(15, 2, 1), (25, 2, 0), (15, 4, 0), (0.5, 100, -1), (7000, 0, -1)]
)
def test_the_latch_holds_close_and_slow_and_a_strike_or_straying_fails(gap, closing, outcome):
    _, step = one_step("dock", (159 + gap, 0, 0), (-closing, 0, 0), lambda station: replace(station, velocity=vec()))

    assert step.outcome == outcome


@pytest.mark.parametrize(
    ("height", "share", "climb", "held"),
    [(2000, 1, 0, True), (2060, 1, 0, False), (2000, 0.9, 0, False), (2000, 1, 9, False)],
)
def test_the_hold_counts_only_on_the_ring_at_orbital_speed(height, share, climb, held):
    def ring(goal):
        return replace(goal, radius=goal.radius * 0 + 2000, held=goal.held + 9.9)

    state, step = one_step("orbit", (height, 0, 0), (climb, 0, share * np.sqrt(13.75e6 / height)), ring)

    assert (step.outcome == 1, state.world.goal.held > 0) == (held, held)


def test_touching_the_world_or_leaving_it_fails_and_too_little_propellant_never_succeeds():
    assert one_step("orbit", (1006, 0, 0), (-1, 0, 0))[1].outcome == -1
    assert one_step("orbit", (5100, 0, 0), (0, 0, 0))[1].outcome == -1
    assert success("orbit", params={"propellant": 0.05}).successes == 0


def test_a_pilot_can_hand_a_task_to_the_autopilot():
    env = gymnasium.make("SpaceGod/Dock-v0", autopilot=True, law="newtonian")
    seat = env.unwrapped.seat
    env.reset(seed=0)

    def step(*pressed):
        seen = env.step(np.float32(np.isin(seat.action.names, pressed)))[0]
        return dict(zip(seat.observation.names, seen, strict=True))

    seen = step("autopilot.goto")
    while seen["autopilot.goto"]:
        seen = step()

    assert seen["mark.gap"] == pytest.approx(0.5, abs=0.002)
    assert step("autopilot.orbit")["autopilot.refused"]


def test_a_tasks_forecast_is_its_next_30_seconds():
    task = spacegod_env.make("orbit", law="newtonian")
    state, _ = task.reset(KEY)

    ahead = task.rules.forecast(state.world, state.params)
    for _ in range(100):
        state, _ = task.advance(state, np.zeros(task.action_shape))

    assert len(ahead.x) == 300
    assert np.allclose(xyz(ahead)[99], xyz(state.world.craft.body.position), atol=0.1)


def test_the_script_flies_to_the_latch_that_it_is_given():
    assert success("dock", params={"latch_gap": 5, "latch_speed": 1}).success_rate >= 0.9


def test_rcs_and_cruise_are_options_that_add_their_fields():
    plain, rigged = (spacegod_env.make("race", **options).seat for options in ({}, {"rcs": True, "cruise": True}))

    assert set(rigged.action.names) - set(plain.action.names) >= {"rcs.engage", "cruise.engage"}
    assert set(rigged.observation.names) - set(plain.observation.names) >= {"rcs.store", "cruise.spool"}


def test_another_hull_file_of_the_same_family_compiles_nothing():
    fighter, copy = (spacegod_env.make("dock", ship=ship, max_steps=9) for ship in ("bomber", "shuttle"))

    assert jax.tree.structure(fighter) == jax.tree.structure(copy)
    assert fighter.params["top_speed"] != copy.params["top_speed"]


def test_a_users_own_family_races(capsys):
    runpy.run_path(str(EXAMPLES / "glider_family.py"), run_name="__main__")

    assert "finishes 100% of its races" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("race", {"ship": "breacher"}, "a fired round and has no controls"),
        ("race", {"ship": "barge"}, "unknown ship 'barge'.*interceptor.*a TOML file"),
        ("race", {"ship": []}, "from 1 to 64 hulls"),
        ("race", {"ship": 3}, "ship must be a class"),
        ("race", {"ship": "missing.toml"}, "cannot read hull missing.toml"),
        ("race", {"law": "magic"}, "allowed: assist, newtonian, drag"),
        ("race", {"law": "drag", "ship": "carrier"}, "drag law flies hulls up to 100 m"),
        ("race", {"drag": "nimble"}, 'needs law="drag"'),
        ("orbit", {"law": "drag"}, "nothing orbits against drag"),
        ("orbit", {"params": {"world_radius": 100, "arm": 90}}, "must clear the surface"),
        ("dock", {"opponent": "idle"}, "no seat for an opponent"),
        ("dock", {"allies": "reference"}, "only fights"),
    ],
)
def test_what_makes_no_sense_is_refused(task, options, message):
    with pytest.raises(SpaceGodError, match=message):
        spacegod_env.make(task, **options)
