"""The small part of a file from which torchgen makes the same headers as from the whole."""

from __future__ import annotations

from collections.abc import Collection

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.grouping import Family
from oplens.aten.operators import Operator
from oplens.engine.meaning import digest, plain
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
    for operator in analysis.all_entries():
        for key in operator.kernels:
            users.setdefault(key, operator.family)
    # Where no written entry has their key, the generated operators bring it in.
    for family in analysis.families.values():
        for operator in family.operators[len(family.written) :]:
            for key in operator.kernels:
                users.setdefault(key, operator.family)
    return set(users.values())


def changed_families(old: NativeAnalysis, new: NativeAnalysis) -> set[str]:
    """Those of `new` whose entries mean something else than in `old`."""
    return {
        key
        for key, family in new.families.items()
        if key not in old.families or not _mean_the_same(old.families[key], family)
    }


def _mean_the_same(old: Family, new: Family) -> bool:
    return old is new or _values(old) == _values(new)


def _values(family: Family) -> list[object]:
    return [plain(each.entry.node) for each in family.written]


def meaning(analysis: NativeAnalysis) -> str:
    return digest(analysis.document)


def header_names(operator: Operator) -> list[str]:
    """The files in `ops/` that could be the operator's, the most telling first."""
    root = operator.schema.name.base
    dispatch = [f"{key.lower()}_dispatch" for key in operator.profile.generated_keys]
    return [f"{root}.h", *(f"{root}_{part}.h" for part in ("native", "meta", "ops", *dispatch))]
