"""`ketfolio status`."""

import typer

app = typer.Typer()
