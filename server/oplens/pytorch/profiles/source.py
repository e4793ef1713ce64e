"""Works out constants from Python source without running it.

Only the statements that mention a wanted name are parsed. That is many times quicker than parsing
the module, and a half-typed function elsewhere in the file does no harm.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import Any

from oplens_grammar.python.trees import parse
from oplens_grammar.text import BOM

_MAX_STEPS = 100_000
_MAX_STRING_BREAKS = 20
_FAULTS = (AttributeError, LookupError, RecursionError, TypeError, ValueError)
_CHANGE = r"(?=\[|\.\w+\(| *[+|-]?=)"
_FIRST_WORD = re.compile(rf"\n(?:class (\w+)|(for|if) |(\w+)(?::|{_CHANGE}))")
_CHANGED_NAME = re.compile(rf"\n[ \t]+(\w+){_CHANGE}")
_COLLECTIONS = {"OrderedSet", "frozenset", "list", "set", "tuple"}


class Unreadable(Exception):
    """The source does not give the value: it is missing, half-edited or computed."""


class Module:
    """One file. Sets, tuples and enums are read as lists, and an enum member as its name."""

    def __init__(self, text: str, outside: Callable[[str], Any]) -> None:
        """`outside` gives the value of a name that this file does not bind."""
        self.text = "\n" + text.removeprefix(BOM).replace("\r\n", "\n")
        self._outside = outside
        self._values: dict[str, Any] = {}
        self._steps = 0

    def definition(self, dotted: str) -> str:
        """The text of a function, class or method, such as "Type.parse"."""
        text, indent = self.text, ""
        for name in dotted.split("."):
            found = re.search(rf"\n({indent})(?:def|class) {name}\b", text)
            if not found:
                raise Unreadable(dotted)
            # Indentation alone would end it early, at the first C++ line in a template string.
            sibling = re.compile(rf"\n[ \t]{{0,{len(found[1])}}}(?:def|class) \w+[(:]")
            end = sibling.search(text, found.end())
            text = text[found.start() : end.start() if end else None]
            indent = "[ \t]+"
        return text

    def value(self, name: str) -> Any:
        """What a top-level name holds once the module has been imported."""
        if name not in self._statements:
            return self._outside(name)
        if name not in self._values:
            self._values[name] = self._run(name, self.text, self._statements[name])
        return self._values[name]

    def local(self, function: str, name: str) -> Any:
        """What a function's own variable is set to."""
        text = self.definition(function)
        starts = [found.start() for found in re.finditer(rf"\n[ \t]+{name}\b", text)]
        return self._run(name, text, starts)

    @cached_property
    def _statements(self) -> dict[str, list[int]]:
        """For each name, where the top-level statements begin that may bind or change it."""
        starts: dict[str, list[int]] = {}
        for found in _FIRST_WORD.finditer(self.text):
            names = {found[1] or found[3]}
            if found[2]:
                end = next(_ends(self.text, found.end(), 0))
                names = set(_CHANGED_NAME.findall(self.text, found.end(), end))
            for name in names:
                starts.setdefault(name, []).append(found.start())
        return starts

    def _run(self, name: str, text: str, starts: list[int]) -> Any:
        scope: dict[str, Any] = {}
        spent, self._steps = self._steps, 0
        try:
            for start in starts:
                self._execute(_statement(text, start), name, scope)
            return scope[name]
        except _FAULTS as error:
            raise Unreadable(name) from error
        finally:
            self._steps = spent

    def _execute(self, node: ast.stmt, name: str, scope: dict[str, Any]) -> None:
        self._spend(1)
        match node:
            case ast.ClassDef(body=body):
                scope[name] = [
                    target.id
                    for member in body
                    if isinstance(member, ast.Assign)
                    for target in member.targets
                    if isinstance(target, ast.Name) and not target.id.startswith("__")
                ]
            case ast.Assign(targets=[ast.Subscript(ast.Name(bound), key)]) if bound == name:
                entry = {self._evaluate(key, scope): self._evaluate(node.value, scope)}
                scope[name] = scope[name] | entry
            case (
                ast.Assign(targets=[ast.Name(bound), *_], value=value)
                | ast.AnnAssign(target=ast.Name(bound), value=ast.expr() as value)
            ) if bound == name:
                scope[name] = self._evaluate(value, scope)
            case ast.AugAssign(ast.Name(bound), operator, value) if bound == name:
                scope[name] = self._evaluate(ast.BinOp(ast.Name(name), operator, value), scope)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(bound), method), given)) if bound == name:
                arguments = [self._evaluate(argument, scope) for argument in given]
                scope[name] = self._sized(_METHODS[method](scope[name], *arguments))
            case ast.For(ast.Name(variable), items, body):
                for item in self._evaluate(items, scope):
                    scope[variable] = item
                    for inner in body:
                        self._execute(inner, name, scope)
            case ast.If(_, body, otherwise):
                # Either branch may be the user's build, and to allow too much is the lesser fault.
                for inner in body + otherwise:
                    self._execute(inner, name, scope)

    def _evaluate(self, node: ast.expr, scope: dict[str, Any]) -> Any:
        def of(inner: ast.expr) -> Any:
            return self._evaluate(inner, scope)

        match node:
            case ast.Constant(str() | int() as constant):
                return self._sized(constant)
            case ast.Name(name):
                return self._sized(scope[name] if name in scope else self.value(name))
            case ast.Attribute(enum, member) if member in of(enum):
                return member
            case ast.Subscript(table, key):
                return of(table)[of(key)]
            case ast.Tuple(items) | ast.List(items) | ast.Set(items):
                return [
                    each
                    for item in items
                    for each in (of(item.value) if isinstance(item, ast.Starred) else [of(item)])
                ]
            case ast.Dict(keys, values):
                merged: dict[Any, Any] = {}
                for maybe_key, value in zip(keys, values, strict=True):
                    merged |= {of(maybe_key): of(value)} if maybe_key else of(value)
                return merged
            case ast.BinOp(left, ast.Add() | ast.BitOr(), right):
                return _joined(of(left), of(right))
            case ast.BinOp(left, ast.Sub(), right):
                return _without(of(left), of(right))
            case ast.Call(ast.Name("Enum"), [_, members], []):
                return of(members)
            case ast.Call(ast.Name(function), given, []) if function in _COLLECTIONS:
                return [item for argument in given for item in of(argument)]
            case ast.Call(ast.Name(function), given, []):
                return self._outside(function)(*map(of, given))
            case ast.Call(ast.Attribute(_, "parse"), [spelling], []):
                return of(spelling)
            case ast.Call(ast.Attribute(owner, method), given, []):
                return _METHODS[method](of(owner), *map(of, given))
        raise Unreadable(f"line {node.lineno}")

    def _sized(self, value: Any) -> Any:
        self._spend(len(value) if isinstance(value, str | list | dict) else 1)
        return value

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MAX_STEPS:
            raise Unreadable("too much work")


def _joined(first: Any, second: Any) -> Any:
    if isinstance(first, dict):
        return first | second
    return first + (second if isinstance(first, str) else list(second))


def _without(items: Any, unwanted: Any) -> list[Any]:
    return [item for item in items if item not in unwanted]


_METHODS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("extend", "union", "update"), _joined),
    **dict.fromkeys(("add", "append"), lambda items, item: [*items, item]),
    **dict.fromkeys(("discard", "remove"), lambda items, item: _without(items, [item])),
    "insert": lambda items, at, item: [*items[:at], item, *items[at:]],
    "keys": list,
    "split": str.split,
}


@cache
def _dedent(indent: int) -> re.Pattern[str]:
    return re.compile(rf"\n[ \t]{{0,{indent}}}(?!else\b|elif\b)[^\s#)\]}}]")


def _ends(text: str, start: int, indent: int) -> Iterator[int]:
    """The places at which a statement that begins at this indentation may end."""
    for found in _dedent(indent).finditer(text, start):
        yield found.start()
    yield len(text)


def _statement(text: str, start: int) -> ast.stmt:
    """Parses the statement on the line after the line end at `start`."""
    first = start + 1
    while text[first] in " \t":
        first += 1
    # The first likely end is wrong where a string or a list has lines that are not indented.
    for _, end in zip(
        range(_MAX_STRING_BREAKS), _ends(text, first, first - start - 1), strict=False
    ):
        try:
            return parse(text[first:end])[0]
        except (MemoryError, SyntaxError):
            continue
    raise Unreadable("syntax error")
