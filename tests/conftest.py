import os
from pathlib import Path

# Through the environment, so that the commands which the tests start share the cache and the two devices.
os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(Path(__file__).parents[1] / ".cache" / "jax"))
os.environ["JAX_NUM_CPU_DEVICES"] = "2"

from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
