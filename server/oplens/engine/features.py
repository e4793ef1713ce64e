"""What a dialect can tell an editor about one version of one file, in whole-file offsets."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from oplens.engine.diagnostics import Diagnostic, Edit, Fix
from oplens.engine.pages import Page
from oplens_grammar.text import Span

ItemKind = Literal[
    "key", "constant", "operator", "function", "argument", "type", "tag", "keyword", "snippet"
]
TokenKind = Literal[
    "function", "namespace", "type", "parameter", "modifier", "enumMember", "number", "string",
    "keyword", "operator",
]  # fmt: skip


class Location(NamedTuple):
    path: Path
    span: Span


class Completion(NamedTuple):
    """Offered in order of preference."""

    label: str
    kind: ItemKind
    span: Span
    """What it replaces: on one line, and around the cursor."""
    text: str
    """With `\\n` for line ends, and each line after the first indented in full."""
    documentation: Callable[[], Page]
    """Called only when the client wants it."""
    detail: str = ""
    snippet: str | None = None
    """`text` in LSP's snippet syntax, for clients that have it."""
    continues: bool = False
    """More can be completed right after it, as after `variants: `."""


class Hover(NamedTuple):
    span: Span
    page: Page


class Reference(NamedTuple):
    location: Location
    is_declaration: bool


class Symbol(NamedTuple):
    name: str
    kind: ItemKind
    span: Span
    name_span: Span
    detail: str = ""
    children: tuple[Symbol, ...] = ()


class Fold(NamedTuple):
    span: Span
    is_comment: bool = False


class Token(NamedTuple):
    span: Span
    kind: TokenKind
    is_declaration: bool = False
    is_written: bool = False


class Hint(NamedTuple):
    offset: int
    text: str
    tooltip: str = ""


class Stub(NamedTuple):
    file_name: str
    """What a new file for it would be called."""
    text: str


class Features:
    """Cheap to make, and made for each request. By default a dialect has nothing to say."""

    has_stubs = False

    def completions(self, offset: int) -> Iterable[Completion]:
        return ()

    def hover(self, offset: int) -> Hover | None:
        return None

    def describe(self, name: str) -> list[Page]:
        """The hover of each operator that the name stands for. Raises UserError for a near miss."""
        return []

    def definitions(self, offset: int) -> Iterable[Location]:
        return ()

    def references(self, offset: int) -> Iterable[Reference]:
        return ()

    def symbols(self) -> Iterable[Symbol]:
        return ()

    def folds(self) -> Iterable[Fold]:
        return ()

    def tokens(self, span: Span) -> Iterable[Token]:
        """In the order of the file, for the entries that meet the span."""
        return ()

    def hints(self, span: Span) -> Iterable[Hint]:
        return ()

    def fixes(self, diagnostic: Diagnostic) -> Iterable[Fix]:
        """Further to the diagnostic's own: those that edit other files."""
        return ()

    def refactorings(self, span: Span) -> Iterable[Fix]:
        return ()

    def operators(self, span: Span) -> Iterable[Symbol]:
        """Those that the entries which meet the span declare, for commands and code lenses."""
        return ()

    def stub(self, name: str) -> Stub | None:
        """The C++ that the operator of this name demands. Raises UserError for a near miss."""
        return None

    def renamable(self, offset: int) -> Span | None:
        """What a rename at the offset would replace. Raises UserError to say why it cannot."""
        return None

    def rename(self, offset: int, new_name: str) -> Iterable[Edit]:
        """Each edit has its path. Raises UserError for a collision or a name that is not valid."""
        return ()
