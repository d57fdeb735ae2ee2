"""The learned pilot as a controller."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from spacegod_agents.dial.hands import carry_out
from spacegod_agents.dial.mind import INTENTS, UNDRAWN, Mind, fresh_mind
from spacegod_agents.dial.runs import RUN_INTENTS, RUN_SEAT, RunIntent, sense_the_run
from spacegod_agents.dial.senses import INNER_SEAT, notice, sense, view_from
from spacegod_agents.dials import Dial, choose
from spacegod_agents.network import Network
from spacegod_env.core.dice import Dice
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.roles import Seat
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import lerp

NOISE = ("tremor.pitch", "tremor.yaw", "form", *INTENTS.names)  # its draws at each decision
STOLID = 0.05  # temperature of a rookie's choices. An ace's is 1, since a predictable ace is soon shot


@pytree
class DialPilot(Dial):
    runner: Network | None = None  # decides its runs on capitals; with none, it flies the script's

    def __post_init__(self) -> None:
        refuse_other_seats(self.seat)

    def start(self, key: Array) -> tuple[Mind, Dice]:
        return fresh_mind(self.seat), Dice.from_key(key)

    def act(self, memory: tuple[Mind, Dice], observation: Array, mask: Array) -> tuple[Array, tuple[Mind, Dice]]:
        return self.act_on(memory, observation, None)

    def act_on(
        self, memory: tuple[Mind, Dice], observation: Array, run: Array | None
    ) -> tuple[Array, tuple[Mind, Dice]]:
        """`act`, with the settings of RUN_INTENTS given in place of the runner's, as its training needs."""
        mind, dice = memory
        action, mind = self.fly(mind, observation, jnp.stack([dice.uniform(name) for name in NOISE]), run)
        return action, (mind, dice.next())

    def fly(self, mind: Mind, observation: Array, noise: Array, run: Array | None = None) -> tuple[Array, Mind]:
        """`act`, with the draws of NOISE given, each from 0 to 1."""
        view, form = view_from(self.seat, observation), jnp.where(mind.form == UNDRAWN, 2 * noise[2] - 1, mind.form)
        mind, skill = notice(replace(mind, form=form), view), fenced(Dial.trained_skill)(self, form)
        scores = self.network(fenced(sense)(mind, view, skill)) / lerp(STOLID, 1.0, skill)
        if run is None and mind.run is not None and self.runner is not None:
            # On a run the first few of its dogfighting intents go unused, and so their draws are free.
            odds = self.runner(fenced(sense_the_run)(mind.run, view))
            run = fenced(choose)(odds, noise[3 : 3 + len(RUN_INTENTS)], RUN_SEAT)
        intent, on_a_run = (
            fenced(choose)(scores, noise[3:], INNER_SEAT),
            None if run is None else RUN_INTENTS.read("run", RunIntent, run),
        )
        return carry_out(mind, view, intent, skill, noise[:2], self.seat, on_a_run)


def refuse_other_seats(seat: Seat) -> None:
    if not {"gun", "target"} <= dict(seat.observation.systems).keys():
        raise SpaceGodError(
            "a learned dial flies only in a dogfight or at a helm; here, use scripted:S or train a plain pilot"
        )
