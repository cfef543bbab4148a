import json
import subprocess
import sys
from pathlib import Path


def test_the_demo_runs_twice_beside_a_users_own_files(ketfolio, home, tmp_path):
    home.root.mkdir()
    home.settings_file.write_text('[market]\nindex = "QQQ"\n')
    folder = tmp_path / "project"
    (folder / "models").mkdir(parents=True)
    for name in ("config.py", "models/__init__.py"):
        (folder / name).write_text("raise SystemExit('the wrong module was imported')")
    command = [Path(sys.executable).with_name("ketfolio"), "demo", "--home", home.root, "--json"]
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    index, rotation = json.loads(ran.stdout)["books"]

    assert sorted(path.name for path in home.root.iterdir()) == ["demo", "ketfolio.toml"]
    assert "buy-and-hold" in index["baselines"]
    assert index["last_decisions"][-1]["date"] == "2022-12-23"
    assert len(rotation["last_decisions"][-1]["weights"]) == 5
    assert "Price-only demo data" in Path(index["report"]).read_text()

    again = ketfolio("demo")
    assert again.code == 0
    assert all(book["verdict"][0] in again.out for book in (index, rotation))
    assert "Training" not in again.err


def test_the_demo_leaves_alone_a_folder_that_is_not_its_own(ketfolio, home):
    home.demo.data.mkdir(parents=True)
    ran = ketfolio("demo")
    assert ran.code == 1
    assert "something other than the demo" in ran.err
    assert not home.demo.settings_file.exists()
