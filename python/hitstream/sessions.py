"""What a job keeps between its runs, and what a fork does to that."""

import os
import threading
from typing import TYPE_CHECKING, ClassVar, NamedTuple
from weakref import WeakSet

from hitstream import _native
from hitstream.errors import Error
from hitstream.functions import Description
from hitstream.running import Run

if TYPE_CHECKING:
    from hitstream._native import Record, Tables


class Recipe(NamedTuple):
    """All that a session is made of."""

    arguments: tuple[str, ...]
    from_arrays: bool
    keep: str
    quality: str
    on_device: bool
    functions: tuple[Description, ...]
    job_files: tuple[bytes, ...]


class KeptSession:
    """Keeps a session while its recipe stays the same.

    oneTBB lists its sleeping threads for the whole process, by nodes on their stacks. A forked child has the list, but
    gives those stacks to new threads. So it can run only if no session was alive at the fork.
    """

    _all: ClassVar[WeakSet["KeptSession"]] = WeakSet()
    _is_forked_from_a_run = False

    def __init__(self) -> None:
        self._session: _native.Session | None = None
        self._recipe: Recipe | None = None
        self._busy = threading.Lock()
        self._all.add(self)

    def close(self) -> None:
        self._session = self._recipe = None

    def run(self, recipe: Recipe, run: Run) -> tuple["Tables", "Record", str, int]:
        if self._is_forked_from_a_run:
            raise Error("this process was forked while a job ran, so it can run none; fork between runs, or spawn")
        if not self._busy.acquire(blocking=False):
            raise Error("the job is running already; variant() gives another")
        try:
            if recipe != self._recipe or self._session is None:
                self.close()
                self._session, self._recipe = _native.Session(recipe), recipe
            # In a local variable, it would live on in the traceback of an exception.
            return self._session.run(run)
        finally:
            self._busy.release()

    @classmethod
    def before_fork(cls) -> None:
        for kept in list(cls._all):
            if kept._busy.acquire(blocking=False):
                kept.close()
                kept._busy.release()

    @classmethod
    def in_forked_child(cls) -> None:
        cls._is_forked_from_a_run |= any(kept._busy.locked() or kept._session for kept in cls._all)


os.register_at_fork(before=KeptSession.before_fork, after_in_child=KeptSession.in_forked_child)
