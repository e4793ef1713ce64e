"""Recognises edge.yaml, and ties it to its native_functions.yaml.

A list whose entries have `type_constraint`, or `inherits` along with `type_alias` or
`namespace: edge`, is one under any name. What makes ExecuTorch's loader fail is an error, even
where it fails only once the operator is used; what it passes over in silence is a warning. The
editor completes operators, keys, aliases, dtypes and argument names. Hover on an operator shows
the combinations that it permits, and definition leads to ATen or to an alias. Nothing is generated
from the file. Entries with a YAML merge key are accepted, but not checked.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from oplens.aten.dialects import ATEN
from oplens.aten.discovery import operators_for
from oplens.engine.diagnostics import Diagnostic
from oplens.engine.dialect import Analysis, Dialect, Toolchain
from oplens.engine.list_analysis import YAML_CHECKS
from oplens.engine.workspace import Workspace
from oplens.executorch.edge.analysis import CHECKS, EdgeAnalysis
from oplens_grammar.text import BOM, Buffer

if TYPE_CHECKING:
    from oplens.engine.features import Features

_SAMPLE = 32_768
_COMMENT = re.compile(r"(?<!\S)#[^\r\n]*")
_KEY = re.compile(r"""\b(inherits|type_alias|type_constraint|func)["']? *:""")
_OPERATOR = re.compile(r"""\b(?:inherits|func)["']? *: *["']?\w+::""")
_NAMESPACE = re.compile(r"""\bnamespace["']? *: *["']?edge\b""")


class EdgeDialect(Dialect):
    name = "edge"
    title = "edge.yaml"
    file_name = "edge.yaml"
    usual_folders = ("", "exir/dialects/edge")
    rules = tuple(
        check.rule for check in (*YAML_CHECKS, *sorted(CHECKS, key=lambda c: c.rule.code))
    )

    def claims(self, path: Path, text: str, workspace: Workspace) -> bool:
        if path.name == ATEN.file_name:
            return False
        if path.parts[-3:] == ("dialects", "edge", self.file_name):
            return True
        sample = text[:_SAMPLE].removeprefix(BOM)
        if not any(word in sample for word in ("inherits", "type_constraint", "namespace")):
            return False
        sample = _COMMENT.sub("", sample)
        keys = set(_KEY.findall(sample))
        if {"type_constraint", "type_alias"} <= keys and len(keys) > 2:
            return True
        # Other tools have `inherits` too, and kernel files have `func` and `type_alias`.
        is_marked = keys & {"inherits", "type_constraint"} or _NAMESPACE.search(sample)
        is_likely = len(keys) > 1 or path.name == self.file_name
        return bool(is_marked and is_likely and _OPERATOR.search(sample))

    def analyse(
        self, path: Path, buffer: Buffer, workspace: Workspace, previous: Analysis | None
    ) -> EdgeAnalysis:
        known = previous if isinstance(previous, EdgeAnalysis) else None
        return known if known and known.buffer is buffer else EdgeAnalysis(buffer, known)

    def cross_checks(
        self, analysis: Analysis, path: Path, workspace: Workspace
    ) -> Iterable[Diagnostic]:
        assert isinstance(analysis, EdgeAnalysis)
        native = operators_for(path, workspace)
        return analysis.findings_against(native[1]) if native else ()

    def features(self, analysis: Analysis, path: Path, workspace: Workspace) -> Features:
        from oplens.executorch.edge.features import EdgeFeatures

        assert isinstance(analysis, EdgeAnalysis)
        return EdgeFeatures(analysis, path, workspace)

    def toolchain(self, path: Path, workspace: Workspace) -> Toolchain:
        return ATEN.toolchain(path, workspace)


EDGE = EdgeDialect()
