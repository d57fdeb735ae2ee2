"""Draw docs/handling.png from the simulation: each family's turn against speed, and its track through a break."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from matplotlib.figure import Figure

from spacegod_env.core.vectors import Quat, Vec3
from spacegod_env.flight.families import Family, family_named
from spacegod_env.flight.motion import fly
from spacegod_env.flight.roster import ship_class
from spacegod_env.flight.state import Body, Helm

SHIPS = {
    "interceptor": "interceptor",
    "light fighter": "fighter",
    "heavy fighter": "heavy_fighter",
    "bomber": "bomber",
    "runner (courier)": "courier",
    "hauler (freighter)": "freighter",
    "capital (destroyer)": "destroyer",
}
BREAK_TICKS = 6 * 30


def under_way(speed: jax.Array) -> tuple[Body, Helm]:
    zero = jnp.zeros_like(speed)
    body = Body(
        Vec3(zero, zero, zero),
        Vec3(speed, zero, zero),
        Quat(zero + 1, zero, zero, zero),
        Vec3(zero, zero, zero),
        zero + 1,
    )
    return body, Helm(zero, zero + 1, zero, zero + 1, zero, zero, zero, zero)


@partial(jax.jit, static_argnums=0)
def turn_rates(family: Family, params: dict[str, jax.Array], speeds: jax.Array) -> jax.Array:
    """Spin the hull up at full stick while its speed is held."""
    body, helm = under_way(speeds)
    spun = jax.lax.fori_loop(0, 90, lambda _, now: replace(body, spin=fly(now, helm, family, params, 1).spin), body)
    return spun.spin.z


@partial(jax.jit, static_argnums=0)
def break_track(family: Family, params: dict[str, jax.Array]) -> Vec3:
    """From top speed, full stick until the nose has come round 90°, at full throttle throughout."""
    body, helm = under_way(params["top_speed"])

    def tick(body: Body, _: None) -> tuple[Body, Vec3]:
        stick = jnp.clip(3 * body.attitude.axes().forward.x, -1.0, 1.0)
        return fly(body, replace(helm, yaw=stick), family, params, 1), body.position

    return jax.lax.scan(tick, body, length=BREAK_TICKS)[1]


def draw(path: Path) -> None:
    figure = Figure(figsize=(12, 5), layout="constrained")
    turns, tracks = figure.subplots(1, 2)
    hulls = {label: (ship_class(name).family, ship_class(name).figures) for label, name in SHIPS.items()}
    hulls["Newtonian (a fighter's hull)"] = family_named("newtonian"), hulls["light fighter"][1]
    for label, (family, figures) in hulls.items():
        params = {name: jnp.float32(value) for name, value in figures.items()}
        speeds = np.linspace(0, figures["top_speed"] * figures["boost_factor"], 200, dtype=np.float32)
        style = "--" if label.startswith("Newtonian") else "-"
        turns.plot(speeds, np.degrees(turn_rates(family, params, speeds)), style, label=label)
        track = break_track(family, params)
        tracks.plot(track.x, track.y, style, marker=".", markevery=30)
    turns.set(title="turn at full stick, up to full boost", xlabel="speed, m/s", ylabel="°/s", ylim=(0, None))
    tracks.set(title="a 90° break at top speed, marked each second", xlabel="m ahead", ylabel="m to the right")
    tracks.set(xlim=(-20, 1200), ylim=(-20, 820), aspect="equal")
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    for axes in turns, tracks:
        axes.grid(alpha=0.25)
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    draw(Path(__file__).parents[1] / "docs" / "handling.png")
