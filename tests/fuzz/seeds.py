"""The texts that fuzzing starts from: the manual's examples, and edits that mend them."""

import re
from difflib import SequenceMatcher
from pathlib import Path

from oplens.dialects import DIALECTS
from tests.checking import split_files
from tests.fuzz.targets import GRAMMARS, MARK

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"

TOKENS = [
    *("\n", "\r\n", "\r", "\n- ", "\n  ", "\n    ", "\t", "\ufeff", "\x85", "\u2028", "é", "😀"),
    *("\n---\n", "\n...\n", "&a ", "*a", "<<: *a", "!!str ", "! ", "? ", ": ", "|\n", ">-\n"),
    *("'", '"', "[", "]", "{", "}", "(", ")", "[]", "{}", "()", "''", "~", "0", "²", "True"),
    *(", ", " -> ", "::", "(a!)", "?", "=", "*", "\\", " # ", " # oplens: ignore[NF001]"),
]
_YAML = [
    '- a: &a {b: [1, "x\\ty"]}\n- <<: *a\n  c: |\n    text\n',
    '---\n- a: "one\n- two"\n- a: [x,\n  y]\n...\n',
    "\ufeff[{a: 1}, {b: 'it''s'}]\r\n",
]
_CPP = [
    "namespace at::native {\nTensor glow(const Tensor& self) {\n  return self; // }\n}\n}\n",
    "#define GLOW(n, ...) \\\n  Tensor n##_out(int a) { SHINE(n, __VA_ARGS__); }\nGLOW(dim, 1)\n",
    "#if A\nvoid f() {\n#else\nTORCH_IMPL_FUNC(g)(int a) {\n#endif\n R\"x(})x\"; /* { */ '}'; }\n",
    'extern "C" { template <class T> Lamp<T>::Lamp(int a) : b(a), c{1} {} }\n',
]


def seeds(target):
    pairs = list(_examples())
    if target == "edits":
        return [_edit_between(*pair) for pair in pairs]
    files = [item for pair in pairs for text in pair for item in split_files(text, "").items()]
    yaml = [text for name, text in files if not name.endswith(".py")]
    if target == "splitter":
        return _YAML + [_edit_between(*pair) for pair in zip(yaml[::9], yaml[1::9], strict=False)]

    def values(keys):
        return re.findall(rf"\b(?:{keys}) ?: (.+)", "\n".join(yaml))

    by_grammar = {
        "aten": [*values("func|Generic"), "dim -> int dim_a, int dim_b"],
        "paddle": values("args|output|forward|invoke|inplace|view") + values("func")[-20:],
        "formula": values("self|other|result"),
        "cpp": _CPP,
        "specs": [text for name, text in files if name.endswith(".py")],
    }
    return [chr(at) + text for at, name in enumerate(GRAMMARS) for text in by_grammar[name]]


def _examples():
    """Pairs of texts, in which every file is named."""
    dialect_of = {rule: dialect for dialect in reversed([*DIALECTS]) for rule in dialect.rules}
    for rule, dialect in dialect_of.items():
        if rule.has_examples:
            head = "" if rule.bad.startswith("#- ") else f"#- {dialect.file_name}\n"
            yield head + rule.bad, head + rule.good
    whole = "".join(
        f"#- {path.name}\n{path.read_text('utf-8')}" for path in EXAMPLES.glob("*.yaml")
    )
    yield whole, whole


def _edit_between(old, new):
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    parts = []
    for change, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes():
        removed, added = "".join(before[a:b]), "".join(after[c:d])
        parts.append(removed if change == "equal" else MARK.join(("", removed, added, "")))
    return "".join(parts)
