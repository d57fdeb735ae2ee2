"""The commands of someone who only watches: whom to follow, and from where."""

import numpy as np

from spacegod_env.view.cameras import Camera
from spacegod_env.view.inputs import Inputs
from spacegod_env.view.moments import Moment
from spacegod_env.view.viewer import Viewer

SWIM = 15.0  # hull lengths a second
SWIMS = ("swim_ahead", "swim_back"), ("swim_right", "swim_left"), ("swim_down", "swim_up")
DRAG = 3.0  # how much faster a drag swings the camera than the mouse aims
MOURNING = 2.5, 6.0  # s for which the camera stays with the wreck of a craft, and of a capital


def choose_view(viewer: Viewer, inputs: Inputs) -> None:
    if inputs.struck("camera"):
        viewer.camera.next_mode()
    if inputs.struck("hud"):
        viewer.shows_hud = not viewer.shows_hud


def look_round(camera: Camera, inputs: Inputs, drags: bool = True) -> None:
    if drags and inputs.swing.any():
        camera.look(*inputs.swing * DRAG)
    if notches := inputs.struck("zoom_in") - inputs.struck("zoom_out"):
        camera.zoom(notches)


def spectate(camera: Camera, inputs: Inputs, moment: Moment, seconds: float, drags: bool = True) -> None:
    if step := inputs.struck("next_ship") - inputs.struck("previous_ship"):
        seats = np.roll(np.arange(len(moment.cast.members)), -camera.seat)[1:][:: np.sign(step)]
        camera.follow(
            int(
                next(
                    (seat for seat in seats if moment.now.ships.hull[seat] > 0 or moment.now.playing[seat]), camera.seat
                )
            )
        )
    look_round(camera, inputs, drags and bool(inputs.strength("look")))
    if (way := np.array([inputs.strength(to) - inputs.strength(fro) for to, fro in SWIMS])).any():
        camera.swim(way * SWIM * moment.cast.model_of(camera.seat).length * seconds)
    move_on_from_a_wreck(camera, moment)


def move_on_from_a_wreck(camera: Camera, moment: Moment) -> None:
    """To a friend if there is one, while the fight lasts."""
    sides, living = np.array(moment.cast.sides), moment.now.ships.hull > 0
    ship, capitals = moment.ship_of(camera.seat), moment.cast.capitals
    frames = max(round(MOURNING[int(capitals[ship])] / moment.cast.period), 1)
    long_gone = len(moment.past) >= frames and moment.past[-frames].ships.hull[ship] <= 0 and not living[ship]
    if long_gone and living.any() and not moment.now.over and camera.adrift is None:
        camera.follow(int(np.argmax(living * (1 + 2 * (sides == sides[ship]) + (capitals == capitals[ship])))))
