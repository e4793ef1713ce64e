"""Keeps the results of comparing with C++ across edits, of the YAML and of the C++."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

from oplens.engine.dialect.list_analysis import ListAnalysis
from oplens.engine.sources.comparison import Comparison
from oplens.engine.sources.index import CppIndex, Definition, MacroCall
from oplens.engine.sources.type_identity import Vocabulary
from oplens.engine.workspace.by_family import ByFamily
from oplens.engine.workspace.derived import derived
from oplens.engine.workspace.workspace import Workspace

_Result = TypeVar("_Result")
_Found = TypeVar("_Found", Definition, MacroCall)
_Lookup = str | Callable[[CppIndex], Sequence[Definition | MacroCall]] | None
"""A function's name, any other search, or None for one that was not noted."""


class Compared(Generic[_Result]):
    """A `ByFamily` that also redoes a family when the C++ that it looked up has changed.

    `compute` finds its candidates through `definitions`, `calls` and `look_up`, which are noted.
    Its result should hold findings: a `Mismatch` would keep an old index alive.
    """

    def __init__(self, index: CppIndex, vocabulary: Vocabulary) -> None:
        self.comparison = Comparison(index, vocabulary)
        self._vocabulary = vocabulary
        self._families: ByFamily[_Result] = ByFamily()
        self.results = self._families.results
        self.marks: dict[str, set[str]] = {}
        """By key, words for whatever else a result rests on. `compute` may add its own."""
        self._lookups: dict[str, list[_Lookup]] = {}
        self._noted: list[_Lookup] = []
        self._consulted: set[str] = set()
        self._stale: set[str] = set()

    def definitions(self, name: str) -> list[Definition]:
        self._noted.append(name)
        return self.comparison.index.definitions(name)

    def calls(self, macro: str, first_argument: str | None = None) -> list[MacroCall]:
        return self.look_up(lambda index: index.calls(macro, first_argument))

    def look_up(self, search: Callable[[CppIndex], list[_Found]]) -> list[_Found]:
        """The search is run again on each new index, so it should be quick."""
        self._noted.append(search)
        return search(self.comparison.index)

    def rest_on_everything(self) -> None:
        """For a result that may be recalled, without its lookups: any edit of C++ outdates it."""
        self._noted.append(None)

    def marked_with(self, words: Iterable[str]) -> list[str]:
        """The keys with any of these marks. The words are not read unless there are marks."""
        wanted = set(words) if self.marks else set()
        return [key for key, marks in self.marks.items() if not wanted.isdisjoint(marks)]

    def follow(
        self,
        index: CppIndex,
        compute: Callable[[str], _Result | None],
        *analyses: ListAnalysis[Any, Any],
        affected: Callable[[set[str]], Iterable[str]] | None = None,
    ) -> dict[str, _Result | None]:
        """As `ByFamily.follow`, against this version of the sources."""
        if index is not self.comparison.index:
            self._consulted |= self.comparison.consulted
            self._stale.update(self._outdated_by(index))
            self.comparison = Comparison(index, self._vocabulary)

        def noting(key: str) -> _Result | None:
            self._noted = self._lookups[key] = []
            self.marks.pop(key, None)
            return compute(key)

        def also(keys: set[str]) -> set[str]:
            return self._stale.union(affected(keys) if affected else ())

        former = self._families.follow(noting, *analyses, affected=also)
        self._stale, self._noted = set(), []
        return former

    def _outdated_by(self, new: CppIndex) -> Iterable[str]:
        old = self.comparison.index
        paths = {
            path
            for path in old.facts.keys() | new.facts.keys()
            if old.facts.get(path) is not new.facts.get(path)
        }
        declared = old.declared_in(paths) ^ new.declared_in(paths)
        if any(name in self._consulted for name, _ in declared):
            return self._lookups
        # A changed macro may change what is made in any file.
        has_new_macros = old.macros_in(paths) != new.macros_in(paths)
        names = old.defined_in(paths, or_by_macros=has_new_macros)
        names |= new.defined_in(paths, or_by_macros=has_new_macros)

        def has_changed(lookup: _Lookup) -> bool:
            if lookup is None or isinstance(lookup, str):
                return lookup is None or lookup in names
            found = (*lookup(old), *lookup(new))
            return any(
                str(each.path) in paths or (has_new_macros and each.through) for each in found
            )

        return [key for key, lookups in self._lookups.items() if any(map(has_changed, lookups))]


def compared_for(
    path: Path, workspace: Workspace, index: CppIndex, vocabulary: Vocabulary, basis: object = None
) -> Compared[Any]:
    """The file's own. It outlasts saves, and starts afresh only when `basis` has changed."""
    kept = _kept(workspace)
    if path not in kept or kept[path][0] != (vocabulary, basis):
        kept[path] = (vocabulary, basis), Compared(index, vocabulary)
    return kept[path][1]


@derived
def _kept(workspace: Workspace) -> dict[Path, tuple[object, Compared[Any]]]:
    return {}
