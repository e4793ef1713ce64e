"""The part of an operator's page that says which kernel runs."""

from __future__ import annotations

from oplens.engine.ide.pages import Heading, Page, Prose, Table
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.keys import COMPOSITE_KEYS
from oplens.pytorch.operators import Operator
from oplens.pytorch.routing import (
    META,
    Origin,
    Registration,
    python_may_replace_meta,
    registrations,
    resolve,
    structured_out,
)
from oplens_grammar.tokens import quoted

_ORDINARY_BACKEND = "PrivateUse1"
# The backends that some composite key leaves out, each with a key that no entry can name.
_SPECIAL_BACKENDS = {
    "sparse COO": "SparsePrivateUse1",
    "nested": "NestedTensorPrivateUse1",
    "XLA, Lazy": "XLA",
}
_REPLACED = "a Python meta registration, if any, replaces it on import"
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
    named = {
        key: _cells(operator, registered[key]) for key in registered if key not in COMPOSITE_KEYS
    }
    if (meta := resolve(registered, META)) and python_may_replace_meta(operator):
        runs, origin = _cells(operator, meta)
        named[META] = runs, f"{origin}; {_REPLACED}"
    for key, cells in named.items():
        backends.setdefault(cells, []).append(key)
    ordinary = resolve(registered, _ORDINARY_BACKEND)
    for label, key in _SPECIAL_BACKENDS.items():
        if (special := resolve(registered, key)) != ordinary:
            has_own = any(_is_like(each, key) for each in registered)
            label = f"other {label}" if has_own else label
            backends.setdefault(_cells(operator, special), []).append(label)
    rows = [(", ".join(keys), *cells) for cells, keys in backends.items()]
    rows.append(("any other" if rows else "all", *_cells(operator, ordinary)))
    return heading, Table(("Backend", "Kernel", "From"), tuple(rows))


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
