"""Finds a kernel's C++ definitions, including those that a macro makes.

In an ExecuTorch checkout, the sources are `kernels`, `extension` and the file's own component, such
as `backends/cadence`. Elsewhere they are the project around the file. PyTorch has such files only
for tests, with their kernels beside them, so there they are the file's folder.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from oplens.dialects.executorch.model import Binding
from oplens.engine.lint.diagnostics import Location
from oplens.engine.sources.comparison import Comparison, Function
from oplens.engine.sources.index import CppIndex, Definition
from oplens.engine.sources.ownership import is_fixture
from oplens.engine.sources.type_identity import Vocabulary
from oplens.engine.workspace.derived import derived
from oplens.engine.workspace.files import Files
from oplens.engine.workspace.workspace import Workspace
from oplens.pytorch.kernels.roots import project_around, roots_for
from oplens.pytorch.operators import Kernel
from oplens_codegen.executorch import kernel_signature, without_context
from oplens_codegen.signatures import NoCppTypeError, Signature

_IN_CHECKOUT = "runtime/kernel/kernel_includes.h"
_IN_PYTORCH = "aten/src/ATen/core/dispatch/Dispatcher.h"
_SHARED_FOLDERS = ("kernels", "extension")
_MOST_NAMESAKES = 60
_ANY_CONTEXT = "KernelRuntimeContext & | const KernelRuntimeContext & | KernelRuntimeContext"

# In ATen mode the same names stand for ATen's types, so the portable meaning serves for both.
EXECUTORCH_TYPES = Vocabulary(
    classes=frozenset(
        """ArrayRef BFloat16 Device EValue Half KernelRuntimeContext Layout List MemoryFormat Scalar
        ScalarType Span Tensor""".split()  # noqa: SIM905
    ),
    aliases={
        "IntArrayRef": "ArrayRef<int64_t>",
        "OptionalArrayRef": "optional<ArrayRef<T>>",
        "OptionalIntArrayRef": "optional<ArrayRef<int64_t>>",
        "RuntimeContext": "KernelRuntimeContext",
        "TensorList": "ArrayRef<Tensor>",
    },
)


class Namesake(NamedTuple):
    """A function with a kernel's last name."""

    definition: Definition
    namespace: str | None
    """None where it cannot be told."""
    is_fixture: bool

    @property
    def location(self) -> Location:
        return self.definition.location

    def may_be_in(self, namespace: str) -> bool:
        seen, wanted = self.namespace, "::" + namespace.removeprefix("::")
        if seen is None or wanted == f"::{seen}":
            return True
        if self.definition.qualifier:
            # A `using` may supply the first namespaces.
            return wanted.endswith(f"::{seen}")
        is_around = not seen or wanted.startswith(f"::{seen}::")
        # A macro may open the rest.
        return bool(self.definition.through) and is_around and not seen.endswith("native")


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


def checkout_around(path: Path, files: Files) -> Path | None:
    return next((up for up in path.parents if files.exists(up / _IN_CHECKOUT)), None)


class KernelSources:
    def __init__(self, path: Path, workspace: Workspace) -> None:
        self.files = files = workspace.files
        self.path = path
        self.checkout = checkout_around(path, files)
        if self.checkout:
            own = path.parent.relative_to(self.checkout).parts[:2]
            self.roots = tuple(self.checkout / name for name in _SHARED_FOLDERS)
            if not own or own[0] not in _SHARED_FOLDERS:
                self.roots += (self.checkout.joinpath(*own),)
        else:
            project = project_around(path, files)
            if project and not files.exists(project / _IN_PYTORCH):
                self.roots = (project,)
            else:
                self.roots = roots_for(path, workspace)
        self.index = workspace.sources.index(self.roots)

    @cached_property
    def comparison(self) -> Comparison:
        return Comparison(self.index or CppIndex({}), EXECUTORCH_TYPES)

    def sites(self, binding: Binding, kernel: Kernel) -> list[Location]:
        called = self.called(kernel)
        forms = forms_of(binding, kernel, self.comparison.functions(called))
        chosen = self.comparison.best_fits(called, forms[0] if forms else None)
        return [each.location for each in chosen]

    def called(self, kernel: Kernel) -> list[Definition]:
        """The definitions that the generated code most likely links to.

        A namesake in another namespace is another backend's kernel, and is left out.
        Those with a context win, then those that other files can link to, then the file's own
        library: ExecuTorch has several that define one name in one namespace.
        """
        found = {
            each.definition: self.comparison.function(each.definition)
            for each in self.namesakes(kernel.name)
            if not each.is_fixture and each.may_be_in(kernel.namespace)
        }
        found = {
            key: each for key, each in found.items() if not each or takes_context(each)
        } or found
        linked = [key for key, each in found.items() if not (each and each.header.is_local)]
        return self._nearest(linked or list(found))

    def namesakes(self, name: str) -> list[Namesake]:
        if self.index is None:
            return []
        known = _namesakes_by_file(self.index).setdefault(self.path, {})
        if name not in known:
            known[name] = [
                Namesake(each, self.comparison.namespace(each), is_fixture(each.path, self.path))
                for each in self.index.definitions(name)[:_MOST_NAMESAKES]
                if self.index.branch(each) is not None
            ]
        return known[name]

    def nearness(self, definition: Definition) -> int:
        """How many folders it shares with the file."""
        pairs = zip(self.path.parent.parts, definition.path.parts, strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

    def _nearest(self, definitions: list[Definition]) -> list[Definition]:
        most = max(map(self.nearness, definitions), default=0)
        return [each for each in definitions if self.nearness(each) == most]


def takes_context(function: Function) -> bool:
    parameters = function.header.parameters
    return parameters is None or any(
        each.name in ("ctx", "context") or function.takes(each, _ANY_CONTEXT)
        for each in parameters[:1]
    )


def forms_of(binding: Binding, kernel: Kernel, functions: Sequence[Function]) -> list[Signature]:
    """The signatures that the kernel may have, with the one most like these functions first."""
    signature = signature_if_any(binding, kernel)
    if signature is None or binding.schema is None:
        return []
    forms = [signature, without_context(signature)]
    if not any(map(takes_context, functions)):
        forms.reverse()
    # The result of an out variant is never read, and is no part of the symbol.
    results = [signature.returns]
    if binding.schema.outs and signature.returns == "void":
        results.append(signature.parameters[-1].type)
    elif binding.schema.outs:
        is_void = any(each.header.returns.name == "void" for each in functions)
        results.insert(0 if is_void else 1, "void")
    return [form._replace(returns=result) for form in forms for result in results]


@derived
def _namesakes_by_file(index: CppIndex) -> dict[Path, dict[str, list[Namesake]]]:
    """Filled in as they are asked for."""
    return {}
