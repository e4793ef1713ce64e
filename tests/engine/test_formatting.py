import random
import re

import pytest
import yaml

from oplens.engine.edit.edits import edits_between, spliced
from oplens.engine.edit.formatting import format_list
from oplens_grammar.text import BOM, Span
from oplens_grammar.yaml.document import ListDocument
from tests.checking import SHARED, needs_shared
from tests.oracle.round_trip import round_tripped


def formatted(text, span=None):
    edits, skipped = format_list(ListDocument(text), span)
    return spliced(text, edits), skipped


def check_formats(text):
    result, skipped = formatted(text)
    assert skipped == [], text
    assert round_tripped(result) == result, text
    assert yaml.safe_load(result) == yaml.safe_load(text), text
    assert sorted(re.findall(r"# \S+", result)) == sorted(re.findall(r"# \S+", text)), text
    assert formatted(result) == (result, []), text
    return result


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-   a:   b  \n    c:\n          d: e", "- a: b\n  c:\n    d: e\n"),
        ("- a: true\n  b: off\n  c: 'yes'\n", "- a: True\n  b: False\n  c: 'yes'\n"),
        ("  # é\n  - a: b\n  \n  - a: [ x,y ]\n", "# é\n- a: b\n\n- a: [x, y]\n"),
        ("# one\n--- # two\n- a: b\n...\n", "# one\n# two\n- a: b\n"),
        ("- a: [x, # why\n    y]\n", "# why\n- a: [x, y]\n"),
        ("- a:  &k {x: y}\n- a:   *k\n", "- a: &k {x: y}\n- a: *k\n"),
        ("[{a: b},\n {a: c}]", "- {a: b}\n- {a: c}\n"),
        ("- a: >-\n       x\n       y\n", "- a: >-\n    x\n    y\n"),
        ("\n-\n\n  a: b\n", "- a: b\n"),
        ("[]\n", "[]\n"),
    ],
)
def test_layout(text, expected):
    assert check_formats(text) == expected
    saved = [BOM + each.replace("\n", "\r\n") for each in (text, expected)]
    assert formatted(saved[0]) == (saved[1], [])


def untidy_file(chance):
    def maybe(text, odds=0.15):
        return text if chance.random() < odds * mess else ""

    def end():
        note = maybe(f"{' ' * chance.randint(1, 4)}# n{chance.randrange(999)}", 0.3)
        above = f"{' ' * chance.randrange(7)}# n{chance.randrange(999)}\n"
        fillers = [chance.choice(["\n", above, maybe("  ") + "\n"]) for _ in range(2)]
        return f"{note or maybe('  ')}\n" + "".join(fillers[: chance.choice([0, 0, 0, 1, 2])])

    def pair(key, value):
        quote = maybe(chance.choice("'\"")) if value[0] not in "[{" else ""
        return f"{key}{maybe(' ')}: {maybe('  ')}{quote}{value}{quote}{end()}"

    mess = chance.choice([0, 0.5, 2])
    margin, text = maybe("  "), maybe("# head\n", 0.5) + maybe("---\n")
    for _ in range(chance.randint(1, 4)):
        dash = f"{margin}- {maybe('  ')}"
        indent = " " * len(dash)
        inner = indent + (maybe(" ") + maybe("    ") or "  ")
        fields = [
            pair("variants", "function, method"),
            pair("structured", maybe(chance.choice(["true", "NO", "null"]), 0.4) or "True"),
            pair("tags", maybe("[ core,shiny ]") or chance.choice(["[core, shiny]", "[]"])),
            pair("inner", "{CPU: at::glow}"),
            f"names:{end()}{inner}- one{end()}{inner}- two{end()}",
            f"folded:{end()}{inner}one\n{inner}two{end()}",
            f"flow: [one,{end()}{inner}two]{end()}",
            f"dispatch:{end()}{inner}{pair('CPU, CUDA', 'glow')}{inner}{pair('MPS', 'glow_mps')}",
        ]
        fields = fields if mess else [*fields[:3], fields[-1]]
        text += dash + maybe(end() + indent) + pair("func", "glow(Tensor(a!) self) -> Tensor")
        text += "".join(indent + field for field in chance.sample(fields, chance.randrange(4)))
    return text


def test_seeded_untidy_files_come_to_survive_the_round_trip():
    for seed in range(120):
        check_formats(untidy_file(random.Random(seed)))


def test_a_broken_entry_is_left_alone():
    result, (skipped,) = formatted("- a:   b\n- a:   [c\n- a:   d\n")
    assert (result, skipped.offset) == ("- a: b\n- a:   [c\n- a: d\n", 16)


def test_a_range_in_an_indented_list_keeps_the_dashes_in_line():
    text = "  - a:   b\n  - a:   c\n  - a:   d\n"
    assert formatted(text, Span(11, 22)) == (text.replace("   c", " c"), [])


def test_a_value_that_would_change_is_left_alone():
    result, skipped = formatted("- a:  |\n    x")
    assert (result, len(skipped)) == ("- a:  |\n    x", 1)


def test_edits_between_two_texts_lead_from_one_to_the_other():
    chance = random.Random(0)
    for _ in range(500):
        old, new = ("".join(chance.choices(["a", "b", "c", "\n", "\r\n"], k=20)) for _ in "12")
        assert spliced(old, edits_between(old, new)) == new


@needs_shared
@pytest.mark.parametrize("minor", range(1, 15))
def test_released_files_stay_as_they_are(minor):
    text = (SHARED / f"data/pytorch/2.{minor}/native_functions.yaml").read_bytes().decode()
    assert format_list(ListDocument(text)) == ([], [])
