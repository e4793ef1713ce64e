"""Reads the top level of one C++ file, and jumps over every body but a namespace's.

Both branches of an `#if` count. The main patterns match whatever follows, which keeps them linear.
"""

from __future__ import annotations

import re
from collections.abc import Container
from typing import NamedTuple

_COMMENT = r"//[^\n]*(?:(?:(?<=\\)|(?<=\\\r))\n[^\n]*)*|/\*[^*]*(?:\*(?!/)[^*]*)*(?:\*/)?"
_STRING = (
    r'"(?<=R")(?:\([^)]*(?:\)(?!")[^)]*)*(?:\)")?'
    r'|\w{1,16}\([^)]*(?:\)(?!\w{1,16}")[^)]*)*(?:\)\w+")?)'
    r'|"[^"\\\n]*(?:\\\r?[\s\S][^"\\\n]*)*"?'
    r"|'(?:\\.\w{0,8}'|[^\\\n]')?"
)
_INERT = rf"{_COMMENT}|{_STRING}|/"
_REST_OF_LINE = r"[^\n]*(?:(?:(?<=\\)|(?<=\\\r))\n[^\n]*)*"
_DIRECTIVE = r"[^\n/]*(?:(?:" + _COMMENT + r"|/|(?:(?<=\\)|(?<=\\\r))\n)[^\n/]*)*"


def _parentheses(depth: int) -> str:
    """A semicolon ends them too, so that an unclosed one costs a single statement."""
    plain = r"""[^();/"']*"""
    inner = f"|{_parentheses(depth - 1)}" if depth else ""
    return rf"\({plain}(?:(?:{_INERT}{inner}){plain})*\)?"


_ITEM = re.compile(
    rf"\s*(?:(?:{_COMMENT}|#[ \t]*(?:include|pragma|if|el|endif){_DIRECTIVE}|([;}}]))\s*)*"
    rf"""([^(){{}};#/"']*(?:(?:{_INERT})[^(){{}};#/"']*)*)"""
    rf"(?:({_parentheses(5)})\s*([;{{]?)|#({_DIRECTIVE})|([\s\S]?))"
)
_PLAIN = r"""[^{}#/"']*"""
_IN_BODY = re.compile(
    rf"{_PLAIN}(?:(?:{_INERT}|\{{{_PLAIN}\}}){_PLAIN})*"
    rf"""(?:#[ \t]*(\w*){_REST_OF_LINE}|([\s\S]?))"""
)
_AT_MARGIN = re.compile(r"\n[^\s#/]")
_COMMENTS = re.compile(f"({_STRING})|{_COMMENT}")
_REVERSED_NAME = re.compile(r"\s*(?:>[^<>]*<\s*)?([\w$]*)((?:\s*::\s*(?:>[^<>]*<)?[\w$]+)*)")
_OPENS_SCOPE = re.compile(r'\bnamespace\b|\bextern\s*"C')
_OPENS_TYPE = re.compile(r"\b(?:struct|class|enum|union)\b|=")
_DEFINE = re.compile(r"\s*define\s+(\w+)(?:\(([^()]*)\))?")
_ARGUMENT_PART = re.compile(rf"{_STRING}|[(){{}}\[\],]")
_GROUPING = re.compile(r"""[({\["']""")
_NOT_FUNCTIONS = frozenset(
    {"", "if", "for", "while", "switch", "catch", "noexcept", "throw", "decltype", "requires"}
    | {"alignas", "sizeof", "operator", "void", "__attribute__", "__declspec", "__launch_bounds__"}
)
_MOST_ARGUMENT_CHARACTERS = 400


class Scan(NamedTuple):
    """Plain data, cheap to send between processes. Offsets are those of the names."""

    functions: list[tuple[str, str, int]]
    """Name, qualifier, offset."""
    calls: list[tuple[str, str, int, bool]]
    """Macro, the start of its arguments' text, offset, and whether a body follows."""
    macros: list[tuple[str, str | None, str]]
    """Name, parameters (None without parentheses), replacement."""


def scan(text: str, also_macros: Container[str] = ()) -> Scan:
    """A macro is a name in upper case, one that the text defines, or one of `also_macros`."""
    found = Scan([], [], [])
    functions, calls, macros = found
    defined: set[str] = set()
    function: tuple[str, str, int] | None = None
    in_initialisers = after_call = False
    only_upper_case = not also_macros
    position = plain_from = 0
    size, next_item, name_before = len(text), _ITEM.match, _REVERSED_NAME.match
    while position < size:
        item = next_item(text, position)
        assert item
        ended, lead, arguments, closer, directive, other = item.groups()
        position = item.end()
        if ended:
            function, in_initialisers, after_call = None, False, False
        if directive is not None:
            if define := _DEFINE.match(directive):
                macros.append((define[1], define[2], directive[define.end() :]))
                defined.add(define[1])
                only_upper_case = only_upper_case and define[1].isupper()
            continue
        if closer == ";" and only_upper_case and lead[-1:].islower():  # A declaration.
            function, in_initialisers, after_call = None, False, False
            continue
        if "/" in lead:
            lead = without_comments(lead)
        if arguments:
            named = name_before(lead[:-200:-1])
            assert named
            name = named[1][::-1]
            if function and lead.startswith(":") and not lead.startswith("::"):
                in_initialisers = True
            if name in _NOT_FUNCTIONS or in_initialisers:
                pass
            elif (name.isupper() and "$" not in name) or name in defined or name in also_macros:
                inside = arguments[1:_MOST_ARGUMENT_CHARACTERS].removesuffix(")")
                calls.append((name, inside, item.end(2) - named.end(1), False))
                after_call = True
                # Only a function has a return type before it and a body right after.
                if closer == "{" and _ends_in_type(lead[: -named.end(1)]) and name not in defined:
                    function = function or (name, "", item.end(2) - named.end(1))
            elif closer != ";":
                qualifier = "".join(named[2][::-1].split())
                function, after_call = (name, qualifier, item.end(2) - named.end(1)), False
        else:
            closer = other
        if closer == "{":
            if arguments or not _OPENS_SCOPE.search(lead):
                if function:
                    functions.append(function)
                elif after_call and (arguments or not _OPENS_TYPE.search(lead)):
                    calls[-1] = (*calls[-1][:3], True)
                position, plain_from = _after_body(text, position, plain_from)
        elif not closer:
            continue
        function, in_initialisers, after_call = None, False, False
    return found


def without_comments(text: str) -> str:
    """Spaces take their place, so offsets hold."""
    return _COMMENTS.sub(lambda found: found[1] or " " * len(found[0]), text)


def split_arguments(text: str) -> tuple[str, ...]:
    """As the preprocessor would, but braces and brackets also hold an argument together."""
    if "/" in text:
        text = without_comments(text)
    if not _GROUPING.search(text):
        return tuple(map(str.strip, text.split(",")))
    parts, depth, start = [], 0, 0
    for found in _ARGUMENT_PART.finditer(text):
        depth += (found[0] in "({[") - (found[0] in ")}]")
        if found[0] == "," and not depth:
            parts.append(text[start : found.start()].strip())
            start = found.end()
    return (*parts, text[start:].strip())


def _ends_in_type(text: str) -> bool:
    return bool(text.strip()) and not text.strip().isupper()


def _after_body(text: str, start: int, plain_from: int) -> tuple[int, int]:
    """Where the body ends, and the offset before which the short cut need not be tried again."""
    if start >= plain_from:
        # Nearly every body is indented, and ends with a brace at the margin.
        margin = _AT_MARGIN.search(text, start)
        plain_from = margin.end() if margin else len(text)
        if (
            text[plain_from - 1] == "}"
            and text[start] in "\r\n"
            and text.count("{", start, plain_from) + 1 == text.count("}", start, plain_from)
        ):
            return plain_from, plain_from
    return _after_matching_brace(text, start), plain_from


def _after_matching_brace(text: str, position: int) -> int:
    depth = 1
    depths_at_if: list[int] = []
    while depth > 0:
        found = _IN_BODY.match(text, position)
        assert found
        directive, brace = found.groups()
        position = found.end()
        if brace == "":
            break
        if brace:
            depth += 1 if brace == "{" else -1
        elif directive.startswith("if"):
            depths_at_if.append(depth)
        elif directive.startswith("el"):
            # Each branch may open the same brace; without an `#if`, that of this very body.
            depth = depths_at_if[-1] if depths_at_if else 0
        elif directive == "endif" and depths_at_if:
            depths_at_if.pop()
    return position
