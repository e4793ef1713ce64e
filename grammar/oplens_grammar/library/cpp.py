"""Reads what a C++ file registers in `TORCH_LIBRARY` and its like."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, NamedTuple

from oplens_grammar.cpp.lexical import COMMENT_OR_STRING, STRING
from oplens_grammar.cpp.regions import DEFINE, Branches, Macro, closing_brace, macro_of
from oplens_grammar.library.cpp_arguments import bound_by, string_in, written_arguments
from oplens_grammar.library.literals import HOLE, joined
from oplens_grammar.library.registration import DEF, IMPL, MACRO, Registration, named, packed
from oplens_grammar.text import Span, item_at

# These start with a plain word, which makes a search for them many times quicker.
_BLOCK = re.compile(r"TORCH_LIBRARY(?<![^\W_]TORCH_LIBRARY)\w{0,40}\s*\(")
_PARAMETER = re.compile(r"torch::Library\s*&\s*(\w+)[^(){};]{0,200}\)\s*\{")
_DISPATCH = re.compile(r'_DISPATCH\([^()";]{0,200}"\w+"\s*,')
_FAILURES = re.compile(r"_THROW\w{0,40}\("), re.compile(r"expectThrows\w{0,40}(?:<[^<>();]*>)?\(")
# Read backwards from the middle of a name: its start, and the variable that is assigned.
_HEAD = re.compile(r"(\w*)(?:\s*=\s*(\w+))?")
_LONGEST_HEAD = 100
_METHOD = re.compile(r"(?:\.|->)\s*(?:def|impl)\s*\(")
_PLACEHOLDER = re.compile(r"\$\{\w+\}")
_BODY = re.compile(r"[\s\\]*\{")
_CALL = re.compile(
    rf"{STRING}|\b(?P<receiver>\w+)\s*(?:\.|->)\s*(?P<method>def|impl)\s*\("
    r"|\b(?P<callee>[A-Za-z_]\w*)\s*(?:<[^<>();]{0,200}>)?\("
)
_CHAINED = re.compile(r"\s*\.\s*(def|impl)\s*\(")
_MACRO_NAME = re.compile(r"[A-Z_][A-Z\d_]+")
_ASSERTION = re.compile(r"(?:ASSERT|EXPECT)_\w+|TORCH_\w*(?:CHECK|ASSERT|SELECTIVE_CLASS)\w*")
_NAME_ONLY = re.compile(r"[\w:.]+")
_TEMPLATED = re.compile(r"\{[{%]|\$\{\w|\B\$[A-Za-z_]|@\w+@")


class _Library(NamedTuple):
    body: Span
    variable: str
    namespace: str | None
    dispatch_key: str = ""
    may_define: bool = True
    scope: int = 0


def read(text: str) -> list[Any]:
    """Each `Registration`, packed, in the order of the file."""
    return [packed(each) for each in registrations(text)]


def registrations(text: str) -> list[Registration]:
    has_library = any(each.search(text) for each in (_BLOCK, _PARAMETER, _DISPATCH))
    if not (has_library or (".impl(" in text and "define" in text)):
        return []
    code = COMMENT_OR_STRING.sub(_without_comment, text)
    branches = Branches(code)
    return [
        each._replace(language="cpp", is_guarded=branches.guards(each.span.start))
        for each in sorted(_File(code).registrations(), key=lambda each: each.span)
        # Without a library, only a macro that wraps `impl` is of use.
        if has_library or (each.within and each.kind in (IMPL, MACRO))
        if not branches.is_dead(each.span.start)
    ]


def _without_comment(found: re.Match[str]) -> str:
    """A string that quotes a library goes too."""
    written = found[0]
    is_dropped = written[0] == "/" or "TORCH_LIBRARY" in written or "torch::Library" in written
    return " " * len(written) if is_dropped else written


def _head(code: str, offset: int) -> tuple[int, str]:
    """The start of the name that holds the offset, and the variable that it is assigned to."""
    found = _HEAD.match(code[max(offset - _LONGEST_HEAD, 0) : offset][::-1])
    assert found, "every part is optional"
    return offset - len(found[1]), (found[2] or "")[::-1]


class _File:
    def __init__(self, code: str) -> None:
        self._code = code
        self._macros = list(map(macro_of, DEFINE.finditer(code)))
        self._libraries = list(self._find_libraries())
        self._failures = sorted(each.end() for test in _FAILURES for each in test.finditer(code))
        """Where the arguments start of each call that expects an exception."""

    def _find_libraries(self) -> Iterator[_Library]:
        code = self._code
        heads = sorted([*_BLOCK.finditer(code), *_PARAMETER.finditer(code)], key=re.Match.start)
        limits = [each.start() for each in heads[1:]] + [len(code)]
        for head, limit in zip(heads, limits, strict=False):
            if head.re is _PARAMETER:
                body = Span(head.end(), closing_brace(code, head.end(), limit))
                yield _Library(body, head[1], None)
                continue
            spans, end = written_arguments(code, head.end())
            words = ["".join(code[start:stop].split()) for start, stop in spans]
            opening = _BODY.match(code, end)
            made = _head(code, head.start())[1]
            if not words or not (made or (opening and words[1:])):
                continue
            start = opening.end() if opening else end
            variable = made or words.pop()
            macro = item_at(self._macros, start)
            is_unknown = "{" in words[0] or (macro and words[0] in macro.parameters)
            yield _Library(
                Span(start, closing_brace(code, start, limit)),
                variable,
                None if is_unknown else words[0],
                words[1] if words[1:] else "",
                may_define="_IMPL" not in head[0],
                scope=start if made else 0,
            )

    def _calls(self) -> Iterator[re.Match[str]]:
        """Those in the stretches that can register anything, in order."""
        code, read_to = self._code, 0
        stretches = [each.body for each in self._libraries]
        stretches += (each.body for each in self._macros if _METHOD.search(code, *each.body))
        stretches += (Span(_head(code, at.start())[0], at.end()) for at in _DISPATCH.finditer(code))
        for start, end in sorted(stretches):
            yield from _CALL.finditer(code, max(start, read_to), end)
            read_to = max(read_to, end)

    def _is_refused(self, offset: int) -> bool:
        at = bisect_right(self._failures, offset)
        return bool(at) and offset < written_arguments(self._code, self._failures[at - 1])[1]

    def registrations(self) -> Iterator[Registration]:
        for block in self._libraries:
            # A generator fills this template, so it writes the namespace's definitions too.
            if block.namespace and (gap := _PLACEHOLDER.search(self._code, *block.body)):
                yield Registration(DEF, block.namespace, HOLE, "", Span(*gap.span()))
        read_to = 0
        for call in self._calls():
            if not call.lastgroup or call.start() < read_to:
                continue
            if _ASSERTION.fullmatch(call["callee"] or ""):
                continue
            library = item_at(self._libraries, call.start())
            macro = item_at(self._macros, call.start())
            if call["callee"] and macro and not library and self._is_given_library(call, macro):
                found = [_unread(call, None)]
            elif call["callee"]:
                found, read_to = self._through_callee(call, library)
            elif call["receiver"] == library.variable if library else macro:
                found, read_to = self._chain(call["method"], call.end(), library)
            else:
                continue
            for each in found:
                yield (_in_macro(each, macro) if macro else each)._replace(
                    is_refused=self._is_refused(call.start()), scope=library.scope if library else 0
                )

    def _chain(
        self, method: str, start: int, library: _Library | None
    ) -> tuple[list[Registration], int]:
        """Of `m.def(...).impl(...)`, and where that ends."""
        found = []
        while True:
            arguments, end = written_arguments(self._code, start)
            if arguments:
                found.append(self._registration(method, arguments, library))
            if not (chained := _CHAINED.match(self._code, end)):
                return found, end
            method, start = chained[1], chained.end()

    def _through_callee(
        self, call: re.Match[str], library: _Library | None
    ) -> tuple[list[Registration], int]:
        """A macro that may be a wrapper, or a function that is handed the library."""
        code, callee = self._code, call["callee"]
        is_macro = bool(_MACRO_NAME.fullmatch(callee)) and "TORCH_LIBRARY" not in callee
        if not (library or (is_macro and callee.endswith("_DISPATCH"))):
            return [], 0
        arguments, end = written_arguments(code, call.end())
        strings = [at for at, each in enumerate(arguments) if code.startswith('"', each.start)]
        if is_macro and strings:
            found = self._registration(MACRO, arguments[strings[0] :], library)
            return [found._replace(via=callee)], end
        if not library or not library.may_define:
            return [], 0
        if is_macro or library.variable in (code[start:stop] for start, stop in arguments):
            return [_unread(call, library.namespace)], 0
        return [], 0

    def _is_given_library(self, call: re.Match[str], macro: Macro) -> bool:
        """Whether an argument is the variable that the macro registers with."""
        code = self._code
        receivers = {each["receiver"] for each in _CALL.finditer(code, *macro.body)}
        return any(code[a:b] in receivers for a, b in written_arguments(code, call.end())[0])

    def _registration(
        self, kind: str, arguments: list[Span], library: _Library | None
    ) -> Registration:
        string = string_in(self._code, arguments[0])
        if templated := _TEMPLATED.search(string.text):
            string = string._replace(text=string.text[: templated.start()] + HOLE)
        found = named(kind, library.namespace if library else None, string, arguments[0])
        function, key = bound_by(self._code, arguments[1:])
        found = found._replace(
            function=function, dispatch_key=key or (library.dispatch_key if library else "")
        )
        if kind == IMPL or HOLE in string.text:
            return found
        if _NAME_ONLY.fullmatch(string.text) and (arguments[1:] or kind == MACRO):
            return found._replace(is_inferred=kind == DEF)
        return found._replace(schema=string, schema_text=string.text)


def _unread(call: re.Match[str], namespace: str | None) -> Registration:
    """For a call that may define anything."""
    span = Span(*call.span("callee"))
    return named(MACRO, namespace, joined([(HOLE, *span)]), span)._replace(via=call["callee"])


def _in_macro(found: Registration, macro: Macro) -> Registration:
    """What the macro's parameters give is left for its calls to say."""
    if found.dispatch_key in macro.parameters:
        found = found._replace(dispatch_key="")
    if not found.is_computed:
        is_parameter = found.function and found.function.name in macro.parameters
        return found._replace(function=None) if is_parameter else found
    binds_last = found.function and [found.function.name] == macro.parameters[-1:]
    return found._replace(within=macro.name, function=found.function if binds_last else None)
