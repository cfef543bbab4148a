import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def ran_demo(tmp_path_factory):
    """In a home that is in use, from a folder whose modules are named like ours."""
    root, folder = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("project")
    (root / "ketfolio.toml").write_text('[market]\nindex = "QQQ"\n')
    (folder / "models").mkdir()
    for name in ("config.py", "models/__init__.py"):
        (folder / name).write_text("raise SystemExit('the wrong module was imported')")
    command = [Path(sys.executable).with_name("ketfolio"), "demo", "--home", root, "--json"]
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return root, json.loads(ran.stdout)


def test_the_demo_keeps_to_its_own_folder_and_runs_twice(ketfolio, home, ran_demo):
    root, result = ran_demo
    shutil.copytree(root, home.root)
    index, rotation = result["books"]
    assert sorted(path.name for path in home.root.iterdir()) == ["demo", "ketfolio.toml"]
    assert "buy-and-hold" in index["baselines"]
    assert index["last_decisions"][-1]["date"] == "2022-12-23"
    assert len(rotation["last_decisions"][-1]["weights"]) == 5
    assert "Price-only demo data" in Path(index["report"]).read_text()

    again = ketfolio("demo")
    assert again.code == 0
    assert all(book["verdict"][0] in again.out for book in (index, rotation))
    assert "Training" not in again.err


def test_the_offline_commands_of_the_readme_work(ketfolio, home, ran_demo):
    shutil.copytree(ran_demo[0] / "demo", home.root)
    commands = re.findall(r"^ketfolio (.*)", (REPOSITORY / "README.md").read_text(), re.MULTILINE)
    assert len(commands) > 3
    for command in commands:
        ran = ketfolio(*shlex.split(command))
        assert ran.code == 0, (command, ran.err)
        assert ran.out


def test_the_demo_leaves_alone_a_folder_that_is_not_its_own(ketfolio, home):
    home.demo.data.mkdir(parents=True)
    ran = ketfolio("demo")
    assert ran.code == 1
    assert "something other than the demo" in ran.err
    assert not home.demo.settings_file.exists()
