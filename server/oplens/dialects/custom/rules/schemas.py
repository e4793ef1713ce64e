"""Faults of the schema string itself."""

from __future__ import annotations

import re
from collections.abc import Iterator

from oplens.dialects.custom.subject import Subject
from oplens.engine.lint.findings import WHOLE_FILE, Finding, Place, correction
from oplens.engine.lint.rules import ERROR, rule
from oplens.engine.spelling import closest
from oplens.engine.workspace.derived import derived
from oplens_grammar.library import schema as kinds
from oplens_grammar.library.literals import HOLE
from oplens_grammar.library.registration import DEF, IMPL, Registration
from oplens_grammar.library.schema import Schema
from oplens_grammar.library.schema_types import BASE_TYPES
from oplens_grammar.text import Span
from oplens_grammar.tokens import Problem, quoted

_USUAL_TYPES = "the usual ones are `Tensor`, `int`, `SymInt`, `float`, `bool`, `str` and `Scalar`"
_TIGHT_ARROW = re.compile(r"\)\s*->\s*")
# From the end of a C++ string's text. Braces hold tags.
_FURTHER_ARGUMENT = re.compile(r'[^"]*"[\s)]*,\s*[^\s{]')


@rule("CU001", "malformed-custom-schema", ERROR)
def malformed_schema(subject: Subject) -> Iterator[Finding]:
    """A schema does not have the form `name(arguments) -> returns`.

    PyTorch reads the string only when the library loads, and then raises. Spacing is free, but a
    line may break only inside brackets. In C++, a name alone is enough if a function follows it.

    Bad:
        lib = torch.library.Library("lamp", "DEF")
        lib.define("glow(Tensor bulb int level) -> Tensor")
                                ^^^^

    Good:
        lib = torch.library.Library("lamp", "DEF")
        lib.define("glow(Tensor bulb, int level) -> Tensor")
    """
    for definition, schema in _schemas(subject):
        if schema.name_only:
            message = "a definition needs its `(arguments) -> returns` after the name"
            yield _finding(definition, schema.name_span, message)
    yield from _findings(subject, kinds.MALFORMED)


@rule("CU002", "unknown-custom-type", ERROR)
def unknown_type(subject: Subject) -> Iterator[Finding]:
    """A schema names a type that PyTorch does not know.

    Schemas have names of their own: `int` for C++'s `int64_t`, `float` for `double`. Custom classes
    and opaque types, such as `lamp.bulbs.Bulb`, are registered while the program runs, so they
    pass. So do type variables, such as `t`, where PyTorch may allow them.

    Bad:
        lib = torch.library.Library("lamp", "DEF")
        lib.define("glow(Tensor bulb, int64_t level) -> Tensor")
                                      ^^^^^^^

    Good:
        lib = torch.library.Library("lamp", "DEF")
        lib.define("glow(Tensor bulb, int level) -> Tensor")
    """
    for definition, (_, span, message, meant) in _problems(subject, kinds.UNKNOWN_TYPE):
        written = definition.schema_text[span.start : span.end]
        if meant is None:
            meant = closest(written, BASE_TYPES)
            message += f"; did you mean {quoted(meant)}?" if meant else f"; {_USUAL_TYPES}"
        if not _may_be_type_variable(written, definition, subject, is_near_a_type=bool(meant)):
            yield _finding(definition, span, message, meant)


def _may_be_type_variable(
    word: str, definition: Registration, subject: Subject, *, is_near_a_type: bool
) -> bool:
    """In C++, a `def` with a function takes any lower-case word. Only a boxed one then fits."""
    if not (word[0].islower() and word.isidentifier()):
        return False
    if definition.schema_text.startswith(("aten::", "prim::")):
        return True
    if definition.language != "cpp" or definition.schema is None:
        return False
    if definition.function:
        return "Boxed" in definition.function.wrapper
    text, end = subject.file.analysis.buffer.text, definition.schema.extent.end
    return not is_near_a_type and bool(definition.via or _FURTHER_ARGUMENT.match(text, end))


@rule("CU003", "invalid-custom-annotation", ERROR)
def invalid_annotation(subject: Subject) -> Iterator[Finding]:
    """An alias annotation is misspelt or misplaced.

    It is `!`, or one such as `(a)`, `(a!)` or `(a -> *)`. It follows a type's name or a `[]`, and
    never a `?`.

    Bad:
        lib = torch.library.Library("lamp", "DEF")
        lib.define("glow(Tensor?! bulb) -> Tensor")
                         ^^^^^^^^

    Good:
        lib = torch.library.Library("lamp", "DEF")
        lib.define("glow(Tensor!? bulb) -> Tensor")
    """
    return _findings(subject, kinds.ANNOTATION)


@rule("CU004", "invalid-custom-default", ERROR)
def invalid_default(subject: Subject) -> Iterator[Finding]:
    """PyTorch cannot read a default for its argument's type.

    Constants are spelt as in Python, also in a C++ file. A list may default only to numbers or
    booleans, and an optional list not to a list at all. `None` needs a type with `?`.

    Bad:
        lib = torch.library.Library("lamp", "DEF")
        lib.define("glow(Tensor bulb, bool warm=true) -> Tensor")
                                                ^^^^

    Good:
        lib = torch.library.Library("lamp", "DEF")
        lib.define("glow(Tensor bulb, bool warm=True) -> Tensor")
    """
    return _findings(subject, kinds.DEFAULT)


@rule("CU005", "custom-argument-order", ERROR)
def argument_order(subject: Subject) -> Iterator[Finding]:
    """A positional argument without a default follows one with a default, or `...` is misplaced.

    Lists and keyword-only arguments may stand anywhere. `...` comes last, and allows no defaults.

    Bad:
        lib = torch.library.Library("lamp", "DEF")
        lib.define("glow(int level=1, Tensor bulb) -> Tensor")
                                             ^^^^

    Good:
        lib = torch.library.Library("lamp", "DEF")
        lib.define("glow(Tensor bulb, int level=1) -> Tensor")
    """
    return _findings(subject, kinds.ORDER)


@rule("CU006", "invalid-custom-name", ERROR)
def invalid_name(subject: Subject) -> Iterator[Finding]:
    """An operator, overload or argument has a name that PyTorch refuses.

    TorchScript's keywords, such as `in`, `is` and `class`, are reserved. An overload cannot be
    called `default`, or start with `__`.

    Bad:
        lib = torch.library.Library("lamp", "DEF")
        lib.define("glow(Tensor in) -> Tensor")
                                ^^

    Good:
        lib = torch.library.Library("lamp", "DEF")
        lib.define("glow(Tensor input) -> Tensor")
    """
    return _findings(subject, kinds.NAME)


@rule("CU007", "schema-in-other-namespace", ERROR)
def other_namespace(subject: Subject) -> Iterator[Finding]:
    """A schema names another namespace than the library that defines it.

    Bad:
        lib = torch.library.Library("lamp", "DEF")
        lib.define("lantern::glow(Tensor bulb) -> Tensor")
                    ^^^^^^^

    Good:
        lib = torch.library.Library("lamp", "DEF")
        lib.define("lamp::glow(Tensor bulb) -> Tensor")
    """
    for definition, schema in _schemas(subject):
        ours = definition.library_namespace
        if not (definition.is_named and ours and schema.namespace):
            continue
        is_macro = definition._replace(namespace=ours).has_macro_namespace
        if schema.namespace.text != ours and not is_macro:
            message = f"this library defines only operators of {quoted(ours)}"
            yield _finding(definition, schema.namespace.span, message, ours)


@rule("CU008", "nameless-schema-form", ERROR)
def nameless_form(subject: Subject) -> Iterator[Finding]:
    """A schema that is given apart from its name does not have the form that this needs.

    For `torch.library.define` and `custom_op`, the schema starts at its `(`. The former also wants
    it on one line, with one space on each side of the `->`.

    Bad:
        torch.library.define("lamp::glow", "glow(Tensor bulb) -> Tensor")
                                            ^^^^

    Good:
        torch.library.define("lamp::glow", "(Tensor bulb) -> Tensor")
    """
    # `custom_op` registers a kernel in the same call.
    with_kernels = {each.span for each in subject.file.analysis.registrations if each.kind == IMPL}
    for definition, schema in _schemas(subject):
        # `define(lib, schema)` looks the same where the first argument's value is unknown.
        is_unsure = definition.name == HOLE and definition.namespace is None
        if definition.is_named or definition.via or is_unsure or not schema.complete:
            continue
        text, is_strict = schema.text, definition.span not in with_kernels
        if (opening := text.index("(")) and (schema.name.text or is_strict):
            message = "the name is given apart, so this schema must start at its `(`"
            yield _finding(definition, Span(0, opening), message, "")
        elif is_strict and (end := text.find("\n")) >= 0:
            message = "`torch.library.define` takes a schema on one line"
            yield _finding(definition, Span(end, end + 1), message)
        elif is_strict and ") -> " not in text and (arrow := _TIGHT_ARROW.search(text)):
            message = "`torch.library.define` needs one space on each side of the `->`"
            yield _finding(definition, Span(*arrow.span()), message, ") -> ")


@derived
def _schemas(subject: Subject) -> list[tuple[Registration, Schema]]:
    """Those that the file writes out. The project is read only to learn what a macro does."""
    registrations = subject.file.analysis.registrations
    if any(each.kind != DEF and each.language == "cpp" and each.schema for each in registrations):
        registrations = subject.registrations
    return [
        (each, each.parsed_schema)
        for each in registrations
        if each.kind == DEF and each.schema_text and not (each.is_inferred or each.is_refused)
    ]


def _problems(subject: Subject, kind: str) -> Iterator[tuple[Registration, Problem]]:
    for definition, schema in _schemas(subject):
        yield from ((definition, each) for each in schema.problems if each.kind == kind)


def _findings(subject: Subject, kind: str) -> Iterator[Finding]:
    for definition, problem in _problems(subject, kind):
        yield _finding(definition, problem.span, problem.message, problem.replacement)


def _finding(definition: Registration, span: Span, message: str, fix: str | None = None) -> Finding:
    """`span` is in the schema. One that is joined from constants is reported at the call."""
    literal = definition.schema
    if literal is None:
        return Finding(Place(WHOLE_FILE, definition.span), message)
    is_editable = literal.is_unbroken(span) and not re.search(r"""["'\\\n]""", fix or "")
    place = Place(WHOLE_FILE, literal.in_file(span))
    return correction(place, message, fix if is_editable else None)
