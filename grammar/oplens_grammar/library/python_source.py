"""A Python file of which only the parts that are asked about are parsed.

That is quicker than parsing it all, and a half-typed statement spoils only itself.
"""

from __future__ import annotations

import ast
import re
import warnings
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from oplens_grammar.library.python_excerpt import excerpt
from oplens_grammar.text import Span
from oplens_grammar.uses.python_guards import enclosing
from oplens_grammar.uses.python_outline import FROM_IMPORT, PARAMETER, Statement, code_of, outline

DEFINITION = re.compile(r"(?:async\s+)?(def|class)\s+(\w+)")
_BRACKET = re.compile(r"[()\[\]{}]")
_ASSIGNMENT = re.compile(r"([\w.]+)\s*(?::[^=]*)?=(?!=)")
_IMPORTED_NAME = re.compile(r"(\w+)(?:\s+as\s+(\w+))?")
_WITH_ITEM = re.compile(r"(?<![\w.])[\w.]+\((?:[^()]|\([^()]*\))*\)(?=\s*as\s+(\w+))")
_OTHER_TARGETS = re.compile(r"\bfor\b([\w\s,()*]{1,200}?)\bin\b|^([\w\s,()*]{1,200}?)[+|]?=(?!=)")
_WORD = re.compile(r"\w+")
_LINE_END = re.compile(rb"\r\n?|\n")
_MOST_PARSED = 50_000


class Fragment:
    """Turns the lines and byte columns of a parsed stretch into offsets in the file."""

    def __init__(self, source: str, start: int, statement: Statement) -> None:
        self.statement = statement
        self._start = start
        self._data = source.encode(errors="replace")
        self._is_ascii = source.isascii()
        self._lines = [0, *(each.end() for each in _LINE_END.finditer(self._data))]

    def span(self, node: ast.expr | ast.arg) -> Span:
        end = self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
        return Span(self._offset(node.lineno, node.col_offset), end)

    def _offset(self, line: int, column: int) -> int:
        at = self._lines[line - 1] + column
        return self._start + (at if self._is_ascii else len(self._data[:at].decode()))


class Expression(NamedTuple):
    node: ast.expr
    fragment: Fragment

    @property
    def span(self) -> Span:
        return self.fragment.span(self.node)

    def part(self, node: ast.expr) -> Expression:
        return Expression(node, self.fragment)


class Binding(NamedTuple):
    statement: Statement
    value: Span | None = None
    imported: str = ""
    """As `module:name`."""
    is_parameter: bool = False


class Source:
    def __init__(self, text: str, wanted: Sequence[int] = ()) -> None:
        """Given some offsets, it may leave out the bodies of the functions that hold none."""
        self.text = text
        self.code = code_of(excerpt(text, wanted) if wanted else text)
        self._bindings: dict[Statement, dict[str, list[Binding]]] = {}
        self._expressions: dict[Span, Expression | None] = {}

    @cached_property
    def statements(self) -> list[Statement]:
        return outline(self.code)

    def index_at(self, offset: int) -> int:
        return bisect_right(self.statements, offset, key=lambda each: each.start) - 1

    def statement_at(self, offset: int) -> Statement:
        return self.statements[self.index_at(offset)]

    def call_end(self, bracket: int, statement: Statement) -> int | None:
        depth = 0
        limit = min(statement.end, bracket + _MOST_PARSED)
        for each in _BRACKET.finditer(self.code, bracket, limit):
            depth += 1 if each[0] in "([{" else -1
            if not depth:
                return each.end()
        return None

    def parsed(
        self, span: Span, statement: Statement, before: str, after: str
    ) -> tuple[ast.stmt, Fragment] | None:
        if span.end - span.start > _MOST_PARSED:
            return None
        source = before + self.text[span.start : span.end] + after
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = ast.parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None
        return tree.body[0], Fragment(source, span.start - len(before), statement)

    def expression(self, span: Span, statement: Statement) -> Expression | None:
        if span not in self._expressions:
            node, fragment = self.parsed(span, statement, "(", "\n)") or (None, None)
            found = None
            if isinstance(node, ast.Expr) and fragment:
                found = Expression(node.value, fragment)
            self._expressions[span] = found
        return self._expressions[span]

    def binding(self, name: str, statement: Statement) -> Binding | None:
        """What gives the name its value in this statement. None if that cannot be told."""
        scopes = [each for each in enclosing(statement.parent) if _is_scope(each)]
        if "." in name:
            # An attribute, such as `self.lib`, is set in one method and used in another.
            classes = [each for each in scopes if each.code.startswith("class")]
            methods = classes[0].body if classes else []
            scopes = [*scopes[:1], *filter(_is_scope, methods)]
        for scope in scopes:
            if candidates := self._bindings_in(scope).get(name):
                return _in_force(candidates, statement, is_own=scope is scopes[0])
        return None

    def value(self, expression: Expression) -> Expression | None:
        """What a variable was assigned."""
        found = self.binding(dotted(expression.node), expression.fragment.statement)
        return self.expression(found.value, found.statement) if found and found.value else None

    def _bindings_in(self, scope: Statement) -> dict[str, list[Binding]]:
        if scope not in self._bindings:
            table = self._bindings[scope] = {}
            if not scope.code.startswith("class"):
                for name in PARAMETER.findall(scope.code):
                    table[name] = [Binding(scope, is_parameter=True)]
            waiting = scope.body[::-1]
            while waiting:
                statement = waiting.pop()
                for name, binding in _bound_by(statement):
                    table.setdefault(name, []).append(binding)
                if not _is_scope(statement):
                    waiting += statement.body[::-1]
        return self._bindings[scope]


def dotted(node: ast.expr) -> str:
    """A name with its attributes. Empty for any other expression."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *parts[::-1]]) if isinstance(node, ast.Name) else ""


def end_of(statement: Statement) -> int:
    """With its body."""
    while statement.body:
        statement = statement.body[-1]
    return statement.end


def _is_scope(statement: Statement) -> bool:
    return statement.parent is None or bool(DEFINITION.match(statement.code))


def _in_force(candidates: list[Binding], user: Statement, is_own: bool) -> Binding | None:
    if len(candidates) == 1:
        return candidates[0]
    before = bisect_right(candidates, user.start - 1, key=lambda each: each.statement.start)
    if not (is_own and before):
        return None
    last = candidates[before - 1]
    blocks = list(enclosing(user))
    return last if last.statement in blocks or last.statement.parent in blocks else None


def _bound_by(statement: Statement) -> Iterator[tuple[str, Binding]]:
    code, start = statement.code, statement.start
    if defined := DEFINITION.match(code):
        yield defined[2], Binding(statement)
    elif source := FROM_IMPORT.match(code):
        for name, alias in _IMPORTED_NAME.findall(code, source.end()):
            yield alias or name, Binding(statement, imported=f"{source[1]}:{name}")
    elif assigned := _ASSIGNMENT.match(code):
        yield assigned[1], Binding(statement, Span(start + assigned.end(), statement.end))
    elif code.startswith("with "):
        for item in _WITH_ITEM.finditer(code[:2000]):
            yield item[1], Binding(statement, Span(*item.span()).shifted(start))
    elif code.startswith("for ") or "=" in code.partition("(")[0]:
        targets = _OTHER_TARGETS.match(code)
        for name in _WORD.findall(targets[1] or targets[2]) if targets else []:
            yield name, Binding(statement)
