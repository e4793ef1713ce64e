import os
import random

import pytest

from oplens.engine.edit.edits import applied
from oplens_grammar.text import Span
from tests.checking import diagnostics, workspace_with
from tests.dialects.native.test_fixes import GLOW, GLOW_, OUT, sides
from tests.oracle.families import families
from tests.oracle.judge import judge

ADD_OUT, ADD_INPLACE, PORT = (
    "Add the out variant",
    "Add the in-place variant",
    "Port to structured kernels",
)

CASES = [
    (
        ADD_OUT,
        f"""
        | {GLOW}
        <   variants: method
        >   variants: function, method
        |   dispatch:
        |     CPU: glow_cpu
        <   autogen: glow.out
        >
        > {OUT}
        >   dispatch:
        >     CPU: glow_out_cpu
        """,
    ),
    (
        ADD_OUT,
        """
        | - func: g(Tensor self) -> (Tensor x, Tensor y)
        >
        > - func: g.out(Tensor self, *, Tensor(a!) x, Tensor(b!) y) -> (Tensor(a!) x, Tensor(b!) y)
        """,
    ),
    (
        ADD_INPLACE,
        f"""
        | {GLOW}
        |   dispatch:
        |     CPU: glow
        |   tags: pointwise
        >
        > {GLOW_}
        >   dispatch:
        >     CPU: glow_
        >   tags: pointwise
        >   autogen: glow.out
        """,
    ),
    (
        PORT,
        f"""
        | {GLOW}
        >   structured_delegate: glow.out
        |   dispatch:
        <     CPU, SparseCPU: glow
        >     SparseCPU: glow
        | {GLOW_}
        <   dispatch:
        <     CPU: glow_
        <   autogen: glow.out
        >   structured_delegate: glow.out
        >
        > {OUT}
        >   structured: True
        >   dispatch:
        >     CPU: glow_out
        """,
    ),
]


def results(text, offset=9):
    workspace, path = workspace_with(text)
    offered = workspace.features(path).refactorings(Span(offset, offset))
    return {fix.title: applied(text, fix.edits) for fix in offered}


@pytest.mark.parametrize(("title", "diff"), CASES)
def test_refactoring(title, diff):
    before, after = sides(diff)
    assert results(before)[title] == after
    assert diagnostics(after) == []
    assert title not in results(after)


@pytest.mark.parametrize(
    "text",
    [
        "- func: glow(Tensor(a) self) -> Tensor(a)\n",
        "- func: glow(Tensor self) -> int\n",
        "- func: glow(Tensor self\n",
        "# nothing yet\n",
    ],
)
def test_nothing_is_offered(text):
    assert results(text) == {}


def test_torchgen_accepts_refactored_real_families():
    titles = set()
    # The in-place `_foreach` operators pass only beside their derivatives.
    for family in random.Random(1).sample(
        [each for each in families("2.13") if "_foreach" not in each.name],
        int(os.environ.get("OPLENS_EDITS", "40")),
    ):
        text = family.text
        for title, after in results(text, text.index("func:") + 7).items():
            verdict = judge("2.13", after)
            assert verdict.accepted, (verdict, after)
            titles.add(title)
    assert titles == {ADD_OUT, ADD_INPLACE, PORT}
