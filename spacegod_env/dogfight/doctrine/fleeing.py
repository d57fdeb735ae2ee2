"""A pilot that only runs."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.pytrees import pytree, select, static
from spacegod_env.core.roles import Seat
from spacegod_env.core.vectors import Vec3
from spacegod_env.dogfight.doctrine.arms import RUNNING, pressed, shift_toward
from spacegod_env.dogfight.doctrine.flying import helm_for, near_the_edge, way_back
from spacegod_env.dogfight.doctrine.habits import GUNFIGHT, habits_at
from spacegod_env.dogfight.doctrine.teamwork import Course
from spacegod_env.dogfight.doctrine.view import View
from spacegod_env.dogfight.flares import FlareButton
from spacegod_env.dogfight.guns import Trigger
from spacegod_env.dogfight.missiles import Launch
from spacegod_env.dogfight.targets import Selector
from spacegod_env.dogfight.wings import WingOrder

BERTH = 700.0  # m inside the edge at which it runs round the arena
SHEER = 400.0  # m from there over which it comes round from heading out to heading along


@pytree
class FleeingPilot:
    """Runs from its target flat out and then round the arena. It boosts in range, throws flares and never fires."""

    seat: Seat = static()

    def start(self, key: Array) -> None:
        return None

    def act(self, memory: None, observation: Array, mask: Array) -> tuple[Array, None]:
        view = self.seat.observation.read_all(View, observation)
        inward, no = view.arena.centre.unit(), jnp.float32(-1)
        away = Vec3.full((), x=0.5, y=0.01) - view.target.direction
        round_the_edge = away.across(inward).unit() + inward * jnp.clip((BERTH - view.arena.margin) / SHEER, -2.0, 1.0)
        nose = select(view.arena.margin > BERTH + 2 * SHEER, away, round_the_edge)
        course = Course(nose, -no, Vec3.full(()), boost=pressed(view.target.distance < GUNFIGHT))
        turning_back = near_the_edge(view, habits_at(jnp.float32(0.5)))
        course = select(turning_back, replace(course, nose=way_back(view), boost=no), course)
        orders = {
            "helm": helm_for(course, view, jnp.bool_(False), self.seat.role.period),
            "gun": Trigger(no),
            "missile": Launch(no),
            "torpedo": Launch(no),
            "flare": FlareButton(pressed(view.incoming.present > 0)),
            "power": shift_toward(RUNNING, view.power),
            "sights": Selector(nearest=no, assigned=-no),
            "wing": WingOrder(no, no, no, no),
        }
        return jnp.stack(self.seat.action.write(orders)), None
