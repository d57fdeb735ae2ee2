"""The pilot file: a network, with the role and the fields that it was trained on."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from spacegod_agents.archive import read_archive, write_archive
from spacegod_agents.captain import senses as captains
from spacegod_agents.captain.captain import DialCaptain
from spacegod_agents.dial.pilot import DialPilot
from spacegod_agents.dial.runs import RUN_SEAT
from spacegod_agents.dial.senses import INNER_SEAT
from spacegod_agents.dials import RUNGS, Dial
from spacegod_agents.network import Network
from spacegod_agents.pilot import LearnedPilot
from spacegod_env.broadside.fleets import CAPTAIN
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.fields import Layout
from spacegod_env.core.roles import Seat

KIND, FORMAT, LIMIT = "pilot file", 1, 256_000_000
RUNNER = "runner."  # in front of the arrays of a dial's second network
IN_A_RUN = "pilot.safetensors"

Pilot = LearnedPilot | DialPilot | DialCaptain


def save_pilot(path: str | os.PathLike[str], pilot: Pilot, trained: Mapping[str, Any] | None = None) -> None:
    """`trained` records how it was made: the recipe with its seed, the task's options, the steps."""
    if not isinstance(pilot, Pilot):
        raise SpaceGodError(
            f"a pilot file holds a LearnedPilot, a DialPilot or a DialCaptain, not a {type(pilot).__name__}"
        )
    plain = LearnedPilot(pilot.network, _inner(pilot.seat), discrete=True) if isinstance(pilot, Dial) else pilot
    arrays, header = _stored(plain)
    arrays |= {name: getattr(pilot, name) for name in ("remap", "unevenness") if isinstance(pilot, Dial)}
    if isinstance(pilot, DialPilot) and pilot.runner is not None:
        runner, header["runner"] = _stored(LearnedPilot(pilot.runner, RUN_SEAT, discrete=True))
        arrays |= {RUNNER + name: array for name, array in runner.items()}
    write_archive(Path(path), KIND, FORMAT, arrays, header | {"trained": trained})


def _inner(seat: Seat) -> Seat:
    """The fields of a dial's own network, for a seat."""
    return captains.INNER_SEAT if seat.role.name == CAPTAIN.name else replace(INNER_SEAT, role=seat.role)


def _stored(plain: LearnedPilot) -> tuple[dict[str, Any], dict[str, Any]]:
    seat, network = plain.seat, plain.network
    header = {
        "role": [seat.role.name, seat.role.version],
        "observation": _meanings(seat.observation),
        "action": _meanings(seat.action),
        "discrete": plain.discrete,
        "squashed": plain.squashed,
        "activation": network.activation,
    }
    arrays: dict[str, Any] = {} if plain.norms is None else {"norms": plain.norms}
    arrays |= {f"weight.{layer}": weight for layer, weight in enumerate(network.weights)}
    arrays |= {f"bias.{layer}": bias for layer, bias in enumerate(network.biases)}
    return arrays, header


def load_pilot(path: str | os.PathLike[str], seat: Seat) -> Pilot:
    """Fit a pilot file, or a run folder's, to a seat by field name.

    A reading that the seat lacks is zero, and a control that the pilot never had stays at neutral.
    """
    path = Path(path) / IN_A_RUN if Path(path).is_dir() else Path(path)
    arrays, header = read_archive(path, KIND, FORMAT, LIMIT)
    try:
        if "remap" not in arrays:
            return _fitted(arrays, header, seat)
        network = _fitted(arrays, header, replace(_inner(seat), role=seat.role)).network
        own = {name.removeprefix(RUNNER): array for name, array in arrays.items() if name.startswith(RUNNER)}
        runner = _fitted(own, header["runner"], RUN_SEAT).network if own else None
        remap, unevenness = (np.asarray_chkfinite(arrays[name]) for name in ("remap", "unevenness"))
        remap, unevenness = remap.reshape(RUNGS), unevenness.reshape(())
    except (KeyError, TypeError, ValueError) as error:
        reason = error if isinstance(error, SpaceGodError) else f"it is malformed ({error!r:.80})"
        raise SpaceGodError(f"cannot use {path}: {reason}") from None
    if seat.role.name == CAPTAIN.name:
        return DialCaptain(network, seat, remap=remap)
    return DialPilot(network, seat, remap=remap, unevenness=np.float32(unevenness), runner=runner)


def how_trained(path: Path) -> Any:
    """What `save_pilot` was told."""
    return read_archive(path, KIND, FORMAT, LIMIT)[1]["trained"]


def _fitted(arrays: Mapping[str, Any], header: Mapping[str, Any], seat: Seat) -> LearnedPilot:
    _refuse_a_misfit(header, seat)
    discrete, layers = header["discrete"], range(sum(name.startswith("bias.") for name in arrays))
    weights, biases = ([arrays[f"{part}.{layer}"] for layer in layers] for part in ("weight", "bias"))
    inputs, norms = _matching(seat.observation.names, list(header["observation"])), arrays.get("norms")
    if norms is not None:
        mean, gain, limit = norms
        biases[0] = biases[0] + (np.clip(-mean * gain, -limit, limit) * ~inputs.any(axis=0)) @ weights[0]
        norms = norms @ inputs.T
    weights[0] = inputs @ weights[0]
    wanted = _outputs(_meanings(seat.action), discrete)
    outputs = _matching(wanted, _outputs(header["action"], discrete))
    weights[-1], biases[-1] = weights[-1] @ outputs.T, outputs @ biases[-1]
    if discrete:
        biases[-1] -= np.array([abs(level) * (name not in header["action"]) for name, level in wanted], np.float32)
    return LearnedPilot(
        Network(weights, biases, header["activation"]).checked(), seat, discrete, header["squashed"], norms
    )


def _meanings(layout: Layout) -> dict[str, dict[str, Any]]:
    return {
        entry.name: {"unit": entry.unit, "scale": entry.scale, "levels": list(entry.levels)} for entry in layout.fields
    }


def _refuse_a_misfit(header: Mapping[str, Any], seat: Seat) -> None:
    name, version = header["role"]
    if (name, version) != (seat.role.name, seat.role.version):
        raise SpaceGodError(
            f"it holds a {name} of version {version}; the seat needs a {seat.role.name} of version {seat.role.version}"
        )
    for part, layout in ("observation", seat.observation), ("action", seat.action):
        for field, meaning in _meanings(layout).items():
            if header[part].get(field, meaning) != meaning:
                raise SpaceGodError(f"it knows {field} as {header[part][field]}; the seat has {meaning}")


def _outputs(actions: Mapping[str, Mapping[str, Any]], discrete: bool) -> list[tuple[str, float]]:
    return [(name, level) for name, meaning in actions.items() for level in (meaning["levels"] if discrete else [0])]


def _matching(wanted: Sequence[object], stored: Sequence[object]) -> np.ndarray:
    """(wanted, stored), with a 1 wherever the two name the same thing."""
    return np.array([[one == other for other in stored] for one in wanted], np.float32)
