"""Learned pilots: their networks, the pilot file, the skill dial, and ways in and out."""

from spacegod_agents.captain.captain import DialCaptain
from spacegod_agents.dial.pilot import DialPilot
from spacegod_agents.pilot import LearnedPilot
from spacegod_agents.pilot_file import load_pilot, save_pilot
from spacegod_agents.sb3 import from_sb3

__all__ = ["DialCaptain", "DialPilot", "LearnedPilot", "from_sb3", "load_pilot", "save_pilot"]
