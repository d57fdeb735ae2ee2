"""What `play` and `replay` put on in the window."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from spacegod_env.api.sorties import Reprise, Sortie
from spacegod_env.cli.game.adaptive import Ratings
from spacegod_env.cli.game.flying import Flying, Programme
from spacegod_env.cli.game.seating import controls
from spacegod_env.cli.game.theatre import Act, Theatre, Waiting
from spacegod_env.cli.game.watching import Watching
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.replays import Replay
from spacegod_env.view.moments import RECALL


def fight(theatre: Theatre, sortie: Sortie, player: str | None, ratings: Ratings | None) -> Act:
    """With no `player`, the person begins by watching."""
    skill = 0.0

    def begin() -> None:
        nonlocal skill
        names = {} if player is None else {0: player}
        if ratings is not None:
            skill = ratings.standing().opponent
            sortie.runner.set_params({"opponent_skill": skill})
            names |= dict.fromkeys(sortie.task.crews["opponent"].seats, f"learned:{skill:g}")
        sortie.name_pilots(names)
        sortie.begin()

    def settle(outcome: float) -> str:
        assert ratings is not None
        standing = ratings.settle(outcome, skill)
        return f"Your rating after fight {standing.fights}: {standing.rating:.2f}. Next: learned:{standing.opponent:g}"

    programme = Programme(sortie, begin, watches=player is None, settle=None if ratings is None else settle)

    def prepare() -> Callable[[], Act]:
        programme.warm_up()
        return partial(Flying, theatre, programme)

    return Waiting(theatre, prepare, controls(theatre.inputs, sortie, programme.seat, player is not None))


def screening(theatre: Theatre, replay: Replay, player: str, stand_in: str, record: Path | None) -> Watching:
    revived = cache(lambda: Reprise(replay, stand_in, record))

    def take_over(index: int, seat: int, back: Act) -> Act:
        reprise = revived()
        sortie = reprise.sortie

        def prepare() -> Callable[[], Act]:
            try:
                take, reached = reprise.at(index)
            except SpaceGodError as error:
                watching.notice = f"Cannot take over: {error}"
                return lambda: back
            in_step = replay.cast.period == sortie.cast.period
            before = replay.frames[max(reached - RECALL, 0) : reached] if in_step else []
            programme = Programme(sortie, lambda: sortie.resume(take, before), seat, after=back)
            programme.warm_up()
            return partial(Flying, theatre, programme)

        sortie.name_pilots(reprise.pilots | {seat: player})
        return Waiting(theatre, prepare, after=back)

    watching = Watching(theatre, replay.cast, replay.frames, take_over)
    return watching
