"""The small part of a file from which torchgen makes the same headers as from the whole."""

from __future__ import annotations

from collections.abc import Collection

from oplens.engine.edit.yaml_values import plain
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.grouping import Family
from oplens.pytorch.operators import Operator
from oplens_grammar.aten.names import family_of, parse_name
from oplens_grammar.text import BOM


def slice_text(analysis: NativeAnalysis, families: Collection[str]) -> str:
    """The families' entries, with those that they delegate to and those that fix the key order.

    torchgen declares kernels in the order in which their dispatch keys first appear in the file,
    and writes no dispatch header for a key that never appears.
    """
    wanted: set[str] = set()
    waiting = [*families, *_first_users(analysis)]
    while waiting:
        key = waiting.pop()
        if key not in wanted and key in analysis.families:
            wanted.add(key)
            delegates = (each.delegate for each in analysis.families[key].written)
            waiting += [family_of(parse_name(each.value)) for each in delegates if each]
    document = analysis.document
    members = (each for key in wanted for each in analysis.families[key].written)
    blocks = document.in_order({each.entry.block for each in members})
    if not blocks or any(block.parsed.anchors for block in document.blocks):
        return document.text.removeprefix(BOM)
    return "".join(block.text for block in blocks)


def _first_users(analysis: NativeAnalysis) -> set[str]:
    users: dict[str, str] = {}
    families = analysis.families.values()
    generated = (op for each in families for op in each.operators[len(each.written) :])
    # Where no written entry has their key, the generated operators bring it in.
    for operator in (*analysis.all_entries(), *generated):
        for key in operator.kernels:
            users.setdefault(key, operator.family)
    return set(users.values())


def changed_families(old: NativeAnalysis, new: NativeAnalysis) -> set[str]:
    """Those of `new` whose entries mean something else than in `old`."""
    edited = (key for key, family in new.families.items() if old.families.get(key) is not family)
    return {key for key in edited if _values(old.families.get(key)) != _values(new.families[key])}


def _values(family: Family | None) -> list[object]:
    return [plain(each.entry.node) for each in family.written] if family else []


def header_names(operator: Operator) -> list[str]:
    """The files in `ops/` that could be the operator's, the most telling first."""
    root = operator.schema.name.base
    dispatch = [f"{key.lower()}_dispatch" for key in operator.profile.generated_keys]
    return [f"{root}.h", *(f"{root}_{part}.h" for part in ("native", "meta", "ops", *dispatch))]
