"""What an entry may still be given, so that no completion brings an error with it."""

from __future__ import annotations

from oplens.aten.keys import COMPOSITE_KEYS, IMPLICIT, IMPLICIT_NESTED, NON_FUNCTIONAL
from oplens.aten.operators import Operator
from oplens.aten.profiles import behaviours
from oplens_grammar.aten.schema import Kind

_NOT_WHEN_STRUCTURED = frozenset({"Meta", NON_FUNCTIONAL, IMPLICIT, IMPLICIT_NESTED})


def may_have(op: Operator, key: str) -> bool:
    """For a flag, whether it may differ from its default. With no signature, any kind will do."""
    schema, is_manual = op.schema, op.flag("manual_kernel_registration")
    can_be_structured = not is_manual and op.entry.flag("device_guard", default=True)
    written = {word.text for line in op.entry.dispatch for word in line.keys}
    match key:
        case "structured":
            fits = (op.kind is Kind.OUT or not op.name) and not op.delegate
            return fits and can_be_structured and written.isdisjoint(_NOT_WHEN_STRUCTURED)
        case "structured_delegate":
            fits = op.kind in (Kind.FUNCTIONAL, Kind.INPLACE) and not schema.tensor_options
            return fits and can_be_structured and not op.structured
        case "structured_inherits" | "precomputed":
            return op.structured
        case "ufunc_inner_loop":
            fits = all(each.type in ("Tensor", "Scalar") for each in schema.inputs)
            return op.structured and fits and written.isdisjoint(op.profile.ufunc_dispatch_keys)
        case "dispatch":
            return not is_manual
        case "manual_kernel_registration":
            return "dispatch" not in op.entry.pairs and not op.in_structured_group
        case "device_guard":
            return not op.in_structured_group
        case "python_module":
            return "method" not in op.variants
        case "cpp_no_default_args":
            return not op.name or any(each.default for each in schema.arguments)
        case "use_const_ref_for_mutable_tensors":
            return not (schema.outs and behaviours.CONST_REF_OUT_REFUSED in op.profile.behaviours)
    return True


def may_be_method(op: Operator) -> bool:
    self = op.schema.self_argument
    has_self = not op.name or (self is not None and self.type == "Tensor")
    return has_self and not op.schema.outs and not op.text("python_module")


def may_dispatch_on(op: Operator, key: str, present: set[str]) -> bool:
    if key in present or (op.delegate and key in op.profile.structured_keys):
        return False
    if op.structured and key in _NOT_WHEN_STRUCTURED:
        return False
    if op.entry.has_ufunc_loops and key in op.profile.ufunc_dispatch_keys:
        return False
    if key not in COMPOSITE_KEYS:
        return True
    composites = {key, *present.intersection(COMPOSITE_KEYS)}
    if NON_FUNCTIONAL not in composites:
        composites.discard(IMPLICIT_NESTED)
    return len(composites) < 2


def may_be_tagged(op: Operator, tag: str) -> bool:
    name = op.schema.name
    if tag == "generated":
        return False
    if not op.name:
        return True
    match tag:
        case "inplace_view" | "inplace":
            return name.inplace
        case "out" | "out_variant":
            return bool(op.schema.outs)
        case "view_copy":
            return name.base.endswith(("_copy", "_scatter"))
    return True
