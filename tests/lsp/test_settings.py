import asyncio

from lsprotocol import types

from tests.lsp.editor import TIMEOUT
from tests.lsp.samples import MISSPELT, UNRELATED, dispatching_to

NEWER_THAN_2_1 = dispatching_to("XPU")


async def test_initialization_options_then_pushed_settings(start, native):
    editor = await start(options={"torchVersion": "2.1", "trace": {"server": "off"}})
    tab = await editor.open(native, NEWER_THAN_2_1)
    assert [found.range for found in tab.diagnostics] == [tab.range_of("XPU")]
    await editor.configure({"oplens": {"ignore": [tab.diagnostics[0].code]}})
    assert tab.diagnostics == []
    await editor.configure({"oplens": {}})
    assert len(tab.diagnostics) == 1
    await editor.configure({"oplens": {"torchVersion": ""}})
    assert tab.diagnostics == editor.pop_ups == []


async def test_empty_values_leave_the_settings_file_in_force(start, native):
    native.with_name("oplens.toml").write_text('torch-version = "2.1"\n')
    empty = {"torchVersion": "", "torchgen": "", "python": None, "select": [], "ignore": []}
    editor = await start(options={"oplens": empty})
    tab = await editor.open(native, NEWER_THAN_2_1)
    assert len(tab.diagnostics) == 1
    assert editor.pop_ups == []


async def test_each_folder_has_its_own_settings(start, tmp_path):
    outer, inner = tmp_path, tmp_path / "vendored"
    editor = await start(pull=True)
    editor.client.set_configuration(
        {"torchVersion": "2.1"}, section="oplens", scope_uri=inner.as_uri()
    )
    tabs = [
        await editor.open(root / "native_functions.yaml", NEWER_THAN_2_1) for root in (outer, inner)
    ]

    def counts():
        return [len(tab.diagnostics) for tab in tabs]

    assert counts() == [0, 0]
    await editor.change_folders(added=[inner])
    assert counts() == [0, 1]
    await editor.change_folders(removed=[inner])
    assert counts() == [0, 0]
    editor.client.set_configuration({"torchVersion": "2.1"}, section="oplens")
    await editor.configure()
    assert counts() == [1, 1]


async def test_checking_waits_for_settings_but_not_for_ever(start, native):
    answer = asyncio.Event()

    async def slow(params):
        await answer.wait()
        return [{"torchVersion": "2.1"} for _ in params.items]

    async def next_diagnostics():
        waiting = editor.client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        return (await asyncio.wait_for(waiting, TIMEOUT)).diagnostics

    editor = await start(pull=True, features={types.WORKSPACE_CONFIGURATION: slow})
    first = asyncio.create_task(next_diagnostics())
    await editor.open(native, NEWER_THAN_2_1)
    assert len(await first) == 0
    answer.set()
    assert len(await next_diagnostics()) == 1


async def test_a_bad_editor_setting_is_shown_once_and_passed_over(start, native):
    editor = await start(options={"torchVersion": "2.1", "select": ["no-such-rule"]})
    tab = await editor.open(native, NEWER_THAN_2_1)
    await tab.replace("glow", "gleam")
    await editor.configure({"oplens": {}})
    assert len(tab.diagnostics) == 1
    (shown,) = editor.pop_ups
    assert "no-such-rule" in shown


async def test_a_bad_settings_file_is_shown_once_each_time_it_breaks(editor, native):
    (settings := native.with_name("oplens.toml")).write_text("colour = 1\n")
    await editor.open(native.with_name("ci.yaml"), UNRELATED)
    assert editor.pop_ups == []

    tab = await editor.open(native, MISSPELT)
    await editor.open(native.with_name("more.yaml"), MISSPELT)
    await tab.replace("glow", "gleam")
    (shown,) = editor.pop_ups
    assert "oplens.toml" in shown and "colour" in shown

    settings.write_text("")
    await editor.file_changed(settings)
    assert len(tab.diagnostics) == 1

    settings.write_text("colour = 1\n")
    await editor.file_changed(settings)
    assert tab.diagnostics == []
    assert editor.pop_ups == [shown, shown]


async def test_excluded_files_are_left_alone(editor, native):
    native.with_name("oplens.toml").write_text('exclude = ["vendored/"]\n')
    excluded = await editor.open(native.parent / "vendored" / native.name, MISSPELT)
    checked = await editor.open(native, MISSPELT)
    assert excluded.diagnostics is None
    assert len(checked.diagnostics) == 1
