"""The keyboard, the mouse and any gamepad, read as commands."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from panda3d import core as p3d

from spacegod_env.view.bindings import AXES, Bindings
from spacegod_env.view.displays import Window

DEAD_ZONE = 0.12  # of an axis
PRESSED = 0.5  # travel at which an axis counts as a button
RADIANS_A_PIXEL = 0.0014


class Inputs:
    """Each `poll` replaces what the last one found."""

    def __init__(self, window: Window, bindings: Bindings) -> None:
        self.bindings, self._window = bindings, window
        self._keys, self._pad = set[str](), dict[str, float]()  # those that are down, and how far
        self._struck, self._stale = list[str](), set[str]()
        self._held_pointer, self._focused = False, False
        self.pointer: np.ndarray | None = None  # pixels
        self.swing = np.zeros(2)  # rad to the right and downward that the mouse has moved
        self.lost_focus = self.uses_pad = False

    def poll(self) -> None:
        self._window.listen()
        self._struck = []
        for event in self._window.output.get_input_device(0).get_button_events().events:
            if event.type in (p3d.ButtonEvent.T_down, p3d.ButtonEvent.T_resume_down):
                self._strike(event.button.name, fresh=event.type == p3d.ButtonEvent.T_down)
            elif event.type == p3d.ButtonEvent.T_up:
                self._keys.discard(event.button.name)
        self.lost_focus, self._focused = self._focused and not self._window.focused, self._window.focused
        if self.lost_focus:
            self._keys.clear()  # their release would go to another window
        self._read_pads(gamepads())
        self._read_mouse()
        self._stale = (self._stale & {*self._keys, *self._pad}) - {*self._struck}

    def forget_held(self) -> None:
        """Keys that are down give no command until they are pressed again."""
        self._stale = {*self._keys, *self._pad}

    def hold_pointer(self, held: bool) -> None:
        if held != self._held_pointer:
            self._window.hold_pointer(held)
            self._held_pointer, self.pointer = held, None

    @property
    def stirred(self) -> bool:
        return bool(self._struck or {*self._keys, *self._pad} - self._stale)

    def struck(self, command: str) -> int:
        """How many times it was given since the last poll."""
        return sum(key in self.bindings.keys[command] for key in self._struck)

    def strength(self, command: str) -> float:
        """From 0 to 1. A tap that was over before the poll still counts."""
        return max(self.keyed(command), self.tilted(command))

    def keyed(self, command: str) -> float:
        return float(
            any(key in self._keys or (key in self._struck and key not in self._pad) for key in self._live(command))
        )

    def tilted(self, command: str) -> float:
        return max((self._pad.get(key, 0.0) for key in self._live(command)), default=0.0)

    def _live(self, command: str) -> list[str]:
        return [key for key in self.bindings.keys[command] if key not in self._stale]

    def _strike(self, key: str, fresh: bool) -> None:
        if fresh and key not in self._keys:
            self._struck.append(key)
            self.uses_pad = False
        self._keys.add(key)

    def _read_pads(self, pads: Iterable[Any]) -> None:
        travel: dict[str, float] = {}
        for pad in pads:
            travel |= {button.handle.name: 1.0 for button in pad.buttons if button.pressed}
            for axis in pad.axes:
                if axis.axis.name in AXES and abs(axis.value) > DEAD_ZONE:
                    travel[axis.axis.name + "-+"[axis.value > 0]] = (abs(axis.value) - DEAD_ZONE) / (1 - DEAD_ZONE)
        struck = [key for key, far in travel.items() if far > PRESSED >= self._pad.get(key, 0.0)]
        self._pad, self._struck, self.uses_pad = travel, self._struck + struck, self.uses_pad or bool(struck)

    def _read_mouse(self) -> None:
        found, was, mouse = self._window.output.get_pointer(0), self.pointer, self.bindings.mouse
        self.pointer = np.array([found.x, found.y]) if found.in_window else None
        self.swing = np.zeros(2)
        if self.pointer is None:
            return
        if was is not None:
            self.swing = (
                (self.pointer - was) * [1, -1 if mouse.invert_mouse else 1] * RADIANS_A_PIXEL * mouse.sensitivity
            )
        # Put back only when it nears the edge, since each jump can lose a little of its motion.
        centre = np.array(self._window.size) // 2
        if self._held_pointer and (np.abs(self.pointer - centre) > centre / 3).any():
            self.pointer = centre if self._window.output.move_pointer(0, *centre.tolist()) else self.pointer


def gamepads() -> list[Any]:
    devices, kinds = p3d.InputDeviceManager.get_global_ptr(), p3d.InputDevice.DeviceClass
    devices.update()
    pads = [*devices.get_devices(kinds.gamepad), *devices.get_devices(kinds.flight_stick)]
    for pad in pads:
        pad.poll()
    return pads
