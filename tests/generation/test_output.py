"""The output is torchgen's own."""

import os
import random
import shutil

import pytest

from oplens.dialects.native.slices import header_names
from oplens.engine.build.builder import Progress, Written
from oplens.engine.workspace.settings import Settings
from tests.generation.projects import TEXT, Project, contents, copy_of_torchgen, start_torchgen
from tests.oracle.wheels import torchgen_dir


def differing(ours, theirs):
    ours, theirs = contents(ours), contents(theirs)
    assert "core/TensorBody.h" in theirs
    return sorted(name for name in ours | theirs if ours.get(name) != theirs.get(name))


async def test_all_of_a_release_is_byte_identical(tmp_path):
    source = torchgen_dir("2.13") / "torchgen/packaged/ATen"
    with start_torchgen("2.13", source, tmp_path / "expected") as plain:
        project = Project(tmp_path, None, None, source / "native/native_functions.yaml")
        result = await project.build()
    assert plain.returncode == 0
    assert len(result.changed) > 5000
    assert differing(project.out, tmp_path / "expected") == []
    fractions = [event.fraction for event in project.events if isinstance(event, Progress)]
    assert fractions == sorted(fractions)
    assert fractions[-1] > 0.5
    await check_slices(project, tmp_path / "expected/ops")


async def check_slices(project, expected):
    """OPLENS_SLICES=2000 takes every family."""
    families = list(project.workspace.analysis(project.path).families.values())
    count = min(len(families), int(os.environ.get("OPLENS_SLICES", "12")))
    await project.builder.prepare(project.options)
    for number, family in enumerate(random.Random(1).sample(families, count)):
        project.out = project.out.with_name(f"only{number}")
        await project.build(only=[family.written[0].name])
        names = {name for each in family.operators for name in header_names(each)}
        wanted = {
            name: (expected / name).read_bytes() for name in names & set(os.listdir(expected))
        }
        assert wanted
        assert contents(project.out / "ops") == wanted
    await project.builder.close()


@pytest.mark.parametrize("version", ["2.1", "2.9", "2.13"])
async def test_a_vendored_file_with_each_release(version, tmp_path):
    source = tmp_path / "ATen"
    shutil.copytree(torchgen_dir(version) / "torchgen/packaged/ATen", source)
    (source / "native/native_functions.yaml").write_text(TEXT)
    project = Project(tmp_path, "\ufeff# glänzt\r\n" + TEXT.replace("\n", "\r\n"), version)
    with start_torchgen(version, source, tmp_path / "expected"):
        assert isinstance(await project.build(), Written)
    # The order of the tags is that of a set in 2.1.
    assert set(differing(project.out, tmp_path / "expected")) <= (
        {"core/enum_tag.h"} if version == "2.1" else set()
    )
    result = await project.build("mps", "xpu", "rocm", "autograd", "python-bindings")
    assert {"ops/glow_mps_dispatch.h", "autograd/python_variable_methods.cpp"} <= {*result.changed}
    assert b"shimmer" in contents(project.out)["autograd/TraceTypeEverything.cpp"]


@pytest.mark.parametrize(
    ("version", "flags"),
    [("2.7", []), ("2.11", ["--mtia"]), ("2.13", ["--mtia", "--headeronly-install-dir"])],
)
async def test_a_build_tree_is_laid_out_as_by_pytorchs_own_build(version, flags, tmp_path):
    source, expected = tmp_path / "ATen", tmp_path / "expected"
    text = TEXT.replace("MPS: glow_mps", "MTIA: glow_mtia") if flags else TEXT
    shutil.copytree(torchgen_dir(version) / "torchgen/packaged/ATen", source)
    (source / "native/native_functions.yaml").write_text(text)
    if "--headeronly-install-dir" in flags:
        flags = [*flags, expected / "torch/headeronly/core"]
    project = Project(tmp_path, text, version)
    with start_torchgen(version, source, expected / "aten/src/ATen", *flags):
        # What was built in torchgen's default layout must not stay behind.
        await project.build("mtia")
        (tmp_path / "build/aten/src").mkdir(parents=True)
        project.out = project.out.rename(tmp_path / "build/aten/src/ATen")
        await project.build("mtia")
    built = contents(tmp_path / "build")
    assert built == contents(expected)
    assert ("aten/src/ATen/ops/glow_mtia_dispatch.h" in built) == bool(flags)
    assert "up to date" in (await project.build("mtia")).reason


def checkout(tmp_path):
    root = copy_of_torchgen(tmp_path / "pytorch")
    for packaged, place in (("ATen", "aten/src/ATen"), ("autograd", "tools/autograd")):
        (root / place).parent.mkdir(parents=True)
        (root / "torchgen/packaged" / packaged).rename(root / place)
    (root / "tools/autograd/deprecated.yaml").write_text("[]\n")
    (root / "tools/autograd/derivatives.yaml").write_text(
        "- name: glow(Tensor self) -> Tensor\n  self: grad\n"
    )
    path = root / "aten/src/ATen/native/native_functions.yaml"
    return root, Project(tmp_path, TEXT, None, path)


async def test_a_checkout_is_left_alone_and_only_its_generators_run(tmp_path, monkeypatch):
    root, project = checkout(tmp_path)
    for name in ("yaml", "sitecustomize", "json", "typing_extensions", "tools/__init__"):
        (root / f"{name}.py").write_text(f"open({str(root / 'ran')!r}, 'w')\n")
    monkeypatch.chdir(root)
    monkeypatch.setenv("PYTHONPATH", f".:{root}:")
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    before = sorted(root.rglob("*")), contents(root)
    await project.build("autograd")
    assert b"GlowBackward" in contents(project.out)["autograd/Functions.h"]
    assert (sorted(root.rglob("*")), contents(root)) == before
    assert root / "tools/autograd/derivatives.yaml" in project.builder.inputs()


async def test_templates_and_the_generator_are_inputs_too(tmp_path):
    root, project = checkout(tmp_path)
    await project.builder.prepare(project.options)
    await project.build()
    with (root / "aten/src/ATen/templates/TensorBody.h").open("a") as template:
        template.write("// more\n")
    assert (await project.build()).changed == ("core/TensorBody.h",)
    with (root / "torchgen/gen.py").open("a") as generator:
        generator.write("def gen_declarations_yaml(**_): pass\n")
    assert (await project.build()).removed == ("Declarations.yaml",)
    await project.builder.close()


async def test_a_fault_in_the_derivatives_is_reported_there(tmp_path):
    root, project = checkout(tmp_path)
    derivatives = root / "tools/autograd/derivatives.yaml"
    text = derivatives.read_text() + "- name: gleam(Tensor self) -> Tensor\n  self: grad\n"
    derivatives.write_text(text)
    project.workspace.overrides = Settings(ignore=("DV011",))
    (found,) = (await project.build("autograd")).diagnostics[derivatives]
    assert text[found.span.start : found.span.end] == "name: gleam(Tensor self) -> Tensor"


async def test_a_checkouts_c_shim_headers_are_checked_as_in_its_own_build(tmp_path):
    root, project = checkout(tmp_path)
    header = root / "torch/csrc/inductor/aoti_torch/generated/c_shim_cpu.h"
    header.parent.mkdir(parents=True)
    header.write_text("// out of date\n")
    assert "C shim" in (await project.build()).message
    assert list(header.parent.iterdir()) == [header]
