"""A file is judged by the generators that read it, together with the files that they read."""

import pytest

from tests.cli.running import findings, write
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
