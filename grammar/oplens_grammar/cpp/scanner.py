"""Reads the top level of one C++ file, and jumps over every body but a namespace's.

Both branches of an `#if` count. The main patterns match whatever follows, which keeps them linear.
"""

from __future__ import annotations

import marshal
import re
from collections.abc import Callable, Container
from functools import lru_cache
from typing import NamedTuple

from oplens_grammar.cpp.lexical import (
    COMMENT,
    DIRECTIVE,
    REST_OF_LINE,
    STRING,
    only_code,
    without_comments,
)
from oplens_grammar.text import without_lone_cr

_INERT = rf"{COMMENT}|{STRING}|/"


def _parentheses(depth: int) -> str:
    """A semicolon ends them too, so that an unclosed one costs a single statement."""
    plain = r"""[^();/"']*"""
    inner = f"|{_parentheses(depth - 1)}" if depth else ""
    return rf"\({plain}(?:(?:{_INERT}{inner}){plain})*\)?"


# These two are compiled on first use, since a check may find all its scans in the cache.
_ITEM = (
    rf"\s*(?:(?:{COMMENT}|#[ \t]*(?:include|pragma|if|el|endif){DIRECTIVE}|([;}}]))\s*)*"
    rf"""([^(){{}};#/"']*(?:(?:{_INERT})[^(){{}};#/"']*)*)"""
    rf"(?:({_parentheses(5)})\s*([;{{]?)|#({DIRECTIVE})|([\s\S]?))"
)
_PLAIN = r"""[^{}#/"']*"""
_IN_BODY = (
    rf"{_PLAIN}(?:(?:{_INERT}|\{{{_PLAIN}\}}){_PLAIN})*"
    rf"""(?:#[ \t]*(\w*){REST_OF_LINE}|([\s\S]?))"""
)
_AT_MARGIN = re.compile(r"\n[^\s#/]")
# In `void ::lamp::glow`, the keyword is no part of the qualifier.
_REVERSED_NAME = re.compile(
    r"\s*(?:\]\][^\[\]]*\[\[\s*)?(?:>[^<>]*<\s*)?([\w$]*)"
    r"((?:\s*::\s*(?:>[^<>]*<)?(?!(?:diov|otua|loob)\b)[\w$]+)*)"
)
_BRACKETED_NAME = re.compile(r"\([\s(]*[\w$:]+[\s)]*")
_NAMESPACE_ALIAS = re.compile(r"\bnamespace\s+(\w+)\s*=\s*(?:::)?([\w\s:]*)")
_OPENS_SCOPE = re.compile(r'\bnamespace\b|\bextern\s*"C')
_OPENS_TYPE = re.compile(r"\b(?:struct|class|enum|union)\b|=")
_DEFINE = re.compile(r"\s*define\s+(\w+)(?:\(([^()]*)\))?")
_NOT_FUNCTIONS = frozenset(
    {"", "if", "for", "while", "switch", "catch", "noexcept", "throw", "decltype", "requires"}
    | {"alignas", "sizeof", "operator", "void", "__attribute__", "__declspec", "__launch_bounds__"}
)
_NAMESPACE = re.compile(r"\b(inline\s+)?namespace\b([^{]*)")
_NAMESPACE_NAME = re.compile(r"\s*\w+(?:\s*::\s*\w+)*\s*")
_NAMESPACE_WITH_ATTRIBUTE = re.compile(r"\bnamespace\s+(?:[\w:]+\s+)?\w+\s*\Z")
# A namespace that is opened in one branch only, or by a macro, may not be the one that counts.
_BRANCH_ENDS = re.compile(rf"\s*(?:(?:{COMMENT})\s*)?#[ \t]*e[ln]")
_NAMESPACE_MACRO = re.compile(
    r"(?:BEGIN|OPEN|START)(?:_\w{0,40}(?:NAMESPACE|(?<=_)NS\b)|(?<=NS_BEGIN)"
    r"|(?<=NAMESPACE_OPEN)|(?<=NAMESPACE_BEGIN)|(?<=NAMESPACE_START))"
)
_CONDITIONAL = re.compile(
    r"#[ \t]*(if|el|endif)(?:(?:(?<=el)if)?[ \t(]+"
    r"(?:(0|false)[ \t)]*(?:&&[^\n|#]*)?|(1|true)[ \t)]*)(?=[\r\n/]))?"
)
_ELSE = re.compile(r"#[ \t]*el")
_CLASS_NAME = re.compile(
    r"\b(?:struct|class|enum|union)\s+(?:(?:class|[A-Z\d_]+)\s+)?(\w+)\s*(?:final\b\s*)?(?::|$)"
)
MOST_ARGUMENT_CHARACTERS = 400
_MOST_HEAD_CHARACTERS = 1000
_MOST_PARAMETER_CHARACTERS = 8000
_MOST_SCOPE_CHARACTERS = 400

ANONYMOUS = "(anonymous)"
UNKNOWN = "?"
"""In a scope, it stands for any number of namespaces."""

Headers = dict[int, tuple[str, int, str, int, str]]


class Scan(NamedTuple):
    """Plain data, cheap to send between processes. Offsets are those of the names."""

    functions: list[tuple[str, str, int]]
    """Name, qualifier, offset. In the qualifier, the file's namespace aliases are spelt out."""
    calls: list[tuple[str, str, int, bool]]
    """Macro, the start of its arguments' text, offset, and whether a body follows."""
    macros: list[tuple[str, str | None, str]]
    """Name, parameters (None without parentheses), replacement."""
    headers: Headers | bytes
    """For a function, or a call such as `KERNEL(glow)(int level) {`: the text before its name, the
    offset and text of its parameter list, and the offset and text of what follows that.

    Packed where the scan is plain data: they are most of its bulk, and few are ever read."""
    scopes: list[tuple[int, str]]
    """Where the namespace changes, and to what, as in `::lamp::native`."""
    conditionals: list[tuple[int, str]]
    """Where each `if`, `el` and `endif` stands. A constant condition follows, as in `if 0`."""
    aliases: list[tuple[str, str]]
    """The statements that give a type or a namespace another name, each after its scope."""
    classes: list[tuple[str, str]]
    """Scope and name."""

    def unpacked_headers(self) -> Headers:
        return _unpacked(self.headers) if isinstance(self.headers, bytes) else self.headers


_unpacked: Callable[[bytes], Headers] = lru_cache(maxsize=1024)(marshal.loads)


def scan(text: str, also_macros: Container[str] = (), *, declarations: bool = False) -> Scan:
    """A macro is a name in upper case, one that the text defines, or one of `also_macros`.

    With `declarations`, a function without a body counts too.
    """
    text = without_lone_cr(text)
    conditionals = _conditionals(text)
    text = _without_dead_braces(text, conditionals)
    headers: Headers = {}
    found = Scan([], [], [], headers, [], conditionals, [], [])
    functions, calls, macros = found[:3]
    namespaces = _Namespaces(found.scopes)
    header: tuple[str, int, str] | None = None
    defined: set[str] = set()
    function: tuple[str, str, int] | None = None
    sharing_body: list[tuple[tuple[str, str, int], tuple[str, int, str]]] = []
    in_initialisers = after_call = False
    unbracketed = ""
    only_upper_case = not (also_macros or declarations)
    position = plain_from = 0
    size, next_item, name_before = len(text), re.compile(_ITEM).match, _REVERSED_NAME.match
    while position < size:
        item = next_item(text, position)
        assert item
        ended, lead, arguments, closer, directive, other = item.groups()
        position = item.end()
        if unbracketed:
            lead, unbracketed = unbracketed, ""
        if ended:
            function, in_initialisers, after_call = None, False, False
            if "}" in (passed := text[item.start() : item.start(2)]):
                namespaces.close(without_comments(passed).count("}"), item.start(2))
        if directive is not None:
            if define := _DEFINE.match(directive):
                macros.append((define[1], define[2], directive[define.end() :]))
                defined.add(define[1])
                only_upper_case = only_upper_case and define[1].isupper()
            continue
        if closer == ";" and "{" in arguments and "]" in arguments:
            position = _after_lambda(text, arguments, position)
        if closer == ";" and only_upper_case and lead[-1:].islower():  # A declaration.
            function, in_initialisers, after_call = None, False, False
            continue
        if "/" in lead:
            lead = without_comments(lead)
        if closer == "{" and "namespace" in lead and _NAMESPACE_WITH_ATTRIBUTE.search(lead):
            lead, arguments, other = lead + "()", None, closer
        if arguments:
            named = name_before(lead[:-200:-1])
            assert named
            name = named[1][::-1]
            if function and lead.startswith(":") and not lead.startswith("::"):
                in_initialisers = True
            is_upper_case = name.isupper() and "$" not in name
            is_macro = is_upper_case or name in defined or name in also_macros
            if not (closer or is_macro) and _brackets_name(name, arguments, text, position):
                # `Bulb (glow)(int level)` is read as if it had no such brackets.
                unbracketed = lead + re.sub("[()]", " ", text[item.start(3) : position])
                unbracketed = unbracketed[-_MOST_HEAD_CHARACTERS:]
            elif name in _NOT_FUNCTIONS or in_initialisers:
                if after_call and not function and not lead.strip():
                    header = "", item.start(3), arguments
            elif is_macro:
                inside = arguments[1:MOST_ARGUMENT_CHARACTERS].removesuffix(")")
                calls.append((name, inside, item.end(2) - named.end(1), False))
                after_call = True
                header = header if function else None
                # Only a function has a return type before it and a body right after.
                if closer == "{" and _ends_in_type(lead[: -named.end(1)]) and name not in defined:
                    function = function or (name, "", item.end(2) - named.end(1))
            elif closer != ";" or declarations:
                # Each branch of an `#if` may give a header, and one body follow them all.
                if function and header and _ELSE.search(text, function[2], item.start(2)):
                    sharing_body.append((function, header))
                else:
                    sharing_body.clear()
                qualifier = namespaces.spelt_out(named[2][::-1]) if named[2] else ""
                function, after_call = (name, qualifier, item.end(2) - named.end(1)), False
                header = lead[: -named.end(1)][-_MOST_HEAD_CHARACTERS:], item.start(3), arguments
        else:
            closer = other
        if not closer:
            continue
        owner = None
        if closer == ";" and not arguments and _may_be_alias(lead):
            if "=" in lead or "typedef" in lead:
                found.aliases.append((namespaces.scope, lead[-_MOST_HEAD_CHARACTERS:]))
                namespaces.note_alias(lead)
        elif closer == "}":
            namespaces.close(1, position)
        elif closer == "{" and not arguments and _OPENS_SCOPE.search(lead):
            namespaces.open(lead, position, is_sure=not _BRANCH_ENDS.match(text, position))
        elif closer == "{" or (declarations and closer == ";"):
            if function:
                for earlier, its_header in sharing_body:
                    functions.append(earlier)
                    if len(its_header[2]) <= _MOST_PARAMETER_CHARACTERS:
                        headers[earlier[2]] = (*its_header, 0, "")
                functions.append(function)
                owner = function[2]
            elif closer == ";":
                pass
            elif after_call and (arguments or not _OPENS_TYPE.search(lead)):
                calls[-1] = (*calls[-1][:3], True)
                owner = calls[-1][2]
            else:
                for name in _CLASS_NAME.findall(lead[-_MOST_HEAD_CHARACTERS:])[-1:]:
                    found.classes.append((namespaces.scope, name))
            if closer == "{":
                position, plain_from = _after_body(text, position, plain_from)
        if owner is not None and header and len(header[2]) <= _MOST_PARAMETER_CHARACTERS:
            tail = "" if arguments else lead[:_MOST_HEAD_CHARACTERS]
            headers[owner] = (*header, item.start(2), tail)
        function, header, in_initialisers, after_call = None, None, False, False
        sharing_body.clear()
    if not namespaces.is_balanced or (functions and _opens_namespaces_by_macro(text, macros)):
        found.scopes[:] = [(0, f"::{UNKNOWN}")]
    return found


def scan_plainly(text: str) -> tuple[object, ...]:
    """As `marshal` can store it."""
    found = scan(text)
    # In this format, equal values give equal bytes.
    return tuple(found._replace(headers=marshal.dumps(found.headers, 2)))


class _Namespaces:
    """Follows the braces of namespaces, and notes each change of scope."""

    def __init__(self, changes: list[tuple[int, str]]) -> None:
        self._changes = changes
        self._open = [""]
        self._closed_too_many = False
        self._aliases: dict[str, str] = {}

    @property
    def scope(self) -> str:
        return self._open[-1]

    @property
    def is_balanced(self) -> bool:
        return len(self._open) == 1 and not self._closed_too_many

    def open(self, lead: str, offset: int, *, is_sure: bool) -> None:
        scope = self.scope
        # `extern "C" {` has braces too, and changes no name.
        if opener := _NAMESPACE.search(lead):
            name = "".join(opener[2].split())
            if opener[1] or not is_sure or (name and not _NAMESPACE_NAME.fullmatch(opener[2])):
                name = UNKNOWN
            scope = f"{scope}::{name or ANONYMOUS}"
        self._open.append(scope if len(scope) <= _MOST_SCOPE_CHARACTERS else f"::{UNKNOWN}")
        self._changes.append((offset, self._open[-1]))

    def close(self, count: int, offset: int) -> None:
        self._closed_too_many |= count >= len(self._open)
        del self._open[max(1, len(self._open) - count) :]
        self._changes.append((offset, self._open[-1]))

    def note_alias(self, statement: str) -> None:
        """A name that is given two meanings is left as it is written."""
        if alias := _NAMESPACE_ALIAS.search(statement):
            name, target = alias[1], self.spelt_out(alias[2])[:_MOST_SCOPE_CHARACTERS]
            if self._aliases.setdefault(name, target) != target:
                self._aliases[name] = name

    def spelt_out(self, qualifier: str) -> str:
        first, colons, rest = "".join(qualifier.split()).partition("::")
        return self._aliases.get(first, first) + colons + rest


def _may_be_alias(statement: str) -> bool:
    return "using" in statement or "typedef" in statement or "namespace" in statement


def _brackets_name(word_before: str, brackets: str, text: str, end: int) -> bool:
    """Whether they hold a function's name, and stand between its type and its parameters."""
    is_after_type = word_before in ("", "void") or word_before not in _NOT_FUNCTIONS
    return is_after_type and text.startswith("(", end) and bool(_BRACKETED_NAME.fullmatch(brackets))


def _opens_namespaces_by_macro(text: str, macros: list[tuple[str, str | None, str]]) -> bool:
    if any("namespace" in body and body.count("{") > body.count("}") for _, _, body in macros):
        return True
    is_hinted = "NAMESPACE" in text or "_NS" in text or "NS_BEGIN" in text
    return is_hinted and bool(_NAMESPACE_MACRO.search(text))


def _conditionals(text: str) -> list[tuple[int, str]]:
    found = list(_CONDITIONAL.finditer(text))
    words = [each[1] for each in found]
    if words.count("if") != words.count("endif"):
        # Some are in comments, as in `#endif  // #if DIM`, or in strings.
        found = list(_CONDITIONAL.finditer(only_code(text)))
    return [
        (each.start(), each[1] + (" 0" if each[2] else " 1" if each[3] else "")) for each in found
    ]


def _without_dead_braces(text: str, conditionals: list[tuple[int, str]]) -> str:
    """An `#if 0` may hold half a block, which would hide the rest of the file."""
    pieces, done, depth, dead_from = [], 0, 0, 0
    for offset, word in conditionals:
        if not depth:
            depth, dead_from = int(word == "if 0"), offset
        elif word.startswith("if"):
            depth += 1
        elif word == "endif" or depth == 1:
            depth -= 1
            if not depth and (dead := text[dead_from:offset]).count("{") != dead.count("}"):
                pieces += [text[done:dead_from], dead.replace("{", ";").replace("}", ";")]
                done = offset
    return "".join([*pieces, text[done:]])


def _after_lambda(text: str, arguments: str, position: int) -> int:
    """Of arguments that were cut short by a semicolon, which may be one in a lambda's body."""
    code = only_code(arguments)
    for _ in range(code.count("{") - code.count("}")):
        position = _after_matching_brace(text, position)
    return position


def _ends_in_type(text: str) -> bool:
    return bool(text.strip()) and not text.strip().isupper()


def _after_body(text: str, start: int, plain_from: int) -> tuple[int, int]:
    """Where the body ends, and the offset before which the short cut need not be tried again."""
    if start >= plain_from:
        # Nearly every body is indented, and ends with a brace at the margin.
        margin = _AT_MARGIN.search(text, start)
        plain_from = margin.end() if margin else len(text)
        if text[plain_from - 1] == "}" and text[start] in "\r\n":
            body = text[start:plain_from]
            unclosed = body.count("{") + 1 - body.count("}")
            # Two `#if` with opposite conditions may each open the same block.
            if not unclosed or (0 < unclosed < body.count("#endif") and not _ELSE.search(body)):
                return plain_from, plain_from
    return _after_matching_brace(text, start), plain_from


def _after_matching_brace(text: str, position: int) -> int:
    depth = 1
    depths_at_if: list[int] = []
    next_mark = re.compile(_IN_BODY).match
    while depth > 0:
        found = next_mark(text, position)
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
