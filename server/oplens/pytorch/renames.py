"""The operators that must change together in a rename, and their new names."""

from __future__ import annotations

from collections.abc import Iterator

from oplens.engine.edit.renaming import require_valid
from oplens.engine.errors import UserError
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.derivatives.analysis import derivatives_of
from oplens.pytorch.derivatives.pairing import FOREACH
from oplens.pytorch.grouping import Family
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.lookup import operator_named
from oplens.pytorch.operators import Operator
from oplens_grammar.aten.names import family_of, parse_name
from oplens_grammar.aten.schema import Name
from oplens_grammar.tokens import quoted

_VIEW_SUFFIXES = ("_copy", "_scatter", "_inverse")
_OUT = "_out"


def new_stems(file: NativeFile, operator: Operator, new_name: str) -> dict[Operator, str]:
    """The new stem of each. `new_name` may have the affixes that mark this variant, or not."""
    analysis = file.analysis
    old, new = operator.schema.name, parse_name(new_name)
    if new.inplace and not old.inplace:
        raise UserError(f"{quoted(new_name)} would be the name of an in-place operator")
    if new.has_functional_suffix and not old.has_functional_suffix:
        raise UserError("`_functional` marks the functional form of another operator")
    family = analysis.families[operator.family]
    bases = _new_bases(family, old, new.base)
    if (bases[old.base], new.dunder) == (old.base, old.dunder):
        return {}
    single = old.base.removeprefix(FOREACH)
    if single != old.base and _borrowers(file, single):
        raise UserError(f"this borrows the derivative of {quoted(single)}; rename that instead")
    members = [
        each
        for each in family.operators
        if each.schema.name.base in bases and each.schema.name.dunder == old.dunder
    ]
    for base, new_base in list(bases.items()):
        if not old.dunder and (borrowers := _borrowers(file, base)):
            bases[FOREACH + base] = FOREACH + new_base
            members += borrowers
    for base in bases.values():
        namesakes = analysis.families.get(family_of(parse_name(base)))
        for other in namesakes.operators if namesakes else ():
            name = other.schema.name
            if (name.base, name.dunder) == (base, new.dunder) and other not in members:
                raise UserError(f"there is already an operator {quoted(name.stem)}")
    stems = {each: _stem(each.schema.name, bases, new.dunder) for each in members}
    for stem in stems.values():
        require_valid(stem)
    return stems


def new_cpp_names(operator: Operator, stem: str) -> Iterator[tuple[str, str, str]]:
    """The variant, the old name and the new name of each C++ function of the operator."""
    if operator.flag("manual_cpp_binding"):
        return
    schema = operator.schema
    suffix = schema.name.cpp_suffix
    endings = [suffix, f"{suffix}_symint"] if schema.has_symint else [suffix]
    if schema.outs:
        endings = [each + out for each in endings for out in (_OUT, "_outf")]
    for variant in operator.variants:
        yield from ((variant, schema.name.stem + each, stem + each) for each in endings)


def new_overloads(analysis: NativeAnalysis, operator: Operator, new: str) -> dict[str, str]:
    """The new whole name, by the old, of the overload and of those that are named after it."""
    old = operator.schema.name.overload
    if new == old:
        return {}
    if source := operator.source:
        if not source.schema.name.overload:
            raise UserError(f"torchgen derives this name from {quoted(source.name)}")
        old, new = source.schema.name.overload, new.removesuffix(_OUT if old.endswith(_OUT) else "")
    overloads = {old: new, old + _OUT: new + _OUT}
    names = [each.schema.name for each in variants_of(analysis, operator)]
    renames = {
        name.text: f"{name.stem}.{overloads[name.overload]}"
        for name in names
        if name.overload in overloads
    }
    for name in renames.values():
        if name not in renames and operator_named(analysis, name):
            raise UserError(f"there is already an overload {quoted(name)}")
    return renames


def sharing_argument(analysis: NativeAnalysis, operator: Operator, name: str) -> list[Operator]:
    """The operators that stay paired only if they all give this argument one name."""
    if any(each.name == name for each in operator.schema.tensor_options):
        raise UserError(f"torchgen recognises {quoted(name)} as a tensor option by its name")
    if any(each.name == name for each in operator.schema.outs):
        return [operator]
    variants = variants_of(analysis, operator)
    return [each for each in variants if any(arg.name == name for arg in each.schema.inputs)]


def variants_of(analysis: NativeAnalysis, operator: Operator) -> list[Operator]:
    """The operator, and the variants and view copies that share its arguments."""
    family = analysis.families[operator.family]
    circles = [[*group, *group.clashes] for group in family.groups]
    circles += [list(filter(None, view)) for view in family.views]
    found = [operator]
    for known in found:
        for circle in (each for each in circles if known in each):
            found += [each for each in circle if each not in found]
    return found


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


def _borrowers(file: NativeFile, base: str) -> list[Operator]:
    """All `_foreach_` operators of that name, if one of them finds its derivative by it."""
    analysis = file.analysis
    key, lender_key = (family_of(parse_name(each)) for each in (FOREACH + base, base))
    if key not in analysis.families or lender_key not in analysis.families:
        return []
    derivatives = derivatives_of(file.path, file.workspace)
    if derivatives is None:
        return []
    own, lenders = (derivatives[1].pairing(each, analysis) for each in (key, lender_key))
    operators = analysis.families[key].operators
    found = [each for each in operators if each.schema.name.base == FOREACH + base]
    has_lender = any(each.schema.name.base == base for each in lenders.by_subject)
    if has_lender and not all(own.serving(each) for each in found if not each.schema.outs):
        return found
    return []


def _stem(old: Name, new_bases: dict[str, str], dunder: bool) -> str:
    base = new_bases[old.base]
    if dunder:
        return f"__i{base}__" if old.inplace else f"__{base}__"
    if old.inplace:
        return f"{base}_"
    return f"{base}_functional" if old.has_functional_suffix else base
