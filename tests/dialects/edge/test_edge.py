"""edge.yaml: findings, fixes and what the editor asks."""

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.edit.edits import applied
from oplens.engine.workspace.settings import Settings
from oplens_grammar.text import Buffer
from tests.checking import NOWHERE, SHARED, needs_shared, workspace_with
from tests.oracle.wheels import torchgen_dir

NATIVE = """\
- func: glow(Tensor self, Tensor? mask, Scalar level, int times) -> Tensor
- func: shimmer.dim(Tensor[] lamps) -> (Tensor values, int count, Tensor)
"""
GLOW = """\
- func: aten::glow
  namespace: edge
  inherits: aten::glow
  type_alias:
    T0: [Float, Half]
    T1: [Bool]
  type_constraint:
  - self: T0
    mask: T1
    level: T0
    __ret_0: T0
"""
ROW = "  - self: T1\n    mask: T1\n    __ret_0: T1\n"


def opened(text):
    workspace, path = workspace_with(text, name="dtypes.yaml")
    workspace.files.open[NOWHERE / "native_functions.yaml"] = Buffer(NATIVE)
    return workspace, path


def found(text):
    workspace, path = opened(text)
    return workspace.check(path).diagnostics


def at_cursor(old, new):
    before, _, after = GLOW.replace(old, new).partition("$0")
    workspace, path = opened(before + after)
    return workspace.features(path), len(before), before + after


@pytest.mark.parametrize(
    "text",
    [
        GLOW,
        "\ufeff# é\r\n" + GLOW.replace("\n", "\r\n").rstrip(),
        GLOW.replace("T1", "on"),
        GLOW.replace("[Float, Half]", "{Float, Half}"),
        GLOW.replace("aten::", "lamp::"),
        GLOW.replace("  - self", "  - &row\n    self") + "  - <<: *row\n    self: T1\n",
        '[{"inherits": "aten::shimmer.dim", "type_alias": {"A": ["Int"]},'
        ' "type_constraint": [{"lamps": "A", "values": "A", "__ret_1": "A"}]}]',
    ],
)
def test_what_the_loader_accepts_is_clean(text):
    assert found(text) == []


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("old", "new", "code", "marked"),
    [
        ("  inherits: aten::glow\n", "", "ED001", "func"),
        ("type_alias", "type_aliases", "ED001", "type_aliases"),
        ("[Bool]", "Bool", "ED002", "Bool"),
        ("Half", "float16", "ED003", "float16"),
        ("mask", "maks", "ED005", "maks"),
        ("__ret_0", "result", "ED005", "result"),
        ("    __ret_0: T0\n", "", "ED005", "self"),
        ("namespace", "namspace", "ED101", "namspace"),
        ("func: aten::glow", "func: aten::gleam", "ED102", "aten::gleam"),
        ("edge", "aten", "ED102", "aten"),
        ("Half]", "Half, Float]", "ED104", "Float"),
        ("aten::glow", "glow", "ED106", "glow"),
        ("aten::glow", "aten::glow.default", "ED106", "aten::glow.default"),
        ("level", "levle", "ED107", "levle"),
    ],
)
def test_a_slip_has_one_finding_whose_fix_undoes_it(old, new, code, marked, line_end):
    text = GLOW.replace(old, new).replace("\n", line_end)
    (finding,) = found(text)
    assert (finding.rule.code, text[slice(*finding.span)]) == (code, marked)
    assert applied(text, finding.fixes[0].edits) == GLOW.replace("\n", line_end)


def test_later_rows_need_the_arguments_of_the_first():
    assert ["`level`" in each.message for each in found(GLOW + ROW)] == [True]
    assert found(GLOW.replace("constraint:\n", "constraint:\n" + ROW)) == []


@pytest.mark.parametrize("text", ["", "# none\n", "[]"])
def test_a_file_without_entries_is_valid(text):
    workspace, path = workspace_with(text, name="dialects/edge/edge.yaml")
    assert workspace.check(path).diagnostics == []


@pytest.mark.parametrize(
    "text",
    [
        "- func: lamp::glow.out(Tensor self) -> ()\n  type_alias:\n    T0: [Float]\n",
        "proxy:\n  inherits: base\n  namespace: edge\n",
    ],
)
def test_other_files_are_left_alone(text):
    workspace, path = workspace_with(text, name="edge.yaml")
    assert not DIALECTS.named("edge").claims(path, text, workspace)


@pytest.mark.parametrize(
    ("old", "new", "labels"),
    [
        ("  namespace: edge", "  $0", ["namespace"]),
        ("inherits: aten::glow", "inherits: aten::g$0", ["aten::glow", "aten::shimmer.dim"]),
        ("mask: T1", "mask: $0", ["T0", "T1"]),
        ("mask: T1", "$0", ["mask"]),
        ("__ret_0: T0", "__ret_0: T0\n  - $0", ["self", "mask", "__ret_0", "level"]),
        ("T1: [Bool]", "$0", ["T1"]),
    ],
)
def test_completion(old, new, labels):
    features, offset, _ = at_cursor(old, new)
    assert [each.label for each in features.completions(offset)] == labels


@pytest.mark.parametrize(
    ("old", "new", "label"),
    [
        ("[Bool]", "$0", "Bool"),
        ("Half]", "H$0]", "Half"),
        ("inherits: aten::glow", "inherits: gl$0", "aten::glow"),
        ("mask: T1", "ma$0: T1", "mask"),
    ],
)
def test_accepting_a_completion(old, new, label):
    features, offset, text = at_cursor(old, new)
    (item,) = (each for each in features.completions(offset) if each.label == label)
    assert text[: item.span.start] + item.text + text[item.span.end :] == GLOW


@pytest.mark.parametrize(
    ("old", "new", "shown", "target"),
    [
        ("inherits: aten::glow", "inherits: aten::g$0low", "Edge dtypes", "glow"),
        ("mask", "ma$0sk", "Tensor? mask", "mask"),
        ("level: T0", "level: T$00", "Float, Half", "T0"),
    ],
)
def test_hover_and_definition(old, new, shown, target):
    features, offset, _ = at_cursor(old, new)
    assert shown in str(features.hover(offset).page)
    (place,) = features.definitions(offset)
    assert features.workspace.files.buffer(place.path).text[slice(*place.span)] == target


def test_outline():
    (symbol,) = at_cursor("", "")[0].symbols()
    assert [symbol.name, *(each.name for each in symbol.children)] == ["aten::glow", "T0", "T1"]


def test_a_half_typed_file_breaks_nothing(caplog):
    for end in range(GLOW.index("type_alias"), len(GLOW)):
        workspace, path = opened(GLOW[:end])
        assert all(each.span.end <= end for each in workspace.check(path).diagnostics)
        features = workspace.features(path)
        assert all(each.span.touches(end) for each in features.completions(end))
        assert features.hover(2)
        assert list(features.symbols())
    assert not caplog.records


@needs_shared
def test_the_real_file_is_clean():
    workspace = Host(DIALECTS, Settings(torchgen=torchgen_dir("2.13")))
    report = workspace.check(SHARED / "data/executorch/exir/dialects/edge/edge.yaml")
    assert [each.message for each in report.diagnostics] == []
