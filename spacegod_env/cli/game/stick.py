"""A person's keys and mouse, as the same action that a policy gives."""

from dataclasses import replace
from functools import partial
from math import exp, radians

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.cli.game.hands import Hands, leashed
from spacegod_env.core.fields import Layout
from spacegod_env.core.roles import Seat
from spacegod_env.core.vectors import Vec3
from spacegod_env.flight.autopilot.hands import AIM, point
from spacegod_env.flight.panel import Panel
from spacegod_env.view.cameras import eased, facing, turned
from spacegod_env.view.hud.parts import DISTANT, Hud
from spacegod_env.view.inputs import Inputs
from spacegod_env.view.moments import Moment
from spacegod_env.view.palette import CAUTION, DIM, INK

# Each action that is a button, and its command.
HELD = {"gun.fire": "fire", "helm.boost": "boost", "flare.throw": "flare", "cruise.engage": "cruise"}
HELD |= {"rcs.engage": "fine", "docking.fine": "fine"}
TAPPED = {"sights.nearest": "target", "sights.assigned": "assigned_target", "weak_point.next": "weak_point"}
TAPPED |= {f"power.{system}": f"power_{system}" for system in ("weapons", "shields", "engines", "even")}
TAPPED |= {f"wing.{order}": f"wing_{order}" for order in ("attack", "cover", "form_up", "at_will")}
TAPPED |= {f"autopilot.{verb}": f"autopilot_{verb}" for verb in ("goto", "stop", "orbit")}
# Each axis, and the commands that push it up and down.
AXES = {
    "pitch": ("pitch_up", "pitch_down"),
    "yaw": ("yaw_right", "yaw_left"),
    "roll": ("roll_right", "roll_left"),
    "ahead": ("faster", "slower"),
    "right": ("strafe_right", "strafe_left"),
    "down": ("sink", "rise"),
}

LEASH = {"aim": radians(60), "nose": radians(10)}  # how far the aim may stray from the nose
LEAD = 0.75 / AIM  # s of the aim's own motion that the hull steers ahead of it, so it does not trail a steady swing
FIRST_TOUCH, FULL_STICK = 0.06, 0.8  # share of the stick that a key gives at once, and s until it gives all
LEVER_SPEED = 1.2  # of the throttle, a second
FINE = 0.1  # share of full thrust
NIMBLE = 20.0  # rad/s², for a seat that does not read its own spin-up; only strike craft do not
STEADY = 4  # levels from which an action is a lever that is averaged over a decision


class Stick(Hands):
    def __init__(self, seat: Seat, moment: Moment, index: int, steering: str) -> None:
        super().__init__(seat, index)
        self.steering = moment.cast.model_of(index).steering if steering == "auto" else steering
        # Assist holds a hull still in space, which is no help beside something that drifts or pulls.
        self.drifting = moment.has("mark.gap") or moment.has("sky.pull")
        way = moment.reading(index, "flight.velocity.x") / max(moment.reading(index, "flight.top_speed"), 1.0)
        self.lever = 0.0 if self.drifting else float(np.clip(way, 0.0, 1.0))
        self.weapon = "missile" if moment.reading(index, "missile.left") else "torpedo"
        self._swing, self._keyed_for, self._at_stop = np.zeros(2), 0.0, False
        self._axes, self._down, self._struck = dict.fromkeys(AXES, 0.0), set[str](), set[str]()
        self._steady = np.array(seat.choices) >= STEADY
        self._scales = np.array([entry.scale for entry in seat.observation.fields], np.float32)

    def assisted(self, moment: Moment) -> bool:
        return not self.drifting and (
            not moment.has("drive.assisted") or moment.reading(self.index, "drive.assisted") > 0
        )

    def feel(self, inputs: Inputs, moment: Moment, seconds: float) -> None:
        self._struck |= {command for command in inputs.bindings.keys if inputs.struck(command)}
        self._down = {command for command in (*HELD.values(), "launch") if inputs.strength(command) > 0.2}
        self._axes = {axis: inputs.strength(up) - inputs.strength(down) for axis, (up, down) in AXES.items()}
        self._steer_on_keys(inputs, seconds)
        self._move_the_lever(inputs, seconds)
        self._move_the_aim(inputs.swing, moment, seconds)
        self.drifting ^= bool(inputs.struck("assist") % 2)
        other = "torpedo" if self.weapon == "missile" else "missile"
        spent = not moment.reading(self.index, f"{self.weapon}.left")
        if (inputs.struck("next_weapon") or spent) and moment.reading(self.index, f"{other}.left"):
            self.weapon = other

    def decide(self, moment: Moment, into: float, span: float) -> np.ndarray:
        """A lever is its mean over the decision, if it now stays where it is. A button is pressed if it has been."""
        return np.where(self._steady, *self._over_the_decision(self._read(moment), into, span))

    def draw(self, hud: Hud) -> None:
        reach = float(np.linalg.norm(hud.moment.now.ships.lead[hud.seat])) or DISTANT
        if self.aim is not None and (at := hud.place(hud.position + self.aim[0] * reach)) is not None:
            hud.canvas.circle(at, 19, INK, 1.5, 0.7)
        if not self.assisted(hud.moment):
            hud.gauge("ASSIST", None, CAUTION, "OFF")
        elif not (self.steering == "keys" and hud.moment.has("telegraph.step")):
            hud.gauge("THROTTLE", abs(self.lever), DIM if self.lever >= 0 else CAUTION, f"{self.lever:.0%}")
        if hud.read("missile.left") and hud.read("torpedo.left"):
            hud.gauge("LAUNCH", None, INK, self.weapon.upper())

    def _read(self, moment: Moment) -> np.ndarray:
        """The seat's action, as the controls stand."""
        given = self._down | self._struck
        pressed = [action for action, command in HELD.items() if command in given]
        pressed += [action for action, command in TAPPED.items() if command in self._struck]
        pressed += [f"{self.weapon}.fire"] * ("launch" in given) + ["helm.drift"] * self.drifting
        settings = dict.fromkeys(pressed, 1.0) | self._thrust(moment, "fine" in given)
        settings |= dict(zip(("helm.pitch", "helm.yaw"), self._turn(moment), strict=True))
        settings |= {"helm.roll": self._axes["roll"]}
        settings |= {"telegraph.ring": float("faster" in self._struck) - float("slower" in self._struck)}
        self._struck = set()
        return self._action(settings)

    def _steer_on_keys(self, inputs: Inputs, seconds: float) -> None:
        """A key begins gently and a gamepad's stick is soft at its centre, or neither could be aimed with."""
        keyed = {axis: inputs.keyed(AXES[axis][0]) - inputs.keyed(AXES[axis][1]) for axis in ("pitch", "yaw")}
        self._keyed_for = self._keyed_for + seconds if any(keyed.values()) else 0.0
        for axis, way in keyed.items():
            tilt = self._axes[axis]
            ramp = min(FIRST_TOUCH + (self._keyed_for / FULL_STICK) ** 2, 1.0)
            self._axes[axis] = way * ramp if way else 0.2 * tilt + 0.8 * tilt**3

    def _move_the_lever(self, inputs: Inputs, seconds: float) -> None:
        """It catches at zero, until the key is pressed again."""
        self._at_stop &= bool(self._axes["ahead"])
        moved = float(np.clip(self.lever + self._axes["ahead"] * LEVER_SPEED * seconds, -1.0, 1.0))
        self._at_stop |= moved * self.lever < 0
        verb = any(inputs.struck(command) for command in TAPPED.values() if command.startswith("autopilot"))
        self.lever = 0.0 if self._at_stop or verb else moved

    def _move_the_aim(self, swing: np.ndarray, moment: Moment, seconds: float) -> None:
        hull = moment.axes[self.index]
        automatic = any(moment.reading(self.index, f"autopilot.{verb}") for verb in ("goto", "stop", "orbit"))
        if self._axes["pitch"] or self._axes["yaw"] or automatic or self.steering == "keys":
            self.aim, self._swing = None, np.zeros(2)
        elif swing.any() or self.aim is not None:
            aim = turned(hull if self.aim is None else self.aim, *swing)
            aim = leashed(aim, hull[0], LEASH[self.steering])
            self.aim = eased(aim, facing(hull, aim[0]), 1 - exp(-6 * seconds))  # it rolls with the hull
            self._swing += (swing / max(seconds, 1e-3) - self._swing) * (1 - exp(-12 * seconds))

    def _turn(self, moment: Moment) -> tuple[float, float]:
        if self.aim is None:
            return self._axes["pitch"], self._axes["yaw"]
        nose = moment.axes[self.index] @ turned(self.aim, *np.clip(self._swing * LEAD, -0.3, 0.3))[0]
        observation = moment.observation(self.index) / self._scales
        pitch, yaw = np.clip(
            swing_onto(self.seat.observation, observation, np.float32(nose), self.assisted(moment)), -1, 1
        )
        return pitch, yaw

    def _thrust(self, moment: Moment, fine: bool) -> dict[str, float]:
        ahead, right, down = (self._axes[axis] for axis in ("ahead", "right", "down"))
        if fine and moment.has("rcs.store"):
            return {"rcs.forward": FINE * ahead, "rcs.right": FINE * right, "rcs.down": FINE * down}
        if self.assisted(moment):
            return {"helm.throttle": self.lever, "helm.strafe_right": right, "helm.strafe_down": down}
        share = FINE if fine and not moment.has("flare.left") else 1.0
        return {"helm.throttle": share * ahead, "helm.strafe_right": share * right, "helm.strafe_down": share * down}


@partial(jax.jit, static_argnums=0)
def swing_onto(layout: Layout, observation: Array, nose: Array, assisted: bool) -> Array:
    """Pitch and yaw that bring the nose onto a direction in the hull's own frame, as the autopilot would."""
    panel = layout.read_all(Panel, observation)
    if "drive" not in dict(layout.systems):
        panel = replace(
            panel, drive=replace(panel.drive, spin_up=jnp.float32(NIMBLE), turn_rate=panel.flight.turn_rate)
        )
    return jnp.stack(point(Vec3(*nose), panel, jnp.where(assisted, panel.flight.turn_rate, panel.drive.turn_rate)))
