"""The C++ functions that one file can name, found without an index of the whole project."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from oplens.engine.errors import UserError
from oplens.engine.sources.index import CppIndex, Definition
from oplens.engine.sources.readers import MAX_SOURCE_BYTES
from oplens.engine.workspace.files import CPP_SUFFIXES, Files
from oplens_grammar.cpp.headers import scope_at
from oplens_grammar.cpp.scanner import ANONYMOUS, Scan, scan
from oplens_grammar.text import Buffer

_INCLUDE = re.compile(r'#[ \t]*include[ \t]*["<]([\w./+-]{1,300}\.\w+)[">]')
_USING_NAMESPACE = re.compile(r"using\s+namespace\s+(?:::)?([\w:]+)")
_USING_NAME = re.compile(r"using\s+(?:::)?([\w:]{1,300})::(\w+)\s*;")
_INCLUDE_LEVELS = 2
_MOST_FOLDERS_UP = 8
_MOST_FILES = 100


class Visible:
    """What a file and the project's headers that it includes declare under some names.

    Only files that hold one of the names are scanned. For a name that none of them declares, the
    definitions in the file's own folder stand in. Without names, only the file itself is read.
    """

    def __init__(self, path: Path, names: Collection[str], files: Files) -> None:
        self._files, self._path = files, path
        self._scans = {path: self._scan(path)}
        if names:
            self._add(self._included(), names)
        declared = {name for each in self._scans.values() for name, _, _ in each.functions}
        self._reached = set(self._scans)
        if undeclared := set(names) - declared:
            beside = [
                each for each in files.listing(path.parent, "*") if each.suffix in CPP_SUFFIXES
            ]
            self._add(beside if len(beside) <= _MOST_FILES else [], undeclared)
        self.index = CppIndex.built({str(each): facts for each, facts in self._scans.items()})
        text = self._buffer(path).text
        self._used_namespaces = {*_USING_NAMESPACE.findall(text)}
        self._used_names = {*_USING_NAME.findall(text)}

    def functions(self, written: str, offset: int) -> list[Definition]:
        """The declarations and definitions that a name such as `lamp::glow` means at the offset."""
        qualifier, colons, name = written.rpartition("::")
        if self.index.has_macro(name):
            return []
        around = _named(scope_at(self._scans[self._path], offset))
        if colons and written.startswith("::"):
            around = ()
        candidates = [each for each in self.index.definitions(name) if self._is_reached(each)]
        used = self._used_namespaces | {home for home, each in self._used_names if each == written}
        for depth in range(len(around), -1, -1):
            scopes = [around[:depth]]
            scopes += [(*outer, *_named(each)) for each in used for outer in (scopes[0], ())]
            wanted = {(*scope, *_named(qualifier)) for scope in scopes}
            if found := [each for each in candidates if self._namespace(each) in wanted]:
                return found
        return []

    def _namespace(self, definition: Definition) -> tuple[str, ...]:
        return _named(f"{self.index.scope(definition)}::{definition.qualifier}")

    def _is_reached(self, definition: Definition) -> bool:
        if self.index.branch(definition) is None:
            return False
        header = self.index.header(definition)
        return definition.path in self._reached or not (header and header.is_local)

    def _add(self, paths: Collection[Path], names: Collection[str]) -> None:
        for path in paths:
            text = self._buffer(path).text
            if any(name in text for name in names):
                self._scans[path] = self._scan(path)

    def _included(self) -> set[Path]:
        found, level = set[Path](), [self._path]
        for _ in range(_INCLUDE_LEVELS):
            headers = dict.fromkeys(each for path in level for each in self._includes_of(path))
            level = [each for each in headers if each not in found][: _MOST_FILES - len(found)]
            found.update(level)
        return found

    def _includes_of(self, path: Path) -> list[Path]:
        buffer = self._buffer(path)

        def resolve() -> list[Path]:
            places = (self._places(name, path) for name in _INCLUDE.findall(buffer.text))
            return [found for each in places if (found := next(each, None))]

        return self._files.derived(("includes", path), resolve, buffer)

    def _places(self, name: str, includer: Path) -> Iterator[Path]:
        """The build's include path is unknown, so each folder above is tried, nearest first."""
        files, inner = self._files, os.path.dirname(name)

        def folders() -> list[Path]:
            above = includer.parents[:_MOST_FOLDERS_UP]
            places = (f"{each}/{part}/{inner}" for each in above for part in (".", "include"))
            return list(filter(files.is_folder, map(Path, map(os.path.normpath, places))))

        if name.endswith(CPP_SUFFIXES):
            for folder in files.derived(("include folders", includer.parent, inner), folders):
                if files.exists(place := folder / os.path.basename(name)):
                    yield place

    def _scan(self, path: Path) -> Scan:
        buffer = self._buffer(path)
        key = ("declarations", path)
        return self._files.derived(key, lambda: scan(buffer.text, declarations=True), buffer)

    def _buffer(self, path: Path) -> Buffer:
        """Empty for a file that is unreadable or too large."""
        try:
            buffer = self._files.buffer(path)
        except UserError:
            return Buffer("")
        return buffer if len(buffer.text) <= MAX_SOURCE_BYTES else Buffer("")


def _named(scope: str) -> tuple[str, ...]:
    return tuple(part for part in scope.split("::") if part and part != ANONYMOUS)
