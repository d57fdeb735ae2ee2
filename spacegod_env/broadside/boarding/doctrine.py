"""The scripted leader of either side. It knows the standard tactics, and otherwise only what its seat sees."""

from dataclasses import replace
from typing import Self

import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.broadside.boarding.compartments import (
    BARRACKS,
    BRIDGE,
    ENGINEERING,
    INDEX,
    hatches_between,
    total,
)
from spacegod_env.broadside.boarding.orders import AUTO, STAND
from spacegod_env.broadside.boarding.post import CARRY_ON, MARINES, SEAT, Duty, Forces, Room, rooms_in, setting_for
from spacegod_env.broadside.boarding.tactics import STANDARD
from spacegod_env.core.dice import Dice
from spacegod_env.core.pytrees import pytree, static

ROOM = INDEX.ravel()
HESITATION = 25.0  # s before a leader of skill 0.5 takes command, on average
TIME_TO_FINISH = 150.0  # s that boarders keep in hand when they wait
GATHERED = 0.8  # share of the boarders in one compartment with which they go on
CLEAR_ODDS = 2.0  # multiple of the boarders' weight with which marines go out to meet them


@pytree
class Bearing:
    hesitation: Array  # s, at a skill of 0.5
    decisions: Array


@pytree
class ScriptedLeader:
    """Its skill is how soon it takes command: at once at 1, and never at 0. Until then its side is on auto."""

    skill: Array | np.floating
    pace: int = static()  # decisions between its orders

    def at_skill(self, skill: Array) -> Self:
        return replace(self, skill=skill)

    def start(self, key: Array) -> Bearing:
        return Bearing(-HESITATION * jnp.log1p(-Dice.from_key(key).uniform("hesitation")), jnp.int32(0))

    def act(self, memory: Bearing, observation: Array, mask: Array) -> tuple[Array, Bearing]:
        layout, decisions = SEAT.observation, memory.decisions + 1
        duty, forces = layout.read("duty", Duty, observation), layout.read("forces", Forces, observation)
        rooms = rooms_in(layout, observation)
        plan = jnp.where(duty.boarding > 0, _attack(duty, forces, rooms), _defend(forces, rooms))
        in_command = decisions * MARINES.period * self.skill > memory.hesitation * (1 - self.skill)
        allowed = total(jnp.where(plan - CARRY_ON == np.arange(len(mask)), mask, 0)) > 0
        order = jnp.where(in_command & allowed & (decisions % self.pace == 0), plan, CARRY_ON)
        return setting_for(order)[None], replace(memory, decisions=decisions)


def _at(values: Array, room: Array) -> Array:
    return total(jnp.where(room == ROOM, values, 0))


def _weight(count: Array, training: Array) -> Array:
    """Numbers x firepower, which decides a fight to the finish."""
    return count**2 * training


def _attack(duty: Duty, forces: Forces, rooms: Room) -> Array:
    """Catch the marines unready if they are next door. Otherwise gather, meet any charge from cover, and go on."""
    main, garrison = rooms.boarders.argmax(), rooms.marines.argmax()
    party, in_hand = _at(rooms.boarders, main), duty.time_left > TIME_TO_FINISH
    next_door = (forces.marines > 0) & (hatches_between(main, garrison) == 1)
    charging = next_door & (forces.arming == 0) & (garrison != BRIDGE) & (garrison != ENGINEERING)
    order = jnp.where(in_hand & (charging | (forces.inbound > 0)), STAND, AUTO)
    order = jnp.where(in_hand & ~charging & (party < GATHERED * forces.boarders), main, order)
    unready = next_door & (forces.arming > STANDARD.march_time)
    outweighs = _weight(party, forces.boarder_training) > _marines_weight(forces)
    return jnp.where(unready & outweighs, BARRACKS, order)


def _defend(forces: Forces, rooms: Room) -> Array:
    """Stand behind walls, where the boarders must come, and go out only to finish a party that is spent."""
    cover = 1 + (STANDARD.cover_edge - 1) * _at(rooms.cover, rooms.boarders.argmax())
    theirs = _weight(forces.boarders + forces.inbound, forces.boarder_training) * cover
    # Engineering is nearer the barracks and has more crew, but its walls are no use once it has fallen.
    bridge_is_better = (rooms.seized[ENGINEERING] > 0) | (rooms.marines[BRIDGE] > 0)
    fort = jnp.where(bridge_is_better & (rooms.seized[BRIDGE] == 0), BRIDGE, ENGINEERING)
    return jnp.where(_marines_weight(forces) > CLEAR_ODDS * theirs, AUTO, fort)


def _marines_weight(forces: Forces) -> Array:
    return _weight(forces.marines, forces.marine_training * STANDARD.defender_edge)
