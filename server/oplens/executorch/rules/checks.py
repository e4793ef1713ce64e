"""Runs the rules of a kernel file, among them those of ATen that its generator applies too."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from oplens.aten.rules.entry_checks import ENTRY_CHECKS, check_entry
from oplens.engine.checks import ERROR, Found, Repair, checks_in
from oplens.executorch.rules import aliases, entries, ineffective, kernels, signatures, together
from oplens.executorch.subject import Binding
from oplens_grammar.text import Span

# What torchgen refuses while it reads an entry, and what no compiler would take. The other rules
# are about code that only PyTorch generates.
_VALUE_CODES = frozenset({"NF003", "NF004", "NF005", "NF021"})
_NATIVE_CODES = _VALUE_CODES | {
    f"NF{number:03}"
    for first, last in (
        *((6, 10), (22, 23), (101, 109), (121, 130), (151, 153), (155, 155)),
        *((201, 206), (208, 209), (301, 306), (308, 308), (321, 321)),
    )
    for number in range(first, last + 1)
}
# Custom operators are also registered with PyTorch, by torchgen's own code.
_CUSTOM_CODES = _NATIVE_CODES | {"NF406"}
_FIRST = checks_in(entries)
_LATER = checks_in(kernels, aliases, ineffective, signatures)
_TOGETHER = tuple(each for each in checks_in(together) if each is not together.overridden_kernel)
RULES = tuple(
    sorted(
        [each.rule for each in (*_FIRST, *_LATER, *checks_in(together))]
        + [each.rule for each in ENTRY_CHECKS if each.rule.code in _CUSTOM_CODES],
        key=lambda rule: rule.code,
    )
)


class Checked(NamedTuple):
    binding: Binding
    found: list[Found]


def check(binding: Binding) -> Checked:
    block = binding.entry.block
    if block.parsed.salvaged or not binding.entry.node or binding.entry.node.kind != "mapping":
        binding.faults.add("entry")
        return Checked(binding, [])
    found: list[Found] = []
    for each in (*_FIRST, *_LATER):
        if each is _LATER[0]:
            found += _native_findings(binding)
        if binding.faults.isdisjoint(each.needs) and (findings := each.run(binding)):
            found += [(each.rule, finding) for finding in findings]
            if each.breaks and each.rule.severity is ERROR:
                binding.faults.add(each.breaks)
    # What is wrong with a value that YAML itself refuses has been said.
    refused = [problem.span for problem in block.problems]
    return Checked(binding, [f for f in found if not any(map(f[1].place.span.meets, refused))])


def check_together(bindings: Sequence[Binding]) -> list[Found]:
    readable = [each for each in bindings if "entry" not in each.faults]
    return [(each.rule, finding) for each in _TOGETHER for finding in each.run(readable)]


def _native_findings(binding: Binding) -> list[Found]:
    operator = binding.operator
    is_only_named = binding.setting.is_selection or binding.schema is None
    codes = _CUSTOM_CODES if binding.setting.is_custom else _NATIVE_CODES
    codes = _VALUE_CODES if is_only_named else codes
    found = [each for each in check_entry(operator) if each[0].code in codes]
    if "func" in operator.faults:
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
