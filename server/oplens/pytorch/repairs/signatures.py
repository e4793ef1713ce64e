"""Edits to the signature of an entry."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from string import ascii_lowercase

from oplens.engine.edit.repairs import Repairs, mend
from oplens.pytorch.generation import plain_keywords, written_not_returned
from oplens.pytorch.operators import Operator
from oplens.pytorch.repairs.entries import draft_of
from oplens_grammar.aten.schema import TENSOR_OPTIONS, Argument, Kind, Schema, signature_text
from oplens_grammar.aten.signature_parser import parse_signature
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted


def change(op: Operator, span: Span, text: str, title: str = "") -> Repairs:
    """Replaces a span of the signature."""
    old = op.schema.text
    new = old[: span.start] + text + old[span.end :]
    return restate(op, new, title or f"Change to {quoted(text)}")


def restate(op: Operator, signature: str, title: str) -> Repairs:
    if op.source or not op.entry.string("func"):
        return ()
    return mend(title, draft_of(op).rewrite("func", signature))


def rename(op: Operator, name: str) -> Repairs:
    return change(op, op.schema.name_span, name, f"Rename to {quoted(name)}")


def annotate(op: Operator, argument: Argument, annotation: str | None) -> Repairs:
    return change(op, argument.type_span, argument.with_annotation(annotation).annotated_type)


def make_optional(op: Operator, argument: Argument) -> Repairs:
    return change(op, argument.type_span, f"{argument.annotated_type}?")


def make_required(op: Operator, argument: Argument) -> Repairs:
    return change(op, argument.type_span, argument.annotated_type.removesuffix("?"))


def set_returns(op: Operator, returned: Iterable[Argument]) -> Repairs:
    """Makes the operator return these arguments. The returns keep their names if they all can."""
    results = list(returned)
    names = [each.name for each in op.schema.returns]
    names = names if len(names) == len(results) else [None] * len(results)
    returns = tuple(
        each._replace(name=name, default=None) for each, name in zip(results, names, strict=True)
    )
    text = signature_text("", (), (), returns).partition(" -> ")[2]
    return change(op, op.schema.returns_span, text, f"Return {quoted(text)}")


def with_arguments(
    schema: Schema,
    positional: Iterable[Argument],
    keywords: Iterable[Argument],
    returns: Iterable[Argument] | None = None,
) -> str:
    name = schema.text[: schema.name_span.end]
    results = schema.returns if returns is None else tuple(returns)
    return signature_text(name, tuple(positional), tuple(keywords), results)


def remove_arguments(op: Operator, arguments: Collection[Argument]) -> Repairs:
    schema = op.schema
    positional, keywords = (
        [each for each in part if each not in arguments]
        for part in (schema.positional, schema.keywords + schema.outs)
    )
    return restate(op, with_arguments(schema, positional, keywords), "Remove these arguments")


def free_letters(schema: Schema) -> list[str]:
    used = "".join(each.annotation or "" for each in schema.arguments)
    return [letter for letter in ascii_lowercase if letter not in used] or ["a"]


def mark_written(op: Operator, argument: Argument) -> Repairs:
    """With its own alias set, or that of a return which no argument has, or a new one."""
    schema, letters = op.schema, free_letters(op.schema)
    returned = ((each.annotation or "")[:1] for each in schema.returns)
    letter = (argument.annotation or "")[:1] or next(
        (c for c in returned if c in letters), letters[0]
    )
    return annotate(op, argument, f"{letter}!") if argument.base == "Tensor" else ()


def as_view(op: Operator) -> Repairs:
    schema = op.schema
    if not schema.positional or schema.positional[0].type != "Tensor" or len(schema.returns) != 1:
        return ()
    (first, *rest), (result,) = schema.positional, schema.returns
    mark = "a!" if schema.name.inplace else "a"
    base = first.with_annotation("a -> *" if result.type == "Tensor[]" else mark)
    keywords = schema.keywords + schema.outs
    text = with_arguments(schema, [base, *rest], keywords, [result.with_annotation(mark)])
    return restate(op, text, "Annotate it as a view") if result.base == "Tensor" else ()


def as_copy(op: Operator) -> Repairs:
    schema = op.schema
    positional, keywords, returns = (
        [each if each.is_write else each.with_annotation(None) for each in part]
        for part in (schema.positional, schema.keywords + schema.outs, schema.returns)
    )
    return restate(
        op, with_arguments(schema, positional, keywords, returns), "Remove the annotations"
    )


def with_tensor_options(schema: Schema) -> str:
    """Gathers those that it has, and adds the rest."""
    listed = ", ".join(f"{type_}? {name}=None" for name, type_ in TENSOR_OPTIONS.items())
    given = {(each.name, each.type): each for each in schema.inputs}
    options = [given.get((a.name, a.type), a) for a in parse_signature(f"f({listed}) -> ()").inputs]
    positional, keywords = (
        [each for each in part if each.name not in TENSOR_OPTIONS]
        for part in (schema.positional, schema.keywords)
    )
    last = [each for each in keywords if each.name == "memory_format"]
    first = [each for each in keywords if each not in last]
    return with_arguments(schema, positional, [*first, *options, *last])


def align(op: Operator, model: Operator) -> Repairs:
    """Gives the operator the model's arguments, and its returns if both make new tensors."""
    ours, theirs = op.schema, model.schema
    marks = {each.name: each.annotation for each in ours.inputs}
    if ours.self_argument and theirs.positional and not theirs.self_argument:
        return ()
    positional, keywords = (
        [a.with_annotation(marks.get(a.name) if a.base == "Tensor" else None) for a in part]
        for part in (theirs.positional, plain_keywords(theirs))
    )
    if op.kind is Kind.FUNCTIONAL and ours.tensor_options:
        at = sum(each.name != "memory_format" for each in keywords)
        keywords[at:at] = ours.tensor_options
    returns = ours.returns
    wanted = (*theirs.returns, *written_not_returned(theirs))
    if op.kind is Kind.FUNCTIONAL and [a.type for a in returns] != [a.type for a in wanted]:
        alias = (marks.get("self") or "")[:1] if op.is_view else ""
        returns = tuple(
            each.with_annotation(alias if alias and each.base == "Tensor" else None)._replace(
                name=each.name if each in theirs.returns else None, default=None
            )
            for each in wanted
        )
    text = with_arguments(ours, positional, [*keywords, *ours.outs], returns)
    return restate(op, text, f"Align {quoted(op.name)} with {quoted(model.name)}")
