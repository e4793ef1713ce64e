"""Works out the names that a call of a macro defines, without expanding all its text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from oplens_grammar.cpp.headers import Header, header_at
from oplens_grammar.cpp.lexical import split_arguments, without_comments
from oplens_grammar.cpp.scanner import scan

_WORD = re.compile(r"(\w+|\$)")
_MOST_DEPTH = 8
_MOST_STEPS = 2000
_MOST_CHARACTERS = 1000
_MOST_CHARACTERS_FILLED = 50_000


class Template(NamedTuple):
    """A macro's replacement, scanned once. In its names, `$` stands for `##`."""

    parameters: tuple[str, ...]
    functions: list[tuple[str, str]]
    calls: list[tuple[str, str, bool]]
    heads: list[tuple[str, str]]
    """The function that it begins, and whose body must follow the call."""
    text: str


class Function(NamedTuple):
    name: str
    qualifier: str


class Call(NamedTuple):
    macro: str
    arguments: tuple[str, ...]
    has_body: bool


@lru_cache(maxsize=4096)
def template(parameters: str | None, replacement: str) -> Template:
    names = tuple(name.strip("\\ \t\r\n") for name in (parameters or "").split(","))
    text = without_comments(replacement.replace("\\\r\n", "\n").replace("\\\n", "\n"))
    text = "$".join(part.strip() for part in text.split("##")).replace("#", " ")
    found = scan(text, names)
    functions = [(name, qualifier) for name, qualifier, _ in found.functions]
    # A parameter before parentheses is a function's name if a body follows, else a macro's.
    functions += [(name, "") for name, _, _, body in found.calls if body and name in names]
    calls = [(name, arguments, body) for name, arguments, _, body in found.calls]
    heads = []
    tail = text[max(text.rfind(";"), text.rfind("}")) + 1 :].strip()
    if "$" in tail or (parameters and not found.calls):
        completed = scan(tail + ("{}" if tail.endswith(")") else "(){}"))
        heads = [(name, qualifier) for name, qualifier, _ in completed.functions]
    return Template(names, functions, calls, heads, text)


class Macros:
    """The macros of many files.

    Includes are not followed: a file's own macro wins, and otherwise any of that name may be meant.
    """

    def __init__(self) -> None:
        self._texts: dict[str, dict[str, list[tuple[str | None, str]]]] = {}
        self._templates: dict[tuple[str, str | None], list[Template]] = {}
        self._reached: dict[str, frozenset[str] | None] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._texts

    def add(self, path: str, name: str, parameters: str | None, replacement: str) -> None:
        self._texts.setdefault(name, {}).setdefault(path, []).append((parameters, replacement))

    def only_calls(self, macro: str) -> frozenset[str] | None:
        """The macros that this one leads to. None if it may also lead to a function."""
        if macro not in self._reached:
            self._reached[macro] = self._follow(macro)
        return self._reached[macro]

    def expand(self, call: Call, path: str) -> Iterator[Function | Call]:
        """All that a call in this file leads to, through nested macros too, within a limit."""
        waiting: list[tuple[Call, tuple[str, ...]]] = [(call, (call.macro,))]
        seen = {call}
        while waiting and len(seen) < _MOST_STEPS:
            call, inside = waiting.pop()
            for each in self._meant(call.macro, path):
                values = _values(each, call)
                for name, qualifier in each.functions + each.heads * call.has_body:
                    before, colons, last = _filled(qualifier + name, values).rpartition("::")
                    yield Function(last, before + colons)
                for name, arguments, has_body in each.calls:
                    filled = split_arguments(_filled(arguments, values)[:_MOST_CHARACTERS])
                    inner = Call(_filled(name, values), filled, has_body or call.has_body)
                    if inner not in seen and len(inside) <= _MOST_DEPTH:
                        seen.add(inner)
                        # As in the preprocessor, a macro is not expanded inside itself.
                        if inner.macro not in inside:
                            waiting.append((inner, (*inside, inner.macro)))
                        yield inner

    def headers(self, call: Call, path: str) -> dict[str, Header | None]:
        """Of the functions that a call makes, by name. `KERNEL(glow, dim)(…) {` is `glow_dim`.

        Their spans mean nothing. None for a name that it makes twice, or by a macro with several
        definitions. Empty where a macro opens a namespace.
        """
        found: dict[str, Header | None] = {}
        inner = (each for each in self.expand(call, path) if isinstance(each, Call))
        left = _MOST_CHARACTERS_FILLED
        for each in (call, *inner):
            for macro in (meant := self._meant(each.macro, path)):
                longest = max(map(len, each.arguments))
                left -= len(macro.text) + len(_pieces(macro.text)) * (longest // 20)
                if left < 0 or "namespace" in macro.text:
                    return {}
                if macro.functions or any(has_body for _, _, has_body in macro.calls):
                    for name, header in _headers_in(_filled(macro.text, _values(macro, each))):
                        found[name] = None if name in found or meant[1:] else header
        return found

    def _meant(self, macro: str, path: str | None) -> list[Template]:
        files = self._texts.get(macro, {})
        own = path if path in files else None
        if (macro, own) not in self._templates:
            texts = files[own] if own else [text for some in files.values() for text in some]
            self._templates[macro, own] = [template(*text) for text in dict.fromkeys(texts)]
        return self._templates[macro, own]

    def _follow(self, macro: str) -> frozenset[str] | None:
        waiting, reached = [macro], set()
        while waiting:
            for each in self._meant(waiting.pop(), None):
                if each.functions or each.heads:
                    return None
                for name, _, has_body in each.calls:
                    if has_body or name in each.parameters or name not in self._texts:
                        return None
                    if name not in reached:
                        reached.add(name)
                        waiting.append(name)
        return frozenset(reached)


def _values(macro: Template, call: Call) -> dict[str, str]:
    values = dict(zip(macro.parameters, call.arguments, strict=False))
    if macro.parameters[-1] == "...":
        values["__VA_ARGS__"] = ",".join(call.arguments[len(macro.parameters) - 1 :])
    return values


def _headers_in(text: str) -> Iterator[tuple[str, Header | None]]:
    found = scan(text)
    for name, _, offset in found.functions:
        yield name, header_at(found, offset)
    for _, arguments, offset, has_body in found.calls:
        if has_body:
            yield "_".join(split_arguments(arguments)), header_at(found, offset)


def _filled(text: str, values: dict[str, str]) -> str:
    return "".join([values.get(piece, piece) for piece in _pieces(text)])


@lru_cache(maxsize=4096)
def _pieces(text: str) -> list[str]:
    return [piece for piece in _WORD.split(text) if piece != "$"]
