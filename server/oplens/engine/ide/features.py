"""What a dialect can tell an editor about one version of one file, in whole-file offsets."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from oplens.engine.ide.pages import Page
from oplens.engine.lint.diagnostics import Diagnostic, Edit, Fix, Location
from oplens_grammar.text import Span

if TYPE_CHECKING:
    from oplens.engine.dialect.mentions import Mention, Renames
    from oplens_codegen.stubs import Source

ItemKind = Literal[
    "key", "constant", "operator", "function", "argument", "type", "tag", "keyword", "snippet"
]
TokenKind = Literal[
    "function", "namespace", "type", "parameter", "modifier", "enumMember", "number", "string",
    "keyword", "operator",
]  # fmt: skip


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
    kind: str = ""
    """What `oplens refs` lists it under."""


class Left(NamedTuple):
    """A place that a rename or a signature change leaves as it is."""

    location: Location
    """Its span is empty at 0 if it is the whole file."""
    reason: str


class Renaming(NamedTuple):
    edits: list[Edit]
    """Each has its path."""
    left: list[Left]


class SignatureChange(NamedTuple):
    """An offer to carry one entry's arguments to all that repeats them. Never applied in bulk."""

    title: str
    """It tells the offers at one place apart."""
    roots: tuple[Path, ...]
    """The C++ sources that must be indexed first."""
    carry_out: Callable[[], Renaming]
    """Called only once it is chosen. Raises UserError to refuse."""


class OutlineItem(NamedTuple):
    name: str
    kind: ItemKind
    span: Span
    name_span: Span
    detail: str = ""
    children: tuple[OutlineItem, ...] = ()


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


class Addition(NamedTuple):
    """A part of a stub that belongs in a file that exists, such as a declaration in a header."""

    path: Path
    source: Source


class Stub(NamedTuple):
    file_name: str
    """What a new file for `source` would be called. Empty if that defines nothing."""
    source: Source
    folder: Path | None = None
    """Where that file would go, if not beside the YAML."""
    roots: tuple[Path, ...] = ()
    """The C++ sources that may define its functions already."""
    additions: tuple[Addition, ...] = ()

    @property
    def text(self) -> str:
        """All of it, with the file that each part goes to if there are several."""
        if not self.additions:
            return self.source.text
        parts = [
            source._replace(notes=[f"Add to {path.parent.name}/{path.name}:"])
            for path, source in self.additions
        ]
        notes = [f"In a new file, {self.file_name}:"] if self.file_name else []
        if notes or self.source.notes:
            parts.append(self.source._replace(notes=[*self.source.notes, *notes]))
        return "\n".join(each.text for each in parts)

    def path_from(self, yaml: Path) -> Path:
        return (self.folder or yaml.parent) / self.file_name


class Features:
    """Cheap to make, and made for each request. By default a dialect has nothing to say."""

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

    def places(self, name: str, folder: Path | None) -> list[Reference]:
        """The references to each operator that the name stands for, in `folder`'s project too.

        Raises UserError for a near miss.
        """
        return []

    def highlights(self, offset: int) -> Iterable[Reference]:
        """The references in this file. No other is searched."""
        return self.references(offset)

    def mentions_of(self, names: Collection[str]) -> Iterable[Mention]:
        """The mentions of all symbols with one of these search names, and perhaps others."""
        return ()

    def symbols(self) -> Iterable[OutlineItem]:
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

    def signature_changes(self, span: Span) -> Iterable[SignatureChange]:
        """For the entry at the start of the span. Asked at each move of the cursor."""
        return ()

    def operators(self, span: Span) -> Iterable[OutlineItem]:
        """Those that the entries which meet the span declare, for commands and code lenses."""
        return ()

    def operator_at(self, span: Span) -> OutlineItem | None:
        """The one that a command at the span is about, which another file may declare."""
        return next(iter(self.operators(span)), None)

    def stub(self, name: str) -> Stub | None:
        """The C++ that the operator of this name demands. Raises UserError for a near miss."""
        return None

    def renamable(self, offset: int) -> Span | None:
        """What a rename at the offset would replace. Raises UserError to say why it cannot."""
        return None

    def rename(self, offset: int, new_name: str) -> Renaming:
        """Raises UserError for a collision or a name that is not valid."""
        return Renaming([], [])

    def check_rename(self, renames: Renames) -> None:
        """Raises UserError if this file cannot follow a rename, as where its YAML is broken."""
