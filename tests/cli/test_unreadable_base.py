"""A base that git cannot read must never pass for one without changes."""

import json
import re
import shlex
import shutil
import subprocess

import pytest

from oplens.engine.errors import GitError
from oplens.engine.workspace import git as engine_git
from oplens.engine.workspace.files import Files
from tests.cli.running import CLEAN, NATIVE, assert_refused, oplens, write
from tests.repositories import clone, commit, git

PATH = f"ops/{NATIVE}"
BREAKING = CLEAN.replace("self", "self, int level")


@pytest.fixture
def origin(tmp_path):
    """`feature` is checked out, and breaks an operator of `main`."""
    folder = tmp_path / "origin"
    commit(folder, {PATH: CLEAN})
    git(folder, "checkout", "-b", "feature")
    commit(folder, {PATH: BREAKING})
    return folder


def assert_both_refuse(folder, base, *phrases, **variables):
    for command in ("check", "diff"):
        done = oplens(folder, command, "--format=json", "--base", base, PATH, **variables)
        assert_refused(done, *phrases)
    return done.stderr


def follow_remedy(folder, message):
    git(folder, *shlex.split(re.search(r"run `git ([^`]*)`", message)[1]))


@pytest.mark.parametrize("omitted", ["blob:none", "tree:0"])
def test_partial_clone(origin, omitted):
    folder = clone(origin, f"--filter={omitted}")
    follow_remedy(folder, assert_both_refuse(folder, "origin/main", "partial clone"))
    assert oplens(folder, "diff", "--base", "origin/main", PATH).returncode == 1


def test_a_file_that_a_partial_clones_base_lacks_is_added(origin):
    folder = clone(origin, "--filter=blob:none")
    write(folder, {NATIVE: CLEAN})
    done = oplens(folder, "diff", "--format=json", "--base", "origin/main", NATIVE)
    assert [each["change"] for each in json.loads(done.stdout)] == ["added"]


def test_shallow_clone_without_the_branch(origin):
    assert_both_refuse(clone(origin, "--depth=1"), "origin/main...", "no commit", "fetch-depth")


def test_shallow_clone_without_a_merge_base(origin):
    folder = clone(origin, "--depth=1", "--no-single-branch")
    follow_remedy(folder, assert_both_refuse(folder, "origin/main...", "no merge base", "shallow"))
    assert oplens(folder, "diff", "--base", "origin/main...", PATH).returncode == 1


def test_another_owner(origin, tmp_path):
    variables = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1", "GIT_CONFIG_NOSYSTEM": "1"}
    variables["GIT_CONFIG_GLOBAL"] = str(tmp_path / "no-config")
    assert_both_refuse(origin, "main", "dubious ownership", "safe.directory", **variables)


def test_no_git(origin):
    assert_both_refuse(origin, "main", "install it", PATH=str(origin))


@pytest.mark.parametrize("base", ["main", "auto"])
def test_no_repository(tmp_path, base):
    write(tmp_path, {PATH: CLEAN})
    assert_both_refuse(tmp_path, base, "not in a git repository")


@pytest.mark.parametrize("name", ["main", "main:ops", f"main:{PATH}"])
def test_corrupt_object(origin, name):
    found = subprocess.check_output(["git", "-C", origin, "rev-parse", name], text=True).strip()
    stored = origin / ".git/objects" / found[:2] / found[2:]
    stored.unlink()
    stored.write_bytes(b"damaged")
    assert_both_refuse(origin, "main", "git fsck")


def test_timeout(origin, tmp_path, monkeypatch):
    write(tmp_path, {"bin/git": f"#!/bin/sh\nexec {shutil.which('sleep')} 30\n"})
    (tmp_path / "bin/git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(engine_git, "_TIMEOUT_SECONDS", 0.1)
    with pytest.raises(GitError, match="no answer within"):
        engine_git.text_at("main", origin / PATH, Files())


def test_every_format_fails(origin):
    folder = clone(origin, "--filter=blob:none")
    words = "--base=origin/main", PATH
    for name in ("text", "sarif", "github"):
        assert_refused(oplens(folder, "check", f"--format={name}", *words), "partial clone")
    assert_refused(oplens(folder, "diff", "--format=markdown", *words), "partial clone")
    done = oplens(folder, "check", "--format=lintrunner", *words)
    message = json.loads(done.stdout)
    assert (done.returncode, message["path"], message["severity"]) == (0, None, "error")


def test_a_dialect_that_compares_nothing_still_needs_its_base(origin):
    write(origin, {"tags.yaml": "- tag: bright\n  desc: Shines.\n"})
    assert_refused(oplens(origin, "check", "--base=nope", "tags.yaml"), "no commit `nope`")
