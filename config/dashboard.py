"""Settings for the read-only dashboard."""

from config.base import Frozen


class DashboardSettings(Frozen):
    """The [dashboard] section."""
