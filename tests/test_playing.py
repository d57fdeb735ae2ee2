"""The game: a person's controls, and the real window under Xvfb."""

import os
import shutil
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from panda3d import core as p3d

from desk import PICTURE, Desk, sortie_of
from spacegod_env import SpaceGodError, read_replay
from spacegod_env.api.sorties import Sortie
from spacegod_env.cli.game.adaptive import Ratings, Standing
from spacegod_env.cli.game.clockwork import Clockwork
from spacegod_env.cli.game.stick import Stick
from spacegod_env.flight.autopilot.verbs import STANDOFF
from spacegod_env.view import inputs as devices
from spacegod_env.view.bindings import Bindings

SPACEGOD = [sys.executable, "-c", "from spacegod_env.cli.main import main; main()"]


class Cockpit(Desk):
    """A desk that flies the first seat of a sortie."""

    def __init__(self, sortie):
        super().__init__()
        sortie.runner.state = None
        sortie.begin()
        self.clockwork = Clockwork(sortie)
        self.stick = Stick(sortie.task.seat, self.clockwork.moment, 0, "auto")
        self.run(PICTURE)

    def run(self, seconds):
        for _ in range(round(seconds / PICTURE)):
            self.inputs.poll()
            self.stick.feel(self.inputs, self.clockwork.moment, PICTURE)
            self.clockwork.run(PICTURE, self.stick)
        return self.clockwork.moment

    def read(self, name):
        return self.clockwork.moment.reading(0, name)


@pytest.fixture(scope="module")
def duel():
    return sortie_of("duel", opponent="idle")


@pytest.mark.parametrize("wait", range(6))
def test_a_key_shows_in_the_next_picture_at_any_point_of_a_decision(duel, wait):
    desk = Cockpit(duel)
    before = desk.run(wait * PICTURE).axes[0]
    desk.key("x", "down")

    assert desk.run(PICTURE).axes[0, 1] @ before[2] > 1e-3


def test_what_happens_is_what_the_recorded_actions_do(tmp_path):
    sortie = Sortie(sortie_of("duel", opponent="idle").task, 0, tmp_path)
    desk, dice = Cockpit(sortie), np.random.default_rng(0)
    for _ in range(60):
        desk.mouse += dice.normal(size=2) * 20
        desk.key(dice.choice([*"wsadzx7", "space"]), dice.choice(["down", "up"]))
        desk.run(PICTURE)
    sortie.close()
    replay = read_replay(sortie.recorder.paths[0])
    sortie.recorder = sortie.runner.state = None
    sortie.begin()
    for actions in replay.actions:
        sortie.commit(sortie.foresee(actions[None]), actions[None])

    assert len(replay.frames) == 11
    assert np.abs(np.array(replay.actions)[:, 0]).max() <= 1
    assert replay.frames[-1].readings[0, replay.cast.readings.index("gun.heat")] > 0
    assert np.array_equal(sortie.frames[-1].readings, replay.frames[-1].readings)


@pytest.mark.parametrize(("task", "ship", "seconds"), [("duel", None, 1.2), ("dock", "freighter", 30)])
def test_the_hull_follows_the_mouse_and_settles_on_its_aim(duel, task, ship, seconds):
    desk = Cockpit(duel if task == "duel" else sortie_of(task, ship))
    start = desk.clockwork.moment.axes[0]
    desk.mouse += [100, -50]

    nose = desk.run(seconds).axes[0, 0]

    assert np.allclose(start[1:] @ nose, np.array([100, -50]) * devices.RADIANS_A_PIXEL, atol=0.005)


def test_a_tap_between_pictures_counts_once(duel):
    desk = Cockpit(duel)
    for key in "7", "v", "space":
        desk.key(key)

    desk.run(0.3)

    assert (desk.read("power.weapons"), desk.read("flare.left")) == (3, 4)
    assert sum(frame.shots["round"].fresh[:, 0].sum() for frame in duel.frames) == 1


def test_the_throttle_stays_where_it_is_left_and_catches_at_zero(duel):
    desk = Cockpit(duel)
    desk.key("s", "down")
    desk.run(1.5)
    assert desk.stick.lever == 0
    desk.key("s", "up")
    desk.run(PICTURE)
    desk.key("s", "down")
    desk.run(0.5)
    desk.key("s", "up")

    desk.run(1)

    assert desk.stick.lever == pytest.approx(-0.6, abs=0.03)


def test_a_gamepad_steers_and_fires(duel, monkeypatch):
    axes = p3d.InputDevice.Axis
    tilts = [
        SimpleNamespace(axis=axis, value=value)
        for axis, value in ((axes.left_x, 0.9), (axes.left_y, 0.05), (axes.right_trigger, 1))
    ]
    pad = SimpleNamespace(axes=tilts, buttons=[SimpleNamespace(handle=p3d.GamepadButton.dpad_up(), pressed=True)])
    desk = Cockpit(duel)
    monkeypatch.setattr(devices, "gamepads", lambda: [pad])

    desk.run(0.5)

    assert desk.read("flight.spin.z") > 1
    assert desk.read("flight.spin.y") == 0
    assert desk.read("gun.heat") > 0
    assert desk.read("power.engines") == 3


def test_the_autopilot_key_brings_the_ship_to_rest_by_the_station():
    desk = Cockpit(sortie_of("dock"))
    desk.key("g")

    assert any(not desk.run(1).reading(0, "autopilot.goto") for _ in range(300))
    assert desk.read("mark.gap") == pytest.approx(STANDOFF, abs=30)
    assert np.linalg.norm(desk.clockwork.moment.vector(0, "mark.velocity")) < 3


def test_wingmen_take_the_players_order():
    desk = Cockpit(sortie_of("furball", blue="2 fighter", red="fighter", opponent="idle", allies="scripted:1"))
    desk.key("4")

    moment = desk.run(4)

    assert moment.reading(1, "wing.form_up") == 1
    assert np.linalg.norm(moment.vector(1, "wing.station")) < 60


def test_bare_play_puts_a_rookie_ahead_and_in_gun_range_within_ten_seconds():
    sortie = sortie_of("duel")
    for _ in range(5):
        frames = sortie.fly_out()[:101]
        ahead, distance, reach = (
            sortie.cast.readings.index(name) for name in ("target.direction.x", "target.distance", "gun.reach")
        )

        assert sortie.cast.members[1].pilot == "rookie"
        assert frames[0].readings[0, ahead] > 0.99
        assert any(frame.readings[0, distance] < frame.readings[0, reach] for frame in frames)


def test_a_file_of_controls_is_read_as_people_type_it_and_takes_keys_from_other_commands(tmp_path):
    lines = "Invert-Mouse = true", "", "[Flying]", 'Fire = ["W", "Right Trigger+", "Ctrl"]', "Power-Even = 6"
    text = "\r\n".join([*lines, 'rise = "C"'])
    (path := tmp_path / "keys.toml").write_bytes(text.encode("utf-8-sig"))

    bindings = Bindings(path)

    assert bindings.mouse.invert_mouse
    assert (bindings.keys["fire"], bindings.keys["power_even"]) == (["w", "right_trigger+", "control"], ["6"])
    assert (bindings.keys["faster"], bindings.keys["camera"]) == (["rshoulder"], ["back"])
    assert "w" in bindings.keys["swim_ahead"]


def test_rebinding_leaves_shared_defaults_alone_and_names_a_command_that_it_strands(tmp_path):
    (path := tmp_path / "keys.toml").write_text('[flying]\nflare = "ctrl"\nfire = ["Left Shift", "x"]')

    bindings = Bindings(path)

    assert "control" in bindings.keys["fine"]
    assert bindings.keys["fire"] == ["lshift", "x"]
    assert (bindings.stranded, Bindings().stranded) == (["roll_right", "boost"], [])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('[flying]\nfier = "x"', "did you mean 'fire'"),
        ('[flying]\nfire = "spacebarr"', "unknown key 'spacebarr'"),
        ('fire = "x"', "allowed: .*flying"),
        ("[flying]\ninvert_mouse = true", "belongs at the top"),
        ("flying = 3", "a table of commands"),
        ("sensitivity = 0", "sensitivity"),
    ],
)
def test_a_bad_file_of_controls_is_refused_with_the_reason(tmp_path, text, reason):
    (path := tmp_path / "keys.toml").write_text(text)

    with pytest.raises(SpaceGodError, match=reason):
        Bindings(path)


@given(st.floats(0.1, 0.9), st.integers(0, 99))
def test_the_adaptive_opponent_finds_a_players_level(skill, seed):
    standing, dice, met = Standing(), np.random.default_rng(seed), []
    for _ in range(120):
        won = dice.random() < 1 / (1 + 10 ** ((standing.opponent - skill) * 2.5))
        standing = standing.after(2 * won - 1, standing.opponent)
        met.append(standing.opponent)

    assert np.mean(met[40:]) == pytest.approx(skill, abs=0.15)


def test_a_rating_is_remembered_for_each_player_and_a_damaged_file_is_left_alone(tmp_path):
    path = tmp_path / "ratings.json"
    Ratings(path, "Jo", "duel").settle(1, 0.0)
    Ratings(path, "Al", "duel").settle(-1, 0.0)

    assert (Ratings(path, " jo", "duel").standing().opponent, Ratings(path, "Al", "duel").standing().opponent) == (
        0.15,
        0,
    )
    path.write_text("{")
    with pytest.raises(SpaceGodError, match="damaged"):
        Ratings(path, "Jo", "duel").settle(1, 0.0)
    assert path.read_text() == "{"


def test_with_no_display_play_names_a_command_that_makes_a_video_and_it_does(tmp_path):
    refused = subprocess.run([*SPACEGOD, "play", "race"], capture_output=True, text=True, cwd=tmp_path)
    (line,) = refused.stderr.splitlines()

    subprocess.run([*SPACEGOD, *line.rpartition(": spacegod ")[2].split(), "--size", "96x64"], check=True, cwd=tmp_path)

    assert refused.returncode == 2
    assert "no display" in line
    assert (tmp_path / "flight.gif").read_bytes().startswith(b"GIF89a")


def test_an_evaluation_records_each_pairing(tmp_path):
    words = "evaluate duel scripted:1 scripted:0 --episodes 2 --no-yardsticks --record fights"

    subprocess.run([*SPACEGOD, *words.split()], check=True, cwd=tmp_path)

    (replay,) = map(read_replay, (tmp_path / "fights").iterdir())
    assert replay.whole
    assert [member.pilot for member in replay.cast.members] == ["scripted:1", "scripted:0"]


class Seated:
    """The real command in a real window."""

    def __init__(self, folder, display):
        self.folder, self.game = folder, None
        self.environment = os.environ | {"DISPLAY": display, "XDG_CONFIG_HOME": str(folder)}

    def start(self, *command):
        self.game = subprocess.Popen(command, env=self.environment, cwd=self.folder)

    def send(self, words):
        subprocess.run(["xdotool", *words.split()], env=self.environment, check=True)

    def until(self, happened, nudge="sleep 0"):
        """It waits on the game and not on the clock, so a slow machine passes too."""
        deadline = time.monotonic() + 600
        while not happened():
            assert self.game.poll() is None
            assert time.monotonic() < deadline
            self.send(nudge)
            time.sleep(0.1)

    def frames(self, name):
        try:
            return read_replay(self.folder / name).frames
        except SpaceGodError:
            return []

    def quit(self):
        for _ in range(600):
            if self.game.poll() is None:
                self.send("key Escape sleep 0.5 key q sleep 0.5")
        assert self.game.returncode == 0


@pytest.fixture
def seated(tmp_path):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("Xvfb and xdotool are not installed")
    with subprocess.Popen(["Xvfb", "-displayfd", "1", "-screen", "0", "640x360x24"], stdout=subprocess.PIPE) as server:
        seated = Seated(tmp_path, f":{int(server.stdout.readline())}")
        yield seated
        if seated.game is not None:
            seated.game.kill()
            seated.game.wait()
        server.terminate()


def test_in_the_real_window_the_ship_turns_fires_and_hits_and_the_replay_is_taken_over(seated):
    """The target hangs still, dead ahead. The player swings away from it, swings back and shoots."""
    still = "start_scatter=0 start_near=600 start_far=600 start_slow=0 start_fast=0 red.hull=10 red.shield=10"
    options = [word for param in still.split() for word in ("--set", f"params.{param}")]
    seated.start(*SPACEGOD, "play", "--opponent=idle", "--size=640x360", "--record=.", "--name=Jo", *options)
    flight = "duel-0001.replay"

    def heading():
        w, _, _, z = seated.frames(flight)[-1].ships.attitude[0]
        return 2 * np.arctan2(z, w)

    seated.until(lambda: len(seated.frames(flight)) > 3, "mousemove 320 180 key Return")
    seated.send("mousemove_relative 50 0")
    seated.until(lambda: heading() > 0.06)
    seated.send("mousemove_relative -- -50 0")
    seated.until(lambda: abs(heading()) < 0.005)
    seated.send("key 7 mousedown 1")
    seated.until(lambda: seated.frames(flight)[-1].over)
    seated.send("mouseup 1")
    seated.until(lambda: seated.frames("duel-0002.replay"), "key Return")
    seated.quit()

    replay = read_replay(seated.folder / flight)
    assert replay.cast.members[0].pilot == "Jo"
    assert any(frame.shots["round"].fresh[:, 0].any() for frame in replay.frames)
    assert replay.frames[-1].ships.hull.tolist() == [1, 0]
    assert replay.frames[-1].readings[0, replay.cast.readings.index("power.weapons")] == 3

    seated.start(*SPACEGOD, *f"replay {flight} --size 640x360 --record again --follow red_0 --speed 0.0625".split())
    taken = "again/duel-0001.replay"
    seated.until(lambda: seated.frames(taken), "key Home p")
    seated.until(lambda: len(seated.frames(taken)) > 1, "key Return")
    seated.send("keydown w")
    seated.until(lambda: np.linalg.norm(seated.frames(taken)[-1].ships.velocity[1]) > 10)
    seated.send("keyup w")
    seated.quit()


def test_human_mode_plays_the_steps_in_a_window_in_real_time(seated):
    program = """
import os, time, gymnasium, numpy, spacegod_env
from PIL import ImageGrab
env = gymnasium.make("SpaceGod/Duel-v0", render_mode="human", render_size=(640, 360))
env.reset(seed=0)
env.step(env.action_space.sample())
began = time.monotonic()
for _ in range(10):
    env.step(numpy.zeros(env.action_space.shape))
assert time.monotonic() - began > 0.9
assert (numpy.array(ImageGrab.grab(xdisplay=os.environ["DISPLAY"]))[230:320, 250:390].max(-1) > 90).mean() > 0.1
env.close()
"""
    seated.start(sys.executable, "-c", program)

    assert seated.game.wait() == 0
