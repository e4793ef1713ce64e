"""Spaces, non-ASCII letters and symbolic links, in the paths of files that rest on each other."""

import pytest

from tests.cli.running import ERROR, NATIVE, findings, oplens, write
from tests.related_files import RELATED, write_related

REAL = "réal 光 ops"


@pytest.fixture
def real(tmp_path):
    return write_related(tmp_path / REAL)


def reported(folder, *words):
    return [(each["path"], each["code"]) for each in findings(folder, *words)]


@pytest.mark.parametrize("way", [REAL, "link", "link/../link", f"link/{NATIVE}"])
def test_a_folder_and_a_link_to_it(tmp_path, real, way):
    (tmp_path / "link").symlink_to(REAL)
    assert reported(tmp_path, way) == []
    write(real, {"tags.yaml": RELATED["tags.yaml"].replace("shiny", "dull")})
    ((path, _),) = reported(tmp_path, way)
    assert path == (way if way.endswith(NATIVE) else f"{way}/{NATIVE}")


@pytest.mark.parametrize("name", RELATED)
def test_one_file_of_the_folder_is_a_link(tmp_path, real, name):
    (real / name).symlink_to((real / name).rename(tmp_path / "kept.txt"))
    assert oplens(real, "check").stderr == f"Found no problems in {len(RELATED)} files.\n"


@pytest.mark.parametrize("name", RELATED)
def test_a_link_on_its_own_rests_on_the_neighbours_of_its_target(tmp_path, real, name):
    (tmp_path / name).symlink_to(real / name)
    assert reported(tmp_path, name) == []
    write(real, {NATIVE: RELATED[NATIVE].replace("shiny", "shinny").replace("glow", "glows")})
    assert bool(reported(tmp_path, name)) == (name != "tags.yaml")


def test_the_neighbours_of_a_link_come_first(tmp_path, real):
    (tmp_path / NATIVE).symlink_to(real / NATIVE)
    write(tmp_path, {"tags.yaml": RELATED["tags.yaml"].replace("shiny", "dull")})
    assert len(reported(tmp_path, NATIVE)) == 1


def test_a_search_prefers_a_file_to_a_link_to_it(tmp_path):
    write(tmp_path, {f"ops/{NATIVE}": ERROR})
    (tmp_path / "alias.yaml").symlink_to(f"ops/{NATIVE}")
    assert [path for path, _ in reported(tmp_path)] == [f"ops/{NATIVE}"]


@pytest.mark.parametrize("target", ["gone.yaml", "tags.yaml"], ids=["dangling", "loop"])
def test_a_broken_link_counts_as_a_missing_file(real, target):
    (real / "tags.yaml").unlink()
    missing = reported(real)
    (real / "tags.yaml").symlink_to(target)
    assert reported(real) == missing != []


def test_the_locale_need_not_be_utf8(tmp_path, real):
    write(real, {NATIVE: f"# 光\n{ERROR}"})
    variables = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = oplens(tmp_path, "check", f"{REAL}/{NATIVE}", **variables)
    assert (result.returncode, f"{NATIVE}:2:14: error" in result.stdout) == (1, True)
