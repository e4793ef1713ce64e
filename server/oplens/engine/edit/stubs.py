"""What all dialects do with a stub: give it a file, and leave out what is defined already."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from pathlib import Path

from oplens.engine.ide.features import Stub
from oplens.engine.lint.diagnostics import Edit, Fix, Location
from oplens.engine.sources.index import CppIndex
from oplens.engine.sources.ownership import is_fixture
from oplens.engine.workspace.files import Files
from oplens_codegen.insertion import end_of_namespace, insertions
from oplens_codegen.stubs import Definition
from oplens_grammar.cpp.headers import Parameter
from oplens_grammar.cpp.lexical import split_arguments
from oplens_grammar.cpp.scanner import ANONYMOUS, UNKNOWN
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted

_WORD = re.compile(r"\w+")
_LIST = re.compile(r"List(?:Ref)?\b|Array|array|vector")
# Overloads differ in these, and no header gives one of them another's name.
_ELEMENT = re.compile(r"Tensor|ScalarType|Scalar|Dimname|Generator|Storage|[iI]nt|double|bool|str")


def free_path(wanted: Path, is_taken: Callable[[Path], bool]) -> Path:
    """`Glow.cpp`, or else `Glow2.cpp`, and so on."""
    paths = (wanted.with_stem(f"{wanted.stem}{n}") if n > 1 else wanted for n in count(1))
    return next(path for path in paths if not is_taken(path))


def stub_fix(stub: Stub, what: str, yaml: Path, files: Files) -> Fix:
    path = free_path(stub.path_from(yaml), files.exists)
    title = f"Write a stub of {what} to {quoted(relative(path, yaml.parent))}"
    return Fix(title, (Edit(Span(0, 0), stub.source.text, path),), safe=True, automatic=False)


def addition_edits(stub: Stub, files: Files) -> Iterator[Edit]:
    """Each addition goes to the end of its namespace. Raises UserError for an unreadable file."""
    for path, source in stub.additions:
        text = files.buffer(path).text
        cursor = end_of_namespace(text, source.definitions[0].namespace)
        for offset, added in insertions(source, text, cursor):
            yield Edit(Span(offset, offset), added, path)


def relative(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path, folder)).as_posix()


def named_places(places: Sequence[Location], folder: Path, files: Files) -> str:
    """The first three for a page, each as `cpu/Glow.cpp:12` from the folder."""
    return ", ".join(
        f"`{relative(path, folder).replace('`', '')}:{files.buffer(path).line_number(span.start)}`"
        for path, span in places[:3]
    )


def existing(
    stub: Stub, index: CppIndex | None, yaml: Path, files: Files
) -> Iterator[tuple[Definition, Location]]:
    """The stub's functions that the sources define already, with their places."""
    for definition in stub.source.definitions:
        for place in _places(definition, index) if index else ():
            if not is_fixture(place.path, yaml) and files.exists(place.path):
                yield definition, place


def _places(definition: Definition, index: CppIndex) -> Iterator[Location]:
    signature = definition.signature
    if definition.macro:
        macro, _, rest = definition.macro.removesuffix(")").partition("(")
        arguments = split_arguments(rest)
        for call in index.calls(macro, arguments[0]):
            if call.arguments == arguments:
                yield call.location
    owner = "" if signature.scope == definition.namespace else signature.scope.rpartition("::")[2]
    for each in index.definitions(signature.name):
        if owner and _WORD.findall(each.qualifier)[-1:] != [owner]:
            continue
        # A macro may open the outer namespaces.
        scope = index.scope(each).rpartition(UNKNOWN)[2].replace(ANONYMOUS, "")
        seen = _WORD.findall(f"{scope} {each.qualifier}")
        if seen and signature.scope.split("::")[-len(seen) :] != seen:
            continue
        header = index.header(each)
        written = header.parameters if header else None
        if written is None or _takes_the_same(definition, written):
            yield each.location


def _takes_the_same(definition: Definition, written: Sequence[Parameter]) -> bool:
    """Types have many spellings, so only a plain difference makes it another overload."""
    wanted = definition.signature.parameters
    if len(wanted) != len(written):
        return False
    for parameter, has in zip(wanted, written, strict=True):
        ours, theirs = _kind(parameter.type), _kind(has.written)
        if ours and theirs and ours != theirs:
            return False
    return True


def _kind(type_: str) -> tuple[str, bool, bool] | None:
    """What it holds, whether it is a list, and whether it is optional. None for an unknown type."""
    element = _ELEMENT.search(type_)
    if element is None:
        return None
    return element[0].lower(), bool(_LIST.search(type_)), "opt" in type_.lower()
