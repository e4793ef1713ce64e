"""A first entry in derivatives.yaml, for an operator whose backward would fail without one."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from oplens.dialects.derivatives.analysis import CheckedDerivatives, formula_findings
from oplens.engine.edit.edits import applied
from oplens.engine.edit.renaming import is_installed
from oplens.engine.edit.repairs import appended_entry
from oplens.engine.lint.diagnostics import Edit, Fix
from oplens.engine.lint.rules import ERROR
from oplens.engine.workspace.workspace import Workspace
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.derivatives.analysis import DerivativesAnalysis
from oplens.pytorch.derivatives.pairing import Pairing, unqualified
from oplens.pytorch.ide.derivative_section import derivative_of
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.lookup import operator_named
from oplens.pytorch.operators import Operator
from oplens_grammar.text import Buffer


def needs_entry(pairing: Pairing, operator: Operator) -> bool:
    """It has kernels and something to differentiate, and no entry serves it."""
    schema, profile = operator.schema, operator.profile
    return (
        schema.complete
        and operator.is_abstract
        and not schema.outs
        and schema.has_tensor_input
        and schema.returns_tensor
        and schema.cpp_name not in profile.manual_autograd
        and profile.no_derivative_needed.isdisjoint((schema.name.base, schema.cpp_name))
        and pairing.serving(operator) is None
    )


def skeleton_fixes(name: str, path: Path, workspace: Workspace) -> Iterator[Fix]:
    """For an operator of the native_functions.yaml at `path`."""
    file = NativeFile(workspace.read(path, NativeAnalysis), path, workspace)
    operator = operator_named(file.analysis, name)
    group = file.analysis.group_of(operator) if operator else None
    if operator is None or group is None or group.faults:
        return
    # The variants borrow from the functional operator, so the entry is best written for it.
    if group.functional and not group.functional.source:
        operator = group.functional
    found = derivative_of(file, operator)
    if found is None or found.entry:
        return
    if is_installed(found.path) or found.path.parts[-4:-2] == ("torchgen", "packaged"):
        return
    if not needs_entry(found.analysis.pairing(operator.family, file.analysis), operator):
        return
    edit = appended_entry(found.analysis.document, _entry_for(operator))
    if edit and _is_accepted(file, operator, found.analysis, edit):
        title = f"Add an entry for `{operator.name}` to `{found.path.name}`"
        yield Fix(title, (edit._replace(path=found.path),), safe=False, automatic=False)


def _entry_for(operator: Operator) -> dict[str, str]:
    """Each formula raises until it is written, so that no gradient is silently wrong."""
    entry = {"name": unqualified(operator)}
    for argument in operator.schema.inputs:
        if argument.base == "Tensor" and argument.name and argument.name not in entry:
            helper = "not_implemented_list" if "[" in argument.type else "not_implemented"
            entry[argument.name] = f'{helper}("{operator.name}")'
    return entry


def _is_accepted(
    file: NativeFile, operator: Operator, before: DerivativesAnalysis, edit: Edit
) -> bool:
    after = CheckedDerivatives(Buffer(applied(before.buffer.text, [edit])), before.context, before)
    pairing = after.pairing(operator.family, file.analysis)
    if pairing.is_reliable and any(pairing.composites_with_formulas()):
        return False
    found = formula_findings(pairing)
    served = pairing.serving(operator)
    is_sound = any(each.is_sound for each in pairing.entries if served and each is served.entry)
    return is_sound and all(rule.severity is not ERROR for rule, _ in found)
