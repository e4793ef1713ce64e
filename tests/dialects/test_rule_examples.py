"""The examples in the manual and in examples/ do what they say, here and in the real torchgen."""

import re
from pathlib import Path

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.lint.diagnostics import Severity
from oplens.engine.workspace.settings import Settings
from tests.checking import split_files
from tests.oracle.judge import judge
from tests.repositories import commit

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
NATIVE, TAGS, SETTINGS = "native_functions.yaml", "tags.yaml", "oplens.toml"

# The examples of a rule that dialects share are written for the first of them.
DIALECT_OF = {rule: dialect for dialect in reversed([*DIALECTS]) for rule in dialect.rules}
ALL_RULES = sorted(DIALECT_OF, key=lambda rule: rule.code)
RULES = [rule for rule in ALL_RULES if rule.has_examples]
TORCHGEN_RULES = [
    rule for rule in RULES if DIALECT_OF[rule].name in ("aten", "tags", "derivatives")
]


def each(rules):
    return pytest.mark.parametrize("rule", rules, ids=lambda rule: rule.code)


def write_example(rule, example, folder):
    files = {SETTINGS: 'torch-version = "2.13"\n'}
    files |= split_files(example, DIALECT_OF[rule].file_name)
    if in_base := [name for name in files if name.startswith("base/")]:
        commit(folder, {name.removeprefix("base/"): files.pop(name) for name in in_base})
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return files


def reports_in(folder):
    host = Host(DIALECTS, Settings(base="HEAD" if (folder / ".git").exists() else None))
    paths = sorted(path for path in folder.iterdir() if path.suffix in (".yaml", ".py", ".cpp"))
    paths += [*folder.glob("phi/ops/yaml/*.yaml"), *folder.glob("aten/**/*.yaml")]
    for path in paths:
        # As when a user names the file: an example may be too short to show what it is.
        miss = None if host.dialect(path) else host.near_miss(path, path.read_text("utf-8"))
        if miss and miss[1].is_plausible:
            host.hold(path, miss[0])
    reports = list(filter(None, map(host.check, paths)))
    assert reports, "no file was recognised"
    return reports


def findings(folder):
    return [found for report in reports_in(folder) for found in report.diagnostics]


def spans_of(rule, folder):
    """Each file's name with a line and two columns. A longer span is cut at its first line end."""
    for report in reports_in(folder):
        lines = report.buffer.text.split("\n")
        for found in report.diagnostics:
            line, start = report.buffer.position(found.span.start)
            end = min(start + found.span.end - found.span.start, len(lines[line]))
            if found.rule == rule:
                yield report.path.name, (line, start, max(end, start + 1))


def marked_spans(rule):
    for name, text in split_files(rule.marked_bad, DIALECT_OF[rule].file_name).items():
        line = -1
        for each in text.split("\n"):
            if carets := re.fullmatch(r" *(\^+)", each):
                yield Path(name).name, (line, *carets.span(1))
            else:
                line += 1


def verdict(rule, example, folder):
    files = write_example(rule, example, folder)
    version = Host(DIALECTS).settings(folder / NATIVE).value_of("torch-version") or "2.13"
    # In a namespace of its own, an operator needs none of the tags that torchgen gives ATen's.
    derivatives = files.get("derivatives.yaml", "[]")
    signatures = dict.fromkeys(re.findall(r"^- \w+: (.*)", derivatives, re.MULTILINE))
    declared = "".join(f"- func: {each}\n  dispatch:\n    CPU: glow\n" for each in signatures)
    native = files.get(NATIVE, declared or "- func: lamp::glow(Tensor self) -> Tensor\n")
    return judge(version, native, derivatives, tags=files.get(TAGS))


def test_codes_and_names_are_unique():
    assert len({rule.code for rule in ALL_RULES}) == len(ALL_RULES)
    assert len({rule.name for rule in ALL_RULES}) == len(ALL_RULES)


def test_only_what_a_docstring_cannot_show_lacks_examples():
    lacking = {rule.name for rule in ALL_RULES if not rule.has_examples}
    needing_a_checkout = {"c-shim-mismatch", "c-shims-not-checked"}
    needing_more_than_a_file = {"generator-failure", "signature-drift", "operator-not-in-aten"}
    needing_more_than_a_file.add("file-older-than-profiles")
    assert lacking <= needing_more_than_a_file | needing_a_checkout | {"tab-in-paddle-file"}


@each(RULES)
def test_bad_example_reports_its_rule_at_the_carets_and_no_other_error(rule, tmp_path):
    write_example(rule, rule.bad, tmp_path)
    found = findings(tmp_path)
    assert rule in [one.rule for one in found]
    assert sorted(spans_of(rule, tmp_path)) == sorted(marked_spans(rule))
    assert [one for one in found if one.rule != rule and one.rule.severity is Severity.ERROR] == []


@each(RULES)
def test_good_example_is_clean(rule, tmp_path):
    write_example(rule, rule.good, tmp_path)
    assert findings(tmp_path) == []


@each(TORCHGEN_RULES)
def test_torchgen_refuses_the_bad_examples_of_errors_alone(rule, tmp_path):
    result = verdict(rule, rule.bad, tmp_path)
    assert result.accepted == (rule.severity is Severity.WARNING), result


@each(TORCHGEN_RULES)
def test_torchgen_accepts_good_examples(rule, tmp_path):
    result = verdict(rule, rule.good, tmp_path)
    assert result.accepted, result


def test_examples_folder_is_valid():
    assert findings(EXAMPLES) == []
    native, tags = ((EXAMPLES / name).read_text("utf-8") for name in (NATIVE, TAGS))
    result = judge("2.13", native, tags=tags)
    assert result.accepted, result


def test_faulty_example_has_its_four_mistakes():
    codes = [one.rule.code for one in findings(EXAMPLES / "faulty")]
    assert codes == ["NF104", "NF201", "NF511", "NF554"]
    assert not judge("2.13", (EXAMPLES / "faulty" / NATIVE).read_text("utf-8")).accepted
