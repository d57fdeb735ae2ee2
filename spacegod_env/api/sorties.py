"""A sortie: one episode at a time with a controller in every seat, on which a person may sit in.

It moves by beats, the decisions of its quickest role, so that any seat of the task or of its posts can be taken.
"""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from gymnasium.vector import AutoresetMode
from jax.typing import ArrayLike

from spacegod_env.api.controllers import find_controller, name_for
from spacegod_env.api.filming import Recorder, Take, cast_of
from spacegod_env.api.hosted import raise_faults
from spacegod_env.api.making import build, scenario_for
from spacegod_env.api.packing import Packed, pack
from spacegod_env.api.registry import TASKS
from spacegod_env.api.runner import Runner
from spacegod_env.core.controllers import Crew
from spacegod_env.core.driver import BatchedTask, State
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.frames import Frame, named
from spacegod_env.core.kernels import compiled
from spacegod_env.core.posts import beats_in, posts_of, quickest, stations_of
from spacegod_env.core.pytrees import is_key
from spacegod_env.core.replays import Arrays, Replay
from spacegod_env.core.task import Station

STAND_IN = "scripted:1"  # for a seat whose controller a replay cannot name
SAME_PLACE = 1.0  # m
CHANGED = "its task is not as it was when recorded, so it can only be watched"


def crewed(task: str, pilot: object, options: Mapping[str, Any], filled: tuple[str, ...]) -> BatchedTask:
    """`pilot` flies the seats that the options leave. The caller's actions override any crew's, except where NaN."""
    batch = build(scenario_for(task, {**options, "actions": "continuous"}), 1, filled)
    crews = batch.crews | {"pilot": Crew(find_controller(pilot, batch.rules), batch.seat, batch.seats)}
    billing = replace(batch.billing, controllers=batch.billing.controllers | {"pilot": name_for(pilot)})
    return replace(batch, crews=crews, seats=tuple(range(len(batch.rules.teams))), billing=billing)


class Sortie:
    def __init__(self, task: BatchedTask, seed: int | None, record: str | os.PathLike[str] | None = None) -> None:
        """`task` is `crewed`. Each episode is written to the folder `record`."""
        self.task, self.frames, self._seed = task, list[Frame](), seed
        self.name_pilots({})
        self.runner = Runner(task, AutoresetMode.DISABLED, ("done",))
        self.recorder = None if record is None else Recorder(task, record)
        self.hands_off = np.full(task.hands_shape, np.nan, np.float32)
        stations = [station for station in stations_of(task.rules) for _ in station.teams]
        self.seats = [station.seat for station in stations]  # of each member of the cast
        self._every = np.array([beats_in(station, task.rules) for station in stations])
        self._constants: Packed[BatchedTask] | None = None

    def name_pilots(self, pilots: Mapping[int, str]) -> None:
        self.cast = cast_of(self.task, pilots, quickest(self.task.rules).period)

    def beats_at(self, frame: Frame) -> int:
        return round(float(frame.seconds) / self.cast.period)

    def take_of(self, state: Packed[State], beats: int) -> Take:
        return Take.of(self.task, state, beat=beats % self._every[0])

    @property
    def due(self) -> np.ndarray:
        """Whether each member of the cast decides in the next beat."""
        return np.asarray(self.beats_at(self.frames[-1]) % self._every == 0)

    def warm_up(self) -> None:
        """Compile all that an episode and a rematch need."""
        self.runner.reset(0)
        self.runner.reset()
        assert self.runner.state is not None
        self.foresee(self.hands_off, self.take_of(self.runner.state, 0))
        self.runner.state = None

    def begin(self) -> None:
        """The next episode. A rating carries over."""
        self.runner.reset(self._seed if self.runner.state is None else None)
        assert self.runner.state is not None
        self.resume(Take.of(self.task, self.runner.state), [])

    def resume(self, take: Take, before: list[Frame]) -> None:
        self.runner.state, self.frames = take.state, [*before, take.frame]
        if self.recorder is not None:
            self.recorder.cast = self.cast
            self.recorder.begin(take)

    def foresee(self, actions: np.ndarray, after: Take | None = None) -> Take:
        """What these actions would come to, a beat from now or from `after`. Nothing happens until it is committed."""
        frame, state = (self.frames[-1], self.runner.state) if after is None else (after.frame, after.state)
        assert state is not None
        if self._constants is None:
            self._constants = pack(jax.device_put(replace(self.task, params={}), state.buffers[0].device))
        beats = self.beats_at(frame)
        later = _play_beat(self._constants, state, np.int32(beats % self._every[0]), actions)
        take = Take(self.take_of(later, beats + 1).frame, later)
        raise_faults()
        return take

    def commit(self, take: Take, actions: np.ndarray) -> None:
        actions = np.where(self.due[:, None], actions, self.hands_off)
        self.runner.state = take.state
        self.frames.append(take.frame)
        if self.recorder is not None:
            self.recorder.add(take, actions)

    def fly_out(self) -> list[Frame]:
        """A whole episode with nobody sitting in."""
        self.begin()
        while not self.frames[-1].over:
            self.commit(self.foresee(self.hands_off), self.hands_off)
        return self.frames

    def close(self) -> None:
        if self.recorder is not None:
            self.recorder.close()


@compiled
def _play_beat(task: Packed[BatchedTask], state: Packed[State], beat: ArrayLike, hands: ArrayLike) -> Packed[State]:
    later: Packed[State] = pack(task.unpack().play_beat(state.unpack(), beat, hands))
    return later


class Reprise:
    """A replay's episode, brought back to life so that a seat can be taken over."""

    def __init__(self, replay: Replay, stand_in: str = STAND_IN, record: str | os.PathLike[str] | None = None) -> None:
        header = replay.header
        if header.cast.task not in TASKS:
            raise SpaceGodError(f"this release has no {header.cast.task}, so its replays can only be watched")
        rules = scenario_for(header.cast.task, header.options).rules()

        def found(name: object, station: Station = rules) -> object:
            if isinstance(name, Mapping):
                return {side: found(each, station) for side, each in name.items()}
            try:
                find_controller(name if name_for(name) else "", station)
            except SpaceGodError:
                return stand_in
            return name

        crews = {option: found(name) for option, (name, _) in header.crews.items()}
        pilot = crews.pop("pilot", stand_in)
        # A crew that flies again keeps its names, such as the skill that an adaptive opponent was at.
        returning = [header.crews[option][1] for option, name in crews.items() if header.crews[option][0] == name]
        self.pilots = {seat: header.cast.members[seat].pilot for seats in returning for seat in seats}
        crews |= {option: found(header.options.get(option), post) for option, post in posts_of(rules).items()}
        self.replay, self.sortie = (
            replay,
            Sortie(crewed(header.cast.task, pilot, header.options | crews, ()), 0, record),
        )
        if (self.sortie.task.seat.action.names, self.sortie.cast.sides) != (header.actions, header.cast.sides):
            raise SpaceGodError(CHANGED)

    def at(self, index: int) -> tuple[Take, int]:
        """That frame, flown again from the last snapshot, and its index.

        If a stand-in does not fly as the recorded pilot did, it is the snapshot itself.
        """
        replay, sortie = self.replay, self.sortie
        if not (earlier := [frame for frame in replay.snapshots if frame <= index]):
            raise SpaceGodError("the replay has no snapshot, so it can only be watched")
        sortie.runner.reset(0)
        assert sortie.runner.state is not None
        state = _restored(sortie.task, sortie.runner.state.unpack(), replay.snapshots[max(earlier)])
        start = take = sortie.take_of(state, sortie.beats_at(replay.frames[max(earlier)]))
        for frame in range(max(earlier), index):
            actions = self._hands(frame)
            # An environment's replay has a frame for each decision, which may be several beats.
            for _ in range(round(replay.cast.period / sortie.cast.period)):
                take = sortie.foresee(actions, take)
        faithful = np.abs(take.frame.ships.position - replay.frames[index].ships.position).max() < SAME_PLACE
        return (take, index) if faithful else (start, max(earlier))

    def _hands(self, frame: int) -> np.ndarray:
        replay, hands = self.replay, self.sortie.hands_off.copy()
        hands[0, list(replay.header.held), : len(replay.header.actions)] = replay.actions[frame]
        if frame < len(replay.reliefs):
            if replay.reliefs[frame].shape[1] != hands.shape[2]:
                raise SpaceGodError(CHANGED)
            hands[0, len(self.sortie.task.seats) :] = replay.reliefs[frame]
        return hands


def _restored(task: BatchedTask, fresh: State, snapshot: Arrays) -> Any:
    """A crew whose memory does not fit the snapshot's begins with none."""
    leaves = {name: jax.random.key_data(leaf) if is_key(leaf) else leaf for name, leaf in named(fresh).items()}
    misfits = [
        name
        for name, leaf in leaves.items()
        if name not in snapshot or (snapshot[name].shape, snapshot[name].dtype) != (leaf.shape, leaf.dtype)
    ]
    if any(not name.startswith(("memory.", "sight.")) and not name.endswith("_skill") for name in misfits):
        raise SpaceGodError(CHANGED)
    forgotten = tuple(".".join(name.split(".")[:2]) + "." for name in misfits)
    kept = [
        leaf
        if f"{name}.".startswith(forgotten)
        else jax.random.wrap_key_data(jnp.asarray(snapshot[name]))
        if is_key(leaf)
        else snapshot[name]
        for name, leaf in named(fresh).items()
    ]
    return pack(replace(_looked(task, jax.tree.unflatten(jax.tree.structure(fresh), kept)), next_params={}))


@jax.jit
def _looked(task: BatchedTask, state: State) -> State:
    return task.report(state)[0]
