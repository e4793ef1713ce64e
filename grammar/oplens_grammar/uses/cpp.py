"""The places in a C++ file that name an ATen operator."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from oplens_grammar.cpp.lexical import COMMENT_OR_STRING
from oplens_grammar.cpp.regions import DEFINE, Branches, closing_brace, macro_of
from oplens_grammar.text import Span, item_at
from oplens_grammar.uses.cpp_macros import ANY, CALL, Macros, Slot, closed_arguments, filled_slots
from oplens_grammar.uses.use import Use

_INCLUDE = re.compile(
    r'#[ \t]*include[ \t]*[<"]ATen/ops/(\w+?)(_native|_ops|_meta|_[a-z\d]+_dispatch|)\.h[>"]'
)
# These lie beside the generated headers, but are written by hand.
_WRITTEN_HEADERS = ("from_blob", "tensor")
_BLOCK = re.compile(r"TORCH_LIBRARY(?:_IMPL|_FRAGMENT|)\s*\(\s*aten\s*,([^(){};]{0,200})\)\s*\{")
_BATCHING_KEY = re.compile(r"FuncTorch|Batched|Vmap")
_WHOLE_NAME = r'(\w+)(?:\.(\w+))?"(?=\s*[,)])'
_IMPL = re.compile(rf'\.\s*impl\s*\(\s*(?:TORCH_SELECTIVE_NAME\s*\(\s*)?"(aten::)?{_WHOLE_NAME}')
_LOOKUP = re.compile(r'findSchemaOrThrow\s*\(\s*"aten::(\w+)"\s*,\s*"(\w*)"\s*\)')
_STRING = re.compile(r'"aten::(\w+)(?:\.(\w+))?["(]')
_DEFINE_OR_CALL = re.compile(f"{DEFINE.pattern}|{CALL.pattern}")
_ARGUMENT = re.compile(r'"?([A-Za-z_]\w*)(?:\.(\w+))?"?')
_AUTOCAST_LIST = re.compile(
    r"AT_FORALL_(?:LOWER_PRECISION_FP|FP32\w*|PROMOTE|DIFFERENT_REDISPATCH_SIGNATURE)"
)

_Blocks = list[tuple[Span, str]]
"""The bodies of `TORCH_LIBRARY_IMPL` and its like for `aten`, and the kind of a use in each."""


def read(text: str) -> list[tuple[Any, ...]]:
    """Each `Use` as a plain tuple, in the order of the file."""
    code = COMMENT_OR_STRING.sub(_blanked, text)
    blocks = _blocks(code)
    has_macros = blocks or "ATEN_" in code or '"aten::" #' in code
    macro_uses = _macro_uses(code, blocks) if has_macros else ()
    uses = list(dict.fromkeys((*_includes(code), *_registrations(code, blocks), *macro_uses)))
    taken = {use.start for use in uses}
    uses += (use for use in _strings(code) if use.start not in taken)
    uses.sort(key=lambda use: use.start)
    branches = Branches(code if uses else "")
    return [
        tuple(use._replace(is_guarded=use.is_guarded or branches.guards(use.start)))
        for use in uses
        if not branches.is_dead(use.start)
    ]


def _blanked(found: re.Match[str]) -> str:
    """Comments go, and raw strings, which hold code in other languages. Offsets stay."""
    is_raw = found[0][0] == '"' and found.string[found.start() - 1 : found.start()] == "R"
    return " " * len(found[0]) if is_raw or found[0][0] == "/" else found[0]


def _blocks(code: str) -> _Blocks:
    heads = list(_BLOCK.finditer(code))
    limits = [each.start() for each in heads[1:]] + [len(code)]
    return [
        (Span(head.end(), closing_brace(code, head.end(), limit)), _kind_for(head[1]))
        for head, limit in zip(heads, limits, strict=False)
    ]


def _kind_for(dispatch_key: str) -> str:
    if _BATCHING_KEY.search(dispatch_key):
        return "batching"
    return "autocast" if "Autocast" in dispatch_key else "registration"


def _use(found: re.Match[str], group: int, kind: str) -> Use:
    """The name is in this group, and the overload, if there is one, in the next."""
    overload = found[group + 1]
    at = found.start(group + 1) if overload else found.end(group)
    return Use(found[group], found.start(group), overload or "", at, kind)


def _includes(code: str) -> Iterator[Use]:
    for found in _INCLUDE.finditer(code):
        if found[2] or found[1] not in _WRITTEN_HEADERS:
            yield Use(
                found[1], found.start(1), None, found.end(1), "include", header_suffix=found[2]
            )


def _registrations(code: str, blocks: _Blocks) -> Iterator[Use]:
    for found in _IMPL.finditer(code):
        _, kind = item_at(blocks, found.start()) or (None, "")
        if kind or found[1]:
            yield _use(found, 2, kind or "registration")
    for found in _LOOKUP.finditer(code):
        yield _use(found, 1, "call")


def _strings(code: str) -> Iterator[Use]:
    """They are compared or looked up, or name the JIT's own operators, so each may be absent."""
    for found in _STRING.finditer(code):
        use = _use(found, 1, "string")
        is_exact = use.overload or found[0].endswith("(")
        yield use._replace(overload=use.overload if is_exact else None, is_guarded=True)


def _macro_uses(code: str, blocks: _Blocks) -> Iterator[Use]:
    macros = Macros(code)
    for found in _DEFINE_OR_CALL.finditer(code):
        name, parameters, _, called = found.groups()
        if called:
            _, kind = item_at(blocks, found.start()) or (None, "")
            slots = [
                each._replace(kind=kind) if kind and each.kind != "call" else each
                for each in macros.slots(called)
                if kind or each.is_aten
            ]
            yield from _call_uses(code, found.end(), slots)
        elif parameters is not None:
            macros.define(macro := macro_of(found))
            if _AUTOCAST_LIST.fullmatch(name):
                yield from _listed_uses(code, macro.body)


def _listed_uses(code: str, body: Span) -> Iterator[Use]:
    """In a macro that hands each operator of an autocast policy to `_`."""
    for call in CALL.finditer(code, *body):
        if call[1] == "_":
            count = len(closed_arguments(code, call.end()))
            slot = Slot(int(count > 2), 1 if count == 2 else None, "autocast")
            yield from _call_uses(code, call.end(), [slot])


def _call_uses(code: str, start: int, slots: list[Slot]) -> Iterator[Use]:
    for slot, arguments in filled_slots(code, start, slots):
        at = slot.overload
        if not (name := _ARGUMENT.fullmatch(code, *arguments[slot.name])):
            continue
        use = _use(name, 1, slot.kind)._replace(is_pasted=slot.kind == "call")
        if at is None:
            yield use
        elif at == ANY:
            yield use._replace(overload=None)
        elif overload := _ARGUMENT.fullmatch(code, *arguments[at]):
            yield use._replace(overload=overload[1], overload_start=overload.start(1))
