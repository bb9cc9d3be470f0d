"""One run of a job: what the extension calls while it lasts, its messages and its progress."""

import atexit
import logging
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from hitstream import _native
from hitstream.functions import Answer, Function
from hitstream.inputs import Arrays
from hitstream.result import Result, tables_of

if TYPE_CHECKING:
    from hitstream._native import Record, Tables

# By LogLevel. A note tells of something that is left out or unexpected, which Python shows only as a warning.
LEVELS = [logging.INFO, logging.WARNING, logging.WARNING, logging.ERROR]
QUIET_SECONDS = 2
SECONDS_BETWEEN_LINES = 0.25

Progress = Callable[[int, int | None], object]
log = logging.getLogger("hitstream")


def forward_messages() -> None:
    for level, text in _native.take_messages():
        log.log(LEVELS[level], "%s", text)


class ProgressLine:
    """Rewrites a line of standard error, once a run has lasted a while."""

    def __init__(self, quiet_seconds: float) -> None:
        self._began = time.monotonic()
        self._next = self._began + quiet_seconds
        self._width = 0

    def __call__(self, events: int, total: int | None) -> None:
        if (now := time.monotonic()) < self._next:
            return
        self._next = now + SECONDS_BETWEEN_LINES
        self._show(f"{events}{f' of {total}' if total else ''} events, {events / (now - self._began):.0f}/s")

    def erase(self) -> None:
        if self._width:
            self._show("")

    def _show(self, text: str) -> None:
        print(f"\r{text:<{self._width}}", end="" if text else "\r", file=sys.stderr, flush=True)
        self._width = len(text)


def progress_of(choice: Progress | bool | None) -> Progress | None:
    if choice is None and ("ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())):
        return ProgressLine(QUIET_SECONDS)
    if choice is True:
        return ProgressLine(0)
    return choice or None


@contextmanager
def draining_at_signals() -> Iterator[None]:
    """A SIGTERM or SIGHUP that would kill the process stops the run as Ctrl-C does, and kills it after that."""
    caught: list[int] = []

    def stop(number: int, _frame: object) -> None:
        caught.append(number)
        if len(caught) == 1:
            raise SystemExit(128 + number)

    is_main = threading.current_thread() is threading.main_thread()
    deadly = [n for n in (signal.SIGTERM, signal.SIGHUP) if is_main and signal.getsignal(n) == signal.SIG_DFL]
    for number in deadly:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in deadly:
            signal.signal(number, signal.SIG_DFL)
        if caught:
            signal.raise_signal(caught[0])


class AbandonedError(Exception):
    """Nobody takes the chunks any more."""


@dataclass
class Run:
    """An exception of any of its methods stops the run, and is raised once the events in flight have ended."""

    functions: Mapping[str, Function]
    max_events: int | None = None
    # Whether it takes every event of the input.
    is_whole: bool = True
    arrays: Arrays | None = None
    progress: Progress | None = None
    chunk: int = 0
    _chunks: queue.SimpleQueue[Result] = field(init=False)
    _room: threading.Semaphore = field(init=False)
    abandoned: bool = False

    def tick(self, events: int, input_events: int) -> None:
        forward_messages()
        if self.abandoned:
            raise AbandonedError
        if self.progress:
            self.progress(events, self.max_events or (self.is_whole and input_events) or None)

    def ask(self, label: str, events: list[int], tables: "Tables") -> Answer:
        return self.functions[label].answer(events, tables_of(tables))

    def result_of(self, tables: "Tables", record: "Record", summary: str = "{}") -> Result:
        job, data, input_events = record
        # It serves to undo the numbering of repeated events, which a whole pass does not have.
        period = 0 if self.is_whole and self.max_events is None else input_events
        return Result(tables_of(tables), {"job": job, "data": data, "input_events": period}, summary)

    def deliver(self, tables: "Tables", record: "Record") -> None:
        self._room.acquire()
        if self.abandoned:
            raise AbandonedError
        self._chunks.put(self.result_of(tables, record))

    def in_chunks(self, events: int, work: Callable[[], Result]) -> Iterator[Result]:
        """Does `work` on a thread of its own, and yields what it delivers meanwhile."""
        self.chunk, self._chunks, self._room = events, queue.SimpleQueue(), threading.Semaphore()
        failures: list[BaseException] = []
        end = Result({}, {})

        def serve() -> None:
            try:
                if last := work():
                    self._chunks.put(last)
            except BaseException as error:
                failures.append(error)
            self._chunks.put(end)

        def stop() -> None:
            self.abandoned = True
            self._room.release()
            thread.join()

        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        atexit.register(stop)
        try:
            while (chunk := self._chunks.get()) is not end:
                self._room.release()
                yield chunk
        finally:
            stop()
            atexit.unregister(stop)
        if failures:
            raise failures.pop()
