"""The rules that need no operator file."""

import re
from collections.abc import Iterator, Sequence

from oplens.dialects.paddle_compat.keys import COMPAT_KEYS, EXTRA_TYPES
from oplens.dialects.paddle_compat.model import Entry, members_of, refused_if
from oplens.engine.lint.findings import Finding, Place, one_of, unknown_word
from oplens.engine.lint.key_faults import unknown_keys
from oplens.engine.lint.rules import ERROR, WARNING, rule
from oplens_grammar.paddle.entry import pairs_of
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import string

_ATTRIBUTE = re.compile(r"(?<![\w\[\]])([\w\[\]]+)\s+\w+\s*=\s*(\S+)", re.ASCII)


@rule("PD201", "missing-compat-name", ERROR)
def missing_compat_name(entry: Entry) -> Iterator[Finding]:
    """An entry lacks `op` or one of its names, or has `drop_empty_grad` without `backward`.

    Bad:
        - op : glow ()
               ^^^^^^^

    Good:
        - op : glow (old_glow)
    """
    if "op" not in entry.pairs:
        yield Finding(entry.at(members_of(entry.node)[0]), "this entry needs `op`")
    if (pair := entry.pairs.get("drop_empty_grad")) and "backward" not in entry.pairs:
        message = "`drop_empty_grad` needs `backward`, to say whose outputs these are"
        yield refused_if(entry.is_recent, Finding(entry.at(pair.key), message))
    if entry.op and not (entry.op.new.text and entry.op.old.text):
        place = entry.at_value(entry.pairs["op"])
        yield refused_if(entry.is_recent, Finding(place, "write `name` or `name (old_name)`"))
    if not all(each.old.text for each in entry.gradients):
        is_read = entry.is_recent and entry.value("extra.attrs") is not None
        place = entry.at_value(entry.pairs["backward"])
        yield refused_if(is_read, Finding(place, "a name is missing from this list"))


@rule("PD202", "malformed-extra-attribute", ERROR)
def malformed_extra_attribute(entry: Entry) -> Iterator[Finding]:
    """An extra attribute is not `type name = default`, or has a type that is not supported.

    A default ends at its first space.

    Bad:
        - op : glow
          extra :
            attrs : [bool use_lamp]
                     ^^^^^^^^^^^^^

    Good:
        - op : glow
          extra :
            attrs : [bool use_lamp = false]
    """
    for item in members_of(entry.value("extra.attrs")):
        text = string(item)
        found = _ATTRIBUTE.search(text.value) if text else None
        if text is None or found is None:
            yield Finding(entry.at(item), "write `type name = default`")
        elif found[1] not in EXTRA_TYPES:
            place = Place(entry.block, text.locate(Span(*found.span(1))))
            fault = f"an extra attribute cannot have the type {quoted(found[1])}"
            yield unknown_word(place, found[1], fault, EXTRA_TYPES, f"use {one_of(EXTRA_TYPES)}")
        elif text.value[found.end() :].strip():
            default = quoted(found[2])
            message = f"the generator stops at the space, and takes {default} as the default"
            yield refused_if(False, Finding(entry.at(item), message))


@rule("PD203", "unknown-compat-key", WARNING)
def unknown_compat_key(entry: Entry) -> Iterator[Finding]:
    """An entry has a key that no generator reads.

    Bad:
        - op : glow
          input : {x : X}
          ^^^^^

    Good:
        - op : glow
          inputs : {x : X}
    """
    for fault in unknown_keys(COMPAT_KEYS, entry.block, entry.node, "it has no effect"):
        yield fault.finding


@rule("PD204", "repeated-compat-entry", WARNING)
def repeated_compat_entry(namesakes: Sequence[Entry]) -> Iterator[Finding]:
    """Two entries for one operator give the same key. Entries that complement each other are fine.

    Bad:
        - op : glow
          inputs : {x : X}
        - op : glow
               ^^^^
          inputs : {x : Input}

    Good:
        - op : glow
          inputs : {x : X}
    """
    # `glow` and `glow_` are two operators to the IR's generator.
    first: dict[tuple[str, str], Entry] = {}
    for entry in namesakes:
        if entry.op is None or not entry.is_readable:
            continue
        keys = [key for key in entry.pairs if key not in ("op", "backward", "extra")]
        keys += [f"extra.{key}" for key in pairs_of(entry.value("extra"))]
        earlier = [(key, first.setdefault((entry.op.new.text, key), entry)) for key in keys]
        key, other = next((each for each in earlier if each[1] is not entry), ("", entry))
        if key and other.op:
            fault = f"{quoted(entry.op.new.text)} already has an entry that gives {quoted(key)}"
            message = f"{fault}; merge the two"
            if other.op.old.text != entry.op.old.text:
                old = quoted(other.op.old.text)
                message = f"{fault}, under the old name {old}; is this one for another operator?"
            related = ((other.at(other.op.new), "the earlier entry"),)
            yield Finding(entry.at(entry.op.new), message, related)
