"""The seeds, and the inputs that once showed a fault, without atheris."""

import logging

import pytest

from oplens.engine.dialect.host import Host
from oplens_grammar.cpp.macros import Call, Macros
from tests.fuzz.seeds import seeds
from tests.fuzz.targets import MARK, TARGETS, edits


@pytest.mark.parametrize("target", TARGETS)
def test_the_seeds_pass(target):
    texts = seeds(target)
    assert len(texts) > 20
    for text in texts:
        TARGETS[target](text)


def test_a_macro_that_calls_itself_is_expanded_once():
    macros = Macros()
    macros.add("glow.cpp", "GLOW", "n", "GLOW(n##a) GLOW(n##b) void n() {}")
    made = macros.expand(Call("GLOW", ("dim",), False), "glow.cpp")
    assert [each.name for each in made if not isinstance(each, Call)] == ["dim"]


def test_a_stale_analysis_is_noticed(monkeypatch):
    file, first = Host._file, {}

    def stale(workspace, path, dialect):
        return first.setdefault((workspace, path), file(workspace, path, dialect))

    monkeypatch.setattr(Host, "_file", stale)
    with pytest.raises(AssertionError, match="differs from a fresh analysis"):
        edits(MARK.join(["- func: glow(", "Tensor", "Tensr", " self) -> Tensor\n"]))


def test_a_crash_that_is_only_logged_is_noticed(monkeypatch, rule_crashes):
    def check(workspace, path):
        logging.getLogger("oplens.engine").error("a rule failed", exc_info=ZeroDivisionError())

    monkeypatch.setattr(Host, "check", check)
    with pytest.raises(ZeroDivisionError):
        edits("- func: glow(Tensor self) -> Tensor\n")
    rule_crashes.clear()
