"""The HUDs of Race, Dock and Orbit."""

import numpy as np

from spacegod_env.view.hud.parts import DISTANT, MARGIN, Hud, metres
from spacegod_env.view.meshes import unit
from spacegod_env.view.palette import CAUTION, DANGER, DIM, GOOD, INK, SHIELD

TELEGRAPH = "Full Astern", "Stop", "Slow", "Half", "Full", "Flank"


def race(hud: Hud) -> None:
    left = round(hud.read("ring.left"))
    if _helm(hud, f"{left} ring{'s' * (left != 1)} to go", "ring", "later_ring"):
        ring = hud.moment.now.landmarks["ring"]
        hud.mark(ring.position[hud.seat], 1.2 * ring.radius[hud.seat], GOOD, metres(hud.read("ring.distance")))
        hud.velocity_marker(hud.moment.now.ships.velocity[hud.seat])


def dock(hud: Hud) -> None:
    goal = f"Come within {metres(hud.read('latch.gap'))} of the station, under {hud.read('latch.speed'):.0f} m/s"
    if not _helm(hud, goal, "station"):
        return
    station, gap = hud.moment.now.landmarks["station"], hud.read("mark.gap")
    way = -hud.moment.vector(hud.seat, "mark.velocity")
    hud.mark(station.position[hud.seat], station.radius[hud.seat], GOOD, metres(gap))
    hud.velocity_marker(way)
    speed, closing = float(np.linalg.norm(way)), float(way @ hud.moment.vector(hud.seat, "mark.direction"))
    _figure(hud, 0, f"Gap  {metres(gap)}", gap <= hud.read("latch.gap"))
    _figure(hud, 1, f"Relative speed  {speed:,.1f} m/s", speed <= hud.read("latch.speed"))
    if closing > hud.read("latch.speed") and closing**2 > 1.4 * hud.read("drive.retro") * gap:
        hud.warn("BRAKE", DANGER)


def orbit(hud: Hud) -> None:
    if not _helm(hud, "Match the ring's height and speed, and hold them", "world"):
        return
    height, shortfall = (
        hud.read("orbit.height") * hud.read("sky.radius"),
        hud.moment.vector(hud.seat, "orbit.shortfall"),
    )
    matched = np.linalg.norm(hud.moment.vector(hud.seat, "orbit.near_shortfall")) <= 1
    hud.velocity_marker(hud.moment.now.ships.velocity[hud.seat])
    hud.mark(hud.moment.now.landmarks["world"].position[hud.seat], hud.read("sky.radius"), SHIELD, "world")
    if not matched:
        hud.mark(hud.position + unit(shortfall) * DISTANT, 0.0, CAUTION, "burn")
    _figure(
        hud,
        0,
        f"Ring  {metres(abs(height))} {'above' if height > 0 else 'below'}",
        abs(hud.read("orbit.near_height")) <= 1,
    )
    _figure(hud, 1, f"Off orbital velocity by  {np.linalg.norm(shortfall):,.1f} m/s", bool(matched))
    hud.gauge("HELD", hud.read("orbit.held"), GOOD)


def _helm(hud: Hud, goal: str, *landmarks: str) -> bool:
    """What they share. Returns whether the seat is still flying."""
    now, flying = hud.moment.now, bool(hud.moment.now.playing[hud.seat])
    hud.canopy()
    hud.title(goal if flying else "")
    hud.others()
    if not flying:
        return False
    hud.boresight()
    hud.flight_gauges()
    if hud.moment.has("tank.share"):
        hud.gauge("TANKS", hud.read("tank.share"), SHIELD)
    if hud.moment.has("rcs.store"):
        hud.gauge("JETS", hud.read("rcs.store") / 300, SHIELD, f"{hud.read('rcs.store'):.0f} m/s")
    if hud.moment.has("cruise.spool"):
        hud.gauge("CRUISE", hud.read("cruise.spool"), GOOD)
    if hud.moment.cast.model_of(hud.seat).steering == "keys" and hud.moment.has("telegraph.step"):
        step = int(np.clip(round(hud.read("telegraph.step")), 0, len(TELEGRAPH) - 1))
        hud.gauge("ENGINES", step / (len(TELEGRAPH) - 1), INK, TELEGRAPH[step])
    for verb in "goto", "stop", "orbit":
        if hud.read(f"autopilot.{verb}"):
            hud.warn(f"AUTOPILOT: {verb.upper()}", GOOD)
    if hud.read("autopilot.refused"):
        hud.warn("The autopilot refused", DIM)
    points = np.array([now.landmarks[kind].position[hud.seat] for kind in landmarks])
    reach = 1.2 * float(np.linalg.norm(points - hud.position, axis=-1).max()) + 1.0
    hud.radar(points, np.array([GOOD, DIM])[: len(points)], reach)
    return True


def _figure(hud: Hud, row: int, words: str, good: bool) -> None:
    hud.canvas.text(words, hud.canvas.width - MARGIN, MARGIN + 12 + 24 * row, 15, GOOD if good else INK, "right")
