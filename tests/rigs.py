"""Ways to set ships up by hand and fly them."""

import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

import spacegod_env
from spacegod_env.api.controllers import find_controller
from spacegod_env.core.controllers import Crew
from spacegod_env.core.pytrees import pytree, static
from spacegod_env.core.roles import Seat
from spacegod_env.core.vectors import Quat, Vec3
from spacegod_env.dogfight.doctrine.flying import steer
from spacegod_env.dogfight.doctrine.view import View

KEY = jax.random.key(0)
SEAT = spacegod_env.make("duel").seat
EAST, WEST = (1, 0, 0, 0), (0, 0, 0, 1)  # noses along +x and -x


def xyz(vector):
    return np.stack([vector.x, vector.y, vector.z], axis=-1)


def orders(**settings):
    """One action, neutral but for the named controls."""
    names = [name.partition(".")[2] for name in SEAT.action.names]
    assert set(settings) <= set(names)
    return np.array([settings.get(name, 0) for name in names], np.float32)


def field(observation, name, layout=SEAT.observation):
    """One reading, in its own unit."""
    index = layout.names.index(name)
    return np.asarray(observation)[..., index] * layout.fields[index].scale


def staged(position, velocity=((0, 0, 0),) * 2, attitude=(EAST, WEST), **options):
    """A duel of one environment with the ships put by hand."""
    task = spacegod_env.make("duel", **options)
    state, _ = task.reset(KEY)
    position, velocity, attitude = (
        jnp.array(rows, jnp.float32).T[..., None] for rows in (position, velocity, attitude)
    )
    body = replace(state.world.body, position=Vec3(*position), velocity=Vec3(*velocity), attitude=Quat(*attitude))
    return task, replace(state, world=replace(state.world, body=body))


def hold(task, state, steps, blue=None, red=None):
    """Hold both ships' controls, with no reset. Returns every state's world and every step, stacked."""
    actions = np.stack([orders(**(blue or {})), orders(**(red or {}))])[None]
    history = []
    for _ in range(steps):
        state, step = task.advance(state, actions)
        history.append((state.world, step))
    return jax.tree.map(lambda *moments: np.stack(moments), *history)


def episodes(task, choice, steps, key=KEY):
    """One episode in each environment, with a controller in the caller's seats. Leaves are (steps, ...)."""
    return jax.device_get(_episodes(task, Crew(find_controller(choice, task.rules), task.seat, task.seats), steps, key))


@partial(jax.jit, static_argnums=2)
def _episodes(task, crew, steps, key):
    def decide(carry, _):
        state, observation, memory = carry
        settings, memory = crew.act(memory, observation.T)
        state, step = task.advance(state, task.as_actions(settings.T))
        return (state, step.observation, memory), (step, settings.T, memory)

    state, step = task.reset(key)
    return jax.lax.scan(decide, (state, step.observation, crew.start(state.dice)), length=steps)[1]


@pytree
class Stunt:
    """Holds `action`, and steers at the target (`chase` 1), away from it (-1) or not at all (0)."""

    action: np.ndarray
    chase: float
    seat: Seat = static()

    def start(self, key):
        return None

    def act(self, memory, observation, mask):
        view = self.seat.observation.read_all(View, observation)
        pitch, yaw = steer(view.target.direction * self.chase, view, False, self.seat.role.period)
        return jnp.where(self.chase == 0, self.action, self.action.at[0].set(pitch).at[1].set(yaw)), None


def stunt(chase=0.0, **settings):
    return Stunt(orders(**settings), float(chase), SEAT)


@pytree
class Skirter:
    """Never fires, and runs round the arena at full throttle, `margin` metres inside its edge."""

    margin: float

    def start(self, key):
        return None

    def act(self, memory, observation, mask):
        view = SEAT.observation.read_all(View, observation)
        inward = view.arena.centre.unit()
        along = Vec3.full((), x=1.0, y=0.01).across(inward).unit()
        pitch, yaw = steer(along + inward * jnp.clip((self.margin - view.arena.margin) / 300, -1, 1), view, False, 0.1)
        return jnp.asarray(orders(throttle=1)).at[0].set(pitch).at[1].set(yaw), None


def python(code, cwd=Path(__file__).parent):
    """Run a program in a new process, and return what it printed."""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=900, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return done.stdout
