"""The names in Python and C++ that lead to no ATen operator."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import filterfalse
from pathlib import Path

from oplens.dialects.uses.analysis import UsesAnalysis, is_attribute, operator_name
from oplens.dialects.uses.declarations import are_excerpts
from oplens.engine.edit.repairs import by_hand
from oplens.engine.lint.findings import WHOLE_FILE, Finding, Place, Repair, one_of, replacement
from oplens.engine.lint.rules import WARNING, rule
from oplens.engine.spelling import is_slip
from oplens.engine.workspace.workspace import File
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.grouping import Family
from oplens.pytorch.kernels.roots import is_in_checkout
from oplens.pytorch.library.project import project_of
from oplens.pytorch.lookup import names_in
from oplens.pytorch.unknown_operators import (
    Guess,
    among_overloads,
    guess_operator,
    guess_stem,
    stems_in,
    unknown_operator,
)
from oplens.pytorch.uses.known import Known, is_built_in
from oplens_grammar.aten.names import family_of, parse_name
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted
from oplens_grammar.uses.use import Use

_INCLUDE, _FALLBACK = "include", "fallback"


class Declared:
    """The names that the YAML files give, and those that any real torch has beyond them."""

    def __init__(self, natives: list[NativeAnalysis]) -> None:
        self._stems = [native.speller(stems_in).names for native in natives]
        self._names = [native.speller(names_in).names for native in natives]
        self._headers = [native.speller(_headers_in).names for native in natives]

    def allow(self, use: Use) -> bool:
        if use.is_guarded:
            return True
        if use.kind == _INCLUDE:
            longer = use.name + use.header_suffix
            return any(use.name in each or longer in each for each in self._headers)
        name, known = operator_name(use), self._stems if use.overload is None else self._names
        if any(name in each for each in known) or is_built_in(use.name, use.overload):
            return True
        return use.is_pasted and not all(each.isdisjoint(_pasted_alike(name)) for each in known)


class Subject:
    def __init__(self, file: File[UsesAnalysis], declarations: list[tuple[Path, NativeAnalysis]]):
        self.file = file
        self.declarations = declarations
        self.natives = [native for _, native in declarations]

    @cached_property
    def unknown(self) -> list[Use]:
        """The uses that nothing explains."""
        uses: Iterator[Use] = filterfalse(Declared(self.natives).allow, self.file.analysis.uses)
        if are_excerpts(self.declarations, self.file):
            uses = filter(self._is_near_a_name, uses)
        return [use for use in uses if not (self._is_unread(use) or self._may_be_registered(use))]

    @cached_property
    def known(self) -> Known:
        """What the JIT, PyTorch's checkout and the project register beyond the YAML."""
        workspace = self.file.workspace
        paths = [self.file.path, *(path for path, _ in self.declarations if is_in_checkout(path))]
        roots = {root for path in paths if (root := project_of(path, workspace))}
        return Known(workspace.sources, roots)

    def overload_guess(self, use: Use) -> Guess | None:
        """None if the name is at fault, and not the overload."""
        if use.overload is None:
            return None
        # The last file is the most complete.
        for native in reversed(self.natives):
            if use.name in native.speller(stems_in).names:
                return guess_operator(native, operator_name(use))
        if overloads := self.known.overloads(use.name):
            names = (f"{use.name}.{each}".removesuffix(".") for each in overloads)
            return among_overloads(operator_name(use), tuple(names))
        return None

    def _is_near_a_name(self, use: Use) -> bool:
        spellers = (native.speller(stems_in) for native in self.natives)
        return any(is_slip(use.name, name) for each in spellers for name in each.names)

    def _is_unread(self, use: Use) -> bool:
        """A broken signature has its own error, and hides what its `autogen` would make."""
        if use.kind == _INCLUDE:
            return False
        families = (each.families.get(family_of(parse_name(use.name))) for each in self.natives)
        return any(family and family.has_unread_signature for family in families)

    def _may_be_registered(self, use: Use) -> bool:
        """Only an operator of the YAML, or of a patch to it, has a header."""
        sources = self.file.workspace.sources
        with sources.recording() as trees:
            known = self.known
            is_known = (
                known.is_patched() if use.kind == _INCLUDE else known.has(use.name, use.overload)
            )
        return is_known or not sources.unread.isdisjoint(trees)


def _pasted_alike(name: str) -> list[str]:
    """The names that are the same in C++, where `glow.out` is `at::_ops::glow_out`."""
    pasted = name.replace(".", "_")
    cuts = (at for at, character in enumerate(pasted) if character == "_")
    return [pasted, *(f"{pasted[:at]}.{pasted[at + 1 :]}" for at in cuts)]


def _headers_in(family: Family) -> set[str]:
    """`glow_` shares the header of `glow`, and `__and__` has one called `and`."""
    return {parse_name(name).base for name in names_in(family)}


@rule("AU001", "use-of-unknown-operator", WARNING)
def use_of_unknown_operator(subject: Subject) -> Iterator[Finding]:
    """Python or C++ names an ATen operator that native_functions.yaml does not declare.

    Operators that the JIT or another library registers are left alone, and so is code that allows
    for the operator's absence.

    Bad:
        lowered = torch.ops.aten.glwo.default
                                 ^^^^
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor

    Good:
        lowered = torch.ops.aten.glow.default
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
    """
    for use in subject.unknown:
        if subject.overload_guess(use) is None:
            names = _headers_in if use.kind == _INCLUDE else stems_in
            guesses = [guess_stem(native.speller(names), use.name) for native in subject.natives]
            guess = max(guesses, key=lambda each: (each.is_likely, bool(each.names)))
            yield unknown_operator(Place(WHOLE_FILE, use.name_span), use.name, guess)


@rule("AU002", "use-of-unknown-overload", WARNING)
def use_of_unknown_overload(subject: Subject) -> Iterator[Finding]:
    """Python or C++ names an overload that the ATen operator does not have.

    Python's `default` is the overload without a name, which some operators lack.

    Bad:
        lowered = torch.ops.aten.glow.defualt
                                      ^^^^^^^
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor

    Good:
        lowered = torch.ops.aten.glow.default
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
    """
    for use in subject.unknown:
        if guess := subject.overload_guess(use):
            yield _unknown_overload(use, guess, subject.file.analysis)


def _unknown_overload(use: Use, guess: Guess, analysis: UsesAnalysis) -> Finding:
    written, meant = operator_name(use), list(guess.names)
    if is_attribute(use) or use.kind == _FALLBACK:
        meant = [each if "." in each else f"{each}.default" for each in meant]
    lacking = f"overload {quoted(use.overload or '')}" if "." in written else "default overload"
    message = f"{quoted(use.name)} has no {lacking}"
    if meant or guess.remark:
        message += f"; did you mean {one_of(meant)}?" if meant else f"; {guess.remark}"
    repairs = tuple(repair for each in meant for repair in _repairs(use, each, analysis))
    span = use.overload_span if use.overload else use.name_span
    return Finding(Place(WHOLE_FILE, span), message, repairs=by_hand(repairs, not guess.is_likely))


def _repairs(use: Use, meant: str, analysis: UsesAnalysis) -> Iterator[Repair]:
    """None where the overload would have to come or go as a macro's argument."""
    text, overload = analysis.buffer.text, meant.partition(".")[2]
    name, span = use.name_span, use.overload_span
    is_dotted = text[name.end : span.start] == "."
    is_whole_string = not use.overload and text[name.end : name.end + 1] in ('"', "'")
    if is_dotted or is_whole_string:
        yield replacement(Place(WHOLE_FILE, Span(name.start, span.end)), meant, safe=False)
    elif use.overload and overload:
        yield replacement(Place(WHOLE_FILE, span), overload, safe=False)
