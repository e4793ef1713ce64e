"""Turns a YAML parser's exception into a problem that names the likely cause."""

import re

from ruamel.yaml.error import YAMLError

from oplens_grammar.text import Span, line_at, match_end
from oplens_grammar.tokens import Problem, Word, odd_space, quoted, stripped

SYNTAX = "yaml"
UNCLOSED = "yaml-unclosed"
REPEATED_KEY = "repeated-key"
NOT_A_LIST = "not-a-list"
LIMIT = "limit"

# Left uncompiled until it is needed, as compiling it takes 10 ms.
_FORBIDDEN = "[^\t\n\r -~\x85\xa0-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]"
_TOKEN = re.compile(r"\S+")
_KEY = re.compile(r"[\w, ]+?:(?=\s|$)")
_TIGHT_KEY = re.compile(r"[\w, ]+?(:)(?=[^\s:])")


def explain(error: YAMLError, text: str) -> Problem:
    if forbidden := re.search(_FORBIDDEN, text):
        message = f"YAML does not allow the character U+{ord(forbidden[0]):04X}; remove it"
        return Problem(SYNTAX, Span(*forbidden.span()), message, "")
    cause = getattr(error, "problem", None) or ""
    context = getattr(error, "context", None) or ""
    at = _offset(getattr(error, "problem_mark", None), text)
    opened = _offset(getattr(error, "context_mark", None), text)
    lines = Span(line_at(text, min(at, opened or at)).start, line_at(text, at).end)
    if "#" not in text[lines.start : lines.end] and (odd := odd_space(text, lines, SYNTAX)):
        return odd
    if "quoted scalar" in context and "escape" not in cause:
        return Problem(UNCLOSED, _token(text, opened), "this quote is never closed")
    if "flow" in context:
        return _in_brackets(text, opened, at)
    if "tab" in cause or text.startswith("\t", at):
        start, end = line_at(text, at)
        tab = max(start, text.find("\t", start, end))
        return Problem(SYNTAX, Span(tab, tab + 1), "YAML does not allow a tab here; use spaces")
    if "expected ':'" in cause:
        return _no_colon(text, opened)
    if "escape" in cause:
        message = "inside double quotes, this backslash starts no known escape; write `\\\\`"
        return Problem(SYNTAX, _token(text, at), message)
    if "mapping values" in cause:
        return _stray_colon(text, at)
    line = _content(text, at)
    if at == line.span.start and "cannot start" not in cause:
        message = "this line does not line up with the keys or items around it; mend its indent"
        return Problem(SYNTAX, line.span, message)
    token = _token(text, at)
    found = quoted(text[token.start : token.end])
    return Problem(SYNTAX, token, f"YAML cannot read {found} here; remove it, or quote the value")


def _in_brackets(text: str, opened: int, at: int) -> Problem:
    start = max(text.rfind("[", 0, opened + 1), text.rfind("{", 0, opened + 1), 0)
    closer = "]" if text.startswith("[", start) else "}"
    lacks_closer = text.count(closer, start) < text.count(text[start], start)
    # A later pair of brackets does not close this one.
    if lacks_closer and closer not in text[at:].partition(text[start])[0]:
        message = f"this `{text[start]}` is never closed; add `{closer}`"
        return Problem(UNCLOSED, Span(start, start + 1), message)
    message = f"expected `,` or `{closer}` here; inside brackets, quote a value that has any"
    return Problem(SYNTAX, _token(text, at), message)


def _no_colon(text: str, at: int) -> Problem:
    content = text[at : line_at(text, at).end].partition("#")[0]
    if odd := odd_space(text, Span(at, at + len(content)), SYNTAX):
        return odd
    if tight := _TIGHT_KEY.match(text, at):
        return Problem(SYNTAX, Span(*tight.span()), "put a space after the colon", tight[0] + " ")
    message = "expected `key: value`; add the colon, or indent the line if it goes on with a value"
    return Problem(SYNTAX, _token(text, at), message)


def _stray_colon(text: str, at: int) -> Problem:
    line = _content(text, at)
    key = _KEY.match(text, line.span.start)
    if not key or key.end() - 1 != at:
        message = "a value cannot hold `: `; quote it, or start a new line for the next key"
        return Problem(SYNTAX, Span(at, at + 1), message)
    above = _content(text, len(text[: line.span.start].rstrip()))
    if ": " not in above.text and not above.text.endswith(":"):
        return _no_colon(text, above.span.start + (2 if above.text.startswith("- ") else 0))
    message = "this key is indented further than the key above, which already has a value"
    return Problem(SYNTAX, Span(line.span.start, at), message)


def _content(text: str, at: int) -> Word:
    line = line_at(text, at)
    return stripped(Word(text[line.start : line.end], line))


def _token(text: str, at: int) -> Span:
    if not text[at:].strip():
        return _content(text, len(text.rstrip())).span
    return Span(at, max(match_end(_TOKEN, text, at), at + 1))


def _offset(mark: object, text: str) -> int:
    return min(getattr(mark, "index", 0), len(text))
