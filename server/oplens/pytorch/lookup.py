"""The operators that a user means by a name."""

from __future__ import annotations

from typing import NamedTuple

from oplens.engine.errors import UserError
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.grouping import Family
from oplens.pytorch.operators import Operator
from oplens_grammar.aten.names import family_of, parse_name
from oplens_grammar.tokens import quoted


def operator_named(analysis: NativeAnalysis, name: str) -> Operator | None:
    """By its exact name. Those from `autogen` count."""
    family = analysis.families.get(family_of(parse_name(name)))
    if family is None:
        return None
    return family.entry_named(name) or next((o for o in family.operators if o.name == name), None)


def qualified_name(operator: Operator) -> str:
    return f"{operator.schema.namespace or 'aten'}::{operator.name}"


def names_in(family: Family) -> set[str]:
    return {each.name for each in (*family.written, *family.operators)}


def overloads(family: Family, stem: str) -> list[Operator]:
    """The written ones in the order of the file, then those from `autogen`."""
    generated = [each for each in family.operators if each.source]
    return [each for each in (*family.written, *generated) if each.schema.name.stem == stem]


class AskedName(NamedTuple):
    """A name as `show` and `stub` take it.

    `glow` stands for all its overloads, `glow.default`, as in Python, for the unnamed one, and a
    whole signature for its own operator alone.
    """

    namespace: str
    name: str
    is_exact: bool

    @classmethod
    def parse(cls, text: str) -> AskedName:
        written, bracket, _ = text.partition("(")
        namespace, _, name = written.strip().removeprefix("torch.ops.").rpartition("::")
        return cls(namespace, name.removeprefix("aten."), is_exact=bool(bracket))

    def means(self, namespace: str, name: str) -> bool:
        spellings = (name,) if self.is_exact else spellings_of(name)
        return self.namespace in ("", namespace) and self.name in spellings


def spellings_of(name: str) -> tuple[str, str]:
    stem, dot, _ = name.partition(".")
    return name, stem if dot else f"{name}.default"


def near_miss(text: str, guess: str) -> UserError:
    return UserError(f"no operator {quoted(text)}; did you mean {quoted(guess)}?")


def operators_meant(analysis: NativeAnalysis, text: str) -> list[Operator]:
    """The operators that an `AskedName` stands for. Raises UserError for a near miss."""
    asked = AskedName.parse(text)
    name = parse_name(asked.name)
    family = analysis.families.get(family_of(name))
    namesakes = overloads(family, name.stem) if family and name.stem else []
    found = [each for each in namesakes if asked.means(each.schema.namespace or "aten", each.name)]
    if not found and (guess := analysis.speller(_names_and_stems_in).closest(asked.name)):
        raise near_miss(text, guess)
    return found


def _names_and_stems_in(family: Family) -> set[str]:
    return {each for name in names_in(family) for each in (name, name.partition(".")[0])}
