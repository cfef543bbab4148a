"""Settings for Alpaca's paper broker."""

from config.base import Frozen


class AlpacaSettings(Frozen):
    """The [alpaca] section."""
