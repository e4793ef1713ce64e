"""The entries of one version of a derivatives.yaml. Its dialect adds the rules."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from oplens.engine.dialect.list_analysis import ListAnalysis
from oplens.engine.lint.findings import Found
from oplens.engine.workspace.derived import derived
from oplens.engine.workspace.workspace import Workspace
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.derivatives.pairing import Pairing
from oplens.pytorch.grouping import Family
from oplens.pytorch.profiles.model import Profile
from oplens.pytorch.recognition import DERIVATIVES_FILE, NATIVE_FILE
from oplens_grammar.aten.derivative import DerivativeEntry
from oplens_grammar.aten.names import family_of, parse_name
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Node

# From the folder of native_functions.yaml, in a checkout and in a wheel.
LAYOUTS = {("aten", "src", "ATen", "native"): "tools/autograd", ("ATen", "native"): "autograd"}


class DerivativesAnalysis(ListAnalysis[DerivativeEntry, Pairing]):
    dialect_name = "derivatives"
    context: Profile

    def read_entry(self, block: Block, node: Node | None) -> DerivativeEntry:
        return DerivativeEntry(block, node)

    def family_key(self, entry: DerivativeEntry) -> str:
        return family_of(parse_name(entry.name))

    def read_family(self, members: Sequence[DerivativeEntry]) -> Pairing:
        return Pairing(members, None, self.context)

    def pairing(self, key: str, native: NativeAnalysis | None) -> Pairing:
        """For the family of that key, which need not have entries here."""
        family = native.families.get(key) if native else None
        ours = self.families.get(key)
        return _paired(ours, family) if ours else Pairing((), family, self.context)

    def findings_against(self, native: NativeAnalysis | None) -> Iterable[Found]:
        """The findings in this file that rest on the operators."""
        return ()


@derived
def _paired(alone: Pairing, family: Family | None) -> Pairing:
    return Pairing(alone.entries, family, alone.profile)


def derivatives_of(native: Path, workspace: Workspace) -> tuple[Path, DerivativesAnalysis] | None:
    """The derivatives.yaml beside a native_functions.yaml, or in its checkout or wheel."""
    path = derivatives_path(native, workspace)
    return (path, workspace.read(path, DerivativesAnalysis)) if path else None


def derivatives_path(native: Path, workspace: Workspace) -> Path | None:
    if native.name != NATIVE_FILE:
        return None
    folders = [native.parent]
    for tail, place in LAYOUTS.items():
        if native.parent.parts[-len(tail) :] == tail:
            folders.append(native.parents[len(tail)] / place)
    return next(filter(workspace.files.exists, (f / DERIVATIVES_FILE for f in folders)), None)
