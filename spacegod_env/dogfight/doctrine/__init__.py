"""The scripted pilot. Like any controller it knows only its own observation."""

from spacegod_env.dogfight.doctrine.pilots import ReferencePilot, ScriptedPilot

__all__ = ["ReferencePilot", "ScriptedPilot"]
