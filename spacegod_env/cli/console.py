"""What the commands share: options, settings typed as KEY=VALUE, reports, progress bars, and the compile cache."""

import json
import sys
import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from io import StringIO
from pathlib import Path
from typing import Annotated, Any, NoReturn

import jax
import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn, TimeRemainingColumn
from rich.table import Column, Table
from rich.text import Text

from spacegod_env.core.errors import SpaceGodError, plain
from spacegod_env.core.files import merged, plain_keys

CACHE_BYTES = 500_000_000

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Seed = Annotated[int, typer.Option(help="Decides every random number.")]
ScenarioFile = Annotated[Path | None, typer.Option(help="A TOML file of the task's options.")]
TaskOptions = Annotated[list[str] | None, typer.Option("--set", help="An option's KEY=VALUE: params.red.hull=50.")]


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


@contextmanager
def showing_progress(label: str, total: float) -> Iterator[Callable[[float], None]]:
    bar = progress_bar()
    job = bar.add_task(label, total=total, note="")

    def show(done: float) -> None:
        # Started here, so that bad input prints its one line and nothing else.
        bar.start()
        bar.update(job, completed=done)

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()


def report(as_json: bool, figures: object, lines: list[str]) -> None:
    typer.echo(json.dumps(figures, indent=2) if as_json else "\n".join(lines))


def table(headings: list[str], rows: list[tuple[str, list[str]]]) -> list[str]:
    grid = Table("", *(Column(heading, justify="right") for heading in headings), box=None, pad_edge=False)
    for name, cells in rows:
        grid.add_row(Text(name), *cells)
    Console(file=(text := StringIO()), width=1000, color_system=None).print(grid)
    return [line.rstrip() for line in text.getvalue().splitlines()]


def complain(message: str) -> None:
    typer.echo(f"spacegod: {' '.join(message.splitlines())}", err=True)


def fail(message: str, status: int = 2) -> NoReturn:
    complain(message)
    sys.exit(status)


def own_folder() -> Path:
    """Where the command keeps what outlasts it."""
    return Path(typer.get_app_dir("spacegod"))


def remember_compilations() -> None:
    """JAX_COMPILATION_CACHE_DIR chooses another folder."""
    if jax.config.values["jax_compilation_cache_dir"] is None:
        jax.config.update("jax_compilation_cache_dir", str(own_folder() / "compiled"))
        jax.config.update("jax_compilation_cache_max_size", CACHE_BYTES)
