"""Picks our files among those under a folder, or among those of a commit."""

from __future__ import annotations

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from oplens.cli.listings import Listings, Suffixes
from oplens.engine.dialect.code_files import CodeDialect
from oplens.engine.dialect.dialect import AnyDialect
from oplens.engine.dialect.host import Host
from oplens.engine.errors import UserError
from oplens.engine.sources.listing import is_skipped_below
from oplens.engine.workspace.files import is_settled, stamp_of

YAML_SUFFIXES = (".yaml", ".yml")
_ENOUGH_TO_RECOGNISE = 64 * 1024


class Source(NamedTuple):
    path: Path
    name: str
    """As the user wrote it, or starting with the folder that they wrote."""
    is_stdin: bool = False


class _Code(NamedTuple):
    """Python and C++ that is being read in the background."""

    root: Path
    paths: dict[CodeDialect[Any], list[str]]
    name_of: Callable[[str], str]
    is_folder: bool


class Walk:
    """It gives YAML at once. Code waits for `code`, so that other cores can read it meanwhile."""

    def __init__(
        self, workspace: Host, on_problem: Callable[[str], None], *, ordinary_code: bool = False
    ) -> None:
        """Only with `ordinary_code` does it take the files that merely mention operators."""
        self.workspace = workspace
        self.on_problem = on_problem
        self.passed_over: dict[str, str] = {}
        """The name of each likely operator file that was left out, and why."""
        self.clean: set[str] = set()
        """The paths of the code in which some dialect surely has no finding, and need not look."""
        self._ordinary_code = ordinary_code
        self._waiting: list[_Code] = []

    def folder(self, root: Source) -> list[Source]:
        def name_of(path: str) -> str:
            return str(Path(root.name, Path(path).relative_to(root.path)))

        def report(folder: Path, error: UserError | OSError) -> None:
            cause = (
                f"{name_of(str(folder))}: {error.strerror}" if isinstance(error, OSError) else ""
            )
            self.on_problem(cause or str(error))

        paths = list(Listings(root.path, self._suffixes(), self.workspace).files(report))
        return self._among(paths, _Code(root.path, {}, name_of, is_folder=True))

    def commit(self, sources: Iterable[Source]) -> list[Source]:
        """A .gitignore has no say, as git tracks these. They may be of any kind, or deleted."""
        suffixes, here = self._suffixes().usual, Path.cwd()
        names: dict[str, str] = {}
        for path, name, _ in sources:
            if name.lower().endswith(suffixes):
                try:
                    settings = self.workspace.settings(path)
                    if not settings.excludes(path) or settings.excludes(here, is_folder=True):
                        names.setdefault(str(path), name)
                except UserError as error:
                    self.on_problem(str(error))
        return self._among(list(names), _Code(here, {}, names.__getitem__, is_folder=False))

    def code(self) -> Iterator[Source]:
        """The Python and C++ of the folders and commits so far, each once."""
        while self._waiting:
            code = self._waiting.pop(0)
            for path, dialects in sorted(self._suspects(code).items()):
                source = Source(Path(path), code.name_of(path))
                # The dependents of a commit's files are sought in every dialect.
                if code.is_folder:
                    self.workspace.candidates[source.path] = dialects
                if self._is_ours(source):
                    yield source
                else:
                    self.workspace.candidates.pop(source.path, None)

    def _suspects(self, code: _Code) -> dict[str, list[AnyDialect]]:
        """By path, the dialects that may find a fault."""
        workspace = self.workspace
        suspects: dict[str, list[AnyDialect]] = defaultdict(list)
        read = partial(workspace.sources.scans.facts, roots=(str(code.root),))
        for dialect, own in code.paths.items():
            found = {path for reader in dialect.readers for path in read(reader, own)}
            found = self._selected(dialect, found)
            clean = dialect.surely_clean(found, read, workspace)
            if workspace.quiet and code.is_folder:
                clean |= workspace.quiet.among(found, dialect.name)
            self.clean |= clean
            for path in found - clean:
                suspects[path].append(dialect)
        return suspects

    def _code_dialects(self) -> list[CodeDialect[Any]]:
        wanted = self.workspace.overrides.dialect
        return [
            each
            for each in self.workspace.dialects
            if isinstance(each, CodeDialect)
            and (self._ordinary_code or not each.is_ordinary_code)
            and wanted in (None, each.name)
        ]

    def _suffixes(self) -> Suffixes:
        dialects = self._code_dialects()
        usual = (end for each in dialects for end in each.suffixes)
        vendored = (end for each in dialects if not each.is_ordinary_code for end in each.suffixes)
        return Suffixes((*YAML_SUFFIXES, *usual), (*YAML_SUFFIXES, *vendored))

    def _among(self, paths: list[str], code: _Code) -> list[Source]:
        root, name_of = code.root, code.name_of
        own = _without_vendored(paths, root)
        for dialect in self._code_dialects():
            suited = own if dialect.is_ordinary_code else paths
            code.paths[dialect] = [path for path in suited if path.endswith(dialect.suffixes)]
        wanted = {
            reader: each for dialect, each in code.paths.items() for reader in dialect.readers
        }
        self.workspace.sources.scans.start(wanted, (str(root),))
        self._waiting.append(code)
        yaml = [path for path in paths if path[-5:].lower().endswith(YAML_SUFFIXES)]
        return self._ours_in_yaml(yaml, root, name_of)

    def _selected(self, dialect: CodeDialect[Any], paths: set[str]) -> set[str]:
        """Whoever switches off the rules for ordinary code is spared their cost."""
        if not dialect.is_ordinary_code:
            return paths
        folders = set()
        for folder in set(map(os.path.dirname, paths)):
            if any(map(self.workspace.settings(Path(folder, "_")).selects, dialect.rules)):
                folders.add(folder)
        return {path for path in paths if os.path.dirname(path) in folders}

    def _ours_in_yaml(
        self, paths: list[str], root: Path, name_of: Callable[[str], str]
    ) -> list[Source]:
        """Most are strangers whose text alone shows it, and the next run need not open those."""
        workspace, key, began = self.workspace, ("strangers", str(root)), time.time_ns()
        known, strangers, found = workspace.cache.load(*key) or {}, {}, []
        for path in paths:
            if not (stamp := stamp_of(path)):
                continue
            if known.get(path) == stamp:
                strangers[path] = stamp
            elif os.path.isfile(path):
                source = Source(Path(path), name_of(path))
                if self._is_stranger(source.path):
                    strangers[path] = stamp if is_settled(stamp, began) else ()
                elif self._is_ours(source):
                    found.append(source)
        if not strangers.items() <= known.items():
            present = {path: stamp for path, stamp in known.items() if os.path.exists(path)}
            workspace.cache.store(present | strangers, *key)
        return found

    def _is_stranger(self, path: Path) -> bool:
        workspace, files = self.workspace, self.workspace.files
        if not (buffer := files.glance(path)):
            return False
        lookups = files.lookups
        is_known = workspace.claimant(path, buffer.text) or workspace.near_miss(path, buffer.text)
        return not is_known and files.lookups == lookups

    def _is_ours(self, source: Source) -> bool:
        workspace, (path, name, _) = self.workspace, source
        failure = None
        try:
            text = workspace.files.buffer(path).text
        except UserError as error:
            failure = str(error).removeprefix(f"{path}: ")
            # Worth an error only if it is ours, which its ASCII characters are enough to tell.
            text = ""
            with suppress(OSError), path.open("rb") as file:
                text = file.read(_ENOUGH_TO_RECOGNISE).decode("ascii", "ignore").replace("\0", "")
        wanted = workspace.overrides.dialect
        if claimants := list(workspace.claimants(path, text)):
            dialect = next((each for each in claimants if each.name == wanted), claimants[0])
            is_wanted = wanted in (None, dialect.name)
            if not (is_wanted and dialect.is_ordinary_code):
                return is_wanted
            # Python may be written in any encoding, so this is no fault of the file.
            if failure:
                self.passed_over[name] = failure
            return self._ordinary_code and not failure
        if miss := workspace.near_miss(path, text):
            dialect, doubt = miss
            if wanted in (None, dialect.name):
                self.passed_over[name] = doubt.reason
        return False


def _without_vendored(paths: list[str], root: Path) -> list[str]:
    """The indexes leave out such folders as third_party, so what lies there cannot be checked."""
    folders = [path.rpartition(os.sep)[0] for path in paths]
    vendored = {folder for folder in set(folders) if is_skipped_below(folder, str(root))}
    return [path for path, folder in zip(paths, folders, strict=True) if folder not in vendored]
