"""A walk claims a file on evidence, and says which likely ones it has passed over."""

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from tests.cli.running import ERROR, NATIVE, assert_refused, oplens, write
from tests.look_alikes import (
    IN_THEIR_PLACE,
    NEAR_MISSES,
    PLAUSIBLE,
    UNRELATED,
    UNRELATED_ON_A_CLOSER_LOOK,
)
from tests.saved_forms import OF_YAML, saved_as

LIKELY = NEAR_MISSES | PLAUSIBLE
PADDLE = "- op: glow\n  args: (Tensor x)\n  output: Tensor\n"


def texts(files):
    return {name: text for name, (text, _) in files.items()}


def claimed_as(path):
    dialect = Host(DIALECTS).dialect(path)
    return dialect and dialect.name


def test_unrelated_files_are_neither_checked_nor_mentioned(tmp_path):
    write(tmp_path, UNRELATED | UNRELATED_ON_A_CLOSER_LOOK)
    result = oplens(tmp_path, "check")
    assert (result.returncode, result.stdout) == (0, "")
    assert (
        result.stderr == "Found no operator YAML to check, and no operator code in Python or C++.\n"
    )


@pytest.mark.parametrize("words", [[], ["--changed", *LIKELY]], ids=["walk", "commit"])
def test_likely_files_are_named_with_the_reason(words, tmp_path):
    write(tmp_path, texts(LIKELY))
    result = oplens(tmp_path, "check", *words)
    assert (result.returncode, result.stdout) == (0, "")
    lines = result.stderr.replace("\\", "/").splitlines()
    for name, (_, reason) in LIKELY.items():
        (line,) = (each for each in lines if each.startswith(f"Passed over {name}: "))
        assert reason in line


def test_an_excluded_or_named_file_is_not_said_to_be_passed_over(tmp_path):
    write(tmp_path, texts(LIKELY) | {"oplens.toml": 'exclude = ["vendor"]'})
    told = oplens(tmp_path, "check", ".", "journal/tags.yaml").stderr
    assert "wrapped" in told
    assert "vendor" not in told
    assert "journal" not in told


def test_a_named_near_miss_is_refused_with_the_reason(tmp_path):
    write(tmp_path, texts(NEAR_MISSES))
    name = "wrapped/derivatives.yaml"
    assert_refused(oplens(tmp_path, "check", name), "under `backward`", "--dialect")
    assert oplens(tmp_path, "check", "--dialect", "derivatives", name).returncode == 1


def test_a_named_file_needs_less_evidence(tmp_path):
    write(tmp_path, texts(PLAUSIBLE))
    result = oplens(tmp_path, "check", *PLAUSIBLE)
    assert result.returncode == 1
    assert f"in {len(PLAUSIBLE)} files" in result.stderr


@pytest.mark.parametrize("form", OF_YAML)
def test_no_form_of_a_look_alike_is_claimed(form, tmp_path):
    files = UNRELATED | UNRELATED_ON_A_CLOSER_LOOK | texts(LIKELY)
    write(tmp_path, {name: text and saved_as(form, name, text) for name, text in files.items()})
    assert [name for name in files if claimed_as(tmp_path / name)] == []


@pytest.mark.parametrize("text", ["", "# To do\n", "ba"])
def test_a_new_file_is_claimed_in_its_place(text, tmp_path):
    places = IN_THEIR_PLACE | {
        f"lamp/{NATIVE}": "aten",
        "lamp/tags.yaml": "tags",
        "lamp/derivatives.yaml": "derivatives",
        "lamp/functions.yaml": "executorch",
        "phi/backward.yaml": "paddle",
        "phi/op_compat.yaml": "paddle-compat",
    }
    write(tmp_path, dict.fromkeys(places, text) | {"phi/ops.yaml": PADDLE})
    assert {name: claimed_as(tmp_path / name) for name in places} == places


@pytest.mark.parametrize(
    ("name", "text", "dialect"),
    [
        (NATIVE, "- fun", "aten"),
        (NATIVE, "- fnuc: glow(\n", "aten"),
        (NATIVE, "func: glow(Tensor self) -> Tensor\n", "aten"),
        ("mine.yaml", ERROR + "- func: shimmer\n  colour: red\n", "aten"),
        ("tags.yaml", "- tag: view_copy\n  dsc: x\n", "tags"),
        ("tags.yaml", "- tag: glowing\n  desc: This operator emits light.\n", "tags"),
        ("derivatives.yaml", "- name: glow(Tensor self\n", "derivatives"),
        (
            "derivatives.yaml",
            "- name: glow(Tensor version) -> Tensor\n  version: grad\n",
            "derivatives",
        ),
        ("lamp_native_functions.yaml", "backnd: Lamp\n", "backend"),
        ("mine.yaml", "backend: XLA\ncpp_namespace: lamp\ncolour: red\n", "backend"),
        ("functions.yaml", "- op: glow.out\n  colour: red\n", "executorch"),
        ("mine.yaml", "- op: glow.out\n  kernls:\n", "executorch"),
        ("mine.yaml", "- op: glow\n  args: (Tensor x\n", "paddle"),
        ("mine.yaml", "- op: glow\n  args: (Tensr x)\n  output: Tensor\n", "paddle"),
        ("op_compat.yaml", "- op: glow (shine)\n", "paddle-compat"),
    ],
)
def test_a_small_or_faulty_file_is_claimed_alone(name, text, dialect, tmp_path):
    write(tmp_path, {name: text})
    assert claimed_as(tmp_path / name) == dialect
