"""The dogfight's HUD."""

import numpy as np

from spacegod_env.view import palette
from spacegod_env.view.effects import HOMING
from spacegod_env.view.hud.parts import CORNERS, DIAMOND, MARGIN, Hud, metres
from spacegod_env.view.moments import Moment
from spacegod_env.view.palette import CAUTION, DANGER, DIM, GOOD, INK, SHIELD

RADAR_REACH = 4000.0  # m
EDGE_WARNING = 500.0  # m
PIPS = {"weapons": "GUNS", "shields": "SHIELD", "engines": "DRIVE"}
ORDERS = {"wing.attack": "attack my target", "wing.cover": "cover me", "wing.form_up": "form up"}
WEAK_POINTS = {"reactor": "Reactor vent", "engines": "Engine bells"}
OPEN, PULL_UP = 0.55, 400.0  # the cosine from which a weak point can be struck, and m from a capital's plating


def draw(hud: Hud) -> None:
    ships, sides = hud.moment.now.ships, np.array(hud.moment.cast.sides)
    living, ours = ships.hull > 0, sides == sides[hud.seat]
    hud.canopy()
    hud.title(f"{(living & ours).sum()} against {(living & ~ours).sum()}" if len(sides) > 2 else "")
    for line in career(hud.moment, hud.seat):
        hud.canvas.text(line, MARGIN, MARGIN + 34, 13, DIM)
    hud.others()
    if not living[hud.seat] or hud.moment.now.over:
        return
    target = int(ships.target[hud.seat])
    engaged = target >= 0 and living[target]
    hud.boresight(float(np.linalg.norm(ships.lead[hud.seat])) if engaged else hud.read("gun.reach"))
    hud.velocity_marker(ships.velocity[hud.seat])
    if engaged:
        _sights(hud, target)
        hud.card(target, hud.read("target.shield") if hud.read("run.engaged") else ships.shield[target])
    if hud.read("run.engaged"):
        _run(hud)
    _gauges(hud)
    _stores(hud)
    _warnings(hud)
    _radar(hud, living, target)


def career(moment: Moment, seat: int) -> list[str]:
    """A line for the hunted pilot, and none for anyone else."""
    hunted = moment.has("reputation.rating") and moment.cast.sides[seat] == 0
    return [f"Combat rating {moment.reading(seat, 'reputation.rating'):.2f}"] * hunted


def _sights(hud: Hud, target: int) -> None:
    ships, canvas, lock = hud.moment.now.ships, hud.canvas, hud.read("lock.progress")
    point, livery = ships.position[target], palette.of_sides(hud.moment.cast.sides)[target]
    if hud.read("run.engaged"):
        point = hud.moment.now.landmarks["weak_point"].position[hud.seat]
    distance = float(np.linalg.norm(point - hud.position))
    at = hud.mark(point, hud.read("target.radius"), livery, metres(distance))
    if at is not None and lock > 0:
        radius = max(hud.apparent(hud.read("target.radius"), point), 16.0) + 12
        canvas.circle(at, radius, DANGER if lock >= 1 else CAUTION, 3 if lock >= 1 else 2, share=lock)
        if lock >= 1:
            canvas.text("LOCK", at[0], at[1] - radius - 8, 13, DANGER, "centre")
    if (lead := hud.place(hud.position + ships.lead[hud.seat])) is not None:
        in_range = distance < hud.read("gun.reach")
        canvas.path(lead + DIAMOND * 8, CAUTION if in_range else DIM, 2.5 if in_range else 1.5)
        if at is not None:
            canvas.lines([at, lead], livery, 1, 0.5)
        if _just_hit(hud, target):
            canvas.lines(lead + CORNERS * [[9], [16]], INK, 2.5)
    barrel = hud.position + hud.moment.vector(hud.seat, "gimbal.barrel") * distance
    if hud.moment.has("gimbal.cone") and (gun := hud.place(barrel)) is not None:
        canvas.circle(gun, 4, INK, 2)


def _just_hit(hud: Hud, seat: int) -> bool:
    was, now = hud.moment.past[-min(len(hud.moment.past), 3)].ships, hud.moment.now.ships
    return bool(now.shield[seat] < was.shield[seat] or now.hull[seat] < was.hull[seat])


def _run(hud: Hud) -> None:
    """On a capital: the weak point that is locked, and whether it opens this way."""
    name = next((words for part, words in WEAK_POINTS.items() if hud.read(f"run.{part}")), "Shield emitter")
    is_open = hud.read("run.open") >= OPEN
    words = f"{name}: {'open' if is_open else 'closed from here'}" + ", painted" * bool(hud.read("run.painted"))
    hud.canvas.text(words, hud.canvas.width - MARGIN, MARGIN + 58, 13, GOOD if is_open else DIM, "right")
    if hud.read("run.gap") < PULL_UP:
        hud.warn(f"PLATING  {metres(hud.read('run.gap'))}", DANGER)
    elif hud.read("run.flak") > 0:
        hud.warn("POINT DEFENCE", CAUTION)


def _gauges(hud: Hud) -> None:
    ships, locked = hud.moment.now.ships, hud.read("gun.overheated") > 0
    hud.gauge("HULL", ships.hull[hud.seat], INK if ships.hull[hud.seat] > 0.35 else DANGER)
    hud.gauge("SHIELD", ships.shield[hud.seat], SHIELD)
    hud.gauge("HEAT", hud.read("gun.heat"), DANGER if locked else (1.0, 0.6, 0.3), "LOCKED" if locked else "")
    hud.flight_gauges()
    if _just_hit(hud, hud.seat):
        width, height = hud.canvas.width, hud.canvas.height
        frame = np.array([(0, 0), (width, 0), (width, height), (0, height), (0, 0)])
        hud.canvas.path(frame, SHIELD if ships.shield[hud.seat] > 0 else DANGER, 14, 0.55)


def _stores(hud: Hud) -> None:
    canvas, y = hud.canvas, hud.canvas.height - MARGIN - 168  # above the gauges, and a person's own
    if hud.moment.has("power.weapons"):
        for column, system in enumerate(PIPS):
            canvas.text(PIPS[system], MARGIN + 76 * column, y, 13, DIM)
            for pip in range(4):
                lit = pip < round(hud.read(f"power.{system}"))
                canvas.panel(MARGIN + 76 * column + 16 * pip, y - 26, 13, 9, GOOD if lit else DIM, 1 if lit else 0.25)
        y -= 42
    for kind, name in ("flare", "FLARES"), ("torpedo", "TORPEDOES"), ("missile", "MISSILES"):
        left, wait = round(hud.read(f"{kind}.left")), hud.read(f"{kind}.reloading")
        if left or (hud.moment.has(f"{kind}.left") and kind != "torpedo"):
            waiting = left and wait >= 1
            canvas.text(
                f"{name}  {left}" + f"   {wait:.0f} s" * bool(waiting),
                MARGIN,
                y,
                13,
                INK if left and not waiting else DIM,
            )
            y -= 20
    if hud.read("wing.wingmen"):
        order = next((words for name, words in ORDERS.items() if hud.read(name)), "engage at will")
        canvas.text(f"Wing of {hud.read('wing.wingmen') + 1:.0f}: {order}", MARGIN, MARGIN + 34, 13, DIM)


def _warnings(hud: Hud) -> None:
    if hud.read("incoming.present"):
        hud.warn(f"MISSILE  {hud.read('incoming.seconds'):.1f} s", DANGER)
        hud.pointer(hud.position + hud.moment.vector(hud.seat, "incoming.direction") * 1e4, DANGER, 16)
    elif hud.read("lock.on_us") >= 1:
        hud.warn("ENEMY LOCK", CAUTION)
    if (margin := hud.read("arena.margin")) < EDGE_WARNING:
        hud.warn(
            f"EDGE  {metres(margin)}" if margin > 0 else "OUTSIDE THE ARENA: HULL BURNING",
            CAUTION if margin > 0 else DANGER,
        )
        hud.mark(hud.moment.now.landmarks["arena"].position[hud.seat], 0.0, CAUTION, "centre")


def _radar(hud: Hud, living: np.ndarray, target: int) -> None:
    now, colours = hud.moment.now, palette.of_sides(hud.moment.cast.sides)
    if target >= 0:
        colours[target] = CAUTION
    shown = living & (np.arange(len(living)) != hud.seat)
    homing = [shots.position[shots.flying] for kind, shots in now.shots.items() if kind in HOMING]
    points = np.concatenate([now.ships.position[shown], *homing])
    hud.radar(points, np.vstack([colours[shown], np.tile(INK, (len(points) - shown.sum(), 1))]), RADAR_REACH)
