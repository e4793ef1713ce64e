"""Whatever has happened to the files or to the cache, a run says what one without a cache says."""

import os
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from oplens.engine.workspace import cache
from oplens.engine.workspace.files import is_settled
from tests.cli.running import COMMAND, ERROR, environment, limited, oplens, write
from tests.repositories import commit, git

NATIVE, KERNEL = "aten/src/ATen/native/native_functions.yaml", "aten/src/ATen/native/Glow.cpp"
PROJECT = {
    NATIVE: "- func: glow(Tensor self, int level) -> Tensor\n  dispatch:\n    CPU: glow_cpu\n",
    KERNEL: "namespace at::native {\nTensor glow_cpu(const Tensor& self, int64_t level) {}\n}\n",
    "torch/lowering.py": "import torch\nlowered = torch.ops.aten.glow.default\n",
    "lamp/ops.cpp": (
        '#include "dim.h"\n'
        'TORCH_LIBRARY(lamp, m) { m.def("dim(Tensor x, int by) -> Tensor", &dim); }\n'
    ),
    "lamp/include/dim.h": "at::Tensor dim(const at::Tensor& x, int64_t by);\n",
    "lamp/fakes.py": 'import torch\n@torch.library.register_fake("lamp::dim")\ndef _(x, by): ...\n',
    "ci/jobs.yaml": "jobs: []".ljust(len(ERROR) - 1) + "\n",
    "out/ops.yaml": ERROR,
    ".gitignore": "out/\n",
    "oplens.toml": 'exclude = ["xy"]\n',
}
# None changes a file's size.
EDITS = [
    (NATIVE, "glow(", "glob("),
    (NATIVE, "glow_cpu", "glow_cpv"),
    (KERNEL, "int64_t", "int32_t"),
    (KERNEL, "at::native", "at::nativa"),
    ("torch/lowering.py", "default", "defualt"),
    ("lamp/ops.cpp", "dim(", "dam("),
    ("lamp/ops.cpp", "int by", "imt by"),
    ("lamp/include/dim.h", "int64_t by", "double  by"),
    ("lamp/fakes.py", "(x, by)", "(x    )"),
    ("ci/jobs.yaml", PROJECT["ci/jobs.yaml"], ERROR),
    (".gitignore", "out", "oat"),
    ("oplens.toml", "xy", "ci"),
]


class Project:
    def __init__(self, folder):
        self.root, self.cache = folder / "project", folder / "cache"
        commit(self.root, {name: text for name, text in PROJECT.items() if "out/" not in name})
        write(self.root, PROJECT)

    def check(self, *words):
        done = oplens(self.root, "check", *words, XDG_CACHE_HOME=str(self.cache))
        return done.returncode, done.stdout, done.stderr

    def warm(self):
        # Files that have only just changed are not kept.
        time.sleep(0.1)
        result = self.check()
        assert self.stored()
        return result

    def stored(self):
        return [path for path in self.cache.rglob("*") if path.is_file()]

    def toggle(self, name, old, new):
        """Leaves the file's size and time of modification as they were."""
        path = self.root / name
        text, before = path.read_text(), path.stat()
        path.write_text(text.replace(old, new) if old in text else text.replace(new, old))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.fixture
def project(tmp_path, monkeypatch):
    if not hasattr(os, "getuid") or os.uname().sysname == "Darwin":
        pytest.skip("needs XDG_CACHE_HOME")
    made = Project(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(made.cache))
    return made


def test_seeded_edits_that_keep_size_and_time(project):
    random, seen = Random(1), {project.warm()}
    for edit in random.sample(EDITS, len(EDITS)):
        project.toggle(*edit)
        result = project.warm() if random.random() < 0.5 else project.check()
        assert result == project.check("--no-cache"), edit
        seen.add(result)
    assert len(seen) > len(EDITS) // 2


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"lamp/include/dim.h": "Tensor dim(Tensor x, double by);"}, "CU040"),
        ({"lamp/dim.h": "Tensor dim(Tensor x, double by);"}, "CU040"),
        ({"lamp/ops.cpp": 'TORCH_LIBRARY(lamp, m) { m.def("dim(Tensor x) -> Tensor"); }'}, "CU020"),
    ],
    ids=["a header changes", "a nearer header appears", "the schema changes"],
)
def test_code_that_was_quiet_is_checked_again(project, files, code):
    assert code not in project.warm()[1]
    write(project.root, files)
    assert code in project.check()[1]


def test_a_quiet_file_still_counts_where_its_aten_names_cannot_be_checked(project):
    shutil.rmtree(project.root / "aten")
    write(project.root, {"lamp/fakes.py": PROJECT["lamp/fakes.py"] + "torch.ops.aten.glow(x)\n"})
    assert project.warm() == project.check() == project.check("--no-cache")


def test_a_file_that_changes_within_the_tick_of_its_reading_is_not_kept():
    second = 10**9
    fine, coarse = (5 * second + 7, 5 * second + 7, 1, 1), (5 * second, 5 * second, 1, 1)
    assert not is_settled(fine, 5 * second + 10**7)
    assert is_settled(fine, 6 * second)
    assert not is_settled(coarse, 6 * second)


def test_branches_that_add_move_and_change_files(project):
    on_main = project.warm()
    git(project.root, "switch", "--create", "other")
    git(project.root, "mv", KERNEL, "lamp/Glow.cpp")
    commit(project.root, {"torch/new/more.py": "torch.ops.aten.glow.outt\n", "ci/ops.yaml": ERROR})
    on_other = project.warm()
    assert on_main != on_other == project.check("--no-cache")
    for branch, expected in [("main", on_main), ("other", on_other)]:
        git(project.root, "switch", branch)
        assert project.check() == expected


def test_runs_at_once(project):
    project.toggle(*EDITS[2])
    time.sleep(0.1)
    with ThreadPoolExecutor() as pool:
        results = set(pool.map(lambda _: project.check(), range(3)))
    assert results == {project.check()} == {project.check("--no-cache")}


def test_a_damaged_cache(project):
    project.toggle(*EDITS[2])
    expected, random = project.warm(), Random(1)
    for damage in (
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"glow", b"glob"),
        lambda data: random.randbytes(len(data)),
    ):
        for path in project.stored():
            path.write_bytes(damage(path.read_bytes()))
        assert project.check() == expected


def test_a_cache_that_cannot_be_written(project):
    expected = project.warm()
    for path in project.stored():
        path.unlink()
        path.mkdir()
    assert project.check() == expected
    shutil.rmtree(project.cache)
    project.cache.write_text("A file, where a folder should be.")
    assert project.check() == expected


def test_a_full_disk(project):
    expected = project.check("--no-cache")
    time.sleep(0.1)
    done = limited(16, project.root, "check")
    assert (done.returncode, done.stdout, done.stderr) == expected
    assert not project.stored()


def test_no_cache_writes_none(project):
    time.sleep(0.1)
    project.check("--no-cache")
    assert not project.stored()


def test_a_cache_inside_the_repository_is_not_used(project):
    project.cache = project.root / "cache"
    time.sleep(0.1)
    project.check()
    assert not project.stored()


def test_what_another_build_wrote_is_missing(tmp_path, monkeypatch):
    store = cache.Cache(tmp_path)
    store.store([1], "key")
    assert store.load("key") == [1]
    monkeypatch.setattr(cache, "_build", lambda: 0)
    assert store.load("key") is None


def test_a_parser_that_is_installed_later_outdates_the_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_PARSERS", ("glow_parser",))
    monkeypatch.setattr(cache, "_build", cache._build.__wrapped__)
    store = cache.Cache(tmp_path / "cache")
    store.store([1], "key")
    assert store.load("key") == [1]
    (tmp_path / "glow_parser.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    assert store.load("key") is None


def test_the_values_that_went_unused_make_room(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 350_000)
    store = cache.Cache(tmp_path)
    for key in "abcde":
        store.store(bytes(100_000), key)
        time.sleep(0.02)
        assert store.load("a")
        time.sleep(0.02)
    assert [key for key in "abcde" if store.load(key)] == ["a", "d", "e"]


def test_a_slow_run_shows_progress_on_a_terminal(project):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": theirs}
    command, variables = [COMMAND, "check", "-"], environment(TERM="xterm")
    with subprocess.Popen(command, cwd=project.root, env=variables, **streams) as run:
        os.close(theirs)
        # It waits for its input for as long as we do.
        assert b"Looking for files" in os.read(ours, 200)
        run.communicate(ERROR.encode(), timeout=60)
    assert b"\r\x1b[KFound 1 error" in os.read(ours, 65536)
    os.close(ours)
