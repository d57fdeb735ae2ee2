"""What a pilot, or the autopilot, reads off a rigged hull. Everything is in the hull's own frame."""

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.fields import absent, reading
from spacegod_env.core.params import Params, figures
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.stages import fenced
from spacegod_env.core.vectors import Axes, Quat, Vec3
from spacegod_env.flight.capitals import TelegraphStatus
from spacegod_env.flight.collisions import Solid
from spacegod_env.flight.cruise import CruiseStatus
from spacegod_env.flight.drag import Drag
from spacegod_env.flight.gravity import Well
from spacegod_env.flight.haulers import Stopping, stop_point
from spacegod_env.flight.instruments import Instruments, instruments
from spacegod_env.flight.propellant import TankStatus, laden, tank_status
from spacegod_env.flight.rcs import RcsStatus
from spacegod_env.flight.rig import Craft, Rig
from spacegod_env.flight.state import Body, Hull


@pytree
class Scene:
    """What there is to navigate by, in the world frame."""

    mark: Solid | None = None  # a sphere; a bare position has no radius
    well: Well | None = None


@pytree
class Drive:
    """The hull as it is now, laden or not, with assist off."""

    thrust: Array = reading("main drive", "m/s²", scale=50, low=0, high=40)
    retro: Array = reading("retro thrusters", "m/s²", scale=50, low=0, high=40)
    side: Array = reading("thrusters across the nose", "m/s²", scale=50, low=0, high=40)
    turn_rate: Array = reading("full stick's rate", "rad/s", scale=3, low=0, high=4)
    spin_up: Array = reading("how hard the nose starts and stops", "rad/s²", scale=40, low=0, high=10)
    assisted: Array = reading("1 where the law has flight assist", low=0)
    linear_drag: Array = reading("decay of velocity", "1/s", low=0, high=20)
    angular_drag: Array = reading("decay of spin", "1/s", scale=4, low=0, high=13)


@pytree
class Mark:
    locked: Array = reading("1 while there is a mark", low=0)
    direction: Vec3 = reading("direction to it")
    gap: Array = reading("from the hull to its surface", "m", scale=1000, low=-20, high=1000)
    velocity: Vec3 = reading("its velocity less our own", "m/s", scale=200, low=-50, high=50)
    near_gap: Array = reading("the gap again, on a fine scale", "m", scale=100, low=-2, high=2)
    near_velocity: Vec3 = reading("the velocity again, on a fine scale", "m/s", scale=15, low=-2, high=2)


@pytree
class Sky:
    up: Vec3 = reading("direction away from the world")
    distance: Array = reading("distance from its centre", "m", scale=2000, low=0, high=1000)
    radius: Array = reading("its radius", "m", scale=2000, low=0, high=50)
    pull: Array = reading("its pull here", "m/s²", scale=10, low=0, high=10)
    clearance: Array = reading("the least distance that keeps the hull off it", "m", scale=2000, low=0, high=60)


@pytree
class Panel:
    flight: Instruments
    drive: Drive
    telegraph: TelegraphStatus
    stop: Stopping
    rcs: RcsStatus
    cruise: CruiseStatus
    tank: TankStatus
    mark: Mark
    sky: Sky

    @property
    def pull(self) -> Vec3:
        """m/s² that act on the hull with its drive cold."""
        return -self.sky.up * self.sky.pull - self.flight.velocity * self.drive.linear_drag


def readings(rig: Rig) -> dict[str, type]:
    """The systems of the panel that a rig fills."""
    carried = {"flight": True, "drive": True, "telegraph": rig.telegraph, "stop": rig.haulers}
    carried |= {"rcs": rig.rcs, "cruise": rig.cruise, "tank": rig.tanks}
    return {name: Panel.__annotations__[name] for name, present in carried.items() if present}


def read_panel(craft: Craft, rig: Rig, params: Params, scene: Scene, axes: Axes | None = None) -> Panel:
    body, magazine, like = craft.body, craft.magazine, craft.body.boost
    axes = axes or fenced(Quat.axes)(body.attitude)
    if rig.law == "drag":
        flight, drive = _under_drag(body, axes, figures(Drag, params))
        stop = absent(Stopping, like)
    else:
        loaded = laden(params, body.spent)
        flight, hull = instruments(body, axes, rig.formation, loaded), figures(Hull, loaded)
        drive, stop = _drive(hull, rig), Stopping(stop_point(flight.velocity, hull))
    return Panel(
        flight=flight,
        drive=drive,
        telegraph=absent(TelegraphStatus, like) if craft.telegraph is None else TelegraphStatus(craft.telegraph),
        stop=stop,
        rcs=absent(RcsStatus, like) if magazine is None else RcsStatus(magazine.store, params["rcs_push"]),
        cruise=absent(CruiseStatus, like) if craft.spooled is None else CruiseStatus(craft.spooled),
        tank=absent(TankStatus, like) if body.spent is None else tank_status(body.spent, params),
        mark=absent(Mark, like) if scene.mark is None else _mark(body, axes, params["arm"], scene.mark),
        sky=absent(Sky, like) if scene.well is None else _sky(body, axes, params["arm"], scene.well),
    )


def gap_to(body: Body, arm: Array, mark: Solid) -> Array:
    """From the hull's furthest face to the mark's surface, whichever way the hull points."""
    return (mark.position - body.position).length() - mark.radius - arm


def _drive(hull: Hull, rig: Rig) -> Drive:
    zero = jnp.zeros_like(hull.mass)
    return Drive(
        thrust=hull.main_thrust / hull.mass,
        retro=hull.retro_thrust / hull.mass,
        side=hull.side_thrust / hull.mass,
        turn_rate=hull.turn_rate,
        spin_up=hull.torque / jnp.maximum(hull.pitch_inertia, hull.yaw_inertia),
        assisted=zero + (rig.law == "assist"),
        linear_drag=zero,
        angular_drag=zero,
    )


def _under_drag(body: Body, axes: Axes, drag: Drag) -> tuple[Instruments, Drive]:
    zero, thrust, turn_rate = jnp.zeros_like(body.boost), drag.drag_thrust, drag.drag_turn / drag.angular_drag
    return (
        Instruments(
            axes.to_own(body.velocity), body.spin, body.boost, thrust / drag.linear_drag, turn_rate, zero, zero
        ),
        Drive(thrust, thrust, zero, turn_rate, drag.drag_turn, zero, drag.linear_drag, drag.angular_drag),
    )


def _mark(body: Body, axes: Axes, arm: Array, mark: Solid) -> Mark:
    gap, velocity = gap_to(body, arm, mark), axes.to_own(mark.velocity - body.velocity)
    return Mark(jnp.ones_like(gap), axes.to_own(mark.position - body.position).unit(), gap, velocity, gap, velocity)


def _sky(body: Body, axes: Axes, arm: Array, well: Well) -> Sky:
    distance, radius = body.position.length(), jnp.broadcast_to(well.world_radius, arm.shape)
    return Sky(axes.to_own(body.position).unit(), distance, radius, well.pull(body.position).length(), radius + arm)
