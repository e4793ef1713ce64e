"""Where Python names an ATen operator."""

import os
from pathlib import Path
from textwrap import dedent

import pytest

from oplens_grammar.uses.python import UNKNOWN, read, read_candidates
from oplens_grammar.uses.use import Use

ALIAS = "aten = torch.ops.aten\n"
LIBRARY = 'lib = torch.library.Library("aten", "IMPL")\n'


def uses(text):
    found = [Use(*each) for each in read(text)]
    for use in found:
        assert text.startswith(use.name, use.start)
        assert text.startswith(use.overload or "", use.overload_start)
    assert_are_candidates(found, text)
    return found


def assert_are_candidates(found, text):
    candidates = read_candidates(text)
    missed = [use for use in found if (use.name, use.overload) not in candidates]
    assert UNKNOWN in candidates or all(use.is_guarded for use in missed)


def spelt(use):
    return use.name if use.overload is None else f"{use.name}.{use.overload}"


def names(text):
    return [spelt(use) for use in uses(text)]


def unguarded(text):
    assert "glow" in {use.name for use in uses(ALIAS + dedent(text))}
    return [spelt(use) for use in uses(ALIAS + dedent(text)) if not use.is_guarded]


@pytest.mark.parametrize(
    "text",
    [
        "torch.ops.aten.glow.out(x)",
        "torch._ops.ops.aten.glow.out",
        "import torch as _t\n_t.ops.aten.glow.out",
        ALIAS + "aten.glow.out",
        "def f():\n    return aten.glow.out\n" + ALIAS,
        "A: Any = torch.ops.aten\nA.glow.out",
        "from torch._ops import ops\nops.aten.glow.out",
        "from .._ops import ops as _ops\n_ops.aten.glow.out",
        "from torch import ops\naten = ops.aten\naten.glow.out",
        "exir_ops.edge.aten.glow.out",
        "from executorch.exir.dialects._ops import ops as o\nedge = o.edge\nedge.aten.glow.out",
        "from torch._inductor.lowering import (\n    a,\n    aten,\n)\naten.glow.out",
        "from torch._decomp import aten as A\nA.glow.out",
        "try:\n    aten = torch.ops.aten\nexcept E:\n    aten = None\naten.glow.out",
        ALIAS + "class A:\n    aten: int = 1\n    def f(self):\n        aten.glow.out",
        "class A:\n    def f(self):\n        self.a = torch.ops.aten\n        self.a.glow.out",
        "x = (\n    torch.ops.aten.glow\n    .out\n)",
        'f"{torch.ops.aten.glow.out} and torch.ops.aten.dim"',
        "x = '#' + \"'\" + torch.ops.aten.glow.out._schema",
        "x = f(1,\ndef g(:\n    'open\n    torch.ops.aten.glow.out",
    ],
)
def test_each_way_to_the_namespace(text):
    assert [(spelt(use), use.is_guarded) for use in uses(text)] == [("glow.out", False)]


@pytest.mark.parametrize(
    "text",
    [
        "# torch.ops.aten.glow",
        '"""\ntorch.ops.aten.glow \\""" "\ntorch.ops.aten.glow\n"""',
        "x = 'it\\'s torch.ops.aten.glow'",
        "f'{{torch.ops.aten.glow}}'",
        "aten.glow",
        "aten = export(model)\naten.graph",
        ALIAS + "def f():\n    aten = export(model)\n    aten.graph",
        ALIAS + "def f(x, aten=None):\n    aten.graph",
        ALIAS + "def f():\n    edge, aten = both()\n    aten.graph",
        ALIAS + "def f():\n    for i, aten in x:\n        aten.graph",
        ALIAS + "def f():\n    with g() as aten:\n        aten.graph",
        ALIAS + "def f():\n    return lambda aten: aten.graph",
        ALIAS + "artifact.aten.graph, f().aten.graph, my_aten.graph",
        "def f():\n    aten = torch.ops.aten\ndef g():\n    aten.graph",
        "from . import aten\naten.helper",
        "import converters.aten as aten\naten.helper",
        "from converters import ops\nops.aten.helper",
        "torch.ops.aten.name, torch.ops.aten.__dict__",
        'lib = Library("mine", "IMPL")\nlib.impl("glow", f)\naten.x',
        LIBRARY + 'lib.impl("mine::glow", f), lib.impl("glow_" + end, f), lib.impl(f"glow{x}", f)',
        LIBRARY + 'lib.impl(op, "CPU"), lib.other_impl("glow", f)',
    ],
)
def test_what_is_no_use(text):
    assert names(text) == []


@pytest.mark.parametrize("attribute", ["overloads()", "op", "_schemas", "__name__", "", "\nx"])
def test_an_attribute_of_the_packet_is_no_overload(attribute):
    assert names(f"torch.ops.aten.glow.{attribute}") == ["glow"]


def test_an_imported_aten_is_certain_only_if_it_is_used_as_the_namespace():
    assert uses("from .common import aten\naten.helper(x)")[0].is_guarded
    assert not uses("from .common import aten\naten.glow(x), aten.dim.default")[0].is_guarded
    assert not uses("from .common import *\naten.glow.Tensor")[0].is_guarded


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (LIBRARY + 'lib.impl("glow.out", f)', "glow.out"),
        (LIBRARY + "lib.impl(\n    'glow', f)", "glow."),
        (LIBRARY + '@impl(lib, "glow", "CPU")\ndef f(): ...', "glow."),
        ('with _scoped_library("aten", "IMPL") as aten:\n    aten.impl("glow", f)', "glow."),
        ('@torch.library.impl("aten::glow.out", "cpu")\ndef f(): ...', "glow.out"),
        ('torch.library.register_fake("aten::glow")(f)', "glow."),
    ],
)
def test_names_in_strings(text, name):
    (use,) = uses(text)
    assert (spelt(use), use.kind, use.is_guarded) == (name, "registration", False)


@pytest.mark.parametrize(
    "text",
    [
        'if hasattr(aten, "glow"):\n    aten.glow.out',
        'x = aten.glow if hasattr(torch, "glow") else None',
        'x = getattr(aten, "glow", None)',
        "if 'out' in torch.ops.prims.glow.overloads():\n    aten.glow.out",
        "try:\n    aten.glow\nexcept AttributeError:\n    aten.old_glow",
        "if torch.__version__ < '2.1':\n    aten.old_glow\nelse:\n    if x:\n        aten.glow",
        "if x:\n    pass\nelif torch_version_at_least('2.9'):\n    aten.glow",
        "NEW = parse(torch.__version__) > V\ndef f():\n    if NEW:\n        aten.glow",
        "def new():\n    return hasattr(torch, 'x')\nif new():\n    aten.glow",
        "@skipIf(\n    not TORCH_2_5, 'old')\n@other\nclass A:\n    def f(s):\n        aten.glow",
        "def f():\n    if not is_torch_equal_or_newer('2.9'):\n        return\n    aten.glow",
        "def f(self):\n    if TORCH_VERSION < 2: self.skipTest('old')\n    aten.glow",
        "with self.assertRaisesRegex(AttributeError, 'x'):\n    aten.glow",
        "with pytest.raises(AttributeError):\n    aten.glow",
        "self.assertRaises(AttributeError, lambda: aten.glow)",
        "@unittest.expectedFailure\ndef f():\n    aten.glow",
    ],
)
def test_a_guard_covers_its_code_and_no_more(text):
    assert unguarded(f"aten.before\n{text}\naten.after") == ["before", "after"]


@pytest.mark.parametrize(
    "text",
    [
        "if hasattr(node, 'target'):\n    aten.glow",
        "if sys.version_info > (3, 9) or torch.version.hip or conversion:\n    aten.glow",
        "try:\n    aten.glow\nfinally:\n    pass",
        "if x:\n    aten.glow\nelif TORCH_VERSION > 2:\n    pass",
        "if TORCH_VERSION > 2:\n    print()\naten.glow",
        "if x == 'version':  # version\n    aten.glow",
        "def f():\n    x = hasattr(torch, 'a')\ndef g(x):\n    if x:\n        aten.glow",
        "x = getattr(torch, name)\nif x:\n    aten.glow",
    ],
)
def test_what_is_no_guard(text):
    assert unguarded(text) == ["glow"]


def test_asking_for_an_overload_allows_for_that_one_only():
    text = "has = hasattr(aten.glow, 'out')\naten.glow.out\naten.glow.dim"
    assert unguarded(text) == ["glow.dim"]


def test_roles():
    text = """
@register_meta([aten.a.default,
    f(aten.b)])
def meta(x):
    return aten.c(x)
register_decomposition(aten.d)(aten.e)
"""
    assert [use.role for use in uses(ALIAS + text)] == ["meta", "meta", "", "decomposition", ""]


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_the_saved_form_makes_no_difference(line_end):
    text = ALIAS + "# é😀\nif TORCH_VERSION and \\\nx:\n\n\taten.a\ny = 'b\\\naten.b'\naten.c.out"
    for form in text, "\ufeff" + text.replace("\n", line_end):
        assert [(spelt(use), use.is_guarded) for use in uses(form)] == [
            ("a", True),
            ("c.out", False),
        ]


def test_the_usual_alias_needs_no_full_reading():
    assert read_candidates(ALIAS + "aten.glow.out(x)") == [("glow", "out")]


@pytest.mark.parametrize("variable", ["OPLENS_TEST_PYTORCH", "OPLENS_TEST_EXECUTORCH"])
def test_the_candidates_hold_every_use_in_a_real_tree(variable):
    if variable not in os.environ:
        pytest.skip(f"needs {variable}")
    files = (path for path in Path(os.environ[variable]).rglob("*.py") if path.is_file())
    assert sum(len(uses(path.read_text("utf-8", "replace"))) for path in files) > 1000
