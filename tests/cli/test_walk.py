import subprocess
from itertools import product
from pathlib import Path
from random import Random

import pytest

from tests.cli.running import ERROR, NATIVE, assert_refused, findings, oplens, write
from tests.repositories import git


def checked(folder, *words):
    return [Path(each["path"]).as_posix() for each in findings(folder, *words)]


def test_unrelated_files_are_passed_over(tmp_path):
    files = {
        "ci.yml": "jobs: [\n",
        "latin.yaml": "name: café\n".encode("latin-1"),
        "binary.yaml": bytes(range(256)),
        "notes.txt": ERROR,
        ".hidden/ops.yaml": ERROR,
        "é b/ops.yml": ERROR,
    }
    write(tmp_path, files)
    assert checked(tmp_path) == checked(tmp_path, "--dialect", "aten") == ["é b/ops.yml"]


def test_an_undecodable_file_of_ours_is_not_passed_over(tmp_path):
    write(tmp_path, {"ops.yaml": ERROR.encode("utf-16")})
    assert_refused(oplens(tmp_path, "check"), "ops.yaml", "UTF-8")


def test_nested_gitignore_files(tmp_path):
    names = ["build/a.yaml", "top.yaml", "src/top.yaml", "src/a.gen.yaml", "src/kept.gen.yaml"]
    write(tmp_path, dict.fromkeys(names, ERROR))
    write(tmp_path, {".gitignore": "\ufeffbuild/\r\n!\r\n/top.yaml\r\n*.gen.yaml"})
    write(tmp_path, {"src/.gitignore": "!kept.gen.yaml\n"})
    assert checked(tmp_path) == ["src/kept.gen.yaml", "src/top.yaml"]
    assert checked(tmp_path / "src") == ["kept.gen.yaml", "top.yaml"]
    assert checked(tmp_path, "build", "top.yaml") == ["build/a.yaml", "top.yaml"]


@pytest.mark.parametrize("seed", range(4))
def test_a_walk_leaves_out_what_git_does(tmp_path, seed):
    random, folders = Random(seed), ("", "gen/", "a b/", "gen/lib/", "lib/", "lib/gen/")
    names = ("a.yaml", "ab.yaml", "b.yml", "gen.yaml", "a b.yaml")
    write(tmp_path, dict.fromkeys(map("".join, product(folders, names)), ERROR))
    starts = ("", "", "/", "**/", "*/", "gen/", "/lib/", "a\\ b/", "g[e]n/", "l?b/", "gen/**/")
    ends = (*names, "*.yml", "a*", "?.yaml", "[ab].y*ml", "lib/", "gen", "*b.yaml  ", "*.ya[m]l")
    lines = [random.choice(starts) + random.choice(ends) for _ in range(6)]
    write(tmp_path, {".gitignore": "\n".join([*lines, "!ab.yaml"])})
    git(tmp_path, "init")
    command = ["git", "ls-files", "-z", "--others", "--exclude-per-directory=.gitignore", "*ml"]
    kept = subprocess.check_output(command, cwd=tmp_path, text=True).split("\0")[:-1]
    assert sorted(checked(tmp_path)) == sorted(kept)


def test_a_gitignore_outside_the_repository_does_not_count(tmp_path):
    write(tmp_path, {".gitignore": "*.yaml", "repo/.git/HEAD": "", "repo/src/ops.yaml": ERROR})
    assert checked(tmp_path / "repo/src") == ["ops.yaml"]


def test_exclude(tmp_path):
    write(tmp_path, dict.fromkeys(["vendor/ops.yaml", "src/vendor/ops.yaml"], ERROR))
    write(tmp_path, {"pyproject.toml": '[tool.oplens]\nexclude = ["./vendor"]'})
    assert checked(tmp_path) == ["src/vendor/ops.yaml"]
    assert checked(tmp_path, "vendor") == ["vendor/ops.yaml"]


def test_links_neither_loop_nor_repeat_a_file(tmp_path):
    write(tmp_path, {NATIVE: ERROR})
    for name, target in {"loop": ".", "same.yaml": NATIVE, "self.yaml": "self.yaml"}.items():
        (tmp_path / name).symlink_to(target)
    assert checked(tmp_path, ".", NATIVE) == [NATIVE]


def test_a_folder_with_nothing_of_ours_says_so(tmp_path):
    result = oplens(tmp_path, "check", "--format", "json")
    assert (result.returncode, result.stdout) == (0, "[]\n")
    assert "no operator YAML" in result.stderr


def test_a_list_of_paths(tmp_path):
    write(tmp_path, {"a b.yaml": ERROR, "c.yaml": ERROR, "list": "a b.yaml\r\n\r\n", "none": ""})
    assert checked(tmp_path, "@list") == ["a b.yaml"]
    assert checked(tmp_path, "@none") == []


def test_named_code_with_nothing_to_check_gets_no_word(tmp_path):
    write(tmp_path, {"plain.py": "print(1)\n", "plain.cpp": "int main() {}\n", NATIVE: ERROR})
    assert checked(tmp_path, "plain.py", "plain.cpp") == []
    assert checked(tmp_path, "plain.py", NATIVE) == [NATIVE]
