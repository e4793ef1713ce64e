"""The commands on a project of custom operators, run from its root."""

import json
from pathlib import Path

import pytest

from tests.cli.running import CLEAN, NATIVE, assert_refused, findings, oplens, write
from tests.custom_project import FAKES, PROJECT, REGISTRATIONS
from tests.repositories import commit

CPP, PYTHON = "csrc/ops.cpp", "lamp/fakes.py"
GLOW = "lamp::glow(Tensor image, float gain=1.5) -> Tensor"
WIDER = REGISTRATIONS.replace("gain=1.5", "gain=1.5, int times=1")


@pytest.fixture
def project(tmp_path):
    commit(tmp_path, PROJECT)
    return tmp_path


def found(folder, *words, stdin=""):
    return [(each["path"], each["code"]) for each in findings(folder, *words, stdin=stdin)]


def changes(folder, *words):
    result = oplens(folder, "diff", "--format", "json", *words)
    listed = json.loads(result.stdout)
    assert result.returncode == any(not each["backward_compatible"] for each in listed)
    return [(each["operator"], each["change"], each["backward_compatible"]) for each in listed]


def test_the_example_is_clean():
    result = oplens(Path(__file__).parents[3] / "examples/extension", "check", "--strict")
    assert (result.returncode, result.stderr) == (0, "Found no problems in 2 files.\n")


@pytest.mark.parametrize(
    "words",
    ["glow", "lamp::glow .", f"lamp.glow {CPP}", "torch.ops.lamp.glow.default lamp/model.py"],
)
def test_show(project, words):
    result = oplens(project, "show", *words.split())
    assert result.stdout.split("\n")[0].strip() == GLOW
    assert f"Fake `glow_fake`: {project / PYTHON}:4" in result.stdout


def test_an_unknown_operator_is_refused(project):
    assert_refused(oplens(project, "show", "lamp::glwo"), "did you mean `lamp::glow`")
    assert_refused(oplens(project, "refs", "halo::glow", CPP), "no operator `halo::glow`")


def test_a_namesake_in_aten_comes_second(project, tmp_path_factory):
    write(aten := tmp_path_factory.mktemp("aten"), {NATIVE: CLEAN})
    shown = oplens(project, "show", "glow", "--aten", aten / NATIVE).stdout
    assert shown.index(GLOW) < shown.index("glow(Tensor self)")
    assert GLOW not in oplens(project, "show", "aten::glow", "--aten", aten / NATIVE).stdout


def test_refs(project):
    listed = json.loads(oplens(project, "refs", "lamp::glow", "--format", "json").stdout)
    assert [(each["kind"], each["path"], each["line"]) for each in listed] == [
        ("declaration", CPP, 4),
        *[("kernel", "csrc/cpu/glow.cpp", 1), ("kernel", CPP, 10)],
        *[("fake", PYTHON, 4), ("fake", PYTHON, 5)],
        ("python", "lamp/model.py", 3),
    ]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Tensor image, float", "Tensor  image,float", []),
        ("gain=1.5", "gain=1.5, int times=1", [("lamp::glow", "signature", True)]),
        ("gain=1.5", "gain", [("lamp::glow", "signature", False)]),
        (
            "dim.out",
            "dim.to",
            [("lamp::dim.out", "removed", False), ("lamp::dim.to", "added", True)],
        ),
        ("CPU", "CUDA", [("lamp::glow", "metadata", True)]),
        ('"glow(Tensor image, ', 'NAME "(Tensor image, ', [("lamp::glow", "metadata", True)]),
    ],
)
def test_diff_against_a_base(project, old, new, expected):
    write(project, {CPP: REGISTRATIONS.replace(old, new)})
    assert changes(project, "--base", "HEAD") == expected


def test_an_operator_that_moves_has_not_changed_and_tests_do_not_count(project):
    in_test = 'torch.library.define("lamp::probe", "() -> int")\n'
    write(project, {CPP: "", "csrc/moved.cpp": REGISTRATIONS, "tests/probes.py": in_test})
    assert changes(project, "--base", "HEAD") == changes(project, "--base", "HEAD", CPP) == []
    (project / "csrc/moved.cpp").unlink()
    assert [each[1] for each in changes(project, "--base", "HEAD", CPP)] == ["removed"] * 2


def test_diff_of_two_files_or_folders(tmp_path):
    write(tmp_path / "old", PROJECT)
    write(tmp_path / "new", PROJECT | {CPP: WIDER})
    expected = [("lamp::glow", "signature", True)]
    assert (
        changes(tmp_path, "old", "new") == changes(tmp_path, f"old/{CPP}", f"new/{CPP}") == expected
    )
    result = oplens(tmp_path, "diff", "new", "old", "--format", "markdown")
    assert (result.returncode, "the argument `times` is gone" in result.stdout) == (1, True)


def test_diff_refuses_a_schema_that_it_cannot_read(project):
    write(project, {CPP: REGISTRATIONS.replace("1.5) -> Tensor", "1.5")})
    assert_refused(oplens(project, "diff", "--base", "HEAD"), "ops.cpp:4", "cannot read")


def test_fix_keeps_line_ends_and_sees_its_own_edits(project):
    def saved(text):
        return ("\ufeff" + text.replace("\n", "\r\n")).encode()

    faulty = {
        CPP: REGISTRATIONS.replace("float gain=1.5", "double gain=1.5f"),
        PYTHON: FAKES.replace("::glow", "::glwo"),
    }
    write(project, {name: saved(text) for name, text in faulty.items()})
    assert found(project, "--fix", "--unsafe-fixes") == []
    assert [(project / name).read_bytes() for name in faulty] == [
        saved(REGISTRATIONS),
        saved(FAKES),
    ]


def test_ignore_comments_in_both_languages(project):
    write(project, {CPP: WIDER})
    assert found(project) == [(CPP, "CU040"), (PYTHON, "CU020")]
    cpp = WIDER.replace("&glow_cpu);", "&glow_cpu);  // oplens: ignore[bound-function-differs]")
    write(project, {CPP: cpp, PYTHON: FAKES.replace("@", "# oplens: ignore[CU020]\n@")})
    assert found(project) == []


def test_an_ignore_comment_that_silences_nothing_is_reported_and_removed(project):
    def cpp(comment):
        return REGISTRATIONS.replace("&glow_cpu);", f"&glow_cpu);{comment}")

    others = FAKES + '"# oplens: ignore[CU020]"  # oplens: ignore[AU001%]\n'
    python = others.replace("%", ", CU021").replace("@", "# oplens: ignore[CU020] old\n@")
    write(project, {CPP: cpp(" /* oplens: ignore[bound-function-differs] */"), PYTHON: python})
    assert found(project, "--ignore", "CU02") == [(CPP, "CU050")]
    assert found(project, "--fix", "--unsafe-fixes") == []
    assert [(project / each).read_text("utf-8") for each in (CPP, PYTHON)] == [
        cpp(""),
        others.replace("%", ""),
    ]


def test_standard_input_stands_for_its_file_in_the_project(project):
    words = "-", PYTHON, "--stdin-filename", CPP
    assert sorted(found(project, *words, stdin=WIDER)) == [(CPP, "CU040"), (PYTHON, "CU020")]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (CPP, WIDER, [(CPP, "CU040"), (PYTHON, "CU020")]),
        (CPP, REGISTRATIONS.replace('"glow', '"shine'), [(PYTHON, "CU023")]),
        ("csrc/kernels.h", PROJECT["csrc/kernels.h"].replace("double", "bool"), [(CPP, "CU040")]),
    ],
)
def test_a_commit_is_checked_with_the_files_that_share_its_operators(project, name, text, expected):
    apart = 'torch.library.define("halo::ring", "(double a) -> int")\n'
    commit(project, {"halo.py": apart})
    write(project, {name: text})
    assert found(project, "--changed", name) == expected
    assert found(project, "--base", "HEAD", "--only-new") == expected


def test_deleting_a_definition_is_new_in_the_file_of_its_fake(project):
    fake = '@torch.library.register_fake("lamp::ring")\ndef ring(): ...\n'
    definition = 'torch.library.define("lamp::ring", "() -> int")\n'
    commit(project, {"ring.py": definition, PYTHON: FAKES + fake})
    (project / "ring.py").unlink()
    assert found(project, "--changed", "--base", "HEAD", "--only-new") == [(PYTHON, "CU023")]


def test_a_commit_of_other_code_gets_no_word(project):
    write(project, {CPP: WIDER})
    result = oplens(project, "check", "--changed", "lamp/model.py")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_diff_does_not_take_an_unread_file_for_a_removal(project):
    write(project, {CPP: "// \0\n" + REGISTRATIONS})
    assert changes(project, "--base", "HEAD") == []
    write(project, {CPP: REGISTRATIONS.encode("utf-16")})
    assert_refused(oplens(project, "diff", "--base", "HEAD"), "ops.cpp", "UTF-8")


def test_rules_that_are_not_selected_are_not_called_unchecked(project):
    write(project, {"lamp/model.py": "import torch\n\ntorch.ops.aten.glow(image)\n"})
    said = [oplens(project, "check", "--select", each).stderr for each in ("AU", "CU02")]
    assert ["were not checked" in each for each in said] == [True, False]


def test_diff_in_a_checkout_compares_the_yaml_and_any_code_that_changed(project):
    commit(project, {NATIVE: CLEAN})
    assert changes(project, "--base", "HEAD") == []
    write(project, {"ring.py": 'torch.library.define("lamp::ring", "() -> int")\n'})
    assert changes(project, "--base", "HEAD") == [("lamp::ring", "added", True)]
