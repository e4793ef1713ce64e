"""Seeded edits of real operators get an error exactly when the real torchgen refuses them.

OPLENS_EDITS sets the number of cases for each release, and OPLENS_SEED picks other ones.
"""

import os
from itertools import islice

import pytest

from tests.checking import errors_in_pair
from tests.oracle.corpus import judged_cases

COUNT = int(os.environ.get("OPLENS_EDITS", "150"))
SEED = int(os.environ.get("OPLENS_SEED", "1"))


@pytest.mark.parametrize("version", ["2.1", "2.9", "2.13"])
def test_errors_exactly_where_torchgen_refuses(version):
    verdicts, disagreements = set(), []
    for case in islice(judged_cases(version, SEED), COUNT):
        refused, found = case["stage"] is not None, errors_in_pair(case["text"], "[]", version)
        verdicts.add(refused)
        if bool(found) != refused:
            reason = found[0].message if found else f"{case['site']}: {case['message']}"
            disagreements.append(f"{case['id']} {case['edits']}\n{case['text']}\n{reason}")
    assert not disagreements, "\n\n".join(disagreements)
    assert verdicts == {True, False}
