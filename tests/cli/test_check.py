import os
import signal
import subprocess
import sys

import pytest

from oplens import __version__
from tests.cli.running import (
    BOTH,
    CLEAN,
    COMMAND,
    ERROR,
    NATIVE,
    WARNING,
    assert_refused,
    environment,
    findings,
    oplens,
    write,
)


def python(folder, *words):
    return subprocess.run([sys.executable, *words], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("text", "options", "status", "summary"),
    [
        (CLEAN, ["--strict"], 0, "Found no problems in 1 file.\n"),
        (WARNING, [], 0, "Found 1 warning in 1 file.\n"),
        (WARNING, ["--strict"], 1, "Found 1 warning in 1 file.\n"),
        (BOTH, [], 1, "Found 1 error and 1 warning in 1 file. --fix --unsafe-fixes can fix 1.\n"),
    ],
)
def test_status_and_summary(tmp_path, text, options, status, summary):
    write(tmp_path, {NATIVE: text})
    result = oplens(tmp_path, "check", *options)
    assert (result.returncode, result.stderr) == (status, summary)


def test_rules_are_chosen_by_options_and_the_settings_file(tmp_path):
    write(tmp_path, {NATIVE: BOTH})
    error, warning = findings(tmp_path)
    assert findings(tmp_path, "--select", f"TG,{warning['name']}") == [warning]
    write(tmp_path, {"oplens.toml": f'strict = true\nignore = ["{error["code"]}"]'})
    assert findings(tmp_path) == [warning]
    assert oplens(tmp_path, "check").returncode == 1
    assert findings(tmp_path, "--ignore", warning["code"]) == []


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        (["check", "gone.yaml"], "gone.yaml: no such file"),
        (["check", "@gone.txt"], "gone.txt"),
        (["check", "other.yaml"], "--dialect"),
        (["check", "latin.yaml"], "line 2 is not UTF-8"),
        (["check", "--select", "nonsense"], "unknown rule `nonsense`"),
        (["check", "--dialect", "atem"], "did you mean `aten`?"),
        (["check", "--torch-version", "new"], "a release such as"),
        (["check", NATIVE, "--torch-version", "1.4"], "1.4"),
        (["check", "--torchgen", "gone"], "--torchgen gone: no such"),
        (["check", "--format", "xml"], "xml"),
        (["check", NATIVE, "--stdin-filename", "x.yaml"], "needs `-`"),
        (["chekc"], "did you mean `check`?"),
        (["--strict", "check"], "expected a command"),
    ],
)
def test_what_cannot_run_is_one_line(tmp_path, words, phrase):
    latin = (CLEAN + "# café\n").encode("latin-1")
    write(tmp_path, {NATIVE: CLEAN, "other.yaml": "name: ci\n", "latin.yaml": latin})
    assert_refused(oplens(tmp_path, *words), phrase)


def test_a_bad_setting_is_reported_once(tmp_path):
    write(tmp_path, {"oplens.toml": "strcit = true", "a.yaml": CLEAN, "b.yaml": CLEAN})
    result = oplens(tmp_path, "check", "--format", "json", "a.yaml", "b.yaml")
    assert_refused(result, "oplens.toml", "did you mean `strict`?")


def test_a_missing_file_does_not_hide_the_others(tmp_path):
    write(tmp_path, {NATIVE: ERROR})
    result = oplens(tmp_path, "check", "gone.yaml", "--strict", NATIVE)
    assert result.returncode == 2
    assert result.stdout.startswith(f"{NATIVE}:1:14: error")


def test_a_named_file_is_recognised_by_content(tmp_path):
    write(tmp_path, {"-draft.txt": ERROR, "odd.txt": "glow: 1\n"})
    assert [each["path"] for each in findings(tmp_path, "--", "-draft.txt")] == ["-draft.txt"]
    assert oplens(tmp_path, "check", "--dialect", "aten", "odd.txt").returncode == 1


def test_standard_input_takes_the_settings_of_the_file_it_stands_for(tmp_path):
    (found,) = findings(tmp_path, "-", stdin=WARNING)
    assert found["path"] == "-"
    write(tmp_path, {"sub/oplens.toml": "strict = true", "sub/ops.yaml": CLEAN})
    result = oplens(tmp_path, "check", "--stdin-filename", "sub/ops.yaml", stdin=WARNING)
    assert result.returncode == 1
    assert result.stdout.startswith("sub/ops.yaml:1:")


def test_a_rule_that_raises_is_one_line_and_hides_no_other(tmp_path):
    write(tmp_path, {NATIVE: ERROR + "- one\n- two\n"})
    program = """if True:
        from oplens.cli.main import run
        from oplens.engine.lint.yaml_rules import not_an_entry
        object.__setattr__(not_an_entry, "function", lambda block: 1 / 0)
        run()
    """
    result = python(tmp_path, "-c", program, "check")
    crash, _summary = result.stderr.splitlines()
    assert result.returncode == 2
    assert "ZeroDivisionError" in crash
    assert result.stdout.startswith(f"{NATIVE}:1:14: error")


def test_a_reader_that_stops_early_leaves_the_status_alone(tmp_path):
    write(tmp_path, {NATIVE: ERROR})
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([COMMAND, "check"], cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (
        1,
        b"Found 1 error in 1 file. --fix --unsafe-fixes can fix 1.\n",
    )


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
def test_an_interrupt_is_quiet(tmp_path):
    os.mkfifo(tmp_path / "slow")
    child = subprocess.Popen(
        [COMMAND, "check", "slow"],
        cwd=tmp_path,
        env=environment(),
        stderr=subprocess.PIPE,
        # A test run in the background would pass on its own deafness to the signal.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with (tmp_path / "slow").open("w"):  # Returns once the child has opened it too.
        child.send_signal(signal.SIGINT)
    assert (child.communicate(timeout=30)[1], child.returncode) == (b"", 130)


def test_check_does_not_import_what_it_does_not_need(tmp_path):
    write(tmp_path, {NATIVE: CLEAN})
    result = python(tmp_path, "-v", "-m", "oplens", "check", NATIVE)
    imported = {line.split("'")[1] for line in result.stderr.splitlines() if "import '" in line}
    assert "oplens.cli.commands.check" in imported
    assert not imported & {"pygls", "lsprotocol", "asyncio", "pathspec", "tomllib", "tomli"}


def test_version(tmp_path):
    assert python(tmp_path, "-m", "oplens", "--version").stdout == f"oplens {__version__}\n"
