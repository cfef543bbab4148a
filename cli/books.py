"""`ketfolio books`."""

import typer

app = typer.Typer()
