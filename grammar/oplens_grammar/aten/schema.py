"""An operator signature. Types and annotations are their own text; spans index the signature."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from oplens_grammar.text import Span
from oplens_grammar.tokens import Problem

TENSOR_OPTIONS = {
    "dtype": "ScalarType",
    "layout": "Layout",
    "device": "Device",
    "pin_memory": "bool",
}


class Kind(str, Enum):
    FUNCTIONAL = "functional"
    INPLACE = "in-place"
    MUTABLE = "mutable"
    OUT = "out"
    SCRATCH = "scratch"


class Argument(NamedTuple):
    """An argument, or a return value."""

    type: str
    """Without its annotation, such as `Tensor[]`."""
    base: str
    """The type without `?` and `[]`."""
    annotation: str | None
    is_write: bool
    name: str | None
    default: str | None
    start: int
    end: int
    type_end: int
    name_start: int

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    @property
    def base_span(self) -> Span:
        return Span(self.start, self.start + len(self.base))

    @property
    def type_span(self) -> Span:
        return Span(self.start, self.type_end)

    @property
    def annotation_span(self) -> Span:
        start = self.start + len(self.base) + 1
        return Span(start, start + len(self.annotation)) if self.annotation else self.type_span

    @property
    def name_span(self) -> Span:
        return Span(self.name_start, self.name_start + len(self.name)) if self.name else self.span

    @property
    def default_span(self) -> Span:
        return Span(self.end - len(self.default), self.end) if self.default else self.span

    @property
    def annotated_type(self) -> str:
        if self.annotation is None:
            return self.type
        return f"{self.base}({self.annotation}){self.type[len(self.base) :]}"

    def with_annotation(self, annotation: str | None) -> Argument:
        return self._replace(annotation=annotation, is_write="!" in (annotation or ""))

    def __str__(self) -> str:
        name = "" if self.name is None else f" {self.name}"
        return self.annotated_type + name + (f"={self.default}" if self.default else "")


class Name(NamedTuple):
    """An operator's name, such as `glow_.Tensor`."""

    text: str
    stem: str
    """Without the overload: `glow_`."""
    overload: str
    base: str
    """Without any in-place underscore, double underscores or `_functional`: `glow`."""
    inplace: bool
    dunder: bool
    cpp_suffix: str = ""
    """What C++ adds to the stem because of the overload. Only PyTorch 1.12 adds anything."""

    @property
    def has_functional_suffix(self) -> bool:
        return self.stem.endswith("_functional")

    @property
    def out_of_place_stem(self) -> str:
        return f"__{self.base}__" if self.dunder else self.base


@dataclass(slots=True, eq=False)
class Schema:
    text: str
    namespace: str
    name: Name
    name_start: int
    tail: str
    """The text after the name."""
    positional: tuple[Argument, ...]
    keywords: tuple[Argument, ...]
    """The keyword-only arguments before the first out argument."""
    outs: tuple[Argument, ...]
    arguments: tuple[Argument, ...]
    """All three, in order."""
    returns: tuple[Argument, ...]
    returns_start: int
    self_argument: Argument | None
    tensor_options: tuple[Argument, ...]
    kind: Kind
    problems: tuple[Problem, ...]
    complete: bool
    """No argument or return had to be dropped or guessed at."""

    @property
    def name_span(self) -> Span:
        return Span(self.name_start, self.name_start + len(self.name.text))

    @property
    def returns_span(self) -> Span:
        return Span(self.returns_start, len(self.text))

    @property
    def inputs(self) -> tuple[Argument, ...]:
        return self.positional + self.keywords

    @property
    def after_self(self) -> tuple[Argument, ...]:
        """The positional arguments after `self`; all of them if there is none."""
        if self.self_argument is None:
            return self.positional
        return self.positional[self.positional.index(self.self_argument) + 1 :]

    @property
    def has_symint(self) -> bool:
        return any(argument.base == "SymInt" for argument in self.inputs)

    @property
    def has_tensor_input(self) -> bool:
        if self.positional and self.positional[0].base == "Tensor":
            return True
        return any(argument.base == "Tensor" for argument in self.inputs)

    @property
    def returns_tensor(self) -> bool:
        return any(result.base == "Tensor" for result in self.returns)

    @property
    def cpp_name(self) -> str:
        return f"{self.name.stem}_out" if self.outs else self.name.stem + self.name.cpp_suffix

    def __str__(self) -> str:
        return signature_text(
            self.name.text, self.positional, self.keywords + self.outs, self.returns
        )


def signature_text(
    name: str,
    positional: tuple[Argument, ...],
    keywords: tuple[Argument, ...],
    returns: tuple[Argument, ...],
) -> str:
    """A signature in the one spelling that torchgen accepts."""
    pieces = [*map(str, positional), *(["*"] if keywords else []), *map(str, keywords)]
    results = ", ".join(map(str, returns))
    return f"{name}({', '.join(pieces)}) -> {results if len(returns) == 1 else f'({results})'}"


def element(type_: str) -> str:
    """`int[]` for `int[]?`, and `int` for `int[2]`. A base type is its own element."""
    if type_.endswith("]"):
        return type_[: type_.rindex("[")]
    return type_.removesuffix("?")


def list_size(type_: str) -> str:
    """`2` for `int[2]`, and nothing for `int[]`."""
    return type_[type_.rindex("[") + 1 : -1]
