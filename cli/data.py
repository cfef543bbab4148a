"""`ketfolio data`."""

import typer

app = typer.Typer()
