"""A project's registrations, by operator."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from oplens.engine.sources.readers import Reader, SourceIndex
from oplens.engine.sources.sources import Sources
from oplens.engine.workspace.files import CPP_SUFFIXES
from oplens_grammar.library.calls import Call
from oplens_grammar.library.literals import HOLE
from oplens_grammar.library.registration import DEF, LIBRARY, MACRO, Registration, unpacked

CPP = Reader(
    "oplens_grammar.library.cpp:read",
    tuple(sorted(CPP_SUFFIXES)),
    (b"TORCH_LIBRARY", b"torch::Library", b"_DISPATCH(", b".impl("),
)
PYTHON = Reader(
    "oplens_grammar.library.python:read",
    (".py",),
    (
        *(b"Library(", b"define(", b"impl(", b"register_fake", b"impl_abstract"),
        *(b"custom_op(", b"triton_op(", b"register_kernel(", b'CPU":', b'CUDA":', b'Meta":'),
    ),
)
CALLS = Reader("oplens_grammar.library.calls:read", (".py",), (b"torch.ops.",))


class Site(NamedTuple):
    path: Path
    registration: Registration


class _Registrations(SourceIndex):
    is_polled = False
    is_awaited = True
    by_name: dict[str, list[Site]]
    """Those of one name, in any namespace and with any overload."""
    computed: list[Site]
    """The definitions whose name is not known in full."""
    namespaces: dict[str | None, set[str]]
    """The names, with their overloads, that each defines."""
    called: set[str]
    """The project's own macros and functions through which something is registered."""
    _wrappers: dict[str, list[Registration]]
    """What stands in each of them, and each `Library` under its `_library_keys`."""

    def build(self) -> Iterator[None]:
        self.by_name, self.computed, self.namespaces, self._wrappers = {}, [], {}, {}
        self.called = set()
        files = {}
        for path, facts in sorted(self.facts.items()):
            files[path] = list(map(unpacked, facts))
            for each in files[path]:
                self.called.add(each.via)
                for key in _library_keys(path, each) if each.kind == LIBRARY else [each.within]:
                    if key:
                        self._wrappers.setdefault(key, []).append(each)
            yield
        for path, registrations in files.items():
            file = Path(path)
            for each in self.resolved(registrations):
                self._add(Site(file, each))
            yield

    def _add(self, site: Site) -> None:
        found = site.registration
        if not found.is_computed:
            self.by_name.setdefault(found.name, []).append(site)
            if found.kind == DEF:
                self.namespaces.setdefault(found.namespace, set()).add(found.full_name)
        elif found.kind == DEF:
            self.computed.append(site)

    def resolved(self, registrations: list[Registration]) -> Iterator[Registration]:
        own: dict[str, list[Registration]] = {}
        for each in registrations:
            if each.within:
                own.setdefault(each.within, []).append(each)
        for found in registrations:
            if found.kind == LIBRARY:
                continue
            inner = own.get(found.via) or self._wrappers.get(found.via.rpartition(".")[2], [])
            if found.kind == MACRO:
                yield from _expanded(found, inner)
            elif inner and found.namespace is None:
                namespaces = {each.namespace for each in inner}
                yield found._replace(namespace=namespaces.pop() if len(namespaces) == 1 else None)
            else:
                yield found


def _library_keys(path: str, library: Registration) -> list[str]:
    """The ends of `module:name` by which it may be imported."""
    file = Path(path)
    modules = [file.parent.name, ""] if file.stem == "__init__" else [file.stem]
    return [f"{module}:{library.name}" for module in modules]


def _expanded(call: Registration, inner: list[Registration]) -> Iterator[Registration]:
    """What a call of a macro registers, given what stands in that macro."""
    if inner and all(each.kind != MACRO for each in inner):
        yield from dict.fromkeys(_filled(call, each) for each in inner)
    elif call.namespace and not call.dispatch_key:
        yield call._replace(kind=DEF, name=HOLE, schema=None, schema_text="", function=None)


def _filled(call: Registration, inner: Registration) -> Registration:
    function = None
    if call.function and inner.function:
        function = call.function._replace(wrapper=inner.function.wrapper or call.function.wrapper)
    found = call._replace(
        kind=inner.kind,
        namespace=inner.namespace or call.namespace,
        dispatch_key=inner.dispatch_key or call.dispatch_key,
        function=function,
    )
    if inner.full_name == HOLE:
        return found
    return found._replace(
        name=inner.name, overload=inner.overload, is_spelled=False, schema=None, schema_text=""
    )


class CppRegistrations(_Registrations):
    reader = CPP


class PythonRegistrations(_Registrations):
    reader = PYTHON


class _Calls(SourceIndex):
    reader = CALLS
    is_polled = False


class Library:
    """The operators that are registered under some folders. Cheap to make, so do not keep it."""

    def __init__(self, sources: Sources, roots: Iterable[Path]) -> None:
        self._sources = sources
        self._roots = list(roots)
        self._cpp = sources.read(CppRegistrations, self._roots)
        self._python = sources.read(PythonRegistrations, self._roots)
        self._indexes: list[_Registrations] = [each for each in (self._cpp, self._python) if each]

    def resolved(self, registrations: list[Registration]) -> list[Registration]:
        """One file's registrations, with what the project's wrappers add. None is a `MACRO`."""
        is_cpp = any(each.language == "cpp" for each in registrations)
        if index := self._cpp if is_cpp else self._python:
            return list(index.resolved(registrations))
        return [each for each in registrations if each.kind != MACRO]

    def all_sites(self) -> list[Site]:
        """All whose name is known."""
        return [site for each in self._indexes for some in each.by_name.values() for site in some]

    def named(self, name: str) -> list[Site]:
        """In any namespace, and with any overload."""
        return [site for index in self._indexes for site in index.by_name.get(name, ())]

    def namespaces(self) -> set[str]:
        """Those in which the project defines something."""
        return {each for index in self._indexes for each in index.namespaces if each}

    def names_in(self, namespace: str | None) -> set[str]:
        """What is defined there, as `name` or `name.overload`."""
        return {name for index in self._indexes for name in index.namespaces.get(namespace, ())}

    def computed(self) -> list[Site]:
        """The definitions whose name is not known in full."""
        return [site for index in self._indexes for site in index.computed]

    def is_called(self, wrapper: str) -> bool:
        """Whether the calls of this macro or function are read as registrations."""
        return bool(wrapper) and any(wrapper in index.called for index in self._indexes)

    def calls(self, name: str) -> Iterator[tuple[Path, Call]]:
        """Each `torch.ops.NS.NAME` of this name. The first use starts a scan of its own."""
        index = self._sources.read_about(name, _Calls, self._roots)
        for path, facts in sorted(index.facts.items()) if index else []:
            yield from ((Path(path), Call(*fact)) for fact in facts if fact[1] == name)
