"""What a set of C++ files defines, by name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from oplens_grammar.cpp.macros import Call, Function, Macros
from oplens_grammar.cpp.scanner import Scan, split_arguments
from oplens_grammar.text import Span

_versions = count(1)


class Definition(NamedTuple):
    """A function with a body, outside any class. `span` is in `files.buffer(path)`."""

    name: str
    qualifier: str
    """As written, such as `Lamp::`, or empty. Namespaces around the function do not count."""
    path: Path
    span: Span
    """Of the name or, if a macro makes the function, of the macro's name in the call."""
    through: str | None = None
    """The macro whose call makes it."""


class MacroCall(NamedTuple):
    """A call outside any function or class. `span` is in `files.buffer(path)`."""

    macro: str
    arguments: tuple[str, ...]
    """Stripped, from the first 400 characters."""
    path: Path
    span: Span
    """Of the macro's name, or of that of the outermost macro that makes this call."""
    through: str | None = None
    """That outermost macro."""


_Source = tuple[str, int, str | None]
"""Path, offset, and the macro whose call stands there in place of the thing itself."""


class CppIndex:
    """Its answers never change, and include what macros produce.

    Most calls are tests and registrations that nobody asks about, so their arguments are split,
    and macros that define no function are expanded, only on demand.
    """

    def __init__(self, scans: Mapping[str, Scan]) -> None:
        self.version = next(_versions)
        """Differs between any two indexes, so it can key a cache."""
        self._scans = scans
        self._macros = Macros()
        self._functions: dict[str, list[tuple[str, _Source]]] = defaultdict(list)
        self._written: dict[str, list[tuple[str, str, int, bool]]] = defaultdict(list)
        """The calls in the sources: the text of the arguments, path, offset, and has_body."""
        self._made: dict[str, list[tuple[Call, _Source]]] = defaultdict(list)
        self._unexpanded: dict[str, frozenset[str]] = {}
        """Macros that only call others, with those others."""
        self._by_argument: dict[str, dict[str, list[MacroCall]]] = {}

    def build(self) -> Iterator[None]:
        """Fills the tables in short steps. `Sources` runs it before it hands the index out."""
        for path, scan in sorted(self._scans.items()):
            for definition in scan.macros:
                self._macros.add(path, *definition)
            for name, qualifier, start in scan.functions:
                self._functions[name].append((qualifier, (path, start, None)))
            for macro, arguments, start, has_body in scan.calls:
                self._written[macro].append((arguments, path, start, has_body))
            yield
        for macro in self._written:
            reached = self._macros.only_calls(macro)
            if reached is None:
                yield from self._expand(macro)
            elif reached:
                self._unexpanded[macro] = reached
            yield

    def definitions(self, name: str) -> list[Definition]:
        """Of the functions with this last name, under any qualifier."""
        return [
            Definition(name, qualifier, *_place(source, name))
            for qualifier, source in self._functions.get(name, ())
        ]

    def calls(self, macro: str, first_argument: str | None = None) -> list[MacroCall]:
        """All the calls of a macro, or those with this first argument."""
        if macro not in self._by_argument:
            for outer, reached in list(self._unexpanded.items()):
                if macro in reached:
                    del self._unexpanded[outer]
                    for _ in self._expand(outer):
                        pass
            table = self._by_argument[macro] = {}
            for call, source in self._all_calls(macro):
                found = MacroCall(macro, call.arguments, *_place(source, macro))
                table.setdefault(call.arguments[0], []).append(found)
        table = self._by_argument[macro]
        if first_argument is None:
            return [call for calls in table.values() for call in calls]
        return list(table.get(first_argument, ()))

    def names(self) -> Collection[str]:
        """The last names of all functions. `name in index.names()` is a cheap test."""
        return self._functions.keys()

    def might_define(self, name: str) -> bool:
        """Whether a macro that we cannot follow could make this name, so that silence is best.

        It says nothing of what `definitions` and `calls` find: ask those first.
        """
        names, parts = self._unsure
        if name in names or name in self._macros:
            return True
        words = name.split("_")[:32]
        return any(
            "_".join(words[start:end]) in parts
            for end in range(1, len(words) + 1)
            for start in range(end)
        )

    @cached_property
    def _unsure(self) -> tuple[set[str], set[str]]:
        """Whole names, and parts of names, that macros from outside the sources are given."""
        names: set[str] = set()
        parts: set[str] = set()
        for macro in self._written.keys() | self._made.keys():
            if macro in self._macros:
                continue
            for (_, arguments, has_body), _source in self._all_calls(macro):
                # Joined, as in `void JOIN(glow, _cpu)(…) {`.
                names.update(("".join(arguments), arguments[0]) if has_body else arguments)
                if not has_body and arguments[0].isidentifier() and not arguments[0].isupper():
                    parts.add(arguments[0])
        return names, parts

    def _written_calls(self, macro: str) -> Iterator[tuple[Call, _Source]]:
        for arguments, path, start, has_body in self._written.get(macro, ()):
            yield Call(macro, split_arguments(arguments), has_body), (path, start, None)

    def _all_calls(self, macro: str) -> Iterator[tuple[Call, _Source]]:
        return chain(self._written_calls(macro), self._made.get(macro, ()))

    def _expand(self, macro: str) -> Iterator[None]:
        for call, (path, start, _) in self._written_calls(macro):
            source = path, start, macro
            for made in dict.fromkeys(self._macros.expand(call, path)):
                if isinstance(made, Function):
                    self._functions[made.name].append((made.qualifier, source))
                else:
                    self._made[made.macro].append((made, source))
            yield


def _place(source: _Source, name: str) -> tuple[Path, Span, str | None]:
    path, start, through = source
    return Path(path), Span(start, start + len(through or name)), through
