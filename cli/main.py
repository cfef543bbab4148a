"""The `ketfolio` command: gather the commands, and turn expected failures into a sentence."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from cli import (
    backtest,
    backup,
    books,
    circuits,
    dashboard,
    data,
    decisions,
    demo,
    orders,
    policies,
    report,
    reproduce,
    run,
    setup,
    simulate,
    status,
    study,
    train,
)
from config.errors import KetfolioError
from config.home import Home

app = typer.Typer(
    name="ketfolio",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # plain help is quicker to print
    pretty_exceptions_enable=False,  # pretty ones can show local variables, and so keys
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (
    *(demo, setup, data, train, backtest, simulate, study, reproduce, policies, circuits),
    *(books, run, status, decisions, orders, report, dashboard, backup),
):
    app.add_typer(module.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"ketfolio {version('ketfolio')}")
        raise typer.Exit


@app.callback()
def _choose_home(
    ctx: typer.Context,
    home: Annotated[
        Path, typer.Option(envvar="KETFOLIO_HOME", help="The folder that holds all state.")
    ] = Path("~/.ketfolio"),
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """A weekly paper-trading bot with quantum reinforcement-learning policies.

    Start with `ketfolio demo`.
    """
    ctx.obj = Home(home.expanduser().resolve())


def _home_first(args: list[str]) -> list[str]:
    """Let `--home` stand anywhere on the line."""
    for position, arg in enumerate(args):
        if arg == "--home" or arg.startswith("--home="):
            end = position + (2 if arg == "--home" else 1)
            return args[position:end] + args[:position] + args[end:]
    return args


def main(argv: Sequence[str] | None = None) -> None:
    """Exits with 0, with 1 for an expected failure, 2 for wrong usage, or 130 after Ctrl-C."""
    # Our packages have common names. This keeps a `config.py` or `models/` in the working folder
    # off the import path of child processes.
    os.environ["PYTHONSAFEPATH"] = "1"
    # Collecting garbage during imports and at exit finds little, and is a fifth of a quick command.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    try:
        app(args=_home_first(list(sys.argv[1:] if argv is None else argv)), prog_name="ketfolio")
    except (KetfolioError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
