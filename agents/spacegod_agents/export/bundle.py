"""The three files of an export: the model, what its numbers mean, and test vectors from raw ship states."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.flatten_util import ravel_pytree

from spacegod_agents.captain.captain import DialCaptain
from spacegod_agents.dial.mind import fresh_mind
from spacegod_agents.dial.pilot import NOISE, DialPilot
from spacegod_agents.pilot import LearnedPilot
from spacegod_env.api.controllers import find_controller, fingerprint
from spacegod_env.api.making import build, scenario_for
from spacegod_env.api.registry import find_task
from spacegod_env.core.dice import seed_words, seeded_key
from spacegod_env.core.driver import BatchedTask
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.fields import Layout
from spacegod_env.core.files import write_atomically

FILES = MODEL, MANIFEST, VECTORS = "pilot.onnx", "manifest.json", "test_vectors.json"
FORMAT = 1
RECORDED = 200  # decisions in the test vectors
CONVENTIONS = {
    "units": "SI. A field's value is its quantity, in its unit, over its scale, clipped to low and high.",
    "axes": "Right-handed. A ship's own are x forward, y right and z down, and observations are in them.",
    "rotations": "Positive roll drops the right wing, pitch lifts the nose and yaw swings it right.",
    "attitude": "A unit quaternion (w, x, y, z) from the ship's own axes to the world's.",
    "action": "Settings from -1 to 1, held until the next decision. A button is pressed above 0.",
    "memory": "Start each life with first_memory, and then pass back next_memory.",
    "noise": "Fresh uniform numbers from 0 to 1 at each decision.",
}


@dataclass(frozen=True)
class Flattened:
    """A controller as one function of float32 vectors."""

    function: Callable[..., tuple[Array, ...]]
    first_inputs: dict[str, np.ndarray]  # each one's shape and, for the skill and the memory, its first value
    outputs: tuple[str, ...]


def flattened(controller: object) -> Flattened:
    if isinstance(controller, DialCaptain):
        raise SpaceGodError("the learned captain cannot be exported; a captain trained with no [dial] can")
    if not isinstance(controller, LearnedPilot | DialPilot):
        raise SpaceGodError("only a trained pilot can be exported: learned:S, a pilot file, a run folder or an SB3 zip")
    blank = {"observation": np.zeros(len(controller.seat.observation), np.float32)}
    if isinstance(controller, LearnedPilot):
        return Flattened(lambda observation: controller.act(None, observation, observation)[:1], blank, ("action",))
    first, unravel = ravel_pytree(fresh_mind(controller.seat))

    def fly(observation: Array, skill: Array, memory: Array, noise: Array) -> tuple[Array, Array]:
        action, mind = controller.at_skill(skill[0]).fly(unravel(memory), observation, noise)
        return action, ravel_pytree(mind)[0]

    more = {"skill": [controller.skill], "memory": first, "noise": np.zeros(len(NOISE))}
    inputs = blank | {name: np.array(value, np.float32) for name, value in more.items()}
    return Flattened(fly, inputs, ("action", "next_memory"))


def export(
    choice: object,
    folder: str | os.PathLike[str],
    task: str = "duel",
    seed: int = 0,
    options: Mapping[str, Any] | None = None,
) -> list[Path]:
    """Write FILES into `folder`, for the seat that the task and its options make. None of them may exist yet."""
    try:
        from spacegod_agents.export.graph import to_onnx
    except ImportError:
        raise SpaceGodError('an export needs ONNX; install spacegod-env with the "onnx" extra') from None
    paths = [Path(folder, name) for name in FILES]
    for path in filter(Path.exists, paths):
        raise SpaceGodError(f"{path} exists; choose another folder")
    scenario = scenario_for(task, options or {})
    batch = build(scenario, 1, filled=("opponent", "allies"))
    controller = find_controller(choice, batch.rules)
    flat, seat = flattened(controller), batch.seat
    model = to_onnx(flat.function, {name: value.shape for name, value in flat.first_inputs.items()}, flat.outputs)
    manifest = {
        "format": FORMAT,
        "made_by": f"spacegod-env {version('spacegod-env')}",
        "controller": fingerprint(controller),
        "task": find_task(task).id,
        "options": scenario.model_dump(mode="json", exclude={"opponent", "allies", "reward"}),
        "decisions_per_second": round(1 / seat.role.period, 6),
        "conventions": CONVENTIONS,
        "inputs": {name: value.shape for name, value in flat.first_inputs.items()},
        "outputs": flat.outputs,
        "skill": flat.first_inputs.get("skill"),
        "first_memory": flat.first_inputs.get("memory"),
        "observation": _described(seat.observation, "name", "meaning", "unit", "scale", "low", "high"),
        "action": _described(seat.action, "name", "meaning"),
    }
    vectors = {"params": {name: value[..., 0] for name, value in batch.params.items()}}
    texts = _json(manifest, indent=2), _json(vectors | {"decisions": _record(batch, flat, seed)})
    Path(folder).mkdir(parents=True, exist_ok=True)
    for path, data in zip(paths, (model.SerializeToString(), *texts), strict=True):
        write_atomically(path, data)
    return paths


def _record(batch: BatchedTask, flat: Flattened, seed: int) -> list[dict[str, Any]]:
    """The pilot's first decisions in the first seat, over as many episodes as they take."""
    dice, decide = np.random.default_rng(seed_words(seed, "export noise")), jax.jit(flat.function)
    batch, inputs, decisions = replace(batch, discrete=False), dict(flat.first_inputs), []
    state, step = batch.reset(seeded_key(seed, "export"))
    for _ in range(RECORDED):
        inputs["observation"] = np.asarray(step.observation)[0, 0]
        if "noise" in inputs:
            inputs["noise"] = dice.random(len(NOISE), np.float32)
        outputs = dict(zip(flat.outputs, jax.device_get(decide(*inputs.values())), strict=True))
        decisions.append({"state": _raw(state.world), "inputs": dict(inputs), "outputs": outputs})
        state, step = batch.step(state, jnp.asarray(outputs["action"])[None, None])
        if "memory" in inputs:
            inputs["memory"] = flat.first_inputs["memory"] if step.done[0] else outputs["next_memory"]
    return decisions


def _raw(world: object) -> dict[str, np.ndarray]:
    """The simulation's own state by name, with a value for each ship. No pilot sees rounds or dice."""
    leaves = jax.tree.leaves_with_path(jax.device_get(world))
    named = {jax.tree_util.keystr(path, simple=True, separator="."): leaf[..., 0] for path, leaf in leaves}
    return {name: value for name, value in named.items() if not {"rounds", "dice"} & set(name.split("."))}


def _described(layout: Layout, *keys: str) -> list[dict[str, Any]]:
    return [{key: asdict(entry)[key] for key in keys} for entry in layout.fields]


def _json(document: Mapping[str, Any], indent: int | None = None) -> bytes:
    return json.dumps(document, indent=indent, default=lambda array: array.tolist()).encode()
