"""The things that have names, and the places that name them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from oplens.engine.errors import UserError
from oplens.engine.ide.features import Reference
from oplens.engine.ide.pages import Page
from oplens.engine.lint.diagnostics import Location
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted

if TYPE_CHECKING:
    from oplens.engine.edit.occurrences import Search
    from oplens.engine.ide.features import Renaming


@dataclass(frozen=True)
class Symbol:
    """Something with a name. A subclass is one kind: an operator, an argument, a tag.

    Equal symbols are the same thing, whichever files mention them. A subclass that needs a file
    or an entry for its answers holds it in a field with `compare=False`.
    """

    home: Path
    """The file that declares it. It is sought there, and in the files that may use that one."""
    name: str

    @property
    def search_name(self) -> str:
        """A name that stands in every entry which mentions it. Other entries are not read."""
        return self.name

    def page(self) -> Page:
        """Its hover."""
        return ()

    def definitions(self) -> Iterable[Location]:
        """Where it is defined. If this is empty, the mentions that declare it are taken."""
        return ()

    def relatives(self) -> Iterable[Symbol]:
        """The symbols whose mentions count as references to this one."""
        return [self]

    def unclaimed_mentions(self) -> Iterable[tuple[Path, Mention]]:
        """Its mentions in files that no dialect claims."""
        return ()

    def references_in_code(self, near: Path) -> Iterable[Reference]:
        """Further references, which a rename cannot simply follow. `near` is where the user is."""
        return ()

    def renamed_part(self, written: str, index: int) -> tuple[Span, Symbol]:
        """The part of its written name that a rename at the index replaces, and what it renames.

        Raises UserError where no new name would do.
        """
        return Span(0, len(written)), self

    def renames(self, new_name: str) -> Renames:
        """The new name of each symbol that changes with this one. Raises UserError to refuse."""
        raise UserError(f"{quoted(self.name)} cannot be renamed")

    def search(self, renames: Renames) -> Search | None:
        """What to seek in the project's text, so that each line which keeps it is listed."""
        return None

    def renamed_in_code(self, renames: Renames, texts: Mapping[Path, str]) -> Renaming | None:
        """What follows in the texts that `search` found. None leaves it to the mentions."""
        return None


Renames = Mapping[Symbol, str]


class Role(Enum):
    DECLARES = auto()
    USES = auto()


class Mention(NamedTuple):
    span: Span
    symbol: Symbol
    role: Role = Role.USES
    spelling: str = "{}"
    """What the span holds, with `{}` for the symbol's name, as in `aten::{}`."""
    stays: str = ""
    """Why a rename must leave this place as it is. The user is told."""


def search_names(symbols: Iterable[Symbol]) -> set[str]:
    return {symbol.search_name for symbol in symbols}
