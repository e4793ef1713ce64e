"""Fetching torchgen from an editor, and noticing a fetch made elsewhere."""

import asyncio
import socket

import pytest
from lsprotocol import types

from tests.cli.running import oplens, write
from tests.fetching import KERNEL_FILE, stored, use_local_wheels, use_silent_index, write_wheel
from tests.lsp.editor import until
from tests.lsp.test_actions import actions


@pytest.fixture
def kernels(tmp_path, monkeypatch):
    use_local_wheels(tmp_path, monkeypatch)
    write_wheel(tmp_path, "2.9.1")
    files = {"requirements.txt": "torch==2.9.1\n", "functions.yaml": KERNEL_FILE.format("glwo")}
    write(tmp_path / "project", files)
    return tmp_path / "project/functions.yaml"


async def offers(tab):
    return [each for each in await actions(tab, "op") if each.title.startswith("Fetch")]


def is_checked(tab):
    return any("`glow.out`" in each.message for each in tab.diagnostics)


async def test_the_action_fetches_and_the_file_is_checked(start, kernels):
    editor = await start(folders=[kernels.parent], options={"trusted": True}, builds=True)
    tab = await editor.open(kernels)
    (action,) = await offers(tab)
    assert action.title == "Fetch torchgen 2.9 with pip"
    assert (await editor.command(action.command, *action.arguments)).endswith("/2.9")
    await until(lambda: is_checked(tab))
    (reports,) = editor.client.progress_reports.values()
    assert [type(each) for each in reports[:: len(reports) - 1]] == [
        types.WorkDoneProgressBegin,
        types.WorkDoneProgressEnd,
    ]
    assert await offers(tab) == []


@pytest.mark.parametrize("options", [None, {"trusted": False}])
async def test_nothing_is_offered_or_fetched_without_trust(start, kernels, tmp_path, options):
    editor = await start(folders=[kernels.parent], options=options)
    await editor.configure({"trusted": True})
    assert await offers(await editor.open(kernels)) == []
    assert await editor.command("oplens.fetch", kernels.as_uri()) is None
    assert ["trusted" in each for each in editor.pop_ups] == [True]
    assert stored(tmp_path) == []


async def test_a_fetch_in_a_terminal_is_noticed(start, kernels):
    tab = await (await start(folders=[kernels.parent])).open(kernels)
    assert not is_checked(tab)
    await asyncio.to_thread(oplens, kernels.parent, "fetch")
    await until(lambda: is_checked(tab))


async def test_cancelling(start, kernels, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        use_silent_index(listener, monkeypatch)
        editor = await start(folders=[kernels.parent], options={"trusted": True}, builds=True)
        answer = asyncio.create_task(editor.command("oplens.fetch"))
        with (await asyncio.to_thread(listener.accept))[0]:
            (token,) = editor.client.progress_reports
            editor.client.window_work_done_progress_cancel(
                types.WorkDoneProgressCancelParams(token)
            )
            assert await answer is None
    assert stored(tmp_path) == list((tmp_path / "temporary").iterdir()) == []
