"""The warnings on real projects' custom operators, and how many planted faults are found."""

import ast
import os
import random
import re
from collections import Counter
from pathlib import Path

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.sources.listing import list_sources
from oplens.engine.workspace.files import CPP_SUFFIXES
from oplens_grammar.text import Buffer
from tests.cli.running import findings

# Faults that stand in each project, as a rule, a file and a word of the message.
STANDING = {
    "OPLENS_TEST_FBGEMM": [
        ("CU023", "quantize.cpp", "bf16bf16bf16_grouped_dyanmic"),
        ("CU020", "shuffling.py", "split_shuffling"),
        ("CU022", "activation.py", "silu_mul"),
        ("CU020", "sparse_ops.py", "masked_select_jagged_1d"),
        ("CU024", "gather_scatter_defs.cpp", "scatter_add_along_first_dim"),
    ],
    "OPLENS_TEST_AO": [],
    "OPLENS_TEST_XFORMERS": [],
    "OPLENS_TEST_VLLM": [("CU020", "_custom_ops.py", "moe_wna16_marlin_gemm")],
    "OPLENS_TEST_EXECUTORCH": [("CU021", "op_fallback.py", "output")],
    "OPLENS_TEST_PYTORCH": [("CU022", "_fsdp_collectives.py", "dim")],
}
MOST_WARNINGS = dict(zip(STANDING, (18, 0, 0, 4, 7, 2), strict=True))
EDITS_OF_EACH_KIND = 40

_REGISTERS = re.compile(r"(?:\w+\.)*(?:register_fake|impl_abstract|impl|register_kernel)\b")
_NAMED = re.compile(r"""(?:\.impl|register_fake|impl_abstract)\(\s*"(?!aten::)(?:\w+::)?(\w{6,})""")
_BLOCK = re.compile(r"""(?:TORCH_LIBRARY\w*|Library)\(\s*"?(\w+)""")


@pytest.fixture(params=STANDING)
def variable(request):
    if request.param not in os.environ:
        pytest.skip(f"set {request.param} to a checkout")
    return request.param


def test_standing_faults_are_found_and_nothing_is_an_error(variable):
    found = findings(os.environ[variable], "--select", "CU")
    assert [each for each in found if each["severity"] == "error"] == []
    ours = [each for each in found if each["code"].startswith("CU02")]
    assert len(ours) <= MOST_WARNINGS[variable]
    for code, file, word in STANDING[variable]:
        messages = [
            each["message"] for each in ours if each["code"] == code and file in each["path"]
        ]
        assert any(word in each for each in messages), word


def registered_functions(text):
    """Found without oplens' reader: by a decorator, or by a name that a call is given."""
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except SyntaxError:
        return []
    given = set(re.findall(r"""(?:fake_impl=|impl_abstract\(\s*"[^"]*",\s*)(\w+)""", text))
    return [
        node
        for node in nodes
        if isinstance(node, ast.FunctionDef) and not (node.args.vararg or node.args.kwarg)
        if node.name in given
        or any(
            _REGISTERS.match(each) and "aten" not in each
            for each in map(ast.unparse, node.decorator_list)
        )
    ]


def parameter_edits(text):
    """Each as its kind, the stretch that it replaces, and the new text."""
    lines = text.splitlines(keepends=True)

    def end(node):
        line = lines[node.end_lineno - 1].encode()[: node.end_col_offset].decode()
        return sum(map(len, lines[: node.end_lineno - 1])) + len(line)

    def start(node):
        return end(node) - len(ast.get_source_segment(text, node))

    for function in registered_functions(text):
        listed, defaults = function.args.args, function.args.defaults
        required = listed[: len(listed) - len(defaults)]
        if required[1:]:
            yield "parameter", end(required[-2]), end(required[-1]), ""
        if defaults:
            names = ", ".join(each.arg for each in listed[len(required) :])
            yield "defaults", start(listed[len(required)]), end(defaults[-1]), names
        for each in function.args.kwonlyargs[:1]:
            yield "keyword", start(each), start(each), "my_"


def name_edits(text):
    for found in _NAMED.finditer(text):
        namespaces = _BLOCK.findall(text, 0, found.start())
        is_custom = "::" in found[0] or namespaces[-1:] not in ([], ["aten"])
        before = text[text.rfind("\n", 0, found.start()) : found.start()]
        if is_custom and not re.search("//|#|>>>", before):
            at = random.Random(found[1]).randrange(found.start(1), found.end(1) - 1)
            first, second = text[at : at + 2]
            slips = [second, first + first + second, second + first if first != second else first]
            yield "name", at, at + 2, random.Random(at).choice(slips)


def edits_in(root):
    by_kind = {}
    for path in map(Path, list_sources([root], (".py", *CPP_SUFFIXES))):
        text = path.read_bytes().decode(errors="replace")
        is_test = "test" in str(path.relative_to(root))
        if not is_test and any(each in text for each in ("impl(", "_fake", "impl_abstract")):
            in_python = parameter_edits(text) if path.suffix == ".py" else ()
            for kind, *edit in (*in_python, *name_edits(text)):
                by_kind.setdefault(kind, []).append((path, text, *edit))
    return by_kind


@pytest.mark.filterwarnings("ignore:invalid escape")
def test_seeded_faults_are_found(variable):
    host = Host(DIALECTS)

    def messages(path, text):
        host.files.open[path] = Buffer(text)
        checked = host.check(path)
        del host.files.open[path]
        found = checked.diagnostics if checked else []
        return Counter(each.message for each in found if each.rule.code.startswith("CU02"))

    tried, found = Counter(), Counter()
    for kind, edits in edits_in(os.environ[variable]).items():
        for path, text, start, end, new in random.Random(0).sample(
            edits, min(len(edits), EDITS_OF_EACH_KIND)
        ):
            tried[kind] += 1
            if messages(path, text[:start] + new + text[end:]) - messages(path, text):
                found[kind] += 1
            else:
                print("missed:", kind, path, text.count("\n", 0, start) + 1)
    print(variable, {kind: f"{found[kind]} of {count}" for kind, count in tried.items()})
    assert found.total() >= 0.8 * tried.total() > 0
