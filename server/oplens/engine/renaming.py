"""What any rename must satisfy: a valid name, files of the user's own, and no new error."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from oplens.engine.diagnostics import Diagnostic, Edit, Severity
from oplens.engine.edits import in_order, spliced
from oplens.engine.errors import UserError
from oplens.engine.workspace import Workspace
from oplens_grammar.cpp.keywords import CPP_KEYWORDS
from oplens_grammar.text import Buffer
from oplens_grammar.tokens import quoted

_NAME = re.compile(r"[A-Za-z_]\w{0,199}", re.ASCII)
_INSTALLED = frozenset({"site-packages", "dist-packages"})


def require_valid(name: str) -> None:
    if not _NAME.fullmatch(name) or not name.strip("_"):
        raise UserError(
            f"{quoted(name)} is not a valid name: use up to 200 ASCII letters, digits and "
            "underscores, and no digit first"
        )
    if name in CPP_KEYWORDS:
        raise UserError(f"{quoted(name)} is a C++ keyword")


def require_editable(path: Path) -> None:
    if not _INSTALLED.isdisjoint(path.resolve().parts):
        raise UserError(f"{path} belongs to an installed package")


def verified(edits: Iterable[Edit], watched: Iterable[Path], workspace: Workspace) -> list[Edit]:
    """The edits, unless they leave a new error in a file that they change or in `watched`."""
    files = workspace.files
    by_path: dict[Path, list[Edit]] = {}
    for edit in in_order(set(edits)):
        assert edit.path
        written = files.buffer(edit.path).text[slice(*edit.span)]
        # A YAML alias follows its anchor.
        if written != edit.text and not written.startswith("*"):
            by_path.setdefault(edit.path, []).append(edit)
    for path in by_path:
        require_editable(path)
    before = {path: _errors(path, workspace) for path in dict.fromkeys([*watched, *by_path])}
    trial = {path: Buffer(spliced(files.buffer(path).text, by_path[path])) for path in by_path}
    really_open = files.open
    files.open = really_open | trial
    try:
        for path, known in before.items():
            if error := _first_new(known, _errors(path, workspace)):
                line = files.buffer(path).position(error.span.start).line + 1
                where = f"{path.name}, line {line}"
                raise UserError(f"it would leave an error in {where}: {error.message}")
    finally:
        files.open = really_open
    return list(chain.from_iterable(by_path.values()))


def _errors(path: Path, workspace: Workspace) -> list[Diagnostic]:
    """Also those that the user has silenced: the generator fails on them all the same."""
    dialect = workspace.dialect(path)
    analysis = workspace.analysis(path, dialect)
    if dialect is None or analysis is None:
        return []
    found = chain(analysis.diagnostics(), dialect.cross_checks(analysis, path, workspace))
    return [each for each in found if each.rule.severity is Severity.ERROR]


def _first_new(before: list[Diagnostic], after: list[Diagnostic]) -> Diagnostic | None:
    """Errors are counted by rule, since a rename moves and rewords those that it keeps."""
    more = Counter(each.rule.code for each in after) - Counter(each.rule.code for each in before)
    said = {each.message for each in before}
    candidates = (each for each in after if each.rule.code in more)
    return min(candidates, key=lambda each: (each.message in said, each.span), default=None)
