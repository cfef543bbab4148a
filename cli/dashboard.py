"""`ketfolio dashboard`."""

from typing import Annotated

import typer

from cli.options import home_of

app = typer.Typer()


@app.command()
def dashboard(
    ctx: typer.Context,
    host: Annotated[str | None, typer.Option(help="The address to listen on.")] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="0 takes any free one.")
    ] = None,
) -> None:
    """Serve the read-only dashboard alone, without trading."""
    import signal
    import threading

    from bot.dashboard.server import serving
    from config.logs import configure_logging
    from config.settings import load_settings

    configure_logging()
    home = home_of(ctx)
    stopped = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopped.set())
    with serving(home, load_settings(home), host, port) as url:
        print(f"The dashboard is at {url}. Ctrl-C stops it.", flush=True)
        stopped.wait()
