"""The names of the entry's own arguments and outputs, wherever a key takes them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from oplens.dialects.paddle.ide.completion.request import Request
from oplens.engine.ide.features import Completion
from oplens.paddle.file_sets import Era
from oplens.paddle.vocabulary import SELECTORS, cpp_kind

_ALIAS = re.compile(r"\s*(?:(\()\s*)?(\w+\s*->\s*)?")


def listed_names(request: Request) -> Iterator[Completion]:
    """Of a string such as `x, y`."""
    if request.head.rpartition(",")[2].strip():
        return
    op = request.operator
    match request.path:
        case "optional" if request.role.era is not Era.OF_2022:
            names = op.input_names + op.output_names
        case "optional" | "no_need_buffer":
            names = op.input_names
        case "data_transform.skip_transform" | "data_transform.support_trans_dtype":
            names = op.input_names
        case "intermediate" | "infer_meta.local_shape" | "infer_meta.global_shape":
            names = op.output_names
        case "kernel.force_backend" | "kernel.use_gpudnn" if request.is_one_word:
            names = _attributes(request, "bool")
        case _:
            return
    yield from request.own_names(name for name in names if name not in request.other_words)


def list_items(request: Request) -> Iterator[Completion]:
    cursor = request.cursor
    names = request.operator.argument_names
    if request.path == "support_tensor":
        names = _attributes(request, "Scalar", "IntArray")
    if request.is_one_word and cursor.in_list:
        # A function may be passed one argument twice, so those given already only come last.
        yield from request.own_names(sorted(names, key=lambda name: name in cursor.siblings))
    elif request.is_one_word and not cursor.quote:
        yield from request.own_names(names, "[{}$0]")


def selector(request: Request) -> Iterator[Completion]:
    key, head = request.cursor.path[-1], request.head.strip()
    fitting, inputs = _attributes(request, SELECTORS[key]), request.operator.input_names
    if request.tail.lstrip().startswith(">"):
        names = [] if head else fitting
    elif not head or (head.endswith(",") and key == "backend"):
        names = fitting + inputs
    elif (head.endswith(">") and head.count(">") == 1) or head == "complex(":
        names = inputs
    else:
        return
    yield from request.own_names(name for name in names if name not in request.other_words)


def aliases(request: Request) -> Iterator[Completion]:
    op = request.operator
    place = _ALIAS.fullmatch(request.head.rpartition(",")[2])
    if place is None:
        return
    is_alone = not place[1] and not request.tail.partition(",")[0].strip()
    if place[2]:
        yield from request.own_names(op.output_names)
    else:
        yield from request.own_names(op.input_names, "({} -> $0)" if is_alone else "{}")


def _attributes(request: Request, *types: str) -> list[str]:
    attributes = request.operator.signature.attributes
    return [each.name.text for each in attributes if cpp_kind(each.type.text) in types]
