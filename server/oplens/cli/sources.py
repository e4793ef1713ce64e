"""From the paths on the command line to the files that are meant."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import TYPE_CHECKING

from oplens.cli.listings import lines_of
from oplens.cli.terminal import describe_crash
from oplens.cli.walking import Source, Walk
from oplens.engine.dialect.code_files import is_code
from oplens.engine.dialect.dialect import AnyDialect
from oplens.engine.dialect.host import Host
from oplens.engine.edit.renaming import is_installed
from oplens.engine.errors import UserError
from oplens.engine.sources.sources import is_source
from oplens.engine.workspace.files import MAX_FILE_BYTES, decode, repository_around
from oplens_grammar.text import Buffer

if TYPE_CHECKING:
    from oplens.engine.dialect.project import Project

STDIN = "-"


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


def named_sources(arguments: Namespace, walk: Walk) -> list[Source]:
    """Those that the arguments of `add_path_arguments` stand for, apart from `walk.code()`."""
    paths, stdin_name = arguments.paths, arguments.stdin_filename
    if stdin_name is not None and paths and STDIN not in paths:
        raise UserError("--stdin-filename needs `-` among the paths")
    if arguments.changed:
        if stdin_name is not None or STDIN in paths:
            raise UserError("--changed takes files, and not standard input")
        if folder := next((path for path in paths if _is_plain_folder(path)), None):
            raise UserError(f"--changed takes files, and {folder} is a folder")
        return ours_among(_with_lists_expanded(paths, walk.workspace), walk)
    if paths and all(map(os.path.isdir, paths)):
        with suppress(ValueError):
            walk.workspace.top = Path(os.path.commonpath([source_named(p).path for p in paths]))
    return find_sources(paths or ["." if stdin_name is None else STDIN], walk, stdin_name)


def other_inputs_among(words: Iterable[str], workspace: Host) -> list[Path]:
    """The named code, and other inputs, that the check of another file may read."""
    patterns = [f"*/{each}" for dialect in workspace.dialects for each in dialect.other_inputs]
    paths = (source_named(name).path for name in _with_lists_expanded(words, workspace))
    return [
        path
        for path in paths
        if is_source(path)
        or _may_declare(path, workspace)
        or any(fnmatch(str(path), each) for each in patterns)
    ]


def _may_declare(path: Path, workspace: Host) -> bool:
    """Whether it is code that holds a part of a project's operators."""
    with suppress(UserError):
        dialects = workspace.dialects_of(path) if is_code(path) and path.exists() else []
        return any(each.project(path, workspace) for each in dialects)
    return False


def declaring_source(given: str | None, workspace: Host) -> Source:
    """For a command's optional FILE. A folder stands for its own file or its checkout's."""
    if given is None or os.path.isdir(given):
        if found := declaring_file(given, workspace):
            return Source(found, str(found))
        raise UserError(no_file(given, workspace))
    if not os.path.exists(given):
        raise UserError(f"{given}: no such file")
    return source_named(given)


def declaring_file(folder: str | None, workspace: Host) -> Path | None:
    fallback = workspace.dialects.fallback
    if folder is None:
        return fallback.find_file(Path.cwd(), workspace)
    top = source_named(folder).path
    inside = (top / each / fallback.file_name for each in fallback.usual_folders)
    return next(filter(workspace.files.exists, inside), None)


def no_file(folder: str | None, workspace: Host) -> str:
    """Why `declaring_file` gave nothing."""
    fallback = workspace.dialects.fallback
    if folder is None:
        return (
            f"found no {fallback.file_name} in {fallback.searched}; "
            "give the path of the file that declares the operators as FILE"
        )
    return f"{folder} is a folder with no {fallback.file_name}; name one of its files"


def is_own(declaring: Path, folder: Path) -> bool:
    """Whether the file belongs to the folder's project, and not to one that it depends on."""
    top = repository_around(folder) or folder
    return declaring.is_relative_to(top) and not is_installed(declaring)


def projects_at(path: Path, workspace: Host) -> list[Project]:
    """For a folder, or a file of ordinary code. Any other file declares its operators itself."""
    if not path.is_dir():
        if not (is_code(path) and path.exists()):
            return []
        if (dialect := workspace.dialect(path)) and not dialect.is_ordinary_code:
            return []
    wanted = (
        each for each in workspace.dialects if workspace.overrides.dialect in (None, each.name)
    )
    return [found for each in wanted if (found := each.project(path, workspace))]


def dialect_of(source: Source, workspace: Host) -> AnyDialect:
    """That a user names a file makes up for a lack of evidence in it."""
    if dialect := workspace.dialect(source.path):
        return dialect
    refusal = "not recognised as operator YAML"
    if miss := workspace.near_miss(source.path, workspace.files.buffer(source.path).text):
        dialect, doubt = miss
        if doubt.is_plausible:
            workspace.hold(source.path, dialect)
            return dialect
        refusal += f": {doubt.reason}"
    names = "|".join(dialect.name for dialect in workspace.dialects)
    raise UserError(f"{source.name}: {refusal}; to check it anyway, pass --dialect {names}")


def is_unrelated_code(source: Source, workspace: Host) -> bool:
    """A pattern such as `csrc/*.cpp` also names files that have nothing to check."""
    path = source.path
    with suppress(UserError):
        if is_code(path) and not workspace.dialect(path):
            return not workspace.near_miss(path, workspace.files.buffer(path).text)
    return False


@contextmanager
def reporting(source: Source, on_problem: Callable[[str], None]) -> Iterator[None]:
    """What goes wrong with one file does not stop the others."""
    try:
        yield
    except UserError as error:
        on_problem(str(error))
    except Exception as error:
        on_problem(f"{source.name}: {describe_crash(error)}")


def find_sources(words: Iterable[str], walk: Walk, stdin_name: str | None = None) -> list[Source]:
    """Each file once. A path that is of no use is a problem, and the others still count."""
    sources: list[Source] = []
    for word in dict.fromkeys(_with_lists_expanded(words, walk.workspace)):
        try:
            if word == STDIN:
                sources.append(_read_stdin(stdin_name or STDIN, walk.workspace))
            elif os.path.isdir(word):
                sources += walk.folder(source_named(word))
            elif os.path.exists(word):
                sources.append(source_named(word))
            else:
                raise UserError(f"{word or repr(word)}: no such file or folder")
        except UserError as error:
            walk.on_problem(str(error))
    return _each_once(sources)


def code_beyond(sources: list[Source], walk: Walk) -> list[Source]:
    """The Python and C++ that the walk has found, apart from these files."""
    taken = {os.path.realpath(source.path) for source in sources}
    code = _each_once(walk.code())
    walk.clean -= {str(source.path) for source in sources}
    return [source for source in code if os.path.realpath(source.path) not in taken]


def _each_once(sources: Iterable[Source]) -> list[Source]:
    found: dict[str, Source] = {}
    for source in sources:
        key = os.path.realpath(source.path)
        if key not in found or _rank(source) > _rank(found[key]):
            found[key] = source
    return list(found.values())


def _rank(source: Source) -> tuple[bool, bool]:
    """Which of two names for one file to keep."""
    # Text from standard input must never be written over the file that it stands for.
    return source.is_stdin, not os.path.islink(source.path)


def ours_among(names: Iterable[str], walk: Walk) -> list[Source]:
    """For a tool that names every file of a commit, even those of other kinds or deleted."""
    return _each_once(walk.commit(map(source_named, names)))


def _is_plain_folder(name: str) -> bool:
    """A commit can name a submodule, or a link to a folder."""
    is_submodule = os.path.isfile(os.path.join(name, ".git"))
    return os.path.isdir(name) and not (is_submodule or os.path.islink(name))


def source_named(name: str) -> Source:
    # After a link, `..` leads somewhere else than the text suggests.
    path = Path(name).absolute()
    return Source(path.resolve() if ".." in path.parts else path, name)


def _with_lists_expanded(words: Iterable[str], workspace: Host) -> Iterator[str]:
    for word in words:
        if word.startswith("@") and not os.path.exists(word):
            yield from filter(
                None, lines_of(workspace.files.saved(source_named(word[1:]).path).text)
            )
        else:
            yield word


def _read_stdin(name: str, workspace: Host) -> Source:
    if sys.stdin is None:
        raise UserError("standard input is closed")
    source = source_named(name)
    text = decode(sys.stdin.buffer.read(MAX_FILE_BYTES + 1), "standard input")
    workspace.files.open[source.path] = Buffer(text)
    workspace.sources.replace({source.path: text})
    return source._replace(is_stdin=True)
