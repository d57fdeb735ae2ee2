"""Pictures with no display, in every interface."""

import copy
from dataclasses import replace
from functools import partial
from itertools import combinations

import gymnasium
import jax
import numpy as np
import pytest
from gymnasium.wrappers import RecordVideo
from hypothesis import given
from hypothesis import strategies as st
from imageio_ffmpeg import count_frames_and_secs
from pettingzoo.test import render_test

import spacegod_env
import toy
from spacegod_env import SpaceGodError
from spacegod_env.core.cast import Cast, Member
from spacegod_env.core.frames import Frame, Landmark, Ships, Shots
from spacegod_env.flight.models import model_of
from spacegod_env.flight.roster import HULLS, ship_class
from spacegod_env.view.cameras import Camera, turned
from spacegod_env.view.choices import CAMERAS
from spacegod_env.view.displays import Offscreen
from spacegod_env.view.moments import Moment, between
from spacegod_env.view.viewer import Viewer

SMALL = {"render_mode": "rgb_array", "render_size": (320, 176)}
SCENIC = [task for task in spacegod_env.task_ids() if task != toy.ID]


def cast_of(*ships):
    members = [Member(callsign=f"s{seat}", pilot="p", side=seat, model=seat) for seat in range(len(ships))]
    models = [model_of(ship_class(ship)) for ship in ships]
    return Cast(task="t", game="none", period=0.1, members=members, models=models, readings=[])


def frame_of(places, seconds=0.0, hull=1.0, shield=1.0, shots=None):
    places = np.array(places, float)
    ones, still = np.ones(len(places)), np.zeros_like(places)
    ships = Ships(places, still, np.outer(ones, [1, 0, 0, 0]), ones * hull, ones * shield, -ones.astype(int), still)
    known = {"seconds": seconds, "over": False, "playing": ones > 0, "outcome": 0 * ones, "readings": still[:, :0]}
    return Frame(ships, shots or {}, **known)


@pytest.fixture(scope="module")
def viewer():
    viewer = Viewer(Offscreen((320, 176)))
    yield viewer
    viewer.display.close()


def picture(viewer, cast, *frames, camera="cockpit", hud=False):
    viewer.camera, viewer.shows_hud = camera if isinstance(camera, Camera) else Camera(camera), hud
    viewer.draw(Moment(cast, frames, frames[-1]))
    return viewer.display.picture().astype(int)


def changed(first, second):
    return np.abs(first - second).max(axis=-1) > 20


@pytest.mark.parametrize("task", SCENIC)
def test_every_task_shows_the_ship_and_changes_as_it_moves(task):
    env = gymnasium.make(task, actions="continuous", **SMALL)
    env.reset(seed=0)
    first = env.render()
    for _ in range(3):
        env.step(np.full(env.action_space.shape, 0.5, np.float32))

    assert (first.shape, first.dtype) == ((176, 320, 3), np.uint8)
    assert (first[115:160, 125:195].max(axis=-1) > 90).mean() > 0.15
    assert changed(first.astype(int), env.render()).mean() > 0.01
    assert np.array_equal(env.render(), env.render())


@given(st.floats(-1, 1), st.floats(-0.4, 0.4))
def test_a_ship_is_drawn_where_it_is(viewer, right, down):
    cast, right = cast_of("fighter", "bomber"), 0.8 * right
    empty = picture(viewer, cast, frame_of([(0, 0, 0), (-200, 0, 0)]))

    rows, columns = np.nonzero(
        changed(empty, picture(viewer, cast, frame_of([(0, 0, 0), (200, 200 * right, 200 * down)])))
    )

    focus = 88 / np.tan(np.radians(29))
    assert np.allclose([columns.mean(), rows.mean()], [160 + focus * right, 88 + focus * down], atol=5)


def test_a_scene_far_from_the_origin_looks_the_same(viewer):
    cast, places = cast_of("fighter", "bomber"), np.array([(0, 0, 0), (60, 10, 0)])
    dust_repeats = 16 * 18

    near, far = (picture(viewer, cast, frame_of(places + shift), camera="chase") for shift in (0, dust_repeats * 2**30))

    assert changed(near, far).mean() < 0.002


def test_no_two_classes_look_alike(viewer):
    looks = []
    for name in HULLS:
        camera, cast, frame = Camera("free"), cast_of(name), frame_of([(0, 0, 0)])
        camera.eye(Moment(cast, [frame], frame), (1, 1))
        camera.axes, camera.reach = turned(turned(np.eye(3), 2.2, 0), 0, 0.5), 1.1
        looks.append(picture(viewer, cast, frame, camera=camera))

    assert min(changed(*pair).mean() for pair in combinations(looks, 2)) > 0.015


def test_a_hull_from_a_file_looks_like_its_class_at_its_own_size(tmp_path):
    (path := tmp_path / "long.toml").write_text('like = "bomber"\nlength = 99')

    model = model_of(ship_class(path))

    assert (model.name, model.length, model.parts) == ("long", 99, model_of(ship_class("bomber")).parts)


@pytest.mark.parametrize("harm", [{"shield": [1, 0.5]}, {"hull": [1, 0.5]}, {"hull": [1, 0]}])
def test_a_hit_and_a_death_flash_and_then_fade(viewer, harm):
    cast, places = cast_of("fighter", "fighter"), [(0, 0, 0), (120, 0, 0)]
    frames = [frame_of(places), *(frame_of(places, tenth / 10, **harm) for tenth in range(1, 30))]
    calm = picture(viewer, cast, frames[-1])

    assert changed(picture(viewer, cast, *frames[:2]), calm).mean() > 0.002
    assert changed(picture(viewer, cast, *frames), calm).mean() < 0.0005


@pytest.mark.parametrize("camera", CAMERAS)
def test_every_camera_has_the_other_ship_in_view(viewer, camera):
    cast = cast_of("fighter", "fighter")

    there, gone = (picture(viewer, cast, frame_of([(0, 0, 0), (x, 25, 0)]), camera=camera) for x in (100, -900))

    assert changed(there, gone).sum() > 20


@pytest.mark.parametrize("kind", ["station", "world"])
def test_a_ball_hides_other_ships_but_never_the_one_that_is_followed(viewer, kind):
    cast = cast_of("fighter", "fighter").model_copy(update={"task": kind})

    def seen(ball, radius, other=200, hull=1.0):
        landmark = Landmark(np.array([ball] * 2, float), np.eye(3)[[0, 0]], np.full(2, radius))
        frame = replace(frame_of([(0, 0, 0), (other, 0, 0)], hull=hull), landmarks={kind: landmark})
        return picture(viewer, cast, frame, camera="chase")

    backdrop, astern, ahead = (0, 0, 9e4), (-18, 0, -5), (100, 0, 0)
    own = changed(seen(backdrop, 1), seen(backdrop, 1, hull=[0, 1]))

    assert own.sum() > 300
    assert np.abs(seen(astern, 9) - seen(backdrop, 1))[own].mean() < 30
    assert changed(seen(backdrop, 1), seen(backdrop, 1, other=-900)).any()
    assert not changed(seen(ahead, 40), seen(ahead, 40, other=-900)).any()


@given(st.floats(0.01, 0.99))
def test_between_frames_ships_and_rounds_move_smoothly_and_harm_waits(share):
    def round_at(x, fresh):
        return {
            "round": Shots(
                np.array([[[x, 0, 0]]]), np.array([[[3500.0, 0, 0]]]), np.array([[False]]), np.array([[fresh]])
            )
        }

    early, late = (
        frame_of([(0, 0, 0)], shots=round_at(-9e3, False)),
        frame_of([(10, 0, 0)], 0.1, 0.5, shots=round_at(350, True)),
    )
    late = replace(late, ships=replace(late.ships, attitude=-late.ships.attitude))

    now = between(early, late, 0.1 * share)

    assert now.ships.position[0, 0] == pytest.approx(10 * share)
    assert now.shots["round"].position[0, 0, 0] == pytest.approx(350 * share)
    assert now.shots["round"].flying.all()
    assert np.allclose(now.ships.attitude, [1, 0, 0, 0])
    assert now.ships.hull == 1


def test_a_name_with_control_characters_stays_text(viewer):
    viewer.draw(None, above=lambda canvas: canvas.text("a\x01big\x01b\nc\x05x\x05", 0, 20))

    assert viewer.cards.written == ["a big b c x "]


def test_every_interface_draws_the_same_scene():
    single = gymnasium.make("SpaceGod/Duel-v0", **SMALL)
    single.reset(seed=3)
    batch, sb3 = gymnasium.make_vec("SpaceGod/Duel-v0", 2, **SMALL), spacegod_env.sb3_vec_env("duel", 2, **SMALL)
    sb3.seed(2)
    sb3.reset()
    crewed = SMALL | {"opponent": "scripted:0"}
    zoo, turns = spacegod_env.parallel_env("duel", **crewed), spacegod_env.aec_env("duel", **crewed)
    tensors = spacegod_env.torch_env("duel", 2, **crewed)
    for env, seed in (batch, 2), (zoo, 3), (turns, 3), (tensors, 2):
        env.reset(seed=seed)

    for seen in batch.render()[1], sb3.get_images()[1], zoo.render(), turns.render(), tensors.render()[1].numpy():
        assert changed(single.render().astype(int), seen).mean() < 0.001
    assert changed(single.render().astype(int), batch.render()[0]).mean() > 0.01
    assert np.array_equal(copy.deepcopy(single).render(), single.render())


def test_a_state_of_the_jax_interface_is_drawn():
    task = spacegod_env.make("duel", 2)
    state, screen = task.reset(jax.random.key(0))[0], spacegod_env.Screen(task, size="320x176")

    assert changed(screen.render(state).astype(int), screen.render(state, env=1)).mean() > 0.01
    with pytest.raises(SpaceGodError, match="env must be from 0 to 1"):
        screen.render(state, env=2)


def test_gymnasiums_record_video_writes_the_episode(tmp_path):
    env = RecordVideo(gymnasium.make("SpaceGod/Duel-v0", max_steps=12, **SMALL), str(tmp_path / "videos"))
    env.reset(seed=0)
    while not any(env.step(env.action_space.sample())[2:4]):
        pass
    env.close()

    (video,) = (tmp_path / "videos").glob("*.mp4")
    assert count_frames_and_secs(video)[0] == 13


def test_with_no_display_human_mode_says_so_and_the_episode_goes_on():
    with pytest.warns(UserWarning, match="no display"):
        render_test(partial(spacegod_env.aec_env, "duel"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"render_mode": "ansi"}, "unknown render_mode"),
        ({"render_mode": "rgb_array", "render_size": (10, 10**6)}, "from 64 to 4,096"),
        ({"render_mode": "rgb_array", "render_camera": "drone"}, "allowed: chase"),
        ({"record": True}, "a folder"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_drawn(options, message):
    with pytest.raises(SpaceGodError, match=message):
        spacegod_env.parallel_env("duel", **options)


def test_more_pictures_than_memory_should_hold_are_refused():
    env = gymnasium.make_vec("SpaceGod/Race-v0", 8, render_mode="rgb_array", render_size=(4096, 4096))
    env.reset(seed=0)

    with pytest.raises(SpaceGodError, match="at most 5 environments"):
        env.render()
