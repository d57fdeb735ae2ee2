"""A training run from start to finish: bouts, logs and checkpoints."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace

from spacegod_agents.dials import Dial
from spacegod_agents.pilot_file import Pilot, save_pilot
from spacegod_training import machines
from spacegod_training.calibration import calibrate
from spacegod_training.logs import Log
from spacegod_training.runs import CHECKPOINT_SECONDS, Run
from spacegod_training.school import School, Trainer

Progress = Callable[[dict[str, float]], object]


def claim(trainer: Trainer, run: Run, resume: bool) -> None:
    """Of several machines, the first keeps the run."""
    machines.agree_on("recipe", trainer.record)
    if machines.is_first():
        (run.reopen if resume else run.create)(trainer.record)


def train(
    trainer: Trainer, run: Run, checkpoint_seconds: float = CHECKPOINT_SECONDS, progress: Progress = lambda point: None
) -> tuple[Pilot, dict[str, float]]:
    """Finish a claimed run. Returns the pilot and the curve's last point. Ctrl-C saves a checkpoint on its way out."""
    calibration = trainer.recipe.dial.calibration if trainer.recipe.dial else 0
    with ExitStack() as stack:
        saved, log, point = None, None, {}
        if machines.is_first():
            stack.enter_context(run.held())
            saved, history = run.load(trainer.shapes) or (None, {})
            log = stack.enter_context(closing(Log(run, history)))
            point = log.latest()

        def keep(school: School) -> None:
            whole = replace(school, classrooms=machines.gathered(school.classrooms, trainer.mesh))
            if log is not None:
                run.save(whole, log.history)
                _save(trainer, run, school, trainer.pilot(school))
                log.draw()

        with _interrupts_deferred() as interrupted:
            school, stopping = trainer.begin(machines.from_the_first(saved, lambda: trainer.shapes)), False
            saved_at, resumed_at = time.monotonic(), school.updates
            while school.updates < trainer.recipe.updates and not stopping:
                school, point = trainer.bout(school)
                if log is not None:
                    log.add(point)
                progress(point)
                stopping, due = machines.anywhere(
                    interrupted.is_set(), time.monotonic() - saved_at >= checkpoint_seconds
                )
                if due:
                    keep(school)
                    saved_at = time.monotonic()
            # A finished run's pilot may be calibrated already, and stays so until a new remap is ready.
            if school.updates > resumed_at or not calibration:
                keep(school)
        if stopping or interrupted.is_set():
            raise KeyboardInterrupt
        machines.part()
        pilot = trainer.pilot(school)
        if log is not None and isinstance(pilot, Dial) and calibration:
            progress(point | {"calibrating": 1})
            pilot = calibrate(pilot, calibration, trainer.recipe.seed)
            _save(trainer, run, school, pilot)
    return pilot, point | {"steps": trainer.steps(school)}


def _save(trainer: Trainer, run: Run, school: School, pilot: Pilot) -> None:
    save_pilot(run.pilot, pilot, trainer.record | {"task": trainer.recipe.task, "steps": trainer.steps(school)})


@contextmanager
def _interrupts_deferred() -> Iterator[threading.Event]:
    """Python drops a KeyboardInterrupt that lands in one of JAX's callbacks, so Ctrl-C raises a flag instead."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return

    def note(number: int, frame: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, before)  # a second press does not wait

    before = signal.signal(signal.SIGINT, note)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, before)
