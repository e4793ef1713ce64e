"""C++ signatures in pieces, and those of an operator's public functions and `Tensor` methods."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from oplens_codegen.cpp_types import (
    CppFacts,
    argument_type,
    default_value,
    has_symint_form,
    returns_type,
)
from oplens_grammar.aten.schema import Argument, Schema


class Parameter(NamedTuple):
    type: str
    name: str
    default: str | None = None

    def __str__(self) -> str:
        return f"{self.type} {self.name}" + (f"={self.default}" if self.default else "")


class Signature(NamedTuple):
    returns: str
    scope: str
    """The namespace or class that holds it, such as `at::native`."""
    name: str
    parameters: tuple[Parameter, ...]
    is_const: bool = False

    @property
    def qualified_name(self) -> str:
        return f"{self.scope}::{self.name}"

    def declaration(self, *, qualified: bool = False) -> str:
        """Unqualified, it is spelt as in the generated header."""
        name = self.qualified_name if qualified else self.name
        parameters = ", ".join(map(str, self.parameters))
        return f"{self.returns} {name}({parameters}){' const' if self.is_const else ''}"


class CppOperator(NamedTuple):
    """All that an operator's C++ depends on. Whatever takes one may raise NoCppTypeError."""

    schema: Schema
    facts: CppFacts
    const_references: bool = False
    """`use_const_ref_for_mutable_tensors`."""
    in_structured_group: bool = False
    no_default_args: frozenset[str] = frozenset()
    manual_binding: bool = False

    def returns(self) -> str:
        reference = "const at::Tensor &" if self.const_references else "at::Tensor &"
        return returns_type(self.schema.returns, self.facts, reference)

    def by_reference(self, argument: Argument) -> bool:
        return argument.is_write and not self.const_references

    def parameter(self, argument: Argument, *, symint: bool, with_default: bool) -> Parameter:
        type_ = argument_type(
            argument.type,
            self.facts,
            symint=symint,
            by_reference=self.by_reference(argument),
            ilist=self.in_structured_group,
        )
        default = None
        if with_default and argument.default:
            default = default_value(argument.default, argument.type, self.facts, symint=symint)
        return Parameter(type_, argument.name or "", default)


def public_signatures(operator: CppOperator, *, method: bool) -> list[Signature]:
    """The convenient form, then the faithful one if it differs, then both again with `SymInt`."""
    schema = operator.schema
    return [
        Signature(
            operator.returns(),
            "at::Tensor" if method else "at",
            _name(operator, faithful, symint),
            tuple(_parameters(operator, method, faithful, symint)),
            is_const=method,
        )
        for symint in ((False, True) if has_symint_form(schema, operator.facts) else (False,))
        for faithful in ((False, True) if schema.outs or schema.tensor_options else (False,))
    ]


def _name(operator: CppOperator, faithful: bool, symint: bool) -> str:
    name = operator.schema.name.stem + operator.schema.name.cpp_suffix
    name += "_symint" if symint else ""
    if operator.schema.outs:
        name += "_outf" if faithful else "_out"
    return f"__dispatch_{name}" if operator.manual_binding else name


def _parameters(
    operator: CppOperator, method: bool, faithful: bool, symint: bool
) -> Iterator[Parameter]:
    schema = operator.schema
    options = () if faithful else schema.tensor_options
    for each in schema.arguments if faithful else (*schema.outs, *schema.inputs):
        if each in options:
            if each == options[0]:
                yield Parameter("at::TensorOptions", "options", _options_default(options))
        elif not (method and each == schema.self_argument):
            with_default = not faithful and each.name not in operator.no_default_args
            yield operator.parameter(each, symint=symint, with_default=with_default)


def _options_default(options: tuple[Argument, ...]) -> str | None:
    if all(each.default == "None" for each in options):
        return "{}"
    return "at::kLong" if options[0].default == "long" else None
