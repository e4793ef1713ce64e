"""`check --base REF --only-new`, in real repositories."""

import json

import pytest

from tests.cli.running import CLEAN, ERROR, NATIVE, WARNING, assert_refused, findings, oplens, write
from tests.cli.test_changed import FORMULA, KERNEL
from tests.repositories import clone, commit, git

ONLY_NEW = "--base=HEAD", "--only-new"
OLD = ERROR.replace("glow", "flicker")
OTHER = WARNING.replace("glow", "shimmer")
# A kernel is missed only where the sources define nearly all the others.
LAMPS = [f"lamp{number}" for number in range(40)]
DEFINED = "".join(KERNEL.replace("glow", name) for name in LAMPS)


def defining(*names):
    kernels = "".join(f"Tensor {name}_cpu(const Tensor& self) {{}}\n" for name in names)
    return f"namespace at::native {{\n{kernels}}}\n"


SOURCES = {
    "Glow.cpp": defining("glow"),
    "Other.cpp": defining(*LAMPS),
}
LOST_KERNEL = KERNEL.replace("glow", "tint") + DEFINED


def new(folder, *words):
    return [(each["path"], each["line"]) for each in findings(folder, *ONLY_NEW, *words)]


def test_it_needs_a_base(tmp_path):
    assert_refused(oplens(tmp_path, "check", "--only-new"), "--only-new needs", "--base")


def test_old_findings_are_counted_and_fail_nothing(tmp_path):
    commit(tmp_path, {NATIVE: OLD + OTHER})
    edited = f"# Moved.\n{OTHER}  variants: function\n\n{OLD}"
    write(tmp_path, {NATIVE: edited.replace("\n", "\r\n")})
    done = oplens(tmp_path, "check", "--strict", *ONLY_NEW)
    assert (done.returncode, done.stdout) == (0, "")
    assert done.stderr == "Found no problems in 1 file. Left out 2 older findings.\n"


@pytest.mark.parametrize("name", ["text", "json", "sarif", "github", "lintrunner"])
def test_every_format(tmp_path, name):
    commit(tmp_path, {NATIVE: OLD})
    write(tmp_path, {NATIVE: OLD + CLEAN.replace("Tensor self", "Tenser self")})
    done = oplens(tmp_path, "check", f"--format={name}", *ONLY_NEW)
    assert "`Tenser`" in done.stdout and "`Tensr`" not in done.stdout
    assert done.returncode == (name != "lintrunner")


@pytest.mark.parametrize(
    ("before", "after", "lines"),
    [
        pytest.param(OLD, ERROR + OLD, [1], id="a second copy"),
        pytest.param(OLD + CLEAN, OLD.replace("Tensr", "Tensor") + ERROR, [2], id="one for one"),
        pytest.param(CLEAN + KERNEL, KERNEL + CLEAN, [], id="a repeated operator, reordered"),
        pytest.param(CLEAN + CLEAN, CLEAN * 3, [3], id="a third of an operator"),
    ],
)
def test_like_findings(tmp_path, before, after, lines):
    commit(tmp_path, {NATIVE: before})
    write(tmp_path, {NATIVE: after})
    assert [line for _, line in new(tmp_path, "--ignore=NF701")] == lines


def test_a_message_that_quotes_a_line(tmp_path):
    broken = "from facto.inputgen.specs.model import Spec\nSpecDB = [Spec(op='glow.default)]\n"
    commit(tmp_path, {"db.py": broken})
    write(tmp_path, {"db.py": f"\n\n{broken}"})
    assert "line 4" in findings(tmp_path, "db.py")[0]["message"]
    assert new(tmp_path, "db.py") == []


def test_a_moved_folder_keeps_its_findings_but_a_copy_does_not(tmp_path):
    files = {NATIVE: KERNEL + OLD + LOST_KERNEL} | SOURCES
    commit(tmp_path, {f"a/{name}": text for name, text in files.items()})
    write(tmp_path, {f"b/{name}": text for name, text in files.items()})
    assert new(tmp_path) == [(f"b/{NATIVE}", 4), (f"b/{NATIVE}", 7)]
    (tmp_path / "a").rename(tmp_path / "c")
    assert len(new(tmp_path)) == 2
    assert new(tmp_path, "c") == []


@pytest.mark.parametrize(
    ("extra", "change", "place"),
    [
        ({"derivatives.yaml": FORMULA}, {"Glow.cpp": None}, (NATIVE, 3)),
        ({}, {"Glow.cpp": "int dim() { return 0; }"}, (NATIVE, 3)),
        ({"derivatives.yaml": FORMULA}, {NATIVE: LOST_KERNEL}, ("derivatives.yaml", 1)),
        (
            {
                NATIVE: f"{KERNEL}  tags: bright\n{LOST_KERNEL}",
                "tags.yaml": "- tag: bright\n  desc: A\n",
            },
            {"tags.yaml": "- tag: dull\n  desc: A\n"},
            (NATIVE, 4),
        ),
        (
            {NATIVE: ERROR + LOST_KERNEL, "oplens.toml": 'select = ["NF611"]'},
            {"oplens.toml": None},
            (NATIVE, 1),
        ),
        ({NATIVE: ERROR, "oplens.toml": 'exclude = ["*.yaml"]'}, {"oplens.toml": ""}, (NATIVE, 1)),
    ],
)
def test_a_change_to_another_file(tmp_path, extra, change, place):
    commit(tmp_path, {NATIVE: KERNEL + LOST_KERNEL} | SOURCES | extra)
    for name, text in change.items():
        (tmp_path / name).unlink()
        write(tmp_path, {} if text is None else {name: text})
    words = ["--ignore=NF702"]
    assert new(tmp_path, *words) == new(tmp_path, *words, "--changed", *change) == [place]


def test_a_change_to_torchgen(tmp_path):
    def model(*keys):
        members = "".join(f"    {key} = auto()\n" for key in keys)
        listed = ", ".join(f"DispatchKey.{key}" for key in keys)
        return {
            "torchgen/model.py": f"class DispatchKey(Enum):\n{members}dispatch_keys = [{listed}]\n"
        }

    files = {NATIVE: KERNEL.replace("CPU", "Lamp") + OLD, "torchgen/gen_backend_stubs.py": ""}
    commit(tmp_path, files | model("CPU", "Lamp"))
    write(tmp_path, model("CPU"))
    assert new(tmp_path) == [(NATIVE, 3)]


def test_untracked_files_are_new_and_ignored_ones_are_not(tmp_path):
    commit(tmp_path, {NATIVE: KERNEL + DEFINED, ".gitignore": "Other.cpp"})
    write(tmp_path, {"Other.cpp": SOURCES["Other.cpp"]})
    assert new(tmp_path) == []
    write(tmp_path, {".gitignore": ""})
    assert new(tmp_path) == [(NATIVE, 3)]


def test_a_link_that_now_leads_elsewhere(tmp_path):
    commit(tmp_path, {"one.txt": OLD, "two.txt": OLD + ERROR})
    (tmp_path / NATIVE).symlink_to("one.txt")
    git(tmp_path, "add", NATIVE)
    git(tmp_path, "commit", "--message=Link")
    (tmp_path / NATIVE).unlink()
    (tmp_path / NATIVE).symlink_to("two.txt")
    assert new(tmp_path) == [(NATIVE, 2)]


def test_a_submodule_that_has_moved_on(tmp_path):
    commit(tmp_path / "kernels", SOURCES)
    commit(tmp_path, {NATIVE: KERNEL + LOST_KERNEL})
    git(tmp_path, "add", "kernels")
    git(tmp_path, "commit", "--message=Pin")
    commit(tmp_path / "kernels", {"Glow.cpp": ""})
    assert new(tmp_path) == [(NATIVE, 3)]


def test_other_dialects(tmp_path):
    def files(*names):
        paddle = "- op : {}\n  args : (Tensr x)\n  output : Tensor\n"
        paddle += "  infer_meta :\n    func : A\n  kernel :\n    func : a\n"
        kernels = "- op: {}.out\n  kernels:\n    - arg_meta: null\n      kernel_name: lamp::a\n"
        return {
            NATIVE: CLEAN,
            "phi/ops.yaml": "".join(map(paddle.format, names)),
            "functions.yaml": "".join(map(kernels.format, names)),
            "lamp.yaml": "backend: XLA\ncpp_namespace: lamp\nsupported:\n"
            + "".join(f"  - {name}\n" for name in names),
        }

    commit(tmp_path, files("flicker"))
    write(tmp_path, files("shimmer", "flicker"))
    assert set(new(tmp_path)) == {("phi/ops.yaml", 2), ("functions.yaml", 1), ("lamp.yaml", 4)}


def test_only_new_findings_are_fixed(tmp_path):
    old = "- func: glow(Tensor self,int level) -> Tensor\n"
    added = old.replace("glow", "tint")
    commit(tmp_path, {NATIVE: old})
    write(tmp_path, {NATIVE: added + old})
    fixed = added.replace(",", ", ") + old
    patch = json.loads(oplens(tmp_path, "check", "--format=lintrunner", *ONLY_NEW).stdout)
    assert patch["replacement"] == fixed
    assert oplens(tmp_path, "check", "--fix", *ONLY_NEW).returncode == 0
    assert (tmp_path / NATIVE).read_text() == fixed


def test_standard_input(tmp_path):
    commit(tmp_path, {NATIVE: OLD})
    found = findings(tmp_path, *ONLY_NEW, "--stdin-filename", NATIVE, stdin=ERROR + OLD)
    assert [each["line"] for each in found] == [1]


def test_a_neighbour_that_git_cannot_read_is_no_excuse(tmp_path):
    commit(tmp_path / "origin", {NATIVE: KERNEL + DEFINED} | SOURCES)
    commit(tmp_path / "origin", {"Glow.cpp": ""})
    folder = clone(tmp_path / "origin", "--filter=blob:none")
    assert_refused(oplens(folder, "check", "--base=HEAD~", "--only-new"), "partial clone")


def test_the_repository_is_left_as_it_was(tmp_path):
    commit(tmp_path, {NATIVE: KERNEL + OLD + DEFINED} | SOURCES)
    write(tmp_path, SOURCES | {"Glow.cpp": ""})

    def state():
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}

    before = state()
    assert new(tmp_path) == [(NATIVE, 3)]
    assert state() == before
