from pathlib import Path

from tests.cli.running import ERROR, NATIVE, assert_refused, findings, oplens, write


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
