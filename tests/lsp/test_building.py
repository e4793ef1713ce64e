"""Building on save, with the real torchgen."""

import os
import shutil
import signal
from contextlib import suppress

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from tests.lsp.building import (
    contents,
    descendants,
    gone,
    needs_proc,
    opened,
    python,
    save,
    server_id,
    settings,
    write_project,
)
from tests.lsp.editor import Editor, capabilities, until

# The first time, it starts a child of its own and hangs.
HANGS_ONCE = python("""
import os, subprocess, sys
if not os.path.exists("started"):
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"])
    open("started", "w").close()
    child.wait()
""")


def builds(editor):
    """Indexing reports its progress too."""
    reports = editor.client.progress_reports
    return {token: each for token, each in reports.items() if "build" in token}


def ends(editor):
    reports = builds(editor).values()
    return [each[-1].message for each in reports if each and each[-1].kind == "end"]


async def test_ten_quick_saves_end_in_one_current_build(start, native, tmp_path):
    editor, tab = await opened(start, native, command=python("open('runs', 'a').write('x')"))
    for number in range(10):
        tab.send(tab.splice(*[tab.text.index(") -> Tensor")] * 2, f"{number}"))
        native.write_text(tab.text)
        editor.client.text_document_did_save(types.DidSaveTextDocumentParams(tab.identifier))
    status = await editor.built()
    assert status.state == "succeeded"
    assert "level0123456789" in (tmp_path / "out/ops/glow.h").read_text()
    assert (tmp_path / "runs").read_text() == "x"
    assert ends(editor)[-1] == status.message
    assert len(ends(editor)) == len(builds(editor))

    await save(tab, native, "shimmer(", "sparkle(")
    status = await editor.built()
    quick, full = [each.written for each in editor.statuses if each.written][-2:]
    assert "sparkle" in quick.operators
    assert "ops/shimmer.h" in full.removed
    assert "removed" in status.message
    assert editor.pop_ups == []


async def test_what_a_save_builds(start, native, tmp_path):
    editor, tab = await opened(start, native)
    await save(tab, native, "level", "depth")
    assert "will force a wide rebuild" in (await editor.built()).message
    before = contents(tmp_path / "out")

    await save(tab, native, "- func: glow", "# Bright.\n- func: glow")
    comment = await editor.built()
    await save(tab, native, "int depth", "itn depth")
    error = await editor.built()
    assert (comment.state, error.state) == ("skipped", "skipped")
    assert "error" in error.message
    assert "error" not in comment.message
    assert contents(tmp_path / "out") == before

    native.write_text(tab.text.replace("itn", "int"))
    await editor.stop()
    editor = await start(options=settings(), builds=True)
    path = native.with_name("tags.yaml")
    await save(await editor.open(path), path, "- tag:", "- tag: glowing\n  desc: Lit.\n- tag:")
    status = await editor.built()
    assert (status.uri, status.state) == (native.as_uri(), "succeeded")
    assert any(b"glowing" in text for text in contents(tmp_path / "out").values())


@needs_proc
async def test_cancelling_and_replacing_end_the_command(start, native, tmp_path):
    editor, tab = await opened(start, native, command=HANGS_ONCE)
    started = tmp_path / "started"

    async def hanging():
        started.unlink(missing_ok=True)
        await editor.command("oplens.build", tab.uri)
        await until(started.exists)
        return [each for each in descendants(editor) if b"sleep(100)" in command_line(each)]

    children = await hanging()
    token = list(builds(editor))[-1]
    editor.client.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(token))
    assert (await editor.built()).state == "cancelled"
    await gone(children)
    await until(lambda: ends(editor) == ["Cancelled"])

    children = await hanging()
    await editor.command("oplens.cancelBuild")
    await gone(children)

    # A save that changes nothing must not lose the command that it interrupts.
    children = await hanging()
    await tab.save()
    assert (await editor.built()).state == "succeeded"
    await gone(children)

    await hanging()
    children = descendants(editor)
    await editor.stop()
    await gone(children)


def command_line(process):
    with suppress(OSError), open(f"/proc/{process}/cmdline", "rb") as file:
        return file.read()
    return b""


@needs_proc
async def test_killing_leaves_whole_files_and_no_orphan(start, native, tmp_path):
    out = tmp_path / "out"
    editor, tab = await opened(start, native)
    await editor.command("oplens.build")
    await editor.built()
    old = contents(out)

    await save(tab, native, "level", "depth")
    await until(lambda: editor.statuses[-1].state == "building" and descendants(editor))
    while editor.statuses[-1].state == "building":
        for child in descendants(editor):
            with suppress(ProcessLookupError):
                os.kill(child, signal.SIGKILL)
        await editor.settle()
    assert editor.statuses[-1].state != "succeeded"
    after_child = contents(out)

    doomed = Editor()
    await doomed.start([tmp_path], capabilities(builds=True), settings())
    await (await doomed.open(native)).save()
    await until(lambda: descendants(doomed))
    children = descendants(doomed)
    os.kill(server_id(doomed), signal.SIGKILL)
    await gone(children)
    await doomed.client.stop()
    after_server = contents(out)

    await tab.save()
    # On a busy machine, the other server may have finished before it was killed.
    assert (await editor.built()).state in ("succeeded", "skipped")
    new = contents(out)
    await editor.configure(settings(out="fresh"))
    await editor.command("oplens.build")
    await editor.built()
    assert b"depth" in new["ops/glow.h"]
    assert sources(new) == sources(contents(tmp_path / "fresh"))
    for left in (after_child, after_server):
        assert [n for n, text in sources(left).items() if text not in (old[n], new[n])] == []


def sources(files):
    return {name: text for name, text in files.items() if not name.startswith(".")}


@needs_proc
async def test_a_killed_server_takes_the_command_with_it(native, tmp_path):
    write_project(native)
    editor = Editor()
    await editor.start([tmp_path], capabilities(builds=True), settings(command=HANGS_ONCE))
    await editor.command("oplens.build", native.as_uri())
    await until((tmp_path / "started").exists)
    children = descendants(editor)
    os.kill(server_id(editor), signal.SIGKILL)
    await gone(children)
    await editor.client.stop()


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
async def test_compiler_errors_become_diagnostics(start, native, tmp_path):
    source = tmp_path / "glow.cpp"
    source.write_text("int glow(int level);\nint lit() {\n\t/* é */ return glow(1, 2);\n}\n")
    command = ["g++", "-fsyntax-only", "-fdiagnostics-color=always", "glow.cpp"]
    editor, _ = await opened(start, native, command=command)
    await editor.command("oplens.build")
    status = await editor.built()
    assert status.state == "failed"
    assert "glow.cpp:3: too many arguments" in status.message
    [found] = editor.client.diagnostics[source.as_uri()]
    assert found.range.start.line == 2
    assert found.related_information[0].location.range.start.line == 0

    tab = await editor.open(source)
    assert tab.diagnostics == [found]
    await tab.rewrite(f"// Top.\n{tab.text}// End.\n")
    assert tab.diagnostics[0].range.start.line == 3
    await tab.replace("1, 2", "1")
    assert tab.diagnostics == []
    await tab.close()
    assert tab.diagnostics == [found]

    source.write_text(tab.text)
    await editor.command("oplens.build")
    assert (await editor.built()).state == "succeeded"
    assert tab.diagnostics == []

    await editor.configure(settings(command=["./no-such-tool"]))
    await editor.command("oplens.build")
    assert "no-such-tool" in (await editor.built()).message


async def test_a_generator_failure_is_shown_on_its_entry(start, native):
    write_project(native)
    editor = await start(options=settings() | {"ignore": ["NF"]}, builds=True)
    tab = await editor.open(native)
    await save(tab, native, "CPU: shimmer", "CPX: shimmer")
    assert (await editor.built()).state == "failed"
    [found] = tab.diagnostics
    assert found.range.start.line >= 5
    await save(tab, native, "CPX", "CPU")
    await editor.built()
    assert tab.diagnostics == []


async def test_lenses_lead_to_generated_code(start, native, tmp_path):
    editor, tab = await opened(start, native, onSave=False)
    lenses = await tab.ask(types.TEXT_DOCUMENT_CODE_LENS)
    assert [(each.range.start.line, each.command.title) for each in lenses] == [
        (0, "Build"),
        (0, "Cancel build"),
        (0, "Generated code"),
        (5, "Generated code"),
    ]
    action = lenses[-1].command
    uris = await editor.command(action.command, *action.arguments)
    assert (tmp_path / "out/ops/shimmer.h").as_uri() in uris
    assert not (tmp_path / "out/Functions.h").exists()

    place = {"line": 1, "character": 4}
    uris_of_glow = await editor.command(action.command, tab.uri, place, {"show": False})
    assert (tmp_path / "out/ops/glow.h").as_uri() in uris_of_glow
    assert [each.uri for each in editor.client.shown_documents] == uris[:1]

    assert await editor.command(action.command, tab.uri, "sparkle") == []
    await editor.settle()
    assert "sparkle" in editor.pop_ups[0]
    with pytest.raises(JsonRpcInvalidParams):
        await editor.command(action.command, tab.uri, 7)
