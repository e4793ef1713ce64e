"""What gen_lazy_tensor demands beyond gen_backend_stubs."""

from collections.abc import Iterator

from oplens.dialects.backend.subject import Subject
from oplens.engine.lint.findings import Finding, from_problem, one_of, unknown_word
from oplens.engine.lint.rules import ERROR, rule
from oplens.pytorch.operators import Operator
from oplens_grammar.aten.backend import Listed, func_of
from oplens_grammar.aten.schema import Argument, Schema
from oplens_grammar.aten.signature_parser import parse_signature
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import Mapping, Scalar, Sequence, describe

PROPERTIES = (
    *("ShapePrecompute", "ShapeCompute", "ShapeCache", "Lower", "LowerDeclOnly"),
    *("CanBeReused", "CanBeReusedDeclOnly", "CreateFn", "CreateFnDeclOnly"),
    "TreatScalarsAsConstants",
)
_NOT_IN_KERNELS = ("Tensor?[]", "Scalar[]")
_GIVE_A_DEVICE = frozenset({"Tensor", "SymInt", "Device", "Generator"})
_IN_NODES = _GIVE_A_DEVICE | {
    "Scalar",
    "ScalarType",
    "int",
    "bool",
    "float",
    "str",
    "Layout",
    "MemoryFormat",
}


@rule("BK030", "invalid-non-native", ERROR, needs="torchgen yaml")
def invalid_non_native(subject: Subject) -> Iterator[Finding]:
    """An item under `non_native` has no valid signature in `func`, or an unknown property.

    Bad:
        backend: Lazy
        cpp_namespace: lantern
        supported: [glow]
        non_native:
          - func: flicker(Tensor input) -> Tensor
            properties: [ShapeCached]
                         ^^^^^^^^^^^
        #- native_functions.yaml
        - func: glow(Tensor self) -> bool

    Good:
        backend: Lazy
        cpp_namespace: lantern
        supported: [glow]
        non_native:
          - func: flicker(Tensor input) -> Tensor
            properties: [ShapeCache]
        #- native_functions.yaml
        - func: glow(Tensor self) -> bool
    """
    for item in subject.file.items("non_native"):
        if func := func_of(item):
            schema = parse_signature(func.value)
            for problem in schema.problems:
                yield from_problem(subject.at(func.locate(problem.span)), problem)
            if not schema.problems and (odd := _unfit_argument(schema)):
                yield Finding(subject.at(func.locate(odd.span)), _cannot_hold(odd))
        else:
            part = item.pairs[0].key if isinstance(item, Mapping) and item.pairs else item
            yield Finding(subject.at(part), "this item needs `func`, with the node's signature")
        pair = item.named.get("properties") if isinstance(item, Mapping) else None
        if pair is None:
            continue
        if not isinstance(pair.value, Sequence):
            message = f"`properties` must be a list, but this is {describe(pair.value)}"
            yield Finding(subject.at(pair.key), message)
            continue
        for each in pair.value.items:
            word = each.value if isinstance(each, Scalar) else ""
            if word not in PROPERTIES:
                fault, advice = f"unknown property {quoted(word)}", f"use {one_of(PROPERTIES)}"
                yield unknown_word(subject.at(each), word, fault, PROPERTIES, advice)


@rule("BK031", "cannot-generate-lazily", ERROR, needs="torchgen")
def cannot_generate_lazily(subject: Subject) -> Iterator[Finding]:
    """gen_lazy_tensor cannot write an operator's IR node or kernel.

    A node cannot hold types such as `Storage`. A generated kernel needs an argument to take the
    device from, and returns one value if it is in-place or out. The file must also support at
    least one operator.

    Bad:
        backend: Lazy
        cpp_namespace: lantern
        full_codegen: [glow]
                       ^^^^
        #- native_functions.yaml
        - func: glow(Tensor self, Storage source) -> bool

    Good:
        backend: Lazy
        cpp_namespace: lantern
        supported: [glow]
        #- native_functions.yaml
        - func: glow(Tensor self, Storage source) -> bool
    """
    file = subject.file
    if not file.is_lazy:
        return
    is_idle = not (file.items("supported") or file.items("full_codegen"))
    if is_idle and not file.block.parsed.salvaged:
        key = next(key for key in ("ir_gen", "non_native") if file.items(key))
        message = "gen_lazy_tensor needs an operator under `supported` or `full_codegen` too"
        yield Finding(subject.at_key(key), message)
    for listed, operator in subject.known("full_codegen", "ir_gen"):
        if fault := lazy_fault(listed, operator):
            message = f"{fault}; write {quoted(listed.name)} by hand, under `supported`"
            yield Finding(subject.at(listed), message)


def lazy_fault(listed: Listed, operator: Operator) -> str | None:
    """Why the generator cannot write what the operator's list asks for."""
    schema = operator.schema
    if odd := _unfit_argument(schema):
        return _cannot_hold(odd)
    if listed.key == "ir_gen":
        return None
    if lists := [each for each in schema.arguments if each.type in _NOT_IN_KERNELS]:
        return _cannot_hold(lists[0])
    if _GIVE_A_DEVICE.isdisjoint(each.base for each in schema.arguments):
        return "no argument tells a generated kernel its device"
    if (schema.name.inplace or schema.outs) and len(schema.returns) != 1:
        return "a generated in-place or out kernel must return exactly one value"
    return None


def _unfit_argument(schema: Schema) -> Argument | None:
    return next((each for each in schema.arguments if each.base not in _IN_NODES), None)


def _cannot_hold(argument: Argument) -> str:
    return f"an IR node cannot hold an argument of type {quoted(argument.type)}"
