from oplens.dialects import DIALECTS
from oplens.engine.dialect.settings_reader import all_rules
from oplens.engine.lint.diagnostics import Rule, Severity
from oplens.engine.lint.rule_docs import rule_markdown
from scripts import make_rule_docs
from tests.cli.running import assert_refused, oplens

RULES = all_rules(DIALECTS)


def test_every_rule_is_listed_once(tmp_path):
    listed = [line.split()[0] for line in oplens(tmp_path, "rule").stdout.splitlines()]
    assert listed == sorted({rule.code for dialect in DIALECTS for rule in dialect.rules})


def test_a_rule_is_explained_by_code_or_name(tmp_path):
    rule = RULES[0]
    explained = oplens(tmp_path, "rule", rule.code.lower()).stdout
    assert explained == oplens(tmp_path, "rule", rule.name).stdout
    assert rule.summary in explained
    assert rule.good.splitlines()[-1] in explained


def test_a_misspelt_rule(tmp_path):
    name = RULES[0].name
    assert_refused(oplens(tmp_path, "rule", name + "x"), f"did you mean `{name}`?")


def test_each_file_of_an_example_has_its_own_block():
    doc = "Dim.\n\nBad:\n    - a\n    #- tags.yaml\n    - b\n\nGood:\n    - c\n"
    assert rule_markdown(Rule("XX1", "dim", Severity.ERROR, "\n" + doc), level=2) == (
        "## XX1 dim\n\n**Error.** Dim.\n\n"
        "Bad:\n\n```yaml\n- a\n```\n\n`tags.yaml`\n\n```yaml\n- b\n```\n\n"
        "Good:\n\n```yaml\n- c\n```\n"
    )


def test_the_manual_is_current():
    paths = [make_rule_docs.DOCS / "rules.md", *make_rule_docs.FOLDER.glob("*.md")]
    current = {path: path.read_text(encoding="utf-8") for path in paths} == make_rule_docs.pages()
    assert current, "run: python scripts/make_rule_docs.py"
