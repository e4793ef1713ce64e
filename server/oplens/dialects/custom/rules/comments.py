"""Ignore comments that have outlived their finding."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from oplens.dialects.custom.analysis import CustomAnalysis
from oplens.engine.lint.diagnostics import Rule
from oplens.engine.lint.findings import WHOLE_FILE, Finding, Found, Place, Repair, resolve_across
from oplens.engine.lint.rules import WARNING, rule
from oplens.engine.lint.suppression import unused_ignores
from oplens_grammar.tokens import quoted


class Checked(NamedTuple):
    analysis: CustomAnalysis
    rules: Sequence[Rule]
    """Those that have run in full."""
    found: list[Found]


@rule("CU050", "unused-custom-ignore", WARNING)
def unused_custom_ignore(checked: Checked) -> Iterator[Finding]:
    """An ignore comment names a rule for custom operators that finds nothing there.

    It would hide the next such fault. A rule that is switched off is not counted, and nor is any
    in a file that lies in no project.

    Bad:
        #- lamp.cpp
        TORCH_LIBRARY(lamp, m) {
          m.def("glow(Tensor bulb) -> Tensor");  // oplens: ignore[CU002]
                                                                   ^^^^^
        }

    Good:
        #- lamp.cpp
        TORCH_LIBRARY(lamp, m) {
          m.def("glow(Tensor bulb) -> Tensor");
        }
    """
    analysis = checked.analysis
    diagnostics = resolve_across(checked.found, analysis.document)
    for word, removal in unused_ignores(diagnostics, analysis, checked.rules):
        name = quoted(analysis.buffer.text[word.start : word.end])
        repair = Repair(f"Stop ignoring {name}", ((Place(WHOLE_FILE, removal), ""),), safe=False)
        yield Finding(Place(WHOLE_FILE, word), f"{name} finds nothing here", repairs=(repair,))
