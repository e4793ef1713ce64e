"""The places where one version of a Python or C++ file names an operator."""

from __future__ import annotations

from oplens.pytorch.ordinary_code import OrdinaryAnalysis, Reading
from oplens_grammar.text import Buffer
from oplens_grammar.uses.use import Use


class UsesAnalysis(OrdinaryAnalysis):
    dialect_name = "aten-uses"

    def __init__(self, buffer: Buffer, context: Reading, previous: object) -> None:
        super().__init__(buffer, context, previous)
        self.uses: list[Use] = context.found


def is_attribute(use: Use) -> bool:
    """Whether it is written as in `aten.glow.default`, and not in a string or a macro."""
    return use.kind == "python"


def operator_name(use: Use) -> str:
    """As native_functions.yaml spells it. The stem, where all overloads are meant."""
    return use.name if use.overload in (None, "", "default") else f"{use.name}.{use.overload}"
