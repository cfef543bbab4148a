"""What the fork server does once for all of its children. Only it imports this."""

import gc
from datetime import date

import apprise
import pytest  # noqa: F401  (each child runs the main script's imports again)
from requests.adapters import HTTPAdapter
from sqlalchemy import Engine, event

import bot.brokers.alpaca
import bot.cycle.startup
import bot.service.jobs  # noqa: F401
from config.settings import Settings
from market.calendar import Calendar
from tests.bot.service.rig import SharedClock


def _burn(*_):
    if SharedClock.in_child:
        SharedClock.in_child.burn()


def _send(*args, _true_send=HTTPAdapter.send, **options):
    _burn()
    reply = _true_send(*args, **options)
    _burn()
    return reply


event.listen(Engine, "before_cursor_execute", _burn)
event.listen(Engine, "commit", _burn)
HTTPAdapter.send = _send

Calendar().is_trading_day(date(2020, 1, 2))
Settings()
apprise.Apprise().add("json://127.0.0.1")
gc.freeze()
