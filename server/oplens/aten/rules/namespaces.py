"""The namespaces of operators and of their kernels."""

from collections.abc import Iterator

from oplens.aten.grouping import Family
from oplens.engine.checks import ERROR, Finding, rule
from oplens_grammar.tokens import quoted

_TOO_DEEP = "a kernel can have at most two levels of namespace"


@rule("NF517", "variants-in-different-namespaces", ERROR, when="namespace", breaks="family")
def variants_in_different_namespaces(family: Family) -> Iterator[Finding]:
    """The variants of one operator are in different namespaces.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor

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
            CUDA: glow_cuda

    Good:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: lamp::glow_cpu
            CUDA: lamp::glow_cuda
    """
    for group in family.sound_groups():
        for operator in group:
            lines = () if operator.source else operator.entry.dispatch
            if deep := [
                line.kernel for line in lines if line.kernel and line.kernel.value.count("::") > 3
            ]:
                yield Finding(operator.at(deep[0]), _TOO_DEEP)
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
