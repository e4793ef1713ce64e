"""Renaming an operator with its family, or an overload with the names derived from it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from oplens.aten.derivatives.rules.native import FOREACH
from oplens.aten.features.dependents import Dependents, Derivative, identifiers
from oplens.aten.features.parts import Role, parts_of
from oplens.aten.features.things import relatives
from oplens.aten.grouping import Family
from oplens.aten.lookup import operator_named
from oplens.aten.operators import Operator
from oplens.engine.diagnostics import Edit
from oplens.engine.errors import UserError
from oplens.engine.renaming import require_valid
from oplens_grammar.aten.names import family_of, parse_name
from oplens_grammar.aten.schema import Name
from oplens_grammar.tokens import quoted

_NAMING_ROLES = (Role.NAME, Role.DELEGATE, Role.AUTOGEN)
_VIEW_SUFFIXES = ("_copy", "_scatter", "_inverse")
_OUT = "_out"


def operator_edits(dependents: Dependents, operator: Operator, new_name: str) -> Iterator[Edit]:
    """`new_name` may come with or without the affixes that mark this variant."""
    analysis = dependents.file.analysis
    old, new = operator.schema.name, parse_name(new_name)
    if new.inplace and not old.inplace:
        raise UserError(f"{quoted(new_name)} would be the name of an in-place operator")
    if new.has_functional_suffix and not old.has_functional_suffix:
        raise UserError("`_functional` marks the functional form of another operator")
    family = analysis.families[operator.family]
    bases = _new_bases(family, old, new.base)
    if (bases[old.base], new.dunder) == (old.base, old.dunder):
        return
    single = old.base.removeprefix(FOREACH)
    if single != old.base and _borrowers(dependents, single):
        raise UserError(f"this borrows the derivative of {quoted(single)}; rename that instead")
    members = [
        each
        for each in family.operators
        if each.schema.name.base in bases and each.schema.name.dunder == old.dunder
    ]
    for base, new_base in list(bases.items()):
        if not old.dunder and (borrowers := _borrowers(dependents, base)):
            bases[FOREACH + base] = FOREACH + new_base
            members += borrowers
    for base in bases.values():
        namesakes = analysis.families.get(family_of(parse_name(base)))
        for other in namesakes.operators if namesakes else ():
            name = other.schema.name
            if (name.base, name.dunder) == (base, new.dunder) and other not in members:
                raise UserError(f"there is already an operator {quoted(name.stem)}")
    names = [each.schema.name for each in members]
    stems = {name.stem: _stem(name, bases[name.base], new.dunder) for name in names}
    for stem in stems.values():
        require_valid(stem)
    renames = {name.text: _joined(stems[name.stem], name.overload) for name in names}
    yield from _name_edits(dependents, members, renames)
    yield from _call_edits(dependents, members, stems)


def overload_edits(dependents: Dependents, operator: Operator, new: str) -> Iterator[Edit]:
    analysis = dependents.file.analysis
    old = operator.schema.name.overload
    if new == old:
        return
    if source := operator.source:
        if not source.schema.name.overload:
            raise UserError(f"torchgen derives this name from {quoted(source.name)}")
        old, new = source.schema.name.overload, new.removesuffix(_OUT if old.endswith(_OUT) else "")
    overloads = {old: new, old + _OUT: new + _OUT}
    members = [
        each for each in relatives(analysis, operator) if each.schema.name.overload in overloads
    ]
    names = [each.schema.name for each in members]
    renames = {name.text: _joined(name.stem, overloads[name.overload]) for name in names}
    for name in renames.values():
        if name not in renames and operator_named(analysis, name):
            raise UserError(f"there is already an overload {quoted(name)}")
    yield from _name_edits(dependents, members, renames)


def readable(derivatives: Iterable[Derivative]) -> Iterator[Derivative]:
    """A rename would miss what a broken entry says."""
    for each in derivatives:
        if each.entry.block.problems or each.name is None:
            raise UserError(f"mend the entry for {quoted(each.entry.name)} in {each.path.name}")
        yield each


def _new_bases(family: Family, old: Name, new_base: str) -> dict[str, str]:
    """A view and its copy go together. `glow_copy` beside a `glow` that is no view does not."""
    for view, copy, _ in family.views:
        pair = {each.schema.name.base for each in (view, copy) if each}
        if len(pair) == 2 and old.base in pair:
            plain = view.schema.name.base
            is_plain = not plain.endswith(_VIEW_SUFFIXES) or f"{plain}_copy" in pair
            root = plain if is_plain else plain.rpartition("_")[0]
            new_root = new_base.removesuffix(old.base.removeprefix(root))
            return {base: new_root + base.removeprefix(root) for base in pair}
    return {old.base: new_base}


def _borrowers(dependents: Dependents, base: str) -> list[Operator]:
    """All `_foreach_` operators of that name, if one of them finds its derivative by it."""
    analysis = dependents.file.analysis
    key, lender_key = (family_of(parse_name(each)) for each in (FOREACH + base, base))
    if key not in analysis.families or lender_key not in analysis.families:
        return []
    operators = analysis.families[key].operators
    found = [each for each in operators if each.schema.name.base == FOREACH + base]
    for derivatives in dependents.derivative_files.values():
        own, lenders = derivatives.pairing(key, analysis), derivatives.pairing(lender_key, analysis)
        has_lender = any(each.schema.name.base == base for each in lenders.by_subject)
        if has_lender and not all(own.serving(each) for each in found if not each.schema.outs):
            return found
    return []


def _stem(old: Name, base: str, dunder: bool) -> str:
    if dunder:
        return f"__i{base}__" if old.inplace else f"__{base}__"
    return base + ("_" if old.inplace else "_functional" if old.has_functional_suffix else "")


def _joined(stem: str, overload: str) -> str:
    return f"{stem}.{overload}" if overload else stem


def _name_edits(
    dependents: Dependents, members: list[Operator], renames: dict[str, str]
) -> Iterator[Edit]:
    file = dependents.file
    for key in {each.family for each in members}:
        for operator in file.analysis.families[key].written:
            start = file.analysis.document.start_of(operator.entry.block)
            for part in parts_of(operator):
                if part.role in _NAMING_ROLES and part.text in renames:
                    yield Edit(part.span.shifted(start), renames[part.text], file.path)
    for each in readable(dependents.derivatives(renames)):
        if name := each.name:
            yield Edit(name.span.shifted(each.start), renames[name.text], each.path)
    for path, backend in dependents.backends.items():
        if backend.block.problems and any(name in backend.text for name in renames):
            raise UserError(f"mend the YAML of {path.name} first")
    for path, item in dependents.backend_items(renames):
        yield Edit(item.span, renames[item.name], path)


def _call_edits(
    dependents: Dependents, members: list[Operator], stems: dict[str, str]
) -> Iterator[Edit]:
    """`at::glow(…)`, and `.glow(…)` on a known tensor. A bare `glow(…)` may be any helper."""
    functions: dict[str, str] = {}
    methods: dict[str, str] = {}
    for operator in (each for each in members if not each.flag("manual_cpp_binding")):
        schema = operator.schema
        stem = schema.name.stem
        endings = ["", "_symint"] if schema.has_symint else [""]
        if schema.outs:
            endings = [each + out for each in endings for out in (_OUT, "_outf")]
        for variant, calls in (("function", functions), ("method", methods)):
            if variant in operator.variants:
                calls.update((stem + each, stems[stem] + each) for each in endings)
    for derivative in dependents.derivatives():
        if not any(stem in derivative.entry.block.text for stem in stems):
            continue
        tensors = _tensors(derivative)
        for scalar in derivative.code():
            for each in identifiers(scalar.value):
                if (each.owner, each.access) == ("at", "::"):
                    new = functions.get(each.text)
                else:
                    is_method = each.access == "." and each.owner in tensors
                    new = methods.get(each.text) if is_method else None
                if new and each.is_called:
                    span = scalar.locate(each.span).shifted(derivative.start)
                    yield Edit(span, new, derivative.path)


def _tensors(derivative: Derivative) -> set[str]:
    """The variables of its formulas that are certain to be tensors."""
    schema = derivative.entry.schema
    names = {each.name for each in (*schema.arguments, *schema.returns) if each.type == "Tensor"}
    found = {name + suffix for name in names if name for suffix in ("", "_p", "_t")}
    if schema.returns and all(each.type == "Tensor" for each in schema.returns):
        found |= {"grad", "result", *(f"result{n}" for n in range(len(schema.returns)))}
    return found
