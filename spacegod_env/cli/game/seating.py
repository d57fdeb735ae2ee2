"""Which controls each seat has, and the order in which a person steps through a battle's seats and guns."""

import numpy as np

from spacegod_env.api.sorties import Sortie
from spacegod_env.cli.game.commands import Flag, Marines
from spacegod_env.cli.game.gunsight import Gunsight, mounts
from spacegod_env.cli.game.hands import Hands
from spacegod_env.cli.game.helm import STANDING, Helm, fitted_orders
from spacegod_env.cli.game.stick import Stick
from spacegod_env.view import cards
from spacegod_env.view.inputs import Inputs
from spacegod_env.view.moments import Moment

HELP = {"captain": cards.CONNING, "admiral": cards.COMMANDING, "marines": cards.BOARDING}


def hands_for(sortie: Sortie, moment: Moment, index: int, steering: str) -> Hands:
    seat = sortie.seats[index]
    match seat.role.name:
        case "captain":
            return Helm(seat, moment, index)
        case "admiral":
            return Flag(seat, moment, index)
        case "marines":
            return Marines(seat, index)
    return Stick(seat, moment, index, steering)


def in_play(moment: Moment, seat: int) -> bool:
    return bool(moment.now.playing[seat] and not moment.now.over)


def next_seat(moment: Moment, seat: int, step: int) -> int | None:
    """The next of the same side that is in play, or with a negative `step` the one before."""
    sides = moment.cast.sides
    seats = np.roll(np.arange(len(sides)), -seat)[1:][:: np.sign(step)].tolist()
    return next((each for each in seats if sides[each] == sides[seat] and in_play(moment, each)), None)


def next_gun(sortie: Sortie, moment: Moment, seat: int, held: Hands | None) -> Hands | None:
    """On the hull that a seat is aboard, passing over those that are shot away. After the last comes its helm."""
    ship = moment.ship_of(seat)
    count, after = mounts(sortie.seats[ship], moment, ship), held.mount if isinstance(held, Gunsight) else -1
    if not (count and in_play(moment, ship)):
        return None
    mount = next((each for each in range(after + 1, count) if moment.guns(ship)[each][1] >= 0), None)
    return (
        Helm(sortie.seats[ship], moment, ship) if mount is None else Gunsight(sortie.seats[ship], moment, ship, mount)
    )


def controls(inputs: Inputs, sortie: Sortie, index: int, flies: bool, at_a_gun: bool = False) -> cards.Rows:
    """The help for a seat, without what it cannot do."""
    cast, seat, model = sortie.cast, sortie.seats[index], sortie.cast.model_of(index)
    alone = cast.sides.count(cast.sides[index]) == 1
    actions = [name for name in seat.action.names if not (alone and name.startswith("wing."))]
    actions += ["company"] * (not alone and bool(cast.capitals.any()))
    actions += ["guns"] * any("gunner.mount" in each.action.names for each in sortie.seats)
    table = cards.MANNING if at_a_gun else HELP.get(seat.role.name, cards.FLYING) if flies else cards.WATCHING
    unfitted = STANDING.keys() - fitted_orders(seat, model.guns)
    table = tuple(row for row in (*table, *cards.STEPPING, *cards.ALWAYS) if row[1] not in unfitted)
    rows, steering = cards.help_rows(inputs, table, actions), inputs.bindings.mouse.steering
    mouse = cards.MOUSE["keys" if seat.role.name in HELP else steering.replace("auto", model.steering)]
    return [("Mouse", "Aim" if at_a_gun else mouse), *rows] if flies and not inputs.uses_pad else rows
