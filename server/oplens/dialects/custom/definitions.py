"""The definitions that a kernel or a fake belongs to, and the kernels that have none."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice

from oplens.dialects.custom.subject import Subject
from oplens.engine.edit.renaming import is_installed
from oplens.engine.edit.repairs import by_hand
from oplens.engine.errors import UserError
from oplens.engine.lint.findings import WHOLE_FILE, Finding, Place, correction
from oplens.engine.sources.readers import Reader, SourceIndex
from oplens.engine.spelling import closest, is_slip
from oplens.pytorch.library.index import CPP, PYTHON, Library, Site
from oplens_grammar.library.literals import HOLE
from oplens_grammar.library.registration import DEF, FAKE, IMPL, Registration
from oplens_grammar.tokens import quoted

# Other projects add to these, and give kernels to what PyTorch defines there.
_TORCH_NAMESPACES = re.compile(
    r"_?(?:aten|prims?|c10d\w*|quantiz\w+|dtensor|inductor\w*|mkl\w*|onednn|sparse|symm_mem|fsdp"
    r"|(?:debug|rng)prims|export|profiler|prepacked|metal\w*|vulkan\w*|static_runtime|onnx\w*)"
)
_DIGIT = re.compile(r"\d")
_MOST_UNDEFINED = 10
_MOST_OF_ONE_NAME = 300


class _InYaml(SourceIndex):
    """A generator writes the definitions of these."""

    reader = Reader("oplens_grammar.library.declared:read_yaml", (".yaml", ".yml"), (b"func:",))
    is_polled = False


class _Handed(SourceIndex):
    reader = Reader("oplens_grammar.library.declared:read_handed", CPP.suffixes + PYTHON.suffixes)
    is_polled = False


def kernels_in(subject: Subject) -> list[Registration]:
    """The file's kernels and fakes for custom operators. Without any, the project is not read."""
    if all(each.kind == DEF for each in subject.file.analysis.registrations):
        return []
    return [
        each
        for each in subject.registrations
        if each.kind in (IMPL, FAKE) and each.namespace != "aten"
        if not (each.is_computed or each.is_refused)
    ]


def sites_of(registration: Registration, subject: Subject, kind: str) -> list[Site]:
    """The registrations of one kind for the same operator: the nearest, if some are nearer."""
    path, namespace = subject.file.path, registration.namespace
    if len(subject.by_name.get(registration.name, ())) > _MOST_OF_ONE_NAME:
        return []
    named = [
        each
        for each in subject.sites_named(registration.name)
        if each.registration.kind == kind and each.registration.overload == registration.overload
    ]
    same = [each for each in named if each.registration.namespace == namespace]
    own = [each for each in same if each.path == path]
    if local := [each for each in own if each.registration.scope == registration.scope]:
        return local
    if registration.scope and namespace is None:
        return [each for each in own if not each.registration.scope]
    if own or (same and namespace):
        return own or same
    if namespace is None:
        return named if len({each.registration.namespace for each in named}) == 1 else []
    # The build gives a macro its value, which Python then spells out.
    return [
        each
        for each in named
        if each.registration.has_macro_namespace != registration.has_macro_namespace
        if not _TORCH_NAMESPACES.fullmatch(namespace)
    ]


def undefined_operators(subject: Subject) -> Iterator[Finding]:
    by_namespace: dict[str, list[Registration]] = {}
    for each in kernels_in(subject):
        if each.namespace:
            by_namespace.setdefault(each.namespace, []).append(each)
    for name, kernels in by_namespace.items():
        sources = subject.file.workspace.sources
        with sources.recording() as trees:
            findings = list(_Namespace(name, subject).findings(kernels))
        if sources.unread.isdisjoint(trees):
            yield from findings


class _Namespace:
    def __init__(self, name: str, subject: Subject) -> None:
        self._name, self._subject, self._file = name, subject, subject.file
        self._root = subject.root
        # Not the subject's, so that the indexes are recorded as asked for.
        self._library = Library(self._file.workspace.sources, [self._root])
        self._own = [each for each in subject.registrations if each.kind == DEF]
        self._defined_here = {
            each.full_name for each in self._own if each.namespace == name and not each.is_computed
        }
        self._defined = self._library.names_in(name) | self._defined_here
        is_pytorch = self._file.workspace.files.exists(self._root / "c10/core")
        self._is_borrowed = bool(_TORCH_NAMESPACES.fullmatch(name)) and not is_pytorch

    def findings(self, kernels: list[Registration]) -> Iterator[Finding]:
        named = {each.full_name: each for each in kernels}
        lacking = (name for name, each in named.items() if not self._may_be_defined(each))
        undefined = set(islice(lacking, _MOST_UNDEFINED + 1))
        if len(undefined) > _MOST_UNDEFINED:
            return  # Their definitions are somewhere that was not read.
        undefined = {name for name in undefined if not self._may_be_defined_unread(named[name])}
        for kernel in {each.span: each for each in kernels if each.full_name in undefined}.values():
            slips = [each for each in self._near if _is_misspelling(kernel.full_name, each)]
            is_sure = self._is_known_in_full and not kernel.is_guarded
            is_likely = slips and not self._is_probed(kernel)
            if not (is_sure or is_likely) or kernel.full_name in self._in_yaml:
                continue
            if not self._is_handed_on(kernel):
                yield self._finding(kernel, slips)

    def _may_be_defined(self, kernel: Registration) -> bool:
        if kernel.full_name in self._defined:
            return True
        named = [each for _, each in self._subject.sites_named(kernel.name) if each.kind == DEF]
        return any(
            _may_share_namespace(each, kernel) and _may_be_named(each, kernel.full_name)
            for each in named + self._computed
        )

    @cached_property
    def _computed(self) -> list[Registration]:
        """Without those in a wrapper, whose calls are read in their place."""
        found = [each.registration for each in self._library.computed()]
        found += (each for each in self._own if each.is_computed)
        return [each for each in found if not self._library.is_called(each.within)]

    @cached_property
    def _is_known_in_full(self) -> bool:
        path = self._file.path
        if self._is_borrowed or not self._defined or self._root == path or is_installed(path):
            return False
        return not any(
            each.namespace in (None, self._name) or each.has_macro_namespace
            for each in self._computed
        )

    @cached_property
    def _in_yaml(self) -> set[str]:
        index = self._file.workspace.sources.read(_InYaml, [self._root])
        return {name for names in index.facts.values() for name in names} if index else set()

    @cached_property
    def _near(self) -> set[str]:
        """What is defined in this namespace, or in one that a macro may give this name."""
        if self._is_borrowed:
            return self._defined_here
        macros = (each for each in self._library.namespaces() if each.isupper() or "(" in each)
        return self._defined.union(*map(self._library.names_in, macros))

    def _is_probed(self, kernel: Registration) -> bool:
        """Whether the code asks for this very name before it registers."""
        if not kernel.is_guarded:
            return False
        probe = rf"""attr\([^()]{{0,200}},\s*["']{re.escape(kernel.name)}["']"""
        return bool(re.search(probe, self._file.analysis.buffer.text))

    def _is_handed_on(self, kernel: Registration) -> bool:
        """Whether a call that was not read as a registration is given the name."""
        sites = self._subject.sites_named(kernel.name)
        read = {(str(path), each.span.start) for path, each in sites}
        index = self._file.workspace.sources.read_about(kernel.name, _Handed, [self._root])
        own = {str(self._file.path): _Handed.reader.of_text(self._file.analysis.buffer.text) or ()}
        return any(
            read.isdisjoint((path, start) for start in starts)
            for path, handed in {**(index.facts if index else {}), **own}.items()
            for namespace, name, *starts in handed
            if name == kernel.name and namespace in (None, self._name)
        )

    def _may_be_defined_unread(self, kernel: Registration) -> bool:
        """Whether the name also stands where a definition that was not understood may take it."""
        name, own = re.escape(kernel.name), self._file.path
        read = {(path, each.span) for path, each in self._subject.sites_named(kernel.name)}
        # A computed definition may take it from any string, a function or a macro's argument.
        spelt = rf"""["']\s*(?:[^\s"']{{0,99}}::)?{name}\s*[.("']|def {name}\(|[A-Z]\(\s*{name},"""
        computing = self._library.computed()
        computing += (Site(own, each) for each in self._own if each.is_computed)
        for path in {path for path, each in computing if _may_share_namespace(each, kernel)}:
            with suppress(UserError):
                places = re.findall(spelt, self._file.workspace.files.buffer(path).text)
                if len(places) > sum(path == where for where, _ in read):
                    return True
        return False

    def _finding(self, kernel: Registration, slips: list[str]) -> Finding:
        written = kernel.full_name
        overloads = [each for each in self._defined if each.partition(".")[0] == kernel.name]
        guess = closest(written, slips or overloads or self._defined)
        guess = guess or min(slips or overloads, default=None)
        message = f"nothing defines {quoted(f'{self._name}::{written}')}"
        message += f"; did you mean {quoted(guess)}?" if guess else ""
        found = correction(
            Place(WHOLE_FILE, kernel.span), message, guess if kernel.is_spelled else None
        )
        return found._replace(repairs=by_hand(found.repairs, len(slips) != 1))


def _may_share_namespace(definition: Registration, kernel: Registration) -> bool:
    is_macro = definition.has_macro_namespace or kernel.has_macro_namespace
    return is_macro or definition.namespace in (None, kernel.namespace)


def _may_be_named(definition: Registration, name: str) -> bool:
    """A name that is computed whole says nothing here. It only makes its namespace uncertain."""
    pattern = definition.full_name.replace(HOLE, "*")
    return bool(pattern.strip("*._")) and fnmatchcase(name, pattern)


def _is_misspelling(written: str, name: str) -> bool:
    """`glow2` beside `glow`, and `glow_` or `_glow`, are operators of their own."""
    is_variant = _DIGIT.sub("", written).strip("_") == _DIGIT.sub("", name).strip("_")
    return is_slip(written, name) and (not is_variant or sorted(written) == sorted(name))
