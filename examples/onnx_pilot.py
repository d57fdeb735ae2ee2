"""Fly an exported pilot as a game engine would: the pilot itself uses only NumPy and ONNX Runtime.

spacegod export learned:0.6 --out export
python examples/onnx_pilot.py export
"""

import argparse
import json
from pathlib import Path

import numpy as np
import onnxruntime


class OnnxPilot:
    def __init__(self, folder: Path, seed: int = 0) -> None:
        self.manifest = json.loads((folder / "manifest.json").read_bytes())
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the model is far too small to share out
        self.session = onnxruntime.InferenceSession(folder / "pilot.onnx", options)
        self.skill = np.array(self.manifest["skill"], np.float32)  # any from 0 to 1 will do, at any moment
        self.dice = np.random.default_rng(seed)

    def predict(self, observation: np.ndarray, memory: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        inputs = {
            "observation": observation,
            "skill": self.skill,
            "memory": np.array(self.manifest["first_memory"], np.float32) if memory is None else memory,
            "noise": self.dice.random(self.manifest["inputs"]["noise"], np.float32),
        }
        action, memory = self.session.run(["action", "next_memory"], inputs)
        return action, memory


if __name__ == "__main__":
    # SpaceGod stands in for the engine, and keeps the score.
    from spacegod_training.evaluation import evaluate

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--against", default="learned:0.6")
    parser.add_argument("--episodes", type=int, default=2000)
    arguments = parser.parse_args()
    result = evaluate("duel", OnnxPilot(arguments.folder), arguments.against, arguments.episodes)
    with np.errstate(divide="ignore"):
        elo, low, high = -400 * np.log10(1 / np.array([result.score, *result.score_ci95]) - 1)
    print(f"It scores {result.score:.3f} against {arguments.against}: {elo:+.0f} Elo ({low:+.0f} to {high:+.0f})")
