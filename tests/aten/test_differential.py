"""Seeded edits of real operators get an error exactly when the real torchgen refuses them.

OPLENS_EDITS sets the number of cases for each release, and OPLENS_SEED picks other ones.
"""

import os
import re
from itertools import islice

import pytest

from tests.checking import errors
from tests.oracle.corpus import judged_cases

COUNT = int(os.environ.get("OPLENS_EDITS", "150"))
SEED = int(os.environ.get("OPLENS_SEED", "1"))


def depends_on_derivatives(case):
    """An in-place `_foreach_` operator is judged by derivatives.yaml, which is not checked."""
    return "should have a differentiability info" in (case["message"] or "") and bool(
        re.search(r"_foreach_\w*_[.(]", case["text"])
    )


@pytest.mark.parametrize("version", ["2.1", "2.9", "2.13"])
def test_errors_exactly_where_torchgen_refuses(version):
    verdicts, disagreements = set(), []
    for case in islice(judged_cases(version, SEED), COUNT):
        refused, found = case["stage"] is not None, errors(case["text"], version)
        verdicts.add(refused)
        if bool(found) != refused and not depends_on_derivatives(case):
            reason = found[0].message if found else f"{case['site']}: {case['message']}"
            disagreements.append(f"{case['id']} {case['edits']}\n{case['text']}\n{reason}")
    assert not disagreements, "\n\n".join(disagreements)
    assert verdicts == {True, False}
