"""Runs the rules that hold native_functions.yaml against derivatives.yaml."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

from oplens.dialects.native.rules import derivatives as rules
from oplens.engine.lint.findings import Found
from oplens.engine.lint.rules import Rules
from oplens.engine.workspace.by_family import ByFamily
from oplens.engine.workspace.derived import derived
from oplens.engine.workspace.workspace import File
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.derivatives.analysis import DerivativesAnalysis, derivatives_path
from oplens.pytorch.derivatives.pairing import FOREACH, Foreach, Pairing
from oplens_grammar.aten.names import family_of, parse_name
from oplens_grammar.text import Buffer

PAIRING_RULES = Rules(rules.composite_variant_with_derivative)
FOREACH_RULES = Rules(rules.foreach_without_derivative)
_ENTRY_START = re.compile(r"\n(?=-)")
_NAME = re.compile(r"""- +name: +["']?([\w.]+)\(""")
_CONTENT = re.compile(r"^[ \t]*[^\s#]", re.MULTILINE)


def findings_in(
    native: NativeAnalysis, derivatives: DerivativesAnalysis, kept: ByFamily[list[Found]]
) -> Iterator[Found]:
    """`kept` holds the results for earlier versions of these two files, if there were any."""

    def in_family(key: str) -> list[Found]:
        return _in_family(key, native, derivatives)

    kept.follow(in_family, native, derivatives, affected=partial(_borrowers, native))
    return chain.from_iterable(kept.results.values())


def _in_family(key: str, native: NativeAnalysis, derivatives: DerivativesAnalysis) -> list[Found]:
    found = _in_pairing(derivatives.pairing(key, native)) if key in derivatives.families else []
    if key.startswith(FOREACH) and key in native.families:
        single = key.removeprefix(FOREACH)
        both = Foreach(derivatives.pairing(key, native), derivatives.pairing(single, native))
        if all(each.is_reliable for each in both):
            return found + FOREACH_RULES.run(both)
    return found


def _borrowers(native: NativeAnalysis, keys: set[str]) -> list[str]:
    return [FOREACH + key for key in keys if FOREACH + key in native.families]


@derived
def _in_pairing(pairing: Pairing) -> list[Found]:
    family = pairing.family
    if not family or all(each.is_abstract for each in family.operators) or not pairing.is_reliable:
        return []
    return PAIRING_RULES.run(pairing)


def faults_from_derivatives(file: File[NativeAnalysis]) -> Iterable[Found]:
    files, path = file.workspace.files, derivatives_path(file.path, file.workspace)
    if path is None:
        return ()
    if path not in files.open:
        text = files.saved(path).text
        if files.derived((_Excerpts, path), lambda: _Excerpts(text)).clears(file.analysis):
            return ()
    kept = files.derived(("faults from derivatives", file.path), ByFamily[list[Found]])
    return findings_in(file.analysis, file.workspace.read(path, DerivativesAnalysis), kept)


class _Excerpts:
    """Spares parsing all of a closed file: few families can put an operator at fault."""

    def __init__(self, text: str) -> None:
        self._texts: dict[str, str] = {}
        self._analyses: dict[str, DerivativesAnalysis] = {}
        self._doubts: ByFamily[list[object]] = ByFamily()
        head, *entries = _ENTRY_START.split("\n" + text)
        self._is_plain = not _CONTENT.search(head) and text.count("\r") == text.count("\r\n")
        for entry in entries:
            if (found := _NAME.match(entry)) is None:
                self._is_plain = False
                break
            key = family_of(parse_name(found[1]))
            self._texts[key] = f"{self._texts.get(key, '')}{entry}\n"

    def clears(self, native: NativeAnalysis) -> bool:
        """False says only that the whole file must decide."""
        if not self._is_plain:
            return False
        in_family, affected = partial(self._in_family, native), partial(_borrowers, native)
        self._doubts.follow(in_family, native, affected=affected)
        return not self._doubts.results

    def _in_family(self, native: NativeAnalysis, key: str) -> list[object]:
        single = key.removeprefix(FOREACH)
        text = self._texts.get(key, "")
        if single != key:
            text += self._texts.get(single, "")
        elif not text:
            return []

        def basis() -> object:
            lender = native.digest_of(single) if single != key else ""
            return None if lender is None else (text, lender)

        return native.unless_cleared(key, "excerpt", basis, lambda: self._check(native, key, text))

    def _check(self, native: NativeAnalysis, key: str, text: str) -> list[object]:
        """The findings, and the faults of YAML that may come from cutting the text out."""
        if not _matters(key, native):
            return []
        known, profile = self._analyses.get(key), native.context.profile
        if known is None or known.context is not profile:
            known = self._analyses[key] = DerivativesAnalysis(Buffer(text), profile, known)
        faults = (each for block in known.document.blocks for each in block.problems)
        return [*faults, *_in_family(key, native, known)]


def _matters(key: str, native: NativeAnalysis) -> bool:
    if (family := native.families.get(key)) is None:
        return False
    # A composite can be at fault only for the formulas of a relative that has kernels.
    return key.startswith(FOREACH) or len({each.is_abstract for each in family.operators}) > 1
