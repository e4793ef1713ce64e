"""A released native_functions.yaml alone in a folder, with torch 2.13 at hand or not."""

from lsprotocol import types

from tests.checking import SHARED, needs_shared
from tests.oracle.wheels import torchgen_dir

pytestmark = needs_shared


def vendor(release, native):
    native.write_bytes((SHARED / "data/pytorch" / release / native.name).read_bytes())


def errors(tab):
    return [each for each in tab.diagnostics if each.severity == types.DiagnosticSeverity.Error]


async def test_choice_is_shown_and_holds_while_typing(start, native, tmp_path, monkeypatch):
    site = tmp_path / "venv/lib/python3.12/site-packages"
    site.parent.mkdir(parents=True)
    site.symlink_to(torchgen_dir("2.13"))
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "venv"))
    vendor("2.6", native)
    editor = await start(folders=[], builds=True)
    tab = await editor.open(native)
    assert errors(tab) == []
    for name in ("glow", "shimmer", "gleam"):
        entry = f"- func: {name}(Tensor self) -> Tensor\n  dispatch:\n    SparseMPS: {name}\n\n"
        await tab.replace("- func: abs(", entry + "- func: abs(")
    assert len(errors(tab)) == 3
    shown = {(each.version, each.fit) for each in editor.statuses if each.uri == tab.uri}
    assert shown == {("2.6", "fits")}


async def test_hover_and_navigation_in_a_file_older_than_every_profile(start, native):
    vendor("1.9", native)
    editor = await start(builds=True)
    tab = await editor.open(native)
    assert errors(tab) == []
    assert (editor.statuses[-1].version, editor.statuses[-1].fit) == ("1.12", "older")
    hover = await tab.ask(types.TEXT_DOCUMENT_HOVER, position=tab.at("- func: si|n("))
    assert "sin" in hover.contents.value
    delegate = tab.at("structured_delegate: si|n.out")
    (target,) = await tab.ask(types.TEXT_DOCUMENT_DEFINITION, position=delegate)
    assert target.range.start == tab.at("- func: |sin.out(")
