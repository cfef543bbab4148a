"""`python -m benchmarks [ROW...]`."""

import os
import pkgutil
import platform
import sys
import time
from importlib.metadata import version
from typing import Annotated

import typer

from benchmarks.results import HEADER, Result
from cli.output import print_table

# By name, so that a row imports only its own peers.
ROWS = {
    "a3c-circuit": "circuits:a3c_circuit",
    "default-qubit": "circuits:default_qubit",
    "sector-circuits": "circuits:sector_circuits",
    "ring": "circuits:ring",
    "wide": "circuits:wide",
    "a3c": "training:a3c",
    "ppo": "training:ppo",
    "compiling": "commands:compiling",
    "study": "commands:study",
    "bot": "commands:bot",
}
EXTRA_ROWS = {"scale": "scale:scale"}
_PACKAGES = ("torch", "pennylane", "tensorcircuit-ng", "jax", "stable-baselines3")


def main(
    rows: Annotated[
        list[str] | None,
        typer.Argument(help=f"Any of {', '.join(ROWS)}, which is the default, and scale."),
    ] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print a Markdown table.")] = False,
    quick: Annotated[
        bool, typer.Option("--quick", help="Do little work, to check that the rows run.")
    ] = False,
) -> None:
    """Time ketfolio beside its peers. Exits with 1 if a target is missed."""
    known = ROWS | EXTRA_ROWS
    if unknown := [row for row in rows or () if row not in known]:
        raise typer.BadParameter(f"There is no row {unknown[0]}. Choose from {', '.join(known)}.")
    os.environ["KETFOLIO_OFFLINE"] = "1"  # no row may measure the network
    start = time.monotonic()
    results: list[Result] = []
    for row in rows or ROWS:
        for result in pkgutil.resolve_name(f"benchmarks.{known[row]}")(quick):
            results.append(result)
            print(f"{time.monotonic() - start:4.0f} s ", *result.cells()[:-1], file=sys.stderr)
    cells = [result.cells() for result in results]
    if markdown:
        for line in (HEADER, ["---"] * len(HEADER), *cells):
            print("|", " | ".join(line), "|")
    else:
        print_table(HEADER, cells)
    packages = ", ".join(f"{name} {version(name)}" for name in _PACKAGES)
    print(
        f"\n{os.cpu_count()} cores, {platform.system()} {platform.machine()}, Python "
        f"{platform.python_version()}, {packages}. The run took {time.monotonic() - start:.0f} s."
    )
    if quick:
        print("This was a quick run, whose figures mean little.")
    elif any(result.met is False for result in results):
        raise typer.Exit(1)


if __name__ == "__main__":
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.command()(main)
    app()
