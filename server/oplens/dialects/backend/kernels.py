"""The C++ kernels that a backend must define, and where it has defined them."""

from __future__ import annotations

from functools import cached_property
from itertools import product
from pathlib import Path

from oplens.dialects.backend.subject import Subject
from oplens.engine.lint.diagnostics import Location
from oplens.engine.lint.findings import Finding
from oplens.engine.sources.comparison import Comparison, Function, Mismatch, distance
from oplens.engine.sources.index import CppIndex, Definition
from oplens.engine.sources.ownership import has_almost_none, is_fixture
from oplens.engine.workspace.derived import derived
from oplens.engine.workspace.workspace import Workspace
from oplens.pytorch import cpp_api
from oplens.pytorch.cpp_vocabulary import ATEN_TYPES
from oplens.pytorch.discovery import operators_for
from oplens.pytorch.kernels.roots import project_around
from oplens.pytorch.operators import Operator
from oplens_codegen.signatures import NoCppTypeError, Signature
from oplens_grammar.aten.backend import BackendFile, Listed

_SIDE_FOLDERS = ("codegen", "yaml")
# PyTorch's own lazy backend; the rest of its checkout need not be scanned.
_IN_PYTORCH = "torch/csrc/lazy"


def kernel_name(file: BackendFile, operator: Operator) -> str:
    return operator.schema.cpp_name + ("_symint" if operator.name in file.symint else "")


def kernel_signature(file: BackendFile, operator: Operator) -> Signature | None:
    """As the generated class declares it. None if an argument has no C++ type."""
    scope = f"{file.namespace}::{file.class_name}".removeprefix("::")
    return _kept_signature(operator, scope, kernel_name(file, operator))


def other_form(file: BackendFile, operator: Operator) -> Signature | None:
    """The kernel that would be due if the operator joined or left the `symint` list."""
    signature = kernel_signature(file, operator)
    if signature is None or not operator.schema.has_symint:
        return None
    name = operator.schema.cpp_name + ("" if operator.name in file.symint else "_symint")
    return dispatcher_signature(operator, signature.scope, name)


def dispatcher_signature(operator: Operator, scope: str, name: str) -> Signature | None:
    try:
        return cpp_api.dispatcher_signature(operator, scope, name)
    except NoCppTypeError:
        return None


_kept_signature = derived(dispatcher_signature)
_members = derived(CppIndex.members)


class Kernels:
    """A backend file held against the C++ of its project."""

    def __init__(self, subject: Subject, path: Path, workspace: Workspace) -> None:
        self.subject, self.path, self.workspace = subject, path, workspace
        wanted = subject.operators and not subject.file.is_forked
        self.index = workspace.sources.index([self.root] if wanted else []) or CppIndex({})
        self._matched: dict[str, dict[str, Definition]] = {}

    @cached_property
    def defined(self) -> dict[str, list[Definition]]:
        """The functions of the kernel class. Empty where its sources are not at hand."""
        members = _members(self.index, self.subject.file.class_name)
        ours = set(filter(self._owns, {each.path for each in members}))
        found: dict[str, list[Definition]] = {}
        for each in members:
            if each.path in ours:
                found.setdefault(each.name, []).append(each)
        present = len(self.wanted.keys() & found.keys())
        return {} if has_almost_none(present, len(self.wanted) - present) else found

    @cached_property
    def wanted(self) -> dict[str, list[Listed]]:
        """The operators that need a hand-written kernel, by its name."""
        found: dict[str, list[Listed]] = {}
        for listed, operator in self.subject.known("supported", "autograd"):
            if listed.name not in self.subject.generated:
                found.setdefault(kernel_name(self.subject.file, operator), []).append(listed)
        return found

    @cached_property
    def comparison(self) -> Comparison:
        return Comparison(self.index, ATEN_TYPES)

    def signature(self, name: str) -> Signature | None:
        """Of a listed operator's kernel. None where its entry has an error."""
        operator = self.subject.operators[name]
        is_sound = operator.schema.complete and not operator.faults
        return kernel_signature(self.subject.file, operator) if is_sound else None

    def functions_of(self, operator: Operator) -> list[Function]:
        """Each function that is meant as the operator's kernel.

        Those that differ from it count, and so does each branch of an `#if`.
        """
        kernel, name = kernel_name(self.subject.file, operator), operator.name
        if name not in self.matched(kernel) or not (signature := self.signature(name)):
            return []
        differing = [each.function for each in self.mismatches(kernel, name)]
        return self.comparison.agreeing(self._candidates(kernel, name), signature) + differing

    def definition_of(self, operator: Operator) -> Definition | None:
        return self.matched(kernel_name(self.subject.file, operator)).get(operator.name)

    def mismatches(self, kernel: str, name: str) -> list[Mismatch]:
        """Empty for an operator that has no kernel at all."""
        signature = self.signature(name)
        if not signature or name not in self.matched(kernel):
            return []
        candidates = self._candidates(kernel, name)
        if len(candidates) == 1 and self.index.branch(candidates[0]) == ():
            # Every other overload has its own definition, so this one is not theirs.
            return self.comparison.mismatches(candidates, [signature])
        rivals = [self.signature(each.name) for each in self.wanted[kernel]]
        return self.comparison.mismatches(candidates, [signature], lambda: filter(None, rivals))

    def matched(self, kernel: str) -> dict[str, Definition]:
        """Pairs the operators that share a kernel name with its definitions, most alike first."""
        names = [each.name for each in self.wanted.get(kernel, ())]
        definitions = self.defined.get(kernel, [])
        if len(names) == 1 and len(definitions) <= 1:
            return dict(zip(names, definitions, strict=False))
        if kernel not in self._matched:
            found = self._matched[kernel] = {}
            for name, definition in sorted(product(names, definitions), key=self._distance):
                if name not in found and definition not in found.values():
                    found[name] = definition
        return self._matched[kernel]

    def _candidates(self, kernel: str, name: str) -> list[Definition]:
        taken = {each for other, each in self.matched(kernel).items() if other != name}
        return [each for each in self.defined[kernel] if each not in taken]

    def _distance(self, pair: tuple[str, Definition]) -> tuple[int, int]:
        """Pairs that agree come first, then those that cannot be compared, then the nearest."""
        signature, function = self.signature(pair[0]), self.comparison.comparable(pair[1])
        if not (signature and function) or function.header.parameters is None:
            return 1, 0
        mismatch = self.comparison.mismatch(function, [signature])
        return (2, distance(mismatch)[0]) if mismatch else (0, 0)

    @cached_property
    def native_path(self) -> Path | None:
        native = operators_for(self.path, self.workspace)
        return native[0] if native else None

    def citing_release(self, finding: Finding, listed: Listed) -> Finding:
        """Says where a schema from outside the project comes from: it may be another release's."""
        path, native, profile = self.native_path, self.subject.native, self.subject.profile
        if not (path and native) or path.parent == self.path.parent:
            return finding
        if path.is_relative_to(self.root):
            return finding
        is_known = profile.version and profile.torchgen and path.is_relative_to(profile.torchgen)
        origin = f"PyTorch {profile.version}" if is_known else "a PyTorch outside this project"
        note = f"the schema is from {origin}; if the backend follows another release, see `--aten`"
        span = self.subject.operators[listed.name].at_name.resolve(native.document)
        finding = finding._replace(message=f"{finding.message} ({note})")
        return finding.pointing_to(Location(path, span), "the schema")

    @cached_property
    def root(self) -> Path:
        exists = self.workspace.files.exists
        if project := project_around(self.path, self.workspace.files, _IN_PYTORCH):
            return project / _IN_PYTORCH if exists(project / _IN_PYTORCH) else project
        # An unpacked archive may have none of those, but keeps its package beside `codegen`.
        own, package = self.path.parent, self.subject.file.namespace.partition("::")[0]
        is_beside = package.isidentifier() and exists(own.parent / package)
        return own.parent if is_beside or own.name in _SIDE_FOLDERS else own

    def _owns(self, source: Path) -> bool:
        """A folder with its own copy of this file is another backend, or another version."""
        return not is_fixture(source, self.path) and not any(
            self.workspace.files.exists(folder / self.path.name)
            for folder in source.parents
            if folder not in self.path.parents
        )
