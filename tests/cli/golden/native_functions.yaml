# Wrong on purpose.
- func: glow(Tensor self) -> Tensor
  dispatch:
    CPUU: glow_cpu

- func: shimmer(Tensor self, int dim, int dim) -> Tensor

- func: flicker(Tensor self) -> Tensor

- func: flicker(Tensor self, int times) -> Tensor
