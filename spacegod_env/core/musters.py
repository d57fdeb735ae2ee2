"""A side as people write it: "3 fighter, 2 interceptor"."""

import re
from collections.abc import Collection

from spacegod_env.core.errors import SpaceGodError, look_up, plain


def class_named(name: object, classes: Collection[str]) -> str:
    """A class's name, however it was typed: "Heavy fighters" is heavy_fighter."""
    spelt = "_".join(plain(name).split())
    found = next((each for each in (spelt, spelt.removesuffix("s")) if each in classes), name)
    return look_up("ship", found, {known: known for known in classes})


def muster(side: object, classes: Collection[str], most: int, what: str, example: str) -> tuple[str, ...]:
    """Each slot's class, from counts and classes in a string or a list. `what` is the plural of what they are."""
    entries = side if isinstance(side, list | tuple) else re.split(r"[,;+\n]", str(side))
    names: list[str] = []
    for entry in filter(None, (str(entry).strip() for entry in entries)):
        count, name = re.split(r"(?<=[0-9])(?![0-9])", entry, maxsplit=1) if entry[0].isdigit() else (1, entry)
        if not any(plain(name).startswith(known) for known in classes):
            name = re.sub(r"^\s*[xX*]", "", name)  # as in 3x fighter
        if not name.strip():
            raise SpaceGodError(f'{entry!r:.40} needs a class, as in "{example}"')
        if len(names) + float(count) > most:
            raise SpaceGodError(f"a side has at most {most} {what}")
        names += [class_named(name.strip(), classes)] * int(count)
    if not names:
        raise SpaceGodError(f'a side needs at least one {what.removesuffix("s")}, as in "{example}"')
    return tuple(names)
