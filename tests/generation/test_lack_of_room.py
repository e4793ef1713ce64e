"""A build that runs out of room says so, and harms neither its folder nor later builds."""

import marshal
import sys

from oplens.engine.build.builder import Written
from tests.cli.running import limited
from tests.generation.projects import EDITED, Project, contents
from tests.oracle.wheels import torchgen_dir


async def test_a_size_limit_is_named_and_leaves_no_harm(tmp_path, monkeypatch):
    project = Project(tmp_path)
    await project.build()
    before = contents(project.out)
    project.save(EDITED)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    words = ["build", project.path, "--torchgen", torchgen_dir("2.13"), "--out", project.out]
    result = limited(10_000, tmp_path, *words)
    assert result.returncode == 2
    assert "cannot write the generated files" in result.stderr
    assert "File too large" in result.stderr
    assert contents(project.out) == before
    if sys.platform == "linux":
        cached = list((tmp_path / "cache").rglob("*.pyc*"))
        assert cached
        assert all(marshal.loads(each.read_bytes()[16:]) for each in cached)


async def test_bytecode_that_was_cut_short_is_replaced(tmp_path, cache):
    project = Project(tmp_path)
    await project.build()
    cached = list((cache / "bytecode").rglob("torchgen/model.*.pyc"))
    assert cached
    for each in cached:
        each.write_bytes(each.read_bytes()[:1000])
    assert isinstance(await project.build(force=True), Written)
    assert sum(each.exists() for each in cached) < len(cached)
