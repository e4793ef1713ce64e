"""A Python file of which only the parts that are asked about are parsed.

That is quicker than parsing it all, and a half-typed statement spoils only itself.
"""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from oplens_grammar.python.excerpt import excerpt
from oplens_grammar.python.guards import Guards
from oplens_grammar.python.outline import Statement, code_of, enclosing, outline
from oplens_grammar.python.trees import UNPARSABLE, Positions, parse
from oplens_grammar.text import Span

DEFINITION = re.compile(r"(?:async\s+)?(def|class)\s+(\w+)")
_BRACKET = re.compile(r"[()\[\]{}]")
_PARAMETER = re.compile(r"[(,*]\s*(\w+)\s*(?=[,:=)])")
_ASSIGNMENT = re.compile(r"([\w.]+)\s*(?::[^=]*)?=(?!=)\s*")
_FROM_IMPORT = re.compile(r"from\s+([\w.]{1,200})\s+import\b")
_IMPORTED_NAME = re.compile(r"([\w.*]+)(?:\s+as\s+(\w+))?")
_WITH_ITEM = re.compile(r"(?<![\w.])[\w.]+\((?:[^()]|\([^()]*\))*\)(?=\s*as\s+(\w+))")
_UNPACKED = re.compile(r"\(?[\w\s,*]{1,200}\)?\s?[+|]?=(?!=)")
_TARGETS = re.compile(r"\b(?:for|lambda)\b([\w\s,()*]{1,200}?)(?:\bin\b|[:=])|\bas\s+(\w+)")
_WORD = re.compile(r"\w+")
_MOST_PARSED = 50_000


class Expression(NamedTuple):
    node: ast.expr
    positions: Positions
    statement: Statement

    @property
    def span(self) -> Span:
        return self.positions.span(self.node)

    def part(self, node: ast.expr) -> Expression:
        return self._replace(node=node)


class Binding(NamedTuple):
    statement: Statement
    value: Span | None = None
    imported: str = ""
    """As `module:name`."""
    is_parameter: bool = False


_Table = dict[str, list[Binding]]


class Source:
    def __init__(self, text: str, wanted: Sequence[int] = ()) -> None:
        """Given some offsets, it may leave out the bodies of the functions that hold none."""
        self.text = text
        self.code = code_of(excerpt(text, wanted) if wanted else text)
        self._bindings: dict[Statement, _Table] = {}
        self._attributes: dict[Statement, _Table] = {}
        self._expressions: dict[Span, Expression | None] = {}

    @cached_property
    def statements(self) -> list[Statement]:
        return outline(self.code)

    @cached_property
    def guards(self) -> Guards:
        return Guards(self.statements)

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

    def parsed(self, span: Span, before: str, after: str) -> tuple[ast.stmt, Positions] | None:
        if span.end - span.start > _MOST_PARSED:
            return None
        source = before + self.text[span.start : span.end] + after
        try:
            return parse(source)[0], Positions(source, span.start - len(before))
        except UNPARSABLE:
            return None

    def expression(self, span: Span, statement: Statement) -> Expression | None:
        if span not in self._expressions:
            self._expressions[span] = None
            match self.parsed(span, "(", "\n)"):
                case ast.Expr(node), positions:
                    self._expressions[span] = Expression(node, positions, statement)
        return self._expressions[span]

    def bindings(self, name: str, statement: Statement) -> tuple[list[Binding], bool]:
        """Those of the nearest scope that has any, and whether that is the statement's own."""
        scopes = [each for each in enclosing(statement.parent or statement) if _is_scope(each)]
        if found := self._bindings_in(scopes[0]).get(name):
            return found, True
        for scope in scopes:
            if not scope.code.startswith("class"):
                found = self._bindings_in(scope).get(name)
            elif "." in name:
                found = self._attributes_in(scope).get(name)
            if found:
                return found, False
        return [], False

    def binding(self, name: str, statement: Statement) -> Binding | None:
        """What gives the name its value in this statement. None if that cannot be told."""
        candidates, is_own = self.bindings(name, statement)
        if len(candidates) == 1:
            return candidates[0]
        before = bisect_right(
            candidates, statement.start - 1, key=lambda each: each.statement.start
        )
        if not (is_own and before):
            return None
        last, blocks = candidates[before - 1], list(enclosing(statement))
        return last if last.statement in blocks or last.statement.parent in blocks else None

    def value(self, expression: Expression) -> Expression | None:
        """What a variable was assigned."""
        found = self.binding(dotted(expression.node), expression.statement)
        return self.expression(found.value, found.statement) if found and found.value else None

    def _attributes_in(self, owner: Statement) -> _Table:
        """An attribute, such as `self.lib`, is set in one method and used in another."""
        if owner not in self._attributes:
            tables = map(self._bindings_in, filter(_is_scope, reversed(owner.body)))
            self._attributes[owner] = dict(item for table in tables for item in table.items())
        return self._attributes[owner]

    def _bindings_in(self, scope: Statement) -> _Table:
        if scope not in self._bindings:
            table = self._bindings[scope] = {}
            if not scope.code.startswith("class"):
                for name in _PARAMETER.findall(scope.code):
                    table[name] = [Binding(scope, is_parameter=True)]
            waiting = scope.body[::-1]
            while waiting:
                statement = waiting.pop()
                for name, binding in bound_by(statement):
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


def _is_scope(statement: Statement) -> bool:
    return statement.parent is None or bool(DEFINITION.match(statement.code))


def bound_by(statement: Statement) -> Iterator[tuple[str, Binding]]:
    code, start = statement.code, statement.start
    if defined := DEFINITION.match(code):
        yield defined[2], Binding(statement)
    elif source := _FROM_IMPORT.match(code):
        for name, alias in _IMPORTED_NAME.findall(code, source.end()):
            yield alias or name, Binding(statement, imported=f"{source[1]}:{name}")
    elif code.startswith("import "):
        aliased = (each for each in _IMPORTED_NAME.finditer(code) if each[2])
        yield from ((it[2], Binding(statement, Span(*it.span(1)).shifted(start))) for it in aliased)
    else:
        yield from ((name, Binding(statement, value)) for name, value in _assigned(statement))


def _assigned(statement: Statement) -> Iterator[tuple[str, Span | None]]:
    """The variables of a comprehension or a lambda count for the scope around it."""
    code, start = statement.code, statement.start
    if assigned := _ASSIGNMENT.match(code):
        yield assigned[1], Span(start + assigned.end(), statement.end)
    elif unpacked := _UNPACKED.match(code):
        yield from ((name, None) for name in _WORD.findall(unpacked[0]))
    if "for " in code or "as " in code or "lambda " in code:
        items = _WITH_ITEM.finditer(code[:2000]) if code.startswith("with ") else ()
        values = {item[1]: Span(*item.span()).shifted(start) for item in items}
        for targets, single in _TARGETS.findall(code):
            yield from ((name, values.get(name)) for name in _WORD.findall(targets or single))
