"""An admiral's HUD: both fleets, division by division, from the flagship's bridge."""

from spacegod_env.view import palette
from spacegod_env.view.hud.broadside import overview
from spacegod_env.view.hud.parts import MARGIN, Hud, metres
from spacegod_env.view.palette import DIM, INK

FORMATIONS = "line ahead", "line abreast", "echelon", "screen", "at will"
STANCES = "at will", "close", "stand off", "withdraw"
ROW = 40.0


def divisions(hud: Hud) -> list[str]:
    names = hud.moment.cast.company_of(hud.seat).readings
    return [name.removesuffix(".stance") for name in names if name.endswith(".stance")]


def quarries(hud: Hud) -> tuple[str, ...]:
    return "against any foe", *(f"against their {name}" for name in divisions(hud))


def draw(hud: Hud) -> None:
    overview(hud)
    canvas, side, names = hud.canvas, hud.moment.cast.sides[hud.seat], divisions(hud)
    canvas.text(f"Formation: {_entry(hud, 'flag.formation', FORMATIONS)}", MARGIN, MARGIN + 34, 13, DIM)
    for whose, x, team in ("our", MARGIN, side), ("their", canvas.width - MARGIN - 230, 1 - side):
        livery = palette.of_sides([team])[0]
        for row, name in enumerate(name for name in names if hud.read(f"{whose}_{name}.ships")):
            y, division = 104 + ROW * row, f"{whose}_{name}"
            canvas.text(f"{name.capitalize()}  {hud.read(f'{division}.ships'):.0f}", x, y, 15, livery)
            hud.bar(x + 100, y - 9, 130, hud.read(f"{division}.hull"), INK, 7)
            words = f"{metres(hud.read(f'{division}.distance'))} from a foe"
            if whose == "our":
                quarry = _entry(hud, f"{name}.quarry", quarries(hud))
                words = f"{_entry(hud, f'{name}.stance', STANCES).capitalize()}, {quarry}; {words}"
            canvas.text(words, x, y + 17, 13, DIM)


def _entry(hud: Hud, reading: str, entries: tuple[str, ...]) -> str:
    return entries[round(hud.read(reading)) % len(entries)]
