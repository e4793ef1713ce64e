"""Paddle's own files get no error, and a warning for each defect that they really have."""

import shutil

import pytest

from tests.checking import SHARED, needs_shared
from tests.cli.running import findings

pytestmark = needs_shared
SETS = SHARED / "data/paddle"


def marked(folder, *paths):
    """The file, code and text of each finding, none of which may be an error."""
    found = findings(folder, *paths)
    assert [each for each in found if each["severity"] == "error"] == []
    lines = {
        name: (folder / name).read_text("utf-8").splitlines() for name in {f["path"] for f in found}
    }
    return sorted(
        (
            each["path"],
            each["code"],
            lines[each["path"]][each["line"] - 1][each["column"] - 1 : each["end_column"] - 1],
        )
        for each in found
    )


def test_the_set_of_2025():
    assert marked(SETS / "2025", ".") == [
        ("backward.yaml", "PD051", "pull_gpups_sparse"),
        ("backward.yaml", "PD051", "pull_sparse_v2"),
        ("inconsistent/static_ops.yaml", "PD091", "PullGpupsSparseKernelKey"),
        ("inconsistent/static_ops.yaml", "PD092", "interfaces"),
        ("legacy/static_backward.yaml", "PD091", "kernel_size"),
        ("op_compat.yaml", "PD204", "dgc"),
        ("op_compat.yaml", "PD204", "fused_elemwise_add_activation"),
        ("op_compat.yaml", "PD204", "match_matrix_tensor"),
        ("op_compat.yaml", "PD204", "rank_attention"),
        ("op_compat.yaml", "PD204", "repeat_interleave"),
        ("op_compat.yaml", "PD204", "share_data_"),
        ("op_compat.yaml", "PD210", "out"),
    ]


def test_the_set_of_2022():
    assert marked(SETS / "2022", ".") == [
        ("legacy_backward.yaml", "PD051", "reverse_array"),
        *[("legacy_ops.yaml", "PD091", "dtype")] * 4,
        ("legacy_ops.yaml", "PD091", "optional"),
        ("op_compat.yaml", "PD204", "maximum"),
        ("op_compat.yaml", "PD204", "stack"),
        ("sparse_backward.yaml", "PD051", "conv3d_coo"),
        ("sparse_backward.yaml", "PD051", "fused_attention_csr"),
        ("sparse_backward.yaml", "PD051", "values_coo"),
        ("sparse_backward.yaml", "PD091", "tanh"),
    ]


@pytest.mark.parametrize(
    "name", ["2022/sparse_ops.yaml", "2022/sparse_backward.yaml", "2025/ops.yaml"]
)
def test_a_file_without_its_partner_has_no_unresolved_names(name, tmp_path):
    shutil.copy(SETS / name, tmp_path)
    assert {code for _, code, _ in marked(tmp_path, ".")} <= {"PD091"}
