import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from cli.main import main
from config.home import Home
from market.store import Store

# Test processes share the cores, so threads inside each would only fight.
os.environ["OMP_NUM_THREADS"] = "1"
for name in list(os.environ):
    if name.startswith(("APCA_", "ALPACA_", "FRED_", "KETFOLIO_")) and "REFERENCE" not in name:
        del os.environ[name]
os.environ["KETFOLIO_OFFLINE"] = "1"  # no test may reach a real data source

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture
def store(home):
    return Store(home.data)


@pytest.fixture
def ketfolio(home, capsys):
    """Run the command line in this process, on the test's home folder."""

    def run(*args):
        with pytest.raises(SystemExit) as stopped:
            main(["--home", str(home.root), *map(str, args)])
        return Ran(stopped.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def reference_data():
    """Real market history, which may not be redistributed and so is not in the repository."""
    if folder := os.environ.get("KETFOLIO_REFERENCE_DATA"):
        return Path(folder)
    pytest.skip("KETFOLIO_REFERENCE_DATA is not set")
