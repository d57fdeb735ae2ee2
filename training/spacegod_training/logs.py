"""A run's figures: its history, its TensorBoard log and its learning curve."""

from math import isnan

from spacegod_training.runs import History, Run


class Log:
    def __init__(self, run: Run, history: History) -> None:
        from tensorboardX import SummaryWriter

        self._run, self.history = run, history
        # After a kill, TensorBoard hides what was logged past the checkpoint.
        resumed_at = int(history["steps"][-1]) if history else 0
        self._board = SummaryWriter(str(run.folder / "tensorboard"), purge_step=resumed_at + 1)

    def add(self, point: dict[str, float]) -> None:
        """Figures of episodes are NaN at a point where none ended."""
        self.history = {name: [*self.history.get(name, []), value] for name, value in point.items()}
        for name, value in point.items():
            if name != "steps" and not isnan(value):
                self._board.add_scalar(name, value, int(point["steps"]))

    def latest(self) -> dict[str, float]:
        return {name: values[-1] for name, values in self.history.items()}

    def draw(self) -> None:
        from spacegod_training.pictures import draw_curve

        self._board.flush()
        if self.history:
            draw_curve(self.history, self._run.curve)

    def close(self) -> None:
        self._board.close()
