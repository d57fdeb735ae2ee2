"""The rooms of a recipe: each is one scenario, whose opponents, hulls and skills are dealt afresh for every bout."""

from dataclasses import dataclass, replace
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_agents.dial.pilot import DialPilot, refuse_other_seats
from spacegod_agents.network import Network
from spacegod_env.api.controllers import find_controller, fingerprint
from spacegod_env.api.making import build, scenario_for
from spacegod_env.broadside.fleets import CAPTAIN
from spacegod_env.core.controllers import Controller, Crew, OneOf
from spacegod_env.core.driver import State
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.files import merged
from spacegod_env.core.params import Params
from spacegod_training.battle_drills import CaptainDrill, RunDrill
from spacegod_training.dial_drill import SKILL, DialDrill
from spacegod_training.drills import PlainDrill
from spacegod_training.league import Matched
from spacegod_training.recipe import Recipe, RoomPlan
from spacegod_training.teachers import find_teacher

AnyDrill = PlainDrill | DialDrill | CaptainDrill | RunDrill

MISMATCH = 0.15  # most by which an opponent's skill differs from the pupil's
GROWN = 0.8  # share of the run by which what grows has reached its last value
UNEVEN = 0.08  # most by which one ship's varied figure differs from the others', as a share


@dataclass(frozen=True)
class Room:
    recipe: Recipe
    plan: RoomPlan
    drill: AnyDrill
    options: dict[str, Any]

    @staticmethod
    def open(recipe: Recipe, plan: RoomPlan) -> "Room":
        scenario = scenario_for(plan.task or recipe.task, merged(recipe.scenario, plan.scenario))
        task = build(scenario, plan.envs or recipe.envs, filled=("opponent",))
        if recipe.league is not None and "opponent" not in task.crews:
            raise SpaceGodError("a league needs a task with two sides")
        drill: AnyDrill
        if recipe.runs is not None:
            dial = find_controller(recipe.runs, task.rules)
            if not isinstance(dial, DialPilot) or "run" not in dict(task.seat.observation.systems):
                raise SpaceGodError("runs takes a pilot's dial, such as ace, and the task strike")
            drill = RunDrill(task, dial)
        elif recipe.dial is not None and task.seat.role == CAPTAIN:
            drill = CaptainDrill(task)
        elif recipe.dial is not None:
            refuse_other_seats(task.seat)
            drill = DialDrill(task, recipe.dial)
        else:
            teacher = (
                None if recipe.teacher is None else Crew(find_teacher(recipe.teacher, task), task.seat, task.seats)
            )
            drill = PlainDrill(task, teacher, briefed=recipe.briefing > 0 and len(task.seats) > 1 and not recipe.rooms)
        return Room(recipe, plan, drill, scenario.model_dump(mode="json"))

    @property
    def record(self) -> dict[str, Any]:
        """Files that the recipe names may change between one sitting and the next, so their content is recorded."""
        task, teacher = self.drill.task, getattr(self.drill, "teacher", None)
        crews = task.crews | ({"teacher": teacher} if teacher else {})
        controllers = {option: fingerprint(crew.controller) for option, crew in crews.items()}
        return {"options": self.options, "params": fingerprint(task.params), "controllers": controllers}

    def deal(self, rival: Network | None, exploiting: bool, done: float, dice: np.random.Generator) -> AnyDrill:
        """The drill for one bout, with this share of the run `done`.

        An exploiter meets only its rival, as an ace, on the hulls as they are.
        """
        task = self.drill.task
        params, crews = self._hulls(0.0 if exploiting else self.plan.varied, dice), dict(task.crews)
        grown = {name: np.interp(done, (0, GROWN), ends) for name, ends in self.recipe.grow.items()}
        params |= task.revised(params, grown)
        if isinstance(self.drill, DialDrill):
            aces = dice.random(task.num_envs) < (1.0 if exploiting else self.drill.dial.aces)
            params[SKILL] = np.where(aces, 1.0, dice.random(task.num_envs)).astype(np.float32)
        if self.recipe.league is not None and rival is not None:
            scripted = 0.0 if exploiting else self.recipe.league.scripted
            chances, crew = np.array([1 - scripted, scripted], np.float32), crews["opponent"]
            opponents: Controller = OneOf((self.drill.pilot(rival), crew.controller), chances)
            if isinstance(self.drill, DialDrill):
                near = params[SKILL] + dice.uniform(-MISMATCH, MISMATCH, (len(crew.seats), task.num_envs))
                params["opponent_skill"] = np.where(aces, 1.0, near.clip(0, 1)).astype(np.float32)
                opponents = Matched(opponents, 1.0)
            crews["opponent"] = replace(crew, controller=opponents)
        return replace(self.drill, task=replace(task, params=params, crews=crews))

    def rated(self, state: State) -> Array:
        """The episodes that count in a league's standings: those against its member, and between aces."""
        if self.recipe.league is None:
            return jnp.zeros_like(state.standing.over)
        drawn: Array = state.memory["opponent"][0][0]
        return (drawn == 0) & (state.params.get(SKILL, 1.0) == 1)

    def _hulls(self, share: float, dice: np.random.Generator) -> dict[str, Any]:
        """Params in which, for this share of the environments, each figure in `vary` is scaled."""
        task, changes = self.drill.task, {}
        varied = dice.random(task.num_envs) < share
        for name, (least, most) in self.recipe.vary.items():
            if name not in task.rules.tunables:
                continue  # another room's
            figure, allowed = np.asarray(task.params[name]), task.rules.tunables[name]
            factor = np.exp(dice.uniform(np.log(least), np.log(most), task.num_envs))
            factor = factor * dice.uniform(1 - UNEVEN, 1 + UNEVEN, figure.shape)
            changes[name] = np.where(varied, (figure * factor).clip(allowed.low, allowed.high), figure).T
        params: Params = task.revised(task.params, changes)
        return dict(params)
