"""Standing findings must not make keystrokes costly, and keystrokes must not pile up in memory."""

import cProfile
import gc
import pstats
from collections import Counter

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.workspace.settings import Settings
from oplens_grammar.text import Buffer
from tests.checking import NOWHERE, check_files
from tests.related_files import RELATED
from tests.repositories import commit

NATIVE = "native_functions.yaml"
OPERATOR = "- func: {}(Tensor self) -> Tensor\n  dispatch:\n    CPU: kernel_of_{}\n"
OP = "- op : {}\n  args : (Tensor x)\n  output : Tensor(out)\n  invoke : shine(x)\n"
GRADIENT = (
    "- backward_op : {0}_grad\n  forward : {0} (Tensor x) -> Tensor(out)\n"
    "  args : (Tensor out_grad)\n  output : Tensor(x_grad)\n  invoke : shine(out_grad)\n"
)
# By file: its start, and an entry that names an operator.
USERS = {
    "derivatives.yaml": ("", "- name: {}(Tensor self) -> Tensor\n  self: grad\n"),
    "xla_native_functions.yaml": ("backend: XLA\ncpp_namespace: lamp\nsupported:\n", "- {}\n"),
    "functions.yaml": ("", "- op: {}\n  kernels:\n    - arg_meta: null\n      kernel_name: a::b\n"),
    "edge.yaml": (
        "",
        "- func: {0}\n  namespace: edge\n  inherits: aten::{0}\n  type_alias: {{T0: [Float]}}\n"
        "  type_constraint: [{{self: T0, __ret_0: T0}}]\n",
    ),
    "db.py": (
        "from specdb import Spec, InPosArg, ArgType\nSpecDB = [\n",
        '    Spec(op="{}.default"),\n',
    ),
}


def each(template, count, name="glimmer"):
    return "".join(template.format(f"{name}{number}", number) for number in range(count))


def user(name, operators):
    start, entry = USERS[name]
    return start + "".join(map(entry.format, operators)) + ("]\n" if name == "db.py" else "")


class Editing:
    def __init__(self, files, folder=NOWHERE, **settings):
        self.workspace = Host(DIALECTS, Settings(torch_version="2.13", **settings))
        self.folder = folder
        self.workspace.files.open.update((folder / n, Buffer(text)) for n, text in files.items())
        self.check()

    def check(self):
        return {p.name: self.workspace.check(p).diagnostics for p in self.workspace.files.open}

    def write(self, name, text):
        self.workspace.files.open[self.folder / name] = Buffer(text)
        return self.check()


def calls(action, *arguments):
    """By the name of the function."""
    profile = cProfile.Profile()
    profile.runcall(action, *arguments)
    counts = Counter()
    for (_, _, name), (_, count, *_) in pstats.Stats(profile).stats.items():
        counts[name] += count
    return counts


def said(found):
    return {name: [(d.span, d.message) for d in each] for name, each in found.items()}


@pytest.mark.parametrize("name", USERS)
def test_every_unknown_operator_has_a_guess_that_outlives_keystrokes(name):
    native = each(OPERATOR, 40)
    editing = Editing({NATIVE: native, name: user(name, [f"glimmre{n}" for n in range(40)])})
    assert sum("did you mean" in found.message for found in editing.check()[name]) == 40
    counts = calls(editing.write, NATIVE, native + OPERATOR.format("zap", 0))
    assert counts["near"] == 1
    assert counts["ratio"] == 0


@pytest.mark.parametrize("name", USERS)
def test_a_guess_follows_the_operators(name):
    files = {NATIVE: OPERATOR.format("zap", 0), name: user(name, ["glimmre"])}
    editing = Editing(files)
    for operator in ("glimmery", "glimmer", "glimmre", "glimme", "zap"):
        files[NATIVE] = OPERATOR.format(operator, 0)
        assert said(editing.write(NATIVE, files[NATIVE])) == said(check_files(files))


def paddle_files(count):
    forward = each(OP.replace("{}", "{0}") + "  backward : {0}_grda\n", count)
    return {"ops.yaml": forward, "backward.yaml": each(GRADIENT, count)}


def test_misspelt_backward_names_are_judged_once():
    files = paddle_files(40)
    editing = Editing(files)
    assert sum("did you mean" in found.message for found in editing.check()["ops.yaml"]) == 40
    counts = calls(editing.write, "ops.yaml", files["ops.yaml"] + OP.format("zap"))
    assert counts["unknown_backward"] == 0


def test_a_backward_entry_that_finds_its_owner_is_no_longer_suggested():
    files = paddle_files(3)
    editing = Editing(files)
    for text in (files["ops.yaml"].replace("0_grda", "1_grad"), files["ops.yaml"]):
        assert said(editing.write("ops.yaml", text)) == said(
            check_files(files | {"ops.yaml": text})
        )


@pytest.mark.parametrize("fault", ["structured: True", "structured_delegate: zap.out"])
def test_a_flow_list_of_faulty_entries_takes_linear_work(fault):
    def work(count):
        entries = each('{{func: "{}(Tensor self) -> Tensor", ' + fault + "}}, ", count)
        counts = calls(check_files, {NATIVE: f"[{entries}]\n"})
        return counts["holds"] + counts["shape_of"]

    assert 0 < work(160) < 5 * work(40)


@pytest.mark.parametrize(
    ("name", "word"),
    [
        ("tags.yaml", "shiny"),
        *((name, "glow") for name in RELATED if name != "tags.yaml"),
        (NATIVE, "_foreach_zap"),
        ("ops.yaml", "glimmer0"),
        ("backward.yaml", "glimmer0"),
    ],
)
def test_typing_keeps_nothing_alive(tmp_path, name, word):
    files = RELATED | paddle_files(2)
    files[NATIVE] += OPERATOR.format("_foreach_zap", 0)
    commit(tmp_path, files)
    editing = Editing(files, tmp_path, base="HEAD")

    def alive_after(lengths):
        for length in lengths:
            editing.write(name, files[name].replace(word, word + "z" * length, 1))
        gc.collect()
        kinds = map(type, gc.get_objects())
        return sum(kind.__name__ in ("Operator", "Entry", "Block") for kind in kinds)

    before = alive_after(range(1, 4))
    assert alive_after(range(4, 12)) <= before
