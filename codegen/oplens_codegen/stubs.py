"""Writes C++ definitions whose bodies are left to their author."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from oplens_codegen.signatures import Signature
from oplens_grammar.tokens import quoted

_WIDTH = 80
_HEADER = re.compile(r"[\w/]+\.h", re.ASCII)
_NAME_IN_AT = re.compile(r"\bat::(\w+)")
# The generated headers only declare these types, and a definition needs them complete.
_TYPE_HEADERS = {
    "at::Generator": "ATen/core/Generator.h",
    "TensorListRef": "ATen/core/IListRef.h",
    "c10::List<": "ATen/core/List.h",
}


class NotCppError(Exception):
    """The message says which name is at fault, for the user."""


class Definition(NamedTuple):
    signature: Signature
    body: tuple[str, ...]
    """Lines of C++, such as those of `not_implemented`."""
    comments: tuple[str, ...] = ()
    """Any text."""
    macro: str | None = None
    """For a member of a generated class: what stands for its return type, class and name."""
    prefix: str = ""
    """C++ that comes before the return type."""

    @property
    def namespace(self) -> str:
        scope = self.signature.scope
        return scope.rpartition("::")[0] if self.macro else scope


def not_implemented(what: str) -> tuple[str, ...]:
    message = _string_literal(f"{what} is not implemented")
    return tuple(_call("  TORCH_CHECK_NOT_IMPLEMENTED", ["false", message], ";", "      "))


def not_implemented_on_any_device(what: str) -> tuple[str, ...]:
    """For a function that is also compiled for a GPU, where nothing can be thrown."""
    return (
        "#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)",
        f"  CUDA_KERNEL_ASSERT(false && {_string_literal(f'{what} is not implemented')});",
        "  return {};",
        "#else",
        *not_implemented(what),
        "#endif",
    )


def structured_macro(kind: str, name: str, overload: str = "") -> str:
    """`kind` is `META`, `PRECOMPUTE_META` or `IMPL`."""
    return f"TORCH_{kind}_FUNC2({name}, {overload})" if overload else f"TORCH_{kind}_FUNC({name})"


def aten_includes(definitions: Sequence[Definition], roots: Collection[str]) -> list[str]:
    """`roots` are the names under which `ATen/ops` declares the definitions."""
    types = " ".join(each.type for one in definitions for each in one.signature.parameters)
    extra = [header for name, header in _TYPE_HEADERS.items() if name in types]
    return [
        *map(include, sorted(["ATen/core/Tensor.h", *extra])),
        "",
        "#ifndef AT_PER_OPERATOR_HEADERS",
        include("ATen/NativeFunctions.h"),
        "#else",
        *(include(f"ATen/ops/{root}_native.h") for root in sorted(roots)),
        "#endif",
    ]


def include(header: str) -> str:
    if not _HEADER.fullmatch(header):
        raise NotCppError(f"{quoted(header)} cannot be the name of a header")
    return f"#include <{header}>"


def check_name(name: str, reserved: Collection[str] = ()) -> None:
    if name in reserved:
        raise NotCppError(f"{quoted(name)} is a C++ keyword")
    if not (name.isascii() and name.isidentifier()):
        raise NotCppError(f"{quoted(name)} is not a C++ identifier")


def source_text(
    includes: Sequence[str],
    definitions: Sequence[Definition],
    notes: Sequence[str],
    reserved: Collection[str],
) -> str:
    """Only the notes, if there is nothing to define. Raises NotCppError."""
    parts = [list(map(_comment, notes)), list(includes) if definitions else []]
    for namespace, members in groupby(definitions, lambda each: each.namespace):
        parts.append([f"namespace {namespace} {{"])
        for definition in members:
            _check_names(definition.signature, reserved)
            parts.append(list(_lines(definition)))
        parts.append([f"}} // namespace {namespace}"])
    return "\n\n".join("\n".join(lines) for lines in parts if lines) + "\n"


def _check_names(signature: Signature, reserved: Collection[str]) -> None:
    names = [each.name for each in signature.parameters]
    for name in (*signature.scope.split("::"), signature.name, *names):
        check_name(name, reserved)
    seen = set()
    for name in names:
        if name in seen:
            raise NotCppError(f"two parameters are called {quoted(name)}")
        seen.add(name)


def _lines(definition: Definition) -> Iterator[str]:
    signature = definition.signature
    names = [each.name for each in signature.parameters]
    hiding = {signature.name, *names}
    is_in_at = definition.namespace.startswith("at::")

    def spelt(type_: str) -> str:
        if is_in_at:
            type_ = _NAME_IN_AT.sub(lambda found: found[0 if found[1] in hiding else 1], type_)
        return type_.replace("::std::", "std::").replace(" &", "&").replace(",", ", ")

    yield from map(_comment, definition.comments)
    head = definition.macro or f"{definition.prefix}{spelt(signature.returns)} {signature.name}"
    parameters = [f"{spelt(each.type)} {each.name}" for each in signature.parameters]
    yield from _call(head, parameters, " {", "    ")
    # Keeps -Wunused-parameter quiet without touching the signature.
    yield from (f"  (void){name};" for name in names)
    yield from definition.body
    yield "}"


def _call(head: str, arguments: Sequence[str], tail: str, indent: str) -> list[str]:
    line = f"{head}({', '.join(arguments)}){tail}"
    if len(line.rpartition("\n")[2]) <= _WIDTH or not arguments:
        return [line]
    *others, last = arguments
    return [f"{head}(", *(f"{indent}{each}," for each in others), f"{indent}{last}){tail}"]


def _comment(text: str) -> str:
    shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text).rstrip()
    # A last backslash, or its trigraph, would make the next line part of the comment.
    return f"// {shown}." if shown.endswith(("\\", "??/")) else f"// {shown}"


def _string_literal(text: str) -> str:
    encoded = text.encode("utf-8", "replace")
    plain = (chr(b) if 32 <= b < 127 and b not in b'"\\?' else f"\\{b:03o}" for b in encoded)
    return f'"{"".join(plain)}"'
