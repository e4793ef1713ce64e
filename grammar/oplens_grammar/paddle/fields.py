"""What the strings of an entry hold. Spans are the entry's, also across lines."""

from __future__ import annotations

from typing import NamedTuple

from oplens_grammar.text import Span
from oplens_grammar.tokens import Word

TENSOR_TYPES = ("Tensor", "Tensor[]")


class Parameter(NamedTuple):
    type: Word
    name: Word
    default: Word | None
    span: Span

    @property
    def is_input(self) -> bool:
        """A tensor. Any other parameter is an attribute."""
        return self.type.text in TENSOR_TYPES


class Output(NamedTuple):
    type: Word
    written_name: Word | None
    marker: Word | None
    """Such as `@StringTensor`."""
    size: Word | None
    span: Span

    @property
    def name(self) -> Word:
        return self.written_name or Word("out", self.type.span)


class Signature(NamedTuple):
    """Of an entry itself, or as a `forward` line repeats it."""

    name: Word | None
    parameters: list[Parameter]
    outputs: list[Output]
    is_complete: bool
    """No parameter or output had to be dropped."""

    @property
    def inputs(self) -> list[Parameter]:
        return [each for each in self.parameters if each.is_input]

    @property
    def attributes(self) -> list[Parameter]:
        return [each for each in self.parameters if not each.is_input]


class Alias(NamedTuple):
    """One pair of `inplace` or `view`."""

    input: Word
    output: Word


class Call(NamedTuple):
    """`invoke` or `composite`."""

    function: Word
    arguments: list[Word]


class Kernel(NamedTuple):
    name: Word
    inputs: list[Word] | None
    """The storage kinds; None without braces. Likewise `outputs`."""
    outputs: list[Word] | None
