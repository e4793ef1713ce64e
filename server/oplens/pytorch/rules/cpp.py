"""Signatures that parse, but for which torchgen cannot write C++."""

import re
from collections.abc import Iterator
from itertools import takewhile

from oplens.engine.edit.repairs import Repairs
from oplens.engine.lint.findings import Finding
from oplens.engine.lint.rules import ERROR, rule
from oplens.pytorch.cpp_types import argument_type, default_value, return_type, structured_type
from oplens.pytorch.keys import EXPLICIT, IMPLICIT, NON_FUNCTIONAL
from oplens.pytorch.operators import Operator
from oplens.pytorch.profiles import behaviours
from oplens.pytorch.repairs import entries, signatures
from oplens_codegen.signatures import NoCppTypeError
from oplens_grammar.aten.schema import Argument
from oplens_grammar.tokens import quoted

_SYMINT_FORMS = re.compile(r"SymInt(\[\d*\])?\??")
# The kernel API spells these differently from the dispatcher, and torchgen converts them.
_CONVERTED_FOR_STRUCTURED = re.compile(r"Tensor\?(\[\d*\])?|Scalar\?|SymInt\[\d*\]")
_CONVERTED_AT_FIRST = re.compile(r"Tensor\??(\[\d*\])?|Scalar\?")
# The C shim passes over an operator from its first argument of any other type.
_SHIMMED = frozenset(
    {"Tensor", "bool", "int", "SymInt", "Scalar", "float", "str", "DeviceIndex", "Layout"}
    | {"MemoryFormat", "ScalarType", "Device"}
)


@rule("NF401", "unsupported-argument-type", ERROR, when="arguments", needs="func", breaks="types")
def unsupported_argument_type(op: Operator) -> Iterator[Finding]:
    """An argument has a type for which there is no C++.

    Bad:
        - func: _glow_backward(Tensor grad, bool[] mask) -> Tensor
                                            ^^^^^^

    Good:
        - func: _glow_backward(Tensor grad, bool[2] mask) -> Tensor
    """
    for each in op.schema.arguments:
        if each.type in ("Tensor", "int", "bool"):
            continue
        try:
            argument_type(each.type, op.profile, symint=True)
            if (
                each.base == "SymInt"
                and op.has_symint_form
                and not _SYMINT_FORMS.fullmatch(each.type)
            ):
                raise NoCppTypeError("use `SymInt`, `SymInt?`, `SymInt[]` or `SymInt[]?`")
        except NoCppTypeError as error:
            message = f"{quoted(each.type)} has no C++ type: {error}"
            yield Finding(op.in_signature(each.type_span), message)


@rule("NF402", "unsupported-return-type", ERROR, when="arguments", needs="func", breaks="types")
def unsupported_return_type(op: Operator) -> Iterator[Finding]:
    """A return has a type for which there is no C++.

    Bad:
        - func: glow(Tensor self) -> Tensor[2]
                                     ^^^^^^^^^

    Good:
        - func: glow(Tensor self) -> (Tensor, Tensor)
    """
    optional_tensors = behaviours.OPTIONAL_TENSOR_RETURNS in op.profile.behaviours
    for each in op.schema.returns:
        try:
            return_type(each.type, op.profile, "at::Tensor &" if each.is_write else "")
            if each.type.startswith("Tensor?") and not optional_tensors:
                raise NoCppTypeError("this release cannot return an optional tensor")
        except NoCppTypeError as error:
            message = f"{quoted(each.type)} has no C++ return type: {error}"
            yield Finding(op.in_signature(each.type_span), message)


@rule("NF403", "scalar-default-for-list", ERROR, when="arguments", needs="func", breaks="types")
def scalar_default_for_list(op: Operator) -> Iterator[Finding]:
    """A list of no fixed size has a default that is not a list.

    A single value is repeated to fill a list, so it needs a size.

    Bad:
        - func: glow(Tensor self, int[] stride=1) -> Tensor
                                               ^

    Good:
        - func: glow(Tensor self, int[2] stride=1) -> Tensor
    """
    for each in op.schema.arguments:
        if each.default and "[]" in each.type:
            try:
                default_value(each.default, each.type, op.profile, symint=False)
            except NoCppTypeError as error:
                advice = "give it a size"
                repairs: Repairs = ()
                if each.default == "None":
                    advice, repairs = "make the type optional", signatures.make_optional(op, each)
                elif each.base in ("int", "SymInt", "float") and each.default[-1].isdigit():
                    repairs = signatures.change(op, each.default_span, f"[{each.default}]")
                place = op.in_signature(each.default_span)
                yield Finding(place, f"{error}; or {advice}", repairs=repairs)


@rule("NF404", "tensor-options-type", ERROR, when="arguments", needs="func", breaks="types")
def tensor_options_type(op: Operator) -> Iterator[Finding]:
    """One of the tensor options is not optional.

    C++ gathers `dtype`, `layout`, `device` and `pin_memory` into one `TensorOptions`, and can
    only take them apart again as optional values. The same goes for a `memory_format` beside them.

    Bad:
        - func: glow(int n, *, ScalarType dtype=long, Layout? layout=None, Device? device=None,
                               ^^^^^^^^^^
            bool? pin_memory=None) -> Tensor
          dispatch:
            CompositeExplicitAutograd: glow

    Good:
        - func: glow(int n, *, ScalarType? dtype=long, Layout? layout=None, Device? device=None,
            bool? pin_memory=None) -> Tensor
          dispatch:
            CompositeExplicitAutograd: glow
    """
    options = op.schema.tensor_options
    if not options:
        return
    for each in op.schema.arguments:
        expected = "MemoryFormat?" if each.name == "memory_format" else f"{each.base}?"
        if (each in options or each.name == "memory_format") and each.type != expected:
            message = f"among tensor options, `{each.name}` must be `{expected}`"
            repairs = signatures.change(op, each.type_span, expected)
            yield Finding(op.in_signature(each.type_span), message, repairs=repairs)


@rule(
    "NF405",
    "method-without-self",
    ERROR,
    when="odd-method",
    needs="func variants",
    breaks="variants",
)
def method_without_self(op: Operator) -> Iterator[Finding]:
    """A method has no positional `Tensor self`.

    Bad:
        - func: glow(Tensor input) -> Tensor
          variants: method
                    ^^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor
          variants: method
    """
    self = op.schema.self_argument
    no_method = entries.remove_word(op, "variants", "method")
    if self is None:
        word = next(word for word in op.entry.words("variants") if word.text == "method")
        message = "a method needs a positional argument called `self`; rename one, or remove this"
        repairs = no_method
        first = next(iter(op.schema.positional), None)
        if first and first.type == "Tensor":
            title = "Call the first argument `self`"
            repairs = signatures.change(op, first.name_span, "self", title) + no_method
        yield Finding(op.at(word), message, repairs=repairs)
    elif self.type != "Tensor" and not _is_optional_reference(op, self):
        message = f"a method's `self` is a `Tensor`, not {quoted(self.type)}; or remove `method`"
        tensor = self._replace(type="Tensor", base="Tensor").annotated_type
        repairs = signatures.change(op, self.type_span, tensor) + no_method
        yield Finding(op.in_signature(self.type_span), message, repairs=repairs)


@rule("NF406", "mutable-optional-tensor", ERROR, when="aliasing", needs="func", breaks="types")
def mutable_optional_tensor(op: Operator) -> Iterator[Finding]:
    """An optional tensor is marked as written to.

    The dispatcher and the kernels take such an argument as different C++ types.

    Bad:
        - func: glow(Tensor self, Tensor(a!)? state) -> Tensor
                                  ^^^^^^^^^^^

    Good:
        - func: glow(Tensor self, Tensor(a!) state) -> Tensor
    """
    if op.flag("manual_kernel_registration") or not (op.kernels or op.delegate or op.structured):
        return
    for each in op.schema.arguments:
        if _is_optional_reference(op, each):
            message = "a tensor that is written to cannot be optional; remove the `?`"
            repairs = signatures.make_required(op, each)
            yield Finding(op.in_signature(each.type_span), message, repairs=repairs)


def _is_optional_reference(op: Operator, argument: Argument) -> bool:
    return argument.is_write and argument.type == "Tensor?" and not op.takes_const_references


@rule(
    "NF407",
    "unsupported-structured-type",
    ERROR,
    when="structured",
    needs="func types structured",
    breaks="types",
)
def unsupported_structured_type(op: Operator) -> Iterator[Finding]:
    """A structured operator has an argument that structured kernels cannot take.

    Their out arguments are single tensors, and a few nested types have no conversion.

    Bad:
        - func: glow(Tensor self, SymInt[]? size) -> Tensor
          structured_delegate: glow.out

        - func: glow.out(Tensor self, SymInt[]? size, *, Tensor(a!) out) -> Tensor(a!)
                                      ^^^^^^^^^
          structured: True
          dispatch:
            CPU: glow_out

    Good:
        - func: glow(Tensor self, int[]? size) -> Tensor
          structured_delegate: glow.out

        - func: glow.out(Tensor self, int[]? size, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          dispatch:
            CPU: glow_out
    """
    if not op.structured:
        return
    for each in op.schema.outs:
        if each.type != "Tensor":
            message = f"a structured kernel writes to single tensors, not {quoted(each.type)}"
            yield Finding(op.in_signature(each.type_span), message)
    has_symint_kernels = behaviours.SYMINT_KERNELS in op.profile.behaviours
    converted = _CONVERTED_FOR_STRUCTURED if has_symint_kernels else _CONVERTED_AT_FIRST
    for each in op.schema.inputs:
        dispatched = argument_type(each.type, op.profile, symint=False, ilist=True)
        differs = dispatched != structured_type(each.type, op.profile)
        if differs and not converted.fullmatch(each.type):
            message = f"a structured kernel cannot take {quoted(each.type)}"
            yield Finding(op.in_signature(each.type_span), message)


@rule("NF408", "no-c-shim", ERROR, when="c-shim", needs="func types dispatch tags")
def no_c_shim(op: Operator) -> Iterator[Finding]:
    """An operator that gets a C wrapper has an argument that is a list of lists or of devices.

    AOTInductor calls the operators in `torchgen/aoti/fallback_ops.py` through C wrappers. PyTorch
    2.3 wraps every operator that has a CPU, CUDA or explicit composite kernel and is not tagged
    `pointwise`.

    Bad:
        #- oplens.toml
        torch-version = "2.3"
        #- native_functions.yaml
        - func: glow_backward(Tensor self, int[][] bands) -> Tensor
                                           ^^^^^^^
          dispatch:
            CPU: glow_backward

    Good:
        #- oplens.toml
        torch-version = "2.3"
        #- native_functions.yaml
        - func: glow_backward(Tensor self, int[] bands) -> Tensor
          dispatch:
            CPU: glow_backward
    """
    name, shimmed = op.schema.name, _SHIMMED
    keys = {"CPU", "CUDA", EXPLICIT, NON_FUNCTIONAL}
    if behaviours.C_SHIMS_FOR_ALL in op.profile.behaviours:
        wrapped = "pointwise" not in op.tags
    else:
        wrapped = f"aten.{name.stem}.{name.overload or 'default'}" in op.profile.c_shim_operators
        keys, shimmed = keys | {IMPLICIT, "MPS"}, shimmed | {"Generator"}
    if not wrapped or not (op.delegate or op.kernels.keys() & keys):
        return
    for each in takewhile(lambda each: each.base in shimmed, op.schema.arguments):
        if is_refused_list(each):
            message = f"this operator gets a C wrapper, which cannot take {quoted(each.type)}"
            yield Finding(op.in_signature(each.type_span), message)


def is_refused_list(argument: Argument) -> bool:
    """torchgen stops at a list whose items each take two C parameters."""
    return argument.type.count("[") > (0 if argument.base == "Device" else 1)
