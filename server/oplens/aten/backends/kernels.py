"""The C++ kernels that a backend must define, and where it has defined them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from oplens.aten.backends.subject import Subject
from oplens.aten.operators import Operator
from oplens.engine.errors import UserError
from oplens.engine.workspace import Workspace
from oplens_codegen.cpp_types import NoCppTypeError
from oplens_codegen.signatures import CppOperator, Signature
from oplens_grammar.aten.backend import BackendFile, Listed

if TYPE_CHECKING:
    from oplens.engine.cpp.index import CppIndex, Definition

_PROJECT_FILES = (".git", "setup.py", "pyproject.toml", "WORKSPACE", "MODULE.bazel")
_SIDE_FOLDERS = ("codegen", "yaml")
_MOST_LEVELS_UP = 5
# PyTorch's own lazy backend; the rest of its checkout need not be scanned.
_IN_PYTORCH = "torch/csrc/lazy"
_WORD = re.compile(r"\w+")
_LONGEST_PARAMETERS = 2000
_members: WeakKeyDictionary[CppIndex, dict[str, list[Definition]]] = WeakKeyDictionary()


class Overloads(NamedTuple):
    """The hand-written operators that share a kernel name."""

    name: str
    listed: list[Listed]
    definitions: list[Definition]


def kernel_name(file: BackendFile, operator: Operator) -> str:
    return operator.schema.cpp_name + ("_symint" if operator.name in file.symint else "")


def kernel_signature(file: BackendFile, operator: Operator) -> Signature | None:
    """The dispatcher's: no defaults, and outs last. None if an argument has no C++ type."""
    name = kernel_name(file, operator)
    cpp = CppOperator(
        operator.schema,
        operator.profile,
        const_references=operator.takes_const_references,
        in_structured_group=operator.in_structured_group,
    )
    try:
        parameters = tuple(
            cpp.parameter(each, symint="_symint" in name, with_default=False)
            for each in operator.schema.arguments
        )
        return Signature(cpp.returns(), file.class_name, name, parameters)
    except NoCppTypeError:
        return None


class Kernels:
    """A backend file held against the C++ of its project."""

    def __init__(self, subject: Subject, path: Path, workspace: Workspace) -> None:
        self.subject, self.path, self.workspace = subject, path, workspace
        wanted = subject.operators and not subject.file.is_forked
        self.index = workspace.sources.index([self._root()]) if wanted else None

    @cached_property
    def defined(self) -> dict[str, list[Definition]]:
        """The functions of the kernel class. Empty where its sources are not at hand."""
        members = _members_of(self.index, self.subject.file.class_name) if self.index else []
        ours = set(filter(self._owns, {each.path for each in members}))
        found: dict[str, list[Definition]] = {}
        for each in members:
            if each.path in ours:
                found.setdefault(each.name, []).append(each)
        return found

    @cached_property
    def overloads(self) -> dict[str, Overloads]:
        file = self.subject.file
        generated = {each.name for each in file.under("full_codegen")}
        found: dict[str, Overloads] = {}
        for listed, operator in self.subject.known("supported", "autograd"):
            if listed.name not in generated:
                name = kernel_name(file, operator)
                empty = Overloads(name, [], self.defined.get(name, []))
                found.setdefault(name, empty).listed.append(listed)
        return found

    def definition_of(self, operator: Operator) -> Definition | None:
        overloads = self.overloads.get(kernel_name(self.subject.file, operator))
        return self.matched(overloads).get(operator.name) if overloads else None

    def matched(self, overloads: Overloads) -> dict[str, Definition]:
        """Pairs operators with definitions one to one, the most alike parameters first."""
        names, definitions = [each.name for each in overloads.listed], overloads.definitions
        if len(names) == 1 and len(definitions) <= 1:
            return dict(zip(names, definitions, strict=False))
        wanted = {name: self._wanted_words(name) for name in names}
        written = {each: self._written_words(each) for each in definitions}

        def distance(pair: tuple[str, Definition]) -> int:
            one, other = wanted[pair[0]], written[pair[1]]
            return ((one - other) + (other - one)).total()

        found: dict[str, Definition] = {}
        for name, definition in sorted(product(names, definitions), key=distance):
            if name not in found and definition not in found.values():
                found[name] = definition
        return found

    def _wanted_words(self, name: str) -> Counter[str]:
        signature = kernel_signature(self.subject.file, self.subject.operators[name])
        return _words(" ".join(map(str, signature.parameters)) if signature else "")

    def _written_words(self, definition: Definition) -> Counter[str]:
        try:
            text = self.workspace.files.buffer(definition.path).text
        except UserError:
            return Counter()
        start = definition.span.end
        return _words(text[start : start + _LONGEST_PARAMETERS].partition("{")[0])

    def _root(self) -> Path:
        exists = self.workspace.files.exists
        for folder in self.path.parents[:_MOST_LEVELS_UP]:
            if folder == Path.home():
                break
            if exists(folder / _IN_PYTORCH):
                return folder / _IN_PYTORCH
            if any(exists(folder / name) for name in _PROJECT_FILES):
                return folder
        # An unpacked archive may have none of those, but keeps its package beside `codegen`.
        own, package = self.path.parent, self.subject.file.namespace.partition("::")[0]
        is_beside = package.isidentifier() and exists(own.parent / package)
        return own.parent if is_beside or own.name in _SIDE_FOLDERS else own

    def _owns(self, source: Path) -> bool:
        """A folder with its own copy of this file is another backend, or another version."""
        return not any(
            self.workspace.files.exists(folder / self.path.name)
            for folder in source.parents
            if folder not in self.path.parents
        )


def _words(parameters: str) -> Counter[str]:
    return Counter(word for word in _WORD.findall(parameters) if word not in ("at", "c10", "std"))


def _members_of(index: CppIndex, class_name: str) -> list[Definition]:
    def members() -> Iterator[Definition]:
        for name in index.names():
            for each in index.definitions(name):
                if _WORD.findall(each.qualifier)[-1:] == [class_name]:
                    yield each

    known = _members.setdefault(index, {})
    if class_name not in known:
        known[class_name] = list(members())
    return known[class_name]
