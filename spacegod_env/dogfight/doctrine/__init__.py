"""The scripted pilot. Like any controller it knows only its own observation."""

from spacegod_env.dogfight.doctrine.fleeing import FleeingPilot
from spacegod_env.dogfight.doctrine.pilots import ReferencePilot, ScriptedPilot

__all__ = ["FleeingPilot", "ReferencePilot", "ScriptedPilot"]
