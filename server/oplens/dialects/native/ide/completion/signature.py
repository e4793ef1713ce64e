"""Types, annotations and defaults in a signature, and the lines of `precomputed`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from string import ascii_lowercase

from oplens.dialects.native.ide.completion import types
from oplens.dialects.native.ide.completion.request import Request
from oplens.dialects.native.ide.completion.snippets import TENSOR_OPTIONS
from oplens.dialects.native.ide.completion.values import argument_page
from oplens.engine.ide.completion import explained
from oplens.engine.ide.features import Completion
from oplens.pytorch import python_api
from oplens.pytorch.ide import glossary
from oplens.pytorch.ide.signature_cursor import Place, defaults, place_in
from oplens_grammar.aten.names import parse_name
from oplens_grammar.text import Span

_NOT_FOR_STRUCTURED = ("SymInt[]?",)
_TYPE = re.compile(r"[\w?\[\]]*")
_DEFAULT = re.compile(r"[\w.\[\]-]*")
_ALIAS = re.compile(r"[\w!|*> -]*")
_OPEN_ANNOTATION = re.compile(r"Tensor\(([\w!|*> -]*)")
_ANNOTATED = re.compile(r"Tensor\(([^()]*)\)([?\[\]]*)")
_OPEN_DEFAULT = re.compile(r"(\w+)(?:\([^()]*\))?((?:\?|\[\d*\])*) \w+=[\w.\[\]-]*")


def signature(request: Request) -> Iterator[Completion]:
    cursor = request.cursor
    place = place_in(cursor.before)
    if place is None or (cursor.in_flow and not cursor.quote):
        return
    if _TYPE.fullmatch(place.piece):
        yield from _types(request, place)
    elif opened := _OPEN_ANNOTATION.fullmatch(place.piece):
        # Only a closed annotation shows where it ends.
        end = cursor.word(_ALIAS).end
        is_closed = cursor.after[end - cursor.offset :].startswith(")") and not re.match(
            r"\w* \w", cursor.after
        )
        span = Span(cursor.offset - len(opened[1]), end if is_closed else request.word.end)
        if "\n" not in request.text[span.start : span.end]:
            for text in _annotations(request, place):
                yield request.item(text, "keyword", partial(glossary.annotation, text), span=span)
    elif (opened := _OPEN_DEFAULT.fullmatch(place.piece)) and place.returns is None:
        span = cursor.word(_DEFAULT)
        for text in defaults(opened[1] + opened[2]):
            yield request.item(text, "constant", partial(glossary.default, text), span=span)


def _types(request: Request, place: Place) -> Iterator[Completion]:
    profile, span = request.profile, request.cursor.word(_TYPE)
    head, tail = request.cursor.around(span)
    op = request.operator_with(func=f"{place.name}(Tensor self) -> Tensor")
    is_bound = bool(python_api.modules(op))
    if tail.startswith("("):
        offered = ["Tensor"]
    elif place.returns is None:
        offered = _with_aliases(request, place, types.argument_types(profile, is_bound))
    else:
        earlier = [_ANNOTATED.sub(r"Tensor\2", each).partition(" ")[0] for each in place.returns]
        plain = types.return_types(profile, is_bound, earlier if place.in_tuple else None)
        offered = _returned_aliases(place)
        if not any("!" in each for each in offered) or not _must_return_alias(place):
            offered += plain
    if place.returns is None and "method" in op.variants and re.match(r" self\b", tail):
        offered = [each for each in offered if re.fullmatch(r"Tensor(\(.*\))?", each)]
    if place.returns is None and op.in_structured_group:
        offered = [each for each in offered if each not in _NOT_FOR_STRUCTURED]
    space = " " if head.endswith("->") else ""
    for type_ in offered:
        meaning = partial(glossary.type_, type_, profile)
        yield request.item(type_, "type", meaning, text=space + type_, span=span)
    if tail.strip()[:1] not in ("", ",", ")"):
        return
    if place.returns is None and "*" not in place.arguments and "*," not in tail:
        page = explained("The arguments after it are keyword-only.")
        yield request.item("*", "keyword", page, text="*, ", span=span, continues=True)
    elif place.returns is None and "*" in place.arguments and " dtype" not in head + tail:
        page = explained("What a factory takes; C++ gathers them into one `TensorOptions`.")
        yield request.item("ScalarType? dtype, …", "snippet", page, text=TENSOR_OPTIONS, span=span)
    elif place.returns is not None and not place.in_tuple:
        page = explained("The operator returns nothing.")
        yield request.item("()", "type", page, text=f"{space}()", span=span)


def _with_aliases(request: Request, place: Place, plain: tuple[str, ...]) -> list[str]:
    aliased = [f"Tensor({each})" for each in _annotations(request, place)]
    if _is_inplace_self(place):
        return [aliased[0], f"{aliased[0]}[]"]
    aliased.insert(1, f"Tensor({_free_letter(request, place)}!)[]")
    if "*" in place.arguments and "out" in parse_name(place.name).overload:
        return [*aliased, *plain]
    return [plain[0], *aliased, *plain[1:]]


def _annotations(request: Request, place: Place) -> list[str]:
    if place.returns is not None:
        return [found[1] for found in map(_ANNOTATED.match, _returned_aliases(place)) if found]
    letter = _free_letter(request, place)
    if _is_inplace_self(place) or place.arguments:
        # Only the first argument can be viewed.
        return [f"{letter}!"]
    return [letter, f"{letter}!", f"{letter} -> *"]


def _free_letter(request: Request, place: Place) -> str:
    later = request.cursor.after.partition(") -> ")[0]
    written = _ANNOTATED.findall(" ".join([*place.arguments, later.partition(",")[2]]))
    used = "".join(annotation for annotation, _ in written)
    return next((letter for letter in ascii_lowercase if letter not in used), "z")


def _is_inplace_self(place: Place) -> bool:
    return not place.arguments and parse_name(place.name).inplace


def _must_return_alias(place: Place) -> bool:
    keywords = place.arguments[place.arguments.index("*") :] if "*" in place.arguments else []
    return parse_name(place.name).inplace or any("!)" in each for each in keywords)


def _returned_aliases(place: Place) -> list[str]:
    """The returns that would alias an argument, and are not there yet."""
    returned = {found[1] for found in map(_ANNOTATED.match, place.returns or ()) if found}
    aliases = []
    for found in filter(None, map(_ANNOTATED.match, place.arguments)):
        alias, _, after = found[1].partition(" -> ")
        is_returnable = not found[2] and ("!" not in alias or _must_return_alias(place))
        if is_returnable and alias not in returned and glossary.annotation(alias):
            aliases.append(f"Tensor({alias})[]" if after == "*" else f"Tensor({alias})")
    return list(dict.fromkeys(aliases))


def precomputed(request: Request) -> Iterator[Completion]:
    cursor, schema = request.cursor, request.operator.schema
    may_start = cursor.in_list or (cursor.starts_line and not cursor.quote)
    if may_start and not request.head and request.tail[:3] in ("", " ->"):
        replaced = {each.partition(" -> ")[0] for each in cursor.siblings if cursor.in_list}
        dash, arrow = "" if cursor.in_list else "- ", "" if request.tail else " -> "
        for each in schema.inputs:
            if each.name and each is not schema.self_argument and each.name not in replaced:
                page = partial(argument_page, each, "`impl` gets other values in its place.")
                text, more = dash + each.name + arrow, bool(arrow)
                yield request.item(
                    each.name, "argument", page, text=text, detail=str(each), continues=more
                )
    span = cursor.word(_TYPE)
    head, tail = cursor.around(span)
    is_due = not head or head.endswith((" -> ", ",", ", "))
    if cursor.in_list and is_due and "->" not in tail:
        for type_ in types.precomputed_types(request.profile):
            if "[" not in type_ or cursor.quote or not cursor.in_flow:
                page = partial(glossary.type_, type_, request.profile)
                yield request.item(type_, "type", page, span=span)
