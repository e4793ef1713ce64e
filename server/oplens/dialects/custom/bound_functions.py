"""Compares the C++ function that a registration binds with the operator's schema."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

from oplens.dialects.custom.cpp_signatures import DISPATCHER_TYPES, STABLE_TYPES, signatures_for
from oplens.dialects.custom.definitions import sites_of
from oplens.dialects.custom.subject import Subject
from oplens.engine.lint.diagnostics import Location
from oplens.engine.lint.findings import WHOLE_FILE, Finding, Place
from oplens.engine.sources.comparison import Comparison, Function, Mismatch, distance
from oplens.engine.sources.visible import Visible
from oplens.pytorch.library.index import Site
from oplens_codegen.signatures import Parameter, Signature
from oplens_grammar.library import registration
from oplens_grammar.library.registration import DEF, IMPL, Registration
from oplens_grammar.tokens import quoted

_UNBOXED_WRAPPERS = ("", "TORCH_FN", "makeFromUnboxedFunction")


class _Binding(NamedTuple):
    bound: registration.Function
    definitions: list[Site]


def mismatched_bindings(subject: Subject, *, is_stable: bool) -> Iterator[Finding]:
    """`is_stable` selects the bindings through `TORCH_BOX`, or else those of plain functions."""
    bindings = list(_bindings(subject, ("TORCH_BOX",) if is_stable else _UNBOXED_WRAPPERS))
    # Most functions stand in the file itself and fit, which spares the reading of its headers.
    doubtful = [
        binding
        for binding, function, mismatches in _compared(bindings, (), subject, is_stable)
        if function is None or mismatches
    ]
    names = {each.bound.last_name for each in doubtful}
    for binding, function, mismatches in _compared(doubtful, names, subject, is_stable):
        if function and mismatches:
            nearest = min(mismatches, key=distance)
            site = binding.definitions[mismatches.index(nearest)]
            operator = site.registration.qualified_name
            message = f"the function {quoted(binding.bound.name)} does not fit {quoted(operator)}"
            yield (
                Finding(Place(WHOLE_FILE, binding.bound.span), f"{message}: {nearest.reason}")
                .pointing_to(function.definition.location, "the function")
                .pointing_to(Location(site.path, site.registration.span), "the schema")
            )


def _bindings(subject: Subject, wrappers: Collection[str]) -> Iterator[_Binding]:
    for each in subject.registrations:
        if each.is_computed or each.is_refused or each.is_inferred:
            continue
        if each.kind in (DEF, IMPL) and each.function and each.function.wrapper in wrappers:
            own = [Site(subject.file.path, each)]
            if sites := own if each.kind == DEF else sites_of(each, subject, DEF):
                yield _Binding(each.function, sites)


def _compared(
    bindings: list[_Binding], names: Collection[str], subject: Subject, is_stable: bool
) -> Iterator[tuple[_Binding, Function | None, list[Mismatch]]]:
    """Each with its function, and how that differs from each definition if it fits none.

    `names` are sought in other files too.
    """
    if not bindings:
        return
    visible = Visible(subject.file.path, names, subject.file.workspace.files)
    comparison = Comparison(visible.index, STABLE_TYPES if is_stable else DISPATCHER_TYPES)
    for binding in bindings:
        function = _only_function(binding.bound.name, binding.bound.span.start, visible, comparison)
        owner = binding.bound.name.split("::")[-2:-1]
        if function is None and any(map(visible.index.classes, owner)):
            continue  # The body of a class is not read.
        found = [
            function and _mismatch(function, site.registration, comparison, is_stable)
            for site in binding.definitions
        ]
        # Of definitions for alternative builds, one that fits is enough.
        yield binding, function, [each for each in found if each] if all(found) else []


def _only_function(
    name: str, offset: int, visible: Visible, comparison: Comparison
) -> Function | None:
    """None unless all that the name may mean has one type, as a declaration and its body have."""
    candidates = [comparison.function(each) for each in visible.functions(name, offset)]
    functions = [each for each in candidates if each and each.header.parameters is not None]
    if not functions or len(functions) < len(candidates):
        return None
    if len(functions) == 1:
        return functions[0]
    first = functions[0].signature()
    return None if any(comparison.mismatch(each, [first]) for each in functions) else functions[0]


def _mismatch(
    function: Function, definition: Registration, comparison: Comparison, is_stable: bool
) -> Mismatch | None:
    schema = definition.parsed_schema
    if not schema.is_sound or schema.varargs or schema.varreturns:
        return None
    forms = signatures_for(schema, is_stable=is_stable)
    first = [each.type.name for each in function.header.parameters or ()][:1]
    if first == ["StableIValue"] or (first == ["OperatorHandle"] and not is_stable):
        return None  # A boxed kernel takes the stack, whatever the schema.
    if first == ["DispatchKeySet"]:
        keys = Parameter("DispatchKeySet", "keys")
        forms = [each._replace(parameters=(keys, *each.parameters)) for each in forms]
    elif is_stable:
        forms = [_allowing_pointers(each, function) for each in forms]
    return comparison.mismatch(function, forms)


def _allowing_pointers(form: Signature, function: Function) -> Signature:
    """The stable ABI passes an optional as a pointer, or null, so a kernel can take it as one."""
    parameters = list(form.parameters)
    for at, (due, taken) in enumerate(
        zip(parameters, function.header.parameters or (), strict=False)
    ):
        if due.type.startswith("std::optional") and taken.written.rstrip().endswith("*"):
            parameters[at] = due._replace(type=taken.written)
    return form._replace(parameters=tuple(parameters))
