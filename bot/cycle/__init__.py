"""The week: decide, execute and settle. Each phase may be killed at any line and run again."""
