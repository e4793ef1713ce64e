import pytest

from tests.cli.running import CLEAN, ERROR, NATIVE, assert_refused, findings, oplens, write
from tests.repositories import commit

FORMULA = "- name: glow(Tensor self) -> Tensor\n  self: grad\n"
KERNEL = CLEAN + "  dispatch:\n    CPU: glow_cpu\n"
FOREIGN = {"a.yaml": "a: [", "b.py": "print(", "c.yml": b"\xff\xfe", "d.txt": ERROR}


@pytest.mark.parametrize("command", ["check", "format"])
@pytest.mark.parametrize("names", [[], [*FOREIGN, "gone.yaml", f"vendored/{NATIVE}"]])
def test_other_files_are_passed_over_in_silence(tmp_path, command, names):
    settings = {"oplens.toml": 'exclude = ["vendored/"]'}
    write(tmp_path, FOREIGN | settings | {NATIVE: ERROR, f"vendored/{NATIVE}": ERROR})
    result = oplens(tmp_path, command, "--changed", *names)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.parametrize("store", [write, commit])
def test_dependent_files_are_checked_and_no_others(tmp_path, store):
    store(tmp_path, {NATIVE: KERNEL, "derivatives.yaml": FORMULA, f"apart/{NATIVE}": ERROR})
    assert findings(tmp_path, "--changed", NATIVE) == []
    write(tmp_path, {NATIVE: KERNEL.replace("glow", "shimmer")})
    assert {each["path"] for each in findings(tmp_path, "--changed", NATIVE)} == {
        "derivatives.yaml"
    }


def test_a_dependent_file_is_not_fixed(tmp_path):
    tagged = CLEAN + "  tags: brigt\n"
    commit(tmp_path, {NATIVE: tagged, "tags.yaml": "- tag: bright\n  desc: Shines.\n"})
    result = oplens(tmp_path, "check", "--changed", "--fix", "--unsafe-fixes", "tags.yaml")
    assert result.returncode == 1
    assert "did you mean `bright`" in result.stdout
    assert (tmp_path / NATIVE).read_text() == tagged


@pytest.mark.parametrize(("word", "phrase"), [(".", "is a folder"), ("-", "standard input")])
def test_only_files_are_taken(tmp_path, word, phrase):
    assert_refused(oplens(tmp_path, "check", "--changed", word), phrase)
