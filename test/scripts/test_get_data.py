import hashlib
import io
import os
import tarfile

import pytest

from places import SCRIPTS, run, shared_data

FILES = {"raw.bin": b"events", "gain.bin": b"gains"}


def pack(path, files, folder="data/"):
    with tarfile.open(path, "w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(folder + name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


@pytest.fixture
def get_data(tmp_path):
    """Runs the script with a stand-in for curl, which copies served.tar.gz, so that no test reaches the network."""
    (tmp_path / "sums").write_text("".join(f"{hashlib.md5(data).hexdigest()}  {n}\n" for n, data in FILES.items()))
    curl = tmp_path / "bin" / "curl"
    curl.parent.mkdir()
    curl.write_text('#!/bin/sh\nwhile [ "$1" != --output ]; do shift; done\ncp served.tar.gz "$2"\n')
    curl.chmod(0o755)
    environment = os.environ | {"PATH": f"{curl.parent}:{os.environ['PATH']}"}

    def call(*arguments, sums=("--sums", "sums")):
        command = [SCRIPTS / "get-data.sh", "--no-install", "--out", "my data", *sums, *arguments]
        return run(*command, cwd=tmp_path, env=environment)

    return call


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("folder", ["", "data/", "a b/c/"])
def test_a_local_archive(tmp_path, get_data, folder):
    result = get_data("--archive", pack(tmp_path / "a.tar.gz", FILES | {"notes": b""}, folder))
    assert result.returncode == 0, result.stdout
    assert contents(tmp_path / "my data") == FILES
    again = get_data()
    assert (again.returncode, "already holds" in again.stdout) == (0, True)


def test_a_download(tmp_path, get_data):
    failed = get_data()
    assert (failed.returncode, "cannot download" in failed.stdout) == (1, True)
    pack(tmp_path / "served.tar.gz", FILES)
    assert get_data().returncode == 0
    assert contents(tmp_path / "my data") == FILES


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (FILES | {"raw.bin": b"altered"}, "raw.bin has the MD5 sum"),
        ({"raw.bin": b"events"}, "gain.bin is missing"),
        (FILES | {"old/raw.bin": b"events"}, "more than one raw.bin"),
    ],
)
def test_wrong_contents_leave_nothing(tmp_path, get_data, files, message):
    result = get_data("--archive", pack(tmp_path / "a.tar.gz", files))
    assert (result.returncode, message in result.stdout) == (1, True), result.stdout
    assert not (tmp_path / "my data").exists()


def test_a_cut_or_absent_archive(tmp_path, get_data):
    archive = pack(tmp_path / "a.tar.gz", FILES)
    archive.write_bytes(archive.read_bytes()[:-20])
    for path, message in ((archive, "cannot unpack"), ("absent.tar.gz", "there is no archive absent.tar.gz")):
        result = get_data("--archive", path)
        assert (result.returncode, message in result.stdout) == (1, True), result.stdout


def test_other_data_is_not_replaced(tmp_path, get_data):
    (tmp_path / "my data").mkdir()
    (tmp_path / "my data" / "raw.bin").write_bytes(b"mine")
    result = get_data("--archive", pack(tmp_path / "a.tar.gz", FILES))
    assert (result.returncode, "holds other data" in result.stdout) == (1, True)
    assert contents(tmp_path / "my data") == {"raw.bin": b"mine"}


def test_the_standard_sums_accept_the_standard_files_only(tmp_path, get_data):
    files = {path.name: path.read_bytes() for path in shared_data("real").glob("*.bin")}
    result = get_data("--archive", pack(tmp_path / "a.tar.gz", files), sums=())
    assert result.returncode == 1
    assert "raw.bin has the MD5 sum" in result.stdout
    for standard in ("cpefast.bin", "beamspot.bin", "fedIds.bin"):
        assert standard not in result.stdout
