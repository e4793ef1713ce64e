"""A small Paddle checkout of invented operators."""

YAML = "paddle/phi/ops/yaml/"
OPS, BACKWARD = YAML + "ops.yaml", YAML + "backward.yaml"
INFERMETA, KERNELS = "paddle/phi/infermeta/", "paddle/phi/kernels/"

_GLOW = "const DenseTensor& x,\n    int lvl,\n    int width,\n    DenseTensor* out"
_GRAD = "const DenseTensor& x, const DenseTensor& dy, int lvl, int width, DenseTensor* dx"
_DOUBLE = "const DenseTensor& x, const DenseTensor& ddx, int lvl, int width, DenseTensor* ddy"
_SHAPES = (
    "void GlowInferMeta(const MetaTensor& x, int level, int width, MetaTensor* out",
    "void UnchangedInferMeta(const MetaTensor& x, MetaTensor* out",
)


def _template(name, parameters):
    head = "template <typename T, typename Context>"
    return f"{head}\nvoid {name}(const Context& ctx, {parameters})"


def _kernel(kernel, name, parameters, backend="CPU"):
    return (
        f"namespace phi {{\n{_template(name, parameters)} {{}}\n}}\n"
        f"PD_REGISTER_KERNEL({kernel}, {backend}, ALL_LAYOUT, phi::{name}, float) {{}}\n"
    )


def _in_phi(*lines):
    return "namespace phi {\n\n" + "\n\n".join(lines) + "\n\n}  // namespace phi\n"


FILES = {
    OPS: """\
- op : glow
  args : (Tensor x, int level = 1, int width = 2)  # é
  output : Tensor(out)
  infer_meta :
    func : GlowInferMeta
  kernel :
    func : glow
  backward : glow_grad

- op : halo
  args : (Tensor x)
  output : Tensor(out)
  infer_meta :
    func : UnchangedInferMeta
  kernel :
    func : halo
""",
    BACKWARD: """\
- backward_op : glow_double_grad
  forward : glow_grad (Tensor x, Tensor grad_out, int lvl, int width) -> Tensor(grad_x)
  args : (Tensor x, Tensor grad_x_grad, int lvl, int width)
  output : Tensor(grad_out_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [x]
  kernel :
    func : glow_double_grad
    param : [x, grad_x_grad, lvl, width]

- backward_op : glow_grad
  forward : glow (Tensor x, int level, int width) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, int level, int width)
  output : Tensor(x_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [x]
  kernel :
    func : glow_grad
  backward : glow_double_grad
""",
    YAML + "fused_ops.yaml": "[]\n",
    INFERMETA + "unary.h": "#pragma once\n\n"
    + '#include "paddle/phi/core/meta_tensor.h"\n\n'
    + _in_phi(_SHAPES[0] + ", MetaConfig config = MetaConfig());", _SHAPES[1] + ");"),
    INFERMETA + "unary.cc": '#include "paddle/phi/infermeta/unary.h"\n\n'
    + _in_phi(_SHAPES[0] + ", MetaConfig config) {}", _SHAPES[1] + ") {}"),
    KERNELS + "glow_kernel.h": _in_phi(_template("GlowKernel", _GLOW) + ";"),
    KERNELS + "cpu/glow_kernel.cc": _kernel("glow", "GlowKernel", _GLOW),
    KERNELS + "gpu/glow_kernel.cu": _kernel("glow", "GlowKernel", _GLOW, "GPU"),
    KERNELS + "cpu/glow_grad_kernel.cc": _kernel("glow_grad", "GlowGradKernel", _GRAD)
    + _kernel("glow_double_grad", "GlowDoubleGradKernel", _DOUBLE),
    KERNELS + "cpu/halo_kernel.cc": _kernel(
        "halo", "HaloKernel", "const DenseTensor& x, DenseTensor* out"
    )
    + "void Shine() {\n  phi::GlowKernel<float>(ctx, x, 1, 2, &out);\n}\n",
}
