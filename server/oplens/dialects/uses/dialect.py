"""Ties the Python and C++ that names ATen operators to the native_functions.yaml at hand."""

from __future__ import annotations

import os
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path

from oplens.dialects.uses import recognition, rules
from oplens.dialects.uses.analysis import UsesAnalysis
from oplens.dialects.uses.declarations import declarations_for
from oplens.engine.dialect.code_files import CodeDialect, FactsOf
from oplens.engine.errors import UserError
from oplens.engine.lint.findings import Found
from oplens.engine.lint.rules import Rules
from oplens.engine.workspace.workspace import File, Workspace
from oplens.pytorch.discovery import DependentDialect
from oplens.pytorch.ordinary_code import Reading, reading
from oplens.pytorch.settings import TORCH_VERSION
from oplens.pytorch.uses.readers import CPP_USES, PYTHON_USES, SUFFIXES, uses_in
from oplens_grammar.text import Buffer
from oplens_grammar.uses.use import Use

_RULES: Rules[rules.Subject] = Rules(rules)


class UsesDialect(DependentDialect[UsesAnalysis], CodeDialect[UsesAnalysis]):
    title = "Uses of ATen operators in Python and C++"
    file_name = "lowering.py"
    analysis_class = UsesAnalysis
    features_class = "oplens.dialects.uses.features:UsesFeatures"
    project_rules = (_RULES,)
    has_generator = False
    is_ordinary_code = True
    usual_folders = ()
    suffixes = SUFFIXES
    readers = recognition.READERS

    def surely_clean(self, paths: set[str], read: FactsOf, workspace: Workspace) -> set[str]:
        lists = (read(each, list(paths)) for each in recognition.LISTS)
        names = _declared_by_path(paths.difference(*lists), workspace)
        clean = {
            path
            for path, found in read(recognition.CANDIDATES, list(names)).items()
            if all(names[path].allow(Use(name, 0, overload, 0, "")) for name, overload in found)
        }
        rest = [path for path in names if path not in clean]
        uses = {**read(PYTHON_USES, rest), **read(CPP_USES, rest)}
        return clean | {
            path for path in rest if all(map(names[path].allow, map(Use._make, uses.get(path, ()))))
        }

    def claims(self, path: Path, text: str, workspace: Workspace) -> bool:
        return path.suffix in self.suffixes and bool(reading(uses_in, path, text, workspace).found)

    def context(self, path: Path, buffer: Buffer, workspace: Workspace) -> Reading:
        return reading(uses_in, path, buffer.text, workspace)

    def why_unchecked(self, path: Path, workspace: Workspace) -> str | None:
        if declarations_for(path, workspace):
            return None
        release = TORCH_VERSION.of(workspace.settings(path))
        command = f"oplens fetch {release}" if release else "oplens fetch"
        return (
            "Uses of ATen operators in Python and C++ were not checked, as ATen's "
            f"native_functions.yaml was not found. Run `{command}`, or give `--aten` or `--python`."
        )

    def project_findings(self, file: File[UsesAnalysis]) -> list[Found]:
        declarations = declarations_for(file.path, file.workspace)
        return _RULES.run(rules.Subject(file, declarations)) if declarations else []


def _declared_by_path(paths: set[str], workspace: Workspace) -> dict[str, rules.Declared]:
    by_folder: dict[str, list[str]] = {}
    for path in filterfalse(os.path.islink, paths):
        by_folder.setdefault(os.path.dirname(path), []).append(path)
    found: dict[str, rules.Declared] = {}
    for inside in by_folder.values():
        with suppress(UserError):
            if natives := [each for _, each in declarations_for(Path(inside[0]), workspace)]:
                found.update(dict.fromkeys(inside, rules.Declared(natives)))
    return found
