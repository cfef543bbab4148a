import shutil
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from bot.ledger.database import FORMAT, Ledger, open_ledger
from bot.ledger.migrate import SCRIPTS, migrate
from bot.ledger.tables import metadata
from config.errors import LedgerError

NEXT = """
from alembic import op
revision, down_revision = "next", "{previous}"
def upgrade():
    op.execute("CREATE TABLE extra (x)")
    op.execute("{statement}")
"""


def scripts_with(tmp_path, statement):
    scripts = shutil.copytree(SCRIPTS, tmp_path / "scripts")
    (scripts / "versions/next.py").write_text(NEXT.format(previous=FORMAT, statement=statement))
    return scripts


def test_the_migrations_build_the_tables_that_the_code_describes(home):
    with open_ledger(home) as ledger:
        with ledger.read() as db:
            assert compare_metadata(MigrationContext.configure(db), metadata) == []
        assert ledger.format() == FORMAT


def test_a_ledger_is_backed_up_before_it_is_migrated_and_then_refused_as_newer(sim, tmp_path):
    sim.add("a", "AAA")
    migrate(sim.ledger, sim.home, scripts_with(tmp_path, "UPDATE books SET name = 'b'"))
    with closing(sqlite3.connect(sim.home.root / f"ledger-format-{FORMAT}.sqlite.bak")) as backup:
        assert backup.execute("SELECT name FROM books").fetchall() == [("a",)]
    with pytest.raises(LedgerError, match="newer ketfolio"):
        open_ledger(sim.home)


def test_a_migration_that_fails_changes_nothing(home, tmp_path):
    with open_ledger(home) as ledger:
        with pytest.raises(LedgerError):
            migrate(ledger, home, scripts_with(tmp_path, "not sql"))
        with ledger.read() as db:
            assert db.exec_driver_sql("PRAGMA table_info(extra)").first() is None
        assert ledger.format() == FORMAT


def test_a_damaged_ledger_is_named_and_left_as_it_is(home):
    home.root.mkdir()
    home.ledger_file.write_text("not a database, but precious")
    with pytest.raises(LedgerError, match="ketfolio restore"):
        Ledger(home.ledger_file).format()
    assert home.ledger_file.read_text() == "not a database, but precious"
