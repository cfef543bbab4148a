"""`ketfolio simulate`."""

import typer

app = typer.Typer()
