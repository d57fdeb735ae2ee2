"""Scenarios: a task's options, from keywords or from a TOML file with the same keys."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from spacegod_env.core.errors import SpaceGodError, look_up, unknown
from spacegod_env.core.files import merged, read_toml
from spacegod_env.core.task import Task


def one_of(kind: str, names: Iterable[str]) -> BeforeValidator:
    """Marks an option that takes a name from a table, in any letter case."""
    return BeforeValidator(lambda name: look_up(kind, name, {known: known for known in names}))


class Options(BaseModel):
    """A table of options that refuses, in one line, what it does not know."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)
    also_allowed: ClassVar[tuple[str, ...]] = ()  # keywords that are dealt with before parsing

    @classmethod
    def parse(cls, given: Mapping[str, Any], where: str) -> Self:
        for key in given:
            if key not in cls.model_fields:
                raise SpaceGodError(f"{where}: {unknown('option', key, [*cls.model_fields, *cls.also_allowed])}")
        try:
            return cls.model_validate(given)
        except ValidationError as errors:
            first = errors.errors()[0]
            cause = first.get("ctx", {}).get("error")
            option = ".".join(map(str, first["loc"]))
            reason = cause or f"option {option!r} is {first['input']!r}: {first['msg'].lower()}"
            if first["type"] == "missing":
                reason = f"option {option!r} is required"
            raise SpaceGodError(f"{where}: {reason}") from None


class Scenario(Options):
    """The options that every task takes. A task's own subclass adds the rest and builds its rules."""

    also_allowed = ("scenario",)

    opponent: Any = None
    allies: Any = None
    actions: Annotated[str, one_of("actions", ("continuous", "discrete"))] = "continuous"
    reward: Any = "shaped"
    params: dict[str, Any] = Field(default_factory=dict)
    max_steps: int | None = Field(default=None, ge=1, le=1_000_000)

    @classmethod
    def given(cls, options: Mapping[str, Any], where: str) -> Self:
        """Keywords, on top of the file that the keyword `scenario` names."""
        keywords = dict(options)
        if (path := keywords.pop("scenario", None)) is None:
            return cls.parse(keywords, where)
        table = read_toml(str(path), "scenario")
        if not table:
            raise SpaceGodError(f"scenario {path} is empty")
        if "scenario" in table:
            raise SpaceGodError(f"scenario {path} may not name another; write the options at its top level")
        return cls.parse(merged(table, keywords), f"{where}, scenario {path}")

    def rules(self) -> Task:
        raise NotImplementedError
