"""Finds entries that name another operator's kernel, while their own is defined and unused."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from oplens.dialects.executorch.kernel_sources import KernelSources, forms_of
from oplens.dialects.executorch.kernel_survey import sound_kernels
from oplens.dialects.executorch.model import Binding, KernelFile
from oplens.engine.lint.diagnostics import Location
from oplens.engine.lint.findings import Finding, correction
from oplens.pytorch.lookup import operator_named
from oplens.pytorch.operators import Kernel
from oplens_grammar.tokens import quoted


def mix_ups(file: KernelFile) -> Iterator[Finding]:
    sources = KernelSources(file.path, file.workspace)
    if sources.index is None:
        return
    named = list(sound_kernels(file))
    users: dict[str, list[str]] = defaultdict(list)
    for binding, kernel in named:
        users[kernel.qualified].append(binding.entry.name)
    used = {kernel.qualified for binding in file.bindings for kernel in binding.kernels}
    for binding, kernel in named:
        if kernel.written is None:
            continue
        for sibling, name in _own_names(binding, kernel, users[kernel.qualified]):
            own = Kernel(kernel.qualified.removesuffix(kernel.name) + name)
            if own.qualified not in used and (site := _fitting(sources, binding, own, kernel)):
                message = (
                    f"{quoted(kernel.name)} is the kernel of {quoted(sibling)}; "
                    f"did you mean {quoted(name)}, which no entry names?"
                )
                finding = correction(binding.at_kernel(kernel), message, own.qualified)
                yield finding.pointing_to(site, f"{quoted(name)} is defined here")
                break


def _own_names(binding: Binding, kernel: Kernel, users: list[str]) -> Iterator[tuple[str, str]]:
    """Each operator that the kernel is named for, with the like name for the entry's own."""
    ours, words = _spellings(binding.entry.name), f"_{kernel.name.lower()}_"
    if f"_{ours[0]}_" in words:
        return
    siblings = [each for each in users if each != binding.entry.name]
    stem, native = kernel.name.removesuffix("_out"), binding.setting.native
    if native and stem != ours[1] and operator_named(native, f"{stem}.out"):
        siblings.append(f"{stem}.out")
    for sibling in siblings:
        for theirs, own in zip(_spellings(sibling), ours, strict=True):
            if theirs != own and (at := words.find(f"_{theirs}_")) >= 0:
                yield sibling, kernel.name[:at] + own + kernel.name[at + len(theirs) :]


def _spellings(operator: str) -> tuple[str, str]:
    """As in a kernel's name: with the overload name, and without."""
    return operator.lower().replace(".", "_"), operator.lower().partition(".")[0]


def _fitting(
    sources: KernelSources, binding: Binding, own: Kernel, named: Kernel
) -> Location | None:
    """Where `own` is defined to fit the entry, unless that is in a library further away."""
    theirs = sources.called(named)
    for definition in sources.called(own):
        if not theirs or sources.nearness(definition) < sources.nearness(theirs[0]):
            return None
        functions = sources.comparison.functions([definition])
        forms = forms_of(binding, own, functions)
        if not (forms and sources.comparison.mismatches([definition], forms)):
            return definition.location
    return None
