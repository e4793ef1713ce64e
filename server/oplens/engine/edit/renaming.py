"""What any rename must satisfy: a valid name, files of the user's own, and no new error."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from pathlib import Path

from oplens.engine.edit.edits import in_order, spliced
from oplens.engine.errors import UserError
from oplens.engine.lint.diagnostics import Diagnostic, Edit, Severity
from oplens.engine.workspace.files import Files, decode, repository_around
from oplens.engine.workspace.workspace import Workspace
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


def is_installed(path: Path) -> bool:
    return not _INSTALLED.isdisjoint(path.resolve().parts)


def require_editable(path: Path) -> None:
    if is_installed(path):
        raise UserError(f"{path} belongs to an installed package")


def require_own(home: Path, origin: Path) -> None:
    """Refuses to rename, from the file `origin`, what another project declares in `home`."""
    require_editable(home)
    if repository_of(home) != repository_of(origin):
        raise UserError(f"{home} belongs to another project; start the rename there")


def repository_of(path: Path) -> Path | None:
    return repository_around(path.resolve().parent)


def merged(edits: Iterable[Edit]) -> Iterator[Edit]:
    """Of edits that overlap, the first and widest, which holds what the others would change."""
    ends: dict[Path | None, int] = {}
    for edit in sorted(set(edits), key=lambda each: (each.span.start, -each.span.end, each.text)):
        if edit.span.start >= ends.get(edit.path, 0):
            ends[edit.path] = edit.span.end
            yield edit


def require_exact(path: Path, text: str, files: Files) -> None:
    """Refuses unless the text that edits were made for is just what the file holds."""
    if "\ufffd" in text and path not in files.open:
        decode(path.read_bytes(), path)
    if files.buffer(path).text != text:
        raise UserError(f"{path} has changed meanwhile; try again")


def verified(
    edits: Iterable[Edit],
    watched: Iterable[Path],
    workspace: Workspace,
    unchecked: Collection[Path] = (),
) -> list[Edit]:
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
    checked = dict.fromkeys([*watched, *by_path])
    before = {path: _errors(path, workspace) for path in checked if path not in unchecked}
    trial = {path: Buffer(spliced(files.buffer(path).text, by_path[path])) for path in by_path}
    with files.standing_in(trial):
        for path, known in before.items():
            if error := _first_new(known, _errors(path, workspace)):
                where = f"{path.name}, line {files.buffer(path).line_number(error.span.start)}"
                raise UserError(f"it would leave an error in {where}: {error.message}")
    return list(chain.from_iterable(by_path.values()))


def _errors(path: Path, workspace: Workspace) -> list[Diagnostic]:
    """Also those that the user has silenced: the generator fails on them all the same."""
    return [each for each in workspace.findings(path) if each.rule.severity is Severity.ERROR]


def _first_new(before: list[Diagnostic], after: list[Diagnostic]) -> Diagnostic | None:
    """Errors are counted by rule, since a rename moves and rewords those that it keeps."""
    more = Counter(each.rule.code for each in after) - Counter(each.rule.code for each in before)
    said = {each.message for each in before}
    candidates = (each for each in after if each.rule.code in more)
    return min(candidates, key=lambda each: (each.message in said, each.span), default=None)
