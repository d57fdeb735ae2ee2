"""A captain's HUD."""

from collections.abc import Mapping, Sequence
from math import pi

import numpy as np

from spacegod_env.core.frames import AWAY, STRUCK, TAKEN
from spacegod_env.view import palette
from spacegod_env.view.hud.parts import CROSS, DIAMOND, MARGIN, Hud, metres
from spacegod_env.view.hulls import PATCHES, half_sizes, patch_at
from spacegod_env.view.meshes import unit
from spacegod_env.view.moments import Moment
from spacegod_env.view.palette import CAUTION, DANGER, DIM, GOOD, INK, SHIELD

RADAR_REACH = 40_000.0  # m
EDGE_WARNING = 4000.0  # m
WEAK, HOLED = 0.35, 0.02  # shares of a stock field
THROTTLING = 0.6  # heat
WORTH_A_BRACE = 0.02  # share of its hull
TELEGRAPH = "Astern", "Stop", "Slow", "Half", "Full", "Flank"
WAYS = -0.4, 0.0, 0.25, 0.5, 1.0, 1.4  # the share of its top speed that a stock hull makes at each
ARCS = {"bow": 0, "starboard": 1, "stern": 2, "port": 3}  # quarter turns from the top of the plan
OUTLINE = np.array([(0, -26), (8, -10), (8, 24), (-8, 24), (-8, -10), (0, -26)])
CARET = np.array([(-7, -8), (0, -14), (7, -8)])
ENDS = {AWAY: "withdrew", STRUCK: "struck", TAKEN: "taken"}
MOST_POINTERS = 6
UNLIT = 0.4, 0.45, 0.53


def draw(hud: Hud) -> None:
    overview(hud, int(hud.moment.now.ships.target[hud.ship]))
    if hud.moment.now.ships.hull[hud.ship] <= 0 or hud.moment.now.over:
        return
    hud.boresight()
    if (mark := int(hud.moment.now.ships.target[hud.ship])) >= 0:
        _mark(hud, mark)
    _gauges(hud)
    _fields(hud)
    _guns(hud, mark)
    for line, words in enumerate((*_fleet(hud), *_hangar(hud), *_marines(hud))):
        hud.canvas.text(words, MARGIN, MARGIN + 34 + 18 * line, 13, DIM)
    _warnings(hud)


def overview(hud: Hud, mark: int = -1) -> None:
    """The battle as anyone on a bridge sees it: the score, the ships other than the mark, and the radar."""
    cast, now = hud.moment.cast, hud.moment.now
    living, ours = now.ships.hull > 0, np.equal(cast.sides, cast.sides[hud.seat])
    hulls = living & cast.capitals
    hud.title(f"{(hulls & ours).sum()} against {(hulls & ~ours).sum()}" if cast.capitals.sum() > 2 else "")
    liveries, pointers = palette.of_sides(cast.sides), 0
    others = np.flatnonzero(living & (np.arange(len(living)) != hud.ship))
    for seat in others[np.argsort(np.linalg.norm(now.ships.position[others] - hud.position, axis=-1))].tolist():
        point, capital = now.ships.position[seat], cast.capitals[seat]
        if (at := hud.place(point)) is None:
            if capital and not ours[seat] and seat != mark and (pointers := pointers + 1) <= MOST_POINTERS:
                hud.pointer(point, liveries[seat], 6)
        elif hud.apparent(cast.model_of(seat).length, point) < (40 if capital else 8) and seat != mark:
            icon = (CARET if ours[seat] else DIAMOND * 9) * (1.0 if capital else 0.4)
            hud.canvas.path(at + icon, liveries[seat], 1.5 if capital else 1.0, 0.8)
    for seat, state in enumerate(() if now.fortunes is None else now.fortunes.state.tolist()):
        if state in (STRUCK, TAKEN) and (at := hud.place(now.ships.position[seat])) is not None:
            hud.canvas.text(ENDS[state], at[0], at[1] - 18, 13, DIM, "centre")
    liveries[~cast.capitals] *= 0.6
    liveries[np.arange(len(living)) == mark] = CAUTION
    hud.radar(now.ships.position[others], liveries[others], RADAR_REACH)


def orders(hud: Hud, telegraph: int, standing: Mapping[str, tuple[str, bool]]) -> None:
    """What only whoever has the helm knows. `standing` has each order's words, and whether it is the usual one."""
    if _driven(hud):
        hud.brackets(np.array([_rung_at(telegraph), hud.canvas.height - MARGIN - 4]), 12, CAUTION, wide=2.0)
    right = hud.canvas.width - MARGIN
    for line, (name, (words, usual)) in enumerate(standing.items()):
        hud.canvas.text(name, right - 104, 140 + 19 * line, 13, DIM, "right")
        hud.canvas.text(words, right - 94, 140 + 19 * line, 13, INK if usual else CAUTION)


def gunsight(hud: Hud, mount: int, bearing: Sequence[int], target: int) -> None:
    """For a manned gun: the hulls that it bears on, and the one that it is aimed at or -1."""
    canvas, (gun, wait), position = hud.canvas, hud.moment.guns(hud.ship)[mount], hud.moment.now.ships.position
    for ship in bearing:
        if (at := hud.place(position[ship])) is not None:
            canvas.circle(at, 26, GOOD, 1, 0.6)
    in_reach = target >= 0 and np.linalg.norm(position[target] - hud.position) <= gun.reach
    words = "on target" if in_reach else "out of reach" if target >= 0 else "" if bearing else "no foe in its cone"
    state = "shot away" if wait < 0 else f"loaded in {wait:.0f} s" if wait > 0.5 else "ready"
    colour = DANGER if wait < 0 else GOOD if in_reach and wait <= 0.5 else INK
    canvas.circle(canvas.centre, 39, colour, 2)
    canvas.lines(canvas.centre + CROSS * [[39], [52]], colour, 2)
    x, y = canvas.centre
    canvas.text(f"{gun.name.replace('_', ' ').capitalize()}: {state}", x, y + 96, 15, colour, "centre")
    canvas.text(words, x, y + 116, 13, colour, "centre")


def making(moment: Moment, seat: int) -> int:
    """The step of the telegraph that is nearest to the hull's speed."""
    way = moment.reading(seat, "way.velocity.x") / max(moment.reading(seat, "way.top_speed"), 1.0)
    return int(np.abs(np.subtract(WAYS, way)).argmin())


def _rung_at(step: int) -> float:
    return MARGIN + 20 + 48 * step


def _mark(hud: Hud, mark: int) -> None:
    cast, ships, right = hud.moment.cast, hud.moment.now.ships, hud.canvas.width - MARGIN
    point, livery = ships.position[mark], palette.of_sides(cast.sides)[mark]
    hud.mark(point, cast.model_of(mark).length / 2, livery, metres(float(np.linalg.norm(point - hud.position))))
    hud.card(mark, hud.read("quarry.field"))
    states = {"braced": hud.read("quarry.braced") > 0, "disabled": hud.read("quarry.disabled") > 0}
    states[f"cannot brace for {hud.read('quarry.lockout'):.0f} s"] = (
        hud.read("quarry.lockout") > 0 and not states["braced"]
    )
    if words := ", ".join(name for name, so in states.items() if so):
        hud.canvas.text(words, right, MARGIN + 58, 13, CAUTION, "right")


def _driven(hud: Hud) -> bool:
    return any(part.paint == "drive" for part in hud.moment.cast.model_of(hud.ship).parts)


def _way(hud: Hud) -> None:
    """The telegraph, lit at the speed that the hull is making."""
    speed, top = float(np.linalg.norm(hud.moment.now.ships.velocity[hud.ship])), max(hud.read("way.top_speed"), 1.0)
    lit = making(hud.moment, hud.seat)
    for step, name in enumerate(TELEGRAPH):
        hud.canvas.text(name, _rung_at(step), hud.canvas.height - MARGIN, 13, INK if step == lit else UNLIT, "centre")
    hud.gauges += 1.3
    hud.gauge("SPEED", speed / top, INK, f"{speed:,.0f} m/s")
    if (rate := hud.read("way.turn_rate")) > 1e-3:
        hud.gauge("TURN", None, INK, f"{metres(2 * speed / rate)} across, {pi / rate:.0f} s to come about")
    hud.gauge("FLANK", hud.read("way.boost"), CAUTION)


def _gauges(hud: Hud) -> None:
    hull, heat, systems = hud.moment.now.ships.hull[hud.ship], hud.read("ship.heat"), ["guns", "emitters"]
    if _driven(hud):
        systems.append("engines")
        _way(hud)
    hud.gauge("HULL", hull, INK if hull > 0.35 else DANGER)
    if heat > 0 or hud.read("ship.radiators") > 0:
        note = "OVERHEATED" if heat > 1 else f"radiators {hud.read('ship.radiators'):.0%}"
        hud.gauge("HEAT", heat, DANGER if heat > THROTTLING else (1.0, 0.6, 0.3), note)
    hurt = [f"{name} {left:.0%}" for name in systems if (left := hud.read(f"ship.{name}")) < 0.99]
    teams = round(hud.read("ship.teams"))
    hud.gauge("REPAIR", None, CAUTION if hurt else INK, ", ".join([f"{teams} team{'s' * (teams != 1)}", *hurt]))
    braced, lockout = hud.read("ship.braced") > 0, hud.read("ship.lockout")
    words = "BRACED" if braced else f"in {lockout:.0f} s" if lockout > 0 else "ready"
    hud.gauge("BRACE", None, GOOD if braced else DIM if lockout > 0 else INK, words)


def _fields(hud: Hud) -> None:
    """A plan of the hull, bow upward, inside its four patches round the waist. The other two are bars."""
    canvas, fields = hud.canvas, {name: hud.read(f"field.{name}") for name in PATCHES}
    centre = np.array([MARGIN + 44, canvas.height - MARGIN - 22 * hud.gauges - 62])

    def colour(name: str) -> Sequence[float]:
        return SHIELD if fields[name] >= WEAK else CAUTION if fields[name] > HOLED else DANGER

    canvas.path(centre + OUTLINE, DIM)
    for name, quarter in ARCS.items():
        angles = quarter * pi / 2 + np.linspace(-0.66, 0.66, 9)
        arc = centre + np.stack([np.sin(angles), -np.cos(angles)], axis=-1) * [34, 42]
        canvas.path(arc, colour(name), 1 + 6 * min(fields[name], 1.0))
    for row, name in enumerate(("dorsal", "keel")):
        canvas.text(name, centre[0] + 52, centre[1] - 22 + 20 * row, 13, DIM)
        hud.bar(centre[0] + 102, centre[1] - 30 + 20 * row, 64, fields[name], colour(name), 7)
    whence = np.array([hud.read(f"threat.direction.{axis}") for axis in "xyz"])
    if whence.any():
        struck = PATCHES[patch_at(whence / half_sizes(hud.moment.cast)[hud.ship])]
        canvas.text(f"Under fire: {struck}", centre[0] + 52, centre[1] + 20, 13, colour(struck))
    if weak := sorted((name for name in PATCHES if fields[name] < WEAK), key=fields.__getitem__):
        canvas.text(f"Weak: {', '.join(weak)}", centre[0] + 52, centre[1] + 40, 13, colour(weak[0]))


def _guns(hud: Hud, mark: int) -> None:
    """Each gun's state. One that bears on the mark and reaches it is bright."""
    now, right, y = hud.moment.now, hud.canvas.width - MARGIN, hud.canvas.height - MARGIN - 160
    if (rounds := hud.read("guns.rounds")) > 0:
        hud.canvas.text(
            f"{rounds:.0f} rounds, launchers {hud.read('guns.loaded'):.0%} loaded", right, y, 13, DIM, "right"
        )
    line = hud.moment.axes[hud.ship] @ (now.ships.position[mark] - hud.position)
    for gun, wait in reversed(hud.moment.guns(hud.ship)):
        y -= 17
        bears = (
            mark >= 0 and unit(line) @ gun.axis >= np.cos(np.radians(gun.cone)) and np.linalg.norm(line) <= gun.reach
        )
        colour = DANGER if wait < 0 else DIM if not bears else INK if wait > 0 else GOOD
        hud.canvas.text(gun.name.replace("_", " "), right - 48, y, 12, colour, "right")
        hud.canvas.text(
            "out" if wait < 0 else f"{wait:.0f} s" if wait > 0.5 else "ready", right, y, 12, colour, "right"
        )
    if (laid := hud.read("guns.volley")) > 0:
        x, y = hud.canvas.centre[0], 250
        hud.canvas.text("VOLLEY BUILDING", x, y, 15, CAUTION, "centre")
        hud.bar(x - 80, y + 8, 160, laid / (laid + max(hud.read("guns.heavy_reload"), 1.0)), CAUTION, 6)


def _fleet(hud: Hud) -> list[str]:
    if not hud.moment.has("fleet.formed"):
        return []
    station = hud.moment.vector(hud.seat, "fleet.station")
    words = ["Flagship"] * bool(hud.read("fleet.flagship"))
    words.append("in formation" if hud.read("fleet.formed") else "engaging at will")
    if station.any():
        words.append(f"{metres(float(np.linalg.norm(station)))} from station")
        hud.mark(hud.position + station, 0.0, GOOD, "station")
    words += {1: ["under a command ship"], -1: ["in disarray"]}.get(round(hud.read("fleet.coordinated")), [])
    words += [
        f"ordered to {name.replace('_', ' ')}"
        for name in ("close", "stand_off", "withdraw")
        if hud.read(f"fleet.{name}")
    ]
    return [", ".join(words).capitalize()]


def _hangar(hud: Hud) -> list[str]:
    aboard, out = hud.read("air.aboard"), hud.read("air.out")
    return [f"Hangar: {aboard:.0f} aboard, {out:.0f} flying"] * bool(aboard + out)


def _marines(hud: Hud) -> list[str]:
    party = f", and {hud.read('boarders.party'):.0f} on the mark" * (hud.read("boarders.party") > 0)
    return [f"Marines: {hud.read('boarders.marines'):.0f} aboard{party}"] * hud.moment.has("boarders.marines")


def _warnings(hud: Hud) -> None:
    if hud.read("threat.imminent") > WORTH_A_BRACE and hud.read("ship.braced") <= 0:
        hud.warn("INCOMING" if hud.read("ship.lockout") > 0 else "INCOMING: BRACE", DANGER)
    elif hud.read("threat.building") > 0:
        hud.warn("HOSTILE VOLLEY BUILDING", CAUTION)
    counts = {"threat.rounds": "MISSILES CLOSING", "air.raiders": "CRAFT ATTACKING", "boarders.intruders": "BOARDERS"}
    for name, words in counts.items():
        if (count := round(hud.read(name))) > 0:
            hud.warn(f"{words}  {count}", DANGER if name == "boarders.intruders" else CAUTION)
    for name, words in {"air.jammed": "JAMMED", "hail.demanded": "A RAIDER DEMANDS THE CARGO"}.items():
        if hud.read(name):
            hud.warn(words, CAUTION)
    if (margin := hud.read("bounds.margin")) < EDGE_WARNING:
        hud.warn(f"EDGE OF THE FIELD  {metres(margin)}", CAUTION)
        hud.mark(np.zeros(3), 0.0, CAUTION, "centre")
