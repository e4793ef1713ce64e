"""FunctionsManual.h, and the other headers that the generated autograd code includes."""

from __future__ import annotations

import re
import textwrap
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from oplens.engine.errors import UserError
from oplens.engine.ide.pages import Code, Page, Prose
from oplens.engine.lint.diagnostics import Location
from oplens.engine.workspace.files import Files
from oplens_grammar.cpp.lexical import COMMENT, STRING
from oplens_grammar.cpp.scanner import scan
from oplens_grammar.text import Span

HELPERS_FILE = "FunctionsManual.h"
# From the folder of derivatives.yaml to the folders that are searched for headers.
_INCLUDE_FOLDERS = {
    ("tools", "autograd"): ("", "aten/src"),
    ("torchgen", "packaged", "autograd"): ("torch/include",),
}
_INCLUDE = re.compile(r'#[ \t]*include[ \t]*[<"]([\w/-]+\.h)[>"]')
# Thousands of generated headers, which declare only what native_functions.yaml does.
_ONLY_OPERATORS = re.compile(r"ATen/(?:ops/(?!tensor\.h|from_blob\.h)|RedispatchFunctions)")
_WORD = re.compile(rf"{COMMENT}|{STRING}|(\w+)")
_VARIABLE = re.compile(r"^(?:\w[\w:<>*& ]{0,200})[ *&](\w+)\s*[;={\[]", re.MULTILINE)


class Helper(NamedTuple):
    location: Location
    declaration: str


class Headers:
    """Those that belong to one derivatives.yaml."""

    def __init__(self, path: Path, text: str, folders: tuple[Path, ...], templates: Path) -> None:
        self.path, self._text = path, text
        self._folders, self._templates = folders, templates

    @cached_property
    def helpers(self) -> dict[str, list[Helper]]:
        """The functions of FunctionsManual.h, each with its overloads."""
        found: dict[str, list[Helper]] = {}
        scanned = scan(self._text, declarations=True)
        for name, _, start in scanned.functions:
            head, _, parameters, *_ = scanned.unpacked_headers().get(start, ("", 0, "(…)"))
            first, *rest = f"{' '.join(head.split())} {name}{parameters}".strip().splitlines()
            lines = [first, *(textwrap.indent(line.strip(), "    ") for line in rest)]
            location = Location(self.path, Span(start, start + len(name)))
            found.setdefault(name, []).append(Helper(location, "\n".join(lines)))
        return found

    @cached_property
    def variables(self) -> frozenset[str]:
        """Those outside any function or class in FunctionsManual.h."""
        return frozenset(_VARIABLE.findall(self._text))

    def page(self, name: str) -> Page:
        declarations = "\n".join(f"{each.declaration};" for each in self.helpers[name])
        return Code("cpp", declarations), Prose(f"A helper from `{HELPERS_FILE}`.")

    def has_aten(self, files: Files) -> bool:
        """Whether ATen's own headers are at hand, so that `mentions` knows what they declare."""
        return any(files.exists(folder / "ATen/ATen.h") for folder in self._folders)

    def mentions(self, name: str, files: Files) -> bool:
        """Whether the name stands in the code of any header that a formula can see."""
        key = ("words of autograd's headers", self.path)
        return name in files.derived(key, lambda: self._all_words(files), self)

    def _all_words(self, files: Files) -> frozenset[str]:
        sources = (self._templates / name for name in ("Functions.cpp", "VariableType.cpp"))
        texts = [self._text, *map(files.saved_or_empty, filter(files.exists, sources))]
        words: set[str] = set()
        seen = {f"torch/csrc/autograd/{HELPERS_FILE}"}
        while texts:
            own_words, includes = _read(texts.pop())
            words |= own_words
            for name in includes - seen:
                seen.add(name)
                if path := next(filter(files.exists, self._places_of(name)), None):
                    texts.append(files.saved_or_empty(path))
        return frozenset(words)

    def _places_of(self, name: str) -> list[Path]:
        """A checkout has only the template of a generated header."""
        templates = [folder / "ATen/templates" for folder in self._folders]
        if "/generated/" in name:
            templates = [self._templates]
        places = [folder / name for folder in (*self._folders, self.path.parent)]
        return places + [folder / name.rpartition("/")[2] for folder in templates]


def headers_of(derivatives: Path, files: Files) -> Headers | None:
    """Those of the file's own checkout or wheel. Another release has other helpers."""
    folder = files.spellings(derivatives)[-1].parent
    folders: tuple[Path, ...] = ()
    for tail, places in _INCLUDE_FOLDERS.items():
        if folder.parts[-len(tail) :] == tail:
            folders = tuple(folder.parents[len(tail) - 1] / place for place in places)
    candidates = [each / "torch/csrc/autograd" / HELPERS_FILE for each in folders[:1]]
    path = next(filter(files.exists, [*candidates, folder / HELPERS_FILE]), None)
    if path is None:
        return None
    try:
        text = files.buffer(path).text
    except UserError:
        return None
    return files.derived(
        (Headers, derivatives), lambda: Headers(path, text, folders, folder / "templates"), text
    )


@lru_cache(maxsize=1024)
def _read(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """Its words outside comments and strings, and the headers that it includes."""
    includes = (name for name in _INCLUDE.findall(text) if not _ONLY_OPERATORS.match(name))
    return frozenset(_WORD.findall(text)), frozenset(includes)
