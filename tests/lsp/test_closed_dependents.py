"""Closed files that depend on an open one, and the marks that lead to them."""

import shutil

import pytest
from lsprotocol import types

from tests.checking import SHARED, needs_shared
from tests.cli.running import write
from tests.lsp.building import opened, save
from tests.lsp.editor import until
from tests.lsp.samples import TAGGED, tags

GLOW = "- func: glow(Tensor self) -> Tensor\n  dispatch:\n    CPU: glow_cpu\n"
HALO = GLOW.replace("glow", "halo")
FORMULA = "- name: glow(Tensor self) -> Tensor\n  self: grad\n"
BACKEND = "backend: XLA\ncpp_namespace: torch_xla\nsupported:\n  - glow\n"
NATIVE = "aten/src/ATen/native/native_functions.yaml"


def shown(editor, path):
    return editor.client.diagnostics.get(path.as_uri(), [])


def links_to(tab, path):
    """The diagnostics of the tab that say that they break or affect the file."""
    return [
        each
        for each in tab.diagnostics
        if f"s {path.name}: " in each.message
        and path.as_uri() in [note.location.uri for note in each.related_information]
    ]


def line_of(tab, text):
    return tab.range_of(text).start.line


async def test_an_unsaved_edit_is_marked_until_it_is_undone(editor, tmp_path):
    formulas = tmp_path / "tools/autograd/derivatives.yaml"
    write(tmp_path, {NATIVE: HALO + GLOW, "tools/autograd/derivatives.yaml": FORMULA})
    tab = await editor.open(tmp_path / NATIVE)
    await tab.replace("glow(Tensor self", "glow(Tensor self, bool fast=False")
    await until(lambda: tab.diagnostics)
    [error], [mark] = shown(editor, formulas), tab.diagnostics
    assert (mark.range.start.line, mark.severity) == (3, types.DiagnosticSeverity.Error)
    assert mark.related_information[0].location == types.Location(formulas.as_uri(), error.range)
    await tab.replace(", bool fast=False", "")
    await until(lambda: not tab.diagnostics)
    assert shown(editor, formulas) == []


async def test_findings_come_and_go_with_the_files(editor, native, tmp_path):
    formulas = tmp_path / "derivatives.yaml"
    write(tmp_path, {native.name: GLOW.replace("self", "self, int n"), formulas.name: FORMULA})
    tab = await editor.open(native)
    await until(lambda: links_to(tab, formulas))

    other = await editor.open(formulas)
    assert len(other.diagnostics) == 1
    await until(lambda: not tab.diagnostics)
    await other.close()
    await until(lambda: shown(editor, formulas) and tab.diagnostics)

    formulas.write_text(FORMULA.replace("Tensor self", "Tensor self, int n"))
    await editor.file_changed(formulas)
    await until(lambda: not shown(editor, formulas) and not tab.diagnostics)

    await tab.replace("int n", "int m")
    await until(lambda: shown(editor, formulas))
    await tab.close()
    await until(lambda: not shown(editor, formulas))


async def test_a_broken_file_that_is_deleted_takes_its_mark_along(editor, native, tmp_path):
    backend = tmp_path / "xla_native_functions.yaml"
    write(tmp_path, {native.name: GLOW, backend.name: BACKEND})
    tab = await editor.open(native)
    await tab.replace("func: glow", "func: sparkle")
    await until(lambda: tab.diagnostics)
    backend.unlink()
    await editor.file_changed(backend)
    await until(lambda: not shown(editor, backend))
    assert (tab.diagnostics, editor.pop_ups) == ([], [])


async def test_a_mark_stays_on_its_entry_through_later_edits(editor, native, tmp_path):
    backend = tmp_path / "codegen/xla_native_functions.yaml"
    write(tmp_path, {NATIVE: HALO + GLOW, "codegen/xla_native_functions.yaml": BACKEND})
    tab = await editor.open(tmp_path / NATIVE)
    await tab.replace("func: glow", "func: sparkle")
    await until(lambda: links_to(tab, backend))
    assert [each.range.start.line for each in tab.diagnostics] == [3]
    await tab.replace("- func: halo", "# Rings.\n- func: halo")
    assert [each.range.start.line for each in tab.diagnostics] == [4]
    backend.write_text(BACKEND + "  - halo\n  - nonesuch\n")
    await editor.file_changed(backend)
    await until(lambda: len(shown(editor, backend)) == 2)
    await editor.settle()
    [mark] = tab.diagnostics
    assert (mark.range.start.line, len(mark.related_information)) == (4, 1)


async def test_an_older_fault_is_shown_but_not_blamed_on_the_edit(editor, native, tmp_path):
    formulas = tmp_path / "derivatives.yaml"
    write(tmp_path, {native.name: HALO, formulas.name: FORMULA})
    tab = await editor.open(native)
    await tab.replace("halo_cpu", "halo_kernel")
    await until(lambda: shown(editor, formulas))
    await editor.settle()
    assert tab.diagnostics == []


async def test_a_tag_that_is_in_use(editor, native, tmp_path):
    write(tmp_path, {native.name: TAGGED, "tags.yaml": tags("dull", "shiny")})
    tab = await editor.open(tmp_path / "tags.yaml")
    await tab.replace("shiny", "bright")
    await until(lambda: links_to(tab, native))
    assert tab.diagnostics[0].range.start.line == line_of(tab, "bright")
    assert len(shown(editor, native)) == 1


async def test_only_dependents_are_reported(editor, native, tmp_path):
    wrong = BACKEND.replace("glow", "nonesuch")
    files = {
        native.name: GLOW,
        "oplens.toml": 'exclude = ["skipped.yaml"]\n',
        "skipped.yaml": wrong,
        "xla_native_functions.yaml": wrong,
        "codegen/xla_native_functions.yaml": wrong,
        "codegen/native_functions.yaml": HALO,
    }
    write(tmp_path, files)
    (tmp_path / "binary.yaml").write_bytes(b"\xff\xfe")
    tab = await editor.open(native)
    await until(lambda: len(editor.client.diagnostics) > 1)
    await editor.settle()
    expected = {tab.uri, (tmp_path / "xla_native_functions.yaml").as_uri()}
    assert (editor.client.diagnostics.keys(), editor.pop_ups) == (expected, [])


async def test_unsaved_cpp_counts_and_is_never_taken_for_yaml(editor, native, tmp_path):
    source = "namespace at::native {\nTensor halo_cpu(const Tensor& self) { return self; }\n}\n"
    write(tmp_path, {native.name: GLOW + HALO, "Glow.cpp": source})
    tab = await editor.open(native)
    await until(lambda: tab.diagnostics)
    cpp = await editor.open(tmp_path / "Glow.cpp")
    await cpp.rewrite(f"/*\n{GLOW}*/\n{source}{source.replace('halo', 'glow')}")
    await until(lambda: not tab.diagnostics)
    assert cpp.diagnostics is None


async def test_a_build_does_not_succeed_over_a_broken_dependent(start, native):
    formulas = native.with_name("derivatives.yaml")
    formulas.write_text(FORMULA.replace("glow", "shimmer"))
    editor, tab = await opened(start, native)
    await save(tab, native, "shimmer(Tensor self", "shimmer(Tensor self, bool fast=False")
    status = await editor.built()
    assert status.state == "failed"
    assert "derivatives.yaml:1: " in status.message


@needs_shared
async def test_pytorch_and_all_that_rests_on_it(editor, tmp_path):
    data = SHARED / "data"
    places = {
        "tools/autograd/derivatives.yaml": "pytorch/2.13/derivatives.yaml",
        "xla/codegen/xla_native_functions.yaml": "backends/xla/xla_native_functions.yaml",
        "executorch/kernels/portable/functions.yaml": "executorch/kernels/portable/functions.yaml",
        "exir/dialects/edge/edge.yaml": "executorch/exir/dialects/edge/edge.yaml",
        "exir/dialects/edge/op/sample_input.py": "specs/sample_input.py",
        "specdb/db.py": "specs/db.py",
    }
    own = {NATIVE: "pytorch/2.13/native_functions.yaml"}
    own[NATIVE.replace("native_functions", "tags")] = "pytorch/2.13/tags.yaml"
    write(tmp_path, {to: (data / source).read_text() for to, source in (places | own).items()})
    formulas = tmp_path / "tools/autograd/derivatives.yaml"
    tab = await editor.open(tmp_path / NATIVE)
    dist = "dist(Tensor self, Tensor other, Scalar p=2"
    await tab.replace(dist, f"{dist}, bool fast=False")
    await until(lambda: links_to(tab, formulas))
    errors = [each for each in tab.diagnostics if each.severity == types.DiagnosticSeverity.Error]
    assert {each.range.start.line for each in errors} == {line_of(tab, dist)}

    await tab.rewrite(tab.text.replace(" acos", " arcus"))
    for place in places:
        path = tmp_path / place
        await until(lambda path=path: any("acos" in each.message for each in shown(editor, path)))


@needs_shared
@pytest.mark.parametrize(
    ("edited", "old", "new", "broken"),
    [
        (
            "ops.yaml",
            "(Tensor x,  bool approximate",
            "(Tensor x,  int approximate",
            "backward.yaml",
        ),
        ("backward.yaml", "backward_op : gelu_grad", "backward_op : gelu_slope", "ops.yaml"),
        (
            "ops.yaml",
            "op : clip\n  args : (Tensor x, Scalar(float) min",
            "op : clip\n  args : (Tensor x, float min",
            "op_compat.yaml",
        ),
    ],
)
async def test_paddle(editor, tmp_path, edited, old, new, broken):
    shutil.copytree(SHARED / "data/paddle/2025", tmp_path, dirs_exist_ok=True)
    tab = await editor.open(tmp_path / edited)
    await tab.replace(old, new)
    line = line_of(tab, new)

    def marks():
        uri = (tmp_path / broken).as_uri()
        near = (each for each in tab.diagnostics if line - 1 <= each.range.start.line <= line + 1)
        return [n for each in near for n in each.related_information or () if n.location.uri == uri]

    await until(marks)
    assert marks()[0].location.range in [each.range for each in shown(editor, tmp_path / broken)]
