"""A schema as the dispatcher reads it at run time. Spans index the schema string."""

from __future__ import annotations

from typing import NamedTuple

from oplens_grammar.text import Span
from oplens_grammar.tokens import Problem, Word

# The kinds of problem.
MALFORMED = "malformed"
UNKNOWN_TYPE = "unknown type"
ANNOTATION = "annotation"
DEFAULT = "default"
ORDER = "order"
NAME = "name"


class Argument(NamedTuple):
    """An argument, or a return value. The fields it shares with ATen's mean the same."""

    type: str
    """Evenly spaced and without annotations: `Tensor?[]`, `int[2]`, `Dict(str, Tensor)`."""
    base: str
    """The type without `?` and `[]`."""
    annotation: str | None
    """Such as `a!`, and `!` for `Tensor!`."""
    is_write: bool
    name: str | None
    default: str | None
    keyword_only: bool
    span: Span
    type_span: Span
    base_span: Span
    name_span: Span
    """The whole span if there is no name. So is `default_span` if there is no default."""
    default_span: Span

    @property
    def annotated_type(self) -> str:
        if self.annotation is None:
            return self.type
        mark = "!" if self.annotation == "!" else f"({self.annotation})"
        return self.base + mark + self.type[len(self.base) :]

    def __str__(self) -> str:
        name = "" if self.name is None else f" {self.name}"
        return self.annotated_type + name + (f"={self.default}" if self.default else "")


class Schema(NamedTuple):
    text: str
    namespace: Word | None
    name: Word
    """Without namespace and overload. Its text is empty if the string starts with no name."""
    overload: Word | None
    arguments: tuple[Argument, ...] = ()
    returns: tuple[Argument, ...] = ()
    returns_span: Span = Span(0, 0)
    varargs: bool = False
    """The arguments end in `...`."""
    varreturns: bool = False
    name_only: bool = False
    """There is only a name, as in an `impl`, or a `def` whose function gives the schema."""
    complete: bool = False
    """Every argument and return was read. Compare nothing with a schema that is not complete."""
    problems: tuple[Problem, ...] = ()

    @property
    def is_sound(self) -> bool:
        return self.complete and not self.problems

    @property
    def full_name(self) -> str:
        """With the overload and without the namespace: `glow.out`."""
        return f"{self.name.text}.{self.overload.text}" if self.overload else self.name.text

    @property
    def name_span(self) -> Span:
        """The span of `full_name`."""
        return Span(self.name.span.start, (self.overload or self.name).span.end)

    @property
    def positional(self) -> tuple[Argument, ...]:
        return tuple(each for each in self.arguments if not each.keyword_only)

    @property
    def keywords(self) -> tuple[Argument, ...]:
        return tuple(each for each in self.arguments if each.keyword_only)

    def __str__(self) -> str:
        """Evenly spaced, and without the namespace."""
        if self.name_only:
            return self.full_name
        keywords = ["*", *self.keywords] if self.keywords else []
        arguments = [*self.positional, *keywords, *(["..."] if self.varargs else [])]
        returns = [*self.returns, *(["..."] if self.varreturns else [])]
        results = returns[0] if len(returns) == 1 else f"({', '.join(map(str, returns))})"
        return f"{self.full_name}({', '.join(map(str, arguments))}) -> {results}"
