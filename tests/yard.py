"""Warships set up by hand. A yard holds one of everything, so that its few programs serve every test."""

from dataclasses import replace
from functools import cache, cached_property, partial

import jax
import numpy as np

import spacegod_env
from rigs import EAST, KEY, WEST, xyz
from spacegod_env.broadside import battle, fates, hardpoints
from spacegod_env.broadside.designs import POLES
from spacegod_env.broadside.outfitting import designs_of
from spacegod_env.core import posts
from spacegod_env.core.controllers import Crew
from spacegod_env.core.dice import Dice

PATCH = {name: row for row, name in enumerate(POLES)}
HOLD, AT_WILL, VOLLEY = -1, 0, 1
STOP, HALF, FULL, FLANK = -0.65, 0, 0.5, 1
# What a ship does unless it is told otherwise: it lies still and fires nothing.
QUIET = {"helm_telegraph": STOP} | {f"guns_{group}": HOLD for group in ("heavy", "light", "others", "launchers")}
FIRE = {"guns_heavy": AT_WILL, "guns_light": AT_WILL}
SCRIPTED = "scripted"
# On a proving ground no gun misses, nothing is shot down, mended or regrown, and nobody gives up.
PROVING = {"gun_accuracy": 100, "defence_fire": 0, "repair_rate": 0, "regrowth": 0, "temperament": 2}
HULK = {"hull": 1e6, "shield": 0}  # a target that lasts
WALL = {"shield": 6e6}  # one that nothing gets through to
LOADOUTS = {
    "lancer": {"like": "battleship", "yard": 2, "sockets": {"ventral_spine": "tachyon_lance"}},
    "raider": {"like": "destroyer", "sockets": {"rack": "boarding_pods"}, "add": ["marine_habitat", "assault_bay"]},
}


def design(like, **loadout):
    return designs_of({"refit": {"like": like, **loadout}})["refit"]


def turned(axis, degrees):
    """An attitude, turned from facing east about the x (roll), y (pitch) or z (yaw) axis."""
    half = np.radians(degrees) / 2
    return np.cos(half), *(np.sin(half) * (axis == name) for name in "xyz")


def each(*values):
    """One for each environment, repeated to fill them."""
    return np.resize(values, ENVS)


def bearing(degrees, metres):
    """A place on the level, so many degrees to starboard of east."""
    return metres * np.cos(np.radians(degrees)), metres * np.sin(np.radians(degrees)), 0


def seconds_of(happened):
    """The seconds, counted from 0, in which something happened."""
    return list(np.flatnonzero(happened))


class Yard:
    def __init__(self, blue, red, envs, **options):
        loadouts = {name: loadout for name, loadout in LOADOUTS.items() if name in blue + red}
        self.envs, self.options = envs, {"blue": blue, "red": red, "loadouts": loadouts, **options}

    @cached_property
    def task(self):
        task = spacegod_env.make("fleet-battle", self.envs, **self.options)
        return replace(task, rules=task.rules.logged())

    @property
    def fleets(self):
        return self.task.rules.fleets

    @cached_property
    def dice(self):
        return Dice.from_key(KEY).deal("environments", self.envs)

    @cached_property
    def begin(self):
        def begin(params, dice):
            memory = {name: [crew.start(dice) for crew in crews] for name, crews in self.task.staff.items()}
            return self.task.rules.begin(params, dice), memory

        return jax.jit(begin)

    @cached_property
    def keep_watch(self):
        return jax.jit(lambda world, params: battle.keep_watch(world, self.fleets, params))

    @cached_property
    def play(self):
        def play(turn, orders, params):
            orders = posts.merge_orders({tuple(range(orders.shape[1])): orders}, turn[0].in_action)
            return posts.play_with_staff(self.task.rules, orders, self.task.staff, turn, None, params)

        return jax.jit(play)

    @cached_property
    def observe(self):
        return jax.jit(partial(posts.observation, self.task.rules))

    @cached_property
    def captains(self):
        rules = self.task.rules
        return Crew(rules.doctrine(1.0), rules.seat, self.task.seats)

    @cached_property
    def standing(self):
        return jax.jit(self.task.rules.standing)

    @cached_property
    def account(self):
        return jax.jit(self.task.rules.account)


start, act = jax.jit(Crew.start), jax.jit(Crew.act)
LINE = "cruiser, 2 destroyer, 2 command, battleship, lancer, frigate, gate_breaker, raider, corvette"
FLEET = f"{LINE}, platform, freighter"
WARSHIPS = Yard(FLEET, FLEET, envs=8, gunners=True)
ENVS = WARSHIPS.envs


@cache
def _control(seat, name):
    return [control.replace(".", "_") for control in seat.action.names].index(name)


class Scene:
    """An empty field. Any figure, coordinate or order may be one for each environment.

    Put every ship first; `world` is then there to be changed in place.
    """

    def __init__(self, yard=WARSHIPS, rules=PROVING, **params):
        self.yard, self.fleets, self.seat, self.placed = yard, yard.fleets, yard.task.seat, {}
        self.params = {name: np.array(value, np.float32) for name, value in yard.task.params.items()}
        self.memory = self.skill = None
        for name, value in (rules | params).items():
            self.params[name][...] = value

    def blue(self, name, at=(0, 0, 0), facing=EAST, velocity=(0, 0, 0), **params):
        return self._put(0, name, (at, facing, velocity), params)

    def red(self, name, at=(10_000, 0, 0), facing=WEST, velocity=(0, 0, 0), **params):
        return self._put(1, name, (at, facing, velocity), params)

    def _put(self, side, name, pose, params):
        assert "world" not in vars(self)
        ships = enumerate(zip(self.fleets.sides.teams, self.fleets.designs, strict=True))
        slot = next(n for n, (team, ship) in ships if (team, ship.name) == (side, name) and n not in self.placed)
        self.placed[slot] = pose
        for figure, value in params.items():
            self.params[figure][slot] = value
        return slot

    @cached_property
    def world(self):
        world, self.staff = self.yard.begin(self.params, self.yard.dice)
        world = jax.tree.map(np.array, world)
        absent, body = ~np.isin(np.arange(len(world.fate)), list(self.placed)), world.body
        world.fate[absent], world.hull[absent], world.mark[:], world.marines[absent] = fates.ABSENT, 0, -1, 0
        for side in self.fleets.sides.rows:
            world.fielded[side] = max(self.fleets.each(lambda ship: ship.price)[side][~absent[side]].sum(), 1)
        if world.coordination is not None:
            world.coordination.commander[:] = -1
        if world.air is not None:
            world.air.berth[absent[world.air.home[:, 0]] & (world.air.home[:, 0] >= 0)] = 0
        for slot, pose in self.placed.items():
            for parts, values in zip((body.position, body.attitude, body.velocity), pose, strict=True):
                for part, value in zip(vars(parts).values(), values, strict=True):
                    part[slot] = value
        return world

    def rows(self, slot, name):
        """Among all of a ship's hardpoints, those of a socket, a part or a group."""
        sockets = self.fleets.hardpoints.sockets[slot]
        rows = [row for row, at in enumerate(sockets) if name in (at.name, at.part.name, at.part.group)]
        assert rows
        return rows

    def row(self, slot, name, group="gun"):
        """Among a group's, the first of a socket or a part."""
        return self.rows(slot, name)[0] - self.fleets.groups[group].rows.start

    def shoot_away(self, slot, name, where=True):
        mounts, rows = self.world.hardpoints, self.rows(slot, name)
        mounts[rows, slot] = np.where(where, hardpoints.WRECKED, mounts[rows, slot])

    def keep_only(self, slot, *names):
        """Of its guns and launchers."""
        kept = [row for name in names for row in self.rows(slot, name)]
        weapons = range(self.fleets.launchers.rows.stop)
        self.world.hardpoints[[row for row in weapons if row not in kept], slot] = hardpoints.WRECKED

    def watch(self):
        self.world = jax.tree.map(np.array, self.yard.keep_watch(self.world, self.params))
        return self.world

    def seen(self, slot, name):
        """One reading of a captain's, in its own unit, (envs,)."""
        index = self.seat.observation.names.index(name)
        seen = np.asarray(self.yard.observe(self.watch(), self.params))
        return seen[index, slot] * self.seat.observation.fields[index].scale

    def doctrine(self, world):
        """What a scripted captain would order in each slot, at `skill` or else at its best."""
        if self.memory is None:
            self.memory = start(self.yard.captains, self.yard.dice)
        skill = np.broadcast_to(np.float32(1 if self.skill is None else self.skill), world.hull.shape)
        orders, self.memory = act(self.yard.captains, self.memory, self.yard.observe(world, self.params), skill)
        return np.asarray(orders)

    def would_order(self, slot, name):
        return self.doctrine(self.watch())[_control(self.seat, name), slot]

    def run(self, seconds, orders=None, pinned=False):
        """Hold `orders`, by slot. Returns the world after each second, stacked.

        SCRIPTED leaves a ship to its captain, and so does NaN for one control. `pinned` hulls stay as they were put.
        """
        given = np.zeros((len(self.seat.action), *self.world.hull.shape), np.float32)
        for slot in self.placed:
            own = (orders or {}).get(slot, {})
            if own == SCRIPTED:
                given[:, slot] = np.nan
                continue
            for name, setting in (QUIET | own).items():
                given[_control(self.seat, name), slot] = setting
        world, worlds, free = self.watch(), [], np.isnan(given)
        for _ in range(seconds):
            now = np.where(free, self.doctrine(world), given) if free.any() else given
            world, self.staff = self.yard.play((world, self.staff), now, self.params)
            world = replace(world, body=self.world.body) if pinned else world
            worlds.append(world)
        self.world = jax.tree.map(np.array, world)
        return jax.tree.map(lambda *moments: np.stack(moments), *worlds)

    @property
    def outcome(self):
        return self.yard.standing(self.world)


def landed(worlds, slot, weapon=None):
    """(seconds, envs): the points that a ship's weapons landed in each second of its first run."""
    total = sum(points[:, slot] for name, points in worlds.ledger.items() if weapon in (None, name))
    return np.diff(total, axis=0, prepend=0)


def apart(worlds, one, other):
    """(seconds, envs) m."""
    return np.sqrt(sum((axis[:, one] - axis[:, other]) ** 2 for axis in vars(worlds.body.position).values()))


def come_about(scene, ship, wheel, about):
    """Seconds to swing through 180° at Half and stop. Each environment holds the wheel over for a second longer."""
    ours, _ = scene.blue(ship), scene.red("cruiser", (45_000, 0, 0))
    scene.world.body.velocity.x[ours] = scene.params["top_speed"][ours] * scene.params["half"][ours]
    held, bows = about - 4 + np.arange(ENVS), [np.tile((1, 0, 0), (ENVS, 1))]
    for now in range(about + 8):
        worlds = scene.run(1, {ours: {"helm_telegraph": HALF, f"helm_{wheel}": now < held}})
        bows.append(xyz(worlds.body.attitude.axes().forward)[0, ours])
    swings = np.arcsin(np.linalg.norm(np.cross(bows[1:], bows[:-1]), axis=-1))
    # A swing that is checked evenly takes twice as long as its last angle would at the full rate.
    checking = 2 * (swings * (np.arange(len(swings))[:, None] >= held)).sum(axis=0) / swings[:, -1].max()
    return np.interp(np.pi, swings.sum(axis=0), held + checking)
