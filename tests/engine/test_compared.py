"""Results of comparing with C++ are kept across edits, and equal fresh ones."""

from pathlib import Path

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.sources.compared import Compared
from oplens.engine.sources.index import CppIndex
from oplens.engine.sources.type_identity import Vocabulary
from oplens_codegen.signatures import Parameter, Signature
from oplens_grammar.cpp.scanner import scan

FILES = {
    "/glow.cpp": "void glow(Level n) {}",
    "/dim.cpp": "KERNEL(dim)(int64_t n) {}",
    "/fade.cpp": "MAKE(fade)",
    "/lamp.h": "using Level = int64_t;",
}
MAKE = "#define MAKE(name) void name(int64_t n) {}\n"


def test_an_edit_redoes_only_the_families_that_rest_on_it(tmp_path: Path):
    path = tmp_path / "native_functions.yaml"
    path.write_text("".join(f"- func: {name}(int n) -> ()\n" for name in ("glow", "dim", "fade")))
    analysis = Host(DIALECTS).analysis(path)
    scans = {name: scan(text) for name, text in FILES.items()}
    compared = Compared(CppIndex({}), Vocabulary(frozenset()))

    def compute(key):
        calls = [each.as_definition(key) for each in compared.calls("KERNEL", key)]
        due = Signature("", "", key, (Parameter("int64_t", "n"),))
        return len(compared.comparison.mismatches(compared.definitions(key) + calls, [due]))

    def redone_after(name, text):
        scans[name] = scan(text)
        index = CppIndex(dict(scans))
        list(index.build())
        return set(compared.follow(index, compute, analysis))

    assert redone_after("/other.cpp", "") == {"glow", "dim", "fade"}
    assert redone_after("/other.cpp", "struct Shade {};\nvoid other() {}") == set()
    assert redone_after("/dim.cpp", "KERNEL(dim)(int n) {}") == {"dim"}
    assert redone_after("/glow.cpp", "void glow(const Level n) {}") == {"glow"}
    assert redone_after("/make.h", MAKE) == {"fade"}
    assert compared.results == {"dim": 1}
    assert "glow" in redone_after("/lamp.h", "using Level = int;")
    assert redone_after("/dim.cpp", "") == {"dim"}
    assert compared.results == {"glow": 1}


def test_a_recalled_result_is_redone_after_any_edit(tmp_path: Path):
    path = tmp_path / "native_functions.yaml"
    path.write_text("- func: glow() -> ()\n- func: dim() -> ()\n")
    analysis, index = Host(DIALECTS).analysis(path), CppIndex({})
    compared = Compared(index, Vocabulary(frozenset()))

    def compute(key):
        if key == "glow":
            compared.rest_on_everything()

    compared.follow(index, compute, analysis)
    assert not compared.follow(index, compute, analysis)
    assert set(compared.follow(CppIndex({"/other.cpp": scan("")}), compute, analysis)) == {"glow"}
