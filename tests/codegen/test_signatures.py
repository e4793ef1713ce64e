"""Signatures and registrations against the real torchgen. `OPLENS_RELEASES=2.1,2.9` for others."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from oplens.pytorch import cpp_api
from oplens.pytorch.routing import registrations
from tests.checking import workspace_with
from tests.oracle.wheels import packaged_text, torchgen_dir

RELEASES = os.environ.get("OPLENS_RELEASES", "2.13").split(",")

# What no released file has. torchgen serves a key only if some entry names it, so one names `Meta`.
UNUSUAL = r"""
- func: glow(Tensor self, Tensor(a!)? halo, str a='"', str b='it\'s', SymInt[2] size=1) -> ()
  variants: function, method

- func: shimmer(Tensor self, SymInt[]? size=None, Scalar[] hues=[], bool[2] on=[True,False]) -> Tensor
  cpp_no_default_args: [size]
  dispatch:
    CPU: paint::shimmer_symint
    CUDA, Meta: paint::wet::shimmer
  autogen: shimmer.out

- func: halo(int n, *, ScalarType dtype=long, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  dispatch:
    CompositeExplicitAutogradNonFunctional: halo
  autogen: halo.out

- func: tint.all(Tensor self, Tensor[] inks, Tensor? mask, int[2] size) -> Tensor
  structured_delegate: tint.all_out
  dispatch:
    SparseCPU: tint_sparse

- func: tint.all_out(Tensor self, Tensor[] inks, Tensor? mask, int[2] size, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  precomputed:
  - size -> int height, int width
  - float area
  dispatch:
    CPU: paint::tint_out
    SparseCPU: tint_sparse_out
"""  # noqa: E501


def torchgens(text, version, folder):
    files = {"native_functions.yaml": text, "tags.yaml": packaged_text(version, "tags.yaml")}
    for name, content in files.items():
        (folder / name).write_text(content, "utf-8")
    script = Path(__file__).with_name("declared.py")
    command = [sys.executable, script, torchgen_dir(version), *files]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def scoped(signature):
    return signature and [signature.scope, signature.declaration()]


def ours(text, version):
    workspace, path = workspace_with(text, version)
    return {
        op.name: {
            "functions": [each.declaration() for each in cpp_api.functions(op)],
            "methods": [each.declaration() for each in cpp_api.methods(op)],
            "kernels": {key: scoped(cpp_api.kernel_signature(op, key)) for key in op.kernels},
            "registered": sorted(registrations(family, op)),
            "meta": scoped(cpp_api.meta_signature(family, op)) if op.structured else None,
            "loop": next(
                ([*map(str, each.parameters)] for each in cpp_api.ufunc_signatures(op)), None
            ),
        }
        for family in workspace.analysis(path).families.values()
        for op in family.operators
    }


def assert_same(text, version, folder, at_least):
    expected, actual = torchgens(text, version, folder), ours(text, version)
    assert len(expected) >= at_least
    assert actual.keys() == expected.keys()
    differences = [
        (name, actual[name][part], value)
        for name, parts in expected.items()
        for part, value in parts.items()
        if actual[name][part] != value
    ]
    assert not differences, f"{len(differences)} differ: {differences[:4]}"


@pytest.mark.parametrize("version", RELEASES)
def test_every_released_operator_and_kernel(version, tmp_path):
    assert_same(packaged_text(version, "native_functions.yaml"), version, tmp_path, 2000)


# These need namespaces and dispatch keys that 1.12 lacks.
@pytest.mark.parametrize("version", [each for each in RELEASES if each != "1.12"])
def test_unusual_operators(version, tmp_path):
    assert_same(UNUSUAL, version, tmp_path, 7)
