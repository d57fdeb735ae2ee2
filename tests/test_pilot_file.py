from dataclasses import replace

import jax
import numpy as np
import pytest
import safetensors.numpy

import spacegod_env
from rigs import KEY, SEAT, gunfight
from spacegod_agents import LearnedPilot, load_pilot, pilot_file, save_pilot
from spacegod_agents.archive import read_archive, write_archive
from spacegod_agents.network import Network
from spacegod_env import SpaceGodError
from spacegod_env.core.fields import Layout

SIGHT = np.array(gunfight().reset(KEY)[1].observation[0, 0])


def saved(tmp_path, seat=SEAT, discrete=False):
    outputs = sum(seat.choices) if discrete else len(seat.action)
    pilot = LearnedPilot(Network.untrained(KEY, (len(seat.observation), 8, outputs), 1.0), seat, discrete)
    save_pilot(tmp_path / "pilot.safetensors", pilot, {"task": "SpaceGod/Duel-v0"})
    return pilot, tmp_path / "pilot.safetensors"


def action(pilot, sight):
    return np.array(jax.jit(pilot.act)(None, sight, None)[0])


@pytest.mark.parametrize("discrete", [False, True])
def test_a_saved_pilot_acts_the_same_from_its_file_and_its_folder(tmp_path, discrete):
    pilot, path = saved(tmp_path, discrete=discrete)

    for name in str(path), tmp_path:
        assert np.allclose(
            spacegod_env.controller(name, "duel", weapons="guns").predict(SIGHT)[0], action(pilot, SIGHT), atol=1e-6
        )


def test_a_pilot_loads_by_field_name_and_reads_an_absent_system_as_zero(tmp_path):
    pilot, path = saved(tmp_path)
    systems = dict(SEAT.observation.systems)
    fewer = Layout.of(target=systems["target"], flight=systems["flight"])
    named = dict(zip(SEAT.observation.names, SIGHT, strict=True))

    refitted = action(
        load_pilot(path, replace(SEAT, observation=fewer)), np.array([named[name] for name in fewer.names])
    )

    assert np.allclose(refitted, action(pilot, SIGHT * np.isin(SEAT.observation.names, fewer.names)), atol=1e-6)


@pytest.mark.parametrize("discrete", [False, True])
def test_a_control_that_the_pilot_never_had_is_left_alone(tmp_path, discrete):
    _, path = saved(tmp_path, replace(SEAT, action=Layout(SEAT.action.systems[1:])), discrete)

    helm = action(load_pilot(path, SEAT), SIGHT)[:-1]

    assert not helm[:6].any()
    assert (helm[6:] <= 0).all()


def test_a_pilot_of_another_role_or_meaning_is_refused(tmp_path, monkeypatch):
    _, path = saved(tmp_path)
    with pytest.raises(SpaceGodError, match="holds a pilot of version 1; the seat needs a captain"):
        load_pilot(path, replace(SEAT, role=replace(SEAT.role, name="captain")))
    rescaled = Layout(SEAT.observation.systems)
    rescaled.__dict__["fields"] = tuple(replace(entry, scale=2 * entry.scale) for entry in SEAT.observation.fields)
    with pytest.raises(SpaceGodError, match=r"knows flight\.velocity\.x as"):
        load_pilot(path, replace(SEAT, observation=rescaled))
    monkeypatch.setattr(pilot_file, "FORMAT", 0)
    with pytest.raises(SpaceGodError, match="has format 1; this release reads 0"):
        load_pilot(path, SEAT)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-9], "cannot read"),
        (lambda data: b"", "cannot read"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "checksum"),
        (lambda data: safetensors.numpy.save({"a": np.ones(1)}), "not a SpaceGod pilot file"),
    ],
)
def test_a_damaged_pilot_file_is_refused_with_the_reason(tmp_path, damage, message):
    _, path = saved(tmp_path)
    path.write_bytes(damage(path.read_bytes()))

    with pytest.raises(SpaceGodError, match=message):
        load_pilot(path, SEAT)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda arrays, header: header.pop("action"), "malformed"),
        (lambda arrays, header: arrays.update({"bias.0": np.zeros(3, np.float32)}), "do not fit"),
        (lambda arrays, header: arrays.update({"bias.0": arrays["bias.0"] + np.nan}), "not all finite"),
    ],
)
def test_a_whole_file_that_holds_no_pilot_is_refused(tmp_path, change, message):
    _, path = saved(tmp_path)
    contents = read_archive(path, pilot_file.KIND, pilot_file.FORMAT, pilot_file.LIMIT)
    change(*contents)
    write_archive(path, pilot_file.KIND, pilot_file.FORMAT, *contents)

    with pytest.raises(SpaceGodError, match=message):
        load_pilot(path, SEAT)
