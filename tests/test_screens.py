"""What a player is shown: the HUD, the cards, and the ways from one screen to the next."""

from concurrent.futures import Future
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from desk import Rehearsal, sortie_of
from spacegod_env.api.sorties import Sortie
from spacegod_env.cli.game.adaptive import Ratings
from spacegod_env.cli.game.theatre import Waiting
from spacegod_env.cli.game.watching import Watching
from spacegod_env.view.cameras import Camera
from spacegod_env.view.moments import Moment
from spacegod_env.view.palette import CAUTION, DANGER, GOOD, INK

CENTRE, FOCUS = np.array([640, 360]), 360 / np.tan(np.radians(29))


@pytest.fixture
def theatre():
    theatre = Rehearsal()
    yield theatre
    theatre.viewer.display.close()
    theatre.workshop.shutdown()


@pytest.fixture(scope="module")
def duel():
    return sortie_of("duel")


def test_only_the_restart_key_throws_away_a_flight_that_is_still_on(theatre, duel):
    theatre.play(duel)
    assert "Ready" in theatre.words()
    theatre.press("enter")
    theatre.wait(1)
    theatre.desk.focused = False
    theatre.wait(1)
    assert "Paused" in theatre.words()

    theatre.press("enter")
    theatre.wait(1)
    assert len(duel.frames) == 21
    theatre.press("escape backspace")
    assert len(duel.frames) == 1


def test_help_lists_only_the_controls_that_this_flight_has(theatre, duel):
    theatre.play(duel)

    theatre.press("enter h")

    assert "Missile, once locked" in theatre.words()
    assert not any(absent in theatre.words() for absent in ("Torpedo", "Wing", "Autopilot"))


def test_a_loss_shows_its_result_moves_the_adaptive_dial_and_keeps_the_camera(theatre, duel, tmp_path):
    ratings = Ratings(tmp_path / "ratings.json", "Jo", "duel")
    for _ in range(4):
        before = ratings.settle(1, 1.0)
    theatre.play(Sortie(duel.task, 0), ratings)
    theatre.press("enter")
    theatre.desk.key("w", "down")

    theatre.fight_on()

    assert all(part in theatre.words() for part in ("Defeat", f"learned:{before.opponent:g}", "after fight 5"))
    assert ratings.standing().rating < before.rating
    assert (theatre.viewer.camera.mode, theatre.viewer.camera.adrift) == ("cockpit", None)
    theatre.press("enter")
    assert f"learned:{ratings.standing().opponent:g}" in theatre.words()


def test_after_a_look_at_the_replay_the_player_sees_from_their_own_ship(theatre, duel):
    theatre.play(duel)
    theatre.press("enter")
    theatre.wait(1)
    theatre.press("escape r tab w")
    assert (theatre.viewer.camera.seat, theatre.viewer.camera.mode) == (1, "free")

    theatre.press("escape q escape")

    assert (theatre.viewer.camera.seat, theatre.viewer.camera.mode) == (0, "cockpit")


def test_a_replay_slows_pauses_and_seeks_by_key_and_by_timeline(theatre, duel):
    frames = duel.fly_out()[:51]
    theatre.act = watching = Watching(theatre, duel.cast, frames)

    theatre.press(", home")
    theatre.wait(2)
    assert watching.seconds == pytest.approx(1)
    theatre.press("space arrow_right")
    assert "2.1 of 5.0 s    paused" in theatre.words()
    theatre.desk.mouse = np.array([310 + 0.8 * 720, 676])
    theatre.press("mouse1")
    assert watching.seconds == pytest.approx(4)


def test_while_it_compiles_the_window_says_so_and_only_escape_leaves(theatre):
    theatre.workshop = SimpleNamespace(submit=lambda work: Future(), shutdown=theatre.workshop.shutdown)
    theatre.act = Waiting(theatre, list)

    theatre.press("q enter")
    assert "Compiling" in theatre.words()
    theatre.press("escape")
    assert theatre.act is None


def sighted(theatre, duel, target=(500, 0, 0), lead=(500, 0, 0), velocity=(0, 0, 0), **readings):
    """The HUD from a cockpit at the origin that faces along x. Returns its words, and a test of a pixel's colour."""
    duel.begin()
    frame, values = duel.frames[0], duel.frames[0].readings.copy()
    for name, value in readings.items():
        values[0, duel.cast.readings.index(name.replace("_", ".", 1))] = value
    placed = {"position": [(0, 0, 0), target], "lead": [lead, lead], "velocity": [velocity, (0, 0, 0)]}
    placed = {name: np.array(rows, float) for name, rows in (placed | {"attitude": [(1, 0, 0, 0)] * 2}).items()}
    frame = replace(frame, ships=replace(frame.ships, **placed), readings=values)
    theatre.viewer.camera = Camera("cockpit")
    theatre.viewer.draw(Moment(duel.cast, [frame], frame))
    picture = theatre.viewer.display.picture() / 255

    def shows_at(pixel, colour, within=16):
        x, y = np.round(pixel).astype(int)
        patch = picture[y - within : y + within, x - within : x + within]
        hues = patch / np.maximum(patch.max(axis=-1, keepdims=True), 0.5)
        return (np.abs(hues - colour).max(axis=-1) < 0.12).sum() > 10

    return " | ".join(theatre.viewer.canvas.written), shows_at


@pytest.mark.parametrize("side", [-1, 1])
def test_the_boresight_lead_and_velocity_are_marked_where_they_point(theatre, duel, side):
    _, shows_at = sighted(theatre, duel, (500, 0, -100), (500, 100 * side, 0), (100, 0, 30 * side))

    assert shows_at(CENTRE, INK)
    for way, colour in ([0.2, 0], CAUTION), ([0, 0.3], GOOD):
        assert shows_at(CENTRE + np.multiply(way, side * FOCUS), colour)
        assert not shows_at(CENTRE - np.multiply(way, side * FOCUS), colour)


@pytest.mark.parametrize("side", [-1, 1])
def test_a_foe_out_of_sight_has_a_pointer_and_a_blip_on_its_own_side(theatre, duel, side):
    words, shows_at = sighted(theatre, duel, (0, 1000 * side, 0), (0, 1000 * side, 0))

    assert "1.0 km" in words
    for middle, reach, colour in (CENTRE, 259, (1.0, 0.42, 0.18)), (np.array([1160, 624]), 48, CAUTION):
        assert shows_at(middle + np.array([reach * side, 0]), colour)
        assert not shows_at(middle - np.array([reach * side, 0]), colour)


@pytest.mark.parametrize(
    ("readings", "words"),
    [
        ({"lock_progress": 1}, "| LOCK |"),
        ({"lock_on_us": 1}, "ENEMY LOCK"),
        ({"incoming_present": 1, "incoming_seconds": 2.5}, "MISSILE  2.5 s"),
        ({"gun_overheated": 1}, "HEAT | LOCKED"),
        ({"flare_left": 2}, "FLARES  2"),
        ({"arena_margin": -1}, "OUTSIDE THE ARENA"),
    ],
)
def test_the_hud_says_a_thing_only_while_it_is_so(theatre, duel, readings, words):
    assert words in sighted(theatre, duel, **readings)[0]
    assert words not in sighted(theatre, duel)[0]


def test_a_missile_has_a_pointer_on_the_side_that_it_comes_from(theatre, duel):
    _, shows_at = sighted(theatre, duel, incoming_present=1, **{"incoming_direction.y": -1})

    assert shows_at(CENTRE - np.array([259, 0]), DANGER)
    assert not shows_at(CENTRE + np.array([259, 0]), DANGER)


def test_the_hunted_pilot_sees_their_rating_and_no_pirate_is_called_a_mere_rookie(theatre):
    sortie = sortie_of("hunted", params={"rating": 3})
    theatre.play(sortie)

    assert "Combat rating 3.00" in theatre.words()
    assert sortie.cast.members[1].pilot == "rookie or better"
