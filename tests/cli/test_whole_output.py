"""Results are written whole, or the exit status is 2."""

import os

import pytest

from tests.cli.running import CLEAN, ERROR, NATIVE, limited, write

FROM_STDIN = f"- --stdin-filename {NATIVE}"
each_buffering = pytest.mark.parametrize("unbuffered", ["", "1"])


@each_buffering
@pytest.mark.parametrize(
    "command",
    [f"format {FROM_STDIN}", f"check --fix {FROM_STDIN}", "check --format sarif", "check --help"],
)
def test_output_that_is_cut_short_fails_the_run(tmp_path, command, unbuffered):
    write(tmp_path, {NATIVE: CLEAN})
    with (tmp_path / "out").open("w") as out:
        result = limited(20, tmp_path, *command.split(), unbuffered=unbuffered, stdout=out)
    assert result.returncode == 2
    assert "oplens: cannot write the output: File too large\n" in result.stderr


@each_buffering
def test_so_do_findings_on_standard_error(tmp_path, unbuffered):
    words = f"check --fix --format json {FROM_STDIN}".split()
    with (tmp_path / "err").open("w") as err:
        result = limited(20, tmp_path, *words, unbuffered=unbuffered, input=ERROR, stderr=err)
    assert result.returncode == 2


@each_buffering
def test_a_closed_pipe_is_no_fault(tmp_path, unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    result = limited(20, tmp_path, "rule", unbuffered=unbuffered, stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, "")
