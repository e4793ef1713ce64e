"""Asks git about earlier commits. Nothing else starts git, and nothing here writes or fetches."""

from __future__ import annotations

import io
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import NamedTuple, TypeVar

from oplens.engine.errors import GitError, NotInGitError
from oplens.engine.workspace.files import Files, decode
from oplens_grammar.text import Buffer
from oplens_grammar.tokens import quoted

AUTOMATIC = "auto"
"""The merge base with the upstream branch, or else HEAD."""
LINK, SUBMODULE, FOLDER = "120000", "160000", "040000"
"""Modes of entries."""

_ABSENT = "000000"
_TIMEOUT_SECONDS = 10
_WHOLE_TREE_TIMEOUT_SECONDS = 120
# They change when HEAD moves, refs are packed, the upstream is set, or more history arrives.
_TELLTALES = (
    *("HEAD", "logs/HEAD", "FETCH_HEAD", "shallow"),
    *("config", "packed-refs", "reftable/tables.list"),
)
_UNSHALLOW = "run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"

_T = TypeVar("_T")


class _RefusalError(GitError):
    """Git ran and failed. The message is its own reason, and empty for a plain "no"."""


class Entry(NamedTuple):
    """What a commit has at a path."""

    mode: str
    id: str


class Commit(NamedTuple):
    """Its methods take real paths, and raise GitError."""

    top: Path
    id: str

    def entry(self, path: Path) -> Entry | None:
        name = path.relative_to(self.top).as_posix()
        line = self._read("ls-tree", "-z", self.id, "--", name).partition(b"\t")[0]
        return Entry(*line.decode().split()[::2]) if line else None

    def blobs(self, ids: Iterable[str]) -> dict[str, bytes]:
        wanted = list(dict.fromkeys(ids))
        given = "".join(f"{each}\n" for each in wanted).encode()
        output = io.BytesIO(self._read("cat-file", "--batch", given=given) if wanted else b"")
        found = {}
        for each in wanted:
            *_, size = output.readline().split()
            if not size.isdigit():
                raise self._unreadable(f"object {each} is {size.decode()}")
            found[each] = output.read(int(size) + 1)[:-1]
        return found

    def differences(self) -> dict[Path, Entry | None]:
        """The files that may differ in the working tree, with None for those that are new there.

        Ignored files and untracked repositories are left out.
        """
        seconds = _WHOLE_TREE_TIMEOUT_SECONDS
        others = self._read("ls-files", "-z", "--others", "--exclude-standard", seconds=seconds)
        found: dict[Path, Entry | None] = {
            self.top / name: None for name in _fields(others) if not name.endswith("/")
        }
        # Unlike `git diff`, it reads no blob and never rewrites the index.
        words = "diff-index", "-z", "--no-renames", "--ignore-submodules=dirty", self.id, "--"
        fields = _fields(self._read(*words, seconds=seconds))
        for record, name in zip(fields[::2], fields[1::2], strict=True):
            mode, _, old, *_ = record.removeprefix(":").split()
            found[self.top / name] = None if mode == _ABSENT else Entry(mode, old)
        return found

    def _read(self, *words: str, given: bytes = b"", seconds: int = 0) -> bytes:
        try:
            return _git(self.top, *words, given=given, seconds=seconds)
        except _RefusalError as refusal:
            raise self._unreadable(str(refusal)) from None

    def _unreadable(self, reason: str) -> GitError:
        short = self.id[:10]
        if _answer(self.top, "config", "--get-regexp", r"\.promisor$|\.partialclone$"):
            remedy = (
                "this is a partial clone, and oplens fetches nothing: "
                f"run `git diff --shortstat {short}` there, which fetches what is missing"
            )
        elif _is_shallow(self.top):
            remedy = f"this is a shallow clone: {_UNSHALLOW}"
        else:
            remedy = "run `git fsck` there, and fetch or clone again"
        return GitError(f"git cannot read commit {short} in {self.top}: {reason}; {remedy}")


def text_at(base: str, path: Path, files: Files) -> Buffer | None:
    """None if the commit has no such file. Raises GitError if git cannot answer."""
    commit = commit_for(base, path, files)
    real = Path(os.path.realpath(path))
    return _remembered(files, ("blob", real, commit), lambda: _text(commit, real))


def commit_for(base: str, path: Path, files: Files) -> Commit:
    """The base in the file's repository. `REF...` is the merge base of REF and HEAD.

    Raises GitError.
    """
    folders = Path(os.path.realpath(path)).parents
    top = next((each for each in folders if files.exists(each / ".git")), None)
    if top is None:
        raise NotInGitError(
            f"{folders[0]} is not in a git repository, so there is no {quoted(base)} to compare "
            "with; work in a clone, or give no base"
        )
    return _remembered(files, ("commit", top, base), lambda: _commit(base, top, files))


def tracked_files(folder: Path) -> list[str]:
    """Those below the folder, relative to it. Raises GitError."""
    return _fields(_git(folder, "ls-files", "-z", seconds=_WHOLE_TREE_TIMEOUT_SECONDS))


def working_files(folder: Path) -> list[str]:
    """As `tracked_files`, with the new files that are not ignored."""
    words = "ls-files", "-z", "--cached", "--others", "--exclude-standard"
    return sorted(set(_fields(_git(folder, *words, seconds=_WHOLE_TREE_TIMEOUT_SECONDS))))


def _remembered(files: Files, key: Hashable, ask: Callable[[], _T]) -> _T:
    """A failure is remembered too, or an editor would start git at each keystroke."""

    def answer() -> _T | GitError:
        try:
            return ask()
        except GitError as error:
            return type(error)(*error.args)

    found = files.derived(key, answer)
    if isinstance(found, GitError):
        # Raising the remembered one would keep its callers' analyses alive.
        raise type(found)(*found.args)
    return found


def _commit(base: str, top: Path, files: Files) -> Commit:
    try:
        for path in _telltales(base, top):
            files.exists(path)
        found = _automatic(top) if base == AUTOMATIC else _resolve(base, top)
    except _RefusalError as refusal:
        remedy = "see `git status` and `git fsck` there"
        if "dubious ownership" in str(refusal):
            trust = f"git config --global --add safe.directory {shlex.quote(str(top))}"
            remedy = f"if you trust it, run `{trust}`"
        raise GitError(f"git cannot read the repository {top}: {refusal}; {remedy}") from None
    if found := found or _pinned(base, top, files):
        return Commit(top, found)
    remedy = "check the name, or fetch it"
    if _is_shallow(top):
        remedy = f"this is a shallow clone: fetch that branch and {_UNSHALLOW}"
    raise GitError(f"git knows no commit {quoted(base.removesuffix('...'))} in {top}; {remedy}")


def _telltales(base: str, top: Path) -> list[Path]:
    """The files that change when the base moves. A worktree shares some with its main tree."""
    names = list(_TELLTALES)
    name = "@{upstream}" if base == AUTOMATIC else re.split(r"[~^]|\.\.\.", base)[0]
    options = "--symbolic-full-name", "--verify", "--end-of-options"
    if ref := _answer(top, "rev-parse", *options, name):
        # A packed ref has no file to watch until it moves, but its log stays.
        names += [ref, f"logs/{ref}"]
    words = (word for each in names for word in ("--git-path", each))
    return [top / line for line in _line(top, "rev-parse", *words).splitlines()]


def _automatic(top: Path) -> str | None:
    if _answer(top, "rev-parse", "--verify", "@{upstream}"):
        return _resolve("@{upstream}...", top)
    if head := _resolve("HEAD", top):
        return head
    raise NotInGitError(f"{top} has no commit to compare with yet; commit, or give no base")


def _resolve(name: str, top: Path) -> str | None:
    if not name.endswith("..."):
        words = "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"
        return _line(top, *words) or None
    name = name.removesuffix("...")
    other = _resolve(name, top)
    if other is None:
        return None
    if shared := _line(top, "merge-base", other, "HEAD"):
        return shared
    remedy = "their histories are unrelated, so name a commit, without `...`"
    if _is_shallow(top):
        remedy = f"this is a shallow clone: {_UNSHALLOW}"
    raise GitError(f"git finds no merge base of {quoted(name)} and HEAD in {top}; {remedy}")


def _pinned(base: str, top: Path, files: Files) -> str | None:
    """For a submodule, the commit at which the outer repository's base has it."""
    if not _answer(top, "rev-parse", "--show-superproject-working-tree"):
        return None
    entry = commit_for(base, top, files).entry(top)
    return entry.id if entry and entry.mode == SUBMODULE else None


def _text(commit: Commit, path: Path) -> Buffer | None:
    entry = commit.entry(path)
    if entry is None or entry.mode in (FOLDER, SUBMODULE):
        return None
    return Buffer(decode(commit.blobs([entry.id])[entry.id], f"{path.name} in {commit.id[:10]}"))


def _is_shallow(top: Path) -> bool:
    return _answer(top, "rev-parse", "--is-shallow-repository") == "true"


def _fields(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def _answer(folder: Path, *words: str) -> str:
    """Empty if git refuses, for whatever reason."""
    try:
        return _line(folder, *words)
    except _RefusalError:
        return ""


def _line(folder: Path, *words: str) -> str:
    """Empty if git's answer is a plain "no"."""
    try:
        return os.fsdecode(_git(folder, *words)).strip()
    except _RefusalError as refusal:
        if str(refusal):
            raise
        return ""


def _git(folder: Path, *words: str, given: bytes = b"", seconds: int = 0) -> bytes:
    program, seconds = shutil.which("git"), seconds or _TIMEOUT_SECONDS
    if program is None:
        raise GitError("git is needed to read the base; install it, or put it on the PATH")
    # A partial clone would otherwise fetch, with whatever program its configuration names.
    environment = os.environ | {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}
    environment |= {"GIT_LITERAL_PATHSPECS": "1", "LC_ALL": "C"}
    # Inside a git hook these are relative to the top of the repository.
    for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"):
        environment.pop(name, None)
    try:
        done = subprocess.run(
            [program, "-C", folder, "-c", "core.fsmonitor=false", *words],
            input=given,
            capture_output=True,
            env=environment,
            timeout=seconds,
        )
    except OSError as error:
        raise GitError(f"cannot start {program}: {error.strerror}; install git again") from None
    except subprocess.TimeoutExpired:
        raise GitError(
            f"`git {words[0]}` gave no answer within {seconds} seconds in {folder}; "
            "try again, or run `git gc` there"
        ) from None
    if done.returncode:
        raise _RefusalError(_reason(done.stderr, done.returncode))
    return done.stdout


def _reason(said: bytes, status: int) -> str:
    lines = (line.partition(": ") for line in said.decode(errors="replace").splitlines())
    reason = next((text for level, _, text in lines if level in ("fatal", "error")), "")
    return reason if reason or status == 1 else f"it ended with status {status}"
