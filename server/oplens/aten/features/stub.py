"""The stub of an operator that is asked for by name."""

from __future__ import annotations

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.features.hover import _named, _names
from oplens.aten.stubs import errors_in, first_error, operator_stub
from oplens.engine.errors import UserError
from oplens.engine.features import Stub
from oplens.engine.spelling import closest
from oplens_grammar.tokens import quoted


def stub(analysis: NativeAnalysis, text: str) -> Stub | None:
    """Takes the names that `describe` takes, or a whole signature for that entry alone."""
    name, bracket, _ = text.partition("(")
    namespace, _, bare = name.strip().removeprefix("torch.ops.").rpartition("::")
    found = _named(analysis, bare) or _named(analysis, bare.removeprefix("aten."))
    found = [
        each
        for each in found
        if namespace in ("", each.schema.namespace or "aten") and (not bracket or each.name == bare)
    ]
    if found:
        return operator_stub(analysis, found)
    if guess := closest(bare, _names(analysis)):
        raise UserError(f"no operator {quoted(name)}; did you mean {quoted(guess)}?")
    if errors := errors_in(analysis):
        error = first_error(analysis, errors)
        raise UserError(f"no operator {quoted(name)}, but an error may hide it: {error}")
    return None
