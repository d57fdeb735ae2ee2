"""A sortie: one episode at a time with a controller in every seat, on which a person may sit in."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from gymnasium.vector import AutoresetMode

from spacegod_env.api.controllers import find_controller, name_for
from spacegod_env.api.filming import Recorder, Take, cast_of
from spacegod_env.api.making import build, scenario_for
from spacegod_env.api.packing import pack
from spacegod_env.api.registry import TASKS
from spacegod_env.api.runner import Runner
from spacegod_env.core.controllers import Crew
from spacegod_env.core.driver import BatchedTask, State
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.frames import Frame, named
from spacegod_env.core.pytrees import is_key
from spacegod_env.core.replays import Arrays, Replay

STAND_IN = "scripted:1"  # for a seat whose controller a replay cannot name
SAME_PLACE = 1.0  # m


def crewed(task: str, pilot: object, options: Mapping[str, Any], filled: tuple[str, ...]) -> BatchedTask:
    """`pilot` flies the seats that the options leave. The caller's actions override any crew's, except where NaN."""
    batch = build(scenario_for(task, {**options, "actions": "continuous"}), 1, filled)
    crews = batch.crews | {"pilot": Crew(find_controller(pilot, batch.rules), batch.seat, batch.seats)}
    billing = replace(batch.billing, controllers=batch.billing.controllers | {"pilot": name_for(pilot)})
    return replace(batch, crews=crews, seats=tuple(range(len(batch.rules.teams))), billing=billing)


class Sortie:
    def __init__(self, task: BatchedTask, seed: int | None, record: str | os.PathLike[str] | None = None) -> None:
        """`task` is `crewed`. Each episode is written to the folder `record`."""
        self.task, self.cast, self.frames, self._seed = task, cast_of(task), list[Frame](), seed
        self.runner = Runner(task, AutoresetMode.DISABLED, ("done",))
        self.recorder = None if record is None else Recorder(task, record)
        self.hands_off = np.full(task.action_shape, np.nan, np.float32)

    def name_pilots(self, pilots: Mapping[int, str]) -> None:
        self.cast = cast_of(self.task, pilots)

    def warm_up(self) -> None:
        """Compile all that an episode and a rematch need."""
        self.runner.reset(0)
        self.runner.reset()
        self.foresee(self.hands_off)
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

    def foresee(self, actions: np.ndarray) -> Take:
        """What these actions would come to, a decision from now. Nothing has happened until it is committed."""
        now = self.runner.state
        self.runner.step(actions)
        (later, self.runner.state) = self.runner.state, now
        assert later is not None
        return Take(Take.of(self.task, later).frame, later)

    def commit(self, take: Take, actions: np.ndarray) -> None:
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


class Reprise:
    """A replay's episode, brought back to life so that a seat can be taken over."""

    def __init__(self, replay: Replay, stand_in: str = STAND_IN, record: str | os.PathLike[str] | None = None) -> None:
        header = replay.header
        if header.cast.task not in TASKS:
            raise SpaceGodError(f"this release has no {header.cast.task}, so its replays can only be watched")
        rules = scenario_for(header.cast.task, header.options).rules()

        def found(name: object) -> object:
            try:
                find_controller(name if name_for(name) else "", rules)
            except SpaceGodError:
                return stand_in
            return name

        crews = {option: found(name) for option, (name, _) in header.crews.items()}
        pilot = crews.pop("pilot", stand_in)
        # A crew that flies again keeps its names, such as the skill that an adaptive opponent was at.
        returning = [header.crews[option][1] for option, name in crews.items() if header.crews[option][0] == name]
        self.pilots = {seat: header.cast.members[seat].pilot for seats in returning for seat in seats}
        self.replay, self.sortie = (
            replay,
            Sortie(crewed(header.cast.task, pilot, header.options | crews, ()), 0, record),
        )
        if (self.sortie.task.seat.action.names, self.sortie.cast.sides) != (header.actions, header.cast.sides):
            raise SpaceGodError("its task is not as it was when recorded, so it can only be watched")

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
        start = take = Take.of(sortie.task, state)
        for recorded in replay.actions[max(earlier) : index]:
            actions, sortie.runner.state = sortie.hands_off.copy(), take.state
            actions[0, list(replay.header.held)] = recorded
            take = sortie.foresee(actions)
        faithful = np.abs(take.frame.ships.position - replay.frames[index].ships.position).max() < SAME_PLACE
        return (take, index) if faithful else (start, max(earlier))


def _restored(task: BatchedTask, fresh: State, snapshot: Arrays) -> Any:
    """A crew whose memory does not fit the snapshot's begins with none."""
    leaves = {name: jax.random.key_data(leaf) if is_key(leaf) else leaf for name, leaf in named(fresh).items()}
    misfits = [
        name
        for name, leaf in leaves.items()
        if name not in snapshot or (snapshot[name].shape, snapshot[name].dtype) != (leaf.shape, leaf.dtype)
    ]
    if any(not name.startswith(("memory.", "sight.")) and not name.endswith("_skill") for name in misfits):
        raise SpaceGodError("its task is not as it was when recorded, so it can only be watched")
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
