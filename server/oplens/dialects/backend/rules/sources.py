"""A backend's list against its C++. Silent unless the backend's own sources are at hand."""

from collections import Counter
from collections.abc import Iterator

from oplens.dialects.backend.kernels import (
    Kernels,
    Overloads,
    kernel_name,
    kernel_signature,
    other_form,
)
from oplens.engine.lint.findings import Finding
from oplens.engine.lint.rules import ERROR, WARNING, rule
from oplens.pytorch.kernels.nearest import Names
from oplens.pytorch.lookup import operator_named
from oplens_grammar.aten.backend import Listed
from oplens_grammar.tokens import quoted

_MOST_GUESSES = 12


@rule("BK040", "undefined-backend-kernel", ERROR)
def undefined_backend_kernel(kernels: Kernels) -> Iterator[Finding]:
    """The backend's C++ does not define the kernel of a listed operator.

    The generator refuses this when it is given `--impl-path`; otherwise linking fails. The kernel
    is `<class>::<name>`, with `_out` for an out overload and then `_symint` if it is under
    `symint`. Each overload needs its own definition. Those under `full_codegen` need none.
    In an editor, a fix writes a stub.

    The rule is silent where the sources seem to be another project's: they lack more than ten of
    the kernels, and define under a fifth. Definitions in a folder of tests do not count.

    Bad:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow, shimmer]
                          ^^^^^^^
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
    if index is None or not kernels.defined:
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
            method = signature and signature._replace(scope=subject.file.class_name)
            wanted = method.declaration(qualified=True) if method else overloads.name
            # Unlike `quoted`, this keeps a long signature whole, so that it can be copied.
            spelt = f"`{wanted}`" if wanted.isprintable() else quoted(wanted)
            repairs, remark = subject.removal(listed, "Remove it from the list"), hint
            if other := _defined_in_other_form(kernels, overloads, listed):
                is_listed = listed.name in subject.file.symint
                change = "remove it from `symint`" if is_listed else "list it under `symint` too"
                remark = f" (for {quoted(other)}, {change})"
                repairs = subject.symint_change(listed) + repairs
            message = f"the backend's C++ has no kernel for {quoted(listed.name)}{remark}"
            yield Finding(subject.at(listed), f"{message}; define {spelt}", (), repairs)


@rule("BK041", "surplus-backend-kernel", WARNING)
def surplus_backend_kernel(kernels: Kernels) -> Iterator[Finding]:
    """A C++ file defines more overloads of a kernel than the backend lists.

    The generated class declares only the listed ones, and `--impl-path` demands equal counts.

    Bad:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow]
                    ^^^^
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
    # A misspelt name may be the overload that is not listed.
    if subject.registered - subject.operators.keys():
        return
    generated = Counter(kernel_name(subject.file, op) for _, op in subject.known("full_codegen"))
    for name, listed, definitions in kernels.overloads.values():
        for path, count in Counter(each.path for each in definitions if not each.through).items():
            if count > len(listed) + generated[name] and not _is_miscounted(kernels, name):
                message = (
                    f"{quoted(path.name)} defines {quoted(name)} {count} times, but this file lists"
                    f" only {len(listed)} of its overloads"
                )
                yield Finding(subject.at(listed[0]), message)


def _defined_in_other_form(kernels: Kernels, overloads: Overloads, listed: Listed) -> str | None:
    """The name of a spare function that would be the kernel if the `symint` list changed."""
    other = other_form(kernels.subject.file, kernels.subject.operators[listed.name])
    if other is None or kernels.comparison is None:
        return None
    rivals = kernels.overloads.get(other.name)
    taken = kernels.matched(rivals).values() if rivals else ()
    for each in kernels.defined.get(other.name, ()):
        function = kernels.comparison.function(each)
        is_alone = len(overloads.listed) == 1
        fits = is_alone or function is None or kernels.may_define(function, other)
        if fits and each not in taken:
            return other.name
    return None


def _is_miscounted(kernels: Kernels, name: str) -> bool:
    """Whether a spare definition is the kernel that BK040 misses under the name's other form."""
    other = name.removesuffix("_symint") if name.endswith("_symint") else f"{name}_symint"
    overloads = kernels.overloads.get(other)
    return overloads is not None and any(
        _defined_in_other_form(kernels, overloads, each)
        for each in overloads.listed
        if each.name not in kernels.matched(overloads)
    )


def _hint(kernels: Kernels, overloads: Overloads) -> str:
    name = overloads.name
    unclaimed = kernels.defined.keys() - kernels.overloads.keys()
    if overloads.definitions:
        return f" ({len(overloads.definitions)} of {len(overloads.listed)} overloads are defined)"
    # A function that is named after an operator is that operator's kernel, listed or not.
    native, slips = kernels.subject.native, Names(unclaimed).slips(name)
    stems = {each: each.removesuffix("_symint").removesuffix("_out") for each in slips}
    guess = next((each for each in slips if native and not operator_named(native, stems[each])), "")
    return f" (is {quoted(guess)} meant to be it?)" if guess else ""
