"""The methods of a backend's kernel class against those that the generator declares."""

from collections.abc import Iterator
from pathlib import Path

from oplens.dialects.backend.kernels import Kernels, other_form
from oplens.engine.lint.diagnostics import Edit, Expected
from oplens.engine.lint.findings import Finding
from oplens.engine.lint.rules import WARNING, rule
from oplens.engine.sources.compared import compared_for
from oplens.engine.sources.comparison import Mismatch
from oplens.engine.sources.rewriting import mismatch_finding
from oplens.pytorch.cpp_vocabulary import ATEN_TYPES
from oplens_grammar.aten.backend import Listed
from oplens_grammar.tokens import quoted


@rule("BK042", "backend-kernel-differs", WARNING)
def backend_kernel_differs(kernels: Kernels) -> Iterator[Finding]:
    """A kernel's parameters, return type or namespace are not those that its class declares.

    The generated class gives each kernel the dispatcher's signature, so the definition does not
    compile. A `SymInt` stays one only if the operator is under `symint`. Where that is the whole
    difference, a fix changes the list and renames the kernel. Another fix rewrites the C++.

    A backend follows one release of PyTorch. If its operators come from outside the project, the
    message says so; name the right release's file with `--aten`.

    Bad:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow]
                    ^^^^
        #- native_functions.yaml
        - func: glow(Tensor self, int level) -> bool
        #- kernels.cpp
        bool XLANativeFunctions::glow(const at::Tensor& self, int level) { return true; }

    Good:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow]
        #- native_functions.yaml
        - func: glow(Tensor self, int level) -> bool
        #- kernels.cpp
        bool XLANativeFunctions::glow(const at::Tensor& self, int64_t level) { return true; }
    """
    subject = kernels.subject
    if not (kernels.defined and subject.file.namespace):
        return
    strays: dict[tuple[Path, str], list[tuple[Listed, Mismatch]]] = {}
    for listed, mismatches in _differing(kernels):
        first = mismatches[0]
        if first.is_misplaced and not first.function.header.is_static:
            home = first.function.definition.path, first.reason
            strays.setdefault(home, []).append((listed, first))
        else:
            yield _finding(kernels, listed, mismatches)
    # A wrong namespace is one fault, however many kernels stand in it.
    for (listed, first), *others in strays.values():
        if others:
            kernel = f"the kernel {quoted(first.signature.name)}, like {len(others)} more,"
            yield mismatch_finding(subject.at_value("cpp_namespace"), kernel, [first])
        else:
            yield _finding(kernels, listed, [first])


def _differing(kernels: Kernels) -> Iterator[tuple[Listed, list[Mismatch]]]:
    """Which kernel names have a definition that differs is kept across edits of YAML and C++."""
    compared = compared_for(kernels.path, kernels.workspace, kernels.index, ATEN_TYPES)
    bases = {
        name: (kernels.defined.get(name), [kernels.signature(each.name) for each in listed])
        for name, listed in kernels.wanted.items()
    }

    def verdict(name: str) -> tuple[object, bool] | None:
        compared.definitions(name)
        mismatches = (kernels.mismatches(name, each.name) for each in kernels.wanted.get(name, ()))
        return (bases[name], any(mismatches)) if name in bases else None

    known = {name: basis for name, (basis, _) in compared.results.items()}
    changed = [name for name in bases | known if bases.get(name) != known.get(name)]
    compared.follow(kernels.index, verdict, affected=lambda _: changed)
    compared.comparison.consulted.update(kernels.comparison.consulted)
    for name, operators in kernels.wanted.items():
        _, differs = compared.results[name]
        for listed in operators if differs else ():
            if mismatches := kernels.mismatches(name, listed.name):
                yield listed, mismatches


def _finding(kernels: Kernels, listed: Listed, mismatches: list[Mismatch]) -> Finding:
    subject, first = kernels.subject, mismatches[0]
    kernel = f"the kernel {quoted(first.signature.name)}"
    finding = mismatch_finding(subject.at(listed), kernel, mismatches)
    if first.is_misplaced:
        return finding
    other = other_form(subject.file, subject.operators[listed.name])
    if not other or any(kernels.comparison.mismatch(it.function, [other]) for it in mismatches):
        return kernels.citing_release(finding, listed)
    if listed.name in subject.file.symint:
        advice = f"takes plain integers; remove {quoted(listed.name)} from `symint`"
    else:
        advice = f"has the `SymInt` form; list {quoted(listed.name)} under `symint` too"
    message = f"{kernel} {advice}, and name the kernel {quoted(other.name)}"
    definitions = [each.function.definition for each in mismatches]
    if any(each.through for each in definitions):
        return finding._replace(message=message)
    expects = tuple(Expected(each.location, each.name) for each in definitions)
    renames = tuple(Edit(each.span, other.name, each.path) for each in definitions)
    repairs = tuple(
        each._replace(
            title=f"{each.title}, and rename the kernel", in_other_files=renames, expects=expects
        )
        for each in subject.symint_change(listed)
    )
    return finding._replace(message=message, repairs=repairs + finding.repairs)
