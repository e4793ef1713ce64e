"""Decides whether a name that a formula takes from outside is surely declared nowhere."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from oplens.dialects.derivatives.names import operators
from oplens.dialects.derivatives.names.headers import Headers
from oplens.dialects.derivatives.names.scope import FUNCTIONS, METHODS, Use, variables_of
from oplens.engine.spelling import Speller, closest, is_slip
from oplens.engine.workspace.files import Files
from oplens.pytorch.analysis import NativeAnalysis
from oplens_grammar.text import common_ends

_NAMESPACES_OF_HELPERS = ("details", "generated::details", "torch::autograd::generated::details")
_CONSTANT = re.compile(r"k?[A-Z]|__")
_NAME_OF_A_HELPER = re.compile(r"_(?:backward|jvp)(?:_|\Z)")
_SHORTEST_SLIP = 6
"""Shorter functions, such as `sin` and `sinc`, often differ in one letter."""


Spelling = tuple[str, str, str, bool]
"""A name, the `.`, `->` or `::` before it, the name before that, and whether it is called."""


def spelling_of(use: Use) -> Spelling:
    return use.name.text, use.name.access, use.name.owner, use.name.is_called


class Unknown(NamedTuple):
    guess: str | None


class Declarations:
    """What one derivatives.yaml can see. Either file may be missing."""

    def __init__(self, native: NativeAnalysis | None, headers: Headers | None, files: Files):
        self.native, self.headers, self._files = native, headers, files
        self.functions = native.speller(operators.function_names) if native else Speller()
        self.methods = native.speller(operators.method_names) if native else Speller()
        self.helpers: Collection[str] = headers.helpers.keys() if headers else ()
        self._has_operators = bool(native and operators.has_all_of_aten(native))
        self._has_everything = bool(self._has_operators and headers and headers.has_aten(files))

    def plainly_has(self, spelling: Spelling) -> bool:
        """A quick test, which passes nearly every call."""
        name, access, owner, is_called = spelling
        if access in (".", "->"):
            return name in self.methods.names or name in METHODS
        if access and owner != "at":
            return owner not in (*_NAMESPACES_OF_HELPERS, "at::native", "native")
        if not is_called:
            # A type, as in `std::tuple<Tensor, Tensor>`.
            return name in FUNCTIONS and name[0].isupper()
        is_helper = not access and name in self.helpers
        return is_helper or name in self.functions.names or name in FUNCTIONS

    def unknown_function(self, use: Use) -> Unknown | None:
        name, access, owner = use.name.text, use.name.access, use.name.owner
        if access in (".", "->"):
            return self._unknown_method(name)
        may_be_helper = not access or owner in _NAMESPACES_OF_HELPERS
        if not (may_be_helper or owner == "at"):
            return None
        if may_be_helper and self.headers is None:
            return self._misspelt_backward(use)
        if not may_be_helper and name in self.helpers:
            # It is declared, but in another namespace, unless ATen has a namesake.
            return None
        guess = _best(name, self.functions, FUNCTIONS, self.helpers if may_be_helper else ())
        is_sure = (
            self._has_everything
            or _is_sure_slip(name, guess)
            # Outside FunctionsManual.h, only operators have such names.
            or (self.native and self.headers and _NAME_OF_A_HELPER.search(name))
            or (self._has_operators and not may_be_helper and _NAME_OF_A_HELPER.search(name))
        )
        return Unknown(guess) if is_sure and self.native and not self._is_mentioned(name) else None

    def unknown_variable(self, use: Use) -> Unknown | None:
        name, headers = use.name.text, self.headers
        constants = headers.variables if headers else frozenset()
        if name in constants or name in self.helpers:
            return None
        variables = variables_of(use.reading, use.formula)
        guess = _best(name, variables, constants)
        if _CONSTANT.match(name) and name[:-2] not in use.reading.arguments:
            # Any header, or the compiler, may define a constant.
            is_sure = len(name) > 2 and guess and is_slip(name, guess)
            return Unknown(guess) if is_sure and not self._is_mentioned(name) else None
        if guess is None and use.is_whole_argument and not headers:
            return None
        return Unknown(guess)

    def _unknown_method(self, name: str) -> Unknown | None:
        guess = _best(name, self.methods, METHODS)
        # Macros make methods such as `toLong`, and the object may be of the standard library.
        is_ours = name.islower() and (guess or name in self.functions.names)
        is_sure = (self._has_everything and is_ours) or _is_sure_slip(name, guess)
        return Unknown(guess) if is_sure and self.native and not self._is_mentioned(name) else None

    def _misspelt_backward(self, use: Use) -> Unknown | None:
        """No helper is named `glow_bakward` where `glow` has the operator `glow_backward`."""
        name, prefix = use.name.text, f"{use.reading.schema.name.base}_"
        guess = self.functions.closest(name) if name.startswith(prefix) else None
        is_sure = guess and guess.startswith(f"{prefix}backward") and _is_sure_slip(name, guess)
        return Unknown(guess) if is_sure else None

    def _is_mentioned(self, name: str) -> bool:
        return bool(self.headers and self.headers.mentions(name, self._files))


def _best(word: str, *sources: Speller | Collection[str]) -> str | None:
    """The nearest name in any of them; first of all, one that is a single slip away."""
    guesses: list[str] = []
    for source in sources:
        guesses += _slips(word, source.names if isinstance(source, Speller) else source)
        guess = source.closest(word) if isinstance(source, Speller) else closest(word, source)
        guesses += [guess] if guess else []
    slips = sorted(_slips(word, guesses))
    return closest(word, slips or guesses) or next(iter(slips), None)


def _slips(word: str, names: Collection[str]) -> Iterator[str]:
    near = (name for name in names if abs(len(name) - len(word)) < 2)
    return (name for name in near if len(word) > 2 and is_slip(word, name))


def _is_sure_slip(word: str, name: str | None) -> bool:
    """Not the ways in which real names differ: `elu`, `gelu`; `size`, `sizes`; `exp1`, `exp2`."""
    if name is None or len(word) < _SHORTEST_SLIP or not is_slip(word, name):
        return False
    start, end = common_ends(word, name)
    ours, theirs = word[start : len(word) - end], name[start : len(name) - end]
    is_inside = 2 <= start < min(len(word), len(name))
    is_replaced = len(ours) == len(theirs) == 1
    return is_inside and not is_replaced and (ours + theirs).isalpha()
