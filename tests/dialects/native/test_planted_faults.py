"""Forty faults in the real file give forty errors in one run, each on its token."""

import re

from oplens_grammar.text import Buffer
from tests.checking import SHARED, errors, needs_shared

# The code, the operator, text in its entry, and what replaces that text. «» marks the token.
FAULTS = [
    # YAML
    ("YL001", "view_as", "  variants", "«\t»variants"),
    ("YL001", "type_as", "variants: method", 'variants: «"method»'),
    ("YL002", "chalf", "variants: method", "variants: method\n  «variants»: function"),
    # Signatures
    ("NF101", "cosine_similarity", "Tensor x2", "«Tensor»"),
    ("NF102", "pdist", "self, float", "self«,»float"),
    ("NF103", "ravel", "Tensor(a) self", "Tensor«(!a)» self"),
    ("NF104", "pinverse", "float rcond", "«double» rcond"),
    ("NF104", "cdist", "Tensor x1", "«Tensr» x1"),
    ("NF105", "corrcoef", "corrcoef(", "«corrcoef_out»("),
    ("NF108", "vander", "bool increasing", "bool «lambda»"),
    ("NF124", "square_", "Tensor(a!) self", "«Tensor» self"),
    ("NF125", "negative_", "-> Tensor(a!)", "-> «Tensor»"),
    ("NF126", "outer.out", "-> Tensor(a!)", "-> «Tensor»"),
    # Keys
    ("NF001", "sum_to_size", "variants:", "«variant»:"),
    ("NF003", "diagflat", "function, method", "«[function, method]»"),
    ("NF004", "fliplr", "method", "«methods»"),
    ("NF005", "cumprod_backward", "NoCheck", "«Skip»"),
    ("NF007", "kron.out", "-> Tensor(a!)", "-> Tensor(a!)\n  variants: function, «method»"),
    ("NF008", "one_hot", "variants: function", "variants: function, «method»"),
    ("NF009", "isreal", "  variants", "  cpp_no_default_args: [«level»]\n  variants"),
    # Dispatch
    ("NF201", "bincount", "CUDA:", "«Cuda»:"),
    ("NF201", "roll", "CUDA:", "«XLA»:"),
    ("NF205", "cov", "  variants", "  dispatch:\n    «CompositeImplicitAutograd»: cov\n  variants"),
    ("NF207", "trace", "trace_cpu", "«trace_symint»"),
    # Tags
    ("NF021", "signbit", "pointwise", "«pointwize»"),
    ("NF021", "flip", "core", "«Core»"),
    ("NF023", "flipud", "  variants", "  tags: «inplace_view»\n  variants"),
    # Across entries
    ("NF311", "erfc", "erfc.out", "«erfc.output»"),
    ("NF321", "add.out", "ComplexHalf", "«ComplexHalve»"),
    ("NF501", "atleast_1d.Sequence", "atleast_1d.Sequence", "«atleast_1d»"),
    ("NF511", "nanquantile.out", "keepdim=False", "keepdim=«True»"),
    ("NF522", "hstack.out", "hstack.out", "«hstakc.out»"),
    ("NF532", "rot90", "rot90.out", "«rot90.dims_out»"),
    (
        "NF554",
        "matrix_H",
        "matrix_H(Tensor(a) self) -> Tensor(a)",
        "«matrix_H»(Tensor(a) self) -> Tensor(a)\n  dispatch:\n    CPU: glow",
    ),
    # Stages whose tracebacks name no line
    ("NF401", "trace_backward", "sizes)", "sizes, «bool[]» mask)"),
    ("NF402", "cartesian_prod", "-> Tensor", "-> «Tensor[2]»"),
    ("NF403", "tile", "SymInt[] dims", "SymInt[] dims=«1»"),
    ("NF405", "cosine_embedding_loss", "-> Tensor", "-> Tensor\n  variants: «method»"),
    ("NF441", "combinations", "int r=2", "«bool[2]» r"),
    ("NF442", "pairwise_distance", "-> Tensor", "-> (Tensor values, «Tensor»)"),
]


def plant(text):
    """The faulty text, with each fault's line, token and code."""
    for code, operator, old, new in FAULTS:
        entry = re.search(rf"^- func: {re.escape(operator)}\(.*\n(?:  .*\n)*", text, re.MULTILINE)
        assert entry and old in entry[0], operator
        faulty = entry[0].replace(old, new.replace("«", f"«{code}"), 1)
        text = text[: entry.start()] + faulty + text[entry.end() :]
    marked = re.compile(r"«(\w{5})(.*?)»")
    expected = [
        (number, found.start(), found[2], found[1])
        for number, line in enumerate(text.split("\n"))
        for found in marked.finditer(line)
    ]
    return marked.sub(r"\2", text), expected


@needs_shared
def test_forty_faults_give_forty_errors():
    real = (SHARED / "data/pytorch/2.13/native_functions.yaml").read_text("utf-8")
    text, expected = plant(real)
    assert len(expected) == len({operator for _, operator, _, _ in FAULTS}) == 40
    buffer = Buffer(text)
    actual = [
        (*buffer.position(each.span.start), text[slice(*each.span)], each.rule.code)
        for each in errors(text)
    ]
    assert actual == expected
