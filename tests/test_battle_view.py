"""Battles on the screen, and a person in their seats. It compiles one battle of each kind, and a boarding."""

from dataclasses import replace
from itertools import pairwise

import jax
import numpy as np
import pytest
from pyacmi import Acmi

import spacegod_env
from desk import PICTURE, Rehearsal, sortie_of
from spacegod_env import SpaceGodError, read_replay
from spacegod_env.api.sorties import Reprise, Sortie, crewed
from spacegod_env.broadside import staging
from spacegod_env.broadside.designs import FRAMES, stock_design
from spacegod_env.broadside.fleets import Fleets
from spacegod_env.broadside.parts import PARTS
from spacegod_env.cli.game.gunsight import Gunsight
from spacegod_env.cli.game.helm import Helm
from spacegod_env.cli.game.stick import Stick
from spacegod_env.cli.playing import options_for_a_person
from spacegod_env.core import frames
from spacegod_env.core.replays import ReplayWriter
from spacegod_env.view import palette
from spacegod_env.view.cameras import Camera
from spacegod_env.view.effects import HOMING
from spacegod_env.view.exports import Cut, export
from spacegod_env.view.gunfire import LOOKS
from spacegod_env.view.inputs import RADIANS_A_PIXEL
from spacegod_env.view.moments import Moment, axes_of, between, readings

CLOSE = {"start_near": 9000, "start_far": 9000, "start_scatter": 0}
CARRIER, DESTROYER, RECON = 0, 1, 4  # seats of the `fleet`


@pytest.fixture
def theatre():
    theatre = Rehearsal()
    yield theatre
    theatre.viewer.display.close()
    theatre.workshop.shutdown()


@pytest.fixture(scope="module")
def single():
    """Two cruisers, bow to bow."""
    options, _ = options_for_a_person("broadside", {"opponent": "scripted:1", "params": CLOSE}, None)
    return crewed("broadside", "scripted:1", options, ())


@pytest.fixture(scope="module")
def fought(single, tmp_path_factory):
    """The replay of a fight to the death between them."""
    sortie = Sortie(single, 0, tmp_path_factory.mktemp("fought"))
    sortie.runner.set_params({"temperament": 2, "red.hull": 1500})
    sortie.fly_out()
    return read_replay(sortie.recorder.paths[0])


@pytest.fixture(scope="module")
def fleet():
    sides = {"blue": "1 carrier, 1 destroyer", "red": "1 cruiser, 1 platform", "opponent": "scripted:1"}
    return crewed("fleet-battle", "scripted:1", options_for_a_person("fleet-battle", sides, None)[0], ())


def seated(theatre, task, record=None, **params):
    sortie = Sortie(task, 0, record)
    sortie.runner.set_params(params)
    theatre.play(sortie, camera="target")
    theatre.press("enter")
    return sortie


def read(theatre, name, seat=0):
    return theatre.act.clockwork.moment.reading(seat, name)


def given(sortie, seat=0):
    """A seat's recorded actions, by field."""
    sortie.close()
    replay = read_replay(sortie.recorder.paths[0])
    return dict(zip(replay.header.actions, np.array(replay.actions)[:, seat].T, strict=True))


def tableau(replay, gap=6000.0):
    """Two frames in which the first ship lies still at the origin, with the second dead ahead and broadside on."""
    first = replay.frames[0]
    place = np.array([(0, 0, 0), (gap, 0, 0)], np.float32)
    turn = np.array([(1, 0, 0, 0), (0.5**0.5, 0, 0, 0.5**0.5)], np.float32)
    early = replace(
        first, ships=replace(first.ships, position=place, velocity=0 * place, attitude=turn, spin=0 * place)
    )
    return [early, replace(early, seconds=np.float32(1))]


def picture(theatre, cast, episode, seconds, camera="chase", seat=0, hud=False):
    viewer = theatre.viewer
    viewer.camera, viewer.shows_hud = Camera(camera, seat), hud
    viewer.draw(Moment.among(cast, episode, seconds))
    return viewer.display.picture().astype(int)


def lit_by(theatre, cast, episode, seconds, calm):
    """The light that an episode adds to a calm one, pixel by pixel."""
    return np.maximum(picture(theatre, cast, episode, seconds) - picture(theatre, cast, calm, seconds), 0)


def hue(light):
    total = light.reshape(-1, 3).sum(axis=0)
    return total / total.max()


def one_shot(replay, looks, hit=True, wide=False, speed=1e9, **others):
    """A cast whose first gun has those looks, the frames in which it fires once, and the same without that."""
    model = replay.cast.models[0]
    gun = model.guns[0].model_copy(update={"looks": looks, "speed": speed, "place": (0, -8, 0)})
    cast = replay.cast.model_copy(update={"models": (model.model_copy(update={"guns": (gun,)}),)})
    calm, fire = tableau(replay), replay.frames[0].gunfire
    calm = [replace(frame, **others) for frame in calm]
    target = fire.target.copy()
    target[0, 0] = 1
    fired = replace(fire, target=target, hit=np.full_like(fire.hit, hit), wide=np.full_like(fire.wide, wide))
    return cast, [calm[0], replace(calm[1], gunfire=fired)], calm


def test_every_design_has_a_model_with_its_own_guns_and_no_fort_has_a_drive():
    designs = tuple(map(stock_design, FRAMES))

    models = staging.models(Fleets(designs, designs[:1]), ["captain"])

    for design, model in zip(designs, models, strict=False):
        assert (model.name, len(model.guns)) == (design.name, len(design.hardpoints.get("gun", [])))
        assert any(part.paint == "drive" for part in model.parts) != design.fort
    kinds = {
        name: staging._looks(PARTS[name]) for name in ("heavy_laser", "phaser", "tachyon_lance", "railgun", "plasma")
    }
    assert list(kinds.values()) == ["laser", "phaser", "lance", "slug", "plasma"]
    rounds = [
        staging._round_of(PARTS[name]) for name in ("long_rack", "torpedo_tube", "boarding_pods", "breacher", "shuttle")
    ]
    assert rounds == ["ship_missile", "ship_torpedo", "boarding_pod", "breacher", "shuttle"]
    assert {*rounds} <= HOMING.keys()


@pytest.mark.parametrize(
    ("looks", "colour"),
    [("laser", palette.SIDES[0]), *((name, LOOKS[name].colour) for name in ("phaser", "lance", "plasma"))],
)
def test_each_weapon_has_its_own_colour(theatre, fought, looks, colour):
    cast, episode, calm = one_shot(fought, looks, hit=False, speed=4000 if looks == "plasma" else 1e9)

    light = lit_by(theatre, cast, episode, 0.6, calm)

    assert (light.max(axis=-1) > 40).sum() > 60
    assert np.argsort(hue(light)).tolist() == np.argsort(colour).tolist()


def test_a_slug_crosses_the_gap_and_a_miss_flies_on_and_fades(theatre, fought):
    def glow(seconds, hit):
        cast, episode, calm = one_shot(fought, "slug", hit, speed=6000)
        return lit_by(theatre, cast, episode, seconds, calm).max(axis=-1)

    across = [np.nonzero(glow(seconds, True) > 60)[1].mean() for seconds in (0.6, 0.8, 1.0)]

    assert across[0] < across[1] < across[2] < 660
    assert glow(1.6, True).sum() > 3 * glow(1.6, False).sum() > 0
    assert not glow(3.0, False).any()


def test_a_hit_flares_on_a_field_and_burns_where_that_is_holed(theatre, fought):
    holed = fought.frames[0].readings * [not name.startswith("field.") for name in fought.cast.readings]

    def flash(**others):
        cast, episode, calm = one_shot(fought, "slug", speed=60_000, **others)
        return hue(lit_by(theatre, cast, episode, 0.7, calm))

    assert (flash().argmax(), flash(readings=holed).argmax()) == (2, 0)


def test_point_defence_fires_on_a_hostile_round_only_within_its_reach(theatre, fought):
    def tracers(distance, owner):
        episode, shots = tableau(fought), fought.frames[0].shots["ship_missile"]
        flying = np.zeros_like(shots.flying)
        flying[0, owner] = True
        shots = replace(shots, position=0 * shots.position + [distance, 1500, 0], flying=flying)
        episode = [replace(frame, shots={"ship_missile": shots}) for frame in episode]
        silent = [replace(frame, gunfire=replace(frame.gunfire, defence=np.zeros(2))) for frame in episode]
        return lit_by(theatre, fought.cast, episode, 0.5, silent).any()

    assert (tracers(1500, 1), tracers(30_000, 1), tracers(-900, 0)) == (True, False, False)


def test_a_fight_holds_hits_and_misses_and_a_salvo_that_flies_to_the_hull_and_no_further(fought):
    fired = np.concatenate([frame.gunfire.hit[frame.gunfire.target >= 0] for frame in fought.frames])
    assert 0 < fired.mean() < 1
    gaps = []
    for early, late in pairwise(fought.frames):
        for kind, shots in late.shots.items():
            for place in map(tuple, np.argwhere((shots.to_go < -0.05) & (shots.to_go > -0.95))):
                before, after = (between(early, late, late.seconds + shots.to_go[place] + lag) for lag in (-0.01, 0.01))
                assert (before.shots[kind].flying[place], after.shots[kind].flying[place]) == (True, False)
                gaps.append(np.linalg.norm(before.shots[kind].position[place] - before.ships.position[1 - place[1]]))

    assert 0 < max(gaps) < 400


def test_frames_a_second_apart_are_joined_with_no_jolt(fought):
    """The speed and the spin that the picture shows are the same just before a frame and just after."""
    step = 0.01
    for frame in fought.frames[2:12]:
        before, after = (Moment.among(fought.cast, fought.frames, frame.seconds + lag).now for lag in (-step, step))
        ships, axes = frame.ships, axes_of(frame)
        for change in ships.position - before.ships.position, after.ships.position - ships.position:
            assert np.allclose(change / step, ships.velocity, atol=1.0)
        for change in axes - axes_of(before), axes_of(after) - axes:
            assert np.allclose((change[:, 0] * axes[:, 1]).sum(-1) / step, ships.spin[:, 2], atol=0.005)
    assert np.abs([frame.ships.spin[:, 2] for frame in fought.frames[2:12]]).max() > 0.05


def test_a_wreck_breaks_in_two_and_leaves_pods_and_a_ship_that_strikes_or_is_taken_changes_its_colours(theatre, fought):
    end = fought.frames[-1].fortunes
    assert (end.state.tolist(), end.pods.tolist()) == ([frames.IN_ACTION, frames.WRECKED], [0, 50])

    def shown(state, since=0.0, pods=0.0):
        frame = tableau(fought, 2500.0)[0]
        ships = replace(frame.ships, hull=np.array([1.0, state == frames.IN_ACTION]))
        fortunes = replace(end, state=np.array([0, state]), since=np.full(2, since), pods=np.array([0, pods]))
        return picture(theatre, fought.cast, [replace(frame, ships=ships, fortunes=fortunes)], 0.0, "cockpit")

    def added(*args):
        seen = shown(*args)
        return seen * (np.abs(seen - shown(frames.AWAY)).max(axis=-1, keepdims=True) > 20)

    def painted(seen, side):
        return (np.abs(seen / (seen.max(axis=-1, keepdims=True) + 1) - palette.SIDES[side]).max(axis=-1) < 0.15).sum()

    liveries = [[painted(added(state), side) > 100 for side in (0, 1)] for state in (0, frames.STRUCK, frames.TAKEN)]
    assert liveries == [[False, True], [False, False], [True, False]]
    assert added(frames.WRECKED, 0.0)[:, 630:650].any()
    assert not added(frames.WRECKED, 50.0)[:, 630:650].any()
    assert all(side.any() for side in np.hsplit(added(frames.WRECKED, 50.0), 2))
    assert hue(np.maximum(shown(frames.WRECKED, 9.0, 50) - shown(frames.WRECKED, 9.0), 0)).argmax() == 1


def test_the_edge_of_the_field_shows_only_near_it(theatre, fought):
    def seen(radius):
        frame = tableau(fought)[0]
        field = replace(frame.landmarks["field"], radius=np.full(2, radius))
        return picture(theatre, fought.cast, [replace(frame, landmarks={"field": field})], 0.0)

    assert np.array_equal(seen(60_000), seen(90_000))
    assert hue(np.maximum(seen(5000) - seen(60_000), 0)).argmax() == 0


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"field.port": 0.2, "field.keel": 0.0}, "Weak: keel, port"),
        ({"threat.direction.x": 0.0, "threat.direction.y": -1.0}, "Under fire: port"),
        ({"threat.building": 0.1}, "HOSTILE VOLLEY BUILDING"),
        ({"threat.imminent": 0.1}, "INCOMING: BRACE"),
        ({"ship.braced": 2}, "BRACED"),
        ({"ship.lockout": 7}, "BRACE | in 7 s"),
        ({"ship.heat": 1.2}, "OVERHEATED"),
        ({"ship.guns": 0.5}, "guns 50%"),
        ({"guns.volley": 1}, "| VOLLEY BUILDING"),
        ({"quarry.disabled": 1}, "disabled"),
        ({"bounds.margin": 900}, "EDGE OF THE FIELD  900 m"),
    ],
)
def test_the_captains_hud_says_a_thing_only_while_it_is_so(theatre, fought, changes, words):
    def said(changes):
        values = fought.frames[0].readings.copy()
        for name, value in changes.items():
            values[0, fought.cast.readings.index(name)] = value
        picture(theatre, fought.cast, [replace(fought.frames[0], readings=values)], 0.0, hud=True)
        return " | ".join(theatre.viewer.canvas.written)

    assert words in said(changes)
    assert words not in said({})


def test_a_battle_exports_to_tacview_and_to_a_film(fought, tmp_path):
    export(fought.cast, fought.frames, tmp_path / "x.acmi", Cut(), lambda _: None)
    export(
        fought.cast,
        fought.frames,
        tmp_path / "x.gif",
        Cut(start=fought.frames[-2].seconds, size=(96, 64)),
        lambda _: None,
    )
    track = Acmi()
    track.load_acmi(str(tmp_path / "x.acmi"))

    assert {"cruiser", "ship_missile"} <= {each.get_value("Name") for each in track.objects.values()}
    assert (tmp_path / "x.gif").read_bytes().startswith(b"GIF89a")


@pytest.mark.parametrize(
    ("part", "name", "value"), [("gunfire", "target", 9), ("gunfire", "first", 1), ("fortunes", "aboard", 2)]
)
def test_a_replay_that_names_a_ship_outside_its_cast_is_refused(fought, tmp_path, part, name, value):
    frame, writer = fought.frames[0], ReplayWriter(tmp_path / "x.replay", fought.header)
    spoilt = replace(getattr(frame, part), **{name: np.full_like(getattr(getattr(frame, part), name), value)})
    writer.add(replace(frame, **{part: spoilt}), None, None, {})
    writer.close()

    with pytest.raises(SpaceGodError, match="damaged"):
        read_replay(writer.path)


@pytest.mark.parametrize("battle", ["single", "fleet"])
@pytest.mark.parametrize("wait", [0.1, 0.55])
def test_the_helm_answers_within_the_second_in_which_it_is_put_over(theatre, request, battle, wait):
    seated(theatre, request.getfixturevalue(battle))
    theatre.wait(1 + wait)
    before = theatre.act.clockwork.moment.axes[0]
    theatre.desk.key("arrow_right", "down")

    theatre.wait(0.2)

    assert theatre.act.clockwork.moment.axes[0, 0] @ before[1] > 2e-4


def test_the_telegraph_stays_where_it_is_rung(theatre, single):
    seated(theatre, single)
    half = read(theatre, "way.velocity.x")

    theatre.press("s s s s s s w")
    theatre.wait(25)

    assert half > 50 > 10 > abs(read(theatre, "way.velocity.x"))


def test_guns_that_hold_fire_one_volley_on_the_word_and_then_hold_again(theatre, single):
    sortie = seated(theatre, single)
    theatre.press("1 1 2 2")
    theatre.wait(5)
    theatre.press("space")
    theatre.wait(0.2)
    assert all(words in theatre.words() for words in ("one volley", "| VOLLEY BUILDING"))

    theatre.wait(20)

    (salvo,) = [count for frame in sortie.frames if (count := (frame.gunfire.target[:, 0] >= 0).sum())]
    assert salvo > 1
    assert "Heavy guns | hold" in theatre.words()


def test_a_tap_braces_once(theatre, single):
    sortie = seated(theatre, single)
    theatre.wait(0.5)
    theatre.press("b")
    theatre.wait(15)

    assert [readings(sortie.cast, frame, "ship.braced")[0] for frame in sortie.frames[1:]] == [2, 1] + [0] * 13


def test_each_key_of_the_helm_gives_its_order_and_help_lists_those_that_the_ship_has(theatre, fleet, tmp_path):
    sortie = seated(theatre, fleet, tmp_path)
    theatre.wait(1)
    assert "Hangar: 18 aboard, 2 flying" in theatre.words()
    theatre.press("3 4 f r r o k m j t 8")
    theatre.wait(2)
    assert all(words in theatre.words() for words in ("Craft | recall", "in formation", "Signal | screen"))
    theatre.press("h")

    orders = given(sortie)
    standing = "guns.launchers guns.spread repair.shields crew.run_hot hangar.recall boarders.away crew.withdraw"
    assert all(orders[name][0] <= 0 and orders[name][10] == orders[name][20] == 1 for name in standing.split())
    assert all(orders[name][[0, 10, 20]].tolist() == [-1, 1, -1] for name in ("mark.next", "fleet.screen"))
    assert orders["guns.others"][[0, 10]].tolist() == [0, -1]
    assert all(words in theatre.words() for words in ("Ring the telegraph", "Recall", "Man the next gun"))
    assert not any(words in theatre.words() for words in ("Phasers: lance", "Give up the cargo", "Flare"))


def test_a_manned_gun_fires_only_on_the_word_and_on_target_while_the_captain_fights_on(theatre, single):
    sortie = seated(theatre, single, start_near=14_000, start_far=14_000)
    theatre.press("/ / / / /")

    def shots(seconds):
        since = len(sortie.frames)
        theatre.wait(seconds)
        return np.sum([frame.gunfire.target[:, 0] >= 0 for frame in sortie.frames[since:]], axis=0)

    def aim_at(point):
        for _ in range(4):
            _, right, down = theatre.act.hands.aim @ point / np.linalg.norm(point)
            theatre.desk.mouse = theatre.desk.mouse + np.array([right, down]) / RADIANS_A_PIXEL
            theatre.wait(PICTURE)

    assert "Dorsal railgun" in theatre.words()
    unbidden = shots(8)
    assert (unbidden[4], unbidden.any()) == (0, True)
    now = theatre.act.clockwork.moment.now
    line = now.ships.position[1] - now.ships.position[0]
    aim_at(line - 0.4 * np.linalg.norm(line) * axes_of(now)[0, 2])
    theatre.desk.key("mouse1", "down")
    assert shots(4)[4] == 0
    now = theatre.act.clockwork.moment.now
    aim_at(now.ships.position[1] - now.ships.position[0])
    assert "on target" in theatre.words()
    assert shots(5)[4] == 1
    theatre.desk.key("mouse1", "up")
    while "Dorsal railgun: ready" not in theatre.words():
        theatre.wait(0.25)
    now = theatre.act.clockwork.moment.now
    aim_at(now.ships.position[1] - now.ships.position[0])
    theatre.press("mouse1")
    assert shots(3)[4] == 1
    theatre.press("/ /")
    assert isinstance(theatre.act.hands, Helm)


def test_a_person_steps_through_helms_cockpits_and_guns_and_the_replay_is_flown_again_alike(theatre, fleet, tmp_path):
    sortie, visited = seated(theatre, fleet, tmp_path), []
    theatre.desk.key("x", "down")
    for key in "'", "'", "'", "'", ";", "/", ";", "p":
        theatre.wait(0.35)
        theatre.press(key)
        visited.append((type(theatre.act.hands), theatre.viewer.camera.seat))
        assert theatre.words()
    theatre.wait(0.6)
    sortie.close()
    replay = read_replay(sortie.recorder.paths[0])

    assert visited[:5] == [(Helm, DESTROYER), (Stick, RECON), (Stick, RECON + 1), (Helm, CARRIER), (Stick, RECON + 1)]
    assert visited[5:] == [(Stick, RECON + 1), (Stick, RECON), (type(None), RECON)]
    rolls = np.array([frame.ships.spin[RECON, 0] for frame in replay.frames])
    assert rolls[10] > 1 > abs(rolls[6])
    assert np.isnan(np.array(replay.actions)[4:]).all()
    take, reached = Reprise(replay).at(33)
    assert reached == 33
    assert np.allclose(take.frame.ships.attitude, replay.frames[33].ships.attitude, atol=1e-4)


def test_craft_launch_into_the_picture_and_hulls_move_evenly_among_them(theatre, fleet):
    sortie = seated(theatre, fleet)
    theatre.desk.key("arrow_up", "down")
    theatre.wait(4)
    theatre.press("/")
    assert isinstance(theatre.act.hands, Gunsight)

    waiting, away = sortie.frames[10], sortie.frames[40]
    assert (waiting.fortunes.aboard[RECON + 2], waiting.ships.hull[RECON + 2]) == (CARRIER, 0)
    assert (away.fortunes.aboard[RECON + 2], away.ships.hull[RECON + 2]) == (RECON + 2, 1)
    assert sortie.cast.members[RECON + 2].callsign == "blue_pilot_2"
    hidden = replace(away, ships=replace(away.ships, hull=away.ships.hull * sortie.cast.capitals))
    there, gone = (picture(theatre, sortie.cast, [frame], 4.0, seat=CARRIER) for frame in (away, hidden))
    assert (there != gone).any()
    turns = np.linalg.norm(np.diff([axes_of(frame)[CARRIER, 0] for frame in sortie.frames], axis=0), axis=-1)
    assert np.allclose(turns[10:40].reshape(3, 10), turns[10:40:10, None], rtol=0.05)


def test_an_admirals_replay_holds_every_hull_and_is_taken_over_at_a_helm_or_at_the_flag(theatre, tmp_path):
    task = spacegod_env.make("admiral", blue="1 cruiser, 1 destroyer", red="2 destroyer", opponent="scripted:1")
    recorder, (state, _) = spacegod_env.Recorder(task, tmp_path), task.reset(jax.random.key(0))
    recorder.begin(state)
    for step in range(3):
        state, _ = task.advance(state, actions := task.sample_actions(jax.random.key(step)))
        recorder.add(state, actions)
    recorder.close()
    replay = read_replay(recorder.paths[0])
    assert [member.callsign for member in replay.cast.members[1:4]] == ["red_0", "blue_captain_0", "blue_captain_1"]
    assert replay.frames[0].fortunes.aboard[:2].tolist() == [2, 4]

    # Its beats come to the same as the environment's decisions.
    take, reached = (reprise := Reprise(replay, "idle")).at(3)
    assert (reached, reprise.sortie.cast.period, take.frame.seconds) == (3, 1.0, 30)
    assert np.allclose(take.frame.ships.position, replay.frames[3].ships.position, atol=0.5)

    seated(theatre, reprise.sortie.task)
    theatre.wait(3)
    theatre.press("2 s t t 7")
    assert all(words in theatre.words() for words in ("Escort: stand off", "against any foe", "is made in 7 s"))
    theatre.press("t")
    theatre.wait(8)
    assert [read(theatre, name) for name in ("escort.stance", "escort.quarry", "line.stance", "flag.formation")] == [
        2,
        2,
        0,
        2,
    ]
    theatre.press("' '")
    assert "ordered to stand off" in theatre.words()


def test_boarders_take_their_orders_from_the_keys(theatre):
    seated(theatre, sortie_of("boarding").task)
    theatre.wait(4)

    theatre.press("7")
    theatre.wait(3)
    assert "Push for: engineering" in theatre.words()
    theatre.press("0")
    theatre.wait(3)
    assert "| Auto |" in theatre.words()
