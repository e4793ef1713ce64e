"""Compares each kernel's definition with the schema of its entry."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from oplens.dialects.executorch.kernel_sources import (
    EXECUTORCH_TYPES,
    KernelSources,
    forms_of,
    takes_context,
)
from oplens.dialects.executorch.kernel_survey import is_borrowable, sound_kernels
from oplens.dialects.executorch.model import Binding, KernelFile
from oplens.engine.lint.findings import Finding
from oplens.engine.sources.compared import compared_for
from oplens.engine.sources.index import Definition
from oplens.engine.sources.rewriting import mismatch_finding
from oplens.pytorch.operators import Kernel
from oplens_grammar.tokens import quoted

_Use = tuple[Binding, Kernel]


def differences(file: KernelFile) -> Iterator[Finding]:
    sources = KernelSources(file.path, file.workspace)
    if (index := sources.index) is None:
        return
    compared = compared_for(file.path, file.workspace, index, EXECUTORCH_TYPES, file.setting)
    by_entry: dict[str, list[_Use]] = defaultdict(list)
    by_kernel: dict[str, list[_Use]] = defaultdict(list)
    for binding, kernel in sound_kernels(file):
        by_entry[binding.entry.name].append((binding, kernel))
        by_kernel[kernel.qualified].append((binding, kernel))

    def compute(name: str) -> list[Finding]:
        sources.comparison = compared.comparison
        # An overload may belong to any entry that names the kernel, so those depend on each other.
        uses = (use for _, kernel in by_entry[name] for use in by_kernel[kernel.qualified])
        compared.marks[name] = {word for it, its in uses for word in (it.entry.name, its.name)}
        return [
            finding
            for binding, kernel in by_entry[name]
            if compared.definitions(kernel.name)
            for finding in _difference(sources, binding, kernel, by_kernel[kernel.qualified])
        ]

    def sharing(names: set[str]) -> list[str]:
        kernels = (kernel.name for name in names for _, kernel in by_entry[name])
        return compared.marked_with([*names, *kernels]) if names else []

    compared.follow(index, compute, file.analysis, affected=sharing)
    for findings in compared.results.values():
        yield from findings


def _difference(
    sources: KernelSources, binding: Binding, kernel: Kernel, uses: list[_Use]
) -> Iterator[Finding]:
    called, comparison = sources.called(kernel), sources.comparison
    functions = comparison.functions(called)
    forms = forms_of(binding, kernel, functions)
    if not (forms and functions):
        return
    if functions[0].header.is_local and is_borrowable(sources, binding, kernel):
        return
    if not any(map(takes_context, functions)):
        called = _strayed(sources, binding, kernel, called) or called
    others = [other for other, _ in uses if other is not binding]
    rivals = [form for other in others for form in forms_of(other, kernel, functions)]
    mismatches = comparison.mismatches(called, forms, lambda: rivals)
    is_taken = not mismatches and comparison.are_all_rivals(called, rivals)
    if is_taken:
        mismatches = comparison.mismatches(called, forms)
    # An entry may name one kernel for several kinds of tensor.
    is_first = kernel == next(each for owner, each in uses if owner is binding)
    if mismatches and is_first:
        subject = f"the kernel {quoted(kernel.name)}"
        finding = mismatch_finding(binding.at_kernel(kernel), subject, mismatches)
        # Rewriting the function would break the entry that it fits.
        yield finding._replace(repairs=()) if is_taken else finding


def _strayed(
    sources: KernelSources, binding: Binding, kernel: Kernel, plain: list[Definition]
) -> list[Definition]:
    """Overloads with a context that stand beside those without, and fit but for their namespace."""
    paths = {each.path for each in plain}
    beside = [each for each, _, _ in sources.namesakes(kernel.name) if each.path in paths]
    functions = list(filter(takes_context, sources.comparison.functions(beside)))
    anywhere = [form._replace(scope="") for form in forms_of(binding, kernel, functions)]
    return [
        each.definition for each in functions if not sources.comparison.mismatch(each, anywhere)
    ]
