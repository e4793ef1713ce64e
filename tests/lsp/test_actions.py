from lsprotocol import types

from tests.lsp.clients import LITERALS, client
from tests.lsp.samples import CLEAN, MISSPELT, TAGGED, tags
from tests.oracle.round_trip import round_tripped


def edited(tab, edits):
    text = tab.text
    for edit in reversed(edits):
        start, end = tab.offset(edit.range.start), tab.offset(edit.range.end)
        text = text[:start] + edit.new_text + text[end:]
    return text


async def actions(tab, word, *only):
    context = types.CodeActionContext([], list(only) or None)
    return await tab.ask(types.TEXT_DOCUMENT_CODE_ACTION, range=tab.range_of(word), context=context)


async def test_quick_fixes_and_ignore_comments(start, native):
    editor = await start(client=client(codeAction=LITERALS | {"isPreferredSupport": True}))
    tab = await editor.open(native, "# 😀\n# oplens: ignore[NF501]\n" + MISSPELT)
    original, code = tab.text, tab.diagnostics[0].code
    fix, *_, on_line, in_entry = await actions(tab, "mehtod", "quickfix")
    assert fix.is_preferred and "unsafe" not in fix.title and fix.diagnostics[0].code == code
    results = [edited(tab, each.edit.changes[tab.uri]) for each in (fix, on_line, in_entry)]
    assert results == [
        original.replace("mehtod", "method"),
        original.replace("mehtod", f"mehtod  # oplens: ignore[{code}]"),
        original.replace("NF501", f"NF501, {code}"),
    ]
    for result in results:
        await tab.rewrite(result)
        assert (tab.diagnostics, round_tripped(result)) == ([], result)


async def test_fix_all_takes_only_safe_fixes(editor, native):
    expected = MISSPELT.replace("\n", "\r\n")
    tab = await editor.open(native, expected.replace(" -> ", "->"))
    for kind in ("source.fixAll", "source.fixAll.oplens"):
        (action,) = await actions(tab, "glow", kind)
        assert edited(tab, action.edit.changes[tab.uri]) == expected


async def test_edits_to_another_file_are_versioned_and_take_its_line_ends(start, native):
    supports = client(codeAction=LITERALS)
    supports.workspace = types.WorkspaceClientCapabilities(
        workspace_edit=types.WorkspaceEditClientCapabilities(document_changes=True)
    )
    editor = await start(client=supports)
    other = await editor.open(native.with_name("tags.yaml"), tags("core").replace("\n", "\r\n"))
    tab = await editor.open(native, TAGGED)
    (action,) = [each for each in await actions(tab, "shiny") if "Declare" in each.title]
    (change,) = action.edit.document_changes
    assert (change.text_document.uri, change.text_document.version) == (other.uri, 1)
    assert "- tag: shiny\r\n" in edited(other, change.edits)


async def test_refactorings(editor, native):
    tab = await editor.open(native, CLEAN)
    offered = await actions(tab, "glow", "refactor")
    assert any("glow.out" in edited(tab, each.edit.changes[tab.uri]) for each in offered)


async def test_formatting(editor, native):
    tidy = (CLEAN + CLEAN.replace("glow", "shimmer")).replace("\n", "\r\n")
    tab = await editor.open(native, tidy.replace("func: ", "func:   "))
    options = types.FormattingOptions(8, False)
    assert edited(tab, await tab.ask(types.TEXT_DOCUMENT_FORMATTING, options=options)) == tidy
    edits = await tab.ask(
        types.TEXT_DOCUMENT_RANGE_FORMATTING, range=tab.range_of("shimmer"), options=options
    )
    assert edited(tab, edits) == tidy.replace(" glow", "   glow")
