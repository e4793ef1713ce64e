"""Builds a tree from YAML events, and salvages what it can of broken text."""

from __future__ import annotations

import re
from collections import abc
from dataclasses import dataclass, field
from sys import intern
from typing import Any

from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import (
    AliasEvent,
    DocumentEndEvent,
    DocumentStartEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)

from oplens_grammar.text import Span, line_at
from oplens_grammar.tokens import Problem, Word, quoted
from oplens_grammar.yaml.faults import LIMIT, REPEATED_KEY, SYNTAX, explain
from oplens_grammar.yaml.nodes import Kind, Mapping, Node, Pair, Scalar, Sequence

try:
    from _ruamel_yaml import CParser  # type: ignore[import-not-found,import-untyped,unused-ignore]
except ImportError:
    CParser = None

MAX_DEPTH = 32
MAX_ALIASED_NODES = 10_000
_CHARACTERS_PER_NODE = 100
_SALVAGE_ATTEMPTS = 4

# ruamel.yaml refuses a colon inside a plain scalar in flow style, which PyYAML accepts, so it is
# hidden behind another character.
_INNER_COLON = re.compile(r""":(?![\s,?\[\]{}]|$)(?<!["'\]}]:)""")
_HIDDEN_COLON = "\ue03a"

WORD_KINDS: dict[str, Kind] = {"": "null", "~": "null"}
WORD_KINDS |= {form("null"): "null" for form in (str.lower, str.title, str.upper)}
WORD_KINDS |= {
    form(word): "boolean"
    for word in ("true", "false", "yes", "no", "on", "off")
    for form in (str.lower, str.title, str.upper)
}
_NUMBER = re.compile(
    r"[-+]?(?:0b[01_]+|0x[\da-fA-F_]+|0[0-7_]*|[1-9][\d_]*(?::[0-5]?\d)*|\.(?:inf|Inf|INF))"
    r"|(?:[-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)(?:[eE][-+]\d+)?|\.(?:nan|NaN|NAN)",
    re.ASCII,
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_TAGS: dict[str, Kind] = {
    "str": "string",
    "bool": "boolean",
    "null": "null",
    "int": "number",
    "float": "number",
    "seq": "list",
    "map": "mapping",
}


@dataclass(slots=True, eq=False)
class Parsed:
    root: Node | None = None
    problems: list[Problem] = field(default_factory=list)
    anchors: list[tuple[Word, Node]] = field(default_factory=list)
    missing: list[Word] = field(default_factory=list)
    """Aliases whose anchor is neither in the text nor among those given."""
    ends_document: Span | None = None
    """Where a `...` marker stands."""
    salvaged: bool = False
    """The text is not YAML, and `root` is what remains without its broken lines."""
    aliased_nodes: int = 0
    """How many values its aliases stand for. A long string counts as several."""
    leads: dict[Span, str] = field(default_factory=dict)
    """For each problem with an item's dash, the indent and dash that its line should have."""


def parse(text: str, anchors: abc.Mapping[str, Node] | None = None) -> Parsed:
    """`anchors` are those defined earlier in the file."""
    problems: list[Problem] = []
    for _ in range(_SALVAGE_ATTEMPTS):
        builder = _Builder(text, anchors or {})
        try:
            parsed = builder.build()
        except _TooLargeError as error:
            spent = builder.parsed.aliased_nodes
            return Parsed(problems=[error.args[0]], salvaged=True, aliased_nodes=spent)
        except YAMLError as error:
            problems.append(explain(error, text))
            text = _without_fault(text, problems[-1].span)
            continue
        if problems:
            parsed.problems, parsed.salvaged = problems[:1], True
        return parsed
    return Parsed(problems=problems[:1], salvaged=True)


def events(text: str) -> abc.Iterator[Any]:
    """From ruamel.yaml's C parser where that is installed. Raises YAMLError at the first fault."""
    if ("{" in text or "[" in text) and _INNER_COLON.search(text):
        return _with_hidden_colons(text)
    return _events(text)


def _events(text: str) -> abc.Iterator[Any]:
    if CParser is None:
        from oplens_grammar.yaml.python_parser import python_events

        return python_events(text)
    try:
        return iter(CParser(text).get_event, None)
    except UnicodeEncodeError as error:
        raise YAMLError(error) from None


def _with_hidden_colons(text: str) -> abc.Iterator[Any]:
    for event in _events(_INNER_COLON.sub(_HIDDEN_COLON, text)):
        if type(event) is ScalarEvent:
            event.value = event.value.replace(_HIDDEN_COLON, ":")
        yield event


def _without_fault(text: str, fault: Span) -> str:
    """Blanks the line at fault, keeping offsets, and keeping the dash that starts an entry."""
    start, end = line_at(text, fault.start)
    if dash := re.match(r" *- ", text[start:end]):
        start += dash.end()
    return text[:start] + " " * (end - start) + text[end:]


class _TooLargeError(Exception):
    pass


class _Builder:
    def __init__(self, text: str, anchors: abc.Mapping[str, Node]) -> None:
        self.text = text
        self.earlier_anchors = anchors
        self.parsed = Parsed()
        self.anchors: dict[str, Node] = {}

    def build(self) -> Parsed:
        children: list[Node] = []
        open_collections: list[tuple[Any, list[Node]]] = []
        documents, text = 0, self.text
        for event in events(text):
            kind = type(event)
            node: Node
            if kind is ScalarEvent:
                start, end, value = event.start_mark.index, event.end_mark.index, event.value
                # Nearly all scalars are plain words, written just as they read.
                if value >= "A" and text[start:end] == value and value not in WORD_KINDS:
                    children.append(Scalar(start, end, "string", intern(value), None))
                    continue
                node = self._scalar(event)
            elif kind is MappingStartEvent or kind is SequenceStartEvent:
                open_collections.append((event, children))
                children = []
                if len(open_collections) > MAX_DEPTH:
                    message = f"nested deeper than the limit of {MAX_DEPTH} levels"
                    raise _TooLargeError(Problem(LIMIT, _span(event), message))
                continue
            elif kind is MappingEndEvent or kind is SequenceEndEvent:
                end = event.end_mark.index
                event, siblings = open_collections.pop()
                start, flow = event.start_mark.index, bool(event.flow_style)
                # A block collection's end mark lies after any comments that follow it.
                end = end if flow else children[-1].end
                if kind is MappingEndEvent:
                    node = self._mapping(start, end, children, flow)
                else:
                    node = Sequence(start, end, children, flow)
                children = siblings
            elif kind is AliasEvent:
                children.append(self._alias(event))
                continue
            else:
                documents += kind is DocumentStartEvent
                if documents > 1:
                    self._report(_span(event), "this starts a second YAML document; remove it")
                    break
                if kind is DocumentEndEvent and event.explicit:
                    self.parsed.ends_document = _span(event)
                continue
            if event.anchor is not None or event.ctag is not None:
                self._apply_properties(event, node)
            children.append(node)
        self.parsed.root = children[0] if children else None
        return self.parsed

    def _scalar(self, event: Any) -> Scalar:
        start, end, value = event.start_mark.index, event.end_mark.index, event.value
        kind: Kind = "string"
        if event.implicit[0]:
            kind = WORD_KINDS.get(value, "string")
            if value and value[0] < "A":
                kind = self._kind_of_non_word(value, Span(start, end))
            if end - start == len(value) and self.text.startswith(value, start):
                return Scalar(start, end, kind, value, None)
        source = self.text[start:end].rstrip()
        return Scalar(start, start + len(source), kind, value, source)

    def _kind_of_non_word(self, value: str, span: Span) -> Kind:
        if value == "<<":
            self._report(span, "the generator does not read merge keys; write the keys out")
        elif value == "=":
            self._report(span, "YAML reserves a lone `=`; quote it")
        if _NUMBER.fullmatch(value):
            return "number"
        return "date" if _DATE.fullmatch(value) else "string"

    def _mapping(self, start: int, end: int, children: list[Node], flow: bool) -> Mapping:
        pairs = list(map(Pair, children[::2], children[1::2]))
        named: dict[str, Pair] = {}
        for pair in pairs:
            key = pair.key
            if not isinstance(key, Scalar):
                self._report(key.span, f"a key cannot be a {key.kind}")
            elif key.kind == "string" and named.setdefault(key.value, pair) is not pair:
                message = f"{quoted(key.value)} is given twice; merge the two"
                self.parsed.problems.append(Problem(REPEATED_KEY, key.span, message))
        return Mapping(start, end, pairs, named, flow)

    def _apply_properties(self, event: Any, node: Node) -> None:
        if event.anchor is not None:
            start = self.text.find("&", node.start)
            name = Word(event.anchor, Span(start, start + 1 + len(event.anchor)))
            if name.text in self.anchors or name.text in self.earlier_anchors:
                self._report(name.span, f"the anchor {quoted(name.text)} is already defined")
            self.anchors[name.text] = node
            self.parsed.anchors.append((name, node))
        if event.tag not in (None, "!"):
            tagged = _TAGS.get(event.tag.rpartition("yaml.org,2002")[2][1:])
            if tagged in ("list", "mapping") or not isinstance(node, Scalar):
                fits = tagged == node.kind
            else:
                fits = tagged is not None and (tagged != "boolean" or node.value in WORD_KINDS)
            if fits and tagged:
                node.kind = tagged
            else:
                self._report(node.span, "a value that starts with `!` must be quoted")

    def _alias(self, event: Any) -> Node:
        span = _span(event)
        target = self.anchors.get(event.anchor) or self.earlier_anchors.get(event.anchor)
        if target is None:
            self.parsed.missing.append(Word(event.anchor, span))
            self._report(span, f"no anchor {quoted('&' + event.anchor)} is defined above")
            self.parsed.salvaged = True
            return Scalar(*span, "null", "", "")
        return self._copy(target, span, 0)

    def _copy(self, node: Node, span: Span, depth: int) -> Node:
        """The node as if written at an alias, so that findings in it point at the alias."""
        length = len(node.value) if isinstance(node, Scalar) else 0
        self.parsed.aliased_nodes += 1 + length // _CHARACTERS_PER_NODE
        if self.parsed.aliased_nodes > MAX_ALIASED_NODES or depth > MAX_DEPTH:
            message = (
                f"aliases expand past the limit of {MAX_ALIASED_NODES:,} values"
                f" or {MAX_DEPTH} levels"
            )
            raise _TooLargeError(Problem(LIMIT, span, message))
        if isinstance(node, Scalar):
            return Scalar(*span, node.kind, node.value, "")
        if isinstance(node, Sequence):
            return Sequence(*span, [self._copy(item, span, depth + 1) for item in node.items], True)
        parts = (part for pair in node.pairs for part in (pair.key, pair.value))
        return self._mapping(*span, [self._copy(part, span, depth + 1) for part in parts], True)

    def _report(self, span: Span, message: str) -> None:
        self.parsed.problems.append(Problem(SYNTAX, span, message))


def _span(event: Any) -> Span:
    return Span(event.start_mark.index, event.end_mark.index)
