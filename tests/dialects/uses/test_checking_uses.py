"""`oplens check` on Python and C++ that names ATen operators."""

import json

import pytest

from tests.cli.running import assert_refused, findings, oplens, write
from tests.repositories import commit

NATIVE = "aten/src/ATen/native/native_functions.yaml"
OPERATORS = """\
- func: glow(Tensor self) -> Tensor
  dispatch:
    CompositeExplicitAutograd: glow
  autogen: glow.out
- func: shimmer.Tensor(Tensor self, Tensor other) -> Tensor
- func: shimmer.Scalar(Tensor self, Scalar other) -> Tensor
- func: flare2d(Tensor self) -> Tensor
"""
CLEAN = (
    "a = torch.ops.aten.glow.default\nb = torch.ops.aten.glow.out\ntorch.ops.aten.shimmer(a, b)\n"
)
FAULTY = "a = torch.ops.aten.glwo.default\nb = torch.ops.aten.glow.defualt\n"
MENDED = "a = torch.ops.aten.glow.default\nb = torch.ops.aten.glow.default\n"


def registrations(*lines):
    return "TORCH_LIBRARY_IMPL(aten, CPU, m) {\n" + "".join(f"  {each}\n" for each in lines) + "}\n"


def found_in(folder, *words, stdin=""):
    found = findings(folder, "--select", "AU", *words, stdin=stdin)
    return [(each["path"], each["line"], each["code"]) for each in found]


@pytest.fixture
def root(tmp_path):
    write(tmp_path, {NATIVE: OPERATORS})
    return tmp_path


def test_a_project_that_patches_the_yaml_has_its_own_operators(root):
    code = {"a.py": "torch.ops.aten.halo.out\ntorch.ops.aten.hlao\n"}
    write(root, code | {"b.cpp": "#include <ATen/ops/halo_native.h>\n"})
    assert len(found_in(root)) == 3
    write(root, {"lamp.patch": f"+++ b/{NATIVE}\n+- func: halo(Tensor self) -> Tensor\n"})
    assert found_in(root) == [("a.py", 2, "AU001")]


def test_a_macro_that_pastes_name_and_overload_takes_them_as_one_word(root):
    lines = (
        "auto a = ATEN_OP(glow_out)::call;",
        "auto b = ATEN_FN(shimmer_Tensor);",
        "auto c = ATEN_FN(glow_otu);",
        'auto d = dispatcher.findSchemaOrThrow("aten::glow_out", "");',
    )
    write(root, {"a.cpp": "\n".join(lines)})
    assert found_in(root) == [("a.cpp", 3, "AU001"), ("a.cpp", 4, "AU001")]


def test_a_walk_reads_python_and_cpp_to_their_ends(root):
    cpp = registrations(
        'm.impl("glow", f);', 'm.impl("shimmer", f);', 'm.impl("shimer.Tensor", f);'
    )
    write(root, {"a.py": "pass\n" * 9000 + FAULTY, "b.py": CLEAN, "c.cpp": cpp, "d.py": "aten = 1"})
    assert found_in(root) == [
        ("a.py", 9001, "AU001"),
        ("a.py", 9002, "AU002"),
        ("c.cpp", 3, "AU002"),
        ("c.cpp", 4, "AU001"),
    ]
    result = oplens(root, "check", "--select", "AU")
    assert result.returncode == 0
    assert "4 warnings in 4 files" in result.stderr
    assert "no problems in 1 file." in oplens(root, "check", "--select", "YL").stderr


@pytest.mark.parametrize(
    ("use", "message"),
    [
        ("glow.defualt", "`glow` has no overload `defualt`; did you mean `glow.default`?"),
        ("shimmer.tensor", "`shimmer` has no overload `tensor`; did you mean `shimmer.Tensor`?"),
        (
            "shimmer.default",
            "`shimmer` has no default overload; did you mean `shimmer.Tensor` or `shimmer.Scalar`?",
        ),
        ("shimer", "no operator `shimer` in native_functions.yaml; did you mean `shimmer`?"),
        ("quux.out", "no operator `quux` in native_functions.yaml"),
    ],
)
def test_messages_for_standard_input(root, use, message):
    (found,) = findings(root, "--stdin-filename", "a.py", stdin=f"torch.ops.aten.{use}\n")
    assert found["message"] == message


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_fixes_are_unsafe_and_keep_all_other_bytes(root, mark):
    def saved(text):
        return mark + text.replace("\n", "\r\n").encode("latin-1")

    guesses = "torch.ops.aten.flare3d\ntorch.ops.aten.glow_\ntorch.ops.aten.shimmer.default\n"
    cpp = registrations("// \xe9", 'm.impl("glwo", f);', 'm.impl("shimmer.Tensro", f);')
    write(root, {"a.py": saved(FAULTY * 60 + guesses), "b.cpp": saved(cpp)})
    oplens(root, "check", "--fix")
    assert (root / "b.cpp").read_bytes() == saved(cpp)
    assert "Fixed 122 problems" in oplens(root, "check", "--fix", "--unsafe-fixes").stderr
    assert (root / "a.py").read_bytes() == saved(MENDED * 60 + guesses)
    mended = cpp.replace("glwo", "glow").replace("Tensro", "Tensor")
    assert (root / "b.cpp").read_bytes() == saved(mended)


def test_ignore_comments_in_both_languages(root):
    python = """\
torch.ops.aten.glwo  # oplens: ignore[AU001]
# oplens: ignore[AU001]
torch.ops.aten.glwo
torch.ops.aten.glwo("# oplens: ignore[AU001]")
"""
    cpp = registrations(
        'm.impl("glwo", f);  // oplens: ignore[AU001]',
        "// oplens: ignore[use-of-unknown-operator]",
        'm.impl("glwo", f);',
        'm.impl("glwo", f); /* oplens: ignore[AU001] */',
        'm.impl("glwo", f("// oplens: ignore[AU001]"));',
    )
    includes = "#include <ATen/ops/glwo.h> // oplens: ignore[AU001]\n#include <ATen/ops/glwo.h>\n"
    write(root, {"a.py": python, "b.cpp": cpp, "c.h": includes})
    assert found_in(root) == [("a.py", 4, "AU001"), ("b.cpp", 6, "AU001"), ("c.h", 2, "AU001")]


def test_guarded_uses_are_left_alone(root):
    write(root, {"a.py": 'if hasattr(torch.ops.aten, "glwo"):\n    torch.ops.aten.glwo.default\n'})
    assert found_in(root) == []


def test_without_operators_the_summary_says_so_once(tmp_path):
    write(tmp_path, {"a.py": FAULTY, "b.py": FAULTY})
    result = oplens(tmp_path, "check", "--format", "json", XDG_CACHE_HOME=str(tmp_path / "cache"))
    assert (result.returncode, json.loads(result.stdout)) == (0, [])
    assert result.stderr.count("were not checked") == 1
    write(tmp_path, {"release/ops.yaml": OPERATORS})
    assert len(found_in(tmp_path, "--aten", "release/ops.yaml", "a.py")) == 2


def test_a_file_of_the_projects_own_operators_says_nothing_of_atens(tmp_path):
    write(
        tmp_path,
        {"native_functions.yaml": "- func: lamp::dim(Tensor a) -> Tensor\n", "a.py": CLEAN},
    )
    result = oplens(tmp_path, "check", "a.py", XDG_CACHE_HOME=str(tmp_path / "cache"))
    assert result.stdout == ""
    assert "were not checked" in result.stderr


def test_a_broken_entry_sets_off_no_warning_in_its_users(root):
    write(root, {NATIVE: OPERATORS.replace("glow(Tensor self)", "glow(Tensr self"), "a.py": CLEAN})
    assert found_in(root) == []


def test_a_stored_release_shows_what_an_upgrade_breaks(tmp_path):
    for release, operators in {"2.12": OPERATORS, "2.13": OPERATORS.replace("glow", "zap")}.items():
        files = {
            "gen_backend_stubs.py": "",
            "packaged/ATen/native/native_functions.yaml": operators,
        }
        write(tmp_path / "cache/oplens/torchgen" / release / "torchgen", files)
    write(tmp_path, {"project/a.py": "torch.ops.aten.glow.out\n"})

    def checked_as(release):
        words = "check", "--torch-version", release
        return oplens(tmp_path / "project", *words, XDG_CACHE_HOME=str(tmp_path / "cache"))

    assert "no problems in 1 file" in checked_as("2.12").stderr
    assert "AU001" in checked_as("2.13").stdout
    assert "Run `oplens fetch 2.11`" in checked_as("2.11").stderr


def test_odd_files_do_not_fail_a_walk(root):
    write(
        root,
        {
            "latin.py": b"# \xe9\n" + FAULTY.encode(),
            "nul.py": CLEAN + "\0",
            "old.py": CLEAN + "print 1",
        },
    )
    result = oplens(root, "check", "--select", "AU")
    assert (result.returncode, result.stdout) == (0, "")
    assert "Passed over latin.py: line 1 is not UTF-8" in result.stderr


def test_a_removal_is_found_from_the_changed_yaml_and_is_new(root):
    commit(
        root, {NATIVE: OPERATORS, "a.py": FAULTY, "b.cpp": registrations('m.impl("flare2d", f);')}
    )
    old = [("a.py", 1, "AU001"), ("a.py", 2, "AU002")]
    write(root, {NATIVE: OPERATORS.replace("flare2d", "zap"), "a.py": FAULTY + "\n"})
    new = [("b.cpp", 2, "AU001")]
    assert found_in(root, "--changed", "a.py") == old
    assert found_in(root, "--changed", "b.cpp") == new
    assert found_in(root, "--changed", NATIVE, "a.py") == old + new
    assert found_in(root, "--only-new", "--base", "HEAD") == new
    assert found_in(root, "--only-new", "--base", "HEAD", "--changed", "a.py") == new


def test_other_commands_do_not_trip_over_code(root):
    write(root, {"a.py": FAULTY})
    assert "1 file already formatted" in oplens(root, "format", "--check").stderr
    assert oplens(root, "format", "a.py").returncode == 0
    assert (root / "a.py").read_text() == FAULTY
    for command in ("show glow a.py", "stub glow a.py", "diff a.py a.py", "build a.py --out out"):
        assert_refused(oplens(root, *command.split()), "a.py")


def test_an_excerpt_alone_shows_only_slips(tmp_path):
    code = "torch.ops.aten.halo.default\ntorch.ops.aten.glwo.default\n"
    write(tmp_path, {"native_functions.yaml": OPERATORS, "a.py": code})
    assert found_in(tmp_path) == [("a.py", 2, "AU001")]


def test_a_projects_own_operators_count_in_the_folders_below(root):
    own = {"lamp/native_functions.yaml": "- func: halo(Tensor self) -> Tensor\n"}
    code = "#include <ATen/ops/halo_ops.h>\n#include <ATen/ops/hlao_ops.h>\n"
    write(root, own | {"lamp/gen/ops/halo.h": code})
    assert found_in(root) == [("lamp/gen/ops/halo.h", 2, "AU001")]
