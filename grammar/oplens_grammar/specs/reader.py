"""Reads samples and specs from a Python file's syntax tree."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from oplens_grammar.python.trees import UNPARSABLE, Positions, parse
from oplens_grammar.specs.model import Constraint, Description, Flavour, Slot, SpecFile
from oplens_grammar.text import Span
from oplens_grammar.tokens import Problem, Word

_COMMENT = re.compile(r"[^#'\"\r\n]*#[ \t]*(\([^#\r\n]*)")
_OPENING_QUOTE = re.compile(r"""\w*('''|\"\"\"|['"])""")
_PARAMETERS: dict[Flavour, dict[str, tuple[str, ...]]] = {
    Flavour.SAMPLE: {"InArg": ("type",), "InKwarg": ("type", "name"), "Return": ("type",)},
    Flavour.SPEC: dict.fromkeys(
        ("InPosArg", "InKwArg", "OutArg", "Return"), ("type", "name", "deps", "constraints")
    ),
}
_SYNONYMS = {"argtype": "type", "argname": "name"}


def read_specs(text: str) -> SpecFile:
    reader = _Reader(text)
    try:
        statements = parse(text)
    except SyntaxError as error:
        line = min(max(error.lineno or 1, 1), len(reader.starts) - 1)
        start = min(reader.starts[line - 1] + max(error.offset or 1, 1) - 1, max(len(text) - 1, 0))
        return SpecFile(None, [], None, Problem("python", Span(start, start + 1), error.msg))
    except UNPARSABLE:
        message = "it has a null character, or is nested too deeply"
        return SpecFile(None, [], None, Problem("python", Span(0, 0), message))
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(name)], table) | ast.AnnAssign(ast.Name(name), _, table):
                if name == Flavour.SAMPLE.value and isinstance(table, ast.Dict):
                    return SpecFile(Flavour.SAMPLE, list(reader.samples(table)), reader.span(table))
                if name == Flavour.SPEC.value and isinstance(table, ast.List):
                    return SpecFile(Flavour.SPEC, list(reader.specs(table)), reader.span(table))
    return SpecFile(None, [], None)


class _Reader(Positions):
    def samples(self, table: ast.Dict) -> Iterator[Description]:
        for key, value in _pairs(table):
            if word := self._string(key):
                parts = {k.value: v for k, v in _pairs(value) if isinstance(k, ast.Constant)}
                span = Span(self.span(key).start, self.span(value).end)
                inputs = self._slots(parts.get("args"), Flavour.SAMPLE)
                outputs = self._slots(parts.get("returns"), Flavour.SAMPLE)
                yield Description(Flavour.SAMPLE, span, word, self._comment(key), inputs, outputs)

    def specs(self, table: ast.List) -> Iterator[Description]:
        for call in table.elts:
            if isinstance(call, ast.Call) and _last_name(call.func) == "Spec":
                parts = _bound(call, ("op", "inspec", "outspec"))
                if word := self._string(parts.get("op")):
                    inputs = self._slots(parts.get("inspec"), Flavour.SPEC)
                    outputs = self._slots(parts.get("outspec"), Flavour.SPEC)
                    comment = self._comment(parts["op"])
                    yield Description(Flavour.SPEC, self.span(call), word, comment, inputs, outputs)

    def _string(self, node: ast.expr | None) -> Word | None:
        if not (isinstance(node, ast.Constant) and isinstance(node.value, str)):
            return None
        span = self.span(node)
        if quote := _OPENING_QUOTE.match(self.text, span.start):
            span = Span(quote.end(), max(quote.end(), span.end - len(quote[1])))
        return Word(node.value, span)

    def _comment(self, key: ast.expr) -> Word | None:
        found = _COMMENT.match(self.text, self.span(key).end)
        if found is None or "->" not in found[1]:
            return None
        text = found[1].rstrip()
        return Word(text, Span(found.start(1), found.start(1) + len(text)))

    def _slots(self, node: ast.expr | None, flavour: Flavour) -> list[Slot] | None:
        if not isinstance(node, ast.List | ast.Tuple):
            return None
        slots = [self._slot(each, flavour) for each in node.elts]
        return None if None in slots else list(filter(None, slots))

    def _slot(self, call: ast.expr, flavour: Flavour) -> Slot | None:
        if not isinstance(call, ast.Call) or _last_name(call.func) not in _PARAMETERS[flavour]:
            return None
        kind = _last_name(call.func)
        parts = _bound(call, _PARAMETERS[flavour][kind])
        type_ = None
        if isinstance(member := parts.get("type"), ast.Attribute):
            end = self.span(member).end
            type_ = Word(member.attr, Span(end - len(member.attr), end))
        is_unpacked = any(isinstance(each, ast.Starred) for each in call.args) or any(
            each.arg is None for each in call.keywords
        )
        items = list(_concatenated(parts.get("constraints")))
        constraints = list(filter(None, map(self._constraint, items)))
        shared = [Word(_last_name(each), self.span(each)) for each in items if _last_name(each)]
        return Slot(
            kind.lower() == "inkwarg",
            self.span(call.func),
            type_,
            self._string(parts.get("name")),
            parts,
            None if is_unpacked and "deps" not in parts else self._deps(parts.get("deps")),
            constraints,
            shared,
            len(items) > len(constraints) + len(shared),
        )

    def _deps(self, node: ast.expr | None) -> list[tuple[int, Span]] | None:
        if node is None or (isinstance(node, ast.Constant) and node.value is None):
            return []
        if not isinstance(node, ast.List | ast.Tuple):
            return None
        numbers = [(n, self.span(each)) for each in node.elts if (n := _integer(each)) is not None]
        return numbers if len(numbers) == len(node.elts) else None

    def _constraint(self, call: ast.expr) -> Constraint | None:
        match call:
            case ast.Call(ast.Attribute(ast.Attribute(_, attribute), suffix) as maker, [function]):
                span = self.span(maker)
            case _:
                return None
        if not isinstance(function, ast.Lambda):
            return Constraint(attribute, suffix, span, None, span, [])
        parameters, start = function.args.args, self.span(function).start
        head = Span(start, self.span(parameters[-1]).end if parameters else start + len("lambda"))
        lookups = [
            (index, self.span(node))
            for node in (ast.walk(function.body) if parameters else ())
            if isinstance(node, ast.Subscript) and isinstance(node.value, ast.Name)
            if node.value.id == parameters[0].arg and (index := _integer(node.slice)) is not None
        ]
        return Constraint(attribute, suffix, span, function, head, lookups)


def _last_name(node: ast.expr) -> str:
    if isinstance(node, ast.Name):
        return node.id
    return node.attr if isinstance(node, ast.Attribute) else ""


def _pairs(node: ast.expr) -> list[tuple[ast.expr, ast.expr]]:
    pairs = zip(node.keys, node.values, strict=True) if isinstance(node, ast.Dict) else ()
    return [(key, value) for key, value in pairs if key]


def _bound(call: ast.Call, parameters: tuple[str, ...]) -> dict[str, ast.expr]:
    named = {_SYNONYMS.get(each.arg, each.arg): each.value for each in call.keywords if each.arg}
    return dict(zip(parameters, call.args, strict=False)) | named


def _concatenated(node: ast.expr | None) -> Iterator[ast.expr]:
    """The items of `[a] + Shared + [b]`, in which a named list is one item."""
    waiting = [node] if node else []
    while waiting:
        match waiting.pop():
            case ast.BinOp(left, ast.Add(), right):
                waiting += right, left
            case ast.List(items):
                waiting += reversed(items)
            case ast.Starred(item):
                waiting.append(item)
            case ast.Constant(None):
                pass
            case item:
                yield item


def _integer(node: ast.expr) -> int | None:
    match node:
        case ast.Constant(int() as number):
            return number
        case ast.UnaryOp(ast.USub(), ast.Constant(int() as number)):
            return -number
    return None
