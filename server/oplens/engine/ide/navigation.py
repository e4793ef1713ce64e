"""Hover, definition, references, highlight and rename, as they follow from mentions."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from oplens.engine.dialect.mentions import Mention, Renames, Role, Symbol, search_names
from oplens.engine.edit.occurrences import find, remaining
from oplens.engine.edit.renaming import (
    is_installed,
    merged,
    require_exact,
    require_own,
    require_valid,
    verified,
)
from oplens.engine.errors import UserError
from oplens.engine.ide.features import Features, Hover, Left, Reference, Renaming
from oplens.engine.lint.diagnostics import Edit, Location
from oplens.engine.workspace.analysis import Analysis
from oplens.engine.workspace.workspace import File
from oplens_grammar.text import Span

_Analysis = TypeVar("_Analysis", bound=Analysis)
_Part = TypeVar("_Part", bound=tuple[Any, ...])


class SourceFunction(NamedTuple):
    """A function that a source file defines, or a call of a macro that may define one."""

    location: Location
    """Of its name, or the macro's."""
    name: str
    """For a macro, its first argument."""
    qualifier: str = ""
    is_macro: bool = False

    def may_be(self, name: str) -> bool:
        """Whether it may be the function of this name, or a method of a class named after it."""
        if self.is_macro:
            return self.name in name
        return name == self.name or self.qualifier.endswith(f"{name}::")

    def is_among(self, places: Iterable[Location]) -> bool:
        path, span = self.location
        found = (each.path for each in places if each.span == span)
        return os.path.realpath(path) in map(os.path.realpath, found)


class MentionFeatures(Features, ABC, Generic[_Analysis]):
    """The features of a file that says which symbols it mentions. It defines `mentions_of` too."""

    def __init__(self, file: File[_Analysis]) -> None:
        self.file = file
        self.analysis, self.path, self.workspace = file.analysis, file.path, file.workspace

    @abstractmethod
    def mentions_near(self, offset: int) -> Iterable[Mention]:
        """The mentions of the entry at the offset, at least."""

    def mention_at(self, offset: int) -> Mention | None:
        return innermost(self.mentions_near(offset), offset)

    def hover(self, offset: int) -> Hover | None:
        mention = self.mention_at(offset)
        page = mention.symbol.page() if mention else ()
        return Hover(mention.span, page) if mention and page else None

    def definitions(self, offset: int) -> list[Location]:
        mention = self.mention_at(offset)
        if mention is None:
            return []
        if places := list(mention.symbol.definitions()):
            return places
        return [each.location for each in self.references(offset) if each.is_declaration]

    def served_by(self, function: SourceFunction) -> Iterable[Span]:
        """A place in each entry whose kernel, or other C++, is this function."""
        return ()

    def highlights(self, offset: int) -> list[Reference]:
        symbols = self._relatives_at(offset)
        return _references((self.path, each) for each in _mentions_in(self, symbols))

    def references(self, offset: int) -> list[Reference]:
        return self.references_to(self._relatives_at(offset))

    def references_to(
        self, symbols: Collection[Symbol], folder: Path | None = None
    ) -> list[Reference]:
        """Each place once. The project of `folder` is searched too."""
        near = folder / self.path.name if folder else self.path
        found: list[Reference] = []
        others = self.workspace.users_of(near) if folder else []
        for path in dict.fromkeys([*self._paths_for(symbols), *others]):
            # A file that cannot be read is no reason to withhold what the others say.
            with suppress(UserError):
                if features := self._features_naming(path, symbols):
                    mentions = ((path, each) for each in _mentions_in(features, symbols))
                    found += _references(mentions, _kind_of(features))
        found += _references(_unclaimed(symbols), "other")
        for symbol in sorted(symbols, key=lambda each: each.name):
            found += symbol.references_in_code(near)
        first: dict[Location, Reference] = {}
        for each in found:
            first.setdefault(each.location, each)
        return list(first.values())

    def renamable(self, offset: int) -> Span | None:
        target = self._rename_target(offset)
        return target[0] if target else None

    def rename(self, offset: int, new_name: str) -> Renaming:
        target = self._rename_target(offset)
        if target is None:
            return Renaming([], [])
        require_valid(new_name)
        symbol, files = target[1], self.workspace.files
        renames = symbol.renames(new_name)
        search = symbol.search(renames) if renames else None
        if search is None:
            edits, left, watched = self._renamed_mentions(renames, with_code=True)
            return Renaming(verified(edits, watched, self.workspace), list(dict.fromkeys(left)))
        texts, unread = find(search, files)
        own = {path: text for path, text in texts.items() if not search.is_vendored(path)}
        code = symbol.renamed_in_code(renames, own)
        edits, left, watched = self._renamed_mentions(renames, with_code=code is None)
        in_yaml = {each.path for each in edits}
        in_code = {each.path for each in code.edits if each.path} - in_yaml if code else set()
        for path in in_code & texts.keys():
            require_exact(path, texts[path], files)
        if code:
            edits, left = edits + code.edits, left + code.left
        edits = verified(merged(edits), watched, self.workspace, unchecked=in_code)
        # A declaring file may lie outside what was searched.
        texts |= {path: files.buffer(path).text for path in watched}
        left += [*unread, *remaining(search, texts, Renaming(edits, left))]
        return Renaming(edits, list(dict.fromkeys(left)))

    def _renamed_mentions(
        self, renames: Renames, *, with_code: bool
    ) -> tuple[list[Edit], list[Left], list[Path]]:
        """The edits, the places that stay, and the files that must get no new error."""
        found, read, left = _unclaimed(renames) if with_code else [], [], []
        for path in self._paths_for(renames):
            try:
                features = self._features_naming(path, renames)
            except UserError:
                left.append(Left(Location(path, Span(0, 0)), "the file cannot be read"))
                continue
            if features:
                features.check_rename(renames)
                found += [(path, each) for each in _mentions_in(features, renames)]
                read.append(path)
        edits = []
        for path, (span, symbol, _, spelling, stays) in found:
            if stays:
                left.append(Left(Location(path, span), stays))
            elif is_installed(path):
                left.append(Left(Location(path, span), "it belongs to an installed package"))
            else:
                edits.append(Edit(span, spelling.replace("{}", renames[symbol]), path))
        # A place that stays may well become an error, and the user is told of it.
        staying = {each.location.path for each in left}
        return edits, left, [path for path in read if path not in staying]

    def _rename_target(self, offset: int) -> tuple[Span, Symbol] | None:
        mention = self.mention_at(offset)
        if mention is None:
            return None
        before, _, after = mention.spelling.partition("{}")
        start = mention.span.start + len(before)
        written = self.analysis.buffer.text[start : mention.span.end - len(after)]
        part, symbol = mention.symbol.renamed_part(written, offset - start)
        require_own(symbol.home, self.path)
        return part.shifted(start), symbol

    def _relatives_at(self, offset: int) -> set[Symbol]:
        mention = self.mention_at(offset)
        return set(mention.symbol.relatives()) if mention else set()

    def _paths_for(self, symbols: Collection[Symbol]) -> list[Path]:
        """The files that can mention the symbols, starting with those that declare them."""
        if not symbols:
            return []
        # This file's neighbours count too: the home may lie in an installed package.
        starts = dict.fromkeys([*sorted({symbol.home for symbol in symbols}), self.path])
        users = [path for start in starts for path in self.workspace.users_of(start)]
        return list(dict.fromkeys([*starts, *users]))

    def _features_naming(self, path: Path, symbols: Iterable[Symbol]) -> Features | None:
        """The file's features; None if it is not ours, or its text lacks the symbols' names."""
        if path == self.path:
            return self
        text = self.workspace.files.buffer(path).text
        if any(name in text for name in search_names(symbols)):
            return self.workspace.features(path)
        return None


def innermost(parts: Iterable[_Part], offset: int) -> _Part | None:
    """Of tuples that start with a span: the innermost around the offset, or one that ends there."""
    near = (each for each in parts if each[0].touches(offset))
    return min(near, key=lambda each: (each[0].end == offset, -each[0].start), default=None)


def _mentions_in(features: Features, symbols: Collection[Symbol]) -> list[Mention]:
    """The file's mentions of the symbols, in its order."""
    if not symbols:
        return []
    found = (each for each in features.mentions_of(search_names(symbols)) if each.symbol in symbols)
    return sorted(found, key=lambda each: each.span)


def _unclaimed(symbols: Iterable[Symbol]) -> list[tuple[Path, Mention]]:
    return [each for symbol in symbols for each in symbol.unclaimed_mentions()]


def _kind_of(features: Features) -> str:
    return features.analysis.dialect_name if isinstance(features, MentionFeatures) else "other"


def _references(found: Iterable[tuple[Path, Mention]], kind: str = "") -> list[Reference]:
    every = (
        Reference(Location(path, at.span), True, "declaration")
        if at.role is Role.DECLARES
        else Reference(Location(path, at.span), False, kind)
        for path, at in found
    )
    return list(dict.fromkeys(every))
