"""Grows the operator under the cursor: an out variant, an in-place one, structured kernels."""

from __future__ import annotations

from collections.abc import Iterator

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.derivatives.skeleton import skeleton_fixes
from oplens.aten.features.file import NativeFile
from oplens.aten.features.parts import operator_at
from oplens.aten.generation import out_name
from oplens.aten.grouping import Family, Group
from oplens.aten.keys import COMPOSITE_KEYS
from oplens.aten.operators import Operator
from oplens.aten.repairs import entries, variants
from oplens.aten.repairs.entries import draft_of
from oplens.engine.checks import ERROR, Repair
from oplens.engine.diagnostics import Edit, Fix
from oplens.engine.edits import applied
from oplens.engine.repairs import Repairs, mend
from oplens_grammar.aten.schema import Kind
from oplens_grammar.text import Buffer, Span
from oplens_grammar.yaml.draft import Draft

_Drafts = dict[Operator, Draft]


def refactorings(file: NativeFile, span: Span) -> Iterator[Fix]:
    analysis = file.analysis
    operator = operator_at(analysis, span.start)
    if operator:
        yield from skeleton_fixes(file, operator)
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
    after = NativeAnalysis(Buffer("".join(texts)), analysis.context, None)
    return all(found.rule.severity is not ERROR for found in after.diagnostics())
