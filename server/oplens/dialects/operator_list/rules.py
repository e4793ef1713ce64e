"""What holds for any vendor's list. All are warnings, since its generator may not mind."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from oplens.dialects.operator_list.analysis import ATEN_SECTIONS, Entry, OperatorList
from oplens.dialects.operator_list.releases import EVERY_RELEASE, is_among, overlap
from oplens.engine.lint.findings import Finding, from_problem
from oplens.engine.lint.rules import WARNING, rule
from oplens.engine.spelling import is_slip
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.differences import copy_difference
from oplens.pytorch.lookup import operator_named
from oplens.pytorch.unknown_operators import guess_operator, operators_not_checked, unknown_operator
from oplens_grammar.tokens import quoted


class Subject(NamedTuple):
    file: OperatorList
    native: NativeAnalysis | None
    release: str
    """That of `native`; empty if it is not known."""
    fits: bool
    """Whether the file, or else its project, is for that release."""

    def comparable(self) -> Iterator[Entry]:
        entries = filter(self.file.may_be_atens, self.file.sound_entries())
        return (each for each in entries if is_among(self.release, each.releases))


@rule("OL001", "malformed-listed-signature", WARNING)
def malformed_listed_signature(subject: Subject) -> Iterator[Finding]:
    """A signature does not parse.

    Bad:
        custom:
          - func: glow(Tensor self -> Tensor
                      ^

    Good:
        custom:
          - func: glow(Tensor self) -> Tensor
    """
    for entry in subject.file.sound_entries():
        if entry.schema and entry.schema.problems:
            problem = entry.schema.problems[0]
            place = subject.file.place(entry.value.locate(problem.span))
            yield from_problem(place, problem, safe=False)


@rule("OL002", "repeated-listed-operator", WARNING)
def repeated_listed_operator(subject: Subject) -> Iterator[Finding]:
    """An operator stands twice in one section, for the same release of PyTorch.

    Bad:
        custom: [{func: glow}, {func: glow}]
                                      ^^^^

    Good:
        custom: [{func: glow}]
    """
    place = subject.file.place
    seen: dict[tuple[str, str], list[Entry]] = {}
    for entry in subject.file.sound_entries():
        earlier = seen.setdefault((entry.section, entry.name), [])
        if first := next((e for e in earlier if overlap(e.releases, entry.releases)), None):
            message = f"{quoted(entry.name)} is already listed; merge the two entries"
            yield Finding(place(entry.name_span), message, ((place(first.name_span), "the first"),))
        else:
            earlier.append(entry)


@rule("OL003", "misspelt-listed-operator", WARNING)
def misspelt_listed_operator(subject: Subject) -> Iterator[Finding]:
    """A name is one slip from an ATen operator's, or has an overload that the operator lacks.

    Other names are left alone, since a vendor may have patched its own operators into PyTorch.

    Bad:
        aten: [{func: glwo}]
                      ^^^^
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor

    Good:
        custom: [{func: glwo}]
    """
    native = subject.native
    for entry in subject.comparable():
        name = entry.name
        if native is None or operator_named(native, name):
            continue
        guess = guess_operator(native, name)
        if not guess.names or (meant := operator_named(native, guess.names[0])) is None:
            continue
        # `rmsnorm` beside `rms_norm`, or `conv4d` beside `conv3d`, is a choice and not a slip.
        is_typo = is_slip(name, meant.name) and _letters(name) != _letters(meant.name)
        if entry.schema and entry.section not in ATEN_SECTIONS:
            is_wrong = is_typo and entry.schema.tail == meant.schema.tail
        else:
            lacks_overload = name.partition(".")[0] == meant.schema.name.stem
            is_wrong = is_typo or guess.is_respelling or (lacks_overload and subject.fits)
        if is_wrong:
            yield unknown_operator(subject.file.place(entry.name_span), name, guess)


def _letters(name: str) -> str:
    return re.sub(r"[_\d]", "", name)


@rule("OL004", "drifted-listed-signature", WARNING)
def drifted_listed_signature(subject: Subject) -> Iterator[Finding]:
    """The copy of an ATen operator's signature is not the one in native_functions.yaml.

    Under `all_version`, a signature declares the vendor's kernel for many releases. It may then
    name its arguments freely, and take `int` for `SymInt`.

    Bad:
        aten:
          - func: glow(Scalar self) -> Tensor
                       ^^^^^^^^^^^
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor

    Good:
        aten:
          - func: glow(Tensor self) -> Tensor
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
    """
    file, native, release, fits = subject
    for entry in subject.comparable():
        operator = operator_named(native, entry.name) if native and fits else None
        if not (operator and entry.schema) or entry.schema.problems or "func" in operator.faults:
            continue
        is_kernel = file.releases != EVERY_RELEASE
        if found := copy_difference(entry.schema, operator.schema, is_kernel=is_kernel):
            message = f"this differs from {f'PyTorch {release}'.strip()}, {found.text}"
            related = ((operator.in_signature(found.there), operator.schema.text),)
            yield Finding(file.place(entry.value.locate(found.here)), message, related)


@rule("OL005", "listed-operators-not-checked", WARNING)
def listed_operators_not_checked(subject: Subject) -> Iterator[Finding]:
    """There is no native_functions.yaml of a release that the list is for.

    Bad:
        aten: [{func: glow}]
                      ^^^^

    Good:
        custom: [{func: glow}]
    """
    first = next(filter(subject.file.may_be_atens, subject.file.entries), None)
    if first and subject.native is None:
        yield operators_not_checked(subject.file.place(first.name_span))
    elif first and not subject.fits:
        message = f"not checked in full, as the list is not for PyTorch {subject.release}"
        advice = "run `oplens fetch`, or name its own native_functions.yaml with `--aten`"
        yield Finding(subject.file.place(first.name_span), f"{message}; {advice}")
