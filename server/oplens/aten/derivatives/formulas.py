"""What the autograd generator reads out of the C++ text of a formula."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

GRADIENT_INDEX = re.compile(r"(?<!\w)grads\[(\d{1,9})\]")

# Uses of a tensor for which only that property is kept for the backward pass. As in the
# generator, the dot stands for any character, and the name may be the end of a longer one.
_PROPERTY = (
    r"{0}(?:.(?:sym_sizes|sym_blocksize|options|numel|sym_numel|scalar_type|dim|layout|is_conj"
    r"|(?P<strides>sym_strides))\(\)|->sym_sizes\(\)|.sym_size\(-?\w+\))"
    r"|(?:zeros_like|to_args_sizes|to_args_sizes_symint|to_args_scalartypes|TensorGeometry)\({0}\)"
)


class Use(NamedTuple):
    """A variable that a backward formula needs saved."""

    name: str
    span: tuple[int, int]
    is_whole: bool
    is_strides: bool = False


@lru_cache(maxsize=2048)
def _word(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")


def find_word(name: str, formula: str) -> re.Match[str] | None:
    return _word(name).search(formula) if name in formula else None


def find_words(name: str, formula: str) -> list[re.Match[str]]:
    return list(_word(name).finditer(formula)) if name in formula else []


def renamed(formula: str, name: str, new: str) -> str:
    """As the generator does it: it misses a use that is one character after the last."""
    return re.sub(rf"(^|\W){re.escape(name)}($|\W)", lambda m: m[1] + new + m[2], formula)


def saved_uses(formula: str, names: Iterable[str]) -> list[Use]:
    uses = []
    for name in names:
        if name not in formula:
            continue
        for found in _property_of(name).finditer(formula):
            uses.append(Use(name, found.span(), False, bool(found["strides"])))
        formula = _property_of(name).sub(lambda found: "_" * len(found[0]), formula)
        if whole := find_word(name, formula):
            uses.append(Use(name, whole.span(), True))
    return uses


@lru_cache(maxsize=1024)
def _property_of(name: str) -> re.Pattern[str]:
    return re.compile(_PROPERTY.format(re.escape(name)))
