"""Expected failures. Each says what went wrong and, where there is one, what to do about it."""


class KetfolioError(Exception):
    """A failure that the command line prints as a sentence, without a traceback."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}".strip()


class SettingsError(KetfolioError):
    """A setting, option or name is unknown or has a wrong value."""


class DataError(KetfolioError):
    """Market data is missing, stale, malformed or ambiguous."""


class SourceError(DataError):
    """A data source failed. Trying again later may work."""


class PolicyError(KetfolioError):
    """A policy is missing, damaged, or does not fit the data or the book."""


class TrainingError(KetfolioError):
    """A training run or study could not finish."""


class BookError(KetfolioError):
    """A book cannot do what was asked."""


class LedgerError(KetfolioError):
    """The ledger cannot be opened, migrated or written."""


class BrokerError(KetfolioError):
    """The broker refused a request or could not be reached."""
