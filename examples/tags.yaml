# The tags that native_functions.yaml may use.

- tag: pointwise
  desc: Each element of the result depends on the matching elements of the inputs alone.

- tag: view_copy
  desc: Gives the values of a view, in memory of their own.

- tag: generated
  desc: Made by torchgen from an `autogen` line.

- tag: pt2_compliant_tag
  desc: Works under torch.compile. torchgen gives it to every ATen operator.

- tag: inplace
  desc: Writes to `self`. torchgen gives it to every in-place operator.

- tag: out
  desc: Writes to its out arguments. torchgen gives it to every out operator.
