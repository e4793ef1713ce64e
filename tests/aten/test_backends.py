import pytest

from oplens.aten.backends.discovery import backend_files
from oplens.dialects import DIALECTS
from oplens.engine.edits import applied
from oplens.engine.settings import Settings
from oplens.engine.workspace import Workspace
from tests.checking import check_files, workspace_with

NAME = "xla_native_functions.yaml"
HEAD = "backend: XLA\ncpp_namespace: lantern\n"
NATIVE = """\
- func: is_lit(Tensor self) -> bool
- func: is_dim.axis(Tensor self, int axis) -> bool
- func: calm(Tensor self) -> Tensor
"""


def found_in(text, **others):
    return check_files({NAME: text, "native_functions.yaml": NATIVE, **others})[NAME]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("supported: [aten::is_lit]", "supported: [is_lit]"),
        ("supported: ['is_lit.default']", "supported: ['is_lit']"),
        ("supported: [is_dim]", "supported: [is_dim.axis]"),
        ("supported: [is_ilt]", "supported: [is_lit]"),
        ("supported: [is_lit, is_lit]", "supported: [is_lit]"),
        ("supported:\r\n- is_lit\r\n- is_lit\r\n", "supported:\r\n- is_lit\r\n"),
        ("supported:\n  - is_lit\n  - is_lit # why\n", "supported:\n  - is_lit\n  # why\n"),
        ("supported: [calm, is_lit]", "supported: [is_lit]"),
        ("supported: is_lit", "supported: [is_lit]"),
        ("suported: [is_lit]", "supported: [is_lit]"),
        ("autograd:\n", "autograd: []\n"),
        ("autograd: # none\n", "autograd: [] # none\n"),
        ("device_guard: 'true'", "device_guard: True"),
    ],
)
def test_fix(before, after):
    (found,) = found_in(HEAD + before)
    assert applied(HEAD + before, found.fixes[0].edits) == HEAD + after
    assert found_in(HEAD + after) == []


def test_composite_with_a_formula_may_be_overridden():
    formula = {"derivatives.yaml": "- name: calm(Tensor self) -> Tensor\n  self: grad\n"}
    assert found_in(HEAD + "supported: [calm]\n", **formula) == []


def test_ignore_comment_silences_one_item():
    text = HEAD + "supported:\n- is_lt # oplens: ignore[BK020]\n- is_ilt\n"
    assert [text[slice(*each.span)] for each in found_in(text)] == ["is_ilt"]


def test_file_for_a_forked_generator_is_accepted():
    text = """\
backend: NPU
cpp_namespace: at_npu::native::inner
supported:
  - calm
  - func: is_lit
    op_api: True
autograd:
  - npu_glow
tocpu:
custom:
  - func: npu_glow(Tensor self) -> Tensor
"""
    assert found_in(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "backend: redis\nsupported: [linux]\n",
        "jobs:\n  backend: XLA\n  supported: [a]\n",
        "- backend: XLA\n  cpp_namespace: a\n",
    ],
)
def test_other_tools_files_are_left_alone(text):
    workspace, path = workspace_with(text, name="config.yaml")
    assert workspace.check(path) is None


def test_sources_are_found_from_a_side_folder_and_other_copies_are_not(tmp_path):
    defined = "bool XLANativeFunctions::%s(const at::Tensor& self) { return true; }\n"
    files = {
        f"codegen/{NAME}": HEAD + "supported: [is_lit, is_dim.axis]\n",
        "codegen/native_functions.yaml": NATIVE,
        "lantern/csrc/kernels.cpp": defined % "is_lit",
        f"older/{NAME}": HEAD,
        "older/kernels.cpp": defined % "is_dim",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    workspace, path = (
        Workspace(DIALECTS, Settings(torch_version="2.13")),
        tmp_path / "codegen" / NAME,
    )
    (found,) = workspace.check(path).diagnostics
    assert "bool XLANativeFunctions::is_dim(const at::Tensor & self, int64_t axis)" in found.message
    native = path.with_name("native_functions.yaml")
    assert [each for each, _ in backend_files(native, workspace)] == [path]


def test_new_empty_file_is_told_what_it_needs():
    assert [each.rule.code for each in found_in("")] == ["BK001"]
