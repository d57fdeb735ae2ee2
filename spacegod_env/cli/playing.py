"""`spacegod play` and `spacegod replay`."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, echo

from spacegod_env.api.making import scenario_for
from spacegod_env.api.registry import find_task
from spacegod_env.api.sorties import STAND_IN, Sortie, crewed
from spacegod_env.broadside.tasks.posts import BattleTask
from spacegod_env.cli.console import ScenarioFile, TaskOptions, complain, own_folder, settings, showing_progress
from spacegod_env.core.cast import Cast
from spacegod_env.core.errors import SpaceGodError, look_up, plain
from spacegod_env.core.files import merged, read_toml
from spacegod_env.core.frames import Frame
from spacegod_env.core.replays import read_replay
from spacegod_env.core.task import Fought
from spacegod_env.view.choices import CAMERAS, camera_named, checked_size

if TYPE_CHECKING:
    from spacegod_env.cli.game.theatre import Theatre

LONGEST_NAME = 100


def _checked_name(name: str) -> str:
    if len(name) > LONGEST_NAME or name.encode(errors="replace").decode() != name:
        raise SpaceGodError(f"--name must be UTF-8 text of at most {LONGEST_NAME} characters")
    return name


Camera = Annotated[str | None, Option(help=f"{', '.join(CAMERAS)}. By default, target on a bridge and else chase.")]
Controls = Annotated[Path | None, Option(help="A TOML file that rebinds the controls.")]
Export = Annotated[Path | None, Option(help="Open no window, and write an .mp4, a .gif or Tacview's .acmi.")]
Name = Annotated[str, Option(help="Yours, in replays and ratings.", callback=_checked_name)]
Record = Annotated[Path | None, Option(help="A folder in which to keep a replay of each flight.")]
Size = Annotated[str | None, Option(help="Of the window or the video, such as 1280x720.")]

WINDOW = "1280x720"
WINGMAN = "learned:0.6"
PATIENCE = 3  # times a policy's time limit that a person is given
# Far enough off to take a breath, and nose to nose.
FIRST_DUEL = {"start_scatter": 0.0, "start_near": 4400.0, "start_far": 4800.0}


def play(
    task: Annotated[str, Argument(help="A task's id or short name.")] = "duel",
    opponent: Annotated[str | None, Option(help="A controller, or adaptive. By default, rookie.")] = None,
    ship: Annotated[str | None, Option(help="Your class, or a hull's TOML file.")] = None,
    allies: Annotated[str | None, Option(help=f"Your wingmen's controller. By default, {WINGMAN}.")] = None,
    pilot: Annotated[str | None, Option(help="A controller to fly your seat while you watch.")] = None,
    seed: Annotated[int | None, Option(help="Decides every random number. By default, a new one.")] = None,
    scenario: ScenarioFile = None,
    set_: TaskOptions = None,
    record: Record = None,
    export: Export = None,
    camera: Camera = None,
    size: Size = None,
    controls: Controls = None,
    name: Name = "you",
    show_controls: Annotated[bool, Option("--show-controls", help="Print the controls as TOML, and stop.")] = False,
) -> None:
    """Fly against trained pilots, or take a capital's helm, in 3D."""
    from spacegod_env.cli.game import adaptive, shows
    from spacegod_env.view import bindings, exports

    if show_controls:
        echo(bindings.DEFAULTS.read_text("utf-8") + f"\n# Your own go in {own_folder() / 'controls.toml'}")
        return
    flags = {key: value for key, value in (("opponent", opponent), ("allies", allies)) if value is not None}
    given = merged(merged(read_toml(scenario, "scenario") if scenario else {}, settings(set_)), flags)
    adapts = plain(given.get("opponent")) == "adaptive"
    options, spare = options_for_a_person(task, given | ({"opponent": "rookie"} if adapts else {}), ship)
    batch = crewed(task, pilot or spare, options, ("opponent", "allies"))
    if adapts and (pilot or export):
        raise SpaceGodError("the adaptive opponent follows your own results; leave out --pilot and --export")
    ratings = adaptive.Ratings(own_folder() / "ratings.json", name, batch.billing.task) if adapts else None
    if ratings is not None:
        ratings.standing()
    with closing(Sortie(batch, seed, record)) as sortie:
        camera = _camera(camera, sortie.cast, 0)
        if export is not None:
            exports.check_export(export)
            cut = exports.Cut(camera=camera, size=None if size is None else checked_size(size))
            _export(sortie.cast, sortie.fly_out(), export, cut)
        else:
            best = "ace" if spare == WINGMAN else spare
            video = f"spacegod play {batch.billing.short} --pilot {best} --export flight.gif"
            theatre = _theatre(size, camera, controls, video)
            theatre.run(shows.fight(theatre, sortie, None if pilot else name, ratings))
    for path in sortie.recorder.paths if sortie.recorder else ():
        echo(path)


def options_for_a_person(task: str, given: dict[str, Any], ship: str | None) -> tuple[dict[str, Any], str]:
    """The task's options, and who flies the person's seat when they let go of it."""
    short, known = find_task(task).short, find_task(task).scenario.model_fields
    if ship is not None and short in ("furball", "strike"):
        given = given | {"blue": [ship, *scenario_for(task, given).model_dump()["blue"][1:]]}
    elif ship is not None and short in ("fleet-battle", "admiral"):
        battle = scenario_for(task, given).rules()
        assert isinstance(battle, BattleTask)
        given = given | {"blue": [ship, *(design.name for design in battle.fleets.blue[1:])]}
    elif ship is not None:
        given = given | {"blue" if "blue" in known else "ship": ship}
    rules = scenario_for(task, given).rules()
    defaults: dict[str, Any] = {"max_steps": min(PATIENCE * rules.max_steps, 1_000_000), "allies": STAND_IN}
    defaults |= {option: True for option in ("autopilot", "gunners") if option in known}
    if not isinstance(rules, Fought):
        return merged(defaults, given), STAND_IN
    if short == "duel" and not given.get("params", {}).keys() & {*FIRST_DUEL, "arena_radius"}:
        defaults["params"] = FIRST_DUEL
    return merged(defaults | {"opponent": "rookie", "allies": WINGMAN}, given), WINGMAN


def replay(
    path: Annotated[Path, Argument(help="A .replay file.")],
    export: Export = None,
    follow: Annotated[str, Option(help="A ship, such as red_0.")] = "blue_0",
    camera: Camera = None,
    start: Annotated[float, Option(min=0, help="The second to begin at.")] = 0.0,
    end: Annotated[float, Option(min=0, help="The second at which an export ends.", show_default=False)] = 1e9,
    speed: Annotated[float, Option(min=1 / 16, max=16, help="1 is real time.")] = 1.0,
    hud: Annotated[bool, Option(help="Draw the HUD.")] = True,
    size: Size = None,
    controls: Controls = None,
    stand_in: Annotated[str, Option(help="In a take-over, flies for a pilot that is not at hand.")] = STAND_IN,
    record: Record = None,
    name: Name = "you",
) -> None:
    """Watch a replay, take over a seat in it, or export it."""
    from spacegod_env.view.exports import Cut

    found = read_replay(path)
    seat = look_up("ship", follow, {member.callsign: seat for seat, member in enumerate(found.cast.members)})
    camera = _camera(camera, found.cast, seat)
    if not found.whole:
        complain(f"{path} was cut short; it runs to {found.frames[-1].seconds:.1f} s")
    if export is not None:
        cut = Cut(seat, camera, None if size is None else checked_size(size), start, end, speed, hud)
        _export(found.cast, found.frames, export, cut)
        return
    from spacegod_env.cli.game.shows import screening

    theatre = _theatre(size, camera, controls, f"spacegod replay {quote(str(path))} --export flight.gif")
    watching = screening(theatre, found, name, stand_in, record)
    watching.seconds, watching.speed, theatre.viewer.shows_hud = max(start, watching.seconds), speed, hud
    theatre.viewer.camera.follow(seat)
    theatre.run(watching)


def _camera(name: str | None, cast: Cast, seat: int) -> str:
    from spacegod_env.view.cameras import usual_camera

    return usual_camera(cast, seat) if name is None else camera_named(name)


def _theatre(size: str | None, camera: str, controls: Path | None, video: str) -> "Theatre":
    """`video` is the command to offer where there is no display."""
    from spacegod_env.cli.game.theatre import Theatre
    from spacegod_env.view import cameras
    from spacegod_env.view.bindings import Bindings
    from spacegod_env.view.displays import NoDisplayError

    usual = own_folder() / "controls.toml"
    bindings = Bindings(controls or (usual if usual.exists() else None))
    if bindings.stranded:
        complain(f"your controls took the last key from: {', '.join(bindings.stranded)}")
    try:
        theatre = Theatre(checked_size(size or WINDOW), bindings)
    except NoDisplayError as error:
        raise SpaceGodError(f"{error}; this makes a video without one: {video}") from None
    theatre.viewer.camera = cameras.Camera(camera)
    return theatre


def _export(cast: Cast, frames: Sequence[Frame], path: Path, cut: Any) -> None:
    from spacegod_env.view.exports import export

    with showing_progress("exporting", 1) as show:
        export(cast, frames, path, cut, show)
    echo(path)
