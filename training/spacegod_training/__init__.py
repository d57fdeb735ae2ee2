"""Training and evaluation: `spacegod_training.training.train` and `spacegod_training.evaluation.evaluate`."""
