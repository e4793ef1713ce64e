"""The runner of rules, and what it refuses to register."""

from types import SimpleNamespace

import pytest

from oplens.engine.lint.findings import Finding
from oplens.engine.lint.rules import ERROR, WARNING, Rules, rule


def always(code, severity=ERROR, **options):
    return rule(code, code, severity, **options)(lambda subject: [Finding(None, code)])


def codes(rules, **subject):
    return [each.code for each, _ in rules.run(SimpleNamespace(faults=set(), **subject))]


@pytest.mark.parametrize(("when", "features"), [(None, ["view"]), ("veiw", ["view"]), ("view", [])])
def test_a_rule_that_would_never_run_is_refused(when, features):
    with pytest.raises(ValueError, match="A would never run"):
        Rules(always("A", when=when), features=features)


def test_a_rule_may_need_only_what_can_be_broken_before_it():
    needing, breaking = always("A", needs="name"), always("B", breaks="name")
    with pytest.raises(ValueError, match="A needs 'name'"):
        Rules(needing, breaking)
    assert codes(Rules(needing, breaking, parts=["name"])) == ["A", "B"]


def test_only_an_error_spares_the_rules_that_need_what_it_breaks():
    needing = always("B", needs="name")
    assert codes(Rules(always("A", breaks="name"), needing)) == ["A"]
    assert codes(Rules(always("A", WARNING, breaks="name"), needing)) == ["A", "B"]


def test_only_the_rules_for_the_features_of_the_subject_run():
    class Featured(Rules):
        def features_of(self, subject):
            return subject.features

    rules = Featured(always("A", when="view"), always("B", when="void"), features=["view", "void"])
    assert codes(rules, features=["void"]) == ["B"]
