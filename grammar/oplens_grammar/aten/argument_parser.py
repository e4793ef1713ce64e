"""Parses one argument or return value with the lark grammar, and explains what does not parse."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from oplens_grammar.aten.schema import Argument
from oplens_grammar.text import Span
from oplens_grammar.tokens import Problem, quoted

if TYPE_CHECKING:
    from lark import Lark

MALFORMED = "malformed"
SPACING = "spacing"
ANNOTATION = "annotation"

MAX_TYPE_DEPTH = 16

_ANNOTATION = re.compile(r"[\w.]+(?:[?\[\]][?\[\]\d]*)?\(([^)]*)\)?")
_PLAIN_ARGUMENT = re.compile(r"([^ =]+) (\w+)(?:=([^=\n]+))?")
_USUAL_PIECE = re.compile(
    r"(\w+)(?:\(([a-z]!?(?: -> \*)?)\))?((?:\?|\[(?:[1-9][0-9]?)?\])*)(?: (\w+))?"
)
_TYPE_AND_NAME = re.compile(r"(.*?[\w?\])])(?:(?<=\W)| )(\w+)")


@cache
def _parser() -> Lark:
    from lark import Lark

    grammar = Path(__file__).with_name("signature.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", start=["argument", "result"])


def grammar_tokens(text: str, start_rule: str) -> list[str] | None:
    """The base type, annotation, wrappers, name and default. An absent one is empty."""
    from lark import UnexpectedInput

    try:
        tokens = _parser().parse(text, start=start_rule).children
    except UnexpectedInput:
        return None
    return [str(each or "") for each in (*tokens, None)][:5]


def tokens_of(text: str, start_rule: str) -> list[str] | None:
    """As `grammar_tokens`. Loading the grammar would be a tenth of a check after a small edit."""
    usual = _USUAL_PIECE.fullmatch(text)
    if usual and (usual[4] or start_rule == "result"):
        return [*usual.groups(""), ""]
    return grammar_tokens(text, start_rule)


@lru_cache(maxsize=16384)
def parse_piece(text: str, start_rule: str) -> Argument | None:
    """Only text that torchgen accepts, given a base type that fits. Spans index the text."""
    # Most arguments differ only in name and default, so the grammar sees each type once.
    if start_rule == "argument" and (plain := _PLAIN_ARGUMENT.fullmatch(text)):
        like = _parsed(f"{plain[1]} x", start_rule)
        return like and like._replace(name=plain[2], default=plain[3], end=len(text))
    return _parsed(text, start_rule)


@lru_cache(maxsize=1024)
def _parsed(text: str, start_rule: str) -> Argument | None:
    if (tokens := tokens_of(text, start_rule)) is None:
        return None
    base, annotation, wrappers, written_name, default = tokens
    type_ = base + wrappers
    type_end = len(type_) + (len(annotation) + 2 if annotation else 0)
    name = None if type_end == len(text) else written_name
    is_write = "!" in annotation
    offsets = 0, len(text), type_end, type_end + 1
    found = Argument(type_, base, annotation or None, is_write, name, default or None, *offsets)
    too_deep = type_.count("?") + type_.count("[") > MAX_TYPE_DEPTH
    return None if too_deep or _annotation_fault(found) else found


def recover_piece(text: str, start_rule: str) -> tuple[Argument | None, Problem]:
    """For text that `parse_piece` refuses: what it probably means, and what is wrong."""
    whole = Span(0, len(text))
    tidy = _tidy(text)
    if found := parse_piece(tidy, start_rule):
        type_end = len(text.partition("=")[0].rstrip().removesuffix(found.name or "").rstrip())
        name_start = text.find(found.name or "", type_end)
        located = found._replace(end=len(text), type_end=type_end, name_start=name_start)
        return located, Problem(SPACING, whole, f"write this as {quoted(tidy)}", tidy)
    declaration, equals, default = text.partition("=")
    if equals and not default:
        return None, Problem(MALFORMED, whole, "no default follows the `=`")
    if "=" in default:
        message = "this has a second `=`; if another argument starts here, put `, ` before it"
        return None, Problem(MALFORMED, whole, message, _with_comma(text, start_rule))
    problem = _declaration_fault(declaration, start_rule)
    if problem.kind == ANNOTATION:
        return None, _with_better_annotation(problem, declaration, start_rule)
    if mended := _with_comma(text, start_rule):
        return None, problem._replace(span=whole, replacement=mended)
    return None, problem


def _with_comma(text: str, start_rule: str) -> str | None:
    """Where the text is two arguments that have run together."""
    for space in islice(re.finditer(" ", text), 6):
        halves = text[: space.start()], text[space.end() :]
        if all(half == "*" or parse_piece(half, start_rule) for half in halves):
            return ", ".join(halves)
    return None


def _with_better_annotation(problem: Problem, text: str, start_rule: str) -> Problem:
    start, end = problem.span
    written = text[start:end]
    letter = next((c for c in written.lower() if "a" <= c <= "z"), "a")
    better = f"({letter}{'!' if '!' in written else ' -> *' if '*' in written else ''})"
    for guess in (better, "") if written.endswith(")") else ():
        if parse_piece(text[:start] + guess + text[end:], start_rule):
            is_misplaced = not guess and text.startswith("Tensor")
            return problem if is_misplaced else problem._replace(replacement=guess)
    return problem


def _declaration_fault(text: str, start_rule: str) -> Problem:
    whole = Span(0, len(text))
    if annotated := _ANNOTATION.match(text):
        span = Span(annotated.start(1) - 1, annotated.end())
        if fault := _unparsed_annotation_fault(text, annotated[1], span):
            return Problem(ANNOTATION, span, fault)
        text = text[: span.start] + text[span.end :]
    words = text.replace(" -> ", "").split()
    if len(words) > 2:
        message = f"expected a type and a name, but found {len(words)} words; is a comma missing?"
    elif len(words) == 1 and start_rule == "argument":
        message = f"{quoted(text)} needs both a type and a name, with a space between them"
    else:
        type_ = quoted(words[0] if words else "")
        message = f"{type_} is not a type; write one such as `int`, `int?`, `int[]` or `int[2]`"
    return Problem(MALFORMED, whole, message)


def _unparsed_annotation_fault(text: str, annotation: str, span: Span) -> str | None:
    before, after = text[: span.start], text[span.end :].partition(" ")[0]
    if not text.startswith(")", span.end - 1):
        return "this annotation has no closing `)`"
    if before.startswith("Tensor") and before != "Tensor" and not before.isalnum():
        return f"the annotation goes right after `Tensor`: `Tensor({annotation}){before[6:]}`"
    probe = Argument(before + after, before, annotation, "!" in annotation, None, None, 0, 0, 0, 0)
    if tokens_of(f"Tensor({annotation})", "result") is None:
        return "an alias annotation is one small letter, as in `(a)`, `(a!)` or `(a -> *)`"
    return _annotation_fault(probe)


def no_annotation_for(type_: str) -> str:
    return f"only `Tensor`, `Tensor?` and `Tensor[]` take an annotation, not {quoted(type_)}"


def _annotation_fault(argument: Argument) -> str | None:
    if argument.annotation is None:
        return None
    if argument.type.removeprefix(argument.base) not in ("", "?", "[]"):
        return no_annotation_for(argument.type)
    before, _, after = argument.annotation.partition(" -> ")
    if "|" in before and argument.is_write:
        return "a tensor that is written to belongs to exactly one alias set"
    if "|" in before and "|" in after:
        return "only one side of `->` can list several alias sets"
    if before.count("|") > 1:
        return "torchgen reads at most two alias sets before `->`"
    if after and argument.name is None:
        return "torchgen reads `->` in the annotation of a return only if the return has a name"
    return None


def _tidy(text: str) -> str:
    declaration, equals, default = text.partition("=")
    declaration = " ".join(declaration.split())
    declaration = re.sub(r" ?([(\[|]|->) ?| ([)\]?!])", lambda m: m[1] or m[2], declaration)
    if parts := _TYPE_AND_NAME.fullmatch(declaration):
        declaration = f"{parts[1]} {parts[2]}"
    return declaration.replace("->", " -> ") + equals + default.strip()
