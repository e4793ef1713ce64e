"""Where no compiled parser fits the interpreter, the Python one gives the same results."""

import pytest
import yaml

from oplens_grammar.yaml import parser
from oplens_grammar.yaml.document import ListDocument
from tests.grammar.test_yaml import INVALID, SAVED, VALID, problems, snapshot

pytestmark = pytest.mark.skipif(parser.CParser is None, reason="needs the C parser to compare with")

ACCEPTED = {
    "tab inside a value": "- a: x\ty\n  b: 'x\ty'\n",
    "tab after a colon or a value": "- a:\tx\t\n  b: y\t# note\n",
    "tab after the indentation": "- a: x\n    \ty\n    \t\n    z\n",
    "tab in brackets": "- a: [\tx,\n    \ty]\n",
    "tab after a tag or a heading": "- a: !!str\t1\n  b: >-\t# note\n    x\n",
    "missing values": "- a:\n  b:   # note\n  c: {d: , e}\n  f:\n\n",
    "colons in brackets": "- {a: glow::shimmer, b: [x::y]}\n",
    "alias as a key": "- &k a: 1\n- {*k: 2}\n",
    "next-line character": "- a: 1\x85  b: 2\u2028  c: 3\n",
}
REFUSED = {
    "tab after a dash": "-\ta: 1\n",
    "tab before a key": "- a: x\n\tb: y\n",
    "colon before a comma": "- {a:, b: 1}\n",
    "anchor with a dot": "- a: &x.y 1\n",
    "escape past Unicode": '- a: "\\U99999999"\n',
    "half a surrogate pair": '- a: "\\ud800"\n',
    "later version": "%YAML 1.3\n---\n- a: 1\n",
    "unknown directive": "%GLOW\n---\n- a: 1\n",
}


@pytest.fixture
def with_both(monkeypatch):
    def parse(text):
        compiled = ListDocument(text)
        monkeypatch.setattr(parser, "CParser", None)
        return compiled, ListDocument(text)

    return parse


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", VALID | ACCEPTED | INVALID)
def test_same_tree_and_problems(with_both, name, saved):
    compiled, python = with_both(SAVED[saved]((VALID | ACCEPTED | INVALID)[name]))
    assert snapshot(python) == snapshot(compiled)
    assert bool(problems(python)) == (name in INVALID)


@pytest.mark.parametrize("name", REFUSED)
def test_both_refuse_what_the_generator_refuses(with_both, name):
    with pytest.raises(yaml.YAMLError):
        yaml.load(REFUSED[name], yaml.CSafeLoader)
    assert all(map(problems, with_both(REFUSED[name])))
