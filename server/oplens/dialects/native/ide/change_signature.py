"""Carries one variant's arguments to the others, to derivatives.yaml and to the C++."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from oplens.dialects.native.ide.edited_variant import Edited, edited_variants
from oplens.engine.edit.edits import spliced
from oplens.engine.edit.renaming import is_installed
from oplens.engine.edit.signature_change import (
    KERNEL_CALL,
    OPERATOR_CALL,
    calls_in,
    carried_to_cpp,
)
from oplens.engine.errors import UserError
from oplens.engine.ide.features import Left, Renaming, SignatureChange
from oplens.engine.ide.outline import entry_at
from oplens.engine.lint.diagnostics import Edit, Location
from oplens.engine.lint.findings import Place
from oplens.engine.sources.comparison import Comparison, Function
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.cpp_vocabulary import ATEN_TYPES
from oplens.pytorch.derivatives.analysis import DerivativesAnalysis, derivatives_path
from oplens.pytorch.derivatives.pairing import unqualified
from oplens.pytorch.derivatives.reading import find_words
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.kernels.defined import Defined
from oplens.pytorch.kernels.demands import demands_of
from oplens.pytorch.kernels.functions import KernelFunction, kernel_functions
from oplens.pytorch.kernels.roots import checkout_top, roots_for
from oplens.pytorch.operators import Operator
from oplens.pytorch.renames import variants_of
from oplens.pytorch.repairs.signatures import align
from oplens_codegen.signatures import Signature
from oplens_grammar.aten.derivative import DerivativeEntry
from oplens_grammar.text import Buffer, Span
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.draft import Draft

# The folders of a checkout that call operators, apart from ATen's own.
_CALLERS = ("torch/csrc", "tools/autograd", "functorch", "test/cpp")
_NOT_REWRITTEN = "a macro makes this kernel, or another operator needs it as it is"


def signature_changes(file: NativeFile, span: Span) -> Iterator[SignatureChange]:
    operator = entry_at(file.analysis, span.start)
    if operator is None or is_installed(file.path):
        return
    for edited in edited_variants(file, operator):
        targets = ", ".join(quoted(each.name) for each in edited.behind)
        title = (
            f"Change signature: carry the arguments of {quoted(edited.model.name)} "
            f"to {targets + ', ' if targets else ''}the derivative and the C++"
        )
        roots = roots_for(file.path, file.workspace)
        yield SignatureChange(title, roots, partial(_carry_out, file, edited))


def _carry_out(file: NativeFile, edited: Edited) -> Renaming:
    before = file.analysis
    edits = []
    for variant in edited.behind:
        repairs = align(variant, edited.model)
        if not repairs:
            raise UserError(f"{quoted(variant.name)} cannot take these arguments")
        edits += [e._replace(path=file.path) for e in repairs[0].resolve(before.document).edits]
    after = NativeAnalysis(Buffer(spliced(before.buffer.text, edits)), before.context, before)
    model = after.entry_named(edited.model.name)
    assert model
    variants = variants_of(after, model)
    paired = {each.name for each in variants}
    if apart := [each.name for each in edited.behind if each.name not in paired]:
        raise UserError(f"{quoted(apart[0])} would still not pair with {quoted(model.name)}")
    change = _Change(file, after, variants, edited)
    in_derivatives, in_cpp = change.derivatives(), change.cpp()
    return Renaming(edits + in_derivatives.edits + in_cpp.edits, in_derivatives.left + in_cpp.left)


class _Change:
    """`after` is native_functions.yaml once its `variants` all have the new arguments."""

    def __init__(
        self, file: NativeFile, after: NativeAnalysis, variants: list[Operator], edited: Edited
    ) -> None:
        self._path, self._workspace, self._after = file.path, file.workspace, after
        self._variants = {each.name: each for each in variants}
        self._written = [each for each in variants if not each.source]
        self._demands = [
            demand
            for each in self._written
            for demand in demands_of(after.families[each.family], each)
        ]
        self._calls = {name for each in variants for name in _cpp_names(each)}
        self._former = edited.former.inputs if edited.former else ()
        kept = {(each.name, each.type) for each in edited.model.schema.inputs}
        self._outdated = [a.name for a in self._former if a.name and (a.name, a.type) not in kept]
        """The arguments that were removed or retyped."""

    def derivatives(self) -> Renaming:
        result = Renaming([], [])
        path = derivatives_path(self._path, self._workspace)
        if path is None:
            return result
        try:
            analysis = self._workspace.read(path, DerivativesAnalysis)
        except UserError:
            return Renaming([], [Left(Location(path, Span(0, 0)), "the file cannot be read")])

        def locate(entry: DerivativeEntry, span: Span) -> Location:
            return Location(path, Place(entry.block, span).resolve(analysis.document))

        for entry in analysis.all_entries():
            result.left.extend(Left(locate(entry, at), why) for at, why in self._in_formulas(entry))
            operator = self._variants.get(entry.name)
            if operator is None:
                continue
            draft = Draft.of(entry.block, entry.node).rewrite("name", unqualified(operator))
            if draft.entry is None or is_installed(path):
                result.left.append(Left(locate(entry, Span(0, 1)), "this entry cannot be edited"))
            elif change := draft.change:
                result.edits.append(Edit(locate(entry, change[0]).span, change[1], path))
        return result

    def _in_formulas(self, entry: DerivativeEntry) -> Iterator[tuple[Span, str]]:
        kernels = {each.name for each in self._demands if not each.is_structured}
        names = self._calls | kernels
        is_own = entry.name in self._variants
        if not is_own and not any(name in entry.block.text for name in names):
            return
        for formula in (each for table in entry.tables for each in table.formulas):
            for name, span in calls_in(formula.text, names):
                yield formula.locate(span), OPERATOR_CALL if name in self._calls else KERNEL_CALL
            for name in self._outdated if is_own else ():
                spellings = (name, f"{name}_t", f"{name}_p")
                is_used = any(find_words(each, formula.text) for each in spellings)
                if is_used or any(each.text == name for each in formula.names):
                    yield formula.pair.key.span, f"the formula uses {quoted(name)}"

    def cpp(self) -> Renaming:
        roots = roots_for(self._path, self._workspace)
        index = self._workspace.sources.index(roots)
        if index is None:
            return Renaming([], [])
        found = [each for op in self._written for each in kernel_functions(index, self._after, op)]
        result = carried_to_cpp(
            [self._rewriting(each) for each in found if not each.demand.is_structured],
            self._calls,
            [*roots, *_callers(self._path)],
            Comparison(index, ATEN_TYPES),
            self._workspace.files,
            methods=[self._rewriting(each) for each in found if each.demand.is_structured],
        )
        for demand in self._demands:
            if all(each.demand != demand for each in found):
                result.left.extend(Left(at, _NOT_REWRITTEN) for at in Defined(index).places(demand))
        return result

    def _rewriting(self, kernel: KernelFunction) -> tuple[Function, Signature]:
        """The parameters that stay get the function's own names, which pairs them for certain."""
        demand, function, signature = kernel
        written = [each.name for each in function.header.parameters or ()]
        outs = () if demand.is_meta else demand.owner.schema.outs
        former = [each.name for each in (*self._former, *outs)]
        if len(former) != len(written) or "precomputed" in demand.owner.entry.pairs:
            return function, signature
        own = dict(zip(former, written, strict=True))
        parameters = []
        for each in signature.parameters:
            unused = f"{each.name}_" if each.name in written else each.name
            parameters.append(each._replace(name=own.get(each.name, unused)))
        return function, signature._replace(parameters=tuple(parameters))


def _cpp_names(operator: Operator) -> Iterator[str]:
    """Those under which C++ calls it."""
    schema = operator.schema
    endings = ["_out", "_outf"] if schema.outs else [schema.name.cpp_suffix]
    yield from (schema.name.stem + kind + end for kind in ("", "_symint") for end in endings)
    struct = operator.name.replace(".", "_")
    yield from (f"{struct}::call", f"{struct}::redispatch")


def _callers(native: Path) -> list[Path]:
    top = checkout_top(native)
    return [top / each for each in _CALLERS] if top else []
