from datetime import UTC, datetime

import pytest

from config.settings import load_settings
from market.files.importing import import_files
from market.files.options import ImportOptions

NOW = datetime(2025, 6, 2, 15, tzinfo=UTC)  # a Monday, while New York is trading


@pytest.fixture
def take(home, store, tmp_path):
    """Import text or bytes as a file of that name, or what is at a path."""

    def run(content, name="ABC.csv", now=NOW, **options):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / name
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return import_files(store, load_settings(home), [path], ImportOptions(**options), now)

    return run


@pytest.fixture
def closes(store):
    def of(symbol="ABC", column="close"):
        data = store.read(symbol)
        return dict(zip(map(str, data.days), data.columns[column].tolist(), strict=True))

    return of
