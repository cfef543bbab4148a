import re
import tomllib

from config.secrets import Secrets, load_secrets
from config.settings import Settings, load_settings
from config.template import secret_variables, sections


def test_init_writes_files_that_change_nothing_until_they_are_edited(ketfolio, home):
    assert len(ketfolio("init", "--json").json["written"]) == 2
    assert load_settings(home) == Settings()
    assert not any(secret for _, secret in load_secrets(home))
    assert (home.root / "secrets.env").stat().st_mode & 0o077 == 0


def test_every_default_in_the_file_is_the_real_one_when_uncommented(ketfolio, home, monkeypatch):
    monkeypatch.delenv("KETFOLIO_OFFLINE")
    ketfolio("init")
    text = re.sub(r"(?s)# \[[a-z.]+NAME\].*?(?=\n\[|\Z)", "", home.settings_file.read_text())
    text = re.sub(r"(?m)^# (?!\w+ =$)", "", text)
    home.settings_file.write_text(text)
    assert tomllib.loads(text)["costs"]["trade_bps"] == 5
    assert len(tomllib.loads(text)["market"]["universe"]) == 47
    assert load_settings(home) == Settings()


def test_every_secret_is_read_under_the_name_in_the_file(ketfolio, home):
    ketfolio("init")
    path = home.root / "secrets.env"
    path.write_text(re.sub(r"(?m)=$", "=filled", path.read_text()))
    values = [secret.get_secret_value() for _, secret in load_secrets(home)]
    assert values == ["filled"] * len(Secrets.model_fields)


def test_init_keeps_files_that_exist(ketfolio, home):
    ketfolio("init")
    home.settings_file.write_text("label = 'mine'")
    (home.root / "secrets.env").write_text("FRED_API_KEY=mine")
    assert ketfolio("init", "--json").json["written"] == []
    assert load_settings(home).label == "mine"
    assert load_secrets(home).fred_api_key.get_secret_value() == "mine"


def test_every_setting_has_a_description():
    fields = {f"{name}.{key}": field for name, keys in sections() for key, field in keys.items()}
    assert [
        key for key, field in (fields | secret_variables()).items() if not field.description
    ] == []
