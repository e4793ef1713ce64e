"""A spec's constraints in words. What has no exact reading is counted, never guessed at."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from oplens.dialects.specs.model import MEMBERS
from oplens_grammar.specs.model import Constraint, Flavour, Slot
from oplens_grammar.tokens import quoted

_LONGEST_SOURCE = 200
_LONGEST_PHRASE = 120
_RELATIONS = {"Eq": "=", "Ne": "≠", "Le": "≤", "Lt": "<", "Ge": "≥", "Gt": ">"}
_RELATIONS |= {"In": "in", "NotIn": "not in"}
_SIGNS: dict[type[ast.AST], str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.FloorDiv: "//", ast.Mod: "%", ast.Eq: "=",
    ast.NotEq: "≠", ast.LtE: "≤", ast.Lt: "<", ast.GtE: "≥", ast.Gt: ">", ast.Is: "is",
    ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in", ast.And: "and", ast.Or: "or",
}  # fmt: skip
_DTYPE_SETS = {
    "_floating": "floating",
    "_int": "integer",
    "_int_and_bool": "integer or bool",
    "_real": "integer or floating",
    "_real_and_bool": "integer, floating or bool",
    "_floating_and_half": "half or floating",
    "_complex": "complex",
}
_SHARED = {
    "DimDefault": "a dimension of {0}",
    "DimListDefault": "distinct dimensions of {0}",
    "ShapeDefault": "value[i] ≥ 0",
    "MemoryFormatDefault": "must be None",
    "IndexDefault": "an index into dimension {1} of {0}",
}
# By the function's name and its number of arguments.
_CALLS = {
    ("safe_size", 2): "{0}.size({1})",
    ("safe_ix", 2): "{0}[{1}]",
    ("len", 1): "len({0})",
    ("max", 2): "max({0}, {1})",
    ("min", 2): "min({0}, {1})",
    ("prod", 1): "prod({0})",
    ("normalize", 2): "wrap({0}, {1})",
    ("broadcasted_shape", 2): "broadcast({0}, {1})",
    ("list", 1): "{0}",
    ("range", 1): "range({0})",
    ("range", 2): "range({0}, {1})",
    ("promote_types", 2): "promote({0}, {1})",
    ("promote_type_with_scalar", 2): "promote({0}, {1})",
    ("promote_type_with_opt_scalar", 2): "promote({0}, {1})",
    ("dtype_lower_bound", 1): "the lower bound of {0}",
    ("dtype_upper_bound", 1): "the upper bound of {0}",
    ("dtype_strict_lower_bound", 1): "the strict lower bound of {0}",
    ("dtype_strict_upper_bound", 1): "the strict upper bound of {0}",
}
# Functions that give the allowed collection, and say it all.
_ALLOWED = {
    ("Dtype", "can_cast_from"): "dtype castable from {}",
    ("Dtype", "can_cast_to"): "dtype castable to {}",
    ("Value", "dim_non_zero_size"): "a non-empty dimension of {}",
}
_BROADCASTS = {"broadcast_with": "broadcasts with {}", "broadcast_to": "broadcasts to {}"}


class _UnreadableError(Exception):
    pass


def constraints_of(slot: Slot, names: Sequence[str]) -> str:
    """`floating dtype, rank ≥ 2`. `names` are those of all the spec's inputs."""
    deps = [names[at] if 0 <= at < len(names) else None for at, _ in slot.deps or ()]
    phrases = [_shared(each.text, deps) for each in slot.shared_constraints]
    # `Be` only says which values are worth trying.
    binding = [each for each in slot.constraints if each.suffix != "Be"]
    readings = [reading_of(each, slot, deps) for each in binding]
    phrases += filter(None, readings)
    if unread := [c.attribute.lower() for c, r in zip(binding, readings, strict=True) if not r]:
        rules = "a rule" if len(unread) == 1 else f"{len(unread)} rules"
        phrases.append(f"{rules} on {' and '.join(dict.fromkeys(unread))} too involved to show")
    if slot.has_computed_constraints:
        phrases.append("computed rules that cannot be shown")
    is_plain = not any(", " in each or " if " in each for each in phrases)
    return (", " if is_plain else "; ").join(phrases)


def reading_of(constraint: Constraint, slot: Slot, deps: Sequence[str | None]) -> str | None:
    if constraint.function is None or constraint.suffix not in _RELATIONS:
        return None
    try:
        phrase = _Reading(constraint, constraint.function, slot, deps).phrase()
    except (_UnreadableError, RecursionError, ValueError):
        return None
    return phrase if len(phrase) <= _LONGEST_PHRASE else None


def source_of(node: ast.expr) -> str:
    try:
        text = ast.unparse(node)
    except (RecursionError, ValueError):
        return "…"
    return text if len(text) <= _LONGEST_SOURCE else f"{text[:_LONGEST_SOURCE]}…"


def _shared(name: str, deps: Sequence[str | None]) -> str:
    template = _SHARED.get(name, "")
    needed = template.count("{")
    if template and len(deps) >= needed and all(deps[:needed]):
        return template.format(*deps)
    return f"the rules of {quoted(name)}"


class _Reading:
    def __init__(
        self, constraint: Constraint, function: ast.Lambda, slot: Slot, deps: Sequence[str | None]
    ) -> None:
        self._constraint, self._body, self._deps = constraint, function.body, deps
        type_ = MEMBERS[Flavour.SPEC].get(slot.type.text if slot.type else "", "")
        attribute, is_list = constraint.attribute, "[" in type_
        self._subject, meanings = attribute.lower(), ("length", "i")
        if attribute == "Size":
            self._subject, meanings = "size(d)", ("rank", "d")
        elif attribute == "Value" and type_.startswith("Tensor"):
            self._subject, meanings = "elements", ("its dtype", "its shape")
        elif attribute == "Value" and type_.startswith("Scalar"):
            meanings = ("its dtype", "")
        elif attribute in ("Value", "Rank") and is_list:
            self._subject += "[i]"
        parameters = [each.arg for each in function.args.args]
        self._meanings = dict(zip(parameters, ("deps", *meanings), strict=False))

    def phrase(self) -> str:
        match self._body:
            case ast.IfExp(test, ast.Constant(None), value):
                return f"{self._demand(value)} unless {self._term(test)}"
            case ast.IfExp(test, value, ast.Constant(None)):
                return f"{self._demand(value)} if {self._term(test)}"
            case ast.IfExp(test, value, other):
                return f"{self._demand(value)} if {self._term(test)}, else {self._demand(other)}"
        return self._demand(self._body)

    def _demand(self, node: ast.expr) -> str:
        attribute, suffix = self._constraint.attribute, self._constraint.suffix
        match attribute, suffix, node:
            case "Optional", "Eq" | "Ne", ast.Constant(bool() as flag):
                return "must be None" if flag == (suffix == "Eq") else "must not be None"
            case ("Optional", _, _) | (_, _, ast.Constant(None)):
                raise _UnreadableError
            case "Dtype", "In", ast.Attribute(_, name) if name in _DTYPE_SETS:
                return f"{_DTYPE_SETS[name]} dtype"
            case _, "In", ast.Call(ast.Attribute(_, name), [only], []):
                if phrase := _ALLOWED.get((attribute, name)):
                    return phrase.format(self._term(only))
            case "Size", "In", ast.Call(ast.Attribute(_, name), [shape, rank, index], []) if (
                name in _BROADCASTS and (self._term(rank), self._term(index)) == ("rank", "d")
            ):
                return _BROADCASTS[name].format(self._term(shape))
            case _, "In" | "NotIn", ast.List(items) | ast.Tuple(items):
                node = ast.Set(items)
        return f"{self._subject} {_RELATIONS[suffix]} {self._term(node)}"

    def _term(self, node: ast.expr) -> str:
        match node:
            case ast.Constant(value):
                return repr(value)
            case ast.Name(name) if self._meanings.get(name, "deps") not in ("deps", ""):
                return self._meanings[name]
            case ast.Subscript(ast.Name(name), ast.Constant(int() as at)) if self._meanings.get(
                name
            ) == "deps" and at < len(self._deps):
                if argument := self._deps[at]:
                    return argument
            case ast.Subscript(value, index):
                return f"{self._operand(value)}[{self._term(index)}]"
            case ast.Slice(lower, upper, None):
                return ":".join(self._term(each) if each else "" for each in (lower, upper))
            case ast.Attribute(ast.Name("torch" | "ScalarDtype"), name):
                return name
            case ast.Attribute(ast.Name(), name) if name in _DTYPE_SETS:
                return f"the {_DTYPE_SETS[name]} dtypes"
            case ast.Attribute(value, "dtype" | "shape" as name):
                return f"{self._operand(value)}.{name}"
            case ast.Call(ast.Attribute(value, "dim" | "numel" | "size" as name), given, []):
                return f"{self._operand(value)}.{name}({', '.join(map(self._term, given))})"
            case ast.Call(ast.Name("float"), [ast.Constant("inf" | "-inf" | "nan" as text)]):
                return str(text)
            case ast.Call(ast.Name(name) | ast.Attribute(_, name), given, []):
                if phrase := _CALLS.get((name, len(given))):
                    return phrase.format(*map(self._term, given))
            case ast.ListComp(value, [ast.comprehension(ast.Name(name), pool, tests)]) if (
                name not in (*self._meanings, *self._meanings.values(), *self._deps)
            ):
                self._meanings[name] = name
                conditions = "".join(f" if {self._term(each)}" for each in tests)
                return f"[{self._term(value)} for {name} in {self._term(pool)}{conditions}]"
            case ast.Set(items):
                return f"{{{', '.join(map(self._term, items))}}}"
            case ast.List(items) | ast.Tuple(items):
                return f"[{', '.join(map(self._term, items))}]"
            case ast.UnaryOp(ast.USub() | ast.Not() as sign, value):
                return ("-" if isinstance(sign, ast.USub) else "not ") + self._operand(value)
            case ast.BinOp(left, sign, right) if type(sign) in _SIGNS:
                return f"{self._operand(left)} {_SIGNS[type(sign)]} {self._operand(right)}"
            case ast.Compare(left, [relation], [right]):
                sides = (self._operand(each, ast.BinOp) for each in (left, right))
                return f" {_SIGNS[type(relation)]} ".join(sides)
            case ast.BoolOp(joint, values):
                parts = (self._operand(each, ast.Compare) for each in values)
                return f" {_SIGNS[type(joint)]} ".join(parts)
            case ast.IfExp(test, value, other):
                return f"({self._term(value)} if {self._term(test)} else {self._term(other)})"
        raise _UnreadableError

    def _operand(self, node: ast.expr, *binds_tighter: type[ast.expr]) -> str:
        is_not = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
        is_loose = is_not or isinstance(node, ast.BinOp | ast.BoolOp | ast.Compare)
        term = self._term(node)
        return f"({term})" if is_loose and not isinstance(node, binds_tighter) else term
