"""One request, and what its entry may still be given without an error."""

from __future__ import annotations

from functools import cached_property

from oplens.engine.ide.completion import CompletionRequest
from oplens.engine.lint.findings import WHOLE_FILE
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.keys import COMPOSITE_KEYS, IMPLICIT, IMPLICIT_NESTED, NON_FUNCTIONAL
from oplens.pytorch.operators import Operator
from oplens.pytorch.profiles import behaviours
from oplens_grammar.aten.entry import NativeEntry
from oplens_grammar.aten.schema import Kind
from oplens_grammar.yaml.cursor import Cursor
from oplens_grammar.yaml.nodes import Mapping, Pair, Scalar

_NOT_WHEN_STRUCTURED = frozenset({"Meta", NON_FUNCTIONAL, IMPLICIT, IMPLICIT_NESTED})


class Request(CompletionRequest):
    def __init__(self, file: NativeFile, cursor: Cursor) -> None:
        super().__init__(file.analysis.document.text, cursor)
        self.file, self.profile = file, file.profile

    @cached_property
    def operator(self) -> Operator:
        """Without what is being typed. The analysis may have lost the entry to a YAML error."""
        return self.operator_with()

    def operator_with(self, **values: str) -> Operator:
        named = dict(self.cursor.entry.named)
        for key, text in values.items():
            named[key] = Pair(Scalar(0, 0, "string", key, None), Scalar(0, 0, "string", text, None))
        node = Mapping(0, 0, list(named.values()), named, False)
        return Operator(NativeEntry(WHOLE_FILE, node), self.file.analysis.context)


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
