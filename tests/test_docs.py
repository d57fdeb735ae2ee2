"""Every example in the README, the docs and examples/ runs, and the docs' tables are the code's."""

import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import spacegod_env
from spacegod_env.broadside.designs import FRAMES, stock_design
from spacegod_env.dogfight.craft import CRAFT
from spacegod_training.recipe import Dial, LeagueRules, Recipe, RoomPlan
from spacegod_training.school import Trainer

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BRIEF = {"demo": ["--steps", "1"], "train": ["--steps", "1"], "evaluate": ["--episodes", "2"]}


def blocks(language):
    found = [(page, re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)) for page in PAGES]
    return [
        pytest.param(block, id=f"{page.stem}-{index}") for page, texts in found for index, block in enumerate(texts)
    ]


@pytest.mark.compiler("default")
@pytest.mark.parametrize("code", blocks("python"))
def test_a_python_example_runs(code):
    exec(code, {"__name__": __name__})


@pytest.mark.compiler("some")
@pytest.mark.parametrize("script", [block for block in blocks("sh") if "\nspacegod " in "\n" + block.values[0]])
def test_a_command_line_example_runs(script, tmp_path):
    for program, command, *arguments in (shlex.split(line, comments=True) for line in script.splitlines()):
        if program == "spacegod":
            line = [Path(sys.executable).with_name(program), command, *arguments, *BRIEF.get(command, [])]
            done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)

            assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("text", [block for block in blocks("toml") if block.values[0].startswith("task")])
def test_a_recipe_example_is_accepted(text):
    assert Trainer(Recipe.parse(tomllib.loads(text), "the docs")).rooms[0].drill.task.crews


@pytest.mark.compiler("default")
def test_the_sb3_example_runs(capsys):
    code = (ROOT / "examples" / "sb3_ppo.py").read_text()
    assert "learn(3_000_000)" in code

    exec(code.replace("learn(3_000_000)", "learn(1)").replace("n_eval_episodes=1000", "n_eval_episodes=2"), {})

    assert "score against scripted:0: " in capsys.readouterr().out


def test_links_lead_somewhere():
    for page in PAGES:
        for target, _, anchor in (link.partition("#") for link in re.findall(r"]\(([^)]+)\)", page.read_text("utf-8"))):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name}: {target}"
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in linked.read_text("utf-8").lower().replace("'", "")


EVERY_SYSTEM = {"ship": ["fighter", "freighter", "frigate"], "cruise": True, "autopilot": True}


@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("duel", {"mount": "gimballed", "blue": "heavy_fighter", "red": "bomber"}),
        ("furball", {}),
        ("hunted", {}),
        ("race", {}),
        ("dock", EVERY_SYSTEM),
        ("orbit", {}),
    ],
)
def test_a_tasks_pages_list_every_field_and_its_own_params_as_the_code_has_them(task, options):
    own, *shared = (
        (ROOT / "docs" / f"{name}.md").read_text("utf-8")
        for name in (task, "flight-tasks", "duel", "furball", "dogfight")
    )
    rules, plain = spacegod_env.make(task, **options).rules, spacegod_env.make(task)

    for field in (*rules.seat.observation.fields, *rules.seat.action.fields, *rules.overview.fields):
        name = re.sub(r"^(foe|friend)_[0-9]", "foe_1", re.sub(r"[.][xyz]$", ".xyz", field.name))
        assert f"| `{name}` | {field.meaning} |" in "".join([own, *shared])
    for name, value in plain.rules.defaults().items():
        assert f"| `{name}` | {value.flat[0]:,.7g} |" in own or value.ndim == 2


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("broadside", {}),
        ("fleet-battle", {"blue": "command, carrier, freighter", "gunners": True}),
        ("admiral", {}),
        ("strike", {}),
    ],
)
def test_a_battles_pages_list_every_field_and_its_own_params_as_the_code_has_them(name, options):
    own, *shared = (
        (ROOT / "docs" / f"{page}.md").read_text("utf-8")
        for page in (name, "battles", "carriers", "furball", "dogfight")
    )
    rules = spacegod_env.make(name, **options).rules

    for field in (*rules.seat.observation.fields, *rules.seat.action.fields):
        first = re.sub(r"^(foe_[0-9]|friend_[0-9]|mark(?=[.](?!assigned|nearest|next)))", "foe_1", field.name)
        first = re.sub(r"^(our_|their_)?(line|escort|strike|train)", lambda m: "our_line" if m[1] else "line", first)
        assert f"| `{re.sub(r'[.][xyz]$', '.xyz', first)}` | {field.meaning} |" in "".join([own, *shared])
    for param, value in spacegod_env.make(name).rules.defaults().items():
        assert f"| `{param}` | {value.flat[0]:,.7g} |" in own or value.ndim == 2


def test_the_warships_page_has_each_class_as_the_tables_do():
    page = (ROOT / "docs" / "warships.md").read_text("utf-8")

    for design in map(stock_design, FRAMES):
        figures = design.price, *(design.figures[name] for name in ("length", "hull", "shield", "armour", "crew"))
        assert f"| `{design.name}` | {design.row['division']} | {' | '.join(f'{x:,.0f}' for x in figures)} |" in page


@pytest.mark.parametrize("text", [block for block in blocks("toml") if block.values[0].startswith("blue")])
def test_a_battle_scenario_example_is_accepted(text):
    assert spacegod_env.make("fleet-battle", **tomllib.loads(text)).rules.fleets.boarding


def test_the_dogfight_page_lists_every_figure_of_every_craft():
    page = (ROOT / "docs" / "dogfight.md").read_text("utf-8")
    rules = spacegod_env.make("furball", blue=list(CRAFT), red="fighter", mount="gimballed").rules

    for name, entry in rules.lineup.tunables.items():
        row = re.search(rf"^[|] `{name}` [|](.*)[|] {re.escape(entry.meaning)} [|]$", page, re.MULTILINE)[1].split("|")
        stated = [cell.strip() for cell in row[:4]]
        assert all(
            cell in ("", f"{value:,.7g}") for cell, value in zip(stated, rules.defaults()[name].flat, strict=False)
        )


@pytest.mark.parametrize("text", [block for block in blocks("toml") if block.values[0].startswith("like")])
def test_a_hull_example_is_accepted(text, tmp_path):
    (tmp_path / "hull.toml").write_text(text)

    assert spacegod_env.make("race", ship=tmp_path / "hull.toml").params["top_speed"] == 500


def test_the_training_page_lists_every_recipe_key():
    page = (ROOT / "docs" / "training.md").read_text("utf-8")

    keys = (key for table in (Recipe, RoomPlan, LeagueRules, Dial) for key in table.model_fields)

    assert [key for key in keys if f"| `{key}` |" not in page] == []
