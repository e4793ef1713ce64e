"""The rules of a kernel file, among them those of ATen that its generator applies too."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from oplens.dialects.executorch.model import (
    Binding,
    KernelAnalysis,
    KernelFile,
    Setting,
    setting_of,
)
from oplens.dialects.executorch.rules import (
    across_entries,
    aliases,
    entries,
    ineffective,
    kernels,
    signatures,
    sources,
)
from oplens.engine.lint.diagnostics import Rule
from oplens.engine.lint.findings import Found, Repair
from oplens.engine.lint.rules import ERROR, Rules
from oplens.engine.workspace.derived import derived
from oplens.engine.workspace.workspace import File
from oplens.pytorch.rules.entry_checks import ENTRY_RULES
from oplens_grammar.executorch.kernel_entry import KernelEntry
from oplens_grammar.text import Span, meets_any
from oplens_grammar.yaml.nodes import Mapping


def _aten_rules(names: str) -> frozenset[Rule]:
    by_name = {rule.name: rule for rule in ENTRY_RULES.rules}
    return frozenset(by_name[name] for name in names.split())


_OF_VALUES = _aten_rules("wrong-value-kind unknown-variant unknown-device-check unknown-tag")
# What torchgen refuses while it reads an entry, and what no compiler would take. ATen's other
# rules are about code that only PyTorch generates.
_OF_OPERATORS = _OF_VALUES | _aten_rules("""
    foreach-device-check out-as-method method-in-module no-default-to-drop const-ref-on-out
    random-without-tag inplace-view-tag
    malformed-signature signature-spacing invalid-annotation unknown-type invalid-operator-name
    space-in-default repeated-tensor-options python-keyword-argument invalid-autogen-name
    inplace-with-out argument-after-out mutable-before-self inplace-self-not-written inplace-return
    out-return unmatched-mutable-return mixed-returns tensor-options-with-mutation
    functional-overload-mutates
    invalid-identifier invalid-argument-name repeated-argument default-does-not-fit
    unknown-dispatch-key missing-kernel-name manual-with-kernels competing-composites
    needless-dispatch implicit-factory repeated-dispatch-key invalid-kernel-name
    structured-on-non-out delegate-on-out structured-without-guard needs-structured
    needless-namespace kernel-conflicts-with-structured invalid-precomputed invalid-ufunc-loop
""")
# Custom operators are also registered with PyTorch, by torchgen's own code.
_OF_CUSTOM_OPERATORS = _OF_OPERATORS | _aten_rules("mutable-optional-tensor")

_ENTRY_RULES: Rules[Binding] = Rules(
    entries, kernels, aliases, ineffective, signatures, parts=["func"]
)
_FILE_RULES: Rules[KernelFile] = Rules(across_entries, sources)
RULES: tuple[Rules[Any] | Rule, ...] = (_ENTRY_RULES, _FILE_RULES, *_OF_CUSTOM_OPERATORS)


def findings_in(file: File[KernelAnalysis]) -> Iterator[Found]:
    setting, readable = setting_of(file), []
    for entry in file.analysis.all_entries():
        if not isinstance(entry.node, Mapping) or entry.block.parsed.salvaged:
            continue
        binding = Binding(entry, setting)
        found, binding.faults = _checked(entry, setting)
        readable.append(binding)
        yield from found
    yield from _FILE_RULES.run(
        KernelFile(file.path, file.workspace, file.analysis, setting, readable)
    )


@derived
def _checked(entry: KernelEntry, setting: Setting) -> tuple[list[Found], set[str]]:
    """The entry's findings, and its parts that are in error."""
    binding = Binding(entry, setting)
    # ATen's rules come first, since they tell whether the signature can be trusted.
    found = [*_aten_findings(binding), *_ENTRY_RULES.run(binding)]
    # What is wrong with a value that YAML itself refuses has been said.
    is_refused = meets_any(problem.span for problem in entry.block.problems)
    return [each for each in found if not is_refused(each[1].place.span)], binding.faults


def _aten_findings(binding: Binding) -> list[Found]:
    shared = _OF_CUSTOM_OPERATORS if binding.setting.is_custom else _OF_OPERATORS
    if binding.setting.is_selection or binding.schema is None:
        shared = _OF_VALUES
    found = [each for each in ENTRY_RULES.run(binding.operator) if each[0] in shared]
    if "func" in binding.operator.faults:
        binding.faults.add("func")
    if binding.entry.op is None:
        return found
    # A borrowed schema is not the author's to mend.
    name = binding.at_name.span
    return [
        (rule, finding._replace(repairs=tuple(r for r in finding.repairs if _spares(r, name))))
        for rule, finding in found
        if rule.severity is ERROR or finding.place.span != name
    ]


def _spares(repair: Repair, name: Span) -> bool:
    return not any(place.span == name or "func:" in text for place, text in repair.edits)
