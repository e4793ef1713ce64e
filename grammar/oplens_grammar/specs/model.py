"""ExecuTorch's `SAMPLE_INPUT` and FACTO's `SpecDB` in one shape. Spans index the whole file.

None stands for what is not written as a literal, and so cannot be known.
"""

from __future__ import annotations

import ast
from enum import Enum
from typing import NamedTuple

from oplens_grammar.text import Span
from oplens_grammar.tokens import Problem, Word


class Flavour(Enum):
    SAMPLE = "SAMPLE_INPUT"
    SPEC = "SpecDB"


class Constraint(NamedTuple):
    """`cp.Rank.Ge(lambda deps: 2)`."""

    attribute: str
    suffix: str
    span: Span
    """Of `cp.Rank.Ge`."""
    function: ast.Lambda | None
    head: Span
    """Of `lambda deps`."""
    lookups: list[tuple[int, Span]]
    """Each `deps[k]` in the function."""


class Slot(NamedTuple):
    """An argument or a return."""

    is_keyword: bool
    head: Span
    """Of the class that is called, such as `InArg`."""
    type: Word | None
    """The member of `ArgType`."""
    name: Word | None
    options: dict[str, ast.expr]
    deps: list[tuple[int, Span]] | None
    constraints: list[Constraint]
    shared_constraints: list[Word]
    """Named lists, such as `DimDefault`."""
    has_computed_constraints: bool


class Description(NamedTuple):
    """What a file says about one operator."""

    flavour: Flavour
    span: Span
    key: Word
    comment: Word | None
    """The signature at the end of the key's line, from its `(`."""
    arguments: list[Slot] | None
    returns: list[Slot] | None

    @property
    def operator(self) -> str:
        """As native_functions.yaml calls it."""
        return self.key.text.removesuffix(".default")


class SpecFile(NamedTuple):
    flavour: Flavour | None
    descriptions: list[Description]
    table: Span | None
    """The whole dict or list."""
    problem: Problem | None = None
