# Gradients for the operators in native_functions.yaml. `glow` is a composite, and needs none.

- name: shimmer(Tensor self, int[2] radius=1, *, bool wrap=False) -> Tensor
  self: at::shimmer(grad, radius, wrap)
  result: auto_linear

# `tint_` borrows this entry.
- name: tint(Tensor self, Scalar hue) -> Tensor
  self: grad * hue.conj()
  result: auto_element_wise

# `mirror_copy` borrows this entry.
- name: mirror(Tensor(a) self, int dim) -> Tensor(a)
  self: grad.mirror(dim)
  result: auto_linear
