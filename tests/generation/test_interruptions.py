"""A cancel or a kill leaves no process behind, and nothing that misleads the next build."""

import asyncio
import os
import signal
import subprocess
import sys

import pytest

from oplens.engine.build.builder import Failed, Written
from oplens_codegen.processes import run
from tests.generation.projects import (
    EDITED,
    TEXT,
    Project,
    contents,
    copy_of_torchgen,
    is_alive,
    pid_in,
    until,
)

# Makes the child stall after it has installed a few files, if the test asks for that.
STALL = """\
import os, time
replace = os.replace
def stalling(source, target):
    replace(source, target)
    if str(target).endswith("extra.h") and os.environ.get("STALL"):
        with open(os.environ["STALL"], "w") as file:
            file.write(str(os.getpid()))
        time.sleep(float(os.environ.get("STALL_SECONDS", 60)))
os.replace = stalling
"""
EXTRA = "- func: extra(Tensor self) -> Tensor\n"


@pytest.mark.parametrize("way", ["cancel", "kill the child", "kill the parent"])
async def test_an_interrupted_install(way, tmp_path, monkeypatch, cache):
    torchgen = copy_of_torchgen(tmp_path / "patched", f"exec({STALL!r}, {{}})")
    project = Project(tmp_path, torchgen=torchgen)
    await project.build()
    before = contents(project.out)
    project = Project(tmp_path, EDITED + EXTRA, torchgen=torchgen)
    monkeypatch.setenv("STALL", str(tmp_path / "pid"))
    if way == "kill the parent":
        command = ["build", project.path, "--torchgen", torchgen, "--out", project.out]
        with subprocess.Popen([sys.executable, "-m", "oplens", *command]) as parent:
            child = await until(lambda: pid_in(tmp_path / "pid"))
            parent.kill()
        await until(lambda: not is_alive(child))
    else:
        building = asyncio.ensure_future(project.build())
        child = await until(lambda: pid_in(tmp_path / "pid"))
        if way == "cancel":
            building.cancel()
            await asyncio.wait([building])
        else:
            os.kill(child, signal.SIGKILL)
            assert isinstance(await building, Failed)
        assert not is_alive(child)
    monkeypatch.delenv("STALL")

    finished = Project(tmp_path / "finished", EDITED + EXTRA)
    await finished.build()
    after, left = contents(finished.out), contents(project.out)
    assert left not in (before, after)
    assert all(data in (before.get(name), after.get(name)) for name, data in left.items())
    project.save(TEXT)
    assert isinstance(await project.build(), Written)
    assert contents(project.out) == before
    assert list((cache / "staging").iterdir()) == []


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT"])
async def test_a_signal_lets_an_install_finish(name, tmp_path, monkeypatch):
    torchgen = copy_of_torchgen(tmp_path / "patched", f"exec({STALL!r}, {{}})")
    project = Project(tmp_path, TEXT + EXTRA, torchgen=torchgen)
    command = ["build", project.path, "--torchgen", torchgen, "--out", project.out]
    with subprocess.Popen(
        [sys.executable, "-m", "oplens", *command],
        env=os.environ | {"STALL": str(tmp_path / "pid"), "STALL_SECONDS": "0.3"},
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as parent:
        await until(lambda: pid_in(tmp_path / "pid"))
        for _ in range(2):
            parent.send_signal(getattr(signal, name))
            await asyncio.sleep(0.02)
    assert parent.returncode == 130
    assert not list(project.out.glob(".oplens-part*"))
    assert "up to date" in (await project.build()).reason


async def test_two_builds_of_one_folder_take_turns(tmp_path):
    one = Project(tmp_path)
    other = Project(tmp_path, TEXT + EXTRA, path=tmp_path / "other/native_functions.yaml")
    results = await asyncio.gather(one.build(), other.build())
    assert sorted(result.unchanged > 0 for result in results) == [False, True]
    files = contents(one.out)
    assert ("ops/extra.h" in files) == (b"ops/extra.h" in files["Functions.h"])


async def test_a_command_gives_its_lines_and_status_and_reads_nothing():
    lines = []
    program = "import os, sys; os.write(1, b'a\\r\\n\\xff\\n'); sys.exit(repr(sys.stdin.read()))"
    assert await run([sys.executable, "-c", program], lines.append) == 1
    assert lines == ["a", "\ufffd", "''"]


async def test_descendants_die_with_a_killed_parent_even_if_they_resist():
    command = ["sh", "-c", "trap '' TERM; sleep 60 & echo $!; wait"]
    program = "import asyncio; from oplens_codegen.processes import run; "
    program += f"asyncio.run(run({command!r}, print))"
    with subprocess.Popen([sys.executable, "-uc", program], stdout=subprocess.PIPE) as parent:
        grandchild = int(parent.stdout.readline())
        assert is_alive(grandchild)
        parent.kill()
    await until(lambda: not is_alive(grandchild))
