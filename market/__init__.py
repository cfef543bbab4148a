"""Sources, file import, the store, the calendar and features."""
