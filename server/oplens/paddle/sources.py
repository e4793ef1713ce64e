"""The InferMeta functions and the kernels in the C++ of a Paddle checkout."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any

from oplens.engine.sources.compared import Compared
from oplens.engine.sources.comparison import Comparison, Function
from oplens.engine.sources.index import CppIndex, Definition, MacroCall
from oplens.engine.sources.readers import Facts, Reader, SourceIndex
from oplens.engine.workspace.derived import derived
from oplens.engine.workspace.workspace import Workspace
from oplens.paddle.demands import PADDLE_TYPES, Demand
from oplens.paddle.file_sets import phi_folder
from oplens_grammar.cpp.headers import Header, header_at
from oplens_grammar.cpp.scanner import ANONYMOUS, UNKNOWN, Scan
from oplens_grammar.text import Span

# Not phi/core: with the registry's own macros in sight, every registration would be expanded.
FOLDERS = ("phi/kernels", "phi/infermeta", "phi/api/lib", "phi/ops/compat", "fluid/operators")
REGISTRATIONS = {
    "PD_REGISTER_KERNEL": 3,
    "PD_REGISTER_KERNEL_FOR_ALL_DTYPE": 3,
    "PD_REGISTER_KERNEL_FOR_ALL_BACKEND_DTYPE": 2,
    "PD_REGISTER_KERNEL_FOR_ALL_BACKEND_DTYPE_EXCEPT_CUSTOM": 2,
    "PD_REGISTER_GENERAL_KERNEL": 3,
    "PD_REGISTER_BUILTIN_KERNEL": 3,
    "PD_REGISTER_PLUGIN_KERNEL": 3,
    "PD_REGISTER_STRUCT_KERNEL": None,
}
"""With the place of the function among each macro's arguments."""
EVERYTHING = "*"
"""Among the names that were asked for, it stands for all that there are."""
_HEADER_SUFFIXES = (".h", ".cuh", ".hpp")
_REGISTERS = re.compile(r"REGISTER\w*KERNEL(?!_NAME)")


class HeaderIndex(SourceIndex):
    """What headers declare, which `CppIndex` leaves out."""

    reader = Reader(
        "oplens_grammar.paddle.headers:read_header", (".h",), (b"Infer", b"Kernel", b"infermeta/")
    )

    def __init__(self, facts: Mapping[str, Facts]) -> None:
        super().__init__(facts)
        self._places: dict[str, list[tuple[str, int]]] = {}

    def build(self) -> Iterator[None]:
        for path, (scan, _) in sorted(self.facts.items()):
            for name, _, start in Scan._make(scan).functions:
                self._places.setdefault(name, []).append((path, start))
            yield

    def declarations(self, name: str) -> Iterator[tuple[Definition, Header]]:
        """With the functions that a header also defines."""
        for path, start in self._places.get(name, ()):
            if header := header_at(Scan._make(self.facts[path][0]), start):
                yield Definition(name, "", Path(path), Span(start, start + len(name))), header

    def includes(self, path: Path) -> list[str]:
        facts = self.facts.get(str(path))
        return facts[1] if facts else []

    def changed_since(self, old: HeaderIndex) -> set[str] | None:
        """The names whose declarations may differ. None if the includes do."""
        names: set[str] = set()
        for path in self.facts.keys() | old.facts.keys():
            versions = self.facts.get(path), old.facts.get(path)
            if versions[0] is not versions[1]:
                if self.includes(Path(path)) != old.includes(Path(path)):
                    return None
                for scan, _ in filter(None, versions):
                    names.update(name for name, _, _ in Scan._make(scan).functions)
        return names


class PaddleSources:
    """One version of the sources under `phi` and beside it."""

    def __init__(self, phi: Path, index: CppIndex, headers: HeaderIndex) -> None:
        self.phi, self.index, self.headers = phi, index, headers
        self.infermeta = phi / "infermeta"
        self.comparison = Comparison(index, PADDLE_TYPES)
        self.lookup: CppIndex | Compared[Any] = index
        self.asked: set[str] = set()
        """The names whose declarations were looked up. A search in vain rests on all names."""
        self._reached: dict[tuple[str, ...], set[Path]] = {}

    def through(self, compared: Compared[Any]) -> PaddleSources:
        """A view that notes what is looked up, so that a result can outlive an edit."""
        view = copy(self)
        view.lookup, view.comparison = compared, compared.comparison
        view.asked = set()
        return view

    @cached_property
    def has_infer_metas(self) -> bool:
        folder = str(self.infermeta)
        return any(path.startswith(folder) for path in self.index.facts)

    @cached_property
    def has_kernels(self) -> bool:
        return any(self.index.calls(macro) for macro in REGISTRATIONS)

    @property
    def kernel_names(self) -> list[str]:
        """Sorted."""
        return _kernel_names(self.index)

    @property
    def infer_meta_names(self) -> frozenset[str]:
        """As entries write them, such as `sparse::GlowInferMeta`."""
        return _infer_meta_names(self.index)

    def serving(self, demand: Demand) -> list[Definition]:
        if not demand.is_kernel:
            return self.definitions(demand.signature.qualified_name)
        calls = self.registrations(demand.word.text)
        return [each for call in calls for each in self.registered(call)]

    def functions(self, demand: Demand) -> list[Function]:
        """The definitions that serve a demand, then their declarations in headers.

        Those that a macro makes are left out.
        """
        names = {demand.signature.qualified_name: None}
        if demand.is_kernel:
            calls = self.registrations(demand.word.text)
            names = dict.fromkeys(filter(None, map(registered_function, calls)))
        definitions = self.serving(demand)
        found = self.comparison.functions(definitions)
        declared = [each for name in names for each in self.declarations(name)]
        found += _own_declarations(declared, definitions) if demand.is_kernel else declared
        return list({each.definition: each for each in found}.values())

    def registrations(self, kernel: str | None) -> list[MacroCall]:
        """Of one kernel, mostly one for each backend, or of all."""
        return [call for macro in REGISTRATIONS for call in self.lookup.calls(macro, kernel)]

    def has_own_mapping(self, operator: str) -> bool:
        """Whether handwritten C++ chooses the kernel's arguments in the old static graphs."""
        renamed = self.lookup.calls("PD_REGISTER_BASE_KERNEL_NAME")
        is_renamed = any(call.arguments[-1] == operator for call in renamed)
        return is_renamed or bool(self.lookup.calls("PD_REGISTER_ARG_MAPPING_FN", operator))

    def might_register(self, kernel: str) -> bool:
        """Whether a macro that we cannot follow is given this name, or the start of it."""
        self.asked.add(EVERYTHING)
        return any(
            kernel == first or (macro.startswith("PD_") and kernel.startswith(f"{first}_"))
            for macro, first in _other_registrations(self.index)
        )

    def might_define(self, name: str) -> bool:
        self.asked.add(EVERYTHING)
        return self.index.might_define(name)

    def might_declare(self, name: str) -> bool:
        """Whether the headers are not at hand, or a macro in them might declare the name."""
        self.asked.add(EVERYTHING)
        folder = str(self.infermeta)
        scans = [Scan._make(each[0]) for at, each in self.headers.facts.items() if folder in at]
        firsts = (text.partition(",")[0].strip() for scan in scans for _, text, _, _ in scan.calls)
        return not scans or any(first and first in name for first in firsts)

    def reached_from(self, headers: Sequence[str]) -> set[Path]:
        """These headers of the folder infermeta, and those that they include."""
        if (key := tuple(headers)) not in self._reached:
            paths = [self.infermeta / each for each in headers]
            for path in paths:
                included = (self.infermeta / each for each in self.headers.includes(path))
                paths += [each for each in included if each not in paths]
            self._reached[key] = set(paths)
        return self._reached[key]

    def registered(self, call: MacroCall) -> list[Definition]:
        """The definitions that a registration may mean. Each backend can have its own."""
        name = registered_function(call)
        found = self.definitions(name) if name else []
        if own := [each for each in found if each.path == call.path]:
            return own
        near = [
            each
            for each in found
            if each.path.suffix in _HEADER_SUFFIXES or each.path.parent in call.path.parents
        ]
        namesakes = [each for each in near if each.path.name.startswith(_stem(call.path))]
        return namesakes or near or found

    def definitions(self, qualified_name: str) -> list[Definition]:
        scope, _, name = qualified_name.rpartition("::")
        return [
            each
            for each in self.lookup.definitions(name)
            if not (header := self.index.header(each)) or _is_in(scope, header, each.qualifier)
        ]

    def declarations(self, qualified_name: str) -> list[Function]:
        scope, _, name = qualified_name.rpartition("::")
        self.asked.add(name)
        found = (
            self.comparison.function(definition, header)
            for definition, header in self.headers.declarations(name)
            if _is_in(scope, header, "")
        )
        return [each for each in found if each]


@derived
def _kernel_names(index: CppIndex) -> list[str]:
    names = {call.arguments[0] for macro in REGISTRATIONS for call in index.calls(macro)}
    return sorted(filter(str.isidentifier, names))


@derived
def _infer_meta_names(index: CppIndex) -> frozenset[str]:
    return frozenset(
        f"{header.scope}::{name}".removeprefix("::phi::")
        for name in index.names()
        if "InferMeta" in name
        for header in map(index.header, index.definitions(name))
        if header and not header.is_local and f"{header.scope}::".startswith("::phi::")
    )


@derived
def _other_registrations(index: CppIndex) -> set[tuple[str, str]]:
    """The macros from outside the sources that may register kernels, with first arguments."""
    macros = {call[0] for facts in index.facts.values() for call in Scan._make(facts).calls}
    return {
        (macro, call.arguments[0])
        for macro in macros - REGISTRATIONS.keys()
        if _REGISTERS.search(macro) and not index.has_macro(macro)
        for call in index.calls(macro)
    }


def paddle_sources(root: Path, workspace: Workspace) -> PaddleSources | None:
    """For the folder of ops.yaml. None outside a checkout, and until its sources are indexed."""
    phi = phi_folder(root)
    if phi is None:
        return None
    index = workspace.sources.index(phi.parent / each for each in FOLDERS)
    headers = workspace.sources.read(HeaderIndex, (phi / "infermeta", phi / "kernels"))
    if index is None:
        return None
    return workspace.files.derived(
        ("paddle sources", phi),
        lambda: PaddleSources(phi, index, headers or HeaderIndex({})),
        basis=(index, headers),
    )


def registered_function(call: MacroCall) -> str | None:
    """As in `phi::GlowKernel`, without template arguments. None for a class."""
    place = REGISTRATIONS[call.macro]
    if place is None or place >= len(call.arguments):
        return None
    return "".join(call.arguments[place].partition("<")[0].split()).removeprefix("::")


def _own_declarations(
    declared: list[Function], definitions: Iterable[Definition]
) -> list[Function]:
    """Kernels of different operators can share a function's name. Their files' names differ."""
    stems = tuple({_stem(each.path) for each in definitions})
    named_alike = [each for each in declared if _stem(each.definition.path) in stems]
    return named_alike or declared


def _stem(path: Path) -> str:
    return path.name.partition(".")[0].removesuffix("_impl")


def _is_in(scope: str, header: Header, qualifier: str) -> bool:
    actual = f"{header.scope}::{qualifier}".replace(f"::{ANONYMOUS}", "").removesuffix("::")
    return not scope or UNKNOWN in actual or actual.endswith(f"::{scope}")
