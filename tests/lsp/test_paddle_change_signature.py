"""Change signature in a Paddle checkout."""

import pytest

from tests.cli.running import oplens
from tests.lsp.editor import until
from tests.lsp.paddle_checkout import BACKWARD, FILES, INFERMETA, KERNELS, OPS, YAML
from tests.lsp.test_change_signature import Author

ARGS = "(Tensor x, int level = 1, int width = 2)"
GLOW_FILES = [
    KERNELS + each for each in ("glow_kernel.h", "cpu/glow_kernel.cc", "gpu/glow_kernel.cu")
]


async def changed(start, folder, new, files=FILES, old=ARGS):
    """The author, after the action has left a checkout without findings."""
    author = await Author(folder).start(start, files)
    tab = await author.open(OPS)
    assert await author.changes(tab, old) == []
    await tab.replace(old, new)
    await until(lambda: tab.diagnostics)
    first, *_ = await author.offers(tab, new)
    assert first.title.startswith("Change signature")
    await author.choose(first)
    result = oplens(folder, "check", "--strict", YAML)
    assert (result.returncode, result.stdout) == (0, "")
    assert await author.changes(tab, new) == []
    return author


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
async def test_a_new_attribute_reaches_every_gradient_and_backend(start, tmp_path, line_end):
    files = {name: text.replace("\n", line_end) for name, text in FILES.items()}
    new = ARGS.replace("int width", "bool warm = false, int width")
    author = await changed(start, tmp_path, new, files)
    expected = files[BACKWARD].replace("int width", "bool warm, int width")
    assert author.text(BACKWARD) == expected.replace("lvl, width]", "lvl, warm, width]")
    for name in GLOW_FILES:
        assert author.text(name) == files[name].replace(
            "int width", f"bool warm,{line_end}    int width"
        )
    for name in (
        INFERMETA + "unary.h",
        INFERMETA + "unary.cc",
        KERNELS + "cpu/glow_grad_kernel.cc",
    ):
        assert author.text(name) == files[name].replace("int width", "bool warm, int width")
    assert "cpu/halo_kernel.cc:7" in author.editor.pop_ups[-1]


async def test_a_removed_attribute_goes_under_each_of_its_names(start, tmp_path):
    author = await changed(start, tmp_path, "(Tensor x, int width = 2)")
    for name in FILES:
        assert "lvl" not in author.text(name) and "level" not in author.text(name)
        assert author.text(name).count("width") == FILES[name].count("width")


async def test_a_new_type_is_not_left_to_a_conversion(start, tmp_path):
    author = await changed(start, tmp_path, ARGS.replace("int width", "int64_t width"))
    for name, text in FILES.items():
        assert author.text(name) == text.replace("int width", "int64_t width")


async def test_one_is_removed_and_another_added(start, tmp_path):
    author = await changed(start, tmp_path, "(Tensor x, int width = 2, bool warm = true)")
    assert "dy, int width, bool warm, " in author.text(KERNELS + "cpu/glow_grad_kernel.cc")
    assert "x, int width, bool warm, " in author.text(INFERMETA + "unary.h")


async def test_a_tensor_is_saved_for_the_gradient_and_can_go_again(start, tmp_path):
    new = ARGS.replace("Tensor x", "Tensor x, Tensor mask")
    author = await changed(start, tmp_path, new)
    assert "args : (Tensor x, Tensor mask, Tensor out_grad, int" in author.text(BACKWARD)
    assert "param : [x, mask, grad_x_grad, lvl" in author.text(BACKWARD)
    assert "add the new tensor's gradient" in author.editor.pop_ups[-1]
    files = {name: author.text(name) for name in FILES}
    files[BACKWARD] = files[BACKWARD].replace(
        "-> Tensor(grad_x)", "-> Tensor(grad_x), Tensor(grad_mask)"
    )
    files[BACKWARD] = files[BACKWARD].replace(
        "Tensor(x_grad)\n  infer_meta :\n    func : UnchangedInferMeta\n    param : [x]",
        "Tensor(x_grad), Tensor(mask_grad)\n  infer_meta :\n"
        "    func : GeneralBinaryGradInferMeta\n    param : [x, mask]",
    )
    grad = KERNELS + "cpu/glow_grad_kernel.cc"
    files[grad] = files[grad].replace("DenseTensor* dx", "DenseTensor* dx, DenseTensor* dm")
    author = await changed(start, tmp_path / "again", ARGS, files, new)
    assert {name: author.text(name) for name in FILES} == FILES


async def test_a_shared_infer_meta_is_left_and_listed(start, tmp_path):
    author = await changed(start, tmp_path, "(Tensor x, float gain)", old="(Tensor x)")
    assert "UnchangedInferMeta\n    param : [x]\n" in author.text(OPS)
    assert author.text(INFERMETA + "unary.h") == FILES[INFERMETA + "unary.h"]
    assert "x, float gain, DenseTensor* out" in author.text(KERNELS + "cpu/halo_kernel.cc")
    assert "yaml/ops.yaml:14: other operators share" in author.editor.pop_ups[-1]


async def test_a_twin_for_static_graphs_follows(start, tmp_path):
    twin, entry = YAML + "inconsistent/static_ops.yaml", FILES[OPS].split("\n\n")[1]
    files = FILES | {twin: entry}
    author = await changed(start, tmp_path, "(Tensor x, float gain)", files, "(Tensor x)")
    assert author.text(twin) == author.text(OPS).split("\n\n")[1]


async def test_it_leads_the_fixes_of_a_stale_forward_line_and_is_never_in_bulk(start, tmp_path):
    files = {name: FILES[name] for name in (OPS, BACKWARD)}
    files[OPS] = files[OPS].replace("int level", "float level")
    author = await Author(tmp_path).start(start, files)
    tab = await author.open(BACKWARD)
    first, second, *_ = await author.offers(tab, "int level")
    assert first.title.startswith("Change signature") and "in step" in second.title
    assert "lvl" not in "".join(
        line
        for line in oplens(tmp_path, "check", "--diff", "--unsafe-fixes", YAML).stdout.splitlines()
        if line.startswith("+")
    )
    await author.choose(first)
    expected = files[BACKWARD].replace("int level", "float level").replace("int lvl", "float lvl")
    assert author.text(BACKWARD) == expected
