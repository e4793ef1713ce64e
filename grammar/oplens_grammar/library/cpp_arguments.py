"""The arguments of `def` and `impl`, in C++ whose comments are blanked."""

from __future__ import annotations

import re
from collections.abc import Iterator

from oplens_grammar.cpp.lexical import STRING
from oplens_grammar.cpp.regions import arguments_at
from oplens_grammar.library.literals import HOLE, Literal, Piece, joined, pieces_in
from oplens_grammar.library.registration import Function
from oplens_grammar.text import Span

_MOST_WRAPPERS = 4
_STRING_WRAPPER = re.compile(r"(?:\w*SELECTIVE_(?:SCHEMA|NAME)|(?:\w+::)*schema)\s*\(")
_PART = re.compile(rf'(?:u8)?R?(?=")({STRING})|#[ \t]*(?:if|el|endif)[\s\S]*|\w+|[^\s\\]')
_CLOSED = re.compile(r'"(?:[^"\\]|\\[\s\S])*"')
_KEY = re.compile(r"(?:\w*::)*(?:DispatchKey::(\w+)|k([A-Z]\w*))")
_WRAPPER = re.compile(r"(?:\w*::)*(\w+)\s*\(")
_FUNCTION = re.compile(r"\(?&?\s*((?:::)?\w+(?:::\w+)*)(?:<[^<>();]*>)?\)?")


def written_arguments(code: str, start: int) -> tuple[list[Span], int]:
    """As `arguments_at`, without the empty ones."""
    arguments, end = arguments_at(code, start)
    return [each for each in arguments if each.start < each.end], end


def string_in(code: str, argument: Span) -> Literal:
    """Adjacent literals are joined. Anything else among them is a `HOLE`."""
    for _ in range(_MOST_WRAPPERS):
        wrapper = _STRING_WRAPPER.match(code, *argument)
        if not wrapper or not (inner := written_arguments(code, wrapper.end())[0]):
            break
        argument = inner[0]
    return joined(_pieces(code, argument))


def _pieces(code: str, argument: Span) -> Iterator[Piece]:
    for part in _PART.finditer(code, *argument):
        start, end = part.span(1)
        if not part[1]:
            yield HOLE, *part.span()
        elif code[start - 1] == "R" and (fence := part[1].find("(") + 1):
            yield from pieces_in(code, start + fence, max(end - fence, start + fence), is_raw=True)
        elif _CLOSED.fullmatch(part[1]):
            yield from pieces_in(code, start + 1, end - 1, is_raw=False)
        else:
            yield from pieces_in(code, start + 1, end, is_raw=False)
            yield HOLE, end, end


def bound_by(code: str, arguments: list[Span]) -> tuple[Function | None, str]:
    """The function and the dispatch key in the arguments that follow a name or a schema."""
    key = wrapper = ""
    for _ in range(_MOST_WRAPPERS):
        if arguments[1:] and (named_key := _KEY.fullmatch(code, *arguments[0])):
            key, arguments = named_key[1] or named_key[2], arguments[1:]
        if not arguments or _is_tags(code, arguments[0]):
            break
        if function := _FUNCTION.fullmatch(code, *arguments[0]):
            return Function(function[1], Span(*function.span(1)), wrapper), key
        if not (call := _WRAPPER.match(code, *arguments[0])):
            break
        wrapper = wrapper if call[1] == "dispatch" else call[1]
        arguments = written_arguments(code, call.end())[0]
    return None, key


def _is_tags(code: str, argument: Span) -> bool:
    written = code[argument.start : argument.end]
    return "Tag::" in written or written.lower().endswith("tags")
