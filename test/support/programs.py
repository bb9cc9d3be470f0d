"""What the tests of cuda and serial share: running them, and small data directories cut from the built-in sample."""

import csv
import struct

from places import BUILD, run

SERIAL, CUDA, HITSTREAM = (BUILD / "bin" / name for name in ("serial", "cuda", "hitstream"))
SAMPLE = BUILD / "share" / "hitstream" / "sample"
TABLES = ("events.csv", "hits.csv", "tracks.csv", "vertices.csv")


def is_sanitized():
    return "HITSTREAM_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text()


def succeed(*command, **options):
    """What a program printed, which must have ended with status 0."""
    result = run(*command, timeout=500, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def serial(*arguments, **options):
    return succeed(SERIAL, *arguments, **options)


def assert_refused(result, *messages):
    """The job ended with status 1 and these words, not with a crash or a result."""
    assert result.returncode == 1, result.stdout + result.stderr
    for message in messages:
        assert str(message) in result.stdout
    assert ("Processed" in result.stdout, result.stderr) == (False, "")


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def column(path, name):
    return [int(row[name]) for row in rows(path)]


def tables(folder):
    return {name: (folder / name).read_bytes() for name in TABLES}


def read_events(directory, count):
    """The first events of raw.bin, each a list of (FED id, fragment)."""
    events = []
    with (directory / "raw.bin").open("rb") as file:
        for _ in range(count):
            events.append([])
            for _ in range(struct.unpack("<I", file.read(4))[0]):
                fed, size = struct.unpack("<II", file.read(8))
                events[-1].append((fed, file.read(size)))
    return events


def pack_events(events):
    return b"".join(
        struct.pack("<I", len(event)) + b"".join(struct.pack("<II", fed, len(data)) + data for fed, data in event)
        for event in events
    )


def make_data(directory, events):
    """A data directory with these events, whose other files are links to the sample's."""
    directory.mkdir()
    for path in SAMPLE.glob("*.bin"):
        (directory / path.name).symlink_to(path)
    replace(directory / "raw.bin", pack_events(events))
    return directory


def replace(path, content):
    """Writes a file without following its link."""
    path.unlink()
    path.write_bytes(content)


def patch(path, offset, layout, value):
    content = bytearray(path.read_bytes())
    struct.pack_into(layout, content, offset, value)
    replace(path, content)
