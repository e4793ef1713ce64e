"""tags.yaml: its entries, its rules, and the analysis of one version of it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from oplens.engine.checks import ERROR, WARNING, Finding, Found, Place, rule, unknown_word
from oplens.engine.list_analysis import ListAnalysis
from oplens.engine.spelling import closest
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Mapping, Node, Pair, Scalar, describe, string

_KEYS = ("tag", "desc")
_TAG_LINE = re.compile(r"""^\W*(?=\w)\w*:? *["']?(\w+)""", re.MULTILINE)


class Tag(NamedTuple):
    block: Block
    node: Node | None
    name: Scalar | None

    def pair(self, key: str) -> Pair | None:
        return self.node.named.get(key) if isinstance(self.node, Mapping) else None

    @property
    def description(self) -> str:
        pair = self.pair("desc")
        return pair.value.value.strip() if pair and isinstance(pair.value, Scalar) else ""


@rule("TG001", "missing-tag-name", ERROR)
def missing_tag_name(tag: Tag) -> Iterator[Finding]:
    """An entry of `tags.yaml` has no `tag`, or its value is not a name.

    Bad:
        - desc: The operator emits light.

    Good:
        - tag: glowing
          desc: The operator emits light.
    """
    pair = tag.pair("tag")
    if pair is None:
        yield _missing(tag, "tag", "this entry has no `tag`")
    elif not string(pair.value):
        message = f"`tag` must be a name, but this is {describe(pair.value)}"
        yield Finding(Place(tag.block, pair.span), message)


@rule("TG002", "missing-tag-description", ERROR)
def missing_tag_description(tag: Tag) -> Iterator[Finding]:
    """A tag has no description.

    Bad:
        - tag: glowing

    Good:
        - tag: glowing
          desc: The operator emits light.
    """
    pair = tag.pair("desc")
    if pair is None:
        yield _missing(tag, "desc", "this tag has no `desc`")
    elif (text := string(pair.value)) and not text.value:
        yield Finding(
            Place(tag.block, pair.key.span), "the description is empty; say what it means"
        )


def _missing(tag: Tag, key: str, fault: str) -> Finding:
    assert isinstance(tag.node, Mapping)
    for name, pair in tag.node.named.items():
        if name not in _KEYS and closest(name, [key]):
            return unknown_word(Place(tag.block, pair.key.span), name, fault, [key])
    first = tag.node.pairs[0].span if tag.node.pairs else tag.node.span
    return Finding(Place(tag.block, tag.name.span if tag.name else first), f"{fault}; add one")


@rule("TG003", "invalid-tag-name", WARNING)
def invalid_tag_name(tag: Tag) -> Iterator[Finding]:
    """A tag's name is not a C++ identifier.

    Each tag becomes a member of the enum `at::Tag`, which then does not compile.

    Bad:
        - tag: soft-glow
          desc: The operator emits light.

    Good:
        - tag: soft_glow
          desc: The operator emits light.
    """
    if tag.name and not (tag.name.value.isascii() and tag.name.value.isidentifier()):
        message = f"{quoted(tag.name.value)} is not a C++ name; use letters, digits and `_`"
        yield Finding(Place(tag.block, tag.name.span), message)


@rule("TG004", "repeated-tag", WARNING)
def repeated_tag(tags: Sequence[Tag]) -> Iterator[Finding]:
    """A tag is declared twice.

    Bad:
        - tag: glowing
          desc: The operator emits light.
        - tag: glowing
          desc: The operator is warm.

    Good:
        - tag: glowing
          desc: The operator emits light.
    """
    places = [Place(tag.block, tag.name.span) for tag in tags if tag.name]
    for place in places[1:]:
        message = "this tag is already declared; merge the two"
        yield Finding(place, message, ((places[0], "first declared here"),))


_ENTRY_CHECKS = (missing_tag_name, missing_tag_description, invalid_tag_name)
TAG_RULES = [*(check.rule for check in _ENTRY_CHECKS), repeated_tag.rule]


class TagsAnalysis(ListAnalysis[Tag, Tag]):
    def read_entry(self, block: Block, node: Node | None) -> tuple[Tag, list[Found]]:
        pair = node.named.get("tag") if isinstance(node, Mapping) else None
        name = string(pair.value) if pair else None
        # A broken entry still declares its tag, or every use of the tag would be an error too.
        if pair is None and len(block.items) < 2 and (found := _TAG_LINE.match(block.text)):
            name = Scalar(*found.span(1), "string", found[1], None)
        tag = Tag(block, node, name)
        checks = _ENTRY_CHECKS if isinstance(node, Mapping) and not block.parsed.salvaged else ()
        return tag, [(check.rule, each) for check in checks for each in check.run(tag)]

    def family_key(self, entry: Tag) -> str:
        return entry.name.value if entry.name else ""

    def block_of(self, entry: Tag) -> Block:
        return entry.block

    def read_family(self, members: Sequence[Tag]) -> tuple[Tag, list[Found]]:
        return members[0], [(repeated_tag.rule, each) for each in repeated_tag.run(members)]

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(self.families) - {""}
