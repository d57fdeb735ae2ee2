import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.transform import Rotation

from rigs import KEY, SEAT, xyz
from spacegod_env.core.dice import Dice, seed_words
from spacegod_env.core.fields import Layout
from spacegod_env.core.files import write_atomically
from spacegod_env.core.kernels import compiled
from spacegod_env.core.stages import fenced, only_if
from spacegod_env.core.vectors import Quat, Vec3, closest_approach
from spacegod_env.dogfight.damage import Condition
from spacegod_env.dogfight.gimbal import GimbalStatus

triples = st.tuples(*[st.floats(-0.5, 0.5, width=32)] * 3).map(np.array)
DICE = Dice.from_key(KEY).deal("test", 50_000)


@given(triples, triples, triples)
def test_rotations_agree_with_scipy(first, second, vector):
    ours = (Quat.turning(Vec3(*first)) @ Quat.turning(Vec3(*second))).axes()
    theirs = Rotation.from_rotvec(first) * Rotation.from_rotvec(second)

    assert np.allclose(xyz(ours.to_world(Vec3(*vector))), theirs.apply(vector), atol=1e-4)
    assert np.allclose(xyz(ours.to_own(Vec3(*vector))), theirs.inv().apply(vector), atol=1e-4)


@given(triples, triples)
def test_no_moment_is_closer_than_the_closest_approach(offset, velocity):
    path = offset + np.linspace(0, 2, 2001)[:, None] * velocity

    closest = closest_approach(Vec3(*offset), Vec3(*velocity), 2.0).length()

    assert closest == pytest.approx(np.linalg.norm(path, axis=1).min(), abs=1e-3)


def test_a_fence_changes_nothing_under_jit_vmap_and_grad():
    def rule(x):
        return jnp.sin(x) * x

    x = jnp.arange(4.0)

    assert np.allclose(jax.jit(jax.vmap(jax.grad(fenced(rule))))(x), jax.vmap(jax.grad(rule))(x))


def test_a_change_that_is_needed_happens_once():
    assert only_if(jnp.bool_(True), lambda count: count + 1, jnp.int32(0)) == 1


@pytest.mark.parametrize(
    "draws",
    [
        DICE.uniform("across streams"),
        Dice.from_key(KEY).uniforms("one array", (50_000,)),
        jax.lax.scan(lambda dice, _: (dice.next(), dice.uniform("in turn")), Dice.from_key(KEY), length=50_000)[1],
    ],
)
def test_draws_are_uniform_and_independent_of_their_neighbours(draws):
    pairs, _, _ = np.histogram2d(draws[::2], draws[1::2], bins=16, range=[(0, 1)] * 2)

    assert stats.kstest(draws, "uniform").pvalue > 0.001
    assert stats.chisquare(pairs.ravel()).pvalue > 0.001


def test_names_turns_and_neighbouring_keys_give_unrelated_numbers():
    neighbour = Dice.from_key(jax.random.key(1)).deal("test", 50_000)
    draws = [DICE.uniform("a"), DICE.uniform("b"), DICE.next().uniform("a"), neighbour.uniform("a")]

    assert np.abs(np.corrcoef(draws) - np.eye(4)).max() < 0.02


def test_the_bell_is_close_to_normal():
    assert stats.kstest(DICE.bell("a"), "norm").statistic < 0.015


def test_seeds_past_32_bits_and_purposes_do_not_collide():
    seeds = [seed_words(5, "a"), seed_words(2**32 + 5, "a"), seed_words(2**64 + 5, "a"), seed_words(5, "b")]

    assert len({tuple(words) for words in seeds}) == 4


def test_a_layout_reads_back_what_it_wrote_and_an_absent_system_as_zero():
    layout = Layout.of(gimbal=GimbalStatus)
    values = layout.write({"gimbal": GimbalStatus(0.1, Vec3(1.0, 0.0, -7.0))})

    assert layout.names == ("gimbal.cone", "gimbal.barrel.x", "gimbal.barrel.y", "gimbal.barrel.z")
    assert np.allclose(values, [0.5, 1, 0, -1])
    assert layout.read("gimbal", GimbalStatus, values).cone == pytest.approx(0.1)
    assert layout.read("health", Condition, values).hull == 0


def test_every_discrete_choice_is_its_own_nearest_level():
    choices = np.minimum(np.arange(max(SEAT.choices))[:, None], np.subtract(SEAT.choices, 1))

    assert np.array_equal(SEAT.to_discrete(SEAT.from_discrete(choices)), choices)
    assert not SEAT.from_discrete(np.full(len(SEAT.choices), 99)).any()


def test_a_failed_write_leaves_the_last_file_whole(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError("no space left")

    write_atomically(tmp_path / "file", b"good")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="no space"):
        write_atomically(tmp_path / "file", b"bad")

    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"file": b"good"}


@pytest.mark.compiler("default")
@pytest.mark.parametrize(
    "rule",
    [
        lambda x, idle: jnp.where(idle & (jnp.zeros(8) > 0.5), 1.0, 2 * x),
        lambda x, idle: jnp.sort(x)[::-1] * 2,
        lambda x, idle: jnp.maximum(x - jnp.arange(512.0)[:, None], -99).max(axis=0) * 2,
        lambda x, idle: (jnp.tile(x, 32) @ jnp.eye(256))[:8] * 2,
    ],
    ids=["an input that turns out unused", "a sort", "a long reduction", "a layer"],
)
def test_a_compiled_rule_gives_its_result_even_where_one_kernel_would_fail(rule):
    falling = -np.arange(8, dtype=np.float32)

    assert np.array_equal(compiled(rule)(falling, True), 2 * falling)
    assert np.array_equal(jax.jit(compiled(rule))(falling, True), 2 * falling)
