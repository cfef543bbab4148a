"""`ketfolio orders`."""

import typer

app = typer.Typer()
