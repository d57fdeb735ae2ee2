"""A run folder: its recipe, its checkpoint, and the rule that no run overwrites another."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np
from filelock import FileLock, Timeout

from spacegod_agents.archive import read_archive, write_archive
from spacegod_agents.pilot_file import IN_A_RUN
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.files import write_atomically
from spacegod_env.core.pytrees import is_key
from spacegod_training.recipe import differences

T = TypeVar("T")

KIND, FORMAT, LIMIT = "checkpoint", 1, 64_000_000_000
CHECKPOINT_SECONDS = 30.0
History = dict[str, list[float]]  # each logged figure, at each point of the curve


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def pilot(self) -> Path:
        return self.folder / IN_A_RUN

    @property
    def curve(self) -> Path:
        return self.folder / "curve.png"

    @property
    def _record(self) -> Path:
        return self.folder / "run.json"

    @property
    def _checkpoint(self) -> Path:
        return self.folder / "checkpoint.safetensors"

    def create(self, record: dict[str, Any]) -> None:
        if self.folder.exists() and not (self.folder.is_dir() and not any(self.folder.iterdir())):
            raise SpaceGodError(f"{self.folder} is in use; choose another --out, or continue its run with --resume")
        self.folder.mkdir(parents=True, exist_ok=True)
        with self.held():
            # Another process may have found the folder empty too.
            if self._record.exists():
                raise SpaceGodError(f"another run has just taken {self.folder}; choose another --out")
            write_atomically(self._record, json.dumps(record, indent=2).encode())

    def record(self) -> dict[str, Any]:
        """What the run was started with."""
        try:
            record = json.loads(self._record.read_bytes())
            return {**record, "recipe": dict(record["recipe"])}
        except FileNotFoundError:
            raise SpaceGodError(f"there is no run to resume in {self.folder}") from None
        except (ValueError, KeyError, TypeError) as error:
            raise SpaceGodError(f"{self._record} is damaged: {error}") from None

    def reopen(self, record: dict[str, Any]) -> None:
        """Refuse to resume with other options, or from nothing over a pilot that is already trained."""
        if self.pilot.exists() and not self._checkpoint.exists():
            raise SpaceGodError(f"{self._checkpoint} is missing, so the run cannot go on; its pilot is untouched")
        if changed := differences(self.record(), json.loads(json.dumps(record))):
            raise SpaceGodError(f"--resume continues {self.folder} as it began, but {'; '.join(changed)}")

    @contextmanager
    def held(self) -> Iterator[None]:
        """The lock goes with the process, so a kill leaves the run free to resume."""
        lock = FileLock(self.folder / ".lock", blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise SpaceGodError(f"another process is training in {self.folder}") from None
        try:
            yield
        finally:
            lock.release()

    def save(self, tree: object, history: History) -> None:
        arrays = {name: jax.random.key_data(leaf) if is_key(leaf) else leaf for name, leaf in _named(tree).items()}
        write_archive(self._checkpoint, KIND, FORMAT, arrays, {"run": self.record(), "history": history})

    def load(self, shapes: T) -> tuple[T, History] | None:
        """The last checkpoint, as a tree like `shapes`; None for a run that was stopped before its first."""
        if not self._checkpoint.exists():
            return None
        arrays, header = read_archive(self._checkpoint, KIND, FORMAT, LIMIT)
        if header["run"] != self.record():
            raise SpaceGodError(f"{self._checkpoint} belongs to another run")
        leaves = []
        for name, like in _named(shapes).items():
            leaf: Any = arrays.get(name)
            if leaf is not None and is_key(like):
                leaf = jax.random.wrap_key_data(leaf, impl=jax.random.key_impl(like))
            if leaf is None or np.shape(leaf) != like.shape:
                raise SpaceGodError(f"{self._checkpoint} is not this run's: its {name} does not fit")
            leaves.append(leaf)
        return jax.tree.unflatten(jax.tree.structure(shapes), leaves), header["history"]


def _named(tree: object) -> dict[str, Any]:
    return {jax.tree_util.keystr(path): leaf for path, leaf in jax.tree.leaves_with_path(tree)}


def latest_folder(name: str, later: int = 0) -> Path:
    """The highest of runs/NAME, runs/NAME-2 and so on, or the one `later` than it."""
    found = (re.fullmatch(rf"{re.escape(name)}(?:-([0-9]+))?", path.name) for path in Path("runs").glob("*"))
    number = max((int(match[1] or 1) for match in found if match), default=0) + later
    return Path("runs", name if number <= 1 else f"{name}-{number}")


def unused_folder(name: str) -> Path:
    return latest_folder(name, later=1)
