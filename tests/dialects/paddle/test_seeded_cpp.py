"""Seeded edits to a real checkout, in memory: to its entries, and to the C++ that serves them."""

import itertools
import os
from collections import Counter
from pathlib import Path
from random import Random

import pytest

from oplens.dialects import DIALECTS
from oplens.dialects.paddle.includes import GENERATORS
from oplens.dialects.paddle.rules import cpp
from oplens.dialects.paddle.served import Served
from oplens.engine.dialect.host import Host
from oplens.engine.lint.rules import Rules
from oplens.engine.sources.index import CppIndex
from oplens.paddle.demands import demands_of
from oplens.paddle.file_sets import NAMES, Group
from oplens.paddle.sources import PaddleSources, paddle_sources
from oplens_grammar.cpp.scanner import scan
from oplens_grammar.text import Buffer
from tests.cpp_edits import edits_of

CHECKOUT = os.environ.get("OPLENS_TEST_PADDLE")
COUNT = int(os.environ.get("OPLENS_EDITS", "100"))
TYPES = ("bool", "int", "int64_t", "float", "str", "int[]", "IntArray", "Scalar")

pytestmark = pytest.mark.skipif(not CHECKOUT, reason="set OPLENS_TEST_PADDLE to a Paddle checkout")


class Checkout:
    def __init__(self):
        self.root = next(Path(CHECKOUT).glob("paddle/phi/*/yaml/ops.yaml")).parent
        self.host = Host(DIALECTS)
        self.sources = paddle_sources(self.root, self.host)
        self.included = {
            each: each.headers(self.sources.phi, self.host.files) for each in GENERATORS
        }
        paths = [self.root / name for name in NAMES if (self.root / name).exists()]
        self.analyses = {path: self.host.analysis(path) for path in paths}
        self.entries = [
            (path, op)
            for path, analysis in self.analyses.items()
            for op in analysis.all_entries()
            if op.kernels and op.is_sound and not self.findings(path, op, self.sources)
        ]

    def findings(self, path, op, sources):
        return Rules(cpp).run(Served(op, path, sources, self.included))

    def after(self, op, edit):
        """The sources with a C++ edit. To save time, they have only this entry's functions."""
        sources, demands = self.sources, demands_of(op)
        calls = [call for each in demands for call in sources.registrations(each.word.text)]
        definitions = [each for call in calls for each in sources.registered(call)]
        definitions += sources.index.definitions(demands[0].signature.name)
        definitions += sources.index.definitions(edit.function.definition.name)
        wanted = {str(each.path) for each in calls + definitions}
        facts = {
            path: tables if path in wanted else ([], [], *tables[2:])
            for path, tables in sources.index.facts.items()
        }
        index = CppIndex({**facts, str(edit.function.definition.path): scan(edit.text)})
        list(index.build())
        return PaddleSources(sources.phi, index, sources.headers)


@pytest.fixture(scope="module")
def checkout():
    return Checkout()


def misspelt(word, random):
    at = random.choice([at for at in range(len(word) - 1) if word[at].isalpha()])
    swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    return random.choice([word[:at] + word[at + 1 :], swapped if swapped != word else word + "x"])


def entry_edits(op, random):
    """Each is a kind, a span in the entry, and its new text."""
    for demand in demands_of(op):
        kind = "kernel name" if demand.is_kernel else "InferMeta name"
        yield kind, demand.word.span, misspelt(demand.word.text, random)
    arguments, text = op.signature.parameters, op.block.text
    if not arguments:
        return
    chosen = random.choice(arguments)
    written, old = text[slice(*chosen.span)], chosen.type.text
    others = ("Tensor", "Tensor[]") if chosen.is_input else TYPES
    yield "retype", chosen.type.span, random.choice([e for e in others if e != old.split("(")[0]])
    yield "add", chosen.span, f"{written}, {'Tensor seeded' if chosen.is_input else 'int seeded=0'}"
    for one, other in random.sample([*itertools.pairwise(arguments)], min(1, len(arguments) - 1)):
        both, second = (one.span.start, other.span.end), text[slice(*other.span)]
        yield "drop", both, random.choice([text[slice(*one.span)], second])
        if one.type.text != other.type.text:
            yield "swap", both, f"{second}, {text[slice(*one.span)]}"


def test_edits_of_names_and_arguments_are_found(checkout):
    random, host, tally = Random(1), checkout.host, Counter()
    before = {path: len(host.check(path).diagnostics) for path in checkout.analyses}
    for path, op in random.choices(checkout.entries, k=COUNT):
        kind, (start, end), new = random.choice(list(entry_edits(op, random)))
        analysis = checkout.analyses[path]
        text, at = analysis.buffer.text, analysis.document.start_of(op.block)
        host.files.open[path] = Buffer(text[: at + start] + new + text[at + end :])
        is_found = len(host.check(path).diagnostics) > before[path]
        del host.files.open[path]
        tally[kind, is_found] += 1
        if not is_found:
            print("missed:", kind, path.name, op.name, new)
    print(sorted(tally.items()))
    assert sum(count for (_, is_found), count in tally.items() if is_found) >= 0.95 * COUNT


def test_edits_of_definitions_are_found_if_they_change_the_type(checkout):
    random, tally = Random(1), Counter()
    entries = [each for each in checkout.entries if each[1].role.group is not Group.STATIC]
    while tally.total() < COUNT:
        path, op = random.choice(entries)
        demand = random.choice(demands_of(op))
        functions = [
            each
            for each in checkout.sources.functions(demand)
            if checkout.sources.index.header(each.definition)
        ]
        # A kernel is registered by its address, so it may be local to its file.
        without = ("static", "anonymous") if demand.is_kernel else ()
        edits = edits_of(random.choice(functions), random) if functions else []
        if edits := [each for each in edits if each.kind not in without]:
            edit = random.choice(edits)
            is_found = bool(checkout.findings(path, op, checkout.after(op, edit)))
            tally[edit.changes_type, is_found] += 1
            if is_found != edit.changes_type:
                print("wrong:", op.name, edit)
    print(tally)
    assert tally[False, True] == 0
    assert tally[True, True] >= 0.97 * (tally[True, True] + tally[True, False])
