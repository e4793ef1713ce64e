"""Lays out one list entry as ruamel.yaml writes it, and checks that nothing was lost."""

from __future__ import annotations

import io
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterator

from ruamel.yaml import YAML
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent, ScalarEvent

from oplens.engine.edit.edits import spliced
from oplens.engine.edit.yaml_values import plain
from oplens.engine.lint.diagnostics import Edit
from oplens_grammar.text import Span, line_at
from oplens_grammar.yaml.parser import events, parse

WIDTH = 1000

_MOST_ROUNDS = 4
_COMMENT = re.compile(r"#.*")
_BLANK_LINE = re.compile(r"(?<=\n)[ \t]+(?=\n)")
_TAB = re.compile(r"#.*|\t")
_END_MARKER = re.compile(r"(?<=\n)\.\.\.(?:[ \t]*\n|[ \t]+)")
# ruamel.yaml reads YAML 1.2, to which most of these are strings.
_BOOLEANS = {
    spelling: meant
    for meant, words in (("True", "true yes on"), ("False", "false no off"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}


class Unformattable(Exception):
    """The message says why."""


def round_trip(entry: str, borrowed: Collection[str], lent: Collection[str]) -> str:
    """`entry` is valid YAML with `\\n` for line ends, and so is the result.

    `borrowed` are the anchors of earlier entries that it uses, and `lent` those of its own that
    are in use. Stand-ins for its neighbours define the first and use the second.
    """
    before = "".join(f"- &{name} {{_{n}: _}}\n" for n, name in enumerate(borrowed)) + "- _: _\n"
    after = "- _: _\n" + "".join(f"- *{name}\n" for name in lent)
    entry = _END_MARKER.sub("", entry)
    if not entry.lstrip(" ").startswith("-"):
        before = after = ""  # A whole list in brackets has no neighbours.
    original = before + entry + after
    try:
        text = spliced(original, _preparations(original))
        text = _settled(_with_values_beside_keys(text, len(before)), len(before))
    except Exception as error:  # On odd input, ruamel.yaml raises errors of every kind.
        raise Unformattable("ruamel.yaml cannot write it back") from error
    if not (text.startswith(before) and text.endswith(after) and means_the_same(original, text)):
        raise Unformattable("ruamel.yaml would change its meaning")
    if _comments(original) - _comments(text):
        raise Unformattable("ruamel.yaml would lose a comment")
    return text[len(before) : len(text) - len(after)]


def _settled(text: str, entry_start: int) -> str:
    for _ in range(_MOST_ROUNDS):
        written = _written(text)
        if written == text:
            return text
        # Some places, such as the inside of brackets, cannot hold a comment.
        lost = (_comments(text) - _comments(written)).elements()
        moved = "".join(f"{comment}\n" for comment in lost)
        text = written[:entry_start] + moved + written[entry_start:]
    raise ValueError("the layout does not settle")


def _written(text: str) -> str:
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = WIDTH
    yaml.boolean_representation = ["False", "True"]  # type: ignore[attr-defined]
    stream = io.StringIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        entries = yaml.load(text)
        if entries:
            entries.fa.set_block_style()
        yaml.dump(entries, stream)
    return stream.getvalue()


def _preparations(text: str) -> Iterator[Edit]:
    """Mends what ruamel.yaml would refuse, drop or leave."""
    for gap, scalar in _gaps(text):
        blanks = [Span(*found.span()) for found in _BLANK_LINE.finditer(text, *gap)]
        yield from (Edit(blank, "") for blank in blanks)
        gone = {offset for blank in blanks for offset in range(*blank)}
        for found in _TAB.finditer(text, *gap):
            if found[0] == "\t" and found.start() not in gone:
                yield Edit(Span(*found.span()), " ")
        if meant := _BOOLEANS.get(text[scalar.start : scalar.end]):
            yield Edit(scalar, meant)


def _with_values_beside_keys(text: str, entry_start: int) -> str:
    """ruamel.yaml garbles comments and blank lines inside brackets, and between a key and a value
    that is not a block. Those comments move above the entry."""
    edits, moved = [], ""
    depth, previous_end, after_scalar = 0, 0, False
    for event in events(text):
        is_flow = isinstance(event, CollectionStartEvent) and event.flow_style
        is_leaf = isinstance(event, ScalarEvent | AliasEvent)
        gap = text[previous_end : event.start_mark.index]
        is_value = after_scalar and (is_flow or is_leaf) and gap.lstrip(" ").startswith(":")
        if "\n" in gap and (depth or is_value) and entry_start:
            moved += "".join(f"{comment}\n" for comment in _COMMENT.findall(gap))
            joined = " ".join(_COMMENT.sub("", gap).split()) + " "
            edits.append(Edit(Span(previous_end, event.start_mark.index), joined))
        depth += bool(is_flow) - bool(depth and isinstance(event, CollectionEndEvent))
        previous_end, after_scalar = max(previous_end, event.end_mark.index), is_leaf
    return spliced(text, [Edit(Span(entry_start, entry_start), moved), *edits])


def _gaps(text: str) -> Iterator[tuple[Span, Span]]:
    """Each stretch between scalars, with the scalar that follows it."""
    done = 0
    for event in events(text):
        if isinstance(event, ScalarEvent):
            start, end = event.start_mark.index, event.end_mark.index
            if event.style in ("|", ">"):
                start = line_at(text, start).end  # Its heading can carry a comment.
            if start < end:
                yield Span(done, start), Span(start, end)
                done = end
    yield Span(done, len(text)), Span(len(text), len(text))


def _comments(text: str) -> Counter[str]:
    return Counter(
        comment.rstrip() for gap, _ in _gaps(text) for comment in _COMMENT.findall(text, *gap)
    )


def means_the_same(old: str, new: str) -> bool:
    before, after = parse(old, None), parse(new, None)
    if after.problems or before.root is None or after.root is None:
        return False
    return plain(before.root) == plain(after.root)
