"""Code actions: fixes that edit other files, and refactorings that grow an operator."""

from __future__ import annotations

import os
from collections.abc import Iterator

from oplens.dialects.native.analysis import CheckedAnalysis
from oplens.dialects.native.kernels.certainty import home_of
from oplens.dialects.native.kernels.rule import missing_kernel, missing_kernel_overload
from oplens.engine.edit.edits import applied
from oplens.engine.edit.repairs import Repairs, appended_entry, mend
from oplens.engine.edit.stubs import stub_fix
from oplens.engine.errors import UserError
from oplens.engine.ide.outline import entry_at
from oplens.engine.lint.diagnostics import Diagnostic, Edit, Fix
from oplens.engine.lint.findings import Repair
from oplens.engine.lint.rules import ERROR
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.generation import out_name
from oplens.pytorch.grouping import Family, Group
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.kernels.demands import demands_of
from oplens.pytorch.keys import COMPOSITE_KEYS
from oplens.pytorch.operators import Operator
from oplens.pytorch.repairs import entries, variants
from oplens.pytorch.repairs.entries import draft_of
from oplens.pytorch.rules.tags import unknown_tag
from oplens.pytorch.stubs import kernel_stub
from oplens_grammar.aten.schema import Kind
from oplens_grammar.text import Buffer, Span
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.draft import Draft

_Drafts = dict[Operator, Draft]


def fixes(file: NativeFile, diagnostic: Diagnostic) -> Iterator[Fix]:
    yield from _new_tag(file, diagnostic)
    yield from _missing_kernel(file, diagnostic)


def _missing_kernel(file: NativeFile, diagnostic: Diagnostic) -> Iterator[Fix]:
    """Writes just the missing function: the operator's other kernels may exist."""
    operator = entry_at(file.analysis, diagnostic.span.start)
    is_missing = diagnostic.rule in (missing_kernel.rule, missing_kernel_overload.rule)
    if not is_missing or operator is None:
        return
    for demand in demands_of(file.analysis.families[operator.family], operator):
        if file.locate(demand.place).span != diagnostic.span:
            continue
        try:
            stub = kernel_stub(file.analysis, operator, next(iter(demand.keys), None))
        except UserError:
            continue
        if stub.file_name:
            # The build links each backend's own folder apart.
            folder = file.path.parent / home_of(demand.keys).lower()
            stub = stub._replace(folder=folder if os.path.isdir(folder) else None)
            what = "the meta function" if demand.is_meta else quoted(demand.name)
            yield stub_fix(stub, what, file.path, file.workspace.files)


def _new_tag(file: NativeFile, diagnostic: Diagnostic) -> Iterator[Fix]:
    name = file.analysis.buffer.text[slice(*diagnostic.span)]
    if diagnostic.rule is not unknown_tag.rule or not (name.isascii() and name.isidentifier()):
        return
    # Any other tags.yaml belongs to an installed torchgen, and is not the author's to edit.
    if file.tags is None or file.tags[0].parent != file.path.parent:
        return
    path, tags = file.tags
    if edit := appended_entry(
        tags.document, {"tag": name, "desc": "TODO: say what this tag means."}
    ):
        title = f"Declare `{name}` in `{path.name}`"
        yield Fix(title, (edit._replace(path=path),), safe=False, automatic=False)


def refactorings(file: NativeFile, span: Span) -> Iterator[Fix]:
    analysis = file.analysis
    operator = entry_at(analysis, span.start)
    if operator:
        for dialect in file.workspace.dialects:
            yield from dialect.additions(operator.name, file.path, file.workspace)
    group = analysis.group_of(operator) if operator else None
    if not (operator and group and group.functional) or group.faults:
        return
    if not group.functional.schema.returns_tensor or any(each.is_view for each in group):
        return
    for refactor in (_add_out, _add_inplace, _port_to_structured):
        for repair in refactor(group, group.functional):
            if _is_accepted(repair, analysis.families[operator.family], analysis):
                yield repair.resolve(analysis.document)


def _add_out(group: Group, functional: Operator) -> Repairs:
    if group.out and not group.out.source:
        return ()
    drafts = {each: draft_of(each) for each in group.written}
    _write_out(group, functional, drafts, structured=False)
    return mend("Add the out variant", *drafts.values())


def _add_inplace(group: Group, functional: Operator) -> Repairs:
    entry = None if functional.source else variants.inplace_entry(functional)
    if entry is None or Kind.INPLACE in group.by_kind:
        return ()
    if group.out is None and not functional.is_implicit:
        entry["autogen"] = out_name(functional.schema)
    return mend("Add the in-place variant", draft_of(functional).follow_with(entry))


def _port_to_structured(group: Group, functional: Operator) -> Repairs:
    out = group.out
    if functional.source or (out and out.structured) or not variants.could_be_structured(group):
        return ()
    backends = functional.profile.structured_keys
    drafts = {each: draft_of(each).remove("device_guard") for each in group.written}
    for operator, draft in drafts.items():
        if operator is out:
            draft = entries.without_kernels(draft, {*COMPOSITE_KEYS, "Meta"})
            missing = [key for key in functional.kernels if key in backends - out.kernels.keys()]
            if missing or backends.isdisjoint(out.kernels):
                keys = ", ".join(missing) or variants.STRUCTURED_BACKENDS
                draft = entries.with_kernel(draft, keys, entries.kernel_name(out, keys))
            drafts[operator] = entries.with_key(draft, "structured", True)
        else:
            draft = entries.without_kernels(draft, {*COMPOSITE_KEYS, *backends})
            name = out.name if out else out_name(functional.schema)
            drafts[operator] = entries.with_key(draft, "structured_delegate", name)
    if out is None or out.source:
        _write_out(group, functional, drafts, structured=True)
    return mend("Port to structured kernels", *drafts.values())


def _write_out(group: Group, functional: Operator, drafts: _Drafts, *, structured: bool) -> None:
    """Where `autogen` made the out variant, the written one takes its name and signature."""
    generated = group.out
    name = generated.name if generated else out_name(functional.schema)
    for operator, draft in drafts.items():
        drafts[operator] = entries.with_words(draft, "autogen", drop=[name])
    if functional in drafts:
        drafts[functional] = entries.as_function(drafts[functional])
    source = generated.source if generated and generated.source else functional
    entry = variants.out_entry(source, name, structured=structured, as_generated=bool(generated))
    last = group.written[-1]
    drafts[last] = drafts[last].follow_with(entry)


def _is_accepted(repair: Repair, family: Family, analysis: NativeAnalysis) -> bool:
    """Checks the family as it would be, so that no refactoring leaves an error behind."""
    texts = []
    for block in dict.fromkeys(each.entry.block for each in family.written):
        edits = [Edit(place.span, text) for place, text in repair.edits if place.block is block]
        texts.append(applied(block.text, edits))
    after = CheckedAnalysis(Buffer("".join(texts)), analysis.context, None)
    return all(found.rule.severity is not ERROR for found in after.diagnostics())
