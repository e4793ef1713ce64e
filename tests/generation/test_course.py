"""What is built when, and what is said about it."""

import json
import subprocess
import sys

import pytest

from oplens.engine.build.builder import BuildOptions, Failed, Skipped, Written
from oplens.engine.errors import UserError
from oplens_grammar.text import Buffer
from tests.generation.projects import EDITED, SHIMMER, TEXT, Project, contents, copy_of_torchgen


async def test_a_save_gives_the_changed_headers_first(tmp_path):
    project = Project(tmp_path)
    await project.builder.prepare(project.options)
    await project.build()
    untouched = (project.out / "ops/glow.h").stat()
    project.save(EDITED)
    result = await project.build()
    (early,) = project.slices
    assert early.operators == ("shimmer",)
    assert "ops/shimmer.h" in early.changed
    assert all(name.startswith("ops/shimmer") for name in early.changed)
    assert set(early.changed) < set(result.changed)
    assert result.wide == ()
    assert (project.out / "ops/glow.h").stat().st_mtime_ns == untouched.st_mtime_ns
    project.save(EDITED.replace("glow(Tensor self)", "glow(Tensor self, bool dim=False)"))
    assert "core/TensorBody.h" in (await project.build()).wide
    await project.builder.close()


async def test_nothing_is_built_until_the_meaning_or_the_output_changes(tmp_path):
    await Project(tmp_path).build()
    project = Project(tmp_path, "# note\n" + TEXT.replace("glow_cpu", "'glow_cpu'"))
    project.workspace.files.open[project.path] = Buffer("- unsaved: [")
    assert await project.build() == Skipped("the generated files are up to date", False)
    assert (await project.build(force=True)).changed == ()
    (project.out / "ops/glow.h").unlink()
    assert (await project.build()).changed == ("ops/glow.h",)


async def test_errors_stop_the_build(tmp_path):
    project = Project(tmp_path, TEXT.replace("int times", "itn times"))
    result = await project.build()
    assert result.has_errors
    assert "an error on line 7" in result.reason
    assert not project.out.exists()


async def test_only_gives_the_same_headers_and_no_others(tmp_path):
    project = Project(tmp_path)
    await project.build(only=["aten::shimmer"])
    early = contents(project.out)
    assert project.builder.files_of("shimmer", project.options)[0] == project.out / "ops/shimmer.h"
    await project.build()
    assert early == {n: data for n, data in contents(project.out).items() if "shimmer" in n}
    with pytest.raises(UserError, match="did you mean `shimmer`"):
        await project.build(only=["shimer"])


async def test_only_our_own_files_are_removed(tmp_path):
    project = Project(tmp_path)
    await project.build()
    kept = [project.out / "ops/shimmer_notes.h", tmp_path / "outside.h", tmp_path / "linked/a.h"]
    for path in kept:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    (project.out / "link").symlink_to(tmp_path / "linked")
    manifest = json.loads((project.out / ".oplens-manifest").read_text())
    manifest["owned"] += ["../outside.h", str(kept[1]), "link/a.h", "ops", "", "\0", 7]
    (project.out / ".oplens-manifest").write_text(json.dumps(manifest))
    project.save(TEXT.replace(SHIMMER, ""))
    result = await project.build()
    assert "ops/shimmer.h" in result.removed
    assert list(project.out.glob("ops/shimmer*")) == kept[:1]
    assert all(path.exists() for path in kept)


def test_each_file_has_a_cache_folder_of_its_own(tmp_path):
    one, other = (Project(tmp_path / name).builder.folder(BuildOptions()) for name in "ab")
    assert one != other
    assert tmp_path not in one.parents


@pytest.mark.parametrize(
    "patch",
    [
        "[1 / 0 for f in native_functions if 'sparkc' in str(f.func)]",
        "[*map(with_native_function(lambda f: 'sparkc' in str(f.func) and 1/0), native_functions)]",
    ],
    ids=["narrowed", "named"],
)
async def test_a_failure_lands_on_its_entry(patch, tmp_path):
    project = Project(tmp_path, torchgen=copy_of_torchgen(tmp_path / "patched", patch))
    result = await project.build()
    (found,) = result.diagnostics[project.path]
    assert TEXT[found.span.start : found.span.end] == "sparkc(Tensor self) -> Tensor"
    assert found.rule.name == "generator-failure"
    assert "ZeroDivisionError: division by zero (gen.py:" in found.message
    assert contents(project.out) == {}


async def test_no_entry_is_blamed_for_a_broken_generator(tmp_path):
    project = Project(tmp_path, torchgen=copy_of_torchgen(tmp_path / "patched", "1 / 0"))
    result = await project.build()
    assert isinstance(result, Failed)
    assert result.diagnostics == {}


async def test_what_is_missing_is_named(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    python = tmp_path / "bare/bin/python"
    with pytest.raises(UserError, match=r"no torchgen found.*bare.*--torchgen"):
        await Project(tmp_path, version=None, python=python).build()
    with pytest.raises(UserError, match=r"needs PyYAML and typing_extensions.*--python"):
        await Project(tmp_path, python=python).build()
    with pytest.raises(UserError, match=r"cannot run torchgen with .*absent.*--python"):
        await Project(tmp_path, python=tmp_path / "absent").build()


async def test_an_output_folder_that_is_a_file(tmp_path):
    project = Project(tmp_path)
    project.out.write_text("")
    with pytest.raises(UserError, match="cannot write the generated files"):
        await project.build()
    project.out.unlink()
    assert isinstance(await project.build(), Written)
