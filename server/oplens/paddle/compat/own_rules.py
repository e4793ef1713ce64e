"""The rules that need no operator file."""

import re
from collections.abc import Iterator, Sequence

from oplens.engine.checks import ERROR, WARNING, Finding, Place, one_of, rule, unknown_word
from oplens.paddle.compat.entry import Entry, Fault, members_of, pairs_of
from oplens.paddle.compat.vocabulary import EXTRA_TYPES, KEYS, keys_under
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import string

_ATTRIBUTE = re.compile(r"(?<![\w\[\]])([\w\[\]]+)\s+\w+\s*=\s*(\S+)", re.ASCII)


@rule("PD201", "missing-compat-name", ERROR)
def missing_compat_name(entry: Entry) -> Iterator[Fault]:
    """An entry lacks `op` or one of its names, or has `drop_empty_grad` without `backward`.

    Bad:
        - op : glow ()

    Good:
        - op : glow (old_glow)
    """
    if "op" not in entry.pairs:
        yield Fault(True, Finding(entry.at(members_of(entry.node)[0]), "this entry needs `op`"))
    if (pair := entry.pairs.get("drop_empty_grad")) and "backward" not in entry.pairs:
        message = "`drop_empty_grad` needs `backward`, to say whose outputs these are"
        yield Fault(entry.is_recent, Finding(entry.at(pair.key), message))
    if entry.op and not (entry.op.new.text and entry.op.old.text):
        place = entry.at_value(entry.pairs["op"])
        yield Fault(entry.is_recent, Finding(place, "write `name` or `name (old_name)`"))
    if not all(each.old.text for each in entry.gradients):
        is_read = entry.is_recent and entry.value("extra.attrs") is not None
        place = entry.at_value(entry.pairs["backward"])
        yield Fault(is_read, Finding(place, "a name is missing from this list"))


@rule("PD202", "malformed-extra-attribute", ERROR)
def malformed_extra_attribute(entry: Entry) -> Iterator[Fault]:
    """An extra attribute is not `type name = default`, or has a type that is not supported.

    The generator of 2022 cannot read `int64_t` here. A default ends at its first space.

    Bad:
        - op : glow
          extra :
            attrs : [bool use_lamp]

    Good:
        - op : glow
          extra :
            attrs : [bool use_lamp = false]
    """
    types = [each for each in EXTRA_TYPES if entry.is_recent or "int64_t" not in each]
    for item in members_of(entry.value("extra.attrs")):
        text = string(item)
        found = _ATTRIBUTE.search(text.value) if text else None
        if text is None or found is None:
            yield Fault(True, Finding(entry.at(item), "write `type name = default`"))
        elif found[1] not in types:
            place = Place(entry.block, text.locate(Span(*found.span(1))))
            fault = f"an extra attribute cannot have the type {quoted(found[1])}"
            yield Fault(True, unknown_word(place, found[1], fault, types, f"use {one_of(types)}"))
        elif text.value[found.end() :].strip():
            message = (
                f"the generator stops at the space, and takes {quoted(found[2])} as the default"
            )
            yield Fault(False, Finding(entry.at(item), message))


@rule("PD203", "unknown-compat-key", WARNING)
def unknown_compat_key(entry: Entry) -> Iterator[Fault]:
    """An entry has a key that no generator reads.

    Bad:
        - op : glow
          input : {x : X}

    Good:
        - op : glow
          inputs : {x : X}
    """
    for table, key, pair in entry.keyed():
        known = keys_under(table)
        if key not in known:
            under = f" under `{table.removesuffix('.*')}`" if table else ""
            advice = "it belongs to the entry itself" if key in KEYS else "it has no effect"
            fault = f"unknown key {quoted(key)}{under}"
            yield Fault(False, unknown_word(entry.at(pair.key), key, fault, known, advice))


@rule("PD204", "repeated-compat-entry", WARNING)
def repeated_compat_entry(namesakes: Sequence[Entry]) -> Iterator[Finding]:
    """Two entries for one operator give the same key. Entries that complement each other are fine.

    Bad:
        - op : glow
          inputs : {x : X}
        - op : glow
          inputs : {x : Input}

    Good:
        - op : glow
          inputs : {x : X}
    """
    first: dict[str, Entry] = {}
    for entry in namesakes:
        if entry.op is None or not entry.is_readable:
            continue
        keys = [key for key in entry.pairs if key not in ("op", "backward", "extra")]
        keys += [f"extra.{key}" for key in pairs_of(entry.value("extra"))]
        earlier = [(key, first.setdefault(key, entry)) for key in keys]
        key, other = next((each for each in earlier if each[1] is not entry), ("", entry))
        if key and other.op:
            message = f"{quoted(entry.name)} already has an entry that gives {quoted(key)}"
            related = ((other.at(other.op.new), "the earlier entry"),)
            yield Finding(entry.at(entry.op.new), message, related)
