"""Navigation in a kernel file, and the way to the other features.

Definition leads from `op` to the ATen entry and the C++ kernels, from `func` or a kernel's name to
the C++, and from an alias or argument in `arg_meta` to its declaration. The outline lists the
operators with their kernels. Entries, nested values and comments fold.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from oplens.aten.operators import Kernel
from oplens.engine.diagnostics import Diagnostic, Fix
from oplens.engine.errors import UserError
from oplens.engine.features import Completion, Features, Fold, Hover, Location, Stub, Symbol
from oplens.engine.outline import extent, folds_of
from oplens.engine.pages import Code, Page
from oplens.engine.spelling import closest
from oplens.executorch.features.completion import completions
from oplens.executorch.features.file import KernelFile
from oplens.executorch.features.pages import alias_page, binding_page, key_page
from oplens.executorch.features.stub import stub_fixes, stub_of
from oplens.executorch.subject import Binding
from oplens_grammar.aten.schema import Argument
from oplens_grammar.executorch.kernel_entry import ArgMeta
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted


class _Part(NamedTuple):
    span: Span
    """In its block."""
    page: Callable[[], Page]
    targets: Callable[[], Iterable[Location]] = tuple


class KernelFeatures(Features):
    has_stubs = True

    def __init__(self, file: KernelFile) -> None:
        self.file, self.document = file, file.analysis.document

    def completions(self, offset: int) -> list[Completion]:
        return completions(self.file, offset)

    def hover(self, offset: int) -> Hover | None:
        part = self._part_at(offset)
        return Hover(part.span, page) if part and (page := part.page()) else None

    def describe(self, name: str) -> list[Page]:
        meant = self._meant(name)
        pages = list(filter(None, (binding_page(self.file, each) for each in meant)))
        if meant and not pages:
            raise UserError(f"the schema of {quoted(name)} is unknown; `oplens check` says why")
        return pages

    def definitions(self, offset: int) -> list[Location]:
        part = self._part_at(offset)
        return list(dict.fromkeys(part.targets())) if part else []

    def symbols(self) -> Iterator[Symbol]:
        return self.operators(Span(0, len(self.document.text)))

    def folds(self) -> Iterable[Fold]:
        return folds_of(self.document)

    def fixes(self, diagnostic: Diagnostic) -> Iterable[Fix]:
        return stub_fixes(self.file, diagnostic)

    def operators(self, span: Span) -> Iterator[Symbol]:
        for binding, start in self.file.bindings_in(span):
            entry = binding.entry
            if entry.name.strip():
                written = (each.written for each in binding.kernels)
                words = (each.word for each in written if each and each.value.strip())
                yield Symbol(
                    entry.name if entry.namespace == "aten" else f"{entry.namespace}::{entry.name}",
                    "operator",
                    extent(entry.block, entry.node).shifted(start),
                    binding.at_name.span.shifted(start),
                    binding.schema.tail.strip() if binding.schema else "",
                    tuple(
                        Symbol(text, "function", own.shifted(start), own.shifted(start))
                        for text, own in words
                    ),
                )

    def stub(self, name: str) -> Stub | None:
        """Takes the names that `describe` takes, or a whole signature for that entry alone."""
        bare, bracket, _ = name.partition("(")
        meant = self._meant(bare.strip())
        found = [each for each in meant if not bracket or each.entry.name == bare.split("::")[-1]]
        return stub_of(found) if found else None

    def _meant(self, name: str) -> list[Binding]:
        """`glow` stands for all its overloads. Raises UserError for a near miss."""
        namespace, _, bare = name.rpartition("::")
        spellings: dict[str, list[Binding]] = {}
        for each in self.file.bindings:
            own = each.entry.name
            if own and namespace in ("", each.entry.namespace):
                for spelling in (own, own.partition(".")[0] if "." in own else f"{own}.default"):
                    spellings.setdefault(spelling, []).append(each)
        if bare not in spellings and (guess := closest(bare, spellings)):
            raise UserError(f"no operator {quoted(name)}; did you mean {quoted(guess)}?")
        return spellings.get(bare, [])

    def _part_at(self, offset: int) -> _Part | None:
        """With its span in the file."""
        for binding, start in self.file.bindings_in(Span(offset, offset)):
            for part in self._parts(binding):
                if part.span.touches(offset - start):
                    return part._replace(span=part.span.shifted(start))
        return None

    def _parts(self, binding: Binding) -> Iterator[_Part]:
        entry, page = binding.entry, partial(binding_page, self.file, binding)
        if name := entry.func or entry.op:
            yield _Part(name.word.span, page, partial(self._operator_targets, binding))
        for kernel in binding.kernels:
            if kernel.written:
                targets = partial(self._kernel_targets, binding, kernel)
                yield _Part(kernel.written.word.span, partial(page, kernel), targets)
        for pairs in (entry.pairs, *(item.node.named for item in entry.kernels)):
            yield from (_Part(pair.key.span, partial(key_page, key)) for key, pair in pairs.items())
        for item in entry.kernels:
            for meta in item.arg_meta or ():
                yield from self._meta_parts(binding, meta)

    def _meta_parts(self, binding: Binding, meta: ArgMeta) -> Iterator[_Part]:
        entry = binding.entry
        for each in binding.schema.arguments if binding.schema else ():
            if each.name == meta.name.value:
                targets = partial(self._argument_targets, binding, each)
                yield _Part(meta.name.span, partial(_argument_page, each), targets)
        uses = (
            (meta.type_alias, entry.type_aliases),
            (meta.dim_order_alias, entry.dim_order_aliases),
        )
        for use, aliases in uses:
            if use and (alias := aliases.get(use.value)):
                declared = Location(self.file.path, binding.at(alias.name).resolve(self.document))
                yield _Part(use.span, partial(alias_page, alias), [declared].copy)

    def _operator_targets(self, binding: Binding) -> Iterator[Location]:
        if binding.aten and self.file.native:
            yield self.file.native.locate(binding.aten.at_name)
        for kernel in binding.kernels:
            yield from self._kernel_targets(binding, kernel)

    def _kernel_targets(self, binding: Binding, kernel: Kernel) -> Iterator[Location]:
        return (Location(*site) for site in self.file.sources.sites(binding, kernel))

    def _argument_targets(self, binding: Binding, argument: Argument) -> Iterator[Location]:
        if binding.aten and self.file.native:
            yield self.file.native.locate(binding.aten.at_name)
        else:
            place = binding.in_signature(argument.name_span)
            yield Location(self.file.path, place.resolve(self.document))


def _argument_page(argument: Argument) -> Page:
    return (Code("text", str(argument)),)
