"""Definitions, references, symbols, tokens, rename and the skeleton backward entry."""

import asyncio
import re
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path

from tests.lsp.clients import client
from tests.lsp.editor import TIMEOUT
from tests.lsp.test_actions import LITERALS, actions
from tests.lsp.test_rename import applied, rename

OPS = """\
# é😀
- op : glow
  args : (Tensor ray, Tensor bias,
          float level = 1.0f, str mode = "level")
  output : Tensor
  infer_meta :
    func : GlowInferMeta
    param : [ray]
  kernel :
    func : halo
    data_type : ray
  optional : bias
  inplace : (ray -> out)
  backward : glow_grad

- op : shimmer
  args : (Tensor[] xs, Scalar(int) axis = 0)
  output : Tensor[](ys){xs.size()}
  invoke : shimmer_impl(xs, axis, options.axis)
"""
BACKWARD = """\
- backward_op : glow_double_grad
  forward : glow_grad (Tensor ray, Tensor grad_out, float level) -> Tensor(grad_in)
  args : (Tensor ray, Tensor grad_in_grad, float level)
  output : Tensor(grad_out_grad)
  invoke : glow(grad_in_grad, ray, level, "level")

- backward_op : glow_grad
  forward : glow (Tensor ray, Tensor bias, float level) -> Tensor(out)
  args : (Tensor ray, Tensor out_grad, float level)
  output : Tensor(ray_grad)
  infer_meta :
    func : GlowInferMeta
  kernel :
    func : halo_grad
  backward : glow_double_grad
"""
YAML = {
    "ops.yaml": OPS,
    "backward.yaml": BACKWARD.replace("\n", "\r\n"),
    "op_compat.yaml": "- op : glow (old_shine)\n  backward : glow_grad\n  inputs : {ray : X}\n",
    "op_version.yaml": "- op : glow\n  version : []\n",
}
CPP = {
    "kernels/cpu/halo.cc": "PD_REGISTER_KERNEL(\n    halo, CPU, ALL_LAYOUT, phi::Halo, float) {}\n",
    "kernels/kps/halo.kps": (
        "#define PD_REGISTER_BOTH(name) \\\n"
        "  PD_REGISTER_KERNEL(name, KPS, ALL_LAYOUT, F, float) {} \\\n"
        "  PD_REGISTER_KERNEL_FOR_ALL_DTYPE(name##_grad, KPS, ALL_LAYOUT, G) {}\n"
        "PD_REGISTER_BOTH(halo)\n"
    ),
    "infermeta/unary.cc": "void GlowInferMeta(const MetaTensor& x, MetaTensor* out) {}\n",
    "infermeta/sparse/unary.cc": "void GlowInferMeta(const MetaTensor& x, MetaTensor* out) {}\n",
    "api/lib/custom.cc": "Tensor shimmer_impl(const Tensor& x) { return x; }\n",
}


@pytest.fixture
async def tabs(start, tmp_path):
    """The forward and the backward file of a small checkout."""
    phi = tmp_path / "paddle/phi"
    for name, text in ({f"ops/yaml/{name}": text for name, text in YAML.items()} | CPP).items():
        (phi / name).parent.mkdir(parents=True, exist_ok=True)
        (phi / name).write_bytes(text.encode())
    editor = await start(client=client(codeAction=LITERALS))
    return [await editor.open(phi / "ops/yaml" / name) for name in ("ops.yaml", "backward.yaml")]


def path_of(uri):
    return Path(to_fs_path(uri))


def places(locations):
    return [f"{path_of(each.uri).name}:{each.range.start.line + 1}" for each in locations or ()]


async def definition(tab, marked):
    return places(await tab.ask(types.TEXT_DOCUMENT_DEFINITION, position=tab.at(marked)))


async def references(tab, marked):
    context = types.ReferenceContext(include_declaration=True)
    found = await tab.ask(types.TEXT_DOCUMENT_REFERENCES, position=tab.at(marked), context=context)
    return sorted(set(places(found)))


async def renamed(tab, marked, name):
    changes = (await rename(tab, marked, name)).changes
    edits = {path_of(uri).name: each for uri, each in changes.items()}
    return {k: applied(text, edits.get(k, []), tab.editor.encoding) for k, text in YAML.items()}


async def test_definitions_and_references(tabs):
    ops, backward = tabs
    for tab, marked, expected in [
        (ops, "backward : gl|ow_grad", "backward.yaml:7"),
        (ops, "op : gl|ow", "backward.yaml:7"),
        (ops, "optional : b|ias", "ops.yaml:3"),
        (ops, "{x|s.size()}", "ops.yaml:17"),
        (backward, "forward : gl|ow (", "ops.yaml:2"),
        (backward, "invoke : gl|ow", "ops.yaml:2"),
        (backward, "Tensor out_g|rad", "backward.yaml:8"),
        (backward, "Tensor grad_o|ut,", "backward.yaml:9"),
        (backward, "bias, float le|vel", "ops.yaml:4"),
    ]:
        assert await definition(tab, marked) == [expected], marked
    assert await definition(ops, "options.ax|is") == []
    assert await references(ops, "op : gl|ow") == [
        *("backward.yaml:5", "backward.yaml:8", "op_compat.yaml:1", "op_version.yaml:1"),
        "ops.yaml:2",
    ]
    assert await references(ops, "optional : b|ias") == [
        *("backward.yaml:8", "ops.yaml:12", "ops.yaml:3")
    ]

    async def once_indexed():
        while not (found := await definition(ops, "func : ha|lo")):
            await asyncio.sleep(0.02)
        return found

    assert await asyncio.wait_for(once_indexed(), TIMEOUT) == ["halo.cc:1", "halo.kps:4"]
    assert await definition(backward, "func : ha|lo_grad") == ["halo.kps:4"]
    assert await definition(ops, "Glow|InferMeta") == ["unary.cc:1"]
    assert await definition(ops, "shimmer_|impl") == ["custom.cc:1"]


async def test_symbols_and_tokens(tabs):
    ops = tabs[0]
    names = [each.name for each in await ops.ask(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)]
    assert [each for each in names if each != "halo"] == ["glow", "shimmer"]
    data = (await ops.ask(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL)).data
    kinds = ops.editor.offers.semantic_tokens_provider.legend.token_types
    painted, line, column = {}, 0, 0
    for down, right, length, kind, _ in zip(*[iter(data)] * 5, strict=True):
        line, column = line + down, right if down else column + right
        text = OPS.splitlines()[line][column : column + length]
        painted.setdefault(line + 1, []).append(f"{text}:{kinds[kind]}")
    assert " ".join(painted[4]) == (
        'float:type level:parameter 1.0f:number str:type mode:parameter "level":string'
    )
    assert painted[13] == ["ray:parameter", "->:operator", "out:parameter"]
    assert painted[19] == ["shimmer_impl:function", "xs:parameter", "axis:parameter"]


async def test_rename(tabs):
    ops, backward = tabs
    for tab, marked, name, old, new in [
        (ops, "op : gl|ow", "gleam", "glow", "gleam"),
        (backward, "invoke : gl|ow", "gleam", "glow", "gleam"),
        (ops, "data_type : r|ay", "beam", "ray", "beam"),
        (backward, "(ray_g|rad)", "beam_grad", "ray", "beam"),
        (ops, "float le|vel", "power", 'level(?!")', "power"),
        (ops, "Tensor[] x|s", "items", r"\bxs", "items"),
    ]:
        expected = {file: re.sub(old, new, text) for file, text in YAML.items()}
        assert await renamed(tab, marked, name) == expected, marked
    texts = await renamed(ops, "-> o|ut", "lit")
    assert texts["ops.yaml"] == OPS.replace("-> out", "-> lit").replace("Tensor\n", "Tensor(lit)\n")
    assert texts["backward.yaml"] == re.sub(r"\bout(?!put)", "lit", YAML["backward.yaml"])
    for tab, marked, name, reason in [
        (ops, "op : gl|ow", "shimmer", "already called"),
        (ops, "op : gl|ow", "shimmer_impl", "already invokes"),
        (ops, "op : gl|ow", "gleam_", "in-place"),
        (ops, "op : gl|ow", "Gleam", "lower-case"),
        (ops, "Tensor r|ay", "bias", "already has a meaning"),
        (ops, "Tensor r|ay", "grad_out", "already has a meaning"),
        (ops, "Tensor r|ay", "off", "YAML"),
        (ops, "Tensor r|ay", "class", "keyword"),
        (ops, "func : ha|lo", "ring", "declared in C"),
        (backward, "(ray_g|rad)", "beam", "must end in"),
    ]:
        with pytest.raises(JsonRpcException, match=reason):
            await rename(tab, marked, name)
    await backward.replace("glow (Tensor ray", "glow Tensor ray")
    with pytest.raises(JsonRpcException, match="correct the syntax"):
        await rename(ops, "op : gl|ow", "gleam")


async def test_skeleton_backward_entry(tabs):
    ops, backward = tabs

    def codes(tab):
        """The C++ beside these files is only enough to navigate to."""
        return [each.code for each in tab.diagnostics if not each.code.startswith("PD06")]

    async def add_entry(word, kind):
        (action,) = [each for each in await actions(ops, word, kind) if "Add the b" in each.title]
        for tab in tabs:
            edits = action.edit.changes.get(tab.uri, [])
            await tab.rewrite(applied(tab.text, edits, tab.editor.encoding))
        assert codes(ops) == codes(backward) == []

    assert not await actions(ops, "glow", "refactor.rewrite")
    await add_entry("shimmer", "refactor")
    assert ops.text == OPS + "  backward : shimmer_grad\n"
    assert backward.text.startswith(YAML["backward.yaml"])
    assert "\r\n  args : (Tensor[] xs, Tensor[] ys_grad, Scalar axis)\r\n" in backward.text
    await ops.rewrite(OPS)
    for empty in ("[]\n", "# None yet.", ""):
        await backward.rewrite(empty)
        assert codes(ops) == ["PD050"]
        await add_entry("glow_grad", "quickfix")
        assert "\n  optional : bias\n" in backward.text
