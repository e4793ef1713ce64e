"""Hover and `oplens show`.

An operator or kernel name shows the schema, the C++ signature that the generator declares, and
where it is defined. A key shows its meaning; an `arg_meta` name, its type; an alias, its values.
"""

from __future__ import annotations

import os
from collections.abc import Iterable

from oplens.aten.features import glossary
from oplens.aten.features.operator_page import operator_summary
from oplens.aten.kernels.defined import Site
from oplens.aten.keys import KEYS
from oplens.aten.operators import Kernel
from oplens.engine.pages import Code, Heading, Page, Prose
from oplens.executorch.features.file import KernelFile
from oplens.executorch.features.sources import signature_of
from oplens.executorch.subject import Binding
from oplens_codegen.cpp_types import NoCppTypeError
from oplens_grammar.executorch.kernel_entry import DIM_ORDER_ALIAS, TYPE_ALIAS, Alias
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import Scalar

_MEANINGS = {
    "op": "An ATen operator, as `name` or `name.overload`. The entry borrows only its schema.",
    "func": "The full schema of an operator of your own, optionally after `namespace::`.",
    "kernels": "The C++ kernels of the operator, each with `kernel_name` and `arg_meta`.",
    "kernel_name": "The C++ function. `lamp::glow_out` means `lamp::native::glow_out`.",
    "arg_meta": "The tensors that the kernel takes, as `name: [type alias, dim-order alias]`."
    " With `null`, it takes all.",
    TYPE_ALIAS: "Names for lists of dtypes, for use in this entry's `arg_meta`.",
    DIM_ORDER_ALIAS: "Names for orders of dimensions in memory, for this entry's `arg_meta`.",
    "dispatch": "The older way to name kernels. It is ignored once any entry has `kernels`.",
}
_MOST_PLACES_NAMED = 3


def key_page(key: str) -> Page:
    if key in _MEANINGS:
        return (Prose(_MEANINGS[key]),)
    return glossary.key(key) if key in KEYS else ()


def alias_page(alias: Alias) -> Page:
    return (Code("yaml", f"{alias.name.value}: {alias_values(alias)}"),)


def alias_values(alias: Alias) -> str:
    return f"[{', '.join(each.value for each in alias.items if isinstance(each, Scalar))}]"


def binding_page(file: KernelFile, binding: Binding, only: Kernel | None = None) -> Page:
    page: Page = ()
    if binding.aten and file.native:
        page = operator_summary(file.native, binding.aten)
    elif binding.schema:
        page = (Code("text", binding.schema.text),)
    kernels = distinct([only] if only else binding.kernels)
    if not kernels and binding.setting.uses_kernels and page:
        return (*page, Prose("No kernel is registered for it."))
    sections = tuple(block for each in kernels for block in _kernel(file, binding, each))
    heading = Heading("Kernels" if len(kernels) > 1 else "Kernel")
    return (*page, heading, *sections) if sections else page


def distinct(kernels: Iterable[Kernel]) -> list[Kernel]:
    return list({(each.namespace, each.name): each for each in kernels}.values())


def _kernel(file: KernelFile, binding: Binding, kernel: Kernel) -> Page:
    try:
        signature = signature_of(binding, kernel)
    except NoCppTypeError as error:
        return (Prose(f"{quoted(kernel.name)} has no C++ signature: {error}."),)
    page: Page = (Code("cpp", signature.declaration(qualified=True)),) if signature else ()
    sites = file.sources.sites(binding, kernel)[:_MOST_PLACES_NAMED]
    where = ", ".join(_shown(file, site) for site in sites)
    return (*page, Prose(f"Defined in {where}.")) if sites else page


def _shown(file: KernelFile, site: Site) -> str:
    line = file.workspace.files.buffer(site.path).position(site.span.start).line + 1
    path = os.path.relpath(site.path, file.sources.checkout or file.path.parent)
    return f"`{path.replace(os.sep, '/').replace('`', '')}:{line}`"
