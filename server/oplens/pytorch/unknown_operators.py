"""The findings for a name that leads to no ATen operator, in any file that names operators."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from oplens.engine.edit.repairs import Repairs, by_hand, mend
from oplens.engine.fetch.download import FETCH_ADVICE
from oplens.engine.lint.findings import Finding, Place, one_of, replacement
from oplens.engine.spelling import Speller, closest, is_slip
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.grouping import Family
from oplens.pytorch.lookup import AskedName, names_in, overloads
from oplens_grammar.aten.names import family_of, parse_name
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.draft import Draft

_MOST_OVERLOADS = 6
_DIGIT_OR_IN_PLACE = re.compile(r"\d|_$")
# An operator that leaves ATen's top level tends to live on in a module, or in private.
_NEW_HOMES = ("_", "linalg_", "special_", "fft_", "nested_", "sparse_", "native_")


class Guess(NamedTuple):
    """What an unknown name may stand for. Equal guesses give equal findings."""

    names: tuple[str, ...] = ()
    """As native_functions.yaml spells them."""
    is_likely: bool = False
    """Whether there is one name, near enough to be put in without asking."""
    is_respelling: bool = False
    """Whether the name is right, but written as in Python or in another kind of file."""
    remark: str = ""
    """What there is to say instead, where there is no name."""


def guess_operator(native: NativeAnalysis, written: str) -> Guess:
    """The operators that a name may stand for. It is cheap to ask again after an edit."""
    speller = native.speller(names_in)
    bare = AskedName.parse(written).name.removesuffix(".default").removesuffix(".")
    if bare in speller.names:
        return Guess((bare,), is_likely=True, is_respelling=True)
    # `glow_out` is the C++ name of `glow.out`.
    if bare.endswith("_out") and (out := bare.removesuffix("_out") + ".out") in speller.names:
        return Guess((out,), is_likely=True)
    name = parse_name(bare)
    family = native.families.get(family_of(name))
    if family and name.stem and (siblings := overloads(family, name.stem)):
        return among_overloads(bare, tuple(each.name for each in siblings))
    moved = [home + bare for home in _NEW_HOMES if home + bare in speller.names]
    near = moved[0] if len(moved) == 1 else speller.closest(bare)
    if near is None or not (moved or _has_like_stem(bare, near)):
        return Guess()
    return Guess((near,), is_likely=abs(len(near) - len(bare)) <= 1)


def stems_in(family: Family) -> set[str]:
    return {name.partition(".")[0] for name in names_in(family)}


def guess_stem(speller: Speller, written: str) -> Guess:
    """For a place that gives the name apart from the overload."""
    moved = [home + written for home in _NEW_HOMES if home + written in speller.names]
    near = moved[0] if len(moved) == 1 else speller.closest(written)
    if near is None:
        return Guess()
    # `glow3d` is no stand-in for `glow2d`, nor `glow` for `glow_`.
    is_same_kind = _DIGIT_OR_IN_PLACE.findall(near) == _DIGIT_OR_IN_PLACE.findall(written)
    return Guess((near,), is_likely=is_same_kind and is_slip(written, near))


def unknown_operator(
    place: Place,
    written: str,
    guess: Guess,
    *,
    spell: Callable[[str], str] = str,
    effect: str = "",
    otherwise: str = "",
    safe: bool = False,
    rewrite: Callable[[str], Draft] | None = None,
) -> Finding:
    """The finding for the name at `place`, with a repair for each name of the guess.

    `spell` writes a name as this kind of file does. `effect` says what follows from the fault, and
    `otherwise` is the advice where there is no guess. `safe` makes a respelling a safe repair.
    `rewrite` gives the entry with a new name, where more than `place` has to change.
    """
    names = [spell(each) for each in guess.names]
    advice = guess.remark or otherwise
    if guess.is_respelling:
        advice = f"write it as {quoted(names[0])}"
    elif names:
        advice = f"did you mean {one_of(names)}?"
    repairs: Repairs = ()
    for name in names:
        if rewrite:
            repairs += mend(f"Change to {quoted(name)}", rewrite(name))
        else:
            repairs += (replacement(place, name, safe=safe and guess.is_respelling),)
    message = f"no operator {quoted(written)} in native_functions.yaml"
    message += f", so {effect}" if effect else ""
    message += f"; {advice}" if advice else ""
    return Finding(place, message, repairs=by_hand(repairs, not guess.is_likely))


def operators_not_checked(place: Place) -> Finding:
    """The finding for a file that names operators, but has no native_functions.yaml."""
    return Finding(
        place,
        f"the operators are not checked, as no native_functions.yaml was found; {FETCH_ADVICE} "
        "for the release that you check against, or give the file with `--aten`, or a Python that "
        "has torch with `--python`; in an editor, set `oplens.aten` or `oplens.python`",
    )


@lru_cache(maxsize=4096)
def among_overloads(bare: str, siblings: tuple[str, ...]) -> Guess:
    stem, _, overload = bare.partition(".")
    if near := closest(overload, [each.partition(".")[2] for each in siblings]):
        return Guess((f"{stem}.{near}",), is_likely=abs(len(near) - len(overload)) <= 1)
    if stem in siblings and is_slip(overload, "default"):
        return Guess((stem,), is_likely=True)
    # A functional overload is no stand-in for an out variant.
    fitting = tuple(filter(_is_out, siblings)) if _is_out(bare) else siblings
    if not fitting:
        return Guess(remark=f"{quoted(stem)} has no out variant")
    return Guess(fitting[:_MOST_OVERLOADS], is_likely=len(siblings) == 1)


def _is_out(name: str) -> bool:
    return "out" in parse_name(name).overload.split("_")


@lru_cache(maxsize=4096)
def _has_like_stem(bare: str, near: str) -> bool:
    """Whether the names are alike before the dot. A shared `.out` makes any two look alike."""
    if "." not in bare:
        return True
    ours, theirs = bare.partition(".")[0], near.partition(".")[0]
    return is_slip(ours, theirs) or closest(ours, [theirs]) is not None
