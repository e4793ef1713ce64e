"""The C++ index, through the workspace and on real files."""

import pytest

from oplens.engine.dialect.host import Host
from oplens.engine.sources import scans
from oplens.engine.sources import workers as cpp_workers
from oplens.engine.sources.index import CppIndex
from oplens.engine.sources.readers import MAX_SOURCE_BYTES, scan_file


@pytest.fixture
def index_of(tmp_path):
    def make(text, **others):
        for name, content in {"lamp.cpp": text, **others}.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Host([]).sources.index([tmp_path])

    return make


def text_at(place):
    return Host([]).files.buffer(place.path).text[slice(*place.span)]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text",
    [
        "Tensor glow(const Tensor& self) {\n  return dim(self);\n}\n",
        "\ufeff// é\nTensor\nglow (int a /* ) */, char b = ')')\n{ if (a) { dim(); } }",
        "namespace at::native { namespace {\n  void glow() {\n    dim();\n  }\n}}",
        'extern "C" {\nvoid glow() noexcept(true) {}\n}',
        "auto glow(std::function<Tensor(int)> f = {}) -> std::tuple<int, int> {}",
        "std::function<Tensor(int)> glow() {}",
        "template <> void glow<float, 2>(int) {}",
        "void dim();\nint x = dim(1);\nauto y = [](int) { dim(); };\nvoid glow() {}",
        "// void dim() {} \\\nvoid dim() {}\n/* void dim() { */ void glow() {}",
        'auto s = R"x(void dim() { )" )x"; auto t = "\\" {"; int n = 1\'000; void glow() {}',
        "struct Lamp : Base<int> {\n  void dim() {}\n};\nvoid glow() {}",
        "#if A\nvoid glow(int) {\n#else\nvoid glow() {\n#endif\n  dim();\n}\n",
        "int t[] = {\n#if A\n  {1,\n#else\n  {2,\n#endif\n  3}};\nvoid glow() {}",
        "PUSH_WARNINGS(x)\nBOUNDS(256)\n__global__ void glow() NO_SANITIZE(y) {}",
        "#define DIM(x) \\\n  void x() {\nvoid glow() {}",
        "REGISTER(x, [](int a) { if (a) { dim(); } dim(); });\nvoid glow() {}",
        "void dim() /* later */ ;\nstruct Lamp {};\nvoid glow() {}",
        "#if A /* void dim() {\n} */\nvoid glow() {}\n#endif",
        "#error don't\nvoid glow() {}",
    ],
)
def test_finds_the_one_definition(index_of, text, line_end):
    index = index_of(text.replace("\n", line_end))
    assert set(index.names()) == {"glow"}
    assert {text_at(each) for each in index.definitions("glow")} == {"glow"}


def test_a_short_function_does_not_hide_the_next(index_of):
    index = index_of("void glow() { a(); }\nvoid dim() {\n  b();\n}\nvoid RAY() {}\n")
    assert set(index.names()) == {"glow", "dim", "RAY"}


def test_qualifiers_are_as_written(index_of):
    index = index_of("void a::Lamp :: glow() const {}\nLamp::Lamp() : watts(1), hue(2) {}")
    assert [each.qualifier for each in index.definitions("glow")] == ["a::Lamp::"]
    assert set(index.names()) == {"glow", "Lamp"}


def test_macro_calls_outside_bodies(index_of):
    index = index_of("IMPL(glow)\n(int a) { CHECK(a); }\nMETA2(glow, /* , */ f(a, b))(int) {}")
    assert [(call.arguments, text_at(call)) for call in index.calls("META2", "glow")] == [
        (("glow", "f(a, b)"), "META2")
    ]
    assert len(index.calls("IMPL")) == 1
    assert index.calls("CHECK") == index.calls("IMPL", "dim") == []


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_pasted_names_lead_to_the_call(index_of, line_end):
    header = """\
#define ONE(NAME, ...) /* a */ \\
  void each_ ## NAME##_cuda(int) { dim(); } \\
  IMPL(NAME##_out)(int) {}
#define BOTH(N) ONE(N, 1) ONE(N##_, 2)
#define ALL(_) _(shine) _(gleam)
#define HEAD(name) Tensor name##_cpu(int a)
#define PLAIN(name) void name(int a) {}
"""
    index = index_of(
        "BOTH(glow);\nALL(BOTH)\nHEAD(flare) {}\nPLAIN(spark)",
        **{"macros.h": header.replace("\n", line_end)},
    )
    for name, macro in {
        "each_glow__cuda": "BOTH",
        "each_gleam_cuda": "ALL",
        "flare_cpu": "HEAD",
        "spark": "PLAIN",
    }.items():
        assert [text_at(each) for each in index.definitions(name)] == [macro]
    assert [text_at(call) for call in index.calls("IMPL", "glow_out")] == ["BOTH"]
    assert "each_glwo_cuda" not in index.names()
    assert not index.might_define("each_glwo_cuda")


def test_an_unknown_macro_makes_its_arguments_unsure(index_of):
    index = index_of(
        "KERNELS(soft_glow)\nstruct A {};\nvoid JOIN(dim, _cpu)(int) {}\nKERNEL(ray) {}"
    )
    assert all(map(index.might_define, ["soft_glow_cpu", "dim_cpu", "ray"]))
    assert not any(map(index.might_define, ["glow_cpu", "dim_cuda"]))


def test_macros_that_call_themselves_end(index_of):
    index = index_of("#define A(x) void x##_() {} A(x##a) A(x##b) A(x##c) A(x x)\nA(glow)")
    assert "glow_" in index.names()


def test_odd_files_and_skipped_folders(index_of, tmp_path):
    dim = "void dim() {}"
    (tmp_path / "loop").symlink_to(tmp_path)
    index = index_of(
        b"// caf\xe9\nvoid glow() {}",
        **dict.fromkeys(["third_party/a.cc", "build/a.cc", ".cache/a.cc", "a.txt"], dim),
        **{"binary.c": b"\0" + dim.encode(), "huge.c": dim + " " * MAX_SOURCE_BYTES},
    )
    assert set(index.names()) == {"glow"}
    assert [text_at(each) for each in index.definitions("glow")] == ["glow"]


@pytest.mark.parametrize("unit", ["(", '"', "'", "/", "a::", ">", "f(){}", "A(a)", "/**/", " "])
def test_survives_a_very_long_line(index_of, unit):
    assert "glow" in index_of(unit * 50_000 + "\n;\nvoid glow() {}").names()


def test_no_sources_no_index(tmp_path):
    assert Host([]).sources.index([tmp_path, tmp_path / "missing"]) is None


@pytest.mark.parametrize("worker_fails", [False, True])
def test_workers_agree_with_this_process(tmp_path, monkeypatch, worker_fails):
    (tmp_path / "json.py").write_text("open('imported', 'w')")
    monkeypatch.chdir(tmp_path)
    paths = [tmp_path / f"lämp {number}.cu" for number in range(40)]
    for number, path in enumerate(paths):
        path.write_text(f"#define A(x) x\nA(b);\nvoid glow{number}() {{}}")
    reader, names, scanned_here = CppIndex.reader, list(map(str, paths)), []
    monkeypatch.setattr(scans, "BYTES_WORTH_WORKERS", 0)
    monkeypatch.setattr(
        scans, "scan_file", lambda path, by: scanned_here.append(path) or scan_file(path, by)
    )
    if worker_fails:
        monkeypatch.setattr(cpp_workers, "_PROGRAM", "print('oops')")
    expected = {name: scan_file(name, [reader])[1][0] for name in names}
    assert scans.Scans().facts(reader, names, ()) == expected
    assert len(scanned_here) == (40 if worker_fails else 0)
    assert not (tmp_path / "imported").exists()


def test_calls_that_only_make_other_calls(index_of):
    index = index_of(
        "#define ENLIST(n) int n = 1\n#define TWICE(n) ENLIST(n##_a); ENLIST(n##_b)\nTWICE(glow);"
    )
    assert [text_at(call) for call in index.calls("ENLIST", "glow_b")] == ["TWICE"]


def test_a_body_after_a_macro_that_stands_for_another(index_of):
    index = index_of("#define A(n) void n##_cpu(int)\n#define B(n) A(soft_##n)\nB(glow) {}")
    assert set(index.names()) == {"soft_glow_cpu"}
