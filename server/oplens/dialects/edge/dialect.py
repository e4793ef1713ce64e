"""Recognises edge.yaml, and ties it to its native_functions.yaml."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from oplens.dialects.edge.analysis import EdgeAnalysis
from oplens.dialects.edge.rules.operators import OPERATOR_RULES, WITHOUT_OPERATORS, findings_against
from oplens.engine.dialect.recognition import Doubt, glance_at, key_pattern
from oplens.engine.lint.findings import Found
from oplens.engine.workspace.workspace import File, Workspace
from oplens.pytorch.discovery import DependentDialect, operators_for
from oplens.pytorch.recognition import NATIVE_FILE

EDGE_FILE = "edge.yaml"
_EDGE_KEYS = {"inherits", "type_alias", "type_constraint", "func"}
_EDGE_OPERATOR = key_pattern("inherits|func", r""" *["']?(\w+)::""")
_EDGE_NAMESPACE = key_pattern("namespace", r""" *["']?edge\b""")


class EdgeDialect(DependentDialect[EdgeAnalysis]):
    title = "edge.yaml"
    file_name = EDGE_FILE
    analysis_class = EdgeAnalysis
    features_class = "oplens.dialects.edge.ide.features:EdgeFeatures"
    usual_folders = ("", "exir/dialects/edge", "executorch/exir/dialects/edge")
    project_rules = (OPERATOR_RULES, WITHOUT_OPERATORS)

    def claims(self, path: Path, text: str, workspace: Workspace) -> bool:
        if path.name == NATIVE_FILE:
            return False
        if path.parts[-3:] == ("dialects", "edge", EDGE_FILE):
            return True
        glance = glance_at(text)
        if not any(word in glance.text for word in ("inherits", "type_constraint", "namespace")):
            return False
        keys = glance.keys.keys() & _EDGE_KEYS
        if {"type_constraint", "type_alias"} <= keys and len(keys) > 2:
            return True
        # Other tools have `inherits` too, and kernel files have `func` and `type_alias`.
        namespaces = _EDGE_OPERATOR.findall(glance.text)
        is_marked = (
            "type_constraint" in keys
            or ("inherits" in keys and ("aten" in namespaces or "type_alias" in keys))
            or _EDGE_NAMESPACE.search(glance.text)
        )
        return bool(is_marked and namespaces and (len(keys) > 1 or path.name == EDGE_FILE))

    def doubt(self, path: Path, text: str) -> Doubt | None:
        if path.name == EDGE_FILE and _EDGE_OPERATOR.search(glance_at(text).text):
            return Doubt("no entry has `namespace: edge` or inherits from an ATen operator", True)
        return None

    def project_findings(self, file: File[EdgeAnalysis]) -> Iterable[Found]:
        entries = list(file.analysis.all_entries())
        native = operators_for(file.path, file.workspace)
        if native is None:
            return WITHOUT_OPERATORS.run(entries)
        return (found for entry in entries for found in findings_against(native[1], entry))
