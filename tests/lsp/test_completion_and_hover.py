import re

import pytest
from lsprotocol import types

from oplens.engine.ide.pages import Code, Heading, Prose, Table
from oplens.lsp.wire.markup import markup
from tests.lsp import clients
from tests.lsp.samples import CLEAN, TAGGED

MARKDOWN, PLAIN = types.MarkupKind.Markdown, types.MarkupKind.PlainText
SNIPPET = types.InsertTextFormat.Snippet


async def complete(tab, marked):
    """Types the text, and completes at its `|` without waiting for the check."""
    tab.send(tab.splice(0, len(tab.text), marked.replace("|", "")))
    found = await tab.ask(types.TEXT_DOCUMENT_COMPLETION, position=tab.at(marked))
    return {item.label: item for item in sorted(found.items, key=lambda item: item.sort_text)}


def accepted(tab, item):
    edit = item.text_edit
    text = edit.new_text
    if item.insert_text_format == SNIPPET:
        text = re.sub(r"\$\d|\$\{\d\}", "", text)
    return tab.text[: tab.offset(edit.range.start)] + text + tab.text[tab.offset(edit.range.end) :]


async def hover(tab, marked):
    return await tab.ask(types.TEXT_DOCUMENT_HOVER, position=tab.at(marked))


@pytest.mark.parametrize("client", [clients.rich, clients.indenting, clients.minimal])
async def test_completion_replaces_the_typed_word(start, native, client):
    tab = await (await start(client=client())).open(native, "")
    line = "- {func: \"glow(Tensor self, str s='é😀') -> Tensor\", variants: %s}\n"
    items = await complete(tab, line % "me|")
    assert accepted(tab, items["method"]) == line % "method"
    items = await complete(tab, CLEAN + "  dispatch:\n    CPU, CU|")
    assert "CPU" not in items
    assert "    CPU, CUDA" in accepted(tab, items["CUDA"])


async def test_a_rich_client_resolves_documentation_and_goes_on_suggesting(start, native):
    editor = await start(client=clients.rich())
    assert " " in editor.offers.completion_provider.trigger_characters
    tab = await editor.open(native, "")
    items = await complete(tab, CLEAN + "  |")
    item = items["device_check"]
    assert item.documentation is None
    assert item.command.command == "editor.action.triggerSuggest"
    resolved = await editor.ask(types.COMPLETION_ITEM_RESOLVE, item)
    assert resolved.documentation.kind == MARKDOWN
    assert "device" in resolved.documentation.value
    assert resolved.text_edit == item.text_edit
    await complete(tab, CLEAN + "  tags: |")
    assert (await editor.ask(types.COMPLETION_ITEM_RESOLVE, item)).documentation is None


async def test_a_minimal_client_gets_plain_text_at_once(start, native):
    tab = await (await start(client=clients.minimal())).open(native, "")
    for marked in (CLEAN + "  |", CLEAN + "\n|"):
        items = await complete(tab, marked)
        assert items
        for item in items.values():
            assert isinstance(item.documentation, str)
            assert (item.command, item.insert_text_format, item.insert_text_mode) == (None,) * 3
            assert "$" not in item.text_edit.new_text


@pytest.mark.parametrize(
    ("client", "mode", "text"),
    [
        (clients.rich, types.InsertTextMode.AsIs, "dispatch:\r\n    "),
        (clients.minimal, None, "dispatch:\r\n    "),
        (clients.indenting, None, "dispatch:\n  "),
        (lambda: clients.client(completion={"insertTextMode": 2}), None, "dispatch:\r\n  "),
    ],
)
async def test_further_lines_suit_the_client_and_the_file(start, native, client, mode, text):
    tab = await (await start(client=client())).open(native, "")
    item = (await complete(tab, CLEAN.replace("\n", "\r\n") + "  disp|"))["dispatch"]
    assert (item.insert_text_mode, item.text_edit.new_text.removesuffix("$0")) == (mode, text)


@pytest.mark.parametrize(("client", "kind"), [(clients.rich, MARKDOWN), (clients.minimal, PLAIN)])
async def test_hover(start, native, client, kind):
    native.with_name("tags.yaml").write_text("- tag: shiny\n  desc: A <b> [link](x) to `a*b`.\n")
    tab = await (await start(client=client())).open(native, TAGGED)
    found = await hover(tab, "gl|ow")
    assert (found.contents.kind, tab.text_in(found.range)) == (kind, "glow")
    assert "at::Tensor" in found.contents.value
    assert ("```cpp" in found.contents.value) == (kind == MARKDOWN)
    said = {MARKDOWN: r"A \<b\> \[link\](x) to `a*b`.", PLAIN: "A <b> [link](x) to `a*b`."}
    assert said[kind] in (await hover(tab, "shi|ny")).contents.value
    assert await hover(tab, "|- func") is None


@pytest.mark.parametrize(
    ("part", "expected"),
    [
        (Prose("_a_ snake_case *b* &amp; `"), r"\_a\_ snake_case \*b\* \&amp; \`"),
        (Prose("``a`<b>`` <i>"), r"``a`<b>`` \<i\>"),
        (
            Prose("one\n    two\n===\n\n# no\n- dash\n1. x"),
            "one two ===\n\n\\# no\n\n\\- dash\n\n1\\. x",
        ),
        (Heading("a\nb #"), r"#### a b \#"),
        (Code("cpp", "x\n```\ny"), "````cpp\nx\n```\ny\n````"),
        (Table(("a|b",), (("`c|d`\ne",),)), "| a\\|b |\n| --- |\n| `c\\|d` e |"),
    ],
)
def test_text_stays_text_in_markdown(part, expected):
    assert markup((part,), [MARKDOWN]).value == expected
