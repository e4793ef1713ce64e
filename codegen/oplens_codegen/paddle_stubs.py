"""Writes Paddle's InferMeta functions, kernels and registrations, with bodies that throw."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from oplens_codegen.signatures import Parameter, Signature
from oplens_codegen.stubs import (
    Definition,
    Includes,
    Source,
    call_lines,
    check_name,
    checked_source,
    string_literal,
)
from oplens_grammar.cpp.keywords import CPP_KEYWORDS

_TYPE_HEADERS = {
    "DenseTensor": "core/dense_tensor.h",
    "IntArray": "common/int_array.h",
    "MetaTensor": "core/meta_tensor.h",
    "Place": "common/place.h",
    "Scalar": "common/scalar.h",
    "SelectedRows": "core/selected_rows.h",
    "SparseCooTensor": "core/sparse_coo_tensor.h",
    "SparseCsrTensor": "core/sparse_csr_tensor.h",
    "StringTensor": "core/string_tensor.h",
}
_KERNEL_HEADERS = ("backends/cpu/cpu_context.h", "core/kernel_registry.h")


def infer_meta_declaration(signature: Signature) -> Source:
    """Raises NotCppError, as do the others."""
    signature = _with_usable_names(signature)
    parameters = list(map(str, signature.parameters))
    lines = call_lines(f"void {signature.name}", parameters, ";")
    declaration = Definition(signature, (), verbatim=tuple(lines))
    return checked_source(_includes(_type_headers(signature)), [declaration], [])


def infer_meta_definition(signature: Signature) -> Source:
    """For the file beside the header that declares it."""
    return checked_source(_includes(["core/enforce.h"]), [_throwing(signature)], [])


def kernel_template(signature: Signature) -> Source:
    definition = _throwing(signature)._replace(prefix="template <typename T, typename Context>\n")
    return checked_source(_includes(_type_headers(signature)), [definition], [])


def registration(kernel: str, signature: Signature, header: str | None = None) -> Source:
    """For the CPU. `header` defines the kernel's function, and is named from paddle/phi."""
    check_name(kernel)
    is_for_strings = any("StringTensor" in each.type for each in signature.parameters)
    data_types = ["phi::dtype::pstring"] if is_for_strings else ["float", "double"]
    arguments = [kernel, "CPU", "ALL_LAYOUT", signature.qualified_name, *data_types]
    macro = "PD_REGISTER_KERNEL"
    definition = Definition(
        Signature("", "", macro, ()),
        (),
        macro=f"{macro}({', '.join(arguments)})",
        verbatim=tuple(call_lines(macro, arguments, " {}")),
    )
    return Source(_includes(filter(None, (*_KERNEL_HEADERS, header))), [definition], [])


def in_one_file(sources: Sequence[Source], notes: Sequence[str]) -> Source:
    """Registrations come last, outside any namespace."""
    headers = sorted({header for each in sources for header in each.includes.always})
    definitions = [definition for each in sources for definition in each.definitions]
    definitions.sort(key=lambda each: not each.namespace)
    return Source(Includes(headers), definitions, notes)


def _throwing(signature: Signature) -> Definition:
    message = string_literal(f"{signature.name} is not implemented")
    body = call_lines("  PADDLE_THROW(phi::errors::Unimplemented", [message], ");", "      ")
    return Definition(_with_usable_names(signature), tuple(body))


def _with_usable_names(signature: Signature) -> Signature:
    """`param` may pass an argument twice, and an output may be named as an input is."""
    taken = {*CPP_KEYWORDS, "T", "Context"}
    parameters = []
    for each in signature.parameters:
        name, number = each.name, 1
        while name in taken:
            number += 1
            name = f"{each.name}{number}"
        taken.add(name)
        parameters.append(Parameter(each.type, name))
    return signature._replace(parameters=tuple(parameters))


def _type_headers(signature: Signature) -> list[str]:
    types = " ".join(each.type for each in signature.parameters)
    return [header for name, header in _TYPE_HEADERS.items() if name in types]


def _includes(headers: Iterable[str]) -> Includes:
    return Includes(sorted(f'"paddle/phi/{each}"' for each in headers))
