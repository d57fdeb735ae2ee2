"""The figures of a fight through compartments."""

from spacegod_env.core.params import tunable
from spacegod_env.core.pytrees import pytree
from spacegod_env.core.vectors import Scalar


@pytree
class Tactics:
    lethality: Scalar = tunable("foes that one undrilled marine brings down in the open", "1/s", 0.001, 1)
    crew_training: Scalar = tunable("what one of the crew is worth, in undrilled marines", "", 0, 10)
    defender_edge: Scalar = tunable("multiple of the defenders' fire, for knowing the ship", "", 0.1, 10)
    fortification: Scalar = tunable("further multiple on the bridge and in engineering, until they fall", "", 0.1, 10)
    cover_edge: Scalar = tunable("what the fire on boarders who have dug in is divided by", "", 0.1, 10)
    digging_time: Scalar = tunable("time to dig in fully", "s", 0.1, 600)
    march_time: Scalar = tunable("time to cross a compartment that no foe is in", "s", 0.1, 600)
    arming_time: Scalar = tunable("time from the alarm until the hull's marines can move", "s", 0, 600)
    unready_share: Scalar = tunable("share of their training that they fight with until then", "", 0, 1)
    vigil_time: Scalar = tunable("time with no boarder aboard before they stand down again", "s", 0, 3600)
    sealing_time: Scalar = tunable("time from a breach until the bulkheads seal", "s", 0, 600)
    vacuum_toll: Scalar = tunable("rate at which the crew of a venting compartment die", "1/s", 0, 10)


STANDARD = Tactics(
    lethality=0.05,
    crew_training=0.07,
    defender_edge=1.15,
    fortification=2.5,
    cover_edge=3.0,
    digging_time=6.0,
    march_time=6.0,
    arming_time=14.0,
    unready_share=0.5,
    vigil_time=60.0,
    sealing_time=8.0,
    vacuum_toll=0.05,
)
