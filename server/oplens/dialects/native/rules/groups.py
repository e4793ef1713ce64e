"""The functional, in-place, mutable and out variants of one operator must fit together."""

from collections.abc import Iterator

from oplens.engine.edit.repairs import Repairs
from oplens.engine.lint.findings import Finding
from oplens.engine.lint.rules import ERROR, rule
from oplens.pytorch import gaps
from oplens.pytorch.differences import Difference, differences
from oplens.pytorch.generation import functional_name, out_name
from oplens.pytorch.grouping import Family, Group, can_have_out
from oplens.pytorch.operators import Operator
from oplens.pytorch.profiles import behaviours
from oplens.pytorch.repairs import entries, signatures, variants
from oplens_grammar.aten.schema import Kind
from oplens_grammar.tokens import quoted


@rule("NF511", "variant-signature-mismatch", ERROR, when="split", breaks="family")
def variant_signature_mismatch(family: Family) -> Iterator[Finding]:
    """An out or in-place variant does not pair up with its functional operator.

    Variants pair by their arguments, not by their overload names. Names, types, defaults and the
    place of `*` must all be the same.

    Bad:
        - func: glow(Tensor self, int level=1) -> Tensor

        - func: glow.out(Tensor self, int level=2, *, Tensor(a!) out) -> Tensor(a!)
                                                ^

    Good:
        - func: glow(Tensor self, int level=1) -> Tensor

        - func: glow.out(Tensor self, int level=1, *, Tensor(a!) out) -> Tensor(a!)
    """
    explained: list[Group] = []
    for group in family.sound_groups():
        if group in explained or not gaps.has_gap(family, group):
            continue
        others = [each for each in family.groups if each is not group and each not in explained]
        matches = [match for other in others if (match := _near_match(family, group, other))]
        if not matches:
            continue
        _, other, culprit, model, found = min(matches, key=lambda match: match[0])
        explained += [group, other]
        family.blame(*(each.at_name for each in (*group, *other)))
        if "types" not in other.faults:
            more = f" (and {len(found) - 1} more)" if found[1:] else ""
            yield does_not_pair(culprit, model, found[0], more)


def does_not_pair(culprit: Operator, model: Operator, first: Difference, more: str = "") -> Finding:
    message = f"{quoted(culprit.name)} does not pair with {quoted(model.name)}: {first.text}{more}"
    related = ((model.in_signature(first.there), f"in {quoted(model.name)}"),)
    repairs = signatures.align(culprit, model) + signatures.align(model, culprit)
    return Finding(culprit.in_signature(first.here), message, related, repairs)


def _near_match(
    family: Family, group: Group, other: Group
) -> tuple[tuple[bool, int], Group, Operator, Operator, list[Difference]] | None:
    ours, theirs = group.written, other.written
    if {each.kind for each in ours} & {each.kind for each in theirs}:
        return None
    by_name = any(gaps.is_counterpart(a, b) for a in ours for b in theirs)
    # The side with fewer entries was edited; of equals, the functional one is the reference.
    few, many = sorted((ours, theirs), key=lambda side: (len(side), _has_functional(side)))
    model = next((each for each in many if each.kind is Kind.FUNCTIONAL), many[0])
    found = differences(few[0].schema, model.schema)
    same_base = few[0].schema.name.base == model.schema.name.base
    if not found or not (by_name or (same_base and gaps.lone_out(family, group))):
        return None
    return (not by_name, len(found)), other, few[0], model, found


def _has_functional(operators: list[Operator]) -> bool:
    return any(each.kind is Kind.FUNCTIONAL for each in operators)


@rule("NF512", "missing-functional", ERROR, when="mutation", breaks="family")
def missing_functional(family: Family) -> Iterator[Finding]:
    """An out overload has no functional operator with the same arguments.

    Bad:
        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
                ^^^^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
    """
    for group in family.sound_groups():
        if group.functional or group.ungenerated:
            continue
        if gaps.lone_out(family, group) or gaps.lacks_functional(group):
            culprit = group.out or group.written[-1]
            message = f"{quoted(culprit.name)} needs a functional variant with the same arguments"
            repairs = variants.add_entry(culprit, variants.functional_entry(culprit))
            yield Finding(culprit.at_name, f"{message}; add one", repairs=repairs)


@rule("NF513", "scratch-in-group", ERROR, when="mutation", breaks="family")
def scratch_in_group(family: Family) -> Iterator[Finding]:
    """An overload with `_scratch_` arguments has the same signature as another variant.

    Bad:
        - func: glow_backward(Tensor self) -> (Tensor, Tensor)

        - func: glow_backward.out(Tensor self, *, Tensor(a!) out, Tensor(b!) _scratch_sum)
                ^^^^^^^^^^^^^^^^^
            -> Tensor(a!)

    Good:
        - func: glow_backward(Tensor self) -> Tensor

        - func: glow_backward.out(Tensor self, *, Tensor(a!) out, Tensor(b!) _scratch_sum)
            -> Tensor(a!)
    """
    for group in family.sound_groups():
        if (scratch := group.by_kind.get(Kind.SCRATCH)) and len(group.by_kind) > 1:
            message = "an overload with `_scratch_` arguments cannot pair with other variants"
            yield Finding(scratch.at_name, message)


@rule("NF514", "no-tensor-return", ERROR, when="no-tensor", breaks="family")
def no_tensor_return(family: Family) -> Iterator[Finding]:
    """An operator with kernels of its own returns no tensor, so it can have no out variant.

    torchgen allows this only for the operators listed in `native_function_generation.py`. Add
    the operator there, or make it implicitly composite.

    Bad:
        - func: is_glowing(Tensor self) -> bool
                                           ^^^^
          dispatch:
            CPU: is_glowing_cpu

    Good:
        - func: is_glowing(Tensor self) -> bool
    """
    for group in family.sound_groups():
        source = group.source
        if not source or group.out or can_have_out(source):
            continue
        if source.name not in family.profile.without_out_variant:
            kind = "MUTABLE" if source.kind is Kind.MUTABLE else "FUNCTIONAL"
            message = (
                f"{quoted(source.name)} has kernels but returns no tensor; list it in"
                f" torchgen's `{kind}_OPS_THAT_CANNOT_GET_AN_OUT_VARIANT`, or drop `dispatch`"
            )
            yield Finding(source.in_signature(source.schema.returns_span), message)


@rule("NF515", "mutation-without-variants", ERROR, when="mutation", breaks="family")
def mutation_without_variants(family: Family) -> Iterator[Finding]:
    """An operator that writes to an argument lacks a functional or an out variant.

    Functionalization rewrites it into those, unless it is implicitly composite. `autogen` makes
    both.

    Bad:
        - func: glow_(Tensor(a!) self) -> Tensor(a!)
                ^^^^^
          dispatch:
            CPU: glow_cpu_

    Good:
        - func: glow_(Tensor(a!) self) -> Tensor(a!)
          dispatch:
            CPU: glow_cpu_
          autogen: glow, glow.out
    """
    for group in family.sound_groups():
        culprits = [each for each in gaps.unfunctionalizable(family, group) if not each.is_view]
        if not culprits or group.ungenerated:
            continue
        culprit, source = culprits[0], group.source
        needed = "an out variant" if group.functional else "functional and out variants"
        advice = "add them" if not group.functional else "add one"
        place = culprit.at_name
        repairs: Repairs = ()
        if source and can_have_out(source) and not source.schema.outs:
            names = [] if group.functional else [functional_name(source.schema, source.profile)]
            listed = ", ".join([*names, out_name(source.schema)])
            advice = f"give {quoted(source.name)} the line {quoted(f'autogen: {listed}')}"
            repairs = entries.set_key(source, "autogen", listed)
            place = source.at_value("autogen") if source.autogen else place
        message = f"{quoted(culprit.name)} writes to an argument, so it needs {needed}; {advice}"
        yield Finding(place, message, repairs=repairs)


@rule("NF516", "mutable-needs-functional-suffix", ERROR, when="mutation", breaks="family")
def mutable_needs_functional_suffix(family: Family) -> Iterator[Finding]:
    """The functional variant of a mutable operator does not end in `_functional`.

    Otherwise the two would have the same C++ signature.

    Bad:
        - func: _glow_backward(Tensor self, Tensor(a!) state) -> Tensor
          dispatch:
            CPU: glow_cpu
          autogen: _glow_backward.out

        - func: _glow_backward.pure(Tensor self, Tensor state) -> (Tensor, Tensor)
                ^^^^^^^^^^^^^^^^^^^

    Good:
        - func: _glow_backward(Tensor self, Tensor(a!) state) -> Tensor
          dispatch:
            CPU: glow_cpu
          autogen: _glow_backward.out

        - func: _glow_backward_functional(Tensor self, Tensor state) -> (Tensor, Tensor)
    """
    if behaviours.FUNCTIONAL_SUFFIX not in family.profile.behaviours:
        return
    for group in family.sound_groups():
        functional, mutable = group.functional, group.by_kind.get(Kind.MUTABLE)
        if not (functional and mutable and group.out):
            continue
        if not functional.schema.name.has_functional_suffix:
            fault = f"as the functional form of {quoted(mutable.name)}, this ends in `_functional`"
            name = functional_name(mutable.schema, mutable.profile)
            related = ((mutable.at_name, "the mutable form"),)
            yield Finding(functional.at_name, fault, related, signatures.rename(functional, name))


@rule("NF519", "ambiguous-alias", ERROR, when="mutation", breaks="family")
def ambiguous_alias(family: Family) -> Iterator[Finding]:
    """In a group with an out variant, it is unclear which argument a return stands for.

    Each argument that is returned needs an alias set of its own, and the functional variant
    returns only new tensors.

    Bad:
        - func: glow(Tensor self) -> (Tensor, Tensor)

        - func: glow.out(Tensor self, *, Tensor(a!) low, Tensor(a!) high)
                                                                ^^
            -> (Tensor(a!), Tensor(a!))

    Good:
        - func: glow(Tensor self) -> (Tensor, Tensor)

        - func: glow.out(Tensor self, *, Tensor(a!) low, Tensor(b!) high)
            -> (Tensor(a!), Tensor(b!))
    """
    for group in family.sound_groups():
        functional = group.functional
        if functional is None or group.out is None:
            continue
        findings = (_ambiguous_alias(each, functional) for each in group if each is not functional)
        yield from list(filter(None, findings))[:1]


def _ambiguous_alias(operator: Operator, functional: Operator) -> Finding | None:
    new_values = []
    for variant in (operator, functional):
        schema, count = variant.schema, 0
        for result in schema.returns:
            mark = result.annotation
            sharing = [each for each in schema.arguments if mark and each.annotation == mark]
            if len(sharing) > 1:
                message = f"{quoted(sharing[0].name or '')} has this alias set; use another letter"
                return Finding(variant.in_signature(sharing[1].annotation_span), message)
            count += not sharing
        new_values.append(count)
    if sum(each.is_write for each in operator.schema.arguments) + new_values[0] == new_values[1]:
        return None
    message = f"with a variant like {quoted(operator.name)}, this must return only new tensors"
    return Finding(functional.in_signature(functional.schema.returns_span), message)


@rule("NF523", "factory-without-out", ERROR, when="mutation", breaks="family")
def factory_without_out(family: Family) -> Iterator[Finding]:
    """A variant of an operator with tensor options has no tensor called `out` to take them from.

    Bad:
        - func: glow_backward(Tensor self, *, ScalarType? dtype=None, Layout? layout=None,
            Device? device=None, bool? pin_memory=None) -> Tensor

        - func: glow_backward.out(Tensor self, *, Tensor(a!) result) -> Tensor(a!)
                                                             ^^^^^^

    Good:
        - func: glow_backward(Tensor self, *, ScalarType? dtype=None, Layout? layout=None,
            Device? device=None, bool? pin_memory=None) -> Tensor

        - func: glow_backward.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
    """
    for group in family.sound_groups():
        functional = group.functional
        if not (functional and functional.schema.tensor_options and group.out):
            continue
        for operator in group:
            schema = operator.schema
            has_out = any((each.name, each.type) == ("out", "Tensor") for each in schema.arguments)
            if operator is not functional and not has_out:
                message = f"{quoted(operator.name)} takes its tensor options from `Tensor(a!) out`"
                span = schema.outs[0].name_span if schema.outs else schema.name_span
                related = ((functional.at_name, "this has tensor options"),)
                repairs = signatures.change(operator, span, "out") if len(schema.outs) == 1 else ()
                yield Finding(
                    operator.in_signature(span), f"{message}, which it lacks", related, repairs
                )


@rule("NF520", "out-without-dtype", ERROR, when="mutation")
def out_without_dtype(family: Family) -> Iterator[Finding]:
    """An out overload that keeps the dtype of `out` has no `dtype` argument, or several outs.

    The functionalization generator lists these overloads by name.

    Bad:
        - func: cumsum(Tensor self) -> Tensor

        - func: cumsum.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
                ^^^^^^^^^^

    Good:
        - func: cumsum(Tensor self, *, ScalarType? dtype=None) -> Tensor

        - func: cumsum.out(Tensor self, *, ScalarType? dtype=None, Tensor(a!) out) -> Tensor(a!)
    """
    for group in family.sound_groups():
        out, functional = group.out, group.functional
        if not (out and functional and out.name in family.profile.dtype_preserving_outs):
            continue
        has_dtype = any(each.name == "dtype" for each in functional.schema.arguments)
        if len(out.schema.outs) > 1 or not has_dtype:
            message = "functionalization expects a `dtype` argument and one out argument here"
            yield Finding(out.at_name, message)
