"""A job that runs again and again."""

import copy
import operator
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from numpy.typing import DTypeLike

from hitstream.errors import InputError, UnorderedError
from hitstream.functions import Function, Kind
from hitstream.inputs import Arrays, arrays_of, paths_of
from hitstream.parquet import is_parquet, read_parquet
from hitstream.reporting.frames import is_beam_of_page
from hitstream.reporting.tables import module_of
from hitstream.result import Result, ResultHits, StrPath
from hitstream.running import Progress, ProgressLine, Run, draining_at_signals, forward_messages, log, progress_of
from hitstream.sessions import KeptSession, Recipe
from hitstream.values import as_toml, flags_of

AnyFunction = TypeVar("AnyFunction", bound=Callable[..., Any])
MOST_EVENTS = 2**63 - 1


def _listed(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def _count(name: str, value: int, least: int) -> int:
    if not least <= operator.index(value) <= MOST_EVENTS:
        raise InputError(f"{name} is {value}, which is not from {least} to {MOST_EVENTS}")
    return operator.index(value)


def _job_files(arguments: Sequence[str]) -> tuple[bytes, ...]:
    """What the user's own hold now. The job itself watches the files that its modules read."""
    names = [word.partition("=")[2] for word in arguments if word.startswith("--config=")]
    return tuple(path.read_bytes() for path in map(Path, names) if path.is_file() and os.access(path, os.R_OK))


@lru_cache(maxsize=16)
def _beam_spot_in(job: str) -> dict[str, Any]:
    return module_of(job, "beamSpot")


class Job:
    """What the program `cuda` runs for these flags, with the same bytes. Its faults are raised by the first run.

    Args:
        configs: job files, or the names of shipped ones such as "general". None is the standard job.
        data: the data directory; by default the built-in sample.
        detector: the name of a shipped detector, or the file of a page.
        set: parameters, as in {"tracks.minPt": 0.5}.
        keep: further tables of the result, such as "hits".
        tracks: "loose" leaves out the bad and the duplicate ones.
        backend: "auto" takes the CPU only on a machine with no CUDA driver.
        devices: the GPUs to use; by default all.
        threads, streams, events_per_launch: as --numberOfThreads, --numberOfStreams and --eventsPerLaunch.
        plugins: directories of further plugins.
        flags: any other flags, such as ["--timing"].
    """

    def __init__(
        self,
        *configs: StrPath,
        data: StrPath | None = None,
        detector: StrPath | None = None,
        set: Mapping[str, Any] | None = None,
        keep: str | Iterable[str] = (),
        tracks: Literal["all", "loose"] | None = None,
        backend: Literal["auto", "cuda", "cpu"] = "auto",
        devices: int | Sequence[int] | None = None,
        threads: int | None = None,
        streams: int | None = None,
        events_per_launch: int | Literal["auto"] | None = None,
        plugins: StrPath | Iterable[StrPath] = (),
        flags: Iterable[str] = (),
    ) -> None:
        self._flags = [
            *(flag for config in configs for flag in flags_of(config=os.fspath(config))),
            *(flag for folder in _listed(plugins) for flag in flags_of(plugins=folder)),
            *flags_of(data=data, detector=detector, backend=backend, devices=devices),
            *flags_of(number_of_threads=threads, number_of_streams=streams, events_per_launch=events_per_launch),
        ]
        self._other_flags = _listed(flags)
        self._settings: dict[str, str] = {}
        self._keep = _listed(keep)
        self._quality = tracks or ""
        self._functions: dict[str, Function] = {}
        self._session = KeptSession()
        self.set(set or {})

    def __getstate__(self) -> dict[str, Any]:
        names = ("_flags", "_other_flags", "_settings", "_keep", "_quality", "_functions")
        return {name: copy.copy(getattr(self, name)) for name in names}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._session = KeptSession()

    def __repr__(self) -> str:
        return f"<Job {' '.join([*self._arguments(), *self._functions])}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees its threads and memory. A later run starts anew."""
        self._session.close()

    def set(self, parameters: Mapping[str, Any]) -> None:
        """Changes parameters, as in {"vertices.minPt": 1.0}. None takes one back."""
        for key, value in parameters.items():
            self._settings.pop(key, None)
            if value is not None:
                self._settings[key] = f"--set={key}={as_toml(value)}"

    def variant(
        self, set: Mapping[str, Any] | None = None, keep: str | Iterable[str] = (), flags: Iterable[str] = ()
    ) -> Self:
        """A copy with further parameters, tables and flags."""
        other = copy.copy(self)
        other.set(set or {})
        other._other_flags += _listed(flags)
        other._keep += _listed(keep)
        return other

    def add_producer(
        self,
        function: AnyFunction,
        columns: Mapping[str, DTypeLike],
        *,
        label: str | None = None,
        reads: Sequence[str] | None = None,
    ) -> AnyFunction:
        """Adds a table `label` to the results, which later producers and filters can read too.

        `function` returns a dict with these `columns`. Its rows are those of the first table that it takes, unless it
        has a column `event`. See add_filter() for the rest.
        """
        return self._add(function, Function.of(Kind.PRODUCER, function, label, reads, columns))

    def add_filter(
        self, function: AnyFunction, *, label: str | None = None, reads: Sequence[str] | None = None
    ) -> AnyFunction:
        """Keeps only the events for which `function` returns True; it gives a bool for each event of a batch.

        It is called with the tables `reads` of a batch, by default those that its arguments are named after. Calls come
        from the job's threads, in any order, and may be repeated for an event. The label, by default the function's
        name, can stand on a path. A function replaces an earlier one with its label.
        """
        return self._add(function, Function.of(Kind.FILTER, function, label, reads))

    def add_selector(
        self, function: AnyFunction, *, label: str | None = None, reads: Sequence[str] | None = None
    ) -> AnyFunction:
        """Makes bad the loose tracks for which `function` returns False, before the vertices are found.

        Its table `tracks` has only the loose ones. See add_filter() for the rest.
        """
        return self._add(function, Function.of(Kind.SELECTOR, function, label, reads))

    def _add(self, given: AnyFunction, function: Function) -> AnyFunction:
        self._functions[function.label] = function
        return given

    def run(
        self,
        hits: Any = None,
        *,
        input: StrPath | Sequence[StrPath] | None = None,
        max_events: int | None = None,
        events: str | Sequence[int] | None = None,
        output: StrPath | None = None,
        overwrite: bool = False,
        on_device: bool | None = None,
        progress: Progress | bool | None = None,
    ) -> Result:
        """Reconstructs events and returns their tables. Ctrl-C lets those in flight end, and then raises.

        Args:
            hits: a dict of arrays, a pandas or Arrow table, an awkward array, a Result, or the paths of CSV, Parquet
                or result files. It has a row for each hit, or a row of lists for each event. Without it the job reads
                raw data.
            input: files of raw data, in place of that of the data directory.
            max_events: how many to run. As --maxEvents does, it repeats an input that has fewer.
            events: their numbers, as a list or as in "3,7-9".
            output: also writes this result file, which `overwrite` lets it replace. SIGTERM and SIGHUP close it too.
            on_device: leaves tracks, vertices and track_hits on the GPU. It is the default if the hits are there.
            progress: a function of the events so far and their total, or whether to show a line. By default one is
                shown in a terminal or a notebook, after two seconds.
        """
        flags, parts = self._input(hits, input, events, output, overwrite)
        (arrays,) = parts
        run = self._run_of(arrays, max_events, events, progress)
        with nullcontext() if output is None else draining_at_signals():
            return self._start(flags, run, bool(arrays and arrays.on_gpu) if on_device is None else on_device)

    def iterate(
        self,
        hits: Any = None,
        *,
        chunk: int = 100,
        input: StrPath | Sequence[StrPath] | None = None,
        max_events: int | None = None,
        events: str | Sequence[int] | None = None,
        output: StrPath | None = None,
        overwrite: bool = False,
        progress: Progress | bool | None = None,
    ) -> Iterator[Result]:
        """Like run(), but yields the results of `chunk` events at a time, in order.

        The job works ahead by two chunks and the events in flight, and stops when the loop is left.
        """
        chunk = _count("chunk", chunk, 1)
        can_be_split = max_events is None and events is None and output is None and not self._other_flags
        flags, parts = self._input(hits, input, events, output, overwrite, chunk if can_be_split else None)
        for arrays in parts:
            run = self._run_of(arrays, max_events, events, progress)
            yield from run.in_chunks(chunk, lambda run=run: self._start(flags, run, False))  # type: ignore[misc]

    def _input(
        self, hits: Any, raw: Any, events: Any, output: StrPath | None, overwrite: bool, at_once: int | None = None
    ) -> tuple[list[str], Iterable[Arrays | None]]:
        """The flags of a run, and its arrays in one part or more."""
        flags = flags_of(events=events, output=output, overwrite=overwrite and output is not None)
        if raw is not None:
            if not (files := _listed(raw)):
                raise InputError("input: the list of files is empty")
            flags += [flag for path in files for flag in flags_of(input=path)]
        if output is not None:
            flags += flags_of(keep=self._tables() or None, tracks=self._quality or None)
        if (paths := paths_of(hits)) is None:
            return flags + self._origin_of(hits), [None if hits is None else arrays_of(hits)]
        if is_parquet(paths):
            if output is not None and Path(output).resolve() in [Path(path).resolve() for path in paths]:
                raise InputError(f"output would write {output}, which is an input")
            return flags, read_parquet(paths, at_once)
        return flags + [flag for path in paths for flag in flags_of(hits=path)], [None]

    def _origin_of(self, hits: Any) -> list[str]:
        """The hits of a result count from the beam spot that its job was given."""
        table = hits["hits"] if isinstance(hits, Result) else hits
        if not isinstance(table, ResultHits) or "source.origin" in self._settings:
            return []
        spot = _beam_spot_in(table.job)
        if file := spot.get("file"):
            return [f"--set=source.origin={as_toml(file)}"]
        if spot and is_beam_of_page(spot) and "beamSpot.file" in self._settings:
            raise InputError("hits: they count from the beam of the page; with beamSpot.file, give the original hits")
        return []

    def _run_of(self, arrays: Arrays | None, max_events: int | None, events: Any, progress: Any) -> Run:
        most = None if max_events is None else _count("max_events", max_events, 0)
        return Run(dict(self._functions), most, events is None, arrays, progress_of(progress))

    def _arguments(self) -> list[str]:
        return [*self._flags, *self._other_flags, *self._settings.values()]

    def _tables(self) -> list[str]:
        return [*self._keep, *(label for label, function in self._functions.items() if function.kind == Kind.PRODUCER)]

    def _start(self, flags: list[str], run: Run, on_device: bool) -> Result:
        functions = tuple(function.description() for function in run.functions.values())
        arguments = (*self._arguments(), *flags)
        if any("\0" in word for word in arguments):
            raise InputError("a name or a value holds a null character")
        keep, from_arrays = ",".join(self._tables()), run.arrays is not None
        recipe = Recipe(arguments, from_arrays, keep, self._quality, on_device, functions, _job_files(arguments))
        try:
            return _run_sorted(self._session, recipe, run)
        finally:
            if isinstance(run.progress, ProgressLine):
                run.progress.erase()
            forward_messages()


def _run_sorted(session: KeptSession, recipe: Recipe, run: Run) -> Result:
    try:
        tables, record, summary, refused = session.run(recipe, run)
    except UnorderedError:
        if run.arrays is None or run.arrays.on_gpu or run.arrays.origins is not None:
            raise
        run.arrays = run.arrays.sorted_by_event()
        return _run_sorted(session, recipe, run)
    if refused:
        log.warning(
            "%d events were refused for being beyond a limit: they have status 1, and the log says why", refused
        )
    return run.result_of(tables, record, summary)
