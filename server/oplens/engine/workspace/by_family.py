"""A result for each family of a file, worked out again only for the families that change."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from oplens.engine.workspace.versions import Version

if TYPE_CHECKING:
    from oplens.engine.dialect.list_analysis import ListAnalysis

_Result = TypeVar("_Result")


class ByFamily(Generic[_Result]):
    """Follows the edits of one or more files, and keeps none of their analyses alive.

    Make a new one when anything else that the results rest on has changed.
    """

    def __init__(self) -> None:
        self.results: dict[str, _Result] = {}
        """By the family's key. Those that are empty or None are left out."""
        self._seen: dict[int, tuple[Version, Mapping[str, object]]] = {}

    def follow(
        self,
        compute: Callable[[str], _Result | None],
        *analyses: ListAnalysis[Any, Any],
        affected: Callable[[set[str]], Iterable[str]] | None = None,
    ) -> dict[str, _Result | None]:
        """Brings `results` up to date, and returns the former results of the keys that it redid.

        `compute` gets each key whose family has come, gone or changed in any of `analyses`, which
        are the same files on each call. `affected` names further keys, given those.
        """
        keys: set[str] = set()
        for index, analysis in enumerate(analyses):
            keys |= _changed_keys(analysis, *self._seen.get(index, (None, {})))
        if affected:
            keys = keys.union(affected(keys))
        fresh = {key: compute(key) for key in sorted(keys)}
        former = {key: self.results.pop(key, None) for key in fresh}
        self.results.update((key, result) for key, result in fresh.items() if result)
        self._seen = {index: (each.version, each.families) for index, each in enumerate(analyses)}
        return former


def _changed_keys(
    analysis: ListAnalysis[Any, Any], version: Version | None, old: Mapping[str, object]
) -> set[str]:
    new = analysis.families
    if version is None:
        return set(new)
    changed = analysis.version.changed_since(version)
    if changed is None:
        return {key for key in {*old, *new} if old.get(key) is not new.get(key)}
    return changed
