"""A recipe's teacher: any controller, or a network that has copied recorded flights.

A replay says what was done only where its pilot went. The copy can also say what to do wherever the learner strays.
"""

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from spacegod_agents.network import Network
from spacegod_agents.pilot import LearnedPilot
from spacegod_env.api.controllers import find_controller
from spacegod_env.api.filming import SUFFIX
from spacegod_env.core.controllers import Controller
from spacegod_env.core.dice import seeded_key
from spacegod_env.core.driver import BatchedTask
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.replays import read_replay
from spacegod_env.core.roles import Seat

HIDDEN, BATCH, STEPS = (64, 64), 256, 4000
RATE, DECAY = 3e-3, 0.05
LEAST_SPREAD = 0.1  # of a scaled field, so that one which hardly moved is not blown up


def find_teacher(name: str, task: BatchedTask) -> Controller:
    path = Path(name)
    files = sorted(path.iterdir()) if name and path.is_dir() else [path]
    if not (replays := [file for file in files if file.suffix.lower() == SUFFIX]):
        return find_controller(name, task.rules)
    observations, actions = map(np.concatenate, zip(*(decisions(file, task.seat) for file in replays), strict=True))
    if not len(actions):
        raise SpaceGodError(f"nobody took the controls in {name}; name its pilot as the teacher instead")
    gain = 1 / np.maximum(observations.std(axis=0), LEAST_SPREAD)
    norms = np.stack([observations.mean(axis=0), gain, np.full_like(gain, 5.0)])
    network = _copied((observations - norms[0]) * gain, actions, seeded_key(0, "teacher"))
    return LearnedPilot(network, task.seat, discrete=False, norms=norms)


def decisions(path: Path, seat: Seat) -> tuple[np.ndarray, np.ndarray]:
    """The observations and actions of the seats that a person or a caller flew, by the fields of `seat`."""
    replay = read_replay(path)
    header, held = replay.header, list(replay.header.held)
    if header.role != (seat.role.name, seat.role.version):
        raise SpaceGodError(f"{path} was flown in another role: {header.role[0]}, version {header.role[1]}")
    for wanted, recorded in (seat.observation.names, header.cast.readings), (seat.action.names, header.actions):
        if missing := [field for field in wanted if field not in recorded]:
            raise SpaceGodError(
                f"{path} is of a seat with no {missing[0]}; record it with the recipe's task and options"
            )
    readings = np.array([frame.readings[held] for frame in replay.frames])[:-1]
    actions = np.reshape(replay.actions, (len(readings), len(held), len(header.actions))).astype(np.float32)
    flown = np.array([frame.playing[held] for frame in replay.frames])[:-1] & ~np.isnan(actions).any(axis=-1)
    # While an autopilot that the seat lacks has the ship, the levers lie still and say nothing of how to fly.
    verbs = {name for name in header.actions if name.startswith("autopilot.") and name in header.cast.readings}
    for verb in verbs - {*seat.action.names}:
        flown &= actions[..., header.actions.index(verb)] <= 0
        flown &= readings[..., header.cast.readings.index(verb)] <= 0
    scales = np.array([field.scale for field in seat.observation.fields], np.float32)
    return (
        readings[flown][:, [header.cast.readings.index(field) for field in seat.observation.names]] / scales,
        actions[flown][:, [header.actions.index(field) for field in seat.action.names]].clip(-1, 1),
    )


@jax.jit
def _copied(observations: Array, actions: Array, key: Array) -> Network:
    optimiser = optax.adamw(optax.linear_schedule(RATE, 0.0, STEPS), weight_decay=DECAY)

    def descend(learner: tuple[Network, optax.OptState], key: Array) -> tuple[tuple[Network, optax.OptState], None]:
        rows = jax.random.randint(key, (BATCH,), 0, len(actions))
        gradient = jax.grad(lambda network: jnp.square(network(observations[rows]) - actions[rows]).mean())(learner[0])
        change, state = optimiser.update(gradient, learner[1], learner[0])
        return (optax.apply_updates(learner[0], change), state), None

    network = Network.untrained(key, (observations.shape[1], *HIDDEN, actions.shape[1]), last_gain=0.1)
    return jax.lax.scan(descend, (network, optimiser.init(network)), jax.random.split(key, STEPS))[0][0]
