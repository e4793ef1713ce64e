"""`check --fix` and `format` lose nothing when they are stopped, or cannot write."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from oplens.cli.rewriting import replace_file
from oplens.cli.sources import Source
from oplens.engine.errors import UserError
from tests.cli.running import CLEAN, NATIVE, environment, oplens, write

resource = pytest.importorskip("resource", reason="needs POSIX signals and limits")

FIXABLE, UNTIDY = CLEAN.replace(" -> ", "->"), CLEAN.replace(": ", ":   ")
each_command = pytest.mark.parametrize(
    ("command", "text"), [("check --fix", FIXABLE), ("format", UNTIDY)], ids=["fix", "format"]
)

# The signal comes when the second file's new text is written, but not yet in its place.
STOP_AT_SECOND_FILE = """
import os, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
numbers = iter([0, {}])
os.fsync = lambda _: os.kill(os.getpid(), next(numbers))
"""
FILL_THE_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"


def run_after(preparation, folder, command):
    program = f"{preparation}\nfrom oplens.cli.main import run\nrun()"
    # Without -B, a limit on the size of files would also cut Python's cached bytecode.
    words = [sys.executable, "-B", "-c", program, *command.split()]
    return subprocess.run(
        words, cwd=folder, env=environment(), capture_output=True, text=True, timeout=60
    )


def contents(folder):
    return {each.name: each.read_text() for each in folder.iterdir()}


@each_command
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interrupted_run_tidies_up_and_says_so(tmp_path, command, text, name):
    write(tmp_path, {"a.yaml": text, "b.yaml": text, "c.yaml": text})
    number = getattr(signal, name).value
    preparation = (
        STOP_AT_SECOND_FILE.format(number) + "signal.signal(signal.SIGHUP, signal.SIG_DFL)"
    )
    result = run_after(preparation, tmp_path, command)
    assert contents(tmp_path) == {"a.yaml": CLEAN, "b.yaml": CLEAN, "c.yaml": text}
    (line,) = result.stderr.splitlines()
    assert (result.returncode, "interrupted" in line) == (128 + number, True)


@each_command
def test_a_killed_run_leaves_whole_files_and_the_next_finishes(tmp_path, command, text):
    write(tmp_path, {"a.yaml": text, "b.yaml": text})
    result = run_after(STOP_AT_SECOND_FILE.format(signal.SIGKILL.value), tmp_path, command)
    assert result.returncode == -signal.SIGKILL
    assert contents(tmp_path).items() >= {"a.yaml": CLEAN, "b.yaml": text}.items()
    assert oplens(tmp_path, *command.split()).returncode == 0
    assert (tmp_path / "b.yaml").read_text() == CLEAN


@each_command
def test_a_full_disk_spares_the_file_and_stops_no_other(tmp_path, command, text):
    long = f"# {'long ' * 40}comment\n{text}"
    write(tmp_path, {"a.yaml": long, "b.yaml": text})
    result = run_after(FILL_THE_DISK, tmp_path, command)
    assert contents(tmp_path) == {"a.yaml": long, "b.yaml": CLEAN}
    assert result.returncode == 2
    assert "oplens: a.yaml: not changed: File too large" in result.stderr


def test_a_read_only_folder_is_named_as_the_cause():
    """No folder is read-only for root, and pytest's own are closed to any other user."""
    user = os.geteuid()
    with tempfile.TemporaryDirectory() as name:
        write(folder := Path(name), {NATIVE: "old"})
        (folder / NATIVE).chmod(0o666)
        folder.chmod(0o555)
        os.seteuid(user or 65534)
        try:
            with pytest.raises(UserError, match="not changed: cannot create a file in its folder"):
                replace_file(Source(folder / NATIVE, NATIVE), "old", "new")
        finally:
            os.seteuid(user)
        assert contents(folder) == {NATIVE: "old"}


@each_command
def test_links_and_modes_stay_and_the_time_moves_on(tmp_path, command, text):
    write(tmp_path, {"réal ops/kept.txt": text})
    (real := tmp_path / "réal ops/kept.txt").chmod(0o751)
    os.utime(real, (1, 1))
    (tmp_path / "folder").symlink_to("réal ops")
    (tmp_path / NATIVE).symlink_to("folder/kept.txt")
    assert oplens(tmp_path, *command.split()).returncode == 0
    assert os.readlink(tmp_path / NATIVE) == "folder/kept.txt"
    assert contents(real.parent) == {"kept.txt": CLEAN}
    assert (real.stat().st_mode & 0o777, real.stat().st_mtime > 1) == (0o751, True)


def test_extended_attributes_stay(tmp_path):
    """Linux keeps access lists in them."""
    write(tmp_path, {NATIVE: "old"})
    try:
        os.setxattr(tmp_path / NATIVE, "user.lamp", b"lit")
    except (AttributeError, OSError):
        pytest.skip("needs a file system with extended attributes")
    replace_file(Source(tmp_path / NATIVE, NATIVE), "old", "new")
    assert os.getxattr(tmp_path / NATIVE, "user.lamp") == b"lit"
