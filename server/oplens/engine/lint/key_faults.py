"""Unknown, missing and wrongly typed keys, which each dialect reports under its own rules.

A misspelt required key is one fault. It counts as unknown if the generator refuses unknown keys,
and as missing if not. YAML that did not load has no such faults, since its keys are guesses.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from oplens.engine.dialect.keys import ANY_NAME, Key, Keys, Section
from oplens.engine.lint.findings import Finding, Place, correction, unknown_word
from oplens.engine.spelling import closest
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Node, Pair, Scalar, Sequence, describe

# Whether these are allowed is a matter of YAML, not of any one format.
_YAML_KEYS = ("<<", "=")
_EXPECTED = {"boolean": "`True` or `False`", "mapping": "indented `key: value` lines"}


class KeyFault(NamedTuple):
    section: Section
    name: str
    finding: Finding

    @property
    def path(self) -> str:
        return self.section.path_of(self.name)

    @property
    def pair(self) -> Pair:
        """The key and its value, unless the fault is that they are missing."""
        return self.section.pairs[self.name]


def unknown_keys(
    keys: Keys, block: Block, entry: Node | None, advice: str = ""
) -> Iterator[KeyFault]:
    """`advice` ends the message where no key is near, and no other table has the key."""
    for section in _sections(keys, block, entry):
        for name in _strays(section):
            meant = section.keys.get(_meant(section, name))
            if not (meant and meant.is_required and section.keys.ignores_unknown):
                yield KeyFault(section, name, _unknown(keys, block, section, name, advice))


def missing_keys(keys: Keys, block: Block, entry: Node | None) -> Iterator[KeyFault]:
    """Each is placed at its misspelling, or else at the first key of its mapping."""
    for section in _sections(keys, block, entry):
        for name, key in section.keys.items():
            if not key.is_required or name in section.pairs:
                continue
            typo, node = misspelling(section, name), section.node
            if typo is None:
                place = _at_key(block, node.pairs[0]) if node.pairs else Place(block, node.span)
                message = f"this {section.keys.holder} has no `{name}`; add one"
                yield KeyFault(section, name, Finding(place, message))
            elif section.keys.ignores_unknown:
                place = _at_key(block, section.pairs[typo])
                fault = f"unknown key {quoted(typo)}"
                yield KeyFault(section, name, unknown_word(place, typo, fault, [name]))


def mistyped_keys(keys: Keys, block: Block, entry: Node | None) -> Iterator[KeyFault]:
    for section in _sections(keys, block, entry):
        for name, pair in section.pairs.items():
            key = section.keys.get(name) or section.keys.get(ANY_NAME)
            if key and not key.takes(pair.value):
                yield KeyFault(section, name, _wrong_kind(block, key, name, pair))


def misspelling(section: Section, name: str) -> str | None:
    """The unknown key that is written in place of an absent one."""
    return next((each for each in _strays(section) if _meant(section, each) == name), None)


def _sections(keys: Keys, block: Block, entry: Node | None) -> list[Section]:
    return [] if block.parsed.salvaged else keys.sections(entry)


def _strays(section: Section) -> list[str]:
    if ANY_NAME in section.keys:
        return []
    return [name for name in section.pairs if name not in section.keys and name not in _YAML_KEYS]


def _absent(section: Section) -> list[str]:
    return [name for name in section.keys if name not in section.pairs]


def _meant(section: Section, stray: str) -> str:
    return closest(stray, _absent(section)) or ""


def _unknown(keys: Keys, block: Block, section: Section, name: str, advice: str) -> Finding:
    place, fault = _at_key(block, section.pairs[name]), f"unknown key {quoted(name)}"
    if section.path:
        fault += f" under `{section.path.removesuffix('.' + ANY_NAME)}`"
    if section.keys.ignores_unknown:
        fault += " is ignored"
    for path, key in keys.everywhere():
        if key.name == name and ANY_NAME not in path:
            table = path.rpartition(".")[0]
            home = f"under `{table}`" if table else f"to the {keys.holder} itself"
            return Finding(place, f"{fault}; it belongs {home}")
    if present := closest(name, section.keys):
        advice = f"did you mean `{present}`, which is already here?"
    return unknown_word(place, name, fault, _absent(section), advice)


def _wrong_kind(block: Block, key: Key, name: str, pair: Pair) -> Finding:
    value, kind = pair.value, key.kinds[0]
    place = Place(block, pair.value_or_key.span)
    expected = key.expected or _EXPECTED.get(kind, f"a {kind}")
    message = f"{quoted(name)} must be {expected}, but this is {describe(value)}"
    text, meant = block.text[value.start : value.end], None
    if kind == "string" and _lists_strings(value) and text.startswith("["):
        meant = text.strip("[] ") or None
    elif kind == "list" and _is_bare(value) and not text.startswith("-"):
        meant = f"[{text}]"
    return correction(place, message, meant)


def _lists_strings(value: Node) -> bool:
    return isinstance(value, Sequence) and all(item.kind == "string" for item in value.items)


def _is_bare(value: Node) -> bool:
    """Whether it is a string on one line and without quotes."""
    return isinstance(value, Scalar) and value.kind == "string" and value.source is None


def _at_key(block: Block, pair: Pair) -> Place:
    """The key inside any quotes, so that a fix keeps them."""
    key = pair.key
    return Place(block, key.word.span if isinstance(key, Scalar) and key.value else key.span)
