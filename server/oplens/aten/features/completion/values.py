"""Values that come from a short list: flags, variants, modules, tags and argument names."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from oplens.aten.features import glossary
from oplens.aten.features.completion.legality import may_be_method, may_be_tagged, may_have
from oplens.aten.features.completion.request import Request
from oplens.aten.keys import KEYS
from oplens.aten.profiles import behaviours
from oplens.aten.rules.keys import CATEGORIES, VARIANTS
from oplens.aten.rules.tags import SEEDED
from oplens.engine.features import Completion
from oplens.engine.pages import Code, Page, Prose
from oplens_grammar.aten.schema import Argument

_NEED_STRUCTURED = ("structured_inherits", "precomputed", "ufunc_inner_loop")
_COMMON_TAGS = ("inplace_view", "view_copy", "pointwise", "core")
_IMPLIED_TAGS = ("inplace", "out", "pt2_compliant_tag")


def plain_value(request: Request) -> Iterator[Completion]:
    key = request.cursor.path[0]
    for text in _choices(request, key) if request.is_one_word and key in KEYS else ():
        yield request.item(text, "constant", partial(_value_page, key, text))


def _choices(request: Request, key: str) -> Sequence[str]:
    op, profile = request.operator, request.profile
    if "boolean" in KEYS[key].kinds:
        if request.cursor.quote:
            return ()
        if key == "structured" and any(map(op.entry.value, _NEED_STRUCTURED)):
            return ("True",) * may_have(op, key)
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
            has_dummy = behaviours.DUMMY_CATEGORY in profile.behaviours
            if not op.name or op.schema.outs:
                return [each for each in CATEGORIES if each != "dummy" or has_dummy]
            # Python takes tensor options from a factory, and from nothing else.
            factories = [each for each in CATEGORIES if each != "dummy"]
            return factories if op.schema.tensor_options else ["dummy"] * has_dummy
    return ()


def _value_page(key: str, text: str) -> Page:
    return glossary.value(key, text) or glossary.key(key)


def variants(request: Request) -> Iterator[Completion]:
    present = request.listed()
    if present is None:
        return
    legal = VARIANTS if may_be_method(request.operator) else ("function",)
    for variant in legal:
        if variant not in present:
            yield request.item(variant, "constant", partial(glossary.value, "variants", variant))
    if len(legal) > 1 and request.is_one_word and not request.cursor.in_flow:
        yield request.item(", ".join(legal), "constant", partial(glossary.key, "variants"))


def tags(request: Request) -> Iterator[Completion]:
    if not request.is_one_word:
        return
    op, cursor = request.operator, request.cursor
    is_random = any(word in op.schema.text for word in ("rand", "dropout", "Generator"))
    first = (SEEDED,) * is_random + _COMMON_TAGS
    known = request.file.analysis.context.tags.difference(cursor.siblings if cursor.in_list else ())
    rest = sorted(known.difference(first), key=lambda tag: (tag in _IMPLIED_TAGS, tag))
    for tag in (*first, *rest):
        if tag in known and may_be_tagged(op, tag):
            yield request.item(tag, "tag", partial(glossary.tag, request.file, tag))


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
