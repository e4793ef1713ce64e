"""Clears native_functions.yaml without parsing all of a derivatives.yaml that is not open."""

from __future__ import annotations

import re

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.derivatives.analysis import DerivativesAnalysis
from oplens.aten.derivatives.rules.native import FOREACH
from oplens.engine.versions import Version
from oplens_grammar.aten.names import family_of, parse_name
from oplens_grammar.text import Buffer

_ENTRY_START = re.compile(r"\n(?=-)")
_NAME = re.compile(r"""- +name: +["']?([\w.]+)\(""")
_CONTENT = re.compile(r"^[ \t]*[^\s#]", re.MULTILINE)


class Excerpts:
    """Few families can put an operator at fault, so only their entries are analysed."""

    def __init__(self, text: str) -> None:
        self._texts: dict[str, str] = {}
        self._relevant: set[str] = set()
        self._version: Version | None = None
        self._analysis: DerivativesAnalysis | None = None
        self._is_whole = False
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
        changed = native.version.changed_since(self._version)
        self._version = native.version
        keys = {*self._texts} if changed is None else changed
        keys |= {key.removeprefix(FOREACH) for key in keys}
        relevant = (self._relevant - keys) | {
            key for key in keys if key in self._texts and _matters(key, native)
        }
        known, profile = self._analysis, native.context.profile
        if known is None or relevant != self._relevant or known.context is not profile:
            text = "".join(text for key, text in self._texts.items() if key in relevant)
            known = self._analysis = DerivativesAnalysis(Buffer(text), profile, known)
            self._relevant = relevant
            self._is_whole = not any(block.problems for block in known.document.blocks)
        return self._is_whole and not any(known.findings_in(native))


def _matters(key: str, native: NativeAnalysis) -> bool:
    if key.startswith(FOREACH) or FOREACH + key in native.families:
        return True
    family = native.families.get(key)
    # A composite can be at fault only for the formulas of a relative that has kernels.
    return family is not None and len({each.is_abstract for each in family.operators}) > 1
