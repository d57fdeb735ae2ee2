"""The remap of a trained dial: skill 0 is level with `scripted:0`, and equal steps of skill are equal in rating."""

from dataclasses import replace
from itertools import combinations
from typing import TypeVar, cast

import numpy as np

from spacegod_agents.dial.pilot import DialPilot
from spacegod_agents.dials import RUNGS, Dial, even_rungs
from spacegod_env.core.controllers import Controller
from spacegod_env.core.dice import seeded_key
from spacegod_training.ratings import rate, where_it_reaches
from spacegod_training.venue import Venue

D = TypeVar("D", bound=Dial)

ROUNDS = 3  # a rating depends on the field, so each round rates the rungs that the last one chose
# A habit that comes in at one skill, such as shifting pips, is a step in the rating. Good and bad days make it a slope.
UNEVENNESS = np.float32(0.08)


def calibrate(pilot: D, episodes: int, seed: int) -> D:
    """It is measured in the default Duel or Broadside, on starts of its own."""
    task, unevenness = ("duel", UNEVENNESS) if isinstance(pilot, DialPilot) else ("broadside", np.float32(0))
    venue = Venue.open(task, 2, episodes, {})
    remap, seated = even_rungs(), replace(pilot, seat=venue.batch.seat, unevenness=unevenness)
    for attempt in range(ROUNDS):
        rungs = [cast(Controller, replace(seated, remap=remap, skill=skill)) for skill in even_rungs()]
        field, key = [*rungs, venue.batch.rules.doctrine(0.0)], seeded_key(seed, f"calibration {attempt}")
        games = {(a, b): venue.play([field[a], field[b]], key).scores for a, b in combinations(range(RUNGS + 1), 2)}
        ratings = rate(RUNGS + 1, games, anchor=RUNGS)[:RUNGS, 0]
        if ratings[-1] <= max(ratings[0], 0.0):
            return pilot  # too little trained to have a dial to space out
        # A curve that starts above the anchor may go on downward, to skills that the last round left out.
        trained, measured = np.append(0.0, remap), np.append(ratings[0] - remap[0] * np.ptp(ratings), ratings)
        wanted = np.linspace(max(measured[0], 0.0), ratings[-1], RUNGS)
        remap = np.append(where_it_reaches(wanted[:-1], trained, measured), 1.0).astype(np.float32)
    return replace(pilot, remap=remap, unevenness=unevenness)
