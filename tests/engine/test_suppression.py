import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.dialect.settings_reader import parse_settings
from oplens_grammar.text import Buffer

GLOW = "- func: glow(Tensor self) -> Tensor"
SHIMMER = "- func: shimmer(Tensor self) -> Tensor"
FAULT = "  variants: metod"

CASES = {
    "end of the line": [GLOW, f"{FAULT}  # IGNORE", SHIMMER, FAULT + "  # stays"],
    "end of the entry's first line": [f"{GLOW}  # IGNORE", FAULT, SHIMMER, FAULT + "  # stays"],
    "above the line": [GLOW, "  # IGNORE", "  # Why.", "", FAULT],
    "above the entry": ["# IGNORE", GLOW, FAULT, "# IGNORE", SHIMMER, FAULT],
    "above one entry only": ["# IGNORE", GLOW, SHIMMER, FAULT + "  # stays"],
    "above another line": [GLOW, "  # IGNORE", "  device_guard: False", FAULT + "  # stays"],
    "end of the line before": [GLOW, "  device_guard: False  # IGNORE", FAULT + "  # stays"],
    "by name, among others": [GLOW, f"{FAULT}  # it's old #oplens:ignore[TG001, NAME] why"],
    "another rule": [GLOW, f"{FAULT}  # oplens: ignore[TG001] stays"],
    "after a quoted scalar": [GLOW, '  variants: "metod"  # IGNORE'],
    "indented list": ["  # IGNORE", f"  {GLOW}", f"  {FAULT}"],
    "in quotes": [
        '- {func: "glow(Tensor self) -> Tensor",',
        '   variants: metod, category_override: "a # IGNORE"}  # stays',
    ],
    "in quotes opened earlier": [
        GLOW,
        "  category_override: 'a",
        "    # IGNORE'",
        FAULT + "  # stays",
    ],
    "in a block scalar": [GLOW, "  category_override: |", "    # IGNORE", FAULT + "  # stays"],
}


def reported(folder, text):
    # The cases use `category_override` as a place for any text.
    settings = parse_settings({"ignore": ["unknown-category"]}, folder, "test", DIALECTS)
    workspace = Host(DIALECTS, settings)
    path = folder / "native_functions.yaml"
    workspace.files.open[path] = buffer = Buffer(text)
    found = workspace.check(path).diagnostics
    return [(buffer.position(each.span.start).line, each.rule) for each in found]


@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize("case", CASES)
def test_only_lines_marked_stays_are_reported(tmp_path, case, mark, line_end):
    ((_, rule),) = reported(tmp_path, f"{GLOW}\n{FAULT}\n")
    text = mark + line_end.join(CASES[case])
    text = text.replace("IGNORE", f"oplens: ignore[{rule.code}]").replace("NAME", rule.name)
    stays = [(number, rule) for number, line in enumerate(CASES[case]) if "stays" in line]
    assert reported(tmp_path, text) == stays


def test_a_syntax_error_can_be_silenced(tmp_path):
    broken = f"{GLOW}\n  variants: @method\n"
    ((_, rule),) = reported(tmp_path, broken)
    assert reported(tmp_path, f"# oplens: ignore[{rule.code}]\n{broken}") == []
