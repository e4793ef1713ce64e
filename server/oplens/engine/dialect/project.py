"""Operators whose declarations are spread over a project's code."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path

from oplens.engine.dialect.changes import Change
from oplens.engine.ide.features import Features
from oplens.engine.workspace.workspace import Workspace


class Project(Features, ABC):
    """As seen from one file or folder. Of the features, it has `describe` and `places`."""

    @abstractmethod
    def changes_since(self, path: Path, workspace: Workspace) -> list[Change] | None:
        """From the old version at that path, in that workspace. None if neither has operators."""

    @abstractmethod
    def dependents(self, changed: Iterable[Path]) -> set[Path]:
        """The files in which a change to these can cause a finding."""
