"""How long work says how far it has come."""

from collections.abc import Callable

OnProgress = Callable[[str, int, int], None]  # what is being done, units done, units in all
