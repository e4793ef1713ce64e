"""A partial copy of ATen, held to the file that the `aten` setting names."""

from collections import Counter

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.edit.edits import applied
from oplens.engine.workspace.settings import Settings
from oplens_grammar.text import Buffer
from tests.checking import SHARED, needs_shared
from tests.oracle.wheels import torchgen_dir

ORIGINAL = """\
- func: glow(Tensor self, SymInt level=1) -> Tensor
- func: glow_(Tensor(a!) self, SymInt level=1) -> Tensor(a!)
- func: glow.out(Tensor self, SymInt level=1, *, Tensor(a!) out) -> Tensor(a!)
- func: shimmer(Tensor self, bool fast=False) -> (Tensor light, Tensor heat)
- func: gleam(Tensor self) -> Tensor
- func: glint(Tensor self) -> Tensor
"""
COPY = ORIGINAL.partition("- func: glint")[0]


@pytest.fixture
def check(tmp_path):
    aten = tmp_path / "aten.yaml"
    workspace = Host(DIALECTS, Settings(aten=aten))

    def diagnostics(text, original=ORIGINAL, path=tmp_path / "native_functions.yaml"):
        workspace.files.open.update({aten: Buffer(original), path: Buffer(text)})
        return workspace.check(path).diagnostics

    return diagnostics


@pytest.mark.parametrize(
    ("old", "new", "marked"),
    [
        ("SymInt", "int", ["int"] * 3),
        ("=False", "=True", ["True"]),
        ("bool fast", "*, bool fast", ["bool fast=False"]),
        (", bool fast=False", "", ["shimmer"]),
        ("Tensor heat", "Tensor warmth", ["Tensor warmth"]),
        ("Tensor(a!) out", "Tensor(a!) result", ["Tensor(a!) result"]),
    ],
)
def test_the_difference_is_marked_and_one_fix_mends_it(check, tmp_path, old, new, marked):
    text = COPY.replace(old, new)
    found = check(text)
    assert [text[slice(*each.span)] for each in found] == marked
    assert {(each.rule.code, each.related[0].path.name) for each in found} == {
        ("NF621", "aten.yaml")
    }
    assert applied(text, found[0].fixes[0].edits) == COPY


def test_an_edit_of_the_original_counts(check):
    assert check(COPY) == []
    assert len(check(COPY, ORIGINAL.replace("=False", "=True"))) == 1


def test_a_broken_signature_is_not_compared(check):
    codes = [each.rule.code for each in check(COPY.replace("bool fast", "bol fast"))]
    assert codes
    assert "NF621" not in codes


def test_only_a_partial_copy_must_not_have_operators_of_its_own(check):
    assert [each.rule.code for each in check(COPY.replace("gleam", "flare"))] == ["NF622"]
    flare = "- func: flare(Tensor self) -> Tensor\n"
    assert check(flare) == check(ORIGINAL + flare) == []


@needs_shared
def test_the_xpu_copy():
    root = torchgen_dir("2.13")
    aten = root / "torchgen/packaged/ATen/native/native_functions.yaml"
    copy = SHARED / "data/backends/torch-xpu-ops/yaml/native/native_functions.yaml"
    found = Host(DIALECTS, Settings(aten=aten, torchgen=root)).check(copy).diagnostics
    assert Counter(each.rule.code for each in found) == {"NF621": 11, "NF533": 8}
