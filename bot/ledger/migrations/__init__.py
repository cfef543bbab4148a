"""Alembic migrations, numbered in order. `database.FORMAT` names the newest."""
