"""Tournaments: ratings, how each controller flies, and the report."""

import json
from base64 import b64decode
from dataclasses import replace
from html.parser import HTMLParser
from itertools import combinations

import numpy as np
import pytest

import spacegod_env
import toy
from rigs import apart, changed, drill, gunfight, placed
from spacegod_env.api.controllers import find_controller
from spacegod_training.evaluation import evaluate
from spacegod_training.ratings import even_match, rate
from spacegod_training.report import write_report
from spacegod_training.tournament import tournament

TRUE = np.array([150.0, 0.0, -200.0, 420.0, 900.0])


def games(lead, count, dice):
    return (dice.random(count) < 1 / (1 + 10 ** (-lead / 400))).astype(float)


def synthetic(count, dice):
    return {(a, b): games(TRUE[a] - TRUE[b], count, dice) for a, b in combinations(range(len(TRUE)), 2)}


def test_known_ratings_are_recovered_from_synthetic_results():
    assert np.allclose(rate(len(TRUE), synthetic(50_000, np.random.default_rng(0)), anchor=1)[:, 0], TRUE, atol=8)


def test_the_intervals_cover_the_true_ratings_and_are_not_much_wider_than_they_must_be():
    dice = np.random.default_rng(0)
    rating, low, high = np.transpose([rate(len(TRUE), synthetic(300, dice), anchor=1)[[0, 2, 3, 4]] for _ in range(25)])
    true = TRUE[[0, 2, 3, 4], None]

    assert np.mean((low <= true) & (true <= high)) > 0.88
    assert np.mean(high - low) < 1.4 * 2 * 1.96 * np.mean((rating - true).std(axis=1))


def test_a_draw_is_a_half_and_a_clean_sweep_is_finite():
    drawn, swept = (rate(2, {(0, 1): np.full(1000, score)}, anchor=1)[0] for score in (0.5, 1.0))

    assert drawn[0] == pytest.approx(0, abs=0.01)
    assert 800 < swept[1] < swept[0] < swept[2] < 2000


@pytest.mark.parametrize(("rating", "skill"), [(-300, 0), (370, 0.37), (820, 0.82), (1400, 1)])
def test_a_pilots_place_on_a_dial_is_where_it_would_score_a_half(rating, skill):
    skills, dice = np.linspace(0, 1, 6), np.random.default_rng(0)

    found, low, high = even_match(skills, [games(rating - 1000 * each, 2000, dice) for each in skills])

    assert low - 0.005 <= skill <= high + 0.005 < found + 0.03


def logged(task):
    return replace(task, rules=task.rules.logged())


def entries(task, state):
    return {name: np.asarray(entry)[:, 0] for name, entry in task.rules.logbook(state.world).items()}


def test_the_logbook_counts_rounds_hits_and_time_on_the_tail():
    task, state = placed(logged(gunfight(params={"gun_damage": 0})), apart(300), attitude=[(1, 0, 0, 0)] * 2)

    log = entries(task, drill(task, state, 20, {"fire": 1}, {"fire": 1})[0])

    assert log["rounds"].tolist() == [7, 7]
    assert log["hits"].tolist() == [7, 0]
    assert np.allclose(log["on_the_tail"], [2, 0], atol=1e-4)


@pytest.mark.parametrize(("aside", "collided"), [(50, 0), (0, 1)])
def test_the_logbook_counts_a_head_on_pass_once_and_finds_its_closest_point_between_decisions(aside, collided):
    task, state = placed(logged(gunfight()), apart(1540, aside), [(400, 0, 0), (-400, 0, 0)])

    log = entries(task, drill(task, state, 25, {"drift": 1}, {"drift": 1})[0])

    assert log["head_on_passes"].tolist() == [1, 1]
    assert log["collided"].tolist() == [collided] * 2
    assert collided or np.allclose(log["closest"], aside, atol=0.1)


def test_the_logbook_counts_jinks_under_the_guns_twitches_and_a_retreat_with_a_spent_shield():
    task, state = placed(logged(gunfight()), apart(1000))
    for side in 1, -1, 1:
        state = drill(task, state, 6, {"strafe_right": 0.3 * side})[0]
    for side in 1, -1, 1:
        state = drill(task, state, 1, {"yaw": side})[0]
    dodging = entries(task, state)
    task, state = placed(task, apart(1100), attitude=[(0, 0, 0, 1), (1, 0, 0, 0)])
    state = changed(state, health=replace(state.world.health, shield=np.float32([[0], [45]])))

    assert (dodging["jinks"].tolist(), dodging["twitches"].tolist()) == ([3, 0], [2, 0])
    assert entries(task, drill(task, state, 30, {"throttle": 1}, {"throttle": 1})[0])["retreats"].tolist() == [1, 0]


NAME = '<script>alert("$x$")</script>'


@pytest.fixture(scope="module")
def field():
    mine = find_controller("learned:0.5", spacegod_env.make("duel").rules)
    return tournament("duel", {NAME: mine, "rookie": "rookie", "learned:0.7": "learned:0.7", "ace": "ace"}, 480)


@pytest.mark.compiler("some")
def test_a_tournament_rates_its_field_from_the_anchor_and_places_a_users_pilot_on_the_dial(field):
    mine, rookie, _, ace, anchor = field.standings

    assert [each.name for each in field.ranked()][:3] == ["ace", "learned:0.7", NAME]
    assert (anchor.name, anchor.rating, len(field.pairings)) == ("scripted:0", 0, 10)
    assert mine.rating_ci95[0] < mine.rating < mine.rating_ci95[1]
    assert mine.dial.skill == pytest.approx(0.5, abs=0.04)
    assert (rookie.dial, ace.dial) == (None, None)
    assert ace.flying.jinks > 5 * rookie.flying.jinks


def test_a_pairing_is_what_evaluate_gives_and_any_task_with_two_sides_has_ratings():
    result = tournament(toy.ID, ["random", "idle"], 400, seed=3, yardsticks=False)
    lead = 400 * np.log10(result.pairings[0].score / (1 - result.pairings[0].score))

    assert result.pairings[0].wins == evaluate(toy.ID, "random", "idle", 400, seed=3).wins
    assert [each.rating for each in result.standings] == pytest.approx([lead, 0], abs=1)
    assert result.standings[0].flying is None


@pytest.mark.compiler("some")
def test_the_report_is_one_page_with_its_plots_in_it_and_a_name_stays_text(field, tmp_path):
    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, values: tags.append((tag, dict(values))), texts.append

    write_report(field, tmp_path / "report.html")
    parser.feed((tmp_path / "report.html").read_text("utf-8"))
    pictures = [
        b64decode(values["src"].removeprefix("data:image/svg+xml;base64,")) for tag, values in tags if tag == "img"
    ]

    assert len(pictures) == 4
    assert all(b"<svg" in picture for picture in pictures)
    assert not {"script", "link", "a", "iframe"} & {tag for tag, _ in tags}
    assert NAME in texts
    assert json.loads(max(texts[-3:], key=len))["controllers"] == field.controllers
