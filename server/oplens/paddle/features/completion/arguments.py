"""The names of the entry's own arguments and outputs, wherever a key takes them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import partial

from oplens.engine.features import Completion
from oplens.paddle.features.completion.request import Request
from oplens.paddle.features.pages import name_page
from oplens.paddle.file_sets import Era
from oplens.paddle.vocabulary import SELECTORS, cpp_kind

_WORD = re.compile(r"\w+")
_ALIAS = re.compile(r"\s*(?:(\()\s*)?(\w+\s*->\s*)?")


def named(request: Request, names: Iterable[str], pattern: str = "{}") -> Iterator[Completion]:
    op = request.operator
    types = {each.name.text: each.type.text for each in op.signature.parameters}
    types |= {each.name.text: each.type.text for each in op.signature.outputs}
    for name in names:
        page, text = partial(name_page, op, name), pattern.format(name)
        yield request.item(name, "argument", page, text=text, detail=types[name])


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
    yield from named(request, _unused(request, names))


def list_items(request: Request) -> Iterator[Completion]:
    cursor = request.cursor
    names = request.operator.argument_names
    if request.path == "support_tensor":
        names = _attributes(request, "Scalar", "IntArray")
    if request.is_one_word and cursor.in_list:
        # A function may be passed one argument twice, so those given already only come last.
        yield from named(request, sorted(names, key=lambda name: name in cursor.siblings))
    elif request.is_one_word and not cursor.quote:
        yield from named(request, names, "[{}$0]")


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
    yield from named(request, _unused(request, names))


def aliases(request: Request) -> Iterator[Completion]:
    op = request.operator
    place = _ALIAS.fullmatch(request.head.rpartition(",")[2])
    if place is None:
        return
    is_alone = not place[1] and not request.tail.partition(",")[0].strip()
    if place[2]:
        yield from named(request, op.output_names)
    else:
        yield from named(request, op.input_names, "({} -> $0)" if is_alone else "{}")


def _attributes(request: Request, *types: str) -> list[str]:
    attributes = request.operator.signature.attributes
    return [each.name.text for each in attributes if cpp_kind(each.type.text) in types]


def _unused(request: Request, names: list[str]) -> list[str]:
    used = set(_WORD.findall(f"{request.head} {request.tail}"))
    return [name for name in names if name not in used]
