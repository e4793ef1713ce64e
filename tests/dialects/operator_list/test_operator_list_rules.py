import json
import os
from pathlib import Path

import pytest

from tests.checking import SHARED, check_files, needs_shared
from tests.cli.running import oplens, write

NATIVE = """\
- func: glow(Tensor self, SymInt level=1) -> Tensor
- func: glow.out(Tensor self, SymInt level=1, *, Tensor(a!) out) -> Tensor(a!)
- func: dim_light2d(Tensor self, str mode="soft") -> Tensor
"""
GLOW = "glow(Tensor self, SymInt level=1) -> Tensor"
DRIFTED = GLOW.replace("SymInt", "float")
VERSIONS = "all_version: [v2.1, v2.9, v2.13, v2.14]\n"


def found_in(text):
    files = {"native_functions.yaml": NATIVE, "list.yaml": text}
    found = check_files(files, "2.13", None)["list.yaml"]
    return [(each.rule.code, text[slice(*each.span)]) for each in found]


def section(name, *funcs):
    entries = "".join(f"  - func: {each}\n    lamp_key: [1]\n" for each in funcs)
    return f"{name}:\n{entries}"


@pytest.mark.parametrize(
    ("func", "expected"),
    [
        (GLOW, []),
        (f"aten::{GLOW}", []),
        ("dim_light2d(Tensor self, str mode='soft') -> Tensor", []),
        ("glwo", [("OL003", "glwo")]),
        ("glow.hue", [("OL003", "glow.hue")]),
        ("glow.out", [("OL002", "glow.out")]),
        *((own, []) for own in ("glow_lamp", "dimlight2d", "dim_light3d", "lamp::glwo")),
        (DRIFTED, [("OL004", "float level=1")]),
        (GLOW.replace("level", "hue"), [("OL004", "SymInt hue=1")]),
        (GLOW.replace("Tensor self", "Tensor(a) self"), [("OL004", "Tensor(a) self")]),
        (GLOW.replace(", ", ", *, "), [("OL004", "SymInt level=1")]),
        (GLOW.replace(")", ", bool on=True)"), [("OL004", "bool on=True")]),
        ("glow(Tensor self) -> Tensor", [("OL004", "glow")]),
        (GLOW + "[]", [("OL004", "Tensor[]")]),
        (DRIFTED.replace(")", ""), [("OL001", "(")]),
    ],
)
def test_an_aten_entry_in_every_layout(func, expected):
    text = section("aten", "glow.out", func)
    flat = f"- func: glow.out\n  dispatch:\n    PrivateUse1: lamp\n- func: {func}\n"
    flat += "".join(f"- func: lamp_{index}\n" for index in range(4))
    for form in (text, flat, "\ufeff# é\n" + text.replace("\n", "\r\n").rstrip()):
        assert found_in(form) == expected


def test_the_vendors_own_operators_are_not_compared():
    own = section("custom", DRIFTED, "glwo(Tensor self) -> Tensor") + section("symint", DRIFTED)
    assert found_in(section("aten", "glow.out") + own) == []


def test_a_derivative_is_misspelt_only_if_it_has_the_operators_signature():
    entry = VERSIONS + "backward:\n- name: {}\n  self: grad\n  version: all_version\n"
    assert found_in(entry.format("glwo(Tensor self) -> Tensor")) == []
    assert found_in(entry.format(GLOW.replace("glow", "glwo"))) == [("OL003", "glwo")]


@pytest.mark.parametrize(
    ("releases", "counts"),
    [
        ("all_version", True),
        ("[v2.9, newest]", True),
        ("[v2.1, v2.14]", True),
        ("v2.1, v2.13", True),
        ("v2.1, v2.14", False),
        ("v2.1", False),
        ("[v2.14, newest]", False),
    ],
)
def test_an_entry_counts_only_for_its_releases(releases, counts):
    text = f"{VERSIONS}official:\n- func: {GLOW}\n  acl_op: v2.13\n"
    text += f"- func: {DRIFTED}\n  op_api: {releases}\n  exposed: all_version\n"
    assert [code for code, _ in found_in(text)] == (["OL002", "OL004"] if counts else [])


def test_a_kernel_for_many_releases_may_have_its_own_names_and_plain_ints():
    assert found_in(VERSIONS + section("official", "glow(Tensor x, int n=1) -> Tensor")) == []


def test_broken_yaml_neither_hides_other_entries_nor_blames_them():
    text = section("aten", "glow.out", "[glow", "glwo")
    assert [code for code, _ in found_in(text)] == ["YL001", "OL003"]
    text = section("aten", "glow.out") + section("custom", DRIFTED).replace("custom:", "custom")
    assert [code for code, _ in found_in(text)] == ["YL001"]


def test_a_project_for_another_release_is_told_so_and_only_slips_are_reported(tmp_path):
    text = section("aten", "glow.hue", DRIFTED, "glwo")
    write(tmp_path, {"native_functions.yaml": NATIVE, "list.yaml": text})
    for pin, expected in (("2.13", ["OL003", "OL004", "OL003"]), ("2.1", ["OL005", "OL003"])):
        write(tmp_path, {"requirements.txt": f"torch=={pin}.0\n"})
        result = oplens(tmp_path, "check", "--torch-version=2.13", "--format=json", "list.yaml")
        assert [each["code"] for each in json.loads(result.stdout)] == expected


def test_a_folder_for_one_release_holds_the_vendors_own_files(tmp_path):
    formulas = "- name: lamp_glow(Tensor self) -> Tensor\n  self: grad\n"
    files = {"op_plugin_functions.yaml": section("official", DRIFTED), "derivatives.yaml": formulas}
    write(tmp_path, {"native_functions.yaml": NATIVE})
    for folder, expected in (("v2r13", ["OL004"]), ("v2r1", ["OL005"])):
        write(tmp_path / "op_plugin/config" / folder, files)
        words = "--torch-version=2.13", "--aten=native_functions.yaml", "--format=json"
        result = oplens(tmp_path, "check", *words, f"op_plugin/config/{folder}")
        assert [each["code"] for each in json.loads(result.stdout)] == expected
        assert "Ascend's generator reads it" in result.stderr


@needs_shared
@pytest.mark.parametrize(
    ("variable", "folder", "release", "expected"),
    [
        ("OPLENS_TEST_OP_PLUGIN", "op_plugin/config", "2.13", ["OL004"] * 15),
        ("OPLENS_TEST_TORCH_MLU", "codegen", "2.1", ["OL002", "OL003"]),
        ("OPLENS_TEST_TORCH_MUSA", "torch_musa/csrc/aten/ops", "2.7", []),
    ],
)
def test_the_real_lists(variable, folder, release, expected):
    if variable not in os.environ:
        pytest.skip(f"needs a checkout in {variable}")
    aten = SHARED / "data/pytorch" / release / "native_functions.yaml"
    result = oplens(Path(os.environ[variable]), "check", "--format=json", f"--aten={aten}", folder)
    assert "Passed over" not in result.stderr
    assert [each["code"] for each in json.loads(result.stdout)] == expected
