"""Completion and hover in Paddle's files through a real client, and `oplens show`."""

import random
import re

import pytest

from oplens.engine.workspace.workspace import File
from oplens_grammar.text import Buffer
from tests.checking import workspace_with
from tests.cli.running import assert_refused, oplens, write
from tests.lsp import clients
from tests.lsp.test_completion_and_hover import accepted, complete, hover

GLOW = """\
- op : glow
  args : (Tensor x, Tensor bias, Scalar(float) level = 1.0, DataType dtype = DataType::UNDEFINED)
  output : Tensor(out), Tensor(heat)
"""
OPS = (
    GLOW
    + """\
  infer_meta :
    func : GlowInferMeta
    param : [x, level]
  kernel :
    func : glow {dense, dense -> dense, dense},
           glow_rows {selected_rows, dense -> selected_rows, dense}
    data_type : dtype > x  # größer 🔥
  optional : bias
  intermediate : heat
  inplace : (x -> out)
  backward : glow_grad
"""
)
GRAD = """\
- backward_op : glow_grad
  forward : glow (Tensor x, Tensor bias, Scalar level, DataType dtype) -> Tensor(out), Tensor(heat)
"""
BACKWARD = (
    GRAD
    + """\
  args : (Tensor x, Tensor out_grad, Scalar level = 1.0)
  output : Tensor(x_grad)
  invoke : glow_grad_impl(x, out_grad, level, x_grad)
  backward : glow_double_grad

- backward_op : glow_double_grad
  forward : glow_grad (Tensor x, Tensor grad_out, Scalar level) -> Tensor(grad_x)
  args : (Tensor grad_x_grad)
  output : Tensor(grad_out_grad)
  invoke : shimmer(grad_x_grad)
"""
)
SHIMMER = OPS + "\n- op : shimmer\n  args : (Tensor x)\n"
OFFERS = [
    (GLOW + "  optional : x, |", ["bias", "out", "heat"]),
    (GLOW + "  intermediate : h|", ["out", "heat"]),
    (GLOW + "  data_transform :\n    |", ["skip_transform", "support_trans_dtype"]),
    (GLOW + "  data_transform :\n    skip_transform : |", ["x", "bias"]),
    (GLOW + "  kernel :\n    param : [x, |", ["bias", "level", "dtype", "x"]),
    (GLOW + "  kernel :\n    data_type : d| > x", ["dtype"]),
    (GLOW + "  kernel : {data_type : dtype > |}", ["x", "bias"]),
    (GLOW + "  support_tensor : [|]", ["level"]),
    (GLOW + "  inplace : (x -> |", ["out", "heat"]),
    (GLOW + "  invoke : shine(x, |", ["x", "bias", "level", "dtype"]),
    (GLOW + "  optional : x  # |", []),
    (SHIMMER + "  output : |", ["Tensor", "Tensor[]"]),
    (SHIMMER + "  infer_meta :\n    func : |", ["GlowInferMeta"]),
    (SHIMMER + "  kernel :\n    func : |", ["shimmer", "glow", "glow_rows"]),
    (
        SHIMMER + "  kernel :\n    func : shimmer{dense -> |",
        ["dense", "selected_rows", "sparse_coo", "sparse_csr"],
    ),
    (GLOW + "  backward : |", ["glow_grad"]),
    (SHIMMER + "  backward : |", ["shimmer_grad"]),
]
BACKWARD_OFFERS = [
    (GRAD + "  args : (Tensor x, Tensor |", ["bias", "out", "heat", "out_grad", "heat_grad"]),
    (GRAD + "  args : (Tensor x,\n    Scalar(float) |)", ["level"]),
    (GRAD + "  output : Tensor(x_grad), Tensor(|", ["bias_grad"]),
    ("- backward_op : |", ["glow_grad"]),
]


@pytest.fixture
async def tabs(start, tmp_path):
    write(tmp_path, {"ops.yaml": OPS, "backward.yaml": BACKWARD})
    editor = await start(client=clients.minimal())
    return [await editor.open(tmp_path / name) for name in ("ops.yaml", "backward.yaml")]


async def test_what_is_offered(tabs):
    for tab, offers, whole in zip(tabs, (OFFERS, BACKWARD_OFFERS), (OPS, BACKWARD), strict=True):
        for marked, labels in offers:
            items = await complete(tab, marked)
            assert list(items) == labels, marked
            assert all(item.documentation for item in items.values())
        await tab.rewrite(whole)
    ops, _ = tabs
    keys = await complete(ops, GLOW + "  invoke : shine(x)\n  |")
    assert "backward" in keys
    assert not {"op", "args", "forward", "kernel", "support_dygraph_mode"} & set(keys)
    types = await complete(ops, SHIMMER.replace("(Tensor x)\n", "(int n, |"))
    assert "IntArray" in types
    assert not {"Tensor", "double[]"} & set(types)


async def test_what_is_inserted(tabs):
    ops, backward = tabs
    start = OPS + "\n- op : shimmer\n"
    for typed, label, result in [
        ("  ker|", "kernel", "  kernel :\n    "),
        ("  opt|ional : x", "view", "  view : x"),
        ("  args : (Tensor x, Scalar(i|)", "Scalar(int)", "  args : (Tensor x, Scalar(int))"),
        ("  args : (Sca|lar(int) n)", "int[]", "  args : (int[] n)"),
        ("  args : (Scalar(in|t) n)", "Scalar(float)", "  args : (Scalar(float) n)"),
        (
            "  args : (DataType d=DataType::|)",
            "DataType::BOOL",
            "  args : (DataType d=DataType::BOOL)",
        ),
        ("  output : Ten|sor[](out)", "Tensor", "  output : Tensor(out)"),
    ]:
        assert accepted(ops, (await complete(ops, start + typed))[label]) == start + result
    items = await complete(backward, BACKWARD + "- backward_op : shimmer_grad\n  forward : |")
    assert "glow" not in items
    items = await complete(backward, "- backward_op : glow_grad\n  forward : gl|")
    assert accepted(backward, items["glow"]).endswith(
        "forward : glow (Tensor x, Tensor bias, Scalar level = 1.0, "
        "DataType dtype = DataType::UNDEFINED) -> Tensor(out), Tensor(heat)"
    )


async def test_hover(tabs):
    ops, backward = tabs
    chain = "glow → glow_grad → glow_double_grad"
    for tab, marked, phrases in [
        (ops, "op : gl|ow", ["Tensor glow(", "Tensor& glow_(", "x: selected_rows", chain]),
        (ops, "backward : gl|ow_grad", ["void glow_grad(", "Tensor* x_grad);", chain]),
        (backward, "forward : gl|ow (", ["const paddle::optional<Tensor>& bias", chain]),
        (backward, "impl(x, out_|grad", ["Tensor out_grad", "gradient of out"]),
        (ops, "inter|mediate", ["kept for the gradient"]),
        (ops, "Scalar(fl|oat)", ["const Scalar&"]),
        (ops, "{selected_|rows", ["phi::SelectedRows"]),
        (ops, "glow_|rows", ["out: selected_rows"]),
        (ops, "[x, le|vel]", ["Scalar(float) level = 1.0"]),
    ]:
        text = (await hover(tab, marked)).contents.value.replace("`", "")
        assert [phrase for phrase in phrases if phrase not in text] == [], text
    assert await hover(ops, "grö|ßer") is None


async def test_an_entrys_own_names_come_first(tabs):
    ops, backward = tabs
    stray = "- backward_op : stray_grad\n  forward : stray (Tensor x) -> Tensor(out)\n"
    for typed, first in [
        ("shimmer_grad\n  backward : |", "shimmer_double_grad"),
        ("shimmer_double_grad\n  backward : |", "shimmer_triple_grad"),
        ("shimmer_grad\n  kernel :\n    func : |", "shimmer_grad"),
        ("stray_double_grad\n  forward : |", "stray_grad"),
    ]:
        assert next(iter(await complete(backward, f"{stray}- backward_op : {typed}"))) == first
    assert next(iter(await complete(ops, SHIMMER + "  backward : |"))) == "shimmer_grad"


def test_show(tmp_path):
    circular = BACKWARD + "  backward : glow_grad\n"
    write(tmp_path, {"ops.yaml": OPS, "backward.yaml": circular})
    shown = oplens(tmp_path, "show", "glow_grad", "ops.yaml").stdout
    assert "void glow_grad(" in shown
    assert "(again)" in shown
    assert_refused(oplens(tmp_path, "show", "golw", "ops.yaml"), "did you mean `glow`")


@pytest.mark.parametrize(("name", "whole"), [("ops.yaml", OPS), ("backward.yaml", BACKWARD)])
def test_every_offset_of_half_typed_text(name, whole):
    chance = random.Random(9)
    workspace, path = workspace_with(whole, name=name)
    dialect, offered = workspace.dialect(path), 0
    for offset in range(len(whole) + 1):
        line_end = (whole + "\n").index("\n", offset)
        rest = whole[chance.choice([offset, line_end, len(whole), offset + chance.randrange(9)]) :]
        ending = chance.choice(["\n", "\r\n"])
        head = whole[:offset].replace("\n", ending)
        text = head + rest.replace("\n", ending)
        analysis = dialect.analyse(path, Buffer(text), workspace, None)
        features = dialect.features(File(analysis, path, workspace))
        for item in features.completions(len(head)):
            assert item.span.touches(len(head))
            assert not re.search("[\r\n]", text[item.span.start : item.span.end])
            assert item.documentation(), item.label
            offered += 1
        found = features.hover(len(head))
        assert found is None or (found.span.touches(len(head)) and found.page)
    assert offered > len(whole)
