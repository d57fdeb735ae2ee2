"""Training the learned dial. Each episode has a skill, and the pupil has that skill's hands and habits."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from spacegod_agents.dial import mind as intents
from spacegod_agents.dial.hands import carry_out
from spacegod_agents.dial.mind import PIPS, Intent, Mind, fresh_mind
from spacegod_agents.dial.pilot import DialPilot
from spacegod_agents.dial.senses import INNER_SEAT, notice, open_side, sense, view_from
from spacegod_agents.network import Network
from spacegod_env.core.controllers import each_seat
from spacegod_env.core.dice import Dice
from spacegod_env.core.driver import BatchedTask, State, Step
from spacegod_env.core.pytrees import pytree, static
from spacegod_env.core.stages import fenced
from spacegod_env.dogfight.doctrine import pilots
from spacegod_env.dogfight.doctrine.arms import share_the_power, time_the_launch, wants_a_flare
from spacegod_env.dogfight.doctrine.flying import CROWDED, near_the_edge
from spacegod_env.dogfight.doctrine.habits import habits_at
from spacegod_env.dogfight.doctrine.view import View
from spacegod_env.flight.state import Helm
from spacegod_training.drills import Sight
from spacegod_training.recipe import Dial

SKILL = "pupil_skill"  # a param of the drill's own, (envs,)
ELBOW_ROOM = 200.0  # m within which being near another ship is charged for


@pytree
class Pupil:
    mind: Mind
    teacher: pilots.Memory | None
    dice: Dice
    observation: Array  # (features,) the seat's, as it last looked
    stick: Array  # (2,) pitch and yaw, as they last stood


@pytree
class DialDrill:
    task: BatchedTask
    dial: Dial = static()

    seat = INNER_SEAT
    discrete, briefed = True, False

    def start(self, state: State) -> Pupil:
        seat = self.task.seat

        def recruit(dice: Dice) -> Pupil:
            teacher = pilots.fresh_memory(dice.next().key(), seat) if self.dial.habit else None
            return Pupil(fresh_mind(seat), teacher, dice, jnp.zeros(len(seat.observation)), jnp.zeros(2))

        pupils: Pupil = each_seat(recruit)(state.dice.deal("pupils", len(self.task.seats)))
        return pupils

    def look(self, memory: Pupil, state: State, step: Step) -> tuple[Sight, Pupil]:
        def look(pupil: Pupil, observation: Array, skill: Array) -> tuple[Array, Array | None, Pupil]:
            view, taught, teacher = view_from(self.task.seat, observation), None, pupil.teacher
            mind = notice(pupil.mind, view)
            if teacher is not None:
                taught, teacher = self._coach(teacher, view, skill)
            return (
                fenced(sense)(mind, view, skill),
                taught,
                replace(pupil, mind=mind, teacher=teacher, observation=observation),
            )

        skill = self._skill(state)
        senses, taught, memory = each_seat(look)(memory, step.observation.T, skill)
        if taught is None:
            return Sight(senses, None, None, None), memory
        return Sight(senses, None, self.seat.to_discrete(taught.T).T, self.dial.habit * (1 - skill) ** 3), memory

    def act(self, memory: Pupil, state: State, action: Array) -> tuple[Array, Array, Pupil]:
        seat = self.task.seat

        def act(pupil: Pupil, intent: Array, skill: Array) -> tuple[Array, Array, Pupil]:
            view, tremor = view_from(seat, pupil.observation), jnp.stack([pupil.dice.uniform(axis) for axis in "yz"])
            settings, mind = carry_out(pupil.mind, view, intent, skill, tremor, seat)
            helm = seat.action.read("helm", Helm, settings)
            stick = jnp.stack([helm.pitch, helm.yaw])
            cost = self.dial.crowding * _crowding(view) + self.dial.twitching * ((stick - pupil.stick) ** 2).sum()
            return settings, cost, replace(pupil, mind=mind, dice=pupil.dice.next(), stick=stick)

        settings, cost, memory = each_seat(act)(memory, self.seat.from_discrete(action).T, self._skill(state))
        return self.task.as_actions(settings.T), cost.T, memory

    def pilot(self, actor: Network) -> DialPilot:
        return DialPilot(actor, self.task.seat)

    def _skill(self, state: State) -> Array:
        return jnp.broadcast_to(state.params[SKILL], (len(self.task.seats), len(state.steps)))

    def _coach(self, before: pilots.Memory, view: View, skill: Array) -> tuple[Array, pilots.Memory]:
        """What the scripted pilot of this skill decides, as the settings of an intent."""
        habits = habits_at(skill)
        action, memory = pilots.decide(before, view, habits, self.task.seat)
        mind, helm = memory.mind, self.task.seat.action.read("helm", Helm, action)
        seeking = launch = flare = jnp.bool_(False)
        if before.arms is not None:
            (seeking, launch), flare = (
                time_the_launch(before.arms, view, habits),
                wants_a_flare(before.arms, view, habits),
            )
        passing = (view.closing > 0) & (view.target.distance > CROWDED)
        leaving = mind.breaking | (mind.retreat > 0)
        reasons = {intents.HOME: near_the_edge(view, habits), intents.ACROSS: leaving & passing, intents.AWAY: leaving}
        side, dared, wanted = open_side(view), habits.sidestep + 1e-6, share_the_power(mind, view, habits)
        unlike = [sum(jnp.abs(jnp.subtract(*pair)) for pair in zip(pips, wanted, strict=True)) for pips in PIPS]
        intent = Intent(
            nose=jnp.select([*reasons.values(), seeking], [*reasons, intents.LOCK], intents.LEAD),
            anticipation=jnp.float32(0),
            throttle=helm.throttle,
            slide=(helm.strafe_right * side.y + helm.strafe_down * side.z) / dared,
            sidle=(helm.strafe_down * side.y - helm.strafe_right * side.z) / dared,
            boost=helm.boost,
            fire=jnp.float32(1),
            launch=2.0 * launch - 1,
            flare=2.0 * flare - 1,
            power=jnp.stack(unlike).argmin(),
            switch=jnp.float32(-1),
        )
        return jnp.stack(fenced(lambda: [part.astype(jnp.float32) for part in vars(intent).values()])()), memory


def _crowding(view: View) -> Array:
    near = (ship.present * jnp.maximum(1 - ship.distance / ELBOW_ROOM, 0.0) for ship in (view.target, view.friend_1))
    return jnp.maximum(*near)
