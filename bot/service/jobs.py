"""What the service has its child do. Imports are late, so that the service itself stays small.

Each job reads the settings, the secrets and the books afresh, so changes need no restart.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from bot.ledger.timetable import Phase, Task
from bot.service.delivery import Message, ping, send
from bot.service.restore import between_restores
from config.home import Home
from config.secrets import load_secrets
from market.clock import Clock

if TYPE_CHECKING:
    from bot.cycle.desk import Desk


def check_policies(home: Home, clock: Clock) -> None:
    from bot.cycle import startup

    with _desk(home, clock) as desk:
        startup.check_policies(desk)


def reconcile(home: Home, clock: Clock) -> list[str]:
    from bot.cycle import startup

    with _desk(home, clock) as desk:
        return startup.reconcile_at_start(desk)


def run_phase(home: Home, clock: Clock, phase: Phase) -> list[Task]:
    from bot.cycle import phases

    with _desk(home, clock) as desk:
        return phases.run_phase(desk, phase)


def send_message(home: Home, message: Message) -> list[str]:
    return send(load_secrets(home), message)


def ping_monitor(home: Home) -> None:
    ping(load_secrets(home))


@contextmanager
def _desk(home: Home, clock: Clock) -> Iterator["Desk"]:
    from bot.cycle.desk import open_desk

    with between_restores(home), open_desk(home, clock=clock) as desk:
        yield desk
