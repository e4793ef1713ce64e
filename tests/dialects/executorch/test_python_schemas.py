"""A `func` entry against the Python definition of its operator."""

import os
from pathlib import Path

import pytest

from oplens.dialects import DIALECTS
from oplens.dialects.executorch.model import KernelAnalysis
from oplens.engine.dialect.host import Host
from oplens.engine.workspace.settings import Settings
from oplens_grammar.text import Buffer
from tests.cli.running import findings, write

TREE = os.environ.get("OPLENS_TEST_EXECUTORCH")
SCHEMA = "glow.out(Tensor self, int[2] size, float gain=1.0, *, Tensor(a!) out) -> Tensor(a!)"
ENTRY = f"- func: lamp::{SCHEMA}\n  kernels:\n    - arg_meta: null\n      kernel_name: a::glow\n"
OWN_LIBRARY = 'lib = torch.library.Library("lamp", "DEF")\nlib.define("{}")\n'


def differences(folder, *sources):
    """What each finding marks, with its message."""
    files = {f"exir/ops{at}.py": text for at, text in enumerate(sources)}
    write(folder, {"runtime/kernel/kernel_includes.h": "", "a/b/functions.yaml": ENTRY, **files})
    found = findings(folder, "--select", "ET093", "a/b/functions.yaml")
    return [(ENTRY[each["column"] - 1 : each["end_column"] - 1], each["message"]) for each in found]


@pytest.mark.parametrize(
    ("old", "new", "marked", "said"),
    [
        ("Tensor self", "Tensor? self", "Tensor", "as `Tensor? self`"),
        ("int[2]", "int", "int[2]", "as `int size`"),
        ("int[2] size, ", "", "int[2] size", "3 arguments, not 4; it has no `size`"),
        ("*, ", "*, bool warm, ", "glow.out", "5 arguments, not 4; it also has `bool warm`"),
        ("float gain=1.0, *", "*, float gain=1.0", "float gain=1.0", "Python has it after"),
        ("=1.0, *", "", "Tensor(a!) out", "Python has it before"),
        ("-> Tensor(a!)", "-> ()", "Tensor(a!)", "the result as `()`"),
    ],
)
def test_the_difference_is_marked(old, new, marked, said, tmp_path):
    ((text, message),) = differences(tmp_path, OWN_LIBRARY.format(SCHEMA.replace(old, new)))
    assert text == marked
    assert said in message


@pytest.mark.parametrize(
    "schema",
    [
        "glow.out( Tensor x,SymInt[] n,float g, *,Tensor! result)->(Tensor)",
        "glow(Tensor self) -> Tensor",
        "glow.out(...) -> ...",
        "glow.out(Tensor self",
    ],
)
def test_what_agrees_or_cannot_be_compared(schema, tmp_path):
    assert differences(tmp_path, OWN_LIBRARY.format(schema)) == []


def test_one_definition_that_agrees_is_enough(tmp_path):
    stale = OWN_LIBRARY.format(SCHEMA.replace("float", "int"))
    assert differences(tmp_path, stale, OWN_LIBRARY.format(SCHEMA)) == []


@pytest.mark.parametrize(
    ("source", "is_ours"),
    [
        ('from far import lamp_lib\nlamp_lib.define(\n    "{}"\n)', True),
        ('lib.define("{}")\n@torch.library.register_fake("lamp::glow")\ndef fake(*a): ...', True),
        ('from far import lib\nlib.define("{}")', False),
        (OWN_LIBRARY.replace("lamp", "lantern"), False),
    ],
)
def test_the_namespace_must_be_evident(source, is_ours, tmp_path):
    found = differences(tmp_path, source.format(SCHEMA.replace("float", "int")))
    assert len(found) == is_ours


def reported_lines(host, path):
    report = host.check(path)
    found = [each for each in report.diagnostics if each.rule.code == "ET093"]
    return {report.buffer.position(each.span.start).line + 1 for each in found}


@pytest.mark.skipif(not TREE, reason="set OPLENS_TEST_EXECUTORCH to a checkout")
def test_a_checkout():
    host = Host(DIALECTS, Settings(torch_version="2.13", select=("ET093",)))
    folders = ("kernels/quantized", "kernels/portable", "backends/*/aot", "backends/*/ops")
    paths = [path for each in folders for path in sorted(Path(TREE).glob(f"{each}/*.yaml"))]
    standing = {path.name: lines for path in paths if (lines := reported_lines(host, path))}
    assert standing == {"quantized.yaml": {55, 67}}
    entries = found = 0
    for path in paths:
        entries += sum(bool(each.func) for each in host.read(path, KernelAnalysis).all_entries())
        host.files.open[path] = Buffer(path.read_text("utf-8").replace(" *, ", " *, int added, "))
        found += len(reported_lines(host, path))
    print(f"with an argument added, {found} of {entries} entries are reported")
    assert found >= 0.8 * entries
