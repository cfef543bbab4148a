"""`ketfolio run`."""

import typer

app = typer.Typer()
