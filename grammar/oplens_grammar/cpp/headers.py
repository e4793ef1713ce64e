"""The header of a C++ function: its return type, its parameters, and where it stands."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import lru_cache
from typing import NamedTuple

from oplens_grammar.cpp.lexical import STRING, without_comments
from oplens_grammar.cpp.scanner import ANONYMOUS, Scan
from oplens_grammar.cpp.types import UNREAD, CppType, read_declarator
from oplens_grammar.text import BOM, Span

_MARK = re.compile(rf"{STRING}|->|[(){{}}\[\]<>,=]")
_TEMPLATE = re.compile(r"\btemplate\s*<((?:[^<>]|<[^<>]*>)*)>")
_QUALIFIER = re.compile(r"(?:(?<![\w>])::\s*)?(?:\b\w{1,80}\s*::\s*){1,8}\Z")
_STATIC = re.compile(r"\bstatic\b")
# A macro in place of a parameter may stand for any number of them.
_ANY_NUMBER = re.compile(r"#|\.\.\.|^\s*\Z|^\s*[A-Z][A-Z\d_]+\s*(?:\(|$)|\b[A-Z][A-Z\d_]+\s*\(")
_MACRO_NAME = re.compile(r"\b[A-Z][A-Z\d_]{2,}\b")
_DEPTHS = dict.fromkeys("({[<", 1) | dict.fromkeys(")}]>", -1)
_MOST_PARAMETERS = 128

Branch = tuple[tuple[int, int], ...]
"""For each `#if` around a place, outermost first: its offset, and the offset of the branch."""


class Parameter(NamedTuple):
    """Its spans are in the parameter list, which starts with its parenthesis."""

    type: CppType
    written: str
    """Its type as it is spelt."""
    name: str
    has_default: bool
    span: Span
    """From one comma to the next."""
    type_span: Span


class Header(NamedTuple):
    scope: str
    """The namespaces around it, as in `::lamp::native`, or empty."""
    is_static: bool
    template_parameters: tuple[str, ...] | None
    """None if it is no template."""
    returns: CppType
    written_returns: str
    returns_span: Span | None
    """None if it could not be read."""
    returns_touch_name: bool
    """As in `Bulb &glow(`, where only the `&` parts the two."""
    parameters: tuple[Parameter, ...] | None
    """None if macros or directives in the list hide their number."""
    list_start: int
    list_text: str
    """With its parentheses and comments."""

    @property
    def is_local(self) -> bool:
        """Whether no other file can link to it."""
        return self.is_static or ANONYMOUS in self.scope


def header_at(scan: Scan, offset: int) -> Header | None:
    """Of the function, or the macro with a parameter list, whose name stands at the offset."""
    if (pieces := scan.unpacked_headers().get(offset)) is None:
        return None
    head, list_start, list_text, tail_start, tail = pieces
    is_static, template_parameters, returns, written, span = _read_head(head)
    returns_touch_name = not head[span.end : span.end + 1].isspace()
    returns_span = span.shifted(offset - len(head)) if returns.name else None
    if returns.name == "auto":
        trailing = tail.partition("->")[2]
        returns, span, _ = read_declarator(trailing)
        written = " ".join(trailing[span.start : span.end].split())
        returns_span = (
            span.shifted(tail_start + len(tail) - len(trailing)) if returns.name else None
        )
    return Header(
        scope_at(scan, offset),
        is_static,
        template_parameters,
        returns,
        written,
        returns_span,
        returns_touch_name,
        read_parameters(list_text),
        list_start,
        list_text,
    )


def scope_at(scan: Scan, offset: int) -> str:
    index = bisect_right(scan.scopes, offset, key=lambda change: change[0])
    return scan.scopes[index - 1][1] if index else ""


def branch_at(scan: Scan, offset: int) -> Branch | None:
    """None inside an `#if 0`, or in the `#else` of an `#if 1`."""
    around: list[tuple[int, int, bool]] = []
    settled: set[int] = set()
    for start, word in scan.conditionals:
        if start > offset:
            break
        if word.startswith("if"):
            around.append((start, start, word == "if 0"))
        elif around:
            opened = around.pop()[0]
            if word.startswith("el"):
                around.append((opened, start, word == "el 0" or opened in settled))
        if around and word in ("if 1", "el 1"):
            settled.add(around[-1][0])
    if any(is_dead for _, _, is_dead in around):
        return None
    return tuple((opened, start) for opened, start, _ in around)


@lru_cache(maxsize=4096)
def read_parameters(list_text: str) -> tuple[Parameter, ...] | None:
    text = without_comments(list_text) if "/" in list_text else list_text
    if text[1:-1].strip() in ("", "void"):
        return ()
    parameters: list[Parameter] = []
    depth, start, default = 0, 1, None
    for mark in _MARK.finditer(text):
        sign, end = mark[0], mark.start()
        depth += _DEPTHS.get(sign, 0)
        if depth == 1 and sign == "=":
            default = default or end
        elif depth == 0 or (depth == 1 and sign == ","):
            declared = _read_parameter(text[start : default or end])
            if len(parameters) == _MOST_PARAMETERS or declared is None:
                return None
            type_, written, name, span = declared
            whole = Span(start, end)
            parameters.append(
                Parameter(type_, written, name, bool(default), whole, span.shifted(start))
            )
            start, default = mark.end(), None
            if depth == 0:
                # A `<` or `>` in a default may have been taken for a bracket.
                return tuple(parameters) if start == len(text) else None
    return None


@lru_cache(maxsize=8192)
def _read_parameter(declaration: str) -> tuple[CppType, str, str, Span] | None:
    """Its type, read and as written, its name, and the type's span. None if a macro hides them."""
    if _ANY_NUMBER.search(declaration):
        return None
    type_, span, name = read_declarator(declaration.strip())
    if not type_.name and _MACRO_NAME.search(declaration):
        return None
    span = span.shifted(len(declaration) - len(declaration.lstrip()))
    return type_, " ".join(declaration[span.start : span.end].split()), name, span


@lru_cache(maxsize=4096)
def _read_head(head: str) -> tuple[bool, tuple[str, ...] | None, CppType, str, Span]:
    template = _TEMPLATE.search(head)
    names = tuple(re.findall(r"(\w+)\s*(?:=[^,]*)?(?:,|$)", template[1])) if template else None
    start = template.end() if template else int(head.startswith(BOM))
    text = _QUALIFIER.sub("", head[start:])
    type_, span, name = read_declarator(text)
    written = " ".join(text[span.start : span.end].split())
    is_static = bool(_STATIC.search(text))
    return is_static, names, UNREAD if name else type_, written, span.shifted(start)
