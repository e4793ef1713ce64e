"""The rules that need nothing but the entry."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from oplens.dialects.edge.keys import KEYS
from oplens.dialects.edge.model import DTYPES, Entry, by_key, members_of
from oplens.engine.edit.repairs import by_hand, mend, offer
from oplens.engine.lint.findings import Finding, one_of, replacement, unknown_word
from oplens.engine.lint.key_faults import missing_keys, mistyped_keys, unknown_keys
from oplens.engine.lint.rules import ERROR, WARNING, rule
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml import nodes
from oplens_grammar.yaml.nodes import Mapping, Scalar, describe, string

_BY_TORCH_NAME = {name: dtype for dtype, name in DTYPES.items()}


@rule("ED001", "edge-key-missing", ERROR)
def key_missing(entry: Entry) -> Iterator[Finding]:
    """An entry lacks `inherits`, `type_alias` or `type_constraint`.

    Without `inherits`, importing the Edge dialect fails. Without one of the others, using the
    operator does.

    Bad:
        - func: lamp::glow
          ^^^^
          type_alias: {T0: [Float]}
          type_constraint: [{self: T0, __ret_0: T0}]

    Good:
        - func: lamp::glow
          inherits: lamp::glow
          type_alias: {T0: [Float]}
          type_constraint: [{self: T0, __ret_0: T0}]
    """
    func = string(entry.value("func"))
    for _, key, found in missing_keys(KEYS, entry.block, entry.node):
        if key == "inherits" and func and not found.repairs:
            added = entry.draft.set(key, func.value, after=("func", "namespace"))
            found = found.or_else(mend(f"Inherit from {quoted(func.value)}", added))
        yield found


@rule("ED002", "edge-value-shape", ERROR)
def value_shape(entry: Entry) -> Iterator[Finding]:
    """A value does not have the shape that the loader needs.

    `inherits` is one name, `type_alias` maps each alias to a list of dtypes, and `type_constraint`
    is a list of at least one row, which maps names to aliases.

    Bad:
        - inherits: lamp::glow
          type_alias: {T0: Float}
                           ^^^^^
          type_constraint: [{self: T0, __ret_0: T0}]

    Good:
        - inherits: lamp::glow
          type_alias: {T0: [Float]}
          type_constraint: [{self: T0, __ret_0: T0}]
    """

    def wrong(pair: nodes.Pair, needed: str) -> Finding:
        return Finding(entry.at_value(pair), f"{needed}, but this is {describe(pair.value)}")

    for fault in mistyped_keys(KEYS, entry.block, entry.node):
        yield Finding(entry.at_value(fault.pair), fault.finding.message)
    for alias, pair in entry.aliases.items():
        if members_of(pair.value) is None:
            found = wrong(pair, f"{quoted(alias)} needs a list of dtypes")
            if written := string(pair.value):
                listed = entry.draft.set(alias, [written.value], under="type_alias")
                is_dtype = written.value in DTYPES
                found = found.or_else(mend("Make it a list", listed) if is_dtype else ())
            yield found
    if isinstance(rows := entry.value("type_constraint"), nodes.Sequence):
        if not rows.items:
            yield Finding(entry.at(rows), "`type_constraint` needs at least one row")
        for row in (each for each in rows.items if not isinstance(each, Mapping)):
            message = f"a row maps names to aliases, but this one is {describe(row)}"
            yield Finding(entry.at(row), message)
    for name, pair in entry.cells():
        if not isinstance(pair.value, Scalar) or pair.value.kind == "null":
            yield wrong(pair, f"{quoted(name)} needs one alias from `type_alias`")


@rule("ED003", "edge-unknown-dtype", ERROR)
def unknown_dtype(entry: Entry) -> Iterator[Finding]:
    """An alias lists a dtype that the Edge dialect does not have.

    The dtypes are Bool, Byte, Char, Short, Int, Long, Half, BFloat16, Float, Double, UInt16,
    ComplexFloat and ComplexDouble. An alias that no row uses is read too.

    Bad:
        - inherits: lamp::glow
          type_alias: {T0: [float32]}
                            ^^^^^^^
          type_constraint: [{self: T0, __ret_0: T0}]

    Good:
        - inherits: lamp::glow
          type_alias: {T0: [Float]}
          type_constraint: [{self: T0, __ret_0: T0}]
    """
    for pair in entry.aliases.values():
        for member in members_of(pair.value) or ():
            place, word = entry.at(member), string(member)
            if word is None:
                yield Finding(place, f"expected a dtype, but this is {describe(member)}")
            elif word.value not in DTYPES:
                fault = f"the Edge dialect has no dtype {quoted(word.value)}"
                meant = _BY_TORCH_NAME.get(word.value.lower().removeprefix("torch."), word.value)
                yield unknown_word(place, meant, fault, DTYPES, f"use {one_of(DTYPES)}")


@rule("ED004", "edge-undefined-alias", ERROR)
def undefined_alias(entry: Entry) -> Iterator[Finding]:
    """A row uses an alias that the entry's `type_alias` does not define.

    Bad:
        - inherits: lamp::glow
          type_alias: {T0: [Float]}
          type_constraint: [{self: T0, __ret_0: T1}]
                                                ^^

    Good:
        - inherits: lamp::glow
          type_alias: {T0: [Float]}
          type_constraint: [{self: T0, __ret_0: T0}]
    """
    if not isinstance(entry.value("type_alias"), Mapping):
        return
    for _, pair in entry.cells():
        alias = pair.value
        if isinstance(alias, Scalar) and alias.kind != "null" and alias.value not in entry.aliases:
            place, fault = entry.at(alias), f"`type_alias` does not define {quoted(alias.value)}"
            if alias.value in DTYPES:
                yield Finding(place, f"{fault}; a row takes an alias, never a dtype")
            else:
                choices = (replacement(place, each, safe=False) for each in list(entry.aliases)[:8])
                is_clear = len(entry.aliases) == 1
                repairs = tuple(each._replace(automatic=is_clear) for each in choices)
                yield Finding(place, fault, repairs=repairs)


@rule("ED101", "edge-unknown-key", WARNING)
def unknown_key(entry: Entry) -> Iterator[Finding]:
    """An entry has a key that the loader never reads.

    Bad:
        - inherits: lamp::glow
          namspace: edge
          ^^^^^^^^
          type_alias: {T0: [Float]}
          type_constraint: [{self: T0, __ret_0: T0}]

    Good:
        - inherits: lamp::glow
          namespace: edge
          type_alias: {T0: [Float]}
          type_constraint: [{self: T0, __ret_0: T0}]
    """
    for _, key, found in unknown_keys(KEYS, entry.block, entry.node):
        yield found.or_else(offer("Remove the key", entry.draft.remove(key)))


@rule("ED102", "edge-label-differs", WARNING)
def label_differs(entry: Entry) -> Iterator[Finding]:
    """`func` differs from `inherits`, or `namespace` is not `edge`.

    The loader reads neither, so the entry constrains the operator in `inherits` whatever they say.

    Bad:
        - func: lamp::shimmer
                ^^^^^^^^^^^^^
          inherits: lamp::glow
          type_alias: {T0: [Float]}
          type_constraint: [{self: T0, __ret_0: T0}]

    Good:
        - func: lamp::glow
          inherits: lamp::glow
          type_alias: {T0: [Float]}
          type_constraint: [{self: T0, __ret_0: T0}]
    """
    for key, expected in (("func", entry.name), ("namespace", "edge")):
        written = string(entry.value(key))
        if key not in entry.pairs or not expected or (written and written.value == expected):
            continue
        place = entry.at_value(entry.pairs[key])
        repairs = mend(f"Change to {quoted(expected)}", entry.draft.rewrite(key, expected))
        if key == "namespace":
            yield Finding(place, "`namespace` is ignored: it is always `edge`", repairs=repairs)
            continue
        if written:
            other = entry.draft.rewrite("inherits", written.value)
            # Either of the two may be the slip.
            repairs = by_hand(repairs) + offer(f"Inherit from {quoted(written.value)}", other)
        message = f"`func` is ignored: the entry constrains {quoted(expected)}, which it inherits"
        yield Finding(place, message, repairs=repairs)


@rule("ED103", "edge-repeated-operator", WARNING)
def repeated_operator(entries: Sequence[Entry]) -> Iterator[Finding]:
    """Several entries inherit from one operator, and all but the last are ignored.

    Bad:
        - inherits: lamp::glow
                    ^^^^^^^^^^
          type_alias: {T0: [Float]}
          type_constraint: [{self: T0, __ret_0: T0}]
        - inherits: lamp::glow
          type_alias: {T0: [Half]}
          type_constraint: [{self: T0, __ret_0: T0}]

    Good:
        - inherits: lamp::glow
          type_alias: {T0: [Float, Half]}
          type_constraint: [{self: T0, __ret_0: T0}]
    """
    places = [each.at(each.inherits) for each in entries if each.inherits]
    message = f"this entry is ignored, as a later one also inherits {quoted(entries[0].name)}"
    for place in places[:-1]:
        yield Finding(place, message, ((places[-1], "the entry that counts"),))


@rule("ED104", "edge-repeated-value", WARNING)
def repeated_value(entry: Entry) -> Iterator[Finding]:
    """An alias lists a dtype twice, or an entry has the same row twice.

    Bad:
        - inherits: lamp::glow
          type_alias: {T0: [Float, Float]}
                                   ^^^^^
          type_constraint: [{self: T0, __ret_0: T0}]

    Good:
        - inherits: lamp::glow
          type_alias: {T0: [Float]}
          type_constraint: [{self: T0, __ret_0: T0}]
    """
    for alias, pair in entry.aliases.items():
        seen: set[object] = set()
        for index, member in enumerate(members_of(pair.value) or ()):
            if isinstance(member, Scalar) and member.value in DTYPES:
                if member.value in seen:
                    without = entry.draft.remove("type_alias", alias, index)
                    message = f"{quoted(alias)} already lists {quoted(member.value)}"
                    repairs = mend("Remove the repeat", without, safe=True)
                    yield Finding(entry.at(member), message, repairs=repairs)
                seen.add(member.value)
    rows, seen = entry.value("type_constraint"), set()
    for index, row in enumerate(rows.items if isinstance(rows, nodes.Sequence) else ()):
        cells = {(k, p.value.value) for k, p in by_key(row).items() if isinstance(p.value, Scalar)}
        if isinstance(row, Mapping) and len(cells) == len(row.pairs):
            if frozenset(cells) in seen:
                without = entry.draft.remove("type_constraint", index)
                repairs = mend("Remove the repeat", without, safe=True)
                yield Finding(entry.at_first_key(row), "an earlier row says the same", (), repairs)
            seen.add(frozenset(cells))


@rule("ED105", "edge-empty-alias", WARNING)
def empty_alias(entry: Entry) -> Iterator[Finding]:
    """An alias lists no dtype, so no tensor can match it.

    Bad:
        - inherits: lamp::glow
          type_alias: {T0: []}
                       ^^
          type_constraint: [{self: T0, __ret_0: T0}]

    Good:
        - inherits: lamp::glow
          type_alias: {T0: [Float]}
          type_constraint: [{self: T0, __ret_0: T0}]
    """
    for alias, pair in entry.aliases.items():
        if members_of(pair.value) == []:
            yield Finding(entry.at(pair.key), f"{quoted(alias)} permits no dtype at all")
