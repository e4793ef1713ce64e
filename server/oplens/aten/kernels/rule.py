"""The rule for kernels without a definition, apart from the code that needs C++ sources."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.kernels.roots import roots_for
from oplens.engine.diagnostics import Diagnostic, Rule, Severity
from oplens.engine.workspace import Workspace

MISSING_KERNEL = Rule(
    "NF611",
    "missing-kernel",
    Severity.WARNING,
    """No C++ source defines a kernel or meta function that the entry needs.

    torchgen only declares kernels, so a misspelt or forgotten one fails when PyTorch is linked.
    The rule covers the names in `dispatch`, the kernel of an entry without `dispatch`, and the
    meta function of a structured operator. It compares names, not parameters.

    It is silent where there are no sources, where a macro might define the name, and for a
    backend whose kernels live in another repository. In an editor, one fix changes the name to
    the nearest that is defined, and another writes a stub.

    Bad:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glwo_cpu
        #- Glow.cpp
        namespace at::native {
        Tensor glow_cpu(const Tensor& self) { return self.clone(); }
        }

    Good:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow_cpu
        #- Glow.cpp
        namespace at::native {
        Tensor glow_cpu(const Tensor& self) { return self.clone(); }
        }
    """,
)


def missing_kernels(
    analysis: NativeAnalysis, path: Path, workspace: Workspace
) -> Iterable[Diagnostic]:
    if not workspace.settings(path).selects(MISSING_KERNEL):
        return ()
    index = workspace.sources.index(roots_for(path, workspace))
    if index is None:
        return ()
    from oplens.aten.kernels.missing import survey_of

    return survey_of(path, index, workspace).diagnostics(analysis)
