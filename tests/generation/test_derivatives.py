"""Errors in or against derivatives.yaml stop just the builds that read it."""

from oplens.engine.build.builder import Skipped, Written
from oplens.engine.workspace.settings import Settings
from tests.generation.projects import TEXT
from tests.generation.test_output import checkout


async def test_only_a_build_that_reads_the_derivatives_is_skipped(tmp_path):
    root, project = checkout(tmp_path)
    project.save(TEXT + "- func: glow_(Tensor(a!) self) -> Tensor(a!)\n")
    assert "takes the derivative of `glow`" in (await project.build("python-bindings")).reason
    project.save(TEXT.replace("glow(Tensor self)", "glow(Tensor self, int level=1)"))
    skipped = await project.build("autograd")
    assert isinstance(skipped, Skipped)
    assert skipped.reason.startswith("derivatives.yaml has an error on line 1")
    assert isinstance(await project.build(), Written)
    project.workspace.overrides = Settings(ignore=("DV012",))
    assert list((await project.build("autograd")).diagnostics) == [
        root / "tools/autograd/derivatives.yaml"
    ]
