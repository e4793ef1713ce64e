"""Decides which kernels are surely missing from their namespace, and words the warning."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from oplens.dialects.executorch.kernel_sources import KernelSources, Namesake, signature_if_any
from oplens.dialects.executorch.model import MOST_NAMESPACES, Binding, KernelFile
from oplens.engine.lint.diagnostics import Location
from oplens.engine.lint.findings import Finding, Place, replacement
from oplens.engine.sources.index import CppIndex
from oplens.engine.sources.missing import missing_finding, without_deleted
from oplens.engine.sources.ownership import has_nearly_all
from oplens.engine.spelling import is_slip
from oplens.engine.workspace.derived import derived
from oplens.pytorch.kernels.nearest import Names
from oplens.pytorch.operators import Kernel
from oplens_grammar.tokens import quoted

_EXECUTORCH, _ATEN = _STOCK = ("torch::executor::native", "at::native")
"""Any project may name kernels in these, which ExecuTorch or PyTorch defines."""
_MOST_GUESSES = 50
_MOST_NAMESPACES_NAMED = 3


def sound_kernels(file: KernelFile) -> Iterator[tuple[Binding, Kernel]]:
    """Those with a C++ name that the generator accepts, in entries without an error."""
    for binding in file.bindings:
        if not binding.faults:
            yield from ((binding, each) for each in binding.kernels if _is_sound(each))


def is_borrowable(sources: KernelSources, binding: Binding, kernel: Kernel) -> bool:
    """Whether ExecuTorch or PyTorch may define the kernel, outside these sources."""
    if kernel.namespace == _ATEN:
        return binding.entry.namespace == "aten" or not binding.setting.uses_kernels
    return kernel.namespace == _EXECUTORCH and not sources.checkout


def absences(file: KernelFile) -> Iterator[Finding]:
    return (without_deleted(each, file.workspace.files) for each in _absences(file))


def _absences(file: KernelFile) -> Iterator[Finding]:
    sources = KernelSources(file.path, file.workspace)
    index = sources.index
    if index is None:
        return
    named = [
        (binding, kernel)
        for binding in file.bindings
        for kernel in binding.kernels
        if kernel.written and _is_sound(kernel)
    ]
    lacking, present = [], []
    for binding, kernel in named:
        if any(each.may_be_in(kernel.namespace) for each in sources.namesakes(kernel.name)):
            present.append(kernel)
        elif _misspelt_as(sources, kernel) or not index.might_define(kernel.name):
            lacking.append((binding, kernel))
    if not lacking:
        return
    found = Counter(each.namespace for each in present if _site(sources, each.name, each))
    absent = Counter(kernel.namespace for _, kernel in lacking)
    used = {each.name for each in present}
    stems = {(kernel.name, _stem(binding)) for binding, kernel in named}
    for count, (binding, kernel) in enumerate(lacking):
        place, home = binding.at_kernel(kernel), kernel.namespace
        is_few = has_nearly_all(found[home], absent[home])
        is_owed = is_few and not is_borrowable(sources, binding, kernel)
        slips = _names(index).slips(kernel.name) if count < _MOST_GUESSES else []
        # A kernel that only other operators use is theirs, however alike its name.
        free = (each for each in slips if each not in used or (each, _stem(binding)) in stems)
        near = next((each for each in free if _site(sources, each, kernel)), None)
        elsewhere = _elsewhere(sources, kernel)
        misspelt = _misspelt_as(sources, kernel)
        if misspelt and (is_few or _outer(misspelt[0].namespace) == _outer(home)):
            yield _misplacement(place, kernel, misspelt, found)
        elif near is not None and near not in used:
            yield _absence(sources, binding, kernel, near)
        elif is_owed and found[home]:
            if elsewhere:
                yield _misplacement(place, kernel, elsewhere, found)
            else:
                yield _absence(sources, binding, kernel, near)
        elif is_owed and (meant := _evidently_meant(sources, elsewhere, found)):
            yield _misplacement(place, kernel, meant, found)
        elif not found[home] and home != _EXECUTORCH and is_slip(home, _EXECUTORCH):
            stock = f"{_outer(_EXECUTORCH)}::{kernel.name}"
            yield missing_finding(place, quoted(kernel.qualified), stock)


def _is_sound(kernel: Kernel) -> bool:
    parts = kernel.qualified.split("::")
    return len(parts) <= MOST_NAMESPACES + 1 and all(map(str.isidentifier, parts))


@derived
def _names(index: CppIndex) -> Names:
    return Names(index.names())


def _site(sources: KernelSources, name: str, kernel: Kernel) -> Location | None:
    """Of a function with this name in the kernel's namespace, outside the project's tests."""
    sites = (each for each in sources.namesakes(name) if each.namespace == kernel.namespace)
    return next((each.location for each in sites if not each.is_fixture), None)


def _stem(binding: Binding) -> str:
    return binding.entry.name.partition(".")[0]


def _outer(namespace: str | None) -> str:
    return "::".join(part for part in (namespace or "").split("::") if part != "native")


def _elsewhere(sources: KernelSources, kernel: Kernel) -> list[Namesake]:
    return [each for each in sources.namesakes(kernel.name) if not each.is_fixture]


def _misspelt_as(sources: KernelSources, kernel: Kernel) -> list[Namesake]:
    """The namesakes whose namespace is the kernel's but for `native`, case or one character."""
    outer = _outer(kernel.namespace).lower()
    return [
        each
        for each in _elsewhere(sources, kernel)
        if each.namespace and is_slip(outer, _outer(each.namespace).lower())
    ]


def _evidently_meant(
    sources: KernelSources, elsewhere: list[Namesake], found: Counter[str]
) -> list[Namesake]:
    """For a namespace of which nothing is here, and which may thus be a library's."""
    if len({each.namespace for each in elsewhere}) == 1 and elsewhere[0].namespace not in _STOCK:
        return elsewhere
    # A file may mix a library's kernels with ExecuTorch's, but then it does not hold the latter.
    return [
        each
        for each in elsewhere
        if found[each.namespace or ""]
        and (
            each.namespace not in _STOCK or each.definition.path.is_relative_to(sources.path.parent)
        )
    ]


def _misplacement(
    place: Place, kernel: Kernel, namesakes: list[Namesake], found: Counter[str]
) -> Finding:
    home = kernel.namespace
    sites = {each.namespace or "": each.location for each in namesakes}
    seen = list(sites)[:_MOST_NAMESPACES_NAMED]
    where = " and ".join(quoted(each) if each else "the global namespace" for each in seen)
    message = (
        f"the kernel {quoted(kernel.name)} is defined in {where},"
        f" but the generator declares it in {quoted(home)}"
    )
    related = tuple((sites[each], f"{quoted(kernel.name)} is defined here") for each in seen)
    outer = seen[0].removesuffix("::native")
    # Where the file's other kernels stand in the namespace that it names, the C++ has strayed.
    is_plain = len(sites) == 1 and outer != seen[0] and (found[seen[0]] or not found[home])
    if is_plain and _is_sound(meant := Kernel(f"{outer}::{kernel.name}")):
        message += f"; did you mean {quoted(meant.qualified)}?"
        return Finding(place, message, related, (replacement(place, meant.qualified, safe=False),))
    return Finding(place, message + ("; move it there" if len(sites) == 1 else ""), related)


def _absence(sources: KernelSources, binding: Binding, kernel: Kernel, near: str | None) -> Finding:
    what, due = f"the kernel {quoted(kernel.name)}", signature_if_any(binding, kernel)
    namespaces = kernel.qualified.removesuffix(kernel.name)
    finding = missing_finding(binding.at_kernel(kernel), what, near, due, namespaces)
    if near and (site := _site(sources, near, kernel)):
        return finding.pointing_to(site, f"{quoted(near)} is defined here")
    return finding
