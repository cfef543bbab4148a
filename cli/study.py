"""`ketfolio study`."""

import typer

app = typer.Typer()
