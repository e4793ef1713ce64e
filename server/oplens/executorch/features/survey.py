"""Decides which kernels are surely missing, and words the warning."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from oplens.aten.kernels.defined import Site
from oplens.aten.kernels.nearest import Names, is_slip
from oplens.aten.operators import Kernel
from oplens.engine.checks import Finding, replacement
from oplens.engine.cpp.index import CppIndex
from oplens.engine.diagnostics import Related
from oplens.executorch.features.file import KernelFile
from oplens.executorch.features.sources import KernelSources, signature_if_any
from oplens.executorch.subject import Binding
from oplens_grammar.tokens import quoted

_STOCK = ("torch::executor::native", "at::native")
"""Any project may name kernels in these, which ExecuTorch or PyTorch defines."""
# So many kernels may await their author. More, and more than a quarter, live somewhere else.
_FEW = 20
_MOST_GUESSES = 50
_names: WeakKeyDictionary[CppIndex, Names] = WeakKeyDictionary()

Absence = tuple[Finding, tuple[Related, ...]]


def absences(file: KernelFile) -> Iterator[Absence]:
    sources, index = file.sources, file.sources.index
    if index is None:
        return
    named = [
        (binding, kernel)
        for binding in file.bindings
        for kernel in binding.kernels
        if kernel.written and all(part.isidentifier() for part in kernel.qualified.split("::"))
    ]
    lacking, present = [], []
    for binding, kernel in named:
        if kernel.name in index.names():
            present.append(kernel)
            yield from _outside_native(sources, binding, kernel)
        elif not index.might_define(kernel.name):
            lacking.append((binding, kernel))
    if not lacking:
        return
    if index not in _names:
        _names[index] = Names(index.names())
    found = Counter(each.namespace for each in present if _site(sources, each.name, each))
    absent = Counter(kernel.namespace for _, kernel in lacking)
    used = {each.name for each in present}
    for count, (binding, kernel) in enumerate(lacking):
        home = kernel.namespace
        near = _nearest(sources, _names[index], kernel) if count < _MOST_GUESSES else None
        is_here = found[home] > 0 and (absent[home] <= _FEW or 3 * absent[home] <= found[home])
        is_borrowable = home in _STOCK and not (sources.checkout and home == _STOCK[0])
        has_twin = near is not None and near not in used and is_slip(kernel.name, near)
        if has_twin or (is_here and not is_borrowable):
            yield _absence(sources, binding, kernel, near)


def _site(sources: KernelSources, name: str, kernel: Kernel) -> Site | None:
    """Of a function with this name in the kernel's namespace."""
    return next((site for site, seen in sources.namesakes(name) if seen == kernel.namespace), None)


def _nearest(sources: KernelSources, names: Names, kernel: Kernel) -> str | None:
    return names.nearest(kernel.name, lambda name: _site(sources, name, kernel) is not None)


def _outside_native(sources: KernelSources, binding: Binding, kernel: Kernel) -> Iterator[Absence]:
    outer = kernel.qualified.rpartition("::")[0]
    if not kernel.written or kernel.namespace in _STOCK or outer.endswith("native"):
        return
    namesakes = sources.namesakes(kernel.name)
    if all(namespace == outer for _, namespace in namesakes):
        message = (
            f"the kernel {quoted(kernel.name)} is defined in {quoted(outer)}, but the generator"
            f" declares it in {quoted(kernel.namespace)}; move it there"
        )
        related = _related(sources, namesakes[0][0], kernel.name)
        yield Finding(binding.at(kernel.written.word), message), related


def _absence(sources: KernelSources, binding: Binding, kernel: Kernel, near: str | None) -> Absence:
    assert kernel.written
    place = binding.at(kernel.written.word)
    message = f"no C++ source defines the kernel {quoted(kernel.name)}"
    finding = Finding(place, "")
    related: tuple[Related, ...] = ()
    if near and (site := _site(sources, near, kernel)):
        message += f"; did you mean {quoted(near)}?"
        repair = replacement(place, kernel.qualified.removesuffix(kernel.name) + near, safe=False)
        # A new kernel is often named like its sibling: only a slip is mended in bulk.
        finding = finding.or_else((repair._replace(automatic=is_slip(kernel.name, near)),))
        related = _related(sources, site, near)
    if signature := signature_if_any(binding, kernel):
        declaration = signature.declaration(qualified=True)
        message += f"{' Expected' if near else '; expected'} `{declaration}`"
    return finding._replace(message=message), related


def _related(sources: KernelSources, site: Site, name: str) -> tuple[Related, ...]:
    # A deleted file stays in the index until the next scan.
    if not sources.files.exists(site.path):
        return ()
    return (Related(site.span, f"{quoted(name)} is defined here", site.path),)
