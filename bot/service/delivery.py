"""Sending a message through Apprise, and pinging an outside monitor."""

import logging
from typing import NamedTuple

from config.errors import KetfolioError
from config.secrets import Secrets

TIMEOUT_SECONDS = 20


class Message(NamedTuple):
    title: str
    body: str
    urgent: bool = False


class DeliveryError(KetfolioError):
    """Nobody was reached. Libraries' own words are left out, because they quote secret URLs."""


def send(secrets: Secrets, message: Message) -> list[str]:
    """Send to every URL. Returns a sentence for each that failed, or raises if all did."""
    import apprise

    logging.getLogger("apprise").disabled = True
    logging.getLogger("urllib3").setLevel(logging.ERROR)
    urls = secrets.notify_urls.get_secret_value().split() if secrets.notify_urls else []
    problems = []
    for number, url in enumerate(urls, start=1):
        target = apprise.Apprise()
        if not target.add(url):
            problems.append(f"Apprise does not understand URL {number} of KETFOLIO_NOTIFY_URLS.")
        elif not target.notify(
            title=secrets.redact(message.title),
            body=secrets.redact(message.body),
            body_format=apprise.NotifyFormat.TEXT,
            notify_type=apprise.NotifyType.FAILURE if message.urgent else apprise.NotifyType.INFO,
            timeout=TIMEOUT_SECONDS,
        ):
            problems.append(f"URL {number} of KETFOLIO_NOTIFY_URLS did not take the message.")
    if problems and len(problems) == len(urls):
        raise DeliveryError(" ".join(problems), "Correct it, and test it with `ketfolio doctor`.")
    return problems


def ping(secrets: Secrets) -> None:
    """Tell the monitor that all is well. It raises the alarm when the pings stop."""
    import requests

    if secrets.ping_url is None:
        return
    try:
        reply = requests.get(secrets.ping_url.get_secret_value(), timeout=TIMEOUT_SECONDS)
    except (requests.RequestException, ValueError) as error:  # urllib3's, for a malformed host
        raise DeliveryError(
            f"KETFOLIO_PING_URL cannot be reached ({type(error).__name__})."
        ) from None
    if not reply.ok:
        raise DeliveryError(f"KETFOLIO_PING_URL answered with status {reply.status_code}.")
