"""An entry's InferMeta and kernels must exist in the C++, and take what the entry gives."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from oplens.engine.lint.findings import Finding
from oplens.engine.lint.rules import WARNING, rule

if TYPE_CHECKING:
    from oplens.dialects.paddle.served import Served


@rule("PD060", "missing-infer-meta", WARNING)
def missing_infer_meta(served: Served) -> Iterator[Finding]:
    """No C++ source defines the function that `infer_meta.func` names.

    The generators copy the name into a call, so it fails only when Paddle is compiled or linked.
    The rule is silent without sources in paddle/phi/infermeta, and where a macro might define it.

    Bad:
        #- phi/ops/yaml/ops.yaml
        - op : glow
          args : (Tensor x, float gain)
          output : Tensor
          infer_meta :
            func : GlowInferMta
                   ^^^^^^^^^^^^
          kernel :
            func : glow
        #- phi/infermeta/unary.h
        namespace phi {
        void GlowInferMeta(const MetaTensor& x, float gain, MetaTensor* out) {}
        }

    Good:
        #- phi/ops/yaml/ops.yaml
        - op : glow
          args : (Tensor x, float gain)
          output : Tensor
          infer_meta :
            func : GlowInferMeta
          kernel :
            func : glow
        #- phi/infermeta/unary.h
        namespace phi {
        void GlowInferMeta(const MetaTensor& x, float gain, MetaTensor* out) {}
        }
    """
    return served.missing_infer_meta()


@rule("PD061", "unregistered-kernel", WARNING)
def unregistered_kernel(served: Served) -> Iterator[Finding]:
    """No backend registers a kernel that `kernel.func` names.

    Kernels are looked up by name, so Paddle builds, and the operator fails when it is run.

    The rule is silent where no kernel at all is registered, and where another macro might register
    the name. An entry without a C++ API may have its kernel in a plugin, and one with `composite`
    may need none; for those, only a name that is one slip from a registered one is reported.

    Bad:
        #- phi/ops/yaml/ops.yaml
        - op : glow
          args : (Tensor x, float gain)
          output : Tensor
          infer_meta :
            func : GlowInferMeta
          kernel :
            func : glwo
                   ^^^^
        #- phi/kernels/cpu/glow_kernel.cc
        PD_REGISTER_KERNEL(glow, CPU, ALL_LAYOUT, phi::GlowKernel, float) {}

    Good:
        #- phi/ops/yaml/ops.yaml
        - op : glow
          args : (Tensor x, float gain)
          output : Tensor
          infer_meta :
            func : GlowInferMeta
          kernel :
            func : glow
        #- phi/kernels/cpu/glow_kernel.cc
        PD_REGISTER_KERNEL(glow, CPU, ALL_LAYOUT, phi::GlowKernel, float) {}
    """
    return served.unregistered_kernels()


@rule("PD062", "infer-meta-differs", WARNING)
def infer_meta_differs(served: Served) -> Iterator[Finding]:
    """The InferMeta cannot be called with the entry's arguments, or differs from its declaration.

    It is given the arguments in `infer_meta.param`, or all of them, and then the outputs. Implicit
    conversions, default values and a last `MetaConfig` are allowed for. A fix rewrites the C++,
    unless the function's name suggests that it is shared with other operators.

    Bad:
        #- phi/ops/yaml/ops.yaml
        - op : glow
          args : (Tensor x, float gain)
          output : Tensor
          infer_meta :
            func : GlowInferMeta
                   ^^^^^^^^^^^^^
          kernel :
            func : glow
        #- phi/infermeta/unary.h
        namespace phi {
        void GlowInferMeta(const MetaTensor& x, MetaTensor* out) {}
        }

    Good:
        #- phi/ops/yaml/ops.yaml
        - op : glow
          args : (Tensor x, float gain)
          output : Tensor
          infer_meta :
            func : GlowInferMeta
          kernel :
            func : glow
        #- phi/infermeta/unary.h
        namespace phi {
        void GlowInferMeta(const MetaTensor& x, double gain, MetaTensor* out) {}
        }
    """
    return served.differing_infer_meta()


@rule("PD063", "paddle-kernel-differs", WARNING)
def paddle_kernel_differs(served: Served) -> Iterator[Finding]:
    """A registered kernel does not take the parameters that the entry gives.

    It is given the device context, the arguments in `kernel.param` or all of them, and then the
    outputs. The C++ API calls it through a cast pointer, so the compiler sees no difference and
    nothing is converted: the kernel reads garbage. Every backend's registration is followed.

    Bad:
        #- phi/ops/yaml/ops.yaml
        - op : glow
          args : (Tensor x, float gain)
          output : Tensor
          infer_meta :
            func : GlowInferMeta
          kernel :
            func : glow
                   ^^^^
        #- phi/kernels/cpu/glow_kernel.cc
        namespace phi {
        template <typename T, typename Context>
        void GlowKernel(const Context& ctx, const DenseTensor& x, double gain, DenseTensor* out) {}
        }
        PD_REGISTER_KERNEL(glow, CPU, ALL_LAYOUT, phi::GlowKernel, float) {}

    Good:
        #- phi/ops/yaml/ops.yaml
        - op : glow
          args : (Tensor x, float gain)
          output : Tensor
          infer_meta :
            func : GlowInferMeta
          kernel :
            func : glow
        #- phi/kernels/cpu/glow_kernel.cc
        namespace phi {
        template <typename T, typename Context>
        void GlowKernel(const Context& ctx, const DenseTensor& x, float gain, DenseTensor* out) {}
        }
        PD_REGISTER_KERNEL(glow, CPU, ALL_LAYOUT, phi::GlowKernel, float) {}
    """
    return served.differing_kernels()


@rule("PD064", "infer-meta-not-included", WARNING)
def infer_meta_not_included(served: Served) -> Iterator[Finding]:
    """No header that the generated source includes declares the InferMeta.

    Each generator includes a fixed list of the headers in paddle/phi/infermeta. That of the forward
    API lacks backward.h, for example. The list is read from the checkout's generator.

    Bad:
        #- phi/ops/yaml/ops.yaml
        - op : glow
          args : (Tensor x, float gain)
          output : Tensor
          infer_meta :
            func : GlowInferMeta
                   ^^^^^^^^^^^^^
          kernel :
            func : glow
        #- phi/infermeta/backward.h
        namespace phi {
        void GlowInferMeta(const MetaTensor& x, float gain, MetaTensor* out) {}
        }

    Good:
        #- phi/ops/yaml/ops.yaml
        - op : glow
          args : (Tensor x, float gain)
          output : Tensor
          infer_meta :
            func : GlowInferMeta
          kernel :
            func : glow
        #- phi/infermeta/unary.h
        namespace phi {
        void GlowInferMeta(const MetaTensor& x, float gain, MetaTensor* out) {}
        }
    """
    return served.infer_meta_out_of_sight()
