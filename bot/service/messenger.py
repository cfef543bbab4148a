"""Telling the user and the outside monitor. Nothing that fails here holds up trading."""

import os
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

from bot.ledger.books import live_books
from bot.ledger.database import open_ledger
from bot.ledger.events import Event, mark_told, untold_events
from bot.ledger.timetable import health
from bot.service import jobs
from bot.service.child import Child
from bot.service.delivery import Message
from bot.service.messages import alarm, due_messages
from config.errors import KetfolioError
from config.home import Home
from config.logs import get_logger
from config.secrets import load_secrets
from market.clock import Clock

DEADLINE_SECONDS = 120
RETRY = timedelta(minutes=15)
REPEAT_ALARM = timedelta(days=1)


class Messenger:
    """Events wait in the ledger until they are told, so no outage or restart loses one."""

    def __init__(
        self, home: Home, clock: Clock, new_child: Callable[[], Child], ping_every: timedelta
    ) -> None:
        self._home, self._clock, self._new_child = home, clock, new_child
        self._ping_every = ping_every
        self.trouble: str | None = None  # a failure that the ledger could not record
        self._last: dict[str, datetime] = {}  # when each thing that must not repeat last happened
        self._unmarked: list[Event] = []  # told while the ledger could not be written
        # Cron and Docker start us afresh. An empty file's time needs no room on the disk.
        self._alarm_mark = home.root / ".last-alarm"
        with suppress(OSError):
            self._last["alarm"] = datetime.fromtimestamp(self._alarm_mark.stat().st_mtime, UTC)

    def tell(self, *, ping: bool = True) -> None:
        """Send whatever is due, and ping the monitor if all is well."""
        with self._new_child() as child:
            trouble = self.trouble
            try:
                all_is_well = self._tell_events(child)
            except (KetfolioError, OSError) as error:
                all_is_well, trouble = False, trouble or str(error)
            if trouble is None:
                if all_is_well and ping:
                    self._ping(child)
            elif self._has_passed("alarm", REPEAT_ALARM) and self._send(child, alarm([trouble])):
                self._last["alarm"] = now = self._clock.now()
                with suppress(OSError):
                    self._alarm_mark.touch()
                    os.utime(self._alarm_mark, (now.timestamp(), now.timestamp()))

    def _tell_events(self, child: Child) -> bool:
        """Whether all is well. Only the monitor can tell of a lost ledger or an unsent alarm."""
        now = self._clock.now()
        with open_ledger(self._home, create=False) as ledger:
            with ledger.read() as db:
                untold = [event for event in untold_events(db) if event not in self._unmarked]
                due = due_messages(db, untold, now)
                all_is_well = bool(live_books(db)) and health(db, now).ok
            for message, events in due:
                if self._send(child, message):
                    self._unmarked += events
                    _log(events)
                elif message.urgent:
                    all_is_well = False
            if self._unmarked:
                with ledger.write() as db:
                    mark_told(db, self._unmarked, now)
                self._unmarked = []
        return all_is_well

    def _send(self, child: Child, message: Message) -> bool:
        """Whether the message is dealt with. Without a URL to send it to, the log is enough."""
        log = get_logger()
        if not self._has_passed("failure", RETRY):
            return False
        try:
            if load_secrets(self._home).notify_urls:
                work = partial(jobs.send_message, self._home, message)
                for problem in child.run(work, DEADLINE_SECONDS):
                    log.warning("not_told", title=message.title, problem=problem)
        except KetfolioError as error:
            self._last["failure"] = self._clock.now()
            log.warning("not_told", title=message.title, problem=str(error))
            return False
        return True

    def _ping(self, child: Child) -> None:
        if not self._has_passed("ping", self._ping_every):
            return
        self._last["ping"] = self._clock.now()
        try:
            if load_secrets(self._home).ping_url:
                child.run(partial(jobs.ping_monitor, self._home), DEADLINE_SECONDS)
        except KetfolioError as error:
            get_logger().warning("not_pinged", problem=str(error))

    def _has_passed(self, what: str, interval: timedelta) -> bool:
        # A clock that was set back must not silence us until it catches up.
        return what not in self._last or abs(self._clock.now() - self._last[what]) >= interval


def _log(events: list[Event]) -> None:
    log = get_logger()
    for event in events:
        write = log.error if event.urgent else log.info
        write("told", book=event.book, kind=event.kind, message=event.message)
