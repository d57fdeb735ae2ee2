"""What becomes of a hull that is taken."""

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from spacegod_env.broadside.boarding.interior import Interior, manned
from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree, select
from spacegod_env.core.vectors import Scalar

KEPT, STRIPPED, SCUTTLED = range(3)


@pytree
class PrizeLaw:
    serviceable_hull: Scalar = tunable("least share of its hull with which a prize is worth keeping", "", 0, 1)
    prize_crew_share: Scalar = tunable("least share of a prize's complement that can work it", "", 0, 1)


CUSTOMARY = PrizeLaw(serviceable_hull=0.25, prize_crew_share=0.1)


def fate(
    *,
    by_pirates: ArrayLike,
    of_pirates: ArrayLike,
    warship: ArrayLike,
    hull: ArrayLike,
    hands: ArrayLike,
    complement: ArrayLike,
    law: PrizeLaw = CUSTOMARY,
) -> Array:
    """`KEPT`, `STRIPPED` or `SCUTTLED`. `hull` is the share left, and `hands` those whom the captor can spare.

    Pirates want warships and cargo, and must find the crew themselves. A navy can send for one, and wants any
    sound hull but a pirate's.
    """
    sound = jnp.greater_equal(hull, law.serviceable_hull)
    crewed = jnp.greater_equal(hands, jnp.multiply(law.prize_crew_share, complement))
    as_pirates = jnp.where(warship, jnp.where(sound & crewed, KEPT, SCUTTLED), STRIPPED)
    return jnp.where(by_pirates, as_pirates, jnp.where(sound & jnp.logical_not(of_pirates), KEPT, SCUTTLED))


def man_prize(interior: Interior, where: ArrayLike) -> Interior:
    """A taken hull changes hands: the boarders are its marines, its crew work on under guard, and it can be retaken."""
    prize = manned(interior.crew_aboard, interior.boarders_aboard, interior.dice, interior.boarder_training)
    return select(interior.taken & where, prize, interior)
