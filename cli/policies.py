"""`ketfolio policies`."""

import typer

app = typer.Typer()
