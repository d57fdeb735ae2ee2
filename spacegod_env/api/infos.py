"""What every adapter reports beside the observation and the reward."""

from typing import Any

import numpy as np

from spacegod_env.api.runner import ESSENTIALS
from spacegod_env.core.roles import Seat


def wanted(reward_terms: bool, *more: str) -> tuple[str, ...]:
    return (*ESSENTIALS, *more, *(["reward_terms"] if reward_terms else []))


def mask_info(step: Any, fields: Seat, seat: int) -> dict[str, Any]:
    """In a masked task of one environment, the mask as `MultiDiscrete.sample` takes it: int8, for each action."""
    if step.action_mask is None:
        return {}
    return {"action_mask": tuple(step.action_mask[0, seat, span].astype(np.int8) for span in fields.spans)}


def seat_info(step: Any, env: int, seat: int) -> dict[str, Any]:
    """The outcome as a seat's episode ends, and the reward terms if they were asked for."""
    info: dict[str, Any] = {}
    if step.terminated[env, seat] or step.truncated[env, seat]:
        outcome = float(step.outcome[env, seat])
        info.update(outcome=outcome, is_success=outcome > 0)
    if step.reward_terms is not None:
        info["reward_terms"] = {name: float(term[env, seat]) for name, term in step.reward_terms.items()}
    return info
