"""Values that come from a short list: flags, variants, modules, tags and argument names."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from oplens.dialects.native.ide.completion.request import (
    Request,
    may_be_method,
    may_be_tagged,
    may_have,
)
from oplens.engine.ide.features import Completion
from oplens.engine.ide.keys import key_page
from oplens.engine.ide.pages import Code, Page, Prose
from oplens.pytorch.ide import glossary
from oplens.pytorch.keys import KEYS
from oplens.pytorch.profiles import behaviours
from oplens.pytorch.rules.keys import CATEGORIES, VARIANTS
from oplens.pytorch.rules.tags import SEEDED
from oplens_grammar.aten.schema import Argument

_NEED_STRUCTURED = ("structured_inherits", "precomputed", "ufunc_inner_loop")
_COMMON_TAGS = ("inplace_view", "view_copy", "pointwise", "core")
_IMPLIED_TAGS = ("inplace", "out", "pt2_compliant_tag")


def plain_value(request: Request) -> Iterator[Completion]:
    key = request.cursor.path[0]
    if request.is_one_word and key in KEYS:
        yield from request.words(_choices(request, key), "constant", partial(_value_page, key))


def _choices(request: Request, key: str) -> Sequence[str]:
    op, profile = request.operator, request.profile
    if "boolean" in KEYS[key].kinds:
        if request.cursor.quote:
            return ()
        if key == "structured" and any(map(op.entry.value, _NEED_STRUCTURED)):
            return ("True",) if may_have(op, key) else ()
        changed, default = ("False", "True") if key == "device_guard" else ("True", "False")
        return (changed, default) if may_have(op, key) else (default,)
    match key if may_have(op, key) else None:
        case "device_check":
            return ("NoCheck",) if op.name.startswith("_foreach") else profile.device_checks
        case "python_module":
            return profile.python_modules
        case "structured_inherits":
            return ("TensorIteratorBase",)
        case "category_override":
            known = list(CATEGORIES)
            if behaviours.DUMMY_CATEGORY not in profile.behaviours:
                known = [each for each in known if each != "dummy"]
            if not op.name or op.schema.outs:
                return known
            # Python takes tensor options from a factory, and from nothing else.
            return [each for each in known if (each != "dummy") == bool(op.schema.tensor_options)]
    return ()


def _value_page(key: str, text: str) -> Page:
    return glossary.value(key, text) or key_page(KEYS, key)


def variants(request: Request) -> Iterator[Completion]:
    present = request.listed()
    if present is None:
        return
    legal = VARIANTS if may_be_method(request.operator) else ("function",)
    absent = (each for each in legal if each not in present)
    yield from request.words(absent, "constant", partial(glossary.value, "variants"))
    if len(legal) > 1 and request.is_one_word and not request.cursor.in_flow:
        yield request.item(", ".join(legal), "constant", partial(key_page, KEYS, "variants"))


def tags(request: Request) -> Iterator[Completion]:
    if not request.is_one_word:
        return
    op, known = request.operator, request.file.analysis.context.tags
    is_random = any(word in op.schema.text for word in ("rand", "dropout", "Generator"))
    first = (SEEDED, *_COMMON_TAGS) if is_random else _COMMON_TAGS
    rest = sorted(known.difference(first), key=lambda tag: (tag in _IMPLIED_TAGS, tag))
    legal = (tag for tag in (*first, *rest) if tag in known and may_be_tagged(op, tag))
    yield from request.words(legal, "tag", partial(glossary.tag, request.file))


def defaulted_arguments(request: Request) -> Iterator[Completion]:
    cursor = request.cursor
    if not request.is_one_word or (cursor.quote and not cursor.in_list):
        return
    for each in request.operator.schema.arguments:
        if each.name and each.default and not (cursor.in_list and each.name in cursor.siblings):
            page = partial(argument_page, each, "C++ callers will have to pass this argument.")
            text = each.name if cursor.in_list else f"[{each.name}]"
            yield request.item(each.name, "argument", page, text=text, detail=str(each))


def argument_page(argument: Argument, effect: str) -> Page:
    return Code("text", str(argument)), Prose(effect)
