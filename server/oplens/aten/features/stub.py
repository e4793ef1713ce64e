"""The stub of an operator that is asked for by name."""

from __future__ import annotations

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.lookup import operators_meant
from oplens.aten.stubs import errors_in, first_error, operator_stub
from oplens.engine.errors import UserError
from oplens.engine.features import Stub
from oplens_grammar.tokens import quoted


def stub(analysis: NativeAnalysis, text: str) -> Stub | None:
    """Takes the names that `describe` takes, or a whole signature for that entry alone."""
    name, bracket, _ = text.partition("(")
    meant = operators_meant(analysis, name.strip())
    if found := [each for each in meant if not bracket or each.name == name.rpartition("::")[2]]:
        return operator_stub(analysis, found)
    if errors := errors_in(analysis):
        error = first_error(analysis, errors)
        raise UserError(f"no operator {quoted(name)}, but an error may hide it: {error}")
    return None
