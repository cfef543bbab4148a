"""Unpacking a backup. It may be damaged, or no backup at all, so nothing in it is trusted."""

import lzma
import shutil
import zipfile
import zlib
from datetime import datetime
from pathlib import Path, PurePosixPath

from pydantic import AwareDatetime, BaseModel, ValidationError

from bot.service.backup import FORMAT_VERSION, MANIFEST, is_state
from config.errors import KetfolioError
from config.files import replacing
from config.home import Home

_MANIFEST_MAX_BYTES = 10_000
# A password is a RuntimeError, and an unknown compression is a NotImplementedError.
_UNREADABLE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)


class _Manifest(BaseModel):
    format_version: int
    made_at: AwareDatetime
    files: int = 0


def unpack(path: Path, home: Home, folder: Path) -> tuple[datetime, int]:
    """Write the files meant for `home` under `folder`. Returns their date and their number."""
    if not path.is_file():
        raise KetfolioError(f"There is no file {path}.", "Name one that `ketfolio backup` made.")
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = _read_manifest(archive, path)
            members = [m for m in archive.infolist() if m.filename != MANIFEST and not m.is_dir()]
            if len(members) < manifest.files:  # no checksum covers a ZIP file's list of members
                raise _refusal(path, "lacks some of its files")
            _check(members, path, home)
            for member in members:
                with (
                    replacing(folder / member.filename) as scratch,
                    archive.open(member) as packed,  # checks the CRC, and stops at the stated size
                    scratch.open("wb") as unpacked,
                ):
                    shutil.copyfileobj(packed, unpacked)
    except _UNREADABLE as error:
        raise _refusal(path, f"is damaged, or is not a ZIP file ({error})") from None
    return manifest.made_at, len(members)


def _read_manifest(archive: zipfile.ZipFile, path: Path) -> _Manifest:
    try:
        with archive.open(MANIFEST) as file:
            manifest = _Manifest.model_validate_json(file.read(_MANIFEST_MAX_BYTES))
    except (KeyError, ValidationError):
        raise _refusal(path, "was not made by `ketfolio backup`") from None
    if manifest.format_version > FORMAT_VERSION:
        raise KetfolioError(f"{path} was made by a newer ketfolio.", "Upgrade to restore it.")
    return manifest


def _check(members: list[zipfile.ZipInfo], path: Path, home: Home) -> None:
    for member in members:
        name = PurePosixPath(member.filename)
        steps = (home.root / step for step in (name, *name.parents[:-1]))
        if name.is_absolute() or not all(is_state(home, s) for s in steps):
            raise _refusal(path, f"holds {member.filename!r}, which no backup does")
    needed, free = sum(member.file_size for member in members), shutil.disk_usage(home.root).free
    if 2 * needed > free:  # a ledger is copied again, into the one in use
        raise KetfolioError(
            f"{path} unpacks to {needed / 1e6:,.0f} MB. Restoring takes up to twice that, "
            f"and {free / 1e6:,.0f} MB are free.",
            "Nothing was changed. Make room and try again.",
        )


def _refusal(path: Path, why: str) -> KetfolioError:
    return KetfolioError(f"{path} {why}.", "Nothing was changed. Try another backup.")
