import pytest

from tests.cli.running import CLEAN, ERROR, NATIVE, assert_refused, findings, oplens, write
from tests.generation.projects import copy_of_torchgen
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


def test_a_change_to_torchgen_checks_each_file_that_reads_it(tmp_path):
    model = copy_of_torchgen(tmp_path / "pytorch") / "torchgen/model.py"
    natives = {f"pytorch/{folder}/{NATIVE}": KERNEL.replace("CPU", "MkldnnCPU") for folder in "ab"}
    commit(tmp_path, natives | {f"apart/{NATIVE}": ERROR, "pytorch/torchgen/unread.py": ""})
    assert findings(tmp_path, "--changed", model) == []
    model.write_text(model.read_text("utf-8").replace("MkldnnCPU", "OnednnCPU"), "utf-8")
    assert {each["path"] for each in findings(tmp_path, "--changed", model)} == set(natives)
    assert findings(tmp_path, "--changed", "pytorch/torchgen/unread.py") == []


def test_so_does_a_change_to_the_allow_list(tmp_path):
    script = "test/forward_backward_compatibility/check_forward_backward_compatibility.py"
    allowing = 'ALLOW_LIST = [("aten::glow", datetime.date(9999, 1, 1))]\n'
    commit(tmp_path, {NATIVE: CLEAN, script: allowing})
    write(tmp_path, {NATIVE: CLEAN.replace("self", "self, int times")})
    assert findings(tmp_path, "--changed", "--base=HEAD", script) == []
    write(tmp_path, {script: "ALLOW_LIST = []\n"})
    assert [each["path"] for each in findings(tmp_path, "--changed", "--base=HEAD", script)] == [
        NATIVE
    ]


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
