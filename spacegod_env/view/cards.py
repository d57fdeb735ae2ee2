"""What is laid over the picture: the help, the menus, the result and a replay's timeline."""

from collections.abc import Collection, Sequence

import numpy as np

from spacegod_env.view import palette
from spacegod_env.view.canvas import Canvas
from spacegod_env.view.hud.broadside import ENDS
from spacegod_env.view.hud.dogfight import career
from spacegod_env.view.inputs import Inputs
from spacegod_env.view.moments import Moment
from spacegod_env.view.palette import CAUTION, DANGER, DIM, GOOD, INK, PANEL

Rows = Sequence[tuple[str, str]]  # keys, and what they do

# What each line of help says, its commands, and the action without which it is left out.
FLYING = (
    ("Steer on the keys", "pitch_up pitch_down yaw_left yaw_right", "helm.pitch"),
    ("Throttle", "faster slower", "helm.throttle"),
    ("Strafe", "strafe_left strafe_right", "helm.strafe_right"),
    ("Rise and sink", "rise sink", "helm.strafe_down"),
    ("Roll", "roll_left roll_right", "helm.roll"),
    ("Boost", "boost", "helm.boost"),
    ("Flight assist on and off", "assist", "helm.drift"),
    ("Hold for the docking jets", "fine", "rcs.engage"),
    ("Hold for gentle thrust", "fine", "autopilot.orbit"),
    ("Hold to cruise", "cruise", "cruise.engage"),
    ("Fire at the diamond", "fire", "gun.fire"),
    ("Missile, once locked", "launch", "missile.fire"),
    ("Torpedo, once locked", "launch", "torpedo.fire"),
    ("Missiles or torpedoes", "next_weapon", "missile.fire torpedo.fire"),
    ("Flare", "flare", "flare.throw"),
    ("Target: ahead, assigned", "target assigned_target", "sights.nearest"),
    ("A capital's next weak point", "weak_point", "weak_point.next"),
    ("Pips: weapons, shields, engines, even", "power_weapons power_shields power_engines power_even", "power.even"),
    ("Wing: attack, cover, form up, at will", "wing_attack wing_cover wing_form_up wing_at_will", "wing.attack"),
    ("Autopilot: go to, stop, orbit", "autopilot_goto autopilot_stop autopilot_orbit", "autopilot.goto"),
    ("Hand the ship to its pilot", "hand_over", ""),
)
CONNING = (
    ("Steer", "bow_up bow_down to_port to_starboard", ""),
    ("Roll", "roll_to_port roll_to_starboard", ""),
    ("Ring the telegraph", "ring_ahead ring_astern", ""),
    ("One volley at the mark", "volley", ""),
    ("Brace", "brace", ""),
    ("Orders: heavy, light, launchers, other", "heavy_guns light_guns launchers other_guns", ""),
    ("Every gun at will", "all_at_will", ""),
    ("Focus or spread the fire", "spread", ""),
    ("Phasers: lance or sweep", "phasers", ""),
    ("What to repair first", "repair", ""),
    ("Run hot", "run_hot", ""),
    ("Mark: next, nearest, assigned", "next_mark nearest_mark assigned_mark", "mark.next"),
    ("Line ahead, abreast, echelon", "form_ahead form_abreast form_echelon", "fleet.ahead"),
    ("Screen me; engage at will", "form_screen form_at_will", "fleet.ahead"),
    ("Recall or launch the craft", "recall", ""),
    ("Boarders away", "boarders", ""),
    ("Withdraw, once clear", "withdraw", ""),
    ("Give up the cargo", "submit", "hail.submit"),
    ("Hand the ship to its captain", "hand_over", ""),
)
MANNING = (
    ("Aim on the keys", "bow_up bow_down to_port to_starboard", ""),
    ("Fire, once on target", "volley", ""),
    ("Hand the gun to its crew", "hand_over", ""),
)
COMMANDING = (
    ("Division: line, escort, strike, train", "the_line the_escort the_strike the_train", ""),
    ("At will, close, stand off, withdraw", "stance_at_will stance_close stance_stand_off stance_withdraw", ""),
    ("What it attacks first", "next_quarry", ""),
    ("Line ahead, abreast, echelon", "signal_ahead signal_abreast signal_echelon", ""),
    ("Screen; engage at will", "signal_screen signal_at_will", ""),
    ("Hand the fleet to its admiral", "hand_over", ""),
)
COMPARTMENTS = "bow", "holds", "quarters", "batteries", "midships", "barracks", "engineering", "bridge"
BOARDING = (
    (
        "Make for a compartment",
        " ".join(f"order_{name}" for name in COMPARTMENTS),
        "",
    ),
    ("Dig in, or hold your posts", "order_stand", ""),
    ("Let the fight run itself", "order_auto", ""),
    ("Hand over the command", "hand_over", ""),
)
# A person who is not alone in a battle has `company`, and one that has gunners has `guns`.
STEPPING = (
    ("Take the seat before, or the next", "previous_seat next_seat", "company"),
    ("Man the next gun", "next_gun", "guns"),
)
WATCHING = (
    ("Follow another ship", "previous_ship next_ship", ""),
    ("Drag to look round", "look", ""),
    ("Zoom", "zoom_in", ""),
    ("Move the camera", "swim_ahead swim_left swim_back swim_right swim_up swim_down", ""),
    ("Take over this ship from here", "take_over", ""),
)
REPLAYING = (
    ("Play and pause", "play", ""),
    ("Seek, or drag the timeline", "rewind wind_on", ""),
    ("Back to the start", "to_start", ""),
    ("Slower, faster", "slow_down speed_up", ""),
)
ALWAYS = ("Camera", "camera", ""), ("Hide the HUD", "hud", ""), ("Help", "help", ""), ("Menu", "pause", "")
MOUSE = {"aim": "Aim, and the hull follows", "nose": "Turn the nose", "keys": "Look round"}

LINE, COLUMN, KEYS = 23.0, 440.0, 140.0
TIMELINE = 310.0, 250.0, 44.0  # from the left edge, the right edge and the bottom


def help_rows(inputs: Inputs, table: Sequence[tuple[str, str, str]], actions: Collection[str] = ()) -> Rows:
    """For the gamepad, if that was used last."""
    rows: dict[str, tuple[str, str]] = {}
    for words, commands, needs in table:
        names = commands.split()
        keys = " ".join(inputs.bindings.label(name, inputs.uses_pad, 2 if len(names) == 1 else 1) for name in names)
        if keys.strip() and all(action in actions for action in needs.split()):
            rows.setdefault(commands, (keys, words))
    return list(rows.values())


def card(canvas: Canvas, title: str, lines: Sequence[str] = (), rows: Rows = (), colour: Sequence[float] = INK) -> None:
    """Many rows go in two columns."""
    columns = 2 if len(rows) > 6 else 1
    depth = -(-len(rows) // columns)
    width, height = max(COLUMN * columns + 40, 560), 84 + LINE * (len(lines) + depth) + 16 * bool(rows)
    left, top = canvas.centre - [width / 2, height / 2 + 20]
    canvas.panel(left, top, width, height, PANEL, 0.86)
    canvas.panel(left, top, width, 3, colour)
    canvas.text(title, canvas.centre[0], top + 48, 28, colour, "centre")
    for line, words in enumerate(lines):
        canvas.text(words, canvas.centre[0], top + 80 + LINE * line, 15, DIM if line else INK, "centre")
    for place, (keys, words) in enumerate(rows):
        column, line = divmod(place, depth)
        x = canvas.centre[0] - 30 if columns == 1 else left + 10 + COLUMN * column + KEYS
        y = top + 94 + LINE * (len(lines) + line)
        canvas.text(keys, x, y, 15, CAUTION, "right")
        canvas.text(words, x + 14, y, 15)


def result(moment: Moment, seat: int) -> tuple[str, list[str], Sequence[float]]:
    """A title for how it went for a seat, lines that say more, and a colour."""
    now, sides = moment.past[-1], np.array(moment.cast.sides)
    outcome, clock = int(now.outcome[seat]), f"{now.seconds:.1f} s"
    colour = {1: GOOD, 0: CAUTION, -1: DANGER}[outcome]
    if (sides == sides[seat]).all():
        return {1: "Done", 0: "Out of time", -1: "Crashed or lost"}[outcome], [clock], colour
    living, ours = now.ships.hull > 0, sides == sides[seat]
    title = {1: "Victory", 0: "Draw", -1: "Defeat"}[outcome]
    if moment.cast.game == "pilot":
        return title, [f"{(living & ours).sum()} craft left, after {clock}"], colour
    if moment.cast.capitals.any():
        living &= moment.cast.capitals
    if len(sides) > 2:
        lines = [f"{(living & ours).sum()} left against {(living & ~ours).sum()}, after {clock}"]
        return title, lines + career(moment, seat), colour
    hulls = [f"{moment.cast.members[each].pilot[-24:]} {now.ships.hull[each]:.0%}" for each in (seat, 1 - seat)]
    for place, each in enumerate((seat, 1 - seat)):
        if now.fortunes is not None and (state := int(now.fortunes.state[each])) in ENDS:
            hulls[place] = f"{moment.cast.members[each].pilot[-24:]} {ENDS[state]}"
    return title, [f"After {clock}.  Hull left: {', '.join(hulls)}", *career(moment, seat)], colour


def verdict(canvas: Canvas, moment: Moment, seat: int) -> None:
    """The result's title alone, once there is one."""
    if moment.now.over:
        title, _, colour = result(moment, seat)
        canvas.text(title, canvas.centre[0], 140, 40, colour, "centre")


def caption(canvas: Canvas, words: str) -> None:
    canvas.text(words, canvas.centre[0], canvas.height - 14, 13, DIM, "centre")


def timeline(canvas: Canvas, share: float, words: str, deaths: Sequence[tuple[float, int]]) -> None:
    """`deaths` holds a share of the whole and a side for each."""
    left, width, y = TIMELINE[0], canvas.width - TIMELINE[0] - TIMELINE[1], canvas.height - TIMELINE[2]
    canvas.panel(left, y - 2, width, 4, DIM, 0.5)
    canvas.panel(left, y - 2, width * share, 4, INK)
    for when, side in deaths:
        canvas.panel(left + width * when - 1, y - 8, 3, 16, palette.of_sides([side])[0])
    canvas.panel(left + width * share - 3, y - 7, 6, 14, INK)
    canvas.text(words, left, y - 14, 13)


def on_the_timeline(canvas: Canvas, pointer: np.ndarray) -> tuple[float, bool]:
    """The share of it at a pixel, and whether the pixel is on it."""
    x, y = pointer / canvas.scale
    share = (x - TIMELINE[0]) / (canvas.width - TIMELINE[0] - TIMELINE[1])
    return float(np.clip(share, 0, 1)), bool(-0.02 < share < 1.02 and abs(y - canvas.height + TIMELINE[2]) < 16)
