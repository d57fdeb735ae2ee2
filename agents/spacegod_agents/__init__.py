"""Learned pilots: their networks and the pilot file."""

from spacegod_agents.pilot import LearnedPilot
from spacegod_agents.pilot_file import load_pilot, save_pilot

__all__ = ["LearnedPilot", "load_pilot", "save_pilot"]
