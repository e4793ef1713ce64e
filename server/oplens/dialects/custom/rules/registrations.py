"""Kernels and fakes that do not fit a definition, and definitions that say too little."""

from __future__ import annotations

from collections.abc import Iterator

from oplens.dialects.custom import python_kernels
from oplens.dialects.custom.definitions import undefined_operators
from oplens.dialects.custom.subject import Subject
from oplens.dialects.custom.unmarked_writes import unmarked_writes
from oplens.engine.lint.findings import Finding
from oplens.engine.lint.rules import WARNING, rule


@rule("CU020", "python-kernel-parameter-count", WARNING)
def parameter_count(subject: Subject) -> Iterator[Finding]:
    """A Python kernel or fake takes too few arguments, or needs one that the schema lacks.

    PyTorch does not compare them, so the call raises a `TypeError`. If the missing argument has a
    default, only the calls that give it another value do. The names of positional parameters are
    free.

    Bad:
        torch.library.define("lamp::glow", "(Tensor bulb, int level) -> Tensor")
        @torch.library.register_fake("lamp::glow")
        def glow_fake(bulb):
            ^^^^^^^^^
            return torch.empty_like(bulb)

    Good:
        torch.library.define("lamp::glow", "(Tensor bulb, int level) -> Tensor")
        @torch.library.register_fake("lamp::glow")
        def glow_fake(bulb, level):
            return torch.empty_like(bulb)
    """
    for misfit in python_kernels.misfits(subject):
        yield from python_kernels.wrong_count(misfit)


@rule("CU021", "python-kernel-keyword", WARNING)
def keyword_differs(subject: Subject) -> Iterator[Finding]:
    """A Python kernel or fake has no parameter with the name of a keyword-only argument.

    The dispatcher passes the arguments after `*` by name, so the call raises a `TypeError`.

    Bad:
        torch.library.define("lamp::glow", "(Tensor bulb, *, int level) -> Tensor")
        @torch.library.register_fake("lamp::glow")
        def glow_fake(bulb, *, gain):
                               ^^^^
            return torch.empty_like(bulb)

    Good:
        torch.library.define("lamp::glow", "(Tensor bulb, *, int level) -> Tensor")
        @torch.library.register_fake("lamp::glow")
        def glow_fake(bulb, *, level):
            return torch.empty_like(bulb)
    """
    for misfit in python_kernels.misfits(subject):
        yield from python_kernels.wrong_keywords(misfit)


@rule("CU022", "python-kernel-lacks-default", WARNING)
def default_missing(subject: Subject) -> Iterator[Finding]:
    """A parameter of a Python kernel or fake has no default, though the schema gives it one.

    The dispatcher leaves out an argument that equals its default, even if the caller wrote it. The
    call then raises a `TypeError`.

    Bad:
        torch.library.define("lamp::glow", "(Tensor bulb, int level=1) -> Tensor")
        @torch.library.register_fake("lamp::glow")
        def glow_fake(bulb, level):
                            ^^^^^
            return torch.empty_like(bulb)

    Good:
        torch.library.define("lamp::glow", "(Tensor bulb, int level=1) -> Tensor")
        @torch.library.register_fake("lamp::glow")
        def glow_fake(bulb, level=1):
            return torch.empty_like(bulb)
    """
    for misfit in python_kernels.misfits(subject):
        yield from python_kernels.missing_defaults(misfit)


@rule("CU023", "kernel-without-definition", WARNING)
def kernel_without_definition(subject: Subject) -> Iterator[Finding]:
    """A kernel or a fake is registered for an operator that nothing defines.

    PyTorch accepts such a kernel and never calls it. For a fake, it raises at import.

    The rule looks only at namespaces in which the project defines operators. Where some definitions
    are computed, or the code allows for the operator's absence, it reports only a name that is one
    letter away from a defined one.

    Bad:
        #- lamp.cpp
        TORCH_LIBRARY(lamp, m) {
          m.def("glow(Tensor bulb) -> Tensor");
          m.impl("glwo", &glow);
                  ^^^^
        }

    Good:
        #- lamp.cpp
        TORCH_LIBRARY(lamp, m) {
          m.def("glow(Tensor bulb) -> Tensor");
          m.impl("glow", &glow);
        }
    """
    return undefined_operators(subject)


@rule("CU024", "operator-without-effect", WARNING)
def operator_without_effect(subject: Subject) -> Iterator[Finding]:
    """An operator returns nothing and marks nothing as written, but its kernel can write a tensor.

    `torch.compile` takes such a call for dead code and drops it. Mark each tensor that the kernel
    writes with `!`, or name it in `mutates_args`.

    A C++ kernel can write a tensor that it takes without `const`. A Python kernel can write one
    that it changes in place or hands on. If the operator is there for another side effect, take its
    tensors as `const Tensor&`, or add the comment `oplens: ignore[CU024]`.

    Bad:
        @torch.library.custom_op("lamp::dim", mutates_args=())
                                        ^^^
        def dim(bulb: torch.Tensor) -> None:
            bulb.zero_()

    Good:
        @torch.library.custom_op("lamp::dim", mutates_args=["bulb"])
        def dim(bulb: torch.Tensor) -> None:
            bulb.zero_()
    """
    return unmarked_writes(subject)
