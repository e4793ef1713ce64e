"""Operators that look as if they did nothing, though a kernel can write a tensor."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from oplens.dialects.custom.definitions import sites_of
from oplens.dialects.custom.subject import Subject
from oplens.engine.lint.diagnostics import Location
from oplens.engine.lint.findings import WHOLE_FILE, Finding, Place, Repair, one_of
from oplens.engine.workspace.files import Files
from oplens.pytorch.library.imports import python_function, source_at
from oplens.pytorch.library.index import Site
from oplens_grammar.cpp.headers import Parameter
from oplens_grammar.cpp.regions import arguments_at, closing_brace
from oplens_grammar.library.python_bodies import Body
from oplens_grammar.library.registration import DEF, IMPL, Registration
from oplens_grammar.library.schema import Argument, Schema
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted

if TYPE_CHECKING:
    from oplens.engine.sources.visible import Visible

_NO_RESULT = re.compile(r"->\s*(?:\(\s*\)|None)\s*\Z")
# Code that only reads takes a list as a view, and an optional tensor by value.
_READ_ONLY = re.compile(r"\bconst\b|ArrayRef|TensorList|ListRef|optional.*>\Z")
_SIDE_EFFECT = re.compile(
    r"(?:\A|_)(?:init|register|destroy|free|send|barrier|wait|sync|prefetch|log|print|record|check"
    r"|assert|save|dump)(?:_|\Z)"
)
_SOURCE = re.compile(r"srcs?|source")
_BODY = re.compile(r"\s*(?:noexcept\s*)?\{")
_KEEPS_CALLS = re.compile(
    r"\b\w+\.register_effect\("
    r"|(?:has_side_effect|register_effectful_op|_side_effectful_functions\.add)\([^()]{0,200}"
)
_MOST_NAMED = 3


def unmarked_writes(subject: Subject) -> Iterator[Finding]:
    if not any(map(_has_no_result, subject.file.analysis.registrations)):
        return
    path, files = subject.file.path, subject.file.workspace.files
    suspects = [
        (each, schema, list(filter(_is_kernel, [Site(path, each), *sites_of(each, subject, IMPL)])))
        for each, schema in _without_effect(subject)
    ]
    names = {_bare_name(site.registration) for _, _, sites in suspects for site in sites}

    @cache
    def visible_from(path: Path) -> Visible:
        from oplens.engine.sources.visible import Visible

        return Visible(path, names, files)

    for definition, schema, sites in suspects:
        kernels = chain.from_iterable(
            _in_cpp(site, schema, visible_from(site.path), files)
            if site.registration.language == "cpp"
            else _in_python(site, schema, files)
            for site in sites
        )
        for location, writable in kernels:
            if tensors := [each for each in writable if each.base == "Tensor"]:
                yield _finding(definition, tensors).pointing_to(location, "the kernel")
                break


def _has_no_result(definition: Registration) -> bool:
    text = definition.schema_text
    return "!" not in text and not definition.is_refused and bool(_NO_RESULT.search(text))


def _without_effect(subject: Subject) -> Iterator[tuple[Registration, Schema]]:
    kept = set(
        re.findall(r"\w+", " ".join(_KEEPS_CALLS.findall(subject.file.analysis.buffer.text)))
    )
    for each in filter(_has_no_result, subject.registrations):
        schema = each.parsed_schema
        # PyTorch also keeps every call that takes an object of a custom class.
        is_kept = {each.name, _bare_name(each)} & kept or "torch.classes" in schema.text
        if each.kind == DEF and schema.is_sound and not is_kept:
            yield each, schema


def _is_kernel(site: Site) -> bool:
    """Whether it computes, and `torch.compile` cannot look into it."""
    found = site.registration
    return bool(found.function) and found.dispatch_key not in ("Meta", "CompositeImplicitAutograd")


def _bare_name(registration: Registration) -> str:
    return registration.function.last_name if registration.function else ""


def _in_python(
    site: Site, schema: Schema, files: Files
) -> Iterator[tuple[Location, list[Argument]]]:
    if bound := python_function(site, files):
        path, function = bound
        body = Body(source_at(path, files), function)
        names = body.changed()
        if not _SIDE_EFFECT.search(schema.name.text):
            names |= body.handed_on()
        by_position = zip(function.parameters or (), schema.positional, strict=False)
        writable = [argument for each, argument in by_position if each.name in names]
        writable += (each for each in schema.keywords if each.name in names)
        yield Location(path, function.span), writable


def _in_cpp(
    site: Site, schema: Schema, visible: Visible, files: Files
) -> Iterator[tuple[Location, list[Argument]]]:
    bound = site.registration.function
    assert bound
    for each in visible.functions(bound.name, bound.span.start):
        header = visible.index.header(each)
        if header and header.parameters and len(header.parameters) == len(schema.arguments):
            body = _body(files.buffer(each.path).text, each.span.end)
            pairs = zip(header.parameters, schema.arguments, strict=True)
            yield each.location, [it for taken, it in pairs if _can_write(taken, body, schema)]


def _body(text: str, name_end: int) -> str | None:
    """None for a declaration."""
    opening = _BODY.match(text, arguments_at(text, text.find("(", name_end) + 1)[1])
    return opening and text[opening.end() : closing_brace(text, opening.end(), len(text))]


def _can_write(parameter: Parameter, body: str | None, schema: Schema) -> bool:
    written, name = parameter.written, parameter.name
    if "Tensor" not in written or _READ_ONLY.search(written):
        return False
    if "&" in written:
        return True
    # Much code takes every tensor by value, so then its name or its body can outweigh that.
    is_unused = body and body.strip() and name not in re.findall(r"\w+", body)
    return not (is_unused or _SIDE_EFFECT.search(schema.name.text) or _SOURCE.fullmatch(name))


def _finding(definition: Registration, tensors: list[Argument]) -> Finding:
    names = [each.name or "" for each in tensors]
    which = one_of(names) if len(names) <= _MOST_NAMED else "a tensor"
    mark = "name it in `mutates_args`" if definition.is_inferred else "mark it with `!`"
    message = (
        f"{quoted(definition.full_name)} returns nothing and marks nothing as written, so "
        f"`torch.compile` drops its calls; if the kernel writes {which}, {mark}; "
        "otherwise add the comment `oplens: ignore[CU024]`"
    )
    repairs = []
    if literal := definition.schema:
        for each in tensors:
            if each.annotation is None and literal.is_unbroken(each.base_span):
                end = literal.in_file(each.base_span).end
                edit = Place(WHOLE_FILE, Span(end, end)), "!"
                title = f"Mark {quoted(each.name or '')} as written"
                repairs.append(Repair(title, (edit,), safe=False, automatic=False))
    return Finding(Place(WHOLE_FILE, definition.span), message, repairs=tuple(repairs))
