"""Compares the Python functions that a file registers with their operators' definitions."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from oplens.dialects.custom.analysis import CustomAnalysis
from oplens.dialects.custom.definitions import kernels_in, sites_of
from oplens.dialects.custom.python_signatures import Edit, Fit, parameters_for
from oplens.dialects.custom.subject import Subject
from oplens.engine.lint.diagnostics import Location
from oplens.engine.lint.findings import WHOLE_FILE, Finding, Place, Repair, one_of
from oplens.engine.workspace.derived import derived
from oplens.engine.workspace.files import Files
from oplens.engine.workspace.workspace import File
from oplens.pytorch.library.imports import PythonFunction, python_function, source_at
from oplens.pytorch.library.index import Site
from oplens_grammar.library.python_bodies import Body
from oplens_grammar.library.registration import (
    DEF,
    KEYWORD_ONLY,
    POSITIONAL,
    Parameter,
    Registration,
)
from oplens_grammar.text import Span
from oplens_grammar.tokens import counted, quoted


class Misfit(NamedTuple):
    file: File[CustomAnalysis]
    kernel: Registration
    bound: PythonFunction
    definition: Site
    fit: Fit

    @property
    def files(self) -> Files:
        return self.file.workspace.files

    @property
    def text(self) -> str:
        """Of the file that has the function."""
        return self.files.buffer(self.bound.path).text

    @property
    def function(self) -> str:
        name = self.bound.function.name
        return f"the function {quoted(name)}" if name.strip("_") else "this function"

    @property
    def operator(self) -> str:
        return quoted(self.definition.registration.qualified_name)

    def finding(self, span: Span, message: str, title: str = "", *edits: Edit) -> Finding:
        """`span` is in the function. One from another file is reported where it is registered."""
        schema = Location(self.definition.path, self.definition.registration.span)
        if self.bound.path != self.file.path:
            place = Place(WHOLE_FILE, (self.kernel.function or self.kernel).span)
            function = Location(self.bound.path, span)
            return Finding(place, message, ((function, "the function"), (schema, "the schema")))
        placed = tuple((Place(WHOLE_FILE, where), text) for where, text in edits)
        repairs = (Repair(title, placed, safe=False),) if edits else ()
        return Finding(Place(WHOLE_FILE, span), message, ((schema, "the schema"),), repairs)


@derived
def misfits(subject: Subject) -> list[Misfit]:
    """A function that is registered several times is given once."""
    files = subject.file.workspace.files
    found: dict[PythonFunction, Misfit] = {}
    for kernel in kernels_in(subject):
        if kernel.language != "python" or not kernel.function:
            continue
        sites = sites_of(kernel, subject, DEF)
        bound = python_function(Site(subject.file.path, kernel), files) if sites else None
        if not bound or bound in found:
            continue
        calls = [_passed(each, files) for each in sites]
        fits = [Fit(bound.function, each) for each in calls if each is not None]
        # Of definitions for alternative builds, one that fits, or may, is enough.
        if len(fits) == len(sites) and not any(each.is_exact for each in fits):
            fit = min(fits, key=lambda each: abs(len(each.positional) - len(each.slots)))
            found[bound] = Misfit(subject.file, kernel, bound, sites[fits.index(fit)], fit)
    return list(found.values())


def _passed(site: Site, files: Files) -> list[Parameter] | None:
    """A schema that is inferred from a function needs none of that one's types."""
    if not site.registration.is_inferred:
        schema = site.registration.parsed_schema
        return parameters_for(schema) if schema.is_sound and not schema.varargs else None
    prototype = python_function(site, files)
    parameters = list(prototype.function.parameters or ()) if prototype else []
    is_plain = all(each.kind in (POSITIONAL, KEYWORD_ONLY) for each in parameters)
    return parameters if prototype and is_plain else None


def wrong_count(misfit: Misfit) -> Iterator[Finding]:
    fit, function = misfit.fit, misfit.bound.function
    if fit.lacks_slots:
        names = [each.name for each in fit.missing]
        by_name = [each.name for each in function.parameters or () if each.kind == KEYWORD_ONLY]
        message = (
            f"{misfit.operator} has {counted(len(fit.positional), 'positional argument')}, "
            f"but {misfit.function} takes {len(fit.slots)}"
        )
        if names and set(names) <= set(by_name):
            message += f"; it takes {one_of(names, 'and')} only by name"
        elif names:
            message += f"; it lacks {one_of(names, 'and')}"
        title = f"Add {one_of(names, 'and')}" if names else ""
        yield misfit.finding(function.span, message, title, *fit.edits_for_missing(misfit.text))
    elif fit.never_given and not fit.unknown_keywords:
        known = {each.name for each in fit.positional}
        needed = [each for each in fit.slots if not each.default]
        strangers = [each for each in needed if each.name not in known]
        is_told = len(strangers) == len(fit.never_given) and fit.never_given[-1] in needed
        extra = strangers if is_told else fit.never_given
        names = [each.name for each in extra]
        message = f"{misfit.function} needs {one_of(names, 'and')}"
        yield misfit.finding(extra[0].name_span, f"{message}, which {misfit.operator} lacks")


def wrong_keywords(misfit: Misfit) -> Iterator[Finding]:
    fit = misfit.fit
    if fit.lacks_slots or not fit.unknown_keywords:
        return
    names = one_of((each.name for each in fit.unknown_keywords), "and")
    message = f"{misfit.operator} passes {names} by name, but {misfit.function} "
    if renamed := fit.renamed:
        theirs = one_of((each.name for each, _ in renamed), "and")
        first = renamed[0][0]
        body = Body(source_at(misfit.bound.path, misfit.files), misfit.bound.function)
        places = {new.name: body.places_to_rename(old.name, new.name) for old, new in renamed}
        edits = sorted((span, name) for name, spans in places.items() for span in spans)
        edits = edits if all(places.values()) else []
        yield misfit.finding(
            first.name_span, f"{message}has {theirs}", f"Rename to {names}", *edits
        )
    else:
        edits = fit.edits_for_keywords(misfit.text)
        message += "has no such parameter"
        yield misfit.finding(misfit.bound.function.span, message, f"Add {names}", *edits)


def missing_defaults(misfit: Misfit) -> Iterator[Finding]:
    fit = misfit.fit
    is_shifted = fit.lacks_slots or (fit.never_given and not fit.unknown_keywords)
    if is_shifted or not (pairs := fit.lacking_defaults):
        return
    first, names = pairs[0][0], one_of((each.name for each, _ in pairs), "and")
    if pairs[1:]:
        message, title = (
            f"{names} need defaults: the dispatcher leaves each out",
            "Add the defaults",
        )
    else:
        message, title = f"{names} needs a default: the dispatcher leaves it out", "Add the default"
    message += f" when it equals the default in {misfit.operator}"
    yield misfit.finding(first.name_span, message, title, *fit.edits_for_defaults())
