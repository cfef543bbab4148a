import subprocess
import sys
import time
from datetime import date

import numpy as np
import pandas as pd
import pytest

from config.errors import DataError
from market.calendar import Calendar
from market.clock import SystemClock
from tests.kit.market import write_columns
from tests.kit.sources import FakeSources

DAYS = Calendar().trading_days(date(2024, 1, 2), date(2024, 6, 28))


def test_a_flipped_bit_is_damage_and_not_a_price(store):
    close = np.random.default_rng(0).uniform(90, 110, len(DAYS))
    write_columns(store, "A", DAYS, close=close)
    path = store.folder / "A.parquet"
    content = bytearray(path.read_bytes())
    content[content.index(close[50].tobytes()) + 6] ^= 1
    path.write_bytes(content)
    with pytest.raises(DataError, match=r"A\.parquet is damaged"):
        store.read("A")


def test_files_that_macos_leaves_beside_a_copy_are_not_data(store):
    write_columns(store, "A", DAYS[:1], close=[1])
    (store.folder / "._A.parquet").write_bytes(b"\0\5\26\7")
    assert [info.symbol for info in store.infos()] == ["A"]


def test_processes_fetch_import_and_read_at_once(home, store, tmp_path):
    def start(*args):
        command = [sys.executable, "-m", "cli", "--home", home.root, "data", *args]
        return subprocess.Popen(command, stdout=subprocess.DEVNULL)

    with FakeSources(SystemClock(), first=date(2024, 1, 2)) as fake:
        fake.configure(home)
        served = pd.Series(fake.fund("SPY").close[:5], DAYS[:5])
        write_columns(store, "SPY", DAYS[:5], close=served.to_numpy())
        # Each file has the first served days, and a different month that only it holds.
        months = Calendar().trading_days(date(2023, 10, 1), date(2023, 12, 31))
        for number, days in enumerate(np.array_split(months, 3)):
            rows = pd.concat([pd.Series(served.iloc[0], days), served])
            rows.rename("Close").rename_axis("Date").to_csv(tmp_path / f"{number}.csv")
        children = [start("fetch", "SPY")]
        children += [start("import", tmp_path / f"{n}.csv", "--symbol", "SPY") for n in range(3)]
        sizes = []
        while any(child.poll() is None for child in children):
            sizes.append(len(store.read("SPY").days))
            time.sleep(0.005)
    assert [child.returncode for child in children] == [0] * 4
    assert sizes == sorted(sizes)
    stored = store.read("SPY")
    assert np.isin(np.append(months, DAYS), stored.days).all()
