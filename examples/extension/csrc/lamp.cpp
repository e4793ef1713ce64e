// Two operators with their CPU kernels. lamp/ops.py has their fakes, and a third operator.
#include <ATen/ATen.h>
#include <torch/library.h>

namespace lamp {

at::Tensor glow_cpu(const at::Tensor& image, double gain, bool clamp) {
  at::Tensor lit = image * gain;
  return clamp ? lit.clamp(0, 1) : lit;
}

void dim_cpu(at::Tensor& image, int64_t steps) {
  image.div_(steps + 1);
}

}  // namespace lamp

TORCH_LIBRARY(lamp, m) {
  m.def("glow(Tensor image, float gain=1.5, *, bool clamp=False) -> Tensor");
  m.def(
      "dim_(Tensor(a!) image, "
      "int steps) -> ()");
}

TORCH_LIBRARY_IMPL(lamp, CPU, m) {
  m.impl("glow", &lamp::glow_cpu);
  m.impl("dim_", TORCH_FN(lamp::dim_cpu));
}
