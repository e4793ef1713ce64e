import pytest

from oplens.engine.edit.fixing import fix_all
from oplens.engine.lint.diagnostics import Diagnostic, Edit, Fix, Rule, Severity
from oplens_grammar.text import Span
from tests.checking import workspace_with

TEXT = "- func: glow(Tensor self) -> Tensor\r\n"
RULE = Rule("NF999", "invented", Severity.ERROR, "")


def fixed(text, swaps, automatic=True):
    """By a rule that swaps words."""
    workspace, path = workspace_with(text)
    check, before = workspace.check, workspace.files.buffer(path)

    def check_swaps(path):
        report, found = check(path), []
        for old, new in swaps.items():
            if (at := report.buffer.text.find(old)) >= 0:
                span = Span(at, at + len(old))
                fix = Fix("Swap", (Edit(span, new),), True, automatic)
                found.append(Diagnostic(RULE, span, "", fixes=(fix,)))
        return report._replace(diagnostics=found)

    workspace.check = check_swaps
    result = fix_all(workspace, path, unsafe=False)
    assert workspace.files.buffer(path) is before
    return result


def test_fixes_follow_each_other_and_take_the_line_ends():
    result = fixed(TEXT, {"glow": "gleam", "func: gleam": "tags: core\n  func: shimmer"})
    assert result == (TEXT.replace("func: glow", "tags: core\r\n  func: shimmer"), 2)


@pytest.mark.parametrize(
    "swaps", [{"glow": "gleam", "gleam": "glow"}, {"glow": "glow_"}, {"glow": "a: b"}]
)
def test_cycles_endless_growth_and_broken_yaml_change_nothing(swaps):
    assert fixed(TEXT, swaps) == (TEXT, 0)


def test_a_fix_for_editors_is_not_applied():
    assert fixed(TEXT, {"glow": "gleam"}, automatic=False) == (TEXT, 0)
