"""References and renames of ATen's names reach kernel files and edge.yaml."""

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.edit.edits import applied
from oplens.engine.errors import UserError

NATIVE = "native_functions.yaml"
KERNELS = "executorch/kernels/portable/functions.yaml"
COPIES = "executorch/kernels/optimized/optimized.yaml"
SELECTION = "executorch/kernels/aten/functions.yaml"
EDGE = "executorch/exir/dialects/edge/edge.yaml"
FILES = {
    "tags.yaml": "- tag: dazzling\n  desc: It is bright.\n",
    NATIVE: """\
- func: glow.hue(Tensor self, Tensor mask) -> Tensor
  dispatch:
    CPU: kernel
  autogen: glow.hue_out
- func: shimmer(Tensor self, Tensor lamps) -> (Tensor lamps, Tensor rest)
""",
    KERNELS: """\
- op: glow.hue_out
  tags: [dazzling]
  type_alias: {T0: [Float]}
  dim_order_alias: {D0: [0, 1]}
  kernels:
    - arg_meta:
        "mask": [T0, D0]
      kernel_name: lamp::first
- func: lamp::own.out(Tensor wick, *, Tensor(a!) out) -> Tensor(a!)
  type_alias: {T0: [Int]}
  dim_order_alias: {D0: [0]}
  kernels:
    - arg_meta: {wick: [T0, D0]}
      kernel_name: lamp::second
""",
    COPIES: """\
- func: glow.hue(Tensor self, Tensor mask) -> Tensor
  kernels:
    - arg_meta: null
      kernel_name: lamp::third
""",
    SELECTION: "# é\r\n- op: 'aten::glow.hue'\r\n- op: glow.hue_out",
    EDGE: """\
- func: aten::glow.hue
  namespace: edge
  inherits: aten::glow.hue
  type_alias: {T0: [Float], T1: [Bool]}
  type_constraint:
  - {self: T0, mask: T1, __ret_0: T0}
  - {self: T1, mask: T1, __ret_0: T1}
- inherits: aten::shimmer
  type_alias: {A: [Float]}
  type_constraint:
  - {self: A, lamps: A, rest: A}
""",
}


@pytest.fixture
def project(tmp_path):
    write(tmp_path, FILES)
    (tmp_path / "oplens.toml").write_text(f'aten = "{NATIVE}"\n')
    return tmp_path


def write(folder, texts):
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def at(project, name, marked, texts=FILES):
    offset = texts[name].index(marked.replace("|", "")) + marked.index("|")
    return Host(DIALECTS).features(project / name), offset


def after(project, edits):
    return {
        name: applied(text, [each for each in edits if each.path == project / name])
        for name, text in FILES.items()
    }


@pytest.mark.parametrize(
    ("start", "marked"),
    [
        *((name, "gl|ow") for name in (NATIVE, KERNELS, COPIES, SELECTION, EDGE)),
        ("tags.yaml", "daz|zling"),
        *((name, "ma|sk") for name in (NATIVE, KERNELS, COPIES, EDGE)),
        (NATIVE, "h|ue"),
        (KERNELS, "wi|ck"),
        (EDGE, "T|1"),
    ],
)
def test_every_file_follows_a_rename(project, start, marked):
    features, offset = at(project, start, marked)
    edits, left = features.rename(offset, "tint")
    old, texts = marked.replace("|", ""), after(project, edits)
    assert texts == {name: text.replace(old, "tint") for name, text in FILES.items()}
    assert left == []
    write(project, texts)
    assert [Host(DIALECTS).check(project / name).diagnostics for name in FILES] == [[]] * len(FILES)


@pytest.mark.parametrize(
    ("marked", "counts"),
    [
        ("gl|ow", {NATIVE: 1, COPIES: 1, SELECTION: 1, EDGE: 2}),
        ("ma|sk", {NATIVE: 1, KERNELS: 1, COPIES: 1, EDGE: 2}),
    ],
)
def test_references(project, marked, counts):
    features, offset = at(project, NATIVE, marked)
    paths = [each.location.path for each in features.references(offset)]
    assert sorted(paths) == sorted(project / name for name in counts for _ in range(counts[name]))


def test_a_name_that_is_also_a_result_stays_and_is_reported(project):
    features, offset = at(project, NATIVE, "la|mps")
    edits, [left] = features.rename(offset, "tint")
    assert {each.path for each in edits} == {project / NATIVE}
    assert FILES[EDGE][slice(*left.location.span)] == "lamps"
    assert "a result too" in left.reason


def test_an_alias_belongs_to_its_entry(project):
    features, offset = at(project, KERNELS, "[T|0")
    edits, _ = features.rename(offset, "Real")
    assert after(project, edits)[KERNELS] == FILES[KERNELS].replace("T0", "Real", 2)


def test_an_operator_of_another_namespace_is_left_alone(project):
    write(project, {COPIES: FILES[COPIES].replace("func: ", "func: lamp::")})
    features, offset = at(project, NATIVE, "gl|ow")
    assert project / COPIES not in {each.path for each in features.rename(offset, "tint").edits}


@pytest.mark.parametrize(
    ("start", "marked", "name", "cause"),
    [
        (EDGE, "T|1", "T0", "would leave an error"),
        (EDGE, "re|st", "tint", "cannot be renamed"),
        (KERNELS, "fi|rst", "tint", "cannot be renamed"),
    ],
)
def test_refusals(project, start, marked, name, cause):
    features, offset = at(project, start, marked)
    with pytest.raises(UserError, match=cause):
        features.rename(offset, name)
