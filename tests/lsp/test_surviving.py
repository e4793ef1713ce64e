"""The server goes on when files vanish, rules raise, and requests miss their mark."""

import shutil
import sys

import pytest
from lsprotocol import types

from oplens.dialects import DIALECTS
from tests.checking import split_files
from tests.cli.running import write
from tests.lsp.clients import rich
from tests.lsp.editor import Tab
from tests.lsp.samples import CLEAN, MISSPELT, tags
from tests.related_files import RELATED, write_related

NATIVE = "native_functions.yaml"
FAR = types.Position(2**31 - 1, 2**31 - 1)


def every_request(position):
    where = types.Range(position, types.Position(0, 900))
    options = types.FormattingOptions(2, True)
    at = {"position": position}
    return {
        types.TEXT_DOCUMENT_HOVER: at,
        types.TEXT_DOCUMENT_COMPLETION: at,
        types.TEXT_DOCUMENT_DEFINITION: at,
        types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT: at,
        types.TEXT_DOCUMENT_REFERENCES: at | {"context": types.ReferenceContext(True)},
        types.TEXT_DOCUMENT_DOCUMENT_SYMBOL: {},
        types.TEXT_DOCUMENT_FOLDING_RANGE: {},
        types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL: {},
        types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE: {"range": where},
        types.TEXT_DOCUMENT_INLAY_HINT: {"range": where},
        types.TEXT_DOCUMENT_CODE_ACTION: {"range": where, "context": types.CodeActionContext([])},
        types.TEXT_DOCUMENT_FORMATTING: {"options": options},
        types.TEXT_DOCUMENT_RANGE_FORMATTING: {"range": where, "options": options},
    }


async def answers(tab, position):
    return [await tab.ask(method, **params) for method, params in every_request(position).items()]


async def test_every_request_past_the_end_and_after_closing(start, tmp_path):
    """The `start` fixture fails on whatever the server logs as an error."""
    editor = await start(client=rich())
    for dialect in DIALECTS:
        name = dialect.file_name
        examples = [split_files(rule.bad, name) for rule in dialect.rules if rule.has_examples]
        files = [each for each in examples if any(path.endswith(name) for path in each)][-1]
        write(folder := tmp_path / dialect.name, files)
        tab = await editor.open(next(folder.rglob(name)))
        assert tab.diagnostics is not None, dialect.name
        await answers(tab, FAR)
        await tab.close()
        never_opened = Tab(editor, (folder / "gone.yaml").as_uri(), "")
        for closed in (tab, never_opened):
            assert not any(await answers(closed, types.Position(0, 9)))
            await closed.save()
            await closed.close()
    assert editor.pop_ups == []


@pytest.mark.parametrize("is_told", [True, False], ids=["watched", "unwatched"])
async def test_the_folder_of_an_open_file_is_deleted_and_comes_back(start, tmp_path, is_told):
    editor, folder = await start(watch=is_told), tmp_path / "ops"
    for name in RELATED:
        tab = await editor.open(write_related(folder) / name)
        shutil.rmtree(folder)
        if is_told:
            await editor.file_changed(folder)
        await tab.rewrite(f"{tab.text}\n")
        await answers(tab, tab.position(10))
        await tab.rewrite(f"{tab.text}]")
        assert tab.diagnostics, name
        write_related(folder)
        await tab.rewrite(RELATED[name])
        await tab.save()
        assert tab.diagnostics == [], name
        await tab.close()
    assert editor.pop_ups == []


async def test_a_neighbour_is_deleted_between_being_seen_and_being_read(editor, tmp_path):
    """Recognising tags.yaml only asks whether the operators' file exists."""
    declared = await editor.open(write_related(tmp_path) / "tags.yaml")
    (tmp_path / NATIVE).unlink()
    await answers(declared, declared.at("shi|ny"))
    await declared.rewrite("- tag: shiny\n")
    assert len(declared.diagnostics) == 1
    write_related(tmp_path)
    await declared.save()
    formula = await editor.open(tmp_path / "derivatives.yaml")
    assert (formula.diagnostics, editor.pop_ups) == ([], [])


async def test_a_rule_that_raises_hides_no_other(start, native, monkeypatch):
    faulty = (
        "from oplens.engine.lint.yaml_rules import not_an_entry\n"
        "from oplens.lsp.server import serve\n"
        "object.__setattr__(not_an_entry, 'function', lambda block: 1 / 0)\n"
        "raise SystemExit(serve())"
    )
    monkeypatch.setattr("tests.lsp.editor.SERVER", [sys.executable, "-c", faulty])
    editor = await start()
    tab = await editor.open(native, f"{MISSPELT}- stray\n")
    assert [found.range for found in tab.diagnostics] == [tab.range_of("mehtod")]
    await tab.rewrite(CLEAN)
    assert (tab.diagnostics, editor.pop_ups) == ([], [])
    assert any("ZeroDivisionError" in record.message for record in editor.client.log_messages)
    editor.client.log_messages.clear()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("file:///c%3A/My%20Ops/", "file:///C:/My Ops/"),
        ("file:///c%3A/caf%C3%A9/", "file:///c:%5Ccafé%5C"),
        ("file://shelf/share/ops/", "file://shelf/share/ops/"),
    ],
    ids=["drive", "backslashes", "share"],
)
async def test_windows_uris_of_one_folder_are_neighbours(editor, one, other):
    functions = await editor.open(one + NATIVE, RELATED[NATIVE])
    assert len(functions.diagnostics) == 1
    declared = await editor.open(other + "tags.yaml", tags("shiny"))
    assert functions.diagnostics == []
    (found,) = await functions.ask(types.TEXT_DOCUMENT_DEFINITION, position=functions.at("shi|ny"))
    assert found.uri == declared.uri


async def test_a_link_rests_on_the_unsaved_neighbours_of_its_target(editor, tmp_path):
    real = write_related(tmp_path / "réal ops")
    (tmp_path / "derivatives.yaml").symlink_to(real / "derivatives.yaml")
    formula = await editor.open(tmp_path / "derivatives.yaml")
    assert formula.diagnostics == []
    await editor.open(real / NATIVE, RELATED[NATIVE].replace("glow", "glows"))
    assert len(formula.diagnostics) == 1
