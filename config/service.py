"""Settings for the long-running service."""

from config.base import Frozen


class ServiceSettings(Frozen):
    """The [service] section."""
