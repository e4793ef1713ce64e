"""The signatures that `autogen` derives from a written operator."""

from __future__ import annotations

from dataclasses import replace
from string import ascii_lowercase

from oplens.pytorch.profiles import behaviours
from oplens.pytorch.profiles.model import Profile
from oplens_grammar.aten.schema import Argument, Kind, Schema, signature_text
from oplens_grammar.aten.signature_parser import parse_signature


def out_name(schema: Schema) -> str:
    overload = schema.name.overload
    return f"{schema.name.out_of_place_stem}.{f'{overload}_out' if overload else 'out'}"


def functional_name(schema: Schema, profile: Profile) -> str:
    if behaviours.FUNCTIONAL_SUFFIX not in profile.behaviours:
        prefix = f"{schema.name.overload}_" if schema.name.overload else ""
        return f"{schema.name.out_of_place_stem}.{prefix}functional"
    suffix = "_functional" if schema.kind is Kind.MUTABLE and not schema.name.dunder else ""
    overload = f".{schema.name.overload}" if schema.name.overload else ""
    return f"{schema.name.out_of_place_stem}{suffix}{overload}"


def out_variant(schema: Schema, profile: Profile) -> Schema:
    """For a functional, in-place or mutable operator. The result may itself be faulty."""
    positional, keywords, returns = schema.positional, schema.keywords, schema.returns
    if schema.kind is Kind.INPLACE and (self := schema.self_argument):
        positional = tuple(a.with_annotation(None) if a is self else a for a in positional)
        outs: tuple[Argument, ...] = (self._replace(name="out", default=None),)
    else:
        if schema.kind is Kind.FUNCTIONAL:
            positional, keywords = _plain(positional), _plain(plain_keywords(schema))
        outs, returns = _outs_for_returns(schema, profile)
    text = signature_text(out_name(schema), positional, keywords + outs, returns)
    return _out_of_place(parse_signature(text), schema)


def functional_variant(schema: Schema, profile: Profile) -> Schema:
    updated = [a._replace(name=f"{a.name}_out", default=None) for a in written_not_returned(schema)]
    text = signature_text(
        functional_name(schema, profile),
        _plain(schema.positional),
        _plain(plain_keywords(schema)),
        _plain((*schema.returns, *updated)),
    )
    return _out_of_place(parse_signature(text), schema)


def _out_of_place(made: Schema, source: Schema) -> Schema:
    """From `glow__`, torchgen makes a `glow_` that is not in-place."""
    if not made.name.inplace:
        return made
    name = made.name._replace(base=source.name.base, inplace=False)
    return replace(made, name=name, kind=Kind.OUT if made.outs else Kind.FUNCTIONAL)


def plain_keywords(schema: Schema) -> tuple[Argument, ...]:
    """Without the tensor options, which an out overload takes from its out argument."""
    if not schema.tensor_options:
        return schema.keywords
    return tuple(each for each in schema.keywords if each not in schema.tensor_options)


def written_not_returned(schema: Schema) -> list[Argument]:
    """The functional variant returns new values for these, after the other returns."""
    returned = [each.annotation for each in schema.returns]
    candidates = [*filter(None, [schema.self_argument]), *schema.outs, *schema.after_self]
    return [each for each in candidates if each.is_write and each.annotation not in returned]


def _outs_for_returns(
    schema: Schema, profile: Profile
) -> tuple[tuple[Argument, ...], tuple[Argument, ...]]:
    # torchgen searches the letters in use through one iterator, so each search resumes where the
    # last one stopped. Out of alphabetical order, it then reuses a letter and refuses the result.
    aliases = ((each.annotation or "").partition(" ")[0] for each in schema.arguments)
    used = iter("".join(aliases).replace("!", "").replace("|", ""))
    letters = [letter for letter in ascii_lowercase if letter not in used]
    # With no letter left the annotation is malformed, and so is reported.
    letters += ["?"] * len(schema.returns)
    numbered = len(schema.returns) != 1 or behaviours.AUTOGEN_ON_REQUEST not in profile.behaviours
    outs = tuple(
        result.with_annotation(f"{letter}!")._replace(name=f"out{index}" if numbered else "out")
        for index, (result, letter) in enumerate(zip(schema.returns, letters, strict=False))
        if result.base == "Tensor"
    )
    if all(result.type == "Tensor" for result in schema.returns):
        return outs, tuple(out._replace(name=None) for out in outs)
    return outs, tuple(result for result in schema.returns if result.base != "Tensor")


def _plain(arguments: tuple[Argument, ...]) -> tuple[Argument, ...]:
    return tuple(each.with_annotation(None) if each.annotation else each for each in arguments)
