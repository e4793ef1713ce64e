"""A list of dialects that imports each when it is first reached."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from oplens.engine.dialect.dialect import AnyDialect, load
from oplens.engine.workspace.settings import Setting
from oplens.engine.workspace.workspace import Workspace

if TYPE_CHECKING:
    from oplens.engine.fetch.download import Download


class Fallback(NamedTuple):
    """The framework that a command turns to where the user names no file or release."""

    file_name: str
    usual_folders: Sequence[str]
    file_help: str
    """Whose file is the default, for `--help`."""
    searched: str
    """Where `find_file` has looked, if it finds none."""
    find_file: Callable[[Path, Workspace], Path | None]
    """The file that declares the operators which are meant in a folder."""
    release_key: str
    """Of the setting that chooses a release."""
    download: Callable[[Path, Workspace, str | None], Download]
    """That of the given release, or of the one that a file is written for. Raises UserError."""


class Registry:
    """A check of one kind of file is spared the start-up of the dialects that follow its own."""

    def __init__(
        self, places: Mapping[str, str], settings: Sequence[Setting[Any]], fallback: str
    ) -> None:
        """`places` has `module:Class` for each dialect's name, and `fallback` is spelt alike."""
        self.settings = settings
        self._fallback = fallback
        self.names = tuple(places)
        self._places = places
        self._loaded: dict[str, AnyDialect] = {}

    @property
    def fallback(self) -> Fallback:
        return cast(Fallback, load(self._fallback))

    def named(self, name: str) -> AnyDialect:
        if name not in self._loaded:
            self._loaded[name] = load(self._places[name])(name)
        return self._loaded[name]

    def usual_files(self, folders: Iterable[Path]) -> Iterator[Path]:
        """The files that have a dialect's usual name, in its usual places below the folders."""
        for folder, dialect in product(folders, self):
            paths = (folder / usual / dialect.file_name for usual in dialect.usual_folders)
            yield from filter(os.path.isfile, paths)

    def __iter__(self) -> Iterator[AnyDialect]:
        return map(self.named, self.names)
