"""Bringing a ledger to the current format."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from filelock import FileLock

from bot.ledger.database import Ledger
from config.errors import LedgerError
from config.files import replacing
from config.home import Home

SCRIPTS = Path(__file__).with_name("migrations")


def migrate(ledger: Ledger, home: Home, scripts: Path = SCRIPTS) -> None:
    """Back up an older ledger and upgrade it, in one transaction. Refuse a newer one."""
    config = Config()
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    with FileLock(home.root / ".migrate.lock"):
        found = ledger.format()
        if found == known[0]:
            return
        if found is not None:
            if found not in known:
                raise LedgerError(
                    f"{ledger.path} has format {found}, from a newer ketfolio than this one, "
                    f"which reads up to {known[0]}.",
                    "Upgrade ketfolio, or restore a backup that this version made.",
                )
            with replacing(home.root / f"ledger-format-{found}.sqlite.bak") as scratch:
                ledger.copy_to(scratch)
        with ledger.write() as db:
            config.attributes["connection"] = db
            command.upgrade(config, "head")
