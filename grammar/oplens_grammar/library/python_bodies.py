"""What a Python function does with its parameters, judged from its own body."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from keyword import iskeyword

from oplens_grammar.library.registration import Function
from oplens_grammar.python.source import Source, dotted
from oplens_grammar.python.trees import Positions
from oplens_grammar.text import Span

_VIEW = re.compile(
    r"data|data_ptr|T|mT|real|imag|view\w*|reshape|flatten|(?:un)?squeeze|transpose|permute|t"
    r"|narrow|select|detach|contiguous|numpy"
)
_IN_PLACE = re.compile(r"(?!requires_grad_|share_memory_)(?:\w*[^\W_]|_\w*[^\W_])_")
_ONLY_READS = re.compile(
    r"print|len|str|repr|int|float|bool|id|type|isinstance|list|tuple|zip|enumerate|(?:get|has)attr"
    r"|(?:torch|np|numpy|F)\.(?!ops\.).*|(?i:.*(?:log|assert|check|save|dump|print).*)"
    r"|.*\.(?:append|extend|add|put|push|format|send)"
)


class Body:
    """It has nothing for a lambda, or for a function that does not parse."""

    def __init__(self, source: Source, function: Function) -> None:
        self._text = source.text
        parsed = _parsed(source, function)
        self._nodes = list(ast.walk(parsed[0])) if parsed else []
        self._positions = parsed[1] if parsed else None

    def changed(self) -> set[str]:
        """The variables that it changes in place."""
        return {name for node in self._nodes for each in _targets(node) for name in _owners(each)}

    def handed_on(self) -> set[str]:
        """Those that it gives to code which is not known only to read them."""
        return {name for node in self._nodes for each in _handed(node) for name in _owners(each)}

    def places_to_rename(self, old: str, new: str) -> list[Span]:
        """Empty if the new name is taken, or the old one may mean something else in there."""
        names = [each for each in self._nodes if isinstance(each, ast.Name)]
        parameters = [each for each in self._nodes if isinstance(each, ast.arg)]
        declared = [each for each in parameters if each.arg == old]
        is_taken = new in {each.id for each in names} | {each.arg for each in parameters}
        if is_taken or iskeyword(new) or len(declared) != 1 or not self._positions:
            return []
        if any(isinstance(each, ast.Nonlocal) for each in self._nodes):
            return []
        nodes: list[ast.expr | ast.arg] = [*declared, *(each for each in names if each.id == old)]
        starts = sorted(self._positions.span(each).start for each in nodes)
        # Before Python 3.12, a name in an f-string may have a wrong position.
        is_placed = all(self._text.startswith(old, start) for start in starts)
        return [Span(start, start + len(old)) for start in starts] if is_placed else []


def _parsed(source: Source, function: Function) -> tuple[ast.stmt, Positions] | None:
    head = source.statement_at(function.span.start)
    span = Span(head.start, head.body_end)
    # Under an `if`, the body keeps its indentation, however deep that is.
    before = "if 1:\n" + source.text[head.start - head.indent : head.start] if head.indent else ""
    return source.parsed(span, before, "") if function.name else None


def _targets(node: ast.AST) -> Iterator[ast.expr]:
    if isinstance(node, ast.AugAssign):
        yield node.target
    elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
        yield node.value
    elif isinstance(node, ast.Call):
        callee = node.func
        yield from (each.value for each in node.keywords if each.arg == "out")
        if isinstance(callee, ast.Attribute) and _IN_PLACE.fullmatch(callee.attr):
            is_function = dotted(callee).startswith("torch.")
            yield from node.args[:1] if is_function else [callee.value]


def _handed(node: ast.AST) -> Iterator[ast.expr]:
    if isinstance(node, ast.Expr | ast.Return) and isinstance(node.value, ast.Call):
        # A call whose result is not used is made for what it changes.
        name = dotted(node.value.func)
        if not (_ONLY_READS.fullmatch(name) or _IN_PLACE.fullmatch(name.rpartition(".")[2])):
            yield from node.value.args
            yield from (each.value for each in node.value.keywords)


def _owners(node: ast.expr) -> Iterator[str]:
    """The variable whose memory the expression shares."""
    while True:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            node = node.func
        elif isinstance(node, ast.Subscript) or (
            isinstance(node, ast.Attribute)
            and (_VIEW.fullmatch(node.attr) or _IN_PLACE.fullmatch(node.attr))
        ):
            node = node.value
        else:
            break
    if isinstance(node, ast.Name):
        yield node.id
