"""Time the game in a real window, and print the figures of docs/playing.md. Run it under xvfb-run, with xdotool."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np

import spacegod_env  # noqa: F401 (it registers the tasks)
from spacegod_env.api.sorties import Sortie, crewed
from spacegod_env.cli.console import remember_compilations
from spacegod_env.cli.game.flying import Flying
from spacegod_env.cli.game.shows import fight
from spacegod_env.cli.game.theatre import Theatre
from spacegod_env.view.bindings import Bindings

SIZE = 1280, 720
STURDY = {"hull": 1e5}  # so that every ship is in the fight, and under fire, for the whole of a measurement


class Timed:
    """An act that notes when each picture of the one inside it is on the screen, and how the player's hull lay."""

    def __init__(self, act):
        self.act, self.pictures, self.done = act, [], False

    @property
    def moving(self):
        return self.act.moving

    def respond(self, seconds):
        self.act = self.act.respond(seconds)
        return None if self.done else self

    def draw(self):
        self.act.draw()
        if isinstance(self.act, Flying):
            moment = self.act.clockwork.moment
            self.pictures.append((time.monotonic(), moment.axes[0], float(moment.now.seconds)))

    def first(self, since, test):
        """Seconds until the first picture that passes."""
        while not (passed := [when for when, *seen in self.pictures[-50:] if when > since and test(*seen)]):
            time.sleep(0.02)
        return passed[0] - since


def send(*words):
    """Returns when the X server had it."""
    subprocess.run(["xdotool", *words], check=True)
    return time.monotonic()


def person(timed, began):
    figures = {"until it is ready, s": timed.first(began, lambda *_: True)}
    send("mousemove", "640", "360", "key", "Return")
    waits = []
    for _ in range(20):
        time.sleep(np.random.default_rng().uniform(0.3, 0.35))
        wing = timed.pictures[-1][1][1]
        waits.append(
            timed.first(send("keydown", "x"), lambda axes, _, wing=wing: np.linalg.norm(axes[1] - wing) > 2e-3)
        )
        send("keyup", "x")
        if len(waits) % 4 == 0:
            send("key", "Escape", "sleep", "0.1", "key", "BackSpace")
    figures |= {"key to picture, median ms": 1e3 * np.median(waits), "and worst": 1e3 * max(waits)}
    start = send("mousedown", "1")
    for step in range(150):
        send("mousemove_relative", "--", "25", str(round(20 * np.sin(step / 10))))
        time.sleep(0.1)
    gaps = np.diff([when for when, *_ in timed.pictures if when > start])
    figures |= {"pictures a second": 1 / gaps.mean(), "in the slowest 1%": 1 / np.quantile(gaps, 0.99)}
    send("mouseup", "1", "key", "Escape")
    time.sleep(1)
    spent = time.process_time()
    time.sleep(10)
    figures["paused, % of a core"] = (time.process_time() - spent) * 10
    return figures | {"rematch, s": timed.first(send("key", "BackSpace"), lambda _, seconds: seconds < 0.5)}


def play(task, **options):
    began, theatre = time.monotonic(), Theatre(SIZE, Bindings())
    options |= {"opponent": "rookie", "allies": "learned:0.6", "params": STURDY | {"arena_grace": 1e6}}
    timed = Timed(fight(theatre, Sortie(crewed(task, "learned:0.6", options, ()), 0), "you", None))
    print(task, *options.values(), "drawn by", theatre.window.output.get_gsg().driver_renderer or "p3tinydisplay")
    with ThreadPoolExecutor(1) as pool:
        measured = pool.submit(person, timed, began)
        measured.add_done_callback(lambda _: setattr(timed, "done", True))
        theatre.run(timed)
    for name, figure in measured.result().items():
        print(f"  {name}: {figure:.3g}", flush=True)


def render(task, **options):
    env = gymnasium.make(task, render_mode="rgb_array", opponent="scripted:1", params=STURDY, **options)
    env.reset(seed=0)
    for steps in 30, 200:
        began = time.monotonic()
        for _ in range(steps):
            env.step(env.action_space.sample())
            env.render()
    print(task, *options.values(), f"rgb_array: {steps / (time.monotonic() - began):.0f} steps a second")


if __name__ == "__main__":
    remember_compilations()
    eight_a_side = {"blue": "8 fighter", "red": "8 fighter"}
    play("duel")
    play("furball", **eight_a_side)
    render("SpaceGod/Duel-v0")
    render("SpaceGod/Furball-v0", **eight_a_side)
