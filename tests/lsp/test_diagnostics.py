import pytest
from lsprotocol import types
from pytest_lsp import client_capabilities

from tests.lsp.samples import CLEAN, MISSPELT, TAGGED, UNRELATED, tags
from tests.lsp.text_model import ENCODINGS


async def test_diagnostics_follow_open_change_and_close(editor, native):
    tab = await editor.open(native, MISSPELT)
    (found,) = tab.diagnostics
    assert found.range == tab.range_of("mehtod")
    assert (found.severity, found.source) == (types.DiagnosticSeverity.Error, "oplens")
    assert found.code and "mehtod" in found.message

    await tab.replace("mehtod", "method")
    await tab.replace("glow", "gleam")
    await tab.rewrite(MISSPELT)
    await tab.close()
    history = [(params.version, len(params.diagnostics)) for params in editor.published]
    assert history == [(1, 1), (2, 0), (3, 0), (4, 1), (None, 0)]


@pytest.mark.parametrize("encoding", ENCODINGS)
async def test_columns_are_in_the_agreed_encoding(start, native, encoding):
    editor = await start(encoding=encoding)
    assert editor.encoding == encoding
    text = "# é\r\n- {func: 'glow(Tensor self, str a=\"é😀\") -> Tensor', variants: mehtod}\r\n"
    tab = await editor.open(native, text)
    assert tab.range_of("mehtod") in [found.range for found in tab.diagnostics]
    await tab.replace("mehtod", "method")
    assert tab.range_of("method") not in [found.range for found in tab.diagnostics]


@pytest.mark.parametrize("name", ["visual-studio-code", "neovim", "emacs"])
async def test_capabilities_of_real_editors(start, native, name):
    editor = await start(client=client_capabilities(name))
    tab = await editor.open(native, MISSPELT)
    assert [found.range for found in tab.diagnostics] == [tab.range_of("mehtod")]


@pytest.mark.parametrize("related", [True, False])
async def test_related_information_needs_support(start, native, related):
    editor = await start(related=related)
    tab = await editor.open(native, CLEAN + CLEAN)
    (found,) = tab.diagnostics
    places = [
        (other.location.uri, other.location.range.start.line)
        for other in found.related_information or ()
    ]
    assert places == ([(tab.uri, 0)] if related else [])


async def test_silent_on_unrelated_yaml_until_it_is_ours(editor, tmp_path):
    tab = await editor.open(tmp_path / "ci.yaml", UNRELATED)
    await tab.replace("build", "lint")
    await tab.save()
    await tab.close()
    assert editor.published == editor.pop_ups == []

    tab = await editor.open(tmp_path / "ci.yaml", MISSPELT)
    assert len(tab.diagnostics) == 1
    await tab.rewrite(UNRELATED)
    assert tab.diagnostics == []
    await tab.replace("build", "lint")
    assert len(editor.published) == 2


async def test_unsaved_tags_count_until_closed(editor, native):
    (tags_path := native.with_name("tags.yaml")).write_text(tags("dull"))
    functions = await editor.open(native, TAGGED)
    declared = await editor.open(tags_path)
    assert [found.range for found in functions.diagnostics] == [functions.range_of("shiny")]

    editor.published.clear()
    await declared.replace("dull", "shiny")
    assert [params.uri for params in editor.published] == [declared.uri, functions.uri]
    assert functions.diagnostics == []

    editor.published.clear()
    await declared.replace("Marks", "Labels")
    assert [params.uri for params in editor.published] == [declared.uri]

    await declared.close()
    assert len(functions.diagnostics) == 1


async def test_tags_that_were_never_saved_count(editor, native):
    functions = await editor.open(native, TAGGED)
    assert len(functions.diagnostics) == 1
    declared = await editor.open(native.with_name("tags.yaml"), tags("shiny"))
    assert functions.diagnostics == []
    await declared.close()
    assert len(functions.diagnostics) == 1
    assert editor.pop_ups == []


async def test_ranges_past_the_end_are_clamped(editor, native):
    tab = await editor.open(native, CLEAN)

    def change(start, end, text):
        where = types.Range(types.Position(*start), types.Position(*end))
        return types.TextDocumentContentChangePartial(where, text)

    tab.send(change((1, 900), (1, 22), "mehtod"), change((70, 3), (80, 0), "# the end"))
    tab.text = MISSPELT
    await editor.settle()
    assert [found.range for found in tab.diagnostics] == [tab.range_of("mehtod")]


async def test_answers_use_the_clients_uri(editor, tmp_path):
    uris = [
        "untitled:Untitled-1",
        "file:///c%3A/My%20Ops/native_functions.yaml",
        "file:///D:/ops/native_functions.yaml",
        "git:/ops/native_functions.yaml?%7B%22ref%22%3A%22HEAD%22%7D",
        f"{tmp_path.as_uri()}/caf%c3%a9%20%23/native%5Ffunctions.yaml",
        f"{tmp_path.as_uri()}/café %23/native_functions.yaml",
    ]
    for blank_lines, uri in enumerate(uris):
        await editor.open(uri, "\n" * blank_lines + CLEAN + CLEAN)
    for blank_lines, uri in enumerate(uris):
        (found,) = editor.client.diagnostics[uri]
        assert found.range.start.line == blank_lines + 2
        assert found.related_information[0].location.uri == uri


@pytest.mark.parametrize("linked", ["native_functions.yaml", "tags.yaml"])
async def test_unsaved_text_is_found_through_links(editor, tmp_path, linked):
    (real := tmp_path / "réal ops").mkdir()
    (link := tmp_path / "link").symlink_to(real)
    (real / "tags.yaml").write_text(tags("dull"))

    def path(name):
        return (link if name == linked else real) / name

    await editor.open(path("tags.yaml"), tags("shiny"))
    functions = await editor.open(path("native_functions.yaml"), TAGGED)
    assert functions.diagnostics == []
