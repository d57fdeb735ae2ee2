"""Training the learned captain, and the learned pilot's runs on capitals. Each is coached by the script at first."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from spacegod_agents.captain import captain, senses
from spacegod_agents.captain.captain import DialCaptain
from spacegod_agents.captain.senses import INTENTS, Intent
from spacegod_agents.dial import runs
from spacegod_agents.dial.pilot import DialPilot
from spacegod_agents.dial.senses import view_from as pilots_view
from spacegod_agents.network import Network
from spacegod_env.broadside.doctrine import captains
from spacegod_env.broadside.doctrine.conning import BOW, STERN, choose_course
from spacegod_env.broadside.doctrine.habits import Habits, allowed
from spacegod_env.broadside.doctrine.view import View, view_from
from spacegod_env.core.controllers import Crew, Memory, each_seat
from spacegod_env.core.driver import BatchedTask, State, Step
from spacegod_env.core.fields import strongest
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.stages import fenced
from spacegod_env.dogfight.doctrine.habits import habits_at
from spacegod_training.drills import Sight


@pytree
class Pupil:
    mind: Memory
    observation: Array  # (features,) the seat's, as it last looked


def _enrolled(mind: Memory, task: BatchedTask, state: State) -> Pupil:
    return Pupil(mind, jnp.zeros((len(task.seat.observation), len(task.seats), len(state.steps)), jnp.float32))


def _every_habit() -> Habits:
    return Habits(*jnp.asarray(allowed(())))


@pytree
class CaptainDrill:
    """It trains at skill 1 alone: a lesser captain is the same network, with fewer duties."""

    task: BatchedTask

    seat = senses.INNER_SEAT
    discrete, briefed = True, False

    def start(self, state: State) -> Pupil:
        minds = each_seat(captains.commissioned)(state.dice.deal("pupils", len(self.task.seats)).key())
        return _enrolled(minds, self.task, state)

    def look(self, memory: Pupil, state: State, step: Step) -> tuple[Sight, Pupil]:
        def look(mind: captains.Memory, observation: Array) -> tuple[Array, Array, Pupil]:
            view = view_from(self.task.seat, observation)
            mind = captains.notice(mind, view)
            return fenced(senses.sense)(view, mind.wary), _coached(view, mind), Pupil(mind, observation)

        sensed, taught, memory = each_seat(look)(memory.mind, step.observation.T)
        return Sight(sensed, None, self.seat.to_discrete(taught.T).T, None), memory

    def act(self, memory: Pupil, state: State, action: Array) -> tuple[Array, Array, Pupil]:
        def act(pupil: Pupil, intent: Array) -> Array:
            view, seat = view_from(self.task.seat, pupil.observation), self.task.seat
            return captain.carry_out(INTENTS.read("intent", Intent, intent), view, _every_habit(), pupil.mind, seat)

        settings = each_seat(act)(memory, self.seat.from_discrete(action).T)
        return self.task.as_actions(settings.T), jnp.float32(0), memory

    def pilot(self, actor: Network) -> DialCaptain:
        return DialCaptain(actor, self.task.seat)


def _coached(view: View, mind: captains.Memory) -> Array:
    """What `scripted:1` decides, as the settings of an intent."""
    habits = _every_habit()
    course, guns = fenced(choose_course)(view, habits), captains.work_the_guns(view, habits, mind.wary)
    side, slant = jnp.divmod(course.aspect - STERN - 1, captain.ON_A_SIDE)
    repair = captains.mend_first(view, habits, course.leaving)
    intent = Intent(
        lie=jnp.select([course.aspect == BOW, course.aspect == STERN], [senses.BOW_ON, senses.STERN_ON], slant + 1),
        roll=jnp.where(side == senses.best_side(view), 1.0, -1.0),
        telegraph=course.telegraph,
        heavy=guns.heavy,
        light=guns.light,
        launchers=guns.launchers,
        sweep=guns.sweep,
        brace=jnp.where(captains.braces(view, habits), 1.0, -1.0),
        repair=strongest(repair.weapons, repair.shields, repair.engines) + 1,
        mark=jnp.float32(senses.ASSIGNED),
    )
    return jnp.stack(fenced(lambda: [part.astype(jnp.float32) for part in vars(intent).values()])())


@pytree
class RunDrill:
    """The rest of the dial flies as it is, as an ace."""

    task: BatchedTask
    dial: DialPilot

    seat = runs.RUN_SEAT
    discrete, briefed = True, False

    def start(self, state: State) -> Pupil:
        return _enrolled(Crew(self.dial, self.task.seat, self.task.seats).start(state.dice), self.task, state)

    def look(self, memory: Pupil, state: State, step: Step) -> tuple[Sight, Pupil]:
        def look(mind: Memory, observation: Array) -> tuple[Array, Array]:
            view, run = pilots_view(self.task.seat, observation), mind[0].run
            taught = runs.by_the_book(run, view, habits_at(jnp.float32(1)))
            return fenced(runs.sense_the_run)(run, view), jnp.stack(list(vars(taught).values()))

        sensed, taught = each_seat(look)(memory.mind, step.observation.T)
        return Sight(sensed, None, self.seat.to_discrete(taught.T).T, None), Pupil(memory.mind, step.observation.T)

    def act(self, memory: Pupil, state: State, action: Array) -> tuple[Array, Array, Pupil]:
        settings, mind = each_seat(self.dial.act_on)(memory.mind, memory.observation, self.seat.from_discrete(action).T)
        return self.task.as_actions(settings.T), jnp.float32(0), replace(memory, mind=mind)

    def pilot(self, actor: Network) -> DialPilot:
        return replace(self.dial, runner=actor)
