"""Ties a vendor's list to the native_functions.yaml at hand."""

from __future__ import annotations

import re
from pathlib import Path

from oplens.dialects.operator_list import rules
from oplens.dialects.operator_list.analysis import OperatorList
from oplens.dialects.operator_list.recognition import KNOWN_PLACES, is_operator_list
from oplens.dialects.operator_list.releases import EVERY_RELEASE, Range, is_among, releases_in
from oplens.engine.lint.findings import Found
from oplens.engine.lint.rules import Rules
from oplens.engine.workspace.derived import derived
from oplens.engine.workspace.workspace import File, Workspace
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.discovery import DependentDialect, operators_for
from oplens.pytorch.profiles.pins import Pin, pin_for

_RULES: Rules[rules.Subject] = Rules(rules)


class OperatorListDialect(DependentDialect[OperatorList]):
    title = "Vendors' operator lists"
    file_name = "op_plugin_functions.yaml"
    analysis_class = OperatorList
    features_class = "oplens.dialects.operator_list.features:OperatorListFeatures"
    usual_places = (*KNOWN_PLACES, "op_plugin/config/derivatives.yaml")
    project_rules = (_RULES,)
    has_generator = False

    def claims(self, path: Path, text: str, workspace: Workspace) -> bool:
        return is_operator_list(path, text)

    def project_findings(self, file: File[OperatorList]) -> list[Found]:
        path, files = file.path, file.workspace.files
        native = operators_for(path, file.workspace)
        pin = files.derived(("pin", path), lambda: _folder_pin(path) or pin_for(path, files))
        return _findings(file.analysis, native[1] if native else None, pin)


def _folder_pin(path: Path) -> Pin | None:
    """Ascend once kept the list for PyTorch 2.1 in a folder `v2r1`."""
    found = re.fullmatch(r"v([0-9]{1,4})r([0-9]{1,4})", path.parent.name)
    return Pin(f"{found[1]}.{found[2]}", path) if found else None


@derived
def _findings(file: OperatorList, native: NativeAnalysis | None, pin: Pin | None) -> list[Found]:
    release = native.context.profile.version if native else ""
    meant = file.releases
    if pin and meant == EVERY_RELEASE:
        meant = Range(*releases_in(f"{pin.range_start or pin.release} {pin.release}"))
    return _RULES.run(rules.Subject(file, native, release, is_among(release, [meant])))
