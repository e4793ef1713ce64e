"""The choice of a profile for a file to which no torchgen belongs."""

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.lint.diagnostics import Severity
from oplens.pytorch.profiles.builtin import VERSIONS
from oplens.pytorch.profiles.dating import dating_of
from oplens_grammar.text import Buffer
from tests.checking import SHARED, needs_shared

DATA = SHARED / "data/pytorch"
TOO_OLD = ("1.9", "1.10", "1.11")
NATIVE = "native_functions.yaml"
SLIPS = {
    NATIVE: [
        ("    CUDA: ", "    Cuda: "),
        (
            "    CompositeExplicitAutograd: ",
            "    CompositeImplicitAutograd, CompositeExplicitAutograd: ",
        ),
        ("- func: sin.out(", "  func: sin.out("),
        ("  variants: function\n", "  variant: function\n"),
        ("- func: ", "- func: glow(Tensr self) -> Tensor\n\n- func: "),
    ],
    "derivatives.yaml": [("- name: abs(Tensor self)", "- name: abs(Tensor self,)")],
    "tags.yaml": [("  desc:", "  dsec:")],
}


def released(release):
    return (DATA / release / NATIVE).read_text("utf-8")


def errors(workspace, path, text):
    workspace.files.open[path] = Buffer(text)
    found = workspace.check(path).diagnostics
    return [each.message for each in found if each.rule.severity is Severity.ERROR]


@needs_shared
@pytest.mark.parametrize("source", sorted(DATA.glob("*/*.yaml")), ids=lambda p: p.parent.name)
def test_released_file_has_no_error_and_a_slip_gives_one(source, tmp_path):
    workspace, path, text = Host(DIALECTS), tmp_path / source.name, source.read_text("utf-8")
    release = source.parent.name
    assert errors(workspace, path, text) == []
    codes = [each.rule.code for each in workspace.check(path).diagnostics]
    assert codes.count("NF902") == (release in TOO_OLD)
    for right, wrong in SLIPS[source.name]:
        slipped = text.replace("\n" + right, "\n" + wrong, 1)
        assert len(errors(workspace, path, slipped)) == 1
    if source.name == NATIVE:
        # A save has the choice made again.
        path.write_text(slipped, "utf-8")
        assert workspace.files.refresh()
        assert len(errors(workspace, path, slipped)) == 1
        expected = VERSIONS[0] if release in TOO_OLD else release
        assert DIALECTS.named("aten").toolchain(path, workspace).version == expected


@needs_shared
@pytest.mark.parametrize(
    ("release", "entry"),
    [
        ("2.13", "- func: glow(Tensor self, Dimname dim) -> Tensor\n"),
        ("2.6", "- func: glow(Tensor self, int lambda) -> Tensor\n"),
    ],
)
def test_what_the_release_before_accepts_is_a_slip(release, entry, tmp_path):
    assert len(errors(Host(DIALECTS), tmp_path / NATIVE, released(release) + entry)) == 1


@needs_shared
def test_snapshot_may_be_one_operator_ahead(tmp_path):
    arrival = "- func: _fused_rms_norm_backward(Tensor self) -> Tensor\n"
    entry = "- func: glow(Tensor self) -> Tensor\n  dispatch:\n    SparseMPS: glow\n"
    workspace, snapshot = Host(DIALECTS), released("2.8") + arrival + entry
    assert dating_of(snapshot).releases[0] == "2.8"
    assert errors(workspace, tmp_path / NATIVE, snapshot) == []
    assert DIALECTS.named("aten").toolchain(tmp_path / NATIVE, workspace).version == "2.9"


def test_choice_holds_while_typing(tmp_path):
    workspace, path = Host(DIALECTS), tmp_path / NATIVE
    one = "- func: glow(Tensor self, Dimname dim) -> Tensor\n"
    two = one + one.replace("glow", "shimmer")
    assert len(errors(workspace, path, one)) == 1
    assert len(errors(workspace, path, two)) == 2
    assert errors(Host(DIALECTS), path, two) == []
