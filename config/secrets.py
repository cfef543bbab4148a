"""Keys and private URLs, from the environment or a secrets file, and never from ketfolio.toml."""

import os
from pathlib import Path

from pydantic import AliasChoices, Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from config.errors import SettingsError
from config.home import Home


def _named(*variables: str) -> AliasChoices:
    return AliasChoices(*variables)


class Secrets(BaseSettings):
    """The environment wins over the file, which holds NAME=value lines."""

    model_config = SettingsConfigDict(
        frozen=True,
        extra="ignore",
        env_ignore_empty=True,
        env_file_encoding="utf-8-sig",
        populate_by_name=True,
        env_prefix="KETFOLIO_",
        str_strip_whitespace=True,
    )

    alpaca_key_id: SecretStr | None = Field(
        None,
        validation_alias=_named("APCA_API_KEY_ID", "ALPACA_API_KEY"),
        description="The key of an Alpaca paper account",
    )
    alpaca_secret_key: SecretStr | None = Field(
        None,
        validation_alias=_named("APCA_API_SECRET_KEY", "ALPACA_SECRET_KEY"),
        description="Its secret",
    )
    fred_api_key: SecretStr | None = Field(
        None, validation_alias=_named("FRED_API_KEY"), description="FRED also works without a key"
    )
    notify_urls: SecretStr | None = Field(
        None, description="Apprise URLs for the weekly digest and failures, with spaces between"
    )
    ping_url: SecretStr | None = Field(
        None, description="An outside monitor's URL, which is fetched while all is well"
    )

    def redact(self, text: str) -> str:
        """`text` with every secret hidden. Pass any outside message through this."""
        for _, secret in self:
            for word in secret.get_secret_value().split() if secret else ():
                text = text.replace(word, "***")
        return text


def secrets_file(home: Home) -> Path:
    return Path(os.environ.get("KETFOLIO_SECRETS_FILE") or home.root / "secrets.env")


def load_secrets(home: Home) -> Secrets:
    path = secrets_file(home)
    if os.environ.get("KETFOLIO_SECRETS_FILE") and not path.exists():
        raise SettingsError(f"KETFOLIO_SECRETS_FILE names {path}, which does not exist.")
    if path.is_dir():  # which Docker makes when the file to mount is missing
        raise SettingsError(f"{path} is a folder.", "It must be a file of NAME=value lines.")
    try:
        return Secrets(_env_file=path)
    except UnicodeDecodeError:
        raise SettingsError(f"{path} cannot be read as text.", "Save it as UTF-8.") from None
    except PermissionError:
        raise SettingsError(f"{path} may not be read.", "Give it to this user.") from None
