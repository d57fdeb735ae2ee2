"""What the commands share: settings typed as KEY=VALUE, progress bars, and the compile cache."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jax
import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from spacegod_env.core.errors import SpaceGodError, plain
from spacegod_env.core.files import merged, plain_keys

CACHE_BYTES = 500_000_000


def settings(typed: Iterable[str] | None) -> dict[str, Any]:
    """`a.b=1` is {"a": {"b": 1}}. A value is read as TOML, or else as text."""
    table: dict[str, Any] = {}
    for setting in typed or ():
        path, equals, text = setting.partition("=")
        if not equals:
            raise SpaceGodError(f"--set takes KEY=VALUE, such as max_steps=600, not {setting!r}")
        try:
            value = plain_keys(tomllib.loads(f"value = {text}"))["value"]
        except tomllib.TOMLDecodeError:
            value = text.strip()
        for key in reversed(path.split(".")):
            value = {plain(key): value}
        table = merged(table, value)
    return table


def progress_bar() -> Progress:
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.fields[note]}", markup=False),
        console=Console(stderr=True),
        refresh_per_second=4,
    )


def remember_compilations() -> None:
    """JAX_COMPILATION_CACHE_DIR chooses another folder."""
    if jax.config.values["jax_compilation_cache_dir"] is None:
        jax.config.update("jax_compilation_cache_dir", str(Path(typer.get_app_dir("spacegod"), "compiled")))
        jax.config.update("jax_compilation_cache_max_size", CACHE_BYTES)
