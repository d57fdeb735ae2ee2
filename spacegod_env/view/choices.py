"""What a user may ask of a picture. It imports no renderer, so options are checked before one is loaded."""

import re
from numbers import Integral

from spacegod_env.core.errors import SpaceGodError, look_up

Size = tuple[int, int]  # pixels across and down

CAMERAS = "chase", "cockpit", "target", "free"
SMALLEST, LARGEST = 64, 4096  # pixels on a side


def camera_named(name: object) -> str:
    return look_up("camera", name, {known: known for known in CAMERAS})


def checked_size(size: object) -> Size:
    """From a pair, or from text such as 1280x720."""
    typed = re.fullmatch(r"\s*([0-9]{1,9})\s*[xX\u00d7*, ]\s*([0-9]{1,9})\s*", size) if isinstance(size, str) else None
    sides = list(map(int, typed.groups())) if typed else size if isinstance(size, tuple | list) else ()
    if len(sides) != 2 or not all(isinstance(side, Integral) and SMALLEST <= int(side) <= LARGEST for side in sides):
        raise SpaceGodError(f"a size is a width and a height, each from {SMALLEST} to {LARGEST:,}, not {size!r:.40}")
    return int(sides[0]), int(sides[1])
