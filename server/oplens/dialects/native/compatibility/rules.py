"""Edits that would fail PyTorch's backward-compatibility check."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from oplens.engine.edit.repairs import Repairs, offer
from oplens.engine.lint.findings import Finding, Place
from oplens.engine.lint.rules import WARNING, Rules, rule
from oplens.pytorch.operators import Operator
from oplens.pytorch.repairs.entries import draft_of
from oplens.pytorch.repairs.signatures import with_arguments
from oplens.pytorch.verdicts import backward_breaks
from oplens_grammar.aten.schema import Argument, Schema
from oplens_grammar.aten.signature_parser import parse_signature
from oplens_grammar.tokens import quoted

_NEUTRAL_DEFAULTS = {"bool": "False", "int": "0", "SymInt": "0", "float": "0.0", "Scalar": "0"}


class Edited(NamedTuple):
    old: Operator
    new: Operator
    variants: list[tuple[Operator, Operator]]
    """The old and new forms of the written operators that must keep the same arguments."""


class Removed(NamedTuple):
    name: str
    old: Operator
    place: Place
    """Near where it was."""


@rule("NF701", "breaking-change", WARNING)
def breaking_change(edited: Edited) -> Iterator[Finding]:
    """A signature has changed in a way that breaks existing callers and saved models.

    The file is compared with a git commit: always in an editor, and under `check --base`. New
    arguments need defaults and go after the old ones. Names, defaults and annotations stay, and a
    type may only widen, as from `int` to `int?`. An unexpired item in the checkout's `ALLOW_LIST`
    silences this, except for operators tagged `core`.

    Bad:
        - func: glow(Tensor self, bool warm, int level=1) -> Tensor
                                  ^^^^^^^^^
        #- base/native_functions.yaml
        - func: glow(Tensor self, int level=1) -> Tensor

    Good:
        - func: glow(Tensor self, int level=1, bool warm=False) -> Tensor
        #- base/native_functions.yaml
        - func: glow(Tensor self, int level=1) -> Tensor
    """
    old, new, variants = edited
    related = ((new.at_name, f"it was {quoted(str(old.schema))}"),)
    mended = [(now, _compatible(was.schema, now.schema)) for was, now in variants]
    repairs: Repairs = ()
    if mended and all(text for _, text in mended):
        title = "Put the new arguments last, with defaults"
        repairs = offer(title, *(draft_of(now).rewrite("func", text or "") for now, text in mended))
    restored = (draft_of(now).rewrite("func", was.schema.text) for was, now in variants)
    repairs += offer("Restore the signature", *restored)
    subject = f"callers of {quoted(new.name)}" if new.source else "existing callers"
    for span, reason in backward_breaks(old.schema, new.schema):
        yield Finding(new.in_signature(span), f"this breaks {subject}: {reason}", related, repairs)


def _compatible(old: Schema, new: Schema) -> str | None:
    """The new signature, if moving its new arguments and giving them defaults is all it needs."""
    known = {each.name for each in old.arguments}
    extra = [_with_default(each) for each in new.inputs if each.name not in known]
    positional, keywords = (
        [a for a in part if a.name in known] for part in (new.positional, new.keywords)
    )
    by_position = {each.name for each in new.positional} if not keywords else set()
    positional += [each for each in extra if each.name in by_position]
    keywords += [each for each in extra if each.name not in by_position]
    text = with_arguments(new, positional, [*keywords, *new.outs])
    return None if any(backward_breaks(old, parse_signature(text))) else text


def _with_default(argument: Argument) -> Argument:
    if argument.default:
        return argument
    if argument.type in _NEUTRAL_DEFAULTS:
        return argument._replace(default=_NEUTRAL_DEFAULTS[argument.type])
    return argument._replace(type=argument.type.removesuffix("?") + "?", default="None")


@rule("NF702", "removed-operator", WARNING)
def removed_operator(removed: Removed) -> Iterator[Finding]:
    """An operator that the git base has is gone, which breaks its callers and saved models.

    Renaming an operator or an overload removes the old one too. See `breaking-change`.

    Bad:
        - func: glow.level(Tensor self, int level) -> Tensor
                ^^^^^^^^^^
        #- base/native_functions.yaml
        - func: glow(Tensor self) -> Tensor

    Good:
        - func: glow(Tensor self) -> Tensor
        - func: glow.level(Tensor self, int level) -> Tensor
        #- base/native_functions.yaml
        - func: glow(Tensor self) -> Tensor
    """
    message = f"{quoted(removed.name)} is gone, which breaks its callers"
    related = ((removed.place, f"it was {quoted(str(removed.old.schema))}"),)
    yield Finding(removed.place, message, related)


EDIT_RULES, REMOVAL_RULES = Rules(breaking_change), Rules(removed_operator)
