"""Where a C++ file has room for another definition or include."""

from __future__ import annotations

import re
from typing import NamedTuple

from oplens_grammar.cpp.lexical import COMMENT, DIRECTIVE, STRING, without_comments
from oplens_grammar.text import BOM, Span

_TOKEN = re.compile(
    rf"(?P<comment>{COMMENT})|#[ \t]*(?P<directive>\w*){DIRECTIVE}|\d[\w']*|{STRING}|\w+|[^\s{BOM}]"
)
_NAMESPACE = re.compile(r"\s*namespace\s+(?:\[\[[^\]]*\]\]\s*)?(\w+(?:\s*::\s*\w+)*)\s*")
_REST_OF_LINE = re.compile(r"[ \t]*(?://[^\r\n]*|/\*[^\r\n]*?\*/)?")
_BLANK_LINE = re.compile(r"[ \t]*\r?\n[ \t]*\r?\n")
_LINE_END = re.compile(r"[ \t]*(?://[^\r\n]*)?(?:[\r\n]|\Z)")
# What goes on after a closing brace: a declarator, an initialiser list, or a handler.
_GOES_ON = re.compile(r"\s*(?:[;,){]|catch\b)|[ \t]*[\w*&]+\s*[;,=\[]")
_MACRO = re.compile(r"[A-Z][A-Z\d_]*\b")
_AFTER_MACRO = re.compile(r"\s*(?:namespace\b|#|\}|\Z)")
_MOST_DEPTH = 64


class Gap(NamedTuple):
    """Blank text between two declarations, with only named namespaces around it."""

    span: Span
    namespace: tuple[str, ...]


class Layout(NamedTuple):
    gaps: list[Gap]
    """In the order of the file."""
    includes_end: int
    """After the first includes and defines, or else after the comment that heads the file."""


class _Scope(NamedTuple):
    namespace: tuple[str, ...] | None
    """None inside any other braces, and in a namespace that is inline or has no name."""
    outer: _Scope | None = None


def layout_of(text: str) -> Layout:
    gaps: list[Gap] = []
    scope = _Scope(())
    scopes_at_if: list[_Scope] = []
    includes_end = end = int(text.startswith(BOM))
    statement: int | None = None
    has_code = has_directive = follows_comment = False
    parentheses = 0
    for token in _TOKEN.finditer(text):
        # A comment belongs to what stands before it on its line, or right below it.
        is_tied = follows_comment and not _BLANK_LINE.match(text, end)
        if statement is None and scope.namespace is not None and not is_tied:
            _add_gap(gaps, text, Span(end, token.start()), scope.namespace)
        starts_line = not end or "\n" in text[end : token.start()]
        end = token.start() + len(token[0].rstrip())
        follows_comment = bool(token["comment"]) and starts_line
        if token["comment"]:
            if not (has_code or has_directive) and _BLANK_LINE.match(text, end):
                includes_end = end
        elif (directive := token["directive"]) is not None:
            if directive.startswith("if"):
                scopes_at_if.append(scope)
            elif directive.startswith("el") and scopes_at_if:
                # Each branch may open the same brace.
                scope = scopes_at_if[-1]
            elif directive == "endif" and scopes_at_if:
                scopes_at_if.pop()
            has_directive = True
            if not (has_code or scopes_at_if):
                includes_end = end
        elif token[0] == "{":
            head = text[statement : token.start()] if statement is not None else ""
            scope, statement = _opened(scope, head), None
        elif token[0] == "}":
            scope = scope.outer or scope
            statement = end if _GOES_ON.match(text, end) else None
        elif token[0] == ";":
            statement, parentheses = None, 0
        else:
            has_code = True
            statement = token.start() if statement is None else statement
            parentheses += (token[0] == "(") - (token[0] == ")")
            if not parentheses and _ends_macro(text, statement, end):
                statement = None
    if statement is None and scope.namespace is not None:
        gaps.append(Gap(Span(end, len(text)), scope.namespace))
    return Layout(gaps, includes_end)


def _add_gap(gaps: list[Gap], text: str, span: Span, namespace: tuple[str, ...]) -> None:
    rest = _REST_OF_LINE.match(text, span.start)
    if not span.start or (rest and rest.end() <= span.end):
        gaps.append(Gap(span, namespace))


def _opened(scope: _Scope, head: str) -> _Scope:
    if scope.namespace is None or len(scope.namespace) > _MOST_DEPTH:
        return _Scope(None, scope)
    named = _NAMESPACE.fullmatch(without_comments(head))
    return _Scope((*scope.namespace, *re.findall(r"\w+", named[1])) if named else None, scope)


def _ends_macro(text: str, start: int, end: int) -> bool:
    """Whether a macro that needs no semicolon, such as one that silences a warning, ends here."""
    if not _LINE_END.match(text, end):
        return False
    return bool(_MACRO.match(text, start) and _AFTER_MACRO.match(text, end))
