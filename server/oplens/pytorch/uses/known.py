"""The ATen operators that exist although native_functions.yaml lacks them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

from oplens.engine.sources.readers import Reader, SourceIndex
from oplens.engine.sources.sources import Sources
from oplens.pytorch.library.index import Library
from oplens_grammar.library.registration import DEF

BUILT_IN = Path(__file__).with_name("known.json")


class _Definitions(SourceIndex):
    is_polled = False
    overloads: dict[str, set[str | None]]
    """By operator. The overload with no name is empty, and None stands for any."""

    def build(self) -> Iterator[None]:
        self.overloads = {}
        for definitions in self.facts.values():
            for name, overload in definitions:
                self.overloads.setdefault(name, set()).add(overload)
            yield


class CppDefinitions(_Definitions):
    reader = Reader(
        "oplens_grammar.uses.definitions:read_cpp",
        (".cpp", ".cc", ".cu", ".mm"),
        (b"aten::",),
    )


class PatchedDefinitions(_Definitions):
    reader = Reader(
        "oplens_grammar.uses.definitions:read_patch", (".patch", ".diff"), (b"+- func:",)
    )


class CustomOpsDefinitions(_Definitions):
    reader = Reader("oplens_grammar.uses.definitions:read_custom_ops", ("custom_ops.yaml",))


class Known:
    """Ask it only about what the YAML lacks: the first name that is no built-in starts a scan.

    `roots` are the folders of the project, and PyTorch's if it is a checkout. Cheap to make.
    """

    def __init__(self, sources: Sources, roots: Iterable[Path]) -> None:
        self._sources = sources
        self._roots = list(roots)

    def has(self, name: str, overload: str | None = None) -> bool:
        """Whether this overload exists or, for None, any. Empty and `default` are the same."""
        wanted = "" if overload == "default" else overload
        # The built-in table has the overloads that the JIT's macros make.
        meant = (wanted,) if name in built_in() else (wanted, None)
        return any(overload is None or each in meant for each in self._overloads(name))

    def overloads(self, name: str) -> list[str]:
        """For completion and suggestions. The one that has no name is empty."""
        return sorted({each for each in self._overloads(name) if each is not None})

    def is_patched(self) -> bool:
        """Whether the project adds operators to PyTorch's own YAML, and so has other headers."""
        return self._sources.read(PatchedDefinitions, self._roots) is not None

    def _overloads(self, name: str) -> Iterator[str | None]:
        yield from built_in().get(name, ())
        for kind in (CustomOpsDefinitions, PatchedDefinitions, CppDefinitions):
            if index := self._sources.read(kind, self._roots):
                yield from index.overloads.get(name, ())
        for _, each in Library(self._sources, self._roots).named(name):
            if each.kind == DEF and each.namespace == "aten":
                yield each.overload


def is_built_in(name: str, overload: str | None) -> bool:
    """As `Known.has`, for what needs no look at the project."""
    overloads = built_in().get(name)
    wanted = "" if overload == "default" else overload
    return overloads is not None and (wanted is None or wanted in overloads)


@cache
def built_in() -> Mapping[str, tuple[str, ...]]:
    """The overloads, by operator, that a real torch has beyond its YAML. Most are the JIT's."""
    stored: dict[str, str] = json.loads(BUILT_IN.read_text("utf-8"))
    return {
        name: tuple("" if each == "default" else each for each in overloads.split())
        for names, overloads in stored.items()
        for name in names.split()
    }
