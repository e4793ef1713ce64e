"""What an editor can ask about a kernel file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial

from oplens.dialects.executorch.ide.completion import KernelRequest, alias_page
from oplens.dialects.executorch.kernel_sources import KernelSources, signature_of
from oplens.dialects.executorch.keys import KEYS
from oplens.dialects.executorch.model import Binding, KernelAnalysis, Setting, setting_of
from oplens.dialects.executorch.rules.sources import missing_kernel
from oplens.engine.dialect.mentions import Mention, Role, Symbol
from oplens.engine.edit.stubs import named_places, stub_fix
from oplens.engine.errors import UserError
from oplens.engine.ide.features import Completion, Hover, OutlineItem, Stub
from oplens.engine.ide.keys import key_hover
from oplens.engine.ide.lists import ListFeatures
from oplens.engine.ide.local_names import LocalName
from oplens.engine.ide.navigation import SourceFunction
from oplens.engine.ide.outline import entries_in
from oplens.engine.ide.pages import Code, Heading, Page, Prose
from oplens.engine.lint.diagnostics import Diagnostic, Fix, Location
from oplens.engine.spelling import closest
from oplens.pytorch.ide.file import NativeFile, UsesNative
from oplens.pytorch.ide.operator_page import operator_summary
from oplens.pytorch.lookup import AskedName, near_miss, spellings_of
from oplens.pytorch.operators import Kernel
from oplens.pytorch.stubs import writing_cpp_for
from oplens.pytorch.symbols import ArgumentSymbol, TagSymbol, argument_page, operator_mention
from oplens_codegen.executorch import kernel_definition, kernel_source
from oplens_codegen.signatures import NoCppTypeError
from oplens_codegen.stubs import Definition, check_name
from oplens_grammar.aten.schema import Argument
from oplens_grammar.executorch.kernel_entry import DIM_ORDER_ALIAS, TYPE_ALIAS, KernelEntry
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.cursor import cursor_at

_MAPPINGS = ("kernels", "arg_meta", TYPE_ALIAS, DIM_ORDER_ALIAS, "dispatch")


class KernelFeatures(UsesNative, ListFeatures[KernelAnalysis, KernelEntry]):
    declares_operators = True

    @cached_property
    def setting(self) -> Setting:
        return setting_of(self.file)

    @cached_property
    def sources(self) -> KernelSources:
        return KernelSources(self.path, self.workspace)

    def completions(self, offset: int) -> list[Completion]:
        cursor = cursor_at(self.analysis.document, offset, _MAPPINGS)
        return list(KernelRequest(self.file, cursor).items()) if cursor else []

    def hover_in(self, entry: KernelEntry, inside: int) -> Hover | None:
        """All of `op` or `func` stands for the entry's kernels, here and in the definitions."""
        if (name := entry.func or entry.op) and name.word.span.touches(inside):
            return Hover(name.word.span, self._page(Binding(entry, self.setting)))
        return key_hover(KEYS, entry.node, inside)

    def definitions_in(self, entry: KernelEntry, inside: int) -> list[Location]:
        if not ((name := entry.func or entry.op) and name.word.span.touches(inside)):
            return []
        binding, native = Binding(entry, self.setting), self.native
        places = [native.locate(binding.aten.at_name)] if native and binding.aten else []
        return list(dict.fromkeys([*places, *self._sites(binding, *binding.kernels)]))

    def served_by(self, function: SourceFunction) -> Iterator[Span]:
        for entry in self.analysis.all_entries():
            binding = Binding(entry, self.setting)
            kernels = [each for each in binding.kernels if function.may_be(each.name)]
            if function.is_among(self._sites(binding, *kernels)):
                yield binding.at_name.resolve(self.analysis.document)

    def mentions_in(self, entry: KernelEntry) -> Iterator[Mention]:
        binding = Binding(entry, self.setting)
        if self.native:
            yield from _aten_mentions(self.native, binding)
        for kernel in binding.kernels:
            if name := kernel.written:
                page = partial(self._page, binding, kernel)
                sites = partial(self._sites, binding, kernel)
                yield Mention(name.word.span, LocalName(self.path, name.value, None, page, sites))
        for argument in binding.schema.arguments if binding.schema else ():
            symbol = self._argument(binding, argument)
            if entry.func and argument.name:
                role = Role.DECLARES if isinstance(symbol, LocalName) else Role.USES
                yield Mention(entry.func.locate(argument.name_span), symbol, role)
            for meta in entry.arg_metas:
                if meta.name.value == argument.name:
                    yield Mention(meta.name.word.span, symbol)
        for key, aliases, uses in entry.alias_tables:
            for text, alias in aliases.items():
                place = binding.at(alias.name.word).resolve(self.analysis.document)
                page, declared = partial(alias_page, alias), [Location(self.path, place)].copy
                symbol = LocalName(self.path, text, (entry, key), page, declared, is_renamable=True)
                yield Mention(alias.name.word.span, symbol, Role.DECLARES)
                yield from (Mention(use.word.span, symbol) for use in uses if use.value == text)

    def outline_item(self, entry: KernelEntry, start: int, whole: Span) -> OutlineItem | None:
        if not entry.name.strip():
            return None
        binding = Binding(entry, self.setting)
        name = entry.name if entry.namespace == "aten" else f"{entry.namespace}::{entry.name}"
        tail = binding.schema.tail.strip() if binding.schema else ""
        return OutlineItem(name, "operator", whole, binding.at_name.span.shifted(start), tail)

    def outline_children(self, entry: KernelEntry, start: int) -> Iterator[OutlineItem]:
        for kernel in Binding(entry, self.setting).kernels:
            if kernel.written and kernel.written.value.strip():
                span = kernel.written.word.span.shifted(start)
                yield OutlineItem(kernel.written.value, "function", span, span)

    def describe(self, name: str) -> list[Page]:
        meant = self._meant(name)
        pages = list(filter(None, map(self._page, meant)))
        if meant and not pages:
            raise UserError(f"the schema of {quoted(name)} is unknown; `oplens check` says why")
        return pages

    def stub(self, name: str) -> Stub | None:
        meant = self._meant(name)
        return _stub_of(meant)._replace(roots=self.sources.roots) if meant else None

    def fixes(self, diagnostic: Diagnostic) -> Iterable[Fix]:
        if diagnostic.rule is not missing_kernel.rule:
            return
        for entry, start in entries_in(self.analysis, diagnostic.span):
            binding = Binding(entry, self.setting)
            for kernel in binding.kernels:
                if kernel.written and kernel.written.word.span.shifted(start) == diagnostic.span:
                    with suppress(UserError):
                        stub = _stub_of([binding], kernel)
                        yield stub_fix(stub, quoted(kernel.name), self.path, self.workspace.files)

    def _meant(self, text: str) -> list[Binding]:
        """The entries that an `AskedName` stands for. Raises UserError for a near miss."""
        asked = AskedName.parse(text)
        entries = [each for each in self.analysis.all_entries() if each.name]
        meant = [each for each in entries if asked.means(each.namespace, each.name)]
        near = [each for each in entries if asked.namespace in ("", each.namespace)]
        spellings = [spelling for each in near for spelling in spellings_of(each.name)]
        if not meant and (guess := closest(asked.name, spellings)):
            raise near_miss(text, guess)
        return [Binding(each, self.setting) for each in meant]

    def _page(self, binding: Binding, only: Kernel | None = None) -> Page:
        page: Page = ()
        if binding.aten and self.native:
            page = operator_summary(self.native, binding.aten)
        elif binding.schema:
            page = (Code("text", binding.schema.text),)
        distinct = {(each.namespace, each.name): each for each in binding.kernels}
        kernels = [only] if only else list(distinct.values())
        if not kernels and binding.setting.uses_kernels and page:
            return (*page, Prose("No kernel is registered for it."))
        sections = [block for each in kernels for block in self._kernel_section(binding, each)]
        heading = Heading("Kernels" if len(kernels) > 1 else "Kernel")
        return (*page, heading, *sections) if sections else page

    def _kernel_section(self, binding: Binding, kernel: Kernel) -> Page:
        try:
            signature = signature_of(binding, kernel)
        except NoCppTypeError as error:
            return (Prose(f"{quoted(kernel.name)} has no C++ signature: {error}."),)
        page: Page = (Code("cpp", signature.declaration(qualified=True)),) if signature else ()
        base = self.sources.checkout or self.path.parent
        where = named_places(self._sites(binding, kernel), base, self.workspace.files)
        return (*page, Prose(f"Defined in {where}.")) if where else page

    def _sites(self, binding: Binding, *kernels: Kernel) -> list[Location]:
        return [site for each in kernels for site in self.sources.sites(binding, each)]

    def _argument(self, binding: Binding, argument: Argument) -> Symbol:
        name = argument.name or ""
        if self.native and (original := binding.original):
            symbol = ArgumentSymbol(self.native.path, name, original, self.native)
            if symbol.argument:
                return symbol
        place = binding.in_signature(argument.name_span).resolve(self.analysis.document)
        page = partial(argument_page, binding.operator, argument)
        declared = [Location(self.path, place)].copy
        return LocalName(self.path, name, binding.entry, page, declared, is_renamable=True)


def _aten_mentions(native: NativeFile, binding: Binding) -> Iterator[Mention]:
    """The entry's operator, unless that is its own, and its tags."""
    entry, mention = binding.entry, None
    if entry.func and binding.original:
        mention = operator_mention(native, entry.name, binding.at_name.span)
    elif entry.op:
        mention = operator_mention(native, entry.op.value, entry.op.word.span)
    if mention:
        yield mention
    for tag, span in binding.operator.written_tags:
        if native.tags:
            yield Mention(span, TagSymbol(native.tags[0], tag, native.tags[1]))


def _stub_of(bindings: Sequence[Binding], only: Kernel | None = None) -> Stub:
    """It compiles, and fails with `Error::NotImplemented`. Raises UserError if there is none."""
    definitions: dict[object, Definition] = {}
    name = bindings[0].entry.name
    stem = name.partition(".")[0]
    with writing_cpp_for(name):
        for binding in bindings:
            name, schema = binding.entry.name, binding.schema
            for kernel in [only] if only else binding.kernels:
                signature = signature_of(binding, kernel)
                if schema is None or signature is None:
                    why = "is unknown or incomplete; `oplens check` says why"
                    raise UserError(f"the schema of {quoted(name)} {why}")
                types = tuple(each.type for each in signature.parameters)
                definitions[signature.qualified_name, types] = kernel_definition(schema, signature)
        if not definitions:
            raise UserError(f"{quoted(name)} has no kernel; name one under `kernels`")
        check_name(stem)
        source = kernel_source(list(definitions.values()))
    return Stub(f"op_{stem}.cpp", source)
