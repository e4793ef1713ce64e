"""Finds a kernel's C++ definition, including one that a macro makes.

In an ExecuTorch checkout, the sources are `kernels`, `extension` and the file's own component, such
as `backends/cadence`. Elsewhere they are the project around the file. Of several functions with
the kernel's name, those in its namespace win, then those whose parameters fit best, then those
under the file's folder.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from oplens.aten.kernels.defined import Site
from oplens.aten.kernels.overloads import best_fits
from oplens.aten.kernels.roots import roots_for
from oplens.aten.operators import Kernel
from oplens.engine.errors import UserError
from oplens.engine.workspace import Workspace
from oplens.executorch.subject import Binding
from oplens_codegen.cpp_types import NoCppTypeError
from oplens_codegen.executorch import kernel_signature
from oplens_codegen.signatures import Signature
from oplens_grammar.cpp.namespaces import namespace_at

if TYPE_CHECKING:
    from oplens.engine.cpp.index import CppIndex, Definition

_IN_CHECKOUT = "runtime/kernel/kernel_includes.h"
_SHARED_FOLDERS = ("kernels", "extension")
_PROJECT_FILES = (".git", "setup.py", "pyproject.toml", "WORKSPACE", "MODULE.bazel")
_MOST_LEVELS_UP = 5
_MOST_NAMESAKES = 60
_namespaces: WeakKeyDictionary[CppIndex, dict[Definition, str | None]] = WeakKeyDictionary()


def signature_of(binding: Binding, kernel: Kernel) -> Signature | None:
    """None for an unknown or half-typed schema. Raises NoCppTypeError."""
    if binding.schema is None or not binding.schema.complete:
        return None
    const = binding.entry.flag("use_const_ref_for_mutable_tensors")
    return kernel_signature(binding.schema, kernel.namespace, kernel.name, const_references=const)


def signature_if_any(binding: Binding, kernel: Kernel) -> Signature | None:
    try:
        return signature_of(binding, kernel)
    except NoCppTypeError:
        return None


class KernelSources:
    def __init__(self, path: Path, workspace: Workspace) -> None:
        self.files = files = workspace.files
        self._folder = path.parent
        self.checkout = next((up for up in path.parents if files.exists(up / _IN_CHECKOUT)), None)
        self.index = workspace.sources.index(self._roots(path, workspace))

    def sites(self, binding: Binding, kernel: Kernel) -> list[Site]:
        """A namesake in an unrelated namespace is another backend's kernel, and is left out."""
        found = self.namesakes(kernel.name)
        wanted = kernel.namespace
        exact = [site for site, namespace in found if namespace == wanted]
        # A macro may open the rest of the namespace.
        partial = [site for site, seen in found if not seen or f"::{seen}::" in f"::{wanted}::"]
        sites = best_fits(exact or partial, signature_if_any(binding, kernel), self.files)
        return [site for site in sites if site.path.is_relative_to(self._folder)] or sites

    def namesakes(self, name: str) -> list[tuple[Site, str | None]]:
        """The functions of this name, with their namespaces where those can be told."""
        if self.index is None:
            return []
        known = _namespaces.setdefault(self.index, {})
        definitions = self.index.definitions(name)[:_MOST_NAMESAKES]
        for each in definitions:
            if each not in known:
                known[each] = self._namespace(each)
        return [(Site(each.path, each.span), known[each]) for each in definitions]

    def _namespace(self, definition: Definition) -> str | None:
        try:
            text = self.files.buffer(definition.path).text
        except UserError:
            return None
        around = namespace_at(text, definition.span.start)
        if around is None:
            return None
        return "::".join(filter(None, (around, definition.qualifier.strip(":"))))

    def _roots(self, path: Path, workspace: Workspace) -> tuple[Path, ...]:
        if self.checkout:
            own = path.parent.relative_to(self.checkout).parts[:2]
            shared = tuple(self.checkout / name for name in _SHARED_FOLDERS)
            is_shared = bool(own) and own[0] in _SHARED_FOLDERS
            return shared if is_shared else (*shared, self.checkout.joinpath(*own))
        for folder in path.parents[:_MOST_LEVELS_UP]:
            if folder == Path.home():
                break
            if any(self.files.exists(folder / name) for name in _PROJECT_FILES):
                return (folder,)
        return roots_for(path, workspace)
