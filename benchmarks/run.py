"""Time SpaceGod beside its peers, in one run, and print a Markdown table. Needs Linux, to pin cores."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
BATCHES = (256, 512, 1024, 4096)


@dataclass(frozen=True)
class Row:
    what: str
    ours: float
    against: str
    theirs: float
    target: float | None  # least ratio; for a time, the ratio is theirs over ours
    unit: str = "/s"

    def __str__(self) -> str:
        ratio = self.theirs / self.ours if self.unit == " s" else self.ours / self.theirs
        ours, theirs = (f"{value:,.{int(self.unit == ' s')}f}{self.unit}" for value in (self.ours, self.theirs))
        verdict = "" if self.target is None else f"{self.target:g}x{'' if ratio >= self.target else ', MISSED'}"
        return f"| {self.what} | {ours} | {self.against} | {theirs} | {ratio:.2f}x | {verdict} |"


def measure(python: str, script: str, case: str, **keywords: Any) -> float:
    """A case's figure or, for one that has none, the seconds that its whole process took."""
    start = time.perf_counter()
    return float(printed(python, script, case, **keywords)[-1]) or time.perf_counter() - start


def printed(python: str, script: str, case: str, cores: int = 1, cache: str = "", **keywords: Any) -> list[str]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("JAX_")}
    environment |= {"JAX_PLATFORMS": "cpu"} | ({"JAX_COMPILATION_CACHE_DIR": cache} if cache else {})
    pinned = sorted(os.sched_getaffinity(0))[:cores]
    done = subprocess.run(
        [python, str(HERE / script), case, json.dumps(keywords)],
        env=environment,
        preexec_fn=partial(os.sched_setaffinity, 0, pinned),
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(f"{script} {case} failed:\n{done.stderr}")
    return done.stdout.split()


def fleet_rows(peers: str) -> Iterator[Row]:
    ours, smax = partial(measure, sys.executable, "cases.py"), partial(measure, peers, "smax.py")
    pairs = ("2 cruiser, 8 destroyer", 128, "10m_vs_11m", 3), ("6 cruiser, 22 destroyer", 64, "27m_vs_30m", 5)
    for side, envs, name, target in pairs:
        fleets = ours("jax", envs=envs, name="fleet-battle", blue=side, red=side)
        peer, peer_envs = max((smax("agent_steps", envs=envs, name=name), envs) for envs in (16, 64, 256))
        yield Row(
            f"JAX, {envs} of FleetBattle, {side} a side", fleets, f"SMAX {name}, {peer_envs} battles", peer, target
        )
    few, many = (ours("fleet", ships=ships) for ships in (25, 250))
    yield Row("JAX, one FleetBattle of 250 a side, steps", many, "25 a side", few, 1 / 50)
    peak, pace = map(float, printed(sys.executable, "cases.py", "armada"))
    yield Row(f"256 hulls a side with 16 carriers, in {peak / 1e9:.2f} GB, seconds", pace, "real time", 1, 10)
    tag = ours("mpe2")
    for name in "Broadside", "FleetBattle":
        yield Row(f"Gymnasium, one {name}", ours("gymnasium", name=f"SpaceGod/{name}-v0"), "mpe2 simple_tag", tag, None)


def rows(peers: str) -> Iterator[Row]:
    ours, smax = partial(measure, sys.executable, "cases.py"), partial(measure, peers, "smax.py", name="3m")
    duel, envs = max((ours("jax", envs=envs, weapons="guns"), envs) for envs in BATCHES)
    peer, peer_envs = max((smax("agent_steps", envs=envs), envs) for envs in (64, *BATCHES))
    yield Row(f"JAX, {envs:,} duels with guns, agent-steps", duel, f"SMAX 3m, {peer_envs:,} battles", peer, 8)
    armed, envs = max((ours("jax", envs=envs), envs) for envs in (512, 1024))
    yield Row(f"JAX, {envs:,} duels with all systems", armed, "SMAX 3m", peer, 5)
    wings, envs = max((ours("jax", envs=envs, name="furball"), envs) for envs in (128, 256))
    marines, peer_envs = max((smax("agent_steps", envs=envs, name="5m_vs_6m"), envs) for envs in (64, 256, 1024))
    yield Row(f"JAX, {envs:,} of Furball, 5 a side", wings, f"SMAX 5m_vs_6m, {peer_envs:,} battles", marines, 4)
    # Random pilots seldom lock or collide, so these rows show the cost of a real fight, with its pilots' thinking.
    yield Row("JAX, 512 duels, flown by `scripted:1`", ours("flown", envs=512), "SMAX 3m", peer, None)
    yield Row("JAX, 512 duels, flown by `ace`", ours("flown", envs=512, pilot="ace"), "SMAX 3m", peer, None)
    flown = ours("flown", envs=128, name="furball")
    yield Row("JAX, 128 of Furball, flown by `scripted:1`", flown, "SMAX 5m_vs_6m", marines, None)
    few, many = (ours("battle", ships=ships) for ships in (6, 60))
    yield Row("JAX, one Furball of 60 a side, steps", many, "6 a side", few, 1 / 50)
    for name, target in ("Race", 10), ("Dock", None), ("Orbit", None):
        yield Row(f"JAX, 1,024 of {name}, agent-steps", ours("jax", envs=1024, name=name), "SMAX 3m", peer, target)
    tag = ours("mpe2")
    for name in "Furball", "Hunted", "Race", "Dock", "Orbit":
        yield Row(f"Gymnasium, one {name}", ours("gymnasium", name=f"SpaceGod/{name}-v0"), "mpe2 simple_tag", tag, None)
    yield Row("Gymnasium, one duel", ours("gymnasium"), "mpe2 simple_tag", tag, 2)
    yield Row("Gymnasium, one duel against `ace`", ours("gymnasium", opponent="ace"), "mpe2 simple_tag", tag, 2)
    yield Row("PettingZoo, one duel", ours("pettingzoo"), "mpe2 simple_tag", tag, 2)
    scanned = ours("jax", envs=1024, opponent="scripted:0")
    yield Row("Gymnasium vector, 1,024", ours("vector", envs=1024), "JAX, same opponent", scanned, 0.5)
    yield Row("SB3 VecEnv, 256", ours("sb3", envs=256), "DummyVecEnv", ours("sb3", envs=256, dummy=True), 20)
    yield Row("`torch_env`, 1,024", ours("torch", envs=1024), "JAX, both seats", armed / 2, None)
    for case, what in ("train", "Training steps"), ("evaluate", "Evaluation episodes"):
        yield Row(f"{what}, two cores", ours(case, cores=2), "one core", ours(case), 1.6)
    cold = smax("first_step", envs=1024)
    for what, first in ("JAX", partial(ours, "first_jax", envs=1024)), ("Gymnasium", partial(ours, "first_gymnasium")):
        with tempfile.TemporaryDirectory() as cache:
            yield Row(f"First step, {what}", first(), "SMAX 3m", cold, 1, " s")
            first(cache=cache)
            yield Row(f"First step, {what}, warm cache", first(cache=cache), "SMAX 3m, no cache", cold, 3, " s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True, help="a Python that has jaxmarl")
    parser.add_argument("--fleets", action="store_true", help="time the capital ships' tasks, and not the others")
    arguments = parser.parse_args()
    print("| Ours | Figure | Against | Figure | Ratio | Target |\n|---|--:|---|--:|--:|--:|")
    for row in (fleet_rows if arguments.fleets else rows)(arguments.peers):
        print(row, flush=True)
