"""What a set of C++ files defines, by name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import count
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


class CppIndex:
    """Never changes. Answers include what macros produce."""

    def __init__(self, scans: Mapping[str, Scan]) -> None:
        self.version = next(_versions)
        """Differs between any two indexes, so it can key a cache."""
        self._scans = scans
        self._functions: dict[str, list[tuple[str, str, int, str | None]]] = defaultdict(list)
        self._calls: dict[str, list[tuple[tuple[str, ...], str, int, str | None]]] = defaultdict(
            list
        )
        self._by_argument: dict[str, dict[str, list[MacroCall]]] = {}
        self._macros = Macros()
        self._put_off: dict[frozenset[str], list[tuple[Call, str, int]]] = defaultdict(list)
        """Calls that make only other calls, by the macros that somebody must ask for first."""
        self._unsure_names: set[str] = set()
        self._unsure_parts: set[str] = set()

    def build(self) -> Iterator[None]:
        """Fills the tables in short steps. `Sources` runs it before it hands the index out."""
        paths = sorted(self._scans)
        for path in paths:
            for macro in self._scans[path].macros:
                self._macros.add(path, *macro)
            yield
        for path in paths:
            yield from self._add(path, self._scans[path])

    def definitions(self, name: str) -> list[Definition]:
        """Of the functions with this last name, under any qualifier."""
        return [
            Definition(name, qualifier, Path(path), _span(start, through or name), through)
            for qualifier, path, start, through in self._functions.get(name, ())
        ]

    def calls(self, macro: str, first_argument: str | None = None) -> list[MacroCall]:
        """All the calls of a macro, or those with this first argument."""
        if macro not in self._by_argument:
            for reached in [each for each in self._put_off if macro in each]:
                for waiting in self._put_off.pop(reached):
                    self._expand(*waiting)
            table = self._by_argument[macro] = {}
            for arguments, path, start, through in self._calls.get(macro, ()):
                span = _span(start, through or macro)
                call = MacroCall(macro, arguments, Path(path), span, through)
                table.setdefault(arguments[0], []).append(call)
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
        if name in self._unsure_names or name in self._macros:
            return True
        words = name.split("_")[:32]
        return any(
            "_".join(words[start:end]) in self._unsure_parts
            for end in range(1, len(words) + 1)
            for start in range(end)
        )

    def _add(self, path: str, scan: Scan) -> Iterator[None]:
        for name, qualifier, start in scan.functions:
            self._functions[name].append((qualifier, path, start, None))
        for macro, arguments, start, has_body in scan.calls:
            call = Call(macro, split_arguments(arguments), has_body)
            self._add_call(call, path, start, None)
            reached = self._macros.only_calls(macro)
            if reached is None:
                self._expand(call, path, start)
                yield
            elif reached:
                self._put_off[reached].append((call, path, start))
        yield

    def _expand(self, call: Call, path: str, start: int) -> None:
        for made in dict.fromkeys(self._macros.expand(call, path)):
            if isinstance(made, Function):
                self._functions[made.name].append((made.qualifier, path, start, call.macro))
            else:
                self._add_call(made, path, start, call.macro)

    def _add_call(self, call: Call, path: str, start: int, through: str | None) -> None:
        self._calls[call.macro].append((call.arguments, path, start, through))
        if call.has_body:
            if len(call.arguments) > 1:  # Such as `void JOIN(glow, _cpu)(…) {`.
                self._unsure_names.add("".join(call.arguments))
            if call.macro not in self._macros:
                self._unsure_names.add(call.arguments[0])
        elif call.macro not in self._macros:
            # A macro from outside the sources may paste anything to what it is given.
            self._unsure_names.update(call.arguments)
            if call.arguments[0].isidentifier() and not call.arguments[0].isupper():
                self._unsure_parts.add(call.arguments[0])


def _span(start: int, name: str) -> Span:
    return Span(start, start + len(name))
