"""`oplens fetch`, with the real pip and a folder of invented wheels."""

import signal
import socket
import subprocess
import sys

import pytest

from tests.cli.running import COMMAND, findings, oplens, write
from tests.fetching import (
    KERNEL_FILE,
    NATIVE,
    RAN,
    stored,
    use_local_wheels,
    use_silent_index,
    write_wheel,
)


@pytest.fixture
def project(tmp_path, monkeypatch):
    use_local_wheels(tmp_path, monkeypatch)
    files = {
        "torch_pin.py": 'TORCH_VERSION = "2.9.0"\n',
        "functions.yaml": KERNEL_FILE.format("glwo"),
    }
    write(tmp_path / "project", files)
    return tmp_path / "project"


def assert_failed(result, root, phrase):
    assert (result.returncode, result.stdout) == (2, "")
    assert phrase in result.stderr.splitlines()[-1]
    assert stored(root) == list((root / "temporary").iterdir()) == []


def test_a_later_check_finds_a_misspelt_operator(tmp_path, project):
    for version in ("2.9.0", "2.9.1", "2.10.0"):
        write_wheel(tmp_path, version)
    write_wheel(tmp_path, "2.9.1", "linux", tag="py3-none-manylinux2014_x86_64")
    trap = f"open({str(tmp_path / RAN)!r}, 'w')\n"
    write(project, {"pip.py": trap, "setup.py": trap, "zipapp.py": trap})
    write(tmp_path, {"wheels/torch-2.9.2.tar.gz": "would be built"})
    (warning,) = findings(project)
    assert "`oplens fetch`" in warning["message"]
    assert "`oplens.python`" in warning["message"]

    result = oplens(project, "fetch", PYTHONPATH=".", PIP_FIND_LINKS="../wheels")
    assert (result.returncode, result.stdout) == (0, "")
    assert "torchgen 2.9, pinned in torch_pin.py" in result.stderr
    assert "torch-2.9.1-py3-none-macosx" in result.stderr
    (error,) = findings(project)
    assert (error["severity"], "`glow.out`" in error["message"]) == ("error", True)
    assert not (tmp_path / RAN).exists()
    assert not (tmp_path / "cache/oplens/torchgen/2.9/torch/__init__.py").exists()

    again = oplens(project, "fetch", PIP_FIND_LINKS="")
    assert (again.returncode, "already stored" in again.stderr) == (0, True)


def test_the_pinned_or_the_chosen_release_is_used(tmp_path, project):
    for version, operator in (("1.12.1", "old"), ("2.9.1", "glwo"), ("9.1.0", "future")):
        write_wheel(tmp_path, version, operator)
        assert oplens(project, "fetch", version).returncode == 0
    assert findings(project) == []
    for release, operator in (("1.12", "old"), ("9.1", "future")):
        write(project, {"functions.yaml": KERNEL_FILE.format(operator)})
        assert findings(project, "--torch-version", release) == []
        assert len(findings(project)) == 1
    assert [each["code"] for each in findings(project, "--torch-version", "2.5")] == ["ET043"]


def test_a_release_older_than_the_pin_gives_no_false_error(tmp_path, project):
    write_wheel(tmp_path, "2.5.1")
    assert "--torch-version 2.5" in oplens(project, "fetch", "2.5").stderr
    assert [each["code"] for each in findings(project)] == ["ET043"]
    write(project, {"torch_pin.py": "", "requirements.txt": "torch>=2.4"})
    assert [each["code"] for each in findings(project)] == ["ET004"]


def test_two_at_once_over_a_damaged_copy(tmp_path, project):
    write_wheel(tmp_path, "2.9.1")
    write(tmp_path, {"cache/oplens/torchgen/2.9/torchgen/gen_backend_stubs.py": ""})
    assert [each["code"] for each in findings(project)] == ["ET043"]
    both = [
        subprocess.Popen(
            [COMMAND, "fetch"],
            cwd=project,
            preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
        )
        for _ in range(2)
    ]
    assert [each.wait(60) for each in both] == [0, 0]
    assert stored(tmp_path) == ["2.9"]
    assert [each["severity"] for each in findings(project)] == ["error"]


@pytest.mark.parametrize(
    ("word", "phrase"),
    [("2.77", "name one of 2.9"), ("1.11", "has no torchgen"), ("../2.9", "is not a release")],
)
def test_unknown_release(tmp_path, project, word, phrase):
    write_wheel(tmp_path, "2.9.1")
    assert_failed(oplens(project, "fetch", word), tmp_path, phrase)


@pytest.mark.parametrize(
    ("changes", "phrase"),
    [({NATIVE: None}, "has no torchgen/packaged"), ({"torchgen/../../x": ""}, "leads out")],
)
def test_unfit_wheel(tmp_path, project, changes, phrase):
    write_wheel(tmp_path, "2.9.1", changes=changes)
    assert_failed(oplens(project, "fetch"), tmp_path, phrase)


def test_a_constraint_of_the_user_holds(tmp_path, project):
    write_wheel(tmp_path, "2.9.1")
    write(project, {"limits.txt": "torch<2.9\n"})
    assert_failed(oplens(project, "fetch", PIP_CONSTRAINT="limits.txt"), tmp_path, "torch<2.9")


def test_offline(tmp_path, project, monkeypatch):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        use_silent_index(refusing, monkeypatch)
        assert_failed(oplens(project, "fetch", PIP_RETRIES="1"), tmp_path, "cannot reach")
    assert not (tmp_path / "cache").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_interrupted(tmp_path, project, monkeypatch, name):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        use_silent_index(listener, monkeypatch)
        with subprocess.Popen(
            [COMMAND, "fetch"],
            cwd=project,
            preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
        ) as fetching:
            connection, _ = listener.accept()
            fetching.send_signal(getattr(signal, name))
        with connection, connection.makefile("rb") as request:
            connection.settimeout(10)
            request.read()  # It ends only once pip has gone.
    assert fetching.returncode == 130
    assert stored(tmp_path) == list((tmp_path / "temporary").iterdir()) == []


def test_an_environment_without_pip_borrows_ours(tmp_path, project):
    write_wheel(tmp_path, "2.9.1")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    assert oplens(project, "fetch", "--python", str(tmp_path / "bare")).returncode == 0
    assert stored(tmp_path) == ["2.9"]


def test_edge_entries_do_not_pass_in_silence(project):
    entry = "- inherits: aten::glow\n  type_alias: {T0: [Float]}\n  type_constraint: [{self: T0}]\n"
    write(project, {"edge.yaml": entry})
    (warning,) = findings(project, "edge.yaml")
    assert (warning["code"], "`oplens fetch`" in warning["message"]) == ("ED108", True)


def test_only_out_variants_are_suggested_for_one(project):
    native = (
        "- func: glow(Tensor self) -> Tensor\n- func: dim(Tensor self) -> Tensor\n"
        "- func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)\n"
    )
    listed = "- op: aten::glow.level_out\n- op: aten::dim.out\n"
    write(project, {"native_functions.yaml": native, "functions.yaml": listed})
    advice = [each["message"].partition("; ")[2] for each in findings(project, "functions.yaml")]
    assert advice == ["did you mean `aten::glow.out`?", "`dim` has no out variant"]
