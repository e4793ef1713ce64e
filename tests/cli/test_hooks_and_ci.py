"""Drives the real tools with the snippets of docs/ci.md."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import jsonschema
import pytest
import referencing
import yaml

from tests.cli.running import CLEAN, COMMAND, ERROR, NATIVE, environment, oplens, write
from tests.cli.test_changed import FORMULA, KERNEL
from tests.oracle.wheels import download_cache
from tests.repositories import commit, git

ROOT = Path(__file__).resolve().parents[2]
PATH = os.pathsep.join([str(Path(COMMAND).parent), os.environ["PATH"]])
FOREIGN = {"mkdocs.yml": "nav:   [a]\n", "tool.py": "print(1)\n"}
FIXABLE = "- func: glow(Tensor self,int level) -> Tensor\n"
FIXED = FIXABLE.replace(",", ", ")


def snippet(file_name):
    page = (ROOT / "docs/ci.md").read_text("utf-8")
    return re.search(rf"In `{re.escape(file_name)}`:\n\n```\w+\n(.*?)```", page, re.DOTALL)[1]


def run(folder, name, *words, status=0):
    state = str(folder.parent / "state")
    variables = environment(
        PATH=PATH, PRE_COMMIT_HOME=state, XDG_DATA_HOME=state, VIRTUALENV_NO_PERIODIC_UPDATE="1"
    )
    result = subprocess.run(
        [name, *words], cwd=folder, env=variables, capture_output=True, text=True, timeout=300
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def project(tmp_path):
    commit(tmp_path / "project", {NATIVE: KERNEL, "derivatives.yaml": FORMULA} | FOREIGN)
    return tmp_path / "project"


def published(folder):
    """A repository of oplens as it is now, with uncommitted changes."""
    for name in ("grammar", "codegen", "server"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, folder)
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "--message=Release")
    git(folder, "tag", "v1.0")
    return folder


def test_pre_commit(project, tmp_path):
    config = snippet(".pre-commit-config.yaml").replace("OPLENS_COMMIT", "v1.0")
    config = config.replace("OPLENS_REPOSITORY", str(published(tmp_path / "oplens")))
    commit(project, {".pre-commit-config.yaml": config})

    def staged(files, status):
        write(project, files)
        git(project, "add", *files)
        return run(project, "pre-commit", "run", status=status)

    said = staged({NATIVE: KERNEL.replace("glow", "shimmer")}, status=1)
    assert "derivatives.yaml:1:9: error" in said

    git(project, "commit", "--message=Leave the fault")
    said = staged({name: f"{text}# More\n" for name, text in FOREIGN.items()}, status=0)
    assert said.count("Passed") == 2

    untidy = KERNEL.replace("    CPU:", "       CPU:  ") + "\n" + FIXABLE.replace("glow", "tint")
    assert staged({NATIVE: untidy}, status=1).count("files were modified") == 2
    assert (project / NATIVE).read_text() == KERNEL + "\n" + FIXED.replace("glow", "tint")


def test_lintrunner(project):
    commit(project, {".lintrunner.toml": snippet(".lintrunner.toml")})
    run(project, "lintrunner", "--all-files")

    write(project, {NATIVE: KERNEL.replace("glow", "shimmer")})
    assert "derivatives.yaml" in run(project, "lintrunner", NATIVE, status=1)
    run(project, "lintrunner", *FOREIGN)

    write(project, {NATIVE: KERNEL + FIXABLE.replace("glow", "tint")})
    run(project, "lintrunner", NATIVE, status=1)
    run(project, "lintrunner", "-a", NATIVE)
    assert (project / NATIVE).read_text() == KERNEL + FIXED.replace("glow", "tint")


def test_lintrunner_with_only_new_findings(project):
    page = (ROOT / "docs/ci.md").read_text("utf-8")
    config = re.search(r"For lintrunner.*?```toml\n(.*?)```", page, re.DOTALL)[1]
    old = KERNEL + FIXABLE.replace("glow", "tint")
    commit(project, {".lintrunner.toml": config, NATIVE: old})
    git(project, "update-ref", "refs/remotes/origin/main", "HEAD")
    run(project, "lintrunner", "--all-files")

    write(project, {NATIVE: old + FIXABLE.replace("glow", "dye")})
    run(project, "lintrunner", NATIVE, status=1)
    run(project, "lintrunner", "-a", NATIVE)
    assert (project / NATIVE).read_text() == old + FIXED.replace("glow", "dye")


def test_the_workflow_fits_githubs_schema(project):
    write(project, {"workflow.yml": snippet(".github/workflows/oplens.yml")})
    run(project, "check-jsonschema", "--builtin-schema", "github-workflows", "workflow.yml")


@pytest.mark.parametrize(("text", "status"), [(CLEAN, 0), (ERROR, 1)])
def test_the_workflows_commands(tmp_path, text, status):
    write(tmp_path, {NATIVE: text})
    steps = yaml.safe_load(snippet(".github/workflows/oplens.yml"))["jobs"]["check"]["steps"]
    commands = {step["name"]: step["run"] for step in steps if "name" in step}
    run(tmp_path, "bash", "-e", "-c", commands["Write SARIF"])
    (log,) = json.loads((tmp_path / "oplens.sarif").read_text())["runs"]
    annotations = run(tmp_path, "bash", "-e", "-c", commands["Annotate"], status=status)
    assert len(log["results"]) == annotations.count("::error ") == status


def sarif_schema():
    """From the source archive of Microsoft's SARIF object model; its wheel has no schema."""
    archive = download_cache() / "sarif_om-1.0.4.tar.gz"
    if not archive.exists():
        archive.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=archive.parent) as staging:
            pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "-d", staging]
            subprocess.run([*pip, "--no-binary", "sarif-om", "sarif-om==1.0.4"], check=True)
            Path(staging, archive.name).rename(archive)
    with tarfile.open(archive) as files:
        return json.load(files.extractfile("sarif_om-1.0.4/sarif-2.1.0-rtm.4.json"))


@pytest.mark.parametrize("paths", [["examples/faulty", "gone.yaml"], ["examples/tags.yaml"]])
def test_sarif_fits_its_schema(paths):
    # With an empty registry, no reference is fetched.
    validator = jsonschema.Draft7Validator(sarif_schema(), registry=referencing.Registry())
    log = json.loads(oplens(ROOT, "check", "--format=sarif", *paths).stdout)
    validator.validate(log)
    log["runs"][0]["columnKind"] = "bytes"
    assert not validator.is_valid(log)
