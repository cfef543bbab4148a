"""Settings for Alpaca's paper broker."""

import re

from pydantic import Field, field_validator

from config.base import Frozen

PAPER_URL = "https://paper-api.alpaca.markets"
_LOOPBACK = re.compile(r"https?://(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?")


def paper_url(url: str) -> str:
    """`url` as the SDK wants it. There any URL wins over `paper=True`, so this is the guard."""
    url = url.strip().lower().rstrip("/").removesuffix("/v2")
    if url != PAPER_URL and not _LOOPBACK.fullmatch(url):
        raise ValueError(f"ketfolio trades on paper only, so use {PAPER_URL} or a loopback address")
    return url


class AlpacaSettings(Frozen):
    """The [alpaca] section. The keys come from the environment or the secrets file."""

    url: str = Field(PAPER_URL, description="Alpaca's paper host, or a stand-in on loopback")
    timeout_seconds: float = Field(15, gt=0, le=120, description="The longest wait for a reply")
    fill_wait_seconds: float = Field(
        120,
        ge=0,
        le=600,
        description="How long one run waits for fills before it looks again later",
    )
    cancel_after_minutes: float = Field(
        30, ge=1, description="An order still open after this is canceled, and the rest sent once"
    )

    _only_paper = field_validator("url")(paper_url)
