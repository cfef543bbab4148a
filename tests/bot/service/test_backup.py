import json
import shutil
import sqlite3
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bot.ledger.database import open_ledger
from bot.ledger.events import record_event, untold_events
from bot.ledger.halts import EVERY_BOOK, Halt, all_halts, set_halt
from bot.service import restore
from bot.service.backup import MANIFEST
from config.errors import KetfolioError
from config.home import Home

NOW = datetime(2024, 1, 5, tzinfo=UTC)
FILES = {
    "ketfolio.toml": b"label = 'first'",
    "data/SPY.parquet": b"prices",
    "policies/one/card.json": b"{}",
    "reports/r\N{LATIN SMALL LETTER E WITH ACUTE}sum 1.html": b"<p>",
}


def note(ledger, *keys):
    with ledger.write() as db:
        for key in keys:
            record_event(db, NOW, "", "data", key, key=key, urgent=False)


def state(home):
    """The files and the ledger's events."""
    with open_ledger(home, create=False) as ledger, ledger.read() as db:
        notes = [event.message for event in untold_events(db)]
    paths = {path.relative_to(home.root).as_posix(): path for path in home.root.rglob("*")}
    others = (".", "ledger.sqlite", "backups")
    files = {
        n: p.read_bytes() for n, p in paths.items() if p.is_file() and not n.startswith(others)
    }
    return files, notes


@pytest.fixture
def saved(home, ketfolio, tmp_path):
    """A backup, after which the home has moved on."""
    for name, content in FILES.items():
        (home.root / name).parent.mkdir(parents=True, exist_ok=True)
        (home.root / name).write_bytes(content)
    with open_ledger(home) as ledger:
        note(ledger, "early")  # still in the write-ahead log when the backup is made
        path = ketfolio("backup", tmp_path / "saved.zip", "--json").json["path"]
        note(ledger, "late")
    home.settings_file.write_text("label = 'second'")
    (home.data / "QQQ.parquet").write_bytes(b"newer")
    return path


def rewritten(saved, changes):
    """A copy of the backup with members added, replaced or (with None) left out."""
    with zipfile.ZipFile(saved) as good, zipfile.ZipFile(f"{saved}.2", "w") as copy:
        for name, content in ({n: good.read(n) for n in good.namelist()} | changes).items():
            if content is not None:
                copy.writestr(name, content)
    return f"{saved}.2"


def test_a_restore_brings_back_the_home_and_keeps_what_it_replaced(ketfolio, home, saved):
    before = state(home)
    done = ketfolio("restore", saved, "--json").json
    assert state(home) == (FILES, ["early"])
    assert state(Home(home.root / done["set_aside"])) == before


def test_a_backup_moves_a_home_to_a_new_folder(ketfolio, home, saved):
    shutil.rmtree(home.root)
    assert ketfolio("restore", saved, "--json").json["set_aside"] is None
    assert state(home) == (FILES, ["early"])


def test_secrets_and_earlier_backups_stay_out_of_a_backup_and_survive_a_restore(
    ketfolio, home, saved, monkeypatch
):
    monkeypatch.setenv("KETFOLIO_SECRETS_FILE", str(home.root / "keys.txt"))
    for name in ("secrets.env", "secrets.env~", "#secrets.env#", "keys.txt", ".env"):
        (home.root / name).write_text("APCA_API_SECRET_KEY=hush")
    first, second = (ketfolio("backup", "--json").json["path"] for _ in range(2))
    with zipfile.ZipFile(second) as archive:
        assert set(archive.namelist()) == {*FILES, "data/QQQ.parquet", "ledger.sqlite", MANIFEST}
    assert ketfolio("restore", first).code == 0
    assert "hush" in (home.root / "keys.txt").read_text()
    assert first != second and zipfile.is_zipfile(second)


def test_a_backup_taken_during_writes_holds_whole_transactions(ketfolio, home, saved, tmp_path):
    done = threading.Event()

    def write():
        with open_ledger(home, durable=False) as ledger:
            for number in range(20_000):
                note(ledger, f"{number}a", f"{number}b")
                if done.is_set():
                    return

    writer = threading.Thread(target=write)
    writer.start()
    paths = [ketfolio("backup", f"{tmp_path}/new/", "--json").json["path"] for _ in range(3)]
    done.set()
    writer.join()
    for path in paths:
        assert ketfolio("restore", path).code == 0
        assert len(state(home)[1]) % 2 == 0


def test_a_ledger_that_is_open_elsewhere_shows_the_restore(ketfolio, home, saved):
    with open_ledger(home) as ledger:
        assert ketfolio("restore", saved).code == 0
        note(ledger, "afterwards")
    assert state(home)[1] == ["early", "afterwards"]


def test_a_halt_outlasts_a_restore(ketfolio, home, saved):
    with open_ledger(home) as ledger, ledger.write() as db:
        set_halt(db, Halt(EVERY_BOOK, NOW, "something is wrong"))
    ketfolio("restore", saved)
    with open_ledger(home) as ledger, ledger.read() as db:
        assert [halt.reason for halt in all_halts(db)] == ["something is wrong"]


@pytest.mark.parametrize("start", [0, 4096])
def test_a_damaged_ledger_is_not_backed_up_but_can_be_replaced(ketfolio, home, saved, start):
    with home.ledger_file.open("r+b") as file:
        file.seek(start)
        file.write(b"\xff" * 40_000)
    assert "is damaged" in ketfolio("backup").err
    assert ketfolio("restore", saved).code == 0
    assert state(home) == (FILES, ["early"])


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"../outside": b"x"}, "which no backup does"),
        ({"data/../../outside": b"x"}, "which no backup does"),
        ({"secrets.env": b"x"}, "which no backup does"),
        ({"backups/old.zip": b"x"}, "which no backup does"),
        ({"ledger.sqlite-wal": b"x"}, "which no backup does"),
        ({"ledger.sqlite": b"not a database" * 100}, "is damaged"),
        ({"data/SPY.parquet": None}, "lacks some of its files"),
        ({MANIFEST: None}, "was not made by"),
        ({MANIFEST: b"[]"}, "was not made by"),
        ({MANIFEST: json.dumps({"format_version": 2, "made_at": str(NOW)})}, "newer ketfolio"),
    ],
)
def test_a_bad_archive_changes_nothing(ketfolio, home, saved, changes, complaint):
    before = state(home)
    refused = ketfolio("restore", rewritten(saved, changes))
    assert refused.code == 1 and complaint in refused.err
    assert state(home) == before
    assert not list(home.root.parent.rglob("outside"))


def test_an_absolute_path_in_an_archive_is_refused(ketfolio, saved, tmp_path):
    assert ketfolio("restore", rewritten(saved, {str(tmp_path / "outside"): b"x"})).code == 1
    assert not (tmp_path / "outside").exists()


def test_a_ledger_from_a_newer_version_is_refused(ketfolio, home, saved):
    with closing(sqlite3.connect(home.ledger_file)) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    newer = ketfolio("backup", "--json").json["path"]
    assert ketfolio("restore", saved).code == 0  # the way back from a failed upgrade
    assert "newer ketfolio" in ketfolio("restore", newer).err
    assert state(home) == (FILES, ["early"])


def test_an_archive_larger_than_the_disk_is_refused_before_unpacking(ketfolio, home, saved):
    with zipfile.ZipFile(saved, "a") as archive:
        archive.writestr("data/huge.parquet", b"x")
        archive.getinfo("data/huge.parquet").file_size = 2**50
    assert "MB are free" in ketfolio("restore", saved).err


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(where=st.floats(0, 1, exclude_max=True), flip=st.integers(0, 255))
def test_a_cut_or_corrupted_archive_restores_exactly_or_not_at_all(
    ketfolio, home, saved, tmp_path, where, flip
):
    content = bytearray((tmp_path / "saved.zip").read_bytes())
    position = int(where * len(content))
    content[position] ^= flip
    (tmp_path / "bad.zip").write_bytes(content if flip % 4 else content[:position])
    before = state(home)
    ran = ketfolio("restore", tmp_path / "bad.zip")
    assert state(home) == (before if ran.code else (FILES, ["early"]))


def test_a_restore_waits_for_the_phase_that_is_running(ketfolio, home, saved, monkeypatch):
    monkeypatch.setattr(restore, "WAIT_FOR_PHASE_SECONDS", 0.05)
    before = state(home)
    with restore.between_restores(home), ThreadPoolExecutor() as elsewhere:
        assert "is trading" in elsewhere.submit(ketfolio, "restore", saved).result().err
    assert state(home) == before


def test_nothing_trades_after_a_restore_that_was_cut_short(ketfolio, home, saved, monkeypatch):
    def fail(*_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "move", fail)
        assert ketfolio("restore", saved).code == 1
    with pytest.raises(KetfolioError, match="cut short"), restore.between_restores(home):
        pass
    assert ketfolio("restore", saved).code == 0
    with restore.between_restores(home):
        assert state(home) == (FILES, ["early"])


def test_a_backup_never_overwrites_and_needs_something_to_save(ketfolio, home, saved):
    assert "exists already" in ketfolio("backup", saved).err
    shutil.rmtree(home.root)
    assert "nothing to back up" in ketfolio("backup").err


@pytest.mark.parametrize("name", ["policies/my-journal/card.json", "studies/x-wal/results.json"])
def test_a_name_that_ends_like_one_of_sqlites_files_is_saved(ketfolio, home, saved, name):
    (home.root / name).parent.mkdir(parents=True)
    (home.root / name).write_text("kept")
    path = ketfolio("backup", "--json").json["path"]
    assert ketfolio("restore", path).code == 0
    assert (home.root / name).read_text() == "kept"


def test_backups_saved_anywhere_in_the_home_do_not_nest(ketfolio, home, saved):
    with zipfile.ZipFile(home.root / "downloads.zip", "w") as other:
        other.writestr("SPY.csv", "prices")
    (home.root / "lost+found").mkdir()  # as on a disk of its own
    (home.root / "lost+found/#12").touch()
    for target in (home.root / "monday", f"{home.root}/mine/", home.root):
        made = ketfolio("backup", target, "--json").json
        assert made["files"] == len([*FILES, "QQQ.parquet", "ledger.sqlite", "downloads.zip"])


def test_a_backslash_in_a_files_name_does_not_spoil_the_backup(ketfolio, home, saved):
    (home.root / "prices\\SPY.csv").write_text("unzipped from Windows")
    path = ketfolio("backup", "--json").json["path"]
    before = state(home)
    assert ketfolio("restore", path).code == 0 and state(home) == before


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_a_zip_file_cannot_hold_is_pointed_out(ketfolio, home, saved):
    (home.root / "caf\udce9.csv").touch()
    refused = ketfolio("backup")
    assert refused.code == 1 and "Rename that file" in refused.err
    assert not list(home.backups.iterdir())
