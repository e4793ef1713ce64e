"""Results that follow the edits of a file, family by family."""

from types import SimpleNamespace

from oplens.engine.workspace.by_family import ByFamily
from oplens.engine.workspace.versions import Version


def version(families, previous=None, changed=()):
    return SimpleNamespace(
        families=families, version=Version(previous and previous.version, changed)
    )


def test_only_changed_families_are_redone_even_across_unrelated_versions():
    glow, zap, other_zap = ["glow"], ["zap"], ["zap.out"]
    first = version({"glow": glow, "zap": zap})
    second = version({"glow": glow}, first, ["zap"])
    sibling = version({"glow": glow, "zap": other_zap}, first, ["zap"])
    names = ByFamily()
    assert names.follow(first.families.get, first) == {"glow": None, "zap": None}
    assert names.follow(first.families.get, first) == {}
    assert names.follow(second.families.get, second) == {"zap": zap}
    assert names.results == {"glow": glow}
    assert names.follow(sibling.families.get, sibling) == {"zap": None}
    assert names.results == sibling.families


def test_a_change_in_any_file_redoes_its_key_and_those_that_it_affects():
    ours, theirs = version({"glow": 1, "zap": 1}), version({})
    results = ByFamily()
    results.follow(str.upper, ours, theirs)
    theirs = version({"glow": 1}, theirs, ["glow"])
    redone = results.follow(str.upper, ours, theirs, affected=lambda keys: [k + "s" for k in keys])
    assert redone == {"glow": "GLOW", "glows": None}
