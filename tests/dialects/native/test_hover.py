import random
import textwrap
from pathlib import Path

import pytest

from oplens.engine.errors import UserError
from oplens.engine.ide.pages import Code, Prose, Table
from oplens_grammar.text import Buffer
from tests.checking import workspace_with

EXAMPLES = (Path(__file__).parents[3] / "examples/native_functions.yaml").read_text("utf-8")
GLOW = "- func: glow(Tensor self) -> Tensor\n"
UFUNC = """\
- func: fade(Tensor self, Scalar by, int dim) -> Tensor
  structured_delegate: fade.out
  cpp_no_default_args: [by]
  dispatch:
    SparseCPU: paint::fade_sparse

- func: fade.out(Tensor self, Scalar by, int dim, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  precomputed:
  - dim -> int axis
  ufunc_inner_loop:
    Generic: fade (Floating, Half)
  dispatch:
    MPS, SparseCPU: fade_out
"""


def features(text):
    workspace, path = workspace_with(textwrap.dedent(text))
    return workspace.features(path)


def said(page):
    return "\n".join(str(b.rows) if isinstance(b, Table) else b.text for b in page)


def hover(text, marked):
    """The word that is covered and what is said of it, at the `$0` of `marked`."""
    offset = text.index(marked.replace("$0", "")) + marked.index("$0")
    found = features(text).hover(offset)
    return found and (text[found.span.start : found.span.end], said(found.page))


def page(name, text=EXAMPLES):
    return features(text).describe(name)[0]


def table(name, text=EXAMPLES):
    (found,) = [block for block in page(name, text) if isinstance(block, Table)]
    return [row[:2] for row in found.rows]


def python(name, text=EXAMPLES):
    blocks = [b for b in page(name, text) if isinstance(b, Code) and b.language == "python"]
    return blocks[0].text.splitlines()


def dispatching(*lines, func=GLOW):
    return func + "  dispatch:\n" + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize(
    ("name", "summary"),
    [
        ("glow", "Functional operator."),
        ("shimmer", "Functional operator. Variants: `shimmer.out` (out, autogen)."),
        (
            "tint_",
            "In-place operator, structured through `tint.out`. "
            "Variants: `tint` (functional), `tint.out` (out).",
        ),
        (
            "mirror",
            "View operator. Variants: `mirror_copy` (view copy), "
            "`mirror_copy.out` (out of the copy, autogen).",
        ),
    ],
)
def test_kind_and_variants(name, summary):
    assert page(name)[1] == Prose(summary)


def test_an_operator_that_writes_is_not_simply_called_functional():
    assert "writes to an argument" in page("glow", "- func: glow(Tensor(a!) self) -> ()")[1].text


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (GLOW, [("all", "`glow`")]),
        (dispatching("CPU, CUDA: a"), [("CPU, CUDA", "`a`"), ("any other", "none")]),
        (
            dispatching("CompositeExplicitAutograd: a", "NestedTensorCPU: b"),
            [
                ("NestedTensorCPU", "`b`"),
                ("Meta", "`a`"),
                ("other nested", "none"),
                ("any other", "`a`"),
            ],
        ),
        (
            dispatching("CompositeExplicitAutogradNonFunctional: a"),
            [("Meta", "`a`"), ("sparse COO, nested, XLA, Lazy", "none"), ("any other", "`a`")],
        ),
        (
            dispatching("CompositeImplicitAutograd: a", "CompositeImplicitAutogradNestedTensor: b"),
            [("nested", "`b`"), ("any other", "`a`")],
        ),
    ],
)
def test_composite_keys_are_resolved(text, rows):
    assert table("glow", text) == rows


def test_delegation_is_resolved():
    assert table("fade", UFUNC) == [
        ("MPS", "`fade_out`"),
        ("CPU", "`ufunc_fade_CPU`"),
        ("CUDA", "`ufunc_fade_CUDA`"),
        ("Meta", "`meta` only"),
        ("SparseCPU", "`paint::fade_sparse`"),
        ("other sparse COO, nested, XLA, Lazy", "none"),
        ("any other", "`meta`, then `fade.out`"),
    ]


@pytest.mark.parametrize(
    ("name", "text", "phrase"),
    [
        ("glow", GLOW, "Autograd: follows the operators"),
        ("shimmer", EXAMPLES, "in `derivatives.yaml`; without"),
        ("tint_", EXAMPLES, "or that of `tint`"),
        ("mirror_copy", EXAMPLES, "or that of `mirror`"),
        ("tint.out", EXAMPLES, "not supported with `out=`."),
        ("shimmer.out", EXAMPLES, "an input may require a gradient, but backward then fails"),
        ("halo", EXAMPLES, "takes no tensor"),
        (
            "glow",
            dispatching("CPU: a", "CompositeImplicitAutograd: b"),
            "kernel calls. On `CPU` only: from",
        ),
    ],
)
def test_where_autograd_comes_from(name, text, phrase):
    assert phrase in said(page(name, text))


@pytest.mark.parametrize(
    ("formulas", "phrase"),
    [
        (None, "an input may require a gradient, but backward then fails"),
        ("self: grad", "the call fails if an argument requires a gradient"),
        ("self: non_differentiable", "nothing is checked or recorded"),
        ("output_differentiability: [False]", "nothing is checked or recorded"),
    ],
)
def test_an_out_operator_is_checked_as_its_derivative_says(formulas, phrase):
    out = "- func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)\n"
    workspace, path = workspace_with(dispatching("CPU: a") + dispatching("CPU: b", func=out))
    entry = f"{GLOW.replace('func', 'name')}  {formulas}\n" if formulas else "[]\n"
    workspace.files.open[path.with_name("derivatives.yaml")] = Buffer(entry)
    assert phrase in said(workspace.features(path).describe("glow.out")[0])


@pytest.mark.parametrize(
    ("text", "is_replaced"),
    [
        (dispatching("CPU, Meta: a"), True),
        (dispatching("CompositeExplicitAutograd: a"), True),
        (dispatching("Meta: a", func="- func: glow(Tensor(a) self) -> Tensor(a)\n"), False),
        (GLOW, False),
    ],
)
def test_python_may_replace_the_meta_kernel(text, is_replaced):
    assert ("Python meta registration" in said(page("glow", text))) is is_replaced


def test_python_calls():
    assert python("tint") == [
        "torch.tint(input, hue, *, out=None)",
        "Tensor.tint(hue)",
        "torch.ops.aten.tint.default(self, hue)",
    ]
    assert python("shimmer")[0] == "torch.shimmer(input, radius=1, *, wrap=False)"
    assert python("shimmer.out")[0].startswith("torch.ops.aten.shimmer.out(")
    assert python("halo")[0].endswith("pin_memory=False, requires_grad=False)")
    assert python("glow", GLOW + "  python_module: nn\n")[0] == "torch._C._nn.glow(input)"


@pytest.mark.parametrize(
    ("marked", "word", "phrase"),
    [
        ("func: gl$0ow", "glow", "at::Tensor at::Tensor::glow(double gain=1.0) const;"),
        ("delegate: tint.o$0ut", "tint.out", "Out operator, structured."),
        ("autogen: $0shimmer.out", "shimmer.out", "generated by `autogen` from `shimmer`"),
        ("shimmer_c$0uda", "shimmer_cuda", "at::native::shimmer_cuda(const at::Tensor & self, "),
        ("tint_o$0ut\n", "tint_out", "void at::meta::structured_tint::meta("),
        ("bool wr$0ap", "wrap", "keyword-only"),
        ("Tensor(a) se$0lf", "self", "shares its memory"),
        ("[b$0y]", "by", "Scalar by"),
        ("- d$0im ->", "dim", "int dim"),
        ("SparseCPU: fade_$0out", "fade_out", "int64_t axis, const at::Tensor & out);"),
        ("SparseCPU: fade_$0out", "fade_out", "at::Tensor & at::native::fade_out("),
        ("fade_sp$0arse", "paint::fade_sparse", "paint::native::fade_sparse("),
        ("func: fa$0de", "fade", "T at::native::ufunc::fade(T self, T by, int64_t dim);"),
    ],
)
def test_what_is_said(marked, word, phrase):
    covered, text = hover(EXAMPLES + UFUNC, marked)
    assert covered == word
    assert phrase in text


@pytest.mark.parametrize(
    ("marked", "word"),
    [
        ("  vari$0ants", "variants"),
        ("function, me$0thod", "method"),
        ("CPU, CU$0DA", "CUDA"),
        ("in$0t[2]", "int[2]"),
        ("Tensor(a$0!) self", "a!"),
        ("dtype=No$0ne", "None"),
        ("Gen$0eric", "Generic"),
        ("Floa$0ting", "Floating"),
    ],
)
def test_words_are_explained(marked, word):
    covered, text = hover(EXAMPLES + UFUNC, marked)
    assert covered == word
    assert len(text) > 20


def test_a_tag_has_its_text_from_tags_yaml():
    text = GLOW + "  tags: [bright]\n"
    workspace, path = workspace_with(text)
    workspace.files.open[path.with_name("tags.yaml")] = Buffer("- tag: bright\n  desc: Shines.\n")
    assert "Shines." in said(workspace.features(path).hover(text.index("bright")).page)


def test_nothing_is_said_of_comments_or_missing_operators():
    assert hover(EXAMPLES, "# A comp$0osite") is None
    assert hover(GLOW + "  structured_delegate: glow.out\n", "glow.$0out") is None


def test_a_faulty_entry_says_what_is_unknown():
    assert "until the signature is complete" in hover("- func: glow(Tensor self, in", "g$0low")[1]
    assert "no C++" in hover("- func: glow(bool[] on) -> ()", "g$0low")[1]
    assert "Unknown until `gl`" in hover(GLOW + "  structured_delegate: gl", "g$0low")[1]


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff# é𝒳\n" + text.replace("\n", "\r\n").rstrip(),
        lambda text: text.replace("func: ", 'func: "').replace("-> Tensor\n", '-> Tensor"\n'),
        lambda text: textwrap.indent(text, "  ") + "# end\n",
    ],
)
def test_the_way_of_saving_changes_nothing(resave):
    text = dispatching("CPU: glow_cpu")
    for marked in ("gl$0ow(", "glow_c$0pu"):
        assert hover(resave(text), marked) == hover(text, marked) is not None


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("tint", ["tint", "tint.out"]),
        ("aten::tint.out", ["tint.out"]),
        ("torch.ops.aten.tint.default", ["tint"]),
        ("shimmer", ["shimmer", "shimmer.out"]),
        ("zzzzzz", []),
        ("", []),
    ],
)
def test_operators_by_name(name, found):
    pages = features(EXAMPLES).describe(name)
    assert [each[0].text.partition("(")[0] for each in pages] == found


def test_a_near_miss_names_the_operator():
    with pytest.raises(UserError, match=r"did you mean `shimmer\.out`"):
        features(EXAMPLES).describe("shimer.out")


def test_half_typed_entries_never_fail():
    chance, whole, answers = random.Random(3), EXAMPLES + UFUNC, 0
    for _ in range(150):
        cut = chance.randrange(len(whole))
        resume = chance.choice([cut + 1, whole.index("\n", cut), len(whole)])
        text = whole[:cut] + chance.choice(["", "", *"([?!:, "]) + whole[resume:]
        workspace, path = workspace_with(text)
        asked = workspace.features(path)
        for offset in range(max(0, cut - 200), min(cut + 100, len(text) + 1), 3):
            if found := asked.hover(offset):
                assert found.span.touches(offset), (text, offset)
                answers += 1
    assert answers > 3000
