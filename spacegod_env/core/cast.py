"""A cast: who is in an episode and what each ship looks like. With its frames, it is all that a viewer needs."""

from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.scenarios import Options

Name = Annotated[str, Field(max_length=4096)]
Share = Annotated[float, Field(ge=-10, le=10)]
Metres = Annotated[float, Field(gt=0, le=1e6)]


class Part(Options):
    """A skin over sections across the hull, from fore to aft.

    A section is its centre's x, y and z, then its half-width and half-height: x in half-lengths, the rest in
    half-beams.
    """

    sections: tuple[tuple[Share, Share, Share, Share, Share], ...] = Field(min_length=2, max_length=32)
    paint: Literal["hull", "dark", "side", "glass", "drive"] = "hull"  # a drive's plume leaves its last section
    corners: int = Field(6, ge=3, le=16)
    mirrored: bool = False


class Model(Options):
    name: Name  # of the class
    length: Metres
    beam: Metres
    steering: Literal["aim", "nose", "keys"]  # how a person flies it
    parts: tuple[Part, ...] = Field(min_length=1, max_length=64)


class Member(Options):
    callsign: Name  # blue_0
    pilot: Name
    side: int = Field(ge=0)
    model: int = Field(ge=0)  # its place in the cast's models


class Cast(Options):
    task: Name
    game: Name  # chooses the HUD
    period: float = Field(ge=0.01, le=1e6)  # s between frames
    members: tuple[Member, ...] = Field(min_length=1, max_length=1024)  # one for each seat
    models: tuple[Model, ...] = Field(max_length=1024)
    readings: tuple[Name, ...]  # the fields of a seat's observation

    @model_validator(mode="after")
    def _each_has_a_model(self) -> Self:
        if any(member.model >= len(self.models) for member in self.members):
            raise SpaceGodError("a ship has no model")
        return self

    def model_of(self, seat: int) -> Model:
        return self.models[self.members[seat].model]

    @cached_property
    def sides(self) -> list[int]:
        return [member.side for member in self.members]
