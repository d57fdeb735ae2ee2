"""The adaptive opponent: the learned dial, set to the player's own rating."""

from pathlib import Path

from filelock import FileLock
from pydantic import Field, TypeAdapter, ValidationError

from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.files import write_atomically
from spacegod_env.core.scenarios import Options

ELO_A_SKILL = 1000.0  # about the span of the dial
FIRST_STEP, LAST_STEP = 0.3, 0.1  # skill that a wholly unexpected result is worth, at first and once settled


class Standing(Options):
    rating: float = Field(0.0, ge=-1, le=2)  # on the dial's scale, and a player may be past either end
    fights: int = Field(0, ge=0)

    @property
    def opponent(self) -> float:
        return round(min(max(self.rating, 0.0), 1.0), 2)

    def after(self, outcome: float, opponent: float) -> "Standing":
        """Elo's rule."""
        expected = 1 / (1 + 10 ** ((opponent - self.rating) * ELO_A_SKILL / 400))
        step = max(FIRST_STEP / (1 + self.fights / 4), LAST_STEP)
        rating = self.rating + step * ((outcome + 1) / 2 - expected)
        return Standing(rating=min(max(rating, -1.0), 2.0), fights=self.fights + 1)


STANDINGS = TypeAdapter(dict[str, Standing])


class Ratings:
    """A file of standings, one for each player and task."""

    def __init__(self, path: Path, player: str, task: str) -> None:
        self._path, self._key = path, f"{player.strip().casefold()} in {task}"

    def standing(self) -> Standing:
        return self._read().get(self._key) or Standing.parse({}, "a new player")

    def settle(self, outcome: float, opponent: float) -> Standing:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._path.with_suffix(".lock")):
            standing = self.standing().after(outcome, opponent)
            write_atomically(self._path, STANDINGS.dump_json(self._read() | {self._key: standing}, indent=2))
        return standing

    def _read(self) -> dict[str, Standing]:
        try:
            return STANDINGS.validate_json(self._path.read_text("utf-8-sig")) if self._path.exists() else {}
        except (ValidationError, UnicodeError):
            raise SpaceGodError(f"{self._path} is damaged; mend it, or delete it to begin again") from None
