"""A hull with all its systems, flown for one decision. A system that the rig lacks costs nothing."""

from dataclasses import dataclass, replace

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.params import Params, figures
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.vectors import Vec3
from spacegod_env.flight.capitals import Steerage, TelegraphOrder, nearest_step, ring, under_telegraph
from spacegod_env.flight.collisions import Shape
from spacegod_env.flight.cruise import Cruise, CruiseSwitch, cruising, spool
from spacegod_env.flight.drag import Drag, fly_with_drag
from spacegod_env.flight.formation import Formation
from spacegod_env.flight.haulers import DockingSwitch, Hauling, in_docking_mode
from spacegod_env.flight.instruments import PILOT
from spacegod_env.flight.motion import Pull, fly, pay_for
from spacegod_env.flight.propellant import Tank, full_delta_v, laden
from spacegod_env.flight.rcs import Jets, Magazine, Rcs, fire_jets
from spacegod_env.flight.state import Body, Helm, Hull

LAWS = ("assist", "newtonian", "drag")


@dataclass(frozen=True)
class Rig:
    """What a scenario's hulls carry, and the law that they fly by."""

    formation: Formation
    law: str = "assist"
    rcs: bool = False
    cruise: bool = False
    tanks: bool = False

    @property
    def telegraph(self) -> bool:
        return self.law == "assist" and bool(self.formation.uses(Steerage).any())

    @property
    def haulers(self) -> bool:
        return self.law != "drag" and bool(self.formation.uses(Hauling).any())

    @property
    def tables(self) -> tuple[type, ...]:
        """Those whose figures it flies by."""
        by_law = [Drag] if self.law == "drag" else [Hull, *(family.handling for family in self.formation.families)]
        return (*by_law, Shape, *[Rcs] * self.rcs, *[Cruise] * self.cruise, *[Tank] * self.tanks)

    @property
    def controls(self) -> dict[str, type]:
        carried = {"helm": True, "telegraph": self.telegraph, "docking": self.haulers and self.law == "assist"}
        carried |= {"rcs": self.rcs, "cruise": self.cruise}
        return {name: system for name, system in Orders.__annotations__.items() if carried[name]}


@pytree
class Orders:
    helm: Helm
    telegraph: TelegraphOrder
    docking: DockingSwitch
    rcs: Jets
    cruise: CruiseSwitch


@pytree
class Craft:
    body: Body
    telegraph: Array | None  # (slots, envs) int32 step
    magazine: Magazine | None
    spooled: Array | None  # (slots, envs) the cruise drive, from 0 to 1


def take_in_hand(body: Body, rig: Rig, params: Params) -> Craft:
    """Full tanks and magazine, and the telegraph at the step nearest the hull's way."""
    zero, telegraph = jnp.zeros_like(body.boost), None
    if rig.telegraph:
        way = body.attitude.axes().forward.dot(body.velocity) / params["top_speed"]
        telegraph = nearest_step(way, figures(Steerage, params))
    return Craft(
        body=replace(body, spent=zero if rig.tanks else None),
        telegraph=telegraph,
        magazine=Magazine(params["rcs_store"], zero) if rig.rcs else None,
        spooled=zero if rig.cruise else None,
    )


def operate(
    craft: Craft,
    orders: Orders,
    rig: Rig,
    params: Params,
    gravity: Pull | None = None,
    in_approach: Array | bool = False,
    disturbed: Array | bool = False,
) -> Craft:
    """`in_approach` is being near a port; `disturbed` is having taken damage or joined a battle."""
    body, magazine, pull = craft.body, craft.magazine, gravity
    if magazine is not None:
        magazine, push = fire_jets(magazine, orders.rcs, figures(Rcs, params), PILOT.period)
        if body.spent is not None:
            push, spent = pay_for(push, body.spent, full_delta_v(params), PILOT.period)
            body = replace(body, spent=spent)
        pull = _with_jets(gravity, body.attitude.axes().to_world(push))
    if rig.law == "drag":
        body = fly_with_drag(body, orders.helm, figures(Drag, params), PILOT.ticks, pull=pull)
        return replace(craft, body=body, magazine=magazine)

    telegraph = None if craft.telegraph is None else ring(craft.telegraph, orders.telegraph, body.boost)
    helm = _helm(orders, telegraph, rig, params, in_approach)
    spooled, overdrive = craft.spooled, None
    if spooled is not None:
        spooled = spool(spooled, helm, orders.cruise, disturbed, figures(Cruise, params), PILOT.period)
        overdrive = jnp.where(cruising(spooled), params["cruise_factor"], 1.0)
    delta_v = full_delta_v(params) if rig.tanks else None
    loaded = laden(params, body.spent)
    body = fly(body, helm, rig.formation, loaded, PILOT.ticks, pull=pull, overdrive=overdrive, delta_v=delta_v)
    return Craft(body, telegraph, magazine, spooled)


def _with_jets(gravity: Pull | None, push: Vec3) -> Pull:
    return lambda position: push if gravity is None else gravity(position) + push


def _helm(orders: Orders, telegraph: Array | None, rig: Rig, params: Params, in_approach: Array | bool) -> Helm:
    """The pilot's helm, as the law and the hull's own controls pass it on."""
    drifting = (orders.helm.drift > 0) | (orders.rcs.engage > 0) | (rig.law == "newtonian")
    helm = replace(orders.helm, drift=jnp.where(drifting, 1.0, -1.0))
    if telegraph is not None:
        rung = under_telegraph(helm, telegraph, figures(Steerage, params))
        helm = select(~drifting & rig.formation.uses(Steerage), rung, helm)
    if rig.haulers:
        docking = ~drifting & (orders.docking.fine > 0) & in_approach & rig.formation.uses(Hauling)
        helm = select(docking, in_docking_mode(helm, figures(Hull, params), figures(Hauling, params)), helm)
    return helm
