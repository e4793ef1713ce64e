"""A view, its copying variant and its in-place variant must fit together."""

from collections.abc import Iterator

from oplens.dialects.native.rules.groups import does_not_pair
from oplens.engine.edit.repairs import mend
from oplens.engine.lint.findings import Finding
from oplens.engine.lint.rules import ERROR, rule
from oplens.pytorch import gaps
from oplens.pytorch.differences import differences
from oplens.pytorch.grouping import Family, ViewGroup, counts_as_view, view_name
from oplens.pytorch.keys import COMPOSITE_KEYS, IMPLICIT, IMPLICIT_NESTED, NON_FUNCTIONAL
from oplens.pytorch.operators import Operator
from oplens.pytorch.profiles import behaviours
from oplens.pytorch.repairs import entries, signatures, variants
from oplens.pytorch.repairs.entries import draft_of
from oplens_grammar.aten.schema import Kind
from oplens_grammar.tokens import quoted

# Functionalization has hand-written kernels for these.
_HAND_FUNCTIONALIZED = ("lift", "resize_")


@rule("NF551", "view-name-clash", ERROR, when="several", breaks="family")
def view_name_clash(family: Family) -> Iterator[Finding]:
    """`name` and `name_copy` have the same arguments, and are both views or both not.

    torchgen takes `name_copy` for the copying variant of the view `name`.

    Bad:
        - func: glow(Tensor self) -> Tensor
                ^^^^

        - func: glow_copy(Tensor self) -> Tensor

    Good:
        - func: glow(Tensor self) -> Tensor

        - func: glow_clone(Tensor self) -> Tensor
    """
    for pair in family.view_clashes:
        plain, copy = sorted(pair, key=lambda each: len(each.schema.name.base))
        if not family.is_sound(*pair):
            continue
        if copy.is_view:
            message = f"as the copying variant of {quoted(plain.name)}, this cannot be a view too"
            yield Finding(
                copy.at_name, message, ((plain.at_name, "the view"),), signatures.as_copy(copy)
            )
        else:
            message = f"{quoted(copy.name)} has the same arguments, so this must be a view"
            advice = "annotate it as `Tensor(a)`, or rename one of them"
            related = ((copy.at_name, "the copy"),)
            yield Finding(plain.at_name, f"{message}; {advice}", related, signatures.as_view(plain))


@rule("NF552", "inplace-view-without-view", ERROR, when="view", breaks="family")
def inplace_view_without_view(family: Family) -> Iterator[Finding]:
    """An in-place view has no ordinary view with the same name and arguments.

    Bad:
        - func: glow_(Tensor(a!) self) -> Tensor(a!)
                ^^^^^
          tags: inplace_view

    Good:
        - func: glow(Tensor(a) self) -> Tensor(a)

        - func: glow_(Tensor(a!) self) -> Tensor(a!)
          tags: inplace_view
    """
    stems = {each.schema.name.stem for each in family.written}
    paired = [views.inplace for views in family.views]
    for group in family.sound_groups():
        inplace = group.by_kind.get(Kind.INPLACE)
        if not inplace or not inplace.is_view or inplace in paired or family.has_unread_signature:
            continue
        stem = inplace.schema.name.out_of_place_stem
        named = stem in stems or not counts_as_view(inplace)
        if named and not _needs_view_group(family, inplace):
            continue
        message = f"this in-place view needs a view {quoted(stem)} with the same arguments"
        views = [each for each in family.operators if each.schema.name.stem == stem]
        yield _unpaired(inplace, views, message)


@rule("NF553", "view-with-out", ERROR, when="view", breaks="family")
def view_with_out(family: Family) -> Iterator[Finding]:
    """A view that has kernels of its own also has an out variant.

    Bad:
        - func: glow(Tensor(a) self) -> Tensor(b)
                ^^^^
          dispatch:
            CPU: glow_cpu

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)

    Good:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow_cpu

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
    """
    for group in family.sound_groups():
        views = (each for each in group if each.is_view and _needs_view_group(family, each))
        if group.complete and (view := next(views, None)):
            message = "a view cannot have an out variant; remove that, or the alias annotations"
            yield Finding(view.at_name, message)


def _needs_view_group(family: Family, view: Operator) -> bool:
    group = family.group_of(view)
    assert group
    if view.is_implicit and behaviours.COMPOSITE_VIEWS_UNPAIRED in family.profile.behaviours:
        return False
    if not group.complete and view in gaps.unfunctionalizable(family, group):
        return True
    exempt = not group.complete and view.name in family.profile.not_functionalized
    return counts_as_view(view) and not exempt and view.name not in _HAND_FUNCTIONALIZED


@rule("NF554", "missing-view-copy", ERROR, when="view", breaks="family")
def missing_view_copy(family: Family) -> Iterator[Finding]:
    """A view with kernels of its own has no `_copy` variant with the same arguments.

    Functionalization replaces each such view with its copying variant.

    Bad:
        - func: glow(Tensor(a) self) -> Tensor(a)
                ^^^^
          dispatch:
            CompositeExplicitAutograd: glow

    Good:
        - func: glow(Tensor(a) self) -> Tensor(a)
          dispatch:
            CompositeExplicitAutograd: glow

        - func: glow_copy(Tensor self) -> Tensor
          dispatch:
            CompositeExplicitAutogradNonFunctional: glow_copy
          tags: view_copy
    """
    copies = [views.copy for views in family.views]
    for view, copy, _ in _sound(family):
        if copy or view.is_implicit or family.has_unread_signature:
            continue
        stem = _copy_stem(view)
        message = f"this view needs a {quoted(stem)} with the same arguments and no annotations"
        unused = [
            each
            for each in family.operators
            if each.schema.name.stem == stem and each.kind is Kind.FUNCTIONAL and each not in copies
        ]
        if family.is_sound(*unused):
            added = variants.add_entry(view, variants.copy_entry(view, stem))
            yield _unpaired(view, unused, message).or_else(added)


def _copy_stem(view: Operator) -> str:
    base = view.schema.name.base
    if base.endswith("_inverse") and behaviours.INVERSE_VIEWS in view.profile.behaviours:
        return base.replace("inverse", "scatter")
    return f"{base}_copy"


def _unpaired(operator: Operator, candidates: list[Operator], message: str) -> Finding:
    overload = operator.schema.name.overload
    for other in candidates:
        found = differences(operator.schema, other.schema)
        if found and other.schema.name.overload == overload:
            return does_not_pair(operator, other, found[0])
    return Finding(operator.at_name, message)


@rule("NF555", "invalid-view-copy", ERROR, when="view", breaks="family")
def invalid_view_copy(family: Family) -> Iterator[Finding]:
    """The copying variant of a view lacks its tag or its kernel, or is misnamed.

    It is tagged `view_copy` and has a `CompositeExplicitAutogradNonFunctional` kernel, which
    torchgen writes.

    Bad:
        - func: glow(Tensor(a) self) -> Tensor(a)

        - func: glow_copy(Tensor self) -> Tensor
                ^^^^^^^^^
          dispatch:
            CompositeExplicitAutogradNonFunctional: glow_copy

    Good:
        - func: glow(Tensor(a) self) -> Tensor(a)

        - func: glow_copy(Tensor self) -> Tensor
          dispatch:
            CompositeExplicitAutogradNonFunctional: glow_copy
          tags: view_copy
    """
    inverses = behaviours.INVERSE_VIEWS in family.profile.behaviours
    needs_kernel = behaviours.VIEW_COPY_KERNEL_NEEDED in family.profile.behaviours
    for view, copy, _ in _sound(family):
        if copy is None:
            continue
        base, related = copy.schema.name.base, ((view.at_name, "the view"),)
        role = f"as the copying variant of {quoted(view.name)}, this"
        if view_name(base, inverses) == base or view_name(base, inverses) != view.schema.name.base:
            yield Finding(
                copy.at_name, f"{role} must be called {quoted(_copy_stem(view))}", related
            )
            continue
        if "view_copy" not in copy.tags:
            repairs = entries.add_tag(copy, "view_copy")
            yield Finding(copy.at_name, f"{role} needs the tag `view_copy`", related, repairs)
        if base != f"{view.schema.name.stem}_copy" or not needs_kernel:
            continue
        kernel = copy.kernels.get(NON_FUNCTIONAL)
        if kernel is None:
            table = entries.without_kernels(draft_of(copy), COMPOSITE_KEYS)
            table = entries.with_kernel(
                table, NON_FUNCTIONAL, variants.copy_kernel(copy.schema, copy.profile)
            )
            repairs = mend(f"Use a `{NON_FUNCTIONAL}` kernel", table)
            message = f"{role} needs a `{NON_FUNCTIONAL}` kernel"
            yield Finding(copy.at_key("dispatch"), message, related, repairs)
        elif copy.name == "view_copy" and kernel.name != "view_copy_symint" and kernel.written:
            yield Finding(copy.at(kernel.written), "torchgen calls this kernel `view_copy_symint`")


@rule("NF556", "invalid-view-signature", ERROR, when="view", breaks="family")
def invalid_view_signature(family: Family) -> Iterator[Finding]:
    """A view has a signature that functionalization cannot replay.

    A view with kernels of its own aliases its first argument, a `Tensor`, and no other. It
    returns one `Tensor` or one `Tensor[]`.

    Bad:
        - func: glow(Tensor self) -> Tensor(a)
                     ^^^^^^^^^^^
          dispatch:
            CompositeExplicitAutograd: glow

        - func: glow_copy(Tensor self) -> Tensor
          dispatch:
            CompositeExplicitAutogradNonFunctional: glow_copy
          tags: view_copy

    Good:
        - func: glow(Tensor(a) self) -> Tensor(a)
          dispatch:
            CompositeExplicitAutograd: glow

        - func: glow_copy(Tensor self) -> Tensor
          dispatch:
            CompositeExplicitAutogradNonFunctional: glow_copy
          tags: view_copy
    """
    for view, copy, inplace in _sound(family):
        if copy is None:
            continue
        returns = [each.type for each in view.schema.returns]
        if copy.schema.name.base == f"{view.schema.name.stem}_copy":
            returns_fit = returns in (["Tensor"], ["Tensor[]"])
        else:
            all_tensors = all(each.base == "Tensor" for each in view.schema.returns)
            returns_fit = view.is_implicit or (bool(returns) and all_tensors)
        if not returns_fit:
            message = "a view with a copying variant returns one `Tensor` or one `Tensor[]`"
            yield Finding(view.in_signature(view.schema.returns_span), message)
        elif not view.is_implicit:
            findings = (_view_arguments(each) for each in (view, inplace) if each)
            yield from list(filter(None, findings))[:1]


def _view_arguments(view: Operator) -> Finding | None:
    if not view.schema.inputs:
        return Finding(view.at_name, "a view needs a `Tensor(a)` as its first argument")
    first, *others = view.schema.inputs
    if first.type != "Tensor" or first.annotation is None:
        message = "a view aliases its first argument: `Tensor(a)`"
        returns_alias = any(each.annotation for each in view.schema.returns)
        repairs = signatures.as_view(view) if returns_alias else signatures.as_copy(view)
        return Finding(view.in_signature(first.span), message, repairs=repairs)
    features = view.profile.behaviours
    refused = [] if behaviours.STRING_VIEW_ARGUMENTS in features else ["str"]
    refused += ["Scalar"] if behaviours.SCALAR_VIEW_ARGUMENTS_REFUSED in features else []
    for each in others:
        if each.annotation:
            message = "a view can alias only its first argument; remove this annotation"
            repairs = signatures.annotate(view, each, None)
            return Finding(view.in_signature(each.type_span), message, repairs=repairs)
        if each.type in refused:
            message = f"in this release, a view cannot take a `{each.type}`"
            return Finding(view.in_signature(each.type_span), message)
    return None


@rule("NF557", "inplace-view-mismatch", ERROR, when="view", breaks="family")
def inplace_view_mismatch(family: Family) -> Iterator[Finding]:
    """A view is implicitly composite, and its in-place variant is not.

    Bad:
        - func: glow(Tensor(a) self) -> Tensor(a)

        - func: glow_(Tensor(a!) self) -> Tensor(a!)
          dispatch:
          ^^^^^^^^
            CPU: glow_cpu_
          tags: inplace_view

    Good:
        - func: glow(Tensor(a) self) -> Tensor(a)

        - func: glow_(Tensor(a!) self) -> Tensor(a!)
          tags: inplace_view
    """
    for view, _, inplace in _sound(family):
        if inplace is None:
            continue
        related = ((view.at_name, "the view"),)
        lacking = view.kernels.keys() - inplace.kernels.keys()
        keys = [key for key in (IMPLICIT, IMPLICIT_NESTED) if key in lacking]
        if inplace.schema.name.base != view.schema.name.base:
            yield Finding(inplace.at_name, f"this must be named after {quoted(view.name)}", related)
        elif keys:
            message = f"{quoted(view.name)} is `{keys[0]}`, so its in-place variant must be too"
            repairs = entries.remove_key(inplace, "dispatch") if keys == [IMPLICIT] else ()
            yield Finding(inplace.at_key("dispatch"), message, related, repairs)


def _sound(family: Family) -> list[ViewGroup]:
    return [views for views in family.views if family.is_sound(*filter(None, views))]
