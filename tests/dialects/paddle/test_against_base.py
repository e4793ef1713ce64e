"""`check --base` on Paddle's files, in a real repository."""

import gc
import weakref

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.workspace.settings import Settings
from oplens_grammar.text import Buffer
from tests.cli.running import assert_refused, findings, oplens, write
from tests.repositories import commit

GLOW = """\
- op : glow
  args : (Tensor x, int level = 1)
  output : Tensor(out)
  invoke : shine(x)
  optional : x
"""
DIM, SHIMMER = GLOW.replace("glow", "dim"), GLOW.replace("glow", "shimmer")
OPS, DYGRAPH, STATIC = "ops.yaml", "inconsistent/dygraph_ops.yaml", "inconsistent/static_ops.yaml"


def breaks(folder, old, new):
    commit(folder, old)
    write(folder, new)
    found = findings(folder, "--base", "HEAD", ".")
    return [(f["path"], f["line"], f["code"]) for f in found if f["code"].startswith("PD7")]


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("", [(6, "PD702")]),
        (GLOW.replace("glow", "glow_"), [(6, "PD702")]),
        (GLOW.replace("int level", "bool warm, int level"), [(7, "PD701")]),
        (GLOW.replace("(out)", "(out), Tensor(rest)"), [(8, "PD701")]),
        (GLOW.replace("  optional : x\n", ""), [(6, "PD701")]),
        (GLOW.replace("= 1", "= 1, bool warm = false"), []),
        (GLOW.replace("\n", "  # é\r\n"), []),
        # These are errors, and one slip is reported once.
        (GLOW.replace("int level = 1)", ""), []),
        (GLOW.replace("int level", "itn level"), []),
        (GLOW.replace("op : glow", "op :"), []),
    ],
)
def test_an_edit(tmp_path, new, expected):
    found = breaks(tmp_path, {OPS: DIM + GLOW + SHIMMER}, {OPS: DIM + new + SHIMMER})
    assert found == [(OPS, *each) for each in expected]


@pytest.mark.parametrize(
    ("old", "new", "codes"),
    [
        ({}, {DYGRAPH: GLOW}, []),
        ({}, {"fused_ops.yaml": GLOW}, []),
        ({STATIC: SHIMMER}, {STATIC: GLOW + SHIMMER}, []),
        ({}, {DYGRAPH: GLOW.replace("level", "depth")}, ["PD701"]),
        ({}, {"sparse_ops.yaml": GLOW}, ["PD702"]),
        ({STATIC: GLOW}, {}, ["PD702"]),
    ],
)
def test_an_operator_that_leaves_its_file(tmp_path, old, new, codes):
    found = breaks(tmp_path, {OPS: GLOW + DIM} | old, {OPS: DIM} | new)
    assert found == [(OPS, 1, code) for code in codes]


def test_two_twins_become_one_operator(tmp_path):
    old = {DYGRAPH: GLOW + DIM, STATIC: GLOW + DIM}
    assert breaks(tmp_path, old, {OPS: GLOW, DYGRAPH: DIM, STATIC: DIM}) == []


def test_an_unknown_base_is_refused(tmp_path):
    commit(tmp_path, {OPS: GLOW})
    assert_refused(oplens(tmp_path, "check", "--base", "nowhere", OPS), "nowhere")


def test_typing_keeps_no_earlier_analysis_alive(tmp_path):
    commit(tmp_path, {OPS: GLOW + DIM + SHIMMER})
    workspace, path, seen = Host(DIALECTS, Settings(base="HEAD")), tmp_path / OPS, []
    for name in ("d", "de", "dep"):
        workspace.files.open[path] = Buffer(GLOW.replace("level", name) + DIM)
        assert [each.rule.code for each in workspace.check(path).diagnostics] == ["PD701", "PD702"]
        seen.append(weakref.ref(workspace.analysis(path)))
    gc.collect()
    assert [each() is None for each in seen] == [True, True, False]
