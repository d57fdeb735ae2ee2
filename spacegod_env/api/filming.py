"""From a simulation to its cast, its frames and its replay."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from spacegod_env.api.packing import Packed, pack
from spacegod_env.core.cast import Billet, Cast, Member
from spacegod_env.core.controllers import Dialled
from spacegod_env.core.driver import BatchedTask, State
from spacegod_env.core.errors import SpaceGodError, look_up
from spacegod_env.core.frames import Frame, named
from spacegod_env.core.kernels import compiled
from spacegod_env.core.params import SIDES, callsigns
from spacegod_env.core.posts import posts_of
from spacegod_env.core.pytrees import is_key
from spacegod_env.core.replays import Header, ReplayWriter
from spacegod_env.core.task import Casting, Shown

SNAPSHOT_EVERY = 20  # frames
SUFFIX = ".replay"
LONGEST_NAME = 200  # of a post's controller; an object goes by its repr


def cast_of(task: BatchedTask, pilots: Mapping[int, str] | None = None, period: float | None = None) -> Cast:
    """`pilots` names those of some seats; the rest go by their controllers. Frames are by default a decision apart."""
    rules, billing = task.rules, task.billing
    if not isinstance(rules, Shown):
        raise SpaceGodError(f"{billing.task} has no scene, so it cannot be drawn or recorded")
    flown = {seat: billing.name(option) for option, crew in task.crews.items() for seat in crew.seats}
    if isinstance(rules, Casting) and (foes := task.crews.get("opponent")) and isinstance(foes.controller, Dialled):
        flown |= {seat: f"{flown[seat]} or better" for seat in foes.seats}
    signs, teams, billets = callsigns(rules.teams), list(rules.teams), []
    for option, post in posts_of(rules).items():
        role, names = post.seat.role.name, billing.options.get(option, option)
        flown |= {seat: _named_for(SIDES[team], names) for seat, team in enumerate(post.teams, len(teams))}
        signs += [sign.replace("_", f"_{role}_") for sign in callsigns(post.teams)]
        teams += post.teams
        billets.append(Billet(option=option, game=role, seats=len(post.teams), readings=post.seat.observation.names))
    flown |= pilots or {}
    looks = rules.models()
    models = list(dict.fromkeys(looks))
    members = [
        Member(callsign=sign, pilot=flown.get(seat, sign), side=teams[seat], model=models.index(looks[seat]))
        for seat, sign in enumerate(signs)
    ]
    fields = task.seat.observation.names
    return Cast(
        task=billing.task,
        game=rules.game,
        period=period or task.seat.role.period,
        members=tuple(members),
        models=tuple(models),
        readings=fields,
        posts=tuple(billets),
    )


def _named_for(side: str, names: Any) -> str:
    """From a post's option, which may name a controller for each side, or several to draw from."""
    names = look_up("side", side, names) if isinstance(names, Mapping) else names
    return (" or ".join(map(str, names)) if isinstance(names, list) else str(names))[:LONGEST_NAME]


def one_of(state: State, env: ArrayLike) -> State:
    """One environment of a batch, as a batch of one."""
    single: State = jax.tree.map(lambda leaf: jax.lax.dynamic_slice_in_dim(leaf, env, 1, leaf.ndim - 1), state)
    return single


@dataclass(frozen=True)
class Take:
    """One environment at one decision, or at one beat of it."""

    frame: Frame
    state: Packed[State]

    @staticmethod
    def of(task: BatchedTask, state: State | Packed[State], env: int = 0, beat: int = 0) -> "Take":
        frame, single = _take(replace(task, crews={}, staff={}, params={}), state, np.int32(env), np.int32(beat))
        return Take(frame.unpack(np.asarray), single)

    def snapshot(self) -> dict[str, np.ndarray]:
        leaves = named(replace(self.state.unpack(_on_the_host), sight={}, next_params={}))
        return {name: np.asarray(jax.random.key_data(leaf) if is_key(leaf) else leaf) for name, leaf in leaves.items()}


def _on_the_host(buffer: Array) -> Any:
    return buffer if is_key(buffer) else np.asarray(buffer)


@compiled
def _take(
    task: BatchedTask, state: State | Packed[State], env: ArrayLike, beat: ArrayLike
) -> tuple[Packed[Frame], Packed[State]]:
    single = one_of(state.unpack() if isinstance(state, Packed) else state, env)
    return pack(task.frame(single, beat)), pack(single)


class Recorder:
    """Writes each episode that it is shown to a new file in a folder, as it is flown."""

    def __init__(
        self,
        task: BatchedTask,
        folder: str | os.PathLike[str],
        episodes: Callable[[int], bool] | None = None,
        env: int = 0,
    ) -> None:
        """`episodes` says, from an episode's number, whether to keep it."""
        if not 0 <= env < task.num_envs:
            raise SpaceGodError(f"env must be from 0 to {task.num_envs - 1}, not {env}")
        self.task, self.cast, self.env, self.paths = task, cast_of(task), env, list[Path]()
        self._folder, self._wanted, self._episodes = Path(folder).expanduser(), episodes, 0
        self._writer: ReplayWriter | None = None
        self._frames = 0
        self._folder.mkdir(parents=True, exist_ok=True)

    @property
    def rolling(self) -> bool:
        return self._writer is not None

    def begin(self, state: State | Packed[State] | Take) -> None:
        """With an episode's first state."""
        self.close()
        self._episodes += 1
        if self._wanted is None or self._wanted(self._episodes - 1):
            self._writer, self._frames = self._new_file(), 0
            self._write(state, None)

    def add(self, state: State | Packed[State] | Take, actions: ArrayLike) -> None:
        """With what `advance` returned for these actions. The file is closed as the episode ends.

        They may also be the hands that `play_beat` was given.
        """
        if self.rolling:
            own = np.asarray(actions)[self.env]
            self._write(state, np.asarray(self.task.seat.from_discrete(own) if self.task.discrete else own, np.float32))

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()
        self._writer = None

    def __del__(self) -> None:
        if hasattr(self, "_writer"):
            self.close()

    def __getstate__(self) -> dict[str, Any]:
        """A copy begins with its next episode."""
        return vars(self) | {"_writer": None}

    def _write(self, state: State | Packed[State] | Take, action: np.ndarray | None) -> None:
        assert self._writer is not None
        take = state if isinstance(state, Take) else Take.of(self.task, state, self.env)
        (_, seats, fields), relief = self.task.action_shape, None
        if action is not None and len(action) > seats:
            action, relief = action[:seats, :fields], action[seats:]
        self._writer.add(take.frame, action, relief, {} if self._frames % SNAPSHOT_EVERY else take.snapshot())
        self._frames += 1
        if take.frame.over:
            self.close()

    def _new_file(self) -> ReplayWriter:
        task, billing, role = self.task, self.task.billing, self.task.seat.role
        crews = {option: (billing.controllers.get(option), crew.seats) for option, crew in task.crews.items()}
        options = billing.options | {"max_steps": task.max_steps}
        header = Header(
            cast=self.cast,
            options=options,
            crews=crews,
            held=task.seats,
            actions=task.seat.action.names,
            role=(role.name, role.version),
        )
        for number in count(int(self.paths[-1].stem.rpartition("-")[2]) + 1 if self.paths else 1):
            try:
                writer = ReplayWriter(self._folder / f"{billing.short}-{number:04}{SUFFIX}", header)
            except FileExistsError:
                continue
            self.paths.append(writer.path)
            return writer
        raise AssertionError("the numbers never run out")
