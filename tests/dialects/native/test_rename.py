"""In a fixture, `«old→new»` marks each change that is expected, and `$0` the cursor."""

import re
import textwrap

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.edit.edits import spliced
from oplens.engine.errors import UserError
from oplens.engine.workspace.settings import Settings
from oplens_grammar.text import Buffer
from tests.checking import NOWHERE, split_files

NATIVE = "native_functions.yaml"
CHANGE = re.compile(r"«([^→]*)→([^»]*)»")
SAVED_AS = [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip()]


def opened(fixture, saved_as=str, folder=NOWHERE):
    workspace = Host(DIALECTS, Settings(torch_version="2.13"))
    expected = {}
    for name, marked in split_files(textwrap.dedent(fixture).lstrip("\n"), NATIVE).items():
        text = saved_as(CHANGE.sub(r"\1", marked))
        if "$0" in text:
            cursor = folder / name, text.index("$0")
        workspace.files.open[folder / name] = Buffer(text.replace("$0", ""))
        expected[folder / name] = saved_as(CHANGE.sub(r"\2", marked)).replace("$0", "")
    return workspace, *cursor, expected


def edits_at(workspace, path, offset, new_name):
    return workspace.features(path).rename(offset, new_name).edits


def check_rename(new_name, fixture):
    for saved_as in SAVED_AS:
        workspace, path, offset, expected = opened(fixture, saved_as)
        edits = edits_at(workspace, path, offset, new_name)
        assert expected == {
            each: spliced(buffer.text, [edit for edit in edits if edit.path == each])
            for each, buffer in workspace.files.open.items()
        }


FAMILY = """
    - func: «glow→shine»(Tensor self) -> Tensor  # glow
      variants: function, method
      structured_delegate: '«glow→shine».out'
    - {func: "«gl$0ow→shine»_(Tensor(a!) self) -> Tensor(a!)", structured_delegate: «glow→shine».out}
    - func: «glow→shine».out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch:
        CPU: glow_out
    - func: glow_copy(Tensor self, int n) -> Tensor
    - func: _foreach_«glow→shine»_(Tensor(a!)[] self) -> ()
      device_check: NoCheck
      dispatch:
        CPU: foreach_glow_
      autogen: _foreach_«glow→shine», _foreach_«glow→shine».out
    #- derivatives.yaml
    - name: «glow→shine»(Tensor self) -> Tensor
      self: at::«glow→shine»(grad) + self.«glow→shine»() + glow(grad) + f(x).glow() + my::at::glow(grad)
    #- xla_native_functions.yaml
    backend: XLA
    cpp_namespace: torch_xla
    supported: [«glow→shine», "«glow→shine»_", glow_copy]
    """  # noqa: E501


@pytest.mark.parametrize("new_name", ["shine", "shine_"])
def test_family_with_its_foreach_form_and_certain_calls(new_name):
    check_rename(new_name, FAMILY)


@pytest.mark.parametrize("start", ["name: «glow", "supported: [«glow"])
def test_from_a_dependent_file(start):
    check_rename("shine", FAMILY.replace("$0", "").replace(start, f"{start}$0"))


@pytest.mark.parametrize(("view", "copy"), [("", "_copy"), ("_inverse", "_scatter")])
def test_view_and_copy(view, copy):
    fixture = f"""
    - func: «glow→shine»{view}(Tensor(a) self) -> Tensor(a)
    - func: «glow→shine»{copy}$0(Tensor self) -> Tensor
      dispatch:
        CompositeExplicitAutogradNonFunctional: glow{copy}
      tags: view_copy
      autogen: «glow→shine»{copy}.out
    """
    check_rename(f"shine{copy}", fixture)


def test_the_functional_overload_of_1_12_has_its_own_cpp_name():
    workspace, path, offset, expected = opened("""
        - func: «gl$0ow→shine».functional(Tensor self) -> Tensor
        #- derivatives.yaml
        - name: «glow→shine».functional(Tensor self) -> Tensor
          self: at::«glow→shine»_functional(grad)
        """)
    workspace.overrides = Settings(torch_version="1.12")
    edits = edits_at(workspace, path, offset, "shine")
    for each, buffer in workspace.files.open.items():
        assert spliced(buffer.text, [edit for edit in edits if edit.path == each]) == expected[each]


def test_dunder():
    fixture = """
    - func: «__a$0nd__→__xor__»(Tensor self) -> Tensor
    - func: «__iand__→__ixor__»(Tensor(a!) self) -> Tensor(a!)
    """
    check_rename("__xor__", fixture)


def test_overload_with_derived_names():
    fixture = """
    - func: glow_.«Hu$0e→Tint»(Tensor(a!) self, int hue) -> Tensor(a!)
      dispatch:
        CPU: glow_
      autogen: glow.«Hue→Tint», glow.«Hue→Tint»_out
    - func: glow.Other(Tensor self) -> Tensor
    #- derivatives.yaml
    - name: glow.«Hue→Tint»(Tensor self, int hue) -> Tensor
      self: grad
    """
    check_rename("Tint", fixture)


ARGUMENT = """
    - func: glow(Tensor self, Tensor «h$0ue→tint», int n=1) -> Tensor
      structured_delegate: glow.out
    - func: "glow.out(Tensor self, Tensor «hue→tint», int n=1,
        *, Tensor(a!) out) -> Tensor(a!)"
      structured: True
      precomputed:
      - «hue→tint» -> Tensor hue
      dispatch:
        CPU: glow_out
    - func: glow.other(Tensor hue) -> Tensor
    #- derivatives.yaml
    - name: glow(Tensor self, Tensor «hue→tint», int n=1) -> Tensor
      self, «hue→tint»: 'back(grad, «hue→tint», self.hue(), "hue", /*hue=*/ns::hue, hues)'
      result: self_t * «hue→tint»_p + «hue→tint»_t
    """


def test_argument():
    check_rename("tint", ARGUMENT)
    check_rename("tint", ARGUMENT.replace("$0", "").replace("»_p", "»_$0p"))


def test_references_from_a_formula():
    workspace, path, offset, _ = opened(ARGUMENT.replace("$0", "").replace("»_p", "»$0_p"))
    references = workspace.features(path).references(offset)
    found = [(each.path.name, declares) for each, declares, _ in references]
    assert found == [(NATIVE, True), *[("derivatives.yaml", False)] * 5]


def test_updated_argument_names_a_generated_result():
    fixture = """
    - func: glow(Tensor self, Tensor(a!) «h$0ue→tint») -> Tensor
      dispatch:
        CPU: glow
      autogen: glow_functional, glow.out
    #- derivatives.yaml
    - name: glow_functional(Tensor self, Tensor «hue→tint») -> (Tensor, Tensor «hue→tint»_out)
      self: grad * «hue→tint»
    """
    check_rename("tint", fixture)


def test_result_that_the_argument_shadowed():
    fixture = """
    - func: glow(Tensor self, Tensor «h$0ue→tint») -> (Tensor hue, Tensor ray)
      dispatch:
        CPU: glow
      autogen: glow.out
    #- derivatives.yaml
    - name: glow(Tensor self, Tensor «hue→tint») -> (Tensor hue, Tensor ray)
      self: grad * «hue→tint» * «hue_return→hue»
    """
    check_rename("tint", fixture)


def test_references_of_a_named_result_stay_in_its_derivative():
    fixture = """
    - func: glow(Tensor self) -> (Tensor hue, Tensor ray)
    #- derivatives.yaml
    - name: glow(Tensor self) -> (Tensor hue, Tensor ray)
      self: grad * r$0ay * self.ray()
    """
    workspace, path, offset, _ = opened(fixture)
    references = workspace.features(path).references(offset)
    assert [each.location.path for each in references] == [path, path]


TAGGED = """
    - func: glow(Tensor self) -> Tensor
      tags: [core, '«sh$0iny→bright»']
    #- tags.yaml
    - tag: core
      desc: Core.
    - tag: «shiny→bright»
      desc: Is shiny.
    """


def test_tag():
    check_rename("bright", TAGGED)
    check_rename("bright", TAGGED.replace("$0", "").replace("tag: «s", "tag: «s$0"))


METHOD = "- func: glow(Tensor se$0lf) -> Tensor\n  variants: method\n"


@pytest.mark.parametrize(
    ("fixture", "new_name", "reason"),
    [
        (FAMILY, "glow_copy", "already an operator `glow_copy`"),
        (FAMILY, "two words", "not a valid name"),
        (FAMILY, "", "not a valid name"),
        (FAMILY, "class_", r"C\+\+ keyword"),
        (FAMILY, "shine_out", "would leave an error"),
        (FAMILY.replace("$0", "").replace("func: _f", "func: _$0f"), "shine", "borrows"),
        (FAMILY.replace("$0", "").replace("glow_out", "glow$0_out"), "shine", "kernel"),
        (FAMILY.replace("self: at", "self: [at"), "shine", "mend the entry"),
        (FAMILY.replace("glow_copy]", "glow_copy"), "shine", "mend the YAML"),
        (ARGUMENT, "n", "already has an argument"),
        (ARGUMENT, "out", "already has an argument"),
        (ARGUMENT, "back", "already has a meaning"),
        (ARGUMENT, "grad", "already has a meaning"),
        (METHOD, "input", "would leave an error in native_functions.yaml, line"),
        (TAGGED, "core", "already a tag"),
        (TAGGED, "null", "would leave an error"),
        (TAGGED.replace("$0", "").replace("[core", "[co$0re"), "heart", "torchgen itself"),
    ],
    ids=lambda value: value[-20:],
)
def test_refusal_changes_nothing(fixture, new_name, reason):
    workspace, path, offset, _ = opened(fixture)
    before = dict(workspace.files.open)
    with pytest.raises(UserError, match=reason):
        edits_at(workspace, path, offset, new_name)
    assert workspace.files.open == before


def test_installed_package_is_left_alone():
    workspace, path, offset, _ = opened(FAMILY, folder=NOWHERE / "site-packages/torchgen")
    with pytest.raises(UserError, match="installed package"):
        workspace.features(path).renamable(offset)
