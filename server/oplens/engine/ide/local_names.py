"""Names that mean something only within one entry, such as an alias for a list of dtypes."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field

from oplens.engine.dialect.mentions import Renames, Symbol
from oplens.engine.errors import UserError
from oplens.engine.ide.pages import Page
from oplens.engine.lint.diagnostics import Location
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted


@dataclass(frozen=True)
class LocalName(Symbol):
    scope: Hashable
    """The entry, or the part of it, in which equal names are the same thing."""
    describe: Callable[[], Page] = field(compare=False)
    locate: Callable[[], Iterable[Location]] = field(compare=False, default=tuple)
    is_renamable: bool = field(compare=False, default=False)

    def page(self) -> Page:
        return self.describe()

    def definitions(self) -> Iterable[Location]:
        return self.locate()

    def renamed_part(self, written: str, index: int) -> tuple[Span, Symbol]:
        if not self.is_renamable:
            raise UserError(f"{quoted(self.name)} cannot be renamed")
        return super().renamed_part(written, index)

    def renames(self, new_name: str) -> Renames:
        return {self: new_name}
