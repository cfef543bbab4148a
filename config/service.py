"""Settings for the long-running service."""

from pydantic import Field

from config.base import Frozen


class ServiceSettings(Frozen):
    """The [service] section. When to trade is not a setting: the exchange's calendar says."""

    check_seconds: float = Field(
        15, ge=0.1, le=600, description="How often the service asks the ledger what is due"
    )
    deadline_minutes: float = Field(
        30, gt=0, le=360, description="A phase that takes longer is stopped, and tried again later"
    )
    ping_minutes: float = Field(
        60, ge=1, le=1440, description="How often the outside monitor is pinged while all is well"
    )
