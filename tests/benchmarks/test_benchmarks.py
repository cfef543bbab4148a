import sys

import pytest

from benchmarks.homes import add_live_books, made_up_home
from benchmarks.results import Timed, costs_at_most, faster, under
from benchmarks.timing import run
from bot.cycle.desk import open_desk
from bot.cycle.phases import run_due
from bot.review.queries import Filter, list_decisions


def test_a_line_shows_the_ratio_and_whether_it_is_enough():
    ours, peer = Timed("", 50e-6, 0.3), Timed("Peer", 1.2e-3, 4.0)
    line = ("Work", "50 us", "Peer: 1.2 ms", "24x as fast", "20x", "yes", "300 ms / 4 s")
    assert faster("Work", ours, peer, 20).cells() == line
    missed = faster("Work", ours, peer, 25, steps=True)
    assert (missed.ours, missed.met) == ("20,000 steps/s", False)
    assert costs_at_most("Work", ours, peer, 5).met
    assert not costs_at_most("Work", peer, ours, 5).met
    assert not under("Work", 201, 200, "MB").met


def test_a_command_that_fails_is_not_timed():
    with pytest.raises(RuntimeError, match="went wrong"):
        run([sys.executable, "-c", "raise SystemExit('went ' + 'wrong')"])


def test_the_books_have_one_week_left_for_the_timed_cycle():
    with made_up_home(n_funds=1, years=2) as home:
        add_live_books(home, ["trend", "buy-and-hold"], weeks=3)
        counts = []
        with open_desk(home) as desk:
            for _ in range(2):
                with desk.ledger.read() as db:
                    counts.append(sum(d.status == "decided" for d in list_decisions(db, Filter())))
                run_due(desk)
    assert counts == [6, 8]
