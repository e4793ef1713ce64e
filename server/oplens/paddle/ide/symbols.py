"""Operators, and the C++ functions that their entries name."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from oplens.engine.dialect.mentions import Mention, Renames, Symbol
from oplens.engine.edit.occurrences import Search
from oplens.engine.edit.renaming import repository_of
from oplens.engine.errors import UserError
from oplens.engine.ide.pages import Page
from oplens.engine.lint.diagnostics import Location
from oplens.paddle.analysis import with_gradients
from oplens.paddle.file_sets import Group
from oplens.paddle.ide import cpp, side_files
from oplens.paddle.ide.namespace import Namespace, stem_of
from oplens.paddle.ide.pages import kernel_page, operator_page
from oplens.paddle.operators import Operator
from oplens.paddle.vocabulary import HANDWRITTEN_AUTOGRAD
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted

_FORWARD_NAME = re.compile(r"[a-z][a-z0-9_]+")
_NO_STRINGS_IN_YAML = frozenset({"true", "false", "yes", "no", "on", "off", "null"})


@dataclass(frozen=True)
class PaddleSymbol(Symbol):
    """Twins in several files are one symbol, so its namespace identifies it, and not its file."""

    home: Path = field(compare=False)
    scope: tuple[Path, str]
    space: Namespace = field(compare=False)


def fields_for(name: str, space: Namespace) -> tuple[Path, str, tuple[Path, str], Namespace]:
    """The first arguments of any PaddleSymbol."""
    return space.path, name, (space.root, space.key), space


@dataclass(frozen=True)
class OperatorSymbol(PaddleSymbol):
    """A forward or backward operator. Its name may end in `_`."""

    op: Operator | None = field(default=None, compare=False)
    """The entry, where the mention is that entry's own name."""

    @property
    def search_name(self) -> str:
        return stem_of(self.name)

    def page(self) -> Page:
        op = self.op or self.space.nearest(self.name)
        return operator_page(self.space, op) if op else ()

    def definitions(self) -> list[Location]:
        op = self.op or self.space.nearest(self.name)
        if self.op:
            # From an entry's own name, the way leads to its partner.
            own = self.space.own
            op = (own.owner_of if self.op.role.is_backward else own.backward_of)(self.op) or op
        return [self.space.locate(op)] if op else []

    def relatives(self) -> list[Symbol]:
        return [replace(self, name=self.search_name + end) for end in ("", "_")]

    def unclaimed_mentions(self) -> Iterator[tuple[Path, Mention]]:
        return side_files.operator_mentions(self.space, self)

    def renamed_part(self, written: str, index: int) -> tuple[Span, Symbol]:
        if not self.space.nearest(self.name):
            raise UserError(f"{quoted(self.name)} is declared in none of these files")
        return super().renamed_part(written, index)

    def renames(self, new_name: str) -> Renames:
        """With the gradients that are named after it."""
        if self.name.endswith("_") != new_name.endswith("_"):
            raise UserError(
                "a last `_` marks an operator as in-place; a rename cannot add or drop it"
            )
        old, new = self.search_name, stem_of(new_name)
        if old == new:
            return {}
        for op in self.space.twins(old):
            if op.name in HANDWRITTEN_AUTOGRAD and op.role.group is Group.DENSE:
                raise UserError(f"Paddle's generators know {quoted(op.name)} by its name")
            if op.backward_name and not _FORWARD_NAME.fullmatch(new):
                raise UserError(
                    "a `forward` line needs a lower-case name of two characters or more"
                )
        renames: dict[Symbol, str] = {}
        for op in with_gradients(self.space.analyses, self.name):
            stem = stem_of(op.name)
            if f"{stem}_".startswith(f"{old}_"):
                name = new + stem.removeprefix(old)
                self._require_free(name)
                renames |= {replace(self, name=stem + end): name + end for end in ("", "_")}
                # Their mentions stay, and are here so that the user is told.
                renames[KernelSymbol(*fields_for(stem, self.space), op)] = name
                renames[FunctionSymbol(*fields_for(stem, self.space), None)] = name
                renames[_NameInScripts(*fields_for(stem, self.space))] = name
        return renames

    def search(self, renames: Renames) -> Search | None:
        root = repository_of(self.home)
        return Search((root,), [self.search_name]) if root else None

    def _require_free(self, name: str) -> None:
        require_string(name)
        if self.space.twins(name):
            raise UserError(f"an entry is already called {quoted(name)}")
        own = self.space.own
        groups = [own] if self.space.key else [own, *self.space.other_groups()]
        callers = (a for group in groups if not group.named(name) for a in group.analyses.values())
        for op in (op for each in callers for op in each.all_entries()):
            if op.invoke and stem_of(op.invoke.function.text) == name:
                raise UserError(f"{quoted(op.name)} already invokes a function {quoted(name)}")


class _NameInScripts(PaddleSymbol):
    """A string may equal an operator's name by chance, so it is no reference to the operator."""

    def unclaimed_mentions(self) -> Iterator[tuple[Path, Mention]]:
        return side_files.script_mentions(self.space, self)


class CppSymbol(PaddleSymbol):
    def renamed_part(self, written: str, index: int) -> tuple[Span, Symbol]:
        raise UserError(f"{quoted(self.name)} is declared in C++")


@dataclass(frozen=True)
class KernelSymbol(CppSymbol):
    op: Operator = field(compare=False)

    def page(self) -> Page:
        return kernel_page(self.space, self.name, self.op)

    def definitions(self) -> list[Location]:
        return cpp.kernel_places(self.space, self.name)


@dataclass(frozen=True)
class FunctionSymbol(CppSymbol):
    folder: str | None
    """Where under paddle/phi it is defined. None for the function that `composite` calls."""

    def page(self) -> Page:
        op = self.space.own.named(self.name) if self.name and not self.folder else None
        return operator_page(self.space, op) if op else ()

    def definitions(self) -> list[Location]:
        return cpp.function_places(self.space, self.name, self.folder) if self.folder else []


def require_string(name: str) -> None:
    if name.lower() in _NO_STRINGS_IN_YAML:
        raise UserError(f"YAML would not read {quoted(name)} as a name")
