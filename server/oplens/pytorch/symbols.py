"""What PyTorch's files name: operators, their arguments, their C++ functions, and tags."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from oplens.engine.dialect.mentions import Mention, Renames, Role, Symbol
from oplens.engine.edit.occurrences import Search
from oplens.engine.errors import UserError
from oplens.engine.ide.features import Reference, Renaming
from oplens.engine.ide.pages import Code, Page, Prose
from oplens.engine.lint.diagnostics import Location
from oplens.pytorch import renames
from oplens.pytorch.generation import written_not_returned
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.ide.operator_page import operator_page
from oplens.pytorch.lookup import operator_named
from oplens.pytorch.operators import Operator
from oplens.pytorch.tags import TagsAnalysis
from oplens_grammar.aten.names import parse_name
from oplens_grammar.aten.schema import Argument, Name
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted

_QUALIFIER = re.compile(r"(\w+)::|(?:torch\.ops\.)?aten\.|")
# Without one of these, torchgen may report nothing and yet generate other code.
_TAGS_READ_BY_TORCHGEN = frozenset(
    {"core", "generated", "inplace_view", "nondeterministic_seeded", "pt2_compliant_tag"}
    | {"view_copy", "inplace", "out"}
)


def operator_mention(
    file: NativeFile, written: str, span: Span, role: Role = Role.USES
) -> Mention | None:
    """The mention that `glow.out`, `aten::glow.out`, `aten.glow.out` or `glow.default` makes.

    The operator need not exist. None if the name is empty, or in a namespace that it is not in.
    """
    qualifier = _QUALIFIER.match(written)
    prefix, namespace = qualifier.group(0, 1) if qualifier else ("", None)
    name, suffix = written.removeprefix(prefix), ""
    if name.endswith(".default") and operator_named(file.analysis, name) is None:
        name, suffix = name.removesuffix(".default"), ".default"
    symbol = OperatorSymbol(file.path, name, file)
    if namespace:
        own = symbol.operator.schema.namespace if symbol.operator else None
        if namespace != (own or "aten"):
            return None
    return Mention(span, symbol, role, prefix + "{}" + suffix) if name else None


@dataclass(frozen=True)
class OperatorSymbol(Symbol):
    """One overload, by its whole name. A rename gives it, and its variants, a new stem."""

    file: NativeFile = field(compare=False)

    @property
    def operator(self) -> Operator | None:
        return operator_named(self.file.analysis, self.name)

    def page(self) -> Page:
        return operator_page(self.file, self.operator) if self.operator else ()

    def definitions(self) -> list[Location]:
        return [self.file.locate(self.operator.at_name)] if self.operator else []

    def references_in_code(self, near: Path) -> Iterable[Reference]:
        from oplens.pytorch.uses.references import references_to

        return references_to(self.file, self.operator, near) if self.operator else ()

    def renamed_part(self, written: str, index: int) -> tuple[Span, Symbol]:
        self._renamable()
        stem, _, overload = written.partition(".")
        if overload and index > len(stem):
            return Span(len(stem) + 1, len(written)), _Overload(self.home, self.name, self.file)
        return Span(0, len(stem)), self

    def renames(self, new_name: str) -> Renames:
        stems = renames.new_stems(self.file, self._renamable(), new_name)
        found: dict[Symbol, str] = {}
        for operator, stem in stems.items():
            symbol = OperatorSymbol(self.home, operator.name, self.file)
            found[symbol] = stem + operator.name.removeprefix(operator.schema.name.stem)
            for variant, old, new in renames.new_cpp_names(operator, stem):
                found[CallSymbol(self.home, old, variant)] = new
        return found

    def search(self, renames: Renames) -> Search:
        from oplens.pytorch.uses.renaming import search_for

        return search_for(self.file, _new_names(renames))

    def renamed_in_code(self, renames: Renames, texts: Mapping[Path, str]) -> Renaming:
        from oplens.pytorch.uses.renaming import CodeRenamer

        return CodeRenamer(self.file, _new_names(renames), texts).renaming()

    def _renamable(self) -> Operator:
        if self.operator is None:
            raise UserError(f"there is no operator {quoted(self.name)}")
        _require_read(self.file, self.operator)
        return self.operator


class _Overload(OperatorSymbol):
    """What a rename after the dot is about."""

    def renames(self, new_name: str) -> Renames:
        names = renames.new_overloads(self.file.analysis, self._renamable(), new_name)
        return {OperatorSymbol(self.home, old, self.file): new for old, new in names.items()}


@dataclass(frozen=True)
class CallSymbol(Symbol):
    """The C++ functions of one name that torchgen makes of operators, as in `at::glow_out`."""

    variant: str
    """`function` or `method`."""

    def renamed_part(self, written: str, index: int) -> tuple[Span, Symbol]:
        raise UserError("a C++ function is renamed only with its operator")


@dataclass(frozen=True)
class ArgumentSymbol(Symbol):
    """An argument of one operator. Formulas mention its named results in the same way."""

    owner: Operator
    file: NativeFile = field(compare=False)
    is_repeated: bool = True
    """Whether it stands in another file, which repeats the operator's signature."""

    @property
    def search_name(self) -> str:
        return self.owner.name or self.name

    @property
    def argument(self) -> Argument | None:
        return _argument_of(self.owner, self.name)

    def page(self) -> Page:
        return argument_page(self.owner, self.argument) if self.argument else ()

    def definitions(self) -> list[Location]:
        # A generated operator has no text of its own.
        written = self.owner.source or self.owner
        declared = _argument_of(written, self.name)
        return [self.file.locate(written.in_signature(declared.name_span))] if declared else []

    def relatives(self) -> Iterator[Symbol]:
        yield self
        written = self.owner.source or self.owner
        yield replace(self, owner=written, is_repeated=False)
        for each in renames.variants_of(self.file.analysis, written):
            if _argument_of(each, self.name):
                yield replace(self, owner=each, is_repeated=True)

    def renamed_part(self, written: str, index: int) -> tuple[Span, Symbol]:
        _require_read(self.file, self.owner)
        owner = self.owner.source or self.owner
        if _argument_of(owner, self.name) is None:
            raise UserError(f"{quoted(owner.name)} has no argument {quoted(self.name)}")
        return Span(0, len(written)), replace(self, owner=owner)

    def renames(self, new_name: str) -> Renames:
        old = self.name
        found: dict[Symbol, str] = {}
        if new_name == old:
            return found
        for owner in renames.sharing_argument(self.file.analysis, self.owner, old):
            if _argument_of(owner, new_name):
                raise UserError(f"{quoted(owner.name)} already has an argument {quoted(new_name)}")
            repeated = replace(self, owner=owner, is_repeated=True)
            found[repeated] = found[replace(repeated, is_repeated=False)] = new_name
            # A result is `hue_return` in formulas only while an argument is called `hue` too.
            if any(each.name == old for each in owner.schema.returns):
                found[replace(repeated, name=f"{old}_return")] = old
            # A generated functional variant names a result after each argument that it updates.
            updated = written_not_returned(owner.source.schema) if owner.source else ()
            if any(each.name == old for each in updated):
                found[replace(repeated, name=f"{old}_out")] = f"{new_name}_out"
        return found


@dataclass(frozen=True)
class TagSymbol(Symbol):
    """Its home is a tags.yaml or, where none is found, the file that uses it."""

    tags: TagsAnalysis | None = field(compare=False)

    def definitions(self) -> Iterator[Location]:
        if self.tags:
            for tag in self.tags.families.get(self.name, ()):
                if tag.name:
                    start = self.tags.document.start_of(tag.block)
                    yield Location(self.home, tag.name.word.span.shifted(start))

    def renamed_part(self, written: str, index: int) -> tuple[Span, Symbol]:
        if not (self.tags and self.name in self.tags.names):
            raise UserError(f"no `tags.yaml` of this project declares {quoted(self.name)}")
        _require_unknown_to_torchgen(self.name)
        return Span(0, len(written)), self

    def renames(self, new_name: str) -> Renames:
        if new_name != self.name and self.tags and new_name in self.tags.names:
            raise UserError(f"there is already a tag {quoted(new_name)}")
        _require_unknown_to_torchgen(new_name)
        return {self: new_name}


def argument_page(operator: Operator, argument: Argument) -> Page:
    schema = operator.schema
    if argument in schema.outs:
        notes = ["An out argument: the operator writes a result into it."]
    elif argument in schema.tensor_options:
        notes = ["One of the four tensor options, which C++ also takes as one `at::TensorOptions`."]
    else:
        notes = ["A keyword-only argument." if argument in schema.keywords else "An argument."]
        if argument == schema.self_argument and "method" in operator.variants:
            notes = ["The tensor that the method is called on."]
        if argument.is_write:
            notes.append("The operator writes to it.")
    if argument.annotation and any(r.annotation == argument.annotation for r in schema.returns):
        notes.append("It is returned." if argument.is_write else "The result shares its memory.")
    return Code("text", str(argument)), Prose(" ".join(notes))


def _new_names(renames: Renames) -> dict[Operator, Name]:
    return {
        symbol.operator: parse_name(name)
        for symbol, name in renames.items()
        if isinstance(symbol, OperatorSymbol) and symbol.operator
    }


def _argument_of(operator: Operator, name: str) -> Argument | None:
    return next((each for each in operator.schema.arguments if each.name == name), None)


def _require_read(file: NativeFile, operator: Operator) -> None:
    if file.analysis.families[operator.family].has_unread_signature:
        raise UserError(f"mend the signatures of {quoted(operator.name)} and its variants first")


def _require_unknown_to_torchgen(tag: str) -> None:
    if tag in _TAGS_READ_BY_TORCHGEN:
        raise UserError(f"torchgen itself knows the tag {quoted(tag)} by that name")
