"""Picks, among C++ functions of one name, those that fit a signature best."""

from __future__ import annotations

import re

from oplens.aten.kernels.defined import Site
from oplens.engine.errors import UserError
from oplens.engine.files import Files
from oplens_codegen.signatures import Signature
from oplens_grammar.cpp.scanner import without_comments

_MOST_CANDIDATES = 60
_LONGEST_LIST = 4000
_WORD = re.compile(r"\w+")
_MARK = re.compile(r"[(){}<>,]")
_NAMESPACE = re.compile(r"^(\} *// *)?namespace +([\w:]+)", re.MULTILINE)
_FILLERS = frozenset({"const", "at", "c10", "std"})


def best_fits(sites: list[Site], signature: Signature | None, files: Files) -> list[Site]:
    """Several may tie, as in the branches of an `#if`. Unreadable files are left out."""
    scores = {}
    for site in sites[:_MOST_CANDIDATES]:
        try:
            text = files.buffer(site.path).text
        except UserError:
            continue
        scores[site] = _fit(text, site, signature) if signature and len(sites) > 1 else ()
    best = max(scores.values(), default=())
    fitting = [site for site, score in scores.items() if score == best]
    return sorted(fitting, key=lambda site: len(site.path.parts))


def _fit(text: str, site: Site, signature: Signature) -> tuple[int, ...]:
    start, end = site.span
    is_home = _is_in(signature.scope, text, start)
    if text[start:end] != signature.name:
        # A macro makes it. That beats a function which is known not to fit.
        return 1, is_home, 0
    parameters = _parameters(without_comments(text[end : end + _LONGEST_LIST]))
    if len(parameters) != len(signature.parameters):
        return 0, is_home, 0
    differing = sum(
        not _words(wanted.type) <= _words(written)
        or ("optional" in _words(written)) != ("optional" in wanted.type)
        for wanted, written in zip(signature.parameters, parameters, strict=True)
    )
    return 1, is_home, -differing


def _is_in(scope: str, text: str, offset: int) -> bool:
    """Judges by the named namespaces at the margin, and the comments that close them."""
    opened: list[str] = []
    for closes, name in _NAMESPACE.findall(text, 0, offset):
        if closes:
            opened = opened[:-1]
        else:
            opened.append(name)
    return bool(opened) and opened[-1].rpartition("::")[2] == scope.rpartition("::")[2]


def _parameters(text: str) -> list[str]:
    """Of the list in parentheses with which the text starts."""
    found, depth, start = [], 0, text.find("(") + 1
    for mark in _MARK.finditer(text):
        depth += (mark[0] in "({<") - (mark[0] in ")}>")
        if depth == 0 or (depth == 1 and mark[0] == ","):
            found.append(text[start : mark.start()].strip())
            start = mark.end()
        if depth == 0:
            break
    return [each for each in found if each not in ("", "void")]


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text)) - _FILLERS
