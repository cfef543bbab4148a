"""Settings for the read-only dashboard."""

from pydantic import Field

from config.base import Frozen


class DashboardSettings(Frozen):
    """The [dashboard] section."""

    enabled: bool = Field(True, description="Whether `ketfolio run` also serves the dashboard")
    host: str = Field(
        "127.0.0.1",
        min_length=1,
        description="The address to listen on. There is no login, so keep it to this machine",
    )
    port: int = Field(8642, ge=0, le=65535, description="0 takes any free port")
    allowed_hosts: tuple[str, ...] = Field(
        (), description="Names beside localhost by which it may be reached, as through a proxy"
    )
