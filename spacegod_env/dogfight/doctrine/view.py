"""A pilot's observation, read back into SI units. Everything is in the pilot's own frame."""

from math import cos, radians

from jax import Array

from spacegod_env.core.pytrees import pytree
from spacegod_env.core.vectors import Vec3
from spacegod_env.dogfight.arena import Bounds
from spacegod_env.dogfight.contacts import Blip, Contact, Odds
from spacegod_env.dogfight.damage import Condition
from spacegod_env.dogfight.flares import FlareStatus
from spacegod_env.dogfight.gimbal import GimbalStatus
from spacegod_env.dogfight.guns import GunStatus
from spacegod_env.dogfight.locks import LockStatus
from spacegod_env.dogfight.missiles import Incoming, RackStatus
from spacegod_env.dogfight.power import Pips
from spacegod_env.dogfight.runs import RunStatus
from spacegod_env.dogfight.targets import Sights
from spacegod_env.dogfight.wings import WingStatus
from spacegod_env.flight.instruments import Instruments

CHARGE = cos(radians(25))
CHARGE_SPEED, CHARGE_CLOSING = 180.0, 200.0  # m/s


@pytree
class View:
    flight: Instruments
    health: Condition
    gun: GunStatus
    arena: Bounds
    target: Contact
    gimbal: GimbalStatus
    power: Pips
    lock: LockStatus
    flare: FlareStatus
    incoming: Incoming
    missile: RackStatus
    torpedo: RackStatus
    wing: WingStatus
    odds: Odds
    sights: Sights
    foe_1: Blip
    foe_2: Blip
    friend_1: Blip
    friend_2: Blip
    run: RunStatus

    def carried(self, vector: Vec3, seconds: float) -> Vec3:
        """A direction that it remembers from `seconds` ago, in the frame that it has since turned to."""
        return vector - self.flight.spin.cross(vector) * seconds

    @property
    def closing(self) -> Array:
        """m/s at which the distance shrinks."""
        return -self.target.velocity.dot(self.target.direction)

    @property
    def target_velocity(self) -> Vec3:
        return self.target.velocity + self.flight.velocity

    @property
    def target_turning(self) -> Vec3:
        """m/s² by which the target's track would follow its nose."""
        return self.target.spin.cross(self.target_velocity)

    @property
    def charging(self) -> Array:
        """The target's nose and its track are both on us, and it is coming fast."""
        toward = -self.target_velocity.dot(self.target.direction)
        flat_out = (toward > CHARGE_SPEED) & (self.closing > CHARGE_CLOSING)
        return flat_out & (self.facing > CHARGE) & (toward > CHARGE * self.target_velocity.length())

    @property
    def facing(self) -> Array:
        """Cosine of the angle between the target's nose and its line to us."""
        return -self.target.nose.dot(self.target.direction)
