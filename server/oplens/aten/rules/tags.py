"""The tags of an entry."""

from collections.abc import Iterator

from oplens.aten.operators import Operator
from oplens.aten.repairs import entries
from oplens.engine.checks import ERROR, Finding, replacement, rule, unknown_word
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import describe, string

SEEDED = "nondeterministic_seeded"


@rule("NF021", "unknown-tag", ERROR, when="tags", breaks="tags")
def unknown_tag(op: Operator) -> Iterator[Finding]:
    """A tag is not declared in `tags.yaml`.

    Bad:
        - func: glow(Tensor self) -> Tensor
          tags: pointwize

    Good:
        - func: glow(Tensor self) -> Tensor
          tags: pointwise
    """
    known = op.environment.tags
    for item in op.entry.items("tags"):
        tag = string(item)
        if tag is None:
            yield Finding(op.at(item), f"expected a tag, but this is {describe(item)}")
        elif tag.value in known:
            continue
        elif len(parts := tag.value.replace(",", " ").split()) > 1 and known.issuperset(parts):
            listed = ", ".join(parts)
            listed = f"[{listed}]" if item is op.entry.value("tags") else listed
            repair = replacement(op.at(item), listed, safe=True)
            yield Finding(op.at(item), f"write several tags as {quoted(listed)}", (), (repair,))
        else:
            fault, advice = f"unknown tag {quoted(tag.value)}", "declare it in `tags.yaml`"
            yield unknown_word(op.at(tag.word), tag.value, fault, known, advice)


@rule("NF022", "random-without-tag", ERROR, when="random", needs="tags")
def random_without_tag(op: Operator) -> Iterator[Finding]:
    """An operator that looks random lacks the tag `nondeterministic_seeded`.

    torchgen takes for random any operator with `rand` in its name or a `Generator` argument, and
    any but a backward one with `dropout` in its name or in an argument's.

    Bad:
        - func: glow(Tensor self, *, Generator? generator=None) -> Tensor

    Good:
        - func: glow(Tensor self, *, Generator? generator=None) -> Tensor
          tags: nondeterministic_seeded
    """
    if SEEDED in op.tags:
        return
    schema = op.schema
    drops = "backward" not in op.name and schema.name.stem != "_cudnn_init_dropout_state"
    causes = [(schema.name_span, "its name has `rand` in it")] if "rand" in op.name else []
    causes += [
        (a.base_span, "it takes a `Generator`") for a in schema.inputs if a.base == "Generator"
    ]
    if drops and "dropout" in op.name:
        causes.append((schema.name_span, "its name has `dropout` in it"))
    causes += [
        (each.name_span, "an argument's name has `dropout` in it")
        for each in schema.arguments
        if drops and "dropout" in (each.name or "")
    ]
    for span, cause in causes[:1]:
        message = f"this operator needs the tag `{SEEDED}`, as {cause}"
        yield Finding(op.in_signature(span), message, repairs=entries.add_tag(op, SEEDED))


@rule("NF023", "inplace-view-tag", ERROR, when="view", needs="tags func", breaks="tags")
def inplace_view_tag(op: Operator) -> Iterator[Finding]:
    """The tag `inplace_view` is missing from an in-place view, or is on another operator.

    Bad:
        - func: glow(Tensor(a) self) -> Tensor(a)
          tags: inplace_view

    Good:
        - func: glow(Tensor(a) self) -> Tensor(a)
    """
    if op.schema.name.inplace and "inplace_view" not in op.tags:
        message = "an in-place operator that makes a view needs `tags: inplace_view`"
        yield Finding(op.at_name, message, repairs=entries.add_tag(op, "inplace_view"))
    elif not op.schema.name.inplace and "inplace_view" in op.tags:
        message = "`inplace_view` is for in-place operators, whose names end in `_`; remove it"
        repairs = entries.remove_item(op, "tags", "inplace_view")
        yield Finding(op.at_tag("inplace_view"), message, repairs=repairs)
