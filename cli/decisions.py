"""`ketfolio decisions`."""

import typer

app = typer.Typer()
