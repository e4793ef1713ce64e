"""What a new user types before reading the manual."""

import pytest

from tests.cli.running import CLEAN, NATIVE, assert_refused, oplens, write

KERNELS = "- op: glow.out\n  kernels:\n    - arg_meta: null\n      kernel_name: lamp::glow_out\n"
FILES = {
    f"checkout/aten/src/ATen/native/{NATIVE}": CLEAN,
    f"ops/{NATIVE}": CLEAN,
    "ops/tags.yaml": "- tag: bright\n  desc: Shines.\n",
    "kernels/functions.yaml": KERNELS,
}


@pytest.mark.parametrize("words", [[], ["stub"]])
def test_help_is_a_command_too(tmp_path, words):
    result = oplens(tmp_path, "help", *words)
    assert (result.returncode, result.stdout) == (0, oplens(tmp_path, *words, "--help").stdout)


@pytest.mark.parametrize("folder", ["ops", "checkout"])
def test_a_folder_stands_for_its_operators(tmp_path, folder):
    write(tmp_path, FILES)
    result = oplens(tmp_path, "show", "glow", folder)
    assert "at::glow(" in result.stdout
    assert result.stderr.startswith(f"From {tmp_path / folder}")


@pytest.mark.parametrize(
    ("line", "phrase"),
    [
        ("ops", "as in `oplens check ops`"),
        (f"show ops/{NATIVE} glow", "the operator's name comes first"),
        ("show glow kernels", "name one of its files"),
        ("build kernels", "name one of its files"),
        ("stub glow ops/tags.yaml", "oplens has no stubs for this kind of file"),
        ("show glow.out kernels/functions.yaml", "the schema of `glow.out` is unknown"),
    ],
)
def test_a_mistake_is_told_what_to_do(tmp_path, line, phrase):
    write(tmp_path, FILES)
    assert_refused(oplens(tmp_path, *line.split()), phrase)
