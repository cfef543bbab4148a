"""The SQLite ledger. Importing it loads SQLAlchemy Core and little else, so readers start fast."""
