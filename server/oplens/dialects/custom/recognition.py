"""Which files register operators, and the reader for each."""

from __future__ import annotations

from pathlib import Path

from oplens.engine.workspace.files import CPP_SUFFIXES
from oplens.engine.workspace.workspace import Workspace
from oplens.pytorch.library.index import CPP, PYTHON
from oplens_grammar.library.registration import DEF, LIBRARY, Registration, unpacked

SUFFIXES = (*PYTHON.suffixes, *CPP.suffixes)


def registrations_in(path: Path, text: str, workspace: Workspace) -> list[Registration]:
    """A file of no known suffix is taken for Python."""
    reader = CPP if path.suffix in CPP_SUFFIXES else PYTHON
    facts = workspace.sources.scans.facts_in(reader, str(path), text)
    return [each for each in map(unpacked, facts or ()) if each.kind != LIBRARY]


def is_evidence(registration: Registration) -> bool:
    """A kernel for an ATen operator is a use of that one, and no custom operator."""
    if registration.kind == DEF:
        return bool(registration.schema) or not registration.is_computed
    return registration.namespace != "aten" and not registration.is_computed
