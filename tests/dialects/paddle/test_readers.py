"""A file is judged by the generators that read it, together with the files that they read."""

import pytest

from tests.cli.running import findings, oplens, write
from tests.dialects.paddle.test_fixes import BACKWARD, FORWARD

UNCHOSEN = FORWARD.replace("float level = 1.0", "Place place").replace(
    "  backward : glow_grad\n", ""
)
CINN = "cinn/hlir/dialect/operator/ir/ops.yaml"
EMPTY_SET = dict.fromkeys(
    ("ops.yaml", "inconsistent/dygraph_ops.yaml", "inconsistent/dygraph_backward.yaml"), "[]\n"
)
STATIC = "inconsistent/static_ops.yaml"


@pytest.mark.parametrize(
    ("name", "text", "codes"),
    [
        ("yaml/ops.yaml", UNCHOSEN, ["PD033"]),
        (CINN, UNCHOSEN, []),
        (CINN, UNCHOSEN + "  optinal : x\n", ["PD001"]),
    ],
)
def test_an_ir_dialect_is_only_parsed(tmp_path, name, text, codes):
    write(tmp_path, {name: text})
    assert [each["code"] for each in findings(tmp_path, ".")] == codes


@pytest.mark.parametrize(
    ("others", "advice"),
    [
        ({STATIC: FORWARD}, None),
        ({STATIC: FORWARD, "ops.yaml": FORWARD.replace("  backward : glow_grad\n", "")}, None),
        (
            {"ops.yaml": "- {op : dim, args : (Tensor x), output : Tensor, invoke : glow_grad(x)}"},
            None,
        ),
        ({STATIC: FORWARD, "inconsistent/static_backward.yaml": BACKWARD}, "does not use this"),
        ({"sparse_ops.yaml": FORWARD}, "remove this entry"),
    ],
)
def test_a_backward_entry_may_serve_another_file(tmp_path, others, advice):
    write(tmp_path, EMPTY_SET | {"backward.yaml": BACKWARD} | others)
    found = [(f["code"], advice in f["message"]) for f in findings(tmp_path, "backward.yaml")]
    assert found == ([("PD051", True)] if advice else [])


OF_2022 = dict.fromkeys(
    ("ops.yaml", "backward.yaml", "legacy_ops.yaml", "legacy_backward.yaml"), "[]\n"
)
OF_2023 = OF_2022 | {"static_ops.yaml": "[]\n", "static_backward.yaml": "# None yet.\n"}
DIM = "- op : dim\n  args : (Tensor x, IntArray shape)\n  output : Tensor(out)\n"
INVOKING = DIM + "  invoke : shine(x)\n"
SHARDED = DIM + "  kernel : {func : dim}\n  infer_meta : {func : DimInferMeta, local_shape : %s}\n"


@pytest.mark.parametrize(
    ("layout", "name", "text", "codes"),
    [
        (OF_2022, "ops.yaml", INVOKING + "  optional : out\n", ["PD020"]),
        (OF_2023, "ops.yaml", INVOKING + "  optional : out\n", []),
        (OF_2022, "ops.yaml", INVOKING + "  optinal : x\n", ["PD091"]),
        (OF_2023, "ops.yaml", INVOKING + "  optinal : x\n", ["PD001"]),
        (OF_2023, "ops.yaml", SHARDED % "shape", []),
        (OF_2023, "ops.yaml", SHARDED % "x", ["PD020"]),
        (OF_2023, "static_ops.yaml", UNCHOSEN, []),
        (OF_2023, "static_backward.yaml", BACKWARD, ["PD051"]),
        (OF_2023 | {"static_ops.yaml": FORWARD}, "static_backward.yaml", BACKWARD, []),
    ],
)
def test_the_files_around_tell_which_generators_judge(tmp_path, layout, name, text, codes):
    write(tmp_path / "phi/api/yaml", layout | {name: text})
    assert [each["code"] for each in findings(tmp_path, ".")] == codes


def test_a_file_from_before_2_4_is_passed_over_with_the_reason(tmp_path):
    write(tmp_path, {"phi/api/yaml/backward.yaml": BACKWARD.replace("backward_op", "backward_api")})
    result = oplens(tmp_path, "check")
    assert result.returncode == 0
    assert "as Paddle did before 2.4" in result.stderr
