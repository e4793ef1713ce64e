"""From the paths on the command line to the files that are meant."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

from oplens.cli.terminal import describe_crash
from oplens.cli.walking import YAML_SUFFIXES, Walk, lines_of
from oplens.engine.dialect import Dialect
from oplens.engine.errors import UserError
from oplens.engine.files import MAX_FILE_BYTES, decode
from oplens.engine.python_files import PYTHON_SUFFIX
from oplens.engine.workspace import Workspace
from oplens_grammar.text import Buffer

STDIN = "-"


class Source(NamedTuple):
    path: Path
    name: str
    """As the user wrote it, or starting with the folder that they wrote."""
    is_stdin: bool = False


def add_path_arguments(parser: ArgumentParser, more_on_changed: str = "") -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="a file, a folder, - for standard input, or @FILE for a list of paths (default: .)",
    )
    parser.add_argument(
        "--stdin-filename", metavar="FILE", help="the path that standard input stands for"
    )
    parser.add_argument(
        "--changed",
        action="store_true",
        help=f"the paths are those of a commit: pass over other kinds of file{more_on_changed}",
    )


def named_sources(
    arguments: Namespace, workspace: Workspace, on_problem: Callable[[str], None]
) -> list[Source]:
    """Those that the arguments of `add_path_arguments` stand for."""
    paths, stdin_name = arguments.paths, arguments.stdin_filename
    if stdin_name is not None and paths and STDIN not in paths:
        raise UserError("--stdin-filename needs `-` among the paths")
    if arguments.changed:
        if stdin_name is not None or STDIN in paths:
            raise UserError("--changed takes files, and not standard input")
        if folder := next((path for path in paths if _is_plain_folder(path)), None):
            raise UserError(f"--changed takes files, and {folder} is a folder")
        return ours_among(_with_lists_expanded(paths, workspace), workspace, on_problem)
    default = "." if stdin_name is None else STDIN
    return find_sources(paths or [default], stdin_name, workspace, on_problem)


def dialect_of(source: Source, workspace: Workspace) -> Dialect:
    if dialect := workspace.dialect(source.path):
        return dialect
    names = "|".join(dialect.name for dialect in workspace.dialects)
    raise UserError(
        f"{source.name}: not recognised as operator YAML; if it is, pass --dialect {names}"
    )


@contextmanager
def reporting(source: Source, on_problem: Callable[[str], None]) -> Iterator[None]:
    """What goes wrong with one file does not stop the others."""
    try:
        yield
    except UserError as error:
        on_problem(str(error))
    except Exception as error:
        on_problem(f"{source.name}: {describe_crash(error)}")


def find_sources(
    words: Iterable[str],
    stdin_name: str | None,
    workspace: Workspace,
    on_problem: Callable[[str], None],
) -> list[Source]:
    """Each file once. A path that is of no use goes to `on_problem`, and the others still count."""
    found: dict[str, Source] = {}
    for word in dict.fromkeys(_with_lists_expanded(words, workspace)):
        try:
            if word == STDIN:
                sources: Iterable[Source] = [_read_stdin(stdin_name or STDIN, workspace)]
            elif os.path.isdir(word):
                sources = starmap(
                    Source, Walk(_source(word).path, word, workspace, on_problem).files()
                )
            elif os.path.exists(word):
                sources = [_source(word)]
            else:
                raise UserError(f"{word or repr(word)}: no such file or folder")
            for source in sources:
                key = os.path.realpath(source.path)
                if key not in found or _rank(source) > _rank(found[key]):
                    found[key] = source
        except UserError as error:
            on_problem(str(error))
    return list(found.values())


def _rank(source: Source) -> tuple[bool, bool]:
    """Which of two names for one file to keep."""
    # Text from standard input must never be written over the file that it stands for.
    return source.is_stdin, not os.path.islink(source.path)


def ours_among(
    names: Iterable[str], workspace: Workspace, on_problem: Callable[[str], None]
) -> list[Source]:
    """For a tool that names every file of a commit, even those of other kinds or deleted."""
    walk = Walk(Path.cwd(), ".", workspace, on_problem)
    found: dict[str, Source] = {}
    for name in names:
        if name.lower().endswith((*YAML_SUFFIXES, PYTHON_SUFFIX)):
            source = _source(name)
            with reporting(source, on_problem):
                if walk.would_take(source.path):
                    found.setdefault(os.path.realpath(source.path), source)
    return list(found.values())


def _is_plain_folder(name: str) -> bool:
    """A commit can name a submodule, or a link to a folder."""
    is_submodule = os.path.isfile(os.path.join(name, ".git"))
    return os.path.isdir(name) and not (is_submodule or os.path.islink(name))


def _source(name: str) -> Source:
    # After a link, `..` leads somewhere else than the text suggests.
    path = Path(name).absolute()
    return Source(path.resolve() if ".." in path.parts else path, name)


def _with_lists_expanded(words: Iterable[str], workspace: Workspace) -> Iterator[str]:
    for word in words:
        if word.startswith("@") and not os.path.exists(word):
            yield from filter(None, lines_of(workspace.files.saved(_source(word[1:]).path).text))
        else:
            yield word


def _read_stdin(name: str, workspace: Workspace) -> Source:
    if sys.stdin is None:
        raise UserError("standard input is closed")
    source = _source(name)
    text = decode(sys.stdin.buffer.read(MAX_FILE_BYTES + 1), "standard input")
    workspace.files.open[source.path] = Buffer(text)
    return source._replace(is_stdin=True)
