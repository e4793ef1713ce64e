"""The part of an operator's page that says which kernel runs, and where autograd comes from."""

from __future__ import annotations

from oplens.aten.derivatives.reading import Reading
from oplens.aten.derivatives.section import Derivative, derivative_of
from oplens.aten.features.file import NativeFile
from oplens.aten.grouping import Family
from oplens.aten.keys import COMPOSITE_KEYS, IMPLICIT, IMPLICIT_NESTED
from oplens.aten.operators import Operator
from oplens.aten.routing import (
    Origin,
    Registration,
    copied_view,
    registrations,
    resolve,
    structured_out,
)
from oplens.engine.pages import Heading, Page, Prose, Table
from oplens_grammar.aten.schema import Kind
from oplens_grammar.tokens import quoted

_ORDINARY_BACKEND = "PrivateUse1"
# The backends that some composite key leaves out, each with a key that no entry can name.
_SPECIAL_BACKENDS = {
    "sparse COO": "SparsePrivateUse1",
    "nested": "NestedTensorPrivateUse1",
    "XLA, Lazy": "XLA",
}
_ORIGINS = {
    Origin.WRITTEN: "",
    Origin.STRUCTURED: "structured",
    Origin.UFUNC: "generated from the ufunc loops",
    Origin.AUTOGEN: "generated",
    Origin.VIEW_COPY: "generated",
    Origin.SHAPE_FUNCTION: "structured",
    Origin.THROUGH_OUT: "",
    Origin.RETURNS_SELF: "generated",
}


def dispatch_section(file: NativeFile, operator: Operator) -> Page:
    family = file.analysis.families[operator.family]
    heading = Heading("Dispatch")
    if operator.flag("manual_kernel_registration"):
        return heading, Prose("Its kernels are registered by hand in C++.")
    if operator.delegate and not structured_out(family, operator):
        target = quoted(operator.delegate.value)
        return heading, Prose(f"Unknown until {target} is a structured out overload.")
    registered = registrations(family, operator)
    backends: dict[tuple[str, str], list[str]] = {}
    for key, registration in registered.items():
        if key not in COMPOSITE_KEYS:
            backends.setdefault(_cells(operator, registration), []).append(key)
    ordinary = resolve(registered, _ORDINARY_BACKEND)
    for label, key in _SPECIAL_BACKENDS.items():
        if (special := resolve(registered, key)) != ordinary:
            has_own = any(_is_like(each, key) for each in registered)
            label = f"other {label}" if has_own else label
            backends.setdefault(_cells(operator, special), []).append(label)
    rows = [(", ".join(keys), *cells) for cells, keys in backends.items()]
    rows.append(("any other" if rows else "all", *_cells(operator, ordinary)))
    return heading, Table(("Backend", "Kernel", "From"), tuple(rows))


def autograd_section(file: NativeFile, operator: Operator) -> Page:
    family = file.analysis.families[operator.family]
    kernels = operator.kernels
    if operator.schema.cpp_name in operator.profile.manual_autograd:
        text = "written by hand in `VariableTypeManual.cpp`."
    elif operator.source is None and not operator.is_abstract:
        text = "follows the operators that the kernel calls, so no formula is needed."
    else:
        text = _wrapped_autograd(file, family, operator)
        if IMPLICIT in kernels:
            text += f" Where the `{IMPLICIT}` kernel runs, autograd follows its calls instead."
        elif IMPLICIT_NESTED in kernels:
            text += f" Where the `{IMPLICIT_NESTED}` kernel runs, autograd follows its calls."
    return (Prose(f"Autograd: {text}"),)


def _wrapped_autograd(file: NativeFile, family: Family, operator: Operator) -> str:
    schema = operator.schema
    if not schema.has_tensor_input or not (schema.returns_tensor or operator.mutates):
        missing = "returns" if schema.has_tensor_input else "takes"
        return f"nothing to differentiate, as it {missing} no tensor."
    if schema.name.base in operator.profile.no_derivative_needed:
        return "torchgen lists it among the operators that need no derivative."
    if schema.outs:
        return "not supported with `out=`; the call fails if an argument requires a gradient."
    if found := derivative_of(file, operator):
        return _written_autograd(found, operator)
    group = family.group_of(operator)
    lender = copied_view(family, operator) or operator.source
    if operator.kind in (Kind.INPLACE, Kind.MUTABLE) and group and group.functional:
        lender = group.functional
    text = "from its formula in `derivatives.yaml`"
    if schema.name.base.startswith("_foreach_"):
        text += ", or that of the operator on one tensor"
    elif lender:
        text += f", or that of {quoted(lender.name)}"
    return f"{text}; without one, backward fails."


def _written_autograd(found: Derivative, operator: Operator) -> str:
    entry = found.entry
    if entry is None:
        return "`derivatives.yaml` has no entry for it, so backward fails."
    if found.is_stale:
        return "its entry in `derivatives.yaml` has another signature, which torchgen refuses."
    readings = [Reading(entry, each, entry.schema, operator.profile) for each in entry.tables]
    whose = "its entry" if entry.name == operator.name else f"the entry of {quoted(entry.name)}"
    backward = [formula for each in readings for formula in each.backward]
    if not backward:
        return f"{whose} in `derivatives.yaml` gives no argument a gradient."
    if all(each.text.startswith("not_implemented") for each in backward):
        return f"{whose} in `derivatives.yaml` says that backward is not implemented."
    modes = "backward and forward mode" if any(r.forward for r in readings) else "backward only"
    return f"{modes}, from {whose} in `derivatives.yaml`."


def _cells(operator: Operator, registration: Registration | None) -> tuple[str, str]:
    if registration is None:
        return "none", "unless registered elsewhere"
    key, origin, owner, kernel = registration
    if kernel:
        runs = quoted(kernel.qualified)
    elif origin is Origin.THROUGH_OUT:
        runs = f"`meta`, then {quoted(owner.name)}"
    else:
        runs = "`meta` only" if origin is Origin.SHAPE_FUNCTION else "returns `self`"
    notes = [key if key in COMPOSITE_KEYS else "", _ORIGINS[origin]]
    if origin is Origin.WRITTEN and kernel and not kernel.key:
        notes.append("the default")
    elif kernel and owner is not operator:
        notes.append(f"in {quoted(owner.name)}")
    return runs, ", ".join(filter(None, notes)) or "`dispatch`"


def _is_like(key: str, special: str) -> bool:
    prefix = special.removesuffix(_ORDINARY_BACKEND)
    return key.startswith(prefix) and not key.startswith("SparseCsr")
