"""Stable-Baselines3 policies. A zip is read as JSON and tensors, and none of its pickles is run."""

import json
import pickletools
import re
import zipfile
from base64 import b64decode
from collections.abc import Mapping
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from spacegod_agents.network import ACTIVATIONS, Network
from spacegod_agents.pilot import LearnedPilot
from spacegod_agents.pilot_file import LIMIT
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.roles import Seat

LIVE = "load the model yourself and pass spacegod_agents.from_sb3(model, vec_normalize)"


@dataclass(frozen=True)
class Family:
    layers: str  # a pattern for the names of the actor's layers, which are stored in order
    activation: str  # unless the model says otherwise
    squashed: bool


FAMILIES = {
    "stable_baselines3.common.policies": Family(r"mlp_extractor\.policy_net\.\d+|action_net", "tanh", False),
    "stable_baselines3.sac.policies": Family(r"actor\.latent_pi\.\d+|actor\.mu", "relu", True),
    "stable_baselines3.td3.policies": Family(r"actor\.mu\.\d+", "relu", True),
}


class NotAnMlpError(SpaceGodError):
    """A sound policy, of a kind that only its own code can run."""


@dataclass(frozen=True)
class Sb3Policy:
    """An MLP policy, ready for any seat of its sizes. It takes its most likely action."""

    name: str
    network: Network
    choices: tuple[int, ...] | None  # each action's, if they are discrete
    squashed: bool
    norms: np.ndarray | None

    def seated(self, seat: Seat) -> LearnedPilot:
        features, outputs = len(self.network.weights[0]), len(self.network.biases[-1])
        sizes, wanted = (features, len(self.choices or range(outputs))), (len(seat.observation), len(seat.action))
        if sizes != wanted or self.choices not in (None, seat.choices):
            raise SpaceGodError(
                f"{self.name} takes {sizes[0]} observations and gives {sizes[1]} actions"
                f"{f' of {self.choices} choices' * bool(self.choices)}, and this seat has {wanted[0]} and {wanted[1]}; "
                "use the task and options that it was trained with"
            )
        return LearnedPilot(self.network, seat, self.choices is not None, self.squashed, self.norms)


@dataclass(frozen=True)
class OnTheHost:
    """Any other policy, run by Stable-Baselines3 itself."""

    model: Any
    vec_normalize: Any

    def predict(self, observation: np.ndarray, memory: Any) -> tuple[np.ndarray, Any]:
        seen = observation if self.vec_normalize is None else self.vec_normalize.normalize_obs(observation)
        answer: tuple[np.ndarray, Any] = self.model.predict(seen, memory, deterministic=True)
        return answer


def from_sb3(model: Any, vec_normalize: Any = None) -> Sb3Policy | OnTheHost:
    """A live model as a controller, with the `VecNormalize` that it learned under, if its own env is not that one.

    An MLP policy is copied, and runs batched in JAX. Any other runs on the host.
    """
    vec_normalize, saved, norms = vec_normalize or model.get_vec_normalize_env(), BytesIO(), None
    model.save(saved)
    data, tensors = _contents(saved)
    if vec_normalize is None and _learned_normalised(data):
        raise SpaceGodError("this model learned under a VecNormalize; pass it to from_sb3(model, vec_normalize)")
    if vec_normalize is not None and vec_normalize.norm_obs:
        seen = vec_normalize.obs_rms
        gain = (seen.var + vec_normalize.epsilon) ** -0.5
        norms = np.array([seen.mean, gain, np.full_like(gain, vec_normalize.clip_obs)], np.float32)
    try:
        return _policy(type(model).__name__, data, tensors, norms)
    except NotAnMlpError:
        return OnTheHost(model, vec_normalize)


def read_zip(path: Path) -> Sb3Policy:
    try:
        data, tensors = _contents(path)
        if _learned_normalised(data):
            raise SpaceGodError(f"it learned under a VecNormalize, whose figures are not in it; {LIVE}")
        return _policy(str(path), data, tensors, None)
    except ImportError:
        raise SpaceGodError(f'reading {path} needs PyTorch; install spacegod-env with the "sb3" extra') from None
    except Exception as error:  # zipfile, json and torch each have many ways to say that a file is damaged
        reason = "its weights are not plain tensors" if "weights_only" in str(error) else f"{error!s:.300}"
        raise SpaceGodError(f"cannot use {path} as an SB3 model: {reason}") from None


def _contents(file: Path | BytesIO) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    import torch

    with zipfile.ZipFile(file) as archive:
        if not {"data", "policy.pth"} <= set(archive.namelist()):
            raise SpaceGodError("it is cut short, or is some other zip")
        if max(archive.getinfo(name).file_size for name in ("data", "policy.pth")) > LIMIT:
            raise SpaceGodError(f"it unpacks to over the limit of {LIMIT:,} bytes")
        tensors = torch.load(BytesIO(archive.read("policy.pth")), map_location="cpu", weights_only=True)
        return json.loads(archive.read("data")), {name: tensor.float().numpy() for name, tensor in tensors.items()}


def _learned_normalised(data: Mapping[str, Any]) -> bool:
    """A model keeps a raw observation and one as it saw it. Unless it was normalised, they share the hull's figures."""
    if data["_last_original_obs"] is None or data["_last_obs"] is None:
        # With nothing to compare, the raw one tells only of an on-policy model: the others always keep it.
        return bool(data["_last_original_obs"]) and "buffer_size" not in data
    raw, seen = (_floats_in(b64decode(data[name][":serialized:"])) for name in ("_last_original_obs", "_last_obs"))
    return not ((raw == seen) & (raw != raw.round())).any()


def _floats_in(pickled: bytes) -> np.ndarray:
    """An array's numbers, found by listing the pickle and not by running it."""
    blocks = (bytes(value) for _, value, _ in pickletools.genops(pickled) if isinstance(value, bytes | bytearray))
    return np.frombuffer(max(blocks, key=len), np.float32)


def _policy(name: str, data: Mapping[str, Any], tensors: Mapping[str, Any], norms: np.ndarray | None) -> Sb3Policy:
    options, space = data["policy_kwargs"], data["action_space"]
    family = FAMILIES.get(data["policy_class"]["__module__"])
    custom = "features_extractor_class" in options or any("features_extractor" in key for key in tensors)
    if family is None or custom or (data["use_sde"] and family.squashed):
        raise NotAnMlpError(f"its policy is not a plain MLP of PPO, A2C, SAC, TD3 or DDPG; {LIVE}")
    named = re.fullmatch(r"<class 'torch\.nn\.modules\.activation\.(\w+)'>|(\w+)", options.get("activation_fn", "own"))
    activation = family.activation if named and named[2] else named and named[1].lower()
    if activation not in ACTIVATIONS:
        raise NotAnMlpError(f"its activation is {options['activation_fn']}; {LIVE}")
    choices = tuple(map(int, re.findall(r"\d+", space["nvec"]))) if "nvec" in space else None
    if choices is None and [set(re.findall(r"[-\w.]+", space.get(end, ""))) for end in ("low", "high")] != [
        {"-1."},
        {"1."},
    ]:
        raise SpaceGodError("its actions are neither a Box from -1 to 1 nor a MultiDiscrete")
    layers = [key.removesuffix(".weight") for key in tensors if re.fullmatch(rf"({family.layers})\.weight", key)]
    weights, biases = ([tensors[f"{layer}.{part}"].T for layer in layers] for part in ("weight", "bias"))
    network = Network(weights, biases, activation).checked()
    return Sb3Policy(name, network, choices, family.squashed or options.get("squash_output", False), norms)
