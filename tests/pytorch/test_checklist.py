"""PyTorch's lists, the checklist that is made from them, and the warnings on a new operator."""

import json

import pytest

from oplens.pytorch.uses.lists import is_spelled_out, uses_in
from tests.cli.running import findings, oplens, write
from tests.repositories import commit

BUILT_IN = ("--torch-version", "2.13")
NATIVE = "aten/src/ATen/native/native_functions.yaml"
OVERRIDES, REFERENCES = "torch/overrides.py", "torch/_refs/__init__.py"
OPINFOS = "torch/testing/_internal/common_methods_invocations.py"
UNDECOMPOSED = "test/expect/HasDecompTest.test_has_decomposition.expect"
NOT_CORE = "test/expect/HasDecompTest.test_aten_core_operators.expect"
CHECKOUT = {
    NATIVE: """\
- func: glow(Tensor self) -> Tensor
  dispatch:
    CPU: glow_cpu
  tags: core

- func: shimmer.dim(Tensor self, int dim) -> Tensor
  dispatch:
    CPU: shimmer_cpu
    Meta: shimmer_meta
  tags: core
""",
    "tools/autograd/derivatives.yaml": "- name: glow(Tensor self) -> Tensor\n  self: grad\n",
    OVERRIDES: """\
def get_ignored_functions():
    return {
        torch.dull,
    }

def get_testing_overrides():
    return {
        # torch.shimmer: lambda input: -1,
        torch.glow: lambda input: -1,
        torch.linalg.halo: lambda input: -1,
        torch.nn.init.flare_: lambda input: -1,
    }
""",
    "torch/_torch_docs.py": 'add_docstr(\n    torch.glow,\n    "Glows.",\n)\n',
    "torch/_meta_registrations.py": """\
aten = torch.ops.aten

@register_meta([aten.glow.default, aten.shimmer.other])
def meta_glow(self):
    return aten.shimmer.dim(self, 0)
""",
    REFERENCES: """\
aten = torch.ops.aten

@register_decomposition(aten.glow)
def glow(a): ...

@_make_elementwise_unary_reference(KIND)
def _gleam(a): ...

_gleam_ = _make_inplace(_gleam)
""",
    OPINFOS: "db = [\n    OpInfo(  # Why.\n        'nn.functional.glow'),\n]\n",
    "test/test_overrides.py": "assert not untested_funcs\n",
    "test/test_decomp.py": "def test_has_decomposition(): ...\ndef test_aten_core_operators(): ...",
    UNDECOMPOSED: "aten::shimmer.dim\n",
    NOT_CORE: "aten::glow\n",
}
KERNEL = "  dispatch:\n    CPU: kernel\n"


@pytest.mark.parametrize("start, line_end", [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize(
    "path, text, expected",
    [
        (
            "torchgen/aoti/fallback_ops.py",
            'inductor_fallback_ops = {\n # "aten.old.out"\n "aten.glow.default": {},\n}',
            [("glow", "glow.default", False)],
        ),
        (
            UNDECOMPOSED,
            "aten::glow\naten::glow.out",
            [("glow", "glow", False), ("glow", "glow.out", False)],
        ),
        (
            OVERRIDES,
            CHECKOUT[OVERRIDES],
            [("dull", "dull", True), ("glow", "glow", True), ("linalg_halo", "linalg.halo", True)],
        ),
        ("torch/_tensor_docs.py", 'add_docstr_all(\n"glow_", "")', [("glow_", "glow_", True)]),
        (
            OPINFOS,
            "OpInfo('glow', aliases=('gleam',)), OpInfo('masked.glow'), RefInfo('_refs.glow')",
            [("glow", "glow", True), ("gleam", "gleam", True)],
        ),
        ("lamp/overrides.py", CHECKOUT[OVERRIDES], []),
    ],
)
def test_uses_in_lists(path, text, expected, start, line_end):
    text = start + text.replace("\n", line_end)
    found = [
        (use.name, text[use.start : use.overload_start + len(use.overload or "")], use.is_guarded)
        for use in uses_in(f"/checkout/{path}", text)
    ]
    assert found == expected


def test_a_foreach_opinfo_leaves_out_the_prefix():
    text = "ForeachFuncInfo('glow')"
    (use,) = uses_in(OPINFOS, text)
    assert (use.name, text[use.start : use.overload_start]) == ("_foreach_glow", "glow")
    assert not is_spelled_out(use, text)


def checklist(folder, name):
    result = oplens(folder, "show", name, *BUILT_IN)
    assert result.returncode == 0, result.stderr
    return " ".join(result.stdout.partition("Checklist")[2].replace("\\", "/").split())


def test_the_page_links_to_each_of_the_six(tmp_path):
    write(tmp_path, CHECKOUT)
    root = tmp_path.resolve().as_posix()
    assert checklist(tmp_path, "glow").replace(f"{root}/", "") == (
        "Derivative: tools/autograd/derivatives.yaml:1"
        " Meta function: torch/_meta_registrations.py:3"
        f" Decomposition: {REFERENCES}:3 Override: {OVERRIDES}:9"
        f" Docstring: torch/_torch_docs.py:2 OpInfo: {OPINFOS}:3"
    )
    assert checklist(tmp_path, "shimmer.dim").replace(f"{root}/", "") == (
        f"Meta function (kernel): {NATIVE}:9"
        " Not found: derivative, decomposition, override, docstring, OpInfo."
    )


def test_there_is_no_checklist_without_pytorchs_python(tmp_path):
    write(tmp_path, {NATIVE: CHECKOUT[NATIVE]})
    assert checklist(tmp_path, "glow") == ""


def test_coverage_adds_the_six_columns(tmp_path):
    write(tmp_path, CHECKOUT)
    report = json.loads(oplens(tmp_path, "coverage", "--format", "json", *BUILT_IN).stdout)
    assert report["totals"] == {
        "operators": 2,
        "kernel": 0,
        "sample": 0,
        "spec": 0,
        "derivative": 1,
        "meta": 2,
        "decomposition": 1,
        "override": 1,
        "docstring": 1,
        "opinfo": 1,
    }
    header, glow, *_ = oplens(tmp_path, "coverage", *BUILT_IN).stdout.splitlines()
    assert header.split()[-2:] == ["Docstring", "OpInfo"]
    assert glow.split() == ["glow", *["-"] * 3, *["yes"] * 6]


def warnings(folder, added, files=CHECKOUT):
    commit(folder, files)
    write(folder, {NATIVE: files[NATIVE] + added})
    found = findings(folder, NATIVE, "--base", "HEAD", "--select", "NF703,NF704", *BUILT_IN)
    return [each["message"] for each in found]


def test_a_new_operator_is_warned_of_each_test_that_it_fails(tmp_path):
    added = f"""\
- func: flare(Tensor self) -> Tensor
{KERNEL}  autogen: flare.out
- func: flare.dim(Tensor self, int dim) -> Tensor
- func: _spark(Tensor self) -> Tensor
  variants: method
- func: _gleam(Tensor self) -> Tensor
{KERNEL}"""
    assert sorted(each.partition(" will fail")[0] for each in warnings(tmp_path, added)) == [
        "`Tensor._spark` is not in torch/overrides.py, so test/test_overrides.py",
        "`_gleam` has a decomposition that is not core, so"
        " `HasDecompTest.test_aten_core_operators` in test/test_decomp.py",
        *(
            f"`{name}` has no decomposition, so"
            " `HasDecompTest.test_has_decomposition` in test/test_decomp.py"
            for name in ("flare.out", "flare")
        ),
        "`torch.flare` is not in torch/overrides.py, so test/test_overrides.py",
    ]


def test_what_the_tests_pass_over_is_not_warned_of(tmp_path):
    added = f"""\
- func: dull(Tensor self) -> Tensor
- func: flare(Tensor self) -> Tensor
  python_module: nn
- func: glow_(Tensor(a!) self) -> Tensor(a!)
  variants: function, method
- func: _count(int n) -> int
{KERNEL}- func: _listed(Tensor self) -> Tensor
{KERNEL}- func: _gleam(Tensor self) -> Tensor
{KERNEL}"""
    core = "aten = torch.ops.aten\ndef register_decomposition(): ...\ncore = [aten._gleam]\n"
    files = CHECKOUT | {UNDECOMPOSED: "aten::_listed\n", "torch/_decomp/__init__.py": core}
    assert warnings(tmp_path, added, files) == []


def test_a_test_that_the_checkout_lacks_cannot_fail(tmp_path):
    files = {name: text for name, text in CHECKOUT.items() if not name.startswith("test/test_")}
    assert warnings(tmp_path, f"- func: flare(Tensor self) -> Tensor\n{KERNEL}", files) == []
