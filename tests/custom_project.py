"""A small project of custom operators, with each part in a file of its own."""

REGISTRATIONS = """\
// é😀
#include "kernels.h"
TORCH_LIBRARY(lamp, m) {
  m.def("glow(Tensor image, float gain=1.5) -> Tensor");
  m.def(
      "dim.out(Tensor image, *, "
      "Tensor(a!) out) -> Tensor(a!)");
}
TORCH_LIBRARY_IMPL(lamp, CPU, m) {
  m.impl("glow", &glow_cpu);
}
"""
FAKES = """\
import torch

# é😀
@torch.library.register_fake("lamp::glow")
def glow_fake(image, gain=1.5):
    return torch.empty_like(image)
"""
PROJECT = {
    "pyproject.toml": "",
    "csrc/ops.cpp": REGISTRATIONS,
    "csrc/kernels.h": "at::Tensor glow_cpu(const at::Tensor& image, double gain);\n",
    "csrc/cpu/glow.cpp": (
        "at::Tensor glow_cpu(const at::Tensor& image, double gain) { return image * gain; }\n"
    ),
    "lamp/fakes.py": FAKES,
    "lamp/model.py": "import torch\n\nlit = torch.ops.lamp.glow(image)\n",
}
