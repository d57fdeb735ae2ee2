"""PPO with a fading imitation loss. One update, rollout included, is one compiled program.

Several seats share one actor and one critic, and the critic also sees the global state (MAPPO).
"""

from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array
from jax.flatten_util import ravel_pytree

from spacegod_env.core.controllers import Crew, Memory, in_seats
from spacegod_env.core.driver import BatchedTask, State, Step
from spacegod_env.core.pytrees import pytree, select
from spacegod_training.cores import AXIS
from spacegod_training.policy import Policy
from spacegod_training.recipe import Recipe

PER_EPISODE = ("score", "return", "length")  # figures that an update sums over the episodes that ended


@pytree
class Learner:
    """The same on every device."""

    policy: Policy
    optimiser: optax.OptState
    updates: Array  # () int32


@pytree
class Classroom:
    """Split between the devices: every leaf has environments last."""

    state: State
    observation: Array  # (features, seats, envs)
    global_state: Array | None  # (features, envs); None unless the critic is centralised
    teacher_memory: Memory
    earned: Array  # (envs,) a seat's mean reward so far in this episode


@pytree
class Lesson:
    """What the learner saw and did: (rollout, envs, seats, ...)."""

    playing: Array  # a seat that is dead or empty teaches nothing
    observation: Array
    global_state: Array | None  # has no seat axis
    action: Array
    log_probability: Array
    taught: Array | None  # what the teacher would have done
    reward: Array
    terminated: Array
    truncated: Array


def optimiser(recipe: Recipe) -> optax.GradientTransformation:
    steps = min(recipe.updates * recipe.epochs * recipe.minibatches, 2**31 - 1)
    rate = optax.linear_schedule(recipe.learning_rate, 0.0, steps)
    return optax.chain(optax.clip_by_global_norm(recipe.max_gradient), optax.adam(rate, eps=1e-5))


def begin(recipe: Recipe, task: BatchedTask, teacher: Crew | None, key: Array) -> tuple[Learner, Classroom]:
    policy_key, task_key = jax.random.split(key)
    policy = Policy.untrained(policy_key, task, recipe)
    state, step = task.reset(task_key)
    memory = None if teacher is None else teacher.start(state.dice)
    return (
        Learner(policy, optimiser(recipe).init(ravel_pytree(policy)[0]), jnp.int32(0)),
        Classroom(state, *_seen(step, policy), memory, jnp.zeros(task.num_envs, jnp.float32)),
    )


def _seen(step: Step, policy: Policy) -> tuple[Array, Array | None]:
    return step.observation.T, None if policy.briefing is None else step.global_state.T


def update(
    recipe: Recipe, task: BatchedTask, teacher: Crew | None, key: Array, learner: Learner, room: Classroom
) -> tuple[Learner, Classroom, dict[str, Array]]:
    """Play a rollout and learn from it, on one device of the mesh. Also returns figures for the log."""
    key = jax.random.fold_in(jax.random.fold_in(key, learner.updates), jax.lax.axis_index(AXIS))
    play_key, learn_key = jax.random.split(key)
    room, lesson, totals = play(task, teacher, learner.policy, room, jax.random.split(play_key, recipe.rollout))
    last = jax.tree.map(lambda seen: seen.T[None], (room.observation, room.global_state))
    values = jnp.concatenate(
        [learner.policy.value(lesson.observation, lesson.global_state), learner.policy.value(*last)]
    )
    advantage = advantages(lesson, values, recipe)
    learner, losses = learn(recipe, learner, (lesson, advantage, advantage + values[:-1]), learn_key)
    return learner, room, jax.lax.psum(totals, AXIS) | jax.lax.pmean(losses, AXIS)


def play(
    task: BatchedTask, teacher: Crew | None, policy: Policy, room: Classroom, keys: Array
) -> tuple[Classroom, Lesson, dict[str, Array]]:
    def decide(room: Classroom, key: Array) -> tuple[Classroom, Any]:
        choices = policy.choices(room.observation.T)
        action = choices.sample(key)
        state, step = task.step(room.state, action)
        taught, memory = None, None
        if teacher is not None:
            settings, memory = teacher.act(room.teacher_memory, room.observation)
            taught = task.as_actions(settings.T)
            memory = select(step.done, teacher.start(state.dice), memory)
        lesson = Lesson(
            playing=in_seats(room.state.standing.alive, task.seats).T,
            observation=room.observation.T,
            global_state=None if room.global_state is None else room.global_state.T,
            action=action,
            log_probability=choices.log_probability(action),
            taught=taught,
            reward=step.reward,
            terminated=step.terminated,
            truncated=step.truncated,
        )
        earned = room.earned + step.reward.mean(axis=1)
        ended = {
            "episodes": jnp.ones_like(earned),
            "score": (step.outcome[:, 0] + 1) / 2,
            "return": earned,
            "length": room.state.steps + 1.0,
        }
        totals = {name: jnp.where(step.done, value, 0.0) for name, value in ended.items()}
        return Classroom(state, *_seen(step, policy), memory, jnp.where(step.done, 0.0, earned)), (lesson, totals)

    room, (lesson, totals) = jax.lax.scan(decide, room, keys)
    return room, lesson, jax.tree.map(jnp.sum, totals)


def advantages(lesson: Lesson, values: Array, recipe: Recipe) -> Array:
    """Generalised advantage estimation. `values` has one more row than the lesson."""
    # A time limit is not a death. The value one decision earlier stands in for that of the last state.
    ahead = jnp.where(lesson.terminated, 0.0, jnp.where(lesson.truncated, values[:-1], values[1:]))
    surprise = lesson.reward + recipe.discount * ahead - values[:-1]
    carries = jnp.where(lesson.terminated | lesson.truncated, 0.0, recipe.discount * recipe.gae_lambda)

    def back(later: Array, now: tuple[Array, Array]) -> tuple[Array, Array]:
        advantage = now[0] + now[1] * later
        return advantage, advantage

    return jax.lax.scan(back, jnp.zeros_like(values[0]), (surprise, carries), reverse=True)[1]


def learn(
    recipe: Recipe, learner: Learner, data: tuple[Lesson, Array, Array], key: Array
) -> tuple[Learner, dict[str, Array]]:
    imitation = recipe.imitation_weight * jnp.maximum(
        1 - learner.updates * (recipe.steps_per_update / recipe.imitation_steps), 0.0
    )

    def descend(learner: Learner, moments: Array) -> tuple[Learner, dict[str, Array]]:
        batch = jax.tree.map(lambda values: values[moments].reshape(-1, *values.shape[2:]), data)
        gradient, losses = jax.grad(loss, has_aux=True)(learner.policy, *batch, imitation, recipe)
        # As one vector, the devices meet once for each step and the optimiser is one pass.
        weights, unravel = ravel_pytree(learner.policy)
        gradient = jax.lax.pmean(ravel_pytree(gradient)[0], AXIS)
        change, state = optimiser(recipe).update(gradient, learner.optimiser)
        return replace(learner, policy=unravel(weights + change), optimiser=state), losses

    # A minibatch is a few moments of every environment: shuffling whole rows costs next to nothing.
    order = jax.random.permutation(key, jnp.tile(jnp.arange(recipe.rollout), (recipe.epochs, 1)), 1, independent=True)
    learner, losses = jax.lax.scan(descend, learner, order.reshape(recipe.epochs * recipe.minibatches, -1))
    return replace(learner, updates=learner.updates + 1), jax.tree.map(jnp.mean, losses)


def loss(
    policy: Policy, lesson: Lesson, advantage: Array, target: Array, imitation: Array, recipe: Recipe
) -> tuple[Array, dict[str, Array]]:
    choices = policy.choices(lesson.observation)
    # Bounded, since imitation can move the policy far in one update.
    ratio = jnp.exp(jnp.minimum(choices.log_probability(lesson.action) - lesson.log_probability, 2.0))
    share = lesson.playing / jnp.maximum(lesson.playing.sum(), 1)
    advantage -= (share * advantage).sum()
    advantage /= jnp.sqrt((share * advantage**2).sum()) + 1e-8
    losses = {
        "policy_loss": -jnp.minimum(ratio * advantage, jnp.clip(ratio, 1 - recipe.clip, 1 + recipe.clip) * advantage),
        "value_loss": (policy.value(lesson.observation, lesson.global_state) - target) ** 2,
        "entropy": choices.entropy(),
        "imitation_loss": jnp.zeros_like(share) if lesson.taught is None else choices.distance_from(lesson.taught),
    }
    losses = {name: (share * each).sum() for name, each in losses.items()}
    total = losses["policy_loss"] + recipe.value_weight * losses["value_loss"]
    return total - recipe.entropy_weight * losses["entropy"] + imitation * losses["imitation_loss"], losses
