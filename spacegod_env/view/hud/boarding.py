"""The HUD of Boarding: a plan of the hull, with who holds each compartment."""

import numpy as np

from spacegod_env.view import palette
from spacegod_env.view.hud.parts import MARGIN, Hud
from spacegod_env.view.palette import CAUTION, DIM, GOOD, INK, PANEL, SHIELD

WIDTH, HEIGHT, GAP = 122.0, 84.0, 8.0  # of a compartment on the plan
VITAL = "bridge", "engineering"


def draw(hud: Hud) -> None:
    chain = [name.removesuffix(".seized") for name in hud.moment.cast.readings if name.endswith(".seized")]
    if "bridge" not in chain or "midships" not in chain:
        return  # a replay of another release's plan
    hud.title(_headline(hud, chain))
    chain.remove("bridge")
    left = hud.canvas.centre[0] - (len(chain) * (WIDTH + GAP) - GAP) / 2
    places = {name: (left + index * (WIDTH + GAP), 84.0 + HEIGHT + GAP) for index, name in enumerate(chain)}
    places["bridge"] = places["midships"][0], 84.0
    for name, (x, y) in places.items():
        hatch = (x + WIDTH / 2, y + HEIGHT, 0, GAP) if name == "bridge" else (x, y + HEIGHT / 2, -GAP, 0)
        if name != chain[0]:
            hud.canvas.lines(np.cumsum(np.reshape(hatch, (2, 2)), axis=0), DIM, 14)
        _compartment(hud, name, x, y)
    _forces(hud, sum(hud.read(f"{name}.crew") for name in places))


def _liveries(hud: Hud) -> list[list[float]]:
    """The boarders' and the defenders'."""
    attacker = hud.moment.cast.sides[hud.seat] ^ (hud.read("duty.boarding") == 0)
    colours: list[list[float]] = palette.of_sides([attacker, 1 - attacker]).tolist()
    return colours


def _headline(hud: Hud, names: list[str]) -> str:
    now, boarding = hud.moment.now, hud.read("duty.boarding") > 0
    if now.over and now.outcome[hud.seat]:
        return "The hull is taken" if (now.outcome[hud.seat] > 0) == boarding else "The hull is held"
    for name in names:
        if hud.read(f"{name}.goal"):
            return f"{'Push for' if boarding else 'Muster on'}: {name}"
    if hud.read("duty.standing"):
        return "Dig in" if boarding else "Hold your posts"
    return "Auto"


def _compartment(hud: Hud, name: str, x: float, y: float) -> None:
    canvas, (attack, defence) = hud.canvas, _liveries(hud)
    boarders, marines, crew = (round(hud.read(f"{name}.{who}")) for who in ("boarders", "marines", "crew"))
    holder = attack if hud.read(f"{name}.seized") else defence
    contested = boarders > 0 and marines + crew > 0
    canvas.panel(x, y, WIDTH, HEIGHT, PANEL, 0.85)
    canvas.panel(x, y, WIDTH, 22, holder, 0.55)
    outline = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * [WIDTH, HEIGHT] + [x, y]
    canvas.path(outline, CAUTION if contested else holder, 3 if contested or name in VITAL else 1)
    canvas.text(name.capitalize(), x + WIDTH / 2, y + 16, 13, INK, "centre")
    rows = (boarders, "boarders", attack), (marines, "marines", defence), (crew, "crew", DIM)
    for row, (count, who, colour) in enumerate(rows):
        if count:
            canvas.text(f"{count:,} {who}", x + 8, y + 40 + 18 * row, 13, colour)
    if hud.read(f"{name}.cover"):
        hud.bar(x + 2, y + HEIGHT - 6, WIDTH - 4, hud.read(f"{name}.cover"), attack, 4)
    if hud.read(f"{name}.venting"):
        canvas.text("VENTING", x + WIDTH / 2, y + HEIGHT + 18, 13, SHIELD, "centre")
    if hud.read(f"{name}.goal"):
        hud.brackets(np.array([x + WIDTH - 14, y + HEIGHT - 16]), 7, GOOD)


def _forces(hud: Hud, crew: float) -> None:
    attack, defence = _liveries(hud)
    inbound, arming = round(hud.read("forces.inbound")), hud.read("forces.arming")
    boarders = f"{hud.read('forces.boarders'):,.0f}"
    if inbound:
        boarders += f", and {inbound:,} to come: the next in {hud.read('forces.next_party'):.0f} s"
    marines = f"{hud.read('forces.marines'):,.0f}{', arming' * (arming > 0)}"
    rows = (f"Crew  {crew:,.0f}", INK), (f"Marines  {marines}", defence), (f"Boarders  {boarders}", attack)
    for row, (words, colour) in enumerate(rows):
        hud.canvas.text(words, MARGIN, hud.canvas.height - MARGIN - 24 * row, 15, colour)
    relief = f"Relief in {hud.read('duty.time_left'):.0f} s"
    hud.canvas.text(relief, hud.canvas.width - MARGIN, MARGIN + 12, 15, INK, "right")
