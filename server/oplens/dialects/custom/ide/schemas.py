"""Colours, hover and completion inside a schema string."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from string import ascii_lowercase

from oplens.engine.ide.completion import explained
from oplens.engine.ide.features import Completion, Hover, ItemKind, Token
from oplens.engine.ide.pages import Page
from oplens.pytorch.ide import glossary
from oplens.pytorch.ide.signature_cursor import COMMON_TYPES, Place, defaults, place_in
from oplens.pytorch.ide.signature_tokens import schema_tokens
from oplens_grammar.library.registration import Registration
from oplens_grammar.library.schema import Argument
from oplens_grammar.library.schema_types import BASE_TYPES
from oplens_grammar.text import Span, match_end

_TYPE = re.compile(r"[\w?\[\]]*")
_OPEN_ANNOTATION = re.compile(r"Tensor\((\w*!?)")
_OPEN_DEFAULT = re.compile(r"(\w+)(?:\([^()]*\)|!)?((?:\?|\[\d*\])*)\s+\w+\s*=\s*([\w.\[\]-]*)")
_DEFAULT = re.compile(r"[\w.\[\]-]*")
_ALIAS = re.compile(r"Tensor\((\w+)(!?)")
# The rest of the parser's types are those of TorchScript and of older releases.
_TYPES = [
    each
    for each in dict.fromkeys((*COMMON_TYPES, *BASE_TYPES))
    if glossary.type_(each) and not each.startswith(("Dimname", "ConstQuantizerPtr"))
]


def tokens(registration: Registration) -> Iterator[Token]:
    """Each lies within one literal, so the quotes between two keep their colour."""
    if not (string := registration.schema):
        return
    for token in schema_tokens(registration.parsed_schema):
        if token.span.start < token.span.end:
            start, end = string.in_file(token.span)
            inside = (Span(max(start, first), min(end, last)) for _, first, last in string.pieces)
            yield from (token._replace(span=each) for each in inside if each.start < each.end)


def hover(registration: Registration, offset: int) -> Hover | None:
    string = registration.schema
    at = string.offset_of(offset) if string else None
    if not string or at is None:
        return None
    schema = registration.parsed_schema
    for argument in (*schema.arguments, *schema.returns):
        if argument.span.touches(at) and (page := _type_page(argument)):
            return Hover(string.in_file(argument.span), page)
    return None


def _type_page(argument: Argument) -> Page:
    if argument.annotation == "!":
        return (*glossary.type_(argument.type), *explained("`!` says that it is written to.")())
    return (*glossary.type_(argument.type), *glossary.annotation(argument.annotation or ""))


def completions(registration: Registration, offset: int) -> Iterator[Completion]:
    string = registration.schema
    at = string.offset_of(offset) if string else None
    if not string or at is None or not (place := place_in(string.text[:at])):
        return
    text = string.text

    def items(kind: ItemKind, typed: str, word: re.Pattern[str], *labels: str) -> list[Completion]:
        part = Span(at - len(typed), match_end(word, text, at))
        span = Span(offset - len(typed), offset + part.end - at)
        # An item cannot replace a word that runs from one literal into the next.
        if part.start < part.end and string.in_file(part) != span:
            return []
        return [Completion(each, kind, span, each, partial(_page, kind, each)) for each in labels]

    if _TYPE.fullmatch(place.piece):
        is_annotated = re.match(r"\w*[(!]", text[at:])
        types = ["Tensor"] if is_annotated else _types(place, text)
        yield from items("type", place.piece, _TYPE, *types)
        if not place.piece and not text[at:].lstrip()[:1].isalpha():
            if place.returns is None and not re.search(r"[(,]\s*\*", text):
                yield from items("keyword", "", _TYPE, "*")
            elif place.returns is not None and not place.in_tuple and not text[at:].strip():
                yield from items("type", "", _TYPE, "()")
    elif opened := _OPEN_ANNOTATION.fullmatch(place.piece):
        yield from items("keyword", opened[1], re.compile(r"\w*!?"), *_annotations(place, text))
    elif (opened := _OPEN_DEFAULT.fullmatch(place.piece)) and place.returns is None:
        yield from items("constant", opened[3], _DEFAULT, *defaults(opened[1] + opened[2]))


def _types(place: Place, text: str) -> list[str]:
    aliased = [f"Tensor({each})" for each in _annotations(place, text)]
    return [_TYPES[0], *aliased, *_TYPES[1:]]


def _annotations(place: Place, text: str) -> list[str]:
    """A return can only repeat an argument's, and an argument takes a letter that is free."""
    if place.returns is not None:
        return ["".join(each) for each in _ALIAS.findall(" ".join(place.arguments))]
    taken = {letter for letter, _ in _ALIAS.findall(text)}
    letter = next((each for each in ascii_lowercase if each not in taken), "z")
    return [f"{letter}!", letter]


def _page(kind: ItemKind, label: str) -> Page:
    marks = {"*": "The arguments after it are keyword-only.", "()": "The operator returns nothing."}
    if label in marks:
        return explained(marks[label])()
    if kind == "constant":
        return glossary.default(label)
    return glossary.type_(label) if kind == "type" else glossary.annotation(label)
