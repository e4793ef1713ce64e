"""Types, names and defaults in `args`, `output` and `forward`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import partial

from oplens.dialects.paddle.ide import glossary
from oplens.dialects.paddle.ide.completion.functions import gradient_name
from oplens.dialects.paddle.ide.completion.request import QUALIFIED, Request
from oplens.engine.ide.features import Completion
from oplens.paddle.ide.pages import name_page, operator_page, signature_text
from oplens.paddle.operators import By, Operator
from oplens.paddle.vocabulary import API_ATTRIBUTE_TYPES, ATTRIBUTE_TYPES, cpp_kind
from oplens_grammar.paddle.fields import TENSOR_TYPES
from oplens_grammar.text import Span

_TYPE_SO_FAR = re.compile(r"\w*(?:\[\]?)?|Scalar\(\w*\)?")
_NAME_SO_FAR = re.compile(r"(\S+) +\w*")
_DEFAULT_SO_FAR = re.compile(r"(\w+) +\w+ *= *([\w:]*)")
_OUTPUT_NAME_SO_FAR = re.compile(r"(Tensor(?:\[\])?) *\(\w*")
_REST_OF_TYPE = re.compile(r"\w*(?:\[?\])?")
_REST_OF_SCALAR = re.compile(r"\w*(?:\(\w+\)|\[?\])?")
_REST_OF_PRECISION = re.compile(r"\w*\)?")
_BRACES = re.compile(r"\{[^{}]*\}")
_DATA_TYPES = (
    "UNDEFINED", "FLOAT32", "FLOAT64", "FLOAT16", "BFLOAT16", "INT64", "INT32", "INT16", "INT8",
    "UINT8", "BOOL", "COMPLEX64", "COMPLEX128",
)  # fmt: skip
_DEFAULTS = {
    "bool": ("false", "true"),
    "DataType": tuple(f"DataType::{each}" for each in _DATA_TYPES),
    "DataLayout": tuple(f"DataLayout::{each}" for each in ("UNDEFINED", "NCHW", "NHWC")),
}


def forward(request: Request) -> Iterable[Completion]:
    if "->" in request.cursor.before:
        return outputs(request)
    if "(" in request.cursor.before:
        return parameters(request)
    return () if request.head else _forward_operators(request)


def parameters(request: Request) -> Iterable[Completion]:
    _, bracket, inside = request.cursor.before.partition("(")
    if bracket:
        return _parameters(request, inside)
    if not request.is_one_word:
        return ()
    return (
        request.item(each, "type", partial(glossary.type_, each), text=f"({each} $0)")
        for each in (*TENSOR_TYPES, *_attribute_types(request))
    )


def _forward_operators(request: Request) -> Iterator[Completion]:
    """Those that have, or could have, this entry as their gradient."""
    name = request.operator.name
    free = (op for op in request.others() if op.backward_name in ("", name))

    def rank(op: Operator) -> tuple[bool, ...]:
        return not op.backward_name, gradient_name(op.name) != name, not name.startswith(op.name)

    for op in sorted(free, key=rank):
        text = _forward_line(op) if request.is_bare and op.signature.is_complete else None
        page = partial(operator_page, request.space, op)
        yield request.item(op.name, "operator", page, text=text)


def _forward_line(op: Operator) -> str:
    """A `forward` line can hold no inner brackets."""
    defaults = [each.default.text for each in op.signature.parameters if each.default]
    has_brackets = any("(" in each for each in defaults)
    plain = [
        each._replace(
            type=each.type._replace(text=cpp_kind(each.type.text)),
            default=None if has_brackets else each.default,
        )
        for each in op.signature.parameters
    ]
    return signature_text(op.name, op.signature._replace(parameters=plain))


def _parameters(request: Request, before: str) -> Iterable[Completion]:
    *earlier, piece = (each.lstrip() for each in _BRACES.sub("{}", before).split(","))
    if sum(each.count("{") - each.count("}") for each in earlier):
        return ()
    if _TYPE_SO_FAR.fullmatch(piece):
        may_be_tensor = all(each.startswith("Tensor") for each in earlier)
        tensors = TENSOR_TYPES if may_be_tensor else ()
        return _types(request, piece, (*tensors, *_attribute_types(request)))
    if found := _DEFAULT_SO_FAR.fullmatch(piece):
        page, span = partial(glossary.type_, found[1]), request.cursor.word(QUALIFIED)
        return (request.item(v, "constant", page, span=span) for v in _DEFAULTS.get(found[1], ()))
    if (found := _NAME_SO_FAR.fullmatch(piece)) and request.path == "args":
        return _from_forward(request, found[1])
    return ()


def _attribute_types(request: Request) -> list[str]:
    has_api = request.operator.readers & By.API
    return [
        each
        for each in ATTRIBUTE_TYPES
        if (each in API_ATTRIBUTE_TYPES or not has_api)
        and not ("(" in each and request.path == "forward")
    ]


def outputs(request: Request) -> Iterable[Completion]:
    before = request.cursor.before
    if request.path == "forward":
        before = before.partition("->")[2]
    if before.rfind("{") > before.rfind("}"):
        is_member = request.head.endswith((".", ">"))
        is_own = request.path == "output" and not is_member
        return request.own_names(request.operator.argument_names if is_own else ())
    piece = before.rpartition(",")[2].lstrip()
    if found := _OUTPUT_NAME_SO_FAR.fullmatch(piece):
        return _from_forward(request, found[1]) if request.path == "output" else ()
    return _types(request, piece, TENSOR_TYPES) if _TYPE_SO_FAR.fullmatch(piece) else ()


def _types(request: Request, typed: str, names: Iterable[str]) -> Iterator[Completion]:
    cursor = request.cursor
    if "(" in typed:
        # The next bracket is the type's own only if a name or more of the list follows it.
        keeps_bracket = typed.endswith(")") or request.tail == ")"
        pattern = _REST_OF_TYPE if keeps_bracket else _REST_OF_PRECISION
    else:
        is_scalar = (typed + cursor.after).startswith("Scalar")
        pattern = _REST_OF_SCALAR if is_scalar else _REST_OF_TYPE
    rest = pattern.match(cursor.after)
    span = Span(cursor.offset - len(typed), cursor.offset + (rest.end() if rest else 0))
    for name in names:
        yield request.item(name, "type", partial(glossary.type_, name), span=span)


def _from_forward(request: Request, type_: str) -> Iterator[Completion]:
    """The names that a backward entry's `forward` line allows for this type."""
    op = request.operator
    line = op.forward
    if line is None:
        return
    results = [(each.name.text, each.type.text) for each in line.outputs]
    given = [(each.name.text, each.type.text) for each in line.parameters]
    if request.path == "output":
        candidates = [(f"{name}_grad", name, kind) for name, kind in given]
    else:
        candidates = [(name, name, kind) for name, kind in given + results]
        candidates += [(f"{name}_grad", name, kind) for name, kind in results]
    for label, source, kind in candidates:
        if cpp_kind(kind) == cpp_kind(type_) and label not in request.other_words:
            detail = kind if label == source else f"gradient of {source}"
            page = partial(name_page, op, source, line)
            yield request.item(label, "argument", page, detail=detail)
