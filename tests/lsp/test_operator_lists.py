import pytest
from lsprotocol import types

from tests.lsp.test_rename import applied, rename

GLOW = "glow(Tensor self, int level) -> Tensor"
NATIVE = f"- func: {GLOW}\n"
FLAT = "- func: glow\n  dispatch:\n    PrivateUse1: lamp\n"
SECTIONS = f"aten:\n  - func: {GLOW}\ncustom:\n  - func: glow(Tensor own) -> Tensor\n"
VERSIONED = f"all_version: [v2.1, v9.9]\nofficial:\n  - func: {GLOW}\n    op_api: all_version\n"
CONTEXT = types.ReferenceContext(include_declaration=True)


@pytest.mark.parametrize("text", [FLAT, SECTIONS, VERSIONED])
async def test_hover_definition_and_references(editor, native, text):
    aten = await editor.open(native, NATIVE)
    tab = await editor.open(native.with_name("musa_functions.yaml"), text)
    assert not tab.diagnostics
    hover = await tab.ask(types.TEXT_DOCUMENT_HOVER, position=tab.at("gl|ow"))
    assert "at::glow" in hover.contents.value
    (place,) = await tab.ask(types.TEXT_DOCUMENT_DEFINITION, position=tab.at("gl|ow"))
    assert (place.uri, aten.text_in(place.range)) == (aten.uri, "glow")
    for one in (aten, tab):
        at = one.at("gl|ow")
        found = await one.ask(types.TEXT_DOCUMENT_REFERENCES, position=at, context=CONTEXT)
        assert [each.uri for each in found] == [aten.uri, tab.uri]


@pytest.mark.parametrize(
    ("text", "inserted"), [(FLAT, "glow"), (SECTIONS, "glow"), (VERSIONED, GLOW)]
)
async def test_completion(editor, native, text, inserted):
    native.write_text(NATIVE)
    typed = text.replace(GLOW, "glow").replace("glow", "gl", 1)
    tab = await editor.open(native.with_name("musa_functions.yaml"), typed)
    found = await tab.ask(types.TEXT_DOCUMENT_COMPLETION, position=tab.at("gl|"))
    assert [(each.label, each.text_edit.new_text) for each in found.items] == [("glow", inserted)]


async def test_a_rename_reaches_a_list_unless_it_is_for_fixed_releases(editor, native):
    follows, stays = native.with_name("follows.yaml"), native.with_name("stays.yaml")
    follows.write_text(SECTIONS)
    stays.write_text(VERSIONED)
    tab = await editor.open(native, NATIVE)
    for marked in ("gl|ow", "le|vel"):
        changes = (await rename(tab, marked, "tint")).changes
        assert stays.as_uri() not in changes
        expected = SECTIONS.replace(marked.replace("|", ""), "tint", 1)
        assert applied(SECTIONS, changes[follows.as_uri()], "utf-16") == expected
    await editor.settle()
    assert "stays.yaml" in str(editor.pop_ups)
