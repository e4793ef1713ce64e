"""The kernels, InferMeta functions and handwritten APIs in the C++ of a Paddle checkout."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from oplens.engine.features import Location
from oplens.paddle.file_sets import Group

if TYPE_CHECKING:
    from oplens.engine.cpp.index import CppIndex, MacroCall
    from oplens.paddle.features.file import PaddleFile

# Not phi/core: with the registry's own macros in sight, every registration would be expanded.
_FOLDERS = ("phi/kernels", "phi/infermeta", "phi/api/lib", "fluid/operators")
_REGISTRATIONS = (
    "PD_REGISTER_KERNEL",
    "PD_REGISTER_KERNEL_FOR_ALL_DTYPE",
    "PD_REGISTER_KERNEL_FOR_ALL_BACKEND_DTYPE",
    "PD_REGISTER_KERNEL_FOR_ALL_BACKEND_DTYPE_EXCEPT_CUSTOM",
    "PD_REGISTER_GENERAL_KERNEL",
    "PD_REGISTER_STRUCT_KERNEL",
)
_NAMESPACES = ("sparse", "strings")


def kernel_names(file: PaddleFile) -> list[str]:
    """Sorted. Empty outside a checkout, and until its sources are indexed. Likewise the rest."""
    names = {call.arguments[0] for call in _registrations(file, None)}
    return sorted(filter(str.isidentifier, names))


def kernel_places(file: PaddleFile, name: str) -> list[Location]:
    """One for each registration, which is mostly one for each backend."""
    return sorted({Location(call.path, call.span) for call in _registrations(file, name)})


def infer_meta_names(file: PaddleFile) -> list[str]:
    """As an entry writes them, such as `sparse::GlowInferMeta`."""
    return _function_names(file, spmd=False)


def spmd_rule_names(file: PaddleFile) -> list[str]:
    return _function_names(file, spmd=True)


def function_places(file: PaddleFile, name: str, folder: str = "infermeta") -> list[Location]:
    """The definitions under a folder of paddle/phi; of namesakes, those in the right namespace."""
    index = _index(file)
    *qualifiers, last = name.partition("<")[0].strip().split("::")
    found = [
        (_namespace(parts), Location(each.path, each.span))
        for each in (index.definitions(last) if index else ())
        if (parts := _parts_under(file, folder, each.path))
    ]
    wanted = next((each for each in qualifiers if each in _NAMESPACES), "")
    # The sparse and strings APIs are themselves inside those namespaces.
    group = file.analysis.context.group
    for namespace in (wanted, group.value if group in (Group.SPARSE, Group.STRINGS) else wanted):
        if places := sorted({place for inside, place in found if inside == namespace}):
            return places
    return []


def _function_names(file: PaddleFile, *, spmd: bool) -> list[str]:
    index, names = _index(file), set()
    for name in index.names() if index else ():
        if index and ("Spmd" if spmd else "InferMeta") in name:
            for each in index.definitions(name):
                if parts := _parts_under(file, "infermeta", each.path):
                    names.add(f"{_namespace(parts)}::{name}".removeprefix("::"))
    return sorted(names)


def _namespace(parts: tuple[str, ...]) -> str:
    return parts[0] if parts[0] in _NAMESPACES else ""


def _parts_under(file: PaddleFile, folder: str, path: Path) -> tuple[str, ...]:
    base = (_phi(file) / folder).parts
    return path.parts[len(base) :] if path.parts[: len(base)] == base else ()


def _registrations(file: PaddleFile, name: str | None) -> list[MacroCall]:
    index = _index(file)
    return [call for macro in _REGISTRATIONS for call in index.calls(macro, name)] if index else []


def _phi(file: PaddleFile) -> Path:
    """The operator files are in phi/ops/yaml, or in 2022 in phi/api/yaml."""
    return file.around.files.root.parent.parent


def _index(file: PaddleFile) -> CppIndex | None:
    phi = _phi(file)
    if phi.name != "phi":
        return None
    return file.workspace.sources.index(phi.parent / each for each in _FOLDERS)
