"""Where the workers run: in spawned processes, or taking turns in this one."""

import multiprocessing
import pickle
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from multiprocessing.connection import Connection
from typing import Any

import joblib
import numpy as np
import torch

from config.errors import TrainingError
from training.a3c.worker import Worker
from training.adam import FlatAdam

Crew = Callable[[Sequence[int]], dict[int, float]]
"""Plays the numbered episodes, and returns the total reward of each."""


@contextmanager
def hire(worker: Worker, adam: FlatAdam) -> Iterator[tuple[FlatAdam, Crew]]:
    """Workers like `worker`, and the copy of `adam` that they all update without a lock."""
    settings = worker.job.settings
    if settings.deterministic:
        yield adam, partial(_take_turns, worker, adam)
        return
    context = multiprocessing.get_context("spawn")
    memory = context.RawArray("d", adam.state.tolist())
    pipes = []
    with ExitStack() as stack:
        # Ctrl-C reaches every process of the terminal. Children inherit this and leave it to us.
        with _ignoring_interrupts():
            for _ in range(min(settings.workers, max(2, joblib.cpu_count()))):
                ours, theirs = context.Pipe()
                process = context.Process(target=_serve, args=(theirs, memory), daemon=True)
                process.start()
                stack.callback(process.join)
                stack.callback(process.kill)
                theirs.close()
                pipes.append(stack.enter_context(ours))
        with _noticing_deaths():
            for pipe in pipes:
                # Plain pickle, because torch would make a pipe share the tensors themselves.
                pipe.send_bytes(pickle.dumps((worker.job, adam)))
        yield replace(adam, state=np.frombuffer(memory)), partial(_hand_out, pipes)


def _take_turns(worker: Worker, shared: FlatAdam, episodes: Sequence[int]) -> dict[int, float]:
    """One update each in turn, so gradients are as stale as among real workers, but repeatably."""
    count = worker.job.settings.workers
    totals: dict[int, float] = {}
    for _ in zip_longest(*(worker.play(shared, episodes[i::count], totals) for i in range(count))):
        pass
    return totals


def _hand_out(pipes: Sequence[Connection], episodes: Sequence[int]) -> dict[int, float]:
    with _noticing_deaths():
        for number, pipe in enumerate(pipes):
            pipe.send(episodes[number :: len(pipes)])
        return {episode: total for pipe in pipes for episode, total in pipe.recv().items()}


def _serve(pipe: Connection, memory: Any) -> None:
    torch.set_num_threads(1)
    with suppress(EOFError, ConnectionError):  # the parent has gone
        job, adam = pickle.loads(pipe.recv_bytes())
        worker, shared = Worker(job), replace(adam, state=np.frombuffer(memory))
        while True:
            totals: dict[int, float] = {}
            for _ in worker.play(shared, pipe.recv(), totals):
                pass
            pipe.send(totals)


@contextmanager
def _noticing_deaths() -> Iterator[None]:
    try:
        yield
    except (EOFError, ConnectionError):
        raise TrainingError(
            "An A3C worker died, perhaps for want of memory.",
            "Run the same command again to resume, or set a3c.deterministic=true to train in "
            "one process.",
        ) from None


@contextmanager
def _ignoring_interrupts() -> Iterator[None]:
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
