"""A backend's list against its C++. Silent unless the backend's own sources are at hand."""

from collections import Counter
from collections.abc import Iterator
from itertools import filterfalse

from oplens.dialects.backend.kernels import (
    Kernels,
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
    if not kernels.defined:
        return
    subject, defined = kernels.subject, kernels.defined
    short = (name for name, it in kernels.wanted.items() if len(defined.get(name, ())) < len(it))
    for count, name in enumerate(filterfalse(kernels.index.might_define, short)):
        hint = _hint(kernels, name) if count < _MOST_GUESSES else ""
        for listed in _unmatched(kernels, name):
            signature = kernel_signature(subject.file, subject.operators[listed.name])
            method = signature and signature._replace(scope=subject.file.class_name)
            wanted = method.declaration(qualified=True) if method else name
            # Unlike `quoted`, this keeps a long signature whole, so that it can be copied.
            spelt = f"`{wanted}`" if wanted.isprintable() else quoted(wanted)
            repairs, remark = subject.removal(listed, "Remove it from the list"), hint
            if other := _defined_in_other_form(kernels, name, listed):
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
    for name, listed in kernels.wanted.items():
        definitions = kernels.defined.get(name, ())
        for path, count in Counter(each.path for each in definitions if not each.through).items():
            if count > len(listed) + generated[name] and not _is_miscounted(kernels, name):
                message = (
                    f"{quoted(path.name)} defines {quoted(name)} {count} times, but this file lists"
                    f" only {len(listed)} of its overloads"
                )
                yield Finding(subject.at(listed[0]), message)


def _unmatched(kernels: Kernels, name: str) -> list[Listed]:
    return [each for each in kernels.wanted.get(name, ()) if each.name not in kernels.matched(name)]


def _defined_in_other_form(kernels: Kernels, name: str, listed: Listed) -> str | None:
    """The name of a spare function that would be the kernel if the `symint` list changed."""
    other = other_form(kernels.subject.file, kernels.subject.operators[listed.name])
    if other is None:
        return None
    taken, is_alone = kernels.matched(other.name).values(), len(kernels.wanted[name]) == 1
    for each in kernels.defined.get(other.name, ()):
        function = kernels.comparison.function(each)
        fits = is_alone or function is None or not kernels.comparison.mismatch(function, [other])
        if fits and each not in taken:
            return other.name
    return None


def _is_miscounted(kernels: Kernels, name: str) -> bool:
    """Whether a spare definition is the kernel that BK040 misses under the name's other form."""
    other = name.removesuffix("_symint") if name.endswith("_symint") else f"{name}_symint"
    return any(_defined_in_other_form(kernels, other, each) for each in _unmatched(kernels, other))


def _hint(kernels: Kernels, name: str) -> str:
    unclaimed = kernels.defined.keys() - kernels.wanted.keys()
    if definitions := kernels.defined.get(name):
        return f" ({len(definitions)} of {len(kernels.wanted[name])} overloads are defined)"
    # A function that is named after an operator is that operator's kernel, listed or not.
    native, slips = kernels.subject.native, Names(unclaimed).slips(name)
    stems = {each: each.removesuffix("_symint").removesuffix("_out") for each in slips}
    guess = next((each for each in slips if native and not operator_named(native, stems[each])), "")
    return f" (is {quoted(guess)} meant to be it?)" if guess else ""
