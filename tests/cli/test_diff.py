import json
import subprocess
import sys
from collections import Counter
from itertools import pairwise

import pytest

from tests.checking import SHARED, needs_shared
from tests.repositories import commit

NATIVE = "native_functions.yaml"
SCRIPT = "test/forward_backward_compatibility/check_forward_backward_compatibility.py"
RELEASES = [*(f"1.{n}" for n in range(9, 14)), *(f"2.{n}" for n in range(15))]
GLOW = "- func: glow(Tensor self, int level=1) -> Tensor\n  dispatch:\n    CPU: glow\n"
OUT = "- func: glow.out(Tensor self, int level=1, *, Tensor(a!) out) -> Tensor(a!)\n"
SHIMMER = "- func: shimmer(Tensor self) -> Tensor\n"


def oplens(folder, *words):
    command = [sys.executable, "-m", "oplens", *map(str, words)]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")


def diff(folder, old, new, *words):
    (folder / "old.yaml").write_bytes(old.encode())
    (folder / "new.yaml").write_bytes(new.encode())
    return oplens(folder, "diff", "old.yaml", "new.yaml", *words)


def test_moving_comments_and_line_ends_are_no_change(tmp_path):
    new = f"\ufeff# é\n{SHIMMER}  variants: function\n\n{GLOW}".replace("\n", "\r\n")
    done = diff(tmp_path, GLOW + SHIMMER, new, "--format", "json")
    assert (done.returncode, json.loads(done.stdout)) == (0, [])


def test_autogen_in_place_of_a_written_overload_is_no_removal(tmp_path):
    done = diff(tmp_path, GLOW + OUT, GLOW + "  autogen: glow.out\n", "--format", "json")
    changes = [(each["operator"], each["change"]) for each in json.loads(done.stdout)]
    assert (done.returncode, changes) == (0, [("glow.out", "metadata")])


def test_report_puts_what_breaks_first(tmp_path):
    new = GLOW.replace("level=1", "level=2").replace("CPU", "CPU, CUDA")
    done = diff(tmp_path, GLOW + SHIMMER, new + SHIMMER.replace("shimmer", "_shimmer"))
    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        "Breaking: removed (1)",
        "  - shimmer(Tensor self) -> Tensor",
        "      probably renamed to `_shimmer`",
        "",
        "Breaking: changed signatures (1)",
        "  glow: the default of `level` changes from `1` to `2`; gains `CUDA: glow`",
        "    - glow(Tensor self, int level=1) -> Tensor",
        "    + glow(Tensor self, int level=2) -> Tensor",
        "",
        "Added (1)",
        "  + _shimmer(Tensor self) -> Tensor",
        "      probably renamed from `shimmer`",
    ]


def test_markdown_keeps_text_as_text(tmp_path):
    odd = "- func: flash(Tensor self, str s='`<b>') -> Tensor\n"
    done = diff(tmp_path, SHIMMER, SHIMMER + odd, "--format", "markdown")
    assert "- `` flash(Tensor self, str s='`<b>') -> Tensor ``\n" in done.stdout


def test_an_entry_that_cannot_be_read_is_not_called_removed(tmp_path):
    done = diff(tmp_path, GLOW + SHIMMER, GLOW + SHIMMER.replace(") ->", ""))
    assert (done.returncode, done.stdout) == (2, "")
    assert "new.yaml:4: cannot read this entry" in done.stderr


def test_base(tmp_path):
    commit(tmp_path, {NATIVE: GLOW + SHIMMER})
    (tmp_path / NATIVE).write_text(GLOW)
    done = oplens(tmp_path, "diff", "--base", "HEAD", "--format", "json")
    assert [(each["operator"], each["change"]) for each in json.loads(done.stdout)] == [
        ("shimmer", "removed")
    ]
    for command in ("diff", "check"):
        unknown = oplens(tmp_path, command, "--base=--nope", NATIVE)
        assert unknown.returncode == 2
        assert "git knows no commit `--nope`" in unknown.stderr


def codes(folder, *words):
    done = oplens(folder, "check", "--format", "json", "--base", "HEAD", *words)
    return [(each["code"], each["line"]) for each in json.loads(done.stdout)]


def test_check_is_quiet_for_a_new_file(tmp_path):
    (tmp_path / NATIVE).write_text(GLOW)
    commit(tmp_path, {"README": ""})
    assert codes(tmp_path) == []


@pytest.mark.parametrize(
    ("item", "tags", "expected"),
    [
        ('("aten::glow", datetime.date(9999, 1, 1))', "", []),
        ('("aten::glow", datetime.date(2020, 1, 1))', "", [("NF701", 1)]),
        ('("aten::glow", datetime.date(9999, 1, 1), "float")', "", [("NF701", 1)]),
        ('("aten::glow", datetime.date(9999, 1, 1))', "  tags: core\n", [("NF701", 1)]),
        ('("(.*)*x", datetime.date(9999, 1, 1))', "", [("NF701", 1)]),
    ],
)
def test_allow_list_is_honoured_and_never_run(tmp_path, item, tags, expected):
    script = f"open('ran', 'w')\nALLOW_LIST = [\n    {item},\n]\n"
    text = f"{GLOW}  autogen: glow.out\n{tags}"
    commit(tmp_path, {NATIVE: text, SCRIPT: script})
    (tmp_path / NATIVE).write_text(text.replace("int level", "int depth"))
    assert codes(tmp_path) == expected
    assert not (tmp_path / "ran").exists()


@needs_shared
def test_reported_case(tmp_path):
    case = SHARED / "cases/reports/bc-argument-type-changed"
    commit(tmp_path, {NATIVE: (case / "base" / NATIVE).read_text()})
    (tmp_path / NATIVE).write_text((case / NATIVE).read_text())
    assert codes(tmp_path) == [
        ("NF701", json.loads((case / "expect.json").read_text())["lines"][0])
    ]
    (tmp_path / NATIVE).write_text((case / "fixed" / NATIVE).read_text())
    assert codes(tmp_path) == []


@needs_shared
@pytest.mark.parametrize(("old", "new"), list(pairwise(RELEASES)))
def test_consecutive_releases(old, new):
    done = oplens(SHARED / "data/pytorch", "diff", old, new, "--format", "json")
    changes = json.loads(done.stdout)
    lines = (SHARED / "cases/compatibility-2.13.jsonl").read_text("utf-8").splitlines()
    known = {case["new"] for case in map(json.loads, lines) if case["from"] == old}
    assert known <= {each["new"] for each in changes if each["change"] == "signature"}
    if old == "1.9":
        counts = Counter((each["change"], each["backward_compatible"]) for each in changes)
        assert (counts["added", True], counts["removed", False]) == (151, 17)
        assert (counts["signature", True], counts["signature", False]) == (9, 11)
