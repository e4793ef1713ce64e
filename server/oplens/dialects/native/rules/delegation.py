"""A structured group's variants must all delegate to its out overload."""

from collections.abc import Iterator

from oplens.engine.lint.findings import Finding, correction, unknown_word
from oplens.engine.lint.rules import ERROR, WARNING, rule
from oplens.pytorch.grouping import Family
from oplens.pytorch.keys import EXPLICIT, NON_FUNCTIONAL
from oplens.pytorch.operators import Operator, generated_composite
from oplens.pytorch.repairs import entries, variants
from oplens_grammar.aten.names import family_of, parse_name
from oplens_grammar.aten.schema import Kind
from oplens_grammar.tokens import quoted

_KEY = "structured_delegate"
_OUT_NOTE = "the out overload with these arguments"


@rule("NF311", "unknown-delegate", ERROR, when="delegation")
def unknown_delegate(family: Family) -> Iterator[Finding]:
    """`structured_delegate` names an operator that is not written in the file.

    Bad:
        - func: glow(Tensor self) -> Tensor
          structured_delegate: glow.output
                               ^^^^^^^^^^^

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True

    Good:
        - func: glow(Tensor self) -> Tensor
          structured_delegate: glow.out

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
    """
    for group in family.groups:
        lost = [each for each in group if each.delegate and not family.target_of(each)]
        lost = [each for each in lost if _KEY not in each.faults and "family" not in group.faults]
        out = group.out if group.out and group.out.source is None else None
        if not lost or (family.has_unread_signature and not out):
            continue
        wanted = {each.text(_KEY) or "" for each in lost}
        # A group without an out overload may delegate to another family, which is settled later.
        if group.complete or any(family_of(parse_name(name)) == lost[0].family for name in wanted):
            family.blame(lost[0].at_name)
        if out and len(lost) > 1 and len(wanted) == 1:
            name = wanted.pop()
            related = tuple((each.at_value(_KEY), "delegates here") for each in lost)
            message = f"the other variants delegate to {quoted(name)}; is this name misspelt?"
            yield correction(out.at_name, message, name)._replace(related=related)
            continue
        if not out and len(wanted) == 1:
            others = tuple((each.at_value(_KEY), "this delegates to it too") for each in lost[1:])
            yield _lost(family, lost[0], None)._replace(related=others)
            continue
        for operator in lost:
            yield _lost(family, operator, out)


def _lost(family: Family, operator: Operator, out: Operator | None) -> Finding:
    assert operator.delegate
    name, place = operator.delegate.value, operator.at(operator.delegate.word)
    fault = f"no entry is called {quoted(name)}"
    if out:
        found = correction(place, f"{fault}; did you mean {quoted(out.name)}?", out.name)
        return found.pointing_to(out.at_name, _OUT_NOTE)
    outs = [each.name for each in family.written if each.structured]
    found = unknown_word(place, name, fault, outs, "add that out overload")
    group = family.group_of(operator)
    source = group and group.functional
    is_ours = source and not source.source and name.startswith(f"{source.schema.name.stem}.")
    if not (group and source and is_ours and variants.could_be_structured(group)):
        return found.or_else(entries.remove_key(operator, _KEY))
    added = variants.add_entry(group.written[-1], variants.out_entry(source, name, structured=True))
    # A structured overload of nearly this name has other arguments, or it would be in the group.
    return found._replace(repairs=added + found.repairs)


@rule("NF312", "delegate-not-structured", ERROR, when="delegation", breaks="family")
def delegate_not_structured(family: Family) -> Iterator[Finding]:
    """The operator that `structured_delegate` names lacks `structured: True`.

    Bad:
        - func: glow(Tensor self) -> Tensor
          structured_delegate: glow.out

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
                ^^^^^^^^
          dispatch:
            CPU: glow_out

    Good:
        - func: glow(Tensor self) -> Tensor
          structured_delegate: glow.out

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          dispatch:
            CPU: glow_out
    """
    delegating: dict[Operator, list[Operator]] = {}
    for operator in family.operators:
        target = family.target_of(operator)
        if not target or target.structured or _KEY in operator.faults or operator in family.blamed:
            continue
        if not target.faults & {"func", "structured", _KEY} and target not in family.blamed:
            delegating.setdefault(target, []).append(operator)
    for target, operators in delegating.items():
        group = family.group_of(target)
        if target.kind is Kind.OUT and group and any(each in group for each in operators):
            related = tuple((each.at_value(_KEY), "delegates here") for each in operators)
            message = f"other variants delegate to {quoted(target.name)}; add `structured: True`"
            yield Finding(
                target.at_name, message, related, entries.set_key(target, "structured", True)
            )
            continue
        for operator in operators:
            message = f"{quoted(target.name)} is not a structured out overload"
            related = ((target.at_name, "declared here"),)
            own = family.group_of(operator)
            if own and own.out and own.out.structured:
                repairs = entries.set_key(operator, _KEY, own.out.name)
            else:
                repairs = entries.remove_key(operator, _KEY)
            yield Finding(operator.at_value(_KEY), message, related, repairs)


@rule("NF313", "partly-structured-group", ERROR, when="delegation", breaks="family")
def partly_structured_group(family: Family) -> Iterator[Finding]:
    """Not every variant of a structured operator delegates to its out overload.

    The functional and in-place variants are written out, and both name the out overload that has
    their arguments. There is no mutable variant, and no tensor options.

    Bad:
        - func: glow(Tensor self) -> Tensor
                ^^^^

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True

    Good:
        - func: glow(Tensor self) -> Tensor
          structured_delegate: glow.out

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
    """
    for group in family.sound_groups():
        out = group.out
        if out is None or not group.complete:
            continue
        for operator in group:
            if operator is not out and (finding := _partly_structured(operator, out)):
                yield finding.pointing_to(out.at_name, _OUT_NOTE)


def _partly_structured(operator: Operator, out: Operator) -> Finding | None:
    name = quoted(out.name)
    if not out.structured:
        message = f"the out variant with these arguments is {name}, which is not structured"
        if operator.delegate is None:
            return None
        return Finding(operator.at_value(_KEY), message, (), entries.remove_key(operator, _KEY))
    if operator.source:
        message = f"{name} is structured, so its functional variant must be written out"
        entry = variants.functional_entry(out, operator.name)
        return Finding(
            operator.source.at_value("autogen"), message, (), variants.add_entry(out, entry)
        )
    if operator.kind is Kind.MUTABLE:
        return Finding(operator.at_name, f"{name} is structured, so it can have no mutable variant")
    if operator.schema.tensor_options:
        place = operator.in_signature(operator.schema.tensor_options[0].span)
        return Finding(place, "a structured operator cannot take tensor options")
    if operator.delegate is None:
        message = f"{name} is structured; add `{_KEY}: {out.name}` here"
        return Finding(operator.at_name, message, repairs=entries.set_key(operator, _KEY, out.name))
    if operator.delegate.value != out.name:
        message = f"the out overload with these arguments is {name}"
        return correction(operator.at(operator.delegate.word), message, out.name)
    return None


@rule("NF307", "delegate-with-composite", WARNING, when="delegation")
def delegate_with_composite(family: Family) -> Iterator[Finding]:
    """A delegate also has an explicit composite kernel.

    torchgen generates a composite kernel for every delegate, which calls the out overload and
    wins on most backends. This is not reported where the out overload has such a kernel too,
    which is how PyTorch gives XLA and lazy tensors a fallback.

    Bad:
        - func: glow(Tensor self) -> Tensor
          structured_delegate: glow.out
          dispatch:
            CompositeExplicitAutograd: glow
            ^^^^^^^^^^^^^^^^^^^^^^^^^

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True

    Good:
        - func: glow(Tensor self) -> Tensor
          structured_delegate: glow.out

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
    """
    for operator in family.operators:
        if operator.delegate is None or "dispatch" in operator.faults:
            continue
        # Where the two have one key, the written kernel replaces the generated one.
        if generated_composite(family.profile) == EXPLICIT:
            return
        target = family.target_of(operator)
        for key in (EXPLICIT, NON_FUNCTIONAL):
            if key in operator.kernels and not (target and key in target.kernels):
                message = "this competes with the composite kernel that a delegate gets; remove it"
                repairs = entries.remove_kernel(operator, key)
                yield Finding(operator.at_kernel_key(key), message, repairs=repairs)
