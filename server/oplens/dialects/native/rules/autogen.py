"""`autogen` must name exactly what torchgen generates."""

from collections.abc import Iterator

from oplens.engine.edit.repairs import mend
from oplens.engine.lint.findings import Finding, Place, correction, one_of
from oplens.engine.lint.rules import ERROR, WARNING, rule
from oplens.pytorch import gaps
from oplens.pytorch.grouping import Family, Group, counts_as_view
from oplens.pytorch.operators import Operator
from oplens.pytorch.profiles import behaviours
from oplens.pytorch.repairs import entries
from oplens.pytorch.repairs.entries import draft_of
from oplens.pytorch.rules.entry_checks import check_generated
from oplens_grammar.aten.schema import Kind
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted


@rule("NF531", "cannot-generate", ERROR, when="generated", breaks="family")
def cannot_generate(family: Family) -> Iterator[Finding]:
    """`autogen` asks for a variant that would not be a valid operator.

    An out variant cannot be generated where tensors are returned beside other values.

    Bad:
        - func: glow_backward(Tensor self) -> (Tensor, int)
          dispatch:
            CPU: glow_backward
          autogen: glow_backward.out
                   ^^^^^^^^^^^^^^^^^

    Good:
        - func: glow_backward(Tensor self) -> (Tensor, int)
          dispatch:
            CPU: glow_backward
    """
    for group in family.sound_groups():
        for made in [*group.ungenerated, *(each for each in group if each.source)]:
            errors = check_generated(made)
            if errors or made in group.ungenerated:
                cause = errors[0].message if errors else "it would not pair with its source"
                message = (
                    f"torchgen would generate {quoted(made.schema.text)}, and refuse it: {cause}"
                )
                yield Finding(made.at_name, message)
                break


@rule("NF532", "autogen-mismatch", ERROR, when="autogen", breaks="family")
def autogen_mismatch(family: Family) -> Iterator[Finding]:
    """The `autogen` lines of a group do not name exactly the variants that torchgen generates.

    Bad:
        - func: glow.level(Tensor self, int level) -> Tensor
          dispatch:
            CPU: glow_cpu
          autogen: glow.out
                   ^^^^^^^^

    Good:
        - func: glow.level(Tensor self, int level) -> Tensor
          dispatch:
            CPU: glow_cpu
          autogen: glow.level_out
    """
    for group in family.sound_groups():
        tagged = next((each for each in group.written if each.is_generated), None)
        if tagged and (not group.complete or tagged in gaps.undeclared(group)):
            message = "torchgen sets this tag itself; remove it"
            repairs = entries.remove_item(tagged, "tags", "generated")
            yield Finding(tagged.at_tag("generated"), message, repairs=repairs)
        elif group.complete:
            yield from _mismatches(group)


def _mismatches(group: Group) -> Iterator[Finding]:
    made = [each.name for each in group if each.is_generated]
    missing = [each.name for each in gaps.undeclared(group)]
    asked = [(each, word) for each in group.declaring for word in each.autogen]
    extra = [(each, word) for each, word in asked if word.text not in made]
    home = group.declaring[0]
    if behaviours.AUTOGEN_ON_REQUEST in home.profile.behaviours:
        home = group.source or home
    elif not (extra or missing) and [word.text for _, word in asked] != made[::-1]:
        place, names = _at_names(home), ", ".join(reversed(made))
        message = f"this release of torchgen needs exactly {quoted(names)}"
        yield correction(place, message, names, safe=True)
    if len(extra) > 1 and extra[0][0] is extra[-1][0] and missing:
        operator = extra[0][0]
        kept = [word.text for word in operator.autogen if word.text in made]
        names = ", ".join(kept + missing[::-1])
        message = f"torchgen generates other names: {quoted(names)}"
        yield correction(_at_names(operator), message, names)
        return
    for operator, word in extra:
        place = operator.at(word)
        fault = f"torchgen does not generate {quoted(word.text)}"
        if missing:
            names, missing = ", ".join(reversed(missing)), []
            yield correction(place, f"{fault}; it generates {quoted(names)}", names)
        else:
            written = any(each.name == word.text for each in group)
            message = f"{fault}{', which is written out' if written else ''}; remove it"
            yield Finding(place, message, (), entries.remove_word(operator, "autogen", word.text))
    if missing and group.source:
        message = f"torchgen generates {one_of(missing, 'and')} from this; list that in `autogen`"
        listed = entries.with_words(draft_of(home), "autogen", add=missing[::-1])
        repairs = mend(f"List {one_of(missing, 'and')} in `autogen`", listed)
        yield Finding(home.at_value("autogen"), message, repairs=repairs)


def _at_names(operator: Operator) -> Place:
    return operator.at(Span(operator.autogen[0].span.start, operator.autogen[-1].span.end))


@rule("NF533", "autogen-not-generated", WARNING, when="autogen")
def autogen_not_generated(family: Family) -> Iterator[Finding]:
    """`autogen` names an operator that will not exist.

    torchgen silently ignores the line on implicit composites and views, and wherever it finds no
    name with `out` in it on the variant that it generates from.

    Bad:
        - func: glow(Tensor self) -> Tensor
          autogen: glow.out
                   ^^^^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CompositeExplicitAutograd: glow
          autogen: glow.out
    """
    for group in family.sound_groups():
        if group.complete:
            continue
        for operator in group:
            for word in operator.autogen:
                message = f"{quoted(word.text)} will not be generated, as {_why(group, operator)}"
                repairs = entries.remove_word(operator, "autogen", word.text)
                if group.source and group.source is not operator:
                    repairs = entries.move_key(operator, group.source, "autogen") + repairs
                yield Finding(operator.at(word), message, repairs=repairs)


def _why(group: Group, operator: Operator) -> str:
    if any(counts_as_view(each) for each in group):
        return "views get no variants; remove it"
    if group.source is None and operator.is_implicit:
        return "implicit composites get no variants; remove it, or give the operator a kernel"
    if group.source is None:
        return "torchgen leaves this operator's variants alone; remove it"
    if group.source is not operator:
        return f"torchgen generates from {quoted(group.source.name)}; move the line there"
    if operator.kind is not Kind.INPLACE and not operator.schema.returns_tensor:
        return "the operator returns no tensor; remove it"
    return "no out variant is named"
