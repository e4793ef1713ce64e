"""What an editor can ask about a backend file."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from oplens.dialects.backend.kernels import Kernels, kernel_signature
from oplens.dialects.backend.keys import KEYS
from oplens.dialects.backend.rules.dispatch import free_backends
from oplens.dialects.backend.rules.lazy import PROPERTIES
from oplens.dialects.backend.rules.sources import undefined_backend_kernel
from oplens.dialects.backend.subject import BackendAnalysis, Subject, subject_of
from oplens.engine.dialect.mentions import Mention, Renames, search_names
from oplens.engine.edit.stubs import stub_fix
from oplens.engine.errors import UserError
from oplens.engine.ide.completion import CompletionRequest
from oplens.engine.ide.features import Completion, Fold, Hover, OutlineItem, Stub
from oplens.engine.ide.keys import key_completions, key_hover, key_page
from oplens.engine.ide.navigation import MentionFeatures, SourceFunction
from oplens.engine.ide.pages import Code, Heading, Page, Prose
from oplens.engine.lint.diagnostics import Diagnostic, Fix, Location
from oplens.pytorch.ide.completion import operator_completions
from oplens.pytorch.ide.file import NativeFile, UsesNative
from oplens.pytorch.ide.operator_page import operator_page
from oplens.pytorch.lookup import operators_meant
from oplens.pytorch.operators import Operator
from oplens.pytorch.stubs import file_name_for, writing_cpp_for
from oplens.pytorch.symbols import operator_mention
from oplens_codegen import stubs
from oplens_codegen.stubs import Definition, Includes, NotCppError
from oplens_grammar.aten.backend import FLAGS, NAME_LISTS, REGISTERING, BackendFile, Listed, func_of
from oplens_grammar.text import Span, line_at
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.cursor import cursor_in_mapping

_NAME = re.compile(r"[\w.]*")


class BackendFeatures(UsesNative, MentionFeatures[BackendAnalysis]):
    def mentions_near(self, offset: int) -> Iterator[Mention]:
        return self._mentions(each for each in self._backend.listed if each.span.touches(offset))

    def mentions_of(self, names: Collection[str]) -> Iterator[Mention]:
        listed = self._backend.listed
        return self._mentions(each for each in listed if any(name in each.name for name in names))

    def check_rename(self, renames: Renames) -> None:
        backend = self._backend
        if backend.block.problems and any(name in backend.text for name in search_names(renames)):
            raise UserError(f"mend the YAML of {self.path.name} first")

    def completions(self, offset: int) -> Iterable[Completion]:
        cursor = cursor_in_mapping(self._backend.text, offset, ("non_native",))
        if cursor is None:
            return ()
        request = CompletionRequest(self._backend.text, cursor)
        page = key_page(KEYS, ".".join(cursor.path))
        match cursor.path:
            case (key,) if key in NAME_LISTS and cursor.in_list and self.native:
                return self._operators(request, self.native)
            case _ if not request.is_one_word:
                return ()
            case () | ("non_native",):
                return key_completions(KEYS, request)
            case ("non_native", "properties") if cursor.in_list:
                return request.words(PROPERTIES, "constant", lambda _: page)
            case ("backend",):
                return request.words(free_backends(self._subject), "constant", lambda _: page)
            case (key,) if key in FLAGS:
                return request.words(("True", "False"), "constant", lambda _: page)
        return ()

    def hover(self, offset: int) -> Hover | None:
        listed = self._backend.listed_at(offset)
        if listed and (operator := self._subject.operators.get(listed.name)):
            return Hover(listed.span, self._page(operator))
        return key_hover(KEYS, self._backend.root, offset)

    def definitions(self, offset: int) -> list[Location]:
        places = super().definitions(offset)
        listed = self._backend.listed_at(offset)
        operator = listed and self._subject.operators.get(listed.name)
        if operator and (kernel := self._kernels.definition_of(operator)):
            places.append(kernel.location)
        return places

    def served_by(self, function: SourceFunction) -> Iterator[Span]:
        for name, operators in self._kernels.wanted.items():
            for listed in operators if function.may_be(name) else ():
                operator = self._subject.operators[listed.name]
                places = [each.definition.location for each in self._kernels.functions_of(operator)]
                if function.is_among([*places, *self.definitions(listed.span.start)]):
                    yield listed.span

    def symbols(self) -> Iterator[OutlineItem]:
        for key, pair in self._backend.pairs.items():
            members = [
                OutlineItem(each.name, "operator", each.node.span, each.span)
                for each in self._backend.under(key)
            ]
            has_names = bool(members)
            for item in self._backend.items(key):
                if not has_names and (func := func_of(item)):
                    name = func.value.partition("(")[0]
                    span = func.locate(Span(0, len(name)))
                    members.append(OutlineItem(name, "function", item.span, span))
            named = tuple(each for each in members if each.name.strip())
            detail = str(len(named)) if named else self._backend.text_of(key)
            if key.strip():
                yield OutlineItem(key, "key", pair.span, pair.key.span, detail, named)

    def folds(self) -> Iterator[Fold]:
        for pair in self._backend.pairs.values():
            if line_at(self._backend.text, pair.key.start).end < pair.value.end:
                yield Fold(pair.span)

    def operator_at(self, span: Span) -> OutlineItem | None:
        for listed in self._backend.listed:
            if listed.span.meets(span) and (operator := self._subject.operators.get(listed.name)):
                tail = operator.schema.tail.strip()
                return OutlineItem(listed.name, "operator", listed.node.span, listed.span, tail)
        return None

    def stub(self, name: str) -> Stub | None:
        """`glow` stands for its listed overloads, and a whole signature for that one alone."""
        meant = operators_meant(self.required_native().analysis, name)
        listed = [each for each in meant if each.name in self._subject.operators]
        if meant and not listed:
            raise UserError(f"this file does not list {quoted(name.partition('(')[0])}")
        return _stub_of(self._kernels, listed) if listed else None

    def fixes(self, diagnostic: Diagnostic) -> Iterator[Fix]:
        listed = self._backend.listed_at(diagnostic.span.start)
        if listed and diagnostic.rule is undefined_backend_kernel.rule:
            with suppress(UserError):
                stub = _stub_of(self._kernels, [self._subject.operators[listed.name]])
                yield stub_fix(stub, quoted(listed.name), self.path, self.workspace.files)

    def _operators(self, request: CompletionRequest, native: NativeFile) -> Iterator[Completion]:
        key, span = request.cursor.path[0], request.cursor.word(_NAME)
        rivals = self._backend.under(*(REGISTERING if key in REGISTERING else [key]))
        registered = self._subject.registered

        def is_wanted(operator: Operator) -> bool:
            return key != "symint" or (operator.name in registered and operator.schema.has_symint)

        return operator_completions(
            native,
            span,
            request.space_before(span),
            # A backend seldom wants a composite, which works there already.
            order=lambda operator: (not operator.is_abstract, operator.name),
            is_wanted=is_wanted,
            taken={each.name for each in rivals if not each.span.meets(span)},
            page_of=lambda _, operator: self._page(operator),
        )

    def _mentions(self, listed: Iterable[Listed]) -> Iterator[Mention]:
        for each in listed:
            if self.native and (mention := operator_mention(self.native, each.name, each.span)):
                yield mention

    @property
    def _backend(self) -> BackendFile:
        return self.analysis.file

    @cached_property
    def _subject(self) -> Subject:
        return subject_of(self.file)

    @cached_property
    def _kernels(self) -> Kernels:
        return Kernels(self._subject, self.path, self.workspace)

    def _page(self, operator: Operator) -> Page:
        page = operator_page(self.native, operator) if self.native else ()
        # The kernel goes right after the signature and summary: it is what this file is about.
        return (*page[:2], *self._kernel_section(operator), *page[2:])

    def _kernel_section(self, operator: Operator) -> Page:
        file = self._backend
        signature = None if file.is_forked else kernel_signature(file, operator)
        if signature is None:
            return ()
        page: Page = (Heading("Backend kernel"), Code("cpp", signature.declaration(qualified=True)))
        if operator.name in self._subject.generated:
            return (*page, Prose("Generated by gen_lazy_tensor."))
        kernel = self._kernels.definition_of(operator)
        return (*page, Prose(f"Defined in {quoted(kernel.path.name)}.")) if kernel else page


def _stub_of(kernels: Kernels, operators: Sequence[Operator]) -> Stub:
    """A new file for it goes beside the backend's other kernels. Raises UserError."""
    file = kernels.subject.file
    if file.is_forked:
        raise UserError("this file is for a forked generator, whose C++ oplens does not know")
    if not (file.backend and file.namespace):
        raise UserError("give `backend` and `cpp_namespace` first")
    by_hand = {each.name for listed in kernels.wanted.values() for each in listed}
    notes = [
        f"{each.name} needs no hand-written kernel in this backend."
        for each in operators
        if each.name not in by_hand
    ]
    homes = [each.path for found in kernels.defined.values() for each in found]
    home = max(sorted(set(homes)), key=homes.count, default=None)
    with writing_cpp_for(operators[0].name):
        definitions = [_definition(file, each) for each in operators if each.name in by_hand]
        header = _class_header(file, kernels.workspace.files.buffer(home).text if home else "")
        includes = Includes([*stubs.type_headers(definitions), header])
        source = stubs.checked_source(includes, definitions, notes)
    name = file_name_for(operators[0]) if definitions else ""
    return Stub(name, source, home.parent if home else None, (kernels.root,))


def _definition(file: BackendFile, operator: Operator) -> Definition:
    signature = kernel_signature(file, operator) if operator.schema.complete else None
    if signature is None:
        raise NotCppError("its signature has an error")
    return Definition(
        signature,
        stubs.not_implemented(f"{file.class_name}::{signature.name}"),
        (f"{file.backend} kernel of {operator.schema.text}",),
        is_member=True,
    )


def _class_header(file: BackendFile, kernel_source: str) -> str:
    """As the other kernels include it, since only the build knows its folder."""
    stubs.check_name(file.backend)
    name = f"{file.backend}NativeFunctions.h"
    written = re.search(rf'#[ \t]*include[ \t]*([<"](?:[\w./-]*/)?{name}[>"])', kernel_source)
    return written[1] if written else f'"{name}"'
