"""Compares the schema of a `func` entry with the one that Python defines."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from oplens.dialects.executorch.kernel_sources import checkout_around
from oplens.dialects.executorch.model import Binding, KernelFile
from oplens.engine.errors import UserError
from oplens.engine.lint.diagnostics import Location
from oplens.engine.lint.findings import Finding
from oplens.engine.workspace.files import Files
from oplens.pytorch.library.index import PythonRegistrations, Site
from oplens.pytorch.library.project import root_around
from oplens_grammar.aten import schema as aten
from oplens_grammar.library import schema as library
from oplens_grammar.library.registration import DEF, Registration
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted

_DEFINE_CALL = re.compile(r"""\b(\w+)\.define\(\s*["']+\Z""")
_LONGEST_CALL_START = 200


class _Difference(NamedTuple):
    span: Span
    """In the entry's schema."""
    message: str


def differences(bindings: Sequence[Binding], file: KernelFile) -> Iterator[Finding]:
    workspace = file.workspace
    root = checkout_around(file.path, workspace.files) or root_around(file.path, workspace)
    index = workspace.sources.read(PythonRegistrations, [root])
    if index is None:
        return
    for binding in bindings:
        sites = _definitions(binding, index, workspace.files)
        found = [_difference(binding.entry.schema, site.registration) for site in sites]
        if found and found[0] and all(found):
            definition = Location(sites[0].path, sites[0].registration.span)
            finding = Finding(binding.in_signature(found[0].span), found[0].message)
            yield finding.pointing_to(definition, "the Python definition")


def _definitions(binding: Binding, index: PythonRegistrations, files: Files) -> list[Site]:
    entry = binding.entry
    namesakes = index.by_name.get(entry.schema.name.stem, [])
    ours = [site for site in namesakes if site.registration.namespace == entry.namespace]
    # An imported `Library` has no known namespace. Its variable's name may tell, or a fake.
    guessed = [
        site
        for site in namesakes
        if site.registration.namespace is None
        if site.path in {each.path for each in ours} or entry.namespace in _library_of(site, files)
    ]
    return [
        site
        for site in ours + guessed
        if site.registration.kind == DEF and site.registration.full_name == entry.name
        if not site.registration.is_refused
    ]


def _library_of(site: Site, files: Files) -> str:
    """The variable whose `define` is called."""
    try:
        text, end = files.buffer(site.path).text, site.registration.span.start
    except UserError:
        return ""
    call = _DEFINE_CALL.search(text, max(end - _LONGEST_CALL_START, 0), end)
    return call[1] if call else ""


def _difference(ours: aten.Schema, definition: Registration) -> _Difference | None:
    """The first one. None also where the definition cannot be read."""
    theirs = definition.parsed_schema
    if not (ours.complete and theirs.is_sound) or theirs.varargs or theirs.varreturns:
        return None
    return (
        _in_count(ours, theirs)
        or _in_types(ours, theirs)
        or _in_star(ours, theirs)
        or _in_returns(ours, theirs)
    )


def _in_count(ours: aten.Schema, theirs: library.Schema) -> _Difference | None:
    mine, pythons = ours.arguments, theirs.arguments
    if len(mine) == len(pythons):
        return None
    message = f"Python defines this operator with {len(pythons)} arguments, not {len(mine)}"
    shared = {each.name for each in mine} & {each.name for each in pythons}
    extra = [each for each in mine if each.name not in shared]
    missing = [quoted(str(each)) for each in pythons if each.name not in shared]
    # Where names differ as well, they do not tell which argument is meant.
    if extra and not missing:
        return _Difference(extra[0].span, f"{message}; it has no {quoted(extra[0].name or '')}")
    if missing and not extra:
        message += f"; it also has {', '.join(missing)}"
    return _Difference(ours.name_span, message)


def _in_types(ours: aten.Schema, theirs: library.Schema) -> _Difference | None:
    for mine, pythons in zip(ours.arguments, theirs.arguments, strict=True):
        if _plain(mine.type) != _plain(pythons.type):
            written = quoted(f"{pythons.type} {pythons.name}")
            return _Difference(mine.type_span, f"Python defines this argument as {written}")
    return None


def _in_star(ours: aten.Schema, theirs: library.Schema) -> _Difference | None:
    mine, pythons = len(ours.positional), len(theirs.positional)
    if mine == pythons:
        return None
    first = ours.arguments[min(mine, pythons)]
    here, there = ("before", "after") if mine > pythons else ("after", "before")
    name = quoted(first.name or "")
    return _Difference(first.span, f"{name} stands {here} the `*`, but Python has it {there}")


def _in_returns(ours: aten.Schema, theirs: library.Schema) -> _Difference | None:
    if [_plain(each.type) for each in ours.returns] == [_plain(e.type) for e in theirs.returns]:
        return None
    written = theirs.text[theirs.returns_span.start : theirs.returns_span.end]
    return _Difference(ours.returns_span, f"Python defines the result as {quoted(written)}")


def _plain(type_: str) -> str:
    """What an exported program keeps of a type."""
    return re.sub(r"\[\d+\]", "[]", type_).replace("SymInt", "int").replace("SymBool", "bool")
