"""A tournament as one HTML page that needs no other file."""

import json
from base64 import b64encode
from dataclasses import fields
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.files import write_atomically
from spacegod_training import charts
from spacegod_training.flying import LABELS
from spacegod_training.pictures import rendered
from spacegod_training.tournament import Tournament
from spacegod_training.venue import Report


def check_destination(path: Path) -> None:
    """Before the games are played, so that they are not wasted and no other kind of file is overwritten."""
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise SpaceGodError(f"a report is a file whose name ends in .html, not {path}")
    if not path.parent.is_dir():
        raise SpaceGodError(f"there is no folder {path.parent} for the report")


def write_report(result: Tournament, path: Path) -> None:
    check_destination(path)
    figures = {
        "Ratings, with 95% intervals": charts.ratings(result),
        "Rating against skill": charts.dials(result),
        "Each row's score against each column": charts.scores(result),
        "How each flies": charts.flying(result),
    }
    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True)
    page = pages.get_template("report.html").render(
        result=result,
        ranked=result.ranked(),
        labels=LABELS.values(),
        pictures={title: _inline(figure) for title, figure in figures.items() if figure is not None},
        record=json.dumps({each.name: getattr(result, each.name) for each in fields(Report)}, indent=2, default=repr),
    )
    write_atomically(path, page.encode())


def _inline(figure: Figure) -> str:
    return f"data:image/svg+xml;base64,{b64encode(rendered(figure, 'svg')).decode()}"
