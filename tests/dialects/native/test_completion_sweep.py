"""Every offset of partly typed entries, and every item at the places of finished ones."""

import random
import re

import pytest

from oplens_grammar.text import Buffer
from tests.checking import errors, workspace_with
from tests.dialects.native.completing import applied, offered

ENTRIES = """\
- func: glow(Tensor self, Scalar level=1) -> Tensor
  structured_delegate: glow.out
  variants: function, method
  dispatch:
    SparseCPU, SparseCUDA: glow_sparse  # größer 🔥
  tags: [core, pointwise]

- func: glow.out(Tensor self, Scalar level=1, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  structured_inherits: TensorIteratorBase
  ufunc_inner_loop:
    Generic: glow (Floating, Half)
  precomputed:
  - level -> int steps

- func: "shimmer_(Tensor(a!) self, int[2] size=[1,1],
    str mode='a', bool? wrap=None) -> Tensor(a!)"
  device_check: NoCheck
  cpp_no_default_args: ['size']
  dispatch: {CPU: shimmer_cpu_}
  autogen: shimmer, shimmer.out
  tags:
    - pointwise

- func: gleam(Tensor(a -> *) self) -> Tensor(a)[]
  python_module: nn
  device_guard: False
"""
# Rules for a word that does not exist, or may not stand where it does.
REFUSALS = re.compile(
    "unknown-.*|wrong-value-kind|out-as-method|method-in-module|method-without-self|"
    "no-default-to-drop|const-ref-on-out|manual-with-kernels|competing-composites|"
    "structured-on-non-out|delegate-on-out|structured-without-guard|needs-structured|"
    "kernel-conflicts-with-structured|symint-kernel-without-symint|inplace-view-tag|"
    "unsupported-(argument|return)-type|unbindable-.*|scalar-default-for-list|"
    "foreach-device-check|cannot-generate|invalid-ufunc-loop|invalid-yaml"
)


def ask(workspace, path, text, offset):
    features = workspace.features(path)
    items = list(features.completions(offset))
    for item in items:
        assert item.span.touches(offset)
        assert not re.search("[\r\n]", text[item.span.start : item.span.end])
        assert item.documentation(), item.label
    assert len({item.label for item in items}) == len(items) < 60
    hover = features.hover(offset)
    assert hover is None or (hover.span.touches(offset) and hover.page)
    return len(items)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_typing_each_line(line_end):
    whole = ENTRIES.replace("\n", line_end)
    workspace, path = workspace_with(whole)
    count = 0
    for offset in range(len(whole) + 1):
        text = whole[:offset] + whole[max(offset, Buffer(whole).line_at(offset).end) :]
        workspace.files.open[path] = Buffer(text)
        count += ask(workspace, path, text, offset)
    assert count > 3000


@pytest.mark.parametrize("seed", range(8))
def test_every_offset_of_damaged_entries(seed):
    chance, text = random.Random(seed), ENTRIES
    for _ in range(seed * 3):
        at = chance.randrange(len(text))
        slip = chance.choice(["", *"[]{}()'\",:#-*&|> \t\n\r", "\n  ", "\n- "])
        text = text[:at] + slip + text[at + chance.randrange(6) :]
    workspace, path = workspace_with(text)
    assert sum(ask(workspace, path, text, offset) for offset in range(len(text) + 1)) > 100


def refusals(text):
    return [each.message for each in errors(text) if REFUSALS.fullmatch(each.rule.name)]


def test_no_item_brings_a_refusal_in_place_of_a_word():
    assert errors(ENTRIES) == []
    count = 0
    for word in re.finditer(r"\w+", ENTRIES):
        text, items = offered(f"{ENTRIES[: word.start()]}$0{ENTRIES[word.start() :]}")
        # Another key would not suit the value that stays, nor another type its default.
        keeps_default = re.match(r"\S* \w+=", ENTRIES[word.end() :])
        for item in items:
            if item.kind != "key" and not (item.kind == "type" and keeps_default):
                count += 1
                assert refusals(applied(text, item)) == [], (word, item.label)
    assert count > 300


@pytest.mark.parametrize("end", [found.start() for found in re.finditer(r"\n\n|\n\Z", ENTRIES)])
def test_no_new_key_brings_a_refusal_with_its_values(end):
    rest = ENTRIES[end:]
    _, keys = offered(f"{ENTRIES[:end]}\n  $0{rest}")
    assert keys
    for key in keys:
        start = f"{ENTRIES[:end]}\n  {key.text}"
        text, values = offered(f"{start}$0{rest}")
        for value in values:
            kernel = value._replace(text=value.text + "kernel" * value.continues)
            assert refusals(applied(text, kernel)) == [], (key.label, value.label)
