"""A pilot's observation, read back into SI units. Everything is in the pilot's own frame."""

from jax import Array

from spacegod_env.core.pytrees import pytree
from spacegod_env.core.vectors import Vec3
from spacegod_env.dogfight.arena import Bounds
from spacegod_env.dogfight.contacts import Contact
from spacegod_env.dogfight.damage import Condition
from spacegod_env.dogfight.gimbal import GimbalStatus
from spacegod_env.dogfight.guns import GunStatus
from spacegod_env.flight.instruments import Instruments


@pytree
class View:
    flight: Instruments
    health: Condition
    gun: GunStatus
    arena: Bounds
    target: Contact
    gimbal: GimbalStatus

    @property
    def closing(self) -> Array:
        """m/s at which the distance shrinks."""
        return -self.target.velocity.dot(self.target.direction)

    @property
    def target_velocity(self) -> Vec3:
        return self.target.velocity + self.flight.velocity

    @property
    def facing(self) -> Array:
        """Cosine of the angle between the target's nose and its line to us."""
        return -self.target.nose.dot(self.target.direction)
