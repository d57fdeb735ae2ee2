"""The driver: runs a batch of one task's episodes, and the seats that the caller does not hold."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from spacegod_env.core import posts
from spacegod_env.core.controllers import Crew, Memory, in_seats
from spacegod_env.core.dice import Dice
from spacegod_env.core.errors import SpaceGodError
from spacegod_env.core.frames import Frame, unbatched
from spacegod_env.core.kernels import compiled
from spacegod_env.core.params import Params, Tunable, is_traced, revise
from spacegod_env.core.posts import Staff
from spacegod_env.core.pytrees import pytree, select, static
from spacegod_env.core.rewards import Reward
from spacegod_env.core.roles import Seat
from spacegod_env.core.stages import fenced, only_if
from spacegod_env.core.task import Casting, Continuing, Shown, Standing, Station, Task, World

# A crew on the skill dial takes its skill from the param named after its option.
SKILLS = {
    "opponent_skill": Tunable("skill of a dialled `opponent=`", "", 0.0, 1.0),
    "allies_skill": Tunable("skill of dialled `allies=`", "", 0.0, 1.0),
}


@pytree
class State:
    """Everything that the next step needs. Every leaf has environments last."""

    world: World
    params: Params  # in force for this episode
    next_params: Params  # in force from the next reset
    dice: Dice  # (envs,) moves on once an episode, so a start does not depend on how the last one went
    steps: Array  # (envs,) int32 decisions so far
    standing: Standing  # as it was when the episode ended, if it has
    memory: dict[str, Memory]  # each crew's
    sight: dict[str, Array]  # each crew's observation: (features, its seats, envs)
    allowed: Array | None = None  # (levels, seats, envs) the mask on the next decision, if the seat has masking


@pytree
class Step:
    """What the caller's seats learn from a step."""

    observation: Array  # (envs, seats, features) of the new episode, where one was started
    final_observation: Array  # (envs, seats, features) before any reset
    reward: Array  # (envs, seats)
    reward_terms: dict[str, Array]  # (envs, seats) each; they add up to the reward
    terminated: Array  # (envs, seats) once, when the seat dies or the rules end the episode
    truncated: Array  # (envs, seats) once, when time runs out on a living seat
    alive: Array  # (envs, seats) before any reset
    done: Array  # (envs,)
    outcome: Array  # (envs, seats) 1 won, -1 lost, 0 drawn or undecided; for dead seats too
    action_mask: Array  # (envs, seats, actions), or every action's choices in a row when discrete
    global_state: Array  # (envs, features) at the same moment as `observation`


@dataclass(frozen=True)
class Billing:
    """How a task was asked for, which its replays record. No two differ, to JAX, so a new name compiles nothing."""

    task: str = field(compare=False)  # its id
    short: str = field(compare=False)
    options: dict[str, Any] = field(compare=False)  # those that shape its rules
    controllers: dict[str, str | list[str] | None] = field(compare=False)  # by option; None for an object

    def name(self, option: str) -> str:
        named = self.controllers.get(option) or option
        return " or ".join(named) if isinstance(named, list) else named


@pytree
class BatchedTask:
    """A task in pure JAX, as `spacegod_env.make` returns it. It is a pytree: only sizes recompile."""

    crews: dict[str, Crew]  # by option: "opponent", "allies"
    staff: Staff  # by option: "pilots", "captains"
    reward: Reward
    params: Params  # those that `reset` starts from
    rules: Task = static()
    seats: tuple[int, ...] = static()  # those that the caller holds
    num_envs: int = static()
    max_steps: int = static()
    discrete: bool = static()
    billing: Billing = static()

    @property
    def seat(self) -> Seat:
        return self.rules.seat

    @property
    def teams(self) -> tuple[int, ...]:
        """The side of each seat that the caller holds."""
        return tuple(self.rules.teams[seat] for seat in self.seats)

    @property
    def masked(self) -> bool:
        """Whether `Step.action_mask` can forbid anything."""
        return self.discrete and self.seat.masking is not None

    @compiled
    def reset(self, key: Array) -> tuple[State, Step]:
        return self.begin(fenced(Dice.deal)(Dice.from_key(key), "environments", self.num_envs))

    def begin(self, dice: Dice) -> tuple[State, Step]:
        """`reset`, from each environment's own dice."""
        return self.report(self._episode(self.params, dice, self.rules.begin(self.params, dice)))

    def step(self, state: State, actions: ArrayLike) -> tuple[State, Step]:
        """One decision for every seat. A finished episode starts again in the same step."""
        return self.renew(*self.advance(state, actions))

    def renew(self, state: State, played: Step) -> tuple[State, Step]:
        """What `step` adds to `advance`."""
        state, fresh = self.restart(state, played.done)
        return state, replace(
            played, observation=fresh.observation, action_mask=fresh.action_mask, global_state=fresh.global_state
        )

    @compiled
    def advance(self, state: State, actions: ArrayLike) -> tuple[State, Step]:
        """The same step with no reset. A finished episode stays `done`, keeps its outcome and pays nothing."""
        orders, memory = self._orders(state, actions)
        turn = state.world, {option: state.memory[option] for option in self.staff}
        world, staff = posts.play_with_staff(self.rules, orders, self.staff, turn, state.steps, state.params)
        if isinstance(self.rules, Continuing):
            world = select(state.standing.over, state.world, world)  # what carries over is settled at the end
        terms = self.reward.terms(self.rules, state.world, world, state.params)
        steps = state.steps + 1
        standing, terminated, truncated = self._judge(state.standing, self.rules.standing(world), steps)
        playing = state.standing.alive & ~state.standing.over
        terms = {name: jnp.where(playing, term, 0.0) for name, term in terms.items()}
        state, step = self.report(replace(state, world=world, steps=steps, standing=standing, memory=memory | staff))
        return state, replace(
            step,
            reward=self._held(reduce(jnp.add, terms.values())),
            reward_terms={name: self._held(term) for name, term in terms.items()},
            terminated=self._held(terminated),
            truncated=self._held(truncated),
        )

    @compiled
    def play_beat(self, state: State, beat: ArrayLike, hands: ArrayLike) -> State:
        """One decision of the quickest role, so that someone can sit in on any seat or post. It pays no reward.

        Every seat must have a crew. `beat` counts from 0 through a decision of the task's own role, and all of them
        in turn come to one `advance`. `hands` is `hands_shape`, and overrules a crew that decides, except where NaN.
        """
        rules, params, every = self.rules, state.params, posts.beats_in(self.rules, self.rules)
        stations, options = posts.stations_of(rules), [None, *posts.posts_of(rules)]
        rows = jnp.split(jnp.asarray(hands), np.cumsum([len(station.teams) for station in stations[:-1]]), axis=1)

        def decide(option: str | None, actions: Array, turn: posts.Turn) -> posts.Turn:
            if option is not None:
                return posts.decide(rules, option, self.staff, params, turn, actions.T)
            orders, memory = self._orders(state, actions)
            return rules.play(turn[0], orders, params), turn[1] | memory

        turn, beats = (state.world, state.memory), state.steps * every + beat
        roles = sorted(zip(stations, options, rows, strict=True), key=lambda each: -each[0].seat.role.ticks)
        for station, option, own in roles:
            decision = partial(decide, option, own[..., : len(station.seat.action)])
            turn = posts.when_due(beats, posts.beats_in(station, rules), decision, turn)
        last = jnp.equal(beat, every - 1)
        judged, _, _ = self._judge(state.standing, rules.standing(turn[0]), state.steps + 1)
        standing = select(last, judged, state.standing)
        return self.report(replace(state, world=turn[0], memory=turn[1], steps=state.steps + last, standing=standing))[
            0
        ]

    @compiled
    def restart(self, state: State, which: ArrayLike, afresh: ArrayLike = False) -> tuple[State, Step]:
        """Start a new episode in the environments marked in `which`, (envs,).

        Where `afresh`, nothing carries over from the last episode, not even a rating.
        """

        def begin_again(episode: State) -> State:
            params, dice = state.next_params, episode.dice
            if isinstance(self.rules, Continuing):
                world = self.rules.resume(episode.world, afresh, params, dice)
            else:
                world = self.rules.begin(params, dice)
            return select(which, replace(self._episode(params, dice, world), next_params={}), episode)

        episode = only_if(jnp.any(which), begin_again, replace(state, next_params={}, sight={}, allowed=None))
        return self.report(replace(episode, next_params=state.next_params))

    @jax.jit
    def sample_actions(self, key: Array) -> Array:
        """Uniformly random actions for the caller's seats, masked or not."""
        draws = Dice.from_key(key).uniforms("actions", self.action_shape[::-1]).T
        if self.discrete:
            return (draws * jnp.broadcast_to(np.array(self.seat.choices), draws.shape)).astype(jnp.int32)
        return 2 * draws - 1

    def as_actions(self, settings: Array) -> Array:
        """A controller's settings (..., actions), in the form that `step` takes."""
        return self.seat.to_discrete(settings) if self.discrete else settings

    def with_params(self, state: State, params: Mapping[str, Any]) -> State:
        """Change tunables, for each environment from its next reset. Others keep their values."""
        return replace(state, next_params=self.revised(state.next_params, params))

    def revised(self, params: Params, changes: Mapping[str, Any]) -> Params:
        params = revise(
            params, changes, {**self.rules.tunables, **SKILLS, **posts.skills(self.rules)}, self.rules.teams
        )
        if not is_traced(params):
            self.rules.check({name: np.asarray(value) for name, value in params.items()})
        return params

    @property
    def action_shape(self) -> tuple[int, int, int]:
        return self.num_envs, len(self.seats), len(self.seat.action)

    @property
    def hands_shape(self) -> tuple[int, int, int]:
        """Environments; the task's seats and then each post's; the actions of the role that has most."""
        stations = posts.stations_of(self.rules)
        return self.num_envs, sum(len(each.teams) for each in stations), max(len(each.seat.action) for each in stations)

    def frame(self, state: State, beat: ArrayLike = 0) -> Frame:
        """Of a batch of one, in a task that is `Shown`, so many beats into a decision."""
        rules, world, standing, staffed = self.rules, state.world, unbatched(state.standing), posts.posts_of(self.rules)
        assert isinstance(rules, Shown)

        def readings(station: Station) -> Array:
            scales = np.array([entry.scale for entry in station.seat.observation.fields], np.float32)
            return posts.observation(station, world, state.params)[..., 0].T * scales

        # A post's seats share the outcome of their side's first seat.
        fellows = [rules.teams.index(team) for post in staffed.values() for team in post.teams]
        return Frame(
            **vars(unbatched(rules.stage(world, state.params))),
            seconds=state.steps[0] * self.seat.role.period + beat * posts.quickest(rules).period,
            over=standing.over,
            playing=jnp.concatenate([standing.alive, *(post.on_duty(world)[:, 0] for post in staffed.values())]),
            outcome=jnp.concatenate([standing.outcome, standing.outcome[np.array(fellows, np.int32)]]),
            readings=readings(rules),
            posts={option: readings(post) for option, post in staffed.items()},
        )

    def _episode(self, params: Params, dice: Dice, world: World) -> State:
        return State(
            world=world,
            params=params,
            next_params=params,
            dice=dice.next(),
            steps=jnp.zeros(dice.count.shape, jnp.int32),
            standing=self.rules.standing(world),
            memory={option: crew.start(dice) for option, crew in self.crews.items()}
            | {option: [crew.start(dice.next()) for crew in crews] for option, crews in self.staff.items()},
            sight={},
        )

    def _orders(self, state: State, actions: ArrayLike) -> tuple[list[Array], dict[str, Memory]]:
        """Every seat's orders, from the caller and the crews."""
        shape = (*state.steps.shape, *self.action_shape[1:])
        if jnp.shape(actions) != shape:
            raise SpaceGodError(
                f"actions must have shape (envs, seats, actions), here {shape}, not {jnp.shape(actions)}"
            )
        settings = self.seat.from_discrete(actions) if self.discrete else jnp.asarray(actions, jnp.float32)
        given, memory = dict[tuple[int, ...], Array](), {}
        for option, crew in self.crews.items():
            skill = state.params.get(f"{option}_skill")
            if skill is not None and option == "opponent" and isinstance(self.rules, Casting):
                skill = self.rules.skills(state.world, skill)
            given[crew.seats], memory[option] = crew.act(state.memory[option], state.sight[option], skill)
        sits_in = any(seat in self.seats for seats in given for seat in seats)
        given = posts.overruled(given, settings.T) if sits_in else given | {self.seats: settings.T}
        orders = posts.merge_orders(given, state.standing.alive)
        return orders if state.allowed is None else fenced(self.seat.permitted)(orders, state.allowed), memory

    @fenced
    def _judge(self, before: Standing, now: Standing, steps: Array) -> tuple[Standing, Array, Array]:
        """The standing to keep, and the seats that terminate and that are truncated."""
        playing = before.alive & ~before.over
        terminated = playing & (now.over | ~now.alive)
        out_of_time = steps >= self.max_steps
        # With all of the caller's seats dead there is nothing left for it to do or earn.
        abandoned = ~in_seats(now.alive, self.seats).any(axis=0)
        # Its seats have then lost, however their side might have fared.
        outcome = jnp.where(abandoned & ~now.over & ~now.alive & (now.outcome == 0), -1.0, now.outcome)
        now = replace(now, outcome=outcome, over=now.over | out_of_time | abandoned)
        return select(before.over, before, now), terminated, playing & ~terminated & out_of_time

    def report(self, state: State) -> tuple[State, Step]:
        """Observe a state, for the crews and for the caller."""
        seen = posts.observation(self.rules, state.world, state.params)
        observation = self._held(seen)
        overview = jnp.stack(self.rules.overview.write(self.rules.survey(state.world, state.params))).T
        envs, seats = observation.shape[:2]
        nothing, no = jnp.zeros((envs, seats), jnp.float32), jnp.zeros((envs, seats), bool)
        choices = sum(self.seat.choices) if self.discrete else len(self.seat.action)
        allowed = None if self.seat.masking is None else self.seat.mask(seen)
        mask = self._held(allowed) if self.discrete and allowed is not None else jnp.ones((envs, seats, choices), bool)
        step = Step(
            observation=observation,
            final_observation=observation,
            reward=nothing,
            reward_terms=dict.fromkeys(self.reward.weights or ["custom"], nothing),
            terminated=no,
            truncated=no,
            alive=self._held(state.standing.alive),
            done=state.standing.over,
            outcome=self._held(state.standing.outcome),
            action_mask=mask,
            global_state=overview.reshape(envs, -1),
        )
        sight = {option: in_seats(seen, crew.seats) for option, crew in self.crews.items()}
        return replace(state, sight=sight, allowed=allowed), step

    def _held(self, values: Array) -> Array:
        """From (..., all seats, envs) to (envs, the caller's seats, ...)."""
        return in_seats(values, self.seats).T
