"""The rules for C shims, apart from the code that only a PyTorch checkout needs."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from oplens.dialects.native.c_shims.checkout import Shims, shims_for
from oplens.engine.lint.findings import Finding, Found, Place
from oplens.engine.lint.rules import ERROR, WARNING, Rules, rule
from oplens.engine.workspace.files import Files
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.profiles.source import Unreadable
from oplens_grammar.text import Span


class Checkout(NamedTuple):
    analysis: NativeAnalysis
    shims: Shims | Unreadable

    @property
    def top_of_file(self) -> Place:
        return Place(self.analysis.document.blocks[0], Span(0, 0))


@rule("NF631", "c-shim-mismatch", ERROR)
def c_shim_mismatch(checkout: Checkout) -> Iterator[Finding]:
    """An operator no longer matches its C shim in the checked-in headers.

    Models compiled by AOTInductor call the operators in `torchgen/aoti/fallback_ops.py` through C
    functions. Their headers are checked in, under `torch/csrc/inductor/aoti_torch/generated`, and
    torchgen stops if it would now write anything else. That happens when a listed operator's
    arguments or returns change, when it gains or loses a device, when it goes, and when the list
    changes.

    The message gives the remedy for the checkout's torchgen. From 2.8, a new argument with a
    default gets a new version of the function, so that compiled models keep the old one. The rule
    runs only on a checkout's own file, and needs no `--base`.
    """
    from oplens.dialects.native.c_shims.survey import mismatches

    if isinstance(checkout.shims, Shims):
        for each in mismatches(checkout.analysis, checkout.shims):
            yield Finding(each.place or checkout.top_of_file, each.message, each.related)


@rule("NF632", "c-shims-not-checked", WARNING)
def c_shims_not_checked(checkout: Checkout) -> Iterator[Finding]:
    """The checked-in C shim headers could not be compared with the operators.

    oplens reads the lists in `torchgen/aoti/fallback_ops.py`, and the table of C types in
    `torchgen/gen_aoti_c_shim.py`, without running them. One of them has a syntax error, or is
    computed. Until that changes, only `oplens build` finds a header that is out of date.
    """
    if isinstance(checkout.shims, Unreadable):
        yield Finding(checkout.top_of_file, f"the C shim headers are not checked: {checkout.shims}")


SHIM_RULES = Rules(c_shim_mismatch, c_shims_not_checked)


def shim_findings(analysis: NativeAnalysis, path: Path, files: Files) -> list[Found]:
    try:
        shims = shims_for(path, analysis.context.profile, files)
    except Unreadable as error:
        return SHIM_RULES.run(Checkout(analysis, error))
    return SHIM_RULES.run(Checkout(analysis, shims)) if shims else []
