import json

import pytest

from tests.cli.running import NATIVE, findings, oplens, write
from tests.repositories import commit

ENTRY = "- func: glow(Tensor self, int level) -> Tensor\n  dispatch:\n    CPU: glow_cpu\n"
KERNEL = b"""\
namespace at::native {
// Bright.
Tensor glow_cpu(const Tensor& self,
                int level) { return self; }
}
"""
UNSAFE = ("check", "--fix", "--unsafe-fixes")


def mended(source):
    return source.replace(b"int level", b"int64_t level")


@pytest.mark.parametrize(
    "source",
    [
        KERNEL,
        b"\xef\xbb\xbf" + KERNEL.replace(b"\n", b"\r\n").rstrip(),
        KERNEL.replace(b"Bright", b"caf\xe9 \xf0\x9f\x98 \xc3\xa9"),
    ],
    ids=["plain", "bom-crlf", "not-utf-8"],
)
def test_only_unsafe_fixes_rewrite_it_and_keep_its_other_bytes(tmp_path, source):
    write(tmp_path, {NATIVE: ENTRY, "Glow.cpp": source})
    assert "--unsafe-fixes can fix 1 more" in oplens(tmp_path, "check", "--fix").stderr
    assert (tmp_path / "Glow.cpp").read_bytes() == source
    assert "Fixed 1 problem, leaving no problems" in oplens(tmp_path, *UNSAFE).stderr
    assert (tmp_path / "Glow.cpp").read_bytes() == mended(source)


def test_a_line_that_is_not_utf_8_is_not_rewritten(tmp_path):
    source = KERNEL.replace(b"int level", b"int level /* caf\xe9 */")
    write(tmp_path, {NATIVE: ENTRY, "Glow.cpp": source})
    result = oplens(tmp_path, *UNSAFE)
    assert (result.returncode, (tmp_path / "Glow.cpp").read_bytes()) == (2, source)
    assert "Glow.cpp: not changed: line 4 is not UTF-8" in result.stderr
    assert "`int64_t`" in result.stdout


def test_a_diff_standard_input_and_exclude_change_nothing(tmp_path):
    write(tmp_path, {NATIVE: ENTRY, "Glow.cpp": KERNEL})
    result = oplens(tmp_path, "check", "--diff", "--unsafe-fixes")
    assert result.returncode == 1
    assert result.stdout.startswith("--- Glow.cpp\n")
    assert "\n+                int64_t level)" in result.stdout
    assert oplens(tmp_path, *UNSAFE, "--stdin-filename", NATIVE, stdin=ENTRY).stdout == ENTRY
    write(tmp_path, {"oplens.toml": 'exclude = ["Glow.cpp"]'})
    oplens(tmp_path, *UNSAFE)
    assert (tmp_path / "Glow.cpp").read_bytes() == KERNEL


@pytest.mark.parametrize(("other", "expected"), [("int", mended(KERNEL)), ("bool", KERNEL)])
def test_a_shared_kernel_is_rewritten_once_and_only_if_all_agree(tmp_path, other, expected):
    second = ENTRY.replace("glow(", "halo(").replace("int", other)
    write(tmp_path, {NATIVE: ENTRY + second, "Glow.cpp": KERNEL})
    assert oplens(tmp_path, *UNSAFE).returncode == 0
    assert (tmp_path / "Glow.cpp").read_bytes() == expected


def test_the_formats_show_the_place_and_the_edit(tmp_path):
    write(tmp_path, {NATIVE: ENTRY, "Glow.cpp": KERNEL})
    text = oplens(tmp_path, "check").stdout
    assert "Glow.cpp:3:8: note:" in text
    assert "(--fix --unsafe-fixes)" in text
    (found,) = findings(tmp_path)
    assert [(each["path"], each["line"]) for each in found["related"]] == [("Glow.cpp", 3)]
    assert found["fixes"][0]["edits"] == []
    assert [each["path"] for each in found["fixes"][0]["source_edits"]] == ["Glow.cpp"]
    (result,) = json.loads(oplens(tmp_path, "check", "--format=sarif").stdout)["runs"][0]["results"]
    places = (
        result["relatedLocations"][0]["physicalLocation"],
        *result["fixes"][0]["artifactChanges"],
    )
    assert [each["artifactLocation"]["uri"] for each in places] == ["Glow.cpp"] * 2


def test_a_commit_of_cpp_alone_checks_the_yaml_that_it_serves(tmp_path):
    tree = {NATIVE: ENTRY, "Glow.cpp": KERNEL.decode()}
    commit(tmp_path, {f"{top}/{name}": text for top in "ab" for name, text in tree.items()})
    for changed in ("a/Glow.cpp", "a/Deleted.cu"):
        assert [each["path"] for each in findings(tmp_path, "--changed", changed)] == [
            f"a/{NATIVE}"
        ]
    assert findings(tmp_path, "--changed", "c/Glow.cpp", "a/third_party/Glow.cpp") == []
