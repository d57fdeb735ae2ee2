"""A plain multi-layer perceptron."""

from collections.abc import Sequence
from itertools import pairwise

import jax
import jax.numpy as jnp
from jax import Array

from spacegod_env.core.pytrees import pytree


@pytree
class Network:
    weights: list[Array]  # (inputs, outputs) for each layer
    biases: list[Array]  # (outputs,)

    @staticmethod
    def untrained(key: Array, sizes: Sequence[int], last_gain: float) -> "Network":
        shapes = list(pairwise(sizes))
        gains = [1.0] * (len(shapes) - 1) + [last_gain]
        return Network(
            weights=[
                jax.random.normal(key, shape) * gain * shape[0] ** -0.5
                for key, shape, gain in zip(jax.random.split(key, len(shapes)), shapes, gains, strict=True)
            ],
            biases=[jnp.zeros(outputs) for _, outputs in shapes],
        )

    def __call__(self, values: Array) -> Array:
        for weight, bias in zip(self.weights[:-1], self.biases[:-1], strict=True):
            values = jnp.tanh(_layer(values, weight, bias))
        return _layer(values, self.weights[-1], self.biases[-1])


def _layer(values: Array, weight: Array, bias: Array) -> Array:
    sums = values @ weight
    return sums + jnp.broadcast_to(bias, sums.shape)
