"""Parses the type of a run-time argument with the lark grammar, and checks what it names."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from oplens_grammar.library.schema import ANNOTATION, MALFORMED, UNKNOWN_TYPE
from oplens_grammar.library.schema_tokens import RESERVED
from oplens_grammar.text import Span
from oplens_grammar.tokens import Problem, quoted

if TYPE_CHECKING:
    from lark import Lark, Token, Tree

MAX_TYPE_TOKENS = 128

# Of any release: `Dimname` has gone, and `SymBool` is recent.
BASE_TYPES = (
    "Tensor", "int", "SymInt", "float", "bool", "str", "Scalar", "ScalarType", "Device", "Layout",
    "MemoryFormat", "Generator", "complex", "SymBool", "Dimname", "DeviceIndex", "Stream",
    "Storage", "QScheme", "Quantizer", "ConstQuantizerPtr", "Capsule", "Any", "AnyClassType",
    "AnyEnumType", "None", "NoneType",
)  # fmt: skip
_STORED_AS = {
    **dict.fromkeys(("SymInt", "ScalarType", "Layout", "MemoryFormat", "DeviceIndex"), "int"),
    "ConstQuantizerPtr": "int",
    "Dimname": "str",
    "NoneType": "None",
}
_KEY_TYPES = ("str", "int", "float", "complex", "bool", "Tensor", "Device", "Any")
_CUSTOM_CLASS = re.compile(r"__torch__\.torch\.classes(\.[A-Za-z_]\w*){2}", re.ASCII)
_DOTTED_NAME = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)+", re.ASCII)
_NEVER_OPAQUE = re.compile(
    r"(torch|typing|at|c10|std)\.\w+|(_*torch_*\.)+classes\..*|__torch__.*|_\w*\.torch\.classes\..*"
)


class Type(NamedTuple):
    text: str
    base: str
    annotation: str | None
    is_write: bool
    base_length: int
    """In tokens."""
    problems: tuple[Problem, ...] = ()
    """Their spans count tokens."""


def stored_as(type_: str) -> str:
    """The type that holds its values: `int` for `Layout`."""
    return _STORED_AS.get(type_, type_)


@lru_cache(maxsize=2048)
def parse_type(tokens: tuple[str, ...]) -> Type | int:
    """The type, or the index of the first token that does not fit; their count if too few."""
    from lark import UnexpectedInput, UnexpectedToken

    if len(tokens) > MAX_TYPE_TOKENS:
        return MAX_TYPE_TOKENS
    pieces = [
        token if "." in (token, *tokens[index + 1 : index + 2]) else f"{token} "
        for index, token in enumerate(tokens)
    ]
    starts = list(accumulate(map(len, pieces), initial=0))
    try:
        tree = _parser().parse("".join(pieces))
    except UnexpectedInput as error:
        is_cut_short = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        return len(tokens) if is_cut_short else bisect_right(starts, error.pos_in_stream or 0) - 1

    def in_tokens(span: Span) -> Span:
        return Span(bisect_right(starts, span.start) - 1, bisect_right(starts, span.end - 1))

    base = _parts(tree)[0]
    marks = ["".join(_leaves(each)) for part in _parts(tree) for each in _parts(part, "annotation")]
    return Type(
        _plain(tree),
        _plain(base),
        marks[0].strip("()").replace("->", " -> ") if marks else None,
        "!" in "".join(marks),
        in_tokens(_span(base.children[0] if base.data == "named" else base)).end,
        tuple(each._replace(span=in_tokens(each.span)) for each in _problems(tree)),
    )


@cache
def _parser() -> Lark:
    from lark import Lark

    here = Path(__file__).parent
    grammar = (here / "schema.lark").read_text(encoding="utf-8")
    shared = str(here.parent / "aten")
    return Lark(grammar, parser="lalr", keep_all_tokens=True, import_paths=[shared])


def _problems(whole: Tree[Token]) -> Iterator[Problem]:
    for node in whole.iter_subtrees():
        inner = _parts(node, "type")
        if node.data == "named":
            yield from _name_problems(node)
        elif node.data == "annotation":
            for alias in RESERVED.intersection(_leaves(node)):
                message = f"`{alias}` is a reserved word, so it cannot name an alias set"
                yield Problem(ANNOTATION, _span(node), message)
        elif node.data == "dict" and stored_as(key := _plain(inner[0])) not in _KEY_TYPES:
            yield Problem(MALFORMED, _span(inner[0]), f"{quoted(key)} cannot be a `Dict`'s key")
        elif node.data == "union" and not _has_alternatives([_plain(each) for each in inner]):
            yield Problem(MALFORMED, _span(node), "a `Union` needs two types that differ")
        elif node.data == "type":
            yield from _wrapper_problems(node, is_outermost=node is whole)


def _name_problems(named: Tree[Token]) -> Iterator[Problem]:
    token = next(_leaves(named))
    if _CUSTOM_CLASS.fullmatch(token):
        for annotation in _parts(named, "annotation"):
            yield Problem(ANNOTATION, _span(annotation), "a custom class takes no annotation", "")
    elif token not in BASE_TYPES and not _may_be_opaque(token):
        yield Problem(UNKNOWN_TYPE, _span(token), f"{quoted(token)} is not a schema type")


def _may_be_opaque(name: str) -> bool:
    """Python classes can be registered as types at run time, under their module and name."""
    is_dotted = _DOTTED_NAME.fullmatch(name) and not _NEVER_OPAQUE.fullmatch(name)
    is_slip = name.partition(".")[0] in BASE_TYPES or name.replace(".", "") in BASE_TYPES
    return bool(is_dotted) and not is_slip


def _has_alternatives(types: list[str]) -> bool:
    return "Any" not in types and (len({*map(stored_as, types)}) > 1 or types[0].endswith("?"))


def _wrapper_problems(type_: Tree[Token], *, is_outermost: bool) -> Iterator[Problem]:
    base, *wrappers = type_.children
    if wrappers[:1] == ["?"] and stored_as(_plain(base)) == "None":
        yield Problem(MALFORMED, _span(wrappers[0]), "`None` cannot be optional", "")
    for index, wrapper in enumerate(wrappers):
        is_last = is_outermost and wrappers[index + 1 :] in ([], ["?"])
        if _plain(wrapper) not in ("?", "[]") and not is_last:
            message = "only an argument's outermost list can have a size"
            yield Problem(MALFORMED, _span(wrapper), message, "[]")


def _parts(node: Tree[Token], rule: str | None = None) -> list[Tree[Token]]:
    trees = [each for each in node.children if not isinstance(each, str)]
    return [each for each in trees if rule in (None, each.data)]


def _leaves(node: Tree[Token] | Token) -> Iterator[Token]:
    return iter([node]) if isinstance(node, str) else node.scan_values(lambda _: True)


def _span(node: Tree[Token] | Token) -> Span:
    leaves = list(_leaves(node))
    return Span(leaves[0].start_pos or 0, leaves[-1].end_pos or 0)


def _plain(node: Tree[Token] | Token) -> str:
    if isinstance(node, str):
        return ", " if node == "," else str(node)
    return "" if node.data == "annotation" else "".join(map(_plain, node.children))
