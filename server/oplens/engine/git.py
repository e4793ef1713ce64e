"""A file's text in an earlier commit."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

from oplens.engine.errors import UserError
from oplens.engine.files import Files, decode
from oplens_grammar.text import Buffer
from oplens_grammar.tokens import quoted

AUTOMATIC = "auto"
"""The merge base with the upstream branch, or else HEAD."""

_TIMEOUT_SECONDS = 10
# They change when HEAD or the upstream branch moves.
_TELLTALES = ("HEAD", "logs/HEAD", "FETCH_HEAD")


class NotInGitError(UserError):
    pass


def text_at(base: str, path: Path, files: Files) -> Buffer | None:
    """None if the commit has no such file. `REF...` is the merge base of REF and HEAD.

    Raises UserError for a base that git does not know, and NotInGitError outside a repository.
    """
    real = Path(os.path.realpath(path))
    commit = files.derived(("commit", real.parent, base), lambda: _commit(base, real.parent, files))
    if isinstance(commit, UserError):
        # Raising the remembered one would keep its callers' analyses alive.
        raise type(commit)(*commit.args)
    return files.derived(("blob", real, commit), lambda: _blob(commit, real))


def _commit(base: str, folder: Path, files: Files) -> str | UserError:
    has_repository = any(files.exists(each / ".git") for each in (folder, *folder.parents))
    store = _line(folder, "rev-parse", "--absolute-git-dir") if has_repository else None
    if store is None:
        return NotInGitError(f"{folder} is not in a git repository, or git is not installed")
    for name in _TELLTALES:
        files.exists(Path(store, name))

    def resolve(name: str) -> str | None:
        if name.endswith("..."):
            other = resolve(name.removesuffix("..."))
            return other and _line(folder, "merge-base", other, "HEAD")
        return _line(folder, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")

    if base == AUTOMATIC:
        return resolve("@{upstream}...") or resolve("HEAD") or NotInGitError("no commit yet")
    return resolve(base) or UserError(f"git knows no commit {quoted(base)}")


def _blob(commit: str, path: Path) -> Buffer | None:
    data = _git(path.parent, "cat-file", "blob", f"{commit}:./{path.name}")
    return None if data is None else Buffer(decode(data, f"{path.name} in {commit[:10]}"))


def _line(folder: Path, *words: str) -> str | None:
    output = _git(folder, *words)
    return os.fsdecode(output).strip() if output else None


def _git(folder: Path, *words: str) -> bytes | None:
    program = shutil.which("git")
    if program is None or any("\0" in word for word in words):
        return None
    # A partial clone would otherwise fetch, with whatever program its configuration names.
    environment = os.environ | {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}
    # Inside a git hook these are relative to the top of the repository.
    for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"):
        environment.pop(name, None)
    try:
        done = subprocess.run(
            [program, "-C", folder, *words],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environment,
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout
