"""Compares the C function that torchgen would declare for an operator with the headers."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from oplens.dialects.native.c_shims.checkout import (
    ANY_DEVICE,
    LISTS,
    Declaration,
    Declared,
    Listing,
    Shims,
    Version,
    header_name,
)
from oplens.engine.lint.diagnostics import Location
from oplens.engine.lint.findings import Place, one_of
from oplens.pytorch.grouping import Family
from oplens.pytorch.keys import EXPLICIT, IMPLICIT, NON_FUNCTIONAL
from oplens.pytorch.operators import Operator
from oplens.pytorch.rules.cpp import is_refused_list
from oplens_grammar.aten.schema import Argument, Schema, element
from oplens_grammar.text import common_ends
from oplens_grammar.tokens import quoted

_NO_ARGUMENT = re.compile(r"ret\d+|\w+_(?:len|index)_")
DECLARED_HERE = "the checked-in declaration"

_Notes = tuple[tuple[Location, str], ...]


class Mismatch(NamedTuple):
    operator: str
    place: Place | None
    """None where nothing in the file stands for the operator."""
    message: str
    related: _Notes
    breaks_abi: bool
    """A declared function would change or go, which compiled models do not survive."""
    arguments: frozenset[str] = frozenset()
    """Those of an operator that is gone, by which to find its successor."""


class _Parameter(NamedTuple):
    text: str
    """Such as `int64_t dim`."""
    source: Argument
    """The argument or return that it carries."""


class Shim:
    """One listed operator, with what the headers declare for it."""

    def __init__(self, shims: Shims, listing: Listing, family: Family, op: Operator) -> None:
        self._shims, self._listing, self._family, self._op = shims, listing, family, op
        self._declared = shims.declared_for(listing)
        self._devices = [
            device
            for device in listing.devices
            if device == ANY_DEVICE or _kernel_for(device, family, op)
        ]

    def mismatch(self) -> Mismatch | None:
        op, family = self._op, self._family
        target = family.target_of(op)
        if not family.is_sound(op, target or op) or (op.delegate and not target):
            return None
        if not self._listing.versions:
            return self._malformed() if self._devices else None
        if unfit := _without_c_type(op.schema, self._shims.c_types):
            fault = f"loses its C shim, which cannot carry {quoted(unfit.type)}"
            place = op.in_signature(unfit.type_span)
            return self._break(place, fault, "use another type") if self._declared else None
        # No header can match these, and NF408 says so.
        if any(map(is_refused_list, op.schema.arguments)):
            return None
        return self._changed() or self._lost_device() or self._undeclared() or self._restamped()

    def _parameters(self, version: Version, *left_out: str | None) -> list[_Parameter]:
        later = (each for each in self._listing.versions if each.number > version.number)
        names = {*left_out, *(name for each in later for name in each.new_arguments)}
        return _parameters_of(self._op.schema, self._shims.c_types, names)

    def _differing(self, *left_out: str | None) -> list[Declared]:
        return [
            each
            for each in self._declared
            if _texts(self._parameters(each.version, *left_out)) != each.declaration.parameters
        ]

    def _changed(self) -> Mismatch | None:
        differing = self._differing()
        if not differing:
            return None
        op, (_, version, declaration) = self._op, differing[0]
        now, was = self._parameters(version), declaration.parameters
        known, passed = _names(declaration), {each.source for each in now}
        added = [a for a in op.schema.arguments if a in passed and a.name not in known]
        shim = f"its C shim in {_headers(each.device for each in differing)}"
        if added and not self._differing(*(each.name for each in added)):
            names = one_of((each.name or "" for each in added), "and")
            fault = f"gains {names}, which {shim} lacks"
            remedy = _remedy_for_new_arguments(self._shims, self._listing, added)
            return self._found(op.in_signature(added[0].span), fault, remedy, differing, True)
        prefix, suffix = common_ends(_texts(now), was)
        new, old = now[prefix : len(now) - suffix], was[prefix : len(was) - suffix]
        gained, lost = quoted(", ".join(_texts(new))), quoted(", ".join(old))
        if new:
            change = f"takes {gained} instead of {lost}" if old else f"gains {gained}"
            span = new[0].source.span
        else:
            change, is_return = f"loses {lost}", re.search(r"\* ret\d+$", old[0])
            span = op.schema.returns_span if is_return else op.schema.name_span
        fault = f"no longer matches {shim}: the function {change}"
        undo = "restore the signature and put the change in a new overload"
        return self._break(op.in_signature(span), fault, undo, differing)

    def _lost_device(self) -> Mismatch | None:
        lost = [each for each in self._declared if each.device not in self._devices]
        if not lost:
            return None
        devices = [each.device for each in lost]
        owner = self._family.target_of(self._op) or self._op
        fault = f"has no kernel for {_all(devices)}, but has a C shim in {_headers(devices)}"
        return self._break(owner.at_key("dispatch"), fault, "restore the kernel", lost)

    def _undeclared(self) -> Mismatch | None:
        op, shims, listing = self._op, self._shims, self._listing
        missing = [
            (device, version)
            for device in self._devices
            for version in listing.versions
            if version.name not in shims.declared[device]
        ]
        if not missing:
            return None
        device, version = missing[0]
        headers = _headers(each for each, _ in missing)
        place, remedy = op.at_name, shims.regenerate
        if not self._declared:
            fault = f"is listed for a C shim, which is missing from {headers}"
            if shims.since and not listing.versions[-1].since:
                remedy = f'add `"since": "{shims.since}"` to its entry in {LISTS}, then {remedy}'
        elif any(each.device == device for each in self._declared):
            fault = f"has a version {version.number} of its C shim, which is missing from {headers}"
            new = (each for each in op.schema.arguments if each.name in version.new_arguments)
            place = next((op.in_signature(each.span) for each in new), place)
        else:
            fault = f"gets a C shim through this kernel, which is missing from {headers}"
            owner, key = _kernel_for(device, self._family, op) or (op, "")
            place = owner.at_kernel_key(key) if key else place
        return self._found(place, fault, remedy, [], False)

    def _restamped(self) -> Mismatch | None:
        stale = [each for each in self._declared if each.version.since != each.declaration.since]
        if not stale:
            return None
        fault = f"has another `since` in {LISTS} than in its checked-in C shim"
        return self._found(self._op.at_name, fault, self._shims.regenerate, stale, False)

    def _malformed(self) -> Mismatch:
        fault = f"has an entry in {LISTS} that torchgen refuses"
        remedy = f"write each version as in {_version_entry(self._shims, 2, ['name'])}"
        return self._found(self._op.at_name, fault, remedy, [], False)

    def _break(
        self, place: Place, fault: str, undo: str, stale: Sequence[Declared] = ()
    ) -> Mismatch:
        remedy = undo_or_break(self._shims, undo)
        return self._found(place, fault, remedy, stale or self._declared, True)

    def _found(
        self, place: Place, fault: str, remedy: str, stale: Sequence[Declared], breaks_abi: bool
    ) -> Mismatch:
        name, related = self._op.name, _related(self._shims, self._listing, stale)
        return Mismatch(name, place, f"{quoted(name)} {fault}; {remedy}", related, breaks_abi)


def gone(shims: Shims, listing: Listing) -> Mismatch | None:
    """torchgen passes over a listed name that is no operator, unless a header has its shim."""
    declared = shims.declared_for(listing)
    if not declared:
        return None
    name, headers = listing.operator, _headers(each.device for each in declared)
    remedy = undo_or_break(shims, "declare it again")
    message = f"{quoted(name)} is not declared, but has a C shim in {headers}; {remedy}"
    related = _related(shims, listing, declared)
    return Mismatch(name, None, message, related, True, _names(declared[0].declaration))


def undo_or_break(shims: Shims, undo: str) -> str:
    return f"{undo}, as compiled models call the old function; to break them, {shims.regenerate}"


def _remedy_for_new_arguments(shims: Shims, listing: Listing, added: Sequence[Argument]) -> str:
    if not shims.has_versions:
        return (
            "compiled models call the old function, so keep a copy of it by hand in "
            "torch/csrc/inductor/aoti_torch/c/shim.h, give the new one a version number that "
            f"Inductor's C++ wrapper calls, then {shims.regenerate}"
        )
    entry = _version_entry(shims, listing.versions[0].number + 1, [each.name for each in added])
    steps = f'add {entry} to `"{listing.key}"` in {LISTS}, then {shims.regenerate}'
    # The old function has to pass something for the arguments that it lacks.
    unfilled = [
        each.name or ""
        for each in added
        if not each.type.endswith("?") and not (shims.passes_defaults and each.default)
    ]
    if not unfilled:
        return steps
    names = one_of(unfilled, "and")
    first = f"give {names} a default" if shims.passes_defaults else f"make {names} optional"
    return f"{first}, {steps}"


def _version_entry(shims: Shims, number: int, names: Sequence[str | None]) -> str:
    value = {"new_args": names, "since": shims.since} if shims.since else names
    return f'`"v{number}": {json.dumps(value)}`'


def _related(shims: Shims, listing: Listing, stale: Sequence[Declared]) -> _Notes:
    declared = tuple((each.declaration.where, DECLARED_HERE) for each in stale[:1])
    listed = shims.where_listed(listing)
    return ((listed, "listed here"), *declared) if listed else declared


def _names(declaration: Declaration) -> frozenset[str]:
    """Those of the operator's arguments."""
    names = (each.rpartition(" ")[2] for each in declaration.parameters)
    return frozenset(name for name in names if not _NO_ARGUMENT.fullmatch(name))


def _texts(parameters: Iterable[_Parameter]) -> tuple[str, ...]:
    return tuple(each.text for each in parameters)


def _all(words: Iterable[str]) -> str:
    return one_of(dict.fromkeys(words), "and")


def _headers(devices: Iterable[str]) -> str:
    return _all(map(header_name, devices))


def _kernel_for(device: str, family: Family, operator: Operator) -> tuple[Operator, str] | None:
    """The entry and the dispatch key that give the operator a shim for the device."""
    for owner in (operator, family.target_of(operator)):
        if owner and device in owner.kernels:
            return owner, device
    composites = (key for key in (EXPLICIT, NON_FUNCTIONAL, IMPLICIT) if key in operator.kernels)
    return next(((operator, key) for key in composites), None)


def _without_c_type(schema: Schema, c_types: Mapping[str, str]) -> Argument | None:
    """The first argument or return that makes torchgen leave the operator out."""
    for each in schema.arguments:
        if each.base not in c_types and each.base != "Device":
            return each
    return next((each for each in _passed_back(schema) if each.type not in c_types), None)


def _parameters_of(
    schema: Schema, c_types: Mapping[str, str], left_out: Collection[str | None]
) -> list[_Parameter]:
    """For a schema in which `_without_c_type` finds nothing."""
    parameters = [
        _Parameter(f"{c_type} {each.name}{suffix}", each)
        for each in (*schema.outs, *schema.inputs)
        if each.name not in left_out
        for c_type, suffix in _pieces(each.type, c_types)
    ]
    for index, each in enumerate(_passed_back(schema)):
        parameters.append(_Parameter(f"{c_types[each.type]}* ret{index}", each))
    return parameters


def _passed_back(schema: Schema) -> tuple[Argument, ...]:
    return () if schema.outs or schema.name.inplace else schema.returns


def _pieces(type_: str, c_types: Mapping[str, str]) -> list[tuple[str, str]]:
    """The C types that carry one argument, each with the suffix of its name."""
    if type_ == "Device":
        return [("int32_t", ""), ("int32_t", "_index_")]
    if type_ in c_types:
        return [(c_types[type_], "")]
    (first, _), *rest = _pieces(element(type_), c_types)
    if type_.endswith("?"):
        return [(f"{first}*", ""), *rest]
    return [(f"const {first}*", ""), ("int64_t", "_len_")]
