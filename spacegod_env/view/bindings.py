"""Which keys give which commands: controls.toml, under a user's own file."""

from collections.abc import Mapping
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

from panda3d import core as p3d
from pydantic import Field

from spacegod_env.core.errors import SpaceGodError, plain, unknown
from spacegod_env.core.files import read_toml
from spacegod_env.core.scenarios import Options, one_of

DEFAULTS = Path(str(files(__package__)), "controls.toml")
AXES = "left_x", "left_y", "right_x", "right_y", "left_trigger", "right_trigger", "yaw", "pitch", "roll", "throttle"
PAD = "face_", "dpad_", "lshoulder", "rshoulder", "lstick", "rstick", "start", "back", "guide", *AXES
SPELLINGS = {"esc": "escape", "ctrl": "control", "return": "enter", "left_click": "mouse1", "right_click": "mouse3"}
SPELLINGS |= {way: f"arrow_{way}" for way in ("up", "down", "left", "right")}
MODIFIERS = {f"{side}{key}": key for side in "lr" for key in ("shift", "control", "alt")}  # each strikes both
SPELLINGS |= {f"{side}_{key}": side[0] + key for side in ("left", "right") for key in MODIFIERS.values()}
SPELLINGS |= {"left_ctrl": "lcontrol", "right_ctrl": "rcontrol", "lctrl": "lcontrol", "rctrl": "rcontrol"}
LABELS = {"escape": "Esc", "control": "Ctrl", "mouse1": "Click", "mouse3": "Right click", "wheel_up": "Wheel"}
LABELS |= {"arrow_up": "↑", "arrow_down": "↓", "arrow_left": "←", "arrow_right": "→"}
LABELS |= {f"face_{letter}": letter.upper() for letter in "abxy"} | {"lshoulder": "LB", "rshoulder": "RB"}
LABELS |= {"left_trigger+": "LT", "right_trigger+": "RT", "lstick": "Press L stick", "rstick": "Press R stick"}
WAYS = {"x-": ("left", "←"), "x+": ("right", "→"), "y+": ("up", "↑"), "y-": ("down", "↓")}
LABELS |= {f"{side}_{tilt}": side[0].upper() + WAYS[tilt][1] for side in ("left", "right") for tilt in WAYS}
LABELS |= {f"dpad_{way}": f"D{arrow}" for way, arrow in WAYS.values()}


class Mouse(Options):
    also_allowed = ("always", "flying", "helm", "admiral", "marines", "watching", "menu")

    steering: Annotated[str, one_of("steering", ("auto", "aim", "nose", "keys"))]
    sensitivity: float = Field(ge=0.01, le=100)
    invert_mouse: bool


class Bindings:
    def __init__(self, path: str | PathLike[str] | None = None) -> None:
        defaults, own = read_toml(DEFAULTS, "controls"), {} if path is None else read_toml(path, "controls")
        tables = {group: defaults.pop(group) for group in Mouse.also_allowed}
        groups = {group: _keys_by_command(group, table, table) for group, table in tables.items()}
        try:
            changes = {group: _keys_by_command(group, own.pop(group, {}), groups[group]) for group in groups}
        except SpaceGodError as error:
            raise SpaceGodError(f"controls {path}: {error}") from None
        self.keys = _rebound(groups, changes)
        untouched = [command for group in groups for command in groups[group] if command not in changes[group]]
        self.stranded = [command for command in untouched if not self.label(command)]
        self.mouse = Mouse.parse(defaults | own, f"controls {path}")

    def label(self, command: str, pad: bool = False, most: int = 2) -> str:
        """Its keys, as a person would call them."""
        keys = [key for key in self.keys[command] if (key.startswith(PAD) and key != "backspace") == pad]
        return " or ".join(LABELS.get(key, key.replace("_", " ").capitalize()) for key in keys[:most])


def _rebound(groups: dict[str, dict[str, list[str]]], changes: dict[str, dict[str, list[str]]]) -> dict[str, list[str]]:
    """A key that a user adds to one command is taken from any other that could be given at the same time."""
    keys: dict[str, list[str]] = {}
    for group, commands in groups.items():
        taken: set[str] = set()
        for rival in groups if group == "always" else ("always", group):
            taken.update(*({*own} - {*groups[rival][command]} for command, own in changes[rival].items()))
        taken |= {MODIFIERS.get(key, key) for key in taken}
        keys |= {command: [key for key in own if key not in taken] for command, own in commands.items()}
        keys |= changes[group]
    return keys


def _keys_by_command(group: str, table: Any, commands: Mapping[str, object]) -> dict[str, list[str]]:
    if not isinstance(table, Mapping):
        raise SpaceGodError(f"each of {', '.join(Mouse.also_allowed)} is a table of commands")
    for name in table.keys() - commands.keys():
        if name in Mouse.model_fields:
            raise SpaceGodError(f"{name} belongs at the top of the file, above [{group}]")
        raise unknown(f"[{group}] command", name, commands)
    return {command: list(map(_key, keys if isinstance(keys, list) else [keys])) for command, keys in table.items()}


def _key(typed: object) -> str:
    name = str(typed).strip().lower()
    name = name if len(name) == 1 else "_".join(plain(name[:-1]).split()) + "_" * (name[-2:-1] == " ") + name[-1:]
    name = SPELLINGS.get(name, name)
    if name[:-1] in AXES and name[-1] in "+-":
        return name
    if name in ("", "none") or p3d.ButtonRegistry.ptr().find_button(name) == p3d.ButtonHandle.none():
        examples = "w", "space", "shift", "arrow_up", "f1", "mouse1", "wheel_up", "face_a", "dpad_up", "left_x+"
        raise SpaceGodError(f"unknown key {typed!r}; keys are named like {', '.join(examples)}")
    return name
