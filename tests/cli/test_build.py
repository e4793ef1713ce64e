import os
import signal
import subprocess
import sys
import time

import pytest

from tests.oracle.wheels import torchgen_dir

GLOW = "- func: glow(Tensor self) -> Tensor\n  dispatch:\n    CPU: glow_cpu\n  autogen: glow.out\n"
SHIMMER = "- func: shimmer(Tensor self) -> Tensor\n  variants: function, method\n"


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "native_functions.yaml"
    path.write_text(GLOW + SHIMMER)
    return path


def command(*words):
    torchgen = ["--torchgen", str(torchgen_dir("2.13"))]
    return [sys.executable, "-m", "oplens", "build", "native_functions.yaml", *torchgen, *words]


def build(source, *words):
    words = command("--out", "out", *words)
    return subprocess.run(words, cwd=source.parent, capture_output=True, text=True, timeout=120)


def test_build_then_nothing_to_do_then_the_impact(source):
    first = build(source)
    assert first.returncode == 0, first.stderr
    assert "glow_cpu" in (source.parent / "out/ops/glow_native.h").read_text()
    source.write_text(f"# A comment.\n{GLOW}{SHIMMER}")
    again = build(source)
    assert (again.returncode, again.stdout) == (0, "")
    source.write_text(GLOW)
    smaller = build(source)
    assert f"removed {os.path.join('out', 'ops', 'shimmer.h')}" in smaller.stdout
    assert "wide rebuild" in smaller.stderr
    assert "TensorBody.h" in smaller.stderr


def test_only_writes_one_operators_headers(source):
    assert build(source, "--only", "glow").returncode == 0
    written = {path.name for path in (source.parent / "out").rglob("*.h")}
    assert {"glow.h", "glow_native.h", "glow_ops.h", "glow_cpu_dispatch.h"} <= written
    assert all(name.startswith("glow") for name in written)


def test_unknown_operator(source):
    done = build(source, "--only", "glwo")
    assert done.returncode == 2
    assert "did you mean `glow`" in done.stderr


def test_errors_are_shown_and_nothing_is_built(source):
    source.write_text(GLOW.replace("CPU", "CPUU"))
    done = build(source)
    assert done.returncode == 1
    assert "native_functions.yaml:3:5: error[NF201]" in done.stdout
    assert not list(source.parent.rglob("*.h"))


def test_watch_builds_on_each_save_until_interrupted(source):
    def wait_for(header):
        deadline = time.monotonic() + 60
        while not (source.parent / "out/ops" / header).exists():
            assert time.monotonic() < deadline and watcher.poll() is None
            time.sleep(0.05)

    words = command("--out", "out", "--watch")
    with subprocess.Popen(words, cwd=source.parent, stdout=subprocess.DEVNULL) as watcher:
        try:
            wait_for("glow.h")
            source.write_text(GLOW + SHIMMER.replace("shimmer", "flicker"))
            wait_for("flicker.h")
        finally:
            watcher.send_signal(signal.SIGINT)
        assert watcher.wait(30) == 130
