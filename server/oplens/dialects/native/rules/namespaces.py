"""The namespaces of operators and of their kernels."""

from collections.abc import Iterator

from oplens.engine.lint.findings import Finding
from oplens.engine.lint.rules import ERROR, rule
from oplens.pytorch.grouping import Family
from oplens.pytorch.profiles import behaviours
from oplens_grammar.tokens import quoted

_TOO_DEEP = "a kernel can have at most two levels of namespace"


@rule("NF517", "variants-in-different-namespaces", ERROR, when="namespace", breaks="family")
def variants_in_different_namespaces(family: Family) -> Iterator[Finding]:
    """The variants of one operator are in different namespaces.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor
                      ^^^^

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)

    Good:
        - func: lamp::glow(Tensor self) -> Tensor

        - func: lamp::glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
    """
    for group in family.sound_groups():
        first, *others = sorted(group.written, key=lambda each: each.schema.namespace != "aten")
        odd = [each for each in others if each.schema.namespace != first.schema.namespace]
        if odd and group.complete:
            message = (
                f"{quoted(first.name)} is in {quoted(first.schema.namespace)}, so this must be"
            )
            yield Finding(odd[0].at_name, message, ((first.at_name, "the other variant"),))


@rule("NF518", "kernel-namespaces", ERROR, when="namespace")
def kernel_namespaces(family: Family) -> Iterator[Finding]:
    """An operator's kernels are in different namespaces, or in one that is nested too deeply.

    A kernel written `lamp::glow` is `lamp::native::glow`, and a plain one is in `at::native`.
    At most two levels can be written.

    Bad:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: lamp::glow_cpu
                 ^^^^^^^^^^^^^^
            CUDA: glow_cuda

    Good:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: lamp::glow_cpu
            CUDA: lamp::glow_cuda
    """
    features = family.profile.behaviours
    most = 3 if behaviours.NESTED_KERNEL_NAMESPACES in features else 2
    if behaviours.NAMESPACES not in features:
        return
    for group in family.sound_groups():
        for operator in group:
            lines = () if operator.source else operator.entry.dispatch
            names = filter(None, (line.kernel for line in lines))
            if deep := next((each for each in names if each.value.count("::") > most), None):
                yield Finding(operator.at(deep), _TOO_DEEP)
                continue
            # Of a complete group, torchgen takes the namespace from the out overload alone.
            decides = operator is group.out or not group.complete
            kernels = list(operator.kernels.values())
            for kernel in sorted(kernels, key=lambda each: "::" not in each.qualified):
                levels = kernel.namespace.replace("::native", "").count("::") + 1
                if decides and levels > 2:
                    message = _TOO_DEEP
                elif decides and any(each.namespace != kernel.namespace for each in kernels):
                    message = "all kernels of an operator must be in the same namespace"
                else:
                    continue
                yield Finding(
                    operator.at(kernel.written) if kernel.written else operator.at_name, message
                )
                break
