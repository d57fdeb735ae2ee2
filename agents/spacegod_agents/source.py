"""What this package offers to the entry-point group `spacegod.controllers`."""

import os
import sys
from pathlib import Path

import numpy as np

from spacegod_agents.dial.pilot import refuse_other_seats
from spacegod_agents.dials import Dial
from spacegod_agents.pilot_file import load_pilot
from spacegod_agents.sb3 import Sb3Policy, from_sb3, read_zip
from spacegod_env.api.controllers import skill_from
from spacegod_env.api.hosted import hosted
from spacegod_env.broadside.fleets import CAPTAIN
from spacegod_env.core.controllers import Controller
from spacegod_env.core.errors import SpaceGodError, plain
from spacegod_env.core.roles import Seat
from spacegod_env.core.task import Station

SHIPPED = Path(__file__).with_name("shipped") / "pilot.safetensors"
NICKNAMES = {"rookie": "learned:0", "ace": "learned:1"}


class Learned:
    names = ("learned:S", *NICKNAMES, "a pilot file", "a run folder", "an SB3 zip")

    def find(self, choice: object, task: Station, discrete: bool) -> Controller | None:
        if isinstance(choice, str | os.PathLike):
            return _named(choice, task.seat)
        if (sb3 := sys.modules.get("stable_baselines3.common.base_class")) and isinstance(choice, sb3.BaseAlgorithm):
            choice = from_sb3(choice)
            return choice.seated(task.seat) if isinstance(choice, Sb3Policy) else hosted(choice, task.seat, discrete)
        return choice.seated(task.seat) if isinstance(choice, Sb3Policy) else None


def _named(choice: str | os.PathLike[str], seat: Seat) -> Controller | None:
    name = NICKNAMES.get(plain(choice), choice) if isinstance(choice, str) else os.fspath(choice)
    stem, _, skill = name.rpartition(":")
    if plain(stem) == "learned":
        return _at_skill(_shipped_for(seat), skill, seat)
    if name and (path := _at_home(name)).exists():
        return read_zip(path).seated(seat) if plain(path.suffix) == ".zip" else load_pilot(path, seat)
    if stem and (path := _at_home(stem)).exists():
        return _at_skill(path, skill, seat)
    return None


def _shipped_for(seat: Seat) -> Path:
    """Among capitals, the pilot is the same one with its runs learned."""
    if seat.role == CAPTAIN:
        return SHIPPED.with_stem("captain")
    refuse_other_seats(seat)
    return SHIPPED.with_stem("strike") if "run" in dict(seat.observation.systems) else SHIPPED


def _at_home(name: str) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111 (pathlib's raises on a ~ that names no user)


def _at_skill(path: Path, skill: str, seat: Seat) -> Controller:
    chosen, pilot = np.float32(skill_from(skill)), load_pilot(path, seat)
    if not isinstance(pilot, Dial):
        raise SpaceGodError(f"{path} holds a pilot with no skill dial; leave out :{skill}")
    return pilot.at_skill(chosen)


LEARNED = Learned()
