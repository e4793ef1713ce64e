import json
import os
import subprocess
from pathlib import Path

import pytest

from oplens import __version__
from tests.cli.running import CLEAN, COMMAND, ERROR, NATIVE, environment, findings, oplens, write

GOLDEN = Path(__file__).parent / "golden"


def marked(folder, text):
    """The source line of the only finding, and the line of carets, without their margin."""
    result = oplens(folder, "check", "-", "--ignore", "unknown-category", stdin=text)
    source, carets = result.stdout.split("\n")[1:3]
    return source.partition("| ")[2], carets.partition("| ")[2]


@pytest.mark.parametrize("name", ["text", "json", "sarif", "github", "lintrunner"])
def test_golden_output(name):
    """After a change that is meant, run with UPDATE_GOLDEN=1 and read the difference."""
    result = oplens(GOLDEN, "check", NATIVE, "--torch-version", "2.13", "--format", name)
    output = result.stdout.replace(f'"version": "{__version__}"', '"version": "VERSION"', 1)
    expected = GOLDEN / f"output.{name}"
    if os.environ.get("UPDATE_GOLDEN"):
        expected.write_text(output, encoding="utf-8")
    assert output == expected.read_text(encoding="utf-8")
    assert result.returncode == (0 if name == "lintrunner" else 1)


@pytest.mark.parametrize("text", ["\ufeff" + ERROR, ERROR.replace("\n", "\r\n"), ERROR.strip()])
def test_the_way_a_file_is_saved_moves_nothing(tmp_path, text):
    (found,) = findings(tmp_path, "-", stdin=text)
    assert [found[key] for key in ("line", "column", "end_line", "end_column")] == [1, 14, 1, 19]
    assert marked(tmp_path, text) == (ERROR.strip(), " " * 13 + "^^^^^")


@pytest.mark.parametrize(("value", "cells"), [("光光", 4), ("e\u0301", 1), ("a\tb", 6)])
def test_carets_count_terminal_cells(tmp_path, value, cells):
    before = '- {func: "glow(Tensor self) -> Tensor", category_override: "'
    _, carets = marked(tmp_path, f'{before}{value}", variants: metod}}\n')
    assert carets == " " * (len(before) + cells + len('", variants: ')) + "^^^^^"


@pytest.mark.parametrize("position", [0, 30, 60])
def test_a_long_line_is_cut_around_the_token(tmp_path, position):
    arguments = [f"int a{number}" for number in range(60)]
    arguments.insert(position, "Tensr other")
    source, carets = marked(tmp_path, f"- func: glow({', '.join(arguments)}) -> Tensor\n")
    assert source[carets.index("^") : len(carets)] == "Tensr"
    assert len(source) <= 140
    assert (source.startswith("..."), source.endswith("...")) == (position > 0, position < 60)


@pytest.mark.parametrize("name", ["text", "github"])
def test_control_characters_are_spelt_out(tmp_path, name):
    write(tmp_path, {"a\x1b.yaml": ERROR.strip() + " # \x1b[31m \u202e\n"})
    result = oplens(tmp_path, "check", "--format", name)
    assert r"a\x1b.yaml" in result.stdout
    assert (result.stdout + result.stderr).replace("\n", "").isprintable()


def test_a_terminal_that_is_not_utf8(tmp_path):
    write(tmp_path, {NATIVE: ERROR.strip() + " # 光\n"})
    assert r"# \u5149" in oplens(tmp_path, "check", PYTHONIOENCODING="ascii").stdout


@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(tmp_path, variables, coloured):
    write(tmp_path, {NATIVE: ERROR})
    screen, terminal = pytest.importorskip("pty").openpty()
    variables = environment(TERM="xterm", **variables)
    subprocess.run([COMMAND, "check"], cwd=tmp_path, stdout=terminal, env=variables)
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert NATIVE.encode() in shown
    assert (b"\x1b[" in shown) == coloured


def test_odd_file_names_are_escaped(tmp_path):
    write(tmp_path, {"a,b: 5%\n.yaml": ERROR})
    (line,) = oplens(tmp_path, "check", "--format", "github").stdout.splitlines()
    assert ",file=a%2Cb%3A 5%25%0A.yaml,line=1," in line
    assert '"uri": "a%2Cb%3A%205%25%0A.yaml"' in oplens(tmp_path, "check", "--format=sarif").stdout


def test_machine_formats_own_up_to_an_incomplete_run(tmp_path):
    write(tmp_path, {NATIVE: CLEAN})
    result = oplens(tmp_path, "check", "--format", "lintrunner", NATIVE, "gone.yaml")
    message = json.loads(result.stdout)
    assert (result.returncode, message["path"], message["severity"]) == (0, None, "error")
    assert "gone.yaml" in message["description"]
    result = oplens(tmp_path, "check", "--format", "sarif", NATIVE, "gone.yaml")
    assert json.loads(result.stdout)["runs"][0]["invocations"][0]["executionSuccessful"] is False
