# Four typical mistakes. torchgen stops at the first; oplens reports them all.

- func: glow(Tensor self, double gain) -> Tensor
  variants: function, method

- func: shimmer(Tensor self) -> Tensor
  dispatch:
    CPU: shimmer_cpu
    Cuda: shimmer_cuda
  autogen: shimmer.out

- func: tint(Tensor self, int hue=0) -> Tensor

- func: tint.out(Tensor self, int hue=1, *, Tensor(a!) out) -> Tensor(a!)

- func: mirror(Tensor(a) self, int dim) -> Tensor(a)
  dispatch:
    CompositeExplicitAutograd: mirror
