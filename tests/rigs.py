"""Ways to set ships up by hand and fly them."""

import re
import subprocess
import sys
from dataclasses import replace
from functools import partial
from itertools import islice
from math import ceil
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

import spacegod_env
from spacegod_env.api.controllers import find_controller
from spacegod_env.core.controllers import Crew
from spacegod_env.core.pytrees import pytree, select, static
from spacegod_env.core.roles import Seat
from spacegod_env.core.vectors import Quat, Vec3
from spacegod_env.dogfight.doctrine.flying import steer
from spacegod_env.dogfight.doctrine.view import View

KEY = jax.random.key(0)
STRETCH = 50
gunfight = partial(spacegod_env.make, "duel", weapons="guns")
SEAT, ARMED = gunfight().seat, spacegod_env.make("duel").seat
EAST, WEST = (1, 0, 0, 0), (0, 0, 0, 1)  # noses along +x and -x


def xyz(vector):
    return np.stack([vector.x, vector.y, vector.z], axis=-1)


def orders(seat=SEAT, **settings):
    """One action, neutral but for the named controls: `pitch` and `fire` of the helm and gun, else `flare_throw`."""
    names = [re.sub(r"^(helm|gun)[.]", "", name).replace(".", "_") for name in seat.action.names]
    assert set(settings) <= set(names)
    return np.array([settings.get(name, 0) for name in names], np.float32)


def field(observation, name, seat=SEAT):
    """One reading, in its own unit."""
    index = seat.observation.names.index(name)
    return np.asarray(observation)[..., index] * seat.observation.fields[index].scale


def vector(observation, name, seat=SEAT):
    return np.stack([field(observation, f"{name}.{axis}", seat) for axis in "xyz"], axis=-1)


def yawed(angle):
    return np.cos(angle / 2), 0, 0, np.sin(angle / 2)


def apart(metres, aside=0):
    return (-metres / 2, 0, 0), (metres / 2, aside, 0)


def placed(task, position, velocity=None, attitude=None):
    """Every environment's ships put by hand: unless told otherwise, at rest with blue facing east and red west."""
    state, _ = task.reset(KEY)
    velocity, attitude = (
        velocity or [(0, 0, 0)] * len(position),
        attitude or [(EAST, WEST)[t] for t in task.rules.teams],
    )
    position, velocity, attitude = (
        np.repeat(np.array(rows, np.float32).T[..., None], task.num_envs, -1) for rows in (position, velocity, attitude)
    )
    body = replace(state.world.body, position=Vec3(*position), velocity=Vec3(*velocity), attitude=Quat(*attitude))
    return task, changed(state, body=body)


def changed(state, **parts):
    return replace(state, world=replace(state.world, **parts))


def staged(position, velocity=None, attitude=None, **options):
    return placed(gunfight(**options), position, velocity, attitude)


def drill(task, state, steps, *controls):
    """Hold each seat's controls in order, with no reset. Returns the last state, and every world and step, stacked."""
    controls = [*controls, *[None] * (len(task.seats) - len(controls))]
    actions = np.tile([orders(task.seat, **(each or {})) for each in controls], (task.num_envs, 1, 1))
    history = []
    for _ in range(steps):
        state, step = task.advance(state, actions)
        history.append((state.world, step))
    return state, *jax.tree.map(lambda *moments: np.stack(moments), *history)


def hold(task, state, steps, *controls):
    return drill(task, state, steps, *controls)[1:]


def episodes(task, choice, steps, key=KEY):
    """One episode in each environment, with a controller in the caller's seats. Leaves are (steps, ...)."""
    parts = islice(stretches(task, choice, key), ceil(steps / STRETCH))
    return jax.tree.map(lambda *leaves: np.concatenate(leaves)[:steps], *parts)


def stretches(task, choice, key=KEY):
    """The same without end, STRETCH steps at a time, so that runs of every length share one program."""
    crew = Crew(find_controller(choice, task.rules), task.seat, task.seats)
    state, step = task.reset(key)
    carry = state, step.observation, _start(crew, state.dice)
    while True:
        carry, history = _stretch(task, crew, carry)
        yield jax.device_get(history)


_start = jax.jit(Crew.start)


@jax.jit
def _stretch(task, crew, carry):
    def decide(carry, _):
        state, observation, memory = carry
        settings, memory = crew.act(memory, observation.T)
        state, step = task.advance(state, task.as_actions(settings.T))
        return (state, step.observation, memory), (step, settings.T, memory)

    return jax.lax.scan(decide, carry, length=STRETCH)


@pytree
class Stunt:
    """Holds `action`, and steers at the target (`chase` 1), away from it (-1) or not at all (0).

    One that `leads` tracks the lead point instead, with no error at all.
    """

    action: np.ndarray
    chase: float
    leads: bool
    seat: Seat = static()

    def start(self, key):
        return None

    def act(self, memory, observation, mask):
        view = self.seat.observation.read_all(View, observation)
        pitch, yaw = steer(
            select(self.leads, view.target.lead, view.target.direction) * self.chase,
            view,
            self.leads,
            self.seat.role.period,
        )
        return jnp.where(self.chase == 0, self.action, self.action.at[0].set(pitch).at[1].set(yaw)), None


def stunt(chase=0.0, seat=SEAT, leads=False, **settings):
    return Stunt(orders(seat, **settings), float(chase), leads, seat)


@pytree
class Skirter:
    """Never fires, and runs round the arena at full throttle, `margin` metres inside its edge."""

    margin: float
    seat: Seat = static()

    def start(self, key):
        return None

    def act(self, memory, observation, mask):
        view = self.seat.observation.read_all(View, observation)
        inward = view.arena.centre.unit()
        along = Vec3.full((), x=1.0, y=0.01).across(inward).unit()
        pitch, yaw = steer(along + inward * jnp.clip((self.margin - view.arena.margin) / 300, -1, 1), view, False, 0.1)
        return jnp.asarray(orders(self.seat, throttle=1)).at[0].set(pitch).at[1].set(yaw), None


def python(code, cwd=Path(__file__).parent):
    """Run a program in a new process, and return what it printed."""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=900, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return done.stdout
