"""The speller's shortcuts must not change its guesses."""

import difflib
from random import Random

import pytest

from oplens.engine.spelling import Speller, closest

PARTS = ["glow", "dim", "Fizz", "_", ".out", "_backward", "2d", "shine", "é", " ", "zap"]


def by_comparing_all(word, names):
    lowered = {name.lower(): name for name in sorted(names)}
    same_letters = [each for each in lowered if sorted(each) == sorted(word.lower())]
    found = difflib.get_close_matches(word.lower(), same_letters, 1, 0.5)
    found = found or difflib.get_close_matches(word.lower(), lowered, 1, 0.65)
    return lowered[found[0]] if found else None


def invented(random, count):
    return {"".join(random.choices(PARTS, k=random.randint(1, 4))) for _ in range(count)}


@pytest.mark.parametrize(
    ("word", "meant"),
    [("glwo", "glow"), ("GLOW", "glow"), ("shin", "shine"), ("x", None), ("", None)],
)
def test_slips(word, meant):
    assert closest(word, ["glow", "glow_", "shine", ""]) == meant


def test_guesses_stay_right_while_names_come_and_go():
    random = Random(0)
    names = invented(random, 60)
    words = ["".join(random.sample(w, len(w))) for w in sorted(names)[::6]]
    words += sorted(invented(random, 15))
    speller = Speller(names)
    for arrivals in [1, 3, 0, 40, 40, 1, 120, 2, 1, 5]:
        for word in random.sample(words, 18):
            assert speller.closest(word) == by_comparing_all(word, names), word
        gone = set(random.sample(sorted(names), len(names) // 3))
        come = invented(random, arrivals) - names
        speller.update(gone, come)
        names = names - gone | come


def test_a_word_is_compared_with_few_names_and_only_once(monkeypatch):
    compared = []
    ratio = difflib.SequenceMatcher.ratio
    monkeypatch.setattr(difflib.SequenceMatcher, "ratio", lambda m: compared.append(m) or ratio(m))
    speller = Speller({*invented(Random(0), 2000), "glimmer_backward"})
    for _ in range(3):
        assert speller.closest("glimer_backward") == "glimmer_backward"
        speller.update((), {"unrelated"})
    assert len(compared) == 1
