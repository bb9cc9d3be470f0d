"""Running one program at one setting, and reading its throughput."""

import math
import re
import shlex
import shutil
import signal
import socket
import subprocess
from collections.abc import Set
from dataclasses import dataclass
from pathlib import Path

from hitstream.scanning.results import Run, ScanError, Setting

PROCESSED = re.compile(
    r"Processed (\d+) events in \S+ seconds, throughput ([-+.\deE]+) events/s, CPU usage per thread: (\d+(?:\.\d+)?)%"
)
FLAGS_OF_THE_SCAN = {"--numberOfThreads", "--numberOfStreams", "--eventsPerLaunch", "--maxEvents", "--runForMinutes"}
LINES_SHOWN_OF_A_FAILURE = 10


class RunError(ScanError):
    """A run that gave no trustworthy throughput."""


@dataclass(frozen=True)
class Program:
    path: str
    args: list[str]
    timeout: float  # seconds

    @classmethod
    def parse(
        cls, command: str, common_args: list[str], timeout: float, own_flags: Set[str] = FLAGS_OF_THE_SCAN
    ) -> "Program":
        """`command` is a path, or a path and arguments as a shell would split them."""
        try:
            words = [command] if Path(command).is_file() else shlex.split(command)
        except ValueError as error:
            raise ScanError(f"cannot split '{command}' into words: {error}") from error
        if not words or shutil.which(words[0]) is None:
            raise ScanError(f"'{command}' does not start with a program that can be run")
        program = cls(words[0], [*words[1:], *common_args], timeout)
        if taken := program.flags() & own_flags:
            raise ScanError(f"the scan sets {min(taken)} itself; take it out of the arguments of {program.path}")
        return program

    def flags(self) -> set[str]:
        return {word.partition("=")[0] for word in self.args}

    def has_batches(self) -> bool:
        """The programs of pixeltrack-standalone do not, and refuse the flag."""
        try:
            return "--eventsPerLaunch" in self.output_of(["--help"])
        except RunError as error:
            raise ScanError(f"cannot tell whether {self.path} knows --eventsPerLaunch: {error}") from error

    def run(self, setting: Setting, events: int, warmup_events: int) -> Run:
        flags = {"--maxEvents": events, "--numberOfStreams": setting.streams, "--numberOfThreads": setting.threads}
        if setting.events_per_launch != 1:
            flags["--eventsPerLaunch"] = setting.events_per_launch
        if warmup_events > 0 and "--warmupEvents" not in self.flags():
            flags["--warmupEvents"] = warmup_events
        words = [str(word) for flag in flags.items() for word in flag]
        output = self.output_of(words)
        found = PROCESSED.search(output)
        if found is None:
            raise self._failure("no line with the throughput", words, output)
        if int(found[1]) != events:
            raise self._failure(f"{found[1]} events instead of {events}", words, output)
        try:
            throughput = float(found[2])
        except ValueError:
            throughput = math.nan
        if not 0 < throughput < math.inf:
            raise self._failure(f"a throughput of {found[2]}", words, output)
        return Run(setting, socket.gethostname(), events, throughput, float(found[3]))

    def _command(self, words: list[str]) -> list[str]:
        # Ours come last, so that the command can start with a wrapper such as taskset or numactl.
        return [self.path, *self.args, *words]

    def output_of(self, words: list[str]) -> str:
        try:
            done = subprocess.run(
                self._command(words),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
                timeout=self.timeout,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise self._failure(f"not finished after {self.timeout:g} s (see --timeout)", words, "") from error
        except OSError as error:
            raise self._failure(str(error), words, "") from error
        if done.returncode < 0:
            raise self._failure(f"killed by a signal: {signal.strsignal(-done.returncode)}", words, done.stdout)
        if done.returncode > 0:
            raise self._failure(f"exit status {done.returncode}", words, done.stdout)
        return done.stdout

    def _failure(self, cause: str, words: list[str], output: str) -> RunError:
        lines = [f"$ {shlex.join(self._command(words))}", *output.splitlines()[-LINES_SHOWN_OF_A_FAILURE:]]
        return RunError("\n    ".join([cause, *lines]))
