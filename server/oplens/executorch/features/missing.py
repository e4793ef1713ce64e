"""The rule for kernels without a definition, apart from the code that needs C++ sources."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from oplens.engine.diagnostics import Diagnostic, Rule, Severity
from oplens.engine.workspace import Workspace
from oplens.executorch.analysis import KernelAnalysis

MISSING_KERNEL = Rule(
    "ET090",
    "missing-executorch-kernel",
    Severity.WARNING,
    """No C++ source defines the kernel that an entry names.

    The generator only declares kernels, so a misspelt or forgotten one fails at link time. It puts
    `native` before the last part of the name: `lamp::glow_out` is `lamp::native::glow_out`. The
    rule compares names, not parameters, and also reports a function that lacks only that `native`.

    It is silent where there are no sources, where a macro might define the name, where another
    namespace has it, and where the namespace's kernels seem to live in another repository. Outside
    an ExecuTorch checkout that includes `torch::executor`, unless an unused function is one
    character away. In an editor, one fix changes the name to the nearest that is defined, and
    another writes a stub.

    Bad:
        - func: lamp::glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          kernels:
            - arg_meta: null
              kernel_name: lamp::glwo_out
        #- op_glow.cpp
        namespace lamp::native {
        Tensor& glow_out(KernelRuntimeContext& context, const Tensor& self, Tensor& out) {
          return out;
        }
        }

    Good:
        - func: lamp::glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          kernels:
            - arg_meta: null
              kernel_name: lamp::glow_out
        #- op_glow.cpp
        namespace lamp::native {
        Tensor& glow_out(KernelRuntimeContext& context, const Tensor& self, Tensor& out) {
          return out;
        }
        }
    """,
)


def missing_kernels(
    analysis: KernelAnalysis, path: Path, workspace: Workspace
) -> Iterable[Diagnostic]:
    if analysis.is_selection or not workspace.settings(path).selects(MISSING_KERNEL):
        return ()
    from oplens.executorch.features.file import KernelFile
    from oplens.executorch.features.survey import absences

    found = absences(KernelFile(analysis, path, workspace))
    return [
        finding.resolve(MISSING_KERNEL, analysis.document)._replace(related=related)
        for finding, related in found
    ]
