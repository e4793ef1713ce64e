"""The file that a request is about, with the others of its group."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from oplens.engine.workspace import Workspace
from oplens.paddle.analysis import PaddleAnalysis
from oplens.paddle.dialect import neighbourhood
from oplens.paddle.neighbourhood import Neighbourhood


@dataclass
class PaddleFile:
    analysis: PaddleAnalysis
    path: Path
    workspace: Workspace

    @cached_property
    def around(self) -> Neighbourhood:
        return neighbourhood(self.analysis, self.path, self.workspace)
