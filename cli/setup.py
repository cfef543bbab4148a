"""`ketfolio setup`."""

import typer

app = typer.Typer()
