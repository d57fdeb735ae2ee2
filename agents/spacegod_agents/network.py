"""A plain multi-layer perceptron."""

from collections.abc import Callable, Sequence
from dataclasses import field
from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.pytrees import pytree

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "tanh": jnp.tanh,
    "relu": lambda sums: jnp.maximum(sums, 0.0),
    "leakyrelu": lambda sums: jnp.maximum(sums, 0.01 * sums),
    "elu": lambda sums: jnp.maximum(sums, 0.0) + jnp.exp(jnp.minimum(sums, 0.0)) - 1,
    "silu": lambda sums: 0.5 * sums * (1 + jnp.tanh(0.5 * sums)),
    "gelu": lambda sums: 0.5 * sums * (1 + jax.lax.erf(sums * 0.5**0.5)),
}


@pytree
class Network:
    weights: list[Array]  # (inputs, outputs) for each layer
    biases: list[Array]  # (outputs,)
    activation: str = field(default="tanh", metadata={"static": True})  # of the hidden layers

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

    def checked(self) -> "Network":
        """Refuse weights from a file that are not a network."""
        sizes = [len(self.weights[0]), *map(len, self.biases)]
        if [weight.shape for weight in self.weights] != list(pairwise(sizes)) or self.activation not in ACTIVATIONS:
            raise SpaceGodError("its layers do not fit together")
        if not all(np.isfinite(part).all() for part in self.weights + self.biases):
            raise SpaceGodError("its weights are not all finite")
        return self

    def __call__(self, values: Array) -> Array:
        for weight, bias in zip(self.weights[:-1], self.biases[:-1], strict=True):
            values = ACTIVATIONS[self.activation](_layer(values, weight, bias))
        return _layer(values, self.weights[-1], self.biases[-1])


def _layer(values: Array, weight: Array, bias: Array) -> Array:
    sums = values @ weight
    return sums + jnp.broadcast_to(bias, sums.shape)
