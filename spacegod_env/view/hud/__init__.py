"""The HUDs, by game, or in a battle by role. Each is a function that draws on a `Hud`."""

from collections.abc import Callable

from spacegod_env.view.hud import admiral, boarding, broadside, dogfight, trials
from spacegod_env.view.hud.parts import Hud

HUDS: dict[str, Callable[[Hud], None]] = {
    "dogfight": dogfight.draw,
    "race": trials.race,
    "dock": trials.dock,
    "orbit": trials.orbit,
    "boarding": boarding.draw,
    "pilot": dogfight.draw,
    "captain": broadside.draw,
    "admiral": admiral.draw,
}
