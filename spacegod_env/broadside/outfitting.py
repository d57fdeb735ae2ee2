"""Loadouts: a stock design refitted by a scenario, and checked as a yard would check it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from spacegod_env.broadside.designs import FRAMES, KEEL, Design, Socket, stock_design
from spacegod_env.broadside.parts import FACILITIES, NOTHING, PARTS, SIZES, Part
from spacegod_env.core.errors import SpaceGodError, look_up, plain
from spacegod_env.core.scenarios import Options, one_of

LABOUR, REFUND = 0.25, 0.5  # shares of a part's price: added for fitting it, and got back for the old one
SQUADRON_PRICE = 60.0  # millions of credits
MOST_LOADOUTS = 64

Facilities = Annotated[
    tuple[Annotated[str, one_of("facility", FACILITIES)], ...],
    BeforeValidator(lambda names: [names] if isinstance(names, str) else names),
    Field(max_length=32),
]


class Loadout(Options):
    like: Annotated[str, one_of("class", FRAMES)]
    sockets: dict[str, Annotated[str, one_of("part", [*PARTS, NOTHING.name])]] = Field(default_factory=dict)
    add: Facilities = ()
    strip: Facilities = ()
    squadrons: int | None = Field(default=None, ge=0, le=4)
    yard: int = Field(default=1, ge=1, le=3)


def designs_of(loadouts: Mapping[str, Any]) -> dict[str, Design]:
    """The stock designs, and one for each loadout."""
    if len(loadouts) > MOST_LOADOUTS:
        raise SpaceGodError(f"a scenario has at most {MOST_LOADOUTS} loadouts, not {len(loadouts)}")
    designs = {name: stock_design(name) for name in FRAMES}
    for typed, table in loadouts.items():
        if (name := plain(typed)) in designs or not name[:1].isalpha() or not name.replace("_", "").isalnum():
            raise SpaceGodError(f"loadout {typed!r:.40} needs a name of its own, in letters, digits and _")
        if not isinstance(table, Mapping):
            raise SpaceGodError(f'loadout {name} must be a table, as in [loadouts.{name}] like = "destroyer"')
        loadout = Loadout.parse(table, f"loadout {name}")
        try:
            designs[name] = refit(name, loadout)
        except SpaceGodError as error:
            raise SpaceGodError(f"loadout {name}: {error}") from None
    return designs


def refit(name: str, loadout: Loadout) -> Design:
    stock = stock_design(loadout.like)
    sockets = {socket.name: socket for socket in stock.sockets}
    bought, sold = (sum(FACILITIES[each].price for each in names) for names in (loadout.add, loadout.strip))
    for typed, part in loadout.sockets.items():
        old = look_up("socket", typed, sockets)
        sockets[old.name] = new = _fitted(old, PARTS.get(part, NOTHING), loadout)
        if new.part != old.part:
            bought, sold = bought + new.part.price, sold + old.part.price
    squadrons = stock.squadrons if loadout.squadrons is None else loadout.squadrons
    if squadrons and not stock.squadrons:
        raise SpaceGodError(f"a {loadout.like} has no hangars for squadrons")
    price = stock.price + bought * (1 + LABOUR) - sold * REFUND + (squadrons - stock.squadrons) * SQUADRON_PRICE
    return Design(name, loadout.like, tuple(sockets.values()), _facilities(stock, loadout), squadrons, price)


def _fitted(socket: Socket, part: Part, loadout: Loadout) -> Socket:
    if part == NOTHING:
        if socket.type in ("shield", "engine", "radiator"):
            raise SpaceGodError(f"{socket.name} cannot be left empty")
        return replace(socket, part=part)
    # A lance is as long as a spinal gun, so it can take one's place.
    if part.mount != socket.type and not (socket.type == "spinal" and part.draw):
        fits = [each.name for each in PARTS.values() if each.mount == socket.type]
        raise SpaceGodError(
            f"{socket.name} is for {socket.type} parts, so not for a {part.name}; it takes {', '.join(fits)}"
        )
    if SIZES.index(part.size) > SIZES.index(socket.size):
        raise SpaceGodError(f"{socket.name} is a {socket.size} socket, and a {part.name} is {part.size}")
    if part.only and loadout.like not in part.only:
        raise SpaceGodError(f"only a {' or a '.join(part.only)} can carry a {part.name}")
    if part.yard > loadout.yard:
        raise SpaceGodError(f"only a great yard builds a {part.name}; write yard = {part.yard}")
    if part.group == "defence":
        return replace(socket, part=part, cone=180.0)
    if part.cone == 180:
        return replace(socket, part=part)
    if not socket.bears_on(KEEL) or (part.draw and socket.axis != KEEL):
        raise SpaceGodError(f"a {part.name} fires along the keel, and {socket.name} does not bear on the bow")
    return replace(socket, part=part, axis=KEEL, cone=min(part.cone, socket.cone))


def _facilities(stock: Design, loadout: Loadout) -> tuple[str, ...]:
    kept = list(stock.facilities)
    for name in loadout.strip:
        if name not in kept:
            raise SpaceGodError(
                f"there is no {name} left to strip; a {stock.name} has {', '.join(stock.facilities) or 'none'}"
            )
        kept.remove(name)
    free = stock.row["free"] + sum(FACILITIES[name].sections for name in loadout.strip)
    if (wanted := sum(FACILITIES[name].sections for name in loadout.add)) > free:
        raise SpaceGodError(f"its facilities need {wanted} sections, and the hull has {free} free")
    fitted = (*kept, *loadout.add)
    for name in fitted:
        if FACILITIES[name].berths and not stock.row["scale"]:
            raise SpaceGodError(f"a {stock.name} is too small for a {name}")
        if name in stock.row.get("refuses", ()):
            raise SpaceGodError(f"no yard will fit a {stock.name} with {name}")
        if FACILITIES[name].fires and (stock.fort or stock.merchant):
            raise SpaceGodError(f"a {stock.name} is no warship, so it has no {name}")
        if (needed := FACILITIES[name].needs) and needed not in fitted:
            raise SpaceGodError(f"its {name} needs a {needed}")
    return fitted
