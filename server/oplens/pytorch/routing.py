"""Which kernel runs: what torchgen registers for each key, and what the dispatcher makes of it."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from oplens.pytorch.grouping import Family
from oplens.pytorch.keys import EXPLICIT, IMPLICIT, IMPLICIT_NESTED, NON_FUNCTIONAL
from oplens.pytorch.operators import Kernel, Operator, generated_composite
from oplens_grammar.aten.schema import Kind

META = "Meta"
_FUNCTIONAL_BACKENDS = ("XLA", "Lazy")


class Origin(Enum):
    WRITTEN = auto()
    STRUCTURED = auto()
    UFUNC = auto()
    AUTOGEN = auto()
    VIEW_COPY = auto()
    SHAPE_FUNCTION = auto()
    """A structured operator's `meta`, alone."""
    THROUGH_OUT = auto()
    """A structured operator's `meta`, then its out overload."""
    RETURNS_SELF = auto()


class Registration(NamedTuple):
    key: str
    origin: Origin
    owner: Operator
    """The operator itself, or the one that it delegates to."""
    kernel: Kernel | None = None
    """None where only a generated wrapper runs."""


def structured_out(family: Family, operator: Operator) -> Operator | None:
    out = family.target_of(operator) or operator
    return out if out.structured else None


def registrations(family: Family, operator: Operator) -> dict[str, Registration]:
    """By dispatch key, composite ones included. Keys that torchgen refuses are left out."""
    if operator.flag("manual_kernel_registration"):
        return {}
    profile, found = operator.profile, {}
    if out := structured_out(family, operator):
        for key, kernel in out.kernels.items():
            if key in profile.structured_keys and kernel.name:
                origin = Origin.STRUCTURED if kernel.key else Origin.UFUNC
                found[key] = Registration(key, origin, out, kernel)
        found[META] = Registration(META, Origin.SHAPE_FUNCTION, out)
        if out is not operator:
            composite = generated_composite(profile)
            found[composite] = Registration(composite, Origin.THROUGH_OUT, out)
    for key, kernel in operator.kernels.items():
        if key in profile.generated_keys and kernel.name:
            origin = _origin(family, operator, key)
            found.setdefault(key, Registration(key, origin, operator, kernel))
    is_composite = not found.keys().isdisjoint((IMPLICIT, EXPLICIT, NON_FUNCTIONAL))
    if operator.kind is Kind.INPLACE and len(operator.schema.returns) == 1 and not is_composite:
        found.setdefault(META, Registration(META, Origin.RETURNS_SELF, operator))
    return found


def resolve(registered: dict[str, Registration], backend: str) -> Registration | None:
    return next((registered[key] for key in _precedence(backend) if key in registered), None)


def python_may_replace_meta(operator: Operator) -> bool:
    """`import torch` registers Python's meta functions, but for no view or implicit composite."""
    is_view = not operator.mutates and any(each.annotation for each in operator.schema.arguments)
    return not is_view and not operator.is_implicit


def copied_view(family: Family, operator: Operator) -> Operator | None:
    return next((each.view for each in family.views if each.copy is operator), None)


def _precedence(backend: str) -> tuple[str, ...]:
    """The alias keys that cover a backend, from c10's `DispatchKeySet`, strongest first."""
    if backend.startswith("NestedTensor"):
        return backend, IMPLICIT_NESTED, IMPLICIT
    is_coo = backend.startswith("Sparse") and not backend.startswith("SparseCsr")
    if is_coo or backend.endswith(_FUNCTIONAL_BACKENDS):
        return backend, EXPLICIT, IMPLICIT
    return backend, NON_FUNCTIONAL, EXPLICIT, IMPLICIT


def _origin(family: Family, operator: Operator, key: str) -> Origin:
    if operator.source:
        return Origin.AUTOGEN
    view = copied_view(family, operator) if key == generated_composite(operator.profile) else None
    if view and operator.schema.name.base == f"{view.schema.name.stem}_copy":
        return Origin.VIEW_COPY
    return Origin.WRITTEN
