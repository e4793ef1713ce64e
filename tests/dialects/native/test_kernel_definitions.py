"""Kernels and meta functions against their schemas, as a user's edits meet them."""

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.edit.edits import applied
from oplens.engine.sources.compared import Compared
from oplens.pytorch.kernels.functions import kernel_functions
from oplens.pytorch.kernels.roots import roots_for
from oplens_grammar.text import Buffer

YAML = """\
- func: shrink(Tensor self, Scalar gain=1) -> Tensor
  structured_delegate: shrink.out
- func: shrink.out(Tensor self, Scalar gain=1, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU, CUDA: shrink_out
- func: pool.dim(Tensor self, int dim) -> Tensor
  structured_delegate: pool.dim_out
- func: pool.dim_out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  precomputed:
  - dim -> int axis, bool last
  dispatch:
    CPU: pool_out
- func: tile(Tensor self, SymInt[] size) -> Tensor
  dispatch:
    CPU: tile_cpu
    CUDA: tile_cpu
    Meta: tile_symint
- func: halo(Tensor self, int dim) -> Tensor
"""
CPP = """\
namespace at::meta {
TORCH_META_FUNC(shrink)(const Tensor& self, const Scalar& gain) {}
TORCH_PRECOMPUTE_META_FUNC2(pool, dim)(const Tensor& self, int64_t dim) {}
}
namespace at::native {
TORCH_IMPL_FUNC(shrink_out)(const Tensor& self, const Scalar& gain, const Tensor& out) {}
void structured_pool_out::impl(const Tensor& self, int64_t axis, bool last, const Tensor& out) {}
Tensor tile_cpu(const Tensor& self, IntArrayRef size) { return self; }
Tensor tile_symint(const Tensor& self, SymIntArrayRef size) { return self; }
Tensor halo(const Tensor& self, int64_t dim) { return self; }
}
"""
HALO = "Tensor halo(const Tensor& self, int64_t dim) { return self; }"


@pytest.fixture
def path(tmp_path):
    folder = tmp_path / "aten/src/ATen/native"
    folder.mkdir(parents=True)
    return folder / "native_functions.yaml"


def checked(host, path):
    found = host.check(path).diagnostics
    return [each for each in found if each.rule.code.startswith("NF61")]


def check(path, yaml=YAML, cpp=CPP, others=()):
    for name, text in {path.name: yaml, "Glow.cpp": cpp, **dict(others)}.items():
        (path.parent / name).parent.mkdir(parents=True, exist_ok=True)
        (path.parent / name).write_bytes(text.encode())
    return checked(Host(DIALECTS), path)


def marks(found, yaml=YAML):
    return sorted((each.rule.code, yaml[slice(*each.span)]) for each in found)


def test_a_tree_that_links_is_clean(path):
    assert check(path) == []


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_new_argument_is_due_in_the_meta_function_and_the_kernel(path, line_end):
    yaml = YAML.replace("gain=1", "gain=1, bool clamp=False")
    cpp = ("\ufeff// é\n" + CPP).replace("\n", line_end)
    found = check(path, yaml, cpp)
    assert marks(found, yaml) == [("NF612", "shrink_out"), ("NF612", "structured")]
    assert all("it lacks parameter 3, `bool clamp`" in each.message for each in found)
    linked = {cpp[slice(*each.related[0].span)] for each in found}
    assert linked == {"TORCH_META_FUNC", "TORCH_IMPL_FUNC"}
    assert not any(each.fixes[0].safe for each in found)
    mended = applied(cpp, sorted(edit for each in found for edit in each.fixes[0].edits))
    assert mended == cpp.replace("& gain", "& gain, bool clamp")
    assert check(path, yaml, mended) == []


def test_variants_that_disagree_have_their_error_alone(path):
    assert check(path, YAML.replace("gain=1, *", "gain=1, bool clamp=False, *")) == []


@pytest.mark.parametrize(
    ("old", "new", "marked", "said"),
    [
        ("int64_t dim) {}", "int dim) {}", "structured", "parameter 2 is `int`"),
        ("bool last, ", "", "pool_out", "it lacks parameter 3, `bool last`"),
        (" IntArrayRef", " SymIntArrayRef", "tile_cpu", "parameter 2 is `SymIntArrayRef`"),
        ("SymIntArrayRef", "IntArrayRef", "tile_symint", "parameter 2 is `IntArrayRef`"),
        ("Tensor halo", "Tensor& halo", "halo", "it returns `Tensor&`"),
        ("Tensor halo", "static Tensor halo", "halo", "it is `static`"),
        (HALO, f"namespace {{ {HALO} }}", "halo", "anonymous namespace"),
        (HALO, f"namespace detail {{ {HALO} }}", "halo", "it is in `at::native::detail`"),
    ],
)
def test_each_kind_of_function_is_compared(path, old, new, marked, said):
    found = check(path, cpp=CPP.replace(old, new))
    assert marks(found) == [("NF612", marked)]
    assert said in found[0].message


@pytest.mark.parametrize(
    ("own", "header"),
    [
        ("namespace n = at::native;", ""),
        ("", "namespace n = at::native;"),
        ("", "#define n at::native"),
    ],
)
def test_a_kernel_may_be_defined_through_another_name_for_its_namespace(path, own, header):
    others = {"Halo.cpp": own + HALO.replace("halo", "n::halo"), "Names.h": header}
    assert check(path, cpp=CPP.replace(HALO, ""), others=others) == []


def test_one_files_alias_does_not_reach_into_the_types_of_another(path):
    yaml = "- func: aura(Tensor[] all) -> ()\n- func: beam(Tensor[] all) -> ()\n"
    aura = "namespace at::native { void aura(TensorList all) {} }"
    others = {"Aura.cpp": "using Tensor = int;" + aura}
    assert check(path, yaml, aura.replace("aura", "beam"), others) == []


def test_a_namesake_in_a_partial_copy_is_not_taken_for_the_kernel(path):
    yaml = YAML + "".join(f"- func: absent_{n}(Tensor self) -> Tensor\n" for n in range(40))
    assert check(path, yaml, CPP.replace("Tensor halo", "static Tensor halo")) == []
    found = check(path, yaml, CPP.replace("int64_t dim) { r", "int dim) { r"))
    assert marks(found, yaml) == [("NF612", "halo")]


@pytest.mark.parametrize(
    ("source", "keys", "is_reported"),
    [
        ("cudnn/Aura.cpp", "CPU", True),
        ("sparse/cuda/Aura.cpp", "CompositeExplicitAutograd", True),
        ("Aura.cu", "CUDA, Meta", True),
        ("mps/operations/Aura.mm", "CUDA", True),
        ("miopen/Aura.cpp", "SparseCUDA", False),
        ("mps/operations/Aura.mm", "MPS", False),
        ("cuda/Aura.h", "CPU", False),
        ("mkldnn/Aura.cpp", "CPU, CUDA", False),
    ],
)
def test_a_kernel_must_be_in_a_library_that_its_keys_link_to(path, source, keys, is_reported):
    yaml = YAML + f"- func: aura(Tensor self, int dim) -> Tensor\n  dispatch:\n    {keys}: aura\n"
    aura = f"namespace at::native {{ {HALO.replace('halo', 'aura')} }}"
    found = check(path, yaml, others={source: aura})
    assert marks(found, yaml) == [("NF614", "aura")] * is_reported


def test_edits_follow_the_other_operators_that_share_a_name(path):
    borrower = "- func: aura(Tensor self, bool fast) -> Tensor\n  dispatch:\n    CPU: halo\n"
    check(path)
    host = Host(DIALECTS)
    for yaml, code in [
        (YAML + borrower, "NF613"),
        (YAML.replace("func: halo", "func: pool.halo").rpartition("- ")[0] + borrower, "NF612"),
        (YAML + borrower, "NF613"),
    ]:
        host.files.open[path] = Buffer(yaml)
        assert marks(checked(host, path), yaml) == [(code, "halo")]


def test_nothing_is_compared_unless_a_rule_asks(path, monkeypatch):
    monkeypatch.setattr(Compared, "follow", lambda *_, **__: pytest.fail("compared"))
    assert check(path, others={"oplens.toml": 'select = ["NF611"]'}) == []


def test_the_functions_behind_an_operator_include_those_that_differ(path):
    check(path, YAML.replace("gain=1", "gain=1, bool clamp=False"))
    host = Host(DIALECTS)
    analysis, index = host.analysis(path), host.sources.index(roots_for(path, host))
    found = {
        each.function.definition.name: each.signature.parameters[-1].name
        for name in ("shrink.out", "halo")
        for each in kernel_functions(index, analysis, analysis.entry_named(name))
    }
    assert found == {"shrink_out": "out", "shrink": "clamp", "halo": "dim"}
