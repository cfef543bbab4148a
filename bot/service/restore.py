"""Putting a backup in place. It is checked first, and what it replaces is set aside."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from bot.cycle.lock import cycle_lock
from bot.ledger.database import Ledger, open_ledger
from bot.ledger.halts import all_halts, set_halt
from bot.service.archive import unpack
from bot.service.backup import SQLITE_HELPERS, is_intact, unused_name
from config.errors import KetfolioError, LedgerError
from config.home import Home

WAIT_FOR_PHASE_SECONDS = 120


class Restored(NamedTuple):
    made_at: datetime
    files: int
    set_aside: Path | None  # a home folder of its own, with all that was replaced


def restore_backup(home: Home, archive: Path, now: datetime) -> Restored:
    """Waits for a phase that is running, and holds off the next one."""
    staged = Home(home.root / ".restoring")
    with cycle_lock(home, WAIT_FOR_PHASE_SECONDS), _scratch(staged.root):
        made_at, n_files = unpack(archive, home, staged.root)
        _check_ledger(staged, archive)
        aside = unused_name(home.backups, "before-restore", now)
        aside.mkdir(parents=True)
        _marker(home).touch()
        _swap_ledger(home, staged, Home(aside))
        _swap_files(home, staged, aside)
        _marker(home).unlink()
    if any(aside.iterdir()):
        return Restored(made_at, n_files, aside)
    aside.rmdir()
    return Restored(made_at, n_files, None)


@contextmanager
def between_restores(home: Home) -> Iterator[None]:
    """Hold off any restore, and refuse a home that is part backup and part something else."""
    with cycle_lock(home):
        if _marker(home).exists():
            raise KetfolioError(
                f"A restore into {home.root} was cut short.", "Run `ketfolio restore` again."
            )
        yield


def _marker(home: Home) -> Path:
    return home.root / ".restore-unfinished"


@contextmanager
def _scratch(folder: Path) -> Iterator[None]:
    shutil.rmtree(folder, ignore_errors=True)  # left by a restore that was killed
    try:
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _check_ledger(staged: Home, archive: Path) -> None:
    """This also upgrades an older format, and makes an empty ledger if the backup had none."""
    if staged.ledger_file.exists() and not is_intact(staged.ledger_file):
        raise KetfolioError(
            f"The ledger in {archive} is damaged.", "Nothing was changed. Try another backup."
        )
    try:
        open_ledger(staged).close()
    except LedgerError as error:
        cause = error.cause.replace(str(staged.ledger_file), f"The ledger in {archive}")
        raise LedgerError(cause, f"Nothing was changed. {error.remedy}") from None


def _swap_ledger(home: Home, staged: Home, aside: Home) -> None:
    with Ledger(staged.ledger_file) as restored:
        if home.ledger_file.exists() and is_intact(home.ledger_file):
            with Ledger(home.ledger_file) as current:
                current.copy_to(aside.ledger_file)
                _keep_halts(current, restored)
        else:
            for ending in ("", *SQLITE_HELPERS):
                _move(home.root / f"{home.ledger_file.name}{ending}", aside.root)
        # Through SQLite, in one transaction, because other processes may have the file open.
        restored.copy_to(home.ledger_file)


def _keep_halts(current: Ledger, restored: Ledger) -> None:
    """Somebody who halts and then restores does not expect trading to start again."""
    if current.format() == restored.format():
        with current.read() as before, restored.write() as after:
            for halt in all_halts(before):
                set_halt(after, halt)


def _swap_files(home: Home, staged: Home, aside: Path) -> None:
    ours = (home.settings_file, home.data, home.policies, home.checkpoints, home.studies)
    names = {path.name for path in (*ours, home.reports, *staged.root.iterdir())}
    for name in sorted(names - {home.ledger_file.name}):
        if not name.startswith("."):
            _move(home.root / name, aside)
            _move(staged.root / name, home.root)


def _move(path: Path, folder: Path) -> None:
    if path.exists() or path.is_symlink():
        shutil.move(path, folder / path.name)
