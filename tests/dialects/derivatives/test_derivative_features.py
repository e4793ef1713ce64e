"""Completion, hover, navigation and the skeleton entry, between an operator and its formulas."""

from itertools import pairwise
from pathlib import Path
from random import Random

import pytest

from oplens.engine.edit.edits import applied
from oplens.pytorch.ide.derivative_section import derivative_locations, derivative_section
from oplens.pytorch.ide.file import NativeFile
from oplens_grammar.text import Buffer, Span
from tests.checking import NOWHERE, errors_in_pair, workspace_with
from tests.dialects.native.completing import applied as accepted
from tests.oracle.judge import judge

GLOW = "glow(Tensor self, Tensor other, float gain=1.0) -> Tensor"
GLOW_ = "glow_(Tensor(a!) self, Tensor other, float gain=1.0) -> Tensor(a!)"
SPLIT = 'prism(Tensor self, Tensor[] tints, str mode="a") -> (Tensor red, Tensor blue)'
NATIVE = f"""\
- func: {GLOW}
  dispatch:
    CPU: glow
- func: {GLOW_}
  dispatch:
    CPU: glow_
  autogen: glow.out
- func: {SPLIT}
  dispatch:
    CPU: prism
  autogen: prism.out
- func: halo(Tensor self) -> Tensor
"""
COMPOSITE_VARIANT = NATIVE.replace("  dispatch:\n    CPU: glow_\n  autogen: glow.out\n", "")
ENTRY = f"- name: {GLOW}\n  self: grad * other\n  other: grad * self\n"
FULL = f"""\
{ENTRY}  result: self_t * other_p +
    other_t * self_p  # é
- name: '{SPLIT}'
  output_differentiability: [True, True]
  dispatch:
    Default:
      self, tints: "blend(grads[0], grads[1], red.self, grad_input_mask)"
"""
PATH = NOWHERE / "derivatives.yaml"


def pair(derivatives, path=PATH):
    workspace, _ = workspace_with(derivatives, name=path.name)
    native = path.with_name("native_functions.yaml")
    workspace.files.open.update({path: Buffer(derivatives), native: Buffer(NATIVE)})
    return workspace, native


def at(fixture):
    before, _, after = fixture.partition("$0")
    return pair(before + after)[0].features(PATH), len(before)


def marked(text, piece):
    return text.replace(piece.replace("$0", ""), piece, 1)


@pytest.mark.parametrize(
    ("fixture", "expected"),
    [
        ("- name: $0", [GLOW, GLOW_, SPLIT]),
        (f"{ENTRY}- name: pr$0", [SPLIT, GLOW_]),
        (f"{ENTRY}$0", "name"),
        (f"- name: {GLOW}\n  $0", "self other result output_differentiability dispatch"),
        (f"{ENTRY}  re$0", "result output_differentiability"),
        (f"- name: {SPLIT}\n  self, $0", "tints"),
        (f"- name: {SPLIT}\n  dispatch:\n    Default:\n      $0", "self tints red blue"),
        (f"- name: {GLOW}\n  self: $0", "grad self other gain result non_differentiable"),
        (f"- name: {GLOW}\n  self: f(grad, $0", "grad self other gain result"),
        ("- name: glow(Tensor self, Ten\n  self: f($0", "grad self other gain result"),
        (f"- name: {GLOW}\n  self: grad.$0", ""),
        (f'- name: {GLOW}\n  self: f("$0', ""),
        (f"{ENTRY}  result: $0", "self_t self_p other_t other_p gain result auto_linear"),
        (f"- name: {GLOW_}\n  self: grad\n  result: -$0", "self_t other gain result"),
        (
            f"- name: {SPLIT}\n  tints: f(grads[1])\n  self: f($0",
            "grads[0] grads[1] grads self tints mode red blue",
        ),
        (
            f"- name: {SPLIT}\n  self, tints: f(grad_red, $0",
            "grad_red grad_blue self tints mode grad_input_mask red blue",
        ),
        (f"- name: {SPLIT}\n  output_differentiability: [True, $0", "True False"),
    ],
)
def test_completion(fixture, expected):
    features, offset = at(fixture)
    labels = [each.label for each in features.completions(offset)]
    assert labels == (expected.split() if isinstance(expected, str) else expected)


@pytest.mark.parametrize("fixture", ["- name:$0", '- name: "pr$0(Te"', "- {name: $0}"])
def test_a_completed_signature_is_an_exact_copy(fixture):
    features, offset = at(fixture)
    (item,) = (each for each in features.completions(offset) if each.label == SPLIT)
    assert errors_in_pair(NATIVE, accepted(fixture.replace("$0", ""), item)) == []


def test_autograd_keys_come_once():
    features, offset = at(f"{FULL}    Auto$0")
    labels = {each.label for each in features.completions(offset)}
    assert "AutogradCUDA" in labels
    assert "Default" not in labels


@pytest.mark.parametrize(
    ("piece", "said", "target"),
    [
        ("gl$0ow(", "backward and forward mode", "glow"),
        ("* oth$0er\n", "saved for the backward pass", "other"),
        ("other$0_t", "tangent of `other`", "other"),
        ("gra$0ds[1]", "return 1", "blue"),
        ("self, ti$0nts:", "gradient of `tints`", "tints"),
        ("Def$0ault", "no table of its own", None),
        ("red.se$0lf", None, None),
    ],
)
def test_hover_and_definition(piece, said, target):
    features, offset = at(marked(FULL, piece))
    hover = features.hover(offset)
    assert said in str(hover.page) if said else hover is None
    found = [(each.path.name, NATIVE[slice(*each.span)]) for each in features.definitions(offset)]
    assert found == ([("native_functions.yaml", target)] if target else [])


def test_references_and_rename_reach_both_files():
    features, offset = at(marked(FULL, "* oth$0er\n"))
    both = {"derivatives.yaml", "native_functions.yaml"}
    assert {each.location.path.name for each in features.references(offset)} == both
    assert FULL[slice(*features.renamable(offset))] == "other"
    assert {each.path.name for each in features.rename(offset, "mate").edits} == both


def test_outline_and_colours():
    features, _ = at(FULL)
    outline = {each.name: [c.name for c in each.children] for each in features.symbols()}
    assert outline == {"glow": ["self", "other", "result"], "prism": ["self, tints"]}
    tokens = {(FULL[slice(*t.span)], t.kind) for t in features.tokens(Span(0, len(FULL)))}
    assert {("prism", "function"), ("other_t", "parameter"), ("grads[1]", "keyword")} <= tokens


@pytest.mark.parametrize("seed", range(6))
def test_every_offset_of_half_typed_text(seed):
    random = Random(seed)
    text = FULL.replace("\n", "\r\n") if seed % 2 else FULL
    for _ in range(seed):
        cut = random.randrange(len(text))
        text = text[:cut] + random.choice(["", *"\"'[{:,\n#"]) + text[cut + random.randrange(9) :]
    features, _ = at(text)
    answers = 0
    for offset in range(len(text) + 1):
        for item in features.completions(offset):
            assert item.span.touches(offset)
            assert not set(text[slice(*item.span)]) & set("\r\n")
            assert item.documentation()
            answers += 1
        if hover := features.hover(offset):
            assert hover.span.touches(offset)
        assert all(each.span.start <= each.span.end for each in features.definitions(offset))
    spans = [each.span for each in features.tokens(Span(0, len(text)))]
    assert all(a.end <= b.start for a, b in pairwise(spans))
    assert all(each.span.touches(each.name_span.start) for each in features.symbols())
    assert all(each.span.end <= len(text) for each in features.folds())
    assert answers


def test_a_variant_shows_the_entry_that_it_borrows():
    workspace, native = pair("# Formulas.\n" + ENTRY)
    file = NativeFile(workspace.analysis(native), native, workspace)
    inplace = file.analysis.entry_named("glow_")
    _, formulas, note = derivative_section(file, inplace)
    assert formulas.text == "self: grad * other\nother: grad * self"
    assert note.text == "From the entry of `glow`, at `derivatives.yaml:2`."
    assert derivative_locations(file, inplace) == [(PATH, Span(20, 24))]
    assert "has no entry for it" in str(workspace.features(native).describe("prism"))


def skeletons(derivatives, name, path=PATH):
    workspace, native = pair(derivatives, path)
    offset = NATIVE.index(f"{name}(")
    fixes = workspace.features(native).refactorings(Span(offset, offset))
    return [fix.edits for fix in fixes if fix.edits[0].path == path]


@pytest.mark.parametrize(
    ("before", "name"),
    [("[]\n", "glow_"), ("# Empty", "glow"), ("", "prism"), (ENTRY.replace("\n", "\r\n"), "prism")],
)
def test_torchgen_accepts_the_skeleton(before, name):
    (edits,) = skeletons(before, name)
    after = applied(before, edits)
    assert f'self: not_implemented("{name.rstrip("_")}")' in after
    assert judge("2.13", NATIVE, after).accepted


def test_no_skeleton_where_none_is_needed_or_the_file_is_installed():
    assert skeletons(ENTRY, "glow_") == skeletons(ENTRY, "halo") == []
    assert skeletons(ENTRY, "prism", NOWHERE / "site-packages/glow" / PATH.name) == []


@pytest.mark.parametrize(
    ("derivatives", "codes"),
    [
        (ENTRY, ["NF601"]),
        (ENTRY.replace("\n", "\r\n"), ["NF601"]),
        (f"\ufeff{ENTRY}", ["NF601"]),
        (f"- self: grad\n  name: {GLOW}\n", ["NF601"]),
        (f"- name: {SPLIT}\n  self: &g grad\n- name: {GLOW}\n  self: *g\n", ["NF601"]),
        (f"- name: {SPLIT}\n  self: grad\n", []),
    ],
)
def test_a_closed_file_counts_like_an_open_one(tmp_path, derivatives, codes):
    path = tmp_path / PATH.name
    path.write_bytes(derivatives.encode())
    workspace, native = pair(derivatives, path)
    workspace.files.open[native] = Buffer(COMPOSITE_VARIANT)
    while_open = workspace.check(native).diagnostics
    del workspace.files.open[path]
    assert workspace.check(native).diagnostics == while_open
    assert [each.rule.code for each in while_open if each.rule.code == "NF601"] == codes


def test_torchgen_accepts_the_example():
    folder = Path(__file__).parents[3] / "examples"
    texts = [(folder / name).read_text("utf-8") for name in ("native_functions.yaml", PATH.name)]
    assert errors_in_pair(*texts) == []
    assert judge("2.13", *texts).accepted
