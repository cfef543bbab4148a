"""Running the dashboard in a thread."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from bot.dashboard.app import create_app
from config.errors import SettingsError
from config.home import Home
from config.settings import Settings
from market.clock import SystemClock

HOST_VARIABLE = "KETFOLIO_DASHBOARD_HOST"  # a container must listen on all of its own addresses
_EVERY_ADDRESS = ("0.0.0.0", "::")


@contextmanager
def serving(
    home: Home, settings: Settings, host: str | None = None, port: int | None = None
) -> Iterator[str]:
    """Serve until the block ends, and yield the URL. `host` and `port` override the settings."""
    host = host or os.environ.get(HOST_VARIABLE) or settings.dashboard.host
    port = settings.dashboard.port if port is None else port
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise SettingsError(
            f"The dashboard cannot listen on {host}, port {port}: {os.strerror(error.errno or 0)}.",
            "If `ketfolio run` is serving it already, open that. Otherwise change `host` or "
            "`port` under [dashboard] in ketfolio.toml.",
        ) from None
    # asyncio does this only for sockets that it made. Without it each page waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = "localhost" if host in _EVERY_ADDRESS else f"[{host}]" if ":" in host else host
    app = create_app(home, settings, SystemClock(), [name])
    options = uvicorn.Config(
        app, log_config=None, log_level="warning", ws="none", timeout_graceful_shutdown=1
    )
    server = uvicorn.Server(options)
    thread = threading.Thread(target=server.run, args=([listener],), name="dashboard", daemon=True)
    with listener:
        url = f"http://{name}:{listener.getsockname()[1]}"
        thread.start()
        try:
            yield url
        finally:
            app.state.slow.stop()
            server.should_exit = True
            thread.join()
