"""PPO with a fading imitation loss. A rollout is one compiled program, and learning from it another.

Several seats share one actor and one critic, and the critic may also see the global state (MAPPO).
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from jax.flatten_util import ravel_pytree

from spacegod_env.core.controllers import Memory, in_seats
from spacegod_env.core.driver import State
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.stages import only_if
from spacegod_training.cores import AXIS
from spacegod_training.drills import Drill, Sight
from spacegod_training.policy import Policy
from spacegod_training.recipe import Recipe

PER_EPISODE = ("score", "return", "length")  # figures that a rollout sums over the episodes that ended


@pytree
class Learner:
    """The same on every device."""

    policy: Policy
    optimiser: optax.OptState


@pytree
class Classroom:
    """Split between the devices: every leaf has environments last."""

    state: State
    sight: Sight
    memory: Memory  # the drill's
    earned: Array  # (envs,) a seat's mean reward so far in this episode


@pytree
class Lesson:
    """What the learner saw and did, and how it turned out: (rollout, envs, seats, ...)."""

    playing: Array  # a seat that is dead or empty teaches nothing
    sight: Sight  # its global state has no seat axis
    action: Array
    log_probability: Array
    advantage: Array
    target: Array  # for the critic


@pytree
class Schedule:
    """The figures that change as a run goes on."""

    rate: Array | np.floating
    imitation: Array | np.floating  # weights in the loss
    entropy: Array | np.floating

    @staticmethod
    def at(update: int, recipe: Recipe, exploiting: bool) -> "Schedule":
        done, taught = update / recipe.updates, update * recipe.steps_per_update / recipe.imitation_steps
        return Schedule(
            rate=np.float32(recipe.learning_rate * (0.5 if exploiting else 1 - done)),
            imitation=np.float32(recipe.imitation_weight * max(1 - taught, 0.0)),
            entropy=np.float32(recipe.entropy_weight * (1 - (1 - recipe.entropy_kept) * (1 if exploiting else done))),
        )


def optimiser(recipe: Recipe) -> optax.GradientTransformation:
    return optax.chain(optax.clip_by_global_norm(recipe.max_gradient), optax.scale_by_adam(eps=1e-5))


def enrol(recipe: Recipe, policy: Policy) -> Learner:
    return Learner(policy, optimiser(recipe).init(ravel_pytree(policy)[0]))


def begin(drill: Drill, key: Array) -> Classroom:
    state, step = drill.task.reset(key)
    return Classroom(state, *drill.look(drill.start(state), state, step), jnp.zeros(len(state.steps), jnp.float32))


def play(
    recipe: Recipe, rated: Callable[[State], Array], drill: Drill, policy: Policy, room: Classroom, key: Array
) -> tuple[Classroom, Lesson, dict[str, Array]]:
    """A rollout on one device of the mesh, and (1, envs) sums for the log. The score is also summed where `rated`."""
    task = drill.task

    def decide(room: Classroom, key: Array) -> tuple[Classroom, Any]:
        sight = _by_seat(room.sight)
        choices = policy.choices(sight.observation)
        action = choices.sample(key)
        actions, cost, memory = drill.act(room.memory, room.state, action)
        state, step = task.step(room.state, actions)
        memory = only_if(step.done.any(), lambda memory: select(step.done, drill.start(state), memory), memory)
        playing = in_seats(room.state.standing.alive, task.seats).T
        earned, score = room.earned + step.reward.mean(axis=1), (step.outcome[:, 0] + 1) / 2
        ended: dict[str, Any] = {"episodes": 1.0, "score": score, "return": earned, "length": room.state.steps + 1.0}
        ended |= {"rated": rated(room.state), "rated_score": score * rated(room.state)}
        totals = {name: jnp.where(step.done, value, 0.0) for name, value in ended.items()}
        after = Classroom(state, *drill.look(memory, state, step), jnp.where(step.done, 0.0, earned))
        outcome = step.reward - cost, step.terminated, step.truncated
        return after, ((playing, sight, action, choices.log_probability(action)), outcome, totals)

    keys = jax.random.split(jax.random.fold_in(key, jax.lax.axis_index(AXIS)), recipe.rollout)
    room, ((playing, sight, action, likelihood), (reward, terminated, truncated), totals) = jax.lax.scan(
        decide, room, keys
    )
    sights = sight, jax.tree.map(lambda leaf: leaf[None], _by_seat(room.sight))
    values = jnp.concatenate([policy.value(each.observation, each.global_state) for each in sights])
    advantage = advantages(reward, terminated, truncated, values, recipe)
    lesson = Lesson(playing, sight, action, likelihood, advantage, advantage + values[:-1])
    return room, lesson, jax.tree.map(lambda each: each.sum(axis=0, keepdims=True), totals)


def _by_seat(sight: Sight) -> Sight:
    turned: Sight = jax.tree.map(jnp.transpose, sight)
    return turned


def advantages(reward: Array, terminated: Array, truncated: Array, values: Array, recipe: Recipe) -> Array:
    """Generalised advantage estimation. `values` has one more row than the rest."""
    # A time limit is not a death. The value one decision earlier stands in for that of the last state.
    ahead = jnp.where(terminated, 0.0, jnp.where(truncated, values[:-1], values[1:]))
    surprise = reward + recipe.discount * ahead - values[:-1]
    carries = jnp.where(terminated | truncated, 0.0, recipe.discount * recipe.gae_lambda)

    def back(later: Array, now: tuple[Array, Array]) -> tuple[Array, Array]:
        advantage = now[0] + now[1] * later
        return advantage, advantage

    return jax.lax.scan(back, jnp.zeros_like(values[0]), (surprise, carries), reverse=True)[1]


def learn(
    recipe: Recipe, learner: Learner, lessons: list[Lesson], schedule: Schedule, key: Array
) -> tuple[Learner, dict[str, Array]]:
    """The gradient steps for one rollout in each room, on one device of the mesh. Also returns the losses."""
    lesson = lessons[0] if len(lessons) == 1 else jax.tree.map(_side_by_side, *lessons)

    def descend(learner: Learner, moments: Array) -> tuple[Learner, dict[str, Array]]:
        batch = jax.tree.map(lambda values: values[moments].reshape(-1, *values.shape[2:]), lesson)
        gradient, losses = jax.grad(loss, has_aux=True)(learner.policy, batch, schedule, recipe)
        # As one vector, the devices meet once for each step and the optimiser is one pass.
        weights, unravel = ravel_pytree(learner.policy)
        gradient = jax.lax.pmean(ravel_pytree(gradient)[0], AXIS)
        change, state = optimiser(recipe).update(gradient, learner.optimiser)
        return replace(learner, policy=unravel(weights - schedule.rate * change), optimiser=state), losses

    # A minibatch is a few moments of every environment: shuffling whole rows costs next to nothing.
    key = jax.random.fold_in(key, jax.lax.axis_index(AXIS))
    order = jax.random.permutation(key, jnp.tile(jnp.arange(recipe.rollout), (recipe.epochs, 1)), 1, independent=True)
    learner, losses = jax.lax.scan(descend, learner, order.reshape(recipe.epochs * recipe.minibatches, -1))
    return learner, jax.lax.pmean(jax.tree.map(jnp.mean, losses), AXIS)


def _side_by_side(*rooms: Array) -> Array:
    """Rooms may differ in their seats, so each seat becomes an environment of its own."""
    return jnp.concatenate([values.reshape(len(values), -1, 1, *values.shape[3:]) for values in rooms], axis=1)


def loss(policy: Policy, lesson: Lesson, schedule: Schedule, recipe: Recipe) -> tuple[Array, dict[str, Array]]:
    sight = lesson.sight
    choices = policy.choices(sight.observation)
    # Bounded, since imitation can move the policy far in one update.
    ratio = jnp.exp(jnp.minimum(choices.log_probability(lesson.action) - lesson.log_probability, 2.0))
    share = lesson.playing / jnp.maximum(lesson.playing.sum(), 1)
    advantage = lesson.advantage - (share * lesson.advantage).sum()
    advantage /= jnp.sqrt((share * advantage**2).sum()) + 1e-8
    losses = {
        "policy_loss": -jnp.minimum(ratio * advantage, jnp.clip(ratio, 1 - recipe.clip, 1 + recipe.clip) * advantage),
        "value_loss": (policy.value(sight.observation, sight.global_state) - lesson.target) ** 2,
        "entropy": choices.entropy(),
        "imitation_loss": jnp.zeros_like(share) if sight.taught is None else choices.distance_from(sight.taught),
    }
    total = losses["policy_loss"] + recipe.value_weight * losses["value_loss"] - schedule.entropy * losses["entropy"]
    total += (schedule.imitation + (0.0 if sight.habit is None else sight.habit)) * losses["imitation_loss"]
    return (share * total).sum(), {name: (share * each).sum() for name, each in losses.items()}
