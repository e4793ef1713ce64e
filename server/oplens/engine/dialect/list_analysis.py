"""The incremental analysis of a list of entries. Work follows the edit, not the file."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any, ClassVar, Generic, Protocol, TypeVar, cast

from oplens.engine.lint import yaml_rules
from oplens.engine.lint.diagnostics import Diagnostic, Rule
from oplens.engine.lint.findings import Found, resolve_across
from oplens.engine.lint.rules import Rules, checks_in
from oplens.engine.spelling import Speller
from oplens.engine.workspace.analysis import Analysis
from oplens.engine.workspace.by_family import ByFamily
from oplens.engine.workspace.digests import digest, plain
from oplens.engine.workspace.notebook import Notebook
from oplens.engine.workspace.versions import LazyTable, Table, Version
from oplens_grammar.text import Buffer, Span, common_ends, meets_any
from oplens_grammar.yaml.document import Block, ListDocument
from oplens_grammar.yaml.faults import NOT_A_LIST
from oplens_grammar.yaml.nodes import Node

YAML_CHECKS = checks_in(yaml_rules)


class InBlock(Hashable, Protocol):
    @property
    def block(self) -> Block: ...


Entry = TypeVar("Entry", bound=InBlock)
Family = TypeVar("Family")
_Value = TypeVar("_Value")
_Vocabularies = dict[object, tuple[Speller, ByFamily[list[str]]]]


class ListAnalysis(Analysis, Generic[Entry, Family]):
    """Each entry is read and checked once for as long as its text stays the same. Entries that
    can affect each other share a family, which is checked again when its members change.

    `context` is whatever else the results depend on; when it changes, all is checked again.

    With a `notebook`, the families that it shows to be faultless are read only when they are asked
    for. What passes over all families should use `summary`, `recall` or `unless_cleared`.
    """

    entry_rules: ClassVar[Rules[Any]] = Rules()
    family_rules: ClassVar[Rules[Any]] = Rules()
    yaml_checks = YAML_CHECKS
    """A dialect whose generators load YAML in another way replaces some."""
    may_be_empty = False
    """Whether the generator accepts a file with nothing in it, not even `[]`."""

    def __init__(
        self,
        buffer: Buffer,
        context: object,
        previous: ListAnalysis[Entry, Family] | None,
        notebook: Notebook | None = None,
    ) -> None:
        super().__init__(buffer, context, previous)
        self.document: ListDocument = (
            ListDocument(buffer.text, previous.document, buffer.unchanged_since(previous.buffer))
            if previous
            else ListDocument(buffer.text, sound=notebook.family_keys if notebook else ())
        )
        self._vocabularies: _Vocabularies = previous._vocabularies if previous else {}
        if previous and previous.context != context:
            previous = None
        if previous:
            previous._read_all()
        self._notebook = None if previous or self.document.has_links else notebook
        self._unread: dict[str, list[Block]] = {}
        self.entries: Table[Block, list[Entry]] = Table(previous.entries if previous else None)
        self.families: Table[str, Family] = Table(previous.families if previous else None)
        self._members: Table[str, list[Entry]] = Table(previous._members if previous else None)
        self._found: dict[Block | str, list[Found]] = previous._found.copy() if previous else {}
        self._naming_us: set[Block] = previous._naming_us.copy() if previous else set()
        self._diagnostics: list[Diagnostic] | None = None
        if previous:
            changed = self._update(*_difference(previous.document, self.document))
        elif self._notebook:
            changed = self._start_from(self._notebook)
        else:
            changed = self._update([], self.document.blocks)
        self.version: Version = Version(previous.version if previous else None, changed)
        self.entries.settle()
        self.families.settle()
        self._members.settle()

    @classmethod
    def rules(cls) -> Iterable[Rule]:
        yaml = (check.rule for check in (*YAML_CHECKS, *cls.yaml_checks))
        return (*yaml, *cls.entry_rules.rules, *cls.family_rules.rules)

    @abstractmethod
    def read_entry(self, block: Block, node: Node | None) -> Entry:
        """The entry of a node, which is None for a block whose YAML is beyond repair."""

    @abstractmethod
    def family_key(self, entry: Entry) -> str:
        """What the entries of one family have in common."""

    def read_family(self, members: Sequence[Entry]) -> Family:
        """The family of these entries, which are in the order of the file. By default, the list."""
        return cast(Family, members)

    def check_entry(self, entry: Entry, node: Node | None) -> list[Found]:
        """The entry's findings. By default there are none where its YAML had to be guessed."""
        if node is None or node.kind != "mapping" or entry.block.parsed.salvaged:
            return []
        return self.entry_rules.run(entry)

    def check_family(self, family: Family) -> list[Found]:
        return self.family_rules.run(family)

    def file_findings(self, found: list[Found]) -> Iterable[Found]:
        """The last word, for what spans families. It runs on each edit, so it must be brief."""
        return found

    def all_entries(self) -> Iterator[Entry]:
        for block in self.document.blocks:
            yield from self.entries[block]

    def summary(self, key: str, describe: Callable[[Family], Iterable[_Value]]) -> list[_Value]:
        """The plain data that a module's function makes of a family. Empty if there is none."""
        if self._notebook is None or key not in self._notebook:
            family = self.families.get(key)
            return list(describe(family)) if family else []
        topic = _topic_of(describe)
        return self.recall(key, topic, tuple, lambda: list(describe(self.families[key])))

    def recall(
        self, key: str, topic: str, basis: Callable[[], object], compute: Callable[[], _Value]
    ) -> _Value:
        """The plain data that `compute` gives about a family, perhaps from an earlier run.

        `basis` gives plain data that stands for all else that it rests on, or None if it cannot.
        """
        notebook = self._notebook
        if notebook is None or key not in notebook:
            return compute()
        known: tuple[object, _Value] | None = notebook.read(key, topic)
        if known and known[0] == basis():
            return known[1]
        value = compute()
        if (now := basis()) is not None:
            notebook.write(key, topic, now, value)
        return value

    def unless_cleared(
        self,
        key: str,
        topic: str,
        basis: Callable[[], object],
        check: Callable[[], list[_Value]],
    ) -> list[_Value]:
        """What `check` finds in a family. It is skipped if it found nothing on the same basis."""
        if self._notebook is None:
            return check()
        found: list[_Value] = []

        def finds_any() -> bool:
            found.extend(check())
            return bool(found)

        return (found or check()) if self.recall(key, topic, basis, finds_any) else []

    def digest_of(self, key: str) -> str | None:
        """Stands for a family, or for its absence, as a basis. None where its text does not."""
        if (blocks := self._unread.get(key)) is None:
            blocks = [each.block for each in self._members.get(key, ())]
            if any(len(each.items) > 1 for each in blocks):
                return None
        if self.document.has_links:
            return None
        return digest(self._setting, [each.text for each in blocks])

    def remember(self) -> None:
        if self._notebook:
            self._notebook.save()

    def speller(self, names_in: Callable[[Family], Iterable[str]]) -> Speller:
        """For the names in all families. Later versions reuse it, so ask anew each time.

        `names_in` is a module's function, since there is one speller for each. No name may be in
        two families.
        """
        if names_in not in self._vocabularies:
            self._vocabularies[names_in] = Speller(), ByFamily()
        speller, names = self._vocabularies[names_in]
        if former := names.follow(lambda key: self.summary(key, names_in), self):
            before = {name for each in former.values() for name in each or ()}
            after = {name for key in former for name in names.results.get(key, ())}
            speller.update(before - after, after - before)
        return speller

    def diagnostics(self) -> list[Diagnostic]:
        if self._diagnostics is None:
            found = self.file_findings([each for part in self._found.values() for each in part])
            self._diagnostics = list(resolve_across(found, self.document))
            problem = self.document.problem
            empty = problem is not None and problem.kind == NOT_A_LIST
            if problem and not (empty and self.may_be_empty):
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

    @cached_property
    def _setting(self) -> str:
        return digest(plain(self.context), self.document.indent)

    def _start_from(self, notebook: Notebook) -> list[str]:
        """As `_update` of the whole file, less the families that the notebook vouches for."""
        entries: LazyTable[Block, list[Entry]] = LazyTable(self._read_now)
        families: LazyTable[str, Family] = LazyTable(self._read_now)
        unread = notebook.unchanged(self.document.blocks)
        if unread:
            self._unread, self.entries, self.families = unread, entries, families
        vouched = {block: key for key, blocks in unread.items() for block in blocks}
        members: dict[str, list[Entry]] = {}
        for block in self.document.blocks:
            if block in vouched:
                entries.promise(block, vouched[block])
                members.setdefault(vouched[block], [])
            else:
                self._read_block(block)
                for entry in self.entries[block]:
                    members.setdefault(self.family_key(entry), []).append(entry)
        faultless = {}
        for key, read in members.items():
            if not read:
                families.promise(key, key)
                continue
            if known := self._read_known(key):
                read.extend(known)
                read.sort(key=lambda entry: self.document.start_of(entry.block))
            self._read_members(key, read)
            if key not in self._found and all(map(self._is_plain, read)):
                faultless[key] = [each.block.text for each in read]
        notebook.renew(unread, faultless)
        return list(members)

    def _is_plain(self, entry: Entry) -> bool:
        block = entry.block
        is_faultless = not block.problems and block not in self._found
        return is_faultless and len(block.items) == 1 and block not in self._naming_us

    def _read_known(self, key: str) -> list[Entry]:
        """The entries of a family that the notebook vouched for, if they are still unread."""
        blocks = self._unread.pop(key, ())
        for block in blocks:
            self._read_block(block)
        return [self.entries[block][0] for block in blocks]

    def _read_now(self, key: str) -> None:
        self._read_members(key, self._read_known(key))

    def _read_all(self) -> None:
        for key in list(self._unread):
            self._read_now(key)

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
            if staying := [entry for entry in before if entry.block not in changed]:
                members = sorted(staying + members, key=lambda e: self.document.start_of(e.block))
            if members != before:
                self._read_members(key, members)
                keys.append(key)
        return keys

    def _read_block(self, block: Block) -> None:
        found: list[Found] = []
        if block.problems or any(item.kind != "mapping" for item in block.items):
            found += [(check.rule, each) for check in self.yaml_checks for each in check.run(block)]
        if "oplens" in block.text:
            self._naming_us.add(block)
        entries: list[Entry] = []
        self.entries[block] = entries
        nodes: Sequence[Node | None] = [None] if block.problems and not block.items else block.items
        # What is wrong with a value that YAML itself refuses has been said.
        is_refused = meets_any(each.span for each in block.problems) if block.problems else None
        for node in nodes:
            entries.append(self.read_entry(block, node))
            more = self.check_entry(entries[-1], node)
            found += [each for each in more if not (is_refused and is_refused(each[1].place.span))]
        if found:
            self._found[block] = found

    def _read_members(self, key: str, members: list[Entry]) -> None:
        self._found.pop(key, None)
        if not members:
            del self._members[key], self.families[key]
            return
        self._members[key] = members
        family = self.families[key] = self.read_family(members)
        if found := self.check_family(family):
            self._found[key] = found


@cache
def _topic_of(function: Callable[..., object]) -> str:
    """One string for all families, which the cache then stores once."""
    return f"{function.__module__}.{function.__name__}"


def _difference(before: ListDocument, after: ListDocument) -> tuple[list[Block], list[Block]]:
    """The blocks that have gone and those that have come. One that has moved is in both."""
    old, new = before.blocks, after.blocks
    prefix, suffix = common_ends(old, new, after.kept)
    old, new = old[prefix : len(old) - suffix], new[prefix : len(new) - suffix]
    kept = set(old).intersection(new)
    if [each for each in old if each in kept] != [each for each in new if each in kept]:
        return old, new
    return [each for each in old if each not in kept], [each for each in new if each not in kept]
