"""An episode as a video, a GIF or a Tacview track. None needs a display."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from subprocess import PIPE, Popen

import numpy as np
from PIL import Image

from spacegod_env.core.cast import Cast
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.files import drafted
from spacegod_env.core.frames import Frame
from spacegod_env.view import cards
from spacegod_env.view.cameras import Camera
from spacegod_env.view.choices import Size
from spacegod_env.view.displays import Offscreen
from spacegod_env.view.moments import Moment
from spacegod_env.view.spectating import move_on_from_a_wreck
from spacegod_env.view.tacview import acmi_lines
from spacegod_env.view.viewer import Viewer

FILMS = {".mp4": ((1280, 720), 30.0), ".gif": ((640, 360), 100 / 6)}  # the size and rate; a GIF counts in centiseconds
AFTERMATH = 1.6  # s for which a film runs on after the end
MOST_GIF_PIXELS = 2**30  # all of a GIF is held in memory


@dataclass(frozen=True)
class Cut:
    """Which part of an episode is exported, and how it is filmed."""

    seat: int = 0
    camera: str = "chase"
    size: Size | None = None
    start: float = 0.0  # s
    end: float = np.inf
    speed: float = 1.0
    hud: bool = True


def check_export(path: Path) -> None:
    if path.suffix.lower() not in (*FILMS, ".acmi"):
        raise SpaceGodError(f"cannot export to {path}: its name must end in .mp4, .gif or .acmi")
    if path.exists():
        raise SpaceGodError(f"{path} exists already; choose another name, or delete it")
    if not path.parent.is_dir():
        raise SpaceGodError(f"cannot export to {path}: there is no folder {path.parent}")
    if path.suffix.lower() == ".mp4" and find_spec("imageio_ffmpeg") is None:
        raise SpaceGodError('MP4 needs the video extra: pip install ".[video]". A .gif needs nothing more')


def export(cast: Cast, frames: Sequence[Frame], path: Path, cut: Cut, progress: Callable[[float], object]) -> None:
    """`progress` is told the share that is done."""
    check_export(path)
    first, last, kind = float(frames[0].seconds), float(frames[-1].seconds), path.suffix.lower()
    kept = [frame for frame in frames if cut.start - 1e-3 <= frame.seconds <= cut.end + 1e-3]
    if not kept:
        raise SpaceGodError(f"no frame lies between that start and end; it runs from {first:.1f} to {last:.1f} s")
    with drafted(path) as draft:
        if kind == ".acmi":
            with draft.open("w", encoding="utf-8-sig", newline="\n") as file:
                file.writelines(f"{line}\n" for line in acmi_lines(cast, kept))
            return
        (width, height), rate = cut.size or FILMS[kind][0], FILMS[kind][1]
        size, end = (width + width % 2, height + height % 2), min(cut.end, last + AFTERMATH * bool(frames[-1].over))
        times = np.arange(max(cut.start, first), end + 1e-3, cut.speed / rate)
        if kind == ".gif" and len(times) * width * height > MOST_GIF_PIXELS:
            raise SpaceGodError("that is too long for a GIF of this size; export less of it, or to .mp4")
        with closing(Offscreen(size)) as display:
            (_write_gif if kind == ".gif" else _write_mp4)(
                _filmed(display, cast, frames, times, cut, progress), draft, size, rate
            )


def _filmed(
    display: Offscreen,
    cast: Cast,
    frames: Sequence[Frame],
    times: np.ndarray,
    cut: Cut,
    progress: Callable[[float], object],
) -> Iterator[np.ndarray]:
    viewer = Viewer(display, shutter=0.06)
    viewer.camera, viewer.shows_hud = Camera(cut.camera, cut.seat), cut.hud
    for done, seconds in enumerate(times, 1):
        moment = Moment.among(cast, frames, seconds)
        move_on_from_a_wreck(viewer.camera, moment)
        viewer.draw(moment, above=partial(cards.verdict, moment=moment, seat=cut.seat) if cut.hud else lambda _: None)
        yield display.picture()
        progress(done / len(times))


def _write_gif(pictures: Iterator[np.ndarray], path: Path, size: Size, rate: float) -> None:
    images = map(_in_few_colours, pictures)
    next(images).save(path, "GIF", save_all=True, append_images=images, duration=round(1000 / rate), loop=0)


def _in_few_colours(picture: np.ndarray) -> Image.Image:
    """They are chosen among square roots, which leaves enough for the dark of the sky."""
    image = Image.fromarray(picture).point(lambda level: round((255 * level) ** 0.5))
    image = image.quantize(255, Image.Quantize.MAXCOVERAGE)
    image.putpalette([round(root**2 / 255) for root in image.getpalette() or ()])
    return image


def _write_mp4(pictures: Iterator[np.ndarray], path: Path, size: Size, rate: float) -> None:
    # imageio's own writer forks, which JAX forbids.
    from imageio_ffmpeg import get_ffmpeg_exe

    raw = f"-v error -f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r {rate} -i -"
    coded = "-y -f mp4 -pix_fmt yuv420p -preset veryfast -crf 20 -movflags +faststart"
    with Popen([get_ffmpeg_exe(), *raw.split(), *coded.split(), f"file:{path}"], stdin=PIPE) as coder:
        assert coder.stdin is not None
        coder.stdin.writelines(picture.tobytes() for picture in pictures)
    if coder.returncode:
        raise SpaceGodError("ffmpeg could not write the video")
