"""The pilot file: a network, with the role and the fields that it was trained on."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from spacegod_agents.archive import read_archive, write_archive
from spacegod_agents.network import Network
from spacegod_agents.pilot import LearnedPilot
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.fields import Layout
from spacegod_env.core.roles import Seat

KIND, FORMAT, LIMIT = "pilot file", 1, 256_000_000
IN_A_RUN = "pilot.safetensors"


def save_pilot(path: str | os.PathLike[str], pilot: LearnedPilot, trained: Mapping[str, Any]) -> None:
    """`trained` records how it was made: the task's id, its options, the steps."""
    seat, network = pilot.seat, pilot.network
    header = {
        "role": [seat.role.name, seat.role.version],
        "observation": _meanings(seat.observation),
        "action": _meanings(seat.action),
        "discrete": pilot.discrete,
        "trained": trained,
    }
    arrays = {f"weight.{layer}": weight for layer, weight in enumerate(network.weights)}
    arrays |= {f"bias.{layer}": bias for layer, bias in enumerate(network.biases)}
    write_archive(Path(path), KIND, FORMAT, arrays, header)


def load_pilot(path: str | os.PathLike[str], seat: Seat) -> LearnedPilot:
    """Fit a pilot file, or a run folder's, to a seat by field name.

    A reading that the seat lacks is zero, and a control that the pilot never had stays at neutral.
    """
    path = Path(path) / IN_A_RUN if Path(path).is_dir() else Path(path)
    arrays, header = read_archive(path, KIND, FORMAT, LIMIT)
    _refuse_a_misfit(path, header, seat)
    discrete, layers = header["discrete"], range(len(arrays) // 2)
    weights: list[Any] = [arrays[f"weight.{layer}"] for layer in layers]
    biases: list[Any] = [arrays[f"bias.{layer}"] for layer in layers]
    weights[0] = _matching(seat.observation.names, list(header["observation"])) @ weights[0]
    wanted = _outputs(_meanings(seat.action), discrete)
    outputs = _matching(wanted, _outputs(header["action"], discrete))
    weights[-1], biases[-1] = weights[-1] @ outputs.T, outputs @ biases[-1]
    if discrete:
        biases[-1] -= np.array([abs(level) * (name not in header["action"]) for name, level in wanted], np.float32)
    return LearnedPilot(Network(weights, biases), seat, discrete)


def _meanings(layout: Layout) -> dict[str, dict[str, Any]]:
    return {
        entry.name: {"unit": entry.unit, "scale": entry.scale, "levels": list(entry.levels)} for entry in layout.fields
    }


def _refuse_a_misfit(path: Path, header: Mapping[str, Any], seat: Seat) -> None:
    name, version = header["role"]
    if (name, version) != (seat.role.name, seat.role.version):
        raise SpaceGodError(
            f"{path} holds a {name} of version {version}; the seat needs a {seat.role.name} "
            f"of version {seat.role.version}"
        )
    for part, layout in ("observation", seat.observation), ("action", seat.action):
        for field, meaning in _meanings(layout).items():
            if header[part].get(field, meaning) != meaning:
                raise SpaceGodError(f"{path} knows {field} as {header[part][field]}; the seat has {meaning}")


def _outputs(actions: Mapping[str, Mapping[str, Any]], discrete: bool) -> list[tuple[str, float]]:
    return [(name, level) for name, meaning in actions.items() for level in (meaning["levels"] if discrete else [0])]


def _matching(wanted: Sequence[object], stored: Sequence[object]) -> np.ndarray:
    """(wanted, stored), with a 1 wherever the two name the same thing."""
    return np.array([[one == other for other in stored] for one in wanted], np.float32)
