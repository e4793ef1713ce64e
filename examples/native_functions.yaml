# Invented operators, one family of each common kind.

# A composite: written in terms of other operators, so it needs no dispatch table.
- func: glow(Tensor self, float gain=1.0) -> Tensor
  variants: function, method

# A kernel for each backend. torchgen writes the out variant.
- func: shimmer(Tensor self, int[2] radius=1, *, bool wrap=False) -> Tensor
  dispatch:
    CPU: shimmer_cpu
    CUDA: shimmer_cuda
  autogen: shimmer.out

# A structured trio: one kernel serves the functional, in-place and out variants.
- func: tint(Tensor self, Scalar hue) -> Tensor
  structured_delegate: tint.out
  variants: function, method
  tags: pointwise

- func: tint_(Tensor(a!) self, Scalar hue) -> Tensor(a!)
  structured_delegate: tint.out
  variants: method
  tags: pointwise

- func: tint.out(Tensor self, Scalar hue, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  structured_inherits: TensorIteratorBase
  dispatch:
    CPU, CUDA: tint_out
  tags: pointwise

# A view, and the copy that stands in for it under functionalization.
- func: mirror(Tensor(a) self, int dim) -> Tensor(a)
  variants: function, method
  dispatch:
    CompositeExplicitAutograd: mirror

- func: mirror_copy(Tensor self, int dim) -> Tensor
  dispatch:
    CompositeExplicitAutogradNonFunctional: mirror_copy
  tags: view_copy
  autogen: mirror_copy.out

# A factory: it takes no tensor, so its options choose the backend.
- func: halo(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  dispatch:
    CompositeExplicitAutograd: halo
  autogen: halo.out
