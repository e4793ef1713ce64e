"""The rules that hold an entry against its ATen operator."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from oplens.dialects.edge.model import (
    PREFIX,
    Entry,
    by_key,
    has_dtype,
    is_required,
    names_of,
    operator_of,
)
from oplens.engine.edit.repairs import Repairs
from oplens.engine.lint.findings import (
    Finding,
    Found,
    Place,
    Repair,
    correction,
    one_of,
    unknown_word,
)
from oplens.engine.lint.rules import ERROR, WARNING, Rules, rule
from oplens.engine.spelling import closest
from oplens.engine.workspace.derived import derived
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.operators import Operator
from oplens.pytorch.unknown_operators import (
    Guess,
    guess_operator,
    operators_not_checked,
    unknown_operator,
)
from oplens_grammar.aten.schema import Argument
from oplens_grammar.text import Span, line_at
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.draft import Draft
from oplens_grammar.yaml.nodes import Mapping, string


@dataclass
class Inheritance:
    entry: Entry
    operator: Operator | None
    guess: Guess
    """What may be meant, where the operator is unknown."""

    @cached_property
    def names(self) -> dict[str, Argument]:
        """Empty where the operator is unknown, or its signature is broken."""
        schema = self.operator.schema if self.operator else None
        return names_of(schema) if schema and schema.complete else {}

    @cached_property
    def needed(self) -> list[str]:
        """The loader seeks each argument of the first row in all the others."""
        first = by_key(self.entry.rows[0]) if self.entry.rows else {}
        arguments = self.operator.schema.arguments if self.operator else ()
        return [
            name
            for name, each in self.names.items()
            if is_required(each) or (name in first and each in arguments)
        ]

    def lacking(self, row: Mapping) -> dict[str, str | None]:
        """Each with the name in the row that seems to stand for it."""
        written = by_key(row)
        absent: dict[str, str | None] = {name: None for name in self.needed if name not in written}
        strangers = [name for name in written if name not in self.names]
        if len(absent) == len(strangers) == 1:
            return dict.fromkeys(absent, strangers[0])
        for name in strangers if absent else ():
            if guess := closest(name, (each for each in absent if absent[each] is None)):
                absent[guess] = name
        return absent


@rule("ED005", "edge-incomplete-row", ERROR)
def incomplete_row(subject: Inheritance) -> Iterator[Finding]:
    """A row of `type_constraint` leaves out a name that the loader looks for.

    Every row needs each `Tensor`, `Tensor?` and `Tensor[]` argument and return, and each other
    argument that the first row has. A return without a name is `__ret_0`, `__ret_1` and so on.

    Bad:
        #- native_functions.yaml
        - func: glow(Tensor self, Tensor? mask) -> Tensor
        #- edge.yaml
        - inherits: aten::glow
          type_alias: {T0: [Float], T1: [Bool]}
          type_constraint: [{self: T0, __ret_0: T0}]
                             ^^^^

    Good:
        #- native_functions.yaml
        - func: glow(Tensor self, Tensor? mask) -> Tensor
        #- edge.yaml
        - inherits: aten::glow
          type_alias: {T0: [Float], T1: [Bool]}
          type_constraint: [{self: T0, mask: T1, __ret_0: T0}]
    """
    entry = subject.entry
    for row in entry.rows:
        lacking = subject.lacking(row)
        for name, typo in lacking.items():
            if typo is not None:
                place = entry.at(by_key(row)[typo].key)
                message = f"this row needs {quoted(name)}; the operator has no {quoted(typo)}"
                yield correction(place, message, name)
        if absent := [name for name, typo in lacking.items() if typo is None]:
            message = f"this row gives no alias for {one_of(absent)}"
            if not any(is_required(subject.names[name]) for name in absent):
                message += ", though the first row does"
            yield Finding(entry.at_first_key(row), message, repairs=_additions(entry, row, absent))


@rule("ED106", "edge-unknown-operator", WARNING)
def unknown_inherited_operator(subject: Inheritance) -> Iterator[Finding]:
    """`inherits` names no ATen operator, so the entry is never used.

    The operator that was meant then accepts every dtype. The name starts with `aten::`, and has no
    `.default`. Operators of other namespaces are not checked.

    Bad:
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
        #- edge.yaml
        - inherits: aten::glow.default
                    ^^^^^^^^^^^^^^^^^^
          type_alias: {T0: [Float]}
          type_constraint: [{self: T0, __ret_0: T0}]

    Good:
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
        #- edge.yaml
        - inherits: aten::glow
          type_alias: {T0: [Float]}
          type_constraint: [{self: T0, __ret_0: T0}]
    """
    entry = subject.entry
    pair = entry.pairs.get("inherits")
    if subject.operator or pair is None or pair.value.kind in ("list", "mapping"):
        return
    namespace = entry.name.rpartition("::")[0]
    if namespace not in ("", "edge") and sorted(namespace.lower()) != sorted("aten"):
        return

    def renamed(name: str) -> Draft:
        draft, func = entry.draft.rewrite("inherits", name), string(entry.value("func"))
        return draft.rewrite("func", name) if func and func.value == entry.name else draft

    yield unknown_operator(
        entry.at_value(pair),
        entry.name,
        subject.guess,
        spell=lambda name: PREFIX + name,
        effect="the entry is never used",
        rewrite=renamed,
    )


@rule("ED107", "edge-unknown-name", WARNING)
def unknown_name(subject: Inheritance) -> Iterator[Finding]:
    """A row has a name that is no argument or return of the operator, so it constrains nothing.

    Bad:
        #- native_functions.yaml
        - func: glow(Tensor self, Scalar level) -> Tensor
        #- edge.yaml
        - inherits: aten::glow
          type_alias: {T0: [Float]}
          type_constraint: [{self: T0, levle: T0, __ret_0: T0}]
                                       ^^^^^

    Good:
        #- native_functions.yaml
        - func: glow(Tensor self, Scalar level) -> Tensor
        #- edge.yaml
        - inherits: aten::glow
          type_alias: {T0: [Float]}
          type_constraint: [{self: T0, level: T0, __ret_0: T0}]
    """
    entry, names = subject.entry, subject.names
    for row in entry.rows if names else ():
        written, reported = by_key(row), subject.lacking(row).values()
        free = [name for name, each in names.items() if has_dtype(each) and name not in written]
        for name, pair in written.items():
            if name not in names and name not in reported:
                fault = f"{quoted(entry.name)} has no argument or return {quoted(name)}"
                yield unknown_word(entry.at(pair.key), name, fault, free)


@rule("ED108", "edge-operators-not-found", WARNING)
def operators_not_found(entries: Sequence[Entry]) -> Iterator[Finding]:
    """There is no native_functions.yaml to check the entries against.

    It is looked for as it is for a kernel file; see ET043.

    Bad:
        - inherits: aten::glow
          ^^^^^^^^
          type_alias: {T0: [Float]}
          type_constraint: [{self: T0, __ret_0: T0}]

    Good:
        - inherits: aten::glow
          type_alias: {T0: [Float]}
          type_constraint: [{self: T0, __ret_0: T0}]
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
    """
    if first := next((each for each in entries if each.name.startswith(PREFIX)), None):
        yield operators_not_checked(first.at(first.pairs["inherits"].key))


OPERATOR_RULES = Rules(incomplete_row, unknown_inherited_operator, unknown_name)
WITHOUT_OPERATORS = Rules(operators_not_found)


def findings_against(native: NativeAnalysis, entry: Entry) -> list[Found]:
    operator = operator_of(entry.name, native)
    return _checked(entry, operator, Guess() if operator else guess_operator(native, entry.name))


@derived
def _checked(entry: Entry, operator: Operator | None, guess: Guess) -> list[Found]:
    return OPERATOR_RULES.run(Inheritance(entry, operator, guess)) if entry.is_readable else []


def _additions(entry: Entry, row: Mapping, names: list[str]) -> Repairs:
    """Which alias is meant is clear only where the entry has just one."""
    if not row.pairs or not entry.aliases:
        return ()
    text, last = entry.block.text, row.pairs[-1].value
    given = string(row.pairs[0].value)
    alias = given.value if given and given.value in entry.aliases else next(iter(entry.aliases))
    if not alias.isidentifier():
        return ()
    start = row.pairs[0].key.start
    end = last.end if row.flow else line_at(text, last.end).end
    gap = ", " if row.flow else "\n" + " " * (start - line_at(text, start).start)
    edit = Place(entry.block, Span(end, end)), "".join(f"{gap}{name}: {alias}" for name in names)
    title = f"Add {one_of(names, 'and')} as {quoted(alias)}"
    return (Repair(title, (edit,), safe=False, automatic=len(entry.aliases) == 1),)
