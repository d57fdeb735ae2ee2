"""The remap of a trained dial: skill 0 is level with `scripted:0`, and equal steps of skill are equal in rating."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from spacegod_agents.dial.pilot import RUNGS, DialPilot, even_rungs
from spacegod_env.core.dice import seeded_key
from spacegod_training.ratings import rate, where_it_reaches
from spacegod_training.venue import Venue

ROUNDS = 3  # a rating depends on the field, so each round rates the rungs that the last one chose
# A habit that comes in at one skill, such as shifting pips, is a step in the rating. Good and bad days make it a slope.
UNEVENNESS = np.float32(0.08)


def calibrate(pilot: DialPilot, episodes: int, seed: int) -> DialPilot:
    """It is measured in the default Duel, on starts of its own."""
    venue = Venue.open("duel", 2, episodes, {})
    remap, seated = even_rungs(), replace(pilot, seat=venue.batch.seat, unevenness=UNEVENNESS)
    for attempt in range(ROUNDS):
        rungs = [replace(seated, remap=remap, skill=skill) for skill in even_rungs()]
        field, key = [*rungs, venue.batch.rules.doctrine(0.0)], seeded_key(seed, f"calibration {attempt}")
        games = {(a, b): venue.play([field[a], field[b]], key).scores for a, b in combinations(range(RUNGS + 1), 2)}
        ratings = rate(RUNGS + 1, games, anchor=RUNGS)[:RUNGS, 0]
        if ratings[-1] <= max(ratings[0], 0.0):
            return pilot  # too little trained to have a dial to space out
        # A curve that starts above the anchor may go on downward, to skills that the last round left out.
        trained, measured = np.append(0.0, remap), np.append(ratings[0] - remap[0] * np.ptp(ratings), ratings)
        wanted = np.linspace(max(measured[0], 0.0), ratings[-1], RUNGS)
        remap = np.append(where_it_reaches(wanted[:-1], trained, measured), 1.0).astype(np.float32)
    return replace(pilot, remap=remap, unevenness=UNEVENNESS)
