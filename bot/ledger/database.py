"""Opening the ledger, and its transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Self

from sqlalchemy import Connection, QueuePool, StaticPool, create_engine
from sqlalchemy.exc import DatabaseError

from bot.ledger.tables import metadata
from config.errors import LedgerError, SettingsError
from config.home import Home

FORMAT = "0001"  # the newest migration
BUSY_TIMEOUT_SECONDS = 30


class Ledger:
    """One SQLite file in WAL mode, so that readers and the writer never wait for each other.

    Without `durable`, a power cut may lose the last commits, though never part of one.
    """

    def __init__(self, path: Path | None, *, durable: bool = True) -> None:
        self.path = path
        self._durable = durable
        pool = QueuePool if path else StaticPool
        self.engine = create_engine("sqlite://", creator=self._connect, poolclass=pool)

    def read(self) -> AbstractContextManager[Connection]:
        """One consistent view."""
        return self._transaction("BEGIN")

    def write(self) -> AbstractContextManager[Connection]:
        """All or nothing. The lock is taken first, so what is read inside stays true."""
        return self._transaction("BEGIN IMMEDIATE")

    def format(self) -> str | None:
        """The last migration applied, if any was."""
        with self.read() as db:
            if db.exec_driver_sql("PRAGMA table_info(alembic_version)").first() is None:
                return None
            return db.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()

    def copy_to(self, target: Path) -> None:
        """A consistent copy, safe to take while the service runs."""
        with (
            self._explained(),
            closing(self._connect()) as source,
            closing(sqlite3.connect(target)) as copy,
        ):
            source.backup(copy)

    def copy_in_memory(self) -> "Ledger":
        """A ledger to try things on."""
        copy = Ledger(None)
        with self.read() as source, copy.engine.connect() as target:
            source.connection.backup(target.connection.dbapi_connection)
        return copy

    def close(self) -> None:
        self.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path or ":memory:",
            timeout=BUSY_TIMEOUT_SECONDS,
            isolation_level=None,  # `_transaction` says when one begins
            check_same_thread=False,
        )
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'NORMAL'}")
        connection.execute("PRAGMA foreign_keys = ON")
        return connection

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self._explained(), self.engine.begin() as db:
            db.exec_driver_sql(begin)
            yield db

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DatabaseError, sqlite3.DatabaseError) as error:
            raise LedgerError(
                f"The ledger {self.path} cannot be used: {getattr(error, 'orig', error)}.",
                "Check that the disk has room, that the folder is writable and that no other "
                "program locks the file. If it is damaged, use `ketfolio restore`.",
            ) from error
        except UnicodeEncodeError as error:  # bytes from a terminal in another encoding
            raise SettingsError(
                f"{error.object[:64]!a} is not valid text.", "Set the terminal to UTF-8."
            ) from None


def open_ledger(home: Home, *, create: bool = True, durable: bool = True) -> Ledger:
    """The home's ledger, in the current format.

    Without `create`, a home that has none gets an empty one in memory, and nothing is written.
    """
    if not create and not home.ledger_file.exists():
        ledger = Ledger(None)
        metadata.create_all(ledger.engine, checkfirst=False)
        return ledger
    home.root.mkdir(parents=True, exist_ok=True)
    ledger = Ledger(home.ledger_file, durable=durable)
    if ledger.format() != FORMAT:
        from bot.ledger.migrate import migrate  # Alembic is slow to import

        migrate(ledger, home)
    return ledger
