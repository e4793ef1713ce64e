import pytest

from oplens.engine.build.compiler_output import (
    CompilerOutput,
    columns_meant,
    fraction_done,
    plain,
)


@pytest.fixture
def read(tmp_path):
    (tmp_path / "objects").mkdir()
    for name in ("glow.cpp", "my glow (1).h"):
        (tmp_path / name).touch()

    def read(text, command=("make",)):
        output = CompilerOutput(command, tmp_path)
        for line in text.split("\n"):
            output.feed(plain(line))
        return output.messages

    return read


@pytest.mark.parametrize(
    ("line", "column", "severity", "code"),
    [
        ("glow.cpp:3:7: error: dim", 7, "error", None),
        ("glow.cpp:3:7: fatal error: dim\r", 7, "error", None),
        ("glow.cpp:3: warning: dim", 0, "warning", None),
        ("\x1b[01m\x1b[Kglow.cpp:3:7:\x1b[m\x1b[K \x1b[01;31merror: \x1b[mdim", 7, "error", None),
        ("glow.cpp:3:7: warning: \x1b]8;;https://x\x07dim\x1b]8;;\x07", 7, "warning", None),
        ("glow.cpp(3): error: dim", 0, "error", None),
        ("glow.cpp(3): warning #177-D: dim", 0, "warning", "#177-D"),
        ("2>glow.cpp(3,7): error C2065: dim", 7, "error", "C2065"),
        ("glow.cpp(3) : fatal error C1083: dim", 0, "error", "C1083"),
    ],
)
def test_forms(read, tmp_path, line, column, severity, code):
    [found] = read(line)
    assert found.main == (tmp_path / "glow.cpp", 3, column, "dim")
    assert (found.severity, found.code) == (severity, code)


def test_paths_start_where_the_tool_ran(read, tmp_path):
    line = "../my glow (1).h:1:1: error: dim"
    assert read(line) == []
    for found in (
        read(f"ninja: Entering directory `objects'\n{line}"),
        read(line, ["cmake", "--build", "objects"]),
    ):
        assert found[0].main.path == tmp_path / "my glow (1).h"


def test_notes_go_with_their_own_error(read):
    [found] = read(
        "glow.cpp:9:2:   required from here\nglow.cpp:1:1: error: dim\nglow.cpp:2:1: note: lit\n"
        "gone.cpp:1:1: error: other\nglow.cpp:5:1: note: of the other\n"
        "glow.cpp:1:1: error: dim\nglow.cpp:2:1: note: lit"
    )
    assert [note.text for note in found.notes] == ["required from here", "lit"]


def test_warnings_do_not_crowd_out_an_error(read):
    flood = "".join(f"glow.cpp:{row}:1: warning: dim\n" for row in range(500))
    found = read(flood + ":1" * 500_000 + "\nglow.cpp:1:1: error: dark")
    assert (len(found), found[-1].main.text) == (101, "dark")


@pytest.mark.parametrize(
    ("line", "column"), [("\tx = glow;", 6), ("\tx = glow;", 13), ("/*é*/ glow", 8), (" glow ", 0)]
)
def test_columns_of_clang_and_gcc(line, column):
    assert line[slice(*columns_meant(line, column))] == "glow"


def test_steps():
    lines = ["[1/4] CXX", "[ 50%] Building", "[0/0] ", "glow"]
    assert list(map(fraction_done, lines)) == [0.25, 0.5, 0, None]
