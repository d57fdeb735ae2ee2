"""Any controller, called from NumPy on one observation."""

import secrets
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from spacegod_env.api.controllers import Holder, find_controller
from spacegod_env.api.hosted import Hosted, raise_faults
from spacegod_env.api.making import make_every_seat
from spacegod_env.api.outlets import OUTLETS
from spacegod_env.api.packing import Packed, pack
from spacegod_env.core.controllers import Controller, Memory
from spacegod_env.core.dice import Dice, seed_words
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.kernels import compiled
from spacegod_env.core.pytrees import pytree, static
from spacegod_env.core.roles import Seat

# An environment's options that mean nothing to a controller.
ADAPTER_OPTIONS = {"reward_terms", "autoreset_mode", "max_episode_steps", "max_cycles", "num_envs", *OUTLETS}


@pytree
class Player:
    controller: Controller
    seat: Seat = static()
    discrete: bool = static()


class Predictor(Holder):
    """`controller` is the pure controller itself, for use under JAX."""

    def __init__(self, choice: object, task: str, seed: int | None = None, **options: Any) -> None:
        batch = make_every_seat(task, 1, **{key: value for key, value in options.items() if key not in ADAPTER_OPTIONS})
        self.controller = find_controller(choice, batch.rules, batch.discrete)
        self._shape, self._batch = (len(batch.seat.observation),), batch
        player = Player(self.controller, batch.seat, batch.discrete)
        self._player = pack(jax.device_put(player, jax.local_devices(backend="cpu")[0]))
        self._seed, self._episodes = secrets.randbits(64) if seed is None else seed, 0

    def predict(self, observation: np.ndarray, memory: Memory = None) -> tuple[np.ndarray, Memory]:
        """The action and the memory to pass next time. Pass None at the start of each episode."""
        try:
            observation = np.asarray(observation, np.float32)
        except (TypeError, ValueError):
            raise SpaceGodError(f"predict takes one observation of shape {self._shape}, and no info") from None
        if observation.shape != self._shape:
            raise SpaceGodError(f"predict takes one observation of shape {self._shape}, not {observation.shape}")
        if not np.isfinite(observation).all():
            raise SpaceGodError("an observation must be finite")
        if isinstance(self.controller, Hosted):
            seat = self._batch.seat
            mask = np.ones(len(seat.action), bool) if seat.masking is None else seat.mask(jnp.asarray(observation))
            answer, memory = self.controller.host.ask(observation, memory, self._next_key(memory), np.array(mask))
            if self.controller.host.discrete:
                return answer.astype(np.int32), memory
            return np.array(self._batch.as_actions(jnp.asarray(answer))), memory
        if not isinstance(memory, Packed | None):
            raise SpaceGodError("memory must be None, or the second thing that predict returned")
        if memory is None:
            memory = _start(self._player, Dice(*self._next_key(memory)))
        action, memory = _act(self._player, memory, observation)
        answer = np.array(action)
        raise_faults()
        return answer, memory

    def _next_key(self, memory: Memory) -> np.ndarray:
        """Two words, which change with each new episode."""
        self._episodes += memory is None
        return seed_words(self._seed, f"controller {self._episodes}")


@jax.jit
def _start(player: Packed[Player], dice: Dice) -> Packed[Memory]:
    memory: Packed[Memory] = pack(player.unpack().controller.start(dice.key()))
    return memory


@compiled
def _act(packed: Packed[Player], memory: Packed[Memory], observation: np.ndarray) -> tuple[Array, Packed[Memory]]:
    player = packed.unpack()
    seen = jnp.asarray(observation)
    action, remembered = player.controller.act(memory.unpack(), seen, player.seat.mask(seen))
    return player.seat.to_discrete(action) if player.discrete else action, pack(remembered)
