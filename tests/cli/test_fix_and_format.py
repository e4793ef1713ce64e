import json

import pytest

from oplens.cli.rewriting import replace_file
from oplens.cli.sources import Source
from oplens.engine.errors import UserError
from tests.cli.running import CLEAN, ERROR, NATIVE, findings, oplens, write

CRAMPED = CLEAN.replace(" -> ", "->")
UNTIDY = CLEAN.replace(": ", ":   ")


def test_fix_keeps_the_link_mode_comments_and_line_ends(tmp_path):
    def saved(text):
        return f"\ufeff# é\n{text}".replace("\n", "\r\n").encode()

    real = tmp_path / "real.txt"
    real.write_bytes(saved(ERROR.replace(" -> ", "->")))
    real.chmod(0o640)
    (tmp_path / NATIVE).symlink_to(real)
    safe = oplens(tmp_path, "check", "--fix")
    assert (safe.returncode, real.read_bytes()) == (1, saved(ERROR))
    assert "Fixed 1 problem" in safe.stderr and "--unsafe-fixes can fix 1 more" in safe.stderr
    assert oplens(tmp_path, "check", "--fix", "--unsafe-fixes").returncode == 0
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (saved(CLEAN), 0o640)
    assert (tmp_path / NATIVE).is_symlink()


@pytest.mark.parametrize(("command", "text"), [("check --fix", CRAMPED), ("format", UNTIDY)])
def test_diff_standard_input_and_read_only_files(tmp_path, command, text):
    write(tmp_path, {NATIVE: text})
    diff = oplens(tmp_path, *command.split(), "--diff")
    expected = f"--- {NATIVE}\n+++ {NATIVE}\n@@ -1 +1 @@\n-{text}+{CLEAN}"
    assert (diff.returncode, diff.stdout) == (1, expected)
    piped = oplens(tmp_path, *command.split(), "--stdin-filename", NATIVE, stdin=text)
    assert (piped.returncode, piped.stdout) == (0, CLEAN)
    (tmp_path / NATIVE).chmod(0o444)
    refused = oplens(tmp_path, *command.split())
    assert refused.returncode == 2 and "read-only" in refused.stderr
    assert (tmp_path / NATIVE).read_text() == text


def test_a_file_changed_meanwhile_is_kept(tmp_path):
    write(tmp_path, {NATIVE: "theirs"})
    with pytest.raises(UserError, match="meanwhile"):
        replace_file(Source(tmp_path / NATIVE, NATIVE), "old", "ours")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["theirs"]


def test_machine_formats_carry_fixes(tmp_path):
    write(tmp_path, {NATIVE: CRAMPED + CRAMPED.replace("glow", "shimmer")})
    assert [each["fixes"][0]["safe"] for each in findings(tmp_path)] == [True, True]
    lines = oplens(tmp_path, "check", "--format=lintrunner").stdout.splitlines()
    patches = [json.loads(line)["replacement"] for line in lines]
    assert patches == [CLEAN + CLEAN.replace("glow", "shimmer"), None]


def test_format_checks_writes_and_names_a_broken_entry(tmp_path):
    tags = "- tag:   shiny\n  desc: Shines.\n"
    write(tmp_path, {NATIVE: UNTIDY, "tags.yaml": tags})
    checked = oplens(tmp_path, "format", "--check")
    assert (checked.returncode, checked.stdout) == (1, f"Would reformat: {NATIVE}\n")
    write(tmp_path, {NATIVE: UNTIDY + "- func:  [\n"})
    result = oplens(tmp_path, "format")
    assert result.returncode == 2 and f"{NATIVE}:2:" in result.stderr
    assert (tmp_path / NATIVE).read_text() == CLEAN + "- func:  [\n"
    assert (tmp_path / "tags.yaml").read_text() == tags
