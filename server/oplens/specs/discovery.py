"""The files of samples and specs that go with a native_functions.yaml."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from oplens.aten.profiles.environment import import_folders
from oplens.engine.errors import UserError
from oplens.engine.workspace import Workspace
from oplens.specs.dialect import SPECS, SpecAnalysis
from oplens_grammar.specs.model import Description

_SAMPLES, _SPECS = "exir/dialects/edge/op/sample_input.py", "specdb/db.py"
_BESIDE = ("sample_input.py", "db.py")
_IN_CHECKOUT = (_SAMPLES, _SPECS, f"facto/{_SPECS}", f"backends/test/facto/FACTO/facto/{_SPECS}")
_IN_PACKAGES = (f"executorch/{_SAMPLES}", f"facto/{_SPECS}", _SPECS)
_NEXT_TO_CHECKOUT = (f"executorch/{_SAMPLES}", f"FACTO/facto/{_SPECS}", f"FACTO/{_SPECS}")
_INSTALLED = frozenset({"site-packages", "dist-packages"})


def spec_files(native: Path, workspace: Workspace) -> Iterator[tuple[Path, SpecAnalysis]]:
    """The open ones first, then the nearest."""
    files = workspace.files
    opened = sorted(path for path in files.open if path.suffix == ".py")
    python = workspace.settings(native).python
    usual = files.derived(("spec files", native, python), lambda: _usual(native, workspace))
    for path in dict.fromkeys((*opened, *usual)):
        # A neighbour that cannot be read is no reason for a hover to fail.
        with suppress(UserError):
            if SPECS.claims(path, files.buffer(path).text, workspace):
                analysis = workspace.analysis(path, SPECS)
                assert isinstance(analysis, SpecAnalysis)
                yield path, analysis


def spec_files_in(folder: Path, workspace: Workspace) -> list[Path]:
    """Those in the usual places below a folder."""
    places = (folder / each for each in (*_BESIDE, *_IN_CHECKOUT, *_NEXT_TO_CHECKOUT))
    return [p for p in places if workspace.files.exists(p) and workspace.dialect(p) is SPECS]


def description_of(operator: str, analysis: SpecAnalysis) -> Description | None:
    """Of two for one operator, the later counts."""
    return next((d for d in reversed(analysis.file.descriptions) if d.operator == operator), None)


def is_installed(path: Path) -> bool:
    return not _INSTALLED.isdisjoint(path.parts)


def _usual(native: Path, workspace: Workspace) -> list[Path]:
    candidates = list(_near(native.parent))
    with suppress(UserError):
        for folder in import_folders(workspace.settings(native).python, workspace.files):
            candidates += [folder / each for each in _IN_PACKAGES]
    return list(filter(workspace.files.exists, candidates))


@lru_cache(maxsize=16)
def _near(folder: Path) -> tuple[Path, ...]:
    inside = (*_IN_CHECKOUT, *_NEXT_TO_CHECKOUT)
    above = (parent / each for parent in (folder, *folder.parents) for each in inside)
    return (*(folder / each for each in _BESIDE), *above)
