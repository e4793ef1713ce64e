"""The C++ side of a signature change: definitions, their declarations, and the calls that stay."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from oplens.engine.edit.renaming import is_installed
from oplens.engine.errors import UserError
from oplens.engine.ide.features import Left, Renaming
from oplens.engine.lint.diagnostics import Location
from oplens.engine.sources.comparison import Comparison, Function, pairing
from oplens.engine.sources.index import Definition
from oplens.engine.sources.listing import list_sources
from oplens.engine.sources.readers import MAX_SOURCE_BYTES
from oplens.engine.sources.rewriting import rewrite
from oplens.engine.workspace.files import CPP_SUFFIXES, Files
from oplens_codegen.signatures import Signature
from oplens_grammar.cpp.headers import header_at
from oplens_grammar.cpp.lexical import COMMENT, STRING
from oplens_grammar.cpp.scanner import scan
from oplens_grammar.text import Span

OPERATOR_CALL = "check these calls of the operator"
KERNEL_CALL = "check these calls of its C++ functions"
_DECLARATION = "check these declarations"
_TEMPLATE_ARGUMENTS = r"<(?:[^<>;(){}]|<[^<>;(){}]*>){0,200}>"
_BEFORE_CALL = re.compile(r"^$|[=.]|->|\b(?:return|else)\b")
_GENERATED = re.compile(r"(?://|\*) *@generated\b")

_Rewritten = list[tuple[Function, Signature]]


def carried_to_cpp(
    changes: Iterable[tuple[Function, Signature]],
    operator_calls: Collection[str],
    roots: Iterable[Path],
    comparison: Comparison,
    files: Files,
    methods: Iterable[tuple[Function, Signature]] = (),
) -> Renaming:
    """Gives each function, and each declaration of it under `roots`, its new signature.

    Left to the author are the calls of these functions and of the names in `operator_calls`.
    `methods` are only rewritten: generated code declares and calls them.
    """
    result = Renaming([], [])
    for function, signature in {each[0].definition: each for each in methods}.values():
        _rewrite_into(result, function, signature)
    by_name: dict[str, _Rewritten] = {}
    for function, signature in changes:
        namesakes = by_name.setdefault(function.definition.name, [])
        if all(function.definition != other.definition for other, _ in namesakes):
            namesakes.append((function, signature))
            _rewrite_into(result, function, signature)
    reasons = dict.fromkeys(by_name, KERNEL_CALL) | dict.fromkeys(operator_calls, OPERATOR_CALL)
    for path, text in _texts_naming(reasons, roots, files):
        found = scan(text, declarations=True)
        defined = {start for _, _, start in scan(text).functions}
        qualified = {start for _, qualifier, start in found.functions if qualifier}
        for name, span in calls_in(text, reasons):
            if span.start in defined:
                continue
            header = header_at(found, span.start)
            # In a lambda that is a macro's argument, the scanner takes a call for a declaration.
            if not header or span.start in qualified or _BEFORE_CALL.search(header.written_returns):
                result.left.append(Left(Location(path, span), reasons[name]))
            elif name in by_name:
                declaration = comparison.function(Definition(name, "", path, span), header)
                assert declaration
                _follow(result, declaration, by_name[name], comparison)
    return result


def calls_in(text: str, names: Collection[str]) -> Iterator[tuple[str, Span]]:
    """Each of the names that a parenthesis follows, outside comments and strings."""
    choices = "|".join(map(re.escape, names))
    call = rf"(?<!std::)\b(?P<name>{choices})\s*(?:{_TEMPLATE_ARGUMENTS}\s*)?\("
    for found in re.finditer(f"{COMMENT}|{STRING}|{call}", text) if names else ():
        if found["name"]:
            yield found["name"], Span(*found.span("name"))


def _rewrite_into(result: Renaming, function: Function, signature: Signature) -> None:
    place = function.definition.location
    if is_installed(place.path):
        result.left.append(Left(place, "it belongs to an installed package"))
    elif function.header.parameters is None:
        result.left.append(Left(place, "a macro or an `#if` hides the parameters"))
    else:
        result.edits.extend(rewrite(function, signature))


def _follow(
    result: Renaming, declaration: Function, rewritten: _Rewritten, comparison: Comparison
) -> None:
    """Changes a declaration as its definition is changed."""
    for function, signature in rewritten:
        if _declares(declaration, function) and _keeps_defaults_last(declaration, signature):
            _rewrite_into(result, declaration, signature)
            return
    if comparison.mismatch(declaration, [signature for _, signature in rewritten]):
        place = declaration.definition.location
        result.left.append(Left(place, _DECLARATION))


def _declares(declaration: Function, function: Function) -> bool:
    declared, defined = declaration.header.parameters, function.header.parameters
    if declared is None or defined is None or len(declared) != len(defined):
        return False
    is_same_type = all(map(declaration.takes, declared, (each.written for each in defined)))
    return is_same_type and _scope(declaration) == _scope(function)


def _scope(function: Function) -> list[str]:
    return re.findall(r"\w+", f"{function.header.scope} {function.definition.qualifier}")


def _keeps_defaults_last(declaration: Function, signature: Signature) -> bool:
    written = declaration.header.parameters or ()
    partners = pairing(declaration, signature)
    has_default = [each is not None and written[each].has_default for each in partners]
    return has_default == sorted(has_default)


def _texts_naming(
    names: Collection[str], roots: Iterable[Path], files: Files
) -> Iterator[tuple[Path, str]]:
    """Only these few go through `files`, which keeps and watches whatever it reads."""
    marks = [name.encode() for name in names]
    for path in map(Path, list_sources([str(root) for root in roots], CPP_SUFFIXES)):
        try:
            if path not in files.open:
                with path.open("rb") as file:
                    data = file.read(MAX_SOURCE_BYTES)
                if not any(mark in data for mark in marks):
                    continue
            text = files.buffer(path).text
        except (OSError, UserError):
            continue
        if any(name in text for name in names) and not _GENERATED.search(text, 0, 1000):
            yield path, text
