"""A cast: who is in an episode and what each ship looks like. With its frames, it is all that a viewer needs."""

from functools import cached_property
from itertools import accumulate
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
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


class Gun(Options):
    name: Name
    looks: Literal["laser", "phaser", "lance", "slug", "plasma"]
    place: tuple[Share, Share, Share]  # from the centre, with the hull drawn as a unit sphere
    axis: tuple[Share, Share, Share]  # of its fire cone
    cone: float = Field(ge=0, le=180)  # half-angle, degrees
    damage: float = Field(ge=0, le=1e6)  # points of a stock shot
    reach: Metres
    speed: float = Field(ge=1)  # m/s


class Model(Options):
    name: Name  # of the class
    length: Metres
    beam: Metres
    steering: Literal["aim", "nose", "keys"]  # how a person flies it
    parts: tuple[Part, ...] = Field(min_length=1, max_length=64)
    guns: tuple[Gun, ...] = Field((), max_length=64)  # those that a frame's `gunfire` tells of


class Member(Options):
    callsign: Name  # blue_0
    pilot: Name
    side: int = Field(ge=0)
    model: int = Field(ge=0)  # its place in the cast's models


class Billet(Options):
    """The seats of one post."""

    option: Name  # "pilots", "captains"
    game: Name
    seats: int = Field(ge=1)
    readings: tuple[Name, ...]


class Company(NamedTuple):
    """The members who share a role."""

    option: str | None  # None for the task's own seats
    game: str
    seats: range
    readings: tuple[str, ...]


class Cast(Options):
    task: Name
    game: Name  # chooses the HUD
    period: float = Field(ge=0.01, le=1e6)  # s between frames
    members: tuple[Member, ...] = Field(min_length=1, max_length=2048)  # the task's seats, and then each post's
    models: tuple[Model, ...] = Field(max_length=1024)
    readings: tuple[Name, ...]  # the fields of a seat's observation
    posts: tuple[Billet, ...] = Field((), max_length=8)

    @model_validator(mode="after")
    def _each_has_a_model(self) -> Self:
        if any(member.model >= len(self.models) for member in self.members):
            raise SpaceGodError("a ship has no model")
        if not self.companies[0].seats:
            raise SpaceGodError("its posts leave it no seat")
        return self

    def model_of(self, seat: int) -> Model:
        return self.models[self.members[seat].model]

    def company_of(self, seat: int) -> Company:
        return next(company for company in self.companies if seat < company.seats.stop)

    @cached_property
    def companies(self) -> list[Company]:
        own = len(self.members) - sum(post.seats for post in self.posts)
        firsts = accumulate((post.seats for post in self.posts), initial=own)
        return [Company(None, self.game, range(own), self.readings)] + [
            Company(post.option, post.game, range(first, first + post.seats), post.readings)
            for post, first in zip(self.posts, firsts, strict=False)
        ]

    @cached_property
    def capitals(self) -> np.ndarray:
        """Whether each member is a hull of a battle."""
        return np.concatenate([np.full(len(each.seats), each.game == "captain") for each in self.companies])

    @cached_property
    def sides(self) -> list[int]:
        return [member.side for member in self.members]
