"""Paddle's own files get no error, and a warning for each defect that they really have."""

import os
import shutil
from pathlib import Path

import pytest

from tests.checking import SHARED, needs_shared
from tests.cli.running import findings

SETS = SHARED / "data/paddle"
CHECKOUT = os.environ.get("OPLENS_TEST_PADDLE")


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


DEFECTS = {
    "2025": [
        ("inconsistent/static_ops.yaml", "PD091", "PullGpupsSparseKernelKey"),
        ("inconsistent/static_ops.yaml", "PD092", "interfaces"),
        ("legacy/static_backward.yaml", "PD091", "kernel_size"),
        ("op_compat.yaml", "PD204", "dgc"),
        ("op_compat.yaml", "PD204", "fused_elemwise_add_activation"),
        ("op_compat.yaml", "PD204", "match_matrix_tensor"),
        ("op_compat.yaml", "PD204", "rank_attention"),
        ("op_compat.yaml", "PD204", "repeat_interleave"),
        ("op_compat.yaml", "PD210", "out"),
    ],
    "2022": [
        ("legacy_backward.yaml", "PD051", "reverse_array"),
        *[("legacy_ops.yaml", "PD091", "dtype")] * 4,
        ("legacy_ops.yaml", "PD091", "optional"),
        ("op_compat.yaml", "PD204", "maximum"),
        ("op_compat.yaml", "PD204", "stack"),
        ("sparse_backward.yaml", "PD051", "conv3d_coo"),
        ("sparse_backward.yaml", "PD051", "fused_attention_csr"),
        ("sparse_backward.yaml", "PD051", "values_coo"),
        ("sparse_backward.yaml", "PD091", "tanh"),
    ],
}

# By file, the kernels that no backend registers, and those whose parameters differ.
AGAINST_CPP = {
    "2025": {
        ("backward.yaml", "PD063"): """fused_batch_norm_act_grad fused_bn_add_activation_grad
            sequence_conv_grad""",
        ("fused_ops.yaml", "PD063"): "block_multihead_attention_xpu",
        ("inconsistent/dygraph_ops.yaml", "PD063"): "embedding_grad",
        ("inconsistent/static_backward.yaml", "PD063"): """lookup_table_grad_sr
            lookup_table_sparse_grad_sr sparse_weight_embedding_grad
            sparse_weight_embedding_sparse_grad""",
        ("inconsistent/static_ops.yaml", "PD063"): "unique",
        ("legacy/static_ops.yaml", "PD063"): "p_send_array",
        ("ops.yaml", "PD063"): """barrier beam_search c_split conv2d_transpose_bias dgc
            dgc_momentum global_gather global_scatter mp_allreduce_sum sequence_conv""",
        ("sparse_backward.yaml", "PD061"): """acos_coo_grad acos_csr_grad acosh_coo_grad
            acosh_csr_grad addmm_coo_coo_grad addmm_csr_csr_grad""",
        ("sparse_ops.yaml", "PD061"): """acos_coo acos_csr acosh_coo acosh_csr addmm_coo_coo
            addmm_csr_csr""",
        ("strings_ops.yaml", "PD063"): "strings_empty_like",
    },
    "2022": {
        ("legacy_backward.yaml", "PD063"): "reverse",
        ("legacy_ops.yaml", "PD061"): "infinite_sr",
        ("legacy_ops.yaml", "PD063"): "rmsprop rmsprop_dense_param_sparse_grad shape_sr",
        ("sparse_backward.yaml", "PD061"): """acos_coo_grad acos_csr_grad acosh_coo_grad
            acosh_csr_grad addmm_coo_coo_grad addmm_csr_csr_grad matmul_coo_coo_grad
            matmul_csr_csr_grad""",
        ("sparse_ops.yaml", "PD061"): """acos_coo acos_csr acosh_coo acosh_csr addmm_coo_coo
            addmm_csr_csr matmul_coo_coo matmul_csr_csr""",
        ("strings_ops.yaml", "PD063"): "strings_empty_like",
    },
}


@needs_shared
@pytest.mark.parametrize("era", DEFECTS)
def test_a_set(era):
    assert marked(SETS / era, ".") == DEFECTS[era]


@pytest.mark.skipif(not CHECKOUT, reason="set OPLENS_TEST_PADDLE to a Paddle checkout")
def test_the_root_of_a_checkout_has_only_its_known_defects():
    root = Path(CHECKOUT)
    is_recent = (root / "paddle/phi/ops/yaml").is_dir()
    era, folder = ("2025", "ops") if is_recent else ("2022", "api")
    kernels = [(*key, name) for key, names in AGAINST_CPP[era].items() for name in names.split()]
    defects = sorted(DEFECTS[era] + kernels)
    assert marked(root) == [
        (f"paddle/phi/{folder}/yaml/{name}", code, text) for name, code, text in defects
    ]


@needs_shared
@pytest.mark.parametrize(
    "name", ["2022/sparse_ops.yaml", "2022/sparse_backward.yaml", "2025/ops.yaml"]
)
def test_a_file_without_its_partner_has_no_unresolved_names(name, tmp_path):
    shutil.copy(SETS / name, tmp_path)
    assert {code for _, code, _ in marked(tmp_path, ".")} <= {"PD091"}
