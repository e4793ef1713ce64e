"""Repairs for YAML that does not load."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from oplens.engine.edit.repairs import Repairs, mend, offer
from oplens.engine.lint.findings import Finding, Place, Repair, from_problem
from oplens_grammar.text import Span, line_at
from oplens_grammar.tokens import Problem
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.draft import Draft
from oplens_grammar.yaml.nodes import Mapping, Node, Pair, Scalar, Sequence
from oplens_grammar.yaml.parser import parse

# Each guess costs a parse, on every keystroke while the entry is broken.
_LONGEST_ENTRY = 4000
_MOST_FAULTS = 10
_INDENT = re.compile(r"[ \t]*")
_KEY_WITHOUT_COLON = re.compile(r"[ \t]*(?:- +)?\w+(?:, *\w+)*\b(:?)(?=[^:])")
_CLOSERS = {"[": "]", "{": "}", '"': '"', "'": "'"}


def yaml_finding(block: Block, problem: Problem) -> Finding:
    """One of the block's problems, with the repair that the parser knows of."""
    finding = from_problem(Place(block, problem.span), problem)
    lead = block.parsed.leads.get(problem.span)
    if lead is None:
        return finding
    span = Span(line_at(block.text, problem.span.start).start, problem.span.start)
    title = "Line up the `-`" if "-" in block.text[span.start : span.end] else "Add the `- `"
    return finding.or_else((Repair(title, ((Place(block, span), lead),), safe=False),))


def syntax_repairs(block: Block, fault: Span) -> Repairs:
    """The first likely change to the line at fault, or to the one above, that makes an entry."""
    text = block.text
    if len(text) > _LONGEST_ENTRY:
        return ()
    if len(block.problems) + sum(item.kind != "mapping" for item in block.items) > _MOST_FAULTS:
        return ()
    for title, span, new in _guesses(text, fault):
        parsed = parse(text[: span.start] + new + text[span.end :])
        items = parsed.root.items if isinstance(parsed.root, Sequence) else []
        if items and not parsed.problems and all(isinstance(item, Mapping) for item in items):
            return (Repair(title, ((Place(block, span), new),), safe=False),)
    return ()


def _guesses(text: str, fault: Span) -> Iterator[tuple[str, Span, str]]:
    line = line_at(text, fault.start)
    if closer := _CLOSERS.get(text[fault.start : fault.start + 1]):
        end = line.start + len(text[line.start : line.end].partition(" #")[0].rstrip(", "))
        yield f"Add `{closer}`", Span(end, end), closer
    if colon := missing_colon(text, line):
        yield "Write this as `key: value`", *colon
    in_use = {len(found) for found in re.findall(r"(?:^|(?<=[\r\n]))( *)[^\s#]", text)}
    above = line_at(text, len(text[: line.start].rstrip()))
    for start in dict.fromkeys((line.start, above.start)):
        indent = _INDENT.match(text, start)
        assert indent
        width, dash = len(indent[0].expandtabs(2)), max(0, text.find("-"))
        base = dash - line_at(text, dash).start if "\t" not in text[:dash] else 0
        widths = in_use | {base, base + 2, base + 4}
        # Files are indented in steps of two, so an odd indent is the slip.
        for each in sorted(widths, key=lambda w: ((w - base) % 2, abs(w - width), w))[:4]:
            if " " * each != indent[0] and (each - base) % 2 == 0:
                yield "Mend the indent", Span(*indent.span()), " " * each


def missing_colon(text: str, line: Span) -> tuple[Span, str] | None:
    """For `key value` and `key:value`."""
    found = _KEY_WITHOUT_COLON.match(text[: line.end] + " ", line.start)
    if found is None or (found[1] and text[found.end() : line.end][:1] in ("", " ")):
        return None
    if not found[1] and text[found.end() : line.end][:1] not in ("", " "):
        return None
    return Span(found.end(), found.end()), " " if found[1] else ":"


class Repeat(NamedTuple):
    """A key that is given twice, with its two values and the entry without each."""

    key: str
    is_nested: bool
    first: Node
    second: Node
    without_first: Draft
    without_second: Draft

    @property
    def is_exact(self) -> bool:
        return _data(self.first) == _data(self.second)

    def merged(self) -> Draft | None:
        if self.is_nested:
            return None
        draft, ours, theirs = self.without_second, _data(self.first), _data(self.second)
        if isinstance(ours, dict) and isinstance(theirs, dict):
            for name, value in theirs.items():
                if not isinstance(value, str) or ours.get(name, value) != value:
                    return None
                draft = draft.set(name, value, under=self.key)
            return draft
        if isinstance(ours, list) and isinstance(theirs, list | str):
            for item in [theirs] if isinstance(theirs, str) else theirs:
                draft = draft.append(self.key, str(item)) if item not in ours else draft
            return draft
        return None


def repeat_in(block: Block, entry: Node, first: Pair, second: Pair) -> Repeat | None:
    """None unless the key is in the entry or in a mapping right under it."""
    draft = Draft.of(block, entry)
    if draft.failed or not (isinstance(entry, Mapping) and isinstance(first.key, Scalar)):
        return None
    holders: list[tuple[tuple[int, ...], Node]] = [((), entry)]
    holders += [((index,), pair.value) for index, pair in enumerate(entry.pairs)]
    for path, holder in holders:
        if isinstance(holder, Mapping) and second in holder.pairs:
            without = (draft.remove(*path, holder.pairs.index(pair)) for pair in (first, second))
            return Repeat(first.key.value, bool(path), first.value, second.value, *without)
    return None


def merge_repairs(repeat: Repeat) -> Repairs:
    """For a generator that refuses the repeat, so that neither value counts yet."""
    if repeat.is_exact:
        return mend("Remove the repeat", repeat.without_second, safe=True)
    merged = repeat.merged()
    return (
        (mend(f"Merge the two `{repeat.key}`", merged) if merged else ())
        + offer("Keep the first", repeat.without_second)
        + offer("Keep this one", repeat.without_first)
    )


def _data(node: Node) -> object:
    if isinstance(node, Scalar):
        return node.value
    if isinstance(node, Sequence):
        return list(map(_data, node.items))
    return {str(_data(pair.key)): _data(pair.value) for pair in node.pairs}
