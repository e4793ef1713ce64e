"""The rules for kernels in C++, apart from the code that is loaded only where there are sources."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from oplens.dialects.native.kernels.certainty import Fault
from oplens.engine.lint.findings import Finding
from oplens.engine.lint.rules import WARNING, rule
from oplens.engine.workspace.workspace import File
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.kernels.roots import roots_for

if TYPE_CHECKING:
    from oplens.dialects.native.kernels.missing import Survey
    from oplens.engine.sources.index import CppIndex


@rule("NF611", "missing-kernel", WARNING)
def missing_kernel(file: File[NativeAnalysis]) -> Iterable[Finding]:
    """No C++ source defines a kernel or meta function that the entry needs.

    torchgen only declares kernels, so a misspelt or forgotten one fails when PyTorch is linked.
    The rule covers the names in `dispatch`, the kernel of an entry without `dispatch`, and the
    meta function of a structured operator. It looks for the name; NF612 compares the definition.

    It is silent where there are no sources, where a macro might define the name, and for a
    backend whose kernels live in another repository. In an editor, a fix writes a stub. Another
    corrects a name that is one slip from a defined one, unless that is the kernel of another
    device or operator.

    Bad:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glwo_cpu
                 ^^^^^^^^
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
    """
    index = _index_for(file)
    return _survey(file, index).findings(file.analysis) if index else ()


@rule("NF612", "kernel-mismatch", WARNING)
def kernel_mismatch(file: File[NativeAnalysis]) -> Iterable[Finding]:
    """The C++ definition of a kernel or meta function is not the one that torchgen declares.

    Its parameters or result differ from what the schema gives, or it stands in another namespace,
    or it is `static` or in an anonymous namespace. A structured function then does not compile.
    A plain one compiles as a new overload, and PyTorch fails when it is linked or imported.

    Names, comments, attributes, aliases and a top-level `const` make no difference. Each branch
    of an `#if` must agree. The unsafe fix rewrites the C++ parameters and result, but not the body.

    Bad:
        - func: glow(Tensor self, bool clamp=False) -> Tensor
          dispatch:
            CPU: glow_cpu
                 ^^^^^^^^
        #- Glow.cpp
        namespace at::native {
        Tensor glow_cpu(const Tensor& self) { return self.clone(); }
        }

    Good:
        - func: glow(Tensor self, bool clamp=False) -> Tensor
          dispatch:
            CPU: glow_cpu
        #- Glow.cpp
        namespace at::native {
        Tensor glow_cpu(const Tensor& self, bool clamp) { return self.clone(); }
        }
    """
    return _differences(file, Fault.MISMATCH)


@rule("NF613", "missing-kernel-overload", WARNING)
def missing_kernel_overload(file: File[NativeAnalysis]) -> Iterable[Finding]:
    """Every C++ function with the kernel's name belongs to another operator.

    Operators may share a kernel's name, but each signature needs an overload of its own. In an
    editor, a fix writes a stub.

    Bad:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow_cpu
        - func: glow.dim(Tensor self, int dim) -> Tensor
          dispatch:
            CPU: glow_cpu
                 ^^^^^^^^
        #- Glow.cpp
        namespace at::native {
        Tensor glow_cpu(const Tensor& self) { return self.clone(); }
        }

    Good:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow_cpu
        - func: glow.dim(Tensor self, int dim) -> Tensor
          dispatch:
            CPU: glow_cpu
        #- Glow.cpp
        namespace at::native {
        Tensor glow_cpu(const Tensor& self) { return self.clone(); }
        Tensor glow_cpu(const Tensor& self, int64_t dim) { return self.sum(dim); }
        }
    """
    return _differences(file, Fault.NO_OVERLOAD)


@rule("NF614", "kernel-in-other-library", WARNING)
def kernel_in_other_library(file: File[NativeAnalysis]) -> Iterable[Finding]:
    """A kernel is defined only in a source that is compiled for another device.

    CPU, composite and meta kernels are registered in the CPU library, and so is the kernel of an
    entry without `dispatch`. That library cannot link to sources under `cuda`, `cudnn`, `hip`,
    `miopen` or `xpu`, and only a build for MPS has those under `mps`. The rule applies in a
    PyTorch checkout.

    Bad:
        #- aten/src/ATen/native/native_functions.yaml
        - func: glow(Tensor self) -> Tensor
                ^^^^
        #- aten/src/ATen/native/cuda/Glow.cu
        namespace at::native {
        Tensor glow(const Tensor& self) { return self.clone(); }
        }

    Good:
        #- aten/src/ATen/native/native_functions.yaml
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CUDA: glow
          autogen: glow.out
        #- aten/src/ATen/native/cuda/Glow.cu
        namespace at::native {
        Tensor glow(const Tensor& self) { return self.clone(); }
        }
    """
    return _differences(file, Fault.OTHER_LIBRARY)


KERNEL_RULES = (missing_kernel, kernel_mismatch, missing_kernel_overload, kernel_in_other_library)


def _index_for(file: File[NativeAnalysis]) -> CppIndex | None:
    return file.workspace.sources.index(roots_for(file.path, file.workspace))


def _survey(file: File[NativeAnalysis], index: CppIndex) -> Survey:
    from oplens.dialects.native.kernels.missing import Survey

    path, files = file.path, file.workspace.files
    return files.derived(("kernel survey", path), lambda: Survey(path, index, files), basis=index)


def _differences(file: File[NativeAnalysis], fault: Fault) -> Iterator[Finding]:
    if (index := _index_for(file)) is None:
        return
    from oplens.dialects.native.kernels.differing import Differences

    for each in Differences(file, index):
        if each.fault is fault and (
            each.is_sure or _survey(file, index).has_sources_of(each.home, file.analysis)
        ):
            yield each.finding
