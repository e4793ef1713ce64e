"""What an entry names, and where that is defined."""

from __future__ import annotations

from collections.abc import Iterator

from oplens.engine.dialect.mentions import Mention, Role, Symbol
from oplens.engine.errors import UserError
from oplens.engine.ide.navigation import SourceFunction
from oplens.engine.lint.diagnostics import Location
from oplens.pytorch.ide.cpp_section import sites_of
from oplens.pytorch.ide.derivative_section import derivative_locations
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.kernels.demands import Demand, demands_of
from oplens.pytorch.operators import Operator
from oplens.pytorch.symbols import ArgumentSymbol, OperatorSymbol, TagSymbol, operator_mention
from oplens_grammar.aten.precomputed import parse_precomputed
from oplens_grammar.text import Span
from oplens_grammar.tokens import Word
from oplens_grammar.yaml.nodes import Scalar


class KernelSymbol(Symbol):
    def renamed_part(self, written: str, index: int) -> tuple[Span, Symbol]:
        raise UserError("a kernel's name belongs to its C++, which is not renamed")


def mentions(file: NativeFile, operator: Operator) -> Iterator[Mention]:
    yield from filter(None, _operators(file, operator))
    yield from _arguments(file, operator)
    for _, kernel, _ in operator.entry.dispatch:
        if kernel and kernel.value:
            yield Mention(kernel.word.span, KernelSymbol(file.path, kernel.value))
    for name, span in listed_words(operator, "tags"):
        home, tags = file.tags or (file.path, None)
        yield Mention(span, TagSymbol(home, name, tags))


def listed_words(operator: Operator, key: str) -> list[Word]:
    items = operator.entry.items(key)
    return [item.word for item in items if isinstance(item, Scalar) and item.value]


def _operators(file: NativeFile, operator: Operator) -> Iterator[Mention | None]:
    if operator.entry.func and operator.name:
        symbol = OperatorSymbol(file.path, operator.name, file)
        yield Mention(operator.at_name.span, symbol, Role.DECLARES)
    if isinstance(delegate := operator.entry.value("structured_delegate"), Scalar):
        yield operator_mention(file, *delegate.word)
    for name, span in operator.entry.words("autogen"):
        role = Role.USES if file.analysis.entry_named(name) else Role.DECLARES
        yield operator_mention(file, name, span, role)


def _arguments(file: NativeFile, operator: Operator) -> Iterator[Mention]:
    def symbol(name: str) -> Symbol:
        return ArgumentSymbol(file.path, name, operator, file, is_repeated=False)

    for each in operator.schema.arguments:
        if each.name:
            span = operator.in_signature(each.name_span).span
            yield Mention(span, symbol(each.name), Role.DECLARES)
    lines, _ = parse_precomputed(operator.entry.items("precomputed"))
    replaced = [line.replaces for line in lines if line.replaces and line.replaces.text]
    for name, span in (*listed_words(operator, "cpp_no_default_args"), *replaced):
        yield Mention(span, symbol(name))


def definitions(file: NativeFile, operator: Operator, inside: int) -> list[Location]:
    """Those that no symbol gives: C++ functions, derivatives, and the source of `autogen`."""
    for name, span in operator.entry.words("autogen"):
        if span.touches(inside) and file.analysis.entry_named(name) is None:
            # A generated operator has no text of its own but the signature that it is made from.
            return [file.locate(operator.at_name)]
    func = operator.entry.func
    is_on_name = bool(func and operator.name) and operator.at_name.span.touches(inside)
    # The implicit kernel's inlay hint stands at the end of the signature.
    if is_on_name or (func and inside == operator.at(func).span.end):
        own = demands_of(file.analysis.families[operator.family], operator)
        demands = [each for each in own if not each.is_meta and not each.is_written]
    else:
        demands = demands_at(file, operator, inside)
    found = [site for demand in demands for site in sites_of(file, demand)]
    return found + derivative_locations(file, operator) if is_on_name else found


def served_by(file: NativeFile, function: SourceFunction) -> Iterator[Span]:
    for operator in file.analysis.all_entries():
        names = (kernel.name for kernel in operator.kernels.values())
        # A meta function is named after the functional variant, and demanded by the out variant.
        if operator.name and (operator.structured or any(map(function.may_be, names))):
            for demand in demands_of(file.analysis.families[operator.family], operator):
                if function.may_be(demand.name) and function.is_among(sites_of(file, demand)):
                    yield demand.place.resolve(file.analysis.document)


def demands_at(file: NativeFile, operator: Operator, inside: int) -> list[Demand]:
    """The kernel at an offset in the entry's block or, on `structured`, the meta function."""
    own = demands_of(file.analysis.families[operator.family], operator)
    structured = operator.entry.pairs.get("structured")
    if structured and structured.span.touches(inside):
        return [each for each in own if each.is_meta]
    return [each for each in own if each.is_written and each.place.span.touches(inside)]
