"""Samples and specs against their signatures."""

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.edit.edits import applied
from oplens.engine.edit.fixing import fix_all, is_sound
from oplens.engine.lint.suppression import ignoring
from oplens.engine.workspace.settings import Settings
from oplens_grammar.text import Buffer
from tests.checking import NOWHERE, SHARED, needs_shared, workspace_with
from tests.cli.running import findings, oplens, write
from tests.oracle.wheels import torchgen_dir

TAIL = '(Tensor self, int dim, *, str mode="soft") -> Tensor'
NATIVE = f"- func: glow{TAIL}\n"
SAMPLES = f"""\
SAMPLE_INPUT = {{
    "glow.default": {{  # {TAIL}
        "args": [
            InArg(ArgType.Tensor),
            InArg(ArgType.Param, value=0),
            InKwarg(ArgType.Param, "mode", value="é😀"),
        ],
        "returns": [Return(ArgType.Tensor)],
    }},
}}
"""
SPECS = f"""\
SpecDB = [
    Spec(
        op="glow.default",  # {TAIL}
        inspec=[
            InPosArg(ArgType.Tensor, name="self", constraints=[cp.Size.Ge(lambda deps, r, d: 1)]),
            InPosArg(ArgType.Dim, name="dim", deps=[0], constraints=DimDefault),
            InKwArg(ArgType.String, "mode", [1], [cp.Value.Ne(lambda deps: "é😀" * deps[0])]),
        ],
        outspec=[OutArg(ArgType.Tensor)],
    ),
]
"""
FORMS = {
    "clean": lambda text: text,
    "crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip(),
    "quotes": lambda text: "# é😀\n" + text.replace('"', "'").replace("    ", "\t"),
}
FAULTS = [
    (SAMPLES, "value=0)", "value=0 0)", "SP001", "0"),
    (SAMPLES, "    },\n", '    },\n    "glow.default": {},\n', "SP002", "glow.default"),
    (SAMPLES, "Param, value=0", "Dim, value=0", "SP003", "Dim"),
    (SAMPLES, "glow.default", "glow", "SP010", "glow"),
    (SAMPLES, 'InKwarg(ArgType.Param, "mode",', "InArg(ArgType.Param,", "SP011", "InArg"),
    (SAMPLES, '"mode",', '"mood",', "SP011", "mood"),
    (SAMPLES, '"mode",', '"dim",', "SP011", "InKwarg"),
    (SAMPLES, "InArg(ArgType.Param, value=0),", "", "SP011", "glow.default"),
    (SAMPLES, "InArg(ArgType.Tensor)", "InArg(ArgType.Scalar)", "SP013", "Scalar"),
    (SAMPLES, "[Return(ArgType.Tensor)]", "[]", "SP014", "glow.default"),
    (SAMPLES, "int dim", "SymInt dim", "SP015", "SymInt"),
    (SPECS, "ArgType.String", "ArgType.Strnig", "SP003", "Strnig"),
    (SPECS, "glow.default", "aten::glow.default", "SP010", "aten::glow.default"),
    (SPECS, "InKwArg", "InPosArg", "SP011", "InPosArg"),
    (SPECS, 'name="dim"', 'name="axis"', "SP012", "axis"),
    (SPECS, "ArgType.Dim,", "ArgType.Bool,", "SP013", "Bool"),
    (SPECS, "[OutArg(", "[OutArg(ArgType.Tensor), OutArg(", "SP014", "OutArg"),
    (SPECS, "deps=[0]", "deps=[3]", "SP021", "3"),
    (SPECS, "deps=[0]", "deps=[1]", "SP021", "1"),
    (SPECS, "deps=[0]", "deps=[2]", "SP021", "2"),
    (SPECS, "deps=[0], ", "", "SP021", "DimDefault"),
    (SPECS, "* deps[0]", "* deps[1]", "SP021", "deps[1]"),
    (SPECS, "deps, r, d", "deps, r", "SP022", "lambda deps, r"),
    (SPECS, "Size.Ge", "Size.Gen", "SP022", "lambda deps, r, d"),
    (SPECS, "Size.Ge", "Sise.Ge", "SP023", "cp.Sise.Ge"),
]


def opened(text):
    workspace, path = workspace_with(text, name="db.py")
    workspace.files.open[NOWHERE / "native_functions.yaml"] = Buffer(NATIVE)
    return workspace, path


def marked(text):
    workspace, path = opened(text)
    return [(each.rule.code, text[slice(*each.span)]) for each in workspace.check(path).diagnostics]


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_true_descriptions_are_clean(form):
    assert marked(form(SAMPLES)) == marked(form(SPECS)) == []


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize(
    ("text", "old", "new", "code", "word"), FAULTS, ids=[each[3] for each in FAULTS]
)
def test_planted_fault_is_found_and_can_be_ignored(text, old, new, code, word, form):
    text = form(text.replace(old, new))
    assert marked(text) == [(code, word)]
    workspace, path = opened(text)
    analysis = workspace.analysis(path)
    fixes = list(ignoring(workspace.check(path).diagnostics[0], analysis))
    assert fixes
    for fix in fixes:
        assert is_sound(fix, analysis)
        assert marked(applied(text, fix.edits)) == []


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_fixes_mend_every_fault(form):
    text = SPECS.replace("int dim", "int d").replace('"dim"', '"ax\\x69s"').replace("r, d:", "r:")
    workspace, path = opened(form(text.replace("glow.default", "glow")))
    fixed = fix_all(workspace, path, unsafe=True)
    assert (fixed.applied, marked(fixed.text)) == (4, [])


def test_what_is_computed_is_not_judged():
    assert marked(SPECS.replace("deps=[0]", "**shared")) == []
    assert marked(SAMPLES.replace("InArg(ArgType.Param, value=0)", "*others")) == []


def test_a_string_is_no_ignore_comment():
    text = SAMPLES.replace('"mode", value="é😀"', '"mood", value="# oplens: ignore[SP011]"')
    assert marked(text) == [("SP011", "mood")]


def test_absent_operators_are_mentioned_once():
    workspace, path = workspace_with('SpecDB = [Spec("a.b"), Spec("c.d")]\n', name="db.py")
    assert [each.rule.code for each in workspace.check(path).diagnostics] == ["SP016"]


def test_a_walk_finds_them_and_runs_nothing(tmp_path):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    files = {
        "a/native_functions.yaml": NATIVE,
        "a/ops.py": trap + SPECS.replace('"dim"', '"axis"'),
        "b/sample_input.py": "SAMPLE_INPUT = {'a': 1}\n",
        "b/latin.py": b"# \xe9\n",
        "b/quotes_yaml.py": "backend: XLA\ncpp_namespace: ArgType\nsupported: [nothing]\n",
    }
    write(tmp_path, files)
    assert [each["code"] for each in findings(tmp_path)] == ["SP012"]
    oplens(tmp_path, "check", "--fix")
    oplens(tmp_path, "format")
    assert (tmp_path / "a/ops.py").read_text("utf-8") == trap + SPECS
    assert not (tmp_path / "ran").exists()


@needs_shared
def test_real_files():
    aten = torchgen_dir("2.13") / "torchgen/packaged/ATen/native/native_functions.yaml"
    workspace = Host(DIALECTS, Settings(torch_version="2.13", aten=aten))

    def read(name):
        path = SHARED / "data/specs" / name
        analysis = workspace.analysis(path)
        descriptions = analysis.file.descriptions
        assert all(None not in (each.arguments, each.returns) for each in descriptions)
        return len(descriptions), sorted(
            (each.rule.code, analysis.description_at(each.span.start).operator)
            for each in workspace.check(path).diagnostics
        )

    stale = ["convolution", "squeeze_copy.dims", "tril"]
    assert read("sample_input.py") == (141, [("SP015", name) for name in stale])
    pads = [f"{kind}_pad{rank}d" for kind in ("reflection", "replication") for rank in (2, 3)]
    assert read("db.py") == (
        167,
        [
            ("SP012", "native_group_norm"),
            *(("SP015", name) for name in ("convolution", *pads, "tril")),
            *[("SP022", "split_with_sizes_copy")] * 2,
        ],
    )
