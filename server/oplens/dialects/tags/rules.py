"""The rules of tags.yaml."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from oplens.engine.lint.findings import Finding, Place, unknown_word
from oplens.engine.lint.rules import ERROR, WARNING, rule
from oplens.engine.spelling import closest
from oplens.pytorch.tags import Tag
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import Mapping, describe, string

_KEYS = ("tag", "desc")


@rule("TG001", "missing-tag-name", ERROR)
def missing_tag_name(tag: Tag) -> Iterator[Finding]:
    """An entry of `tags.yaml` has no `tag`, or its value is not a name.

    Bad:
        - desc: The operator emits light.
                ^^^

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
               ^^^^^^^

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
               ^^^^^^^^^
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
               ^^^^^^^
          desc: The operator is warm.

    Good:
        - tag: glowing
          desc: The operator emits light.
    """
    places = [Place(tag.block, tag.name.span) for tag in tags if tag.name]
    for place in places[1:]:
        message = "this tag is already declared; merge the two"
        yield Finding(place, message, ((places[0], "first declared here"),))
