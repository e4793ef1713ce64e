"""The tags of an entry."""

from collections.abc import Iterator

from oplens.engine.lint.findings import Finding, correction, unknown_word
from oplens.engine.lint.rules import ERROR, rule
from oplens.pytorch.operators import Operator
from oplens.pytorch.profiles import behaviours
from oplens.pytorch.repairs import entries
from oplens_grammar.tokens import Word, quoted
from oplens_grammar.yaml.nodes import describe, string

SEEDED = "nondeterministic_seeded"


@rule("NF021", "unknown-tag", ERROR, when="tags", breaks="tags")
def unknown_tag(op: Operator) -> Iterator[Finding]:
    """A tag is not declared in `tags.yaml`.

    Bad:
        - func: glow(Tensor self) -> Tensor
          tags: pointwize
                ^^^^^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor
          tags: pointwise
    """
    known, value = op.environment.tags, op.entry.value("tags")
    if behaviours.TAG_LISTS in op.profile.behaviours:
        yield from _unknown_in_list(op)
    elif value and value.kind == "list":
        message = "this release of torchgen takes tags without brackets, separated by `, `"
        listed = ", ".join(tag.text for tag in op.written_tags)
        repairs = entries.set_key(op, "tags", listed) if listed else entries.remove_key(op, "tags")
        yield Finding(op.at(value), message, repairs=repairs)
    else:
        yield from (_unknown(op, tag) for tag in op.entry.words("tags") if tag.text not in known)


def _unknown_in_list(op: Operator) -> Iterator[Finding]:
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
            message = f"write several tags as {quoted(listed)}"
            yield correction(op.at(item), message, listed, safe=True)
        else:
            yield _unknown(op, tag.word)


def _unknown(op: Operator, tag: Word) -> Finding:
    fault, advice = f"unknown tag {quoted(tag.text)}", "declare it in `tags.yaml`"
    return unknown_word(op.at(tag), tag.text, fault, op.environment.tags, advice)


@rule("NF022", "random-without-tag", ERROR, when="random", needs="tags")
def random_without_tag(op: Operator) -> Iterator[Finding]:
    """An operator that looks random lacks the tag `nondeterministic_seeded`.

    torchgen takes for random any operator with `rand` in its name or a `Generator` argument, and
    any but a backward one with `dropout` in its name or in an argument's.

    Bad:
        - func: glow(Tensor self, *, Generator? generator=None) -> Tensor
                                     ^^^^^^^^^

    Good:
        - func: glow(Tensor self, *, Generator? generator=None) -> Tensor
          tags: nondeterministic_seeded
    """
    features = op.profile.behaviours
    if SEEDED in op.tags or behaviours.RANDOM_NEEDS_TAG not in features:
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
        if drops and "dropout" in (each.name or "") and behaviours.DROPOUT_ARGUMENTS in features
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
                ^^^^^^^^^^^^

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
