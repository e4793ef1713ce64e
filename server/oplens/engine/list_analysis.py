"""The incremental analysis of a list of entries. Work follows the edit, not the file."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from oplens.engine import yaml_rules
from oplens.engine.checks import Found, checks_in
from oplens.engine.diagnostics import Diagnostic
from oplens.engine.dialect import Analysis
from oplens.engine.versions import Table, Version
from oplens_grammar.text import Buffer, Span, common_ends, meets_any
from oplens_grammar.yaml.document import Block, ListDocument
from oplens_grammar.yaml.faults import NOT_A_LIST
from oplens_grammar.yaml.nodes import Node

YAML_CHECKS = checks_in(yaml_rules)

Entry = TypeVar("Entry")
Family = TypeVar("Family")


class ListAnalysis(Analysis, Generic[Entry, Family]):
    """Each entry is read and checked once for as long as its text stays the same. Entries that
    can affect each other share a family, which is checked again when its members change.

    `context` is whatever else the results depend on; when it changes, all is checked again.
    """

    def __init__(
        self, buffer: Buffer, context: object, previous: ListAnalysis[Entry, Family] | None
    ) -> None:
        self.buffer = buffer
        self.context = context
        self.document: ListDocument = (
            ListDocument(buffer.text, previous.document, buffer.unchanged_since(previous.buffer))
            if previous
            else ListDocument(buffer.text)
        )
        if previous and previous.context != context:
            previous = None
        self.entries: Table[Block, list[Entry]] = Table(previous.entries if previous else None)
        self.families: Table[str, Family] = Table(previous.families if previous else None)
        self._members: Table[str, list[Entry]] = Table(previous._members if previous else None)
        self._found: dict[Block | str, list[Found]] = previous._found.copy() if previous else {}
        self._naming_us: set[Block] = previous._naming_us.copy() if previous else set()
        self._diagnostics: list[Diagnostic] | None = None
        if previous:
            changed = self._update(*_difference(previous.document, self.document))
        else:
            changed = self._update([], self.document.blocks)
        self.version: Version = Version(previous.version if previous else None, changed)
        self.entries.settle()
        self.families.settle()
        self._members.settle()

    @abstractmethod
    def read_entry(self, block: Block, node: Node | None) -> tuple[Entry, list[Found]]:
        """`node` is None for a block whose YAML is beyond repair."""

    @abstractmethod
    def family_key(self, entry: Entry) -> str: ...

    @abstractmethod
    def block_of(self, entry: Entry) -> Block: ...

    @abstractmethod
    def read_family(self, members: Sequence[Entry]) -> tuple[Family, list[Found]]:
        """`members` are in the order of the file."""

    def file_findings(self, found: list[Found]) -> Iterable[Found]:
        """The last word, for what spans families. It runs on each edit, so it must be brief."""
        return found

    def all_entries(self) -> Iterator[Entry]:
        for block in self.document.blocks:
            yield from self.entries[block]

    def diagnostics(self) -> list[Diagnostic]:
        if self._diagnostics is None:
            found = self.file_findings([each for part in self._found.values() for each in part])
            self._diagnostics = [finding.resolve(rule, self.document) for rule, finding in found]
            if problem := self.document.problem:
                empty = problem.kind == NOT_A_LIST
                check = yaml_rules.not_an_entry if empty else yaml_rules.invalid_yaml
                span = problem.span.shifted(self.document.starts[0])
                self._diagnostics.append(Diagnostic(check.rule, span, problem.message))
        return self._diagnostics

    def may_have_directives(self) -> bool:
        return bool(self._naming_us)

    def entry_at(self, offset: int) -> Span | None:
        block = self.document.block_at(offset)
        start = self.document.start_of(block)
        root = block.parsed.root
        if root and root.kind == "list" and not block.text.startswith("-", root.start):
            spans = (item.span.shifted(start) for item in block.items)
            return next((span for span in spans if span.touches(offset)), None)
        if not block.text.lstrip(" ").startswith("-") or block is self.document.blocks[0]:
            return None
        return Span(start + block.text.index("-"), start + len(block.text))

    def _update(self, removed: list[Block], added: list[Block]) -> list[str]:
        """Returns the keys of the families that it has read again, or dropped."""
        changed = set(removed)
        arrivals: dict[str, list[Entry]] = {}
        for block in removed:
            arrivals.update((self.family_key(entry), []) for entry in self.entries[block])
        for block in changed.difference(added):
            del self.entries[block]
            self._found.pop(block, None)
            self._naming_us.discard(block)
        for block in added:
            if block not in changed:
                self._read_block(block)
            for entry in self.entries[block]:
                arrivals.setdefault(self.family_key(entry), []).append(entry)
        keys = []
        for key, members in arrivals.items():
            before = self._members.get(key, [])
            if staying := [entry for entry in before if self.block_of(entry) not in changed]:
                members = sorted(
                    staying + members, key=lambda e: self.document.start_of(self.block_of(e))
                )
            if members != before:
                self._read_members(key, members)
                keys.append(key)
        return keys

    def _read_block(self, block: Block) -> None:
        found: list[Found] = []
        if block.problems or any(item.kind != "mapping" for item in block.items):
            found += [(check.rule, each) for check in YAML_CHECKS for each in check.run(block)]
        if "oplens" in block.text:
            self._naming_us.add(block)
        entries: list[Entry] = []
        self.entries[block] = entries
        nodes: Sequence[Node | None] = [None] if block.problems and not block.items else block.items
        # What is wrong with a value that YAML itself refuses has been said.
        is_refused = meets_any(each.span for each in block.problems) if block.problems else None
        for node in nodes:
            entry, more = self.read_entry(block, node)
            entries.append(entry)
            found += [each for each in more if not (is_refused and is_refused(each[1].place.span))]
        if found:
            self._found[block] = found

    def _read_members(self, key: str, members: list[Entry]) -> None:
        self._found.pop(key, None)
        if not members:
            del self._members[key], self.families[key]
            return
        self._members[key] = members
        self.families[key], found = self.read_family(members)
        if found:
            self._found[key] = found


def _difference(before: ListDocument, after: ListDocument) -> tuple[list[Block], list[Block]]:
    """The blocks that have gone and those that have come. One that has moved is in both."""
    old, new = before.blocks, after.blocks
    prefix, suffix = common_ends(old, new, after.kept)
    old, new = old[prefix : len(old) - suffix], new[prefix : len(new) - suffix]
    kept = set(old).intersection(new)
    if [each for each in old if each in kept] != [each for each in new if each in kept]:
        return old, new
    return [each for each in old if each not in kept], [each for each in new if each not in kept]
