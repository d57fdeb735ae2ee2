"""Vectors and rotations with one array per component.

Components are shaped (slots, envs). With environments last, every rule compiles to long vector
loops, and still reads like scalar code. A hull's own axes are x forward, y right and z down, so a
positive roll drops the right wing, a positive pitch lifts the nose and a positive yaw swings it right.
"""

from __future__ import annotations

import jax.numpy as jnp
from jax import Array

from spacegod_env.core.pytrees import pytree

Scalar = Array | float

TINY = 1e-12  # keeps the direction of a zero vector finite


@pytree
class Vec3:
    x: Array
    y: Array
    z: Array

    @staticmethod
    def full(shape: tuple[int, ...], x: Scalar = 0.0, y: Scalar = 0.0, z: Scalar = 0.0) -> Vec3:
        return Vec3(*(jnp.full(shape, part, jnp.float32) for part in (x, y, z)))

    def __add__(self, other: Vec3) -> Vec3:
        return Vec3(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: Vec3) -> Vec3:
        return Vec3(self.x - other.x, self.y - other.y, self.z - other.z)

    def __neg__(self) -> Vec3:
        return Vec3(-self.x, -self.y, -self.z)

    def __mul__(self, factor: Scalar) -> Vec3:
        return Vec3(self.x * factor, self.y * factor, self.z * factor)

    def dot(self, other: Vec3) -> Array:
        return self.x * other.x + self.y * other.y + self.z * other.z

    def cross(self, other: Vec3) -> Vec3:
        return Vec3(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )

    def length(self) -> Array:
        return jnp.sqrt(self.dot(self) + TINY)

    def unit(self) -> Vec3:
        """The direction; zero for a zero vector."""
        return self * (1.0 / self.length())

    def at_most(self, length: Scalar) -> Vec3:
        return self * jnp.minimum(length / self.length(), 1.0)

    def across(self, direction: Vec3) -> Vec3:
        """The part at right angles to a unit `direction`."""
        return self - direction * self.dot(direction)


@pytree
class Axes:
    """A hull's own axes, in the world frame."""

    forward: Vec3
    right: Vec3
    down: Vec3

    def to_own(self, vector: Vec3) -> Vec3:
        return Vec3(self.forward.dot(vector), self.right.dot(vector), self.down.dot(vector))

    def to_world(self, vector: Vec3) -> Vec3:
        return self.forward * vector.x + self.right * vector.y + self.down * vector.z


@pytree
class Quat:
    """The rotation that takes a hull's own frame to the world's."""

    w: Array
    x: Array
    y: Array
    z: Array

    def __matmul__(self, other: Quat) -> Quat:
        return Quat(
            self.w * other.w - self.x * other.x - self.y * other.y - self.z * other.z,
            self.w * other.x + self.x * other.w + self.y * other.z - self.z * other.y,
            self.w * other.y - self.x * other.z + self.y * other.w + self.z * other.x,
            self.w * other.z + self.x * other.y - self.y * other.x + self.z * other.w,
        )

    def unit(self) -> Quat:
        scale = 1.0 / jnp.sqrt(self.w**2 + self.x**2 + self.y**2 + self.z**2)
        return Quat(self.w * scale, self.x * scale, self.y * scale, self.z * scale)

    @staticmethod
    def turning(angle: Vec3) -> Quat:
        """A rotation of under a radian, given as the axis times the angle."""
        # cos(a/2) and sin(a/2)/a by their series, since trigonometry does not vectorise on a CPU.
        squared = angle.dot(angle)
        half = angle * (1 / 2 - squared * (1 / 48 - squared * (1 / 3840)))
        return Quat(1 - squared * (1 / 8 - squared * (1 / 384)), half.x, half.y, half.z)

    @staticmethod
    def pointing(direction: Vec3) -> Quat:
        """The shortest rotation that puts the nose along a unit `direction`."""
        about_face = direction.x < -1 + 1e-6
        zero = jnp.zeros_like(direction.x)
        return Quat(1 + direction.x, zero, -direction.z, jnp.where(about_face, 1.0, direction.y)).unit()

    def axes(self) -> Axes:
        w, x, y, z = self.w, self.x, self.y, self.z
        return Axes(
            forward=Vec3(1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)),
            right=Vec3(2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)),
            down=Vec3(2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)),
        )


def share_within(a: Array, b: Array, limit: Scalar) -> Array:
    """The factor, at most 1, that brings the pair (a, b) inside a circle of radius `limit`."""
    return limit / jnp.maximum(jnp.sqrt(a * a + b * b + TINY), limit)


def closest_approach(offset: Vec3, velocity: Vec3, seconds: Scalar) -> Vec3:
    """The shortest that `offset` gets while it changes at `velocity` for `seconds`."""
    when = jnp.clip(-offset.dot(velocity) / (velocity.dot(velocity) + TINY), 0.0, seconds)
    return offset + velocity * when


def within_cone(offset: Vec3, axis: Vec3, half_angle: Scalar) -> Array:
    """Whether `offset` lies within a `half_angle`, of at most a radian, of a unit `axis`."""
    # The sine by its series, which vectorises.
    sine = half_angle * (1 - half_angle**2 * (1 / 6 - half_angle**2 / 120))
    aside = offset.cross(axis)
    return (offset.dot(axis) > 0) & (aside.dot(aside) < offset.dot(offset) * sine**2)


def lerp(start: Scalar, end: Scalar, share: Scalar) -> Array:
    return start + jnp.multiply(end - start, share)
