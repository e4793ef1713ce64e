"""Writes C++ definitions whose bodies are left to their author."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from oplens_codegen.signatures import Signature
from oplens_grammar.cpp.keywords import CPP_KEYWORDS
from oplens_grammar.tokens import quoted

PER_OPERATOR = "AT_PER_OPERATOR_HEADERS"
_HEADER = re.compile(r"[\w/]+\.h", re.ASCII)
_TYPE_IN_FRAMEWORK = re.compile(r"\b((?:at|torch::executor)::)(\w+)")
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
    is_member: bool = False
    """Whether the last part of its scope is a class."""
    verbatim: tuple[str, ...] = ()
    """The lines to write, for what is no function with a body: a declaration or a registration."""

    @property
    def namespace(self) -> str:
        scope = self.signature.scope
        return scope.rpartition("::")[0] if self.macro or self.is_member else scope

    @property
    def name(self) -> str:
        """As it is written inside its namespace."""
        return self.macro or self.signature.qualified_name.removeprefix(f"{self.namespace}::")


class Includes(NamedTuple):
    """Headers, each in its brackets or quotes."""

    always: Sequence[str]
    whole: Sequence[str] = ()
    per_operator: Sequence[str] = ()
    """They replace `whole` in a build with a header for each operator."""

    @property
    def lines(self) -> list[str]:
        always, whole, per_operator = ([f"#include {each}" for each in part] for part in self)
        if not per_operator:
            return always
        choice = [f"#ifndef {PER_OPERATOR}", *whole, "#else", *per_operator, "#endif"]
        return [*always, "", *choice] if always else choice


class Source(NamedTuple):
    """The parts of a C++ file. Definitions of one namespace stand together."""

    includes: Includes
    definitions: Sequence[Definition]
    notes: Sequence[str]

    @property
    def comments(self) -> list[str]:
        return list(map(_comment, self.notes))

    @property
    def text(self) -> str:
        """Only the notes, if there is nothing to define."""
        parts = [self.comments, self.includes.lines if self.definitions else []]
        for namespace, members in groupby(self.definitions, lambda each: each.namespace):
            parts += in_namespace(namespace, members)
        return paragraphs(parts) + "\n"


def not_implemented(what: str) -> tuple[str, ...]:
    message = string_literal(f"{what} is not implemented")
    return tuple(call_lines("  TORCH_CHECK_NOT_IMPLEMENTED", ["false", message], ";", "      "))


def not_implemented_on_any_device(what: str) -> tuple[str, ...]:
    """For a function that is also compiled for a GPU, where nothing can be thrown."""
    return (
        "#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)",
        f"  CUDA_KERNEL_ASSERT(false && {string_literal(f'{what} is not implemented')});",
        "  return {};",
        "#else",
        *not_implemented(what),
        "#endif",
    )


def structured_macro(kind: str, name: str, overload: str = "") -> str:
    """`kind` is `META`, `PRECOMPUTE_META` or `IMPL`."""
    return f"TORCH_{kind}_FUNC2({name}, {overload})" if overload else f"TORCH_{kind}_FUNC({name})"


def aten_includes(definitions: Sequence[Definition], roots: Collection[str]) -> Includes:
    """`roots` are the names under which `ATen/ops` declares the definitions."""
    per_operator = [_header(f"ATen/ops/{root}_native.h") for root in sorted(roots)]
    return Includes(type_headers(definitions), ["<ATen/NativeFunctions.h>"], per_operator)


def type_headers(definitions: Sequence[Definition]) -> list[str]:
    """Those of the ATen types that the definitions take."""
    types = " ".join(each.type for one in definitions for each in one.signature.parameters)
    extra = [header for name, header in _TYPE_HEADERS.items() if name in types]
    return list(map(_header, sorted(["ATen/core/Tensor.h", *extra])))


def check_name(name: str) -> None:
    if not (name.isascii() and name.isidentifier()):
        raise NotCppError(f"{quoted(name)} is not a C++ identifier")


def checked_source(
    includes: Includes, definitions: Sequence[Definition], notes: Sequence[str]
) -> Source:
    """Raises NotCppError."""
    for definition in definitions:
        _check_names(definition.signature)
    return Source(includes, definitions, notes)


def in_namespace(namespace: str, definitions: Iterable[Definition]) -> list[list[str]]:
    """Paragraphs of lines. An empty name opens no namespace."""
    parts = [list(_lines(each)) for each in definitions]
    if not namespace:
        return parts
    return [[f"namespace {namespace} {{"], *parts, [f"}} // namespace {namespace}"]]


def paragraphs(parts: Iterable[Sequence[str]]) -> str:
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def _header(name: str) -> str:
    if not _HEADER.fullmatch(name):
        raise NotCppError(f"{quoted(name)} cannot be the name of a header")
    return f"<{name}>"


def _check_names(signature: Signature) -> None:
    names = [each.name for each in signature.parameters]
    for name in (*signature.scope.split("::"), signature.name, *names):
        if name in CPP_KEYWORDS:
            raise NotCppError(f"{quoted(name)} is a C++ keyword")
        check_name(name)
    seen = set()
    for name in names:
        if name in seen:
            raise NotCppError(f"two parameters are called {quoted(name)}")
        seen.add(name)


def _lines(definition: Definition) -> Iterator[str]:
    if definition.verbatim:
        yield from definition.verbatim
        return
    signature = definition.signature
    names = [each.name for each in signature.parameters]
    hiding = {signature.name, *names}

    def shortened(found: re.Match[str]) -> str:
        """Inside its own namespace a type needs no prefix, unless a name hides it."""
        is_in_sight = definition.namespace.startswith(found[1]) and found[2] not in hiding
        return found[2] if is_in_sight else found[0]

    def spelt(type_: str) -> str:
        type_ = _TYPE_IN_FRAMEWORK.sub(shortened, type_)
        return type_.replace("::std::", "std::").replace(" &", "&").replace(",", ", ")

    yield from map(_comment, definition.comments)
    head = definition.macro or f"{definition.prefix}{spelt(signature.returns)} {definition.name}"
    parameters = [f"{spelt(each.type)} {each.name}" for each in signature.parameters]
    yield from call_lines(head, parameters, " {")
    # Keeps -Wunused-parameter quiet without touching the signature.
    yield from (f"  (void){name};" for name in names)
    yield from definition.body
    yield "}"


def call_lines(
    head: str, arguments: Sequence[str], tail: str, indent: str = "    ", width: int = 80
) -> list[str]:
    line = f"{head}({', '.join(arguments)}){tail}"
    if len(line.rpartition("\n")[2]) <= width or not arguments:
        return [line]
    *others, last = arguments
    return [f"{head}(", *(f"{indent}{each}," for each in others), f"{indent}{last}){tail}"]


def _comment(text: str) -> str:
    shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text).rstrip()
    # A last backslash, or its trigraph, would make the next line part of the comment.
    return f"// {shown}." if shown.endswith(("\\", "??/")) else f"// {shown}"


def string_literal(text: str) -> str:
    encoded = text.encode("utf-8", "replace")
    plain = (chr(b) if 32 <= b < 127 and b not in b'"\\?' else f"\\{b:03o}" for b in encoded)
    return f'"{"".join(plain)}"'
