import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.edit.edits import applied
from oplens.engine.errors import UserError
from oplens.engine.workspace.settings import Settings
from tests.checking import check_files, workspace_with
from tests.cli.running import write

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
    write(tmp_path, files)
    workspace, path = (
        Host(DIALECTS, Settings(torch_version="2.13")),
        tmp_path / "codegen" / NAME,
    )
    (found,) = workspace.check(path).diagnostics
    assert "bool XLANativeFunctions::is_dim(const at::Tensor & self, int64_t axis)" in found.message
    native = path.with_name("native_functions.yaml")
    references = workspace.features(native).references(NATIVE.index("is_lit"))
    assert [each.location.path for each in references] == [native, path]


def test_rename_from_aten_reaches_each_list_of_a_closed_backend_file(tmp_path):
    listed = "supported: [is_lit, 'is_dim.axis', is_lit_too]\nir_gen:\n  - is_dim.axis\n"
    write(tmp_path, {"native_functions.yaml": NATIVE, NAME: HEAD + listed})
    native = Host(DIALECTS, Settings(torch_version="2.13")).features(
        tmp_path / "native_functions.yaml"
    )
    for old in ("is_lit", "is_dim"):
        edits = native.rename(NATIVE.index(old), "is_on").edits
        ours = [each for each in edits if each.path == tmp_path / NAME]
        expected = listed.replace(old, "is_on").replace("is_on_too", "is_lit_too")
        assert applied(HEAD + listed, ours) == HEAD + expected


def test_rename_stops_at_a_backend_file_that_does_not_load(tmp_path):
    write(tmp_path, {"native_functions.yaml": NATIVE, NAME: HEAD + "supported: [is_lit\n"})
    workspace = Host(DIALECTS, Settings(torch_version="2.13"))
    native = workspace.features(tmp_path / "native_functions.yaml")
    with pytest.raises(UserError, match=f"mend the YAML of {NAME}"):
        native.rename(NATIVE.index("is_lit"), "is_on")


@pytest.mark.parametrize(
    ("listed", "defined", "folder", "missing"),
    [
        (3, 2, "csrc", 1),
        (12, 2, "csrc", 10),
        (60, 30, "csrc", 30),
        (60, 2, "other", 0),
        (3, 2, "other/tests", 0),
    ],
)
def test_sources_with_almost_no_kernel_are_not_the_backends(
    tmp_path, listed, defined, folder, missing
):
    names = [f"glow{n}" for n in range(listed)]
    kernels = (f"bool XLANativeFunctions::{name}(T self) {{}}\n" for name in names[:defined])
    files = {
        NAME: f"{HEAD}supported: [{', '.join(names)}]\n",
        "native_functions.yaml": "".join(
            f"- func: {name}(Tensor self) -> bool\n" for name in names
        ),
        f"{folder}/kernels.cpp": "".join(kernels),
    }
    # A project that itself lies under `tests` still has its own sources.
    write(tmp_path / "tests", files)
    workspace = Host(DIALECTS, Settings(torch_version="2.13"))
    found = workspace.check(tmp_path / "tests" / NAME).diagnostics
    assert [each.rule.code for each in found] == ["BK040"] * missing


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "symint:\n- glow\n"),
        ("symint:  # None yet.\n", "symint:  # None yet.\n- glow\n"),
        ("symint: []\n", "symint: [glow]\n"),
        ("symint: [dim]\n", "symint: [dim, glow]\n"),
        ("symint:\n  - dim  # Why.\n", "symint:\n  - dim  # Why.\n  - glow\n"),
    ],
)
def test_a_symint_kernel_is_fixed_by_listing_it(tmp_path, before, after):
    start = HEAD + "supported:\n- glow\n"
    files = {
        NAME: start + before,
        "native_functions.yaml": "- func: glow(Tensor self, SymInt n) -> bool\n",
        "kernels.cpp": "bool XLANativeFunctions::glow_symint(T self, S n) {}\n",
    }
    write(tmp_path, files)
    workspace = Host(DIALECTS, Settings(torch_version="2.13"))
    found = workspace.check(tmp_path / NAME).diagnostics
    (missing,) = (each for each in found if each.rule.code == "BK040")
    ((span, text, _),) = missing.fixes[0].edits
    assert files[NAME][: span.start] + text + files[NAME][span.end :] == start + after


def test_an_overridden_composite_may_keep_its_gradient_unless_it_is_generated():
    (written,) = found_in(HEAD + "supported: [calm]\n")
    (generated,) = found_in(HEAD + "full_codegen: [calm]\n")
    assert "keeps its gradient only if" in written.message
    assert "has no gradient" in generated.message


def test_new_empty_file_is_told_what_it_needs():
    assert [each.rule.code for each in found_in("")] == ["BK001"]
