"""The kernels, InferMeta functions and handwritten APIs in the C++ of a Paddle checkout."""

from __future__ import annotations

from pathlib import Path

from oplens.engine.ide.navigation import SourceFunction
from oplens.engine.lint.diagnostics import Location
from oplens.paddle.file_sets import OWN_NAMESPACE
from oplens.paddle.ide.namespace import Namespace

_NAMESPACES = ("sparse", "strings")


def kernel_names(space: Namespace) -> list[str]:
    """Sorted. Empty outside a checkout, and until its sources are indexed. Likewise the rest."""
    return space.sources.kernel_names if space.sources else []


def kernel_places(space: Namespace, name: str) -> list[Location]:
    """One for each registration, which is mostly one for each backend."""
    calls = space.sources.registrations(name) if space.sources else []
    return sorted({call.location for call in calls})


def kernels_registered_with(space: Namespace, function: SourceFunction) -> set[str]:
    """The names under which a kernel's function is registered."""
    sources = space.sources
    if sources is None:
        return set()
    own = [
        f"{header.scope}::{each.name}"
        for each in sources.index.definitions(function.name)
        if function.is_among([each.location]) and (header := sources.index.header(each))
    ]
    return {
        call.arguments[0]
        for qualified in own
        for call in sources.registrations(None)
        for argument in call.arguments[2:4]
        if qualified.endswith("::" + argument.partition("<")[0].removeprefix("::"))
    }


def function_places(space: Namespace, name: str, folder: str) -> list[Location]:
    """The definitions under a folder of paddle/phi; of namesakes, those in the right namespace."""
    *qualifiers, last = name.partition("<")[0].strip().split("::")
    found = [
        (_namespace(parts), each.location)
        for each in (space.sources.index.definitions(last) if space.sources else ())
        if (parts := _parts_under(space, folder, each.path))
    ]
    wanted = next((each for each in qualifiers if each in _NAMESPACES), "")
    # The sparse and strings APIs are themselves inside those namespaces.
    group = space.own.files.group
    for namespace in (wanted, group.value if group in OWN_NAMESPACE else wanted):
        if places := sorted({place for inside, place in found if inside == namespace}):
            return places
    return []


def function_names(space: Namespace, part: str) -> list[str]:
    """Those under infermeta that contain `part`, as entries write them: `sparse::GlowInferMeta`."""
    sources, names = space.sources, set()
    if sources is None:
        return []
    for name in sources.index.names():
        for each in sources.index.definitions(name) if part in name else ():
            if parts := _parts_under(space, "infermeta", each.path):
                names.add(f"{_namespace(parts)}::{name}".removeprefix("::"))
    return sorted(names)


def _namespace(parts: tuple[str, ...]) -> str:
    return parts[0] if parts[0] in _NAMESPACES else ""


def _parts_under(space: Namespace, folder: str, path: Path) -> tuple[str, ...]:
    base = (space.phi / folder).parts
    return path.parts[len(base) :] if path.parts[: len(base)] == base else ()
