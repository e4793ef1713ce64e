"""Recognises files of samples and specs, and finds those of a native_functions.yaml."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from oplens.dialects.specs.analysis import SpecAnalysis
from oplens.engine.errors import UserError
from oplens.engine.workspace.workspace import Workspace
from oplens.pytorch.profiles.environment import import_folders

_SAMPLES, _DATABASE = "exir/dialects/edge/op/sample_input.py", "specdb/db.py"
_BESIDE = ("sample_input.py", "db.py")
_IN_PACKAGES = (f"executorch/{_SAMPLES}", f"facto/{_DATABASE}", _DATABASE)
_IN_PROJECT = (
    _SAMPLES,
    _DATABASE,
    f"facto/{_DATABASE}",
    f"backends/test/facto/FACTO/facto/{_DATABASE}",
    f"executorch/{_SAMPLES}",
    f"FACTO/facto/{_DATABASE}",
    f"FACTO/{_DATABASE}",
)
USUAL_PLACES = (*_BESIDE, *_IN_PROJECT)

_VOCABULARY = (
    r"\b(?:ArgType|In(?:Pos|Kw)?Arg|inspec|facto|inputgen)\b"
    r"""|\bSpec\(\s*(?:op *=|["']\w+\.\w)"""
)
_TABLE = (
    r"(?<![^\r\n\ufeff])"
    r"(?:SAMPLE_INPUT *(?::[^=\r\n]{1,200})?= *\{|SpecDB *(?::[^=\r\n]{1,200})?= *\[)"
)


def is_spec_file(path: Path, text: str) -> bool:
    if path.suffix.lower() in (".yaml", ".yml"):
        return False
    # Other projects have tables of these names too.
    has_table = ("SpecDB" in text or "SAMPLE_INPUT" in text) and re.search(_TABLE, text)
    return bool(has_table and re.search(_VOCABULARY, text))


def spec_files(native: Path, workspace: Workspace) -> Iterator[tuple[Path, SpecAnalysis]]:
    """The open ones first, then the nearest."""
    files = workspace.files
    opened = sorted(path for path in files.open if path.suffix == ".py")
    python = workspace.settings(native).python
    usual = files.derived(("spec files", native, python), lambda: _usual(native, workspace))
    for path in dict.fromkeys((*opened, *usual)):
        # A neighbour that cannot be read is no reason for a hover to fail.
        with suppress(UserError):
            if is_spec_file(path, files.buffer(path).text):
                yield path, workspace.read(path, SpecAnalysis)


def spec_files_in(folder: Path, workspace: Workspace) -> list[Path]:
    """Those in the usual places below a folder."""
    places = (folder / each for each in USUAL_PLACES)
    return [p for p in places if workspace.files.exists(p) and workspace.is_a(p, SpecAnalysis)]


def _usual(native: Path, workspace: Workspace) -> list[Path]:
    candidates = list(_near(native.parent))
    with suppress(UserError):
        for folder in import_folders(workspace.settings(native).python, workspace.files):
            candidates += [folder / each for each in _IN_PACKAGES]
    return list(filter(workspace.files.exists, candidates))


@lru_cache(maxsize=16)
def _near(folder: Path) -> tuple[Path, ...]:
    above = (parent / each for parent in (folder, *folder.parents) for each in _IN_PROJECT)
    return (*(folder / each for each in _BESIDE), *above)
