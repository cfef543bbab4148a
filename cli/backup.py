"""`ketfolio backup` and `ketfolio restore`."""

from pathlib import Path
from typing import Annotated

import typer

from cli.options import AsJson, home_of
from cli.output import print_json, printable
from market.clock import SystemClock

app = typer.Typer()


@app.command()
def backup(
    ctx: typer.Context,
    target: Annotated[
        str | None,
        typer.Argument(help="A new file, or a folder. By default, backups/ in the home folder."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Save the home folder, without its secrets, to a ZIP file. The service may be running."""
    from bot.service.backup import write_backup

    path = Path(target).resolve() if target else None
    if path and str(target).endswith("/"):
        path.mkdir(parents=True, exist_ok=True)
    made = write_backup(home_of(ctx), path, SystemClock().now())
    if as_json:
        print_json(made._asdict())
        return
    print(f"Saved {made.files:,} files ({made.bytes / 1e6:,.1f} MB) to {printable(made.path)}")


@app.command()
def restore(
    ctx: typer.Context,
    archive: Annotated[Path, typer.Argument(help="A file that `ketfolio backup` made.")],
    as_json: AsJson = False,
) -> None:
    """Put a backup in place, and set aside what it replaces. The service may be running."""
    from bot.service.restore import restore_backup

    done = restore_backup(home_of(ctx), archive, SystemClock().now())
    if as_json:
        print_json(done._asdict())
        return
    print(f"Restored {done.files:,} files, as they were on {done.made_at:%Y-%m-%d at %H:%M} UTC.")
    if done.set_aside:
        print(f"What they replaced is in {printable(done.set_aside)}")
    print("Run `ketfolio status` to see the books.")
