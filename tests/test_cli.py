import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import matplotlib.image
import pytest

from spacegod_env.cli.main import main

COMMAND = str(Path(sys.executable).with_name("spacegod"))
QUICK = ["--opponent", "idle", "--set", "teacher=none", "--set", "envs=64", "--set", "hidden=[8]", "--steps", "600000"]


@pytest.fixture
def spacegod(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["spacegod", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return run


def test_list_names_the_tasks_controllers_and_recipes(spacegod):
    listing = json.loads(spacegod("list", "--json")[1])

    assert listing["tasks"][0]["id"] == "SpaceGod/Duel-v0"
    assert {"reference", "ace", "a pilot file", "an SB3 zip"} <= set(listing["controllers"])
    assert listing["recipes"] == sorted(
        [
            *(task["name"] for task in listing["tasks"] if task["id"].startswith("SpaceGod/")),
            "captain",
            "exploiter",
            "league",
        ]
    )
    assert {"line-battle", "carrier-strike", "convoy-raid", "gate-siege"} <= set(listing["scenarios"])
    assert "SpaceGod/Duel-v0" in spacegod("list")[1]
    assert "evaluate" in spacegod()[1]


@pytest.mark.compiler("some")
def test_evaluate_prints_one_object_and_keeps_progress_off_standard_output(spacegod):
    status, out, err = spacegod("evaluate", "duel", "scripted:1", "scripted:0", "--episodes", "1920", "--json")
    report = json.loads(out)

    assert status == 0
    assert report["wins"] + report["losses"] + report["draws"] == report["episodes"] == 1920
    assert 0.8 < report["score_ci95"][0] <= report["score"] <= report["score_ci95"][1]
    assert report["controllers"][0]["hash"] != report["controllers"][1]["hash"]
    assert (report["options"]["ship"], sorted(report["versions"])) == ("fighter", ["jax", "spacegod-env"])
    assert "100%" in err


@pytest.mark.compiler("default")
def test_the_demo_trains_a_pilot_that_beats_the_rookie_and_draws_it(spacegod):
    report = json.loads(spacegod("demo", "--json")[1])

    assert report["against_rookie"]["score"] >= 0.9
    assert report["against_idle"]["wins"] >= 0.95 * report["against_idle"]["episodes"]
    assert all(matplotlib.image.imread(report[picture]).std() > 0.05 for picture in ("fight", "curve"))
    assert any(path.stat().st_size > 10_000 for path in Path(report["run"], "tensorboard").iterdir())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_resumes_from_its_last_checkpoint(spacegod, tmp_path, stop):
    command = [COMMAND, "train", *QUICK, "--checkpoint-seconds", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (tmp_path / "runs/duel/curve.png").exists():
            time.sleep(0.05)
        process.send_signal(stop)
        err = process.communicate()[1]

    assert "Traceback" not in err
    assert stop == signal.SIGKILL or (process.returncode, "--resume --out runs/duel" in err) == (130, True)
    assert "recipe.steps was 600000 and is now 5" in spacegod("train", "--resume", "--steps", "5")[2]
    assert json.loads(spacegod("train", "--resume", "--json")[1])["steps"] >= 600_000
    assert [path.name for path in Path("runs").iterdir()] == ["duel"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("evaluate dual idle idle", "did you mean 'duel'"),
        ("evaluate duel idle wizard", "unknown controller 'wizard'; allowed: scripted:S"),
        ("evaluate duel idle idle --episodes 0", "episodes must be from 1"),
        ("evaluate duel idle idle --episodes many", "Invalid value for '--episodes'"),
        ("evaluate duel idle idle --set ship", "KEY=VALUE"),
        ("evaluate duel idle idle --set opponent=idle", "leave out opponent"),
        ("evaluate duel idle idle --scenario missing.toml", "cannot read scenario missing.toml"),
        ("evaluate duel idle bad.toml", "as a pilot file"),
        ("evaluate duel", "Missing argument"),
        ("evaluate duel idle --no-yardsticks", "takes a list of 2 to 64"),
        ("evaluate duel learned:2 idle", "skill must be a number from 0 to 1"),
        ("evaluate race ace", "flies only in a dogfight"),
        ("evaluate duel idle --report bad.toml", "ends in .html"),
        ("evaluate duel idle --report runs/page.html", "no folder runs"),
        ("evaluate race idle --report page.html", "for a task with two sides"),
        ("export scripted:1 --out runs", "only a trained pilot"),
        ("train --machines 2", "give each --coordinator"),
        ("train duel --machines 2 --coordinator here", "HOST:PORT"),
        ("train --set start=scripted:1", "not a pilot of the kind"),
        ("train --set vary.speed=[1,2]", "unknown param to vary 'speed'"),
        ("train --set vary.hull=[2,1]", "least multiple first"),
        ("train exploiter --set hidden=[8]", "has hidden=[96, 96]"),
        ("train race --set dial={} --set teacher=none", "only in a dogfight"),
        ("evaluate duel idle ~nobody-at-all/pilot", "unknown controller"),
        ("train race --set league={}", "two sides"),
        ("evaluate race idle idle", "race takes one controller"),
        ("evaluate orbit idle --set law=drag", "allowed laws: assist, newtonian"),
        ("train chess", "unknown recipe 'chess'; allowed: admiral, boarding, broadside, captain, dock, duel"),
        ("train --set grow.ships=[2,10]", "unknown param 'ships'"),
        ("train fleet-battle --set grow.ships=[2,10]", "at most the 3"),
        ("train --set runs=ace --set teacher=none", "and the task strike"),
        ("battle trafalgar", "unknown scenario 'trafalgar'"),
        ("battle duel", "is not a battle of capital ships"),
        ("battle --battles 0", "battles must be from 1"),
        ("battle --red nelson", "unknown controller 'nelson'"),
        ("battle --set opponent=idle", "leave out opponent"),
        ("battle bad.toml", "unknown option 'task'"),
        ("train bad.toml", "recipe bad.toml: unknown option 'stepz' (did you mean 'steps'?)"),
        ("train empty.toml", "option 'task' is required"),
        ("train --set discount=2", "'discount' is 2: input should be less than or equal to 1"),
        ("train --set minibatches=5", "must divide rollout"),
        ("train --set envs=1000000000", "need about"),
        ("train --set scenario.ship=barge", "allowed: interceptor, fighter"),
        ("train --resume", "no run to resume"),
        ("train --out bad.toml", "is in use"),
        ("fly", "No such command"),
    ],
)
def test_bad_input_is_one_line_with_no_traceback_and_leaves_nothing_behind(spacegod, arguments, message):
    Path("bad.toml").write_text('task = "duel"\nstepz = 5')
    Path("empty.toml").touch()

    status, out, err = spacegod(*arguments.split())

    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert not Path("runs").exists()
