"""The loops of `ufunc_inner_loop`: `Generic: glow (AllAndComplex, Half)`."""

from typing import NamedTuple

from oplens_grammar.text import Span
from oplens_grammar.tokens import Word, split
from oplens_grammar.yaml.nodes import Mapping, Node, Scalar, string


class Loop(NamedTuple):
    key: Word
    value: Node
    function: Word | None
    """None where the value is not of the form `name (dtypes)`."""
    dtypes: list[Word]


def parse_loops(node: Node | None) -> list[Loop]:
    if isinstance(node, Mapping):
        return [
            _loop(pair.key.word, pair.value) for pair in node.pairs if isinstance(pair.key, Scalar)
        ]
    return [_loop(Word("Generic", node.span), node)] if node and string(node) else []


def _loop(key: Word, value: Node) -> Loop:
    scalar = string(value)
    name, _, dtypes = scalar.value.partition(" ") if scalar else ("", "", "")
    if not scalar or not dtypes.startswith("(") or not dtypes.endswith(")"):
        return Loop(key, value, None, [])
    words = [Word(text, scalar.locate(at)) for text, at in split(dtypes[1:-1], ", ", len(name) + 2)]
    return Loop(key, value, Word(name, scalar.locate(Span(0, len(name)))), words)
