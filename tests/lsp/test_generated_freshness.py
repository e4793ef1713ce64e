"""Generated code and the status, as the text moves on from what was built."""

from tests.lsp.building import opened, python, save


async def look(editor, tab, operator):
    found = await editor.command("oplens.generatedFiles", tab.uri, operator)
    return bool(found["files"]), found["current"]


async def test_an_operator_goes_and_comes_back(start, native):
    editor, tab = await opened(start, native)
    await tab.save()
    await editor.built()
    await tab.save()
    assert (await editor.built()).upToDate

    await save(tab, native, "shimmer(", "sparkle(")
    built = await editor.built()
    assert not built.upToDate
    assert await look(editor, tab, "shimmer") == (False, True)
    assert editor.pop_ups == []

    await tab.replace("sparkle(", "shimmer(")
    assert await editor.command("oplens.showGenerated", tab.uri, "shimmer") == []
    assert (await editor.built()).message == built.message
    assert ["save native_functions.yaml" in each for each in editor.pop_ups] == [True]

    native.write_text(tab.text)
    await tab.save()
    await editor.built()
    assert await look(editor, tab, "shimmer") == (True, True)


async def test_asking_renews_old_code(start, native, tmp_path):
    editor, tab = await opened(start, native, onSave=False)
    await editor.command("oplens.showGenerated", tab.uri, "glow")
    await save(tab, native, "level", "depth")
    assert await look(editor, tab, "glow") == (True, False)
    await editor.command("oplens.showGenerated", tab.uri, "glow")
    assert await look(editor, tab, "glow") == (True, True)
    assert "depth" in (tmp_path / "out/ops/glow.h").read_text()
    assert editor.pop_ups == []


async def test_saving_no_change_keeps_the_failure_of_a_command(start, native):
    editor, tab = await opened(start, native, command=python("raise SystemExit(3)"))
    for _ in range(2):
        await tab.save()
        assert "exited with 3" in (await editor.built()).message
