"""Recording an episode, reading it back, exporting it, taking it over and learning from it."""

import gzip
import json
from pathlib import Path

import gymnasium
import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imageio_ffmpeg import count_frames_and_secs
from PIL import Image
from pyacmi import Acmi

import spacegod_env
from rigs import orders
from spacegod_env import SpaceGodError, read_replay
from spacegod_env.api.sorties import Reprise, Sortie, crewed
from spacegod_env.core import replays
from spacegod_env.view.exports import Cut, export
from spacegod_env.view.tacview import ALTITUDE
from spacegod_training.evaluation import evaluate_solo
from spacegod_training.recipe import Recipe
from spacegod_training.rooms import Room
from spacegod_training.teachers import decisions

DUEL = "SpaceGod/Duel-v0"
NOSE_TO_NOSE = {"start_scatter": 0, "start_near": 3000, "start_far": 3000}


def fly(env, pilot, seed):
    """Returns the observations."""
    seen, memory, done = [env.reset(seed=seed)[0]], None, False
    while not done:
        action, memory = pilot.predict(seen[-1], memory)
        observation, _, *flags, _ = env.step(action)
        seen, done = [*seen, observation], any(flags)
    return seen


@pytest.fixture(scope="module")
def duel(tmp_path_factory):
    """The file, and what its pilot saw."""
    env = gymnasium.make(DUEL, opponent="scripted:0.4", params=NOSE_TO_NOSE)
    env = spacegod_env.RecordReplays(env, tmp_path_factory.mktemp("duel"))
    seen = fly(env, spacegod_env.controller("scripted:1", DUEL, seed=0), 0)
    return env.recorder.paths[0], seen


def exported(path, to, **cut):
    replay = read_replay(path)
    export(replay.cast, replay.frames, to, Cut(**cut), lambda share: None)
    return to


def test_a_replay_holds_every_frame_and_what_the_pilot_saw_and_did(duel):
    replay, seat = read_replay(duel[0]), gymnasium.make(DUEL).unwrapped.seat

    observations, actions = decisions(duel[0], seat)

    assert replay.whole
    assert [member.pilot for member in replay.cast.members] == ["blue_0", "scripted:0.4"]
    assert np.allclose([frame.seconds for frame in replay.frames], np.arange(len(duel[1])) / 10)
    assert np.allclose(observations, duel[1][:-1], atol=1e-3)
    assert actions[:, seat.action.names.index("gun.fire")].max() == 1
    assert any(frame.shots["round"].fresh.any() for frame in replay.frames)
    assert not replay.frames[0].shots["round"].fresh.any()


def test_a_replay_of_the_first_format_opens():
    replay = read_replay(Path(__file__).with_name("format-1.replay"))

    assert (replay.cast.task, len(replay.frames), replay.whole) == (DUEL, 6, True)


@given(st.floats(0, 1, exclude_max=True), st.sampled_from([0, 4096]))
def test_a_replay_cut_short_opens_up_to_its_last_whole_frame(duel, share, zeros):
    data, whole, cut = duel[0].read_bytes(), read_replay(duel[0]).frames, duel[0].with_name("cut")
    flushes = [
        at + 4 for at in range(len(data)) if data[at : at + 4] == b"\0\0\xff\xff"
    ]  # the header's, then each frame's
    kept = flushes[1] + int(share * (len(data) - flushes[1]))
    cut.write_bytes(data[:kept] + bytes(zeros))

    frames = read_replay(cut).frames

    assert len(flushes) == len(whole) + 1
    assert len(frames) - sum(at <= kept for at in flushes[1:]) in (0, 1)
    assert np.array_equal(frames[-1].ships.position, whole[len(frames) - 1].ships.position)


def test_an_episode_still_being_flown_can_be_read(tmp_path):
    env = gymnasium.make(DUEL, record=tmp_path)
    env.reset(seed=0)
    env.step(env.action_space.sample())

    replay = read_replay(tmp_path / "duel-0001.replay")

    assert (len(replay.frames), replay.whole) == (2, False)
    env.close()


def repacked(path, change):
    data = gzip.decompress(path.read_bytes())[len(replays.MAGIC) :]
    end = 4 + int.from_bytes(data[:4], "little")
    header = json.loads(data[4:end])
    change(header)
    text = json.dumps(header).encode()
    return gzip.compress(replays.MAGIC + len(text).to_bytes(4, "little") + text + data[end:])


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (lambda path: b"", "it is empty"),
        (lambda path: b"task = 1", "not a SpaceGod replay"),
        (lambda path: gzip.compress(b"some other file, but packed"), "not a SpaceGod replay"),
        (lambda path: path.read_bytes()[:900], "before its first frame"),
        (lambda path: path.read_bytes()[:9000] + b"spoilt" + path.read_bytes()[9006:], "damaged"),
        (lambda path: repacked(path, lambda header: header.update(format=replays.FORMAT + 1)), "later release"),
        (lambda path: repacked(path, lambda header: header["cast"]["members"].pop()), "damaged"),
        (lambda path: repacked(path, lambda header: header["cast"]["models"].clear()), "no model"),
    ],
)
def test_a_file_that_is_no_replay_is_refused_with_the_reason(duel, tmp_path, content, reason):
    (path := tmp_path / "x.replay").write_bytes(content(duel[0]))

    with pytest.raises(SpaceGodError, match=reason):
        read_replay(path)


def test_a_replay_past_the_limit_is_refused(duel, monkeypatch):
    monkeypatch.setattr(replays, "MOST_BYTES", duel[0].stat().st_size + 1)

    with pytest.raises(SpaceGodError, match="over the limit"):
        read_replay(duel[0])


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_batch_records_its_first_environments_episodes_and_writes_over_nothing(tmp_path, mode):
    (tmp_path / "race-0002.replay").write_text("mine")
    env = gymnasium.make_vec(
        "SpaceGod/Race-v0", 3, max_steps=4, autoreset_mode=mode, record=tmp_path, actions="discrete"
    )
    first = env.reset(seed=0)[0][0]
    for _ in range(9):
        env.step(env.action_space.sample())
    env.close()

    flights = [read_replay(tmp_path / f"race-000{number}.replay") for number in (1, 3)]

    assert [(len(flight.frames), flight.whole) for flight in flights] == [(5, True)] * 2
    assert np.allclose(decisions(tmp_path / "race-0001.replay", env.seat)[0][0], first, atol=1e-5)
    assert np.abs(flights[0].actions).max() <= 1
    assert (tmp_path / "race-0002.replay").read_text() == "mine"


def test_the_jax_interface_records_any_environment_and_only_the_episodes_asked_for(tmp_path):
    task = spacegod_env.make("race", 3, max_steps=2)
    recorder = spacegod_env.Recorder(task, tmp_path, lambda episode: episode == 1, env=2)
    for seed in range(3):
        state, step = task.reset(jax.random.key(seed))
        recorder.begin(state)
        while not step.done[2]:
            state, step = task.advance(state, actions := task.sample_actions(jax.random.key(seed)))
            recorder.add(state, actions)

    (path,) = tmp_path.iterdir()
    assert np.array_equal(read_replay(path).actions[1], task.sample_actions(jax.random.key(1))[2])


def test_pyacmi_reads_the_track_back_to_within_a_metre_and_a_name_stays_text(duel, tmp_path):
    name = "Smith, Jo\r\n-2\n#9,Color=Red\\"
    (renamed := tmp_path / "x.replay").write_bytes(
        repacked(duel[0], lambda header: header["cast"]["members"][0].update(pilot=name))
    )
    track, frames = Acmi(), read_replay(renamed).frames

    track.load_acmi(str(exported(renamed, tmp_path / "x.acmi")))

    blue, red, *missiles = track.objects.values()
    assert blue.get_value("Pilot").replace("\\,", ",") == "Smith, Jo\n-2\n#9,Color=Red/"
    assert (blue.get_value("Color"), red.get_value("Color")) == ("Blue", "Red")
    assert missiles
    assert len(track.timeframes) == len(frames)
    for seconds, frame in zip(track.timeframes[:-1], frames, strict=False):
        for ship, position in zip((blue, red), frame.ships.position, strict=True):
            north, east, high, latitude = (
                ship.get_value(field, seconds) for field in ("V", "U", "Altitude", "Latitude")
            )
            assert np.linalg.norm([north, east, ALTITUDE - high] - position) < 1
            assert abs(latitude * 111_120 - position[0]) < 1
    assert (blue.get_value("Yaw", 0.0), red.get_value("Yaw", 0.0)) == (0, 180)


def test_a_part_of_a_replay_becomes_a_video_or_a_gif_that_moves(duel, tmp_path):
    part = {"start": 1.0, "end": 2.0, "size": (321, 180)}

    assert count_frames_and_secs(exported(duel[0], tmp_path / "x.MP4", speed=0.5, **part))[0] == 61
    with Image.open(exported(duel[0], tmp_path / "x.gif", **part)) as gif:
        assert (gif.n_frames, gif.size) == (17, (322, 180))


@pytest.mark.parametrize(
    ("name", "cut", "reason"),
    [("x.avi", {}, "must end in"), ("old.gif", {}, "exists already"), ("x.gif", {"start": 1e3}, "no frame lies")],
)
def test_an_export_that_cannot_be_made_leaves_the_folder_as_it_was(duel, tmp_path, name, cut, reason):
    (tmp_path / "old.gif").write_text("mine")

    with pytest.raises(SpaceGodError, match=reason):
        exported(duel[0], tmp_path / name, **cut)

    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old.gif", "mine")]


def test_a_take_over_resumes_at_that_moment_with_the_opponents_memory(duel):
    replay = read_replay(duel[0])
    sortie = (reprise := Reprise(replay)).sortie
    take, reached = reprise.at(33)
    sortie.resume(take, [])
    for recorded in replay.actions[33:45]:
        actions = sortie.hands_off.copy()
        actions[0, 0] = recorded[0]
        sortie.commit(sortie.foresee(actions), actions)

    assert reached == 33
    assert np.allclose(sortie.frames[-1].ships.position, replay.frames[45].ships.position, atol=0.5)


def test_whoever_takes_over_a_crews_seat_flies_it(duel):
    replay = read_replay(duel[0])
    sortie = (reprise := Reprise(replay)).sortie
    sortie.resume(reprise.at(5)[0], [])
    actions = sortie.hands_off.copy()
    actions[0, 1] = np.eye(actions.shape[-1])[sortie.task.seat.action.names.index("helm.roll")]

    rolls = sortie.foresee(actions).frame.readings[:, replay.cast.readings.index("flight.spin.x")]

    assert rolls[1] > 1 > abs(rolls[0])


def test_where_the_recorded_pilot_is_not_at_hand_a_take_over_goes_back_to_the_snapshot(duel, tmp_path):
    (path := tmp_path / "x.replay").write_bytes(
        repacked(duel[0], lambda header: header["crews"].update(opponent=["gone.zip", [1]]))
    )
    replay = read_replay(path)

    take, reached = Reprise(replay, "idle").at(39)

    assert reached == 20
    assert np.allclose(take.frame.ships.position, replay.frames[20].ships.position)


def test_a_recorded_flight_teaches_its_pilots_way_of_flying(tmp_path):
    env, pilot = gymnasium.make("SpaceGod/Race-v0", record=tmp_path), spacegod_env.controller("scripted:0", "race")
    for seed in range(6):
        fly(env, pilot, seed)
    recipe = Recipe.parse({"task": "race", "envs": 2, "teacher": str(tmp_path)}, "recipe")

    teacher = Room.open(recipe, recipe.plans[0]).drill.teacher.controller

    assert evaluate_solo("race", teacher, 100).success_rate > 0.5


def test_what_the_autopilot_flew_teaches_nothing_to_a_seat_that_has_none(tmp_path):
    env = gymnasium.make("SpaceGod/Dock-v0", autopilot=True, record=tmp_path, max_steps=10)
    seat = spacegod_env.make("dock", autopilot=True).seat
    env.reset(seed=0)
    for step in range(10):
        env.step(orders(seat, autopilot_goto=1) if step == 4 else orders(seat))
    (path,) = tmp_path.iterdir()

    assert len(decisions(path, seat)[1]) == 10
    assert len(decisions(path, spacegod_env.make("dock").seat)[1]) == 4


def test_a_replay_that_nobody_flew_or_of_another_seat_is_no_teacher(duel, tmp_path):
    Sortie(crewed("race", "idle", {"max_steps": 2}, ()), 0, tmp_path).fly_out()

    for teacher, reason in (tmp_path, "nobody took the controls"), (duel[0], "a seat with no drive.thrust"):
        recipe = Recipe.parse({"task": "race", "envs": 2, "teacher": str(teacher)}, "recipe")
        with pytest.raises(SpaceGodError, match=reason):
            Room.open(recipe, recipe.plans[0])
