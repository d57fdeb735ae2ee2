"""Boarding: the fight through a hull's compartments, for one hull or for every slot of a battle."""

from spacegod_env.broadside.boarding.drill import diluted, drilled, training
from spacegod_env.broadside.boarding.fight import step
from spacegod_env.broadside.boarding.interior import Interior, kill_crew, land, manned, send_marines
from spacegod_env.broadside.boarding.orders import AUTO, STAND
from spacegod_env.broadside.boarding.prizes import KEPT, SCUTTLED, STRIPPED, PrizeLaw, fate, man_prize
from spacegod_env.broadside.boarding.tactics import STANDARD, Tactics

__all__ = [
    "AUTO",
    "KEPT",
    "SCUTTLED",
    "STAND",
    "STANDARD",
    "STRIPPED",
    "Interior",
    "PrizeLaw",
    "Tactics",
    "diluted",
    "drilled",
    "fate",
    "kill_crew",
    "land",
    "man_prize",
    "manned",
    "send_marines",
    "step",
    "training",
]
