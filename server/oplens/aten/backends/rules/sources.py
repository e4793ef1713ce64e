"""A backend's list against its C++. Silent unless the sources define some kernel of its class."""

from collections import Counter
from collections.abc import Iterator

from oplens.aten.backends.kernels import Kernels, Overloads, kernel_name, kernel_signature
from oplens.engine.checks import ERROR, WARNING, Finding, rule
from oplens.engine.spelling import closest
from oplens_grammar.aten.backend import REGISTERING
from oplens_grammar.tokens import quoted

_MOST_GUESSES = 12


@rule("BK040", "undefined-backend-kernel", ERROR)
def undefined_backend_kernel(kernels: Kernels) -> Iterator[Finding]:
    """The backend's C++ does not define the kernel of a listed operator.

    The generator refuses this when it is given `--impl-path`; otherwise linking fails. The kernel
    is `<class>::<name>`, with `_out` for an out overload and then `_symint` if it is under
    `symint`. Each overload needs its own definition. Those under `full_codegen` need none.

    Bad:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow, shimmer]
        #- native_functions.yaml
        - func: glow(Tensor self) -> bool

        - func: shimmer(Tensor self) -> bool
        #- kernels.cpp
        bool XLANativeFunctions::glow(const at::Tensor& self) { return true; }

    Good:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow]
        #- native_functions.yaml
        - func: glow(Tensor self) -> bool

        - func: shimmer(Tensor self) -> bool
        #- kernels.cpp
        bool XLANativeFunctions::glow(const at::Tensor& self) { return true; }
    """
    subject, index = kernels.subject, kernels.index
    if index is None or not kernels.defined or subject.file.block.parsed.salvaged:
        return
    short = (
        each
        for each in kernels.overloads.values()
        if len(each.definitions) < len(each.listed) and not index.might_define(each.name)
    )
    for count, overloads in enumerate(short):
        matched = kernels.matched(overloads)
        hint = _hint(kernels, overloads) if count < _MOST_GUESSES else ""
        for listed in (each for each in overloads.listed if each.name not in matched):
            signature = kernel_signature(subject.file, subject.operators[listed.name])
            wanted = signature.declaration(qualified=True) if signature else overloads.name
            # Unlike `quoted`, this keeps a long signature whole, so that it can be copied.
            spelt = f"`{wanted}`" if wanted.isprintable() else quoted(wanted)
            message = f"the backend's C++ has no kernel for {quoted(listed.name)}{hint}"
            repairs = subject.removal(listed, "Remove it from the list")
            yield Finding(subject.at(listed), f"{message}; define {spelt}", (), repairs)


@rule("BK041", "surplus-backend-kernel", WARNING)
def surplus_backend_kernel(kernels: Kernels) -> Iterator[Finding]:
    """A C++ file defines more overloads of a kernel than the backend lists.

    The generated class declares only the listed ones, and `--impl-path` demands equal counts.

    Bad:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow]
        #- native_functions.yaml
        - func: glow(Tensor self) -> bool

        - func: glow.dim(Tensor self, int dim) -> bool
        #- kernels.cpp
        bool XLANativeFunctions::glow(const at::Tensor& self) { return true; }
        bool XLANativeFunctions::glow(const at::Tensor& self, int64_t dim) { return true; }

    Good:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow, glow.dim]
        #- native_functions.yaml
        - func: glow(Tensor self) -> bool

        - func: glow.dim(Tensor self, int dim) -> bool
        #- kernels.cpp
        bool XLANativeFunctions::glow(const at::Tensor& self) { return true; }
        bool XLANativeFunctions::glow(const at::Tensor& self, int64_t dim) { return true; }
    """
    subject = kernels.subject
    if not kernels.defined or subject.file.block.parsed.salvaged:
        return
    # A misspelt name may be the overload that is not listed.
    if any(each.name not in subject.operators for each in subject.file.under(*REGISTERING)):
        return
    generated = Counter(kernel_name(subject.file, op) for _, op in subject.known("full_codegen"))
    for name, listed, definitions in kernels.overloads.values():
        for path, count in Counter(each.path for each in definitions if not each.through).items():
            if count > len(listed) + generated[name]:
                message = (
                    f"{quoted(path.name)} defines {quoted(name)} {count} times, but this file lists"
                    f" only {len(listed)} of its overloads"
                )
                yield Finding(subject.at(listed[0]), message)


def _hint(kernels: Kernels, overloads: Overloads) -> str:
    name = overloads.name
    unclaimed = kernels.defined.keys() - kernels.overloads.keys()
    if f"{name}_symint" in unclaimed:
        return f" (for {quoted(name + '_symint')}, list it under `symint` too)"
    if overloads.definitions:
        return f" ({len(overloads.definitions)} of {len(overloads.listed)} overloads are defined)"
    guess = closest(name, unclaimed)
    return f" (is {quoted(guess)} meant to be it?)" if guess else ""
