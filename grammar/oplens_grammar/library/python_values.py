"""The strings and functions that Python expressions stand for, as far as one file says."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from oplens_grammar.library.literals import HOLE, Literal, Piece, joined, pieces_in
from oplens_grammar.library.registration import (
    DOUBLE_STAR,
    KEYWORD_ONLY,
    POSITIONAL,
    POSITIONAL_ONLY,
    STAR,
    Function,
    Parameter,
)
from oplens_grammar.python.outline import Statement
from oplens_grammar.python.source import DEFINITION, Expression, Source, dotted
from oplens_grammar.python.trees import Positions
from oplens_grammar.text import Span

_STRING = re.compile(
    r"""\#[^\r\n]*|([a-zA-Z]{0,2})("{3}|'{3}|"|')((?:(?!\2)[^\\]|\\.)*)\2""", re.DOTALL
)
_MOST_DEPTH = 6
_MOST_PIECES = 2000
# These return the function, or one that takes the same calls.
_KEEPS_PARAMETERS = re.compile(
    r"@\s*(?:\w+\.)*(?:_?register_fake|impl_abstract|impl|register_kernel|no_grad"
    r"|inference_mode|staticmethod|cache|lru_cache)\b"
)


def string_of(source: Source, expression: Expression) -> Literal:
    """Each part that is not a constant is a `HOLE`."""
    return joined(_pieces(source, expression, 0))


def is_written_out(source: Source, expression: Expression) -> bool:
    """Whether it is a literal, or a name for one."""
    return isinstance((source.value(expression) or expression).node, ast.Constant)


def _pieces(source: Source, expression: Expression, depth: int) -> list[Piece]:
    node, span = expression.node, expression.span
    parts: list[Expression] = []
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return list(_literal_pieces(source.text, span))
    if isinstance(node, ast.JoinedStr):
        # Before Python 3.12, the parts of an f-string have no positions of their own.
        return [(_formatted(source, expression, node, depth), span.end, span.end)]
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        parts = [expression.part(node.left), expression.part(node.right)]
    elif value := source.value(expression):
        parts = [value]
    if not parts or depth > _MOST_DEPTH:
        return [(HOLE, *span)]
    pieces = [piece for part in parts for piece in _pieces(source, part, depth + 1)]
    return pieces if len(pieces) < _MOST_PIECES else [(HOLE, *span)]


def _literal_pieces(text: str, span: Span) -> Iterator[Piece]:
    for literal in _STRING.finditer(text, *span):
        if literal[2]:
            yield from pieces_in(text, *literal.span(3), is_raw="r" in literal[1].lower())


def _formatted(source: Source, expression: Expression, node: ast.JoinedStr, depth: int) -> str:
    # Half the depth, since each level multiplies the work by its count of fields.
    is_followed = depth <= _MOST_DEPTH // 2 and len(node.values) < 16
    parts = []
    for part in node.values:
        match part:
            case ast.Constant(text):
                parts.append(str(text))
            case ast.FormattedValue(field, -1, None) if is_followed:
                value = source.value(expression.part(field))
                parts.append(joined(_pieces(source, value, depth + 1)).text if value else HOLE)
            case _:
                parts.append(HOLE)
    return "".join(parts)


def function_of(source: Source, expression: Expression) -> Function | None:
    node = expression.node
    if isinstance(node, ast.Lambda):
        parameters = _parameters(source, node.args, expression.positions)
        start = expression.span.start
        return Function("", Span(start, start + len("lambda")), parameters=parameters)
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        owner = source.binding(node.value.id, expression.statement)
        package, _, name = owner.imported.partition(":") if owner else ("", "", "")
        module = f"{package}{'' if package.endswith('.') else '.'}{name}"
        end = expression.span.end
        return Function(node.attr, Span(end - len(node.attr), end), module=module) if name else None
    if not isinstance(node, ast.Name):
        return None
    return _function_called(source, node.id, expression.statement, expression.span)


def _function_called(source: Source, name: str, user: Statement, span: Span) -> Function:
    binding = source.binding(name, user)
    if binding and binding.imported:
        module, _, name = binding.imported.partition(":")
        return Function(name, span, module=module)
    if binding and not binding.is_parameter and (found := defined_by(source, binding.statement)):
        return found
    return Function(name, span)


def defined_by(source: Source, statement: Statement, below: int = -1) -> Function | None:
    """The function of a `def`, as the decorators after the offset `below` leave it."""
    head = DEFINITION.match(statement.code)
    if not head or head[1] != "def":
        return None
    function = Function(head[2], Span(*head.span(2)).shifted(statement.start))
    inner = (each for each in decorators_of(source, statement) if each.start > below)
    if not all(_KEEPS_PARAMETERS.match(each.code) for each in inner):
        return function
    span = Span(statement.start, statement.end)
    body = "\n pass" if statement.code.rstrip().endswith(":") else ""
    node, positions = source.parsed(span, "", body) or (None, None)
    if not (isinstance(node, ast.FunctionDef) and positions):
        return function
    return function._replace(
        parameters=_parameters(source, node.args, positions),
        returns=_written(source, node.returns, positions),
    )


def function_named(source: Source, name: str) -> Function | None:
    """The function that a module has under this name, or where it imports that from."""
    last = Statement(len(source.text) + 1, "", 0, source.statements[0])
    return _function_called(source, name, last, Span(0, 0))


def decorators_of(source: Source, statement: Statement) -> Iterator[Statement]:
    at = source.index_at(statement.start) - 1
    while source.statements[at].code.startswith("@"):
        yield source.statements[at]
        at -= 1


def _parameters(source: Source, node: ast.arguments, positions: Positions) -> tuple[Parameter, ...]:
    positional = [*node.posonlyargs, *node.args]
    defaults: dict[ast.arg, ast.expr | None] = dict(
        zip(node.kwonlyargs, node.kw_defaults, strict=True)
    )
    defaults.update(zip(positional[::-1], node.defaults[::-1], strict=False))
    kinds = {
        POSITIONAL_ONLY: node.posonlyargs,
        POSITIONAL: node.args,
        STAR: [node.vararg] if node.vararg else [],
        KEYWORD_ONLY: node.kwonlyargs,
        DOUBLE_STAR: [node.kwarg] if node.kwarg else [],
    }
    return tuple(
        Parameter(
            each.arg,
            positions.span(each),
            kind,
            _written(source, each.annotation, positions),
            _written(source, defaults.get(each), positions),
        )
        for kind, listed in kinds.items()
        for each in listed
    )


def _written(source: Source, node: ast.expr | None, positions: Positions) -> str:
    return source.text[slice(*positions.span(node))] if node else ""


def argument(call: Expression, position: int | None, *keywords: str) -> Expression | None:
    """The argument at this position, or else under one of these keywords."""
    node = call.node
    if not isinstance(node, ast.Call):
        return None
    if position is not None and position < len(node.args):
        return call.part(node.args[position])
    return next((call.part(each.value) for each in node.keywords if each.arg in keywords), None)


def callee_of(call: Expression) -> str:
    return dotted(call.node.func) if isinstance(call.node, ast.Call) else ""
