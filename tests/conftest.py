"""Most of the suite's time is compiling, so a test gets no more of the compiler than its `compiler` mark asks for."""

import gc
import os
from pathlib import Path

# Through the environment, so that the commands which the tests start share the cache and the two devices.
os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(Path(__file__).parents[1] / ".cache" / "jax"))
os.environ["JAX_COMPILATION_CACHE_MAX_SIZE"] = str(2**32)  # with a limit, JAX locks the cache between workers
os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0.3"
os.environ["JAX_NUM_CPU_DEVICES"] = "2"
os.environ.pop("DISPLAY", None)  # a test that wants a window starts a display of its own

import jax
import pytest
from hypothesis import settings
from jax._src import compiler

import spacegod_env

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

LEAN = {
    "xla_cpu_use_fusion_emitters": False,
    "xla_cpu_parallel_codegen_split_count": 1,
    "xla_llvm_disable_expensive_passes": True,
}
EFFORTS = {
    # For a test with no mark. It compiles 4 to 6 times sooner, and a large batch runs 6 times slower.
    "least": LEAN | {"xla_backend_optimization_level": 0},
    # For millions of steps. It compiles twice as soon, and runs at about full speed.
    "some": LEAN | {"xla_backend_optimization_level": 1},
    "default": {},  # what users get
}


class Compiler:
    """XLA reads XLA_FLAGS once in a process, so a test's options are added to each compile instead."""

    def __init__(self):
        self.effort = "default"
        self._flags, self._options = os.environ.get("XLA_FLAGS", ""), compiler.get_compile_options
        compiler.get_compile_options = self._with_effort

    def _with_effort(self, *args, env_options_overrides=None, **kwargs):
        overrides = EFFORTS[self.effort] | (env_options_overrides or {})
        return self._options(*args, env_options_overrides=overrides, **kwargs)

    def use(self, effort):
        if effort != self.effort:
            jax.numpy.zeros(1).block_until_ready()  # XLA must have read the flags before they change
            forget_programs()  # jit would reuse them, and the efforts round differently
            flags = (f"--{name}={str(value).lower()}" for name, value in EFFORTS[effort].items())
            self.effort, os.environ["XLA_FLAGS"] = effort, " ".join([*flags, self._flags]).strip()  # for commands


COMPILER = Compiler()


def forget_programs():
    jax.clear_caches()
    gc.collect()


def effort_of(item):
    mark = item.get_closest_marker("compiler")
    return mark.args[0] if mark else "least"


def group_of(item):
    """Tests that share programs: those given the same registered task's id, or else those of one file."""
    task = item.callspec.params.get("task") if hasattr(item, "callspec") else None
    return task if isinstance(task, str) and task in spacegod_env.task_ids() else item.path.stem


def pytest_configure(config):
    config.addinivalue_line("markers", f"compiler(effort): how hard XLA optimises, one of {', '.join(EFFORTS)}")


@pytest.hookimpl(tryfirst=True)  # xdist reads the marks in this same hook
def pytest_collection_modifyitems(items):
    """Each group runs in a row, and with `--dist loadgroup` on one worker, which then traces each program once."""
    items.sort(key=lambda item: (group_of(item), effort_of(item)))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item)))


def pytest_collection_finish():
    """Tracing makes millions of objects, and each full collection would walk every imported library again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.hookimpl(tryfirst=True)  # before any fixture compiles
def pytest_runtest_setup(item):
    COMPILER.use(effort_of(item))
    # Each compiled program maps up to thousands of regions, and Linux allows a process only 65,530.
    maps = Path("/proc/self/maps")
    if maps.exists() and maps.read_bytes().count(b"\n") > 30_000:
        forget_programs()
