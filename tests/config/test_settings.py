import pytest

from config.errors import SettingsError
from config.home import checked_name
from config.secrets import load_secrets
from config.settings import Settings, load_settings


def load(home, text, encoding="utf-8"):
    home.root.mkdir(exist_ok=True)
    home.settings_file.write_text(text, encoding=encoding)
    return load_settings(home)


def test_a_home_needs_no_settings_file(home):
    assert load_settings(home) == Settings()


def test_a_file_from_notepad_reads_the_same(home):
    assert load(home, "[costs]\r\ntrade_bps = 2\r\n", "utf-8-sig").costs.trade_bps == 2


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("[costs]\ntrade_bsp = 2", "costs.trade_bsp is not a setting. Did you mean trade_bps"),
        ("max_weight = 0.5", "Did you mean limits.max_weight"),
        ("[limit]\nmax_weight = 0.5", "Did you mean limits"),
        ("[limits]\nmax_weight = 50", "limits.max_weight is wrong: it should be less than"),
        ("[market]\nuniverse = ['A', 'a']", "names A more than once"),
        ("[market]\nindex = SPY", "line 2"),
        ("[data]\noffline = True", "line 2.*small letters"),
        ("[data]\nprice_sources = ['yfinance']", r"should be 'yahoo' or 'alpaca'\.$"),
        ("[data]\nprice_sources = []", "at least 1"),
        ("[data]\ntwse_from = 2015", "data.twse_from is wrong: it should be a date such as"),
        ("[data]\nfred_api_key = 'x'", "secrets.env"),
        ("[data.series.X]\nmonthly = true", "data.series.X.lag_days must be set"),
        ("costs = 5", "costs is wrong: it is a section"),
    ],
)
def test_a_mistake_names_the_key_and_the_fix(home, text, told):
    with pytest.raises(SettingsError, match=told):
        load(home, text)


def test_a_secret_pasted_into_the_file_is_not_echoed(home):
    with pytest.raises(SettingsError) as raised:
        load(home, '[alpaca]\nsecret = "hunter2"')
    assert "hunter2" not in str(raised.value)


def test_secrets_come_from_the_file_and_are_redacted(home):
    home.root.mkdir()
    (home.root / "secrets.env").write_text('APCA_API_KEY_ID="PK123"\r\nFRED_API_KEY=abc987\r\n')
    secrets = load_secrets(home)
    assert secrets.redact("GET /?api_key=abc987 as PK123") == "GET /?api_key=*** as ***"
    assert "PK123" not in repr(secrets)


@pytest.mark.parametrize("name", ["../x", "a/b", "", ".hidden", "a\n", "x" * 65])
def test_a_name_cannot_leave_the_home_folder(name):
    with pytest.raises(SettingsError):
        checked_name(name, "policy")
