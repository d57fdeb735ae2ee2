"""What this package offers to the entry-point group `spacegod.controllers`."""

from pathlib import Path

from spacegod_agents.pilot_file import load_pilot
from spacegod_env.core.controllers import Controller
from spacegod_env.core.task import Task


class PilotFiles:
    names = ("a pilot file", "a run folder")

    def find(self, name: str, task: Task) -> Controller | None:
        path = Path(name).expanduser()
        return load_pilot(path, task.seat) if name and path.exists() else None


PILOT_FILES = PilotFiles()
