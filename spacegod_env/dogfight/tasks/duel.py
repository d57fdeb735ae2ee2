"""Duel: one pilot against one."""

from spacegod_env.core.dice import Dice
from spacegod_env.core.params import Params
from spacegod_env.dogfight.fight import Fight, begin
from spacegod_env.dogfight.tasks.dogfight import Dogfight

SETTING = {"arena_radius": 3000.0, "start_near": 800.0, "start_far": 2000.0, "start_scatter": 1.0}


class Duel(Dogfight[Fight]):
    max_steps = 900
    setting = SETTING

    def begin(self, params: Params, dice: Dice) -> Fight:
        return begin(self.lineup, None, params, dice)
