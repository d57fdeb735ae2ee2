import gc
import os
from pathlib import Path

# Through the environment, so that the commands which the tests start share the cache and the two devices.
os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(Path(__file__).parents[1] / ".cache" / "jax"))
os.environ["JAX_COMPILATION_CACHE_MAX_SIZE"] = str(2**32)  # with a limit, JAX locks the cache between workers
os.environ["JAX_NUM_CPU_DEVICES"] = "2"
os.environ.pop("DISPLAY", None)  # a test that wants a window starts a display of its own

import jax
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _room_for_more_programs():
    """Each compiled program maps thousands of regions, and Linux allows a process only 65,530."""
    maps = Path("/proc/self/maps")
    if maps.exists() and maps.read_bytes().count(b"\n") > 30_000:
        jax.clear_caches()
        gc.collect()
