"""What a set of C++ files defines, by name."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from oplens.engine.lint.diagnostics import Location
from oplens.engine.sources.readers import Facts, Reader, SourceIndex
from oplens.engine.workspace.digests import digest
from oplens.engine.workspace.files import CPP_SUFFIXES
from oplens_grammar.cpp.headers import Branch, Header, branch_at, header_at, scope_at
from oplens_grammar.cpp.lexical import split_arguments
from oplens_grammar.cpp.macros import Call, Function, Macros
from oplens_grammar.cpp.scanner import MOST_ARGUMENT_CHARACTERS, Scan
from oplens_grammar.cpp.types import Alias, read_alias
from oplens_grammar.text import Span

_path_of = lru_cache(maxsize=8192)(Path)
_COMPILED_SUFFIXES = (".cpp", ".cc", ".cxx", ".c", ".cu", ".hip", ".mm", ".CPP", ".C", ".CU")


class Definition(NamedTuple):
    """A function with a body, outside any class. `span` is in `files.buffer(path)`."""

    name: str
    qualifier: str
    """Such as `Lamp::`, or empty. Namespaces around the function do not count."""
    path: Path
    span: Span
    """Of the name or, if a macro makes the function, of the macro's name in the call."""
    through: str | None = None
    """The macro whose call makes it."""

    @property
    def location(self) -> Location:
        return Location(self.path, self.span)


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

    @property
    def location(self) -> Location:
        return Location(self.path, self.span)

    def as_definition(self, name: str) -> Definition:
        """For a macro that begins a function, as in `KERNEL(glow)(int level) {`."""
        return Definition(name, "", self.path, self.span, self.through)


_Source = tuple[str, int, str | None]
"""Path, offset, and the macro whose call stands there in place of the thing itself."""
_Call = tuple[str, tuple[str, ...], bool]
_Expansion = tuple[list[tuple[str, str]], list[_Call]]
"""The `Function`s and `Call`s that one call leads to, as plain data."""


class CppIndex(SourceIndex):
    """Its answers never change, and include what macros produce.

    Most calls are tests and registrations that nobody asks about, so their arguments are split,
    and macros that define no function are expanded, only on demand.
    """

    reader = Reader("oplens_grammar.cpp.scanner:scan_plainly", CPP_SUFFIXES)

    def __init__(self, facts: Mapping[str, Facts]) -> None:
        super().__init__(facts)
        self._scans = {path: Scan._make(tables) for path, tables in facts.items()}
        self._macros = Macros()
        self._functions: dict[str, list[tuple[str, _Source]]] = defaultdict(list)
        self._written: dict[str, list[tuple[str, str, int, bool]]] = defaultdict(list)
        """The calls in the sources: the text of the arguments, path, offset, and has_body."""
        self._made: dict[str, list[tuple[_Call, _Source]]] = defaultdict(list)
        self._made_in: dict[str, set[str]] = defaultdict(set)
        """By path, the names of the functions that macros make there."""
        self._expansions: dict[tuple[str, str, str, bool], _Expansion] = {}
        """By path, macro, arguments and has_body."""
        self._earlier: Mapping[tuple[str, str, str, bool], _Expansion] = {}
        self._made_headers: dict[tuple[str, int], dict[str, Header | None]] = {}
        self._branches: dict[Definition, Branch | None] = {}
        self._unexpanded: dict[str, frozenset[str]] = {}
        """Macros that only call others, with those others."""
        self._by_argument: dict[str, dict[str, list[MacroCall]]] = {}
        self._aliases: dict[str, dict[str, list[Alias]]] = {}
        self._digests: dict[str, str] = {}

    def build(self) -> Iterator[None]:
        for path, scan in sorted(self._scans.items()):
            for definition in scan.macros:
                self._macros.add(path, *definition)
            for name, qualifier, start in scan.functions:
                self._functions[name].append((qualifier, (path, start, None)))
            for macro, arguments, start, has_body in scan.calls:
                self._written[macro].append((arguments, path, start, has_body))
            yield
        macros = self.macros_in(self._scans.keys())
        known: Mapping[str, frozenset[str] | None] = {}
        if self.notes and self.notes[0] == macros:
            _, known, self._earlier = self.notes
        reaches = {}
        for macro in self._written:
            reached = known[macro] if macro in known else self._macros.only_calls(macro)
            reaches[macro] = reached
            if reached is None:
                yield from self._expand(macro)
            elif reached:
                self._unexpanded[macro] = reached
            yield
        self.notes = (macros, reaches, self._expansions.copy()) if macros else None

    def definitions(self, name: str) -> list[Definition]:
        """Of the functions with this last name, under any qualifier."""
        return [
            Definition(name, qualifier, *_place(source, name))
            for qualifier, source in self._functions.get(name, ())
        ]

    def outline(self, name: str) -> list[tuple[str, str]]:
        """The qualifier and path of each of `definitions`, at a fraction of their cost."""
        return [(qualifier, source[0]) for qualifier, source in self._functions.get(name, ())]

    def members(self, owner: str) -> list[Definition]:
        """The definitions whose qualifier ends with this class or namespace."""
        return [
            Definition(name, qualifier, *_place(source, name))
            for name, found in self._functions.items()
            for qualifier, source in found
            if owner in qualifier and f"::{qualifier}".endswith(f"::{owner}::")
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
            for (_, arguments, _), source in self._all_calls(macro):
                found = MacroCall(macro, arguments, *_place(source, macro))
                table.setdefault(arguments[0], []).append(found)
        table = self._by_argument[macro]
        if first_argument is None:
            return [call for calls in table.values() for call in calls]
        return list(table.get(first_argument, ()))

    def names(self) -> Collection[str]:
        """The last names of all functions. `name in index.names()` is a cheap test."""
        return self._functions.keys()

    def header(self, definition: Definition) -> Header | None:
        """None if a macro makes it."""
        if definition.through:
            return None
        return header_at(self._scans[str(definition.path)], definition.span.start)

    def scope(self, definition: Definition) -> str:
        """As `Header.scope`, also where a macro makes it."""
        return scope_at(self._scans[str(definition.path)], definition.span.start)

    def made_header(self, definition: Definition) -> Header | None:
        """Of one that a macro makes, if the macro is plain enough. Its spans mean nothing."""
        path, start = str(definition.path), definition.span.start
        if (path, start) not in self._made_headers:
            calls = self._scans[path].calls
            macro, arguments, _, has_body = calls[bisect_left(calls, start, key=itemgetter(2))]
            call = Call(macro, split_arguments(arguments), has_body)
            is_whole = len(arguments) < MOST_ARGUMENT_CHARACTERS - 1
            self._made_headers[path, start] = self._macros.headers(call, path) if is_whole else {}
        header = self._made_headers[path, start].get(definition.name)
        return header and header._replace(scope=scope_at(self._scans[path], start))

    def branch(self, definition: Definition) -> Branch | None:
        """The branches of `#if` that hold it. None inside an `#if 0`."""
        if definition not in self._branches:
            scan = self._scans.get(str(definition.path))
            self._branches[definition] = branch_at(scan, definition.span.start) if scan else ()
        return self._branches[definition]

    def aliases_in(self, path: Path | str) -> Mapping[str, list[Alias]]:
        """What the file's `using`, `typedef` and namespace aliases give each name."""
        path = str(path)
        if path not in self._aliases:
            table = self._aliases[path] = {}
            statements = self._scans[path].aliases if path in self._scans else []
            for scope, statement in dict.fromkeys(statements):
                if named := read_alias(statement):
                    table.setdefault(named[0], []).append(named[1]._replace(scope=scope))
        return self._aliases[path]

    def shared_aliases(self, name: str) -> list[Alias]:
        """What any file that may be included gives the name."""
        paths = (path for path, text in self._shared_statements if name in text)
        return list(
            {alias: None for path in paths for alias in self.aliases_in(path).get(name, ())}
        )

    def classes(self, name: str) -> list[str]:
        """The scope of each class with this name."""
        return self._classes.get(name, [])

    def is_stand_in(self, name: str, path: Path | str) -> bool:
        """Whether a macro or an alias may give a name in this file another meaning."""
        return (
            name in self._macros or name in self.aliases_in(path) or bool(self.shared_aliases(name))
        )

    def has_macro(self, name: str) -> bool:
        return name in self._macros

    def defined_in(self, paths: Collection[str], *, or_by_macros: bool) -> set[str]:
        """The last names of the functions in these files, and perhaps of all that macros make."""
        names = {name for path in paths & self._scans.keys() for name, _, _ in self._scans[path][0]}
        for path, made in self._made_in.items():
            if or_by_macros or path in paths:
                names |= made
        return names

    def declared_in(self, paths: Collection[str]) -> set[tuple[str, object]]:
        """The classes, macros and aliases that these files offer to others, each with its name."""
        found: set[tuple[str, object]] = set()
        for path in paths & self._scans.keys():
            scan = self._scans[path]
            found.update((name, scope) for scope, name in scan.classes)
            found.update((name, "macro") for name, _, _ in scan.macros)
            if not path.endswith(_COMPILED_SUFFIXES):
                found.update((name, tuple(each)) for name, each in self.aliases_in(path).items())
        return found

    def macros_in(self, paths: Collection[str]) -> dict[str, object]:
        scans = ((path, self._scans[path]) for path in paths & self._scans.keys())
        return {path: scan.macros for path, scan in scans if scan.macros}

    def digest_of(self, path: str) -> str:
        """Stands for one file's name and facts, and for what other files can make them mean."""
        if path not in self._digests:
            self._digests[path] = digest(path, *self._scans[path], self._shared_digest)
        return self._digests[path]

    @cached_property
    def _shared_digest(self) -> str:
        macros = sorted(self.macros_in(self._scans.keys()).items())
        return digest(macros, sorted(self._shared_statements), self._classes)

    @cached_property
    def _shared_statements(self) -> list[tuple[str, str]]:
        return [
            (path, ";".join(chain.from_iterable(scan.aliases)))
            for path, scan in self._scans.items()
            if scan.aliases and not path.endswith(_COMPILED_SUFFIXES)
        ]

    @cached_property
    def _classes(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for scope, name in sorted({each for scan in self._scans.values() for each in scan.classes}):
            found.setdefault(name, []).append(scope)
        return found

    def might_define(self, name: str) -> bool:
        """Whether a macro or an alias that we cannot follow could hide this name's definition.

        It says nothing of what `definitions` and `calls` find: ask those first.
        """
        names, parts = self._unsure
        if name in names or name in self._macros:
            return True
        for qualifier, path in self.outline(name):
            if qualifier and self.is_stand_in(qualifier.partition("::")[0], path):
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

    def _written_calls(self, macro: str) -> Iterator[tuple[_Call, _Source]]:
        for arguments, path, start, has_body in self._written.get(macro, ()):
            yield (macro, split_arguments(arguments), has_body), (path, start, None)

    def _all_calls(self, macro: str) -> Iterator[tuple[_Call, _Source]]:
        return chain(self._written_calls(macro), self._made.get(macro, ()))

    def _expand(self, macro: str) -> Iterator[None]:
        for arguments, path, start, has_body in self._written.get(macro, ()):
            source, written = (path, start, macro), (path, macro, arguments, has_body)
            found = self._earlier.get(written) or self._expansion_of(*written)
            functions, calls = self._expansions[written] = found
            for name, qualifier in functions:
                self._functions[name].append((qualifier, source))
                self._made_in[path].add(name)
            for call in calls:
                self._made[call[0]].append((call, source))
            yield

    def _expansion_of(self, path: str, macro: str, arguments: str, has_body: bool) -> _Expansion:
        call = Call(macro, split_arguments(arguments), has_body)
        made = dict.fromkeys(self._macros.expand(call, path))
        functions = [each[:] for each in made if isinstance(each, Function)]
        return functions, [each[:] for each in made if isinstance(each, Call)]


def _place(source: _Source, name: str) -> tuple[Path, Span, str | None]:
    path, start, through = source
    return _path_of(path), Span(start, start + len(through or name)), through
