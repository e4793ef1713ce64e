"""Each fix, as a diff. The result must be clean here and in the real torchgen."""

import textwrap

import pytest

from oplens.engine.edit.edits import applied
from oplens.engine.edit.fixing import fix_all
from oplens_grammar.text import Buffer
from tests.checking import NOWHERE, diagnostics, workspace_with
from tests.oracle.judge import judge

GLOW = "- func: glow(Tensor self) -> Tensor"
GLOW_ = "- func: glow_(Tensor(a!) self) -> Tensor(a!)"
OUT = "- func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)"

# A line marked `<` is there only before the fix, and one marked `>` only after.
CASES = {
    "YL001 indent": f"""
        | {GLOW}
        |   variants: function
        <    device_guard: False
        >   device_guard: False
    """,
    "YL001 tab": f"""
        | {GLOW}
        < \tvariants: method
        >   variants: method
    """,
    "YL001 bracket": f"""
        | {GLOW}
        <   tags: [pointwise, core  # é
        >   tags: [pointwise, core]  # é
        |   dispatch:
        |     CPU: glow
        |   autogen: glow.out
    """,
    "YL002 tables": f"""
        | {GLOW}
        |   dispatch:
        |     CPU: glow_cpu
        <   dispatch:
        |     CUDA: glow_cuda
    """,
    "YL002 tags": f"""
        | {GLOW}
        <   tags: pointwise
        <   tags: reduction
        >   tags: [pointwise, reduction]
    """,
    "YL003": f"""
        < - func glow(Tensor self) -> Tensor
        > {GLOW}
    """,
    "NF001": f"""
        | {GLOW}
        |   dispatch:
        |     CPU: glow_cpu
        <   CUDA: glow_cuda
        >     CUDA: glow_cuda
    """,
    "NF003 dashes": f"""
        | {GLOW}
        |   dispatch:
        <     - CPU: glow_cpu  # fast
        >     CPU: glow_cpu  # fast
    """,
    "NF003 block list": f"""
        | {GLOW}
        <   variants:
        <   - function
        <   - method
        >   variants: function, method
    """,
    "NF022 block list": """
        | - func: rand_glow(Tensor self) -> Tensor
        |   tags:
        |   - pointwise  # é
        >   - nondeterministic_seeded
    """,
    "NF101 comma": """
        < - func: glow(Tensor self int level) -> Tensor
        > - func: glow(Tensor self, int level) -> Tensor
    """,
    "NF102 in quotes": """
        < - func: 'glow(Tensor self, str hue = ''red'') -> Tensor'
        > - func: 'glow(Tensor self, str hue=''red'') -> Tensor'
    """,
    "NF103": """
        < - func: glow_(Tensor(!a) self) -> Tensor(a!)
        > - func: glow_(Tensor(a!) self) -> Tensor(a!)
    """,
    "NF124 over two lines": """
        < - func: glow_(Tensor self,
        > - func: glow_(Tensor(a!) self,
        |     int level) -> Tensor(a!)
    """,
    "NF126 keeps names": """
        | - func: g(Tensor self) -> (Tensor h, Tensor t)
        < - func: g.out(Tensor self, *, Tensor(a!) h, Tensor(b!) t) -> (Tensor h, Tensor t)
        > - func: g.out(Tensor self, *, Tensor(a!) h, Tensor(b!) t) -> (Tensor(a!) h, Tensor(b!) t)
    """,
    "NF201 former name": f"""
        | {GLOW}
        |   dispatch:
        <     DefaultBackend: glow
        >     CompositeExplicitAutograd: glow
    """,
    "NF205 keeps comments": f"""
        | {GLOW}
        <   dispatch:  # implied
        <     # by torchgen
        <     CompositeImplicitAutograd: glow  # é
        >   # implied
        >   # by torchgen
        >   # é
    """,
    "NF205 first key": f"""
        < - dispatch:
        <     CompositeImplicitAutograd: glow
        <   func: glow(Tensor self) -> Tensor
        > {GLOW}
    """,
    "NF313 in braces": f"""
        < - {{func: "glow(Tensor self) -> Tensor"}}
        > - {{func: "glow(Tensor self) -> Tensor", structured_delegate: glow.out}}
        | {OUT}
        |   structured: True
        |   dispatch: {{CPU: glow_out}}
    """,
    "NF208": f"""
        | {GLOW}
        |   dispatch:
        <     CPU, CUDA: glow
        >     CPU: glow
        |     CUDA: glow_cuda
    """,
    "NF301 and NF302 swapped": f"""
        | {GLOW}
        <   structured: True
        >   structured_delegate: glow.out
        | {GLOW_}
        |   structured_delegate: glow.out
        | {OUT}
        <   structured_delegate: glow
        >   structured: True
        |   dispatch:
        |     CPU: glow_out
    """,
    "NF304 moves": f"""
        | {GLOW}
        |   structured_delegate: glow.out
        <   structured_inherits: TensorIteratorBase
        | {OUT}
        |   structured: True
        |   dispatch:
        |     CPU: glow_out
        >   structured_inherits: TensorIteratorBase
    """,
    "NF306": f"""
        | {GLOW}
        |   structured_delegate: glow.out
        |   dispatch:
        <     CPU, SparseCPU: glow
        >     SparseCPU: glow
        | {OUT}
        |   structured: True
        |   dispatch:
        |     CPU: glow_out
    """,
    "NF311 keeps the kernels": f"""
        | {GLOW}
        |   structured_delegate: glow.out
        <   dispatch:
        <     CPU: glow_cpu
        >
        > {OUT}
        >   structured: True
        >   dispatch:
        >     CPU: glow_out_cpu
        |
        | # The next one.
        | - func: shimmer(Tensor self) -> Tensor
    """,
    "NF511": """
        | - func: glow(Tensor self, int level=1) -> Tensor
        < - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
        > - func: glow.out(Tensor self, int level=1, *, Tensor(a!) out) -> Tensor(a!)
    """,
    "NF512": f"""
        | {OUT}
        |   dispatch:
        |     CPU: glow_out_cpu
        >
        > {GLOW}
        >   dispatch:
        >     CPU: glow_cpu
    """,
    "NF515": f"""
        | {GLOW_}
        |   dispatch:
        |     CPU: glow_
        >   autogen: glow, glow.out
        |   tags: pointwise
    """,
    "NF554": """
        | - func: glow.dim(Tensor(a) self, SymInt dim) -> Tensor(a)
        |   dispatch:
        |     CompositeExplicitAutograd: glow_symint
        >
        > - func: glow_copy.dim(Tensor self, SymInt dim) -> Tensor
        >   variants: function
        >   dispatch:
        >     CompositeExplicitAutogradNonFunctional: glow_copy_dim_symint
        >   tags: view_copy
        >   autogen: glow_copy.dim_out
    """,
}

FORMS = {
    "plain": lambda text: text,
    "CRLF and BOM": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "no last newline": lambda text: "# é\n" + text.removesuffix("\n"),
    "indented": lambda text: "---\n" + textwrap.indent(text, "    "),
}


def sides(diff):
    lines = textwrap.dedent(diff).strip("\n").split("\n")
    return ["".join(f"{line[2:]}\n" for line in lines if line[0] != other) for other in "><"]


def fixed(text, unsafe=True):
    return fix_all(*workspace_with(text), unsafe=unsafe).text


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", CASES)
def test_fix(name, form):
    before, after = map(FORMS[form], sides(CASES[name]))
    assert name[:5] in [each.rule.code for each in diagnostics(before)]
    assert fixed(before) == after
    assert diagnostics(after) == []


@pytest.mark.parametrize("name", CASES)
def test_torchgen_accepts_the_result(name):
    verdict = judge("2.13", sides(CASES[name])[1])
    assert verdict.accepted, verdict


def test_fix_in_a_list_in_brackets():
    before = '[{func: "rand_glow(Tensor self) -> Tensor"},\n {func: "f(Tensor self) -> Tensor"}]\n'
    assert fixed(before) == before.replace('"},', '", tags: nondeterministic_seeded},')


def test_a_change_of_signature_or_dispatch_is_not_safe():
    for name in ("NF511", "NF306", "NF554", "NF201 former name"):
        before = sides(CASES[name])[0]
        assert fixed(before, unsafe=False) == before


def test_a_duplicate_is_removed_only_by_hand():
    text = f"{GLOW}\n\n{GLOW}\n\n# Next\n{GLOW_}\n"
    assert fixed(text) == text
    (found,) = diagnostics(text)
    assert applied(text, found.fixes[0].edits) == f"{GLOW}\n\n# Next\n{GLOW_}\n"


def test_new_tag_is_declared_beside_the_file():
    workspace, path = workspace_with(f"{GLOW}\n  tags: radiant\n")
    tags = "- tag: core\n  desc: |\n    Central.\n"
    workspace.files.open[NOWHERE / "tags.yaml"] = Buffer(tags)
    (found,) = workspace.check(path).diagnostics
    (fix,) = workspace.features(path).fixes(found)
    assert {edit.path for edit in fix.edits} == {NOWHERE / "tags.yaml"}
    workspace.files.open[NOWHERE / "tags.yaml"] = Buffer(applied(tags, fix.edits))
    assert workspace.check(path).diagnostics == []
    assert workspace.check(NOWHERE / "tags.yaml").diagnostics == []
