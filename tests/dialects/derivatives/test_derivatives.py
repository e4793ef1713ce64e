"""derivatives.yaml: released files, and seeded edits beside the real autograd generator."""

import os

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.edit.fixing import fix_all
from oplens.engine.workspace.settings import Settings
from oplens_grammar.text import Buffer
from tests.checking import NOWHERE, errors_in_pair
from tests.oracle.derivative_edits import edited_pair
from tests.oracle.judge import judge
from tests.oracle.wheels import torchgen_dir

COUNT = int(os.environ.get("OPLENS_EDITS", "100"))
SEED = int(os.environ.get("OPLENS_SEED", "1"))
NATIVE, DERIVATIVES = NOWHERE / "native_functions.yaml", NOWHERE / "derivatives.yaml"
GLOW = "- func: glow(Tensor self, int level=2) -> Tensor\n  dispatch:\n    CPU: glow\n"


@pytest.mark.parametrize("version", ["2.1", "2.9", "2.13"])
def test_released_pair_has_no_errors(version):
    packaged = torchgen_dir(version) / "torchgen/packaged"
    workspace = Host(DIALECTS)
    assert workspace.check(packaged / "autograd/derivatives.yaml").diagnostics == []
    found = workspace.check(packaged / "ATen/native/native_functions.yaml").diagnostics
    assert {each.rule.code for each in found} == {"NF533"}


@pytest.mark.parametrize("version", ["2.13"])
def test_errors_exactly_where_torchgen_refuses(version):
    verdicts, disagreements = set(), []
    for index in range(COUNT):
        native, derivatives = edited_pair(version, SEED, index)
        verdict, found = (
            judge(version, native, derivatives),
            errors_in_pair(native, derivatives, version),
        )
        verdicts.add(verdict.accepted)
        if verdict.accepted == bool(found):
            reason = found[0].message if found else f"{verdict.site}: {verdict.message}"
            disagreements.append(f"{index}\n{derivatives}{reason}")
    assert not disagreements, "\n\n".join(disagreements)
    assert verdicts == {True, False}


def test_an_edit_to_the_operator_makes_the_copy_stale_and_the_fix_follows():
    workspace = Host(DIALECTS, Settings(torch_version="2.13"))
    text = "- name: glow(Tensor self, int level=2) -> Tensor  # é\r\n  self: grad\r\n"
    workspace.files.open.update({NATIVE: Buffer(GLOW), DERIVATIVES: Buffer(text)})
    assert workspace.check(DERIVATIVES).diagnostics == []
    edited = GLOW.replace("=2", "=3")
    workspace.files.open[NATIVE] = Buffer(edited)
    (found,) = workspace.check(DERIVATIVES).diagnostics
    assert (found.rule.code, text[slice(*found.span)]) == ("DV012", "2")
    assert [(each.path, edited[slice(*each.span)]) for each in found.related] == [(NATIVE, "3")]
    assert fix_all(workspace, DERIVATIVES, unsafe=True).text == text.replace("=2", "=3")


def test_a_broken_operator_raises_no_error_in_its_derivative():
    derivatives = "- name: glow(Tensor self, int level=2) -> Tensor\n  self: grad\n"
    found = errors_in_pair(GLOW.replace("int level", "int"), derivatives)
    assert {each.rule.code[:2] for each in found} == {"NF"}
