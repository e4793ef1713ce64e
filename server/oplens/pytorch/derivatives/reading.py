"""One table of formulas, as the autograd generator reads it against a signature."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

from oplens.engine.lint.findings import Place
from oplens.pytorch.profiles.model import Profile
from oplens_grammar.aten.derivative import OUTPUTS, DerivativeEntry, Formula, Table
from oplens_grammar.aten.schema import Argument, Schema
from oplens_grammar.text import Span
from oplens_grammar.tokens import Word
from oplens_grammar.yaml.nodes import Node, Scalar, Sequence

GRADIENT_INDEX = re.compile(r"(?<!\w)grads\[(\d{1,9})\]")

# Uses of a tensor for which only that property is kept for the backward pass. As in the
# generator, the dot stands for any character, and the name may be the end of a longer one.
_MEMBER = (
    r"(?:.(?:sym_sizes|sym_blocksize|options|numel|sym_numel|scalar_type|dim|layout|is_conj"
    r"|(?P<strides>sym_strides))\(\)|->sym_sizes\(\)|.sym_size\(-?\w+\))"
)
_WRAPPER = r"(?:zeros_like|to_args_sizes|to_args_sizes_symint|to_args_scalartypes|TensorGeometry)"
_BEFORE_MEMBER = re.compile(f"(?={_MEMBER})")
NON_DIFFERENTIABLE = "non_differentiable"
ELEMENT_WISE, LINEAR = "auto_element_wise", "auto_linear"

_TENSOR_LIST = re.compile(r"Tensor\[.*\]")
_NUMBERED_RESULT = re.compile(r"result(\d{1,9})", re.ASCII)


class Use(NamedTuple):
    """A variable that a backward formula needs saved."""

    name: str
    span: tuple[int, int]
    is_whole: bool
    is_strides: bool = False


@lru_cache(maxsize=2048)
def _word(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")


def find_word(name: str, formula: str) -> re.Match[str] | None:
    return _word(name).search(formula) if name in formula else None


def find_words(name: str, formula: str) -> list[re.Match[str]]:
    return list(_word(name).finditer(formula)) if name in formula else []


def renamed(formula: str, name: str, new: str) -> str:
    """As the generator does it: it misses a use that is one character after the last."""
    return re.sub(rf"(^|\W){re.escape(name)}($|\W)", lambda m: m[1] + new + m[2], formula)


def saved_uses(formula: str, names: Iterable[str]) -> list[Use]:
    uses = []
    members = [found.start() for found in _BEFORE_MEMBER.finditer(formula)]
    for name in names:
        if name not in formula:
            continue
        # Compiling a pattern for every name would take longer than all the rest.
        if f"({name})" in formula or any(formula.endswith(name, 0, at) for at in members):
            for found in _property_of(name).finditer(formula):
                uses.append(Use(name, found.span(), False, bool(found["strides"])))
            formula = _property_of(name).sub(lambda found: "_" * len(found[0]), formula)
            members = [found.start() for found in _BEFORE_MEMBER.finditer(formula)]
        if whole := find_word(name, formula):
            uses.append(Use(name, whole.span(), True))
    return uses


@lru_cache(maxsize=1024)
def _property_of(name: str) -> re.Pattern[str]:
    return re.compile(rf"{re.escape(name)}{_MEMBER}|{_WRAPPER}\({re.escape(name)}\)")


class Reading:
    def __init__(
        self, entry: DerivativeEntry, table: Table, schema: Schema, profile: Profile
    ) -> None:
        self.entry, self.table, self.schema, self.profile = entry, table, schema, profile
        options = schema.tensor_options
        self.arguments = {"options" if a in options else a.name or "": a for a in schema.inputs}
        """By the names that formulas use. The four tensor options are one `options`."""
        self.backward: list[Formula] = []
        self.forward: list[Formula] = []
        self.refused: list[Formula] = []
        """Those that say `non_differentiable`."""
        for formula in table.formulas:
            if formula.names[0].text not in self.arguments:
                self.forward.append(formula)
            elif formula.text.lower().strip() == NON_DIFFERENTIABLE:
                self.refused.append(formula)
            else:
                self.backward.append(formula)
        self.differentiated = {name.text for each in self.backward for name in each.names}
        self.not_differentiable = {name.text for each in self.refused for name in each.names}

    def at(self, part: Node | Word | Span) -> Place:
        return Place(self.entry.block, part if isinstance(part, Span) else part.span)

    def in_formula(self, formula: Formula, span: tuple[int, int]) -> Place:
        return self.at(formula.locate(span))

    @cached_property
    def output_flags(self) -> list[bool] | None:
        """`output_differentiability`. A condition in C++ counts as true."""
        value = self.entry.value(OUTPUTS)
        if not isinstance(value, Sequence) or not (value.items or self.table.pair):
            return None
        return list(map(is_truthy, value.items))

    @cached_property
    def result_names(self) -> list[str]:
        return ["result" if name == "self" else name for name in return_names(self.schema)]

    @cached_property
    def named_gradients(self) -> list[str]:
        flags = self.output_flags or [True] * len(self.schema.returns)
        results = (each for each, flag in zip(self.schema.returns, flags, strict=False) if flag)
        return [f"grad_{each.name}" for each in results if each.name and each.base == "Tensor"]

    @cached_property
    def uses_single_gradient(self) -> bool:
        return any(find_word("grad", each.text) for each in self.backward)

    @cached_property
    def saved(self) -> list[tuple[Formula, Use]]:
        names = [*self.arguments, *self.result_names]
        return [(each, use) for each in self.backward for use in saved_uses(each.text, names)]

    @cached_property
    def with_tangents(self) -> list[str]:
        """The arguments that a forward formula spells with `_t` or `_p`."""
        names = [name for name in self.arguments if name in self.differentiated]
        if self.schema.name.base.startswith("_foreach_"):
            return names
        return [name for name in names if not _TENSOR_LIST.fullmatch(self.arguments[name].type)]

    def results_of(self, formula: Formula) -> list[Argument] | None:
        """Those that a forward formula is for. None if it numbers one that does not exist."""
        names, returns = [each.text for each in formula.names], self.schema.returns
        if named := [each for each in returns if each.name in names]:
            return named
        if names == ["result"]:
            return list(returns) if len(returns) == 1 else None
        numbers = [int(found[1]) for found in map(_NUMBERED_RESULT.fullmatch, names) if found]
        return None if any(n >= len(returns) for n in numbers) else [returns[n] for n in numbers]

    def expanded(self, formula: Formula) -> str:
        """A forward formula, with `auto_element_wise` written out."""
        if formula.text != ELEMENT_WISE or len(self.backward) != 1:
            return formula.text
        name = self.backward[0].names[0].text
        return renamed(
            renamed(self.backward[0].text, "grad", f"{name}_t.conj()"), name, f"{name}_p"
        )

    def uses_a_tangent(self, formula: Formula) -> bool:
        if formula.text in (ELEMENT_WISE, LINEAR):
            return True
        return any(find_word(f"{name}_t", formula.text) for name in self.with_tangents)


def return_names(schema: Schema) -> list[str]:
    """As the generated C++ calls them."""
    if schema.name.inplace:
        return ["self"] * len(schema.returns)
    if schema.outs:
        return [each.name or "" for each in schema.outs[: len(schema.returns)]]
    taken = {each.name for each in schema.arguments}
    return [
        (f"{each.name}_return" if each.name in taken else each.name)
        if each.name
        else ("result" if len(schema.returns) == 1 else f"result{index}")
        for index, each in enumerate(schema.returns)
    ]


def is_truthy(node: Node) -> bool:
    if not isinstance(node, Scalar):
        return bool(node.items if isinstance(node, Sequence) else node.pairs)
    if node.kind == "number":
        return bool(node.value.strip("+-0._"))
    return node.is_true if node.kind == "boolean" else node.kind != "null" and bool(node.value)
