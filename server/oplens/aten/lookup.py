"""The operators that a user means by a name."""

from __future__ import annotations

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.grouping import Family
from oplens.aten.operators import Operator
from oplens.engine.errors import UserError
from oplens.engine.spelling import closest
from oplens_grammar.aten.names import family_of, parse_name
from oplens_grammar.tokens import quoted


def operator_named(analysis: NativeAnalysis, name: str) -> Operator | None:
    """By its exact name. Those from `autogen` count."""
    family = analysis.families.get(family_of(parse_name(name)))
    if family is None:
        return None
    return family.entry_named(name) or next((o for o in family.operators if o.name == name), None)


def operator_names(analysis: NativeAnalysis) -> set[str]:
    families = analysis.families.values()
    return {each.name for family in families for each in (*family.written, *family.operators)}


def overloads(family: Family, stem: str) -> list[Operator]:
    """The written ones in the order of the file, then those from `autogen`."""
    generated = [each for each in family.operators if each.source]
    return [each for each in (*family.written, *generated) if each.schema.name.stem == stem]


def operators_meant(analysis: NativeAnalysis, name: str) -> list[Operator]:
    """`glow` stands for all its overloads; `glow.default`, as in Python, for the unnamed one.

    Raises UserError for a near miss.
    """
    namespace, _, bare = name.removeprefix("torch.ops.").rpartition("::")
    found = _spelt(analysis, bare) or _spelt(analysis, bare.removeprefix("aten."))
    found = [each for each in found if namespace in ("", each.schema.namespace or "aten")]
    if not found:
        names = operator_names(analysis)
        if guess := closest(bare, names | {each.partition(".")[0] for each in names}):
            raise UserError(f"no operator {quoted(name)}; did you mean {quoted(guess)}?")
    return found


def _spelt(analysis: NativeAnalysis, text: str) -> list[Operator]:
    name = parse_name(text)
    family = analysis.families.get(family_of(name))
    found = overloads(family, name.stem) if family and name.stem else []
    if not name.overload:
        return found
    exact = [each for each in found if each.name == text]
    return exact or [each for each in found if f"{each.name}.default" == text]
