"""Parsing entry by entry gives what PyYAML, which torchgen uses, makes of the whole file."""

from random import Random

import pytest
import yaml

from oplens_grammar.yaml.document import ListDocument
from oplens_grammar.yaml.nodes import Scalar, Sequence

KINDS = {"str": "string", "bool": "boolean", "int": "number", "float": "number"}
KINDS |= {"null": "null", "timestamp": "date"}

VALID = {
    "plain": "# head\n- a: 1\n  b: [x, y]\n\n# between\n- a: two\n    lines\n",
    "yaml-1.1": "- [yes, Off, y, ~, '', 0x1F, 1_000, 1:30, 1.5, 1e3, 2020-01-01, 'no', !!str 1]\n",
    "anchors": "- a: &s x\n  b: &m {k: v}\n- a: *s\n  b: *m\n- a: &t y\n- a: *t\n",
    "aliased entry": "- &e\n  a: 1\n- *e\n",
    "block scalar": "- a: |\n    - x\n    # y\n\n- a: >-\n    p\n    q\n- a: |+\n    r\n\n- a: 1\n",
    "double quotes": '- a: "one\n- b: two\n- three"\n- a: 1\n',
    "single quotes": "- a: 'it''s\n- b: two'\n- a: 1\n",
    "nested list": "- a:\n  - x\n  - y\n- a: 1\n",
    "bare dash": "-\n  a: 1\n-\n-   a: 2\n    b: 3\n",
    "indented list": "  - a:\n    - x\n  - a: 2\n",
    "flow list": "[{a: 1},\n {a: [2, 3]},\n]\n",
    "flow value over lines": "- a: [x,\n    y]\n- a: 1\n",
    "empty list": "[]\n",
    "document markers": "---\n- a: 1\n- a: 2\n...\n",
    "directive": "%YAML 1.1\n---\n- a: 1\n- a: 2\n",
    "non-ASCII": "# 光 😀\n- a: é😀 # 😀\n  b: x\n- a: 1\n",
}
INVALID = {
    "second document": "- a: 1\n---\n- a: 2\n",
    "entry after the end": "- a: 1\n...\n- a: 2\n",
    "alias before its anchor": "- a: *s\n- a: &s x\n",
    "open quote": '- a: "x\n- a: 2\n',
    "open bracket": "- a: [x\n- a: 2\n",
    "tab": "- a: 1\n\tb: 2\n- a: 2\n",
    "dedented entry": "  - a: 1\n- a: 2\n",
    "entry after a flow list": "[{a: 1}]\n- a: 2\n",
}
SAVED = {
    "LF": lambda text: text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "BOM": lambda text: "\ufeff" + text,
    "no last newline": lambda text: text.removesuffix("\n"),
}
TYPED = [*"\n\n\n--  \"'[]{}:#|\t\r\ufeff", "\n- ", "- a: 1\n", "&s ", "*s", "---\n", "...\n", ""]


def plain(node):
    if isinstance(node, Scalar):
        return node.kind, node.value
    if isinstance(node, Sequence):
        return [plain(item) for item in node.items]
    return {plain(pair.key): plain(pair.value) for pair in node.pairs}


def reference(node):
    if isinstance(node, yaml.ScalarNode):
        return KINDS[node.tag.rpartition(":")[2]], node.value
    if isinstance(node, yaml.SequenceNode):
        return [reference(item) for item in node.value]
    return {reference(key): reference(value) for key, value in node.value}


def items(document):
    return [plain(item) for block in document.blocks for item in block.items]


def problems(document):
    found = [problem for block in document.blocks for problem in block.problems]
    return [*found, document.problem] if document.problem else found


def located(node):
    if isinstance(node, Scalar):
        return node.span, node.kind, node.value
    if isinstance(node, Sequence):
        return node.span, [located(item) for item in node.items]
    return node.span, [(located(pair.key), located(pair.value)) for pair in node.pairs]


def snapshot(document):
    return document.problem, [
        (document.start_of(block), block.text, block.problems, [*map(located, block.items)])
        for block in document.blocks
    ]


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", VALID)
def test_entries_equal_a_whole_file_parse(name, saved):
    text = SAVED[saved](VALID[name])
    document = ListDocument(text)
    assert problems(document) == []
    assert items(document) == reference(yaml.compose(text, yaml.SafeLoader))


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", INVALID)
def test_what_a_whole_file_parse_refuses_is_one_problem(name, saved):
    text = SAVED[saved](INVALID[name])
    with pytest.raises(yaml.YAMLError):
        yaml.safe_load(text)
    assert len(problems(ListDocument(text))) == 1


@pytest.mark.parametrize("broken", ['a: "x', "a: [x", "a: b: c", "a: 1\n\tb: 2", "a: *s", "a: @"])
def test_broken_yaml_stays_in_its_entry(broken):
    document = ListDocument(f"- a: first\n- {broken}\n- a: 'last'\n")
    assert [block.text for block in document.blocks if block.problems] == [f"- {broken}\n"]
    first, *_, last = items(document)
    assert [*first.values(), *last.values()] == [("string", "first"), ("string", "last")]


def test_an_edit_reuses_the_other_entries():
    before = ListDocument("- a: 1\n- a: 2\n- a: 3\n")
    after = ListDocument("- a: 1\n- a: 22\n- a: 3\n", before)
    assert [block.text for block in after.blocks if block not in before.blocks] == ["- a: 22\n"]


@pytest.mark.parametrize("seed", range(8))
def test_incremental_equals_fresh(seed):
    rng = Random(seed)
    for _ in range(25):
        text = "".join(rng.choices(list(VALID.values()), k=rng.randint(1, 3)))
        document = ListDocument(SAVED[rng.choice(list(SAVED))](text))
        for _ in range(20):
            old = document.text
            start = rng.randint(0, len(old))
            text = old[:start] + rng.choice(TYPED) + old[start + rng.choice([0, 0, 1, 2, 15]) :]
            document = ListDocument(text, document)
            assert snapshot(document) == snapshot(ListDocument(text)), (old, text)
            assert "".join(block.text for block in document.blocks) == text.removeprefix("\ufeff")
