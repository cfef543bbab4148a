"""The whole home folder in one ZIP file, safely while the service runs."""

import json
import os
import sqlite3
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from bot.ledger.database import Ledger
from config.errors import KetfolioError, LedgerError
from config.files import replacing
from config.home import Home
from config.secrets import secrets_file

MANIFEST = "ketfolio-backup.json"
FORMAT_VERSION = 1
SQLITE_HELPERS = ("-wal", "-shm", "-journal")  # a ledger's copy includes what these hold
_ALREADY_COMPRESSED = (".parquet", ".safetensors", ".zip")


class Backup(NamedTuple):
    path: Path
    files: int
    bytes: int


def write_backup(home: Home, target: Path | None, now: datetime) -> Backup:
    """`target` is a new file or a folder, and by default the home's own `backups`."""
    if target is None or target.is_dir():
        target = unused_name(target or home.backups, "ketfolio", now, ".zip")
    elif target.exists():
        raise KetfolioError(f"{target} exists already.", "Choose another name.")
    if not any(_files(home)):
        raise KetfolioError(f"{home.root} holds nothing to back up.", "Is --home right?")
    with (
        replacing(target) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        # Ledgers first: every policy and price that one refers to is then in the archive too.
        for path in _files(home):
            if path.name == home.ledger_file.name:
                _add_ledger(archive, path, path.relative_to(home.root), scratch.parent)
        for path in _files(home):
            if path.name != home.ledger_file.name:
                _add_file(archive, path, path.relative_to(home.root))
        n_files = len(archive.namelist())
        manifest = {"format_version": FORMAT_VERSION, "made_at": now.isoformat(), "files": n_files}
        archive.writestr(MANIFEST, json.dumps(manifest))
    return Backup(target, n_files, target.stat().st_size)


def unused_name(folder: Path, stem: str, now: datetime, suffix: str = "") -> Path:
    path, number = folder / f"{stem}-{now:%Y%m%d-%H%M%S}{suffix}", 1
    while path.exists():
        number += 1
        path = folder / f"{stem}-{now:%Y%m%d-%H%M%S}-{number}{suffix}"
    return path


def is_state(home: Home, path: Path) -> bool:
    """Secrets and earlier backups are not, nor are hidden files: locks, caches and scratch."""
    return not (
        path.name.startswith(".")
        or path.name in (f"{home.ledger_file.name}{ending}" for ending in SQLITE_HELPERS)
        or "secrets.env" in path.name  # with an editor's copies, such as secrets.env~
        or path in (home.backups, home.root / "lost+found")  # only root may read the latter
        or path.resolve() == secrets_file(home).resolve()
    )


def _files(home: Home) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    for folder, folders, names in os.walk(home.root, onerror=unreadable, followlinks=True):
        folders[:] = sorted(name for name in folders if is_state(home, Path(folder, name)))
        paths = (Path(folder, name) for name in sorted(names))
        files = (path for path in paths if is_state(home, path) and path.is_file())
        yield from (path for path in files if not _is_backup(path))


def _is_backup(path: Path) -> bool:
    """One saved outside `backups`. Each would hold all the earlier ones, and so double in size."""
    try:
        with zipfile.ZipFile(path) as archive:
            return MANIFEST in archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        return False


def _add_file(archive: zipfile.ZipFile, path: Path, name: Path) -> None:
    stored = zipfile.ZIP_STORED if path.suffix in _ALREADY_COMPRESSED else None
    try:
        str(name).encode()
    except UnicodeEncodeError:
        raise KetfolioError(f"The name {str(path)!a} is not UTF-8.", "Rename that file.") from None
    with suppress(FileNotFoundError):  # such as the checkpoint of a run that just ended
        archive.write(path, name, stored)


def _add_ledger(archive: zipfile.ZipFile, path: Path, name: Path, beside: Path) -> None:
    if not is_intact(path):  # better known now, while an earlier backup is still fresh
        raise KetfolioError(f"{path} is damaged.", "Use `ketfolio restore` on an earlier backup.")
    with tempfile.TemporaryDirectory(prefix=".", dir=beside) as folder, Ledger(path) as ledger:
        copy = Path(folder, path.name)
        ledger.copy_to(copy)
        archive.write(copy, name)


def is_intact(ledger_file: Path) -> bool:
    """Reads every page. A ledger that is only locked, or on a full disk, raises instead."""
    try:
        with Ledger(ledger_file) as ledger, ledger.read() as db:
            return bool(db.exec_driver_sql("PRAGMA quick_check(1)").scalar() == "ok")
    except LedgerError as error:
        original = getattr(error.__cause__, "orig", error.__cause__)
        if isinstance(original, sqlite3.OperationalError):
            raise
        return False
